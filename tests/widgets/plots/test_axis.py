import numpy as np

from widgets.controls.theme import theme
from widgets.plots.plot import Plot


def test_even_a_short_axis_has_two_numbers(qtbot):
    plot = Plot("short")
    qtbot.addWidget(plot)
    assert plot.y_axis.tickValues(0.05, 0.9, 60)[0][1] == [0.2, 0.4, 3 * 0.2, 0.8]
    for low, extent in np.random.default_rng(0).uniform(0.01, 30, (300, 2)):
        assert len(plot.y_axis.tickValues(low, low + extent, 60)[0][1]) >= 2


def test_the_room_under_an_axis_outlasts_new_titles(qtbot):
    plot = Plot("with a strip", "x", "y")
    qtbot.addWidget(plot)
    plot.keep_room_below(24)
    plot.set_titles("another x", "y")
    assert plot.grid_layout.getContentsMargins()[3] == theme.px(24)
