"""The gradient of the loss by each pixel, as a map over the picture."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, Qt

from simulator.analysis.pictures.input_gradient import input_gradient
from simulator.analysis.pictures.reading import PictureReading
from simulator.base.arrays import Floats
from simulator.base.round_numbers import reach
from simulator.base.wording import sentence_case, short_number
from widgets.controls import STRETCH, Caption, Choice, column, row
from widgets.controls.hover_tip import HoverTip
from widgets.controls.shading import ColourBar, Pixels, Scale
from widgets.features.pictures.picture_stack import PictureStack
from widgets.panel import Panel
from widgets.plots.picture import InputPicture, picture_caption
from widgets.session.session import Session
from widgets.session.view_state import ViewState

_SHOWING_THROUGH = 0.3  # the picture's share of a pixel's colour where the gradient is 0
_CHANNELS = {1: ("its gradient",), 3: ("red", "green", "blue")}
_NO_TARGET = "Your picture has no target, so it has no loss. Choose a row of the data."


@dataclass(frozen=True, slots=True, eq=False)
class GradientMap:
    """What the panel prepares for one frame."""

    gradient: Floats  # (channels, height, width)
    maps: dict[str, Pixels | None]  # by caption: the picture alone, and then under each channel's gradient
    scale: Scale
    whose: str
    target: str  # the class that the loss is for, where a row has one


class InputGradientPanel(Panel):
    """Shows ∂ℓ/∂x for the example on show, with its own class or any other as the target."""

    name = "input_gradient"
    interval = 0.1

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._wanted: int | None = None  # a class to take as the target
        self._shown: GradientMap | None = None
        self.target = Choice("The class that the loss is measured against", (), self._choose, role="quiet")
        self.maps = PictureStack("The gradient by each pixel", Qt.Orientation.Horizontal)
        HoverTip(self.maps, self.tip_at)
        self.colour_bar = ColourBar()
        self.caption = Caption("tiny")
        self.caption.most_lines = 3
        maps = row(self.maps, self.colour_bar)
        self.setLayout(column(row(self.target, STRETCH), maps, self.caption, spacing=2))

    def _choose(self, target: int | None) -> None:
        self._wanted = target
        self.refresh()

    def prepare(self, view_state: ViewState) -> GradientMap | None:
        model, values = view_state.model, view_state.snapshot.values
        classes = model.dataset.classes
        if example := view_state.held_example:
            x, y = example.x[0], example.y[0]
        else:
            x = np.array(view_state.selection.probe)
            y = PictureReading.of(model, values, x).target
        if y is None:
            return None
        if (wanted := self._wanted) is not None and wanted < len(classes):
            y = np.float64(wanted)
        gradient = input_gradient(model, values, x, y)
        scale = Scale.signed(reach(gradient[np.isfinite(gradient)]))
        picture = InputPicture.of(model, x)
        through = _SHOWING_THROUGH * (1 - np.abs(np.nan_to_num(gradient, posinf=0, neginf=0)) / scale.high)
        blended = _blend(scale.pixels(gradient), picture.scale.pixels(picture.values), through)
        captions = _CHANNELS.get(len(gradient)) or [f"channel {n + 1}" for n in range(len(gradient))]
        maps: dict[str, Pixels | None] = {"picture": picture.pixels[0]}
        maps.update(zip(captions, blended, strict=True))
        whose = picture_caption(model, example)[0]
        return GradientMap(gradient, maps, scale, whose, classes[int(y)] if classes else "")

    def draw(self, view_state: ViewState, prepared: GradientMap | None) -> None:
        self._shown = prepared
        model = view_state.model
        own = "target: its answer" if view_state.selection.probe else "target: its class"
        self.target.offer([(own, None), *((f"target: {c}", i) for i, c in enumerate(model.dataset.classes))])
        self.target.show_value(self._wanted)
        self.target.setVisible(bool(model.dataset.classes))
        self.colour_bar.setVisible(prepared is not None)
        if prepared is None:
            self.maps.show_pictures((1, 1), {})
            self.caption.setText(_NO_TARGET)
            return
        self.maps.show_pictures(prepared.gradient.shape, prepared.maps)
        self.colour_bar.show_scale(prepared.scale, "∂ℓ/∂x")
        against = f"for target {prepared.target}" if prepared.target else "with its targets held fixed"
        pixel = f"each pixel x, {model.scaling_name}" if model.scaling_name else "each pixel x"
        meaning = "Raising an orange pixel lowers the loss."
        if not prepared.gradient.any():
            meaning = "It is 0 everywhere."
        self.caption.setText(
            f"{sentence_case(prepared.whose)}: the slope of the loss ℓ {against}, by {pixel}. {meaning}"
        )

    def tip_at(self, position: QPointF) -> str:
        """The gradient of the pixel at a position in the maps."""
        for channel, box in enumerate(self.maps.boxes()[1:]):
            if self._shown and box.contains(position):
                gradient = self._shown.gradient[channel]
                height, width = gradient.shape
                down = min(height - 1, int((position.y() - box.top()) * height / box.height()))
                across = min(width - 1, int((position.x() - box.left()) * width / box.width()))
                slope = short_number(gradient[down, across], signed=True, digits=6)
                return f"Row {down + 1}, column {across + 1}: ∂ℓ/∂x = {slope}"
        return ""


def _blend(front: Pixels, back: Pixels, share: Floats) -> Pixels:
    """Pixels with a share of the colour of those behind them."""
    front_bytes, back_bytes = (each[..., None].view(np.uint8).astype(np.float64) for each in (front, back))
    mixed = front_bytes + share[..., None] * (back_bytes - front_bytes)
    return mixed.round().astype(np.uint8).view(np.uint32)[..., 0]
