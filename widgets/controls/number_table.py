"""The keys of a table whose numbers are typed, copied and pasted."""

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QGuiApplication, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QTableView

from simulator.base.arrays import Floats
from widgets.controls.whole_cells import WholeCells


class NumberTable(QTableView):
    """A table that keeps digits, arrows, Copy and Paste from the window's shortcuts."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setSelectionMode(QTableView.SelectionMode.ContiguousSelection)
        self.setTabKeyNavigation(False)  # Tab still goes from a cell that is being typed to the next
        WholeCells(self)

    def numbers(self) -> Floats | None:
        """What the cells hold."""
        raise NotImplementedError

    def paste(self, text: str) -> None:
        """Take copied text, at the current cell."""
        raise NotImplementedError

    def copy(self, everything: bool = False) -> None:
        """Copy the selected cells, or all of them, to every digit as tab-separated text."""
        if (numbers := self.numbers()) is not None:
            chosen = self.selectionModel().selection()
            if not everything and not chosen.isEmpty():
                block = chosen.first()
                numbers = numbers[block.top() : block.bottom() + 1, block.left() : block.right() + 1]
            QGuiApplication.clipboard().setText(
                "".join("\t".join(map(repr, line)) + "\n" for line in numbers.tolist())
            )

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride:
            arrow = event.key() in (Qt.Key.Key_Left, Qt.Key.Key_Right)
            clipboard = any(
                map(event.matches, (QKeySequence.StandardKey.Copy, QKeySequence.StandardKey.Paste))
            )
            if arrow or event.text().isdigit() or clipboard:
                event.accept()
                return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            self.copy()
        elif event.matches(QKeySequence.StandardKey.Paste):
            self.paste(QGuiApplication.clipboard().text())
        else:
            super().keyPressEvent(event)
