"""Signed numbers as stems from zero."""

import numpy as np

from simulator.base.arrays import Floats
from widgets.controls.theme import theme
from widgets.plots.canvas import PlotCanvas
from widgets.plots.plot import pen

MOST_DOTS = 120  # with more than this, the stems are bare


def paint_stems(canvas: PlotCanvas, tips: Floats) -> None:
    """Paint a stem up or down to each of (count, 2) places, coloured by its sign."""
    few = len(tips) <= MOST_DOTS
    for chosen, colour in (
        (tips[tips[:, 1] >= 0], theme.colours.blue),
        (tips[tips[:, 1] < 0], theme.colours.orange),
    ):
        canvas.segments(np.stack([chosen * (1, 0), chosen], axis=1), pen(colour, 2 if few else 1))
        canvas.stamp(chosen if few else chosen[:0], "o", 5, colour)
