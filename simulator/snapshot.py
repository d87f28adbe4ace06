"""One moment of a run, frozen. Whatever it derives is computed on first use, on buffers of its own."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from simulator import cursor, evaluation
from simulator.arrays import Floats
from simulator.history import History, Path
from simulator.model import Model
from simulator.state import State
from simulator.stopping import Breakpoint, Stop
from simulator.timeline import Edit
from simulator.trace import Trace


@dataclass(frozen=True, eq=False)
class Snapshot:
    model: Model  # while sealed, it and the curves have no held-out part
    state: State
    cursor: int
    history: History  # to the end of the timeline, which may be later than this moment
    ghost: History | None  # the curves of the future or the run that was last dropped
    edits: tuple[Edit, ...]
    end: int
    stop: Stop | None
    breakpoints: tuple[Breakpoint, ...]
    sealed: bool
    looks: int  # how often the seal has been broken
    undo_label: str  # empty when there is nothing to undo
    redo_label: str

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
        return self.state.values - self.state.previous

    @property
    def units(self) -> Floats:
        return self.model.units(self.values)

    @property
    def place(self) -> cursor.Place:
        return cursor.places(self.model)[self.cursor]

    @cached_property
    def metrics(self) -> dict[str, float]:
        return evaluation.metrics(self.model, self.values)

    @cached_property
    def trace(self) -> Trace:
        return Trace(self.model, self.state)

    def curve(self, metric: str) -> tuple[Floats, Floats]:
        """The epochs and a metric's values, from the start to this moment."""
        recorded = self.history.metrics.get(metric, np.zeros(0))
        count = min(len(recorded), int(np.searchsorted(self.history.updates, self.update)))
        epochs = np.append(self.history.epochs[:count], self.epochs)
        return epochs, np.append(recorded[:count], self.metrics[metric])

    def path(self, entries: slice | list[int]) -> Path:
        """Some entries of the values, from the start to this moment."""
        past = self.history.path(entries, before=self.update)
        values = np.vstack([past.values, self.values[entries]])
        return Path(np.append(past.updates, self.update), np.append(past.epochs, self.epochs), values)
