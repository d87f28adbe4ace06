"""Grids, contour lines and Voronoi cells in a rectangle."""

from collections.abc import Iterable
from typing import NamedTuple

import contourpy
import numpy as np

from simulator.base.arrays import Floats

NO_SEGMENTS = np.zeros((0, 2, 2))


class Bounds(NamedTuple):
    """A rectangle, in the coordinates of the data."""

    left: float
    right: float
    bottom: float
    top: float


def padded(points: Floats, margin: float = 0.1) -> Bounds:
    """A rectangle around (count, 2) points, with a share of their range to spare on each side."""
    low, high = points.min(axis=0), points.max(axis=0)
    room = np.where(high > low, margin * (high - low), np.maximum(1.0, margin * np.abs(high)))
    left, bottom = (low - room).tolist()
    right, top = (high + room).tolist()
    return Bounds(left, right, bottom, top)


def _cell_centres(bounds: Bounds, side: int) -> tuple[Floats, Floats]:
    """The x of each column of a grid, and the y of each row."""
    shares = (np.arange(side) + 0.5) / side
    left, right, bottom, top = bounds
    return left + shares * (right - left), bottom + shares * (top - bottom)


def grid(bounds: Bounds, side: int) -> Floats:
    """The (side², 2) centres of a grid's cells, row by row from the bottom."""
    x, y = _cell_centres(bounds, side)
    return np.column_stack([np.tile(x, side), np.repeat(y, side)])


def segments_of(points: Floats) -> Floats:
    """The (count - 1, 2, 2) segments that join (count, 2) points in order."""
    return np.stack([points[:-1], points[1:]], axis=1)


def contour(heights: Floats, bounds: Bounds, levels: Iterable[float] = (0.0,)) -> Floats:
    """The (segments, 2, 2) along which heights, given at the centres of `grid`, cross any of the levels."""
    generator = contourpy.contour_generator(*_cell_centres(bounds, len(heights)), heights)
    lines = [segments_of(np.asarray(line)) for level in levels for line in generator.lines(level)]
    return np.concatenate([NO_SEGMENTS, *lines])


def voronoi(sites: Floats, offsets: Floats, bounds: Bounds) -> list[Floats]:
    """For each site, the (corners, 2) polygon where its squared distance plus its offset is the least."""
    left, right, bottom, top = bounds
    constant = np.square(sites).sum(axis=1) + offsets
    cells = []
    for own, site in enumerate(sites):
        polygon = np.array([[left, bottom], [right, bottom], [right, top], [left, top]])
        normals = 2 * (sites - site)
        limits = constant - constant[own]
        if not limits[:own][~normals[:own].any(axis=1)].all():  # an earlier site in the same place wins
            polygon = polygon[:0]
        while len(polygon):
            excess = polygon @ normals.T - limits  # above zero where another site is nearer
            rival = int(excess.max(axis=0).argmax())
            if excess[:, rival].max() <= 0:
                break
            polygon = _clipped(polygon, excess[:, rival])
            limits[rival] = np.inf
        cells.append(polygon)
    return cells


def _clipped(polygon: Floats, excess: Floats) -> Floats:
    """The part of a convex polygon where `excess`, a linear function given at its corners, is at most 0."""
    kept = []
    for i in range(len(polygon)):
        if (excess[i - 1] > 0) != (excess[i] > 0):
            kept.append(
                polygon[i] + (polygon[i - 1] - polygon[i]) * (excess[i] / (excess[i] - excess[i - 1]))
            )
        if excess[i] <= 0:
            kept.append(polygon[i])
    return np.array(kept).reshape(-1, 2)
