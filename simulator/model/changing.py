"""Changing settings as a user expects: what they chose earlier stays, or they are told why it cannot."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from simulator.base.errors import Progress, StudioError, UnsuitedToData, ignore_progress
from simulator.base.schema import settings_of
from simulator.base.wording import sentence_case
from simulator.model.hand_set import Origin
from simulator.model.model import Model
from simulator.model.relevance import is_relevant
from simulator.settings.experiment import OBJECTIVE, Experiment

# Choices that a change of data or shape returns to their defaults, though they may still fit. In the order
# to try them: derived inputs change the shape, which the last four depend on.
_WORTH_KEEPING = (
    "data.derived",
    "data.train_rows",
    "training.loss",
    "network.output",
    "network.start",
    "network.frozen",
    "network.silenced",
    "competitive.start",
)


class Conflict(StudioError):
    """A change that cannot go with an earlier choice. `remedy` is the change with that choice given up."""

    def __init__(self, message: str, remedy: dict[str, Any]) -> None:
        super().__init__(message)
        self.remedy = remedy


@dataclass(frozen=True, slots=True)
class ChangedModel:
    """A model after a change of settings, with what became of the user's earlier choices."""

    model: Model
    lost: Mapping[str, str]  # a sentence for each key whose value had to go


def changed_model(
    old: Model, changes: Mapping[str, Any], progress: Progress = ignore_progress
) -> ChangedModel:
    """The model with dotted keys set, and every earlier choice that still fits."""
    experiment = old.experiment.changed(changes)
    if experiment == old.experiment:
        return ChangedModel(old, {})
    try:
        model = old.rebuilt(experiment, progress)
    except UnsuitedToData as error:
        if "data.source" not in changes or any(key.startswith(error.key) for key in changes):
            raise
        without = changed_model(old, {**changes, error.key: None}, progress)
        what = "The competitive layer" if error.key == "competitive" else "The hidden layers"
        reason = sentence_case(str(error).removeprefix(f"{error.key}: "))
        return ChangedModel(without.model, {**without.lost, error.key: f"{what} could not be kept. {reason}"})
    lost = {}
    for key in _WORTH_KEEPING:
        if _is_lost(key, old, model, changes):
            try:
                model = _with_choice(key, old, model)
            except StudioError as error:
                if key in OBJECTIVE and changes.keys() & set(OBJECTIVE):
                    raise Conflict(str(error), {**changes, key: None}) from error
                lost[key] = f"{settings_of(Experiment)[key].title} could not be kept. {error}"
    return ChangedModel(model.with_hand_set_of(old), lost)


def lost_start(old: Model, new: Model) -> str:
    """A remark if a restart leaves out starting weights that were typed or trained, and otherwise nothing."""
    if old.hand_set.count(Origin.TRAINED):
        return "This starts again without the trained weights, kept or loaded. Undo brings them back."
    if new.hand_set.count(Origin.TYPED) < old.hand_set.count(Origin.TYPED):
        return "The starting weights that you set do not carry over. Undo brings them back."
    return ""


def _is_lost(key: str, old: Model, new: Model, changes: Mapping[str, Any]) -> bool:
    """Whether a key that the user had set has gone back to its default, without their asking."""
    asked = key in changes or key.partition(".")[0] in changes
    replaced = key == "network.start" and "network.init" in changes
    differs = old.experiment.value(key) != new.experiment.value(key)
    return differs and not asked and not replaced and new.experiment.value(key) is not None


def _with_choice(key: str, old: Model, new: Model) -> Model:
    """`new` with the value that `old` had for a key. An error says why it does not fit."""
    if key in OBJECTIVE:
        if new.dataset.task != old.dataset.task:
            raise StudioError(f"It was chosen for {old.dataset.task}, and this is {new.dataset.task}.")
    elif key.startswith("network") and new.network_shape != old.network_shape:
        raise StudioError("The network has another shape.")
    elif not is_relevant(key, new):
        raise StudioError("It does not apply to this data.")
    both = {each: new.experiment.value(each) for each in OBJECTIVE} if key in OBJECTIVE else {}
    return new.rebuilt(new.experiment.changed({**both, key: old.experiment.value(key)}))


def describe(changes: Mapping[str, Any]) -> str:
    """The label of a change, for undo and the timeline."""
    known = settings_of(Experiment)
    words = []
    for key, value in changes.items():
        title = known[key].title if key in known else key.capitalize()
        words.append(f"{title} → {value}" if isinstance(value, str | int | float | np.generic) else title)
    return ", ".join(words)
