"""The numbers of the example on show, as far as the cursor has revealed them."""

import math
from typing import Protocol

import numpy as np
from PySide6.QtCore import QRectF

from simulator.analysis.narration import completed_grain
from simulator.base.arrays import Floats, Integers
from simulator.base.round_numbers import round_up
from simulator.layers.tape import INPUTS, Tensor
from simulator.layers.wiring import UnitGroup
from simulator.training.cursor import CursorPosition, Phase
from simulator.training.outside_example import OutsideExample
from widgets.controls.shading import Scale
from widgets.features.network.quantities import QUANTITY_NAMES, Quantity, quantity_of
from widgets.features.network.tensors.cells import Cells
from widgets.features.network.tensors.pages import Pages
from widgets.features.network.tensors.parts import DiagramPart, Pick
from widgets.features.network.value_field import describe_value
from widgets.session.view_state import ViewState


class ShownPass:
    """One example's pass through the network. Make it off the GUI thread; after that, reading it is quick.

    During fast play the example is the chosen one, or else the first training row, so that it holds still.
    """

    def __init__(self, view_state: ViewState, quantity: Quantity) -> None:
        snapshot = view_state.snapshot
        self.view_state = view_state
        self.model = view_state.model
        self.network = self.model.network
        self.example = view_state.held_example  # a part of one row; None for inputs of the user's own
        self.outside = view_state.outside
        if view_state.playing_fast and self.example:
            self.outside = OutsideExample(snapshot, self.example.x[0], self.example)
        self.workspace = self.outside.workspace if self.outside else snapshot.trace.workspace
        self.slot = 0 if self.outside else view_state.slot
        follows_cursor = self.outside is None or self.outside.follows_cursor
        self.place = snapshot.place if follows_cursor else CursorPosition("ready")
        self.grain = completed_grain(snapshot, view_state.grain)  # of the step that led here
        self.quantity: Quantity = "update" if self.place.phase == "update" else quantity
        self.parameters = quantity_of(snapshot, self.quantity)  # that quantity, laid out like the values
        selection = view_state.selection
        self.selected = Pick(selection.parameter, selection.unit, selection.stop)

    def value(self, tensor: Tensor) -> Floats:
        values: Floats = self.workspace.value(tensor)[self.slot]
        return values

    def error(self, tensor: Tensor) -> Floats:
        """A tensor's error, with the sign that the notation gives δ."""
        errors: Floats = self.workspace.error(tensor)[self.slot]
        return self.view_state.snapshot.notation.sign * errors

    def done(self, group: UnitGroup, phase: Phase) -> int:
        """How many of a group's cells, in their order, have been through the forward or backward phase."""
        given = self.outside.given_cells(group.outputs) if self.outside else group.size
        if phase == "forward" and (group.layer == INPUTS or self.view_state.shows_whole_pass):
            return given
        if phase == "backward" and not self.workspace.has_error(group.sums):
            return 0
        return min(given, self.place.units_done(phase, group.layer, group.size, group.stop))

    @property
    def current(self) -> UnitGroup | None:
        """The group that the cursor is in, if the user steps by neuron or by layer."""
        if self.place.layer is None or self.grain not in ("neuron", "layer"):
            return None
        return self.network.wiring.group(self.place.layer, self.place.stop)

    def outputs(self, group: UnitGroup, scale: Scale | None = None) -> Cells:
        """What a group passes on, in its tensor's shape. By default the scale suits these numbers."""
        values = self.value(group.outputs)
        low, high = group.bounds(training=self.outside is None)
        if math.isinf(high - low):
            high = _close_reach(values)
            low = min(0.0, float(values.min()))
        scale = scale or (Scale.signed(high) if low < 0 else Scale.rising(0, high))
        is_last = group is self.network.wiring.groups[-1]
        return self._cells(group, values, "forward", scale, "ŷ" if is_last else group.outputs.name)

    def errors(self, group: UnitGroup, scale: Scale | None = None) -> Cells:
        """A group's δ. Ask only once `done(group, "backward")` is above 0."""
        values = self.error(group.sums)
        return self._cells(group, values, "backward", scale or signed_scale(values), "δ")

    def cells(self, group: UnitGroup) -> Cells:
        """A group's errors once the backward phase has reached it, and until then its outputs."""
        is_back = self.place.phase == "backward" and self.done(group, "backward")
        return self.errors(group) if is_back else self.outputs(group)

    def _cells(self, group: UnitGroup, values: Floats, phase: Phase, scale: Scale, symbol: str) -> Cells:
        indices = np.arange(group.size).reshape(values.shape)
        return Cells.coloured(values, indices, indices < self.done(group, phase), scale, symbol, group)

    def weights(self, indices: Integers, scale: Scale | None = None) -> Cells:
        """Parameters as cells: their values, or whichever quantity is on show."""
        values = self.parameters[indices]
        known = np.ones(values.shape, np.bool_)
        return Cells.coloured(
            values, indices, known, scale or signed_scale(values), QUANTITY_NAMES[self.quantity]
        )

    def describe(self, pick: Pick) -> str:
        """The name and the exact numbers of a cell or a parameter."""
        if pick.unit is None:
            return describe_value(self.view_state, pick.parameter or 0)
        layer, cell = pick.unit
        group = self.network.wiring.group(layer, pick.stop)
        numbers = {}
        if cell < self.done(group, "forward"):
            numbers = {each.name: self.value(each).flat[cell] for each in (group.sums, group.outputs)}
            if group is self.network.wiring.groups[-1]:
                numbers["ŷ"] = numbers.pop(group.outputs.name)
        if layer == INPUTS and self.model.dataset.image_shape:
            pixels = self.model.preprocessing.inputs_in_data_units(self.value(group.outputs).ravel())
            channels = pixels.reshape(self.model.dataset.image_shape[0], -1)
            if len(channels) == 3:
                numbers |= dict(
                    zip(("red", "green", "blue"), channels[:, cell % channels.shape[1]], strict=True)
                )
            else:
                numbers["pixel"] = pixels[cell]
        if cell < self.done(group, "backward"):
            numbers["δ"] = self.error(group.sums).flat[cell]
        lines = [f"{symbol} = {value:.12g}" for symbol, value in numbers.items()] or ["not computed yet"]
        return "\n".join([self.network.unit_name(layer, cell, pick.stop), *lines])


def _close_reach(*arrays: Floats) -> float:
    """A round number just above the size of every finite value, so that cells are not needlessly pale."""
    largest = max((float(np.abs(each[np.isfinite(each)]).max(initial=0.0)) for each in arrays), default=0.0)
    return round_up(largest, (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8))


def signed_scale(*arrays: Floats) -> Scale:
    """The scale from orange to blue that covers every finite value."""
    return Scale.signed(_close_reach(*arrays))


class TensorScene(Protocol):
    """What a tensor diagram shows of one `ShownPass`. It is made off the GUI thread, and arranged on it."""

    @property
    def shown(self) -> ShownPass: ...

    @property
    def sentence(self) -> str:
        """The narration under the diagram."""

    def arrange(self, room: QRectF, pages: Pages) -> list[DiagramPart]:
        """Its parts in their places, in the order of painting."""
