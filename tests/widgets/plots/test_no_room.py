import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QImage, QPainter

from simulator.base.geometry import Bounds
from widgets.plots.plot import Plot
from widgets.plots.tiles import TilePicture, TileRenderer


def test_a_tile_with_no_height_paints_nothing_and_raises_no_warning(qapp):
    image = QImage(20, 20, QImage.Format_RGB32)
    image.fill(Qt.white)
    blank = image.copy()
    with QPainter(image) as painter:
        TileRenderer().paint_in_box(painter, QRectF(0, 0, 20, 0), Bounds(0, 1, 0, 1), TilePicture())
    assert image == blank


def test_nothing_is_under_the_pointer_in_a_view_with_no_extent(qtbot, monkeypatch):
    plot = Plot("empty")
    qtbot.addWidget(plot)
    monkeypatch.setattr(plot.box, "viewPixelSize", lambda: (0.0, 0.0))
    assert plot.nearest(np.zeros((1, 2)), 0.0, 0.0) is None
