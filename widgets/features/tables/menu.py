"""Opening, dropping and pasting tables and texts."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, QMimeData, QObject, Qt, QTimer
from PySide6.QtGui import QDropEvent, QGuiApplication

from simulator.base.errors import StudioError
from simulator.data.images.source import holds_pictures
from simulator.data.sequences.text_file import is_prose, is_text
from simulator.model.descriptions import comes_from_table
from simulator.model.model import Model
from simulator.model.table_choices import keep_pasted
from simulator.model.text_choices import TextChoices
from simulator.settings.data_section import DataSettings
from simulator.settings.sources import SUFFIXES
from widgets.controls.actions import Action
from widgets.window.file_dialogs import file_to_open
from widgets.window.window import Opener, Window

_NOT_TABLES = (".toml", ".bprun", ".safetensors")
_SHORTEST_PROSE = 100  # characters; a shorter paste is taken for a table


def install(window: Window) -> Opener:
    """Add the actions for tables and texts, accept drops, and return the function that opens one by name."""
    session = window.session

    def opened(path: Path) -> None:
        window.file_opened.emit(str(path))

    def preview_table(path: Path, may_replace: Callable[[], bool], earlier: Model | None = None) -> None:
        from widgets.features.tables.preview import TablePreview

        path = path.resolve()
        as_text = partial(preview_text, TextChoices(path), may_replace)
        TablePreview(window, session, path, may_replace, partial(opened, path), as_text, earlier).open()

    def preview_text(
        choices: TextChoices, may_replace: Callable[[], bool], earlier: Model | None = None
    ) -> None:
        from widgets.features.tables.text_preview import TextPreview

        as_table = partial(read_as_table, may_replace=may_replace)
        TextPreview(window, session, choices, may_replace, opened, as_table, earlier).open()

    def read_as_table(choices: TextChoices, may_replace: Callable[[], bool]) -> None:
        try:
            preview_table(choices.path or keep_pasted(choices.text), may_replace)
        except StudioError as error:
            session.show_error(str(error))

    def preview(path: Path, may_replace: Callable[[], bool]) -> None:
        if is_text(path, DataSettings()):
            preview_text(TextChoices(path.resolve()), may_replace)
        else:
            preview_table(path, may_replace)

    def open_if_table(name: str) -> bool:
        path = Path(name).expanduser()
        is_table = path.suffix.lower() not in _NOT_TABLES and not holds_pictures(path) and path.is_file()
        if is_table:
            preview(path, lambda: True)  # the window has asked already
        return is_table

    def choose_file() -> None:
        if path := file_to_open(window, "Open a table", {"Tables": SUFFIXES}):
            preview(path, window.may_discard)

    def open_contents(files: list[str], text: str) -> None:
        if files:
            window.open(files[0])
        elif len(text) >= _SHORTEST_PROSE and is_prose(text):
            preview_text(TextChoices(text=text), window.may_discard)
        else:
            read_as_table(TextChoices(text=text), window.may_discard)

    def edit_text() -> None:
        """Show the present run's text, or an empty box."""
        model = session.view_state.model if session.view_state else None
        if model and model.dataset.is_text:
            preview_text(TextChoices.of(model.experiment.data), window.may_discard, model)
        else:
            preview_text(TextChoices(), window.may_discard)

    def paste() -> None:
        open_contents(*_contents(QGuiApplication.clipboard().mimeData()))

    def table_model() -> Model | None:
        model = session.view_state.model if session.view_state else None
        return model if model and comes_from_table(model) else None

    def reopen() -> None:
        if model := table_model():
            preview_table(Path(model.experiment.data.source).expanduser(), window.may_discard, model)

    window.setAcceptDrops(True)
    window.installEventFilter(_DropFilter(window, open_contents))
    window.action_table.add(
        Action("open_table", "File", "Open a table…", choose_file, "Ctrl+T", "CSV, TSV, text or a workbook"),
        Action(
            "table_columns",
            "File",
            "This table's columns…",
            reopen,
            "Ctrl+Shift+T",
            "See how it was read, and change the target, the task or a column's role",
            enabled=lambda: table_model() is not None,
        ),
        Action("open_text", "File", "Learn from a text…", edit_text, tip="Predict its next character"),
    )
    window.action_table.add(
        Action(
            "paste_table", "Edit", "Paste a table", paste, "Ctrl+V", "Rows copied from a spreadsheet, or text"
        )
    )
    return open_if_table


def _contents(data: QMimeData | None) -> tuple[list[str], str]:
    """The files and the text that were dropped or copied."""
    if data is None:
        return [], ""
    return [url.toLocalFile() for url in data.urls() if url.isLocalFile()], data.text()


class _DropFilter(QObject):
    """Accepts files, or text of several lines, dropped on the window."""

    def __init__(self, parent: QObject, open_contents: Callable[[list[str], str], None]) -> None:
        super().__init__(parent)
        self._open_contents = open_contents

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QDropEvent):
            return False
        files, text = _contents(event.mimeData())
        if files or "\n" in text.strip():
            event.setDropAction(Qt.DropAction.CopyAction)  # a move would delete the original
            event.accept()
            if event.type() == QEvent.Type.Drop:  # a prompt inside the drop would hold up the other program
                QTimer.singleShot(0, self, lambda: self._open_contents(files, text))
        return True
