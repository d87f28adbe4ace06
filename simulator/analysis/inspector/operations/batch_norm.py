"""Batch normalization: ẑ = (z − μ) / σ, then u = γẑ + β."""

from dataclasses import replace

import numpy as np

from simulator.analysis.inspector import derivations
from simulator.analysis.inspector.arithmetic import MatrixTerm, Phrase, Step, Term, elementwise, equation
from simulator.analysis.inspector.chain import Chain
from simulator.analysis.inspector.operations.standardizing import NormWording
from simulator.analysis.inspector.operations.wording import ChainFinder
from simulator.analysis.inspector.reader import capital
from simulator.layers.tape import MAPS


class BatchNormWording(NormWording):
    """Words batch norm, the one operation in which a row's numbers depend on the other rows."""

    @property
    def title(self) -> str:
        return "batch norm"

    @property
    def couples_rows(self) -> bool:
        """A single row has no mean or deviation of its own, and is normalized by the running ones."""
        return self.reader.workspace.rows > 1

    def forward(self, cell: int) -> list[Step]:
        mean, deviation = self._statistic("mean", cell), self._statistic("deviation", cell)
        lead = f"Batch norm standardizes the sum by its {self._whose} statistics."
        return [
            *self._of_the_batch(cell, mean, deviation),
            *self.standardizing_steps(cell, mean, deviation, lead),
        ]

    def _of_the_batch(self, cell: int, mean: Term, deviation: Term) -> list[Step]:
        """The steps that find the batch's mean and deviation. Running ones are only read."""
        if not self.couples_rows:
            return []
        cells, z = self.cells_of_unit(self.out.unit_of(cell)), self.reader.symbol(self.x)
        sums = self.reader.values_at(self.x, cells).ravel()
        of_maps = self.out.axes == MAPS

        def term(k: int) -> Term:
            slot, place = divmod(k, len(cells))
            if of_maps:
                return Term(f"{{{z}}}_k", f"no. {slot + 1} in the batch, place {place + 1}", sums[k])
            return Term(f"{{{z}}}_{{{slot + 1}}}", f"no. {slot + 1} in the batch", sums[k])

        count = Term("m", "sums" if of_maps else "rows", len(sums))
        whose = "the filter's sums, at every place," if of_maps else "the unit's sums"
        return self.statistics_steps(
            sums, term, count, mean, deviation, f"The mean of {whose} over the batch."
        )

    def forward_matrices(self, unit: int) -> list[Step]:
        reader = self.reader
        z = reader.matrix(self.x, unit)
        means = reader.by_unit(r"\mu", "means", reader.row(self.operation.others["mean"]), unit)
        shifts = reader.by_unit(r"\beta", "shifts", self.operation.blocks["shift"].of(reader.values), unit)
        shifted = elementwise(z - means, self._gains(unit)) + shifts
        phrase = Phrase(rf"({z.symbol} - \mu) \odot \gamma / \sigma + \beta", shifted)
        sentence = f"Batch norm works along each {reader.unit_side}."
        return [
            equation("matrices", sentence, reader.matrix(self.out, unit), phrase, derivations.STANDARDIZING)
        ]

    def chain(self, role: str, cell: int, chain_to: ChainFinder) -> Chain:
        reader = self.reader
        sentence = (
            f"The error at {self.out.name or 'its result'}, where batch norm hands over to what follows."
        )
        above = chain_to(self.out, cell).ending_in(reader.error(self.out, cell), sentence)
        return super().chain(role, cell, chain_to).after(above.steps)

    def gathering(self, role: str, cell: int) -> tuple[str, derivations.Derivation]:
        if self.couples_rows:
            sentence = "Each row moves the batch's mean and spread, so two terms couple the rows."
            return sentence, derivations.BATCH_NORM_SLOPE
        sentence = "One row is normalized by running statistics, so nothing couples it to others."
        return sentence, derivations.RUNNING_NORM_SLOPE

    def share(self, role: str, cell: int) -> Phrase:
        """(γ / σ)(δ_u − mean(δ_u) − ẑ · mean(δ_u ẑ)), with the means taken over the batch."""
        error, normal = self.reader.error(self.out, cell), self.reader.term(self.normal, cell)
        gain = self.learned("scale", cell) / self._statistic("deviation", cell)
        if not self.couples_rows:
            return Phrase(rf"(\gamma / \sigma) \, {error.symbol}", gain * error)
        mean, spread = self._row_means(self.out.unit_of(cell))
        by_mean = Term(rf"\overline{{{error.symbol}}}", "rows' mean", mean)
        symbol = rf"{normal.symbol} \, \overline{{{error.symbol} {normal.symbol}}}"
        by_spread = Term(symbol, "rows' spread", normal.value, spread)
        return Phrase(
            rf"(\gamma / \sigma)({error.symbol} - {by_mean.symbol} - {by_spread.symbol})",
            Term(r"\gamma / \sigma", "gain", gain.evaluate()) * (error - by_mean - by_spread),
        )

    def matrix_share(self, role: str, unit: int) -> Phrase:
        errors = self.reader.error_matrix(self.out, unit)
        if not self.couples_rows:
            return Phrase(rf"{errors.symbol} \odot \gamma / \sigma", elementwise(errors, self._gains(unit)))
        means, spreads = np.array([self._row_means(each) for each in range(self.out.units)]).T
        coupling = self.reader.by_row(
            "C", "coupling", means + self.reader.workspace.value(self.normal) * spreads, unit
        )
        du, normal = errors.symbol, capital(self.normal.symbol)
        latex = rf"({du} - C) \odot \gamma / \sigma, \quad "
        latex += rf"C = \overline{{{du}}} + {normal} \odot \overline{{{du} \odot {normal}}}"
        return Phrase(latex, elementwise(errors - coupling, self._gains(unit)))

    def matrix_sentence(self) -> str:
        return "Batch norm couples the examples." if self.couples_rows else "Batch norm scales the errors."

    @property
    def _whose(self) -> str:
        return "batch" if self.couples_rows else "running"

    def _statistic(self, role: str, cell: int) -> Term:
        statistic = self.reader.term(self.operation.others[role], self.out.unit_of(cell))
        return replace(statistic, name=f"{self._whose} {role}")

    def _gains(self, unit: int) -> MatrixTerm:
        scales = self.operation.blocks["scale"].of(self.reader.values)
        gains = scales / self.reader.row(self.operation.others["deviation"])
        return self.reader.by_unit(r"\gamma / \sigma", "gains", gains, unit)

    def _row_means(self, unit: int) -> tuple[float, float]:
        """A unit's means of δ_u and of δ_u ẑ, over the rows and any places."""
        cells = self.cells_of_unit(unit)
        errors = self.reader.errors_at(self.out, cells)
        return float(errors.mean()), float((errors * self.reader.values_at(self.normal, cells)).mean())
