"""What widgets paint, kept as plain shapes that any thread can draw again at any size.

Painted straight into Qt's SVG generator, child widgets are clipped in the wrong place, a part of an image
becomes the whole, and plot lines need a non-scaling stroke, which office programs lack. Painted into a larger
image, plot lines stay as thin as they were.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import QBuffer, QPoint, QPointF, QRect, QRectF, QSize
from PySide6.QtGui import (
    QBrush,
    QFontMetricsF,
    QImage,
    QPaintDevice,
    QPaintEngine,
    QPaintEngineState,
    QPainter,
    QPainterPath,
    QPen,
    QPolygonF,
    QTextItem,
    QTransform,
)
from PySide6.QtSvg import QSvgGenerator

SHARPNESS = 2  # pixels of a picture to one of the screen
Hint, Dirty = QPainter.RenderHint, QPaintEngine.DirtyFlag
Step = Callable[[QPainter], object]
_CLIPPING = Dirty.DirtyClipPath | Dirty.DirtyClipRegion | Dirty.DirtyClipEnabled


@dataclass(frozen=True)
class VectorDrawing:
    title: str
    size: QSize
    dots_per_inch: int
    steps: list[Step]

    @contextmanager
    def painter(self) -> Iterator[QPainter]:
        """What it paints is added to the drawing."""
        device = _Device(self)
        with QPainter(device) as painter:
            yield painter

    def image(self) -> QImage:
        image = QImage(self.size * SHARPNESS, QImage.Format.Format_RGB32)
        image.setDevicePixelRatio(SHARPNESS)
        self._draw(image)
        image.setDevicePixelRatio(1)
        return image

    def svg(self) -> bytes:
        buffer, generator = QBuffer(), QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)  # Tiny cannot clip
        generator.setOutputDevice(buffer)
        generator.setResolution(self.dots_per_inch)
        generator.setSize(self.size)
        generator.setViewBox(QRect(QPoint(), self.size))
        generator.setTitle(self.title)
        generator.setDescription("Made with Backprop Studio")
        self._draw(generator)
        # A viewer without the font would fall back on a serif.
        text = bytes(buffer.data().data())
        return text.replace(b'font-family="Inter"', b'font-family="Inter, Arial, sans-serif"')

    def _draw(self, device: QPaintDevice) -> None:
        with QPainter(device) as painter:
            for step in self.steps:
                step(painter)


class _Device(QPaintDevice):
    def __init__(self, drawing: VectorDrawing) -> None:
        super().__init__()
        self._engine = _Recorder(drawing.steps)
        self._like = QImage(drawing.size, QImage.Format.Format_Mono)

    def paintEngine(self) -> QPaintEngine:
        return self._engine

    def metric(self, metric: QPaintDevice.PaintDeviceMetric) -> int:
        return self._like.metric(metric)


class _Recorder(QPaintEngine):
    """Qt turns rectangles, ellipses and lines into the paths and polygons that arrive here."""

    def __init__(self, steps: list[Step]) -> None:
        super().__init__(QPaintEngine.PaintEngineFeature.AllFeatures)
        self._steps = steps
        self._pen, self._brush, self._transform = QPen(), QBrush(), QTransform()
        self._opacity, self._hints = 1.0, Hint(0)
        self._clip_is_stale, self._widget_clip = True, self.systemClip()

    def begin(self, device: QPaintDevice) -> bool:
        return True

    def end(self) -> bool:
        return True

    def type(self) -> QPaintEngine.Type:
        return QPaintEngine.Type.User

    def updateState(self, state: QPaintEngineState) -> None:
        self._pen, self._brush, self._transform = state.pen(), state.brush(), state.transform()
        self._opacity, self._hints = state.opacity(), state.renderHints()
        self._clip_is_stale |= bool(state.state().value & _CLIPPING.value)

    def _add(self, transform: QTransform, draw: Step) -> None:
        if (widget_clip := self.systemClip()) != self._widget_clip or self._clip_is_stale:
            self._clip_is_stale, self._widget_clip = False, widget_clip
            self._add_clip()
        opacity, hints = self._opacity, self._hints

        def step(painter: QPainter) -> None:
            painter.setTransform(transform)
            painter.setOpacity(opacity)
            painter.setRenderHints(painter.renderHints(), False)
            painter.setRenderHints(hints)
            draw(painter)

        self._steps.append(step)

    def _add_clip(self) -> None:
        clip, source = QPainterPath(), self.painter()
        clip.addRect(self._widget_clip.boundingRect() or QRect(0, 0, 2**15, 2**15))
        if source.hasClipping():
            clip = clip.intersected(self._transform.map(source.clipPath()))

        def step(painter: QPainter) -> None:
            painter.resetTransform()
            painter.setClipPath(clip)

        self._steps.append(step)

    def drawPath(self, path: QPainterPath) -> None:
        self._add_path(QPainterPath(path), self._brush)

    def drawPolygon(self, points: Any, mode: QPaintEngine.PolygonDrawMode) -> None:
        path, is_open = QPainterPath(), mode == QPaintEngine.PolygonDrawMode.PolylineMode
        path.addPolygon(QPolygonF(points))
        if not is_open:
            path.closeSubpath()
        self._add_path(path, QBrush() if is_open else self._brush)

    def _add_path(self, path: QPainterPath, brush: QBrush) -> None:
        pen, transform = self._pen, self._transform
        if pen.isCosmetic():  # its width is in the screen's pixels
            path, pen, brush = transform.map(path), QPen(pen), QBrush(brush)
            pen.setCosmetic(False)
            pen.setWidthF(pen.widthF() or 1.0)
            brush.setTransform(brush.transform() * transform)
            transform = QTransform()

        def draw(painter: QPainter) -> None:
            painter.setPen(pen)
            painter.setBrush(brush)
            painter.drawPath(path)

        self._add(transform, draw)

    def drawTextItem(self, at: Any, item: QTextItem) -> None:
        place, text, font, pen = QPointF(at), item.text(), item.font(), self._pen
        # Rich text reports the application's font size in place of its document's. Its width tells the truth.
        if font.pixelSize() > 0 and text.strip() and (width := QFontMetricsF(font).horizontalAdvance(text)):
            font.setPixelSize(max(1, round(font.pixelSize() * item.width() / width)))

        def draw(painter: QPainter) -> None:
            painter.setPen(pen)
            painter.setFont(font)
            painter.drawText(place, text)

        self._add(self._transform, draw)

    def drawPixmap(self, target: Any, pixmap: Any, source: Any) -> None:
        self.drawImage(target, pixmap.toImage(), source)

    def drawImage(self, target: Any, image: Any, source: Any, flags: Any = None) -> None:
        place, part = QRectF(target), image.copy(source.toRect())
        if not self._hints & Hint.SmoothPixmapTransform and not part.isNull():  # viewers would blur the cells
            shown = self._transform.mapRect(place).size() * SHARPNESS
            across, down = (
                max(1, min(math.ceil(wanted / pixels), 2_000 // pixels)) * pixels
                for wanted, pixels in ((shown.width(), part.width()), (shown.height(), part.height()))
            )
            part = part.scaled(across, down)
        self._add(self._transform, lambda painter: painter.drawImage(place, part))
