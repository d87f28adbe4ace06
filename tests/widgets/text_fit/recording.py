"""What a widget really paints: it is rendered through a paint engine that only takes notes."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPoint, QRectF, Qt
from PySide6.QtGui import (
    QFontMetricsF,
    QImage,
    QPaintDevice,
    QPaintEngine,
    QPainter,
    QPainterPath,
    QRegion,
    QTransform,
)
from PySide6.QtWidgets import QGraphicsView, QWidget

FORMULA = "(formula or icon)"
SMALLEST_COVER = 8  # pixels on a side. A smaller shape is a dot or a line, and hides no letter.


@dataclass
class Lettering:
    """A run of text, or a picture of a formula, in its widget's pixels."""

    text: str
    ink: QRectF  # the box around its strokes, had nothing clipped them
    clip: QRectF | None  # the painter's own


@dataclass
class Cover:
    """An opaque shape, which hides whatever was painted there before."""

    shape: QPainterPath


def painted_by(widget):
    """The letterings and covers that a widget paints, in order, without those of its children."""
    device = _Device(widget)
    with QPainter(device) as painter:
        QWidget.render(widget, painter, QPoint(), QRegion(), QWidget.RenderFlag(0))
    return device.engine.marks


class _Device(QPaintDevice):
    def __init__(self, widget):
        super().__init__()
        self.engine = _Engine(in_plot=isinstance(widget.parentWidget(), QGraphicsView))
        self._image = QImage(widget.size(), QImage.Format_Mono)

    def paintEngine(self):
        return self.engine

    def metric(self, metric):
        return self._image.metric(metric)


class _Engine(QPaintEngine):
    """Qt turns rectangles and ellipses into the paths that arrive here, and all text into text items."""

    def __init__(self, in_plot):
        super().__init__(QPaintEngine.AllFeatures)
        self.marks = []
        self._in_plot = in_plot  # there, pictures are points and shaded regions
        self._transform = QTransform()

    def begin(self, device):
        return True

    def end(self):
        return True

    def type(self):
        return QPaintEngine.User

    def updateState(self, state):
        self._transform = state.transform()

    def drawPolygon(self, points, mode):
        """Lines and arrowheads hide no text."""

    def drawTiledPixmap(self, target, pixmap, offset):
        """Nor does a patterned background."""

    def drawPath(self, path):
        brush = self.painter().brush()
        if brush.style() == Qt.SolidPattern and brush.color().alphaF() * self.painter().opacity() > 0.8:
            self._cover(path)

    def drawTextItem(self, at, item):
        text = item.text()
        metrics = QFontMetricsF(item.font())
        if (
            not text.strip()
            or not metrics.horizontalAdvance(text)
            or not self.painter().pen().color().alpha()
        ):
            return
        # Rich text reports the application's font size in place of its own. Its width tells the truth.
        scale = item.width() / metrics.horizontalAdvance(text)
        ink = metrics.tightBoundingRect(text.strip())
        ink.translate(metrics.horizontalAdvance(text[: len(text) - len(text.lstrip())]), 0)
        # An italic letter leans over its neighbour without touching it.
        ink.setLeft(max(ink.left(), 0))
        ink.setRight(min(ink.right(), metrics.horizontalAdvance(text)))
        self._letter(text.strip(), QTransform.fromScale(scale, scale).mapRect(ink).translated(at))

    def drawPixmap(self, target, pixmap, source):
        if not self._in_plot:
            self.drawImage(target, pixmap.toImage(), source)

    def drawImage(self, target, image, source, flags=None):
        if self._in_plot or image.isNull():
            return
        part = image.copy(source.toRect()).convertToFormat(QImage.Format_RGBA8888)
        pixels = np.frombuffer(part.constBits(), np.uint8).reshape(part.height(), part.width(), 4)
        inked = pixels[..., 3] > 60
        if inked.all():
            shape = QPainterPath()
            shape.addRect(target)
            self._cover(shape)
        elif inked.any() and inked.mean() < 0.5 and np.ptp(pixels[inked][:, :3], axis=0).max() < 16:
            # Strokes of one colour on a clear ground.
            rows, columns = np.nonzero(inked)
            ink = QRectF(columns.min(), rows.min(), np.ptp(columns) + 1, np.ptp(rows) + 1)
            stretch = QTransform.fromScale(target.width() / part.width(), target.height() / part.height())
            self._letter(FORMULA, stretch.mapRect(ink).translated(target.topLeft()))

    def _clip(self):
        painter = self.painter()
        return self._transform.mapRect(painter.clipBoundingRect()) if painter.hasClipping() else None

    def _letter(self, text, ink):
        self.marks.append(Lettering(text, self._transform.mapRect(ink), self._clip()))

    def _cover(self, path):
        box = self._transform.mapRect(path.boundingRect())
        if min(box.width(), box.height()) >= SMALLEST_COVER:
            shape = self._transform.map(path)
            clip = self._clip()
            if clip is not None and not clip.contains(box):
                frame = QPainterPath()
                frame.addRect(clip)
                shape = shape.intersected(frame)
            self.marks.append(Cover(shape))
