"""Keeping competitive units in view as they move."""

from dataclasses import replace

import numpy as np

from simulator.base.arrays import Floats
from simulator.base.geometry import Bounds
from simulator.model.model import Model
from simulator.model.plane import Plane

_CLEARANCE = 0.02  # a place nearer to an edge than this share of the plane's size moves that edge
_GROWTH = 1.5  # each possible widening is this many times the one before


def frame_units(model: Model, plane: Plane, units: Floats) -> Plane:
    """The plane, widened to show the (units, inputs) weights."""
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
    if beyond.max() <= -_CLEARANCE:
        return plane
    wanted = np.maximum(1.1 * beyond + 0.1, 0.1)  # with a tenth to spare
    rounded_up = _GROWTH ** np.ceil(np.log(wanted) / np.log(_GROWTH))
    shares = np.minimum(np.where(beyond > -_CLEARANCE, rounded_up, 0), most)
    return replace(plane, bounds=Bounds(*(edges + shares * size * (-1, 1)).ravel().tolist()))
