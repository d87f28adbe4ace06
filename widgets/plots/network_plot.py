"""What a network computes, drawn over its rows: a decision boundary, a fitted surface or a fitted curve."""

from dataclasses import dataclass

import numpy as np

from simulator.base.arrays import Floats
from simulator.base.geometry import Bounds
from simulator.base.round_numbers import reach, span
from simulator.model import plane as planes
from simulator.model.evaluation import predict
from simulator.model.model import Model
from simulator.model.plane import Axes, Plane
from widgets.controls.shading import Pixels, Scale, class_pixels
from widgets.controls.theme import theme
from widgets.plots.plane import PlanePlot
from widgets.plots.plot import pen, show_segments
from widgets.plots.points import MOST_SHOWN

WASH = 0.6  # shading is paler than the points on it
_NO_SEGMENTS = np.zeros((0, 2, 2))


@dataclass(frozen=True, slots=True, eq=False)
class NetworkDrawing:
    model: Model
    plane: Plane
    segments: Floats  # the boundary, or the fitted curve
    residuals: Floats
    pixels: Pixels | None = None
    bounds: Bounds | None = None
    scale: Scale | None = None  # of the shading
    scale_title: str = ""


class NetworkPlot(PlanePlot):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._picture, self._residuals, self._line = self.picture(), self.line(z=1), self.line(z=10)

    def prepare(self, model: Model, values: Floats, axes: Axes = None, quick: bool = False) -> NetworkDrawing:
        """Safe off the GUI thread."""
        plane = planes.plane_of(model, axes)
        if model.preprocessing.base_inputs == 1:
            return _curve(model, values, plane)
        side = planes.affordable_side(model, *((72, 2e7) if quick else (160, 3e8)))
        field = planes.field(model, values, plane, self.extent(plane), side)
        if field.classes is not None:
            low, high = -reach(field.level) if field.level.min() < 0 else 0.0, max(1.0, reach(field.level))
            scale, title = Scale.rising(low, high, theme.colours.muted, WASH), "top ŷ"
            pixels = class_pixels(field.classes, (field.level - low) / (high - low), WASH)
        else:
            scale, title = _scale(model, field.level), "ŷ"
            pixels = scale.pixels(field.level)
        return NetworkDrawing(model, plane, field.boundary, _NO_SEGMENTS, pixels, field.bounds, scale, title)

    def show_drawing(self, drawing: NetworkDrawing) -> None:
        colours, regression = theme.colours, not drawing.model.dataset.classes
        self.show_rows(drawing.model, drawing.plane, scale=drawing.scale if regression else None)
        self._picture.setVisible(drawing.pixels is not None)
        if drawing.pixels is not None and drawing.bounds:
            self._picture.show_pixels(drawing.pixels, drawing.bounds)
        show_segments(
            self._line, drawing.segments, pen(colours.blue if self.shows_target else colours.ink, 1.6)
        )
        show_segments(self._residuals, drawing.residuals, pen(colours.faint))


def _scale(model: Model, level: Floats) -> Scale:
    if model.dataset.classes:  # a linear output can pass 0 and 1
        spread = reach(level - 0.5) if model.network.layers[-1].activation == "linear" else 0.5
        return Scale.diverging(0.5 - spread, 0.5 + spread, WASH)
    targets = [model.preprocessing.own_targets(part.y) for part in model.curve_parts.values()]
    low, high = span(level, *targets)
    if low < 0 < high and high / 4 < -low < 4 * high:
        return Scale.signed(reach(level, *targets))
    return (
        Scale.rising(low, high)
        if high > -low
        else Scale(low, high, (theme.colours.orange, theme.colours.well))
    )


def _curve(model: Model, values: Floats, plane: Plane) -> NetworkDrawing:
    x, y = planes.fitted_curve(model, values, *plane.bounds[:2])
    points = np.column_stack([x, y])
    residuals = _NO_SEGMENTS
    if len(model.network.layers) == 1 and not model.dataset.classes:
        rows = model.train.sample(MOST_SHOWN // 10)
        heights = model.preprocessing.own_targets(np.column_stack([rows.y, predict(model, values, rows.x)]))
        residuals = np.stack([np.repeat(rows.x, 2, axis=1), heights], axis=-1)
    return NetworkDrawing(model, plane, np.stack([points[:-1], points[1:]], axis=1), residuals)
