"""Layer normalization: each step of a sequence is standardized over its own units."""

from dataclasses import replace

from simulator.analysis.inspector import derivations
from simulator.analysis.inspector.arithmetic import Phrase, Step, Term, abridged_sum, equation
from simulator.analysis.inspector.operations.standardizing import NormWording
from simulator.base.arrays import Floats


class LayerNormWording(NormWording):
    """Words layer norm, in which a unit's number depends on the other units of its step."""

    @property
    def title(self) -> str:
        return "layer norm"

    def forward(self, cell: int) -> list[Step]:
        reader = self.reader
        cells = self._cells_of_step(cell)
        numbers, x = reader.row(self.x)[cells], reader.symbol(self.x, 0)
        mean, deviation = self._statistic("mean", cell), self._statistic("deviation", cell)

        def term(k: int) -> Term:
            return Term(
                f"{{{x}}}_k", f"unit {k + 1}", numbers[k], source=reader.link(self.x, cells.start + k)
            )

        lead = f"The mean of the units of step {cell // self.out.units + 1}."
        return [
            *self.statistics_steps(numbers, term, self._count, mean, deviation, lead),
            *self.standardizing_steps(
                cell, mean, deviation, "Layer norm standardizes it within its own step."
            ),
        ]

    def gathering(self, role: str, cell: int) -> tuple[str, derivations.Derivation]:
        sentence = "Each unit moves its step's mean and spread, so two terms couple the units."
        return sentence, derivations.LAYER_NORM_SLOPE

    def groundwork(self, role: str, cell: int) -> list[Step]:
        reader, cells = self.reader, self._cells_of_step(cell)
        scaled, normal = self._scaled_errors(cell), reader.row(self.normal)[cells]
        by_mean, by_spread = self._means(cell)
        scales, errors = self.operation.blocks["scale"].of(reader.values), reader.error_row(self.out)[cells]

        def term(k: int) -> Term:
            link = reader.link(self.out, cells.start + k)
            return Term(r"\gamma_k \delta_k", f"unit {k + 1}", scales[k], errors[k], link)

        def along(k: int) -> Term:
            return replace(
                term(k), symbol=r"(\gamma_k \delta_k) \, \hat{x}_k", number=scaled[k], times=normal[k]
            )

        most_terms, why = reader.most_terms, derivations.LAYER_NORM_SLOPE
        first = abridged_sum(scaled, term, most_terms, "units") / self._count
        second = abridged_sum(scaled * normal, along, most_terms, "units") / self._count
        return [
            equation(
                "backward",
                "The mean of the step's errors after layer norm, each times its scale.",
                by_mean,
                Phrase(r"\Sigma_k \, \gamma_k \delta_k \, / \, n", first),
                why,
            ),
            equation(
                "backward",
                "The same mean, with each weighted by its standardized number.",
                by_spread,
                Phrase(r"\Sigma_k \, \gamma_k \delta_k \hat{x}_k \, / \, n", second),
                why,
            ),
        ]

    def share(self, role: str, cell: int) -> Phrase:
        """(γδ − mean(γδ) − x̂ · mean(γδ x̂)) / σ, with the means taken over the step's units."""
        error, normal = self.reader.error(self.out, cell), self.reader.term(self.normal, cell)
        by_mean, by_spread = self._means(cell)
        own = Term(r"\gamma \delta", "its own", self.learned("scale", cell).value, error.value)
        own = replace(own, source=self.reader.link(self.out, cell))
        spread = Term(rf"\hat{{x}} \, {by_spread.symbol}", by_spread.name, normal.value, by_spread.value)
        return Phrase(
            rf"({own.symbol} - {by_mean.symbol} - {spread.symbol}) / \sigma",
            (own - by_mean - spread) / self._statistic("deviation", cell),
        )

    @property
    def _count(self) -> Term:
        return Term("n", "units", self.out.units)

    def _cells_of_step(self, cell: int) -> slice:
        first = cell - cell % self.out.units
        return slice(first, first + self.out.units)

    def _statistic(self, role: str, cell: int) -> Term:
        return self.reader.term(self.operation.others[role], cell // self.out.units)

    def _scaled_errors(self, cell: int) -> Floats:
        """γ δ for each unit of a cell's step."""
        scales = self.operation.blocks["scale"].of(self.reader.values)
        return scales * self.reader.error_row(self.out)[self._cells_of_step(cell)]

    def _means(self, cell: int) -> tuple[Term, Term]:
        scaled, normal = self._scaled_errors(cell), self.reader.row(self.normal)[self._cells_of_step(cell)]
        return (
            Term(r"\overline{\gamma \delta}", "units' mean", float(scaled.mean())),
            Term(r"\overline{\gamma \delta \hat{x}}", "units' spread", float((scaled * normal).mean())),
        )
