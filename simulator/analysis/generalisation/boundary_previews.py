"""A small picture of what any predictor does across a model's plane, with some of its rows."""

from dataclasses import dataclass

import numpy as np

from simulator.base.arrays import Floats
from simulator.base.geometry import NO_SEGMENTS, Bounds, padded
from simulator.data.split import Part
from simulator.model.model import Model
from simulator.model.plane import PlaneGrid, Predictor, fitted_curve, plane_of, sample_plane
from simulator.model.shown_output import shown_output


@dataclass(frozen=True, slots=True, eq=False)
class BoundaryPreview:
    """A predictor's decision boundary or fitted curve, with a sample of the rows."""

    bounds: Bounds
    grid: PlaneGrid | None  # None with one input, where the target is the second axis
    line: Floats  # (segments, 2, 2): the boundary of two classes, or the fitted curve
    trained: Floats  # (rows, 3): where each training row is, and its class or target
    scored: Floats  # the same for the rows that score the predictor


def boundary_preview(
    model: Model, predictor: Predictor, scored: Part | None, side: int, most_rows: int, output: int = 0
) -> BoundaryPreview:
    """Sample one output of a predictor on a grid of this side, and take up to `most_rows` of each part."""
    plane = plane_of(model)
    shown = shown_output(model, output)
    one_input = model.preprocessing.base_inputs == 1

    def placed(part: Part | None) -> Floats:
        if part is None:
            return np.zeros((0, 3))
        part = part.sample(most_rows)
        across, up = plane.project(part.x).T
        targets = shown.targets(part.y)
        return np.column_stack([across, shown.heights(targets) if one_input else up, targets])

    rows = placed(model.train), placed(scored)
    if one_input:
        bounds = Bounds(*plane.bounds[:2], *padded(np.vstack(rows)[:, :2], 0.2)[2:])
        return BoundaryPreview(bounds, None, fitted_curve(model, predictor, bounds, 120, output), *rows)
    grid = sample_plane(model, predictor, plane, plane.bounds, side, output)
    # Many classes are told apart by colour alone.
    line = grid.boundary() if len(shown.classes) <= 2 else NO_SEGMENTS
    return BoundaryPreview(plane.bounds, grid, line, *rows)
