"""One window of a series, and the forecast that follows it."""

import numpy as np

from simulator.base.arrays import Floats
from simulator.base.geometry import padded
from widgets.controls.theme import theme
from widgets.plots.plot import Plot, pen
from widgets.plots.points import brush


class WindowPlot(Plot):
    """The values that a network reads, in ink, and its forecast, in blue."""

    def __init__(self) -> None:
        super().__init__("The values and their forecast", "steps from the forecast")
        self.values, self._leap = self.line(), self.line()
        self.forecast = self.dots(z=1)

    def show_window(self, values: Floats, forecast: float) -> None:
        points = np.column_stack([np.arange(-len(values), 1), np.append(values, forecast)])
        blue = theme.colours.blue
        self.values.setData(*points[:-1].T, pen=pen(theme.colours.ink, 1.4 * theme.scale))
        self._leap.setData(*points[-2:].T, pen=pen(blue, 1.4 * theme.scale, "dotted"))
        self.forecast.setData(pos=points[-1:], size=theme.px(8), pen=pen(blue), brush=brush(blue))
        self.set_view(padded(points, margin=0.06))
