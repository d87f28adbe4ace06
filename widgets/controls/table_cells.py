"""What the models behind Qt's tables share."""

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, Qt

from widgets.controls import plain_tip

Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole
ROOT = QModelIndex()  # the parent of every cell
_MOST_TIP_LETTERS = 1_000


def cell_tip(text: str) -> str:
    """The tooltip of a cell that may hold any amount of the user's text."""
    return text and plain_tip(text[:_MOST_TIP_LETTERS])


def cell_alignment(is_text: bool) -> Qt.AlignmentFlag:
    """Text goes to the left, and numbers to the right."""
    side = Qt.AlignmentFlag.AlignLeft if is_text else Qt.AlignmentFlag.AlignRight
    return side | Qt.AlignmentFlag.AlignVCenter
