"""A lesson as it is read: its text, then its tasks, which open one after another."""

from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtWidgets import QScrollArea, QWidget

from simulator.lessons import course
from simulator.lessons.lesson import Plan
from simulator.training.snapshot import Snapshot
from widgets.controls import STRETCH, Button, column, holder, label
from widgets.controls.theme import theme
from widgets.features.course.controller import LessonController
from widgets.features.course.glossary_view import prose_with_terms
from widgets.features.course.task_view import TaskView


class LessonPage(QScrollArea):
    """A lesson's title, text, tasks and closing words, which scroll to keep up with the student."""

    def __init__(self, controller: LessonController, plan: Plan) -> None:
        super().__init__(widgetResizable=True)
        self._controller = controller
        actions = controller.window.action_table
        met: set[str] = set()
        self.text = prose_with_terms("The lesson", plan.text, met)
        self.why = Button(
            "Why it works", actions["why"].trigger, tip="The idea and its derivation, on one page"
        )
        self.tasks = [TaskView(controller, number, task, met) for number, task in enumerate(plan.tasks)]
        self.closing = prose_with_terms("In closing", plan.closing, met)
        self.text.followed.connect(controller.follow)
        self.closing.followed.connect(controller.follow)
        if following := controller.neighbour(+1):
            title = course.title_of(following)
            self.onward = Button("Next lesson", controller.go_on, role="primary", tip=title)
        elif controller.lesson and controller.lesson.name in course.names():
            tip = "This path ends here. The gallery has the others."
            self.onward = Button("Choose a branch", actions["gallery"].trigger, role="primary", tip=tip)
        else:
            self.onward = Button(
                "Explore on your own", controller.leave, role="primary", tip="Leave the lesson"
            )
        self.report = Button("Save a report…", actions["lesson_report"].trigger, tip="Your answers, as a PDF")
        self.ending = holder(column(self.closing, self.onward, self.report, spacing=8))
        self.retired_ticks = label(controller.retired_ticks, "muted", wrap=True)
        tasks = column(*self.tasks, self.retired_ticks, spacing=2)
        layout = column(
            label(plan.title, "title", wrap=True), self.text, self.why, tasks, self.ending, STRETCH, spacing=7
        )
        layout.setContentsMargins(0, 0, 4, 0)
        content = holder(layout)
        content.setMinimumWidth(1)  # a long word is cut off, and does not widen every line
        self.setWidget(content)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.why.setHidden(plan.why is None)
        self.retired_ticks.setHidden(not controller.retired_ticks)
        self.closing.setHidden(not plan.closing)
        self._newest: QWidget | None = None  # the task to keep in view, until the student scrolls
        self._scroll_timer = QTimer(self, singleShot=True, interval=0)
        self._scroll_timer.timeout.connect(self._scroll)
        # A passage only knows its height once it is laid out, so scroll again when the range changes.
        self.verticalScrollBar().rangeChanged.connect(lambda: self._scroll_timer.start())
        self.verticalScrollBar().actionTriggered.connect(self._stop_following)
        for view in self.tasks:
            view.heading.pressed.connect(self._stop_following)
        self._show_states(None)
        if any(record.done or record.marked or record.committed for record in controller.records):
            self._keep_in_view(self._next)

    def _show_states(self, newest: int | None) -> None:
        records = self._controller.records
        left = [view for view, record in zip(self.tasks, records, strict=True) if not record.done]
        for number, view in enumerate(self.tasks):
            view.show_state(current=view in left[:1], newest=number == newest)
        self.ending.setVisible(not left)
        self._next: QWidget = left[0] if left else self.ending

    def show_progress(self, number: int) -> None:
        self._show_states(number)
        view = self.tasks[number]
        self._keep_in_view(self._next if view.body.isHidden() else view)

    def follow_run(self, snapshot: Snapshot) -> None:
        for view in self.tasks:
            view.follow_run(snapshot)

    def _keep_in_view(self, part: QWidget) -> None:
        self._newest = part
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
