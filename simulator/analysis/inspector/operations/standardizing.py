"""What the two norms share: x̂ = (x − μ) / σ, and then γ x̂ + β. They differ in what they average over."""

from collections.abc import Callable

import numpy as np

from simulator.analysis.inspector import derivations
from simulator.analysis.inspector.arithmetic import (
    Expression,
    FunctionCall,
    Phrase,
    Step,
    Term,
    abridged_sum,
    equation,
    squared,
)
from simulator.analysis.inspector.operations.wording import Wording
from simulator.base.arrays import Floats
from simulator.layers.tape import Tensor
from simulator.model.architecture import Parameter


class NormWording(Wording):
    """The steps and the parameters of batch norm and of layer norm."""

    @property
    def x(self) -> Tensor:
        return self.operation.inputs["x"]

    @property
    def normal(self) -> Tensor:
        return self.operation.others["normal"]

    def learned(self, role: str, cell: int) -> Term:
        """The "scale" or the "shift" of a cell's unit."""
        return self.reader.parameter(self.operation.blocks[role], role, self.out.unit_of(cell))

    def statistics_steps(
        self,
        numbers: Floats,
        term: Callable[[int], Term],
        count: Term,
        mean: Term,
        deviation: Term,
        lead: str,
    ) -> list[Step]:
        """The steps that find the mean and the deviation of `count` numbers. `lead` words the first."""
        most_terms, z = self.reader.most_terms, self.reader.symbol(self.x, 0)

        def square(k: int) -> Expression:
            return squared(term(k) - mean)

        total = abridged_sum(numbers, term, most_terms, count.name)
        squares = abridged_sum(np.square(numbers - mean.value), square, max(2, most_terms - 1), count.name)
        root = FunctionCall("√(", np.sqrt, squares / count + Term("10^{-5}", "guard", 1e-5))
        m, r = count.symbol, "r" if count.name == "rows" else "k"
        average = Phrase(rf"\Sigma_{r} \, {{{z}}}_{r} \, / \, {m}", total / count)
        spread = Phrase(rf"\sqrt{{\Sigma_{r} \, ({{{z}}}_{r} - \mu)^2 / {m} + 10^{{-5}}}}", root)
        return [
            equation("forward", lead, mean, average, derivations.STANDARDIZING),
            equation(
                "forward",
                "How far they spread about that mean.",
                deviation,
                spread,
                derivations.STANDARDIZING,
            ),
        ]

    def standardizing_steps(self, cell: int, mean: Term, deviation: Term, lead: str) -> list[Step]:
        """The steps from the statistics to the result. `lead` words the first."""
        reader = self.reader
        z, normal = reader.term(self.x, cell), reader.term(self.normal, cell)
        standardized = Phrase(
            rf"({z.symbol} - \mu) / \sigma, \quad \sigma^2 = \mathrm{{var}}({z.symbol}) + 10^{{-5}}",
            (z - mean) / deviation,
        )
        scale, shift = self.learned("scale", cell), self.learned("shift", cell)
        shifted = Phrase(f"{scale.symbol} {normal.symbol} + {shift.symbol}", scale * normal + shift)
        second = "Then it scales and shifts it, by two numbers that are learned."
        return [
            equation("forward", lead, normal, standardized, derivations.STANDARDIZING),
            equation("forward", second, reader.term(self.out, cell), shifted, derivations.RESCALING),
        ]

    def leading_parameter(self, cell: int) -> int:
        return self.operation.blocks["shift"].start + self.out.unit_of(cell)

    def multipliers(self, role: str, parameter: Parameter) -> Floats:
        if role == "shift":
            return super().multipliers(role, parameter)
        return self.reader.values_at(self.normal, self.cells_of_unit(parameter.unit))

    def multiplier(self, role: str, parameter: Parameter, cell: int) -> Term:
        if role == "shift":
            return super().multiplier(role, parameter, cell)
        return self.reader.term(self.normal, cell)
