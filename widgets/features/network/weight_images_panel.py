"""Each unit's weights as an image, for data whose rows are images."""

import math
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from simulator.analysis.rules import clusters
from simulator.base.arrays import Floats
from simulator.base.round_numbers import reach
from simulator.layers.wiring import UnitGroup
from simulator.model.defaults import map_columns
from simulator.model.model import Model
from widgets.controls import Caption, Choice, column, row
from widgets.controls.shading import ColourBar, Pixels, Scale, image_of
from widgets.controls.theme import theme
from widgets.panel import Area, Panel
from widgets.plots.plot import pen
from widgets.session.session import Session
from widgets.session.view_state import ViewState

LAYERS = (("first layer", False), ("competitive units", True))
LEAST_LABELLED = 34  # pixels; smaller pictures have no room for a number


@dataclass(frozen=True, slots=True, eq=False)
class WeightImages:
    """One layer's weights, coloured and ready to paint: an image for each unit."""

    competitive: bool
    pixels: Pixels  # (units, height, width)
    scale: Scale
    columns: int | None  # a self-organizing map keeps its own arrangement
    selected: int | None
    names: tuple[str, ...]
    group: UnitGroup | None  # the network's units that the pictures belong to


class PictureGrid(QWidget):
    """Paints `WeightImages` in a grid, where a click picks a unit."""

    picked = Signal(object)  # a unit, or None

    def __init__(self) -> None:
        super().__init__()
        self.pictures: WeightImages | None = None
        self.setMouseTracking(True)
        self.setAccessibleName("Each unit's weights as a picture")

    def show_pictures(self, pictures: WeightImages) -> None:
        self.pictures = pictures
        self.update()

    def frames(self) -> list[QRectF]:
        """Where each picture goes: in the arrangement that makes them largest."""
        if self.pictures is None:
            return []
        count, height, width = self.pictures.pixels.shape
        tall = height / width
        label_height = theme.px(13)

        def pitch(columns: int, below: int = 0) -> float:
            return min(self.width() / columns, (self.height() / math.ceil(count / columns) - below) / tall)

        choices = [self.pictures.columns] if self.pictures.columns else range(1, count + 1)
        labels_fit = max(pitch(each, label_height) for each in choices) >= theme.px(LEAST_LABELLED) + 3
        below = label_height if labels_fit else 0
        columns = max(choices, key=lambda each: pitch(each, below))
        step = max(2, int(pitch(columns, below)))
        gap = 3 if step > 16 else 1
        side = step - gap
        line = side * tall + gap + below
        left = (self.width() - columns * step) // 2 + 1
        top = (self.height() - math.ceil(count / columns) * line) // 2 + 1
        return [
            QRectF(left + unit % columns * step, top + unit // columns * line, side, side * tall)
            for unit in range(count)
        ]

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.pictures is None:
            return
        frames = self.frames()
        _, height, width = self.pictures.pixels.shape
        strip = image_of(self.pictures.pixels.reshape(-1, width))
        below = [frame.top() - frames[0].bottom() for frame in frames if frame.top() > frames[0].top()]
        labelled = min(below, default=self.height() - frames[0].bottom()) >= theme.px(13)
        with QPainter(self) as painter:
            painter.setFont(theme.font("tiny"))
            painter.setPen(theme.colours.muted)
            widest = max(map(painter.fontMetrics().horizontalAdvance, self.pictures.names))
            for unit, frame in enumerate(frames):
                painter.drawImage(frame, strip, QRectF(0, unit * height, width, height))
                if labelled and widest <= frame.width():
                    line = QRectF(frame.left(), frame.bottom(), frame.width(), theme.px(13))
                    painter.drawText(line, Qt.AlignmentFlag.AlignCenter, self.pictures.names[unit])
            if self.pictures.selected is not None:
                painter.setPen(pen(theme.colours.violet, 2))
                painter.drawRect(frames[self.pictures.selected])

    def _unit_at(self, position: QPointF) -> int | None:
        return next((unit for unit, frame in enumerate(self.frames()) if frame.contains(position)), None)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.picked.emit(self._unit_at(event.position()))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        unit = self._unit_at(event.position())
        self.setToolTip("" if unit is None else f"Unit {unit + 1}. Click to select it.")


class WeightImagesPanel(Panel):
    """Shows the weights of the first layer, or of the competitive units, as images."""

    name = "weight_images"
    title = "Images"
    area = "bottom"
    interval = 0.05

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.gallery, self.colour_bar, self.caption = PictureGrid(), ColourBar(), Caption()
        self.layer = Choice("Whose weights to show", LAYERS, self._choose, role="quiet")
        self._competitive = False
        self.gallery.picked.connect(self._select)
        layout = column(row(self.caption, self.layer), row(self.gallery, self.colour_bar), spacing=2)
        layout.setStretch(1, 1)
        self.setLayout(layout)

    @classmethod
    def applies(cls, model: Model) -> bool:
        return model.dataset.image_shape is not None and (_weighs_pixels(model) or model.unit_count > 0)

    @classmethod
    def area_for(cls, model: Model) -> Area:
        return cls.area if model.architecture else "top_right"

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
        competitive = layer is not None and (self._competitive or not _weighs_pixels(model))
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
            names = model.dataset.classes  # with no hidden layer, each picture is a class's template
        pixels = scale.pixels(_channels_side_by_side(model, weights))
        return WeightImages(competitive, pixels, scale, columns, selected, names, group)

    def draw(self, view_state: ViewState, prepared: WeightImages) -> None:
        model = view_state.model
        as_rows = prepared.competitive and model.competes
        self.layer.show_value(prepared.competitive)
        self.layer.setVisible(_weighs_pixels(model) and model.unit_count > 0)
        pixel = f"pixel, {model.scaling_name}" if model.scaling_name else "pixel"
        whose = "Each unit's weights" if prepared.competitive else "First-layer weights"
        text = f"{whose}, in the data's own pixel values." if as_rows else f"{whose} from each {pixel}."
        channels = model.dataset.image_shape[0] if model.dataset.image_shape else 1
        if channels > 1:
            text += f" {'Red, green and blue' if channels == 3 else 'The channels'} are side by side."
        self.caption.setText(text)
        self.colour_bar.show_scale(prepared.scale, "pixel" if as_rows else "weight")
        self.gallery.show_pictures(prepared)


def _weighs_pixels(model: Model) -> bool:
    """Whether each first-layer unit has a weight for every pixel. Filters are on the diagram instead."""
    return model.architecture is not None and model.architecture.is_flat


def _channels_side_by_side(model: Model, weights: Floats) -> Floats:
    """From (units, channels × height, width) to (units, height, channels × width)."""
    assert model.dataset.image_shape
    return np.concatenate(np.split(weights, model.dataset.image_shape[0], axis=1), axis=2)
