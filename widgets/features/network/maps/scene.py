"""The numbers and words of a network with feature maps. This runs off the GUI thread."""

from dataclasses import replace

from PySide6.QtCore import QRectF

from simulator.analysis.feature_maps import receptive_field, sliding_operation
from simulator.analysis.filters import filter_weights
from simulator.analysis.map_narration import narrate_field
from simulator.layers.tape import INPUTS, MAPS
from simulator.layers.window import SlidingWindow
from simulator.layers.wiring import UnitGroup
from simulator.model.descriptions import output_names
from simulator.settings.display_names import name_of
from widgets.features.network.diagram.scene_builder import sentence_for
from widgets.features.network.maps.arranging import MapsArrangement
from widgets.features.network.maps.columns import MapColumn
from widgets.features.network.maps.marks import Spotlight
from widgets.features.network.tensors.pages import Pages
from widgets.features.network.tensors.parts import DiagramPart
from widgets.features.network.tensors.shown_pass import ShownPass, signed_scale
from widgets.plots.picture import InputPicture


class MapsScene:
    """A column for the input and for each layer, and the cells that are current and selected."""

    def __init__(self, shown: ShownPass) -> None:
        self.shown = shown
        network = shown.network
        weights = {layer.index: filter_weights(layer) for layer in network.layers}
        self._filters = {layer: indices for layer, indices in weights.items() if indices is not None}
        self._weight_scale = signed_scale(*(shown.parameters[each] for each in self._filters.values()))
        groups = [each for each in network.wiring.groups[1:] if each.is_last]
        self.columns = [self._input_column(), *map(self._layer_column, groups)]

        place, current = shown.place, shown.current
        self._cursor = self._selected = None
        if current and place.unit is not None and shown.grain == "neuron" and place.phase != "update":
            self._cursor = self._spotlight(current, place.unit)
        self.sentence = sentence_for(shown.view_state)
        if unit := shown.selected.unit:
            group = network.wiring.group(unit[0])
            self._selected = self._spotlight(group, unit[1])
            is_idle = place.phase == "ready" and not shown.view_state.selection.probe
            if is_idle and group.layer != INPUTS and group.outputs.axes == MAPS:
                self.sentence = narrate_field(network.wiring, group, unit[1])

    def arrange(self, room: QRectF, pages: Pages) -> list[DiagramPart]:
        return MapsArrangement(self.shown, self.columns, self._cursor, self._selected, room, pages).parts

    def _spotlight(self, group: UnitGroup, cell: int) -> Spotlight:
        return Spotlight(group, cell, receptive_field(self.shown.network.wiring, group, cell))

    def _input_column(self) -> MapColumn:
        shown = self.shown
        group = shown.network.wiring.groups[0]
        picture = InputPicture.as_received(shown.model, shown.value(group.outputs))
        cells = replace(shown.outputs(group, picture.scale), pixels=picture.pixels, symbol="pixel")
        scaling = shown.model.scaling_name
        return MapColumn(group, None, cells, ("Input",), (scaling, "scaled") if scaling else ())

    def _layer_column(self, group: UnitGroup) -> MapColumn:
        layer = self.shown.network.layers[group.layer]
        kind = "Output" if layer.is_output else layer.settings.title
        short = kind.split()[-1].capitalize()
        names = [kind, short if len(short) < 8 else f"{short[:4]}."]
        applied = name_of(group.activation) if layer.activations else ""
        with_norm = [f"{name} · norm + {applied}" for name in names] if layer.normalized else []
        title = (*with_norm, *(f"{name} · {applied}" for name in names if applied), *names)
        cells, detail = self.shown.cells(group), self._detail(group)
        if layer.is_output and cells.symbol == "δ":
            detail = ("its errors δ", "δ")
        elif layer.is_output and self.shown.model.preprocessing.scales_targets:
            detail = (f"{detail[0]}, scaled", "scaled")
        indices = self._filters.get(layer.index)
        filters = None if indices is None else self.shown.weights(indices, self._weight_scale)
        has_bars = layer.is_output and not self.shown.model.dataset.autoencoder
        labels = (output_names(self.shown.model) or ("ŷ",)) if has_bars else ()
        return MapColumn(group, layer, cells, title, detail, filters, labels)

    def _detail(self, group: UnitGroup) -> tuple[str, ...]:
        """What a layer is made of, such as "4 filters of 3 × 3"."""
        layer = self.shown.network.layers[group.layer]
        operation = sliding_operation(group)
        if operation is None:
            flow = f"{layer.input.size:,} → {layer.units:,}"
            return flow, f"→ {layer.units:,}", f"{layer.units:,}"
        window = SlidingWindow.of(operation)
        size = f"{window.window_height} × {window.window_width}"
        if layer.index not in self._filters:
            return (
                ("whole map", size)
                if (window.window_height, window.window_width) == (window.height, window.width)
                else (size,)
            )
        count, noun = layer.units, "filter" if layer.units == 1 else "filters"
        deep = [f"{count} {noun} of {size} × {layer.inputs}"] if layer.inputs > 1 else []
        return *deep, f"{count} {noun} of {size}", f"{count} of {size}", f"{count} {noun}", f"{count}"
