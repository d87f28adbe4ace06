"""The numbers of one pass as named terms. Every symbol and name comes from the tape's tensors and blocks."""

import re
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from simulator.analysis.inspector.arithmetic import (
    LOSS,
    Infix,
    MatrixTerm,
    Phrase,
    Step,
    Subject,
    Term,
    partial_latex,
    subscripted,
)
from simulator.analysis.inspector.tape_index import TapeIndex, index_of, is_plain
from simulator.base.arrays import Floats, Integers
from simulator.layers.layer import Layer
from simulator.layers.tape import INPUTS, MAPS, SEQUENCE, STEP_PAIRS, Block, Tensor
from simulator.model.architecture import Architecture
from simulator.model.workspace import PassWorkspace
from simulator.settings.notation import Notation
from simulator.training.outside_example import row_noun

_LETTERS = {"weights": "w", "biases": "b", "scale": r"\gamma", "shift": r"\beta"}
_SUM = "'s sum"  # ends the title of a gate's z, which a list of terms has no room for


def block_symbol(block: Block) -> str:
    """A parameter's letter. A block with a name, but no letter of its own, has that name above it."""
    if block.symbol:
        return block.symbol
    letter = _LETTERS[block.kind]
    name = r"\,".join(word for word in block.name.split() if word != block.kind)
    return rf"{letter}^{{\mathrm{{{name}}}}}" if name else letter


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
    step: int | None = None  # the step that symbols call t, as in hₜ₋₁; with none, they have their numbers

    @cached_property
    def index(self) -> TapeIndex:
        return index_of(self.network)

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

    @property
    def row_noun(self) -> str:
        return row_noun(self.network.inputs)

    def loss_by(self, symbol: str) -> str:
        """The partial derivative that an error is, in LaTeX."""
        return partial_latex(LOSS, symbol, self.sign)

    def symbol(self, tensor: Tensor, cell: int | None = None) -> str:
        """The symbol of a tensor, or of the number in a `cell`. One with none is given a number."""
        if cell is not None:
            tensor, _ = self.index.named(tensor, cell)
        if tensor.symbol:
            return self._at_its_step(tensor.symbol, tensor)
        if isinstance(tensor.constant, int | float):
            return f"{tensor.constant:g}"
        operations = self.network.layers[tensor.layer].operations
        results = [each.out for each in operations if each.out.step == tensor.step]
        return f"v_{{{results.index(tensor) + 1}}}"

    def _at_its_step(self, symbol: str, tensor: Tensor) -> str:
        step = -1 if tensor.constant is not None else tensor.step  # a named constant is a starting state
        if step is None:
            return symbol
        symbol = symbol.replace("^{", "_{")  # a letter with marks both above and below is too tall
        if self.step is None:
            return subscripted(symbol, str(step + 1))
        return subscripted(symbol, "t" if step == self.step else f"t{step - self.step:+}")

    def title(self, tensor: Tensor) -> str:
        return tensor.title or ("result" if tensor.constant is None else "constant")

    def _when(self, tensor: Tensor) -> str:
        """A tensor's step in words, unless it is the one that is being explained."""
        return "" if tensor.step in (None, self.step) else f" at step {(tensor.step or 0) + 1}"

    def is_incoming(self, tensor: Tensor) -> bool:
        """Whether an earlier layer computed a tensor."""
        return INPUTS < tensor.layer < self.layer.index

    def unit_name(self, tensor: Tensor, cell: int) -> str:
        """What one number is called beside others, such as "forget gate 2 at step 3"."""
        tensor, cell = self.index.named(tensor, cell)
        if is_plain(tensor):
            group = self.index.group_of(tensor)
            if group:
                return self.network.unit_name(group.layer, cell, group.stop)
            return f"{self.title(tensor)} {cell + 1}"
        *outer, last = (int(each) + 1 for each in np.unravel_index(cell, tensor.shape))
        if tensor.axes == MAPS:
            which = (
                f"{'channel' if tensor.layer == INPUTS else 'map'} {outer[0]}, " if tensor.units > 1 else ""
            )
            return f"{which}row {outer[1]}, column {last}"
        if tensor.axes == STEP_PAIRS:
            return f"step {outer[0]} to step {last}"
        step = outer[0] if tensor.axes == SEQUENCE else (tensor.step or 0) + 1
        source, sequence = self.index.sources.get(tensor), self.network.inputs.sequence
        if sequence and source and source.kind == "encode":
            return f"symbol {sequence.labels[last - 1]} at step {step}"
        what = self.title(tensor)
        if tensor.axes == SEQUENCE and tensor.head is None and tensor.layer != INPUTS:
            layer = self.network.layers[tensor.layer]
            if layer.is_output:
                what = "output"
            elif tensor is layer.output or layer is not self.layer:
                what = "unit"
        what = "unit" if what[-1].isdigit() else what.removesuffix(_SUM)  # "norm 1 2" would not read
        return f"{what} {last} at step {step}"

    def link(self, tensor: Tensor, cell: int) -> Subject | None:
        """What to select for a number, if that is the z or the a of a stepping stop."""
        tensor, cell = self.index.named(tensor, cell)
        group = self.index.group_of(tensor)
        if group is None or group.layer == INPUTS:
            return None
        return Subject.of_cell(group, cell)

    # One number. A `cell` is its position in its tensor's flattened row.

    def row(self, tensor: Tensor) -> Floats:
        numbers = self.workspace.value(tensor)
        return np.ravel(numbers[self.slot] if tensor.per_row else numbers)

    def error_row(self, tensor: Tensor) -> Floats:
        return self.sign * np.ravel(self.workspace.error(tensor)[self.slot])

    def values_at(self, tensor: Tensor, cells: Integers) -> Floats:
        """(rows, cells): some of a tensor's numbers, for every row."""
        return self.workspace.value(tensor).reshape(-1, tensor.size)[:, cells]

    def errors_at(self, tensor: Tensor, cells: Integers) -> Floats:
        return self.sign * self.workspace.error(tensor).reshape(-1, tensor.size)[:, cells]

    def term(self, tensor: Tensor, cell: int) -> Term:
        tensor, cell = self.index.named(tensor, cell)
        number, symbol = self.row(tensor)[cell], self.symbol(tensor)
        if self.is_incoming(tensor):
            return Term(
                subscripted(symbol, "in"), "incoming activity", number, source=self.link(tensor, cell)
            )
        if is_plain(tensor):
            return Term(symbol, self.title(tensor), number)
        return Term(symbol, self.title(tensor) + self._when(tensor), number, source=self.link(tensor, cell))

    def error(self, tensor: Tensor, cell: int) -> Term:
        """The loss's derivative by a number: δ for a layer's z, and e for its a."""
        origin, at = self.index.origin(tensor, cell)
        number = self.error_row(origin)[at]
        tensor, cell = self.index.named(origin, at)
        layer, link = self.network.layers[tensor.layer], None if is_plain(tensor) else self.link(tensor, cell)
        if tensor is layer.sums:
            symbol = r"\delta"
            name = (
                "output error" if layer.is_output else "the unit's error" if is_plain(tensor) else "its error"
            )
        elif tensor is layer.output:
            symbol, name = "e", "error gathered"
        else:
            symbol, name = rf"\delta_{{{self.symbol(tensor)}}}", f"error at {tensor.name or 'the result'}"
            if not is_plain(tensor):
                name = f"error of {self.title(tensor)}{self._when(tensor)}"
        return Term(symbol, name, number, source=link, partial=self.loss_by(self.symbol(tensor)))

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
