"""The part of the form in which one hidden layer gets settings of its own."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from simulator.layers.layer import LayerKind
from simulator.model.model import Model
from simulator.settings.hidden_layers import in_full, layer_settings, own_settings, with_setting
from simulator.settings.typed import as_text
from widgets.controls import Choice, column, holder, label, plain_tip, row
from widgets.controls.forms import breakable
from widgets.controls.theme import theme
from widgets.features.settings.fields import SettingField
from widgets.features.settings.rows import TITLE_WIDTH, FieldRows

INDENT = 8  # pixels, which set a layer's rows off from the network's


class LayerForm(QWidget):
    """A choice of layer, the fields of its kind, and a line on each other layer that has its own settings."""

    opened = Signal()  # the user has chosen a layer

    def __init__(self, change: Callable[[dict[str, Any], SettingField, str], object]) -> None:
        """`change` gets the changed keys, the field that was edited, and a name for Undo."""
        super().__init__()
        self._change = change
        self._model: Model | None = None
        self._offered = False
        self._unfolded = False
        self._rows: dict[type[LayerKind], FieldRows] = {}
        self.choice = Choice("The layer to set apart", on_choice=lambda _: self._open_chosen())
        self.choice.setSizeAdjustPolicy(Choice.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.choice.setToolTip(plain_tip("Open a hidden layer, to give it settings of its own."))
        self._title = label("One layer", wrap=True)
        self._heading = holder(row(self._title, self.choice, spacing=2))
        self.summary = label(role="small", wrap=True)
        self._layout = column(self._heading, self.summary, spacing=4)
        self._layout.setContentsMargins(0, 4, 0, 0)
        self.setLayout(self._layout)
        self.hide()

    def show_model(self, model: Model, *, offered: bool, unfolded: bool) -> None:
        """Show a model's layers. Unless the choice is `offered`, it shows only where a layer stands apart."""
        if self._offered and not offered:
            self.choice.show_value(None)
        self._model = model
        self._offered = offered
        self._unfolded = unfolded
        self._arrange()

    def _open_chosen(self) -> None:
        self._arrange()
        self.opened.emit()

    def field(self, key: str) -> SettingField:
        """The editor of one of the open layer's settings."""
        return self._rows_of(type(in_full(self._hidden[self.choice.value]))).field(key)

    @property
    def _hidden(self) -> tuple[int | LayerKind, ...]:
        return (self._model and self._model.settings.value("network.hidden")) or ()

    def _rows_of(self, kind: type[LayerKind]) -> FieldRows:
        if kind not in self._rows:
            self._rows[kind] = FieldRows(layer_settings(kind), self._commit, INDENT)
            self._layout.insertWidget(1, self._rows[kind])
        return self._rows[kind]

    def _arrange(self) -> None:
        hidden = self._hidden
        names = [each.name for each in self._model.network.layers[:-1]] if self._model and hidden else []
        self.choice.offer([("none open", None), *((name, index) for index, name in enumerate(names))])
        opened = self.choice.value if self._unfolded else None
        layer = None if opened is None else in_full(hidden[opened])
        for kind, rows in self._rows.items():
            if kind is not type(layer):
                rows.hide()
        if layer is not None:
            keys = type(layer).model_fields
            for field in self._rows_of(type(layer)).show_rows(keys, after=self.choice):
                field.show_value(getattr(layer, field.setting.key))
        apart = [index for index, entry in enumerate(hidden) if own_settings(entry)]
        lines = [f"{names[index]}: {_own_text(hidden[index])}" for index in apart if index != opened]
        self.summary.setText(breakable("\n".join(lines)))
        self.summary.setVisible(bool(lines))
        self._title.setFixedWidth(theme.px(TITLE_WIDTH))
        self._heading.setVisible(self._unfolded)
        self.setVisible(bool(hidden) and (self._offered or bool(apart) or layer is not None))

    def _commit(self, key: str, value: Any, merge: bool) -> None:
        hidden: list[Any] = list(self._hidden)
        index = self.choice.value
        if index is None:  # the layer has gone while its field was being typed in
            return
        if value in (None, getattr(in_full(hidden[index]), key)):
            self._arrange()  # the run may not change, and then nothing else would tidy what was typed
        hidden[index] = with_setting(hidden[index], key, value)
        field = self.field(key)
        name = f"{field.setting.title} of {self.choice.currentText().lower()}"
        self._change({"network.hidden": hidden}, field, name)


def _own_text(entry: int | LayerKind) -> str:
    """A layer's own settings, such as "activation ReLU, dropout 0.2"."""
    own = own_settings(entry)
    settings = (each for each in layer_settings(type(in_full(entry))) if each.key in own)
    return ", ".join(f"{each.title.lower()} {as_text(own[each.key])}" for each in settings)
