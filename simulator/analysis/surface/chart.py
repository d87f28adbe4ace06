"""Which plane to show for a snapshot of a run, and where its path and its rivals' paths lie on it."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from simulator.analysis.surface import bowl
from simulator.analysis.surface.landscape import (
    GridRefiner,
    Landscape,
    LossGrid,
    parameter_plane,
    principal_plane,
    through,
)
from simulator.base.arrays import Floats, Integers
from simulator.base.geometry import Bounds, segments_of
from simulator.model.model import Model
from simulator.model.plane import Plane
from simulator.training.snapshot import Snapshot

Pair = tuple[int, int] | None  # two parameters; None for the path's principal directions

SECONDS, QUICK_SECONDS = 0.05, 0.015  # of measuring, for each chart
PATIENCE = 0.4  # seconds that quick charts wait for the second grid, before they settle for the coarsest
RUNAWAY = 4.0  # the view does not follow a path to losses this many times its first
WORK, QUICK_WORK = 5e8, 4e7  # multiply-adds, for the slope and for the heights under the path


@dataclass(frozen=True, slots=True, eq=False)
class ParameterPath:
    """The path of one run through its parameters: the recorded points, and the loss at each."""

    updates: Integers
    epochs: Floats
    values: Floats  # (points, values)
    losses: Floats  # the run's own, which a slice only approximates

    @classmethod
    def of(cls, snapshot: Snapshot) -> "ParameterPath":
        path = snapshot.path(slice(snapshot.model.network.value_count))
        losses = np.interp(path.epochs, *snapshot.curve("train_loss"))
        here = path.epochs >= snapshot.model.first_epoch  # losses on earlier data are not on this surface
        return cls(path.updates[here], path.epochs[here], path.values[here], losses[here])

    @property
    def anchor(self) -> int:
        """The last point through which a tilted plane can be laid without rounding away the start."""
        sizes = np.abs(self.values).max(axis=1)
        return int(np.flatnonzero(sizes <= 1e6 * (1 + sizes[0]))[-1])

    @property
    def before_divergence(self) -> Floats:
        """The (points, values) whose loss has not grown far above the first."""
        return self.values[self.losses <= RUNAWAY * (self.losses[0] or 1.0)]


@dataclass(frozen=True, slots=True, eq=False)
class SurfaceChart:
    """All that a plot of the loss surface shows: a plane, the loss across it, and the paths."""

    plane: Plane
    path: ParameterPath
    rivals: dict[int, ParameterPath]  # by their places; only those of the run's own shape
    update: int | None  # the earlier update that the plane goes through, where it misses the present point
    loss_grid: LossGrid | None = None  # until the first grid is measured
    share: float = 0.0  # of the refining
    slope: Floats | None = None  # of the heights, under the present point
    bottom: Floats | None = None  # the lowest point, where the loss is a bowl
    # Epochs, and the plane's loss under the path. None where the paths lie in the plane.
    slice_losses: tuple[Floats, Floats] | None = None

    @property
    def relative_slope(self) -> float:
        """The slope under the present point as a share, up to 1, of the median slope in view."""
        size = 0.0 if self.slope is None else float(np.hypot(*self.slope))
        if self.loss_grid is None or not 0 < size < np.inf:
            return 0.0
        return size / max(size, self.loss_grid.median_slope)

    def in_view(self, points: Floats) -> NDArray[np.bool_]:
        """Which of (…, 2) points are within the plane's bounds."""
        bounds = self.plane.bounds
        return np.asarray(((points >= bounds[::2]) & (points <= bounds[1::2])).all(axis=-1))


def _same_loss(ours: Model, theirs: Model) -> bool:
    """Whether the same parameters give two models the same training loss."""
    a, b = ours.train, theirs.train
    return (
        ours.network.loss_identity == theirs.network.loss_identity
        and np.array_equal(a.x, b.x)
        and np.array_equal(a.y, b.y)
    )


def _lies_in(plane: Plane, values: Floats) -> bool:
    """Whether all of (points, values) are in the plane, to within rounding."""
    away = np.abs(plane.lift(plane.project(values)) - values).max(axis=1)
    return bool((away <= 1e-10 * (1 + np.abs(values).max(axis=1))).all())


def _bounds_around(points: Floats, kept: Bounds | None, least: float) -> Bounds:
    """A rectangle with room around (count, 2) points. The `kept` one stays while it suits them."""
    low, high = points.min(axis=0), points.max(axis=0)
    half = np.maximum(0.5 * (high - low) + 0.25 * (high - low).max(), least)
    half = np.maximum(half, 1e-6 * np.abs(high))
    if kept:
        corner = np.array(kept[::2])
        far = np.array(kept[1::2])
        if (corner <= low).all() and (high <= far).all() and (far - corner).max() <= 6 * half.max():
            return kept
    left, bottom = ((low + high) / 2 - half).tolist()
    right, top = ((low + high) / 2 + half).tolist()
    return Bounds(left, right, bottom, top)


def segments_near(points: Floats, bounds: Bounds) -> Floats:
    """The (count, 2, 2) steps of a path, cut short far outside a rectangle, lest they overflow."""
    centre = np.reshape(bounds, (2, 2)).mean(axis=1)
    limit = 30 * (bounds.right - bounds.left)
    steps = segments_of(points)
    far = np.abs(steps - centre).max(axis=2) > limit
    steps = np.where(far[:, :1, None], steps[:, ::-1], steps)[~far.all(axis=1)]  # the near end first
    length = np.abs(steps[:, 1] - steps[:, 0]).max(axis=1, keepdims=True, initial=0.0)
    steps[:, 1] = steps[:, 0] + (steps[:, 1] - steps[:, 0]) * (2 * limit / np.maximum(length, 2 * limit))
    return np.asarray(steps)


class SurfaceCache:
    """Makes a chart for each snapshot, keeping the view and the heights for as long as they hold."""

    def __init__(self, sides: Sequence[int]) -> None:
        """`sides` are those of the grids to measure, from the coarsest to the finest."""
        self._sides = sides
        self._model: Model | None = None
        self._landscape: Landscape
        self._subject: tuple[object, ...] = ()  # the loss and the axes that all below belongs to
        self._bounds: Bounds | None = None  # around the paths
        self._focus = np.zeros(2)  # the run's last point before any divergence
        self._refiner: GridRefiner | None = None
        self._began = (0.0, 0)  # the time and the update at which the refiner started
        self._shown: tuple[LossGrid, int] | None = None  # with the update that it was measured at
        self._request: tuple[object, ...] = ()
        self._wanted: SurfaceChart  # the paths, on the plane that the request asks for
        self._on_shown_plane: SurfaceChart | None = None  # the same, on the plane that is shown

    def chart(
        self,
        snapshot: Snapshot,
        pair: Pair,
        rivals: Mapping[int, Snapshot],
        *,
        rectangle: Callable[[Bounds, Floats], Bounds] = lambda around_paths, focus: around_paths,
        held: Plane | None = None,
        quick: bool = False,
    ) -> SurfaceChart:
        """The chart of a snapshot and its rivals. Each call measures a little more of the surface.

        `rectangle` says where to measure, given the bounds around the paths and the run's latest point.
        `held` keeps the axes and the bounds of an earlier plane. `quick` spends less time, for a run that is
        playing fast.
        """
        model = snapshot.model
        if model is not self._model:
            self._model = model
            self._landscape = Landscape(model)
        subject = (self._landscape.identity, pair)
        if subject != self._subject:
            self._subject = subject
            self._bounds = None
            self._refiner = None
            self._shown = None
        alike = {
            place: each for place, each in rivals.items() if each.model.network_shape == model.network_shape
        }
        request = (snapshot, pair, alike, held, quick)
        if request != self._request:
            self._wanted = self._lay_out(snapshot, pair, alike, held)
            self._on_shown_plane = None
            self._request = request
        wanted = self._wanted
        plane = replace(wanted.plane, bounds=rectangle(wanted.plane.bounds, self._focus))
        refiner = self._measure(plane, wanted.update or 0, quick)
        loss_grid, update = self._shown or (None, wanted.update)
        plane = loss_grid.plane if loss_grid else refiner.plane
        if self._on_shown_plane is None or self._on_shown_plane.plane is not plane:
            path = wanted.path
            now = wanted.path.values[-1]
            exact = all(_lies_in(plane, each.values) for each in (path, *wanted.rivals.values()))
            exact = exact and all(_same_loss(model, each.model) for each in alike.values())
            count = int((QUICK_WORK if quick else WORK) / self._landscape.work)
            self._on_shown_plane = replace(
                wanted,
                plane=plane,
                update=None if _lies_in(plane, now[None]) else update,
                slope=self._landscape.slope(plane, plane.project(now)) if count or not quick else None,
                bottom=bowl.bottom(model, plane),
                slice_losses=None if exact else self._slice_losses(plane, path, count),
            )
        return replace(self._on_shown_plane, loss_grid=loss_grid, share=refiner.share)

    def release(self) -> None:
        """Let go of the last chart's snapshots. The view and the heights stay."""
        self._request = ()

    def _lay_out(
        self, snapshot: Snapshot, pair: Pair, rivals: Mapping[int, Snapshot], held: Plane | None
    ) -> SurfaceChart:
        """Choose the plane and the bounds for the paths. No loss is measured here."""
        model = snapshot.model
        path = ParameterPath.of(snapshot)
        others = {place: ParameterPath.of(each) for place, each in rivals.items()}
        before_divergence = np.vstack([each.before_divergence for each in (path, *others.values())])
        anchor = -1 if held or pair else path.anchor
        if held:
            plane = through(held, path.values[anchor])
        elif pair:
            plane = parameter_plane(model, path.values[anchor], *pair)
        else:
            too_short = len(before_divergence) < 3 + len(others)  # for the paths to give two directions
            gradient = snapshot.trace.gradient if too_short else np.zeros(model.network.parameter_count)
            plane = principal_plane(model, path.values[anchor], before_divergence, gradient)
        if not (held and self._bounds):
            points = plane.project(before_divergence)
            lowest = bowl.bottom(model, plane)
            points = points if lowest is None else np.vstack([points, lowest])
            self._bounds = _bounds_around(points, self._bounds, least=2.0 if pair else 1.0)
            self._focus = plane.project(path.before_divergence[-1])
        return SurfaceChart(replace(plane, bounds=self._bounds), path, others, int(path.updates[anchor]))

    def _measure(self, plane: Plane, update: int, quick: bool) -> GridRefiner:
        """Refine the grid, or start one on a new plane.

        With `quick`, the plane may move before a grid is done. That grid is then still finished and shown, or
        no picture would ever appear.
        """
        refiner = self._refiner
        enough = self._sides[1]
        same_plane = refiner is not None and refiner.covers(self._landscape, plane)
        not_yet_shown = quick and refiner and not (self._shown and self._shown[0] is refiner.loss_grid)
        if refiner is None or not (same_plane or not_yet_shown):
            refiner = self._refiner = GridRefiner(self._landscape, plane, self._sides)
            self._began = time.perf_counter(), update
        refiner.refine(QUICK_SECONDS if quick else SECONDS, np.inf if same_plane else enough)
        late = time.perf_counter() > self._began[0] + PATIENCE
        if not quick or (refiner.loss_grid and (refiner.side >= enough or late or not self._shown)):
            self._shown = (refiner.loss_grid, self._began[1]) if refiner.loss_grid else None
        return refiner

    def _slice_losses(self, plane: Plane, path: ParameterPath, count: int) -> tuple[Floats, Floats]:
        """Epochs, closer together at the start, and the plane's loss under the path at each."""
        count = min(count, 60) if count >= 8 else 0  # a line through fewer would mislead
        chosen = np.unique(np.searchsorted(path.epochs, np.linspace(0, 1, count) ** 2 * path.epochs[-1]))
        return path.epochs[chosen], self._landscape.heights(plane, plane.project(path.values[chosen]))
