"""The open lesson or, with none open, a way into the course."""

from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from simulator.lessons import course
from widgets.controls import STRETCH, Button, column, holder, label, row
from widgets.features.course import progress
from widgets.features.course.controller import LessonController
from widgets.panel import Panel
from widgets.session.session import Session
from widgets.session.view_state import ViewState

if TYPE_CHECKING:
    from widgets.features.course.page import LessonPage


class LessonPanel(Panel):
    """Shows the open lesson's page or, with none open, an invitation to the course."""

    name = "lesson"

    def __init__(self, session: Session, controller: LessonController) -> None:
        super().__init__(session)
        self.controller = controller
        actions = controller.window.action_table
        self.page: LessonPage | None = None
        self.welcome = label(wrap=True)
        self.begin = Button("", controller.resume, tip="Open the first lesson that you have not finished")
        self.browse = Button("Gallery", actions["gallery"].trigger, tip="Pick any lesson")
        buttons = row(self.begin, self.browse)
        buttons.setStretch(0, 1)
        tip = "Type in a network from a book or from homework, and see it solved"
        self.exercise = Button("Type an exercise", lambda: actions["new_exercise"].trigger(), tip=tip)
        self.invitation = holder(column(self.welcome, buttons, self.exercise, STRETCH, spacing=4))
        self.place = Button("", actions["gallery"].trigger, role="quiet", tip="Pick another lesson")
        self.back = Button("", lambda: controller.turn(-1), role="quiet", icon="left", tip="Previous lesson")
        self.forward = Button("", lambda: controller.turn(+1), role="quiet", icon="right", tip="Next lesson")
        self.leave = Button(
            "", controller.leave, role="quiet", icon="close", tip="Leave the lesson, and keep the run"
        )
        self._controls: tuple[QWidget, ...] = (self.back, self.place, self.forward, self.leave)
        for control in self._controls:
            self.corner.addWidget(control)
        self._column = column(self.invitation)
        self.setLayout(self._column)
        controller.changed.connect(self._drop_page)
        self._page_outdated = False
        self._build_page()

    def _drop_page(self) -> None:
        """Remove the page, and leave the next one to `draw`.

        Opening a lesson rearranges the whole window; building its page at the same time would freeze it.
        """
        self._page_outdated = True
        if self.page:
            self.controller.progressed.disconnect(self.page.show_progress)
            self.controller.judged.disconnect(self.page.follow_run)
            self.page.hide()
            self.page.deleteLater()
        self.page = None
        self.refresh()

    def draw(self, view_state: ViewState, prepared: None) -> None:
        if self._page_outdated:
            self._page_outdated = False
            self._build_page()

    def _build_page(self) -> None:
        """Show the open lesson's page, or word the invitation to suit the student's progress."""
        lesson = self.controller.lesson
        names = course.names()
        self.invitation.setVisible(lesson is None)
        for control in self._controls:
            control.setVisible(lesson is not None)
        if lesson:
            from widgets.features.course.page import LessonPage  # for a quick launch

            self.page = LessonPage(self.controller, lesson.plan)
            self.controller.progressed.connect(self.page.show_progress)
            self.controller.judged.connect(self.page.follow_run)
            self._column.addWidget(self.page)
            path = course.group_of(lesson.name) if lesson.name in names else []
            self.place.setText(f"{path.index(lesson.name) + 1} of {len(path)}" if path else "Gallery")
            self.back.setEnabled(self.controller.neighbour(-1) is not None)
            self.forward.setEnabled(self.controller.neighbour(+1) is not None)
        elif progress.has_begun():
            upcoming = progress.first_unfinished()
            self.welcome.setText(
                f"Next: {upcoming.title}" if upcoming else "You have finished the course. Well done!"
            )
            self.begin.setText("Continue" if upcoming else "Read it again")
        else:
            core = course.groups()[course.CORE]
            self.welcome.setText(f"See how neural networks learn, in {len(core)} short, hands-on lessons.")
            self.begin.setText("Start the course")
        self.begin.setAccessibleName(self.begin.text())
