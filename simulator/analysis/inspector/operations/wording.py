"""What every kind of operation says of itself, for one unit and for the whole batch."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from simulator.analysis.inspector.arithmetic import (
    FunctionCall,
    Infix,
    MatrixTerm,
    Phrase,
    Step,
    Term,
    bracketed,
    elementwise,
    product,
)
from simulator.analysis.inspector.chain import Chain
from simulator.analysis.inspector.reader import TapeReader
from simulator.base.arrays import Floats
from simulator.layers.tape import Operation, Tensor
from simulator.model.architecture import Parameter

ChainFinder = Callable[[Tensor, int], Chain]  # gives the chain to the error of a tensor's unit


@dataclass(frozen=True, eq=False)
class Wording:
    """One operation's arithmetic. A kind overrides all that applies to it, and the rest raises."""

    operation: Operation
    reader: TapeReader
    sources: Mapping[Tensor, "Wording"]  # the wording of each operation on the tape, by its result

    @property
    def out(self) -> Tensor:
        return self.operation.out

    @property
    def title(self) -> str:
        """What it is called in "after batch norm and tanh". It is empty where it needs no mention."""
        raise NotImplementedError

    # Forward

    def forward(self, unit: int) -> list[Step]:
        """The steps that find one unit of its result."""
        raise NotImplementedError

    def forward_matrices(self, unit: int) -> list[Step]:
        raise NotImplementedError

    def as_operand(self, unit: int) -> Phrase:
        """One unit of its result, as it is written where that is combined with another number."""
        return Phrase.of(self.reader.term(self.out, unit))

    def as_matrix_operand(self, unit: int) -> Phrase:
        return Phrase.of(self.reader.matrix(self.out, unit))

    # Backward, to an input

    def chain(self, role: str, unit: int, chain_to: ChainFinder) -> Chain:
        """The chain to the error of an input's unit, where nothing else uses that input."""
        raise NotImplementedError

    def share(self, role: str, unit: int) -> Phrase:
        """What it adds to the error of an input's unit."""
        raise NotImplementedError

    def matrix_share(self, role: str, unit: int) -> Phrase:
        raise NotImplementedError

    def matrix_sentence(self) -> str:
        """The words for its `matrix_share`, where nothing else uses the input."""
        return f"{self.reader.layer.name}, backward: every unit's error for every example."

    # Backward, to a parameter

    def leading_parameter(self, unit: int) -> int | None:
        """The index of the parameter to follow when a whole unit of its result is selected."""
        return None

    def multiplier(self, role: str, parameter: Parameter) -> tuple[Term, Floats]:
        """Its result's derivative by a parameter: for the followed row, and for every row."""
        raise NotImplementedError

    def matrix_gradient(self, unit: int, source: int | None) -> Phrase:
        """What it adds to the gradient of its weights, summed over the rows."""
        raise NotImplementedError


class ElementwiseWording(Wording):
    """An operation that works number by number, so that going back through it is one multiplication."""

    def slope(self, role: str, unit: int) -> tuple[Term | None, list[Step]]:
        """Its result's derivative by an input, and any steps that find it. None is a 1 that goes unsaid."""
        raise NotImplementedError

    def matrix_slope(self, role: str, unit: int) -> MatrixTerm | None:
        raise NotImplementedError

    def chain(self, role: str, unit: int, chain_to: ChainFinder) -> Chain:
        tensor = self.operation.inputs[role]
        so_far = chain_to(self.out, unit)
        slope, steps = self.slope(role, unit)
        if slope:
            return so_far.times(self.reader.symbol(tensor), [slope], steps)
        return so_far.reaching(tensor.symbol) if tensor.symbol else so_far

    def share(self, role: str, unit: int) -> Phrase:
        error = self.reader.error(self.out, unit)
        slope, _ = self.slope(role, unit)
        if slope is None:
            link = self.reader.link(self.out, unit)
            return Phrase.of(Term("e_{skip}", "round the skip", error.value, source=link))
        return Phrase(rf"{error.symbol} \cdot {bracketed(slope.symbol)}", product(error, slope))

    def matrix_share(self, role: str, unit: int) -> Phrase:
        errors = self.reader.error_matrix(self.out, unit)
        if self.matrix_slope(role, unit) is None:
            return Phrase.of(replace(errors, name="round the skip"))
        return self.times_slopes(Phrase.of(errors), role, unit)

    def times_slopes(self, errors: Phrase, role: str, unit: int) -> Phrase:
        """The errors of its result, passed back to an input."""
        slopes = self.matrix_slope(role, unit)
        if slopes is None:
            return errors
        if isinstance(errors.expression, Infix) and errors.expression.sign == "·":
            # Books differ on whether a matrix product comes before ⊙, so it is put in brackets.
            errors = Phrase(f"({errors.latex})", FunctionCall("(", np.asarray, errors.expression))
        latex = rf"{bracketed(errors.latex)} \odot {bracketed(slopes.symbol)}"
        return Phrase(latex, elementwise(errors.expression, slopes))
