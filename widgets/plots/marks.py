"""The items of a plot that change in every frame. pyqtgraph's own cost far more to update and to paint."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyqtgraph as pg
from numpy.typing import ArrayLike
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QImage, QPainter, QPainterPath, QPen
from PySide6.QtWidgets import QGraphicsItem, QGraphicsRectItem

from simulator.base.arrays import Floats
from simulator.base.geometry import Bounds


def _repainter(plot: pg.GraphicsView) -> Callable[[QGraphicsItem], None]:
    """What has an item of a plot painted again, with the rest of the window.

    Left to its scene, each plot would have the window painted and sent to the screen by itself.
    """
    box, viewport = plot.box, plot.viewport()

    def repaint(item: QGraphicsItem) -> None:
        if item.cacheMode() == QGraphicsItem.CacheMode.NoCache:
            viewport.update(box.geometry().toAlignedRect().adjusted(0, 0, 1, 1))
        else:  # only the scene can drop its cached picture
            QGraphicsItem.update(item)

    return repaint


class Mark(QGraphicsRectItem):
    """An item that covers a plot's view, so that Qt never has to ask Python for its bounds."""

    def __init__(self, plot: pg.GraphicsView, z: float) -> None:
        """Items with a higher `z` lie on top."""
        box = plot.box
        super().__init__(box.viewRect(), box.childGroup)
        self.setPen(Qt.PenStyle.NoPen)  # or its width would widen the bounds
        self.setZValue(z)
        self._repaint = _repainter(plot)

    def update(self, *_: Any) -> None:
        self._repaint(self)


class ScatterMark(pg.ScatterPlotItem):
    """A scatter item that covers a plot's view. pyqtgraph would work out its exact bounds in every frame."""

    def __init__(self, plot: pg.GraphicsView) -> None:
        self._rect = QRectF(plot.box.viewRect())
        self._repaint = _repainter(plot)
        self._shared_style: tuple[object, ...] = ()  # of all the points, if they share one
        super().__init__(antialias=True)

    def setData(self, *places: Any, **style: Any) -> None:
        """As pyqtgraph's, but points that are all alike are only moved, if their number and style stay."""
        if "pos" in style:
            places = tuple(np.reshape(style.pop("pos"), (-1, 2)).T)
        is_shared = len(places) == 2 and not any(
            isinstance(each, list | np.ndarray) for each in style.values()
        )
        before, self._shared_style = self._shared_style, (len(places[0]), style) if is_shared else ()
        if is_shared and self._shared_style == before:
            self.move_to(*places)
        else:
            super().setData(*places, **style)
            self.setFlag(QGraphicsItem.GraphicsItemFlag.ItemHasNoContents, not len(self.data))

    def move_to(self, x: Floats, y: Floats) -> None:
        """Give the points new places. Choosing their markers again would cost far more."""
        if not (np.array_equal(x, self.data["x"]) and np.array_equal(y, self.data["y"])):
            self.data["x"], self.data["y"] = x, y
            self.invalidate()

    def setRect(self, rect: QRectF) -> None:
        super().prepareGeometryChange()
        self._rect = QRectF(rect)

    def boundingRect(self) -> QRectF:
        return self._rect

    def prepareGeometryChange(self) -> None:
        """pyqtgraph calls this for new points, but they leave the bounds as they are."""
        self.update()

    def update(self, *_: Any) -> None:
        self._repaint(self)


class LineShape:
    """The points of a line, and the path through them. Safe to make off the GUI thread."""

    def __init__(self, x: ArrayLike, y: ArrayLike, connect: Any = "all") -> None:
        """`connect` is "all", "pairs", "finite", or whether each point is joined to the next."""
        self.x, self.y = np.asarray(x, float), np.asarray(y, float)
        self.path: QPainterPath = pg.arrayToQPath(self.x, self.y, connect, finiteCheck=False)


NO_LINE = LineShape(np.zeros(0), np.zeros(0))


def segments_shape(segments: Floats) -> LineShape:
    """The shape of (count, 2, 2) separate segments."""
    if not len(segments):
        return NO_LINE
    ends = segments.reshape(-1, 2)
    return LineShape(ends[:, 0], ends[:, 1], "pairs")


class LineMark(Mark):
    """A smooth line. It has the names of pyqtgraph's curve, like the scatter items beside it."""

    _shape = NO_LINE
    _pen = QPen()

    @property
    def xData(self) -> Floats:
        return self._shape.x

    @property
    def yData(self) -> Floats:
        return self._shape.y

    def getData(self) -> tuple[Floats, Floats]:
        return self.xData, self.yData

    def setData(self, x: ArrayLike, y: ArrayLike, *, pen: QPen | None = None, connect: Any = "all") -> None:
        self.show_shape(LineShape(x, y, connect), pen or self._pen)

    def show_shape(self, shape: LineShape, pen: QPen) -> None:
        if shape is not self._shape or pen is not self._pen:
            self._shape, self._pen = shape, pen
            self.setFlag(QGraphicsItem.GraphicsItemFlag.ItemHasNoContents, not len(shape.x))
            self.update()

    def paint(self, painter: QPainter, *_: Any) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.strokePath(self._shape.path, self._pen)


class ImageLayer(Mark):
    """A grid of colours, stretched over a rectangle of a plot."""

    _image = QImage()
    _area = QRectF()

    def show_image(self, image: QImage, bounds: Bounds) -> None:
        """Stretch an image over `bounds`. Its row 0 is the bottom."""
        self._area = QRectF(
            bounds.left, bounds.bottom, bounds.right - bounds.left, bounds.top - bounds.bottom
        )
        self._image = image
        self.update()

    def paint(self, painter: QPainter, *_: Any) -> None:
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.drawImage(self._area, self._image)
