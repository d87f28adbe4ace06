"""The hand-derived gradients of the pending update, against central differences and PyTorch autograd."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import numpy as np

from simulator.analysis.gradients.objectives import (
    EPSILON,
    CompetitiveLoss,
    FiniteDifference,
    NetworkLoss,
    Objective,
)
from simulator.base.arrays import Floats
from simulator.base.errors import Progress, StudioError, ignore_progress
from simulator.base.wording import counted
from simulator.model.torch_process import call_here
from simulator.model.undefined_formulas import undefined_formula
from simulator.training.snapshot import Snapshot

Verdict = Literal["agrees", "kink", "differs"]
Outcome = Literal["passed", "failed", "untested"]
EPSILONS = 10.0 ** np.arange(-12, 0)  # the nudges to try, for the curve of error against ε
DIFFERENCE_TOLERANCE, AUTOGRAD_TOLERANCE = 1e-6, 1e-9  # as shares of the gradient
ROUNDING_TOLERANCE = 1e-13  # as a share of the terms that were summed
LEAST_SIGNAL_TO_NOISE = 10  # a gradient counts as tested only if it is so many times the check's error
MOST_DIFFERENCES = 2_000  # with more parameters than this, they are sampled
MOST_MULTIPLY_ADDS = 3e9  # for all the differences of one objective
FEWEST_IN_A_LAYER = 3  # parameters to difference, whatever the cost


@dataclass(frozen=True, slots=True)
class ParameterCheck:
    """One parameter's gradient, by each method that was tried."""

    index: int
    name: str
    by_hand: float
    by_difference: float | None
    by_autograd: float | None


@dataclass(frozen=True, slots=True)
class LayerCheck:
    """How one layer's gradients compare with finite differences and with autograd."""

    name: str
    parameters: int
    differenced: int  # how many got a finite difference: all, or a sample
    largest_gradient: float
    difference_error: float  # the largest, kinks aside
    autograd_error: float | None
    kinks: tuple[int, ...]  # parameters whose difference straddles one, and so says nothing
    differences_agree: bool
    autograd_agrees: bool
    tested: bool  # some gradient is far enough from 0 that a wrong one would have shown
    worst: ParameterCheck

    @property
    def outcome(self) -> Outcome:
        if not (self.differences_agree and self.autograd_agrees):
            return "failed"
        return "passed" if self.tested else "untested"

    @property
    def passed(self) -> bool:
        return self.outcome == "passed"


@dataclass(frozen=True, eq=False)
class GradientCheck:
    """The result of checking every layer's gradients for one update."""

    update: int
    rows: int
    layers: tuple[LayerCheck, ...]
    errors_by_epsilon: Floats  # for the first of EPSILONS: the largest over a few parameters of each layer
    autograd_problem: str  # why PyTorch gave no answer
    planted: bool  # the gradients came from a backward pass with a mistake in it

    @property
    def outcome(self) -> Outcome:
        """Passed, failed or untested. Zero agrees with zero whatever the backward pass does: no pass."""
        if self.culprit:
            return "failed"
        return "passed" if any(layer.tested for layer in self.layers) and not self.planted else "untested"

    @property
    def passed(self) -> bool:
        return self.outcome == "passed"

    @property
    def culprit(self) -> LayerCheck | None:
        """The failing layer nearest the output. Its mistake flows back into those before it."""
        return next((layer for layer in reversed(self.layers) if layer.outcome == "failed"), None)

    @property
    def worst(self) -> ParameterCheck:
        """The parameter with the largest error, in the failing layer if there is one."""
        return (self.culprit or max(self.layers, key=lambda layer: layer.difference_error)).worst

    @property
    def verdict(self) -> str:
        """The outcome as a sentence."""
        if self.culprit:
            return f"Failed: the gradients first go wrong in {self.culprit.name}."
        count = sum(layer.parameters for layer in self.layers if layer.tested)
        untested = [layer for layer in self.layers if not layer.tested]
        if not count:
            return f"Nothing was tested: every gradient is {_smallness(untested)}."
        if self.planted:
            return "Nothing was tested: here the mistake changes no gradient measurably."
        agree = f"{count:,} gradients agree" if count > 1 else "1 gradient agrees"
        if untested:
            return f"Passed in part: {agree}, but {counted(len(untested), 'layer')} went untested."
        return f"Passed: {agree}."

    @property
    def notes(self) -> list[str]:
        """Whatever limits the verdict."""
        count = sum(layer.parameters for layer in self.layers)
        tried = sum(layer.differenced for layer in self.layers)
        notes = []
        if tried < count:
            notes.append(f"Finite differences sampled {tried:,} of {count:,}.")
        untested = [layer for layer in self.layers if layer.outcome == "untested"]
        if untested and len(untested) < len(self.layers):
            names = ", ".join(layer.name for layer in untested)
            notes.append(f"Nothing was tested in {names}: every gradient is {_smallness(untested)}.")
        if kinks := sum(len(layer.kinks) for layer in self.layers):
            notes.append(f"{kinks:,} at a kink, where a finite difference says nothing: not a failure.")
        if self.autograd_problem:
            notes.append(self.autograd_problem)
        return notes


def _smallness(layers: list[LayerCheck]) -> str:
    return "too small to measure" if any(layer.largest_gradient for layer in layers) else "0"


def judge_difference(objective: Objective, index: int, by_hand: float) -> tuple[FiniteDifference, Verdict]:
    """Take the finite difference by one value, and say whether it bears out the gradient `by_hand`."""
    found = objective.difference(index)
    error = abs(found.value - by_hand)
    allowed = DIFFERENCE_TOLERANCE * abs(by_hand) + found.noise
    if error <= allowed:
        return found, "agrees"
    if found.kink:
        return found, "kink"
    # Where the loss curves sharply the difference itself is unsure, by about as much as it moves with ε.
    doubt = max(abs(objective.difference(index, EPSILON * share).value - found.value) for share in (0.5, 0.1))
    return found, "agrees" if error <= allowed + 4 * doubt else "differs"


def autograd_tolerance(by_autograd: Any, term_sizes: Any) -> Any:
    """How far a right gradient can be from autograd's. See `TermSizes`."""
    return AUTOGRAD_TOLERANCE * np.abs(by_autograd) + np.maximum(1e-12, ROUNDING_TOLERANCE * term_sizes)


def check_gradients(
    snapshot: Snapshot,
    progress: Progress = ignore_progress,
    *,
    gradient: Floats | None = None,
    ask: Callable[..., Any] = call_here,
) -> GradientCheck:
    """Compare the pending update's gradients with finite differences and with PyTorch's autograd.

    A `gradient` is one with a planted mistake, to check in place of the network's own. `ask` calls PyTorch,
    here or in its own process. It is all done in float64, whatever the network trains in.
    """
    trace, model = snapshot.trace.in_float64, snapshot.model
    cases: list[tuple[Objective, Floats]] = []  # each with its gradient by hand
    if model.architecture:
        if not np.isfinite(trace.gradient).all():
            reason = (
                undefined_formula(model.network, trace.workspace) or "Its numbers overflow. Rewind first."
            )
            raise StudioError(f"There is no gradient to check. {reason}")
        cases.append((NetworkLoss(trace), trace.gradient if gradient is None else gradient))
    if model.unit_count and trace.finite:
        units = CompetitiveLoss(trace)
        cases.append((units, np.ravel(units.turn.before - units.turn.after)))
    if not cases:
        raise StudioError("The next update would overflow, so there is no move to check. Rewind first.")

    layers = []
    curves = []  # of error against ε, for each layer's worst and steepest parameters
    problem = ""
    for objective, by_hand in cases:
        try:
            by_autograd = ask(*objective.autograd_call, progress=lambda _: progress(0.0))
        except StudioError as error:
            by_autograd = None
            problem = f"Autograd was left out. {error}"
        # Each difference costs two forward passes.
        shares_weights = isinstance(objective, NetworkLoss) and not model.network.is_flat
        work = model.network.row_work if shares_weights else len(by_hand)
        affordable = min(MOST_DIFFERENCES, MOST_MULTIPLY_ADDS / (2 * objective.rows * work))
        most = len(by_hand) if len(by_hand) <= affordable else int(affordable / len(objective.groups))
        for done, (name, indices) in enumerate(objective.groups.items()):
            report_progress = partial(progress, done / len(objective.groups))

            part = slice(indices.start - objective.first_index, indices.stop - objective.first_index)
            layer_autograd = None if by_autograd is None else by_autograd[part]
            tried = _sample(by_hand[part], layer_autograd, max(FEWEST_IN_A_LAYER, most))
            sizes = objective.term_sizes[part]
            layer = _check_layer(
                snapshot, objective, name, by_hand[part], layer_autograd, tried, sizes, report_progress
            )
            steepest = indices[int(np.abs(by_hand[part]).argmax())]
            for index in {layer.worst.index, steepest} - set(layer.kinks):
                curves.append(
                    _errors_by_epsilon(
                        objective, index, by_hand[index - objective.first_index], report_progress
                    )
                )
            layers.append(layer)
    errors = np.max(curves, axis=0) if curves else np.zeros(0)
    # A large nudge can leave a formula's domain, and the curve ends there.
    errors = errors[np.logical_and.accumulate(np.isfinite(errors))]
    return GradientCheck(
        snapshot.update, len(trace.batch), tuple(layers), errors, problem, gradient is not None
    )


def _sample(by_hand: Floats, by_autograd: Floats | None, most: int) -> list[int]:
    """Which of a layer's offsets to difference: its steepest, its last (a bias), autograd's worst, others."""
    if len(by_hand) <= most:
        return list(range(len(by_hand)))
    chosen = [int(np.abs(by_hand).argmax()), len(by_hand) - 1]
    if by_autograd is not None:
        chosen.append(int(np.abs(by_hand - by_autograd).argmax()))
    drawn = np.random.default_rng(0).choice(len(by_hand), most, replace=False).tolist()
    return sorted(list(dict.fromkeys(chosen + drawn))[:most])


def _check_layer(
    snapshot: Snapshot,
    objective: Objective,
    name: str,
    by_hand: Floats,
    by_autograd: Floats | None,
    tried: list[int],
    term_sizes: Floats,
    report_progress: Callable[[], None],
) -> LayerCheck:
    """Difference the parameters at the offsets `tried`, and compare all of them with autograd."""
    indices = objective.groups[name]
    differences: dict[int, FiniteDifference] = {}
    errors: dict[int, float] = {}  # of those that are not at a kink
    differing = []
    for offset in tried:
        report_progress()
        differences[offset], verdict = judge_difference(objective, indices[offset], float(by_hand[offset]))
        if verdict != "kink":
            errors[offset] = float(abs(differences[offset].value - by_hand[offset]))
        if verdict == "differs":
            differing.append(offset)
    worst = max(differing or errors or tried, key=lambda offset: errors.get(offset, 0.0))
    tested = any(
        abs(by_hand[offset]) > LEAST_SIGNAL_TO_NOISE * max(error, differences[offset].noise)
        for offset, error in errors.items()
    )
    agrees = True
    autograd_errors = None
    if by_autograd is not None:
        autograd_errors = np.abs(by_hand - by_autograd)
        allowed = autograd_tolerance(by_autograd, term_sizes)
        tested |= bool(np.any(np.abs(by_hand) > LEAST_SIGNAL_TO_NOISE * allowed))
        agrees = bool(np.all(autograd_errors <= allowed))
        if not agrees:
            worst = int(np.where(autograd_errors <= allowed, 0.0, autograd_errors).argmax())
    worst_parameter = ParameterCheck(
        indices[worst],
        snapshot.model.value_name(indices[worst]),
        float(by_hand[worst]),
        differences[worst].value if worst in errors else None,
        None if by_autograd is None else float(by_autograd[worst]),
    )
    return LayerCheck(
        name=name,
        parameters=len(indices),
        differenced=len(tried),
        largest_gradient=float(np.abs(by_hand).max()),
        difference_error=max(errors.values(), default=0.0),
        autograd_error=None if autograd_errors is None else float(autograd_errors.max()),
        kinks=tuple(indices[offset] for offset in tried if offset not in errors),
        differences_agree=not differing,
        autograd_agrees=agrees,
        tested=tested,
        worst=worst_parameter,
    )


def _errors_by_epsilon(
    objective: Objective, index: int, by_hand: float, report_progress: Callable[[], None]
) -> Floats:
    """How far one value's finite difference is from `by_hand`, at each of `EPSILONS`."""
    errors = []
    for epsilon in EPSILONS:
        report_progress()
        errors.append(abs(objective.difference(index, epsilon).value - by_hand))
    return np.array(errors)
