"""One layer's weights, gradients or last changes, as a table."""

import numpy as np

from simulator.base.arrays import Integers
from simulator.base.round_numbers import reach
from simulator.model.model import Model
from widgets.controls import Button, Caption, Choice, column, row
from widgets.controls.shading import ColourBar, Scale
from widgets.features.network.diagram.scene import QUANTITIES, QUANTITY_NAMES, Quantity
from widgets.features.network.diagram.scene_builder import quantity_of
from widgets.features.network.weight_table import LayerSheet, WeightTable
from widgets.panel import Panel
from widgets.session.session import Session
from widgets.session.view_state import ViewState

COMPETITIVE = -1  # in place of a layer's index


def _layer_names(model: Model) -> dict[int, str]:
    layers = {each.index: each.name for each in model.architecture.layers} if model.architecture else {}
    return layers | ({COMPETITIVE: "Competitive"} if model.unit_count else {})


def _grid(model: Model, index: int) -> tuple[tuple[str, ...], Integers]:
    """The names of a layer's rows in the table, and each cell's index in the values."""
    if index == COMPETITIVE:
        indices = np.arange(model.unit_slice.start, model.unit_slice.stop).reshape(model.unit_count, -1).T
        return model.preprocessing.names[: len(indices)], indices
    layer = model.network.layers[index]
    sources = model.network.input_names if index == 0 else [f"from {i + 1}" for i in range(layer.inputs)]
    names = list(sources)
    if layer.biased:
        names.append("bias")
    if layer.normalized:
        names += ["scale γ", "shift β"]
    return tuple(names), np.arange(layer.parameters.start, layer.parameters.stop).reshape(-1, layer.units)


class WeightsPanel(Panel):
    """The weight table, with a choice of layer and of quantity."""

    name = "weights"
    title = "Weight table"
    area = "bottom"
    interval = 0.1

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._layer = 0
        self._selected = session.selection.parameter  # as last drawn
        self._quantity: Quantity = "weights"
        self.table, self.colour_bar = WeightTable(session), ColourBar()
        self.layer = Choice("Layer", on_choice=self._choose, role="quiet")
        self.quantity = Choice("What the table shows", QUANTITIES, self._choose, role="quiet")
        self.hint = Caption()
        copy = Button(
            "Copy",
            lambda: self.table.copy(everything=True),
            role="quiet",
            tip="Copy this layer, to every digit",
        )
        self.setLayout(
            column(
                row(self.layer, self.quantity, self.hint, copy), row(self.table, self.colour_bar), spacing=2
            )
        )

    @classmethod
    def applies(cls, model: Model) -> bool:
        return True

    def _choose(self, _: object) -> None:
        self._layer, self._quantity = self.layer.value, self.quantity.value
        self.refresh()

    def prepare(self, view_state: ViewState) -> LayerSheet:
        model, selected = view_state.model, view_state.selection.parameter
        layer = self._layer if self._layer in _layer_names(model) else next(iter(_layer_names(model)))
        if selected is not None and selected != self._selected:  # turn to the layer of a new selection
            layer = (
                COMPETITIVE if selected >= model.unit_slice.start else model.network.parameter(selected).layer
            )
        quantity = "weights" if layer == COMPETITIVE and self._quantity == "gradients" else self._quantity
        names, indices = _grid(model, layer)
        numbers = quantity_of(view_state.snapshot, quantity)[indices]
        scale = Scale.signed(reach(numbers), strength=0.8)
        return LayerSheet(model, layer, quantity, names, indices, numbers, scale, scale.pixels(numbers))

    def draw(self, view_state: ViewState, prepared: LayerSheet) -> None:
        if view_state.selection.parameter != self._selected:
            self._layer = prepared.layer
            self._selected = view_state.selection.parameter
        self.layer.offer([(name, index) for index, name in _layer_names(view_state.model).items()])
        self.layer.show_value(prepared.layer)
        self.quantity.show_value(prepared.quantity)
        frozen = "* frozen. " if view_state.model.settings.value("network.frozen") else ""
        editing = "Select a cell, then type or scroll." if prepared.quantity == "weights" else ""
        self.hint.setText(frozen + editing)
        self.table.show_sheet(prepared, self.session.selection.parameter)
        self.colour_bar.show_scale(prepared.scale, QUANTITY_NAMES[prepared.quantity].split()[-1])
