"""Where each number of a network comes from and where it goes, looking through the operations that copy it.

A "part" or a "join" only moves numbers, so a number and its copies count as one: it has one source, one name,
and all the uses of any of them.
"""

from functools import lru_cache

from simulator.engine.functions import FUNCTIONS
from simulator.layers.layer import Layer
from simulator.layers.tape import VECTOR, Block, Operation, Tensor
from simulator.layers.wiring import UnitGroup
from simulator.model.architecture import Architecture

TensorCell = tuple[Tensor, int]  # one number of a row: its tensor, and its place in that when flattened
_COPIES = ("part", "join")


def is_plain(tensor: Tensor) -> bool:
    """Whether a tensor is a vector that a pass computes once: no map, no sequence and no step of one."""
    return tensor.axes == VECTOR and tensor.step is None


class TapeIndex:
    """A network's operations by their results and their operands. A formula counts as one operation."""

    def __init__(self, network: Architecture) -> None:
        self.sources: dict[Tensor, Operation] = {}  # in the tape's order, without the copies
        self.formulas: dict[Tensor, tuple[Operation, ...]] = {}  # the operations inside each, by its result
        self._uses: dict[Tensor | Block, list[tuple[Operation, str]]] = {}
        self._copied_by: dict[Tensor, Operation] = {}
        self._copiers: dict[Tensor, list[tuple[Operation, str]]] = {}
        self.copies = lru_cache(maxsize=4096)(self._find_copies)  # a long sequence has a copier for each step
        for layer in network.layers:
            self._add_layer(layer)
        self._add(network.tape.operations[-1])
        self.positions = {tensor: position for position, tensor in enumerate(self.sources)}
        self._groups = {
            tensor: group
            for group in reversed(network.wiring.groups)
            for tensor in (group.sums, group.outputs)
        }

    def _add_layer(self, layer: Layer) -> None:
        named = (*FUNCTIONS, "softmax")
        formulas = {op: use for use in layer.activations if use.name not in named for op in use.operations}
        for operation in layer.operations:
            use = formulas.get(operation)
            if use is None:
                self._add(operation)
            elif operation.out is use.output:
                self._add(Operation("function", layer.index, {"x": use.input}, use.output, function=use.name))
                self.formulas[use.output] = use.operations

    def _add(self, operation: Operation) -> None:
        if operation.kind in _COPIES:
            self._copied_by[operation.out] = operation
            for role, tensor in operation.inputs.items():
                self._copiers.setdefault(tensor, []).append((operation, role))
            return
        self.sources[operation.out] = operation
        operands: dict[str, Tensor | Block] = {**operation.inputs, **operation.blocks}
        for role, operand in operands.items():
            self._uses.setdefault(operand, []).append((operation, role))

    def uses_of(self, operand: Tensor | Block) -> list[tuple[Operation, str]]:
        """Each operation that computes with a block or with this very tensor, and its role there."""
        return self._uses.get(operand, [])

    def group_of(self, tensor: Tensor) -> UnitGroup | None:
        """The stepping stop whose z or a a tensor is, if any."""
        return self._groups.get(tensor)

    def origin(self, tensor: Tensor, cell: int) -> TensorCell:
        """Where a number was computed, before any copying. Its error there is that of all its uses."""
        while copy := self._copied_by.get(tensor):
            position, column = divmod(cell, copy.out.units)
            if copy.kind == "part":
                tensor = copy.inputs["x"]
                cell = position * _width_of_whole(copy) + int(copy.settings["from_column"]) + column
                continue
            first = copy.inputs["0"]
            position, column = divmod(cell, first.units * len(copy.inputs))
            which, unit = divmod(column, first.units)
            tensor, cell = copy.inputs[str(which)], position * first.units + unit
        return tensor, cell

    def _find_copies(self, tensor: Tensor, cell: int) -> tuple[TensorCell, ...]:
        """Every place that holds the same number, its origin first."""
        found = [self.origin(tensor, cell)]
        for whole, at in found:  # the list grows as it is read
            for copy, role in self._copiers.get(whole, ()):
                if copy.kind == "join":
                    position, unit = divmod(at, whole.units)
                    found.append((copy.out, (position * len(copy.inputs) + int(role)) * whole.units + unit))
                    continue
                position, column = divmod(at, _width_of_whole(copy))
                column -= int(copy.settings["from_column"])
                if 0 <= column < copy.out.units:
                    found.append((copy.out, position * copy.out.units + column))
        return tuple(found)

    def named(self, tensor: Tensor, cell: int) -> TensorCell:
        """The copy of a number that says best what it is: one that is drawn, or else one of a step."""
        origin = self.origin(tensor, cell)
        if origin[0] in self._groups or origin[0] not in self._copiers:
            return origin
        copies = self.copies(*origin)
        drawn = [each for each in copies if each[0] in self._groups]
        of_a_step = [each for each in copies if each[0].step is not None and each[0].title]
        return (*drawn, *of_a_step, origin)[0]

    def whole_sum(self, tensor: Tensor, cell: int) -> TensorCell:
        """The sum that a number is only added into, as h U is into a gate's z; or else the number itself.

        The two have the same error.
        """
        named = self.named(tensor, cell)
        if named[0].step is None or named[0] in self._groups:
            return named
        uses = [(use, at) for copy, at in self.copies(tensor, cell) for use, _ in self.uses_of(copy)]
        if len(uses) == 1 and uses[0][0].function == "add":
            return self.named(uses[0][0].out, uses[0][1])
        return named


def _width_of_whole(part: Operation) -> int:
    """How many columns a part chooses from. It takes the same ones at each of its own positions."""
    return part.inputs["x"].size // (part.out.size // part.out.units)


index_of = lru_cache(maxsize=4)(TapeIndex)  # a network is explained several times for each frame
