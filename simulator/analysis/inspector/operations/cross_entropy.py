"""The cross-entropy of sigmoid outputs, and of a softmax."""

import numpy as np

from simulator.analysis.inspector import derivations
from simulator.analysis.inspector.arithmetic import (
    Expression,
    FunctionCall,
    Phrase,
    Term,
)
from simulator.analysis.inspector.operations.loss import LossWording
from simulator.analysis.inspector.operations.softmax import log_sum_exp
from simulator.base.wording import number


def _minus_log(probability: Expression) -> Expression:
    return FunctionCall("−ln(", lambda each: -np.log(each), probability)


def _softplus(z: Term, sign: str) -> Expression:
    """ln(1 + exp(z)), or with the `sign` "−", ln(1 + exp(−z))."""
    return FunctionCall(f"ln(1 + exp({sign}", lambda each: np.logaddexp(0, -each if sign else each), z, "))")


class CrossEntropyWording(LossWording):
    """−t ln ŷ − (1 − t) ln(1 − ŷ), for each sigmoid output."""

    _LATEX = r"-t \ln \hat{y} - (1 - t) \ln(1 - \hat{y})"
    cancelled = "sigmoid"
    why = derivations.CROSS_ENTROPY
    why_miss = derivations.SIGMOID_CANCELS

    def _sentence(self) -> str:
        if not np.isin(self._row("targets"), (0, 1)).all():
            return "The loss is least when the output equals its target."
        if self.outputs > 1 and self.cancelled == "sigmoid":
            return f"Each output is a yes or no with a loss of its own; this is {self._portion()}."
        return "The loss is large when the true class gets a small share."

    def _of_one_output(self, z: Term, a: Term, t: Term) -> Phrase:
        is_saturated = abs(z.value) > 9  # ŷ is within about 0.0001 of 0 or 1, so the loss is found from z
        if t.value not in (0, 1):
            if is_saturated:
                return Phrase(r"\ln(1 + e^{z}) - t z", _softplus(z, "") - t * z)
            return Phrase(self._LATEX, t * _minus_log(a) + (1 - t) * _minus_log(1 - a))
        target = rf", \quad t = {t.value:g}" if self.outputs == 1 and self._share == 1 else ""
        if is_saturated and t.value:
            return Phrase(r"\ln(1 + e^{-z})" + target, _softplus(z, "−"))
        if is_saturated:
            return Phrase(r"\ln(1 + e^{z})" + target, _softplus(z, ""))
        return Phrase(self._LATEX + target, _minus_log(a if t.value else 1 - a))

    def _latex_of_any(self, first: Phrase) -> str:
        return f"({self._LATEX})"

    def _miss_sentence(self, is_delta: bool) -> str:
        lead = super()._miss_sentence(is_delta).removesuffix(".")
        return f"{lead}: the loss cancels {self.cancelled}'s slope."


class SoftmaxCrossEntropyWording(CrossEntropyWording):
    """−ln ŷ of the true class."""

    cancelled = "softmax"
    why = derivations.SOFTMAX_LOSS
    why_miss = derivations.SOFTMAX_CANCELS

    @property
    def _true_class(self) -> int:
        return int(self._row("targets").argmax())

    def _total(self) -> Phrase:
        z, a, _ = self._terms(self._true_class)
        true = r"{\mathrm{true}}" if self._steps > 1 else "t"  # among steps, t is the step
        if a.value < 1e-12:  # it has all but rounded to 0, so the loss is found from z
            total = log_sum_exp(self._row("x"), z.symbol)
            true_sum = Term(f"{z.symbol}_{true}", "true class's sum", z.value)
            return Phrase(f"{total.symbol} - {true_sum.symbol}", total - true_sum)
        link = self.reader.link(self._tensor("y"), self.step * self.outputs + self._true_class)
        probability = Term(f"{a.symbol}_{true}", "true class's output", a.value, source=link)
        return Phrase(rf"-\ln {probability.symbol}", _minus_log(probability))

    def _reason_of_many(self, row: str, classes: tuple[str, ...]) -> str:
        _, a, _ = self._terms(self._true_class)
        return (
            f"The true class, {classes[self._true_class]}, gets ŷ = {number(a.value, 4)}, so {row}'s loss is"
        )
