"""Curves against epochs, on a linear or a logarithmic scale."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from simulator.base.arrays import Floats
from simulator.base.geometry import Bounds
from simulator.base.round_numbers import round_up
from widgets.controls.theme import theme
from widgets.plots.marks import LineMark, LineShape
from widgets.plots.plot import Plot, decimated, pen, straightened


@dataclass(frozen=True, slots=True, eq=False)
class Curve:
    """One line of a `CurvePlot`."""

    x: Floats  # rising
    y: Floats
    colour: str
    style: str = "solid"
    faint: bool = False


class CurveChart:
    """Curves made ready to draw, with a view that fits them. Safe to make off the GUI thread.

    The view grows in steps, so that the axes hold still while the curves run. Its x axis reaches at least
    `least_x`. With `percent`, it ends at 100%.
    """

    def __init__(
        self, curves: Sequence[Curve], logarithmic: bool = False, least_x: float = 1, percent: bool = False
    ) -> None:
        self.curves = curves
        self.logarithmic = logarithmic
        self.percent = percent
        values = np.concatenate([np.zeros(0), *(curve.y for curve in curves)])
        # Where a logarithmic scale draws zero: a decade under the lowest other point.
        self._floor = float(values[values > 0].min(initial=1.0)) / 10
        self.shapes = [
            LineShape(*straightened(*decimated(curve.x, self.heights(curve.y)))) for curve in curves
        ]
        self.view = self._view_of(self.heights(values), least_x) if curves else None

    def heights(self, y: Floats) -> Floats:
        """Values as the plot's coordinates."""
        return np.log10(np.maximum(y, self._floor)) if self.logarithmic else y

    def _view_of(self, heights: Floats, least_x: float) -> Bounds:
        low, high = float(heights.min()), float(heights.max())
        if self.percent:
            low, high = math.floor(low * 10 - 0.01) / 10, 1.02
        else:
            low = low if self.logarithmic else min(low, 0.0)
            step = round_up(max(high - low, 0.8 if self.logarithmic else 0.0) / 8)
            margin_below = 0.1 if self.logarithmic else 0.0  # in steps; a linear axis may end exactly at 0
            low, high = step * math.floor(low / step - margin_below), step * math.ceil(high / step + 0.1)
        right = max(least_x, *(curve.x[-1] for curve in self.curves if len(curve.x)))
        right = 1.25 ** math.ceil(math.log(1.01 * right, 1.25))  # grows by a quarter at a time
        return Bounds(-0.02 * right, right, low, high)


class CurvePlot(Plot):
    """A plot of curves against epochs."""

    def __init__(self, name: str, x_title: str = "epoch", y_title: str = "") -> None:
        super().__init__(name, x_title, y_title)
        self._lines: list[LineMark] = []

    def show_curves(self, curves: Sequence[Curve], logarithmic: bool = False, least_x: float = 1) -> None:
        """Draw the curves and fit the view to them. The x axis reaches at least `least_x`."""
        self.show_chart(CurveChart(curves, logarithmic, least_x, self.y_axis.percent))

    def show_chart(self, chart: CurveChart) -> None:
        self.y_axis.set_logarithmic(chart.logarithmic)
        self.y_axis.percent = chart.percent
        self._lines += [self.line() for _ in range(len(chart.curves) - len(self._lines))]
        for line in self._lines[len(chart.curves) :]:
            line.hide()
        for line, curve, shape in zip(self._lines, chart.curves, chart.shapes, strict=False):
            width, opacity = (1.0, 0.3) if curve.faint else (1.7 * theme.scale, 1.0)
            line.show_shape(shape, pen(curve.colour, width, curve.style, opacity))
            line.show()
        if chart.view:
            self.set_view(chart.view)
