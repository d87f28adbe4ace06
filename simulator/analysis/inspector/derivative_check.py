"""Checking one derivative that the inspector shows, by a finite difference and by autograd."""

from dataclasses import dataclass
from typing import Literal

from simulator.analysis.gradients.gradient_check import Verdict, autograd_tolerance, judge_difference
from simulator.analysis.gradients.objectives import CompetitiveLoss, NetworkLoss
from simulator.analysis.inspector.arithmetic import DerivativeClaim
from simulator.base.arrays import Floats
from simulator.base.errors import Progress, ignore_progress
from simulator.training.trace import Trace

FLOAT32_TOLERANCE = 1e-5  # of a claim that was computed in float32, as a share of the terms that were summed


@dataclass(frozen=True, slots=True)
class CheckResult:
    """What another method got for a derivative, and whether that agrees."""

    value: float
    verdict: Verdict | Literal["too small"]


class DerivativeCheck:
    """Checks a claimed derivative in two independent ways.

    The constructor takes the finite difference. PyTorch runs in another process, so the caller sends it
    `autograd_call` and hands the answer to `compare`.
    """

    def __init__(self, trace: Trace, claim: DerivativeClaim, progress: Progress = ignore_progress) -> None:
        rounding = 0.0 if trace.precision == "float64" else FLOAT32_TOLERANCE
        trace = trace.in_float64
        competes = claim.index >= trace.model.unit_slice.start
        objective = (
            CompetitiveLoss(trace, claim.slot or 0) if competes else NetworkLoss(trace, claim.slot, progress)
        )
        self.autograd_call = objective.autograd_call
        self._offset = claim.index - objective.first_index
        self._divisor = claim.divisor
        self._gradient = claim.value * claim.divisor
        self._term_size = objective.term_sizes[self._offset]
        if claim.slot is not None:  # the size is a root mean square over the rows, and one may hold it all
            self._term_size *= objective.rows**0.5
        self._rounding = 0.0 if competes else rounding * (self._term_size + abs(self._gradient))
        found, verdict = judge_difference(objective, claim.index, self._gradient)
        if verdict == "differs" and abs(found.value - self._gradient) < self._rounding + found.noise:
            verdict = "agrees"
        lost_in_noise = verdict == "agrees" and 0 < abs(self._gradient) < 100 * found.noise
        self.difference = CheckResult(found.value / claim.divisor, "too small" if lost_in_noise else verdict)

    def compare(self, by_autograd: Floats) -> CheckResult:
        """Judge the claim by autograd's gradient of the whole objective."""
        gradient = float(by_autograd[self._offset])
        allowed = autograd_tolerance(gradient, self._term_size) + self._rounding
        agrees = abs(self._gradient - gradient) <= allowed
        return CheckResult(gradient / self._divisor, "agrees" if agrees else "differs")
