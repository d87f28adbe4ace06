"""What every kind of operation says of itself, for one cell and for the whole batch."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from simulator.analysis.inspector import derivations
from simulator.analysis.inspector.arithmetic import (
    FunctionCall,
    Infix,
    MatrixTerm,
    NumberGrid,
    Phrase,
    Step,
    Term,
    bracketed,
    elementwise,
    equation,
    product,
)
from simulator.analysis.inspector.chain import Chain
from simulator.analysis.inspector.reader import TapeReader
from simulator.base.arrays import Floats, Integers
from simulator.layers.tape import MAPS, Operation, Tensor
from simulator.model.architecture import Parameter

ChainFinder = Callable[[Tensor, int], Chain]  # gives the chain to the error of a tensor's cell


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

    @property
    def aligned_inputs(self) -> list[Tensor]:
        """The inputs whose cells match its result's, so that one cell can be followed through it."""
        return [each for each in self.operation.inputs.values() if each.shape == self.out.shape]

    def cells_of_unit(self, unit: int) -> Integers:
        """The cells of its result that one unit has: a map's places, a sequence's steps, or just one."""
        count = self.out.size // self.out.units
        if self.out.axes == MAPS:
            return unit * count + np.arange(count)
        return unit + self.out.units * np.arange(count)

    # Forward

    def forward(self, cell: int) -> list[Step]:
        """The steps that find one cell of its result."""
        raise NotImplementedError

    def forward_matrices(self, unit: int) -> list[Step]:
        raise NotImplementedError

    def as_operand(self, cell: int) -> Phrase:
        """One cell of its result, as it is written where that is combined with another number."""
        return Phrase.of(self.reader.term(self.out, cell))

    def as_matrix_operand(self, unit: int) -> Phrase:
        return Phrase.of(self.reader.matrix(self.out, unit))

    # Backward, to an input

    def chain(self, role: str, cell: int, chain_to: ChainFinder) -> Chain:
        """The chain to the error of an input's cell, where nothing else uses that number.

        By default it starts here, with the sum over the cells of the result that used the number.
        """
        reader, x = self.reader, self.operation.inputs[role]
        share, error = self.share(role, cell), reader.error(x, cell)
        sentence, why = self.gathering(role, cell)
        steps = [*self.groundwork(role, cell), equation("backward", sentence, error, share, why)]
        return Chain(reader.sign).times(reader.symbol(x, cell), [self.gathered(error, share)], steps)

    def gathered(self, error: Term, share: Phrase) -> Term:
        """An error that its `share` has found, as it is written in a chain."""
        return error

    def share(self, role: str, cell: int) -> Phrase:
        """What it adds to the error of an input's cell."""
        raise NotImplementedError

    def gathering(self, role: str, cell: int) -> tuple[str, derivations.Derivation]:
        """The words and the reason for its `share`, where that is a step of its own."""
        raise NotImplementedError

    def groundwork(self, role: str, cell: int) -> list[Step]:
        """The steps that find any numbers in its `share` that the pass does not keep."""
        return []

    def routing(self, cell: int) -> list[Step]:
        """The steps that show where the error of a cell of its result goes, if that is worth showing."""
        return []

    def matrix_share(self, role: str, unit: int) -> Phrase:
        raise NotImplementedError

    def matrix_sentence(self) -> str:
        """The words for its `matrix_share`, where nothing else uses the input."""
        return f"{self.reader.layer.name}, backward: every unit's error for every example."

    # Backward, to a parameter

    def leading_parameter(self, cell: int) -> int | None:
        """The index of the parameter to follow when a cell of its result is selected."""
        return None

    def multipliers(self, role: str, parameter: Parameter) -> Floats:
        """(rows, cells): the derivative of each of `cells_of_unit` by a parameter. A bias has 1."""
        return np.ones((self.reader.workspace.rows, self.out.size // self.out.units))

    def multiplier(self, role: str, parameter: Parameter, cell: int) -> Term:
        """The same for one cell of the followed row."""
        return Term("1", "constant input", 1.0)

    def multiplier_grid(self, role: str, parameter: Parameter) -> NumberGrid | None:
        """The same for every place of a map, unless they are all 1."""
        inputs = self.multipliers(role, parameter)[self.reader.slot]
        return (
            None
            if (inputs == 1).all()
            else NumberGrid("what it multiplied", inputs.reshape(self.out.shape[1:]))
        )

    def matrix_gradient(self, unit: int, source: int | None) -> Phrase:
        """What it adds to the gradient of its weights, summed over the rows."""
        raise NotImplementedError


class ElementwiseWording(Wording):
    """An operation that works number by number, so that going back through it is one multiplication."""

    def slope(self, role: str, cell: int) -> tuple[Term | None, list[Step]]:
        """Its result's derivative by an input, and any steps that find it. None is a 1 that goes unsaid."""
        raise NotImplementedError

    def matrix_slope(self, role: str, unit: int) -> MatrixTerm | None:
        raise NotImplementedError

    @property
    def is_inlined(self) -> bool:
        """Whether its result has no name, and is written inside the one combination that uses it."""
        users = {operation for operation, _ in self.reader.index.uses_of(self.out)}
        return not self.out.name and [each.kind for each in users] == ["combine"]

    def chain(self, role: str, cell: int, chain_to: ChainFinder) -> Chain:
        tensor, _ = self.reader.index.named(self.operation.inputs[role], cell)
        so_far, by = chain_to(self.out, cell), self.reader.symbol(tensor)
        slope, steps = self.slope(role, cell)
        if slope is None:
            return so_far.reaching(by) if tensor.symbol else so_far
        if self.is_inlined and so_far.factors[-1].by == self.reader.symbol(self.out):
            return so_far.reaching(by, [slope], steps)  # a number without a name gets no factor of its own
        return so_far.times(by, [slope], steps)

    def share(self, role: str, cell: int) -> Phrase:
        error, *slopes = self._error_and_slopes(role, cell)
        if slopes:
            latex = r" \cdot ".join(bracketed(each.symbol) for each in (error, *slopes))
            return Phrase(latex, product(error, *slopes))
        if self.out.step is not None:
            return Phrase.of(error)
        link = self.reader.link(self.out, cell)
        return Phrase.of(Term("e_{skip}", "round the skip", error.value, source=link))

    def _error_and_slopes(self, role: str, cell: int) -> list[Term]:
        """The error of the nearest result that has a name, and the slopes from there back to an input."""
        slope, _ = self.slope(role, cell)
        uses = self.reader.index.uses_of(self.out)
        terms = [self.reader.error(self.out, cell)]
        if self.is_inlined and len(uses) == 1:
            [(operation, its_role)] = uses
            user = self.sources[operation.out]
            assert isinstance(user, ElementwiseWording)
            terms = user._error_and_slopes(its_role, cell)
        return [*terms, slope] if slope else terms

    def gathering(self, role: str, cell: int) -> tuple[str, derivations.Derivation]:
        return "The error that it led to, times the slopes on the way.", derivations.CHAIN_RULE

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
