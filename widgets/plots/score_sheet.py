"""A table of scores, shaded like a heat map."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QFontMetrics, QPainter, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QStyle, QStyledItemDelegate, QStyleOptionViewItem, QTableView

from widgets.controls import label, plain_tip
from widgets.controls.shading import ink_on
from widgets.controls.theme import theme
from widgets.plots.plot import pen

Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole
_ROOT = QModelIndex()
SCROLL_BAR_THICKNESS = 8  # pixels
LINE_HEIGHT = 15  # pixels, for each line of a header's text
WIDEST_ROW_HEADER = 270  # pixels
MOST_MEASURED_HEADERS = 200  # of rows, when finding the widest
MOST_MEASURED_CELLS = 40  # cells; measuring more at every frame would be slow


class Cell(NamedTuple):
    """What one cell of a score sheet says, and how it looks."""

    text: str
    tip: str = ""
    fill: QColor | None = None
    best: bool = False  # starred and bold
    current: bool = False  # outlined, as the one that is chosen
    bad: bool = False  # in the colour of errors
    bar: float = 0.0  # the share of its width that a bar along its foot takes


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

    def rowCount(self, parent: Index = _ROOT) -> int:
        return len(self.rows)

    def columnCount(self, parent: Index = _ROOT) -> int:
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
        return f"★ {cell.text}" if cell.best else cell.text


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
        if painter.fontMetrics().horizontalAdvance(index.data()) > box.width() - 4:
            painter.setFont(theme.font("tiny", bold=cell.best))
        painter.setPen(QColor(colours.bad) if cell.bad else ink_on(fill))
        text = painter.fontMetrics().elidedText(index.data(), Qt.TextElideMode.ElideRight, int(box.width()))
        painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)
        painter.restore()


class ScoreSheet(QTableView):
    """A table of scores. It is as tall as its rows, up to `most_rows`; then it scrolls."""

    picked = Signal(int, int)  # the row and column of a cell, on a click or Enter

    def __init__(self, name: str, least_width: int = 60) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self._cells = _ScoreModel(self)
        self.most_rows = 5
        self._least_width = least_width
        self.setModel(self._cells)
        self.setItemDelegate(_ScoreDelegate(self))
        self.setSelectionMode(QTableView.SelectionMode.NoSelection)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setTabKeyNavigation(False)
        self.setShowGrid(False)
        self.setVerticalScrollMode(QTableView.ScrollMode.ScrollPerItem)
        for header in (self.horizontalHeader(), self.verticalHeader()):
            header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.corner = label(role="tiny")  # says what the cells hold
        self.corner.setParent(self)
        for signal in (self.clicked, self.activated):
            signal.connect(lambda index: self.picked.emit(index.row(), index.column()))

    def show_cells(
        self, rows: Sequence[str], columns: Sequence[str], cell: Callable[[int, int], Cell]
    ) -> None:
        """Show a table with these headers. `cell` makes the cell at a row and a column."""
        self._cells.replace(rows, columns, cell)
        lines = 1 + max(name.count("\n") for name in rows)
        height = theme.px(11 + LINE_HEIGHT * lines)
        metrics = QFontMetrics(theme.font("small"))
        widest = max(
            metrics.horizontalAdvance(line)
            for name in rows[:MOST_MEASURED_HEADERS]
            for line in name.splitlines()
        )
        corner = QFontMetrics(theme.font("tiny")).size(0, self.corner.text())
        widest = max(widest, corner.width() - 8)
        self.verticalHeader().setFixedWidth(min(theme.px(WIDEST_ROW_HEADER), widest + 16))
        self.verticalHeader().setDefaultSectionSize(height)
        header = theme.px(20 + LINE_HEIGHT * max(name.count("\n") for name in columns))
        self.horizontalHeader().setFixedHeight(header)
        self.corner.setGeometry(6, 0, self.verticalHeader().width() - 6, header)
        self._fit()
        self.viewport().update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self._cells.columns:
            self._fit()

    def _fit(self) -> None:
        """Size the table. Columns are equal where there is room; otherwise each takes what it needs."""
        cells = self._cells
        column_header = self.horizontalHeader()
        row_header = self.verticalHeader()
        needs = [self._width_of(column) for column in range(len(cells.columns))]
        room = (
            self.width()
            - row_header.minimumWidth()
            - (SCROLL_BAR_THICKNESS if len(cells.rows) > self.most_rows else 0)
        )
        if len(needs) * max(*needs, theme.px(self._least_width)) <= room:
            needs = [0] * len(needs)  # all the room is then spare, and is shared equally
        spare = room - sum(needs)
        for column, need in enumerate(needs):
            column_header.resizeSection(column, need + max(0, spare) // len(needs))
        rows_height = row_header.defaultSectionSize() * min(len(cells.rows), self.most_rows)
        self.setFixedHeight(
            column_header.minimumHeight() + rows_height + (SCROLL_BAR_THICKNESS if spare < 0 else 0)
        )

    def _width_of(self, column: int) -> int:
        cells = self._cells
        small = QFontMetrics(theme.font("small"))
        tiny = QFontMetrics(theme.font("tiny"))
        heading = max(map(small.horizontalAdvance, cells.columns[column].splitlines())) + 12
        if len(cells.rows) * len(cells.columns) > MOST_MEASURED_CELLS:
            return max(heading, theme.px(self._least_width))
        return max(
            heading, *(tiny.horizontalAdvance(self.text(row, column)) + 10 for row in range(len(cells.rows)))
        )

    def text(self, row: int, column: int) -> str:
        return str(self._cells.index(row, column).data())

    def bring_into_view(self, row: int, column: int) -> None:
        self.scrollTo(self._cells.index(row, column))
