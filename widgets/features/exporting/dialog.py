"""The dialog that chooses what to picture, and in which format."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QMimeData, Qt
from PySide6.QtGui import QCursor, QGuiApplication, QImage, QPixmap
from PySide6.QtWidgets import QApplication, QCheckBox, QFormLayout, QLabel, QProgressBar

from widgets.controls import STRETCH, Button, Choice, column, label, row
from widgets.controls.forms import Dialog
from widgets.controls.theme import theme
from widgets.features.exporting.animation import Recording, once_drawn, write_gif
from widgets.features.exporting.capture import WidgetCapture, bring_into_view, write_picture
from widgets.session.jobs import Job
from widgets.window.file_dialogs import file_to_write
from widgets.window.window import Window

# suffix: (its name, the note under the preview)
FORMATS = {
    "png": ("PNG picture", "Twice as sharp as the screen."),
    "svg": ("SVG drawing", "Lines, points and text stay sharp at any size."),
    "gif": ("GIF animation", "The whole timeline in up to 8 seconds, for slides."),
}


class PictureDialog(Dialog):
    """Previews a panel or the window, and copies or saves it as a picture or an animation."""

    def __init__(self, window: Window, stem: str, panel: str, kind: str) -> None:
        """`stem` starts the suggested file name. `panel` and `kind`, a key of `FORMATS`, are preselected."""
        super().__init__(window, "Export a picture")
        self._ready = False  # whether the window shows the subject yet
        self._window = window
        self._session = window.session
        self._stem = stem
        self._recording: Recording | None = None
        view_state = window.session.view_state
        titles = {
            name: window.workspace.kinds[name].title_for(view_state.model)
            for name in window.workspace.applicable()
            if view_state
        }
        panels = sorted((title, name) for name, title in titles.items())
        self.subject = Choice(
            "What to export", [("The whole window", ""), *panels], lambda _: self._show_subject()
        )
        self.format = Choice(
            "Format", [(text, key) for key, (text, _) in FORMATS.items()], lambda _: self._refresh_controls()
        )
        self.subject.show_value(panel)
        self.format.show_value(kind)
        self._maximized = window.workspace.maximized
        self.large = QCheckBox("As large as the window")
        self.large.setChecked(self._maximized is not None)
        self.large.setToolTip("Give the panel all of the window's room first")
        self.large.toggled.connect(self._show_subject)
        self.preview = QLabel(alignment=Qt.AlignmentFlag.AlignCenter)
        self.preview.setAccessibleName("Preview")
        self.preview.setFixedSize(theme.px(460), theme.px(280))
        self.preview.setStyleSheet(f"background: {theme.colours.well}; border-radius: 6px")
        self.note = label(role="small", wrap=True)
        self.progress = QProgressBar(maximum=100, textVisible=False)
        self.copy = Button("Copy", self._copy, tip="Put it on the clipboard")
        self.save = Button("Save…", self._save, role="primary")
        self.save.setDefault(True)
        form = QFormLayout()
        form.addRow(label("Show"), row(self.subject, self.large, spacing=12))
        form.addRow(label("Format"), self.format)
        buttons = row(self.copy, STRETCH, Button("Cancel", self.reject), self.save)
        layout = column(form, self.preview, self.note, self.progress, buttons, spacing=10)
        layout.setSizeConstraint(layout.SizeConstraint.SetFixedSize)
        self.lay_out(layout)
        self.progress.hide()
        self._session.pause()
        self._session.notice_posted.emit(None)
        self._show_subject()

    @property
    def _capture(self) -> WidgetCapture:
        return WidgetCapture(self._window, self.subject.value)

    def _show_subject(self) -> None:
        """Bring the chosen panel to the front, and preview it once it is drawn."""
        bring_into_view(self._window, self.subject.value, self.large.isChecked())
        self.large.setEnabled(bool(self.subject.value))
        self._ready = False
        self._refresh_controls()
        once_drawn(self._window, self, self._show_preview)

    def _show_preview(self) -> None:
        ratio = self.devicePixelRatioF()
        small = self._capture.as_shown().scaled(
            self.preview.size() * (0.95 * ratio),
            Qt.AspectRatioMode.KeepAspectRatio,
            Qt.TransformationMode.SmoothTransformation,
        )
        small.setDevicePixelRatio(ratio)
        self.preview.setPixmap(QPixmap.fromImage(small))
        self._ready = True
        self._refresh_controls()

    def _refresh_controls(self) -> None:
        animated = self.format.value == "gif"
        view_state = self._session.view_state
        untrained = animated and not (view_state and view_state.snapshot.end)
        self.note.setText(
            "There is nothing to animate yet: train first." if untrained else FORMATS[self.format.value][1]
        )
        self.copy.setEnabled(self._ready and not animated)
        self.save.setEnabled(self._ready and not untrained)

    def _copy(self) -> None:
        copy(self._window, self.subject.value, vectors=self.format.value == "svg")
        self.accept()

    def _save(self) -> None:
        kind = self.format.value
        name = f"{self._stem}-{self.subject.value or 'window'}.{kind}"
        if not (path := file_to_write(self, "Export a picture", FORMATS[kind][0], name)):
            return
        if kind != "gif":
            drawing = self._capture.drawing()
            self._write(path, lambda job: write_picture(drawing, path))
        elif view_state := self._session.view_state:
            self._recording = Recording(self._window, self.subject.value, view_state.snapshot)
            self._recording.progressed.connect(lambda share: self.progress.setValue(round(100 * share)))
            self._recording.finished.connect(partial(self._write_animation, path))
            for control in (self.subject, self.large, self.format, self.save):
                control.setEnabled(False)
            self.progress.show()

    def _write_animation(self, path: Path, images: list[QImage]) -> None:
        self._write(path, lambda job: write_gif(images, path, job.progress))

    def _write(self, path: Path, work: Callable[[Job], object]) -> None:
        """Start writing off the GUI thread, and close the dialog."""
        session = self._session
        session.jobs.start(
            work, lambda _: session.notify(f"Wrote {path.name}."), title=f"Writing {path.name}"
        )
        self.accept()

    def done(self, result: int) -> None:
        """However the dialog closes, put the run and the maximized card back as they were."""
        if self._recording:
            self._recording.stop()
        bring_into_view(self._window, "", large=False)
        if self._maximized:
            self._window.workspace.toggle_maximized(self._maximized)
        super().done(result)


def panel_pointed_at(window: Window) -> str:
    """The name of the panel under the pointer, or else the one with the focus, or else the centre's."""
    cards = [card for card in window.workspace.cards.values() if card.isVisible()]
    widgets = filter(None, (QApplication.widgetAt(QCursor.pos()), QApplication.focusWidget()))
    found = [card for widget in widgets for card in cards if card.isAncestorOf(widget)]
    found += sorted(cards, key=lambda card: card.area != "centre")
    return next((card.front.name for card in found if card.front), "")


def copy(window: Window, panel: str, vectors: bool = False) -> None:
    """Put a picture on the clipboard. With `vectors` it is there as SVG too, for programs that take it."""
    drawing = WidgetCapture(window, panel).drawing()

    def put(made: tuple[QImage, bytes]) -> None:
        data = QMimeData()
        data.setImageData(made[0])
        if vectors:
            data.setData("image/svg+xml", made[1])
        QGuiApplication.clipboard().setMimeData(data)
        window.session.notify(f"Copied a picture of “{drawing.title}”.")

    window.session.jobs.start(lambda job: (drawing.image(), drawing.svg() if vectors else b""), put)
