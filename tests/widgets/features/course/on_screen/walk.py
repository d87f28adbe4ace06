"""Takes a lesson in the real window, and stops wherever the lesson's card has new words to read."""

from dataclasses import dataclass
from itertools import product

from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QMouseEvent, QTextDocumentFragment
from PySide6.QtWidgets import QApplication, QWidget

from simulator.base.errors import ignore_progress
from simulator.lessons.checks import Situation, holds
from simulator.lessons.claims import plain_words
from simulator.lessons.lesson import Claim
from simulator.lessons.markup import TextLink
from simulator.lessons.rehearsal import train_until
from tests.widgets.features.course.on_screen.readouts import TOP_BAR
from tests.widgets.text_fit.recording import Lettering, painted_by

POINTER_STEP = 7  # pixels; a cell of a grid is larger


@dataclass(frozen=True)
class Passage:
    """Marked-up words that the card shows now, with the claims of their part of the lesson."""

    place: str
    text: str
    claims: tuple[Claim, ...]
    worked_answer: str = ""  # the student has worked it out, and no panel need show it

    @property
    def claims_about_now(self):
        words = plain_words(self.text)
        return [claim for claim in self.claims if claim.says in words and not claim.when]


def screen_text(window):
    """What each visible panel and the top bar paint, by name. Text that is scrolled away is left out."""
    parts = {panel.name: panel for panel in window.workspace.visible_panels() if panel.name != "lesson"}
    return {name: _painted_text(part) for name, part in (parts | {TOP_BAR: window.transport}).items()}


def _painted_text(part):
    shown = [each for each in (part, *part.findChildren(QWidget)) if not each.visibleRegion().isEmpty()]
    return " ".join(
        mark.text
        for widget in shown
        for mark in painted_by(widget)
        if isinstance(mark, Lettering) and widget.visibleRegion().contains(mark.ink.center().toPoint())
    )


def tips_of(panel):
    """The tips that a pointer finds as it goes over a panel."""
    tips = set()
    for x, y in product(range(0, panel.width(), POINTER_STEP), range(0, panel.height(), POINTER_STEP)):
        if widget := panel.childAt(x, y):
            at = QPointF(widget.mapFrom(panel, QPoint(x, y)))
            move = QMouseEvent(
                QEvent.MouseMove, at, widget.mapToGlobal(at), Qt.NoButton, Qt.NoButton, Qt.NoModifier
            )
            QApplication.sendEvent(widget, move)
            tips.add(widget.toolTip() or widget.parentWidget().toolTip())
    return " ".join(QTextDocumentFragment.fromHtml(tip).toPlainText() for tip in sorted(tips))


class LessonWalk:
    """Does each task by its links and its solution. The run moves in jumps, so no stop depends on timing."""

    def __init__(self, student, name):
        self._student = student
        self._session = student.session
        self._session.play = self._note_play
        self._plays = False
        student.window.open(name)
        student.settle()
        card = student.window.panel("lesson")
        self._controller, self._page = card.controller, card.page
        self._lesson = self._controller.lesson

    def passages(self):
        """Yield each passage, with the window as it is while a student reads it."""
        for passage in self._take_the_lesson():
            for _ in range(3):  # layouts follow a drawing on later turns of the event loop
                self._student.wait(0)
                self._student.settle()
            yield passage

    def _take_the_lesson(self):
        plan = self._lesson.plan
        yield Passage("lesson", plan.text, plan.claims)
        for number, (task, view) in enumerate(zip(plan.tasks, self._page.tasks, strict=True)):
            place = f"task {number + 1}"
            assert view.body.isVisible(), f"{place} is not open when its turn comes"
            yield Passage(place, task.text, task.claims)
            if task.is_prediction:
                self._answer(number, task)
                yield Passage(f"{place}, then", task.then, task.claims)
            self._do(task)
            self._click(task.check, view)
            if task.check.answer is not None and not task.is_prediction:
                self._answer(number, task)
            assert view.heading.done, f"{place} is not ticked once it is done"
            result = f"{task.result} {task.written_answer}"
            worked = "" if task.is_prediction else task.written_answer
            yield Passage(f"{place}, at its tick", result, task.claims, worked)
            if self._plays and task.solution.update is None and self._play_to_the_end():
                yield Passage(f"{place}, at rest", result, task.claims, worked)
        yield Passage("closing", plan.closing, plan.claims)

    def _note_play(self):
        self._plays = True
        self._session.notice_posted.emit(None)

    def _answer(self, number, task):
        self._controller.answer(number, task.written_answer)
        self._student.settle()

    def _move(self, command):
        self._session.move(command)
        self._student.settle()

    def _play_to_the_end(self):
        """Returns whether the run had any further to go."""
        before = self._student.snapshot.update
        self._move(lambda run: run.stop or run.train())
        return self._student.snapshot.update != before

    def _do(self, task):
        student, check, solution = self._student, task.check.of_the_run, task.solution
        self._plays = False
        if student.snapshot.sealed and "held_out_accuracy" in check.above:
            student.click(student.window.panel("cross_validation").choose)
            return
        if solution.setup:
            self._controller.return_to(solution.setup)
        for link in task.links:
            self._controller.follow(link)
            student.settle()
        if changes := {**check.settings, **solution.settings}:
            self._move(lambda run: run.change(changes))
        if solution.values:
            self._move(lambda run: run.set_values([*map(int, solution.values)], [*solution.values.values()]))
        if solution.update is not None:
            self._move(lambda run: run.seek(solution.update))
        while TextLink("do", "step") in task.links and not holds(
            check, self._lesson, Situation(student.snapshot)
        ):
            student.trigger("step")
        if check.phase and not student.snapshot.place.reached(check.phase):
            self._session.go_to_phase(check.phase)
        elif not check.phase:
            self._move(lambda run: train_until(check, self._lesson, run, ignore_progress))
        student.settle()

    def _click(self, check, view):
        """Do what a check asks of the window, and no link does."""
        if check.selected == "row":
            self._session.follow(0)
        elif check.selected:
            parameters = iter(range(len(self._student.snapshot.values)))
            while not view.heading.done:
                self._session.select(next(parameters))
                self._student.settle()
        if check.finished == "failed_gradient_check":
            mistakes = self._student.window.panel("gradient_check").mistake
            self._student.choose(mistakes, mistakes.itemText(1))
        self._student.settle()
