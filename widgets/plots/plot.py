"""A pyqtgraph plot in the window's style."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPen, QShowEvent
from PySide6.QtWidgets import QGraphicsGridLayout, QGraphicsItem, QGraphicsView, QSizePolicy

from simulator.base.arrays import Floats
from simulator.base.geometry import Bounds
from widgets.controls.theme import theme
from widgets.plots.axis import Axis
from widgets.plots.marks import ImageLayer, LineMark, Mark, ScatterMark, segments_shape
from widgets.plots.pixmap_cache import PixmapCache

Drag = Callable[[float, float], object]  # is called with each place that the pointer is dragged to
GRID_OPACITY = 0.6
STRETCH_POINTS = 5  # of a curve, that one straight line may stand for
STRAIGHT_WITHIN = 1 / 4000  # of a curve's height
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


class Plot(pg.GraphicsView):
    """A themed plot that reports clicks, drags and hovering, and never pans or zooms by itself.

    Its owner sets the view. Items keep their colours, so set their pens whenever they are drawn.
    It is no `pg.PlotWidget`, which takes three times as long to build, for menus and axes that never show.
    """

    hovered = Signal(object)  # (x, y), or None on leaving
    clicked = Signal(float, float)
    released = Signal()  # a drag has ended

    def __init__(self, name: str, x_title: str = "", y_title: str = "", *, equal: bool = False) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.box = pg.ViewBox(enableMouse=False, enableMenu=False)
        self.box.setFlag(QGraphicsItem.GraphicsItemFlag.ItemHasNoContents)  # its `borderRect` is enough
        self.x_axis = Axis("bottom", self.box)
        self.y_axis = Axis("left", self.box)
        self.grid_layout: QGraphicsGridLayout = self.centralLayout  # of the box and its axes
        self.grid_layout.setSpacing(0)
        self.grid_layout.addItem(self.y_axis, 0, 0)
        self.grid_layout.addItem(self.box, 0, 1)
        self.grid_layout.addItem(self.x_axis, 1, 1)
        self.grid_layout.setRowStretchFactor(0, 1)
        self.grid_layout.setColumnStretchFactor(1, 1)
        # On a press, each is asked in turn whether it takes the drag. If none does, it is a click.
        self.grabbers: list[Callable[[float, float], Drag | None]] = []
        self._drag: Drag | None = None
        self._titles = (x_title, y_title)
        self._view: Bounds | None = None
        self._room_below = 0
        self.box.sigRangeChanged.connect(self._cover_view_with_marks)
        self.box.disableAutoRange()
        self.box.setAspectLocked(equal)
        self.show_grid(x=not equal, y=not equal)
        self._background = PixmapCache()
        self._axis_drawings = 0  # counts up whenever an axis has to be drawn again
        self.setCacheMode(QGraphicsView.CacheModeFlag.CacheNone)  # Qt's cache would also go into figures
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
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

    def drawBackground(self, painter: QPainter, exposed: QRectF | QRect) -> None:
        """Paint the card and the axes, which hold still for many frames."""
        axes = [axis for axis in (self.x_axis, self.y_axis) if axis.isVisible()]
        if any(axis.picture is None for axis in axes):  # how pyqtgraph marks ticks as outdated
            self._axis_drawings += 1

        def paint_axes(painter: QPainter) -> None:
            for axis in axes:
                axis.paint_in_place(painter)

        content = (self._axis_drawings, [axis.pos() for axis in axes])
        self._background.paint(
            painter, QRectF(self.viewport().rect()), content, paint_axes, theme.colours.card
        )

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
        self.keep_room_for_ticks()
        self.box.borderRect.setPen(pen(theme.colours.line))
        for axis, title in zip((self.x_axis, self.y_axis), self._titles, strict=True):
            axis.restyle(title)

    def show_grid(self, *, x: bool, y: bool) -> None:
        """Choose which axes have lines across the plot at their ticks."""
        for axis, shown in ((self.x_axis, x), (self.y_axis, y)):
            axis.setGrid(shown and GRID_OPACITY)

    def keep_room_for_ticks(self) -> None:
        """Leave margins for the halves of the last numbers that stand out past the axes."""
        right = 12 if self.x_axis.isVisible() else 2
        self.grid_layout.setContentsMargins(0, theme.px(5), theme.px(right), theme.px(self._room_below))

    def keep_room_below(self, pixels: int) -> None:
        """Leave room under the axis, as for a strip of buttons. It grows with the type."""
        if pixels != self._room_below:
            self._room_below = pixels
            self.keep_room_for_ticks()
            self.viewport().update()  # or the axis would leave its old picture behind

    def set_titles(self, x_title: str, y_title: str) -> None:
        if (x_title, y_title) != self._titles:
            self._titles = (x_title, y_title)
            self._restyle()

    def set_view(self, bounds: Bounds) -> None:
        if bounds != self._view:
            self._view = bounds
            self.box.setRange(xRange=bounds[:2], yRange=bounds[2:], padding=0)
            self.box.updateMatrix()  # pyqtgraph would do so while painting, and then paint again

    def _cover_view_with_marks(self) -> None:
        for item in self.box.childGroup.childItems():
            if isinstance(item, Mark | ScatterMark):
                item.setRect(self.box.viewRect())

    def set_equal(self, equal: bool) -> None:
        """Choose whether both axes have one scale, which widens the view to fit."""
        if equal != bool(self.box.state["aspectLocked"]):
            self.box.setAspectLocked(equal)
            self.show_grid(x=not equal, y=not equal)
            self._view = None

    def resizeEvent(self, event: Any) -> None:
        super().resizeEvent(event)
        if view := self.__dict__.get("_view"):  # pyqtgraph resizes before this class has its attributes
            self._view = None
            self.set_view(view)

    def line(self, z: float = 0) -> LineMark:
        """Add an empty curve. Items with a higher `z` lie on top."""
        return LineMark(self, z)

    def dots(self, z: float = 0) -> ScatterMark:
        """Add an empty scatter item."""
        dots = ScatterMark(self)
        self.add(dots, z)
        return dots

    def picture(self, z: float = -10) -> ImageLayer:
        """Add an empty image, by default under everything else."""
        return ImageLayer(self, z)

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


def show_segments(line: LineMark, segments: Floats, with_pen: QPen) -> None:
    """Draw (count, 2, 2) separate segments."""
    line.show_shape(segments_shape(segments), with_pen)


def decimated(x: Floats, y: Floats, columns: int = 160) -> tuple[Floats, Floats]:
    """A curve's ends, and its lowest and highest point in each of so many columns. `x` must rise."""
    if len(x) <= columns or x[-1] == x[0]:
        return x, y
    column = ((x - x[0]) * (columns / (x[-1] - x[0]))).astype(np.int64)
    order = np.lexsort((y, column))
    firsts = np.flatnonzero(np.diff(column[order], prepend=-1))
    kept = np.zeros(len(x), bool)
    kept[order[firsts]] = kept[order[firsts - 1]] = kept[0] = kept[-1] = True
    return x[kept], y[kept]


def straightened(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """A curve without the points inside stretches that are straight to well within a pixel. `x` must rise."""
    if len(x) < 4 * STRETCH_POINTS:
        return x, y
    kept = np.arange(len(x)) % STRETCH_POINTS == 0
    kept[-1] = True
    off_the_line = np.abs(y - np.interp(x, x[kept], y[kept]))
    worst_of_each = np.maximum.reduceat(off_the_line, np.arange(0, len(x), STRETCH_POINTS))
    kept |= np.repeat(worst_of_each > STRAIGHT_WITHIN * np.ptp(y), STRETCH_POINTS)[: len(x)]
    return x[kept], y[kept]
