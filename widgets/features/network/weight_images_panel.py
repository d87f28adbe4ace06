"""Each unit's weights as an image, for data whose rows are images."""

import math

import numpy as np

from simulator.analysis.rules import clusters
from simulator.base.arrays import Floats
from simulator.base.round_numbers import reach
from simulator.model.defaults import map_columns
from simulator.model.descriptions import output_names
from simulator.model.model import Model
from widgets.controls import Caption, Choice, column, row
from widgets.controls.shading import ColourBar, Scale
from widgets.controls.theme import theme
from widgets.features.network.picture_grid import PictureGrid, WeightImages
from widgets.panel import Panel
from widgets.session.session import Session
from widgets.session.view_state import ViewState

LAYERS = (("first layer", False), ("competitive units", True))


class WeightImagesPanel(Panel):
    """Shows the weights of the first layer, or of the competitive units, as images."""

    name = "weight_images"
    interval = 0.05

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.gallery = PictureGrid()
        self.colour_bar = ColourBar()
        self.caption = Caption()
        self.layer = Choice("Whose weights to show", LAYERS, self._choose, role="quiet")
        self._competitive = False
        self.gallery.picked.connect(self._select)
        layout = column(row(self.caption, self.layer), row(self.gallery, self.colour_bar), spacing=2)
        layout.setStretch(1, 1)
        self.setLayout(layout)

    def _choose(self, competitive: bool) -> None:
        self._competitive = competitive
        self.refresh()

    def _select(self, unit: int | None) -> None:
        if self.gallery.pictures and self.gallery.pictures.competitive:
            self.session.select(competitor=unit)
        else:
            group = self.gallery.pictures.group if self.gallery.pictures else None
            if unit is None or group is None:
                self.session.select()
            else:
                self.session.select(unit=(group.layer, unit), stop=-1 if group.is_last else group.stop)

    def prepare(self, view_state: ViewState) -> WeightImages:
        model, selection = view_state.model, view_state.selection
        layer = model.settings.competitive
        competitive = layer is not None and (self._competitive or not model.has_flat_network)
        weights = clusters.pictures(model, view_state.snapshot.values, competitive)
        scale = Scale.signed(reach(weights))
        columns = None
        group = None if competitive else model.network.target_group(model.network.matrices[0].weights)
        selected = None
        if (
            group
            and selection.unit
            and group is model.network.wiring.group(selection.unit[0], selection.stop)
        ):
            selected = selection.unit[1]
        if layer and competitive:
            selected = selection.competitor
            if model.competes:  # these weights look like rows of the data, so shade them like it
                ends = math.floor(min(0.0, weights.min() + 1e-9)), math.ceil(weights.max() - 1e-9)
                scale = Scale.rising(*ends, theme.colours.ink)
                columns = map_columns(layer) if layer.map == "grid" else None
        names = tuple(str(unit + 1) for unit in range(len(weights)))
        if not competitive and len(model.network.layers) == 1 and len(weights) > 1:
            names = output_names(model)  # with no hidden layer, each picture is an output's template
        pixels = scale.pixels(_channels_side_by_side(model, weights))
        return WeightImages(competitive, pixels, scale, columns, selected, names, group)

    def draw(self, view_state: ViewState, prepared: WeightImages) -> None:
        model = view_state.model
        as_rows = prepared.competitive and model.competes
        self.layer.show_value(prepared.competitive)
        self.layer.setVisible(model.has_flat_network and model.unit_count > 0)
        pixel = f"pixel (pixels are {model.scaling_name})" if model.scaling_name else "pixel"
        whose = "Each unit's weights" if prepared.competitive else "First-layer weights"
        text = f"{whose}, in the data's own pixel values." if as_rows else f"{whose} from each {pixel}."
        channels = model.dataset.image_shape[0] if model.dataset.image_shape else 1
        if channels > 1:
            text += f" {'Red, green and blue' if channels == 3 else 'The channels'} are side by side."
        self.caption.setText(text)
        self.colour_bar.show_scale(prepared.scale, "pixel" if as_rows else "weight")
        self.gallery.show_pictures(prepared)


def _channels_side_by_side(model: Model, weights: Floats) -> Floats:
    """From (units, channels × height, width) to (units, height, channels × width)."""
    assert model.dataset.image_shape
    return np.concatenate(np.split(weights, model.dataset.image_shape[0], axis=1), axis=2)
