"""Painting something once, and copying its pixels for as long as it stays the same."""

from collections.abc import Callable

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPaintEngine, QPainter, QPixmap


def paints_pixels(painter: QPainter) -> bool:
    """False where a figure is being exported, which needs shapes and text and no picture of them."""
    return painter.paintEngine().type() is QPaintEngine.Type.Raster


class PixmapCache:
    """Keeps the pixels of one thing that is painted in frame after frame."""

    def __init__(self) -> None:
        self._key: object = None
        self._pixmap = QPixmap()
        self._corner = QPointF()

    def paint(
        self,
        painter: QPainter,
        box: QRectF,
        content: object,
        paint: Callable[[QPainter], object],
        ground: str = "",
    ) -> None:
        """Show what `paint` paints within a box. It is called again only when the `content` changes.

        The painter may be moved, but not scaled. `paint` gets its font and hints, and sets its own pen.
        With a `ground`, the box is filled with that colour first, which makes copying quicker.
        """
        if not paints_pixels(painter):
            if ground:
                painter.fillRect(box, QColor(ground))
            paint(painter)
            return
        to_device = painter.deviceTransform()
        key = (content, box, ground, to_device)
        if key != self._key:
            self._key = key
            ratio = to_device.m11()
            pixels = to_device.mapRect(box).toAlignedRect()  # whole ones, so that copying blurs nothing
            self._corner = to_device.inverted()[0].map(QPointF(pixels.topLeft()))
            self._pixmap = QPixmap(pixels.size())
            self._pixmap.setDevicePixelRatio(ratio)
            self._pixmap.fill(ground or Qt.GlobalColor.transparent)
            with QPainter(self._pixmap) as pixmap_painter:
                pixmap_painter.setRenderHints(painter.renderHints())
                pixmap_painter.setFont(painter.font())
                pixmap_painter.translate(-self._corner)
                paint(pixmap_painter)
        self.repeat(painter)

    def repeat(self, painter: QPainter) -> None:
        """Show the last pixels again, for a caller who knows that nothing has changed."""
        painter.drawPixmap(self._corner, self._pixmap)
