"""Which plane to show for a moment of a run, and where its path and its rivals' paths lie on it."""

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

SECONDS, RACING_SECONDS = 0.05, 0.015  # of measuring, for each chart
PATIENCE = 0.4  # seconds that a racing run waits for a fair picture, before it takes a coarse one
RUNAWAY = 4.0  # the view does not follow a path to losses this many times its first
WORK, RACING_WORK = 5e8, 4e7  # multiply-adds, for the slope and for the heights under the path


@dataclass(frozen=True, slots=True, eq=False)
class Trail:
    """The recorded points of one run."""

    updates: Integers
    epochs: Floats
    values: Floats  # (points, values)
    losses: Floats  # the real ones

    @classmethod
    def of(cls, snapshot: Snapshot) -> "Trail":
        path = snapshot.path(slice(snapshot.model.network.value_count))
        losses = np.interp(path.epochs, *snapshot.curve("train_loss"))
        return cls(path.updates, path.epochs, path.values, losses)

    @property
    def anchor(self) -> int:
        """The last point through which a tilted plane can be laid without rounding away the start."""
        sizes = np.abs(self.values).max(axis=1)
        return int(np.flatnonzero(sizes <= 1e6 * (1 + sizes[0]))[-1])

    @property
    def tame(self) -> Floats:
        return self.values[self.losses <= RUNAWAY * (self.losses[0] or 1.0)]


@dataclass(frozen=True, slots=True, eq=False)
class Chart:
    plane: Plane
    trail: Trail
    rivals: dict[int, Trail]  # by their places; only those of the run's own shape
    update: int | None  # the earlier update that the plane goes through, where it misses the present point
    loss_grid: LossGrid | None = None  # until the first grid is measured
    share: float = 0.0  # of the refining
    slope: Floats | None = None  # of the heights, under the present point
    bottom: Floats | None = None
    shadow: tuple[Floats, Floats] | None = None  # epochs and the heights under the path, unless all are real

    @property
    def relative_slope(self) -> float:
        """The slope under the present point as a share, up to 1, of the median slope in view."""
        size = 0.0 if self.slope is None else float(np.hypot(*self.slope))
        if self.loss_grid is None or not 0 < size < np.inf:
            return 0.0
        return size / max(size, self.loss_grid.median_slope)

    def in_view(self, points: Floats) -> NDArray[np.bool_]:
        bounds = self.plane.bounds
        return np.asarray(((points >= bounds[::2]) & (points <= bounds[1::2])).all(axis=-1))


def _same_loss(ours: Model, theirs: Model) -> bool:
    def computes(model: Model) -> list[object]:
        layers = [(each.activation, each.residual, each.silenced) for each in model.network.layers]
        return [model.settings.training.loss, *layers]

    a, b = ours.train, theirs.train
    return computes(ours) == computes(theirs) and np.array_equal(a.x, b.x) and np.array_equal(a.y, b.y)


def _lies_in(plane: Plane, values: Floats) -> bool:
    away = np.abs(plane.lift(plane.project(values)) - values).max(axis=1)
    return bool((away <= 1e-10 * (1 + np.abs(values).max(axis=1))).all())


def _framed(points: Floats, kept: Bounds | None, least: float) -> Bounds:
    """Room around (count, 2) points. The `kept` view stays while it suits them."""
    low, high = points.min(axis=0), points.max(axis=0)
    half = np.maximum(0.5 * (high - low) + 0.25 * (high - low).max(), least)
    half = np.maximum(half, 1e-6 * np.abs(high))
    if kept:
        corner, far = np.array(kept[::2]), np.array(kept[1::2])
        if (corner <= low).all() and (high <= far).all() and (far - corner).max() <= 6 * half.max():
            return kept
    (left, bottom), (right, top) = ((low + high) / 2 - half).tolist(), ((low + high) / 2 + half).tolist()
    return Bounds(left, right, bottom, top)


def segments_near(points: Floats, bounds: Bounds) -> Floats:
    """The (count, 2, 2) steps of a path, cut short far outside a view, where painting would overflow."""
    centre, limit = np.reshape(bounds, (2, 2)).mean(axis=1), 30 * (bounds.right - bounds.left)
    steps = segments_of(points)
    far = np.abs(steps - centre).max(axis=2) > limit
    steps = np.where(far[:, :1, None], steps[:, ::-1], steps)[~far.all(axis=1)]  # the near end first
    length = np.abs(steps[:, 1] - steps[:, 0]).max(axis=1, keepdims=True, initial=0.0)
    steps[:, 1] = steps[:, 0] + (steps[:, 1] - steps[:, 0]) * (2 * limit / np.maximum(length, 2 * limit))
    return np.asarray(steps)


class SurfaceCache:
    """Makes a chart for each moment, keeping the view and the heights for as long as they hold."""

    def __init__(self, sides: Sequence[int]) -> None:
        """`sides` are those of the grids to measure, from the coarsest to the finest."""
        self._sides = sides
        self._model: Model | None = None
        self._landscape: Landscape
        self._subject: tuple[object, ...] = ()
        self._frame: Bounds | None = None
        self._focus = np.zeros(2)  # the run's last point before any divergence
        self._survey: GridRefiner | None = None
        self._began = (0.0, 0)  # the survey's time and update
        self._shown: tuple[LossGrid, int] | None = None
        self._request: tuple[object, ...] = ()
        self._wanted: Chart  # the paths, on the plane that the request asks for
        self._read: Chart | None = None  # the same, on the plane that is shown

    def chart(
        self,
        snapshot: Snapshot,
        pair: Pair,
        rivals: Mapping[int, Snapshot],
        *,
        rectangle: Callable[[Bounds, Floats], Bounds] = lambda around_paths, focus: around_paths,
        held: Plane | None = None,
        quick: bool = False,
    ) -> Chart:
        """`extent` widens a view to what the screen shows. `held` keeps the axes and the view of a drag."""
        model = snapshot.model
        if model is not self._model:
            self._model, self._landscape = model, Landscape(model)
        if (subject := (self._landscape.identity, pair)) != self._subject:
            self._subject, self._frame, self._survey, self._shown = subject, None, None, None
        alike = {
            place: each for place, each in rivals.items() if each.model.network_shape == model.network_shape
        }
        if (request := (snapshot, pair, alike, held, quick)) != self._request:
            self._wanted, self._read = self._lay_out(snapshot, pair, alike, held), None
            self._request = request
        wanted = self._wanted
        plane = replace(wanted.plane, bounds=rectangle(wanted.plane.bounds, self._focus))
        survey = self._measure(plane, wanted.update or 0, quick)
        loss_grid, update = self._shown or (None, wanted.update)
        plane = loss_grid.plane if loss_grid else survey.plane
        if self._read is None or self._read.plane is not plane:
            trail, now = wanted.trail, wanted.trail.values[-1]
            real = all(_lies_in(plane, each.values) for each in (trail, *wanted.rivals.values()))
            real = real and all(_same_loss(model, each.model) for each in alike.values())
            count = int((RACING_WORK if quick else WORK) / self._landscape.work)
            self._read = replace(
                wanted,
                plane=plane,
                update=None if _lies_in(plane, now[None]) else update,
                slope=self._landscape.slope(plane, plane.project(now)) if count or not quick else None,
                bottom=bowl.bottom(model, plane),
                shadow=None if real else self._shadow(plane, trail, count),
            )
        return replace(self._read, loss_grid=loss_grid, share=survey.share)

    def release(self) -> None:
        """Let go of the last chart's snapshots. The view and the heights stay."""
        self._request = ()

    def _lay_out(
        self, snapshot: Snapshot, pair: Pair, rivals: Mapping[int, Snapshot], held: Plane | None
    ) -> Chart:
        model, trail = snapshot.model, Trail.of(snapshot)
        others = {place: Trail.of(each) for place, each in rivals.items()}
        tame = np.vstack([each.tame for each in (trail, *others.values())])
        anchor = -1 if held or pair else trail.anchor
        if held:
            plane = through(held, trail.values[anchor])
        elif pair:
            plane = parameter_plane(model, trail.values[anchor], *pair)
        else:
            gradient = (
                snapshot.trace.gradient
                if len(tame) < 3 + len(others)
                else np.zeros(model.network.parameter_count)
            )
            plane = principal_plane(model, trail.values[anchor], tame, gradient)
        if not (held and self._frame):
            points, lowest = plane.project(tame), bowl.bottom(model, plane)
            points = points if lowest is None else np.vstack([points, lowest])
            self._frame = _framed(points, self._frame, least=2.0 if pair else 1.0)
            self._focus = plane.project(trail.tame[-1])
        return Chart(replace(plane, bounds=self._frame), trail, others, int(trail.updates[anchor]))

    def _measure(self, plane: Plane, update: int, quick: bool) -> GridRefiner:
        """A racing run outruns its survey, so that is finished to a fair picture before the next begins."""
        survey, fair = self._survey, self._sides[1]
        lasting = survey is not None and survey.covers(self._landscape, plane)
        unseen = quick and survey and not (self._shown and self._shown[0] is survey.loss_grid)
        if survey is None or not (lasting or unseen):
            survey = self._survey = GridRefiner(self._landscape, plane, self._sides)
            self._began = time.perf_counter(), update
        survey.refine(RACING_SECONDS if quick else SECONDS, np.inf if lasting else fair)
        late = time.perf_counter() > self._began[0] + PATIENCE
        if not quick or (survey.loss_grid and (survey.side >= fair or late or not self._shown)):
            self._shown = (survey.loss_grid, self._began[1]) if survey.loss_grid else None
        return survey

    def _shadow(self, plane: Plane, trail: Trail, count: int) -> tuple[Floats, Floats]:
        count = min(count, 60) if count >= 8 else 0  # a line through fewer would mislead
        chosen = np.unique(np.searchsorted(trail.epochs, np.linspace(0, 1, count) ** 2 * trail.epochs[-1]))
        return trail.epochs[chosen], self._landscape.heights(plane, plane.project(trail.values[chosen]))
