"""Whether a task is done, judged from what is on screen."""

import math
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from simulator.base.answers import is_right_number
from simulator.base.errors import StudioError
from simulator.base.schema import plain, settings_of
from simulator.layers.formula import parse_formula
from simulator.lessons.lesson import ByHand, Check, Lesson, Selected
from simulator.lessons.readings import is_met, readings
from simulator.model.hand_set import Origin
from simulator.settings.experiment import Experiment
from simulator.settings.typed import typed_number
from simulator.training.snapshot import Snapshot


@dataclass(frozen=True, slots=True)
class Situation:
    """The run, and what the student has done around it."""

    snapshot: Snapshot
    selected: Collection[Selected] = ()
    parameter: int | None = None  # the selected one
    panels: Collection[str] = ()  # those in front, by whatever names the window gives them
    finished: Collection[str] = ()  # the analyses that have ended
    answer: str | None = None  # to the task in question
    playing_fast: bool = False  # the pending update's gradient is then not computed


def holds(check: Check, lesson: Lesson, situation: Situation) -> bool:
    """Whether every condition of a check is met now."""
    snapshot = situation.snapshot
    metrics = readings(snapshot)
    stopped = snapshot.stop.kind if snapshot.stop else None
    return (
        (check.answer is None or (situation.answer is not None and is_right(check, situation.answer)))
        and all(metrics.get(metric, -np.inf) >= value for metric, value in check.above.items())
        and all(metrics.get(metric, np.inf) <= value for metric, value in check.below.items())
        and (check.phase is None or snapshot.place.reached(check.phase))
        and check.stopped in (None, stopped)
        and check.panel in (None, *situation.panels)
        and check.finished in (None, *situation.finished)
        and all(_has_setting(snapshot, key, value) for key, value in check.settings.items())
        and (check.setup is None or is_setup(snapshot, lesson.variant(check.setup)))
        and (check.selected is None or _is_selected(check.selected, situation))
        and (check.by_hand is None or _was_done_by_hand(check.by_hand, lesson, snapshot))
        and not (check.untrained and _is_trained(snapshot))
        and not (check.measures and situation.playing_fast)
        and all(is_met(reading, snapshot) for reading in check.measures)
    )


def _was_done_by_hand(what: ByHand, lesson: Lesson, snapshot: Snapshot) -> bool:
    """Whether the student has set a weight, or the layers or the drawing are no longer the lesson's."""
    if what == "weight":
        edited = any(len(edit.indices) for edit in snapshot.edits if edit.update <= snapshot.update)
        return edited or snapshot.model.hand_set.count(Origin.TYPED) > 0
    keys = ("network.hidden",) if what == "network" else ("data.added", "data.erased")
    return any(snapshot.model.experiment.value(key) != lesson.experiment.value(key) for key in keys)


def _is_trained(snapshot: Snapshot) -> bool:
    return snapshot.update > 0 or snapshot.model.hand_set.count(Origin.TRAINED) > 0


def has_strayed(check: Check, lesson: Lesson, snapshot: Snapshot) -> bool:
    """Whether only starting the check's set-up again can lead to a tick."""
    if check.untrained and _is_trained(snapshot):
        return True
    passed = snapshot.update > check.below.get("update", np.inf)
    return check.setup is not None and (passed or not is_setup(snapshot, lesson.variant(check.setup)))


def is_right(check: Check, answer: str) -> bool:
    """Whether a typed or chosen answer is the check's. Raises if a number is wanted and this is none."""
    if not isinstance(check.answer, float):
        return " ".join(answer.casefold().split()) == " ".join(str(check.answer).casefold().split())
    return is_right_number(_worked_number(answer), check.answer, check.within)


def _worked_number(text: str) -> float:
    """A typed number, or the result of typed arithmetic such as −ln(0.5)."""
    try:
        return typed_number(text)
    except StudioError:
        with suppress(StudioError):  # the first message says best what is wanted
            if (tree := parse_formula(text)).name == "number" and math.isfinite(tree.number):
                return tree.number
        raise


def is_setup(snapshot: Snapshot, experiment: Experiment) -> bool:
    """Whether the run shows the numbers of this experiment: its settings from the start, and no edit."""
    edited = any(
        len(edit.indices) or edit.update for edit in snapshot.edits if edit.update <= snapshot.update
    )
    return not (edited or _differ(snapshot.model.experiment, experiment))


def _differ(ours: Experiment, theirs: Experiment) -> bool:
    """Whether any setting differs that could change the numbers at a given update."""
    return any(
        ours.value(key) != theirs.value(key)
        for key in settings_of(Experiment)
        if key not in ("training.epochs", "data.keep_weights") and not key.startswith("cross_validation.")
    )


def _has_setting(snapshot: Snapshot, key: str, value: object) -> bool:
    """Whether a setting has this value, either as given or as its "auto" was decided."""
    return value in (plain(snapshot.model.experiment.value(key)), plain(snapshot.model.settings.value(key)))


def _is_selected(what: Selected, situation: Situation) -> bool:
    if what != "steepest_weight":
        return what in situation.selected
    if situation.playing_fast or situation.parameter is None or not situation.snapshot.model.architecture:
        return False
    sizes = np.abs(situation.snapshot.trace.gradient)
    weights = np.r_[tuple(each.weights.place for each in situation.snapshot.model.network.matrices)]
    return situation.parameter in weights and bool(sizes[situation.parameter] == sizes[weights].max())
