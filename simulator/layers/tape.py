"""A network written out as a list of operations on named tensors. Nothing here holds a number of a run."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, get_args

from simulator.base.arrays import Floats

AxisName = Literal["unit", "channel", "row", "column", "step"]
ParameterKind = Literal["weights", "biases", "scale", "shift"]
BlockKind = ParameterKind | Literal["running_mean", "running_variance"]
INPUTS = -1  # in place of a layer's index, for the network's inputs


@dataclass(eq=False, slots=True)
class Tensor:
    """Numbers that a pass computes for each row of its batch. Only the recorder changes one."""

    layer: int
    shape: tuple[int, ...]  # of one row
    axes: tuple[AxisName, ...] = ("unit",)
    name: str = ""  # within its layer, such as "z"; none for a step inside a formula
    title: str = ""  # such as "weighted sum"
    symbol: str = ""  # in LaTeX
    per_row: bool = True  # False where the whole batch shares it, as it does batch norm's mean
    constant: Floats | float | None = None  # what it holds, if no operation computes it

    @property
    def size(self) -> int:
        return math.prod(self.shape)


@dataclass(eq=False, slots=True)
class Block:
    """An array of parameters or running statistics, in the flat values. Only the recorder changes one."""

    layer: int
    name: str  # within its layer
    kind: BlockKind
    shape: tuple[int, ...]  # (inputs, units) for weights, and otherwise (units,)
    fan_in: int  # how many inputs each of its units has, which sets the size of starting weights
    start: int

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
    """One step of the forward pass. Its kind is a module of `engine/operations/`, which names the roles."""

    kind: str
    layer: int
    inputs: Mapping[str, Tensor]  # by role: those that it passes an error back to
    out: Tensor
    blocks: Mapping[str, Block] = field(default_factory=dict)  # by role
    others: Mapping[str, Tensor] = field(default_factory=dict)  # by role: it reads or fills these as well
    function: str = ""  # which function, combination or loss
    settings: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True, eq=False, slots=True)
class ActivationUse:
    """One place where an activation is applied."""

    name: str
    input: Tensor
    output: Tensor
    operations: tuple[Operation, ...]  # from the input to the output


@dataclass(frozen=True, eq=False, slots=True)
class SteppingStop:
    """A tensor that stepping goes through, a unit at a time."""

    sums: Tensor  # z, whose error is the units' δ
    outputs: Tensor  # a, which the units pass on


@dataclass(frozen=True, eq=False, slots=True)
class Tape:
    """The operations in the order of the forward pass, and the two tensors that a pass starts from."""

    operations: tuple[Operation, ...]
    x: Tensor
    y: Tensor  # the targets as the data has them: numbers, or classes

    def uses_of(self, operand: Tensor | Block) -> list[tuple[Operation, str]]:
        """Each operation that takes a tensor or a block, with the role that it has there, in order."""
        return [
            (operation, role)
            for operation in self.operations
            for role, each in (*operation.inputs.items(), *operation.blocks.items())
            if each is operand
        ]
