"""Grids, contour lines and Voronoi cells in a rectangle."""

from typing import NamedTuple

import numpy as np

from simulator.base.arrays import Floats


class Bounds(NamedTuple):
    left: float
    right: float
    bottom: float
    top: float


def padded(points: Floats, margin: float = 0.1) -> Bounds:
    """A rectangle around (count, 2) points."""
    low, high = points.min(axis=0), points.max(axis=0)
    room = np.where(high > low, margin * (high - low), np.maximum(1.0, margin * np.abs(high)))
    (left, bottom), (right, top) = (low - room).tolist(), (high + room).tolist()
    return Bounds(left, right, bottom, top)


def grid(bounds: Bounds, side: int) -> Floats:
    """The (side², 2) centres of a grid's cells, row by row from the bottom."""
    centres = (np.arange(side) + 0.5) / side
    points = np.empty((side, side, 2))
    points[..., 0] = bounds.left + centres * (bounds.right - bounds.left)
    points[..., 1] = (bounds.bottom + centres * (bounds.top - bounds.bottom))[:, None]
    return points.reshape(-1, 2)


def contour(heights: Floats, bounds: Bounds) -> Floats:
    """The (segments, 2, 2) along which heights, given at the centres of `grid`, cross zero."""
    above = heights > 0
    corner_count = above[:-1, :-1].astype(np.int8) + above[:-1, 1:] + above[1:, 1:] + above[1:, :-1]
    row, column = np.nonzero(corner_count % 4)
    corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])  # (x, y), round each square
    start = heights[row[:, None] + corners[:, 1], column[:, None] + corners[:, 0]]
    end = start[:, [1, 2, 3, 0]]
    square, side = np.nonzero((start > 0) != (end > 0))  # two sides of each square, or all four
    along = start[square, side] / (start[square, side] - end[square, side])
    points = corners[side] + along[:, None] * (corners[(side + 1) % 4] - corners[side])
    points += np.column_stack([column[square], row[square]]) + 0.5
    cell = np.array([bounds.right - bounds.left, bounds.top - bounds.bottom]) / heights.shape[::-1]
    crossings: Floats = points * cell + (bounds.left, bounds.bottom)
    return crossings.reshape(-1, 2, 2)


def voronoi(sites: Floats, offsets: Floats, bounds: Bounds) -> list[Floats]:
    """For each site, the (corners, 2) polygon where its squared distance plus its offset is the least."""
    left, right, bottom, top = bounds
    constant, cells = np.square(sites).sum(axis=1) + offsets, []
    for own, context in enumerate(sites):
        polygon = np.array([[left, bottom], [right, bottom], [right, top], [left, top]])
        normals, limits = 2 * (sites - context), constant - constant[own]
        if not limits[:own][~normals[:own].any(axis=1)].all():  # an earlier twin wins every tie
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
    kept = []
    for i in range(len(polygon)):
        if (excess[i - 1] > 0) != (excess[i] > 0):
            kept.append(
                polygon[i] + (polygon[i - 1] - polygon[i]) * (excess[i] / (excess[i] - excess[i - 1]))
            )
        if excess[i] <= 0:
            kept.append(polygon[i])
    return np.array(kept).reshape(-1, 2)
