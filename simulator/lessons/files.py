"""Reading and writing a lesson's file. A fault is reported with its place, and nothing in it is run."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache, partial
from importlib.resources import files
from pathlib import Path
from typing import Any

from simulator.base.errors import StudioError, suggestion
from simulator.base.schema import Location, settings_of, validated
from simulator.lessons import markup
from simulator.lessons.lesson import START, Check, Lesson, Plan, refuse_files
from simulator.lessons.readings import METRICS, QUICK_MEASURES
from simulator.lessons.table import LessonTable
from simulator.settings.experiment import Experiment, read_toml
from simulator.settings.sources import BUILT_IN
from simulator.storage.atomic import write_atomically
from simulator.storage.toml_layout import toml_text

LARGEST_FILE = 4 * 2**20  # bytes
_SINGULAR = {"tasks": "task", "claims": "claim", "choices": "choice", "measures": "measure"}


@contextmanager
def at(place: str) -> Iterator[None]:
    """Put a place before the message of any fault inside."""
    try:
        yield
    except StudioError as error:
        raise StudioError(f"{place}: {error}") from None


def read_lesson(path: Path) -> Lesson:
    if path.stat().st_size > LARGEST_FILE:
        raise StudioError(f"{path.name} is too large: a lesson holds at most {LARGEST_FILE // 2**20} MB.")
    try:
        return lesson_from(read_toml(path), path.name)
    except RecursionError:
        raise StudioError(f"{path.name} nests its lists or tables too deeply.") from None


def lesson_from(keys: Mapping[str, Any], name: str) -> Lesson:
    """Build and verify a lesson from the parsed TOML of the file `name`."""
    with at(name):
        keys = _with_shared(dict(keys))
        plan = plan_from(keys.pop("lesson", None))
        table = None
        if "table" in keys:
            table = validated(LessonTable, keys.pop("table"), partial(_place, "table"))
        experiment = Experiment.as_written(keys)
        source = experiment.data.source
        if table is None or source in BUILT_IN or source != Path(source).name:
            refuse_files({"data.source": source})
        with at("table"):
            lesson = Lesson(name, plan, experiment, table.dataset() if table else None)
        verify(lesson)
    return lesson


def plan_from(keys: Any) -> Plan:
    """Validate the keys of a `[lesson]` table."""
    return validated(Plan, keys, partial(_place, "lesson"))


def save_lesson(lesson: Lesson, path: Path) -> None:
    """Write a lesson as one file that needs no other."""
    too_large = StudioError(f"A lesson file holds at most {LARGEST_FILE // 2**20} MB. Use fewer rows.")
    # The words come before the long lists of numbers.
    parts = {"lesson": lesson.plan.model_dump(exclude_defaults=True), **lesson.experiment.to_dict()}
    if lesson.table:
        if lesson.table.x.size * len("0.0, ") > LARGEST_FILE:  # before the slow work of laying it out
            raise too_large
        parts["table"] = LessonTable.of(lesson.table).model_dump(exclude_defaults=True)
    text = toml_text(parts)
    if len(text.encode()) > LARGEST_FILE:
        raise too_large
    write_atomically(path, text)


@cache
def _shared_values() -> dict[str, Any]:
    return dict(json.loads((files("resources") / "lessons" / "shared.json").read_text(encoding="utf-8")))


def _with_shared(value: Any) -> Any:
    """Replace each `{ shared = "name" }` with those rows or weights, which come with the program."""
    if isinstance(value, list):
        return [_with_shared(each) for each in value]
    if not isinstance(value, dict):
        return value
    if value.keys() != {"shared"}:
        return {key: _with_shared(each) for key, each in value.items()}
    if (name := str(value["shared"])) not in _shared_values():
        raise StudioError(f'there is nothing shared as "{name:.60}".{suggestion(name, _shared_values())}')
    return _shared_values()[name]


def _place(name: str, path: Location) -> str:
    """A location within the table `name` in words, such as "lesson.pace.rate" or "task 2, check.phase"."""
    place = name
    for before, part in zip((name, *path), path, strict=False):
        if isinstance(part, int):
            place = f"{place.removesuffix(str(before))}{_SINGULAR.get(str(before), before)} {part + 1}"
        else:
            place += f", {part}" if isinstance(before, int) else f".{part}"
    return place.replace("lesson.task ", "task ")


def _require_known(word: str, known: Mapping[str, Any] | tuple[str, ...], what: str) -> None:
    if word not in known:
        raise StudioError(f'there is no {what} "{word:.60}".{suggestion(word, known)}')


def verify(lesson: Lesson) -> None:
    """Raise a `StudioError` if a link, check or set-up names something unknown, or leads to a file."""
    plan = lesson.plan
    cross_validation = lesson.experiment.cross_validation
    with at("cross_validation"):
        tried = [{key: value} for key, values in cross_validation.grid.items() for value in values]
        for changes in (*cross_validation.candidates, *tried):
            refuse_files(changes)
    for key in plan.controls or ():
        with at("lesson.controls"):
            _require_known(key, settings_of(Experiment), "setting")
    for setup in plan.setups:
        with at(f"lesson.setups.{setup}"):
            lesson.variant(setup)
    for place, text in plan.passages():
        with at(place):
            for span in markup.spans(text):
                if span.link and place.startswith("lesson.why"):
                    raise StudioError("this page covers the run, so it can have no link. Put it in a task.")
                if span.link:
                    _verify_link(span.link, lesson)
    for number, task in enumerate(plan.tasks, 1):
        with at(f"task {number}, check"):
            _verify_check(task.check, lesson)
        with at(f"task {number}, hints"):
            for choice in task.hints:
                _require_known(choice, task.check.choices, "choice")
        with at(f"task {number}, solution"):
            refuse_files(task.solution.settings)
            lesson.variant(task.solution.setup or START).changed(task.solution.settings)
        if task.key and [each.key for each in plan.tasks].count(task.key) > 1:
            raise StudioError(f'task {number}: another task has the key "{task.key:.60}" too.')


def _verify_link(link: markup.TextLink, lesson: Lesson) -> None:
    if link.verb in ("set", "try"):
        lesson.variant(link.target)
    elif link.verb in ("compare", "sweep"):
        key, values = lesson.series(link.target)
        for value in values:
            lesson.experiment.changed({key: value})


def _verify_check(check: Check, lesson: Lesson) -> None:
    if not check.model_dump(exclude_defaults=True, exclude={"choices", "within"}):
        raise StudioError("it names nothing to check, so the task could never be open.")
    for metric in (*check.above, *check.below):
        _require_known(metric, METRICS, "metric")
    for reading in check.measures:
        _require_known(reading.measure, QUICK_MEASURES, "quick measure")
        if reading.above is None and reading.below is None and reading.near is None:
            raise StudioError(f"{reading.measure} needs a bound: above, below or near.")
    for key in check.settings:
        _require_known(key, settings_of(Experiment), "setting")
    lesson.experiment.changed(check.settings)
    if check.setup is not None:
        lesson.variant(check.setup)
    if check.choices and check.answer not in check.choices:
        raise StudioError("its answer must be one of its choices, word for word.")
