"""Questions, file dialogs that start where the user last was, and the list of recent files."""

from collections.abc import Mapping
from pathlib import Path

from PySide6.QtCore import QStandardPaths, Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from widgets.preferences import preferences
from widgets.theme import restyle

MOST_RECENT = 10
Answer = QMessageBox.StandardButton


def file_to_open(parent: QWidget, title: str, kinds: Mapping[str, tuple[str, ...]]) -> Path | None:
    """`kinds` gives the suffixes of each kind of file, by its name."""
    filters = [
        f"{kind} ({' '.join(f'*{suffix}' for suffix in suffixes)})" for kind, suffixes in kinds.items()
    ]
    name, _ = QFileDialog.getOpenFileName(
        parent, title, str(_folder()), ";;".join([*filters, "All files (*)"])
    )
    return _chosen(name)


def file_to_write(parent: QWidget, title: str, kind: str, name: str) -> Path | None:
    """The file has the suffix of `name`, which is the one suggested."""
    suffix = Path(name).suffix
    path = _chosen(
        QFileDialog.getSaveFileName(parent, title, str(_folder() / name), f"{kind} (*{suffix})")[0]
    )
    if path is None or path.suffix.lower() == suffix:
        return path
    path = path.with_name(path.name + suffix)  # the dialog has not asked about this name
    if path.exists():
        answers = {Answer.Yes: "Replace", Answer.Cancel: "Cancel"}
        replace = ask(parent, title, f"Replace {path.name}?", "It already exists.", answers, Answer.Cancel)
        return path if replace == Answer.Yes else None
    return path


def ask(
    parent: QWidget, title: str, question: str, detail: str, answers: Mapping[Answer, str], default: Answer
) -> int:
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
    documents = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation)
    return Path(str(preferences().value("files/folder", documents)))


def _chosen(name: str) -> Path | None:
    if name:
        preferences().setValue("files/folder", str(Path(name).parent))
    return Path(name) if name else None


def recent_files() -> list[Path]:
    """The newest first."""
    stored = preferences()
    names = (stored.value(f"recent/{place}") for place in range(MOST_RECENT))
    return [Path(name) for name in names if isinstance(name, str)]


def remember(path: Path) -> None:
    stored = preferences()
    for place, each in enumerate(list(dict.fromkeys([path, *recent_files()]))[:MOST_RECENT]):
        stored.setValue(f"recent/{place}", str(each))


def forget_recent_files() -> None:
    preferences().remove("recent")
