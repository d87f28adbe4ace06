"""A step of arithmetic: named numbers, the operations that join them, and the run's own result."""

import math
import operator
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from simulator.analysis.inspector.derivations import Derivation
from simulator.analysis.inspector.tangent import Tangent
from simulator.base.arrays import Floats
from simulator.layers.wiring import UnitGroup

Stage = Literal[
    "forward", "loss", "backward", "batch", "update", "matrices", "distance", "response", "winner", "move"
]
Dimension = str  # what one side of a matrix runs over, such as "examples" or "units"
LeafReader = Callable[["Term | MatrixTerm"], Any]  # gives the number to use for a leaf: exact, or rounded

LOSS = r"\ell"

# Each sign's function and precedence. The comma separates the arguments of min(…) or max(…).
_OPERATORS: dict[str, tuple[Callable[[Any, Any], Any], int]] = {
    ",": (np.append, 0),
    "+": (operator.add, 1),
    "−": (operator.sub, 1),
    "×": (operator.mul, 2),
    "÷": (np.divide, 2),
    "⊙": (operator.mul, 2),
    "·": (operator.matmul, 3),
}


@dataclass(frozen=True, slots=True)
class Subject:
    """What is explained: a parameter, a unit or a competitive unit. A `row` alone is a row to follow."""

    parameter: int | None = None  # an index into the values
    unit: tuple[int, int] | None = None  # (layer, unit); layer −1 is the inputs
    competitor: int | None = None  # a unit of the competitive layer
    row: int | None = None  # an index into the training rows
    stop: int = -1  # which of its layer's stepping stops the unit is in; by default the last

    @classmethod
    def of_cell(cls, group: UnitGroup, cell: int) -> Self:
        return cls(unit=(group.layer, cell), stop=-1 if group.is_last else group.stop)


class Expression:
    """A tree of arithmetic that can be both evaluated and written out. Python's operators build it."""

    def __add__(self, other: "Expression | float") -> "Expression":
        return _joined("+", self, other)

    def __radd__(self, other: float) -> "Expression":
        return _joined("+", other, self)

    def __sub__(self, other: "Expression | float") -> "Expression":
        return _joined("−", self, other)

    def __rsub__(self, other: float) -> "Expression":
        return _joined("−", other, self)

    def __mul__(self, other: "Expression | float") -> "Expression":
        return squared(self) if other is self else _joined("×", self, other)

    def __rmul__(self, other: float) -> "Expression":
        return _joined("×", other, self)

    def __truediv__(self, other: "Expression | float") -> "Expression":
        return _joined("÷", self, other)

    def evaluate(self, read: LeafReader = lambda leaf: leaf.value) -> Any:
        """The expression's value, with each leaf's number given by `read`."""
        raise NotImplementedError

    def parts(self, outer_precedence: int = 0) -> Iterator["Term | MatrixTerm | str"]:
        """The numbers and the signs, from left to right, in brackets if they bind less than their context."""
        raise NotImplementedError

    def transposed(self) -> "Expression":
        """The expression for the transpose of its value. A number is its own."""
        return self


class Leaf(Expression):
    """A named number or matrix: an expression with no operands."""

    def evaluate(self, read: LeafReader = lambda leaf: leaf.value) -> Any:
        return read(self)  # type: ignore[arg-type]

    def parts(self, outer_precedence: int = 0) -> Iterator[Any]:
        yield self


@dataclass(frozen=True, eq=False)
class Term(Leaf):
    """A named number. With `times`, it is a product shown as one term of a long sum, such as w₁x₁."""

    symbol: str  # LaTeX
    name: str
    number: float
    times: float | None = None
    source: Subject | None = None  # the weight, unit or row that this number comes from
    partial: str = ""  # LaTeX: the partial derivative that it is, if it is one
    tangent: Tangent | None = None  # if it is an activation's slope

    @property
    def factors(self) -> tuple[float, ...]:
        return (float(self.number),) if self.times is None else (float(self.number), float(self.times))

    @property
    def value(self) -> float:
        return math.prod(self.factors)


@dataclass(frozen=True, eq=False)
class MatrixTerm(Leaf):
    """A named matrix."""

    symbol: str
    name: str
    value: Floats  # (rows, columns)
    marked: tuple[int | None, int | None]  # the row and the column of the selection
    axes: tuple[Dimension, Dimension]  # what its rows and its columns run over

    def transposed(self) -> "MatrixTerm":
        return replace(self, value=self.value.T, marked=self.marked[::-1], axes=self.axes[::-1])


@dataclass(frozen=True, eq=False)
class NumberGrid:
    """Numbers that lie side by side in a map or a filter, to be drawn as they lie."""

    name: str
    numbers: Floats  # (rows, columns)
    absent: NDArray[np.bool_] | None = None  # the cells that stand for nothing, such as padding
    marked: tuple[int, int] | None = None
    shades: tuple[float, float] | None = None  # for pixels: the lowest and the highest of their picture
    source: Callable[[int, int], Subject | None] | None = None  # what the cell at a row and column comes from

    def term(self, row: int, column: int) -> Term:
        """One cell as a named number."""
        name = f"{self.name}, row {row + 1}, column {column + 1} of this grid"
        return Term(
            "", name, self.numbers[row, column], source=self.source(row, column) if self.source else None
        )


# A step's arithmetic as grids, numbers and signs. It ends in the sign or word that leads to the result.
Picture = tuple[NumberGrid | Term | str, ...]


@dataclass(frozen=True, eq=False)
class Infix(Expression):
    """Operands joined by one sign, and evaluated from left to right."""

    sign: str
    operands: tuple[Expression, ...]

    def evaluate(self, read: LeafReader = lambda leaf: leaf.value) -> Any:
        return reduce(_OPERATORS[self.sign][0], (each.evaluate(read) for each in self.operands))

    def parts(self, outer_precedence: int = 0) -> Iterator[Term | MatrixTerm | str]:
        precedence = _OPERATORS[self.sign][1]
        bracketed = precedence < outer_precedence and len(self.operands) > 1
        if bracketed:
            yield "("
        for position, operand in enumerate(self.operands):
            if position > 0:
                yield self.sign
            # a − (b − c) and a ÷ (b × c) need their brackets even at equal precedence.
            strict = position > 0 and self.sign in "−÷"
            yield from operand.parts(precedence + 1 if strict else precedence)
        if bracketed:
            yield ")"

    def transposed(self) -> Expression:
        operands = self.operands[::-1] if self.sign == "·" else self.operands
        return Infix(self.sign, tuple(each.transposed() for each in operands))


@dataclass(frozen=True, eq=False)
class FunctionCall(Expression):
    """A function of one argument, which is written between `opening` and `closing`."""

    opening: str
    function: Callable[[Any], Any]
    argument: Expression
    closing: str = ")"

    def evaluate(self, read: LeafReader = lambda leaf: leaf.value) -> Any:
        return self.function(self.argument.evaluate(read))

    def parts(self, outer_precedence: int = 0) -> Iterator[Term | MatrixTerm | str]:
        yield from filter(None, (self.opening, *self.argument.parts(), self.closing))

    def transposed(self) -> Expression:
        def function(matrix: Floats) -> Any:  # softmax, for one, works along a side
            return np.transpose(self.function(np.transpose(matrix)))

        return replace(self, function=function, argument=self.argument.transposed())


@dataclass(frozen=True, eq=False)
class BinaryCall(Expression):
    """A function of two arguments, such as max(x, y)."""

    name: str
    function: Callable[[Any, Any], Any]
    first: Expression
    second: Expression

    def evaluate(self, read: LeafReader = lambda leaf: leaf.value) -> Any:
        return self.function(self.first.evaluate(read), self.second.evaluate(read))

    def parts(self, outer_precedence: int = 0) -> Iterator[Term | MatrixTerm | str]:
        yield from (f"{self.name}(", *self.first.parts(), ",", *self.second.parts(), ")")

    def transposed(self) -> Expression:
        return replace(self, first=self.first.transposed(), second=self.second.transposed())


@dataclass(frozen=True, eq=False)
class Constant(Expression):
    """A round number that needs no name."""

    value: float

    def evaluate(self, read: LeafReader = lambda leaf: leaf.value) -> Any:
        return self.value

    def parts(self, outer_precedence: int = 0) -> Iterator[str]:
        yield f"{self.value:,}"


@dataclass(frozen=True, slots=True)
class DerivativeClaim:
    """A derivative that a step shows, stated so that a finite difference and autograd can check it.

    It claims that `value` = (∂loss / ∂values[index]) / `divisor`. The divisor lets a weight's gradient
    vouch for other numbers: δ is that gradient over the weight's input.
    """

    index: int
    slot: int | None  # the row whose loss it is; None for the batch's
    value: float
    divisor: float = 1.0
    negative_of: str = ""  # the derivative, such as ∂ℓ/∂w, where `value` is minus it


@dataclass(frozen=True, eq=False)
class Phrase:
    """Part of an equation, both in symbols and in numbers."""

    latex: str
    expression: Expression
    picture: Picture = ()

    @classmethod
    def of(cls, leaf: Term | MatrixTerm) -> "Phrase":
        return cls(leaf.symbol, leaf)


@dataclass(frozen=True, eq=False)
class Factor:
    """One partial derivative of a chain, ∂`of` / ∂`by`. It is the product of its terms, as in 2 · (ŷ − t)."""

    of: str  # LaTeX
    by: str
    terms: tuple[Term, ...]
    sign: int = 1  # −1 for the first of a chain, where δ is −∂ℓ/∂z

    @property
    def latex(self) -> str:
        return partial_latex(self.of, self.by, self.sign)


@dataclass(frozen=True, eq=False)
class Step:
    """One equation of an explanation: in words, in symbols and in the run's numbers."""

    stage: Stage
    sentence: str
    formula: str  # LaTeX: the step in symbols alone
    expression: Expression
    result: Term | MatrixTerm  # read from the run, wherever the run keeps it
    claim: DerivativeClaim | None = None
    before: float | None = None  # the old value that the result replaces; they must be shown to differ
    factors: tuple[Factor, ...] = ()  # where the expression is a chain of partial derivatives
    why: Derivation | None = None
    picture: Picture = ()  # the same arithmetic as the expression, where it is better seen than read

    @property
    def tangent(self) -> Tangent | None:
        """The slope of an activation that the step finds or uses; of several, the last."""
        terms = (*self.expression.parts(), self.result)
        return next((each.tangent for each in terms[::-1] if isinstance(each, Term) and each.tangent), None)


def equation(stage: Stage, sentence: str, result: Term | MatrixTerm, phrase: Phrase, why: Derivation) -> Step:
    """The step "result = phrase"."""
    formula = f"{result.symbol} = {phrase.latex}"
    return Step(stage, sentence, formula, phrase.expression, result, why=why, picture=phrase.picture)


def subscripted(symbol: str, index: str) -> str:
    """A symbol with an index, which follows any that it has: h_{t} and 2 give h_{t,2}."""
    if own := re.fullmatch(r"(.*)_\{([^{}]*)\}", symbol):
        return f"{own[1]}_{{{own[2]},{index}}}"
    return f"{symbol}_{{{index}}}"


def partial_latex(of: str, by: str, sign: int = 1) -> str:
    """∂`of` / ∂`by` as a fraction, or with a `sign` of −1 its negative."""
    fraction = rf"\frac{{\partial \! {of}}}{{\partial \! {by}}}"
    return fraction if sign > 0 else f"-{fraction}"


def bracketed(latex: str) -> str:
    """LaTeX that is safe as a factor: in brackets, if it is a sum, a difference or negative."""
    outside, groups = latex, 1
    while groups:
        outside, groups = re.subn(r"\([^()]*\)|\{[^{}]*\}|\[[^\[\]]*\]", "", outside)
    return f"({latex})" if re.search(r"[-+]|\\Sigma", outside) else latex


def in_line(symbol: str) -> str:
    """A symbol that fits in a line of text: one that is a fraction is written with a slash."""
    return re.sub(r"^(-?)\\frac\{(.*?)\}\{(.*)\}$", r"\1\2 / \3", symbol)


def summed(phrases: Sequence[Phrase]) -> Phrase:
    if len(phrases) == 1:
        return phrases[0]
    expressions = tuple(each.expression for each in phrases)
    return Phrase(" + ".join(each.latex for each in phrases), Infix("+", expressions))


def _joined(sign: str, *operands: Expression | float) -> Expression:
    return Infix(sign, tuple(each if isinstance(each, Expression) else Constant(each) for each in operands))


def product(*factors: Expression) -> Expression:
    return Infix("×", factors)


def elementwise(*factors: Expression) -> Expression:
    return Infix("⊙", factors)


def squared(expression: Expression) -> Expression:
    return FunctionCall("(", np.square, expression, ")²")


def abridged_sum(
    values: Floats, term: Callable[[int], Expression], most_terms: int, noun: str, pinned: int | None = None
) -> Expression:
    """A sum of at most `most_terms` terms: the largest and the `pinned` one, then all the rest as one.

    `term(i)` is the expression for `values[i]`. `noun` names the rest, as in "12 other inputs".
    """
    if len(values) <= most_terms:
        return Infix("+", tuple(map(term, range(len(values)))))
    sizes = np.abs(values)
    if pinned is not None:
        sizes[pinned] = np.inf
    kept = np.sort(np.argpartition(-sizes, most_terms - 2)[: most_terms - 1])
    rest = np.delete(values, kept)
    remainder = Term(r"\Sigma \cdots", f"{len(rest):,} other {noun}", rest.sum())
    return Infix("+", (*map(term, kept.tolist()), remainder))
