"""Batch normalization: ẑ = (z − μ) / σ, then u = γẑ + β."""

from dataclasses import replace

import numpy as np

from simulator.analysis.inspector import derivations
from simulator.analysis.inspector.arithmetic import (
    Expression,
    FunctionCall,
    MatrixTerm,
    Phrase,
    Step,
    Term,
    abridged_sum,
    elementwise,
    equation,
    squared,
)
from simulator.analysis.inspector.chain import Chain
from simulator.analysis.inspector.operations.wording import ChainFinder, Wording
from simulator.analysis.inspector.reader import capital
from simulator.base.arrays import Floats
from simulator.layers.tape import Tensor
from simulator.model.architecture import Parameter


class BatchNormWording(Wording):
    """Words batch norm, the one operation in which a row's numbers depend on the other rows."""

    @property
    def title(self) -> str:
        return "batch norm"

    @property
    def couples_rows(self) -> bool:
        """A single row has no mean or deviation of its own, and is normalized by the running ones."""
        return self.reader.workspace.rows > 1

    def forward(self, unit: int) -> list[Step]:
        reader = self.reader
        z, normal = reader.term(self._z, unit), reader.term(self._normal, unit)
        mean, deviation = self._statistic("mean", unit), self._statistic("deviation", unit)
        standardized = Phrase(
            rf"({z.symbol} - \mu) / \sigma, \quad \sigma^2 = \mathrm{{var}}({z.symbol}) + 10^{{-5}}",
            (z - mean) / deviation,
        )
        scale, shift = (
            reader.parameter(self.operation.blocks[role], role, unit) for role in ("scale", "shift")
        )
        shifted = Phrase(f"{scale.symbol} {normal.symbol} + {shift.symbol}", scale * normal + shift)
        first = f"Batch norm standardizes the sum by its {self._whose} statistics."
        second = "Then it scales and shifts it, by two numbers that are learned."
        return [
            *self._statistics_steps(unit),
            equation("forward", first, normal, standardized, derivations.STANDARDIZING),
            equation("forward", second, reader.term(self.out, unit), shifted, derivations.RESCALING),
        ]

    def _statistics_steps(self, unit: int) -> list[Step]:
        """The steps that find the batch's mean and deviation. Running ones are only read."""
        if not self.couples_rows:
            return []
        reader = self.reader
        sums, z = reader.workspace.value(self._z)[:, unit], reader.symbol(self._z)
        mean, rows = self._statistic("mean", unit), Term("m", "rows", len(sums))

        def term(slot: int) -> Term:
            return Term(f"{{{z}}}_{{{slot + 1}}}", f"no. {slot + 1} in the batch", sums[slot])

        def square(slot: int) -> Expression:
            return squared(term(slot) - mean)

        total = abridged_sum(sums, term, reader.most_terms, "rows")
        squares = abridged_sum(np.square(sums - mean.value), square, max(2, reader.most_terms - 1), "rows")
        root = FunctionCall("√(", np.sqrt, squares / rows + Term("10^{-5}", "guard", 1e-5))
        average = Phrase(rf"\Sigma_r \, {{{z}}}_r \, / \, m", total / rows)
        spread = Phrase(rf"\sqrt{{\Sigma_r \, ({{{z}}}_r - \mu)^2 / m + 10^{{-5}}}}", root)
        why, deviation = derivations.STANDARDIZING, self._statistic("deviation", unit)
        return [
            equation("forward", "The mean of the unit's sums over the batch.", mean, average, why),
            equation("forward", "How far they spread about that mean.", deviation, spread, why),
        ]

    def forward_matrices(self, unit: int) -> list[Step]:
        reader = self.reader
        z = reader.matrix(self._z, unit)
        means = reader.by_unit(r"\mu", "means", reader.row(self.operation.others["mean"]), unit)
        shifts = reader.by_unit(r"\beta", "shifts", self.operation.blocks["shift"].of(reader.values), unit)
        shifted = elementwise(z - means, self._gains(unit)) + shifts
        phrase = Phrase(rf"({z.symbol} - \mu) \odot \gamma / \sigma + \beta", shifted)
        sentence = f"Batch norm works along each {reader.unit_side}."
        return [
            equation("matrices", sentence, reader.matrix(self.out, unit), phrase, derivations.STANDARDIZING)
        ]

    def chain(self, role: str, unit: int, chain_to: ChainFinder) -> Chain:
        reader = self.reader
        sentence = (
            f"The error at {self.out.name or 'its result'}, where batch norm hands over to what follows."
        )
        above = chain_to(self.out, unit).ending_in(reader.error(self.out, unit), sentence)
        sentence = "Each row moves the batch's mean and spread, so two terms couple the rows."
        if not self.couples_rows:
            sentence = "One row is normalized by running statistics, so nothing couples it to others."
        error = reader.error(self._z, unit)
        why = derivations.BATCH_NORM_SLOPE if self.couples_rows else derivations.RUNNING_NORM_SLOPE
        step = equation("backward", sentence, error, self.share(role, unit), why)
        return Chain(reader.sign, above.steps).times(reader.symbol(self._z), [error], [step])

    def share(self, role: str, unit: int) -> Phrase:
        """(γ / σ)(δ_u − mean(δ_u) − ẑ · mean(δ_u ẑ)), with the means taken over the batch."""
        error, normal = self.reader.error(self.out, unit), self.reader.term(self._normal, unit)
        gain = self.reader.parameter(self.operation.blocks["scale"], "scale", unit) / self._statistic(
            "deviation", unit
        )
        if not self.couples_rows:
            return Phrase(rf"(\gamma / \sigma) \, {error.symbol}", gain * error)
        means, spreads = self._row_means()
        by_mean = Term(rf"\overline{{{error.symbol}}}", "rows' mean", means[unit])
        symbol = rf"{normal.symbol} \, \overline{{{error.symbol} {normal.symbol}}}"
        by_spread = Term(symbol, "rows' spread", normal.value, spreads[unit])
        return Phrase(
            rf"(\gamma / \sigma)({error.symbol} - {by_mean.symbol} - {by_spread.symbol})",
            Term(r"\gamma / \sigma", "gain", gain.evaluate()) * (error - by_mean - by_spread),
        )

    def matrix_share(self, role: str, unit: int) -> Phrase:
        errors = self.reader.error_matrix(self.out, unit)
        if not self.couples_rows:
            return Phrase(rf"{errors.symbol} \odot \gamma / \sigma", elementwise(errors, self._gains(unit)))
        means, spreads = self._row_means()
        coupling = self.reader.by_row(
            "C", "coupling", means + self.reader.workspace.value(self._normal) * spreads, unit
        )
        du, normal = errors.symbol, capital(self._normal.symbol)
        latex = rf"({du} - C) \odot \gamma / \sigma, \quad "
        latex += rf"C = \overline{{{du}}} + {normal} \odot \overline{{{du} \odot {normal}}}"
        return Phrase(latex, elementwise(errors - coupling, self._gains(unit)))

    def matrix_sentence(self) -> str:
        return "Batch norm couples the examples." if self.couples_rows else "Batch norm scales the errors."

    def leading_parameter(self, unit: int) -> int:
        return self.operation.blocks["shift"].start + unit

    def multiplier(self, role: str, parameter: Parameter) -> tuple[Term, Floats]:
        workspace = self.reader.workspace
        if role == "shift":
            return Term("1", "constant input", 1.0), np.ones(workspace.rows)
        return self.reader.term(self._normal, parameter.unit), workspace.value(self._normal)[
            :, parameter.unit
        ]

    @property
    def _z(self) -> Tensor:
        return self.operation.inputs["x"]

    @property
    def _normal(self) -> Tensor:
        return self.operation.others["normal"]

    @property
    def _whose(self) -> str:
        return "batch" if self.couples_rows else "running"

    def _statistic(self, role: str, unit: int) -> Term:
        return replace(self.reader.term(self.operation.others[role], unit), name=f"{self._whose} {role}")

    def _gains(self, unit: int) -> MatrixTerm:
        scales = self.operation.blocks["scale"].of(self.reader.values)
        gains = scales / self.reader.row(self.operation.others["deviation"])
        return self.reader.by_unit(r"\gamma / \sigma", "gains", gains, unit)

    def _row_means(self) -> tuple[Floats, Floats]:
        """For each unit, the means over the rows of δ_u and of δ_u ẑ."""
        errors = self.reader.errors(self.out)
        return errors.mean(axis=0), (errors * self.reader.workspace.value(self._normal)).mean(axis=0)
