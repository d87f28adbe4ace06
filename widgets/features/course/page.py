"""A lesson as it is read: its text, then its tasks, which open one after another."""

from functools import partial

from PySide6.QtCore import QPoint, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QAbstractButton, QFrame, QLineEdit, QScrollArea, QWidget

from simulator.base.errors import StudioError
from simulator.lessons import course
from simulator.lessons.checks import has_strayed
from simulator.lessons.lesson import START, LessonTask, Plan
from simulator.lessons.markup import TextLink, spans
from simulator.training.snapshot import Snapshot
from widgets.controls import STRETCH, Button, column, holder, label, row
from widgets.controls.theme import restyle, theme
from widgets.features.course.controller import LessonController
from widgets.features.course.prose import Prose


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
        self.setAccessibleName(f"{task.kind.capitalize()}: {task.title}")
        self._title = label(task.title, wrap=True)
        self._line = row(self._title, label(task.kind.capitalize(), "small"))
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

    answered = Signal(int)  # the task's index

    def __init__(self, controller: LessonController, number: int, task: LessonTask) -> None:
        super().__init__()
        self._controller = controller
        self._number = number
        self._task = task
        self.heading = Heading(task)
        self.text = Prose(f"{task.title}: task", task.text)
        self.hint = Prose(f"{task.title}: hint", task.hint)
        self.result = Prose(f"{task.title}: result", task.result)
        for prose in (self.text, self.hint, self.result):
            prose.followed.connect(controller.follow)
        self.choices = [
            Button(text.replace("&", "&&"), partial(self._answer, text)) for text in task.check.choices
        ]
        self.line = QLineEdit(placeholderText="Your answer")
        self.line.setAccessibleName(f"Your answer to: {task.title}")
        self.line.returnPressed.connect(self._answer_typed)
        self.typing = holder(row(self.line, Button("Check", self._answer_typed, tip="Check your answer")))
        self.verdict = label(wrap=True)
        self.back = Button(
            "Back to this task's run",
            partial(controller.return_to, task.check.setup or START),
            icon="reset",
            tip="The run is no longer the one that this task is about. Undo brings yours back.",
        )
        self.back.hide()
        # A task that links to its own set-up needs no other way there.
        self._links_to_setup = TextLink("try", task.check.setup or START) in [
            each.link for each in spans(task.text)
        ]
        parts = (self.text, self.back, *self.choices, self.typing, self.verdict, self.hint, self.result)
        self.body = holder(column(*parts, spacing=4))
        layout = column(self.heading, self.body, spacing=4)
        layout.setContentsMargins(6, 5, 6, 5)
        self.setLayout(layout)
        self.heading.clicked.connect(lambda: self.body.setVisible(self.body.isHidden()))
        self.text.setHidden(not task.text)
        self.verdict.hide()
        self.hint.hide()

    def show_state(self, done: bool, current: bool) -> None:
        check = self._task.check
        self.heading.show_state(done, current)
        restyle(self, "role", "well" if current else "")
        restyle(self.text, "role", "muted" if done else "")
        self.body.setVisible(done or current)
        self.result.setVisible(done and bool(self._task.result))
        self.typing.setVisible(not done and check.answer is not None and not check.choices)
        for choice in self.choices:
            choice.setVisible(not done)
        if done and check.answer is not None:
            self._show_verdict(f"Right: {self._task.written_answer}", True)

    def show_way_back(self, snapshot: Snapshot) -> None:
        """Offer to restart the task's set-up, if the run can no longer lead to its tick."""
        lesson = self._controller.lesson
        wanted = self.heading.current and not self._links_to_setup
        self.back.setVisible(bool(wanted and lesson and has_strayed(self._task.check, lesson, snapshot)))

    def _answer_typed(self) -> None:
        self._answer(self.line.text())

    def _answer(self, text: str) -> None:
        try:
            right = self._controller.answer(self._number, text)
        except StudioError as error:
            self._show_verdict(str(error), False)
            return
        self.answered.emit(self._number)
        if right:
            self.line.clearFocus()  # Space and the arrows belong to the run again
        if not self.heading.done:
            self._show_verdict(
                "Right. Now do the rest of the task." if right else "Not quite. Have another go.", right
            )

    def _show_verdict(self, text: str, good: bool) -> None:
        self.verdict.setText(text)
        restyle(self.verdict, "role", "good" if good else "bad")
        self.verdict.show()
        self.hint.setVisible(not good and bool(self._task.hint))


class LessonPage(QScrollArea):
    """A lesson's title, text, tasks and closing words, which scroll to keep up with the student."""

    def __init__(self, controller: LessonController, plan: Plan) -> None:
        super().__init__(widgetResizable=True)
        self._controller = controller
        self.text = Prose("The lesson", plan.text)
        self.closing = Prose("In closing", plan.closing)
        self.text.followed.connect(controller.follow)
        self.closing.followed.connect(controller.follow)
        self.tasks = [TaskView(controller, number, task) for number, task in enumerate(plan.tasks)]
        if following := controller.neighbour(+1):
            title = next(entry.title for entry in course.contents() if entry.name == following)
            self.onward = Button("Next lesson", partial(controller.turn, +1), role="primary", tip=title)
        else:
            self.onward = Button(
                "Explore on your own", controller.leave, role="primary", tip="Leave the lesson"
            )
        self.ending = holder(column(self.closing, self.onward, spacing=8))
        tasks = column(*self.tasks, spacing=2)
        layout = column(
            label(plan.title, "title", wrap=True), self.text, tasks, self.ending, STRETCH, spacing=7
        )
        layout.setContentsMargins(0, 0, 4, 0)
        content = holder(layout)
        content.setMinimumWidth(1)  # a long word is cut off, and does not widen every line
        self.setWidget(content)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.closing.setHidden(not plan.closing)
        self._newest: QWidget | None = None  # the task to keep in view, until the student scrolls
        self._scroll_timer = QTimer(self, singleShot=True, interval=0)
        self._scroll_timer.timeout.connect(self._scroll)
        # A passage only knows its height once it is laid out, so scroll again when the range changes.
        self.verticalScrollBar().rangeChanged.connect(lambda: self._scroll_timer.start())
        self.verticalScrollBar().actionTriggered.connect(self._stop_following)
        for view in self.tasks:
            view.answered.connect(self._keep_in_view)
            view.heading.pressed.connect(self._stop_following)
        self._show_states()

    def _show_states(self) -> None:
        left = [view for number, view in enumerate(self.tasks) if number not in self._controller.done]
        for view in self.tasks:
            view.show_state(done=view not in left, current=view in left[:1])
        self.ending.setVisible(not left)
        self._next: QWidget = left[0] if left else self.ending

    def show_tick(self, number: int) -> None:
        self._show_states()
        self._keep_in_view(number)

    def show_way_back(self, snapshot: Snapshot) -> None:
        for view in self.tasks:
            view.show_way_back(snapshot)

    def _keep_in_view(self, number: int) -> None:
        self._newest = self.tasks[number]
        self._scroll_timer.start()

    def _stop_following(self) -> None:
        self._newest = None

    def _scroll(self) -> None:
        """Show what comes next, as far as that leaves the newest task in view."""
        if self._newest and (content := self.widget()):
            newest, following = (each.mapTo(content, QPoint()).y() for each in (self._newest, self._next))
            bottom = max(following + self._next.height(), newest + self._newest.height()) + theme.px(26)
            bar = self.verticalScrollBar()
            bar.setValue(min(newest, max(bar.value(), bottom - self.viewport().height())))
