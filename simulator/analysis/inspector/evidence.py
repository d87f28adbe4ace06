"""What a finite difference and autograd say of one derivative that the inspector shows."""

from dataclasses import dataclass
from typing import Literal

from simulator.analysis.gradients.gradient_check import Verdict, autograd_tolerance, judge_difference
from simulator.analysis.gradients.objectives import NetworkLoss, UnitsLoss
from simulator.analysis.inspector.arithmetic import DerivativeClaim
from simulator.base.arrays import Floats
from simulator.training.trace import Trace


@dataclass(frozen=True, slots=True)
class Evidence:
    value: float
    verdict: Verdict | Literal["too small"]


class DerivativeCheck:
    """Making one takes the finite difference. `question` is for PyTorch, and `compare` takes its answer."""

    def __init__(self, trace: Trace, claim: DerivativeClaim) -> None:
        competes = claim.index >= trace.model.unit_slice.start
        objective = UnitsLoss(trace, claim.slot or 0) if competes else NetworkLoss(trace, claim.slot)
        self.question, self._at, self._per = objective.question, claim.index - objective.first, claim.per
        self._gradient = claim.value * claim.per
        self._size = objective.term_sizes[self._at] * (1 if claim.slot is None else objective.rows**0.5)
        found, verdict = judge_difference(objective, claim.index, self._gradient)
        lost = verdict == "agrees" and 0 < abs(self._gradient) < 100 * found.noise
        self.difference = Evidence(found.value / claim.per, "too small" if lost else verdict)

    def compare(self, by_autograd: Floats) -> Evidence:
        gradient = float(by_autograd[self._at])
        agrees = abs(self._gradient - gradient) <= autograd_tolerance(gradient, self._size)
        return Evidence(gradient / self._per, "agrees" if agrees else "differs")
