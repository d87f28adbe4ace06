"""The squared error, whole or halved."""

from simulator.analysis.inspector import derivations
from simulator.analysis.inspector.arithmetic import (
    Phrase,
    Term,
    squared,
)
from simulator.analysis.inspector.operations.loss import LossWording
from simulator.base.wording import number, sentence_case


class SquaredErrorWording(LossWording):
    """(ŷ − t)²"""

    exponent = 2.0
    why = derivations.SQUARED_ERROR
    why_miss = derivations.SQUARE_SLOPE

    def _sentence(self) -> str:
        return f"The loss is {self._what()}."

    def _what(self) -> str:
        if self.outputs == 1:
            return "the squared error"
        return f"the {'mean' if self._is_mean else 'sum'} of the {self.outputs} outputs' squared errors"

    def _of_one_output(self, z: Term, a: Term, t: Term) -> Phrase:
        miss = self._difference(a, t)
        return Phrase(f"({miss.latex})^2", squared(miss.expression))

    def _reason_of_many(self, row: str, classes: tuple[str, ...]) -> str:
        misses = self._row("y") - self._row("targets")
        total = number(float(misses @ misses), 4)
        return f"{sentence_case(row)}'s {self.outputs} squared errors sum to {total}; {self._portion()} is"

    def _constant_name(self) -> str:
        return "from the mean square" if self._is_mean else "from the square"


class HalfSquaredErrorWording(SquaredErrorWording):
    """½ (ŷ − t)²"""

    exponent = 1.0

    def _what(self) -> str:
        return f"half {super()._what()}"

    def _portion(self) -> str:
        return f"half {super()._portion()}"

    def _total(self) -> Phrase:
        total, half = super()._total(), Term(r"\frac{1}{2}", "by convention", 0.5)
        return Phrase(f"{half.symbol} {total.latex}", half * total.expression)
