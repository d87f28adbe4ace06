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
MOST_IMAGE_PIXELS = 2_000  # on a side, to which an image in a drawing is enlarged
Hint = QPainter.RenderHint
Dirty = QPaintEngine.DirtyFlag
Step = Callable[[QPainter], object]
_CLIPPING = Dirty.DirtyClipPath | Dirty.DirtyClipRegion | Dirty.DirtyClipEnabled


@dataclass(frozen=True)
class VectorDrawing:
    """A recorded picture: painting steps that can be replayed into an image or an SVG."""

    title: str
    size: QSize
    dots_per_inch: int
    steps: list[Step]

    @contextmanager
    def painter(self) -> Iterator[QPainter]:
        """A painter whose work is added to the drawing."""
        device = _RecordingDevice(self)
        with QPainter(device) as painter:
            yield painter

    def image(self) -> QImage:
        """The drawing in pixels, `SHARPNESS` times its size each way."""
        image = QImage(self.size * SHARPNESS, QImage.Format.Format_RGB32)
        image.setDevicePixelRatio(SHARPNESS)
        self._draw(image)
        image.setDevicePixelRatio(1)
        return image

    def svg(self) -> bytes:
        buffer = QBuffer()
        generator = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)  # the default, SVG Tiny, cannot clip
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


class _RecordingDevice(QPaintDevice):
    """What a QPainter is opened on, to send its calls to a `_RecordingEngine`."""

    def __init__(self, drawing: VectorDrawing) -> None:
        super().__init__()
        self._engine = _RecordingEngine(drawing.steps)
        self._same_size_image = QImage(drawing.size, QImage.Format.Format_Mono)

    def paintEngine(self) -> QPaintEngine:
        return self._engine

    def metric(self, metric: QPaintDevice.PaintDeviceMetric) -> int:
        return self._same_size_image.metric(metric)


class _RecordingEngine(QPaintEngine):
    """Appends a step for each thing that is painted, with the pen, transform and clip of that time.

    Qt turns rectangles, ellipses and lines into the paths and polygons that arrive here.
    """

    def __init__(self, steps: list[Step]) -> None:
        super().__init__(QPaintEngine.PaintEngineFeature.AllFeatures)
        self._steps = steps
        self._pen = QPen()
        self._brush = QBrush()
        self._transform = QTransform()
        self._opacity = 1.0
        self._hints = Hint(0)
        self._clip_is_stale = True
        self._widget_clip = self.systemClip()

    def begin(self, device: QPaintDevice) -> bool:
        return True

    def end(self) -> bool:
        return True

    def type(self) -> QPaintEngine.Type:
        return QPaintEngine.Type.User

    def updateState(self, state: QPaintEngineState) -> None:
        self._pen = state.pen()
        self._brush = state.brush()
        self._transform = state.transform()
        self._opacity = state.opacity()
        self._hints = state.renderHints()
        self._clip_is_stale |= bool(state.state().value & _CLIPPING.value)

    def _add(self, transform: QTransform, draw: Step) -> None:
        """Record a step that draws with the present clip, opacity and hints."""
        widget_clip = self.systemClip()
        if widget_clip != self._widget_clip or self._clip_is_stale:
            self._clip_is_stale = False
            self._widget_clip = widget_clip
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
        """Record a step that clips to both the widget being painted and the painter's own clip."""
        clip = QPainterPath()
        source = self.painter()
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
        path = QPainterPath()
        is_open = mode == QPaintEngine.PolygonDrawMode.PolylineMode
        path.addPolygon(QPolygonF(points))
        if not is_open:
            path.closeSubpath()
        self._add_path(path, QBrush() if is_open else self._brush)

    def _add_path(self, path: QPainterPath, brush: QBrush) -> None:
        pen, transform = self._pen, self._transform
        if pen.isCosmetic():  # its width is in the screen's pixels
            path = transform.map(path)
            pen, brush = QPen(pen), QBrush(brush)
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
        place = QPointF(at)
        text, font = item.text(), item.font()
        pen = self._pen
        # Rich text reports the application's font size in place of its document's. Its width tells the truth.
        width = QFontMetricsF(font).horizontalAdvance(text)
        if font.pixelSize() > 0 and text.strip() and width:
            font.setPixelSize(max(1, round(font.pixelSize() * item.width() / width)))

        def draw(painter: QPainter) -> None:
            painter.setPen(pen)
            painter.setFont(font)
            painter.drawText(place, text)

        self._add(self._transform, draw)

    def drawPixmap(self, target: Any, pixmap: Any, source: Any) -> None:
        self.drawImage(target, pixmap.toImage(), source)

    def drawImage(self, target: Any, image: Any, source: Any, flags: Any = None) -> None:
        place = QRectF(target)
        part = image.copy(source.toRect())
        if not self._hints & Hint.SmoothPixmapTransform and not part.isNull():
            # Viewers blur an image that they enlarge, so enlarge it here, by a whole factor.
            shown = self._transform.mapRect(place).size() * SHARPNESS
            across, down = (
                max(1, min(math.ceil(wanted / pixels), MOST_IMAGE_PIXELS // pixels)) * pixels
                for wanted, pixels in ((shown.width(), part.width()), (shown.height(), part.height()))
            )
            part = part.scaled(across, down)
        self._add(self._transform, lambda painter: painter.drawImage(place, part))
