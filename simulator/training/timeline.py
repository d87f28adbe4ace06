"""Checkpoints, edits and replay. Any earlier update is "the nearest checkpoint, then train again"."""

import time
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from simulator.base.arrays import Floats, Integers
from simulator.engine import loop
from simulator.model.evaluation import Scorer
from simulator.model.hand_set import Origin
from simulator.model.model import Model
from simulator.training.compiled_loop import NEVER, CompiledLoop
from simulator.training.history import History
from simulator.training.state import Best, State

CHECKPOINT_BYTES = 64 * 2**20
MOST_CHECKPOINTS = 4_096
# A sample is a copy of the values at one update, which waits to be measured for the learning curves.
MOST_PENDING_SAMPLES = 2_048
PENDING_SAMPLE_BYTES = 16 * 2**20
# The clock decides only how work is cut up and where checkpoints fall, never a result.
CHUNK_SECONDS = 0.007
CHECKPOINT_SECONDS = 0.012


@dataclass(frozen=True, slots=True, eq=False)
class Edit:
    """What the user did at one update: new settings, new values, or both."""

    update: int
    label: str
    model: Model  # in force from here on
    indices: Integers = field(default_factory=lambda: np.zeros(0, np.int64))  # where `values` go
    values: Floats = field(default_factory=lambda: np.zeros(0))
    forgets_best: bool = False  # early stopping begins a new record here


@dataclass(frozen=True, slots=True, eq=False)
class Checkpoint:
    """A state that replay can start from."""

    model: Model
    state: State  # never trained on: a timeline copies it first
    edits: int  # how many of the timeline's edits it includes


@dataclass(frozen=True, slots=True, eq=False)
class Bookmark:
    """A whole timeline and a place on it, unchanging: what undo returns to and what a file stores."""

    checkpoints: tuple[Checkpoint, ...]  # in order; the first is the start
    edits: tuple[Edit, ...]
    history: History
    end: int  # the furthest update reached
    here: Checkpoint

    def without_checkpoints(self) -> Self:
        """With only the first, since replay can make the others again."""
        return replace(self, checkpoints=self.checkpoints[:1])


class Timeline:
    """The live state of a run, and all that is needed to put it at another update."""

    def __init__(self, bookmark: Bookmark) -> None:
        self.checkpoints = list(bookmark.checkpoints)
        self.edits = bookmark.edits
        self.end = bookmark.end
        self._history = bookmark.history
        self._applied = 0  # how many of the edits the state includes
        self._replaceable = False  # a repeat of the last of those may take its place in the log
        self._undo_checkpoint: Checkpoint | None = None  # a state at this update, for `undo_point`
        self.state: State = bookmark.here.state
        self._state_is_shared = True  # with a checkpoint or a snapshot, so that it must not change
        self._chunk_updates = 1  # in the next `advance`; it adapts so as to take CHUNK_SECONDS
        self._seconds_since_checkpoint = 0.0  # of training
        self._use(bookmark.here.model)
        self._restore(bookmark.here)

    @classmethod
    def start(cls, model: Model, values: Floats | None = None) -> Self:
        """A new timeline from `values`, or from the model's own. Weights set by hand are its first edit."""
        first = Checkpoint(model, State.start(model, values), edits=0)
        by_hand = model.hand_set
        label = "Weights kept" if by_hand.without(Origin.TYPED) else "Weights set by hand"
        edits = (Edit(0, label, model, by_hand.indices, by_hand.values),) if by_hand else ()
        timeline = cls(Bookmark((first,), edits, History(), 0, first))
        timeline._sample_here()
        return timeline

    @property
    def history(self) -> History:
        self.measure()
        return self._history

    def measure(self) -> None:
        """Turn samples into points of the curves. They wait, since this can cost more than training."""
        self._history = self._history.extended(self.model, self._loop.take_samples())

    @property
    def stopped_early(self) -> bool:
        """Whether the best weights were restored at this update, and nothing has been changed since."""
        update = self.state.update
        return self.state.best.restored_at == update and all(edit.update != update for edit in self.edits)

    @property
    def last_epoch(self) -> int:
        """The epoch at which training is finished, counting any change of data that lies ahead."""
        ahead = self.edits[-1].model if self.edits else self.model
        return (self.model if ahead.has_rows_of(self.model) else ahead).last_epoch

    @property
    def models_of_each_data(self) -> list[Model]:
        """One model for each data set that the timeline passes through."""
        return models_of_each_data(self.checkpoints[0].model, self.edits)

    def here(self) -> Checkpoint:
        """The present state, which will never change: the timeline goes on with a copy."""
        self._state_is_shared = True
        return Checkpoint(self.model, self.state, self._applied)

    def _state_to_change(self) -> State:
        """The state, copied first if it is shared. So a paused run of a large network holds only one."""
        if self._state_is_shared:
            self.state = self.state.copy()
            self._state_is_shared = False
        return self.state

    def bookmark(self) -> Bookmark:
        return Bookmark(tuple(self.checkpoints), self.edits, self.history, self.end, self.here())

    def undo_point(self) -> Bookmark:
        """A bookmark whose state may lack this update's edits, so that a series of them shares one copy."""
        if self._undo_checkpoint is None:
            self._undo_checkpoint = self.here()
        return Bookmark(tuple(self.checkpoints), self.edits, self.history, self.end, self._undo_checkpoint)

    def advance(self, most: int) -> bool:
        """Train for a few milliseconds and at most `most` updates. False: the next update diverges."""
        state = self._state_to_change()
        self._undo_checkpoint = None
        began = time.perf_counter()
        first, epoch = state.update, state.epoch
        previous_end = self.end
        until = first + min(most, self._chunk_updates)
        if self._applied < len(self.edits):
            until = min(until, self.edits[self._applied].update)
        if self._validation:
            until = min(until, first + state.updates_until(self.model, epoch + 1))

        while state.update < until:
            if not self._loop.train(state, until, self.end):
                last_finite = state.update  # the failed update has spoilt the state, so replay up to it
                self.end = max(self.end, last_finite)
                self._restore(self._checkpoint_before(last_finite))
                while self.state.update < last_finite:
                    self.advance(last_finite - self.state.update)
                return False
            self.end = max(self.end, state.update)
            if self._loop.samples_full:
                self.measure()

        if self._validation and state.epoch > epoch:
            self._watch_validation(self._validation)
            if (
                state.best.restored_at == state.update > previous_end
            ):  # the curves must show the restored weights
                self._history = self.history.before(state.update)
                self._sample_here()
        self._apply_due_edits()
        seconds = max(time.perf_counter() - began, 1e-7)
        # Aim the next call at CHUNK_SECONDS. One quick timing may be a fluke, so grow at most eightfold.
        self._chunk_updates = max(
            1, min(8 * self._chunk_updates, int((until - first) * CHUNK_SECONDS / seconds))
        )
        self._seconds_since_checkpoint += seconds
        if self._seconds_since_checkpoint > CHECKPOINT_SECONDS:
            self._add_checkpoint()
        return True

    def rewind(self, update: int = NEVER, epoch: int = NEVER) -> None:
        """Go to the latest known state that is past neither an update nor the start of an epoch."""
        # The key is False up to the goal and True past it, so this finds the first checkpoint past it.
        place = bisect_right(
            self.checkpoints, False, key=lambda each: not each.state.is_within(update, epoch)
        )
        nearest = self.checkpoints[place - 1]
        if not self.state.is_within(update, epoch) or nearest.state.update > self.state.update:
            self._restore(nearest)

    def edit(self, edit: Edit) -> None:
        """Apply and log an edit. What came after this update is dropped."""
        self._history = self.history.before(edit.update)
        earlier = self.edits[: self._applied]
        if self._replaceable and _replaces(edit, earlier[-1]):
            edit = replace(edit, forgets_best=edit.forgets_best or earlier[-1].forgets_best)
            earlier = earlier[:-1]

        def still_true(checkpoint: Checkpoint) -> bool:
            return checkpoint.state.update <= edit.update and checkpoint.edits <= len(earlier)

        self.checkpoints = list(filter(still_true, self.checkpoints))
        if self._undo_checkpoint and not still_true(self._undo_checkpoint):
            self._undo_checkpoint = None
        self.edits = (*earlier, edit)
        self._applied = len(earlier)
        self.end = edit.update
        self._apply_due_edits()
        self._sample_here()

    def _use(self, model: Model) -> None:
        """Make the buffers for a model."""
        self.model = model
        value_count = model.unit_slice.stop  # the competitive units come last in the values
        sample_bytes = 8 * (2 + value_count)  # float64: the update, the epoch, then the values
        capacity = PENDING_SAMPLE_BYTES // sample_bytes
        self._loop = CompiledLoop(model, max(1, min(MOST_PENDING_SAMPLES, capacity)))
        self._validation = Scorer(model, model.parts["validation"]) if model.stops_early else None

    def _switch(self, model: Model) -> None:
        if model is not self.model:
            self.measure()  # pending samples belong to the model that made them
            self._use(model)

    def _restore(self, checkpoint: Checkpoint) -> None:
        self._switch(checkpoint.model)
        self.state = checkpoint.state
        self._state_is_shared = True
        self._applied = checkpoint.edits
        self._undo_checkpoint = checkpoint
        self._seconds_since_checkpoint = 0.0
        self._replaceable = False
        self._apply_due_edits()

    def _apply_due_edits(self) -> None:
        """Apply the logged edits that belong to this update, when it is first reached or replayed."""
        while self._applied < len(self.edits) and self.edits[self._applied].update == self.state.update:
            state = self._state_to_change()
            edit = self.edits[self._applied]
            new_optimizer = edit.model.settings.training.optimizer != self.model.settings.training.optimizer
            new_data = not edit.model.has_rows_of(self.model)
            # The epoch ends if the rest of its rows are gone.
            epoch_erased = state.offset >= (1 if new_data else len(edit.model.train))
            self._replaceable = not (new_optimizer or new_data or epoch_erased)
            if new_optimizer or new_data:  # the moments describe another optimizer, or another loss
                state.velocity[:] = state.square[:] = 0.0
                state.clock[loop.STEPS] = 0
            if epoch_erased:
                state.clock[loop.EPOCH] += 1
                state.clock[loop.OFFSET] = 0
            if edit.forgets_best or new_data:
                state.best = Best()
            state.values[edit.indices] = edit.values
            edit.model.round_to_precision(state.values)
            self._switch(edit.model)
            self._applied += 1

    def _sample_here(self) -> None:
        """Add a point for the present state to the curves."""
        sample = np.append([self.state.update, self.state.epochs(self.model)], self.state.values)
        self._history = self.history.extended(self.model, sample[None])

    def _watch_validation(self, scorer: Scorer) -> None:
        """Early stopping, after an epoch: note a new best, wait for one, or restore the best weights."""
        state = self.state
        training = self.model.settings.training
        network = slice(self.model.unit_slice.start)  # all the values before the competitive units'
        loss = float(scorer(state.values[None])[0, 0])
        may_wait = state.best.waited + 1 < training.patience and state.epoch != self.model.last_epoch
        if loss < state.best.loss - training.min_gain:
            state.best = Best(loss, state.epoch, state.values[network].copy())
        elif may_wait or not len(state.best.values):
            state.best = replace(state.best, waited=state.best.waited + 1)
        else:
            state.values[network] = state.best.values
            state.best = replace(state.best, waited=0, restored_at=state.update)

    def _checkpoint_before(self, update: int) -> Checkpoint:
        return self.checkpoints[bisect_right(self.checkpoints, update, key=_update_of) - 1]

    def _add_checkpoint(self) -> None:
        """Keep the present state, and thin the checkpoints out if they pass their budget."""
        self._seconds_since_checkpoint = 0.0
        most = min(MOST_CHECKPOINTS, CHECKPOINT_BYTES // self.state.nbytes)
        if most < 2 or _update_of(self._checkpoint_before(self.state.update)) == self.state.update:
            return
        if len(self.checkpoints) >= most:  # keep the first in each of equal stretches of the run
            to_keep = max(1, 2 * most // 3)  # a third of the budget is freed, so that thinning is rare
            stretch = self.end // to_keep + 1
            firsts = {_update_of(each) // stretch: each for each in reversed(self.checkpoints)}
            self.checkpoints = list(reversed(firsts.values()))
        self.checkpoints.insert(
            bisect_right(self.checkpoints, self.state.update, key=_update_of), self.here()
        )


def models_of_each_data(first: Model, edits: Sequence[Edit]) -> list[Model]:
    """The first model, and each with which an edit brings other data."""
    models = [first]
    for edit in edits:
        if not edit.model.has_rows_of(models[-1]):
            models.append(edit.model)
    return models


def _update_of(checkpoint: Checkpoint) -> int:
    return checkpoint.state.update


def _replaces(new: Edit, old: Edit) -> bool:
    """Dragging, drawing and scrolling set the same things again and again; only the last time matters."""
    return (new.update, new.label) == (old.update, old.label) and np.array_equal(new.indices, old.indices)
