"""One moment of a run, frozen. Whatever it derives is computed on first use, on buffers of its own."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Literal
from weakref import WeakValueDictionary

import numpy as np

from simulator.base.arrays import Floats
from simulator.data.split import PartName
from simulator.model.model import Model
from simulator.model.transfer import metrics_with_earlier
from simulator.settings.notation import Notation
from simulator.training.cursor import CursorPosition, Places
from simulator.training.history import History, WeightPath
from simulator.training.state import State
from simulator.training.stopping import Breakpoint, Stop
from simulator.training.timeline import Checkpoint, Edit
from simulator.training.trace import Trace
from simulator.training.undo import RunIdentity

LEAST_RISE = 0.01  # a smaller share than this is jitter, and no turning point
_TRACES: WeakValueDictionary[tuple[int, int], Trace] = WeakValueDictionary()


@dataclass(frozen=True, slots=True)
class TurningPoint:
    """The lowest loss so far on rows that are not trained on, once it has risen again."""

    part: PartName
    update: int
    epoch: float
    loss: float
    gap: float  # how much higher it is now


@dataclass(frozen=True, eq=False)
class Snapshot:
    """A run at one moment. Nothing in it changes, so any thread may read it."""

    model: Model  # while sealed, it and the curves have no held-out part
    state: State
    cursor: int  # an index into `Places`
    history: History  # to the end of the timeline, which may be later than this moment
    previous_history: History | None  # the curves of the future or the run that was last dropped
    checkpoints: tuple[Checkpoint, ...]  # never sealed: for replay, and not for showing
    edits: tuple[Edit, ...]
    end: int  # the furthest update reached
    stop: Stop | None
    breakpoints: tuple[Breakpoint, ...]
    sealed: bool
    looks: int  # how often the seal has been broken
    undo_label: str  # empty when there is nothing to undo
    redo_label: str
    identity: RunIdentity
    notation: Notation
    scoring_budget: float = math.inf  # the multiply-adds that `metrics` may take; past it, they are rough
    known_metrics: dict[str, float] | None = None  # where these values were scored already

    @property
    def update(self) -> int:
        return self.state.update

    @property
    def epochs(self) -> float:
        return self.state.epochs(self.model)

    @property
    def values(self) -> Floats:
        return self.state.values

    @property
    def last_change(self) -> Floats:
        """What the last update added to each of the values."""
        return self.state.values - self.state.previous

    @property
    def units(self) -> Floats:
        """The competitive units' positions, (units, inputs)."""
        return self.model.units(self.values)

    @cached_property
    def place(self) -> CursorPosition:
        """How far the pending update has been stepped through."""
        return Places(self.model)[self.cursor]

    @cached_property
    def is_rough(self) -> bool:
        """Whether `metrics` repeats the curves' latest point, and is not of every row at this update."""
        if self.known_metrics is not None or not len(self.history.updates):
            return False
        return self.scoring_work > self.scoring_budget

    @property
    def scoring_work(self) -> int:
        """About how many multiply-adds it takes to score the network on every row."""
        network = self.model.architecture
        return sum(map(len, self.model.parts.values())) * network.row_work if network else 0

    @cached_property
    def metrics(self) -> dict[str, float]:
        if self.known_metrics is not None:
            return self.known_metrics
        if self.is_rough:
            latest = max(0, int(np.searchsorted(self.history.updates, self.update, "right")) - 1)
            recorded = {name: float(curve[latest]) for name, curve in self.history.metrics.items()}
            return {name: value for name, value in recorded.items() if not np.isnan(value)}
        return metrics_with_earlier(self.model, self.values)

    @cached_property
    def trace(self) -> Trace:
        """The pending update, with every intermediate. Snapshots that differ only in the cursor share it."""
        key = id(self.model), id(self.state)  # a trace keeps both alive, so neither id is used again
        return _TRACES.get(key) or _TRACES.setdefault(key, Trace(self.model, self.state))

    def curve_with_gaps(self, metric: str) -> tuple[Floats, Floats]:
        """The epochs and a metric's values from the start to this moment, with NaN where it had no rows."""
        side: Literal["left", "right"] = "right" if self.is_rough else "left"
        count = int(np.searchsorted(self.history.updates, self.update, side))
        recorded = self.history.metrics.get(metric, np.full(count, np.nan))
        if self.is_rough:  # this moment has no point of its own
            return self.history.epochs[:count], recorded[:count]
        epochs = np.append(self.history.epochs[:count], self.epochs)
        return epochs, np.append(recorded[:count], self.metrics.get(metric, np.nan))

    def curve(self, metric: str) -> tuple[Floats, Floats]:
        """The epochs and a metric's values from the start to this moment, wherever it was measured."""
        epochs, values = self.curve_with_gaps(metric)
        measured = ~np.isnan(values)
        return epochs[measured], values[measured]

    @cached_property
    def turning_point(self) -> TurningPoint | None:
        """Where overfitting of the present data began, or None if the loss on unseen rows has not risen."""
        part: PartName = "validation" if "validation" in self.model.parts else "held_out"
        if f"{part}_loss" not in self.metrics:
            return None
        epochs, losses = self.curve_with_gaps(f"{part}_loss")
        if np.isnan(losses[-1]):  # a row lies outside the domain of an activation's formula
            return None
        at = int(np.nanargmin(np.where(epochs < self.model.first_epoch, np.nan, losses)))
        if losses[-1] <= losses[at] * (1 + LEAST_RISE):
            return None
        update = int(self.history.updates[at])
        return TurningPoint(
            part, update, float(epochs[at]), float(losses[at]), float(losses[-1] - losses[at])
        )

    def point_near(self, epoch: float) -> tuple[float, dict[str, float]]:
        """The epoch and the metrics of the closest moment that was measured."""
        at = int(np.abs(self.history.epochs - epoch).argmin())
        if abs(self.epochs - epoch) <= abs(self.history.epochs[at] - epoch):
            return self.epochs, self.metrics
        measured = {
            key: float(each[at]) for key, each in self.history.metrics.items() if not np.isnan(each[at])
        }
        return float(self.history.epochs[at]), measured

    def update_near(self, epoch: float) -> int:
        """The update on the timeline that is closest to an epoch."""
        history = self.history
        beyond = max(0.0, epoch - history.epochs[-1]) * self.model.updates_per_epoch
        return min(self.end, round(float(np.interp(epoch, history.epochs, history.updates) + beyond)))

    def path(self, entries: slice | list[int]) -> WeightPath:
        """Some entries of the values, from the start to this moment."""
        past = self.history.path(entries, before=self.update)
        values = np.vstack([past.values, self.values[entries]])
        return WeightPath(np.append(past.updates, self.update), np.append(past.epochs, self.epochs), values)
