"""A table of scores, shaded like a heat map."""

from collections.abc import Callable, Sequence
from heapq import nlargest
from typing import Any, NamedTuple

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QFontMetrics, QPainter, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QStyle, QStyledItemDelegate, QStyleOptionViewItem, QTableView

from widgets.controls import label, plain_tip
from widgets.controls.geometry import update_geometry_soon
from widgets.controls.shading import ink_on
from widgets.controls.table_cells import ROOT, Index, Role
from widgets.controls.theme import theme
from widgets.controls.whole_cells import WholeCells
from widgets.controls.wrapping import widest_word, wrapped
from widgets.plots.plot import pen

SCROLL_BAR_THICKNESS = 8  # pixels
LINE_HEIGHT = 15  # pixels, for each line of a header's text
WIDEST_ROW_HEADER = 270  # pixels
MOST_MEASURED_HEADERS = 200  # the longest of the rows' names, when finding the widest
MOST_LISTED_LINES = 6  # a list shows one row's cells together, if they are no more
HEADER_PADDING = 16  # pixels


class Cell(NamedTuple):
    """What one cell of a score sheet says, and how it looks."""

    text: str
    tip: str = ""
    fill: QColor | None = None
    best: bool = False  # starred and bold
    current: bool = False  # outlined, as the one that is chosen
    bad: bool = False  # in the colour of errors
    bar: float = 0.0  # the share of its width that a bar along its foot takes

    @property
    def shown(self) -> str:
        return f"★ {self.text}" if self.best else self.text


class _ScoreModel(QAbstractTableModel):
    """The table's contents. Each cell is made only when it is on screen."""

    rows: Sequence[str] = ()
    columns: Sequence[str] = ()
    cell: Callable[[int, int], Cell]

    def replace(self, rows: Sequence[str], columns: Sequence[str], cell: Callable[[int, int], Cell]) -> None:
        """Take new contents. The view is reset only if the headers change."""
        self.cell = cell
        if (rows, columns) != (self.rows, self.columns):
            self.beginResetModel()
            self.rows = rows
            self.columns = columns
            self.endResetModel()

    def rowCount(self, parent: Index = ROOT) -> int:
        return len(self.rows)

    def columnCount(self, parent: Index = ROOT) -> int:
        return len(self.columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        names = self.columns if orientation == Qt.Orientation.Horizontal else self.rows
        if role == Role.DisplayRole and section < len(names):
            return names[section]
        return plain_tip(names[section]) if role == Role.ToolTipRole else None

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        if role not in (Role.DisplayRole, Role.ToolTipRole):
            return None
        cell = self.cell(index.row(), index.column())
        if role == Role.ToolTipRole:
            return plain_tip(cell.tip or cell.text)
        return cell.shown


class _ScoreDelegate(QStyledItemDelegate):
    """Paints a cell as a rounded, shaded box."""

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        cells = index.model()
        colours = theme.colours
        assert isinstance(cells, _ScoreModel)
        cell = cells.cell(index.row(), index.column())
        box = QRectF(option.rect).adjusted(1.5, 1.5, -1.5, -1.5)
        fill = cell.fill or QColor(colours.bad_wash if cell.bad else colours.well)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setBrush(fill)
        painter.setPen(pen(colours.violet, 2) if cell.current else pen(fill.name()))
        if option.state & QStyle.StateFlag.State_HasFocus and not cell.current:
            painter.setPen(pen(colours.violet, 1, "dotted"))
        painter.drawRoundedRect(box, 4, 4)
        painter.fillRect(
            QRectF(box.left() + 3, box.bottom() - 5, (box.width() - 6) * cell.bar, 3), colours.faint
        )
        painter.setFont(theme.font("small", bold=cell.best))
        painter.setPen(QColor(colours.bad) if cell.bad else ink_on(fill))
        painter.drawText(box, Qt.AlignmentFlag.AlignCenter, index.data())
        painter.restore()


class ScoreSheet(QTableView):
    """A table of scores. It is as tall as its rows, up to `most_rows`; then it scrolls.

    With too little width the rows' names wrap. With less still it becomes a list, with a line for each cell.
    So it never scrolls sideways.
    """

    picked = Signal(int, int)  # the row and column of a cell, on a click or Enter

    def __init__(self, name: str, least_width: int = 60) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self._cells = _ScoreModel(self)
        self.most_rows = 5
        self._least_width = least_width
        self._rows: Sequence[str] = ()
        self._columns: Sequence[str] = ()
        self._cell: Callable[[int, int], Cell] = lambda row, column: Cell("")
        self.is_list = False
        self._needs: list[int] = []  # the width of each column's widest text so far
        self._measured_for: tuple[object, ...] = ()
        self._fitted: tuple[object, ...] = ()  # all that the present form depends on
        self.setModel(self._cells)
        self.setItemDelegate(_ScoreDelegate(self))
        self.setSelectionMode(QTableView.SelectionMode.NoSelection)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setTabKeyNavigation(False)
        self.setShowGrid(False)
        WholeCells(self)
        for header in (self.horizontalHeader(), self.verticalHeader()):
            header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalScrollBar().valueChanged.connect(self._fit)
        self.corner = label(role="tiny")  # says what the cells hold
        self.corner.setParent(self)
        for signal in (self.clicked, self.activated):
            signal.connect(lambda index: self.picked.emit(*self._place_of(index.row(), index.column())))

    def show_cells(
        self, rows: Sequence[str], columns: Sequence[str], cell: Callable[[int, int], Cell]
    ) -> None:
        """Show a table with these headers. `cell` makes the cell at a row and a column."""
        self._rows = rows
        self._columns = columns
        self._cell = cell
        self._fit()
        self.viewport().update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def _place_of(self, line: int, place: int) -> tuple[int, int]:
        """The row and the column of the cell that shows at a place, in either form."""
        return divmod(line, len(self._columns)) if self.is_list else (line, place)

    @property
    def _first_row(self) -> int:
        """The row at the top of the view."""
        return self._place_of(self.verticalScrollBar().value(), 0)[0]

    def _fit(self) -> None:
        """Choose the table's form for its width, and size it."""
        if not (self._rows and self._columns):
            return
        needs = self._measure()
        corner = self.corner.text()
        content = (self._rows, self._columns, needs, corner, self.width(), self.most_rows, theme.scale)
        if content == self._fitted:
            return
        self._fitted = content
        metrics = QFontMetrics(theme.font("small"))
        rows, columns, most_lines = self._rows, self._columns, self.most_rows
        room = self.width() - SCROLL_BAR_THICKNESS - HEADER_PADDING
        names = (corner, *_longest(rows))
        longest_word = max(widest_word(name, metrics) for name in names)
        widest = max(metrics.size(0, name).width() for name in _longest(rows))
        readable = min(widest, theme.px(WIDEST_ROW_HEADER)) // 2  # a name in many lines reads badly
        first_row, was_list = self._first_row, self.is_list
        self.is_list = len(columns) > 1 and max(longest_word, readable) + sum(needs) > room
        if self.is_list:
            headings = [name.replace("\n", " ") for name in columns]
            rows = [f"{row.splitlines()[0]}\n{heading}" for row in rows for heading in headings]
            columns = [""]
            needs = [max(self._needs)]
            most_lines = max(most_lines, min(MOST_LISTED_LINES, len(headings)))
        name_width = min(theme.px(WIDEST_ROW_HEADER), room - sum(needs))
        rows = ["\n".join(wrapped(name, metrics, name_width)) for name in rows]
        self._cells.replace(rows, columns, lambda line, place: self._cell(*self._place_of(line, place)))
        self._size_headers()
        self._size_columns(needs, min(len(rows), most_lines))
        if self.is_list != was_list:
            self.updateGeometries()
            self.scrollTo(self.index_of(first_row, 0), self.ScrollHint.PositionAtTop)

    def _size_headers(self) -> None:
        rows, columns = self._cells.rows, self._cells.columns
        metrics = QFontMetrics(theme.font("small"))
        widest = max(metrics.size(0, name).width() for name in _longest(rows))
        corner = QFontMetrics(theme.font("tiny")).size(0, self.corner.text())
        self.verticalHeader().setFixedWidth(max(widest, corner.width() - 8) + HEADER_PADDING)
        lines = 1 + max(name.count("\n") for name in rows)
        self.verticalHeader().setDefaultSectionSize(theme.px(11 + LINE_HEIGHT * lines))
        breaks = max(name.count("\n") for name in (self.corner.text(), *columns))
        height = theme.px(20 + LINE_HEIGHT * breaks) if any(columns) or self.corner.text() else 0
        self.horizontalHeader().setFixedHeight(height)
        self.corner.setGeometry(6, 0, self.verticalHeader().width() - 6, height)
        self.updateGeometries()  # or else wider names cover the first column

    def _size_columns(self, needs: list[int], lines: int) -> None:
        """Columns are equal where there is room; otherwise each takes what it needs. So many `lines` show."""
        column_header = self.horizontalHeader()
        row_header = self.verticalHeader()
        scrolls = len(self._cells.rows) > lines
        room = self.width() - row_header.minimumWidth() - (SCROLL_BAR_THICKNESS if scrolls else 0)
        if len(needs) * max(*needs, theme.px(self._least_width)) <= room:
            needs = [0] * len(needs)  # all the room is then spare, and is shared equally
        spare = room - sum(needs)
        for column, need in enumerate(needs):
            column_header.resizeSection(column, need + max(0, spare) // len(needs))
        rows_height = row_header.defaultSectionSize() * lines
        self.setFixedHeight(
            column_header.minimumHeight() + rows_height + (SCROLL_BAR_THICKNESS if spare < 0 else 0)
        )
        update_geometry_soon(self)

    def _measure(self) -> list[int]:
        """The width that each column needs, for its heading and for every cell that has been in view.

        Widths only grow, so that the table does not go back and forth between its forms as it is scrolled.
        """
        table = (self._rows, self._columns, theme.scale)
        if table != self._measured_for:
            self._measured_for = table
            self._needs = [0] * len(self._columns)
        plain, bold = (QFontMetrics(theme.font("small", bold=each)) for each in (False, True))
        first = max(0, min(self._first_row, len(self._rows) - self.most_rows))
        for row in range(first, min(len(self._rows), first + self.most_rows + 1)):
            for column, need in enumerate(self._needs):
                self._needs[column] = max(need, bold.horizontalAdvance(self.text(row, column)) + 8)
        headings = (plain.size(0, name).width() + 12 for name in self._columns)
        return list(map(max, headings, self._needs))

    def text(self, row: int, column: int) -> str:
        return self._cell(row, column).shown

    def index_of(self, row: int, column: int) -> QModelIndex:
        """Where the cell of a row and a column shows, in either form."""
        if self.is_list:
            return self._cells.index(row * len(self._columns) + column, 0)
        return self._cells.index(row, column)

    def bring_into_view(self, row: int, column: int) -> None:
        was_list = self.is_list
        self.scrollTo(self.index_of(row, column))
        if self.is_list != was_list:  # wider cells came into view
            self.scrollTo(self.index_of(row, column))


def _longest(names: Sequence[str]) -> list[str]:
    """The names with the longest lines, among which is the widest."""
    return nlargest(MOST_MEASURED_HEADERS, names, key=lambda name: max(map(len, name.split("\n"))))
