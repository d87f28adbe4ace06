"""The list of shortcuts, and the About box."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QGridLayout, QMessageBox

from simulator.base.version import name_and_version
from widgets.controls import STRETCH, column, label, row
from widgets.controls.forms import Dialog, scrolled
from widgets.controls.theme import theme
from widgets.features.network.diagram.view import KEYS
from widgets.window.window import Window

COLUMN_WIDTH = 345  # the least, before any zoom
Groups = dict[str, list[tuple[str, str]]]  # keys and what they do, under each title


def show_shortcuts(window: Window) -> None:
    """Open a dialog that lists every shortcut, grouped by menu, in up to three columns."""
    groups: Groups = {}
    for each, action in window.action_table.rows.values():
        if each.shortcut:
            native = QKeySequence.SequenceFormat.NativeText
            keys = ", ".join(shortcut.toString(native) for shortcut in action.shortcuts())
            groups.setdefault(each.menu.rpartition("/")[2], []).append((keys, each.text))
    groups["In the diagram"] = list(KEYS)
    columns: list[Groups] = [{} for _ in range(max(1, min(3, window.width() // theme.px(COLUMN_WIDTH))))]
    for title in sorted(groups, key=lambda title: -len(groups[title])):  # each goes to the shortest column
        min(columns, key=lambda each: len(each) + sum(map(len, each.values())))[title] = groups[title]
    dialog = Dialog(window, "Keyboard and mouse")
    page = row(*(column(_listing(each), STRETCH) for each in columns), spacing=24)
    dialog.lay_out(column(scrolled(page)), (1040, 520))
    dialog.show()


def _listing(groups: Groups) -> QGridLayout:
    """One column of the dialog: each group's title, then its keys and what they do."""
    grid = QGridLayout()
    grid.setHorizontalSpacing(14)
    grid.setVerticalSpacing(2)
    for title, entries in groups.items():
        grid.addWidget(label(title, "title"), grid.rowCount(), 0, 1, 2)
        for keys, text in entries:
            line = grid.rowCount()
            grid.addWidget(label(keys, "muted"), line, 0)
            grid.addWidget(label(text, wrap=len(text) > 36), line, 1)
    return grid


def show_about(window: Window) -> None:
    text = (
        f"{name_and_version()}\n\nA simulator of how neural networks learn, built like a debugger.\n"
        "MIT licence. Set in Inter, by the Inter Project Authors, under the SIL Open Font License."
    )
    box = QMessageBox(QMessageBox.Icon.NoIcon, "About Backprop Studio", text, parent=window)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.open()
