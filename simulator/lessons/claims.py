"""Whether what a lesson says is true: its claims against real runs, and its numbers against its claims."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

import numpy as np

from simulator.base.arrays import Floats
from simulator.base.errors import Progress, StudioError, ignore_progress
from simulator.base.wording import short_number
from simulator.lessons.checks import Situation, holds
from simulator.lessons.files import at
from simulator.lessons.lesson import START, Check, Claim, Lesson
from simulator.lessons.markup import spans
from simulator.lessons.measures import measure
from simulator.lessons.rehearsal import RehearsedTask, rehearse
from simulator.training.snapshot import Snapshot

SEEDS = 10
SEEDS_THAT_AGREE = 9
# Words that report how a run went, and so need a claim as a number does.
_OUTCOME = re.compile(
    r"\b(beats?|better|worse|faster|slower|sooner|falls|fell|rises|rose|grows|grew|shrinks|shrank|stalls"
    r"|stuck|fails|failed|solves|solved|diverge[sd]|converge[sd]|settle[sd]|vanishe[sd]|explode[sd])\b",
    re.IGNORECASE,
)
_NUMBER = re.compile(r"(?<![\w.])([−-]?\d+(?:,\d{3})*(?:\.(\d+))?)(%?)")
_NEED_NO_CLAIM = {0.0, 1.0, -1.0}  # they define things more often than they report them
# Settings whose numbers would excuse any number in the text, being so many or so arbitrary.
_BULK = ("x", "y", "start", "held_out_rows", "validation_rows", "folds", "added", "erased", "seed")


@dataclass(frozen=True, slots=True)
class _Part:
    """Some text with its claims: the card, a task, or the page of explanation."""

    place: str
    passages: Sequence[tuple[str, tuple[Snapshot, ...]]]  # words, with the moments when they are on screen
    claims: tuple[Claim, ...]
    setup: str = START  # what a claim about another moment is of, unless it names a set-up


class _Runs:
    """Measures claims on a lesson's set-ups, training each only once."""

    def __init__(self, lesson: Lesson) -> None:
        self._lesson = lesson
        self._snapshots: dict[tuple[str, int | None, int], Snapshot] = {}

    def snapshot(self, setup: str, update: int | str | None, reseeded: int = 0) -> Snapshot:
        """A set-up at an update, or else where it ends. `reseeded` is added to its seed."""
        key = (setup, update if isinstance(update, int) else None, reseeded)
        if key not in self._snapshots:
            run = self._lesson.start(setup)
            if reseeded:
                run.change({"seed": run.experiment.seed + reseeded - 1})
                run.new_weights()
            if isinstance(update, int):
                run.seek(update)
            else:
                run.train()
            self._snapshots[key] = run.snapshot()
        return self._snapshots[key]

    def fault(self, claim: Claim, snapshot: Snapshot, reseeded: int = 0) -> str:
        """What the measure is at a moment if that contradicts the claim, or else empty text."""
        values = measured(claim, snapshot)
        if claim.minus:
            values = values - measured(claim, self.snapshot(claim.minus, claim.update, reseeded))
        low, high = claimed_range(claim)
        if ((low <= values) & (values <= high)).all():
            return ""
        return f"{claim.measure} is {', '.join(f'{value:.6g}' for value in values[:8])}"


def faults(lesson: Lesson, progress: Progress = ignore_progress, *, other_seeds: bool = False) -> list[str]:
    """A sentence for each claim that fails, and for each quoted result that has no claim.

    With `other_seeds`, general claims are tried from `SEEDS` seeds, which takes that many times as long.
    """
    rehearsed = list(rehearse(lesson)) if lesson.plan.format > 1 else []
    found = list(_task_faults(lesson, rehearsed))
    runs = _Runs(lesson)
    parts = list(_parts(lesson, rehearsed))
    given = _numbers_set(lesson)
    for done, part in enumerate(parts):
        progress(done / len(parts))
        for claim in part.claims:
            with at(f'{part.place}, the claim "{claim.says}"'):
                if fault := _claim_fault(claim, part, runs, other_seeds):
                    found.append(f"{part.place}: {fault}.")
        claimed = {value for claim in part.claims for value, _ in _numbers(claim.says)}
        quoted = [value for words, _ in part.passages for value, _ in _numbers(words)]
        unclaimed = [short_number(value) for value in quoted if value not in claimed | given]
        found += [f"{part.place}: {number} is neither a setting nor claimed." for number in unclaimed]
    return found


def _claim_fault(claim: Claim, part: _Part, runs: _Runs, other_seeds: bool) -> str:
    """Why a claim fails, or empty text."""
    claimed_range(claim)
    for quoted in (claim.says, claim.when):
        if not any(quoted in words for words, _ in part.passages):
            return f'the text does not say "{quoted}"'
    setup = claim.setup or part.setup
    on_screen = [each for words, moments in part.passages if claim.says in words for each in moments]
    names_a_moment = claim.setup or claim.update is not None or claim.when
    if (names_a_moment or not on_screen) and (fault := runs.fault(claim, runs.snapshot(setup, claim.update))):
        return f'it says "{claim.says}", but {fault}'
    for snapshot in () if claim.when else on_screen:
        if fault := runs.fault(claim, snapshot):
            return f'it says "{claim.says}", but on screen, at update {snapshot.update}, {fault}'
    if claim.general and other_seeds:
        held = sum(not runs.fault(claim, runs.snapshot(setup, claim.update, n), n) for n in range(SEEDS))
        if held < SEEDS_THAT_AGREE:
            return f'"{claim.says}" holds from only {held} of {SEEDS} seeds'
    return ""


def measured(claim: Claim, snapshot: Snapshot) -> Floats:
    """The entries of its measure that a claim is about."""
    values = measure(claim.measure, snapshot)
    if claim.index is not None and claim.index >= len(values):
        raise StudioError(f"{claim.measure} has only {len(values)} entries, counted from 0.")
    return values if claim.index is None else values[claim.index : claim.index + 1]


def _task_faults(lesson: Lesson, rehearsed: list[RehearsedTask]) -> Iterator[str]:
    """The tasks that cannot be done or need no doing, give their answer away, or tell an untested outcome."""
    plan = lesson.plan
    readable = plain_words(plan.text, plan.why.text if plan.why else "")
    for number, (task, moments) in enumerate(zip(plan.tasks, rehearsed, strict=False), 1):
        if moments.ticked is None:
            yield f"task {number}: its check never holds. If it is done by hand, give it a solution."
        if moments.needs_nothing:
            yield f"task {number}: its check holds before the student has done anything."
        readable += f" {task.title} {plain_words(task.text)}"
        if task.is_prediction:
            if task.check.experiment == Check():
                yield f"task {number}: a prediction's check needs an experiment to wait for."
            elif holds(task.check.experiment, lesson, Situation(moments.opened)):
                yield f"task {number}: its experiment is on screen before the prediction is made."
            if task.written_answer not in [claim.says for claim in task.claims]:
                yield f'task {number}: no claim says its answer, "{task.written_answer}".'
            is_plain = not task.check.choices and task.check.answer not in _numbers_set(lesson)
            if is_plain and task.check.answer in [value for value, _ in _numbers(readable)]:
                yield f"task {number}: its answer can be read before the prediction is made."
        readable += f" {plain_words(task.then, task.result)}"
        for sentence in re.split(r"(?<=[.!?])\s+", plain_words(task.result)):
            outcome = _OUTCOME.search(sentence)
            if outcome and not any(each.says in sentence or sentence in each.says for each in task.claims):
                yield f'task {number}: "{outcome[0]}" tells an outcome, but its sentence has no claim.'


def _parts(lesson: Lesson, rehearsed: list[RehearsedTask]) -> Iterator[_Part]:
    """The lesson's parts. Without a rehearsal, no moment is known to be on screen."""
    plan = lesson.plan
    first = tuple(each.opened for each in rehearsed[:1])
    last = tuple(each.left for each in rehearsed[-1:])
    yield _Part("lesson", [(plain_words(plan.text), first), (plain_words(plan.closing), last)], plan.claims)
    for number, (task, moments) in enumerate(zip_longest(plan.tasks, rehearsed), 1):
        before = (moments.opened,) if moments else ()
        after = (moments.ticked or moments.left, moments.left) if moments else ()
        passages = [
            (plain_words(task.text, task.then), before),
            (plain_words(task.hint, *task.hints.values()), after if task.is_prediction else before),
            (f"{plain_words(task.result)} {task.written_answer}", after),
        ]
        yield _Part(f"task {number}", passages, task.claims, task.check.setup or START)
    if why := plan.why:  # it can be opened at any moment
        yield _Part("lesson.why", [(plain_words(why.text, why.after, why.caption), ())], why.claims)


def plain_words(*passages: str) -> str:
    """The passages' text without formulas, whose numbers are definitions."""
    return " ".join("".join(span.text for span in spans(text) if not span.is_formula) for text in passages)


def _numbers(words: str) -> Iterator[tuple[float, float]]:
    """Each number, with half a unit of its last digit."""
    for digits, decimals, percent in _NUMBER.findall(words):
        scale = 100 if percent else 1
        yield float(digits.replace("−", "-").replace(",", "")) / scale, 0.5 / 10 ** len(decimals) / scale


def claimed_range(claim: Claim) -> tuple[float, float]:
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
