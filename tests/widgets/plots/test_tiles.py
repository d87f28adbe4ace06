import numpy as np
from PySide6.QtCore import QBuffer, QRectF
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgGenerator

from simulator.base.geometry import Bounds
from widgets.plots.points import MarkerStyle, RowLayer
from widgets.plots.tiles import TilePicture, TileRenderer

VIEW = Bounds(10, 20, -1, 1)
RED, GREEN, BLUE, WHITE = 0xFFFF0000, 0xFF00FF00, 0xFF0000FF, 0xFFFFFFFF


def painted(renderer, picture, view=VIEW):
    image = QImage(140, 140, QImage.Format.Format_RGB32)
    image.fill(WHITE)
    with QPainter(image) as painter:
        renderer.paint_in_box(painter, QRectF(20, 20, 100, 100), view, picture)
    return image


def test_a_tile_is_the_right_way_up_and_stays_in_its_box(qapp):
    shading = np.repeat(np.array([[RED], [BLUE]], np.uint32), 10, axis=0)
    image = painted(TileRenderer(), TilePicture((), Bounds(0, 30, -2, 2), shading))
    assert [image.pixel(70, y) for y in (10, 30, 110, 130)] == [WHITE, BLUE, RED, WHITE]


def test_rows_are_painted_again_when_they_or_the_view_move(qapp):
    def picture(x, y):
        style = MarkerStyle("train", 9, "#00ff00", classes=False, scale=None)
        return TilePicture([RowLayer(style, np.array([[x, y]]), np.zeros(1))])

    renderer = TileRenderer()
    assert painted(renderer, picture(12, 0.5)).pixel(40, 45) == GREEN
    moved = painted(renderer, picture(18, -0.5))
    assert (moved.pixel(40, 45), moved.pixel(100, 95)) == (WHITE, GREEN)
    assert painted(renderer, picture(18, -0.5), Bounds(10, 30, -1, 1)).pixel(60, 95) == GREEN


def test_an_exported_tile_has_its_rows_as_shapes(qapp):
    style = MarkerStyle("train", 9, "#00ff00", classes=False, scale=None)
    picture = TilePicture([RowLayer(style, np.array([[12, 0.5], [18, 0]]), np.zeros(2))])
    buffer, generator = QBuffer(), QSvgGenerator()
    generator.setOutputDevice(buffer)
    with QPainter(generator) as painter:
        TileRenderer().paint_in_box(painter, QRectF(0, 0, 100, 100), VIEW, picture)
    svg = bytes(buffer.data().data())
    assert svg.count(b"<path") == 2 and b"<image" not in svg
