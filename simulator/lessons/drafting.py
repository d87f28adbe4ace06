"""For the editor: a lesson from a run's set-up, and a task's check as a list of typed conditions."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

from simulator.base.errors import StudioError
from simulator.base.schema import plain, settings_of
from simulator.lessons.lesson import Analysis, ByHand, Check, Lesson, Plan, Selected, Stopped
from simulator.lessons.markup import assignments
from simulator.lessons.readings import METRICS, QUICK_MEASURES
from simulator.settings.experiment import Experiment
from simulator.settings.frame import Frame
from simulator.settings.sources import BUILT_IN
from simulator.settings.typed import as_text, from_text, typed_number
from simulator.training.cursor import PHASES
from simulator.training.snapshot import Snapshot


@dataclass(frozen=True, slots=True)
class ConditionForm:
    """How the editor offers one kind of condition."""

    words: str
    subjects: tuple[str, ...] | None = ()  # what it can be about; None for panels, which the window lists
    example: str = ""  # of its value; empty if it takes none


FORMS = {
    "above": ConditionForm("A metric is at least", METRICS, "100"),
    "below": ConditionForm("A metric is at most", METRICS, "0.1"),
    "settings": ConditionForm("A setting has a value", tuple(settings_of(Experiment)), "0.5"),
    "setup": ConditionForm("The run is a set-up", (), "start, or training.learning_rate = 0.5"),
    "phase": ConditionForm("A phase is reached", PHASES[1:]),
    "stopped": ConditionForm("Training stops by itself", get_args(Stopped)),
    "selected": ConditionForm("Something is selected", get_args(Selected)),
    "panel": ConditionForm("A panel is in front", None),
    "finished": ConditionForm("An analysis finishes", get_args(Analysis)),
    "choices": ConditionForm("The right choice is made", (), "Wrong | *Right | Wrong too"),
    "answer": ConditionForm("The right answer is typed", (), "0.25 ± 0.01"),
    "by_hand": ConditionForm("This was changed by hand", get_args(ByHand)),
    "untrained": ConditionForm("Nothing has been trained"),
    "measures": ConditionForm("A measure is in range", tuple(QUICK_MEASURES), "near = [0, 1], within = 0.1"),
}


@dataclass(frozen=True, slots=True)
class Condition:
    """One row of the editor's conditions, as the author chose and typed it."""

    form: str  # a key of FORMS
    subject: str = ""
    value: str = ""


def conditions_of(check: Check) -> list[Condition]:
    """A check as rows for the editor. `check_from` is its inverse."""
    found = []
    for form, given in check.model_dump(exclude_defaults=True, exclude={"within"}).items():
        if isinstance(given, dict):
            found += [Condition(form, subject, as_text(value)) for subject, value in given.items()]
        elif form == "choices":
            marked = [f"*{each}" if each == check.answer else each for each in given]
            found.append(Condition(form, value=" | ".join(marked)))
        elif form == "answer":
            if not check.choices:
                tolerance = f" ± {check.within}" if check.within else ""
                found.append(Condition(form, value=as_text(given) + tolerance))
        elif form == "measures":
            for reading in given:
                bounds = [f"{key} = {plain(value)}" for key, value in reading.items() if key != "measure"]
                found.append(Condition(form, reading["measure"], ", ".join(bounds)))
        elif form == "untrained":
            found.append(Condition(form))
        elif form == "setup":
            found.append(Condition(form, value=given))
        else:
            found.append(Condition(form, subject=given))
    return found


def check_from(conditions: Iterable[Condition]) -> dict[str, Any]:
    """The keys of the `Check` that these conditions make together."""
    keys: dict[str, Any] = {}
    for each in conditions:
        given = _keys_of(each)
        for key, value in given.items():
            if key == "measures":
                keys[key] = keys.get(key, []) + value
                continue
            old = keys.get(key, {})
            if key in keys and (not isinstance(value, dict) or old.keys() & value.keys()):
                raise StudioError(f'"{FORMS[each.form].words}" repeats an earlier condition.')
            keys[key] = old | value if isinstance(value, dict) else value
    return keys


def _keys_of(condition: Condition) -> dict[str, Any]:
    """The keys of a `Check` that one condition sets."""
    form, subject = condition.form, condition.subject
    text = condition.value.strip()
    if form in ("above", "below"):
        return {form: {subject: typed_number(text)}}
    if form == "settings":
        return {form: {subject: plain(from_text(settings_of(Experiment)[subject], text))}}
    if form == "measures":
        return {form: [{**assignments(text), "measure": subject}]}
    if form == "untrained":
        return {form: True}
    if form == "choices":
        options = [each.strip() for each in text.split("|")]
        right = [each[1:].strip() for each in options if each.startswith("*")]
        if len(right) != 1 or len(options) < 2:
            raise StudioError("part two or more choices with |, and put a * before the right one.")
        return {form: [each.removeprefix("*").strip() for each in options], "answer": right[0]}
    if form == "answer":
        answer, _, within = text.replace("+-", "±").partition("±")
        if answer[:1].isalpha():
            return {form: text}
        return {form: typed_number(answer), "within": typed_number(within) if within else 0.0}
    return {form: subject or text}


def draft(snapshot: Snapshot, plan: Plan) -> Lesson:
    """A lesson that starts as this run did, with the settings as they are now."""
    model = snapshot.model
    table = None
    keys = model.experiment.to_dict()
    if isinstance(model.experiment.data.x, Frame):  # the settings hold only its digest
        keys["data"] = {key: value for key, value in keys["data"].items() if key not in ("x", "y")}
        keys["data"]["source"] = "table"
        table = model.dataset
    elif model.experiment.data.source not in BUILT_IN:
        keys["data"]["source"] = Path(model.experiment.data.source).name
        table = model.dataset
    start = snapshot.history.path(slice(None)).values[0]
    if (start != model.starting_values()).any():  # weights were set by hand
        if model.architecture:
            keys.setdefault("network", {})["start"] = model.network.as_start(start)
        if model.unit_count:
            keys.setdefault("competitive", {})["start"] = model.units(start)
    return Lesson("", plan, Experiment.as_written(keys), table)
