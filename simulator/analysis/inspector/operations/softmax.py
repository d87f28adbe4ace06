"""Softmax: aⱼ = exp(zⱼ) / Σₖ exp(zₖ)."""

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
from simulator.base.arrays import Floats


def log_sum_exp(logits: Floats, z: str) -> Term:
    """ln Σ exp(z), computed without overflow."""
    return Term(rf"\ln \Sigma_k \, e^{{{z}_k}}", "over all classes", np.logaddexp.reduce(logits))


def _softmax(z: Floats) -> Floats:
    return np.exp(z - np.logaddexp.reduce(z, axis=1)[:, None])  # type: ignore[no-any-return]


class SoftmaxWording(Wording):
    """Words a softmax. Cross-entropy goes back past an output's, so only a hidden one has a backward step."""

    @property
    def title(self) -> str:
        return "softmax"

    def forward(self, unit: int) -> list[Step]:
        logits, z = (
            self.reader.row(self.operation.inputs["x"]),
            self.reader.term(self.operation.inputs["x"], unit),
        )
        total = rf"\Sigma_k \, e^{{{z.symbol}_k}}"
        if np.abs(logits).max() < 100:

            def term(k: int) -> Expression:
                return FunctionCall(
                    "exp(", np.exp, Term(f"{{{z.symbol}}}_{{{k + 1}}}", f"sum {k + 1}", logits[k])
                )

            exponentials = abridged_sum(np.exp(logits), term, self.reader.most_terms, "classes")
            expression = FunctionCall("exp(", np.exp, z) / exponentials
        else:  # the exponentials themselves are too large or too small to be of use to a reader
            expression = FunctionCall("exp(", np.exp, z - log_sum_exp(logits, z.symbol))
        sentence = "Softmax gives each class its share of the exponentials."
        phrase = Phrase(f"e^{{{z.symbol}}} / {total}", expression)
        return [equation("forward", sentence, self.reader.term(self.out, unit), phrase, derivations.SOFTMAX)]

    def forward_matrices(self, unit: int) -> list[Step]:
        z = self.reader.matrix(self.operation.inputs["x"], unit)
        phrase = Phrase(rf"\mathrm{{softmax}}({z.symbol})", FunctionCall("softmax(", _softmax, z))
        sentence = f"Softmax works along each {self.reader.example_side}."
        return [
            equation("matrices", sentence, self.reader.matrix(self.out, unit), phrase, derivations.SOFTMAX)
        ]

    def chain(self, role: str, unit: int, chain_to: ChainFinder) -> Chain:
        z = self.operation.inputs[role]
        above = chain_to(self.out, unit).ending_in(
            self.reader.error(self.out, unit), "The error of its share."
        )
        sentence = "One share grows only as the others shrink, so their average error is taken off."
        error = self.reader.error(z, unit)
        step = equation("backward", sentence, error, self.share(role, unit), derivations.SOFTMAX_SLOPE)
        return Chain(self.reader.sign, above.steps).times(self.reader.symbol(z), [error], [step])

    def share(self, role: str, unit: int) -> Phrase:
        a, error = self.reader.term(self.out, unit), self.reader.error(self.out, unit)
        symbol = rf"\Sigma_k \, {{{a.symbol}}}_k {{{error.symbol}}}_k"
        average = Term(symbol, "average error", self._averages()[self.reader.slot, 0])
        return Phrase(rf"{a.symbol} \, ({error.symbol} - {symbol})", a * (error - average))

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
