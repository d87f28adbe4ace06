"""A network written out as a list of operations on named tensors. Nothing here holds a number of a run."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, get_args

import numpy as np

from simulator.base.arrays import Floats

AxisName = Literal["unit", "channel", "row", "column", "step"]
ParameterKind = Literal["weights", "biases", "scale", "shift"]
BlockKind = ParameterKind | Literal["running_mean", "running_variance"]
INPUTS = -1  # in place of a layer's index, for the network's inputs
VECTOR: tuple[AxisName, ...] = ("unit",)
MAPS: tuple[AxisName, ...] = ("channel", "row", "column")  # as in PyTorch, which sets the order of flattening
SEQUENCE: tuple[AxisName, ...] = ("step", "unit")
SYMBOLS: tuple[AxisName, ...] = ("step",)  # a whole number for each step
STEP_PAIRS: tuple[AxisName, ...] = ("step", "step")  # the step that looks, and the step that is looked at
# The names along each of the axes that a block's rows or columns stand for, the slowest first.
Labels = tuple[tuple[str, ...], ...]


def numbered(word: str, count: int) -> tuple[str, ...]:
    """Names such as "filter 1", "filter 2" and so on."""
    return tuple(f"{word} {number}" for number in range(1, count + 1))


def label_at(labels: Labels, index: int) -> str:
    """The name of one row or column, such as "forget gate, unit 3"."""
    places = np.unravel_index(index, [len(axis) for axis in labels])
    return ", ".join(axis[place] for axis, place in zip(labels, places, strict=True))


@dataclass(eq=False, slots=True)
class Tensor:
    """Numbers that a pass computes for each row of its batch. Only the recorder changes one."""

    layer: int
    shape: tuple[int, ...]  # of one row
    axes: tuple[AxisName, ...] = VECTOR
    name: str = ""  # within its layer, such as "z"; none for a step inside a formula
    title: str = ""  # such as "weighted sum"
    symbol: str = ""  # in LaTeX
    per_row: bool = True  # False where the whole batch shares it, as it does batch norm's mean
    constant: Floats | float | None = None  # what it holds, if no operation computes it
    step: int | None = None  # from 0, where it belongs to one step of a recurrent layer
    head: int | None = None  # from 0, where it belongs to one head of attention

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def units(self) -> int:
        """How many units it has. A feature map is one unit at many places, and so is a unit at many steps."""
        return self.shape[0 if self.axes == MAPS else -1]

    def first_cell(self, unit: int) -> int:
        """The first of a unit's numbers: the top left of its map, or its first step."""
        return unit * (self.size // self.units) if self.axes == MAPS else unit

    def unit_of(self, cell: int) -> int:
        """The unit that one of its numbers belongs to. `cell` counts them in order."""
        return cell // (self.size // self.units) if self.axes == MAPS else cell % self.units


@dataclass(eq=False, slots=True)
class Block:
    """An array of parameters or running statistics, in the flat values. Only the recorder changes one."""

    layer: int
    name: str  # within its layer
    kind: BlockKind
    shape: tuple[int, ...]  # (inputs, units) for weights, and otherwise (units,)
    fan_in: int  # how many inputs each of its units has, which sets the size of starting weights
    start: int
    fan_out: int = 0  # how many sums each of its inputs goes to, if that is not its number of columns
    title: str = ""  # such as "recurrent weight", where its kind does not say enough
    symbol: str = ""  # in LaTeX, where it has a letter of its own
    row_labels: Labels = ()  # where its rows are not simply the units that it multiplies
    column_labels: Labels = ()  # the same for the units that it feeds
    offset: Floats | float = 0.0  # added to what is drawn for its start

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def learns(self) -> bool:
        """Whether it holds parameters, and not running statistics."""
        return self.kind in get_args(ParameterKind)

    @property
    def place(self) -> slice:
        return slice(self.start, self.start + self.size)

    def of(self, flat: Floats) -> Floats:
        """Its view of the values, or of anything laid out like them, such as a gradient."""
        return flat[self.place].reshape(self.shape)


@dataclass(frozen=True, eq=False, slots=True)
class Operation:
    """One step of the forward pass. Its kind is a module of `engine/operations/`, which names the roles.

    Two kinds are made of copies: a "part" of its x, and a "join" of its inputs "0", "1" and so on.
    """

    kind: str
    layer: int
    inputs: Mapping[str, Tensor]  # by role: those that it passes an error back to
    out: Tensor
    blocks: Mapping[str, Block] = field(default_factory=dict)  # by role
    others: Mapping[str, Tensor] = field(default_factory=dict)  # by role: it reads or fills these as well
    function: str = ""  # which function, combination or loss
    settings: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, eq=False, slots=True)
class ActivationUse:
    """One place where an activation is applied."""

    name: str
    input: Tensor
    output: Tensor
    operations: tuple[Operation, ...]  # from the input to the output


@dataclass(frozen=True, eq=False, slots=True)
class SteppingStop:
    """A tensor that is drawn, and that stepping goes through a number at a time."""

    sums: Tensor  # z, whose error is the units' δ
    outputs: Tensor  # a, which the units pass on
    stepped: bool = True  # False where it is only drawn, and fills along with the stop after it


@dataclass(frozen=True, eq=False)
class Tape:
    """The operations in the order of the forward pass, and the two tensors that a pass starts from."""

    operations: tuple[Operation, ...]
    x: Tensor
    y: Tensor  # the targets as the data has them: numbers, or classes

    def uses_of(self, operand: Tensor | Block) -> list[tuple[Operation, str]]:
        """Each operation that takes a tensor or a block, with the role that it has there, in order."""
        return list(self._uses.get(operand, ()))

    @cached_property
    def _uses(self) -> dict[Tensor | Block, list[tuple[Operation, str]]]:
        uses: dict[Tensor | Block, list[tuple[Operation, str]]] = {}
        for operation in self.operations:
            operands: dict[str, Tensor | Block] = {**operation.inputs, **operation.blocks}
            for role, each in operands.items():
                uses.setdefault(each, []).append((operation, role))
        return uses
