import numpy as np
import pytest
from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage, QPainter

from widgets.controls.shading import image_of
from widgets.features.network.diagram.scene_builder import MOST_TILES, TILE_SIDE
from widgets.features.network.diagram.units import paint_tile


@pytest.mark.parametrize("size", [20, TILE_SIDE, 72])
@pytest.mark.parametrize("unit", [0, 1, 700, MOST_TILES - 1])
def test_a_tile_shows_its_own_unit_even_past_the_32767_pixels_of_qts_coordinates(qapp, unit, size):
    colours = 0xFF000000 + 9973 * np.arange(MOST_TILES, dtype=np.uint32)
    tiles = image_of(np.repeat(colours, TILE_SIDE**2).reshape(-1, TILE_SIDE))
    picture = QImage(size, size, QImage.Format.Format_RGB32)
    with QPainter(picture) as painter:
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        paint_tile(painter, QRectF(picture.rect()), tiles, unit)
    assert {picture.pixel(place, place) for place in range(size)} == {int(colours[unit])}
