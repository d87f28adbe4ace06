"""The tape as groups of units and the weights between them: what the diagram draws and names refer to."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Self

from simulator.engine.functions import FUNCTIONS
from simulator.layers.layer import Layer
from simulator.layers.tape import INPUTS, VECTOR, Block, Operation, Tensor

UNBOUNDED = (-math.inf, math.inf)
_WEIGHTED_SUMS = ("affine", "convolution")


@dataclass(frozen=True, eq=False)
class UnitGroup:
    """The units of one stepping stop, or the network's inputs."""

    layer: int
    stop: int  # which of the layer's stops it is
    name: str
    sums: Tensor
    outputs: Tensor
    is_last: bool = True  # of its layer, which passes these outputs on
    operations: tuple[Operation, ...] = ()  # all that lie between earlier groups and its outputs, in order
    own_operations: tuple[Operation, ...] = ()  # those that act on its own units: from its weighted sums on
    activation: str = "linear"
    stepped: bool = True  # False where it is only drawn, and fills along with the group after it

    @property
    def size(self) -> int:
        return self.outputs.size

    @property
    def is_vector(self) -> bool:
        return self.outputs.axes == VECTOR

    def own(self, kind: str) -> list[Operation]:
        """The operations of one kind that act on its own units."""
        return [each for each in self.own_operations if each.kind == kind]

    @property
    def biases(self) -> Block | None:
        return next((each.blocks["biases"] for each in self.own_operations if _is_biased(each)), None)

    def bounds(self, *, training: bool) -> tuple[float, float]:
        """The least and the greatest that an output can be. In training, dropout scales outputs up."""
        made_by = {each.out: each for each in self.own_operations}
        last = made_by.get(self.outputs)
        if last and last.function == "multiply":
            mask = made_by.get(last.inputs["x"])
            if mask and mask.kind == "mask" and not (training and mask.settings["dropout"]):
                last = made_by.get(last.inputs["y"])
        if last and last.kind == "softmax":
            return 0, 1
        return FUNCTIONS[last.function].bounds if last and last.kind == "function" else UNBOUNDED


@dataclass(frozen=True, eq=False)
class Connection:
    """A block of weights on the way from one group to another."""

    source: UnitGroup
    target: UnitGroup
    weights: Block
    direct: bool  # it multiplies the source's outputs themselves, and gives the target's own sums


@dataclass(frozen=True, eq=False)
class Wiring:
    """A network's groups in the order of the forward pass, the inputs first, and what joins them."""

    groups: tuple[UnitGroup, ...]
    connections: tuple[Connection, ...]
    skips: tuple[tuple[UnitGroup, UnitGroup], ...]  # the first one's outputs are added to the second's

    @classmethod
    def of(cls, x: Tensor, layers: Sequence[Layer]) -> Self:
        groups = {x: UnitGroup(INPUTS, 0, "Input", x, x)}  # by their outputs
        connections: list[Connection] = []
        skips: list[tuple[UnitGroup, UnitGroup]] = []
        for layer in layers:
            search = _Search(layer, groups)
            for stop in range(len(layer.stops)):
                group = _group(layer, stop, search)
                connections += _connections(group, search)
                added = (
                    each for op in group.own("combine") if op.function == "add" for each in op.inputs.values()
                )
                skips += [(groups[each], group) for each in added if each in groups]
                groups[group.outputs] = group
        return cls(tuple(groups.values()), tuple(connections), tuple(skips))

    def group(self, layer: int, stop: int = -1) -> UnitGroup:
        """One of a layer's groups; by default, the one that it passes on."""
        return self.groups_of(layer)[stop]

    def groups_of(self, layer: int) -> Sequence[UnitGroup]:
        """A layer's groups, one for each of its stops."""
        return self._by_layer.get(layer, ())

    def group_giving(self, tensor: Tensor) -> UnitGroup | None:
        """The group whose outputs a tensor is, if any."""
        return self._by_outputs.get(tensor)

    def group_owning(self, operation: Operation) -> UnitGroup | None:
        """The first group whose own units an operation acts on, if any."""
        return self._by_operation.get(operation)

    @cached_property
    def _by_layer(self) -> dict[int, tuple[UnitGroup, ...]]:
        return {layer: tuple(groups) for layer, groups in groupby(self.groups, lambda each: each.layer)}

    @cached_property
    def _by_outputs(self) -> dict[Tensor, UnitGroup]:
        return {each.outputs: each for each in self.groups}

    @cached_property
    def _by_operation(self) -> dict[Operation, UnitGroup]:
        return {operation: each for each in reversed(self.groups) for operation in each.own_operations}


class _Search:
    """Follows one layer's operations backwards, as far as the groups that were found `earlier`."""

    def __init__(self, layer: Layer, earlier: dict[Tensor, UnitGroup]) -> None:
        self.earlier = earlier  # by their outputs; it grows as groups are found
        self.activation_giving = {each.output: each.name for each in layer.activations}
        self._operations = layer.operations
        self._place_of = {each.out: place for place, each in enumerate(layer.operations)}

    def leading_to(self, tensor: Tensor, *, past_weights: bool) -> tuple[Operation, ...]:
        """The operations that a tensor comes from, back to earlier groups or else to the nearest weights."""
        found: set[int] = set()
        needed = [tensor]
        while needed:
            each = needed.pop()
            if each in self._place_of and each not in self.earlier and self._place_of[each] not in found:
                found.add(self._place_of[each])
                operation = self._operations[self._place_of[each]]
                if past_weights or operation.kind not in _WEIGHTED_SUMS:
                    needed += operation.inputs.values()
        return tuple(self._operations[place] for place in sorted(found))


def _is_biased(operation: Operation) -> bool:
    """Whether it adds a bias of its own to each unit."""
    return operation.kind in _WEIGHTED_SUMS and "biases" in operation.blocks


def _group(layer: Layer, stop: int, search: _Search) -> UnitGroup:
    sums, outputs = layer.stops[stop].sums, layer.stops[stop].outputs
    is_last = stop == len(layer.stops) - 1
    named = sums if outputs.axes == VECTOR and outputs.step is None else outputs
    own = search.leading_to(outputs, past_weights=False)
    activations = [search.activation_giving[op.out] for op in own if op.out in search.activation_giving]
    return UnitGroup(
        layer.index,
        stop,
        layer.name if is_last else f"{layer.name} {named.title or f'part {stop + 1}'}",
        sums,
        outputs,
        is_last,
        search.leading_to(outputs, past_weights=True),
        own,
        activations[-1] if activations else "linear",
        layer.stops[stop].stepped,
    )


def _connections(target: UnitGroup, search: _Search) -> list[Connection]:
    """The weights that lead into a vector, each from the latest group that its input comes from."""
    found: dict[tuple[UnitGroup, Block], Connection] = {}
    for operation in target.operations:
        if operation.kind != "affine":
            continue
        x, weights = operation.inputs["x"], operation.blocks["weights"]
        before = search.leading_to(x, past_weights=True)
        read = {x, *(each for op in before for each in op.inputs.values())}
        sources = [search.earlier[each] for each in read if each in search.earlier]
        source = max(sources, key=lambda group: (group.layer, group.stop), default=None)
        if source and weights.shape == (source.size, target.size):
            direct = x is source.outputs and operation in target.own_operations
            found[source, weights] = Connection(source, target, weights, direct)
    return list(found.values())
