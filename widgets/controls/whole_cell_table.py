"""A table that scrolls by whole rows and columns, and never shows part of a number."""

from PySide6.QtCore import QAbstractItemModel, Qt
from PySide6.QtGui import QFontMetrics, QResizeEvent
from PySide6.QtWidgets import QHeaderView

from widgets.controls.striped_table import StripedTable
from widgets.controls.theme import theme

_PADDING = "QTableView::item { padding: 0 6px; } QHeaderView::section:horizontal { padding: 4px 8px; }"


def _is_cut(header: QHeaderView, section: int) -> bool:
    """Whether the view's far edge passes through a row or a column, other than the first in view."""
    start = header.sectionViewportPosition(section)
    room = header.width() if header.orientation() == Qt.Orientation.Horizontal else header.height()
    return start > 0 and start + header.sectionSize(section) > room


def _count_in_view(header: QHeaderView) -> int:
    first = last = max(0, header.logicalIndexAt(0))
    while last < header.count() and not _is_cut(header, last):
        last += 1
    return last - first


class WholeCellTable(StripedTable):
    """A table of any size. A column widens as longer cells come into view, so no number is cut."""

    def __init__(self, accessible_name: str, cells: QAbstractItemModel) -> None:
        super().__init__(accessible_name, _PADDING)
        self.horizontalHeader().setDefaultSectionSize(theme.px(60))
        for header in (self.horizontalHeader(), self.verticalHeader()):
            header.setSectionResizeMode(header.ResizeMode.Fixed)
        cells.setParent(self)
        self.setModel(cells)
        self.verticalScrollBar().valueChanged.connect(self.fit_columns)
        self.horizontalScrollBar().valueChanged.connect(self.fit_columns)
        cells.modelReset.connect(self.fit_columns)
        theme.changed.connect(self._restyle)

    def _restyle(self) -> None:
        self.setStyleSheet(f"QTableView {{ alternate-background-color: {theme.colours.well}; }}{_PADDING}")

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.fit_columns()

    def counts_in_view(self) -> tuple[int, int]:
        """How many rows, and how many columns, show whole."""
        return _count_in_view(self.verticalHeader()), _count_in_view(self.horizontalHeader())

    def fit_columns(self) -> None:
        """Widen the columns in view to their cells in view, and paint them again."""
        cells = self.model()
        metrics = QFontMetrics(theme.font(bold=True))
        top = max(0, self.rowAt(0))
        in_view = self.height() // self.verticalHeader().defaultSectionSize() + 1
        rows = range(top, min(cells.rowCount(), top + in_view))
        for place in range(max(0, self.columnAt(0)), cells.columnCount()):
            if self.columnViewportPosition(place) > self.width():
                break
            texts = cells.headerData(place, Qt.Orientation.Horizontal).split("\n")
            texts += [cells.data(cells.index(row, place)) for row in rows]
            width = max(map(metrics.horizontalAdvance, texts)) + theme.px(20)
            if width > self.columnWidth(place):
                self.setColumnWidth(place, width)
        self.viewport().update()
