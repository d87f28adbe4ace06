"""The open lesson: it arranges the window, follows links, and ticks tasks from what is on screen."""

import math
from collections.abc import Callable, Collection
from functools import partial
from typing import Any, cast, get_args
from weakref import WeakKeyDictionary

from PySide6.QtCore import QObject, Signal

from simulator.base.errors import Progress, StudioError, ignore_progress, suggestion
from simulator.lessons import course
from simulator.lessons.checks import Situation, holds, is_right
from simulator.lessons.files import at, verify
from simulator.lessons.lesson import START, Analysis, Lesson, Selected
from simulator.lessons.markup import TextLink, spans
from simulator.model.model import Model
from simulator.opening import is_lesson, locate, open_lesson
from simulator.run import Run
from simulator.training.snapshot import Snapshot
from simulator.training.undo import RunIdentity
from widgets.features.course import progress
from widgets.features.course.prose import lay_out
from widgets.features.settings.settings_panel import SettingsPanel
from widgets.session.view_state import Selection
from widgets.window.file_dialogs import remember
from widgets.window.window import Window

ALWAYS_SHOWN = ("lesson", "settings")


def check_for_the_window(
    lesson: Lesson, panel_names: Collection[str], report: Progress = ignore_progress
) -> None:
    """Adds the faults that only the window can find: in the names of panels, and in formulas."""
    verify(lesson)
    plan = lesson.plan
    named = [("lesson.panels", name) for name in plan.panels]
    named += [(f"task {n}, check.panel", task.check.panel or "") for n, task in enumerate(plan.tasks, 1)]
    passages = list(plan.passages())
    for done, (place, text) in enumerate(passages):
        report(done / len(passages))
        named += [(place, span.link.target) for span in spans(text) if span.link and span.link.verb == "show"]
        with at(place):
            lay_out(spans(text))
    for place, name in named:
        if name and name not in panel_names:
            raise StudioError(f'{place}: there is no panel "{name:.60}".{suggestion(name, panel_names)}')


class LessonController(QObject):
    """Keeps the window in step with the open lesson, and ticks its tasks."""

    changed = Signal()  # another lesson is open, or none; or its progress was cleared
    ticked = Signal(int)
    judged = Signal(object)  # the Snapshot that the tasks were held against

    def __init__(self, window: Window) -> None:
        super().__init__(window.session)
        self.window, self._session = window, window.session
        self.lesson: Lesson | None = None
        self.done: set[int] = set()
        # Lessons that the trainer's thread has read, with their `_fronts`, until their runs are announced.
        self._arriving: WeakKeyDictionary[RunIdentity, tuple[Lesson, list[str]]] = WeakKeyDictionary()
        self._fronts: list[str] = []  # the panel to put in front on each card
        self._row: int | None = None  # to follow, once the lesson's run is on screen
        self._answers: dict[int, str] = {}
        self._finished: dict[str, Model] = {}  # each analysis, with the model that it was of
        self._watched: set[str] = set()
        self._session.replaced.connect(self._after_opening)
        self._session.shown.connect(self._judge)
        window.workspace.rearranged.connect(self._watch_analyses)

    # Coming and going

    def open(self, name: str) -> bool:
        """Takes the name if it is a lesson's."""

        def read(progress: Progress) -> Run:
            lesson = open_lesson(name)
            with at(lesson.name):
                check_for_the_window(lesson, self.window.workspace.kinds, progress)
                run = lesson.start(progress=progress)
                if (lesson.plan.row or 0) >= (rows := len(run.model.train)):
                    raise StudioError(f"lesson.row must be from 0 to {rows - 1}.")
            if lesson.plan.sealed:
                run.seal.close()
            kinds = [self.window.workspace.kinds[each] for each in reversed(lesson.plan.panels)]
            first = {kind.area_for(run.model): kind.name for kind in kinds if kind.applies(run.model)}
            self._arriving[run.identity] = lesson, list(first.values())
            return run

        if taken := is_lesson(name):
            own_file = name not in course.names()
            self._session.open(
                read, "Opening a lesson", lambda: remember(locate(name).resolve()) if own_file else None
            )
        return taken

    def neighbour(self, step: int) -> str | None:
        """The name of the lesson so many places on in the course."""
        names = course.names()
        if self.lesson is None or self.lesson.name not in names:
            return None
        place = names.index(self.lesson.name) + step
        return names[place] if 0 <= place < len(names) else None

    def turn(self, step: int) -> None:
        if name := self.neighbour(step):
            self.window.open(name)

    def resume(self) -> None:
        self.window.open((progress.unfinished() or course.contents())[0].name)

    def leave(self) -> None:
        """The run stays, with every panel and setting on offer again."""
        self._show(None)

    def start_again(self) -> None:
        if lesson := self.lesson:
            progress.remember(progress.key_of(lesson), ())
            self._restart(lesson, START, partial(self._show, lesson))

    def forget_progress(self) -> None:
        progress.forget_all()
        self.start_again()
        self.changed.emit()

    def _after_opening(self, first: Snapshot) -> None:
        lesson, self._fronts = self._arriving.pop(first.identity, (None, self._fronts))
        if (
            lesson and not lesson.plan.sealed
        ):  # it shows the held-out rows: if they were sealed, that is a look
            self._session.send(Run.reveal)
        if lesson or self.lesson:
            self._show(lesson)

    def _show(self, lesson: Lesson | None) -> None:
        self.lesson, self._answers, self._finished = lesson, {}, {}
        self.done = progress.ticked(progress.key_of(lesson)) if lesson else set()
        workspace, plan = self.window.workspace, lesson.plan if lesson else None
        self._row = plan.row if plan else None
        workspace.restrict([*plan.panels, *ALWAYS_SHOWN] if plan and plan.panels else None)
        workspace.widen_guide(plan is not None)
        cast(SettingsPanel, workspace.panel("settings")).show_only(plan.controls if plan else None)
        if plan:
            for name in ("lesson", *self._fronts):
                workspace.show_panel(name)
            self._take_up_the_pace()
            self._session.notice_posted.emit(None)
            self._session.select()
            self._session.follow(None)
        self.changed.emit()

    # Links

    def follow(self, link: TextLink) -> None:
        lesson, session = self.lesson, self._session
        if lesson is None:
            return
        needed = self.window.workspace.kinds.get(link.verb if link.verb == "sweep" else link.target)
        if (
            link.verb in ("show", "do", "sweep")
            and needed
            and needed.name not in self.window.workspace.applicable()
        ):
            session.show_error(f"{needed.title} has nothing to show for this experiment.")
        elif link.verb == "set":
            session.change(lesson.changes(link.target))
        elif link.verb == "try":
            self._restart(lesson, link.target, self._play)
        elif link.verb == "show":
            self._front(link.target)
        elif link.verb == "do" and link.target in ("cross_validation", "baselines"):
            self._front(link.target).start()
        elif link == TextLink("do", "play"):
            self._play()
        elif link.verb == "do":
            self.window.action_table[link.target].trigger()
        else:
            self._restart(lesson, START, partial(self._vary, link.verb, *lesson.series(link.target)))

    def return_to(self, setup: str) -> None:
        if self.lesson:
            self._restart(self.lesson, setup, self._take_up_the_pace)

    def _take_up_the_pace(self) -> None:
        if self.lesson:
            pace = self.lesson.plan.pace
            self._session.set_pace(pace.grain, math.inf if pace.rate == "full" else pace.rate)

    def _play(self) -> None:
        """The student's own speed stays; but after a look at single phases, a whole run would take hours."""
        if self.lesson and self._session.pace.grain != self.lesson.plan.pace.grain:
            self._take_up_the_pace()
        self._session.play()

    def _restart(self, lesson: Lesson, setup: str, then: Callable[[], object]) -> None:
        session = self._session
        session.pause()
        session.send(lambda run: lesson.restart(run, setup, session.progress), lambda _: then())

    def _front(self, name: str) -> Any:
        self.window.workspace.show_panel(name)
        return self.window.panel(name)

    def _vary(self, how: str, key: str, values: list[Any]) -> None:
        panel = self._front(how)
        if how == "compare":
            panel.set_variants([{key: value} for value in values])
            self._play()
        else:
            panel.set_up(key, values)
            panel.start()

    # Tasks

    def answer(self, task: int, text: str) -> bool:
        """Whether it is right. Raises if a number is wanted and this is none."""
        right = self.lesson is not None and is_right(self.lesson.plan.tasks[task].check, text)
        self._answers[task] = text
        self._judge()
        return right

    def _watch_analyses(self) -> None:
        """From when their panels first show, since a panel is only made then."""
        panels: list[Any] = self.window.workspace.visible_panels()
        for panel in panels:
            if panel.name in get_args(Analysis) and panel.name not in self._watched:
                self._watched.add(panel.name)
                signal = panel.started if panel.name == "compare" else panel.finished
                signal.connect(partial(self._note, panel.name))

    def _note(self, name: str, outcome: object = None) -> None:
        analysis = f"failed_{name}" if outcome is False else name
        if self._session.view_state:
            self._finished[analysis] = self._session.view_state.model
            self._judge()

    def _judge(self) -> None:
        lesson, view_state = self.lesson, self._session.view_state
        if lesson is None or view_state is None or self._arriving or not self._session.caught_up:
            return
        if self._row is not None:  # any sooner, and the change of model would drop it
            row, self._row = self._row, None
            self._session.follow(row)
            return
        panels = [panel.name for panel in self.window.workspace.visible_panels()]
        finished = [
            name for name, model in self._finished.items() if model.experiment == view_state.model.experiment
        ]
        selection = view_state.selection
        for number, task in enumerate(lesson.plan.tasks):
            answer = self._answers.get(number)
            now = Situation(
                view_state.snapshot,
                _kinds(selection),
                selection.parameter,
                panels,
                finished,
                answer,
                playing_fast=view_state.playing_fast,
            )
            if number not in self.done and holds(task.check, lesson, now):
                self.done.add(number)
                progress.remember(progress.key_of(lesson), self.done)
                self.ticked.emit(number)
        self.judged.emit(view_state.snapshot)


def _kinds(selection: Selection) -> list[Selected]:
    parts: dict[Selected, object] = {
        "row": selection.row,
        "point": selection.probe,
        "unit": selection.unit,
        "weight": selection.parameter,
        "competitor": selection.competitor,
    }
    return [kind for kind, part in parts.items() if part is not None]
