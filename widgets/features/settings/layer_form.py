"""The part of the form in which hidden layers are added and removed, and get settings of their own."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QMenu, QWidget

from simulator.layers.layer import LayerKind
from simulator.model.model import Model
from simulator.model.resizing import kinds_that_fit, new_layer
from simulator.settings.hidden_layers import (
    all_dense,
    in_full,
    layer_settings,
    of_kind,
    own_settings,
    with_setting,
)
from simulator.settings.typed import as_text
from widgets.controls import STRETCH, Button, Choice, column, holder, label, plain_tip, row
from widgets.controls.forms import breakable
from widgets.controls.theme import theme
from widgets.features.settings.fields import SettingField
from widgets.features.settings.layer_menu import layer_remover, offer_new_layers
from widgets.features.settings.rows import TITLE_WIDTH, FieldRows
from widgets.session.session import Session

INDENT = 8  # pixels, which set a layer's rows off from the network's


class LayerForm(QWidget):
    """A choice of layer, the fields of its kind, and a line on each other layer that has its own settings."""

    opened = Signal()  # the user has chosen a layer

    def __init__(
        self, session: Session, change: Callable[[dict[str, Any], SettingField, str], object]
    ) -> None:
        """`change` gets the changed keys, the field that was edited, and a name for Undo."""
        super().__init__()
        self._session = session
        self._change = change
        self.model: Model | None = None
        self._offered = False
        self._unfolded = False
        self._rows: dict[type[LayerKind], FieldRows] = {}
        self.choice = Choice("The layer to edit", on_choice=lambda _: self._open_chosen())
        self.choice.ask_for_little_width()
        self.choice.setToolTip(plain_tip("Open a hidden layer, to give it settings of its own."))
        self._title = label("Edit layer", wrap=True)
        self._heading = holder(row(self._title, self.choice, spacing=2))
        self.summary = label(role="small", wrap=True)
        self.kind = Choice("The kind of this layer", on_choice=self._change_kind)
        self.kind.ask_for_little_width()
        self._kind_title = label("Kind", "muted")
        self._kind_title.setIndent(INDENT)
        self._kind_row = holder(row(self._kind_title, self.kind, spacing=2))
        self.add = Button(
            "Add a layer", self._offer_layers, role="quiet", tip="After the open layer, or the last"
        )
        self.remove = Button("Remove", self._remove, role="quiet", tip="Remove the open layer")
        self.automatic = Button(
            "Automatic", self._make_automatic, role="quiet", tip="Go back to the usual layers for this data"
        )
        self._buttons = holder(row(self.add, self.remove, self.automatic, STRETCH, spacing=2))
        self._layout = column(self._heading, self._kind_row, self.summary, self._buttons, spacing=4)
        self._layout.setContentsMargins(0, 4, 0, 0)
        self.setLayout(self._layout)
        self.hide()

    def show_model(self, model: Model, *, offered: bool, unfolded: bool) -> None:
        """Show a model's layers. Unless the choice is `offered`, it shows only where a layer stands apart."""
        if self._offered and not offered:
            self.choice.show_value(None)
        self.model = model
        self._offered = offered
        self._unfolded = unfolded
        self.arrange()

    def open_layer(self, layer: int) -> None:
        self.choice.show_value(layer)
        self._open_chosen()

    def _open_chosen(self) -> None:
        self.arrange()
        self.opened.emit()

    def field(self, key: str) -> SettingField:
        """The editor of one of the open layer's settings."""
        return self._rows_of(type(in_full(self._hidden[self.choice.value]))).field(key)

    @property
    def _hidden(self) -> tuple[int | LayerKind, ...]:
        return (self.model and self.model.settings.value("network.hidden")) or ()

    def _rows_of(self, kind: type[LayerKind]) -> FieldRows:
        if kind not in self._rows:
            self._rows[kind] = FieldRows(layer_settings(kind), self._commit, INDENT)
            self._layout.insertWidget(2, self._rows[kind])
        return self._rows[kind]

    def arrange(self) -> None:
        """Show the open layer's fields with the values in force."""
        hidden = self._hidden
        names = [each.name for each in self.model.network.layers[:-1]] if self.model and hidden else []
        self.choice.offer([("choose…", None), *((name, index) for index, name in enumerate(names))])
        opened = self.choice.value if self._unfolded else None
        layer = None if opened is None else in_full(hidden[opened])
        for kind, rows in self._rows.items():
            if kind is not type(layer):
                rows.hide()
        kinds = kinds_that_fit(self.model, opened) if self.model and opened is not None else []
        self._kind_row.setVisible(len(kinds) > 1)
        if layer is not None:
            self.kind.offer([(each.title, each.name) for each in kinds])
            self.kind.show_value(layer.kind)
            keys = set(type(layer).model_fields) - (set() if self._has_parameters(opened) else {"init"})
            for field in self._rows_of(type(layer)).show_rows(keys, after=self.kind):
                field.show_value(getattr(layer, field.setting.key))
        is_plain = all_dense(hidden)
        apart = [index for index, entry in enumerate(hidden) if own_settings(entry) or not is_plain]
        lines = [
            f"{names[index]}: {_own_text(hidden[index], whole=not is_plain)}"
            for index in apart
            if index != opened
        ]
        self.summary.setText(breakable("\n".join(lines)))
        self.summary.setVisible(bool(lines))
        self._title.setFixedWidth(theme.px(TITLE_WIDTH))
        self._kind_title.setFixedWidth(theme.px(TITLE_WIDTH))
        self._heading.setVisible(self._unfolded and bool(hidden))
        self.remove.setVisible(layer is not None)
        is_chosen = self.model is not None and self.model.experiment.value("network.hidden") != "auto"
        self.automatic.setVisible(is_chosen and layer is None and not is_plain)
        has_kinds = self._unfolded and self._has_other_kinds()
        self._buttons.setVisible(has_kinds)
        self.setVisible((self._offered and (bool(hidden) or has_kinds)) or bool(apart) or layer is not None)

    def _has_parameters(self, layer: int | None) -> bool:
        return bool(self.model and layer is not None and self.model.network.layers[layer].blocks)

    def _has_other_kinds(self) -> bool:
        """Whether the data suits any layers but dense ones, which are added by typing their widths."""
        return bool(self.model and self.model.architecture and len(kinds_that_fit(self.model, 0)) > 1)

    def _offer_layers(self) -> None:
        if self.model:
            menu = QMenu(self)
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            opened = self.choice.value
            place = len(self._hidden) if opened is None else opened + 1
            offer_new_layers(menu, self._session, self.model, place)
            if place:
                offer_new_layers(menu.addMenu("As the first layer"), self._session, self.model, 0)
            menu.popup(self.add.mapToGlobal(self.add.rect().bottomLeft()))

    def _remove(self) -> None:
        if self.model and self.choice.value is not None:
            layer_remover(self._session, self.model, self.choice.value)()
            self.choice.show_value(None)

    def _make_automatic(self) -> None:
        self._session.change({"network.hidden": None}, "Automatic layers")

    def _change_kind(self, kind: str) -> None:
        hidden: list[Any] = list(self._hidden)
        index = self.choice.value
        if self.model and index is not None and kind != in_full(hidden[index]).kind:
            hidden[index] = of_kind(hidden[index], new_layer(self.model, index, kind))
            name = f"Kind of {self.choice.currentText().lower()}"
            self._session.change({"network.hidden": hidden}, name, failed=self._kind_refused)

    def _kind_refused(self, message: str) -> None:
        self._session.show_error(message)
        self.arrange()

    def _commit(self, key: str, value: Any, merge: bool) -> None:
        hidden: list[Any] = list(self._hidden)
        index = self.choice.value
        if index is None:  # the layer has gone while its field was being typed in
            return
        if value in (None, getattr(in_full(hidden[index]), key)):
            self.arrange()  # the run may not change, and then nothing else would tidy what was typed
        hidden[index] = with_setting(hidden[index], key, value)
        field = self.field(key)
        name = f"{field.setting.title} of {self.choice.currentText().lower()}"
        self._change({"network.hidden": hidden}, field, name)


def _own_text(entry: int | LayerKind, *, whole: bool) -> str:
    """A layer's own settings, such as "activation ReLU, dropout 0.2". The `whole` adds its kind and width."""
    layer, words = in_full(entry), []
    own = own_settings(layer)
    for each in layer_settings(type(layer)):
        if each.key in own or (whole and each.key == layer.width_key):
            title = each.title if each.title.split()[0].isupper() else each.title.lower()
            space = "\N{NO-BREAK SPACE}" if whole else " "
            words.append(f"{title}{space}{as_text(getattr(layer, each.key))}")
    return ", ".join([layer.title, *words] if whole else words)
