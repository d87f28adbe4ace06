import numpy as np
import pytest
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QImage, QPainter, QPicture

from widgets.plots.pixmap_cache import PixmapCache

BOX = QRectF(3.4, 5.7, 20, 20)


def disc(painter):
    painter.setPen(QColor("black"))
    painter.setBrush(QColor("red"))
    painter.drawEllipse(QPointF(13.3, 15.6), 7, 7)


def painted(paint, ratio=1.0):
    image = QImage(80, 80, QImage.Format_RGB32)
    image.setDevicePixelRatio(ratio)
    image.fill(QColor("white"))
    with QPainter(image) as painter:
        painter.setRenderHint(QPainter.Antialiasing)
        painter.translate(3, 1)
        paint(painter)
    return np.frombuffer(image.constBits(), np.uint8).astype(int)


def test_copied_pixels_are_those_of_direct_painting_on_any_screen(qapp):
    cache = PixmapCache()
    for ratio in (1.0, 1.25, 1.5, 2.0):
        copied = painted(lambda painter: cache.paint(painter, BOX, "disc", disc), ratio)
        assert copied == pytest.approx(painted(disc, ratio), abs=3)


def test_it_paints_again_only_for_new_content_or_for_a_figure(qapp):
    cache, calls = PixmapCache(), []
    for content in "aab":
        painted(lambda painter, content=content: cache.paint(painter, BOX, content, calls.append))
    assert len(calls) == 2
    figure = QPicture()
    with QPainter(figure) as painter:
        cache.paint(painter, BOX, "b", calls.append)
        assert calls[2] is painter
