"""Keeping competitive units in view as they move."""

from dataclasses import replace

import numpy as np

from simulator.base.arrays import Floats
from simulator.base.geometry import Bounds
from simulator.model.model import Model
from simulator.model.plane import Plane


def frame_units(model: Model, plane: Plane, units: Floats) -> Plane:
    if model.competes:
        return widened(plane, plane.project(units))
    # Hebb's weights are arrows from zero. They grow without end, and would shrink the rows to a dot.
    return widened(plane, plane.project(np.vstack([units, 0 * units])), most=0.3)


def widened(plane: Plane, places: Floats, most: float = np.inf) -> Plane:
    """The plane, widened to show these places too, by up to `most` times its size on each side.

    It grows in steps, so that the axes hold still.
    """
    edges = np.reshape(plane.bounds, (2, 2))  # (axis, low or high)
    size = edges[:, 1:] - edges[:, :1]
    beyond = np.column_stack([edges[:, 0] - places.min(axis=0), places.max(axis=0) - edges[:, 1]]) / size
    if beyond.max() <= -0.02:
        return plane
    steps = np.where(
        beyond > -0.02, 1.5 ** np.ceil(np.log(np.maximum(1.1 * beyond + 0.1, 0.1)) / np.log(1.5)), 0
    )
    return replace(plane, bounds=Bounds(*(edges + np.minimum(steps, most) * size * (-1, 1)).ravel().tolist()))
