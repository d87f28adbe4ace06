"""Keeps a table that scrolls from showing part of a cell: the start of a number would pass for all of it."""

from PySide6.QtCore import QEvent, QObject, QRect, Qt
from PySide6.QtGui import QPaintEvent
from PySide6.QtWidgets import QHeaderView, QTableView


class WholeCells(QObject):
    """Leaves blank the row and the column that a table's edge passes through, until they are scrolled to."""

    def __init__(self, table: QTableView) -> None:
        """The table owns it, and must already have the headers that it keeps."""
        super().__init__(table)
        table.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerItem)
        table.setVerticalScrollMode(QTableView.ScrollMode.ScrollPerItem)
        for view in (table, table.horizontalHeader(), table.verticalHeader()):
            view.viewport().installEventFilter(self)
            # Scrolling or widening a column alone would keep the old picture, with its blank.
            for bar in (table.horizontalScrollBar(), table.verticalScrollBar()):
                bar.valueChanged.connect(view.viewport().update)
            table.horizontalHeader().sectionResized.connect(view.viewport().update)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QPaintEvent):
            return False
        view = watched.parent()
        if isinstance(view, QTableView):
            whole = _whole_part(view.horizontalHeader(), view.viewport().rect())
            whole = _whole_part(view.verticalHeader(), whole)
        elif isinstance(view, QHeaderView):
            whole = _whole_part(view, view.viewport().rect())
        else:
            return False
        if not (region := event.region() & whole).isEmpty():
            view.paintEvent(QPaintEvent(region))
        return True


def _whole_part(header: QHeaderView, area: QRect) -> QRect:
    """An area without the header's sections that its ends cut.

    A row that is taller than the area is still shown. It holds a text, whose first lines mislead nobody.
    """
    level = header.orientation() == Qt.Orientation.Horizontal
    length = area.width() if level else area.height()
    start, end = 0, length
    first, last = header.logicalIndexAt(0), header.logicalIndexAt(length - 1)
    if first >= 0 and header.sectionViewportPosition(first) < 0:
        start = header.sectionViewportPosition(first) + header.sectionSize(first)
    if last >= 0 and header.sectionViewportPosition(last) + header.sectionSize(last) > length:
        end = header.sectionViewportPosition(last)
    if end <= start:
        return QRect() if level else area
    return area.adjusted(start, 0, end - length, 0) if level else area.adjusted(0, start, 0, end - length)
