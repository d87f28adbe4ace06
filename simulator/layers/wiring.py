"""The tape as groups of units and the weights between them: what the diagram draws and names refer to."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from simulator.engine.functions import FUNCTIONS
from simulator.layers.layer import Layer
from simulator.layers.tape import INPUTS, Block, Operation, Tensor

UNBOUNDED = (-math.inf, math.inf)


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

    @property
    def size(self) -> int:
        return self.outputs.size

    @property
    def is_vector(self) -> bool:
        return len(self.outputs.shape) == 1

    def own(self, kind: str) -> list[Operation]:
        """The operations of one kind that act on its own units."""
        return [each for each in self.own_operations if each.kind == kind]

    @property
    def biases(self) -> Block | None:
        return next((each.blocks["biases"] for each in self.own("affine") if "biases" in each.blocks), None)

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
            for stop in range(len(layer.stops)):
                group = _group(layer, stop, groups)
                connections += _connections(group, groups)
                added = (
                    each for op in group.own("combine") if op.function == "add" for each in op.inputs.values()
                )
                skips += [(groups[each], group) for each in added if each in groups]
                groups[group.outputs] = group
        return cls(tuple(groups.values()), tuple(connections), tuple(skips))

    def group(self, layer: int, stop: int = -1) -> UnitGroup:
        """One of a layer's groups; by default, the one that it passes on."""
        return [each for each in self.groups if each.layer == layer][stop]

    def group_giving(self, tensor: Tensor) -> UnitGroup | None:
        """The group whose outputs a tensor is, if any."""
        return next((each for each in self.groups if each.outputs is tensor), None)

    def group_owning(self, operation: Operation) -> UnitGroup | None:
        """The group whose own units an operation acts on, if any."""
        return next((each for each in self.groups if operation in each.own_operations), None)


def _group(layer: Layer, stop: int, earlier: dict[Tensor, UnitGroup]) -> UnitGroup:
    sums, outputs = layer.stops[stop].sums, layer.stops[stop].outputs
    is_last = stop == len(layer.stops) - 1
    name = layer.name if is_last else f"{layer.name} {sums.title or f'part {stop + 1}'}"
    own = _leading_to(outputs, layer.operations, earlier, past_weights=False)
    activations = [each.name for each in layer.activations if any(op in own for op in each.operations)]
    return UnitGroup(
        layer.index,
        stop,
        name,
        sums,
        outputs,
        is_last,
        _leading_to(outputs, layer.operations, earlier, past_weights=True),
        own,
        activations[-1] if activations else "linear",
    )


def _leading_to(
    tensor: Tensor, operations: Sequence[Operation], earlier: dict[Tensor, UnitGroup], *, past_weights: bool
) -> tuple[Operation, ...]:
    """The operations that a tensor comes from, back to earlier groups or else to the nearest weights."""
    needed = {tensor}
    found = []
    for operation in reversed(operations):
        if operation.out in needed and operation.out not in earlier:
            found.append(operation)
            if past_weights or operation.kind != "affine":
                needed.update(operation.inputs.values())
    return tuple(reversed(found))


def _connections(target: UnitGroup, earlier: dict[Tensor, UnitGroup]) -> list[Connection]:
    """The weights that lead into a group, each from the latest group that its input comes from."""
    found: dict[tuple[UnitGroup, Block], Connection] = {}
    for operation in target.operations:
        if operation.kind != "affine":
            continue
        x, weights = operation.inputs["x"], operation.blocks["weights"]
        before = _leading_to(x, target.operations, earlier, past_weights=True)
        read = {x, *(each for op in before for each in op.inputs.values())}
        source = next((group for outputs, group in reversed(earlier.items()) if outputs in read), None)
        if source and weights.shape == (source.size, target.size):
            direct = x is source.outputs and operation in target.own_operations
            found[source, weights] = Connection(source, target, weights, direct)
    return list(found.values())
