"""One experiment in progress: train, step, seek, edit."""

import copy
import math
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from simulator.base.arrays import Floats
from simulator.base.errors import Progress, StudioError, ignore_progress
from simulator.engine.blas import one_blas_thread
from simulator.model import evaluation
from simulator.model.changing import changed_model, describe
from simulator.model.defaults import data_seed
from simulator.model.model import Model
from simulator.predictions import predict_table
from simulator.settings.experiment import Experiment
from simulator.storage.run_file import SavedRun, read_run, write_run
from simulator.storage.sheet import Sheet
from simulator.training import cursor, stopping
from simulator.training.background import Background, is_slow
from simulator.training.compiled_loop import NEVER
from simulator.training.history import History
from simulator.training.seal import Seal
from simulator.training.snapshot import Snapshot
from simulator.training.stopping import Breakpoint, Stop
from simulator.training.timeline import Bookmark, Edit, Timeline
from simulator.training.undo import RunIdentity, UndoEntry, UndoStack

if TYPE_CHECKING:
    import torch

MOST_GIVEN_WEIGHTS = 20_000
# How long a slow model trains in the background before the run catches up, which costs a copy of its state.
STRIDE_SECONDS = 1.0
STRIDE_SECONDS_IN_A_HURRY = 0.1


class Run:
    """An experiment being trained, with its timeline and its undo history.

    One thread uses a run at a time. Others get a `snapshot` or a `copy`.
    """

    def __init__(self, experiment: Experiment | Model | Bookmark) -> None:
        """Start an experiment, or resume a timeline."""
        if isinstance(experiment, Experiment):
            experiment = Model.build(experiment)
        self._timeline = Timeline.start(experiment) if isinstance(experiment, Model) else Timeline(experiment)
        self.cursor = 0  # into the places of the pending update
        self.stop: Stop | None = None  # why training last stopped by itself
        self.previous_history: History | None = None
        self.seal = Seal(self.model)  # hides every held-out row and score from snapshots and metrics
        self.identity = RunIdentity()
        self.breakpoints: tuple[Breakpoint, ...] = ()
        self.breakpoints_met: set[Breakpoint] = set()  # those whose condition was true at the last check
        self._undos, self._redos = UndoStack(), UndoStack()
        self._can_merge = False  # the newest undo belongs to the change that was last asked for
        self._ahead: tuple[tuple[object, ...], Background[Run]] | None = None  # see `_train_in_background`
        self._sealed_model: tuple[Model, Model] | None = None

    # What it is now

    @property
    def model(self) -> Model:
        return self._timeline.model

    @property
    def experiment(self) -> Experiment:
        return self.model.experiment

    @property
    def update(self) -> int:
        return self._timeline.state.update

    @property
    def epoch(self) -> int:
        return self._timeline.state.epoch

    @property
    def sealed(self) -> bool:
        return self.seal.sealed

    @property
    def looks(self) -> int:
        return self.seal.looks

    @property
    def values(self) -> Floats:
        """A copy of the parameters, the running statistics and the competitive units, flat."""
        return self._timeline.state.values.copy()

    @property
    def parameters(self) -> Floats:
        return self._timeline.state.values[self.model.parameter_slice].copy()

    @property
    def x_train(self) -> Floats:
        return self.model.train.x.copy()

    @property
    def y_train(self) -> NDArray[Any]:
        return self.model.train.y.astype(np.int64 if self.model.dataset.classes else np.float64)

    @property
    def history(self) -> History:
        return self._timeline.history.without_held_out() if self.sealed else self._timeline.history

    def metrics(self) -> dict[str, float]:
        return evaluation.metrics(self._visible_model(), self._timeline.state.values)

    def snapshot(self) -> Snapshot:
        return Snapshot(
            model=self._visible_model(),
            state=self._timeline.state.copy(),
            cursor=self.cursor,
            history=self.history,
            previous_history=self.previous_history.without_held_out()
            if self.previous_history and self.sealed
            else self.previous_history,
            checkpoints=tuple(self._timeline.checkpoints),
            edits=self._timeline.edits,
            end=self._timeline.end,
            stop=self.stop,
            breakpoints=self.breakpoints,
            sealed=self.sealed,
            looks=self.looks,
            undo_label=self._undos.label,
            redo_label=self._redos.label,
            identity=self.identity,
        )

    def _visible_model(self) -> Model:
        if not self.sealed:
            return self.model
        if self._sealed_model is None or self._sealed_model[0] is not self.model:
            self._sealed_model = self.model, self.model.without_held_out()
        return self._sealed_model[1]

    def bookmark(self) -> Bookmark:
        return self._timeline.bookmark()

    def copy(self) -> Self:
        twin = type(self)(self.bookmark())
        twin.cursor, twin.stop, twin.previous_history = self.cursor, self.stop, self.previous_history
        twin.seal, twin.identity = copy.copy(self.seal), self.identity
        twin.breakpoints, twin.breakpoints_met = self.breakpoints, set(self.breakpoints_met)
        return twin

    # Moving in time

    def train(self, epochs: int | None = None, progress: Progress = ignore_progress) -> None:
        """Train for `epochs` more, or to the experiment's own count. `stop` says if it ended sooner."""
        if epochs is not None:
            self.advance(epoch=self.epoch + _whole("epochs", epochs), progress=progress)
        elif not self._timeline.stopped_early:
            self.advance(epoch=int(self.model.settings.training.epochs), progress=progress)

    def advance(
        self,
        update: int = NEVER,
        epoch: int = NEVER,
        seconds: float = math.inf,
        progress: Progress = ignore_progress,
    ) -> None:
        """Train until an update, the start of an epoch, a time limit or a `stop`, whichever is first."""
        self._travel(update, epoch, progress, deadline=time.perf_counter() + seconds, watchful=True)

    def seek(self, update: int, progress: Progress = ignore_progress) -> None:
        """Go to any update, earlier or later. Only divergence stops it."""
        self._seek(_whole("update", update), NEVER, progress)

    def step(
        self, grain: str = "batch", progress: Progress = ignore_progress, seconds: float = math.inf
    ) -> None:
        """Go on by a neuron, a layer, a phase, a batch or an epoch, unless that takes over `seconds`."""
        size = cursor.checked(grain)
        if size == "epoch":
            self.advance(epoch=self.epoch + 1, seconds=seconds, progress=progress)
        elif size != "batch" and (later := [at for at in cursor.stops(self.model, size) if at > self.cursor]):
            self.cursor, self.stop = later[0], None
        else:
            self.advance(update=self.update + 1, seconds=seconds, progress=progress)

    def step_back(self, grain: str = "batch", progress: Progress = ignore_progress) -> None:
        size, inside = cursor.checked(grain), self.cursor > 0
        if size == "epoch":
            self._seek(NEVER, max(0, self.epoch - (not inside and not self._timeline.state.offset)), progress)
        elif size == "batch":
            self.seek(max(0, self.update - (not inside)), progress)
        elif inside:
            self.cursor = max(at for at in cursor.stops(self.model, size) if at < self.cursor)
        elif self.update:
            self.seek(self.update - 1, progress)
            self.cursor = len(cursor.places(self.model)) - 1

    def go_to_phase(self, phase: str) -> None:
        """Put the cursor at the end of a phase of the pending update."""
        found = [at for at, place in enumerate(cursor.places(self.model)) if place.phase == phase]
        self.cursor = found[-1] if found else self.cursor

    def _seek(self, update: int, epoch: int, progress: Progress) -> None:
        self._timeline.rewind(update, epoch)
        self.cursor = 0
        self._travel(update, epoch, progress, deadline=math.inf, watchful=False)
        self.breakpoints_met = stopping.breakpoints_met(self.breakpoints, self.model, self._timeline.state)

    def _travel(self, update: int, epoch: int, progress: Progress, deadline: float, watchful: bool) -> None:
        """Train to a goal. Only while `watchful` do early stopping and breakpoints stop it."""
        first, self.stop = self.update, None
        model, slow = None, False
        with one_blas_thread:
            while self.update < update and self.epoch < epoch and not self.stop:
                progress((self.update - first) / (self.update - first + self._updates_to(update, epoch)))
                if self.model is not model:
                    model = self.model
                    slow = is_slow(model, scores_every_epoch=model.stops_early or bool(self.breakpoints))
                if slow:
                    self._train_in_background(update, epoch, watchful, hurried=math.isfinite(deadline))
                else:
                    self._train_briefly(update, epoch, watchful)
                if time.perf_counter() > deadline:
                    break

    def _updates_to(self, update: int, epoch: int) -> int:
        return min(update - self.update, self._timeline.state.updates_until(self.model, epoch))

    def _train_briefly(self, update: int, epoch: int, watchful: bool) -> None:
        """Train towards a goal for a few milliseconds, or for one update if that takes longer."""
        timeline, state, began_in = self._timeline, self._timeline.state, self.epoch
        if watchful and self.breakpoints:
            epoch = began_in + 1
        self.cursor = 0
        if not timeline.advance(self._updates_to(update, epoch)):
            self.stop = stopping.divergence(self.model, timeline.state)
        elif watchful and state.best.restored_at == self.update:
            self.stop = stopping.early(self.model, state)
        elif watchful and self.breakpoints and self.epoch > began_in:
            before, self.breakpoints_met = (
                self.breakpoints_met,
                stopping.breakpoints_met(self.breakpoints, self.model, state),
            )
            if crossed := [each for each in self.breakpoints if each in self.breakpoints_met - before]:
                self.stop = Stop("breakpoint", f"Paused at the breakpoint: {crossed[0]}.")

    def _train_in_background(self, update: int, epoch: int, watchful: bool, hurried: bool) -> None:
        """Wait briefly for a copy that trains ahead. Catch up with it, if it began from the run as it is."""
        start = (self._timeline, self._timeline.edits, self.update, self.breakpoints, watchful)
        if self._ahead is None:
            seconds = STRIDE_SECONDS_IN_A_HURRY if hurried else STRIDE_SECONDS
            self._ahead = start, Background(partial(self.copy()._stride, update, epoch, watchful, seconds))
        began_from, work = self._ahead
        if not work.finishes_soon():
            return
        self._ahead, ahead = None, work.result()
        if began_from == start and ahead._timeline.state.is_within(update, epoch):
            self._timeline, self.cursor = ahead._timeline, 0
            self.stop, self.breakpoints_met = ahead.stop, ahead.breakpoints_met

    def _stride(self, update: int, epoch: int, watchful: bool, seconds: float) -> Self:
        """Train towards a goal for about `seconds`, and leave no point of the curves to be measured later."""
        deadline, self.stop = time.perf_counter() + seconds, None
        while self.update < update and self.epoch < epoch and not self.stop:
            self._train_briefly(update, epoch, watchful)
            self._timeline.measure()
            if time.perf_counter() > deadline:
                break
        return self

    def set_breakpoints(self, breakpoints: Sequence[Breakpoint]) -> None:
        for each in set(breakpoints) - set(self.breakpoints):
            each.check(self.model, self._timeline.state)
        self.breakpoints = tuple(dict.fromkeys(breakpoints))
        self.breakpoints_met &= set(breakpoints)

    # Changing it. `merge` continues the last change, as a drag does, so that one undo takes both back.

    def change(
        self,
        changes: Mapping[str, Any],
        label: str = "",
        *,
        merge: bool = False,
        progress: Progress = ignore_progress,
    ) -> str:
        """Set dotted keys. Live settings apply from this update on; any other starts the run again.

        Returns a remark that names any earlier choice that no longer fits, or else "".
        """
        model, remark = changed_model(self.model, changes, progress)
        self._use(model, label or describe(changes), merge)
        return remark

    def change_to(self, experiment: Experiment, label: str, *, merge: bool = False) -> None:
        self._use(
            self.model if experiment == self.experiment else self.model.rebuilt(experiment), label, merge
        )

    def _use(self, model: Model, label: str, merge: bool) -> None:
        if model.experiment == self.experiment:
            self._can_merge &= merge
        elif self.model.continues_as(model):
            self._edit(Edit(self.update, label, model), merge)
        else:
            self._restart(model, label, merge)

    def set_values(
        self, indices: ArrayLike, values: ArrayLike, label: str = "", *, merge: bool = False
    ) -> None:
        """Overwrite weights, biases or units' positions. Before the first update, they become the start."""
        where, numbers = np.array(indices, np.int64, ndmin=1), np.array(values, np.float64, ndmin=1).ravel()
        model, count = self.model, self.model.unit_slice.stop
        if where.shape != numbers.shape or not ((where >= 0) & (where < count)).all():
            raise StudioError(f"Give one value for each index, and indices from 0 to {count - 1}.")
        if not (np.abs(numbers) < model.largest_value).all():
            raise StudioError(f"A weight must be a number smaller than {model.largest_value:g}.")
        if np.array_equal(self._timeline.state.values[where], numbers):
            self._can_merge &= merge
            return
        if self.update == 0:
            model = replace(model, hand_set=model.hand_set.updated(where, numbers))
        self._edit(Edit(self.update, label or "Edit weights", model, where, numbers), merge)

    def reset(self) -> None:
        """Start again from the same starting weights, with the settings as they are now."""
        if self._timeline.end:
            self._restart(self.model, "Reset", merge=False, values=self._timeline.checkpoints[0].state.values)
        else:
            self.cursor, self.stop = 0, None

    def new_weights(self) -> None:
        """Start again from another seed, on the same rows and split."""
        changes = {
            "seed": self.experiment.seed + 1,
            "data.seed": data_seed(self.experiment),
            "network.start": None,
        }
        if not isinstance(self.experiment.value("competitive.start"), str):
            changes["competitive.start"] = None
        self._restart(self.model.rebuilt(self.experiment.changed(changes)), "New weights", merge=False)

    def recover(self, progress: Progress = ignore_progress) -> None:
        """After divergence, rewind to where the run was at its best, and go on with a smaller rate."""
        if self.stop and (remedy := self.stop.remedy):
            history = self.history.before(self.update + 1)
            metric = "train_loss" if "training.learning_rate" in remedy else "quantization_error"
            self.seek(int(history.updates[history.lowest(metric)]), progress)
            self.change(remedy)

    def adopt(self, other: "Run", label: str) -> None:
        """Become a copy of another run, in a way that can be undone."""
        self._remember(label, merge=False)
        self.seal.follow(other.model)
        self._become(other)

    def replace_with(self, other: "Run", label: str) -> None:
        """`adopt`, for a run that is another piece of work, with a seal and breakpoints of its own."""
        self._remember(label, merge=False)
        self.seal.follow_opened(other.model, other.seal)
        self._become(other)
        self.identity, self.breakpoints, self.breakpoints_met = (
            other.identity,
            other.breakpoints,
            set(other.breakpoints_met),
        )

    def _become(self, other: "Run") -> None:
        self._timeline = Timeline(other.bookmark())
        self.cursor, self.stop, self.previous_history = other.cursor, other.stop, other.previous_history

    def reveal(self) -> None:
        """Show the held-out scores again, and count the look."""
        self.seal.reveal()

    def undo(self) -> None:
        self._swap(self._undos, self._redos)

    def redo(self) -> None:
        self._swap(self._redos, self._undos)

    def _edit(self, edit: Edit, merge: bool) -> None:
        merged = self._remember(edit.label, merge)
        if edit.model.experiment is not self.experiment:
            self.seal.follow(edit.model, counts=not merged)
        elif not merged:
            self.seal.count_look()
        if self._timeline.end > self.update:
            self.previous_history = self._timeline.history.curves_only()
        outdates_best = stopping.outdates_best(self.model, edit.model, edit.indices)
        self._timeline.edit(replace(edit, forgets_best=outdates_best))

    def _restart(self, model: Model, label: str, merge: bool, values: Floats | None = None) -> None:
        timeline = Timeline.start(model, values)  # first, since it may refuse
        merged = self._remember(label, merge)
        self.seal.follow(model, counts=not merged)
        ours, theirs = self.model.settings, model.settings
        if (ours.data.source, ours.training.loss) != (theirs.data.source, theirs.training.loss):
            self.previous_history = None
        elif self._timeline.end:
            self.previous_history = self._timeline.history.curves_only()
        self._timeline, self.cursor, self.breakpoints_met = timeline, 0, set()

    def _remember(self, label: str, merge: bool) -> bool:
        """Make the coming change one that can be undone. Returns whether it joined the last."""
        merged = merge and self._can_merge
        self._redos.clear()
        if not merged:
            self._undos.push(self._entry(label))
        self.stop, self._can_merge = None, True
        return merged

    def _entry(self, label: str) -> UndoEntry:
        return UndoEntry(
            label, self._timeline.undo_point(), self.cursor, self.previous_history, self.identity
        )

    def _swap(self, source: UndoStack, destination: UndoStack) -> None:
        if not source:
            return
        entry = source.pop()
        destination.push(self._entry(entry.label))
        self._timeline, self.cursor, self.previous_history = (
            Timeline(entry.bookmark),
            entry.cursor,
            entry.previous_history,
        )
        if entry.identity is self.identity:
            self.seal.follow(self.model)
        else:
            self.seal.follow_opened(self.model, Seal(self.model))
        self.identity, self.stop, self._can_merge = entry.identity, None, False

    # The way out

    def to_torch(self) -> "torch.nn.Sequential":
        """A float64 copy of the network that returns logits, in evaluation mode."""
        from simulator.model.pytorch import to_torch  # slow to import

        return to_torch(self.model.network, self.values)

    def predict(self, table: Any, **reading: Any) -> Sheet:
        """Predictions for a new table's rows, preprocessed as the training rows were."""
        return predict_table(self.snapshot(), table, **reading)

    def experiment_with_start(self) -> tuple[Experiment, bool]:
        """The experiment with the weights that were set by hand as its start, and whether it holds them all.

        Batch norm's γ and β have no setting, and a large network's weights are too many for a text file.
        """
        model, by_hand = self.model, self.model.hand_set
        if not by_hand or model.unit_slice.stop > MOST_GIVEN_WEIGHTS:
            return self.experiment, not by_hand
        values = model.starting_values()
        values[by_hand.indices] = by_hand.values
        experiment = model.experiment_starting_from(values)
        return experiment, np.array_equal(model.restored(experiment).starting_values(), values)

    def save(self, path: str | Path, progress: Progress = ignore_progress, *, private: bool = False) -> None:
        """Write a .bprun file. Only a `private` one, for nobody else, holds its table's full path."""
        saved = SavedRun(
            self.bookmark(),
            self.cursor,
            self.previous_history,
            self.breakpoints,
            self.breakpoints_met,
            self.stop,
            self.seal,
        )
        write_run(saved, Path(path), progress, private=private)

    @classmethod
    def open(cls, path: str | Path) -> Self:
        """Read a .bprun file."""
        saved = read_run(Path(path))
        run = cls(saved.bookmark)
        run.cursor, run.previous_history, run.stop, run.seal = (
            saved.cursor,
            saved.previous_history,
            saved.stop,
            saved.seal,
        )
        run.breakpoints, run.breakpoints_met = saved.breakpoints, saved.breakpoints_met
        return run


def _whole(name: str, count: int) -> int:
    if not isinstance(count, int | np.integer) or count < 0:
        raise StudioError(f"{name} cannot be {count!r}. It must be a whole number that is at least 0.")
    return int(count)
