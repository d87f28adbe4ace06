"""A curve is drawn from fewer points than it has, and must look the same."""

import numpy as np
import pytest

from widgets.plots.plot import decimated, straightened


def falling_loss(seed, points, spikes):
    rng = np.random.default_rng(seed)
    x = np.cumsum(rng.uniform(0.1, 2, points))
    y = np.exp(-x / x[-1] * rng.uniform(1, 6))
    y[rng.integers(points, size=spikes)] += rng.uniform(-0.3, 0.3, spikes)
    return x, y


@pytest.mark.parametrize("points", [2, 19, 20, 21, 24, 25, 157, 320])
@pytest.mark.parametrize("spikes", [0, 1, 30])
def test_a_straightened_curve_is_within_a_quarter_pixel_of_each_point_in_a_tall_plot(points, spikes):
    x, y = falling_loss(points + spikes, points, spikes)
    kept_x, kept_y = straightened(x, y)
    assert (kept_x[0], kept_x[-1]) == (x[0], x[-1])
    pixels_off = 1000 * np.abs(np.interp(x, kept_x, kept_y) - y) / np.ptp(y)
    assert pixels_off.max() <= 0.25


def test_a_smooth_curve_loses_most_of_its_points():
    x = np.linspace(0, 1, 320)
    assert len(straightened(x, np.exp(-3 * x))[0]) < 100


@pytest.mark.parametrize("seed", range(5))
def test_a_long_curve_keeps_its_ends_and_its_extremes(seed):
    x, y = falling_loss(seed, 20_000, 3)
    kept_x, kept_y = decimated(x, y)
    assert len(kept_x) < 330
    assert (kept_x[0], kept_x[-1], kept_y.min(), kept_y.max()) == (x[0], x[-1], y.min(), y.max())
