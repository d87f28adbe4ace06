"""Why training stops by itself: a breakpoint, early stopping, or divergence."""

import math
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from simulator.base.arrays import Integers
from simulator.base.errors import StudioError
from simulator.base.round_numbers import rounded
from simulator.model.evaluation import measure
from simulator.model.model import Model
from simulator.model.scheduled_rates import scheduled_share
from simulator.model.undefined_formulas import undefined_formula
from simulator.settings.display_names import metric_name
from simulator.training.state import State
from simulator.training.trace import Trace

UNSCALED_RMS = 20.0  # inputs whose root mean square is above this count as unscaled
LARGEST_REMEDY = 0.1  # no higher learning rate is offered after divergence


@dataclass(frozen=True, slots=True)
class Stop:
    """Why training stopped by itself, in words for the user."""

    kind: Literal["breakpoint", "early", "diverged"]
    message: str
    remedy: dict[str, float] = field(default_factory=dict)  # after divergence: a smaller rate, by its key


@dataclass(frozen=True, slots=True)
class Breakpoint:
    """Stops at the end of the first epoch after which `metric` is on that side of `value`, or on it."""

    metric: str  # "epoch", or a training or validation metric
    side: Literal["above", "below"]
    value: float

    def __str__(self) -> str:
        if self.metric == "epoch":
            return f"epoch {self.value:,.0f}"
        return f"{metric_name(self.metric)} {'≥' if self.side == 'above' else '≤'} {self.value:g}"

    def check(self, model: Model, state: State) -> None:
        """Refuse a breakpoint that this run cannot watch."""
        known = ["epoch", *watchable(model, state)]
        if self.metric not in known:
            raise StudioError(
                f'A breakpoint cannot watch "{self.metric}". It must be one of {", ".join(known)}: '
                "held-out rows never stop training."
            )
        if not math.isfinite(self.value) or self.side not in ("above", "below"):
            raise StudioError('A breakpoint needs a finite value, and a side that is "above" or "below".')


def watchable(model: Model, state: State) -> dict[str, float]:
    """The metrics that a breakpoint may watch, with their values now."""
    parts = model.without_held_out().parts
    return {name: float(each[0]) for name, each in measure(model, state.values[None], parts).items()}


def breakpoints_met(breakpoints: tuple[Breakpoint, ...], model: Model, state: State) -> set[Breakpoint]:
    """The breakpoints whose condition is true now."""
    now = watchable(model, state) if any(each.metric != "epoch" for each in breakpoints) else {}
    now["epoch"] = state.epoch
    return {
        each
        for each in breakpoints
        if each.metric in now
        and (now[each.metric] >= each.value if each.side == "above" else now[each.metric] <= each.value)
    }


def outdates_best(old: Model, new: Model, indices: Integers) -> bool:
    """Whether an edit spoils early stopping's record: the best loss so far, and the weights that had it.

    That loss says nothing about other validation rows or other silenced units. And restoring those weights
    would overwrite one that has since been set or frozen. `indices` are the values that the edit sets.
    """
    if not old.stops_early:
        return False
    before, after = old.parts["validation"], new.parts["validation"]
    same_rows = before is after or (np.array_equal(before.x, after.x) and np.array_equal(before.y, after.y))
    newly_frozen = set(new.settings.value("network.frozen")) - set(old.settings.value("network.frozen"))
    same_units = old.settings.value("network.silenced") == new.settings.value("network.silenced")
    sets_weights = (indices < old.unit_slice.start).any()
    return bool(sets_weights or newly_frozen or not same_rows or not same_units)


def early_stop(model: Model, state: State) -> Stop:
    """The stop after early stopping has restored the best weights."""
    training = model.settings.training
    if state.epoch == model.last_epoch:
        why = "The epochs ran out after the best validation loss."
    else:
        why = f"Stopped early: no new best validation loss for {training.patience} epochs."
    restored = f"The weights of epoch {state.best.epoch:,} are restored"
    return Stop("early", f"{why} {restored} (validation loss {state.best.loss:.4g}).")


def divergence(model: Model, state: State) -> Stop:
    """The stop for an update that would overflow, with its likely cause. `state` is the one before it."""
    if model.architecture:
        workspace = Trace(model, state).workspace
        # Before the first update, no learning rate can be to blame for an overflow.
        if reason := undefined_formula(model.network, workspace, overflows=state.update == 0):
            return Stop(
                "diverged",
                f"Training cannot go on from update {state.update:,}. {reason} "
                "Use a formula that has a value and a slope at every x.",
            )
    training = model.settings.training
    competitive = model.settings.competitive
    # The competitive layer is blamed, and not the network, if it holds the largest weight.
    largest_unit = np.abs(model.units(state.values)).max(initial=0)
    in_competitive = (
        competitive is not None and largest_unit >= np.abs(state.values[model.parameter_slice]).max()
    )
    key = "competitive.learning_rate" if in_competitive else "training.learning_rate"
    section = competitive if competitive and in_competitive else training
    first_rate = float(section.learning_rate)
    rate = first_rate * float(scheduled_share(section, state.epoch))
    rate_text = f"{rate:g}" if rate == first_rate else f"{rate:g} by now, on its schedule from {first_rate:g}"
    # Adam and RMSprop divide the gradient by its own size, so a sum moves them no further than a mean.
    sums_rows = training.reduction == "sum" and training.optimizer in ("sgd", "momentum")
    summed_rows = model.batch_size if sums_rows and not in_competitive else 1
    factor = 10.0  # by which to lower it
    input_rms = np.sqrt(np.square(model.curve_parts["train"].x).mean(axis=0))
    if competitive and in_competitive and competitive.rule == "hebb":
        cause = "Hebb's rule only ever strengthens weights, so they grow without limit. Oja's rule does not."
    elif not in_competitive and rate * training.weight_decay > 2:  # so |1 − rate × decay| > 1
        factor = max(factor, 2 * first_rate * training.weight_decay)
        cause = (
            f"Weight decay is too strong for this learning rate: each update multiplies the weights by "
            f"1 − {rate:g} × {training.weight_decay:g} = {1 - rate * training.weight_decay:g}."
        )
    elif input_rms.max() > UNSCALED_RMS:
        # The curvature grows with an input's square.
        factor = max(factor, float(input_rms.max()) ** 2 * summed_rows)
        cause = (
            f"The inputs are unscaled: {model.preprocessing.names[int(input_rms.argmax())]} is typically "
            f"{input_rms.max():.3g}, too large for a learning rate of {rate_text}. "
            "Standardizing them is the cure."
        )
    elif summed_rows > 1:
        factor = max(factor, summed_rows)
        cause = (
            f"The learning rate, {rate_text}, is probably too large for a loss that is summed over "
            f"{summed_rows:,} rows: it acts as {rate * summed_rows:g} would on their mean."
        )
    else:
        cause = (
            f"The learning rate, {rate_text}, is probably too large: "
            "each step overshoots further than the last."
        )
    smaller = rounded(min(first_rate / factor, LARGEST_REMEDY / summed_rows), figures=1)
    message = (
        f"Training diverged, and is paused at update {state.update:,}, before its numbers overflow. {cause}"
    )
    return Stop("diverged", message, {key: smaller})
