"""The Course menu: picking, turning, leaving and writing lessons."""

import math

from simulator.lessons.course import contents
from simulator.lessons.lesson import Lesson, LessonPace, Plan
from widgets.controls.actions import Action
from widgets.features.course.controller import ALWAYS_SHOWN, LessonController
from widgets.session.in_parts import InParts, start_in_parts
from widgets.window.file_dialogs import Answer, ask
from widgets.window.window import Window


def install(window: Window) -> LessonController:
    """Add the Course menu, and return the controller that opens lessons."""
    controller = LessonController(window)
    actions = window.action_table
    session = window.session
    window.workspace.pass_to("lesson", controller)
    controller.changed.connect(actions.refresh)

    def in_a_lesson() -> bool:
        return controller.lesson is not None

    def open_gallery() -> InParts[None]:
        from widgets.features.course.gallery import Gallery

        contents()  # the first time, this reads every lesson
        yield
        gallery = Gallery(window, controller.lesson.name if controller.lesson else None)
        gallery.chosen.connect(window.open)
        yield
        gallery.open()

    def browse() -> None:
        start_in_parts(session.jobs, open_gallery(), lambda _: None, None)

    def explain() -> None:
        from widgets.features.course.why_dialog import WhyDialog

        if controller.lesson and (plan := controller.lesson.plan).why:
            session.pause()
            WhyDialog(window, plan.title, plan.why, controller.open_prediction is not None).open()

    def save_report() -> None:
        from widgets.features.course.report_dialog import ReportDialog

        if controller.lesson:
            ReportDialog(controller, controller.lesson).open()

    def edit(lesson: Lesson) -> None:
        from widgets.features.course.editor import LessonEditor

        editor = LessonEditor(window, session, lesson)
        editor.saved.connect(announce)
        editor.open()

    def announce(path: str) -> None:
        session.notify(f"The lesson is saved as {path}.", ("Open it", lambda: window.open(path)))

    def write_new() -> None:
        """Open the editor on a new lesson with the present run, panels and pace."""
        from simulator.lessons.drafting import draft
        from widgets.features.course.editor import NEW_TASK

        if session.view_state:
            front = [panel.name for panel in window.workspace.visible_panels()]
            panels = [
                name
                for name in dict.fromkeys([*front, *window.workspace.offered()])
                if name not in ALWAYS_SHOWN
            ]
            pace = LessonPace(
                grain=session.pace.grain, rate="full" if math.isinf(session.pace.rate) else session.pace.rate
            )
            plan = Plan(title="My lesson", panels=tuple(panels), pace=pace, tasks=(NEW_TASK,))
            snapshot = session.view_state.snapshot
            session.jobs.start(lambda job: draft(snapshot, plan), edit)

    def forget() -> None:
        answers = {Answer.Yes: "Reset", Answer.Cancel: "Cancel"}
        question = (
            "Reset progress",
            "Forget every tick and answer in every lesson?",
            "This cannot be undone.",
        )
        if ask(window, *question, answers, Answer.Cancel) == Answer.Yes:
            controller.forget_progress()

    actions.add(
        Action("gallery", "Course", "All lessons…", browse, "Ctrl+L", "Pick a lesson from the gallery"),
        Action(
            "resume_course",
            "Course",
            "Continue the course",
            controller.resume,
            tip="The first unfinished lesson",
        ),
    )
    actions.add(
        Action(
            "next_lesson",
            "Course",
            "Next lesson",
            lambda: controller.turn(+1),
            "Ctrl+PgDown",
            enabled=lambda: bool(controller.neighbour(+1)),
        ),
        Action(
            "previous_lesson",
            "Course",
            "Previous lesson",
            lambda: controller.turn(-1),
            "Ctrl+PgUp",
            enabled=lambda: bool(controller.neighbour(-1)),
        ),
        Action(
            "restart_lesson",
            "Course",
            "Start this lesson again",
            controller.start_again,
            tip="Its first settings, with no task ticked",
            enabled=in_a_lesson,
        ),
        Action(
            "leave_lesson",
            "Course",
            "Leave the lesson",
            controller.leave,
            tip="Keep the run, with every panel and setting",
            enabled=in_a_lesson,
        ),
    )
    actions.add(
        Action(
            "why",
            "Course",
            "Why it works…",
            explain,
            tip="This lesson's idea and its derivation",
            enabled=lambda: bool(controller.lesson and controller.lesson.plan.why),
        ),
        Action(
            "lesson_report",
            "Course",
            "Save a report…",
            save_report,
            tip="Your name, answers and figures, as a PDF",
            enabled=in_a_lesson,
        ),
    )
    actions.add(
        Action(
            "save_lesson",
            "Course",
            "Save this set-up as a lesson…",
            write_new,
            tip="Write its text and tasks, and hand out one file",
        ),
        Action(
            "edit_lesson",
            "Course",
            "Edit a copy of this lesson…",
            lambda: edit(controller.lesson) if controller.lesson else None,
            enabled=in_a_lesson,
        ),
    )
    actions.add(Action("reset_progress", "Course", "Reset progress…", forget))
    return controller
