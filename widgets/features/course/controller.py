"""The open lesson: it arranges the window, follows links, and ticks tasks from what is on screen."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, cast
from weakref import WeakKeyDictionary

from PySide6.QtCore import QObject, Signal

from simulator.base.errors import Progress, StudioError
from simulator.lessons import course
from simulator.lessons.checks import Situation, holds
from simulator.lessons.files import at
from simulator.lessons.lesson import START, Lesson, Selected
from simulator.lessons.markup import TextLink
from simulator.lessons.record import LessonRecord, TaskRecord
from simulator.lessons.rehearsal import catch_up
from simulator.model.model import Model
from simulator.opening import is_lesson, locate, open_lesson
from simulator.run import Run
from simulator.training.cursor import INSIDE_UPDATE
from simulator.training.snapshot import Snapshot
from simulator.training.undo import RunIdentity
from widgets.features.course import progress
from widgets.features.curves.curve_panels import LossPanel
from widgets.features.settings.settings_panel import SettingsPanel
from widgets.panel.kinds import PANELS
from widgets.session.view_state import Selection, ViewState
from widgets.window.file_dialogs import remember
from widgets.window.window import Window

ALWAYS_SHOWN = ("lesson", "settings")
# The panels that run an analysis. A lesson calls each analysis by its panel's name.
_ANALYSES = ("gradient_check", "compare", "cross_validation", "sweep", "baselines")


class LessonController(QObject):
    """Keeps the window in step with the open lesson, and ticks its tasks."""

    changed = Signal()  # another lesson is open, or none; or its progress was cleared
    progressed = Signal(int)  # the index of a task that was answered, marked or ticked
    handed_in = Signal()  # what is on screen has ticked a task, or the student goes on from a finished lesson
    judged = Signal(object)  # the Snapshot that the tasks were checked against

    def __init__(self, window: Window) -> None:
        super().__init__(window.session)
        self.window = window
        self._session = window.session
        self.lesson: Lesson | None = None
        self._record = LessonRecord()
        self.records: list[TaskRecord] = []  # one for each task of the open lesson
        # Each lesson that the trainer's thread has read, and its front panels, until its run is shown.
        self._arriving: WeakKeyDictionary[RunIdentity, tuple[Lesson, list[str]]] = WeakKeyDictionary()
        self._front_panels: list[str] = []  # the panel to put in front on each card
        self._row: int | None = None  # to follow, once the lesson's run is on screen
        self._finished: dict[str, Model] = {}  # each analysis, with the model that it was of
        self._watched: set[str] = set()  # the analyses whose signals are connected
        self._session.replaced.connect(self._after_opening)
        self._session.shown.connect(self._check_tasks)
        window.workspace.rearranged.connect(self._watch_analyses)

    # Opening and leaving

    def open(self, name: str) -> bool:
        """Start opening `name` if it is a lesson, and say whether it is one."""
        from widgets.features.course.checking import check_for_the_window  # for a quick launch

        def read(progress: Progress) -> Run:
            lesson = open_lesson(name)
            with at(lesson.name):
                check_for_the_window(lesson, progress)
                run = lesson.start(progress=progress)
                rows = len(run.model.train)
                if (lesson.plan.row or 0) >= rows:
                    raise StudioError(f"lesson.row must be from 0 to {rows - 1}.")
            if lesson.plan.sealed:
                run.seal.close()
            if lesson.plan.format > 1:  # an earlier format does not say how its tasks are done
                with at(lesson.name):
                    catch_up(lesson, run, _first_task_left(lesson), progress)
            # In reverse, so that the first panel of each area is the one that the dictionary keeps.
            kinds = [PANELS[each] for each in reversed(lesson.plan.panels)]
            first = {kind.area_for(run.model): kind.name for kind in kinds if kind.applies(run.model)}
            self._arriving[run.identity] = lesson, list(first.values())
            return run

        def add_to_recent_files() -> None:
            if name not in course.names():
                remember(locate(name).resolve())

        if not is_lesson(name):
            return False
        self._session.open(read, "Opening a lesson", add_to_recent_files)
        return True

    def neighbour(self, step: int) -> str | None:
        """The name of the next lesson (+1) on the open one's path, or of the one before (−1)."""
        if self.lesson is None or self.lesson.name not in course.names():
            return None
        return course.neighbour(self.lesson.name, step)

    def turn(self, step: int) -> None:
        """Open the next or the previous lesson, if there is one."""
        if name := self.neighbour(step):
            self.window.open(name)

    def go_on(self) -> None:
        """Leave a finished lesson for the next one."""
        self.handed_in.emit()
        self.turn(+1)

    def resume(self) -> None:
        """Open the first unfinished lesson."""
        self.window.open((progress.first_unfinished() or course.contents()[0]).name)

    def leave(self) -> None:
        """Close the lesson. The run stays, with every panel and setting on offer again."""
        self._show(None)

    def start_again(self) -> None:
        """Untick the open lesson's tasks, and go back to its first settings."""
        if lesson := self.lesson:
            self._record.start_again()
            progress.remember(lesson, self._record)
            self._restart(lesson, START, partial(self._show, lesson))

    def forget_progress(self) -> None:
        progress.forget_all()
        self._record = LessonRecord()
        self.start_again()
        self.changed.emit()

    def _after_opening(self, first: Snapshot) -> None:
        """Show the lesson that came with a newly opened run, or leave the old one if none did."""
        lesson, self._front_panels = self._arriving.pop(first.identity, (None, self._front_panels))
        if lesson and not lesson.plan.sealed:
            # It shows the held-out rows. If they were sealed before, that counts as a look.
            self._session.send(Run.reveal)
        if lesson or self.lesson:
            self._show(lesson)

    def _show(self, lesson: Lesson | None) -> None:
        """Arrange the window for a lesson, or for none."""
        self.lesson = lesson
        self._finished = {}
        self._record = progress.record_of(lesson) if lesson else LessonRecord()
        self.records = [self._record.of(key) for key in lesson.plan.task_keys] if lesson else []
        workspace = self.window.workspace
        plan = lesson.plan if lesson else None
        self._row = plan.row if plan else None
        self._session.conceal("lesson", plan is not None and plan.pace.grain in INSIDE_UPDATE)
        workspace.widen_for_lesson(plan is not None)
        beside = ("lesson",) if plan and plan.controls == () else ALWAYS_SHOWN
        workspace.restrict([*plan.panels, *beside] if plan and plan.panels else None)
        cast(SettingsPanel, workspace.panel("settings")).show_only(plan.controls if plan else None)
        cast(LossPanel, workspace.panel("loss")).logarithmic.setChecked(plan is None or plan.log_loss)
        if plan:
            for name in ("lesson", *self._front_panels):
                workspace.show_panel(name)
            self._use_lesson_pace()
            self._session.notice_posted.emit(None)
            self._session.select()
            self._session.follow(None)
        self.changed.emit()

    # Links

    def follow(self, link: TextLink) -> None:
        """Do what a link in the text asks for."""
        lesson = self.lesson
        if lesson is None:
            return
        session = self._session
        needed = PANELS.get(_panel_needed(link))
        if needed and needed.name not in self.window.workspace.applicable():
            session.show_error(f"{needed.title} has nothing to show for this experiment.")
        elif link.verb == "set":
            self._change(lesson.changes(link.target))
        elif link.verb == "try":
            self._restart(lesson, link.target, self._play)
        elif link.verb == "show":
            self._bring_to_front(link.target)
        elif link.verb == "do" and link.target in _ANALYSES:
            self._bring_to_front(link.target).start()
        elif link == TextLink("do", "play"):
            self._play()
        elif link == TextLink("do", "full_speed"):  # the menu's entry would turn it off the second time
            session.set_pace(rate=math.inf)
        elif link.verb == "do":
            self.window.action_table[link.target].trigger()
        else:
            self._restart(lesson, START, partial(self._vary, link.verb, *lesson.series(link.target)))

    def _change(self, changes: dict[str, Any]) -> None:
        session = self._session
        if "network.start" in changes:  # the link is meant to replace typed weights, so make no remark
            session.edit(lambda run: run.change(changes, keep_weights=False, progress=session.progress))
        else:
            session.change(changes, keep_weights=False)

    def return_to(self, setup: str) -> None:
        """Start a set-up again, paused, at the lesson's pace."""
        if self.lesson:
            self._restart(self.lesson, setup, self._use_lesson_pace)

    def _use_lesson_pace(self) -> None:
        if self.lesson:
            pace = self.lesson.plan.pace
            self._session.set_pace(pace.grain, math.inf if pace.rate == "full" else pace.rate)

    def _play(self) -> None:
        """Play at the student's own speed, unless their steps differ in size: by phases, it takes hours."""
        if self.lesson and self._session.pace.grain != self.lesson.plan.pace.grain:
            self._use_lesson_pace()
        self._session.play()

    def _restart(self, lesson: Lesson, setup: str, then: Callable[[], object]) -> None:
        session = self._session
        session.pause()
        session.send(lambda run: lesson.restart(run, setup, session.progress), lambda _: then())

    def _bring_to_front(self, name: str) -> Any:
        self.window.workspace.show_panel(name)
        return self.window.panel(name)

    def _vary(self, how: str, key: str, values: list[Any]) -> None:
        """Try several values of one setting. `how` is "compare" or "sweep"."""
        panel = self._bring_to_front(how)
        if how == "compare":
            panel.set_variants([{key: value} for value in values])
            self._play()
        else:
            panel.set_up(key, values)
            panel.start()

    # Tasks

    @property
    def open_prediction(self) -> int | None:
        """The index of the first prediction that is not yet marked. What follows it could give it away."""
        tasks = self.lesson.plan.tasks if self.lesson else ()
        for number, (task, record) in enumerate(zip(tasks, self.records, strict=True)):
            if task.is_prediction and not (record.marked or record.done):
                return number
        return None

    @property
    def retired_ticks(self) -> str:
        """A sentence that credits the ticked tasks that the lesson no longer has, or empty text."""
        titles = self._record.retired_tasks_done(self.lesson) if self.lesson else []
        return f"Also done, in an earlier version of this lesson: {'; '.join(titles)}." if titles else ""

    def answer(self, number: int, text: str) -> None:
        """Record an answer to a task. Raises if a number is wanted and this is none."""
        lesson, view_state = self.lesson, self._session.view_state
        if lesson and view_state:
            task = lesson.plan.tasks[number]
            situation = self._situation(view_state)
            self.records[number].answer(task, text, holds(task.check.experiment, lesson, situation))
            self.records[number].judge(task, lesson, situation)
            progress.remember(lesson, self._record)
            self.progressed.emit(number)
            if self.records[number].done:
                self.handed_in.emit()

    def _watch_analyses(self) -> None:
        """Listen to each analysis from when its panel first shows, since a panel is only made then."""
        visible: dict[str, Any] = {panel.name: panel for panel in self.window.workspace.visible_panels()}
        for name in _ANALYSES:
            if name in visible and name not in self._watched:
                self._watched.add(name)
                signal = visible[name].started if name == "compare" else visible[name].finished
                signal.connect(partial(self._record_analysis, name))

    def _record_analysis(self, name: str, outcome: object = None) -> None:
        """Note that an analysis has ended. Only the gradient check has an outcome: whether it passed."""
        analysis = f"failed_{name}" if outcome is False else name
        if self._session.view_state:
            self._finished[analysis] = self._session.view_state.model
            self._check_tasks()

    def _check_tasks(self) -> None:
        """Tick each task whose check holds for what is on screen."""
        lesson = self.lesson
        view_state = self._session.view_state
        if lesson is None or view_state is None or self._arriving or not self._session.caught_up:
            return
        if self._row is not None:  # any sooner, and the change of model would drop it
            row, self._row = self._row, None
            self._session.follow(row)
            return
        situation = self._situation(view_state)
        for number, task in enumerate(lesson.plan.tasks):
            if self.records[number].judge(task, lesson, situation):
                progress.remember(lesson, self._record)
                self.progressed.emit(number)
                if self.records[number].done:
                    self.handed_in.emit()
        self.judged.emit(view_state.snapshot)

    def _situation(self, view_state: ViewState) -> Situation:
        experiment = view_state.model.experiment
        return Situation(
            view_state.snapshot,
            _selected_kinds(view_state.selection),
            view_state.selection.parameter,
            [panel.name for panel in self.window.workspace.visible_panels()],
            [name for name, model in self._finished.items() if model.experiment == experiment],
            playing_fast=view_state.playing_fast,
        )


def _first_task_left(lesson: Lesson) -> int:
    """The index of the task that the student has come to. A finished lesson opens at its beginning."""
    record = progress.record_of(lesson)
    return next((number for number, key in enumerate(lesson.plan.task_keys) if not record.of(key).done), 0)


def _panel_needed(link: TextLink) -> str:
    """The name of the panel that must apply to the run for a link to work, or empty text."""
    if link.verb == "show" or (link.verb == "do" and link.target in _ANALYSES):
        return link.target
    return "sweep" if link.verb == "sweep" else ""


def _selected_kinds(selection: Selection) -> list[Selected]:
    parts: dict[Selected, object] = {
        "row": selection.unseen_row if selection.row is None else selection.row,
        "point": selection.probe,
        "unit": selection.unit,
        "weight": selection.parameter,
        "competitor": selection.competitor,
    }
    return [kind for kind, part in parts.items() if part is not None]
