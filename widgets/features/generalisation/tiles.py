"""A row of small decision boundaries or fitted curves, side by side."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from pyqtgraph.graphicsItems.ScatterPlotItem import Symbols
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QTransform
from PySide6.QtWidgets import QSizePolicy, QWidget

from simulator.analysis.generalisation.boundary_previews import MOST_ROWS, BoundaryPreview
from simulator.base.arrays import Floats
from simulator.base.round_numbers import reach
from simulator.base.wording import PART_NAMES
from simulator.data.split import PartName
from simulator.model.model import Model
from simulator.model.plane import plane_of
from widgets.controls import column, row
from widgets.controls.shading import ColourBar, Scale, class_pixels, image_of
from widgets.controls.theme import Colours, theme
from widgets.plots.legend import Key, Legend
from widgets.plots.network_plot import WASH
from widgets.plots.plot import pen
from widgets.plots.points import SHAPES, brush


@dataclass(frozen=True, slots=True, eq=False)
class Tile:
    title: str
    caption: str = ""
    sketch: BoundaryPreview | None = None
    current: bool = False


@dataclass(frozen=True, slots=True, eq=False)
class Painted:
    tiles: Sequence[Tile]
    images: Sequence[QImage | None]
    scale: Scale | None
    scale_title: str
    keys: Sequence[Key]


def paint_tiles(tiles: Sequence[Tile], model: Model, scored: PartName | None) -> Painted:
    """On one colour scale. Safe off the GUI thread."""
    classes, plane = len(model.dataset.classes), plane_of(model)
    levels = [tile.sketch.level for tile in tiles if tile.sketch and tile.sketch.level is not None]
    if classes > 2:
        scale = Scale.rising(0, max(1, reach(*levels)), theme.colours.muted, WASH)
    elif classes:
        spread = max(0.5, *(float(np.abs(level - 0.5).max()) for level in levels), 0)
        spread = spread if spread == 0.5 else reach(np.array(spread))  # a linear output can pass 0 and 1
        scale = Scale.diverging(0.5 - spread, 0.5 + spread, WASH)
    else:
        signed = any(level.min() < 0 for level in levels)
        scale = Scale.signed(reach(*levels), WASH) if signed else Scale.rising(0, reach(*levels), "", WASH)
    images = [
        _image(tile.sketch, scale, bool(classes), scored, theme.colours) if tile.sketch else None
        for tile in tiles
    ]
    ring = theme.colours.validation if scored == "validation" else theme.colours.muted
    keys = [Key("training", theme.colours.muted, "o")]
    keys += [Key(PART_NAMES[scored], ring, "o", hollow=True)] if scored else []
    across, up = (name.removesuffix(" (standardized)") for name in plane.labels)
    if model.preprocessing.base_inputs > 2:
        keys.append(
            Key(f"a slice of {model.preprocessing.base_inputs} inputs, along two principal components")
        )
    else:
        keys.append(
            Key(f"across: {across}; up: {up or (model.dataset.target and model.dataset.target.name)}")
        )
    if max(len(part) for name, part in model.parts.items() if name in ("train", scored)) > MOST_ROWS:
        keys.append(Key("a sample of the rows"))
    return Painted(tiles, images, scale if levels else None, "top ŷ" if classes > 2 else "ŷ", keys)


@lru_cache(16)
def _image(
    sketch: BoundaryPreview, scale: Scale, classes: bool, scored: PartName | None, colours: Colours
) -> QImage:
    width, height = 280, 240  # then scaled down
    image = QImage(width, height, QImage.Format.Format_RGB32)
    image.fill(QColor(colours.well))
    left, right, bottom, top = sketch.bounds

    def placed(points: Floats) -> Floats:
        shares = (points - (left, top)) / (right - left, bottom - top)
        pixels: Floats = np.clip(np.nan_to_num(shares), -5, 5) * (width, height)
        return pixels

    with QPainter(image) as painter:
        painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
        if sketch.level is not None:
            pixels = scale.pixels(sketch.level)
            if sketch.classes is not None:
                pixels = class_pixels(sketch.classes, sketch.level / scale.high, WASH)
            painter.drawImage(image.rect(), image_of(pixels[::-1]))
        crowd = len(sketch.trained) + len(sketch.scored)
        size = 24 if crowd <= 12 else 14 if crowd <= 100 else 10
        for part, rows in (("train", sketch.trained), (scored, sketch.scored)):
            for (x, y), target in zip(placed(rows[:, :2]).tolist(), rows[:, 2].tolist(), strict=True):
                if classes:
                    shape, colour = SHAPES[int(target) % len(SHAPES)], theme.class_colour(int(target))
                else:
                    shape, colour = (
                        "o",
                        colours.muted if sketch.level is None else scale.colour(target).name(),
                    )
                mark = _mark(shape, colour, part, size + 4 * (part == "validation"), colours)
                painter.drawImage(QPointF(x - mark.width() / 2, y - mark.height() / 2), mark)
        painter.setPen(pen(colours.ink if sketch.level is not None else colours.blue, 3))
        painter.drawLines([QLineF(*ends) for ends in placed(sketch.line).reshape(-1, 4).tolist()])
    return image


@lru_cache(1024)
def _mark(shape: str, colour: str, part: PartName, size: int, colours: Colours) -> QImage:
    """A row, as the large plots draw it."""
    mark = QImage(size + 6, size + 6, QImage.Format.Format_ARGB32_Premultiplied)
    mark.fill(0)
    with QPainter(mark) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setTransform(QTransform(size, 0, 0, size, size / 2 + 3, size / 2 + 3))
        edges = {"train": pen(colours.card, 1.5), "validation": pen(colours.validation, 2.5)}
        painter.setPen(edges.get(part, pen(QColor(colour).darker(125).name(), 2)))
        painter.setBrush(brush("" if part == "held_out" else colour))
        painter.drawPath(Symbols[shape])
    return mark


class TileRow(QWidget):
    picked = Signal(int)

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.painted = Painted((), (), None, "", ())

    def box(self, place: int) -> QRectF:
        """Where a tile's picture goes: its title is above it, and its caption below."""
        line, room = theme.px(15), self.width() / len(self.painted.tiles)
        height = max(1.0, min(self.height() - 2 * line - 4, room - 6))
        width = min(room - 6, 1.5 * height)
        return QRectF(place * room + (room - width) / 2, (self.height() - height) / 2, width, height)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setFont(theme.font("tiny"))
            colours, line, metrics = theme.colours, theme.px(15), painter.fontMetrics()
            for place, (tile, image) in enumerate(zip(self.painted.tiles, self.painted.images, strict=True)):
                box = self.box(place)
                painter.fillRect(box, QColor(colours.well))
                if image:
                    size = (box.size() * self.devicePixelRatio()).toSize()
                    painter.drawImage(
                        box, image.scaled(size, mode=Qt.TransformationMode.SmoothTransformation)
                    )
                painter.setPen(pen(colours.violet, 2) if tile.current else pen(colours.line))
                painter.drawRect(box)
                painter.setPen(colours.violet if tile.current else colours.muted)
                room = self.width() // len(self.painted.tiles)
                for text, y in ((tile.title, box.top() - 5), (tile.caption, box.bottom() + line - 2)):
                    shown = metrics.elidedText(text, Qt.TextElideMode.ElideRight, room)
                    painter.drawText(
                        QPointF(box.center().x() - metrics.horizontalAdvance(shown) / 2, y), shown
                    )

    def mousePressEvent(self, event: QMouseEvent) -> None:
        for place in range(len(self.painted.tiles)):
            if self.box(place).contains(event.position()):
                self.picked.emit(place)


class Tiles(QWidget):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.strip, self.legend, self.colour_bar = TileRow(name), Legend(), ColourBar()
        self.setLayout(column(self.legend, row(self.strip, self.colour_bar, spacing=2), spacing=0))

    def show_tiles(self, painted: Painted) -> None:
        self.strip.painted = painted
        self.strip.setAccessibleDescription("; ".join(f"{t.title}: {t.caption}" for t in painted.tiles))
        self.strip.update()
        self.legend.show_keys(painted.keys)
        self.colour_bar.setVisible(painted.scale is not None)
        if painted.scale:
            self.colour_bar.show_scale(painted.scale, painted.scale_title)
