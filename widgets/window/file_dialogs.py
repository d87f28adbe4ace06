"""Questions, file dialogs that start where the user last was, and the list of recent files."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from PySide6.QtCore import QChildEvent, QEvent, QObject, QStandardPaths, Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from simulator.base.errors import StudioError
from simulator.storage.overwriting import check_destination, source_files
from widgets.controls.preferences import preferences
from widgets.controls.theme import restyle
from widgets.window.window import Window

FRAME_HEIGHT = 50  # pixels, for a dialog's title bar and borders
MOST_RECENT = 10
Answer = QMessageBox.StandardButton


class _ScreenLimit(QObject):
    """While in use, keeps a widget's file dialog on the screen. Qt's own opens 660 pixels tall on any."""

    def __init__(self, owner: QWidget) -> None:
        super().__init__()
        self._owner = owner

    def __enter__(self) -> None:
        self._owner.installEventFilter(self)

    def __exit__(self, *raised: object) -> None:
        self.deleteLater()  # Qt then takes it off its owner, which may have closed meanwhile

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QChildEvent) and event.polished():
            dialog = event.child()
            if isinstance(dialog, QFileDialog):
                dialog.setMaximumHeight(self._owner.screen().availableSize().height() - FRAME_HEIGHT)
        return False


def file_to_open(parent: QWidget, title: str, kinds: Mapping[str, tuple[str, ...]]) -> Path | None:
    """Ask which file to open. `kinds` gives the suffixes of each kind of file, by its name."""
    with _ScreenLimit(parent):
        return _chosen(QFileDialog.getOpenFileName(parent, title, str(_folder()), _filters(kinds))[0])


def files_to_open(parent: QWidget, title: str, kinds: Mapping[str, tuple[str, ...]]) -> list[Path]:
    """`file_to_open`, for any number of files in one folder."""
    with _ScreenLimit(parent):
        names, _ = QFileDialog.getOpenFileNames(parent, title, str(_folder()), _filters(kinds))
    return [Path(name) for name in names] if names and _chosen(names[0]) else []


def folder_to_open(parent: QWidget, title: str) -> Path | None:
    """Ask which folder to open."""
    with _ScreenLimit(parent):
        return _chosen(QFileDialog.getExistingDirectory(parent, title, str(_folder())))


def _filters(kinds: Mapping[str, tuple[str, ...]]) -> str:
    filters = [
        f"{kind} ({' '.join(f'*{suffix}' for suffix in suffixes)})" for kind, suffixes in kinds.items()
    ]
    return ";;".join([*filters, "All files (*)"])


def file_to_write(
    parent: QWidget,
    title: str,
    kind: str,
    name: str,
    inputs: Iterable[Path] = (),
    other_suffixes: Iterable[str] = (),
) -> Path | None:
    """Ask where to write. `name` is the one suggested, and a name typed with no suffix gets its suffix.

    Another suffix is refused, unless it is one of `other_suffixes`, which the caller can also write.
    The file is never the open run's table, nor one of `inputs`: the other files that the writer reads.
    """
    suffix = Path(name).suffix
    with _ScreenLimit(parent):
        typed, _ = QFileDialog.getSaveFileName(parent, title, str(_folder() / name), f"{kind} (*{suffix})")
    chosen = _chosen(typed)
    if chosen is None:
        return None
    session = _main_window_of(parent).session
    allowed = dict.fromkeys((suffix, *other_suffixes))
    if chosen.suffix.lower() in allowed:
        path = chosen
    elif re.fullmatch(r"\.[a-zA-Z]+", chosen.suffix):  # the ".1" of "rate 0.1" is no suffix
        session.show_error(f'Cannot save as "{chosen.name}". Its name must end in {" or ".join(allowed)}.')
        return None
    else:
        path = chosen.with_name(chosen.name + suffix)
    tables = source_files(session.view_state.model.experiment) if session.view_state else ()
    try:
        check_destination(path, [*tables, *inputs])
    except StudioError as error:
        session.show_error(str(error))
        return None
    if path != chosen and path.exists():  # the dialog has not asked about this name
        answers = {Answer.Yes: "Replace", Answer.Cancel: "Cancel"}
        replace = ask(parent, title, f"Replace {path.name}?", "It already exists.", answers, Answer.Cancel)
        return path if replace == Answer.Yes else None
    return path


def _main_window_of(widget: QWidget | None) -> Window:
    """The window that a widget is in. It is not passed in, so no writer can leave its table unguarded."""
    while not isinstance(widget, Window):
        assert widget, "a file dialog belongs to a main window"
        widget = widget.parentWidget()
    return widget


def ask(
    parent: QWidget, title: str, question: str, detail: str, answers: Mapping[Answer, str], default: Answer
) -> int:
    """Ask a question, with a button for each of `answers`, and wait for the one that is chosen."""
    box = QMessageBox(parent, textFormat=Qt.TextFormat.PlainText, text=question, informativeText=detail)
    box.setWindowTitle(title)
    for answer, text in answers.items():
        button = box.addButton(answer)
        button.setText(text)
        button.setIcon(QIcon())
    box.setDefaultButton(default)
    restyle(box.button(default), "role", "primary")
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    return box.exec()


def _folder() -> Path:
    """Where a file dialog starts: the folder last used, or else Documents."""
    documents = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation)
    return Path(str(preferences().value("files/folder", documents)))


def _chosen(name: str) -> Path | None:
    """A file dialog's answer as a path, whose folder is remembered. None if it was cancelled."""
    if name:
        preferences().setValue("files/folder", str(Path(name).parent))
    return Path(name) if name else None


def recent_files() -> list[Path]:
    """The files lately opened or saved, the newest first."""
    stored = preferences()
    names = (stored.value(f"recent/{place}") for place in range(MOST_RECENT))
    return [Path(name) for name in names if isinstance(name, str)]


def remember(path: Path) -> None:
    """Put a file at the top of the recent files."""
    stored = preferences()
    distinct = list(dict.fromkeys([path, *recent_files()]))
    for place, each in enumerate(distinct[:MOST_RECENT]):
        stored.setValue(f"recent/{place}", str(each))


def forget_recent_files() -> None:
    preferences().remove("recent")
