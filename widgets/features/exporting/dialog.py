"""The dialog that chooses what to picture, how it looks, and in which format."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QImage, QPixmap
from PySide6.QtWidgets import QFormLayout, QLabel, QProgressBar

from simulator.base.errors import StudioError
from widgets.controls import STRETCH, Button, Choice, column, label, row
from widgets.controls.forms import Dialog
from widgets.controls.theme import restyle, theme
from widgets.features.exporting.animation import frame_cursors, frame_updates
from widgets.features.exporting.copying import copy, image_of_png, picture_on_screen
from widgets.features.exporting.figure_jobs import FigureJobs
from widgets.features.exporting.style_form import StyleForm
from widgets.figure_style import FigureStyle
from widgets.figures import PASS_GRAINS, Film, Picture, film_of
from widgets.panel.kinds import PANELS
from widgets.session.session import Notice
from widgets.window.file_dialogs import file_to_write
from widgets.window.window import Window

# suffix: (its name, the note under the preview)
FORMATS = {
    "png": ("PNG picture", "Twice as many pixels each way or, in a paper's units, 300 an inch."),
    "svg": ("SVG drawing", "Sharp at any size, and it needs no font."),
    "pdf": ("PDF drawing", "Sharp at any size, with its fonts inside. For LaTeX and for print."),
    "gif": ("GIF animation", "It loops, for slides. Your run stays where it is."),
}
SCREEN = "screen"  # the subject that is the user's own window, as it is
PREVIEW_SIZE = (440, 310)
PAUSE_MILLISECONDS = 300  # after a change and before its preview, so that typing a size draws only one

Request = tuple[str, FigureStyle]  # a subject, and its style


class PictureDialog(Dialog):
    """Previews a panel or the window, and copies or saves it as a picture or an animation."""

    def __init__(self, window: Window, stem: str, panel: str, kind: str, style: FigureStyle) -> None:
        """`stem` starts the suggested file name. The rest are preselected: `kind` is a key of `FORMATS`."""
        super().__init__(window, "Export a picture")
        self._window = window
        self._session = window.session
        self._stem = stem
        self._jobs = FigureJobs(window)
        self.last_style = style  # that could be drawn
        self._previewed: Request | None = None
        self._outcome: Picture | str = ""  # of that request: its picture, or why it has none
        self._pause = QTimer(self, singleShot=True, interval=PAUSE_MILLISECONDS)
        self._pause.timeout.connect(self._start_preview)
        self.subject = Choice("What to export", _subjects(window), lambda _: self._refresh())
        formats = [(text, key) for key, (text, _) in FORMATS.items()]
        self.format = Choice("Format", formats, lambda _: self._refresh())
        films = [
            ("The whole timeline", "timeline"),
            *((f"One pass, by {each}", each) for each in PASS_GRAINS),
        ]
        self.animate = Choice("What the animation shows", films, lambda _: self._refresh())
        self._form = QFormLayout()
        self._form.addRow(label("Show"), self.subject)
        self._form.addRow(label("Format"), self.format)
        self.style_form = StyleForm(self._form, self._refresh)
        self._form.addRow(label("Animate"), self.animate)
        self.preview = QLabel("Drawing…", alignment=Qt.AlignmentFlag.AlignCenter)
        self.preview.setAccessibleName("Preview")
        self.preview.setFixedSize(*PREVIEW_SIZE)
        self.preview.setStyleSheet(f"background: {theme.colours.well}; border-radius: 6px")
        self.note = label(role="small", wrap=True)
        self.note.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.note.setFixedHeight(theme.px(36))
        self.progress = QProgressBar(maximum=100, textVisible=False)
        self.copy = Button("Copy", self._copy, tip="Put it on the clipboard")
        self.save = Button("Save…", self._save, role="primary")
        self.save.setDefault(True)
        buttons = row(self.copy, self.progress, STRETCH, Button("Cancel", self.reject), self.save)
        layout = column(row(column(self._form, STRETCH), self.preview, spacing=16), self.note, buttons)
        layout.setSizeConstraint(layout.SizeConstraint.SetFixedSize)
        self.lay_out(layout)
        self.progress.hide()
        self.subject.show_value(panel)
        self.format.show_value(kind)
        self.style_form.show_style(style)
        self._session.pause()
        self._session.notice_posted.emit(None)
        self._session.notice_posted.connect(self._show_refusal)
        self._refresh()

    def _request(self) -> Request:
        """What the controls ask for. Raises a `StudioError` if it cannot be drawn."""
        if self.subject.value == SCREEN:
            return SCREEN, FigureStyle()
        self.last_style = self.style_form.style()
        return self.subject.value, self.last_style

    def _film(self) -> Film | None:
        """The animation that the controls ask for, if any. Raises a `StudioError` if there can be none."""
        view_state = self._session.view_state
        if self.format.value != "gif" or view_state is None:
            return None
        if self.subject.value == SCREEN:
            raise StudioError("To animate, choose a panel or the whole window.")
        film = film_of(self.animate.value)
        if film.grain:
            frame_cursors(view_state.model, film.grain)
        else:
            frame_updates(view_state.snapshot.end, film.frames)
        return film

    def _refresh(self) -> None:
        """Bring the note and the buttons up to date, and ask for a preview if this one is stale."""
        animated = self.format.value == "gif"
        self._form.setRowVisible(self.animate, animated)
        for control in self.style_form.controls:
            control.setEnabled(self.subject.value != SCREEN)
        problem = ""
        ready = False
        try:
            if self._request() != self._previewed:
                self._pause.start()
            elif isinstance(self._outcome, Picture):
                ready = True
            else:
                problem = self._outcome
            self._film()
        except StudioError as error:
            problem = str(error)
            ready = False
        if ready and isinstance(self._outcome, Picture):
            problem = self._outcome.note
        self.note.setText(problem or (FORMATS[self.format.value][1] if ready else "Drawing…"))
        restyle(self.note, "role", "bad" if problem else "small")
        self.copy.setEnabled(ready and not animated)
        self.save.setEnabled(ready)

    def _start_preview(self) -> None:
        """Draw what the controls ask for. If a preview is on its way, its arrival asks again."""
        try:
            request = self._request()
        except StudioError:
            return
        if self._jobs.busy or request == self._previewed:
            return
        arrived = partial(self._receive, request)
        if request[0] == SCREEN:
            self._jobs.follow(picture_on_screen(self._window, "", arrived))
        else:
            self._jobs.draw(*request, None, arrived, arrived)

    def _receive(self, request: Request, outcome: Picture | str) -> None:
        """Shrink a picture off the GUI thread, and then show it."""
        room = self.preview.size() * (0.96 * self.devicePixelRatioF())
        if isinstance(outcome, str):
            self._show(request, outcome, QImage())
            return
        shrinking = self._session.jobs.start(
            lambda job: image_of_png(outcome.png, room),
            partial(self._show, request, outcome),
        )
        self._jobs.follow(shrinking)

    def _show(self, request: Request, outcome: Picture | str, preview: QImage) -> None:
        self._previewed = request
        self._outcome = outcome
        preview.setDevicePixelRatio(self.devicePixelRatioF())
        self.preview.setPixmap(QPixmap.fromImage(preview))
        if isinstance(outcome, Picture):
            self.style_form.show_drawn_size(outcome.size)
        self._refresh()

    def _copy(self) -> None:
        if isinstance(self._outcome, Picture):
            copy(self._window, self._outcome, self.format.value)
            self.accept()

    def _save(self) -> None:
        """Ask where to save. A name with another of the formats' suffixes gets that format."""
        kind = self.format.value
        subject = "window" if self.subject.value == SCREEN else self.subject.value
        others = [f".{each}" for each in FORMATS if each != "gif"] if kind != "gif" else []
        name = f"{self._stem}-{subject}.{kind}"
        path = file_to_write(self, "Export a picture", FORMATS[kind][0], name, other_suffixes=others)
        if path is None or not isinstance(self._outcome, Picture):
            return
        if film := self._film():
            self._start_filming(path, film)
        else:
            self._write(path, self._outcome)

    def _show_refusal(self, notice: Notice | None) -> None:
        """Repeat an error, such as a refused file name, since the dialog may cover the banner."""
        if notice and notice.error:
            self.note.setText(notice.text)
            restyle(self.note, "role", "bad")

    def _start_filming(self, path: Path, film: Film) -> None:
        for control in (self.subject, self.format, self.animate, self.save, *self.style_form.controls):
            control.setEnabled(False)
        self.note.setText("Drawing the frames…")
        self.progress.show()
        self._session.jobs.polled.connect(self._show_progress)
        self._jobs.draw(*self._request(), film, partial(self._write, path), self._give_up)

    def _show_progress(self) -> None:
        self.progress.setValue(max(self.progress.value(), round(100 * self._jobs.share)))

    def _give_up(self, message: str) -> None:
        self._session.show_error(message)
        self.reject()

    def _write(self, path: Path, picture: Picture) -> None:
        """Start writing off the GUI thread, and close the dialog."""
        session = self._session
        message = f"Wrote {path.name}. {picture.note}".strip()
        session.jobs.start(
            lambda job: picture.save(path), lambda _: session.notify(message), title=f"Writing {path.name}"
        )
        self.accept()

    def done(self, result: int) -> None:
        """However the dialog closes, stop drawing."""
        self._pause.stop()
        self._jobs.close()
        super().done(result)


def _subjects(window: Window) -> list[tuple[str, str]]:
    """The titles and names of all that can be pictured. A lesson's page is only in the user's own window."""
    view_state = window.session.view_state
    panels = [
        (PANELS[name].title_for(view_state.model), name)
        for name in window.workspace.applicable()
        if view_state and name != "lesson"
    ]
    return [("The window, as on screen", SCREEN), ("The whole window", "window"), *sorted(panels)]
