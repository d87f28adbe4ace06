"""Painting straight onto a plot, which is quicker than an item for each of many small marks."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
from pyqtgraph.functions import arrayToQPolygonF
from pyqtgraph.graphicsItems.ScatterPlotItem import drawSymbol, renderSymbol
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPen, QPixmap, QPolygonF

from simulator.base.arrays import Floats
from simulator.base.geometry import Bounds
from widgets.controls.shading import Pixels, image_of
from widgets.controls.theme import theme
from widgets.plots.marks import Mark
from widgets.plots.pixmap_cache import paints_pixels
from widgets.plots.plot import Plot, pen
from widgets.plots.points import brush

FAR = 1e5  # pixels; Qt cannot draw to coordinates much beyond


def polygon_of(corners: Floats) -> QPolygonF:
    """The polygon through (…, 2) corners. Safe off the GUI thread."""
    if not corners.size:  # pyqtgraph cannot make an empty one
        return QPolygonF()
    polygon: QPolygonF = arrayToQPolygonF(*corners.reshape(-1, 2).T)
    return polygon


class PlotCanvas:
    """A painter that takes places in a plot's coordinates, and sizes in pixels."""

    def __init__(self, painter: QPainter, area: QRectF) -> None:
        self.painter = painter
        transform = painter.transform()
        self.to_pixels = transform  # unlike `pixels`, it does not stop at FAR, so it is for places in view
        self._scale = np.array([transform.m11(), transform.m22()])
        self._shift = np.array([transform.dx(), transform.dy()])
        self.area = transform.mapRect(area)
        painter.resetTransform()

    def pixels(self, places: Floats) -> Floats:
        """The pixels of (…, 2) places."""
        pixels: Floats = places * self._scale + self._shift
        return np.minimum(np.maximum(pixels, -FAR), FAR)

    def polygon(self, places: Floats) -> QPolygonF:
        return polygon_of(self.pixels(places))

    def segments(self, segments: Floats, with_pen: QPen) -> None:
        if len(segments):
            self.painter.setPen(with_pen)
            self.painter.drawLines(self.polygon(segments).toList())

    def shade(self, pixels: Pixels, bounds: Bounds) -> None:
        """Stretch a grid of colours, whose row 0 is the bottom, over a rectangle."""
        corners = np.array([[bounds.left, bounds.top], [bounds.right, bounds.bottom]])
        self.painter.drawImage(self.polygon(corners).boundingRect(), image_of(pixels[::-1]))

    def stamp(
        self, places: Floats, symbol: str, size: float, fill: str, edge: str = "", width: float = 1
    ) -> None:
        """Draw one of pyqtgraph's symbols at each of (count, 2) places."""
        if not len(places):
            return
        if not paints_pixels(self.painter):
            outline = pen(edge, width) if edge else QPen(Qt.PenStyle.NoPen)
            for x, y in self.pixels(places).tolist():
                self.painter.save()
                self.painter.translate(x, y)
                drawSymbol(self.painter, symbol, theme.px(size), outline, brush(fill))
                self.painter.restore()
            return
        ratio = self.painter.device().devicePixelRatioF()
        picture = _symbol(symbol, theme.px(size), fill, edge, width, ratio)
        half = picture.width() / ratio / 2
        for x, y in self.pixels(places).tolist():
            self.painter.drawPixmap(QPointF(x - half, y - half), picture)

    def arrow(self, start: Floats, end: Floats, colour: str) -> None:
        """Draw an arrow. One that would leave the plot stops at its edge, with an open head."""
        tail = self.pixels(start)
        along = (end - start) * self._scale
        length = float(np.hypot(*along))
        if not length:
            return
        along = along / length
        box = self.area.adjusted(3, 3, -3, -3)
        walls = np.where(along > 0, (box.right(), box.bottom()), (box.left(), box.top()))
        room = float(((walls - tail)[along != 0] / along[along != 0]).min())
        tip = tail + along * min(length, room)
        head = along * min(length, theme.px(11))
        side = 0.4 * head[::-1] * (1, -1)
        self.painter.setPen(pen(colour, 2.2))
        self.painter.setBrush(brush(colour if length <= room else theme.colours.card))
        self.painter.drawLine(QPointF(*tail), QPointF(*(tip - head)))
        self.painter.drawPolygon([QPointF(*each) for each in (tip, tip - head + side, tip - head - side)])


@lru_cache(maxsize=256)
def _symbol(symbol: str, size: int, fill: str, edge: str, width: float, ratio: float) -> QPixmap:
    outline = pen(edge, width * ratio) if edge else QPen(Qt.PenStyle.NoPen)
    return QPixmap.fromImage(renderSymbol(symbol, size, outline, brush(fill), dpr=ratio))


class PlotPainter(Mark):
    """Covers a plot, and has a function paint it."""

    def __init__(self, plot: Plot, z: float, paint: Callable[[PlotCanvas], None]) -> None:
        super().__init__(plot, z)
        self._paint = paint

    def paint(self, painter: QPainter, *_: Any) -> None:
        self._paint(PlotCanvas(painter, self.rect()))
