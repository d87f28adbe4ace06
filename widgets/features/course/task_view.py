"""One task of the open lesson: its tick, its words, and the ways to answer it."""

from functools import partial

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QAbstractButton, QFrame, QLineEdit

from simulator.base.errors import StudioError
from simulator.lessons.checks import has_strayed, is_setup
from simulator.lessons.lesson import START, LessonTask
from simulator.lessons.markup import TextLink
from simulator.training.snapshot import Snapshot
from widgets.controls import Button, column, holder, label, row
from widgets.controls.theme import restyle, theme
from widgets.features.course.controller import LessonController
from widgets.features.course.glossary_view import prose_with_terms


def paint_tick(painter: QPainter, box: QRectF, done: bool, current: bool = False) -> None:
    """Draw a task's circle: ticked if it is done, and highlighted if it is the current one."""
    colours = theme.colours
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    undone = colours.violet if current else colours.faint
    painter.setPen(QPen(QColor(colours.good if done else undone), 1.5))
    painter.setBrush(QColor(colours.good) if done else Qt.BrushStyle.NoBrush)
    painter.drawEllipse(box)
    if done:
        theme.icon("check", inverse=True).paint(painter, box.toRect())


class Heading(QAbstractButton):
    """A task's tick, title and kind. Clicking it folds or unfolds the task."""

    def __init__(self, task: LessonTask) -> None:
        super().__init__()
        self.done = self.current = False
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAccessibleName(f"{task.kind_in_words}: {task.title}")
        self._title = label(task.title, wrap=True)
        self._line = row(self._title, label(task.kind_in_words, "small"))
        self._line.setStretch(0, 1)
        self.setLayout(self._line)
        theme.changed.connect(self._indent)
        self._indent()

    def _indent(self) -> None:
        self._line.setContentsMargins(theme.px(22), 1, 0, 1)

    def show_state(self, done: bool, current: bool) -> None:
        self.done, self.current = done, current
        self.setAccessibleDescription("Done" if done else "Not done yet")
        self._title.setStyleSheet("font-weight: 600" if done or current else "")
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        side = theme.px(13)
        with QPainter(self) as painter:
            box = QRectF(1, (self.height() - side) / 2, side, side)
            paint_tick(painter, box, self.done, self.current or self.hasFocus())


class TaskView(QFrame):
    """One task: its heading, text, ways to answer, and hint or result."""

    def __init__(self, controller: LessonController, number: int, task: LessonTask, met: set[str]) -> None:
        """`met` holds the terms that earlier passages have linked."""
        super().__init__()
        self._controller = controller
        self._number = number
        self._task = task
        self._record = controller.records[number]
        self._ticked_at: Snapshot | None = None  # while its result is open because it was just ticked
        self.heading = Heading(task)
        self.text = prose_with_terms(f"{task.title}: task", task.text, met)
        self.then = prose_with_terms(f"{task.title}: the experiment", task.then, met)
        self.hint = prose_with_terms(f"{task.title}: hint", task.hint, set(met))  # it may never be seen
        self.result = prose_with_terms(f"{task.title}: result", task.result, met)
        for prose in (self.text, self.then, self.hint, self.result):
            prose.followed.connect(controller.follow)
        self.choices = [
            Button(text.replace("&", "&&"), partial(self._answer, text)) for text in task.check.choices
        ]
        self.line = QLineEdit(placeholderText="Your prediction" if task.is_prediction else "Your answer")
        self.line.setMaxLength(200)
        if isinstance(task.check.answer, float):
            self.line.setToolTip("A number, or arithmetic such as 3/8 or ln(2)")
        self.line.setAccessibleName(f"Your answer to: {task.title}")
        self.line.returnPressed.connect(self._answer_typed)
        self.submit = Button("Check", self._answer_typed, tip="Give this answer")
        self.typing = holder(row(self.line, self.submit))
        self.ask_for_hint = Button("Give me a hint", self._show_hint, role="quiet")
        self.verdict = label(wrap=True)
        self.held_back = label("Finish the prediction above first.", "muted", wrap=True)
        self.back = Button(
            "Back to this task's run",
            partial(controller.return_to, task.check.setup or START),
            icon="reset",
            tip="The run is no longer the one that this task is about. Undo brings yours back.",
        )
        # A task that links to its own set-up needs no other way there.
        self._links_to_setup = TextLink("try", task.check.setup or START) in task.links
        answering = (*self.choices, self.typing, self.verdict, self.then, self.ask_for_hint, self.hint)
        self.body = holder(column(self.text, self.back, *answering, self.result, spacing=4))
        layout = column(self.heading, self.held_back, self.body, spacing=4)
        layout.setContentsMargins(6, 5, 6, 5)
        self.setLayout(layout)
        self.heading.clicked.connect(self._fold_or_unfold)
        self.text.setHidden(not task.text)
        self.back.hide()

    @property
    def _follows_open_prediction(self) -> bool:
        prediction = self._controller.open_prediction
        return prediction is not None and prediction < self._number

    def _fold_or_unfold(self) -> None:
        part = self.held_back if self._follows_open_prediction else self.body
        part.setVisible(part.isHidden())
        self._ticked_at = None

    def show_state(self, current: bool, newest: bool) -> None:
        """Show the task's record. It is unfolded if it is the current one, or the `newest` to have moved."""
        task, record = self._task, self._record
        self.heading.show_state(record.done, current)
        restyle(self, "role", "well" if current else "")
        restyle(self.text, "role", "muted" if record.done else "")
        self.held_back.hide()
        self.body.setVisible(current or (newest and not self._follows_open_prediction))
        shown = self._controller.window.session.view_state
        self._ticked_at = shown.snapshot if shown and newest and record.done else None
        self.result.setVisible(record.done and bool(task.result))
        is_right = record.verdict is not None and record.verdict.right
        asks = task.check.answer is not None and not (record.done or record.committed or is_right)
        self.typing.setVisible(asks and not task.check.choices)
        self.submit.setText("Commit" if task.is_prediction and not record.marked else "Check")
        for choice in self.choices:
            choice.setVisible(asks)
        self.then.setVisible(bool(task.then) and not (asks or record.done))
        self._show_verdict(*self._verdict())
        wrong = record.verdict.text if asks and record.verdict else None
        hint = "" if wrong is None else task.hints.get(wrong, task.hint)
        self.hint.setVisible(bool(hint))
        self.hint.show_text(hint)
        # A task with no question has no wrong answer to bring its hint.
        self.ask_for_hint.setVisible(bool(task.hint) and task.check.answer is None and not record.done)

    def _show_hint(self) -> None:
        self.ask_for_hint.hide()
        self.hint.show_text(self._task.hint)
        self.hint.show()

    def _verdict(self) -> tuple[str, str]:
        """What to say of the student's answer, and the role of its label."""
        task, record = self._task, self._record
        if record.done and task.check.answer is not None:
            return f"Right: {task.written_answer}", "good"
        if record.committed:
            waiting = "" if task.then else " It is marked once the experiment has run."
            return f"You predict: {record.committed.text}.{waiting}", ""
        if record.verdict is None:
            return "", ""
        if record.verdict.right:
            return "Right. Now do the rest of the task.", "good"
        return f"You said: {record.verdict.text}. Not quite. Have another go.", "bad"

    def follow_run(self, snapshot: Snapshot) -> None:
        """Fold a result that is no longer about the run on screen, and offer a strayed run the way back."""
        lesson, check = self._controller.lesson, self._task.check
        if lesson is None:
            return
        if self._ticked_at and (
            (snapshot.update < self._ticked_at.update and not check.below)
            or not (check.setup is None or is_setup(snapshot, lesson.variant(check.setup)))
        ):
            self._ticked_at = None
            self.body.hide()
        wanted = self.heading.current and not self._links_to_setup
        self.back.setVisible(wanted and has_strayed(check, lesson, snapshot))

    def _answer_typed(self) -> None:
        self._answer(self.line.text())

    def _answer(self, text: str) -> None:
        try:
            self._controller.answer(self._number, text)
        except StudioError as error:
            self._show_verdict(str(error), "bad")
        if self.typing.isHidden() and (focus := self.window().focusWidget()):
            focus.clearFocus()  # Space and the arrows belong to the run again

    def _show_verdict(self, text: str, role: str) -> None:
        self.verdict.setText(text)
        restyle(self.verdict, "role", role)
        self.verdict.setVisible(bool(text))
