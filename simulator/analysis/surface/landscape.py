"""Planes through a network's parameters, and the training loss across them."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from simulator.base.arrays import Floats
from simulator.base.errors import StudioError
from simulator.base.geometry import Bounds, contour, grid
from simulator.base.round_numbers import round_up
from simulator.model.evaluation import Scorer
from simulator.model.model import Model
from simulator.model.plane import Plane
from simulator.run import Run

CONTOURS = 12
MOST_WORK = 3e11  # multiply-adds in one grid; a large network stops at a coarser one
BLOCK_WORK = 1e7  # multiply-adds between looks at the clock
_PRINCIPAL_POINTS = 96  # of a path, from which its principal directions are found
_UNIT_SQUARE = Bounds(-1, 1, -1, 1)


def parameter_plane(model: Model, values: Floats, across: int, up: int) -> Plane:
    """The plane whose coordinates are two parameters. The others stay as they are in `values`."""
    network = model.network
    names = network.parameter_name(across), network.parameter_name(up)
    if across == up:
        raise StudioError("A slice needs two different parameters.")
    if network.parameter_count == 2 and network.matrices[0].biases:
        names = f"{'wb'[across]}: {names[0]}", f"{'wb'[up]}: {names[1]}"
    basis = np.zeros((2, network.value_count))
    basis[0, across] = basis[1, up] = 1.0
    others = network.parameter_count - 2
    note = f"The other {others:,} parameters are held." if others > 1 else "The other parameter is held."
    plane = Plane(np.zeros(network.value_count), basis, names, note if others else "", _UNIT_SQUARE)
    return through(plane, values)


def principal_plane(model: Model, values: Floats, path: Floats, gradient: Floats) -> Plane:
    """The plane through `values` along which the (points, values) of a path spread most, with its start at 0.

    Where the path has no two directions yet, downhill and then a fixed random direction stand in.
    """
    count = model.network.parameter_count
    size = model.network.value_count
    chosen = np.unique(np.linspace(0, len(path) - 1, _PRINCIPAL_POINTS).round().astype(np.int64))
    centred = path[chosen, :count] - path[0, :count]
    centred -= centred.mean(axis=0)
    variances, mixes = np.linalg.eigh(centred @ centred.T)  # points × points, however many parameters
    candidates = []
    for rank, (variance, mix) in enumerate(zip(variances[:-3:-1], mixes.T[:-3:-1], strict=True), 1):
        if variance > 1e-12 * variances[-1] > 0:
            name = f"path's principal direction {rank} ({variance / variances.sum():.1%} of its variance)"
            candidates.append((name, -math.copysign(1, mix[0]) * (mix @ centred)))  # away from the start
    candidates.append(("downhill direction", -gradient))
    candidates += [("a random direction", each) for each in np.random.default_rng(0).normal(size=(2, count))]
    basis = np.zeros((2, size))
    labels = list[str]()
    for name, direction in candidates:
        rest = direction - (basis[:, :count] @ direction) @ basis[:, :count]
        length = np.linalg.norm(rest)  # of what is at right angles to the directions already taken
        if len(labels) < 2 and length > 1e-6 * np.linalg.norm(direction):
            basis[len(labels), :count] = rest / length
            labels.append(name)
    note = f"A slice through {count:,} parameters." if count > 2 else ""
    return through(Plane(path[0, :size], basis, (labels[0], labels[1]), note, _UNIT_SQUARE), values)


def through(plane: Plane, values: Floats) -> Plane:
    """The parallel plane that holds `values`. Everything keeps its coordinates."""
    values = values[: len(plane.origin)]
    return replace(plane, origin=values - plane.project(values) @ plane.basis)


def start_from(run: Run, values: Floats, *, merge: bool = False) -> None:
    """Start again from these weights and biases, now and at every reset."""
    network = run.model.network
    run.change({"network.start": network.as_start(values)}, merge=merge)
    # Batch normalization's γ and β have no starting values to set.
    rest = np.flatnonzero(values[: network.parameter_count] != run.parameters)
    if len(rest):
        run.set_values(rest, values[rest], "Drag the start", merge=True)


class Landscape:
    """The training loss as the curves report it: dropout off, no penalty. One thread uses it at a time."""

    def __init__(self, model: Model) -> None:
        rows = model.curve_parts["train"]
        network = model.network
        self._scorer = Scorer(model, rows, "float64")
        self.work = len(rows) * model.network.row_work  # multiply-adds for one height
        self.identity = (model.train, network.loss_identity)

    def heights(self, plane: Plane, points: Floats) -> Floats:
        """The loss at (count, 2) points of a plane."""
        return self._scorer(plane.lift(points))[:, 0]

    def slope(self, plane: Plane, point: Floats) -> Floats:
        """The gradient of the heights, which a batch's own gradient only estimates."""
        step = 1e-5 * max(1.0, float(np.abs(point).max()))
        ahead, behind = self.heights(plane, point + step * np.vstack([np.eye(2), -np.eye(2)])).reshape(2, 2)
        rise = ahead - behind
        return np.where(np.abs(rise) > 1e-12 * ahead, rise / (2 * step), 0.0)  # less is only rounding


@dataclass(frozen=True, slots=True, eq=False)
class LossGrid:
    """The loss at the centres of a grid's cells over `plane.bounds`. Row 0 is the bottom."""

    plane: Plane
    heights: Floats
    levels: Floats  # log₁₀ of the heights, no lower than `low`
    low: float  # log₁₀ of round numbers
    high: float
    contours: Floats  # (segments, 2, 2), at equal ratios of loss
    median_slope: float

    @classmethod
    def of(cls, plane: Plane, heights: Floats) -> "LossGrid":
        """Work out the colour scale's ends, the contours and the slope for (side, side) losses."""
        steps = (1, 1.5, 2, 3, 4, 5, 7)
        top = round_up(float(heights[np.isfinite(heights)].max(initial=0.0)), steps)
        least = float(np.fmin.reduce(heights, axis=None, initial=top))
        # Rounding the reciprocal up rounds the least loss down. The scale spans about six decades at most.
        bottom = 1 / round_up(1 / max(least * (1 - 1e-9), top * 1e-6), (1, 1 / 0.7, 2, 2.5, 1 / 0.3, 5))
        levels = np.log10(np.fmax(np.fmin(heights, top), bottom))
        contour_levels = np.linspace(levels.min(), levels.max(), CONTOURS + 2)[1:-1]
        flat = np.ptp(levels) < 1e-12  # contours would only trace rounding
        contours = contour(levels, plane.bounds, () if flat else contour_levels)
        cell_width, cell_height = np.diff(np.reshape(plane.bounds, (2, 2))).ravel() / len(heights)
        with np.errstate(all="ignore"):  # some heights may have overflowed
            slopes = np.hypot(*np.gradient(np.fmin(heights, top), cell_height, cell_width))
        ends = math.log10(bottom), math.log10(top)
        return cls(plane, heights, levels, *ends, contours, float(np.median(slopes)))

    def nearest(self, x: float, y: float) -> tuple[Floats, float]:
        """The closest point that was measured, and its loss."""
        points = grid(self.plane.bounds, len(self.heights))
        at = int(np.square(points - (x, y)).sum(axis=1).argmin())
        return points[at], float(self.heights.flat[at])


class GridRefiner:
    """Measures a plane on finer and finer grids, a little at a time."""

    def __init__(self, landscape: Landscape, plane: Plane, sides: Sequence[int]) -> None:
        self.landscape = landscape
        self.plane = plane
        self.loss_grid: LossGrid | None = None  # of the finest grid that is complete
        self._sides = [sides[0], *(side for side in sides[1:] if side**2 * landscape.work <= MOST_WORK)]
        self._total = sum(side**2 for side in self._sides)
        self._done = 0
        self._measured = np.zeros(0)  # the heights so far of the grid in progress

    @property
    def share(self) -> float:
        """How much of the measuring is done, from 0 to 1."""
        return self._done / self._total

    @property
    def side(self) -> int:
        """The side of the finest grid that is complete, or 0."""
        return len(self.loss_grid.heights) if self.loss_grid else 0

    def refine(self, seconds: float = math.inf, enough: float = math.inf) -> None:
        """Go on for about so long, or until the grid's side is `enough`."""
        deadline = time.perf_counter() + seconds
        block = 1 + int(BLOCK_WORK / self.landscape.work)
        while self._sides and self.side < enough:
            side = self._sides[0]
            points = grid(self.plane.bounds, side)
            while (at := len(self._measured)) < len(points):
                heights = self.landscape.heights(self.plane, points[at : at + block])
                self._measured = np.append(self._measured, heights)
                self._done = self._done + len(heights)
                if time.perf_counter() > deadline and len(self._measured) < len(points):
                    return
            self.loss_grid = LossGrid.of(self.plane, self._measured.reshape(side, side))
            self._sides = self._sides[1:]
            self._measured = np.zeros(0)

    def covers(self, landscape: Landscape, plane: Plane) -> bool:
        """Whether it is measuring this very loss over this very rectangle of a plane."""
        ours = self.plane
        return (
            landscape.identity == self.landscape.identity
            and (plane.bounds, plane.labels) == (ours.bounds, ours.labels)
            and np.array_equal(plane.basis, ours.basis)
            and np.allclose(plane.origin, ours.origin, rtol=0, atol=1e-13)
        )
