"""Whether what a lesson says is true: its claims against real runs, and its numbers against its claims."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np

from simulator.base.arrays import Floats
from simulator.base.errors import Progress, StudioError, ignore_progress
from simulator.base.wording import short_number
from simulator.lessons.files import at
from simulator.lessons.lesson import START, Claim, Lesson
from simulator.lessons.markup import spans
from simulator.lessons.measures import measure
from simulator.training.snapshot import Snapshot

_NUMBER = re.compile(r"(?<![\w.])([−-]?\d+(?:,\d{3})*(?:\.(\d+))?)(%?)")
_NEED_NO_CLAIM = {0.0, 1.0, -1.0}  # they define things more often than they report them
# Settings whose numbers would excuse any number in the text, being so many or so arbitrary.
_BULK = ("x", "y", "start", "held_out_rows", "validation_rows", "folds", "added", "erased", "seed")


def faults(lesson: Lesson, progress: Progress = ignore_progress) -> list[str]:
    """A sentence for each claim that fails, and for each quoted result that has no claim."""

    @cache
    def snapshot_of(setup: str, update: int | None) -> Snapshot:
        run = lesson.start(setup)
        if update is None:
            run.train()
        else:
            run.seek(update)
        return run.snapshot()

    def measured(claim: Claim, setup: str) -> Floats:
        values = measure(claim.measure, snapshot_of(setup, claim.update))
        if claim.index is not None and claim.index >= len(values):
            raise StudioError(f"{claim.measure} has only {len(values)} entries, counted from 0.")
        return values if claim.index is None else values[claim.index : claim.index + 1]

    found = []
    parts = list(_parts(lesson))
    given = _numbers_set(lesson)
    for done, (place, words, claims, default_setup) in enumerate(parts):
        progress(done / len(parts))
        for claim in claims:
            with at(f'{place}, the claim "{claim.says}"'):
                values = measured(claim, claim.setup or default_setup)
                if claim.minus:
                    values = values - measured(claim, claim.minus)
                low, high = _bounds(claim)
            if claim.says not in words:
                found.append(f'{place}: the text does not say "{claim.says}".')
            elif not ((low <= values) & (values <= high)).all():
                shown = ", ".join(f"{value:.6g}" for value in values[:8])
                found.append(f'{place}: it says "{claim.says}", but {claim.measure} is {shown}.')
        claimed = {value for claim in claims for value, _ in _numbers(claim.says)}
        unclaimed = [value for value, _ in _numbers(words) if value not in claimed | given]
        found += [f"{place}: {short_number(value)} is neither a setting nor claimed." for value in unclaimed]
    return found


def _parts(lesson: Lesson) -> Iterator[tuple[str, str, tuple[Claim, ...], str]]:
    """Each part's place, its words, its claims, and the set-up that they are about unless they name one."""
    plan = lesson.plan
    yield "lesson", _words(plan.text, plan.closing), plan.claims, START
    for number, task in enumerate(plan.tasks, 1):
        words = f"{_words(task.text, task.hint, task.result)} {task.written_answer}"
        yield f"task {number}", words, task.claims, task.check.setup or START


def _words(*passages: str) -> str:
    """The passages' text without formulas, whose numbers are definitions."""
    return " ".join("".join(span.text for span in spans(text) if not span.is_formula) for text in passages)


def _numbers(words: str) -> Iterator[tuple[float, float]]:
    """Each number, with half a unit of its last digit."""
    for digits, decimals, percent in _NUMBER.findall(words):
        scale = 100 if percent else 1
        yield float(digits.replace("−", "-").replace(",", "")) / scale, 0.5 / 10 ** len(decimals) / scale


def _bounds(claim: Claim) -> tuple[float, float]:
    """The range that the measure must be in: the claim's bounds, or what rounds to its first number."""
    if claim.above is not None or claim.below is not None:
        low = -np.inf if claim.above is None else claim.above
        high = np.inf if claim.below is None else claim.below
        return low, high
    for value, rounding in _numbers(claim.says):
        return value - rounding, value + rounding
    raise StudioError("it needs a number in its words, or a bound: above or below.")


def _numbers_set(lesson: Lesson) -> set[float]:
    """The numbers that the lesson sets, and so need not measure."""
    candidates = lesson.experiment.cross_validation.candidates
    return _NEED_NO_CLAIM | set(
        _scalars([lesson.experiment.to_dict(), lesson.plan.setups, candidates, lesson.experiment.data.noise])
    )


def _scalars(value: Any) -> Iterator[float]:
    """Every number in nested settings, those within text included."""
    if isinstance(value, dict):
        value = [each for key, each in value.items() if key.rpartition(".")[2] not in _BULK]
    if isinstance(value, list | tuple):
        for each in value:
            yield from _scalars(each)
    elif isinstance(value, str):
        yield from (number for number, _ in _numbers(value))
    elif isinstance(value, int | float):
        yield float(value)
