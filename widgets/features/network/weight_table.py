"""A table of numbers on a heat map, to read, copy and edit."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, Qt
from PySide6.QtGui import (
    QColor,
    QContextMenuEvent,
    QFontMetrics,
    QGuiApplication,
    QPainter,
    QPen,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem

from simulator.analysis.exercise_numbers import place_of
from simulator.base.arrays import Floats, Integers
from simulator.base.wording import number
from simulator.layers.wiring import UnitGroup
from simulator.model.model import Model
from widgets.controls import plain_tip
from widgets.controls.number_table import NumberTable
from widgets.controls.shading import Pixels, Scale, ink_on
from widgets.controls.table_cells import Index, Role
from widgets.controls.theme import theme
from widgets.controls.wheel import notches
from widgets.features.network.quantities import Quantity
from widgets.session.exercise_editor import ExerciseEditor
from widgets.session.session import Session
from widgets.session.view_state import Selection, ViewState, same_shape
from widgets.session.weight_editor import WeightEditor

LONGEST_NAME = 150  # pixels; an input with a longer name goes by its number
NAME_PADDING = 24  # pixels. A row's name and one column always fit side by side


@dataclass(frozen=True, slots=True, eq=False)
class BlockSheet:
    """One block's weights, gradients or changes: a row for each source and a column for each unit.

    A `transposed` one has a row for each unit.
    """

    model: Model
    page: int  # which of the panel's tables it is
    group: UnitGroup | None  # the network's units that it belongs to
    quantity: Quantity
    transposed: bool
    row_names: tuple[str, ...]
    column_names: tuple[str, ...]
    indices: Integers  # (rows, columns), in the values
    numbers: Floats
    scale: Scale
    pixels: Pixels  # each cell's colour


class WeightTableModel(QAbstractTableModel):
    """Presents a `BlockSheet` to Qt, and passes typed weights on to the editor."""

    def __init__(self, parent: "WeightTable", editor: WeightEditor) -> None:
        super().__init__(parent)
        self.sheet: BlockSheet | None = None
        self._editor = editor
        self._table = parent

    def set_sheet(self, sheet: BlockSheet) -> None:
        """Show new numbers. Only another block or shape resets the table, so an open editor survives."""
        old = self.sheet
        new_layout = (sheet.row_names, sheet.column_names, sheet.page)
        if old and (old.row_names, old.column_names, old.page) == new_layout:
            self.sheet = sheet
            return
        self.beginResetModel()
        self.sheet = sheet
        self.endResetModel()

    def clear(self) -> None:
        self.beginResetModel()
        self.sheet = None
        self.endResetModel()

    def rowCount(self, parent: Index | None = None) -> int:
        return self.sheet.indices.shape[0] if self.sheet else 0

    def columnCount(self, parent: Index | None = None) -> int:
        return self.sheet.indices.shape[1] if self.sheet else 0

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if self.sheet is None or role not in (Role.DisplayRole, Role.ToolTipRole):
            return None
        is_column = orientation == Qt.Orientation.Horizontal
        name = (self.sheet.column_names if is_column else self.sheet.row_names)[section]
        if role == Role.ToolTipRole:
            return plain_tip(name)
        room = min(theme.px(LONGEST_NAME), self._table.width() // 2 - theme.px(NAME_PADDING))
        fits = QFontMetrics(theme.font("small")).horizontalAdvance(name) <= room
        return name if fits else f"{'unit' if is_column != self.sheet.transposed else 'input'} {section + 1}"

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        if self.sheet is None:
            return None
        at = index.row(), index.column()
        if role == Role.DisplayRole:
            return number(self.sheet.numbers[at], 4, signed=True)
        if role == Role.ToolTipRole:
            return plain_tip(
                f"{self.sheet.model.value_name(int(self.sheet.indices[at]))}\n{self.sheet.numbers[at]:.12g}"
            )
        return f"{self.sheet.numbers[at]:.6g}" if role == Role.EditRole else None

    def flags(self, index: Index) -> Qt.ItemFlag:
        editable = self.sheet and self.sheet.quantity == "weights"
        return super().flags(index) | (Qt.ItemFlag.ItemIsEditable if editable else Qt.ItemFlag.NoItemFlags)

    def setData(self, index: Index, value: Any, role: int = Role.EditRole) -> bool:
        if self.sheet and value != self.data(index, role):  # the rounded text, untouched, changes nothing
            self._editor.type_in(int(self.sheet.indices[index.row(), index.column()]), value)
        return True


class HeatMapDelegate(QStyledItemDelegate):
    """Paints each number on its colour, with a star if it is frozen."""

    def __init__(self, parent: "WeightTable", cells: WeightTableModel) -> None:
        super().__init__(parent)
        self._cells = cells

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        if sheet := self._cells.sheet:
            at = index.row(), index.column()
            box = option.rect
            colour = QColor.fromRgba(int(sheet.pixels[at]))
            frozen = sheet.indices[at] in (sheet.model.settings.value("network.frozen") or ())
            painter.fillRect(box, colour)
            painter.setFont(theme.font("small"))
            painter.setPen(ink_on(colour))
            painter.drawText(
                box, Qt.AlignmentFlag.AlignCenter, self._cells.data(index) + (" *" if frozen else "")
            )
            if option.state & QStyle.StateFlag.State_Selected:
                painter.setPen(QPen(QColor(theme.colours.violet), 2))
                painter.drawRect(box.adjusted(1, 1, -1, -1))


class WeightTable(NumberTable):
    """The table of one block. Its current cell is the session's selected weight."""

    def __init__(self, session: Session) -> None:
        super().__init__("Weight table")
        self._session = session
        self._editor = WeightEditor(session)
        self._syncing = False  # the current cell is being moved to the session's selection, not by the user
        self.cells = WeightTableModel(self, self._editor)
        self.setModel(self.cells)
        self.setItemDelegate(HeatMapDelegate(self, self.cells))
        self._cell_width = 1  # that every number and heading fits in
        session.shown.connect(self._drop_another_shape)

    def _drop_another_shape(self, view_state: ViewState) -> None:
        """The table is drawn later than the diagram. Meanwhile its cells would edit the wrong weights."""
        if self.cells.sheet and not same_shape(self.cells.sheet.model, view_state.model):
            self.cells.clear()

    def show_sheet(self, sheet: BlockSheet, selected: int | None) -> None:
        self._syncing = True
        self.cells.set_sheet(sheet)
        self._fit_to(sheet)
        if selected != self._index_at(self.currentIndex()):
            found = np.argwhere(sheet.indices == selected).tolist()
            self.setCurrentIndex(self.cells.index(found[0][0], found[0][1]) if found else QModelIndex())
        self._syncing = False
        self.viewport().update()

    def _fit_to(self, sheet: BlockSheet) -> None:
        self._cell_width = self._width_needed(sheet)
        names_width = self.verticalHeader().sizeHint().width()
        if names_width != self.verticalHeader().maximumWidth():
            self.verticalHeader().setFixedWidth(names_width)
            self.updateGeometries()  # or else wider names cover the first column
        self._size_cells()

    def _width_needed(self, sheet: BlockSheet) -> int:
        """The width of the longest number, with the star of a frozen one, or of the longest heading."""
        texts = ["−8.88e−88 *", f"{number(np.abs(sheet.numbers).max(), 4, signed=True)} *"]
        widths = [QFontMetrics(theme.font("small")).horizontalAdvance(text) + theme.px(8) for text in texts]
        names = sheet.column_names
        longest = sorted(range(len(names)), key=lambda place: len(names[place]))[-20:]
        return max(*widths, *map(self.horizontalHeader().sectionSizeHint, longest))

    def _size_cells(self) -> None:
        """Where the table scrolls, stretch the cells until a whole number of them fills the view."""
        for header, least, room in (
            (self.horizontalHeader(), self._cell_width, self.viewport().width()),
            (self.verticalHeader(), theme.px(20), self.viewport().height()),
        ):
            whole = room // least
            header.setSectionResizeMode(header.ResizeMode.Fixed)
            header.setMinimumSectionSize(1)
            size = room // whole if 0 < whole < header.count() else least
            if size != header.defaultSectionSize():
                header.setDefaultSectionSize(size)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self.cells.sheet:  # other names may fit now
            self.cells.headerDataChanged.emit(Qt.Orientation.Vertical, 0, self.cells.rowCount() - 1)
            self._fit_to(self.cells.sheet)

    def _index_at(self, index: Index) -> int | None:
        """A cell's index in the run's values."""
        sheet = self.cells.sheet
        return int(sheet.indices[index.row(), index.column()]) if sheet and index.isValid() else None

    def currentChanged(self, current: Index, previous: Index) -> None:
        super().currentChanged(current, previous)
        if not self._syncing and current.isValid():
            self._session.select(self._index_at(current))

    def numbers(self) -> Floats | None:
        return self.cells.sheet.numbers if self.cells.sheet else None

    def paste(self, text: str) -> None:
        """Set the current cell to one number, or the whole block that it is in to a matrix."""
        sheet = self.cells.sheet
        if sheet is None or sheet.quantity != "weights":
            return
        index = self._index_at(self.currentIndex())
        place = sheet.model.architecture and place_of(sheet.model.network, index or int(sheet.indices[0, 0]))
        if index is not None and len(text.split()) == 1 and "[" not in text:
            self._editor.type_in(index, text.strip())
        elif place:
            ExerciseEditor(self._session).paste(place, text)
        else:
            self._session.show_error("A matrix can be pasted only over a network's weights and biases.")

    def wheelEvent(self, event: QWheelEvent) -> None:
        index = self._index_at(self.indexAt(event.position().toPoint()))
        sheet = self.cells.sheet
        editable = sheet and sheet.quantity == "weights" and not self._session.playing
        if editable and notches(event) and index is not None and index == self._session.selection.parameter:
            self._editor.scroll(index, event)
        else:
            super().wheelEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        cell = self.indexAt(event.pos())
        if (sheet := self.cells.sheet) and cell.isValid():
            clicked = Selection(parameter=self._index_at(cell))
            if sheet.group:
                unit = cell.row() if sheet.transposed else cell.column()
                clicked = replace(
                    clicked,
                    unit=(sheet.group.layer, sheet.group.outputs.first_cell(unit)),
                    stop=sheet.group.stop,
                )
            menu = self._editor.menu(self, sheet.model, clicked)
            menu.addAction("Copy", self.copy)
            if sheet.quantity == "weights":
                menu.addAction("Paste", lambda: self.paste(QGuiApplication.clipboard().text()))
            menu.popup(event.globalPos())
