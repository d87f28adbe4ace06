"""The hand-derived gradients of the pending update, against central differences and PyTorch autograd."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from simulator.analysis.gradients.objectives import (
    EPSILON,
    FiniteDifference,
    NetworkLoss,
    Objective,
    UnitsLoss,
)
from simulator.base.arrays import Floats
from simulator.base.errors import Progress, StudioError, ignore_progress
from simulator.base.wording import counted
from simulator.model.torch_process import call_here
from simulator.training.snapshot import Snapshot

Verdict = Literal["agrees", "kink", "differs"]
Outcome = Literal["passed", "failed", "untested"]
EPSILONS = 10.0 ** np.arange(-12, 0)
DIFFERENCE_TOLERANCE, AUTOGRAD_TOLERANCE = 1e-6, 1e-9  # as shares of the gradient
ROUNDING_TOLERANCE = 1e-13  # as a share of the terms that were summed
CLEARANCE = 10  # a gradient is tested only if it is so many times what a witness could be off by
MOST_DIFFERENCES = 2_000
BUDGET = 3e9  # multiply-adds, for all the differences of one objective
FEWEST_IN_A_LAYER = 3


@dataclass(frozen=True, slots=True)
class Finding:
    """One parameter's gradient, by each method that was tried."""

    index: int
    name: str
    by_hand: float
    by_difference: float | None
    by_autograd: float | None


@dataclass(frozen=True, slots=True)
class LayerCheck:
    name: str
    parameters: int
    differenced: int  # fewer than the parameters where they were sampled
    largest_gradient: float
    difference_error: float  # the largest, kinks aside
    autograd_error: float | None
    kinks: tuple[int, ...]  # parameters whose difference straddles one, and so says nothing
    differences_agree: bool
    autograd_agrees: bool
    tested: bool  # some gradient is far enough from 0 that a wrong one would have shown
    worst: Finding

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
    update: int
    rows: int
    layers: tuple[LayerCheck, ...]
    errors_by_epsilon: Floats  # like EPSILONS: the largest over a few parameters of each layer
    autograd_problem: str  # why PyTorch gave no answer
    planted: bool  # the gradients came from a backward pass with a mistake in it

    @property
    def outcome(self) -> Outcome:
        """Zero agrees with zero whatever the backward pass does, so that is no pass."""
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
    def worst(self) -> Finding:
        return (self.culprit or max(self.layers, key=lambda layer: layer.difference_error)).worst

    @property
    def verdict(self) -> str:
        if self.culprit:
            return f"Failed: the gradients first go wrong in {self.culprit.name}."
        count = sum(layer.parameters for layer in self.layers if layer.tested)
        untested = [layer for layer in self.layers if not layer.tested]
        if not count:
            return f"Nothing was tested: every gradient is {_smallness(untested)}."
        if self.planted:
            return "Nothing was tested: here the mistake changes no gradient measurably."
        agree = f"{count:,} gradient{'s agree' if count > 1 else ' agrees'}"
        if untested:
            return f"Passed in part: {agree}, but {counted(len(untested), 'layer')} went untested."
        return f"Passed: {agree}."

    @property
    def notes(self) -> list[str]:
        """Whatever limits the verdict."""
        count, tried = (
            sum(getattr(each, name) for each in self.layers) for name in ("parameters", "differenced")
        )
        notes = [f"Finite differences sampled {tried:,} of {count:,}."] * (tried < count)
        untested = [layer for layer in self.layers if layer.outcome == "untested"]
        if untested and len(untested) < len(self.layers):
            names = ", ".join(layer.name for layer in untested)
            notes.append(f"Nothing was tested in {names}: every gradient is {_smallness(untested)}.")
        if kinks := sum(len(layer.kinks) for layer in self.layers):
            notes.append(f"{kinks:,} at a kink, where a finite difference says nothing: not a failure.")
        return notes + [self.autograd_problem] * bool(self.autograd_problem)


def _smallness(layers: list[LayerCheck]) -> str:
    return "too small to measure" if any(layer.largest_gradient for layer in layers) else "0"


def judge_difference(objective: Objective, index: int, by_hand: float) -> tuple[FiniteDifference, Verdict]:
    found = objective.difference(index)
    error, allowed = abs(found.value - by_hand), DIFFERENCE_TOLERANCE * abs(by_hand) + found.noise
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
    """Check the pending update.

    `gradient` has a planted mistake, and stands in for the network's own. `ask` calls PyTorch, here or in its
    own process.
    """
    trace, model = snapshot.trace, snapshot.model
    cases: list[tuple[Objective, Floats]] = []
    if model.architecture:
        cases.append((NetworkLoss(trace), trace.gradient if gradient is None else gradient))
    if model.unit_count and trace.finite:
        units = UnitsLoss(trace)
        cases.append((units, np.ravel(units.contest.before - units.contest.after)))
    if not cases:
        raise StudioError("The next update would overflow, so there is no move to check. Rewind first.")

    layers, curves, problem = [], [], ""
    for objective, by_hand in cases:
        try:
            by_autograd = ask(*objective.question, progress=lambda _: progress(0.0))
        except StudioError as error:
            by_autograd, problem = None, f"Autograd was left out. {error}"
        affordable = min(MOST_DIFFERENCES, BUDGET / (2 * objective.rows * len(by_hand)))
        most = len(by_hand) if len(by_hand) <= affordable else int(affordable / len(objective.groups))
        for at, (name, indices) in enumerate(objective.groups.items()):

            def tick(at: int = at, count: int = len(objective.groups)) -> None:
                progress(at / count)

            own = slice(indices.start - objective.first, indices.stop - objective.first)
            theirs = None if by_autograd is None else by_autograd[own]
            tried = _sample(by_hand[own], theirs, max(FEWEST_IN_A_LAYER, most))
            sizes = objective.term_sizes[own]
            layer = _check_layer(snapshot, objective, name, by_hand[own], theirs, tried, sizes, tick)
            steep = indices[int(np.abs(by_hand[own]).argmax())]
            for index in {layer.worst.index, steep} - set(layer.kinks):
                curves.append(_errors_by_epsilon(objective, index, by_hand[index - objective.first], tick))
            layers.append(layer)
    errors = np.max(curves, axis=0) if curves else np.zeros(0)
    return GradientCheck(
        snapshot.update, len(trace.batch), tuple(layers), errors, problem, gradient is not None
    )


def _sample(by_hand: Floats, by_autograd: Floats | None, most: int) -> list[int]:
    """Places in a layer: its largest gradient, its last (a bias), autograd's worst, and others at random."""
    if len(by_hand) <= most:
        return list(range(len(by_hand)))
    telling = [int(np.abs(by_hand).argmax()), len(by_hand) - 1]
    telling += [] if by_autograd is None else [int(np.abs(by_hand - by_autograd).argmax())]
    drawn = np.random.default_rng(0).choice(len(by_hand), most, replace=False).tolist()
    return sorted(list(dict.fromkeys(telling + drawn))[:most])


def _check_layer(
    snapshot: Snapshot,
    objective: Objective,
    name: str,
    by_hand: Floats,
    by_autograd: Floats | None,
    tried: list[int],
    term_sizes: Floats,
    tick: Callable[[], None],
) -> LayerCheck:
    indices, found = objective.groups[name], {}
    for at in tried:
        tick()
        found[at] = judge_difference(objective, indices[at], float(by_hand[at]))
    errors = {
        at: float(abs(each.value - by_hand[at])) for at, (each, verdict) in found.items() if verdict != "kink"
    }
    differing = [at for at in errors if found[at][1] == "differs"]
    worst = max(differing or errors or tried, key=lambda at: errors.get(at, 0.0))
    tested = any(abs(by_hand[at]) > CLEARANCE * max(errors[at], found[at][0].noise) for at in errors)
    agrees, apart = True, None
    if by_autograd is not None:
        apart, allowed = np.abs(by_hand - by_autograd), autograd_tolerance(by_autograd, term_sizes)
        tested |= bool(np.any(np.abs(by_hand) > CLEARANCE * allowed))
        agrees = bool(np.all(apart <= allowed))
        if not agrees:
            worst = int(np.where(apart <= allowed, 0.0, apart).argmax())
    finding = Finding(
        indices[worst],
        snapshot.model.value_name(indices[worst]),
        float(by_hand[worst]),
        found[worst][0].value if worst in errors else None,
        None if by_autograd is None else float(by_autograd[worst]),
    )
    return LayerCheck(
        name,
        len(indices),
        len(tried),
        float(np.abs(by_hand).max()),
        max(errors.values(), default=0.0),
        None if apart is None else float(apart.max()),
        tuple(indices[at] for at in tried if at not in errors),
        not differing,
        agrees,
        tested,
        finding,
    )


def _errors_by_epsilon(objective: Objective, index: int, by_hand: float, tick: Callable[[], None]) -> Floats:
    errors = []
    for epsilon in EPSILONS:
        tick()
        errors.append(abs(objective.difference(index, epsilon).value - by_hand))
    return np.array(errors)
