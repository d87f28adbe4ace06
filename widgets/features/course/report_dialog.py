"""Asking a student for their name, and saving their report of the open lesson."""

from pathlib import Path

from simulator.lessons.lesson import Lesson
from simulator.storage.atomic import write_atomically
from widgets.controls import STRETCH, Button, column, label, row
from widgets.controls.forms import Dialog, entry
from widgets.controls.preferences import preferences
from widgets.controls.theme import restyle
from widgets.features.course.controller import ALWAYS_SHOWN, LessonController
from widgets.features.course.report import WRITE_REPORT
from widgets.features.exporting.figure_jobs import FigureJobs
from widgets.figure_style import FigureStyle
from widgets.figures import Picture
from widgets.window.file_dialogs import file_to_write

_NAME = "student_name"  # in the preferences


class ReportDialog(Dialog):
    """Takes a name, draws the panels that are in front, and writes the PDF."""

    def __init__(self, controller: LessonController, lesson: Lesson) -> None:
        window = controller.window
        super().__init__(window, "Save a report")
        self._controller = controller
        self._lesson = lesson
        self._session = window.session
        self._session.pause()
        self._panels = [
            each.name for each in window.workspace.visible_panels() if each.name not in ALWAYS_SHOWN
        ]
        self._figures = FigureJobs(window)
        self.name = entry("Your name", "It heads the report", str(preferences().value(_NAME, "")))
        self.name.setMaxLength(200)
        self.name.returnPressed.connect(self._begin)
        self.status = label(wrap=True)
        self.save = Button("Save as PDF…", self._begin, role="primary")
        about = "The report has each task, every answer that you gave, and the figures that are on screen."
        buttons = row(STRETCH, Button("Cancel", self.reject), self.save)
        parts = (label(about, wrap=True), row(label("Your name"), self.name), self.status, STRETCH, buttons)
        self.lay_out(column(*parts, spacing=10), (440, 190))

    def _begin(self) -> None:
        if not self.save.isEnabled():
            return
        if not self.name.text().strip():
            self._fail("Type your name first.")
        elif path := file_to_write(
            self, "Save the report", "PDF", f"{Path(self._lesson.name).stem}-report.pdf"
        ):
            preferences().setValue(_NAME, self.name.text().strip())
            self.save.setEnabled(False)
            restyle(self.status, "role", "muted")
            self._draw(path, [])

    def _draw(self, path: Path, drawn: list[Picture]) -> None:
        """Draw the next figure or, once all are `drawn`, write the file."""
        if len(drawn) == len(self._panels):
            self._write(path, drawn)
            return
        self.status.setText(f"Drawing figure {len(drawn) + 1} of {len(self._panels)}…")
        self._figures.draw(
            self._panels[len(drawn)],
            FigureStyle(),  # with no size, the panel gets all the room that it needs
            None,
            lambda picture: self._draw(path, [*drawn, picture]),
            self._fail,
        )

    def _write(self, path: Path, figures: list[Picture]) -> None:
        student = self.name.text().strip()
        records = [record.model_copy(deep=True) for record in self._controller.records]
        shown = self._session.view_state
        moment = f"update {shown.snapshot.update if shown else 0:,}"

        def finish(_: None) -> None:
            self._session.notify(f"Wrote {path.name}.")
            self.accept()

        def save(pdf: bytes) -> None:
            saving = self._session.jobs.start(
                lambda job: write_atomically(path, pdf), finish, failed=self._fail
            )
            self._figures.follow(saving)

        contents = (self._lesson.plan, student, records, self._controller.retired_ticks, moment, figures)
        self._figures.call(WRITE_REPORT, *contents, done=save, failed=self._fail)

    def _fail(self, message: str) -> None:
        restyle(self.status, "role", "bad")
        self.status.setText(message)
        self.save.setEnabled(True)

    def done(self, result: int) -> None:
        self._figures.close()
        super().done(result)
