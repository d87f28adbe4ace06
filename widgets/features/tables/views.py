"""A table's columns with their roles, and its first rows as the file has them."""

from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPoint, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QPainter
from PySide6.QtWidgets import QMenu, QStyledItemDelegate, QStyleOptionViewItem, QTableView

from simulator.base.wording import short_number
from widgets.controls import plain_tip
from widgets.controls.table_cells import ROOT, Index, Role, cell_tip
from widgets.controls.theme import theme
from widgets.controls.whole_cell_table import WholeCellTable

if TYPE_CHECKING:
    from simulator.data.tables import Column, Table
    from simulator.data.tables.meaning.table import Distribution

ROLES = {"input": "Input", "category": "Input, as categories", "target": "Target", "ignored": "Left out"}
ANOTHER_TARGET = "another_target"  # in the menu of roles: a target that does not replace the present ones
HEADINGS = ("Column", "Role", "Holds", "Range", "Histogram", "Note", "First cells")
_HISTOGRAM = HEADINGS.index("Histogram")
_HISTOGRAM_WIDTH = 95  # pixels
_FIRST_CELLS_LETTERS = 32
_ROLE = HEADINGS.index("Role")


class _PreviewModel(QAbstractTableModel):
    """The base of both tabs' models. Cells are made only in view, since columns may be thousands."""

    table: "Table | None" = None

    def show_table(self, table: "Table | None") -> None:
        self.beginResetModel()
        self.table = table
        self.endResetModel()

    def replace_roles(self, table: "Table") -> None:
        """Take another interpretation of the same cells, with no reset that would lose the selection."""
        self.table = table

    def cell(self, table: "Table", row: int, place: int) -> tuple[str, "Column"]:
        """A cell's text, and the table's column that it is about."""
        raise NotImplementedError

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        wanted = (Role.DisplayRole, Role.ToolTipRole, Role.ForegroundRole, Role.FontRole)
        if self.table is None or role not in wanted:
            return None
        text, column = self.cell(self.table, index.row(), index.column())
        if role == Role.ForegroundRole:
            return QColor(theme.colours.muted if column.role == "ignored" else theme.colours.ink)
        if role == Role.FontRole:
            return theme.font(bold=column.role == "target")
        if role == Role.DisplayRole:
            return text
        return cell_tip(text)


class _ColumnsModel(_PreviewModel):
    """One row for each of the table's columns, under `HEADINGS`."""

    def __init__(self) -> None:
        super().__init__()
        self._distributions: dict[int, Distribution | None] = {}
        self._distributions_of: Table | None = None

    def distribution(self, table: "Table", row: int) -> "Distribution | None":
        if table is not self._distributions_of:
            self._distributions_of = table
            self._distributions = {}
        if row not in self._distributions:
            self._distributions[row] = table.distribution(row)
        return self._distributions[row]

    def rowCount(self, parent: Index = ROOT) -> int:
        return len(self.table.columns) if self.table else 0

    def columnCount(self, parent: Index = ROOT) -> int:
        return len(HEADINGS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        across = orientation == Qt.Orientation.Horizontal
        return HEADINGS[section] if across and role == Role.DisplayRole else None

    def cell(self, table: "Table", row: int, place: int) -> tuple[str, "Column"]:
        column = table.columns[row]
        holds = {"number": "numbers", "text": "text"}.get(column.kind) or _categories(table.distinct(row))
        note = column.reason or ""
        if column.filled:
            note = f"{column.filled:,} missing, filled from the training rows"
        elif column.role == "target" and column.missing and table.task == "forecast":
            note = f"{column.missing:,} missing, which take the value before"
        elif column.role == "target" and column.missing:
            note = f"{column.missing:,} missing, and those rows dropped"
        cells = _first_cells([each[row] for each in table.parsed.preview[:8]])
        found = self.distribution(table, row)
        span = " to ".join(dict.fromkeys(map(_range_end, found.span))) if found and found.span else ""
        return (column.name, f"{ROLES[column.role]} ▾", holds, span, "", note, cells)[place], column


def _first_cells(cells: list[str]) -> str:
    """As many whole cells as make a short line, and at least one."""
    while len(cells) > 1 and len(" | ".join(cells)) > _FIRST_CELLS_LETTERS:
        cells.pop()
    return " | ".join(cells)


def _categories(count: int) -> str:
    return f"{count:,} {'category' if count == 1 else 'categories'}"


def _range_end(value: float) -> str:
    """One end of a range, in at most 11 characters."""
    is_short_whole = value.is_integer() and abs(value) < 1e9
    return f"{int(value)}".replace("-", "−") if is_short_whole else short_number(value, digits=5)


class _HistogramDelegate(QStyledItemDelegate):
    """Paints a column's histogram in its cell."""

    def __init__(self, parent: QTableView, cells: _ColumnsModel) -> None:
        super().__init__(parent)
        self._cells = cells

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        super().paint(painter, option, index)
        table = self._cells.table
        found = self._cells.distribution(table, index.row()) if table else None
        if table is None or found is None:
            return
        left_out = table.columns[index.row()].role == "ignored"
        colour = QColor(theme.colours.faint if left_out else theme.colours.muted)
        box = QRectF(option.rect).adjusted(theme.px(4), theme.px(5), -theme.px(10), -theme.px(4))
        step = min(box.width() // len(found.counts), theme.px(14))
        for place, count in enumerate(found.counts):
            if count:  # even one row shows, since a lone far value is what one looks for
                height = max(2, round(box.height() * count / found.counts.max()))
                painter.fillRect(
                    QRectF(box.left() + place * step, box.bottom() - height, step - 1, height), colour
                )


class _RowsModel(_PreviewModel):
    """The table's first rows, as the file has them."""

    def rowCount(self, parent: Index = ROOT) -> int:
        return len(self.table.parsed.preview) if self.table else 0

    def columnCount(self, parent: Index = ROOT) -> int:
        return len(self.table.columns) if self.table else 0

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if self.table is None or role not in (Role.DisplayRole, Role.ToolTipRole):
            return None
        if orientation == Qt.Orientation.Vertical:
            return str(section + 1)
        column = self.table.columns[section]
        text = f"{column.name}\n{ROLES[column.role].lower()}"
        return text if role == Role.DisplayRole else plain_tip(text)

    def cell(self, table: "Table", row: int, place: int) -> tuple[str, "Column"]:
        return table.parsed.preview[row][place], table.columns[place]


class _PreviewView(WholeCellTable):
    """The base of both tabs' views."""

    def __init__(self, name: str, cells: _PreviewModel) -> None:
        super().__init__(name, cells)
        self.cells = cells
        left = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
        self.horizontalHeader().setDefaultAlignment(left)


class RowsView(_PreviewView):
    """The "First rows" tab."""

    def __init__(self) -> None:
        super().__init__("The first rows", _RowsModel())
        self.setSelectionMode(QTableView.SelectionMode.NoSelection)

    def show_table(self, table: "Table | None") -> None:
        self.cells.show_table(table)


class ColumnsView(_PreviewView):
    """The "Columns" tab, with a menu that changes the selected columns' roles."""

    role_chosen = Signal(list, str)  # the names of some columns, and one of ROLES or ANOTHER_TARGET

    def __init__(self) -> None:
        cells = _ColumnsModel()
        super().__init__("The columns and their roles", cells)
        self.setItemDelegateForColumn(_HISTOGRAM, _HistogramDelegate(self, cells))
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.verticalHeader().hide()
        self.menu = QMenu(self)
        self._names: list[str] = []
        offered = list(ROLES.items())
        offered.insert(list(ROLES).index("target") + 1, (ANOTHER_TARGET, "Add as a target"))
        for role, text in offered:
            action = self.menu.addAction(text)
            action.setData(role)
            action.triggered.connect(lambda _=False, role=role: self.role_chosen.emit(self._names, role))
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.customContextMenuRequested.connect(self._offer_roles)
        self.pressed.connect(self._press)

    def show_table(self, table: "Table | None") -> None:
        """Show a table, keeping the scrolling and the selection if its columns are the same."""
        if table and self.cells.table and table.parsed is self.cells.table.parsed:
            self.cells.replace_roles(table)
        else:
            self.cells.show_table(table)
        self.setColumnWidth(_HISTOGRAM, theme.px(_HISTOGRAM_WIDTH))
        self.fit_cells()

    def _press(self, index: QModelIndex) -> None:
        if index.column() == _ROLE:
            self._offer_roles(self.visualRect(index).bottomLeft())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space and self.currentIndex().isValid():
            self._offer_roles(self.visualRect(self.currentIndex().siblingAtColumn(_ROLE)).bottomLeft())
        else:
            super().keyPressEvent(event)

    def _offer_roles(self, at: QPoint) -> None:
        """Open the menu of roles, for all the selected columns at once."""
        table = self.cells.table
        selected = self.selectionModel().selectedIndexes()
        rows = {index.row() for index in selected or [self.currentIndex()]}
        if table and min(rows) >= 0:
            self._names = [table.columns[row].name for row in sorted(rows)]
            can_add = bool(table.targets) and any(table.columns[row].role != "target" for row in rows)
            for action in self.menu.actions():
                action.setVisible(action.data() != ANOTHER_TARGET or can_add)
            self.menu.popup(self.viewport().mapToGlobal(at))
