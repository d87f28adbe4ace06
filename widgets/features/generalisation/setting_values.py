"""One line of a grid: a setting, and the values to try for it."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from simulator.analysis.generalisation.candidates import variable_keys
from simulator.analysis.variants import suggested_values, title_of, typed_values, values_text
from simulator.model.model import Model
from widgets.controls import Choice, column, label, row
from widgets.controls.forms import WholeText, entry
from widgets.controls.stacking import Stacking
from widgets.controls.theme import theme

_HOW = (
    "Values with commas between them. A network goes in brackets: (8), (64, 64), (rnn 16, lstm 8). "
    'A range: "0.01 to 1 in 5".'
)


class SettingValues(QWidget):
    """A menu of settings, beside a box for the values to try."""

    edited = Signal()

    def __init__(self, lead: str, nothing: str) -> None:
        """`nothing` is what the choice of no setting is called."""
        super().__init__()
        self.key: str | None = None
        self._nothing = nothing
        self._model: Model | None = None
        self._given: list[Any] | None = None  # until they are typed over: not every value can be typed
        self.lead = label(lead, "muted")
        self.setting = Choice("The setting to vary", on_choice=self._choose)
        self.line = entry("Values", _HOW)
        self.setting.ask_for_little_width()
        self.line.textEdited.connect(self._type)
        parts = Stacking(row(self.lead, self.setting), self.line, spacing=4)
        parts.box.setStretch(1, 1)
        self.setLayout(column(parts, WholeText(self.line, self), spacing=1))
        self.show_values(None, [])
        self._size_to_font()
        theme.changed.connect(self._size_to_font)

    def values(self) -> list[Any]:
        if self.key and self._given is None:
            return typed_values(self.key, self.line.text())
        return self._given or []

    def show_values(self, key: str | None, values: Sequence[Any]) -> None:
        self.key = key
        self._given = list(values)
        self.line.setText(values_text(values))
        self.line.setCursorPosition(0)
        self.line.setEnabled(key is not None)
        self.offer(self._model)

    def offer(self, model: Model | None) -> None:
        """List the settings that can be varied for a model, and the one already chosen."""
        self._model = model
        keys = dict.fromkeys([*(variable_keys(model) if model else ()), *filter(None, [self.key])])
        self.setting.offer([(self._nothing, None), *((title_of(key), key) for key in keys)])
        self.setting.show_value(self.key)

    def _size_to_font(self) -> None:
        self.lead.setFixedWidth(theme.px(30))
        self.setting.setMinimumWidth(theme.px(124))

    def _choose(self, key: str | None) -> None:
        if key != self.key:
            self.show_values(key, suggested_values(key, self._model) if key and self._model else [])
            self.edited.emit()

    def _type(self) -> None:
        self._given = None
        self.edited.emit()
