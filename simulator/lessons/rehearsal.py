"""A lesson taken as a student would take it, to find what is on screen beside each piece of its text."""

from collections.abc import Iterator
from dataclasses import dataclass

from simulator.base.errors import Progress, ignore_progress
from simulator.lessons.checks import Situation, has_strayed, holds
from simulator.lessons.files import at
from simulator.lessons.lesson import START, Check, Lesson, LessonTask
from simulator.lessons.markup import TextLink
from simulator.run import Run
from simulator.training.snapshot import Snapshot

MOST_LOOKS = 200  # at a run that plays, for the first moment when a check holds


@dataclass(frozen=True, slots=True)
class RehearsedTask:
    """The run at three moments of a task."""

    opened: Snapshot  # its text appears
    ticked: Snapshot | None  # its result appears; None if its check never held
    left: Snapshot  # the run has come to rest
    needs_nothing: bool  # its check held before the student did anything


def rehearse(lesson: Lesson) -> Iterator[RehearsedTask]:
    """Do the tasks in order on one run: follow each one's links and solution, and play if it needs that."""
    run = lesson.start()
    for number, task in enumerate(lesson.plan.tasks, 1):
        opened = run.snapshot()
        needs_nothing = holds(task.check, lesson, Situation(opened))
        with at(f"task {number}"):
            ticked = _do(task, lesson, run)
        yield RehearsedTask(opened, ticked, run.snapshot(), needs_nothing)


def catch_up(lesson: Lesson, run: Run, tasks: int, progress: Progress = ignore_progress) -> None:
    """Bring a new run to where the first so many tasks leave it, which is what the next one speaks of."""
    for number, task in enumerate(lesson.plan.tasks[:tasks], 1):
        with at(f"task {number}"):
            _do(task, lesson, run, progress)


def _do(task: LessonTask, lesson: Lesson, run: Run, progress: Progress = ignore_progress) -> Snapshot | None:
    """Do a task, and return the moment of its tick. The run is left where it comes to rest."""
    check = task.check.of_the_run
    links = task.links
    tried = [link.target for link in links if link.verb == "try"]
    solution = task.solution
    if solution.setup or tried or has_strayed(check, lesson, run.snapshot()):
        lesson.restart(run, solution.setup or check.setup or (tried[-1] if tried else START), progress)
    for link in links:
        if link.verb == "set":
            run.change(lesson.changes(link.target), keep_weights=False)
    run.change({**check.settings, **solution.settings})
    if solution.values:
        run.set_values([int(index) for index in solution.values], list(solution.values.values()))
    if solution.update is not None:
        run.seek(solution.update, progress)
    ticked = train_until(check, lesson, run, progress)
    plays = bool(tried) or TextLink("do", "play") in links
    if plays and solution.update is None and not run.stop:
        run.train(progress=progress)
    return ticked


def train_until(check: Check, lesson: Lesson, run: Run, progress: Progress) -> Snapshot | None:
    """Train to the first moment when a check holds, and return it, or None if training ends first."""
    last = run.model.last_epoch
    stride = max(1, last * run.model.updates_per_epoch // MOST_LOOKS)
    while True:
        if check.phase:
            run.go_to_phase(check.phase)
        snapshot = run.snapshot()
        if holds(check, lesson, Situation(snapshot)):
            return snapshot
        if run.stop or run.epoch >= last:
            return None
        # Go straight to a moment that the check names, and otherwise look now and then.
        named = max(check.above.get("update", 0), check.above.get("epoch", 0) * run.model.updates_per_epoch)
        update = int(named) if named >= run.update + 1 else run.update + stride
        run.advance(update=update, epoch=last, progress=progress)
