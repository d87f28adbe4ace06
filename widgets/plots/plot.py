"""A pyqtgraph plot in the window's style."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPen, QShowEvent
from PySide6.QtWidgets import QGraphicsItem

from simulator.base.arrays import Floats
from simulator.base.geometry import Bounds
from widgets.controls.shading import Pixels, image_of
from widgets.controls.theme import theme
from widgets.plots.axis import Axis

Drag = Callable[[float, float], object]  # is called with each place that the pointer is dragged to
DASHES = {"solid": [], "dashed": [4.0, 2.5], "dotted": [1.0, 2.0]}


@cache
def pen(colour: str, width: float = 1.0, style: str = "solid", opacity: float = 1.0) -> QPen:
    """A shared pen, with a width in pixels. pyqtgraph caches symbols by their pen's identity."""
    tint = QColor(colour)
    tint.setAlphaF(opacity)
    made = QPen(tint, width, c=Qt.PenCapStyle.FlatCap)
    made.setCosmetic(True)
    if DASHES[style]:
        made.setDashPattern(DASHES[style])
    return made


class _FillsTheView:
    """Gives an item the view's bounds. pyqtgraph would work out exact ones several times a frame."""

    getViewBox: Callable[[], Any]

    def boundingRect(self) -> QRectF:
        box = self.getViewBox()
        return QRectF(box.viewRect()) if isinstance(box, pg.ViewBox) else QRectF()


class _Line(_FillsTheView, pg.PlotCurveItem):
    """A curve whose bounds are the view's."""


class _Dots(_FillsTheView, pg.ScatterPlotItem):
    """A scatter item whose bounds are the view's."""


class Plot(pg.PlotWidget):
    """A themed plot that reports clicks, drags and hovering, and never pans or zooms by itself.

    Its owner sets the view. Items keep their colours, so set their pens whenever they are drawn.
    """

    hovered = Signal(object)  # (x, y), or None on leaving
    clicked = Signal(float, float)
    released = Signal()  # a drag has ended

    def __init__(self, name: str, x_title: str = "", y_title: str = "", *, equal: bool = False) -> None:
        super().__init__(axisItems={"left": Axis("left"), "bottom": Axis("bottom")}, enableMenu=False)
        self.setAccessibleName(name)
        self.x_axis: Axis = self.getAxis("bottom")
        self.y_axis: Axis = self.getAxis("left")
        self.box = self.getViewBox()
        # On a press, each is asked in turn whether it takes the drag. If none does, it is a click.
        self.grabbers: list[Callable[[float, float], Drag | None]] = []
        self._drag: Drag | None = None
        self._titles = (x_title, y_title)
        self._view: Bounds | None = None
        self.hideButtons()
        self.box.setMouseEnabled(False, False)
        self.box.disableAutoRange()
        self.box.setAspectLocked(equal)
        self.showGrid(not equal, not equal, alpha=0.6)
        self.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setAcceptDrops(False)
        self.viewport().setAcceptDrops(False)
        self._restyle()
        self._style_outdated = False
        theme.changed.connect(self._follow_theme)

    def minimumSizeHint(self) -> QSize:
        """Room for the axes, and a little to plot in."""
        return QSize(theme.px(120), theme.px(84))

    sizeHint = minimumSizeHint

    def _follow_theme(self) -> None:
        """A hidden plot waits until it is shown: a window can have dozens."""
        self._style_outdated = not self.isVisible()
        if self.isVisible():
            self._restyle()

    def showEvent(self, event: QShowEvent) -> None:
        if self._style_outdated:
            self._follow_theme()
        super().showEvent(event)

    def _restyle(self) -> None:
        self.setBackground(theme.colours.card)
        self.keep_room_for_ticks()
        self.box.setBorder(pen(theme.colours.line))
        for axis, title in zip((self.x_axis, self.y_axis), self._titles, strict=True):
            axis.restyle(title)

    def keep_room_for_ticks(self) -> None:
        """Leave margins for the halves of the last numbers that stand out past the axes."""
        right = 12 if self.x_axis.isVisible() else 2
        self.getPlotItem().layout.setContentsMargins(0, theme.px(5), theme.px(right), 0)

    def set_titles(self, x_title: str, y_title: str) -> None:
        if (x_title, y_title) != self._titles:
            self._titles = (x_title, y_title)
            self._restyle()

    def set_view(self, bounds: Bounds) -> None:
        if bounds != self._view:
            self._view = bounds
            self.box.setRange(xRange=bounds[:2], yRange=bounds[2:], padding=0)

    def set_equal(self, equal: bool) -> None:
        """Choose whether both axes have one scale, which widens the view to fit."""
        if equal != bool(self.box.state["aspectLocked"]):
            self.box.setAspectLocked(equal)
            self.showGrid(not equal, not equal, alpha=0.6)
            self._view = None

    def resizeEvent(self, event: Any) -> None:
        super().resizeEvent(event)
        if view := self.__dict__.get("_view"):  # pyqtgraph resizes before this class has its attributes
            self._view = None
            self.set_view(view)

    def line(self, z: float = 0) -> pg.PlotCurveItem:
        """Add an empty curve. Items with a higher `z` lie on top."""
        return self.add(_Line(antialias=True, skipFiniteCheck=True), z)

    def dots(self, z: float = 0) -> pg.ScatterPlotItem:
        """Add an empty scatter item."""
        return self.add(_Dots(antialias=True), z)

    def picture(self, z: float = -10) -> "ImageLayer":
        """Add an empty image, by default under everything else."""
        made: ImageLayer = self.add(ImageLayer(), z)
        return made

    def add(self, item: Any, z: float = 0) -> Any:
        item.setZValue(z)
        self.box.addItem(item, ignoreBounds=True)
        return item

    def place_of(self, position: QPointF) -> tuple[float, float]:
        """From pixels to the plot's coordinates."""
        point = self.box.mapSceneToView(self.mapToScene(position.toPoint()))
        return point.x(), point.y()

    def pixel_of(self, x: float, y: float) -> QPointF:
        return QPointF(self.mapFromScene(self.box.mapViewToScene(QPointF(x, y))))

    def nearest(self, points: Floats, x: float, y: float, within: float = 7) -> int | None:
        """Which of (count, 2) points is under the pointer, give or take so many pixels."""
        pixel_size = self.box.viewPixelSize()
        if not all(pixel_size):  # the view has no extent, so nothing is under the pointer
            return None
        away = np.hypot(*((points - (x, y)) / pixel_size).T)
        return int(away.argmin()) if len(points) and away.min() <= within else None

    def _inside(self, event: QMouseEvent) -> bool:
        return bool(self.box.sceneBoundingRect().contains(self.mapToScene(event.position().toPoint())))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and self._inside(event):
            place = self.place_of(event.position())
            self._drag = next(filter(None, (grab(*place) for grab in self.grabbers)), None)
            if self._drag is None:
                self.clicked.emit(*place)

    mouseDoubleClickEvent = mousePressEvent

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        place = self.place_of(event.position()) if self._inside(event) else None
        if self._drag and place:
            self._drag(*place)
        self.hovered.emit(place)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        dragged = self._drag
        self._drag = None
        if dragged:
            self.released.emit()

    def leaveEvent(self, event: QEvent) -> None:
        self.hovered.emit(None)


class ImageLayer(QGraphicsItem):
    """A grid of colours, stretched over a rectangle of a plot. pyqtgraph's item would convert them twice."""

    def __init__(self) -> None:
        super().__init__()
        self._image = QImage()
        self._area = QRectF()

    def show_pixels(self, pixels: Pixels, bounds: Bounds) -> None:
        """Show the colours. Row 0 is the bottom."""
        area = QRectF(bounds.left, bounds.bottom, bounds.right - bounds.left, bounds.top - bounds.bottom)
        if area != self._area:
            self.prepareGeometryChange()
            self._area = area
        self._image = image_of(pixels)
        self.update()

    def boundingRect(self) -> QRectF:
        return self._area

    def paint(self, painter: QPainter, *_: object) -> None:
        painter.drawImage(self._area, self._image)


def show_segments(line: pg.PlotCurveItem, segments: Floats, with_pen: QPen) -> None:
    """Draw (count, 2, 2) separate segments."""
    if len(segments) or line.xData is None or len(line.xData):  # staying empty needs no repainting
        line.setData(*segments.reshape(-1, 2).T, connect="pairs", pen=with_pen)


def decimated(x: Floats, y: Floats, columns: int = 160) -> tuple[Floats, Floats]:
    """A rising curve's ends, and its lowest and highest point in each of so many columns."""
    if len(x) <= columns or x[-1] == x[0]:
        return x, y
    column = ((x - x[0]) * (columns / (x[-1] - x[0]))).astype(np.int64)
    order = np.lexsort((y, column))
    firsts = np.flatnonzero(np.diff(column[order], prepend=-1))
    kept = np.zeros(len(x), bool)
    kept[order[firsts]] = kept[order[firsts - 1]] = kept[0] = kept[-1] = True
    return x[kept], y[kept]
