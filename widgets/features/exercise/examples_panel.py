"""All of an exercise's examples, as a table to type in."""

from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QObject, Qt
from PySide6.QtWidgets import QHeaderView

from simulator.analysis.exercise import examples_of
from simulator.analysis.exercise_numbers import NumberPlace
from simulator.base.arrays import Floats
from simulator.model.model import Model
from widgets.controls import Button, Caption, column, row
from widgets.controls.number_table import NumberTable
from widgets.controls.table_cells import ROOT, Index, Role
from widgets.panel import Panel
from widgets.session.exercise_editor import ExerciseEditor
from widgets.session.session import Session
from widgets.session.view_state import ViewState


class ExampleCells(QAbstractTableModel):
    """Presents the examples to Qt, a row each: the inputs, then the targets."""

    def __init__(self, parent: QObject, editor: ExerciseEditor) -> None:
        super().__init__(parent)
        self.numbers: Floats = np.zeros((0, 0))
        self._names: list[str] = []
        self._inputs = 0
        self._editor = editor

    def show_model(self, model: Model) -> None:
        """Show new numbers. Only another shape resets the table, so an open editor survives."""
        x, y = examples_of(model)
        targets = ["target"] if y.shape[1] == 1 else [f"target {at + 1}" for at in range(y.shape[1])]
        names = [*(each.name for each in model.dataset.features), *targets]
        reshaped = (names, len(x)) != (self._names, len(self.numbers))
        if reshaped:
            self.beginResetModel()
        self.numbers = np.hstack([x, y])
        self._names = names
        self._inputs = x.shape[1]
        if reshaped:
            self.endResetModel()

    def place(self, index: Index) -> NumberPlace:
        example, at = max(0, index.row()), max(0, index.column())
        if at < self._inputs:
            return NumberPlace("input", example, at)
        return NumberPlace("target", example, at - self._inputs)

    def rowCount(self, parent: Index = ROOT) -> int:
        return len(self.numbers)

    def columnCount(self, parent: Index = ROOT) -> int:
        return len(self._names)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if role != Role.DisplayRole:
            return None
        return self._names[section] if orientation == Qt.Orientation.Horizontal else f"example {section + 1}"

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        if role in (Role.DisplayRole, Role.EditRole):
            return f"{self.numbers[index.row(), index.column()]:.12g}".replace("-", "−")
        return Qt.AlignmentFlag.AlignCenter if role == Role.TextAlignmentRole else None

    def flags(self, index: Index) -> Qt.ItemFlag:
        return super().flags(index) | Qt.ItemFlag.ItemIsEditable

    def setData(self, index: Index, value: Any, role: int = Role.EditRole) -> bool:
        if value != self.data(index, role):
            self._editor.type_in(self.place(index), self._names[index.column()], value)
        return True


class ExampleTable(NumberTable):
    """The examples' table."""

    def __init__(self, editor: ExerciseEditor) -> None:
        super().__init__("Examples")
        self._editor = editor
        self.cells = ExampleCells(self, editor)
        self.setModel(self.cells)
        self.horizontalHeader().setMinimumSectionSize(72)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)

    def numbers(self) -> Floats:
        return self.cells.numbers

    def paste(self, text: str) -> None:
        self._editor.paste(self.cells.place(self.currentIndex()), text)


class ExamplesPanel(Panel):
    """The examples' table, with buttons that add and remove one."""

    name = "examples"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        editor = ExerciseEditor(session)
        self._model: Model | None = None
        self.table = ExampleTable(editor)
        hint = Caption()
        hint.setText("Type in a cell, or paste a row for each example.")
        self.add = Button("+ example", editor.add_example, role="quiet", tip="Add a copy of the last example")
        self.remove = Button(
            "− example",
            lambda: editor.remove_example(self.table.currentIndex().row()),
            role="quiet",
            tip="Remove the selected example, or else the last",
        )
        self.setLayout(column(row(hint, self.remove, self.add), self.table, spacing=2))

    def draw(self, view_state: ViewState, prepared: None) -> None:
        if view_state.model is not self._model:
            self._model = view_state.model
            self.table.cells.show_model(view_state.model)
            self.table.resizeColumnsToContents()
            self.table.viewport().update()
            self.remove.setEnabled(self.table.cells.rowCount() > 1)
