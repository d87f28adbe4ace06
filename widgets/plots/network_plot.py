"""What a network computes, drawn over its rows: a decision boundary, a fitted surface or a fitted curve."""

from dataclasses import dataclass

import numpy as np

from simulator.base.arrays import Floats
from simulator.base.geometry import NO_SEGMENTS, Bounds
from simulator.base.round_numbers import reach, span
from simulator.model import plane as planes
from simulator.model.evaluation import predict
from simulator.model.model import Model
from simulator.model.plane import Axes, Plane, PlaneGrid
from widgets.controls.shading import Pixels, Scale, class_pixels
from widgets.controls.theme import theme
from widgets.plots.plane import PlanePlot
from widgets.plots.plot import pen, show_segments
from widgets.plots.points import MOST_SHOWN

WASH = 0.6  # shading is paler than the points on it


@dataclass(frozen=True, slots=True, eq=False)
class NetworkDrawing:
    """Everything that is computed, off the GUI thread, to draw one network over its rows."""

    model: Model
    plane: Plane
    segments: Floats  # the boundary, or the fitted curve
    residuals: Floats  # segments from a line of best fit to its rows
    pixels: Pixels | None = None  # the shading; None with one input
    bounds: Bounds | None = None  # that the shading covers
    scale: Scale | None = None  # of the shading
    scale_title: str = ""

    @property
    def target_scale(self) -> Scale | None:
        """The scale that colours the rows by their targets. Classes have colours of their own."""
        return None if self.model.dataset.classes else self.scale


class NetworkPlot(PlanePlot):
    """A full-size plot of a network's output and its rows. `tiles` has the small ones."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._picture = self.picture()
        self._residuals = self.line(z=1)
        self._line = self.line(z=10)

    def prepare(self, model: Model, values: Floats, axes: Axes = None, quick: bool = False) -> NetworkDrawing:
        """Compute what `show_drawing` needs. Safe off the GUI thread."""
        plane = planes.plane_of(model, axes)
        return network_drawing(model, values, plane, self.extent(plane), quick)

    def show_drawing(self, drawing: NetworkDrawing) -> None:
        colours = theme.colours
        self.show_rows(drawing.model, drawing.plane, scale=drawing.target_scale)
        self._picture.setVisible(drawing.pixels is not None)
        if drawing.pixels is not None and drawing.bounds:
            self._picture.show_pixels(drawing.pixels, drawing.bounds)
        show_segments(
            self._line, drawing.segments, pen(colours.blue if self.shows_target else colours.ink, 1.6)
        )
        show_segments(self._residuals, drawing.residuals, pen(colours.faint))


def network_drawing(
    model: Model, values: Floats, plane: Plane, bounds: Bounds, quick: bool
) -> NetworkDrawing:
    """Evaluate a network over a rectangle of a plane, coarsely if `quick`. Safe off the GUI thread."""
    if model.preprocessing.base_inputs == 1:
        return _curve(model, values, plane)
    side = planes.affordable_side(model, *((72, 2e7) if quick else (160, 3e8)))
    grid = planes.sample_plane(model, planes.network_predictor(model, values), plane, bounds, side)
    scale = _scale(model, grid)
    title = "ŷ" if grid.classes is None else "top ŷ"
    return NetworkDrawing(
        model, plane, grid.boundary(), NO_SEGMENTS, shading(grid, scale), bounds, scale, title
    )


def shading(grid: PlaneGrid, scale: Scale) -> Pixels:
    """A grid's colours. With several classes, each has its own, as strong as its output."""
    if grid.classes is None:
        return scale.pixels(grid.level)
    return class_pixels(grid.classes, (grid.level - scale.low) / (scale.high - scale.low), WASH)


def _scale(model: Model, grid: PlaneGrid) -> Scale:
    """A colour scale with round ends that covers the outputs and, in regression, the targets."""
    level = grid.level
    if grid.classes is not None:
        lowest = -reach(level) if level.min() < 0 else 0.0
        return Scale.rising(lowest, max(1.0, reach(level)), theme.colours.muted, WASH)
    if model.dataset.classes:  # a linear output can pass 0 and 1
        spread = reach(level - 0.5) if model.network.layers[-1].activation == "linear" else 0.5
        return Scale.diverging(0.5 - spread, 0.5 + spread, WASH)
    targets = [model.preprocessing.targets_in_data_units(part.y) for part in model.curve_parts.values()]
    low, high = span(level, *targets)
    if low < 0 < high and high / 4 < -low < 4 * high:
        return Scale.signed(reach(level, *targets))
    if high > -low:
        return Scale.rising(low, high)
    return Scale(low, high, (theme.colours.orange, theme.colours.well))


def _curve(model: Model, values: Floats, plane: Plane) -> NetworkDrawing:
    """The drawing of a network with one input. A single layer also shows its residuals."""
    curve = planes.fitted_curve(model, planes.network_predictor(model, values), plane.bounds, 240)
    residuals = NO_SEGMENTS
    if len(model.network.layers) == 1 and not model.dataset.classes:
        rows = model.train.sample(MOST_SHOWN // 10)
        heights = model.preprocessing.targets_in_data_units(
            np.column_stack([rows.y, predict(model, values, rows.x)])
        )
        residuals = np.stack([np.repeat(rows.x, 2, axis=1), heights], axis=-1)
    return NetworkDrawing(model, plane, curve, residuals)
