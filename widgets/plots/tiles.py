"""Tiles: small pictures of a decision boundary or a fitted curve, of which a panel shows several.

They are painted directly, since a panel cannot afford a full `NetworkPlot` for each.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from pyqtgraph.graphicsItems.ScatterPlotItem import drawSymbol, renderSymbol
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QImage, QPainter, QTransform

from simulator.base.arrays import Floats
from simulator.base.geometry import Bounds
from simulator.model.model import Model
from simulator.model.plane import plane_of
from widgets.controls.shading import Pixels
from widgets.controls.theme import theme
from widgets.plots.canvas import PlotCanvas, PlotPainter
from widgets.plots.network_plot import NetworkDrawing
from widgets.plots.pixmap_cache import paints_pixels
from widgets.plots.plane import PlanePlot
from widgets.plots.plot import pen
from widgets.plots.points import PlottedRows, RowLayer


@dataclass(frozen=True, slots=True, eq=False)
class TilePicture:
    """What one tile shows."""

    rows: Sequence[RowLayer] = ()  # from the bottom layer up
    bounds: Bounds | None = None  # that the shading covers
    shading: Pixels | None = None
    line: Floats | None = None  # (segments, 2, 2): the boundary or, with no shading, the fitted curve
    residuals: Floats | None = None
    line_width: float = 1.6


class TileRenderer:
    """Paints one tile. It keeps an image of the rows, which change far less often than the boundary."""

    def __init__(self) -> None:
        self._rows_image = QImage()
        self._rows_shown: object = None

    def paint(self, canvas: PlotCanvas, picture: TilePicture) -> None:
        colours = theme.colours
        canvas.painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if picture.shading is not None and picture.bounds:
            smoothing = QPainter.RenderHint.SmoothPixmapTransform
            canvas.painter.setRenderHint(smoothing)
            canvas.shade(picture.shading, picture.bounds)
            canvas.painter.setRenderHint(smoothing, False)  # it slows plain copies
        if picture.residuals is not None:
            canvas.segments(picture.residuals, pen(colours.faint))
        self._paint_rows(canvas, picture.rows)
        if picture.line is not None:
            colour = colours.blue if picture.shading is None else colours.ink
            canvas.segments(picture.line, pen(colour, picture.line_width))

    def paint_in_box(self, painter: QPainter, box: QRectF, view: Bounds, picture: TilePicture) -> None:
        """Paint a tile with no axes, stretching `view` over a box of pixels."""
        width = view.right - view.left
        height = view.top - view.bottom
        painter.save()
        painter.setClipRect(box)
        transform = QTransform.fromTranslate(box.left(), box.top())
        transform.scale(box.width() / width, -box.height() / height).translate(-view.left, -view.top)
        painter.setTransform(transform)
        self.paint(PlotCanvas(painter, QRectF(view.left, view.bottom, width, height)), picture)
        painter.restore()

    def _paint_rows(self, canvas: PlotCanvas, layers: Sequence[RowLayer]) -> None:
        if not paints_pixels(canvas.painter):
            for layer in layers:
                _draw_markers(canvas.painter, layer, canvas.pixels(layer.places))
            return
        area = canvas.area.toAlignedRect()
        if area.isEmpty():  # squeezed to nothing by a small window
            return
        ratio = canvas.painter.device().devicePixelRatioF()
        centres = [canvas.pixels(layer.places) - (area.x(), area.y()) for layer in layers]
        shown = (area, ratio, [layer.content() for layer in layers], [each.tobytes() for each in centres])
        if shown != self._rows_shown:
            self._rows_shown = shown
            self._rows_image = QImage(area.size() * ratio, QImage.Format.Format_ARGB32_Premultiplied)
            self._rows_image.setDevicePixelRatio(ratio)
            self._rows_image.fill(0)
            with QPainter(self._rows_image) as painter:
                for layer, pixels in zip(layers, centres, strict=True):
                    _stamp_markers(painter, layer, pixels, ratio)
        canvas.painter.drawImage(area.topLeft(), self._rows_image)


def _draw_markers(painter: QPainter, layer: RowLayer, centres: Floats) -> None:
    """Draw a layer's markers at (rows, 2) pixels, as shapes that are sharp at any size."""
    for (x, y), symbol, outline, fill in zip(centres.tolist(), *layer.markers(), strict=True):
        painter.save()
        painter.setOpacity(layer.style.opacity)
        painter.translate(x, y)
        drawSymbol(painter, symbol, layer.style.size, outline, fill)
        painter.restore()


def _stamp_markers(painter: QPainter, layer: RowLayer, centres: Floats, ratio: float) -> None:
    """Draw a layer's markers at (rows, 2) pixels, rendering each different one only once."""
    painter.setOpacity(layer.style.opacity)
    images: dict[tuple[str, int, int], QImage] = {}
    for (x, y), symbol, outline, fill in zip(centres.tolist(), *layer.markers(), strict=True):
        key = (symbol, id(outline), id(fill))  # pens and brushes are shared
        if key not in images:
            images[key] = renderSymbol(symbol, layer.style.size, outline, fill, dpr=ratio)
        half = images[key].width() / ratio / 2
        painter.drawImage(QPointF(x - half, y - half), images[key])


class TilePlot(PlanePlot):
    """A tile with axes, equal scales and tooltips for its rows."""

    def __init__(self, name: str) -> None:
        super().__init__(name, PlottedRows)
        self._picture = TilePicture()
        self._renderer = TileRenderer()
        self._item = PlotPainter(self, 0, self._paint_tile)

    def show_model(self, model: Model, drawing: NetworkDrawing | None) -> None:
        """Show a model's rows, with its network's drawing if it has one."""
        scale = drawing.target_scale if drawing else None
        output = (drawing.output.index or 0) if drawing else 0
        self.show_rows(model, plane_of(model), labelled=drawing is not None, scale=scale, output=output)
        layers = self.points.layers.values()
        # Training rows lie on top, and held-out rows at the bottom.
        rows = [layer for part in reversed(list(model.parts)) for layer in layers if layer.style.part == part]
        if drawing:
            self._picture = TilePicture(
                rows, drawing.bounds, drawing.pixels, drawing.segments, drawing.residuals
            )
        else:
            self._picture = TilePicture(rows)
        self._item.update()

    def _paint_tile(self, canvas: PlotCanvas) -> None:
        self._renderer.paint(canvas, self._picture)
