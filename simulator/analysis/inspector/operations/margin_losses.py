"""The losses that ask only which side of a line a sum lies on: the perceptron's, and the hinge."""

import numpy as np

from simulator.analysis.inspector import derivations
from simulator.analysis.inspector.arithmetic import (
    BinaryCall,
    Constant,
    Phrase,
    Term,
    elementwise,
)
from simulator.analysis.inspector.operations.loss import LossWording
from simulator.base.wording import number, sentence_case


class PerceptronWording(LossWording):
    """(ŷ − t) z"""

    why = derivations.PERCEPTRON
    why_miss = derivations.PERCEPTRON_SLOPE

    def _sentence(self) -> str:
        return "The loss is how far the sum lies on the wrong side of zero."

    def _of_one_output(self, z: Term, a: Term, t: Term) -> Phrase:
        return Phrase(rf"({a.symbol} - {t.symbol}) \, {z.symbol}", (a - t) * z)

    def _reason_of_many(self, row: str, classes: tuple[str, ...]) -> str:
        wrong = np.count_nonzero(self._row("y") != self._row("targets"))
        if not wrong:
            return f"All {self.outputs} outputs are right, so {row}'s loss is"
        is_plain = self._share == 1 and self.operation.settings["no"] == 0
        what = "the sum of their |z|" if is_plain else "its loss"
        return f"{sentence_case(row)} gets {wrong} of {self.outputs} outputs wrong; {what} is"


class HingeWording(LossWording):
    """max(0, 1 − t z)"""

    why = derivations.HINGE
    why_miss = derivations.HINGE_SLOPE

    def _compared(self) -> str:
        z, _, _ = self._terms(0)
        return f"sum is z = {number(z.value, 4)}"

    def _sentence(self) -> str:
        return "The loss is how far the sum falls short of a margin of 1, on the target's side."

    def _of_one_output(self, z: Term, a: Term, t: Term) -> Phrase:
        return Phrase(rf"\max(0, 1 - {t.symbol} {z.symbol})", BinaryCall("max", max, Constant(0), 1 - t * z))

    def _miss(self, unit: int) -> Phrase:
        z, _, t = self._terms(unit)
        is_short = t.value * z.value < 1
        short = Term(
            f"[{t.symbol} {z.symbol} < 1]", "short of the margin" if is_short else "past the margin", is_short
        )
        if self.reader.sign > 0:
            t = Term(f"-{t.symbol}", "minus the target", -t.value)
        return Phrase(rf"{t.symbol} \, {short.symbol}", t * short)

    def _matrix_miss(self, unit: int) -> Phrase:
        z, t = self._matrix("x", unit), self._matrix("targets", unit)
        is_short = (t.value * z.value < 1).astype(np.float64)
        short = self.reader.by_row(
            rf"[{t.symbol} \odot {z.symbol} < 1]", "short of the margin", is_short, unit
        )
        if self.reader.sign > 0:
            t = self.reader.by_row(f"-{t.symbol}", "minus the targets", -t.value, unit)
        return Phrase(rf"{t.symbol} \odot {short.symbol}", elementwise(t, short))

    def _miss_sentence(self, is_delta: bool) -> str:
        return "Only a sum that falls short of the margin has an error."
