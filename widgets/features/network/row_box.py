"""Choosing the example to follow by its number."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSpinBox

from simulator.model.model import Model
from simulator.training.outside_example import find_row, probe_name, row_name, row_noun
from widgets.controls.theme import theme
from widgets.controls.wheel import accept_only_turns
from widgets.session.session import Session
from widgets.session.view_state import ViewState


class RowBox(QSpinBox):
    """Shows the followed row by its number in the data, and goes through every row that is not sealed."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.setKeyboardTracking(False)
        self.setWrapping(True)
        accept_only_turns(self)
        self._session = session
        self._model: Model | None = None
        self._row = 0  # on show, counted from 0
        self.setFixedWidth(theme.px(82))
        self.setProperty("role", "quiet")
        self.setAccessibleName("The row to follow")
        self.setToolTip("The row to send through the network. Or click one in a plot.")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.valueChanged.connect(self._follow_number)
        self.editingFinished.connect(self.clearFocus)

    def show_row(self, view_state: ViewState) -> None:
        model = self._model = view_state.model
        example = view_state.held_example
        self._row = int(example.rows[0] if example else model.train.rows[view_state.row])
        last = max(int(part.rows.max(initial=0)) for part in model.parts.values()) + 1
        is_point = example is None  # the least value then has a name in place of its number
        name = probe_name(model) if is_point else ""
        prefix = f"{row_noun(model.dataset)} "
        width = 34 + 7 * len(name) if is_point else 34 + 6 * len(prefix) + 8 * len(str(last))
        self.setFixedWidth(theme.px(width))
        self.blockSignals(True)
        if (prefix, name, last) != (self.prefix(), self.specialValueText(), self.maximum()):
            self.setPrefix(prefix)  # each of these lays the window out again
            self.setSpecialValueText(name)
            self.setRange(0 if is_point else 1, last)
        self.setValue(0 if is_point else self._row + 1)
        self.blockSignals(False)

    def release(self) -> None:
        self._model = None

    def stepBy(self, steps: int) -> None:
        if self._model and steps:
            rows = np.sort(np.concatenate([part.rows for part in self._model.parts.values()]))
            place = (int(rows.searchsorted(self._row)) + steps) % len(rows)
            self._session.follow_row(self._model, int(rows[place]))

    def _follow_number(self, number: int) -> None:
        if self._model and find_row(self._model, number - 1):
            self._session.follow_row(self._model, number - 1)
        elif self._model:
            name = row_name(self._model, number - 1).capitalize()
            self._session.notify(f"{name} cannot be shown: it is sealed, or not in use.")
            self.blockSignals(True)
            self.setValue(self._row + 1)
            self.blockSignals(False)
