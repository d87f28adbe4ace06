"""Opening, dropping and pasting tables."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, QMimeData, QObject, Qt, QTimer
from PySide6.QtGui import QDropEvent, QGuiApplication

from simulator.base.errors import StudioError
from simulator.model.model import Model
from simulator.model.table_choices import keep_pasted
from simulator.settings.sources import BUILT_IN, SUFFIXES
from widgets.controls.actions import Action
from widgets.features.tables.preview import TablePreview
from widgets.window.file_dialogs import file_to_open
from widgets.window.window import Opener, Window

_NOT_TABLES = (".toml", ".bprun", ".safetensors")


def install(window: Window) -> Opener:
    """Add the actions for tables, accept drops, and return the function that opens a table by name."""
    session = window.session

    def preview(path: Path, may_replace: Callable[[], bool], earlier: Model | None = None) -> None:
        path = path.resolve()
        opened = partial(window.file_opened.emit, str(path))
        TablePreview(window, session, path, may_replace, opened, earlier).open()

    def open_if_table(name: str) -> bool:
        path = Path(name).expanduser()
        is_table = path.suffix.lower() not in _NOT_TABLES and path.is_file()
        if is_table:
            preview(path, lambda: True)  # the window has asked already
        return is_table

    def choose_file() -> None:
        if path := file_to_open(window, "Open a table", {"Tables": SUFFIXES}):
            preview(path, window.may_discard)

    def open_contents(files: list[str], text: str) -> None:
        if files:
            window.open(files[0])
            return
        try:
            preview(keep_pasted(text), window.may_discard)
        except StudioError as error:
            session.show_error(str(error))

    def paste() -> None:
        open_contents(*_contents(QGuiApplication.clipboard().mimeData()))

    def table_model() -> Model | None:
        model = session.view_state.model if session.view_state else None
        return model if model and model.experiment.data.source not in BUILT_IN else None

    def reopen() -> None:
        if model := table_model():
            preview(Path(model.experiment.data.source).expanduser(), window.may_discard, model)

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
