"""A grid with a picture of each unit's weights."""

import math
from dataclasses import dataclass

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from simulator.layers.wiring import UnitGroup
from widgets.controls.hover_tip import HoverTip
from widgets.controls.shading import Pixels, Scale, image_of
from widgets.controls.theme import theme
from widgets.plots.plot import pen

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
        HoverTip(self, self.tip_at)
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

    def tip_at(self, position: QPointF) -> str:
        unit = self._unit_at(position)
        return "" if unit is None else f"Unit {unit + 1}. Click to select it."
