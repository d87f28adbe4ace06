"""The numbers of one pass as named terms. Every symbol and name comes from the tape's tensors and blocks."""

import re
from dataclasses import dataclass, field, replace

from simulator.analysis.inspector.arithmetic import (
    LOSS,
    Infix,
    MatrixTerm,
    Phrase,
    Step,
    Subject,
    Term,
    partial_latex,
)
from simulator.base.arrays import Floats
from simulator.layers.layer import Layer
from simulator.layers.tape import INPUTS, Block, Tensor
from simulator.layers.wiring import UnitGroup
from simulator.model.architecture import Architecture
from simulator.model.workspace import PassWorkspace
from simulator.settings.notation import Notation

_LETTERS = {"weights": "w", "biases": "b", "scale": r"\gamma", "shift": r"\beta"}


def block_symbol(block: Block) -> str:
    """A parameter's letter. Where its block has a name of its own, the name's first word goes above it."""
    letter = _LETTERS[block.kind]
    return letter if block.name == block.kind else rf"{letter}^{{\mathrm{{{block.name.split()[0]}}}}}"


def capital(symbol: str) -> str:
    """The symbol of a whole matrix, from that of one of its numbers: Ŷ for ŷ."""
    return re.sub(r"(?<![\\a-zA-Z])[a-z]", lambda letter: letter[0].upper(), symbol, count=1)


@dataclass(frozen=True, eq=False)
class TapeReader:
    """Reads a pass for the row in `slot`, as it is seen from the layer that is being explained."""

    workspace: PassWorkspace
    values: Floats  # the parameters that the pass used
    slot: int
    layer: Layer
    most_terms: int = 3  # a longer sum is abridged
    notation: Notation = field(default_factory=Notation)

    @property
    def network(self) -> Architecture:
        return self.workspace.architecture

    @property
    def sign(self) -> int:
        """What the loss's derivative is multiplied by, to give an error."""
        return self.notation.sign

    def errors(self, tensor: Tensor) -> Floats:
        """A tensor's errors for every row, with the notation's sign."""
        return self.sign * self.workspace.error(tensor)

    # Names

    def loss_by(self, symbol: str) -> str:
        """The partial derivative that an error is, in LaTeX."""
        return partial_latex(LOSS, symbol, self.sign)

    def symbol(self, tensor: Tensor) -> str:
        """A tensor's symbol. One that has none is numbered by its place in its layer."""
        if tensor.symbol:
            return tensor.symbol
        if isinstance(tensor.constant, int | float):
            return f"{tensor.constant:g}"
        results = [each.out for each in self.network.layers[tensor.layer].operations]
        return f"v_{{{results.index(tensor) + 1}}}"

    def title(self, tensor: Tensor) -> str:
        return tensor.title or ("result" if tensor.constant is None else "constant")

    def is_incoming(self, tensor: Tensor) -> bool:
        """Whether an earlier layer computed a tensor."""
        return INPUTS < tensor.layer < self.layer.index

    def unit_name(self, tensor: Tensor, unit: int) -> str:
        if group := self._group_of(tensor):
            return self.network.unit_name(group.layer, unit, group.stop)
        return f"{self.title(tensor)} {unit + 1}"

    def link(self, tensor: Tensor, unit: int) -> Subject | None:
        """The unit to select for a number, if that is the z or the a of a stepping stop."""
        group = self._group_of(tensor)
        if group is None or group.layer == INPUTS:
            return None
        return Subject(unit=(group.layer, unit), stop=-1 if group.is_last else group.stop)

    def _group_of(self, tensor: Tensor) -> UnitGroup | None:
        return next(
            (each for each in self.network.wiring.groups if tensor in (each.sums, each.outputs)), None
        )

    # One number

    def row(self, tensor: Tensor) -> Floats:
        numbers = self.workspace.value(tensor)
        return numbers[self.slot] if tensor.per_row else numbers

    def error_row(self, tensor: Tensor) -> Floats:
        errors: Floats = self.errors(tensor)[self.slot]
        return errors

    def term(self, tensor: Tensor, unit: int) -> Term:
        number = self.row(tensor)[unit]
        if self.is_incoming(tensor):
            symbol = f"{self.symbol(tensor)}_{{in}}"
            return Term(symbol, "incoming activity", number, source=self.link(tensor, unit))
        return Term(self.symbol(tensor), self.title(tensor), number)

    def error(self, tensor: Tensor, unit: int) -> Term:
        """The loss's derivative by a number: δ for a layer's z, and e for its a."""
        number = self.error_row(tensor)[unit]
        layer = self.network.layers[tensor.layer]
        if tensor is layer.sums:
            symbol, name = r"\delta", "output error" if layer.is_output else "the unit's error"
        elif tensor is layer.output:
            symbol, name = "e", "error gathered"
        else:
            symbol, name = rf"\delta_{{{self.symbol(tensor)}}}", f"error at {tensor.name or 'the result'}"
        return Term(symbol, name, number, partial=self.loss_by(self.symbol(tensor)))

    def parameter(self, block: Block, name: str, unit: int) -> Term:
        """A unit's own entry in a block of biases, scales or shifts."""
        return Term(block_symbol(block), name, block.of(self.values)[unit])

    # The whole batch. The selected row and `unit` are marked. Numbers have a row for each example here, and
    # `as_written` transposes a finished step. LaTeX is in the notation's order from the start.

    @property
    def example_side(self) -> str:
        """What one example is, in a matrix as it is written."""
        return "column" if self.notation.transposed else "row"

    @property
    def unit_side(self) -> str:
        return "row" if self.notation.transposed else "column"

    def matrix_product(self, first: MatrixTerm, second: MatrixTerm) -> Phrase:
        left, right = (second, first) if self.notation.transposed else (first, second)
        return Phrase(rf"{left.symbol} \, {right.symbol}", Infix("·", (first, second)))

    def as_written(self, step: Step) -> Step:
        """A step of matrices, turned the way that the notation has them."""
        if not (self.notation.transposed and isinstance(step.result, MatrixTerm)):
            return step
        return replace(step, expression=step.expression.transposed(), result=step.result.transposed())

    def matrix_symbol(self, tensor: Tensor) -> str:
        """A tensor's capital. An earlier layer's is marked "in", and a later layer's has a prime."""
        symbol = capital(self.symbol(tensor))
        if self.is_incoming(tensor):
            return f"{symbol}_{{in}}"
        return f"{symbol}'" if tensor.layer > self.layer.index else symbol

    def by_row(self, symbol: str, name: str, numbers: Floats, unit: int) -> MatrixTerm:
        return MatrixTerm(symbol, name, numbers, (self.slot, unit), ("examples", "units"))

    def by_unit(self, symbol: str, name: str, numbers: Floats, unit: int) -> MatrixTerm:
        """One number for each unit, as a single row that applies to every example."""
        return MatrixTerm(symbol, name, numbers[None], (None, unit), ("one row", "units"))

    def matrix(self, tensor: Tensor, unit: int) -> MatrixTerm:
        name = "inputs" if tensor is self.layer.input else self.title(tensor)
        return self.by_row(self.matrix_symbol(tensor), name, self.workspace.value(tensor), unit)

    def error_matrix(self, tensor: Tensor, unit: int) -> MatrixTerm:
        if tensor.layer > self.layer.index:
            name = "errors above"
        else:
            name = (
                "errors" if tensor is self.layer.sums else f"errors at {tensor.name.upper() or 'the result'}"
            )
        return self.by_row(self._error_matrix_symbol(tensor), name, self.errors(tensor), unit)

    def _error_matrix_symbol(self, tensor: Tensor) -> str:
        """dZ is the derivative by Z. Its negative is Δ, the matrix of the units' δ."""
        if self.sign > 0:
            return f"d{self.matrix_symbol(tensor)}"
        if tensor is self.network.layers[tensor.layer].sums:
            return r"\Delta'" if tensor.layer > self.layer.index else r"\Delta"
        return rf"\Delta_{{{self.matrix_symbol(tensor)}}}"
