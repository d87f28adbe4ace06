"""What a network computes, drawn over its rows: a decision boundary, a fitted surface or a fitted curve."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PySide6.QtGui import QImage

from simulator.base.arrays import Floats
from simulator.base.geometry import NO_SEGMENTS, Bounds
from simulator.base.round_numbers import reach, span
from simulator.model import plane as planes
from simulator.model.evaluation import predict
from simulator.model.model import Model
from simulator.model.plane import Axes, Plane, PlaneGrid
from simulator.model.shown_output import ShownOutput, shown_output
from widgets.controls.shading import Pixels, Scale, class_pixels, image_of
from widgets.controls.theme import theme
from widgets.plots.marks import LineShape, segments_shape
from widgets.plots.plane import PlanePlot
from widgets.plots.plot import pen, show_segments
from widgets.plots.points import MOST_SHOWN

WASH = 0.6  # shading is paler than the points on it


@dataclass(frozen=True, eq=False)
class NetworkDrawing:
    """Everything that is computed, off the GUI thread, to draw one network over its rows."""

    model: Model
    output: ShownOutput
    plane: Plane
    segments: Floats  # the boundary, or the fitted curve
    residuals: Floats  # segments from a line of best fit to its rows
    pixels: Pixels | None = None  # the shading; None with one input
    bounds: Bounds | None = None  # that the shading covers
    scale: Scale | None = None  # of the shading
    scale_title: str = ""

    @cached_property
    def line(self) -> LineShape:
        return segments_shape(self.segments)

    @cached_property
    def image(self) -> QImage | None:
        return None if self.pixels is None else image_of(self.pixels)

    @property
    def target_scale(self) -> Scale | None:
        """The scale that colours the rows by their targets. Classes have colours of their own."""
        return None if self.output.classes else self.scale


class NetworkPlot(PlanePlot):
    """A full-size plot of a network's output and its rows. `tiles` has the small ones."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._picture = self.picture()
        self._residuals = self.line(z=1)
        self._line = self.line(z=10)
        # Steps inside an update leave the weights as they are, and so reuse the last drawing.
        self._prepared: tuple[tuple[object, ...], NetworkDrawing] | None = None  # with what it depends on
        self._shown: NetworkDrawing | None = None

    def prepare(
        self, model: Model, values: Floats, axes: Axes = None, quick: bool = False, output: int = 0
    ) -> NetworkDrawing:
        """Compute what `show_drawing` needs. Safe off the GUI thread."""
        plane = planes.plane_of(model, axes)
        bounds = self.extent(plane)
        content = (model, values.tobytes(), axes, bounds, quick, output, theme.colours)
        if self._prepared is None or self._prepared[0] != content:
            drawing = network_drawing(model, values, plane, bounds, quick, output)
            _ = drawing.line, drawing.image  # computed here, so that drawing finds them ready
            self._prepared = content, drawing
        return self._prepared[1]

    def show_drawing(self, drawing: NetworkDrawing) -> None:
        colours = theme.colours
        self.show_rows(
            drawing.model, drawing.plane, scale=drawing.target_scale, output=drawing.output.index or 0
        )
        if drawing is self._shown:
            return
        self._shown = drawing
        self._picture.setVisible(drawing.image is not None)
        if drawing.image is not None and drawing.bounds:
            self._picture.show_image(drawing.image, drawing.bounds)
        self._line.show_shape(drawing.line, pen(colours.blue if self.shows_target else colours.ink, 1.6))
        show_segments(self._residuals, drawing.residuals, pen(colours.faint))


def network_drawing(
    model: Model, values: Floats, plane: Plane, bounds: Bounds, quick: bool, output: int = 0
) -> NetworkDrawing:
    """Evaluate a network over a rectangle of a plane, coarsely if `quick`. Safe off the GUI thread."""
    shown = shown_output(model, output)
    if model.preprocessing.base_inputs == 1:
        return _curve(model, values, plane, shown)
    side = planes.affordable_side(model, *((72, 2e7) if quick else (160, 3e8)))
    grid = planes.sample_plane(model, planes.network_predictor(model, values), plane, bounds, side, output)
    scale = _scale(model, grid, shown)
    title = "ŷ" if grid.classes is None else "top ŷ"
    return NetworkDrawing(
        model, shown, plane, grid.boundary(), NO_SEGMENTS, shading(grid, scale), bounds, scale, title
    )


def shading(grid: PlaneGrid, scale: Scale) -> Pixels:
    """A grid's colours. With several classes, each has its own, as strong as its output."""
    if grid.classes is None:
        return scale.pixels(grid.level)
    return class_pixels(grid.classes, (grid.level - scale.low) / (scale.high - scale.low), WASH)


def class_scale(grids: Sequence[PlaneGrid]) -> Scale:
    """The colour scale of classifiers that are alike: from a no to a yes, or as far past them as they go."""
    levels = [grid.level for grid in grids]
    no = grids[0].no
    if grids[0].classes is not None:
        lowest = -reach(*levels) if min(level.min() for level in levels) < no else no
        return Scale.rising(lowest, max(1.0, reach(*levels)), theme.colours.muted, WASH)
    midpoint = (no + 1) / 2
    spread = max(np.abs(level - midpoint).max() for level in levels)
    spread = reach(spread) if spread > 1 - midpoint else 1 - midpoint
    return Scale.diverging(midpoint - spread, midpoint + spread, WASH)


def _scale(model: Model, grid: PlaneGrid, shown: ShownOutput) -> Scale:
    """A colour scale with round ends that covers the outputs and, in regression, the targets."""
    if shown.classes:
        return class_scale([grid])
    level = grid.level
    targets = [shown.targets(part.y) for part in model.curve_parts.values()]
    low, high = span(level, *targets)
    if low < 0 < high and high / 4 < -low < 4 * high:
        return Scale.signed(reach(level, *targets))
    if high > -low:
        return Scale.rising(low, high)
    return Scale(low, high, (theme.colours.orange, theme.colours.well))


def _curve(model: Model, values: Floats, plane: Plane, shown: ShownOutput) -> NetworkDrawing:
    """The drawing of a network with one input. A single layer also shows its residuals."""
    curve = planes.fitted_curve(
        model, planes.network_predictor(model, values), plane.bounds, 240, shown.index or 0
    )
    residuals = NO_SEGMENTS
    if len(model.network.layers) == 1 and not shown.classes:
        rows = model.train.sample(MOST_SHOWN // 10)
        answers = shown.in_data_units(shown.columns(predict(model, values, rows.x)))
        heights = np.column_stack([shown.targets(rows.y), answers])
        residuals = np.stack([np.repeat(rows.x, 2, axis=1), heights], axis=-1)
    return NetworkDrawing(model, shown, plane, curve, residuals)
