"""A step of arithmetic: named numbers, the operations that join them, and the run's own result."""

import math
import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import reduce
from typing import Any, Literal

import numpy as np

from simulator.base.arrays import Floats

Stage = Literal[
    "forward", "loss", "backward", "batch", "update", "matrices", "distance", "response", "winner", "move"
]
Dimension = Literal["examples", "inputs", "units", "units above", "one row"]  # of a matrix
Reader = Callable[["Term | MatrixTerm"], Any]

# Each sign's function, and how tightly it binds.
_SIGNS: dict[str, tuple[Callable[[Any, Any], Any], int]] = {
    ",": (min, 0),
    "+": (operator.add, 1),
    "−": (operator.sub, 1),
    "×": (operator.mul, 2),
    "÷": (np.divide, 2),
    "⊙": (operator.mul, 2),
    "·": (operator.matmul, 3),
}


@dataclass(frozen=True, slots=True)
class Subject:
    """What is explained: one of the first three. A `row` alone is a training row to follow."""

    parameter: int | None = None
    unit: tuple[int, int] | None = None
    competitor: int | None = None
    row: int | None = None


class Expression:
    def __add__(self, other: "Expression") -> "Expression":
        return Operation("+", (self, other))

    def __sub__(self, other: "Expression") -> "Expression":
        return Operation("−", (self, other))

    def __mul__(self, other: "Expression") -> "Expression":
        return Operation("×", (self, other))

    def __truediv__(self, other: "Expression") -> "Expression":
        return Operation("÷", (self, other))

    def evaluate(self, read: Reader = lambda leaf: leaf.value) -> Any:
        raise NotImplementedError

    def parts(self, binding: int = 0) -> Iterator["Term | MatrixTerm | str"]:
        """The numbers and the signs, from left to right."""
        raise NotImplementedError


class Leaf(Expression):
    def evaluate(self, read: Reader = lambda leaf: leaf.value) -> Any:
        return read(self)  # type: ignore[arg-type]

    def parts(self, binding: int = 0) -> Iterator[Any]:
        yield self


@dataclass(frozen=True, eq=False)
class Term(Leaf):
    """A number; or, with `times`, one of the products in a long sum."""

    symbol: str  # LaTeX
    name: str
    number: float
    times: float | None = None
    source: Subject | None = None  # where it comes from

    @property
    def factors(self) -> tuple[float, ...]:
        return (float(self.number),) if self.times is None else (float(self.number), float(self.times))

    @property
    def value(self) -> float:
        return math.prod(self.factors)


@dataclass(frozen=True, eq=False)
class MatrixTerm(Leaf):
    symbol: str
    name: str
    value: Floats  # (rows, columns)
    marked: tuple[int | None, int | None]  # the row and the column of the selection
    axes: tuple[Dimension, Dimension]


@dataclass(frozen=True, eq=False)
class Operation(Expression):
    sign: str
    operands: tuple[Expression, ...]

    def evaluate(self, read: Reader = lambda leaf: leaf.value) -> Any:
        return reduce(_SIGNS[self.sign][0], (each.evaluate(read) for each in self.operands))

    def parts(self, binding: int = 0) -> Iterator[Term | MatrixTerm | str]:
        own = _SIGNS[self.sign][1]
        bracketed = own < binding and len(self.operands) > 1
        yield from "(" * bracketed
        for at, operand in enumerate(self.operands):
            yield from self.sign * (at > 0)
            yield from operand.parts(own + (at > 0 and self.sign in "−÷"))
        yield from ")" * bracketed


@dataclass(frozen=True, eq=False)
class Call(Expression):
    """A function, written as what comes before and after its argument."""

    opening: str
    function: Callable[[Any], Any]
    argument: Expression
    closing: str = ")"

    def evaluate(self, read: Reader = lambda leaf: leaf.value) -> Any:
        return self.function(self.argument.evaluate(read))

    def parts(self, binding: int = 0) -> Iterator[Term | MatrixTerm | str]:
        yield from filter(None, (self.opening, *self.argument.parts(), self.closing))


@dataclass(frozen=True, eq=False)
class Constant(Expression):
    """A whole number that needs no name."""

    value: int

    def evaluate(self, read: Reader = lambda leaf: leaf.value) -> Any:
        return self.value

    def parts(self, binding: int = 0) -> Iterator[str]:
        yield f"{self.value:,}"


@dataclass(frozen=True, slots=True)
class DerivativeClaim:
    """That `value` is the loss's derivative by one of the values, divided by `per`."""

    index: int
    slot: int | None  # whose loss; None for the batch's mean
    value: float
    per: float = 1.0


@dataclass(frozen=True, eq=False)
class Step:
    stage: Stage
    sentence: str
    formula: str  # LaTeX: the step in symbols alone
    expression: Expression
    result: Term | MatrixTerm  # read from the run, wherever the run keeps it
    claim: DerivativeClaim | None = None
    before: float | None = None  # the result replaces this, and is shown with digits enough to differ


def product(*factors: Expression) -> Expression:
    return Operation("×", factors)


def squared(expression: Expression) -> Expression:
    return Call("(", np.square, expression, ")²")


def folded(
    values: Floats, term: Callable[[int], Expression], most: int, things: str, pinned: int | None = None
) -> Expression:
    """A sum in at most `most` parts: its largest terms and the `pinned` one, then all the rest as one."""
    if len(values) <= most:
        return Operation("+", tuple(map(term, range(len(values)))))
    sizes = np.abs(values)
    if pinned is not None:
        sizes[pinned] = np.inf
    kept = np.sort(np.argpartition(-sizes, most - 2)[: most - 1])
    rest = np.delete(values, kept)
    remainder = Term(r"\Sigma \cdots", f"{len(rest):,} other {things}", rest.sum())
    return Operation("+", (*map(term, kept.tolist()), remainder))
