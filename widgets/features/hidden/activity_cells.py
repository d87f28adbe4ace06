"""Qt's model of the table of activities. Only the lines that come into view are computed."""

from typing import Any

from PySide6.QtCore import QAbstractTableModel, Qt
from PySide6.QtGui import QColor

from simulator.analysis.hidden_table import ActivityTable
from simulator.base.arrays import Floats
from simulator.base.wording import number
from simulator.layers.wiring import UnitGroup
from simulator.storage.sheet import SheetColumn
from widgets.controls.table_cells import ROOT, Index, Role, cell_alignment, cell_tip
from widgets.controls.theme import theme

PAGE_LINES = 64
_MOST_PAGES = 8


class ActivityPages:
    """A table's cells at one moment, computed a page at a time. The row numbers are not among its columns."""

    def __init__(self, table: ActivityTable, values: Floats, first_line: int) -> None:
        """The page of `first_line` is computed now."""
        self.table = table
        self._values = values
        self._pages: dict[int, list[SheetColumn]] = {}
        self._first_unit = 0  # its column
        columns = self._page(first_line // PAGE_LINES)
        self.names = [name for name, _ in columns]
        self.is_text = [cells.dtype == object for _, cells in columns]

    def _page(self, page: int) -> list[SheetColumn]:
        if page not in self._pages:
            if len(self._pages) == _MOST_PAGES:
                del self._pages[next(iter(self._pages))]
            lines = slice(page * PAGE_LINES, (page + 1) * PAGE_LINES)
            (_, *leading), units = self.table.columns(self._values, lines)
            self._first_unit = len(leading)
            self._pages[page] = [*leading, *units]
        return self._pages[page]

    def cell(self, line: int, column: int) -> str | float:
        page, within = divmod(line, PAGE_LINES)
        value: str | float = self._page(page)[column][1][within]
        return value

    def unit_at(self, column: int) -> tuple[UnitGroup, int] | None:
        place = column - self._first_unit
        return self.table.units[place] if 0 <= place < len(self.table.units) else None

    def column_of(self, group: UnitGroup, unit: int) -> int | None:
        if group not in self.table.groups:
            return None
        return self._first_unit + self.table.units.index((group, unit))


class ActivityCells(QAbstractTableModel):
    """Presents `ActivityPages` to Qt, with the selected example's line and the selected unit's column lit."""

    def __init__(self) -> None:
        super().__init__()
        self.pages: ActivityPages | None = None
        self.line: int | None = None
        self.column: int | None = None

    def show_pages(
        self, pages: ActivityPages | None, line: int | None = None, column: int | None = None
    ) -> None:
        """Take new cells. The view is reset, and so scrolls back, only if the lines or the columns change."""
        self.line = line
        self.column = column
        if _layout(pages) == _layout(self.pages):
            self.pages = pages
        else:
            self.beginResetModel()
            self.pages = pages
            self.endResetModel()

    def rowCount(self, parent: Index = ROOT) -> int:
        return len(self.pages.table) if self.pages else 0

    def columnCount(self, parent: Index = ROOT) -> int:
        return len(self.pages.names) if self.pages else 0

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if self.pages is None:
            return None
        if orientation == Qt.Orientation.Vertical:
            return f"{self.pages.table.rows[section] + 1:,}" if role == Role.DisplayRole else None
        match role:
            case Role.DisplayRole:
                return _heading(self.pages, section)
            case Role.ToolTipRole:
                return cell_tip(self.pages.names[section])
            case Role.TextAlignmentRole:
                return cell_alignment(self.pages.is_text[section])
        return None

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        if self.pages is None:
            return None
        match role:
            case Role.DisplayRole:
                value = self.pages.cell(index.row(), index.column())
                if isinstance(value, str):
                    return value
                return _in_full(value) if self.pages.names[index.column()] == "target" else number(value)
            case Role.ToolTipRole:
                value = self.pages.cell(index.row(), index.column())
                return cell_tip(value if isinstance(value, str) else _in_full(value))
            case Role.TextAlignmentRole:
                return cell_alignment(self.pages.is_text[index.column()])
            case Role.ForegroundRole if index.row() == self.line or index.column() == self.column:
                return QColor(theme.colours.violet)
            case Role.BackgroundRole if index.row() == self.line or index.column() == self.column:
                return QColor(theme.colours.violet_wash)
        return None


def _layout(pages: ActivityPages | None) -> tuple[int, list[str]] | None:
    return (len(pages.table), pages.names) if pages else None


def _heading(pages: ActivityPages, column: int) -> str:
    """A column's name. The units of a lone hidden layer need not repeat the layer's."""
    name = pages.names[column]
    if pages.table.layer and pages.unit_at(column):
        name = name.removeprefix(f"{pages.table.layer.lower()} ") if " unit " in name else name
    return name


def _in_full(value: float) -> str:
    """A number with all the digits that a user could have typed."""
    return f"{value:.15g}".replace("-", "−")
