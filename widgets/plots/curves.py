"""Curves against epochs, on a linear or a logarithmic scale."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyqtgraph as pg

from simulator.base.arrays import Floats
from simulator.base.geometry import Bounds
from simulator.base.round_numbers import round_up
from widgets.controls.theme import theme
from widgets.plots.plot import Plot, decimated, pen


@dataclass(frozen=True, slots=True, eq=False)
class Curve:
    """One line of a `CurvePlot`."""

    x: Floats  # rising
    y: Floats
    colour: str
    style: str = "solid"
    faint: bool = False


class CurvePlot(Plot):
    """A plot of curves against epochs.

    The view grows in steps, so that the axes hold still while the curves run.
    """

    def __init__(self, name: str, x_title: str = "epoch", y_title: str = "") -> None:
        super().__init__(name, x_title, y_title)
        self._lines: list[pg.PlotCurveItem] = []
        self._floor = 1e-300  # where a logarithmic scale draws zero: a decade under the lowest other point

    def heights(self, y: Floats) -> Floats:
        """Values as the plot's coordinates."""
        return np.log10(np.maximum(y, self._floor)) if self.y_axis.logarithmic else y

    def show_curves(self, curves: Sequence[Curve], logarithmic: bool = False, least_x: float = 1) -> None:
        """Draw the curves and fit the view to them. The x axis reaches at least `least_x`."""
        self.y_axis.set_logarithmic(logarithmic)
        self._lines += [self.line() for _ in range(len(curves) - len(self._lines))]
        for line in self._lines[len(curves) :]:
            line.hide()
        if not curves:
            return
        values = np.concatenate([curve.y for curve in curves])
        self._floor = float(values[values > 0].min(initial=1.0)) / 10
        for line, curve in zip(self._lines, curves, strict=False):
            x, y = decimated(curve.x, self.heights(curve.y))
            width, opacity = (1.0, 0.3) if curve.faint else (1.7 * theme.scale, 1.0)
            line.setData(x, y, pen=pen(curve.colour, width, curve.style, opacity))
            line.show()
        heights = self.heights(values)
        low, high = float(heights.min()), float(heights.max())
        if self.y_axis.percent:
            low, high = math.floor(low * 10 - 0.01) / 10, 1.02
        else:
            low = low if logarithmic else min(low, 0.0)
            step = round_up(max(high - low, 0.8 if logarithmic else 0.0) / 8)
            margin_below = 0.1 if logarithmic else 0.0  # in steps; a linear axis may end exactly at 0
            low, high = step * math.floor(low / step - margin_below), step * math.ceil(high / step + 0.1)
        right = max(least_x, *(curve.x[-1] for curve in curves if len(curve.x)))
        right = 1.25 ** math.ceil(math.log(1.01 * right, 1.25))  # grows by a quarter at a time
        self.set_view(Bounds(-0.02 * right, right, low, high))
