"""A table of users' rows that scrolls by whole cells, and never shows part of a number or of a text."""

from typing import Any

from PySide6.QtCore import QAbstractItemModel, QLocale, Qt
from PySide6.QtGui import QFontMetrics, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QStyledItemDelegate, QStyleOptionHeader, QTableView

from simulator.base.wording import cell_text
from widgets.controls.theme import theme
from widgets.controls.whole_cells import WholeCells
from widgets.controls.wrapping import wrapped

ROW_HEIGHT = 26  # pixels before scaling, as are the next four
LEAST_WIDTH = 60  # of a column
NARROWEST_TEXT = 170
WIDEST_TEXT = 290
CELL_PADDING = 20  # of both sides together
LEAST_COLUMNS = 4  # between those two widths, text wraps so that this many are in view
_STYLE = "QTableView::item { padding: 0 6px; } QHeaderView::section:horizontal { padding: 4px 8px; }"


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


class _CellWrapping:
    """Breaks the texts of a table's cells and headings into lines, in one way for measuring and painting."""

    def __init__(self) -> None:
        self.metrics = QFontMetrics(theme.font(bold=True))
        self.width = theme.px(WIDEST_TEXT)

    def cell_lines(self, text: str) -> list[str]:
        return wrapped(cell_text(text), self.metrics, self.width)

    def heading_lines(self, text: str) -> list[str]:
        """A heading keeps its own line breaks."""
        return [line for part in text.split("\n") for line in self.cell_lines(part)]


class _WrappingDelegate(QStyledItemDelegate):
    def __init__(self, table: QTableView, wrapping: _CellWrapping) -> None:
        super().__init__(table)
        self._wrapping = wrapping

    def displayText(self, value: Any, locale: QLocale | QLocale.Language) -> str:
        return "\N{LINE SEPARATOR}".join(self._wrapping.cell_lines(value))


class _WrappingHeader(QHeaderView):
    def __init__(self, table: QTableView, wrapping: _CellWrapping) -> None:
        super().__init__(Qt.Orientation.Horizontal, table)
        self._wrapping = wrapping
        self.setSectionsClickable(True)

    def initStyleOptionForIndex(self, option: QStyleOptionHeader, section: int) -> None:
        super().initStyleOptionForIndex(option, section)
        option.text = "\n".join(self._wrapping.heading_lines(option.text))


class WholeCellTable(QTableView):
    """A striped table of any size. Columns widen and rows grow as longer cells come into view."""

    def __init__(self, accessible_name: str, cells: QAbstractItemModel, row_height: int = ROW_HEIGHT) -> None:
        super().__init__()
        self._row_height = row_height
        self._wrapping = _CellWrapping()
        self.setAccessibleName(accessible_name)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setShowGrid(False)
        self.setAlternatingRowColors(True)
        self.setItemDelegate(_WrappingDelegate(self, self._wrapping))
        self.setHorizontalHeader(_WrappingHeader(self, self._wrapping))
        self.verticalHeader().setMinimumSectionSize(1)
        for header in (self.horizontalHeader(), self.verticalHeader()):
            header.setSectionResizeMode(header.ResizeMode.Fixed)
        WholeCells(self)
        cells.setParent(self)
        self.setModel(cells)
        self._restyle()
        self.verticalScrollBar().valueChanged.connect(self.fit_cells)
        self.horizontalScrollBar().valueChanged.connect(self.fit_cells)
        cells.modelReset.connect(self._fit_afresh)
        theme.changed.connect(self._restyle)

    def _restyle(self) -> None:
        self.setStyleSheet(f"QTableView {{ alternate-background-color: {theme.colours.well}; }}{_STYLE}")
        self._wrapping.metrics = QFontMetrics(theme.font(bold=True))
        for place in range(self.model().columnCount()):  # they were fitted to the type's old size
            self.setColumnWidth(place, theme.px(LEAST_WIDTH))
        self.horizontalHeader().setDefaultSectionSize(theme.px(LEAST_WIDTH))
        self.verticalHeader().setDefaultSectionSize(theme.px(self._row_height))
        self._fit_afresh()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.fit_cells()

    def counts_in_view(self) -> tuple[int, int]:
        """How many rows, and how many columns, show whole."""
        return _count_in_view(self.verticalHeader()), _count_in_view(self.horizontalHeader())

    def _fit_afresh(self) -> None:
        self.horizontalHeader().setMinimumHeight(0)
        self.fit_cells()

    def fit_cells(self) -> None:
        """Make room for the cells and headings in view, and paint them again."""
        cells, wrapping, header = self.model(), self._wrapping, self.horizontalHeader()
        padding = theme.px(CELL_PADDING)
        share = self.width() // LEAST_COLUMNS - padding
        wrapping.width = max(theme.px(NARROWEST_TEXT), min(theme.px(WIDEST_TEXT), share))
        wrapping.width = min(wrapping.width, self.viewport().width() - padding)
        row_height = theme.px(self._row_height)
        line_height = wrapping.metrics.height() + 1
        top = self.verticalScrollBar().value()
        rows = range(top, min(cells.rowCount(), top + self.height() // row_height + 1))
        line_counts = dict.fromkeys(rows, 1)
        for place in range(max(0, self.columnAt(0)), cells.columnCount()):
            if self.columnViewportPosition(place) > self.width():
                break
            lines = wrapping.heading_lines(cells.headerData(place, Qt.Orientation.Horizontal))
            if len(lines) > 1 and (height := len(lines) * line_height + 10) > header.minimumHeight():
                header.setMinimumHeight(height)
                self.updateGeometries()
            for row in rows:
                own = wrapping.cell_lines(cells.data(cells.index(row, place)))
                line_counts[row] = max(line_counts[row], len(own))
                lines += own
            width = max(map(wrapping.metrics.horizontalAdvance, lines)) + padding
            self.setColumnWidth(place, max(width, min(self.columnWidth(place), wrapping.width + padding)))
        for row, count in line_counts.items():
            if (height := row_height + (count - 1) * line_height) > self.rowHeight(row):
                self.setRowHeight(row, height)
        self.viewport().update()
