"""What widgets paint, kept as plain shapes that can be drawn again at any size, and off the GUI thread.

Painted straight into Qt's SVG generator, child widgets are clipped in the wrong place, a part of an image
becomes the whole, and plot lines need a non-scaling stroke, which office programs lack. Painted into a larger
image, plot lines stay as thin as they were.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import QBuffer, QMarginsF, QPointF, QRect, QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import (
    QBrush,
    QFont,
    QFontMetricsF,
    QImage,
    QPageSize,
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
from PySide6.QtSvg import QSvgGenerator, QSvgRenderer

from widgets.controls.pdf import pdf_of
from widgets.controls.typeset import shapes_of
from widgets.figure_style import PIXELS_PER_UNIT
from widgets.session.in_parts import InParts, all_at_once

SHARPNESS = 4  # pixels of an enlarged image to one of the screen
MOST_IMAGE_PIXELS = 2_000  # on a side, to which an image in a drawing is enlarged
STEPS_AT_ONCE = 100  # of an SVG that is written in parts; a few milliseconds
Hint = QPainter.RenderHint
Dirty = QPaintEngine.DirtyFlag
Step = Callable[[QPainter, QTransform], object]  # the transform stretches the drawing over its page
_CLIPPING = (Dirty.DirtyClipPath | Dirty.DirtyClipRegion | Dirty.DirtyClipEnabled).value
_UNTRANSFORMED = QTransform()


@dataclass(frozen=True)
class VectorDrawing:
    """A recorded picture: painting steps that can be replayed into an image, an SVG or a PDF."""

    title: str
    size: QSize
    dots_per_inch: int
    steps: list[Step]

    @contextmanager
    def painter(self, reword: Callable[[str], str] = str) -> Iterator[QPainter]:
        """A painter whose work is added to the drawing. `reword` may shorten each line of its text."""
        device = _RecordingDevice(self, reword)
        with QPainter(device) as painter:
            yield painter

    def image(self, pixels: QSize) -> QImage:
        """The drawing, stretched over so many pixels."""
        image = QImage(pixels, QImage.Format.Format_RGB32)
        self._draw(image, QSizeF(pixels))
        return image

    def svg(self, page: QSizeF, unit: str = "px") -> bytes:
        """An SVG of a size in pixels, which it states in `unit`. Its letters are shapes, and need no font."""
        return all_at_once(self.svg_in_parts(page, unit))

    def svg_in_parts(self, page: QSizeF, unit: str = "px") -> InParts[bytes]:
        """`svg`, a few steps at a time. Only the GUI thread may, since ending one connects a signal."""
        buffer = QBuffer()
        generator = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)  # the default, SVG Tiny, cannot clip
        generator.setOutputDevice(buffer)
        generator.setResolution(self.dots_per_inch)
        generator.setViewBox(QRectF(QPointF(), page))
        generator.setTitle(self.title)
        generator.setDescription("Made with Backprop Studio")
        yield from self._draw_in_parts(generator, page)
        width, height = (side / PIXELS_PER_UNIT[unit] for side in (page.width(), page.height()))
        size = f'<svg width="{width:g}{unit}" height="{height:g}{unit}"'  # Qt takes only whole pixels
        return bytes(buffer.data().data()).replace(b"<svg", size.encode(), 1)

    def pdf(self, page: QSizeF) -> bytes:
        """A PDF of one page, of a size in pixels, with its fonts inside."""
        inches = page / PIXELS_PER_UNIT["in"]
        paper = QPageSize(inches, QPageSize.Unit.Inch, "", QPageSize.SizeMatchPolicy.ExactMatch)
        return pdf_of(
            self.title, paper, QMarginsF(), lambda pdf: self._draw(pdf, QSizeF(pdf.width(), pdf.height()))
        )

    def _draw(self, device: QPaintDevice, size: QSizeF) -> None:
        all_at_once(self._draw_in_parts(device, size))

    def _draw_in_parts(self, device: QPaintDevice, size: QSizeF) -> InParts[None]:
        stretch = QTransform.fromScale(size.width() / self.size.width(), size.height() / self.size.height())
        with QPainter(device) as painter:
            for count, step in enumerate(self.steps, 1):
                step(painter, stretch)
                if count % STEPS_AT_ONCE == 0:
                    yield


class _RecordingDevice(QPaintDevice):
    """What a QPainter is opened on, to send its calls to a `_RecordingEngine`."""

    def __init__(self, drawing: VectorDrawing, reword: Callable[[str], str]) -> None:
        super().__init__()
        self._engine = _RecordingEngine(drawing.steps, reword)
        self._same_size_image = QImage(drawing.size, QImage.Format.Format_Mono)

    def paintEngine(self) -> QPaintEngine:
        return self._engine

    def metric(self, metric: QPaintDevice.PaintDeviceMetric) -> int:
        return self._same_size_image.metric(metric)


class _RecordingEngine(QPaintEngine):
    """Appends a step for each thing that is painted, with the pen, transform and clip of that time.

    Qt turns rectangles, ellipses and lines into the paths and polygons that arrive here.
    """

    def __init__(self, steps: list[Step], reword: Callable[[str], str]) -> None:
        super().__init__(QPaintEngine.PaintEngineFeature.AllFeatures)
        self._steps = steps
        self._reword = reword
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
        self._clip_is_stale |= bool(state.state().value & _CLIPPING)

    def _add(self, transform: QTransform, draw: Callable[[QPainter], object]) -> None:
        """Record a step that draws with the present clip, opacity and hints."""
        widget_clip = self.systemClip()
        if widget_clip != self._widget_clip or self._clip_is_stale:
            self._clip_is_stale = False
            self._widget_clip = widget_clip
            self._add_clip()
        opacity, hints = self._opacity, self._hints

        def step(painter: QPainter, stretch: QTransform) -> None:
            painter.setTransform(transform * stretch)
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

        def step(painter: QPainter, stretch: QTransform) -> None:
            painter.setTransform(stretch)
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

        def draw(painter: QPainter) -> None:
            painter.setPen(pen)
            painter.setBrush(brush)
            painter.drawPath(path)

        def draw_in_pixels(painter: QPainter) -> None:
            """Draw it already transformed, for a pen whose width is in the screen's pixels."""
            scaling_pen, placed_brush = QPen(pen), QBrush(brush)
            scaling_pen.setCosmetic(False)
            scaling_pen.setWidthF(pen.widthF() or 1.0)
            placed_brush.setTransform(brush.transform() * transform)
            painter.setPen(scaling_pen)
            painter.setBrush(placed_brush)
            painter.drawPath(transform.map(path))

        if pen.isCosmetic():
            self._add(_UNTRANSFORMED, draw_in_pixels)
        else:
            self._add(transform, draw)

    def drawTextItem(self, at: Any, item: QTextItem) -> None:
        place = QPointF(at)
        text, font = item.text(), item.font()
        pen = self._pen
        # Rich text reports the application's font size in place of its document's. Its width tells the truth.
        width = QFontMetricsF(font).horizontalAdvance(text)
        if not (text.strip() and width):
            return
        if font.pixelSize() > 0:
            font.setPixelSize(max(1, round(font.pixelSize() * item.width() / width)))
        # On screen, letters are a whole number of pixels wide. Keep the width that the layout gave them all.
        font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
        spare = item.width() - QFontMetricsF(font).horizontalAdvance(text)
        font.setLetterSpacing(QFont.SpacingType.AbsoluteSpacing, spare / len(text))
        text = self._reword(text)

        def draw(painter: QPainter) -> None:
            painter.setPen(pen)
            if painter.paintEngine().type() == QPaintEngine.Type.SVG:
                letters = QPainterPath()
                letters.setFillRule(Qt.FillRule.WindingFill)
                letters.addText(place, font, text)
                painter.fillPath(letters, pen.brush())
                painter.setPen(Qt.GlobalColor.transparent)  # unseen text, for searching and screen readers
            painter.setFont(font)
            painter.drawText(place, text)

        self._add(self._transform, draw)

    def drawPixmap(self, target: Any, pixmap: Any, source: Any) -> None:
        self.drawImage(target, pixmap.toImage(), source)

    def drawImage(self, target: Any, image: Any, source: Any, flags: Any = None) -> None:
        place = QRectF(target)
        if formula := shapes_of(image):
            svg, area = formula
            area.translate(place.topLeft())
            self._add(self._transform, lambda painter: QSvgRenderer(svg).render(painter, area))
            return
        part = image.copy(source.toRect())
        if not self._hints & Hint.SmoothPixmapTransform and not part.isNull():
            # Viewers blur an image that they enlarge, so enlarge it here, by a whole factor.
            shown = self._transform.mapRect(place).size() * SHARPNESS
            across, down = (
                max(1, min(math.ceil(wanted / pixels), MOST_IMAGE_PIXELS // pixels)) * pixels
                for wanted, pixels in ((shown.width(), part.width()), (shown.height(), part.height()))
            )
            part = part.scaled(across, down)
        if self._opacity < 1:  # Qt's SVG generator ignores the painter's opacity for images
            part = _faded(part, self._opacity)

        def draw(painter: QPainter) -> None:
            painter.setOpacity(1)
            painter.drawImage(place, part)

        self._add(self._transform, draw)


def _faded(image: QImage, opacity: float) -> QImage:
    faded = QImage(image.size(), QImage.Format.Format_ARGB32_Premultiplied)
    faded.fill(Qt.GlobalColor.transparent)
    with QPainter(faded) as painter:
        painter.setOpacity(opacity)
        painter.drawImage(faded.rect(), image)
    return faded
