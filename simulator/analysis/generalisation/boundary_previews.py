"""A small picture of what any predictor does across a model's plane, with some of its rows."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from simulator.base.arrays import Floats, Integers
from simulator.base.geometry import Bounds, contour, grid, padded
from simulator.data.split import Part
from simulator.model.model import Model
from simulator.model.plane import affordable_side, plane_of

MOST_ROWS = 80  # of each part


@dataclass(frozen=True, slots=True, eq=False)
class BoundaryPreview:
    """With one input, the target is the second axis and there is no `level`."""

    bounds: Bounds
    level: Floats | None  # (side, side), row 0 at the bottom: ŷ, the top ŷ, or the target in its own units
    classes: Integers | None  # the predicted class, where there are more than two
    line: Floats  # (segments, 2, 2): the boundary of two classes, or the fitted curve
    trained: Floats  # (rows, 3): where each row is, and its class or target
    scored: Floats


def sketch(model: Model, predict: Callable[[Floats], Floats], scored: Part | None) -> BoundaryPreview:
    plane, own, count = plane_of(model), model.preprocessing.own_targets, len(model.dataset.classes)
    one_input = model.preprocessing.base_inputs == 1

    def places(part: Part | None) -> Floats:
        if part is None:
            return np.zeros((0, 3))
        part = part.sample(MOST_ROWS)
        across, up = plane.project(part.x).T
        return np.column_stack([across, own(part.y) if one_input else up, own(part.y)])

    rows = places(model.train), places(scored)
    if one_input:
        x = np.linspace(*plane.bounds[:2], 120)
        outputs = predict(x[:, None])
        points = np.column_stack([x, outputs.argmax(axis=1) if count > 2 else own(outputs[:, -1])])
        bounds = Bounds(*plane.bounds[:2], *padded(np.vstack(rows)[:, :2], 0.2)[2:])
        return BoundaryPreview(bounds, None, None, np.stack([points[:-1], points[1:]], axis=1), *rows)
    side = affordable_side(model, 56, 2e7)
    outputs = predict(plane.inputs(model, grid(plane.bounds, side))).reshape(side, side, -1)
    line = np.zeros((0, 2, 2))
    if count > 2:
        return BoundaryPreview(plane.bounds, outputs.max(axis=-1), outputs.argmax(axis=-1), line, *rows)
    level = own(outputs[..., -1])
    return BoundaryPreview(
        plane.bounds, level, None, contour(level - 0.5, plane.bounds) if count else line, *rows
    )
