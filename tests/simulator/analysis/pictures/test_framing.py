import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image, ImageDraw
from scipy import ndimage

from simulator.analysis.pictures.framing import Framing
from tests.handwriting import HANDS, strokes_of


def like_mnist(strokes, pen=2.5):
    """A digit made by MNIST's recipe, with Pillow: fitted into 20 × 20, and centred by mass in 28 × 28."""
    points = np.vstack(strokes)
    scale = 10 * (20 - pen) / np.ptp(points, axis=0).max()
    large = Image.new("L", (280, 280))
    draw = ImageDraw.Draw(large)
    for stroke in strokes:
        line = [tuple(each) for each in (stroke - (points.min(0) + points.max(0)) / 2) * scale + 140]
        draw.line(line, 255, round(10 * pen))
        for point in line:
            draw.circle(point, 5 * pen, 255)
    small = np.asarray(large.reduce(10), float)
    return ndimage.shift(small, np.round(14 - np.array(ndimage.center_of_mass(small))), order=0)


def pictures(pen=2.5):
    return np.array([[like_mnist(strokes_of(hand, digit, 1), pen)] for hand in HANDS for digit in range(10)])


@pytest.mark.parametrize("pen", [1.5, 3.0])
def test_the_recipe_of_mnist_is_found_from_its_pictures(pen):
    framing = Framing.measured(pictures(pen))
    assert framing.by_mass and framing.has_plain_paper
    assert framing.longer_side == pytest.approx(20, abs=0.5)
    assert framing.pen_width == pytest.approx(pen, rel=0.2)
    strokes = strokes_of("plain", 7, seed=5)
    drawn = framing.picture(strokes)[0]
    assert_allclose(ndimage.center_of_mass(drawn), 14, atol=0.3)
    assert drawn.sum() == pytest.approx(like_mnist(strokes, pen).sum(), rel=0.25)


def test_ink_and_paper_are_the_datas_own():
    paper, ink = np.array([250.0, 240, 200]), np.array([20.0, 30, 120])
    coloured = paper[:, None, None] + pictures() / 255 * (ink - paper)[:, None, None]
    coloured[:5] = 255 - coloured[:5]  # a few are negatives
    grain = np.random.default_rng(0).normal(0, 3, coloured.shape)
    framing = Framing.measured(coloured + grain)
    drawn = framing.picture(strokes_of("plain", 1))
    assert_allclose(drawn[:, 0, 0], paper, atol=10)
    assert_allclose(drawn[:, 14, 14], ink, atol=10)
    assert framing.longer_side == pytest.approx(20, abs=0.7)


@pytest.mark.parametrize(("source", "rows"), [("digits", range(8)), ("shifted_digits", range(3, 11))])
def test_a_small_drawing_in_a_corner_becomes_eight_pixels_high(start, source, rows):
    framing = Framing.of(start(data={"source": source}).model)
    strokes = strokes_of("plain", 0)
    drawn = framing.picture(strokes)[0]
    assert list(np.flatnonzero(drawn.max(axis=1) > 8)) == list(rows)
    assert_allclose(framing.picture([each / 8 + 0.75 for each in strokes])[0], drawn, atol=1)


@pytest.mark.parametrize("shape", [(1, 1, 1), (1, 1, 9), (3, 5, 12), (2, 16, 16)])
@pytest.mark.parametrize("contrast", [0, 1])
def test_any_pictures_frame_a_dot_or_a_line(shape, contrast):
    framing = Framing.measured(contrast * np.random.default_rng(0).random((6, *shape)))
    for strokes in ([[(0.5, 0.5)]], [[(0, 0), (1, 0)]], [[(0, 0)], [(0, 0), (0, 0), (1, 1)]]):
        drawn = framing.picture(strokes)
        assert drawn.shape == shape and ((drawn >= 0) & (drawn <= 1)).all()


def test_noise_has_no_plain_paper():
    assert not Framing.measured(np.random.default_rng(0).random((20, 3, 16, 16))).has_plain_paper
