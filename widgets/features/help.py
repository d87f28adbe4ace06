"""The list of shortcuts, the About box, and Quit."""

from importlib.metadata import PackageNotFoundError, version

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QDialog, QGridLayout, QMessageBox

from widgets.actions import Action
from widgets.controls import STRETCH, column, label, row
from widgets.diagram.view import KEYS
from widgets.main_window import MainWindow

ORDER = 100


def install(window: MainWindow) -> None:
    window.action_table.add(Action("quit", "File", "Quit", window.close, "Ctrl+Q"))
    window.action_table.add(
        Action("shortcuts", "Help", "Keyboard and mouse", lambda: _show_shortcuts(window), "F1"),
        Action("about", "Help", "About Backprop Studio", lambda: _show_about(window)),
    )


def _show_shortcuts(window: MainWindow) -> None:
    groups: dict[str, list[tuple[str, str]]] = {}
    for each, action in window.action_table.rows.values():
        if each.shortcut:
            keys = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
            groups.setdefault(each.menu.partition("/")[0], []).append((keys, each.text))
    columns = [{"Run": groups.pop("Run")}, groups, {"In the diagram": list(KEYS)}]
    dialog = QDialog(window)
    dialog.setWindowTitle("Keyboard and mouse")
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    layout = row(*(column(_listing(each), STRETCH) for each in columns), spacing=32)
    layout.setContentsMargins(20, 16, 20, 16)
    dialog.setLayout(layout)
    dialog.show()


def _listing(groups: dict[str, list[tuple[str, str]]]) -> QGridLayout:
    grid = QGridLayout()
    grid.setHorizontalSpacing(14)
    grid.setVerticalSpacing(3)
    for title, entries in groups.items():
        grid.addWidget(label(title, "title"), grid.rowCount(), 0, 1, 2)
        for keys, text in entries:
            line = grid.rowCount()
            grid.addWidget(label(keys, "muted"), line, 0)
            grid.addWidget(label(text), line, 1)
    return grid


def _show_about(window: MainWindow) -> None:
    try:
        release = version("backprop-studio")
    except PackageNotFoundError:
        release = "(run from its sources)"
    text = (
        f"Backprop Studio {release}\n\nA simulator of how neural networks learn, built like a debugger.\n"
        "MIT licence. Set in Inter, by the Inter Project Authors, under the SIL Open Font License."
    )
    box = QMessageBox(QMessageBox.Icon.NoIcon, "About Backprop Studio", text, parent=window)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.open()
