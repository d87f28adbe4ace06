"""Softmax: aⱼ = exp(zⱼ) / Σₖ exp(zₖ)."""

from dataclasses import replace

import numpy as np

from simulator.analysis.inspector import derivations
from simulator.analysis.inspector.arithmetic import (
    Expression,
    FunctionCall,
    Phrase,
    Step,
    Term,
    abridged_sum,
    elementwise,
    equation,
)
from simulator.analysis.inspector.chain import Chain
from simulator.analysis.inspector.operations.wording import ChainFinder, Wording
from simulator.analysis.inspector.tape_index import is_plain
from simulator.base.arrays import Floats
from simulator.layers.tape import STEP_PAIRS


def log_sum_exp(logits: Floats, z: str, noun: str = "classes") -> Term:
    """ln Σ exp(z), computed without overflow."""
    return Term(rf"\ln \Sigma_k \, e^{{{z}_k}}", f"over all {noun}", np.logaddexp.reduce(logits))


def _softmax(z: Floats) -> Floats:
    return np.exp(z - np.logaddexp.reduce(z, axis=1)[:, None])  # type: ignore[no-any-return]


class SoftmaxWording(Wording):
    """Words a softmax. Cross-entropy goes back past an output's, so only a hidden one has a backward step."""

    @property
    def title(self) -> str:
        return "softmax"

    def forward(self, cell: int) -> list[Step]:
        reader, x = self.reader, self.operation.inputs["x"]
        cells, z, result = self._sharing_with(cell), reader.term(x, cell), reader.term(self.out, cell)
        if cell >= cells.stop:
            sentence = (
                f"Step {cell // self.out.units + 1} may not look at a later step, so this gets no share."
            )
            masked = Phrase.of(Term("0", "masked", 0.0))
            return [equation("forward", sentence, result, masked, derivations.CAUSAL_MASK)]
        logits = reader.row(x)[cells]
        if np.abs(logits).max() < 100:

            def term(k: int) -> Expression:
                logit = Term(f"{{{z.symbol}}}_{{{k + 1}}}", f"sum {k + 1}", logits[k])
                if self._attends:
                    link = reader.link(x, cells.start + k)
                    logit = Term(f"{{{z.symbol}}}_k", f"for step {k + 1}", logits[k], source=link)
                return FunctionCall("exp(", np.exp, logit)

            most_terms = reader.most_terms
            exponentials = abridged_sum(
                np.exp(logits), term, most_terms, "steps" if self._attends else "classes"
            )
            expression = FunctionCall("exp(", np.exp, z) / exponentials
        else:  # the exponentials themselves are too large or too small to be of use to a reader
            total = log_sum_exp(logits, z.symbol, "steps" if self._attends else "classes")
            expression = FunctionCall("exp(", np.exp, z - total)
        sentence = "Softmax gives each class its share of the exponentials."
        if self._attends:
            among = "the steps so far" if self.operation.settings.get("causal") else "all the steps"
            sentence = f"Softmax shares the attention of step {cell // self.out.units + 1} among {among}."
        phrase = Phrase(rf"e^{{{z.symbol}}} / \Sigma_k \, e^{{{z.symbol}_k}}", expression)
        return [equation("forward", sentence, result, phrase, derivations.SOFTMAX)]

    def forward_matrices(self, unit: int) -> list[Step]:
        z = self.reader.matrix(self.operation.inputs["x"], unit)
        phrase = Phrase(rf"\mathrm{{softmax}}({z.symbol})", FunctionCall("softmax(", _softmax, z))
        sentence = f"Softmax works along each {self.reader.example_side}."
        return [
            equation("matrices", sentence, self.reader.matrix(self.out, unit), phrase, derivations.SOFTMAX)
        ]

    def chain(self, role: str, cell: int, chain_to: ChainFinder) -> Chain:
        above = chain_to(self.out, cell).ending_in(
            self.reader.error(self.out, cell), "The error of its share."
        )
        return super().chain(role, cell, chain_to).after(above.steps)

    def gathering(self, role: str, cell: int) -> tuple[str, derivations.Derivation]:
        if cell >= self._sharing_with(cell).stop:
            return "It is masked, so its share is 0 and no error comes back to it.", derivations.CAUSAL_MASK
        sentence = "One share grows only as the others shrink, so their average error is taken off."
        return sentence, derivations.SOFTMAX_SLOPE

    def groundwork(self, role: str, cell: int) -> list[Step]:
        if is_plain(self.out):
            return []
        reader, cells, average = self.reader, self._sharing_with(cell), self._average(cell)
        shares, errors = reader.row(self.out)[cells], reader.error_row(self.out)[cells]
        symbol = self._weighted_error(cell)

        def term(k: int) -> Term:
            at = cells.start + k
            return Term(
                symbol, reader.unit_name(self.out, at), shares[k], errors[k], reader.link(self.out, at)
            )

        total = Phrase(average.symbol, abridged_sum(shares * errors, term, reader.most_terms, "shares"))
        sentence = "The errors of all the shares of this softmax, each weighted by its share."
        result = replace(average, symbol=r"\overline{\delta}")
        return [equation("backward", sentence, result, total, derivations.SOFTMAX_SLOPE)]

    def share(self, role: str, cell: int) -> Phrase:
        a, error, average = (
            self.reader.term(self.out, cell),
            self.reader.error(self.out, cell),
            self._average(cell),
        )
        return Phrase(rf"{a.symbol} \, ({error.symbol} - {average.symbol})", a * (error - average))

    @property
    def _attends(self) -> bool:
        return self.out.axes == STEP_PAIRS

    def _sharing_with(self, cell: int) -> slice:
        """The cells that get shares of the same whole. If it is causal, they end at the step that looks."""
        position = cell // self.out.units
        count = position + 1 if self.operation.settings.get("causal") else self.out.units
        return slice(position * self.out.units, position * self.out.units + count)

    def _weighted_error(self, cell: int) -> str:
        return f"{{{self.reader.symbol(self.out)}}}_k {{{self.reader.error(self.out, cell).symbol}}}_k"

    def _average(self, cell: int) -> Term:
        cells = self._sharing_with(cell)
        average = self.reader.row(self.out)[cells] @ self.reader.error_row(self.out)[cells]
        return Term(rf"\Sigma_k \, {self._weighted_error(cell)}", "average error", float(average))

    def matrix_share(self, role: str, unit: int) -> Phrase:
        a, errors = self.reader.matrix(self.out, unit), self.reader.error_matrix(self.out, unit)
        symbol = rf"\Sigma_k ({a.symbol} \odot {errors.symbol})"
        averages = self.reader.by_row(
            symbol, "average errors", np.broadcast_to(self._averages(), a.value.shape), unit
        )
        return Phrase(rf"{a.symbol} \odot ({errors.symbol} - {symbol})", elementwise(a, errors - averages))

    def _averages(self) -> Floats:
        """Each row's errors, weighted by their shares: (rows, 1)."""
        reader = self.reader
        averages: Floats = (reader.workspace.value(self.out) * reader.errors(self.out)).sum(
            axis=1, keepdims=True
        )
        return averages
