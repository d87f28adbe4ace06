import numpy as np
from PySide6.QtGui import QImage

from widgets.features.exporting.animation import gif_frame


def test_a_frame_keeps_its_background_exact_and_one_pixels_colour_close():
    pixels = np.full((200, 200, 3), 250, np.uint8)
    pixels[:100] = np.random.default_rng(0).integers(225, 256, (100, 200, 3))
    pixels[150, 150] = (20, 130, 60)
    image = QImage(pixels.data, 200, 200, 600, QImage.Format.Format_RGB888)
    shown = np.asarray(gif_frame(image).convert("RGB"), int)
    assert np.array_equal(shown[100:], pixels[100:])
    assert np.abs(shown - pixels).max() < 12
