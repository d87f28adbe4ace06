"""One experiment in progress: train, step, seek, edit."""

import math
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from simulator import cursor, evaluation, stopping
from simulator.arrays import Floats
from simulator.defaults import data_seed
from simulator.engine import NEVER
from simulator.errors import Progress, StudioError, unwatched
from simulator.experiment import Experiment
from simulator.history import History
from simulator.model import Model
from simulator.schema import plain, settings_of
from simulator.snapshot import Snapshot
from simulator.stopping import Breakpoint, Stop
from simulator.timeline import Bookmark, Edit, Timeline
from simulator.undo import Entry, Stacks

if TYPE_CHECKING:
    import torch

    from simulator.export import Sheet


class Run:
    """One thread uses a run at a time. Others get a `snapshot` or a `copy`."""

    def __init__(self, experiment: Experiment | Model | Bookmark) -> None:
        """Start an experiment, or resume a timeline."""
        if isinstance(experiment, Experiment):
            experiment = Model.build(experiment)
        self._timeline = Timeline.start(experiment) if isinstance(experiment, Model) else Timeline(experiment)
        self.cursor = 0  # into the places of the pending update
        self.stop: Stop | None = None  # why training last stopped by itself
        self.ghost: History | None = None
        self.sealed = False  # hides every held-out row and score from snapshots and metrics
        self.looks = 0
        self.breakpoints: tuple[Breakpoint, ...] = ()
        self.holding: set[Breakpoint] = set()  # those whose condition was true at the last check
        self._stacks = Stacks()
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
            ghost=self.ghost.without_held_out() if self.ghost and self.sealed else self.ghost,
            checkpoints=tuple(self._timeline.checkpoints),
            edits=self._timeline.edits,
            end=self._timeline.end,
            stop=self.stop,
            breakpoints=self.breakpoints,
            sealed=self.sealed,
            looks=self.looks,
            undo_label=self._stacks.undo_label,
            redo_label=self._stacks.redo_label,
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
        twin.cursor, twin.stop, twin.ghost = self.cursor, self.stop, self.ghost
        twin.watch_as(self)
        return twin

    def watch_as(self, other: "Run") -> None:
        """Take another run's seal and breakpoints."""
        self.sealed, self.looks = other.sealed, other.looks
        self.breakpoints, self.holding = other.breakpoints, set(other.holding)

    # Moving in time

    def train(self, epochs: int | None = None, progress: Progress = unwatched) -> None:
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
        progress: Progress = unwatched,
    ) -> None:
        """Train until an update, the start of an epoch, a time limit or a `stop`, whichever is first."""
        self._travel(update, epoch, progress, deadline=time.perf_counter() + seconds, watchful=True)

    def seek(self, update: int, progress: Progress = unwatched) -> None:
        """Go to any update, earlier or later. Only divergence stops it."""
        self._seek(_whole("update", update), NEVER, progress)

    def step(self, grain: str = "batch", progress: Progress = unwatched) -> None:
        """Go on by a neuron, a layer, a phase, a batch or an epoch."""
        size = cursor.checked(grain)
        if size == "epoch":
            self.advance(epoch=self.epoch + 1, progress=progress)
        elif size != "batch" and (later := [at for at in cursor.stops(self.model, size) if at > self.cursor]):
            self.cursor, self.stop = later[0], None
        else:
            self.advance(update=self.update + 1)

    def step_back(self, grain: str = "batch", progress: Progress = unwatched) -> None:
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
        self.holding = stopping.holding(self.breakpoints, self.model, self._timeline.state)

    def _travel(self, update: int, epoch: int, progress: Progress, deadline: float, watchful: bool) -> None:
        timeline, first, self.stop = self._timeline, self.update, None
        while self.update < update and self.epoch < epoch and not self.stop:
            began_in, state = self.epoch, timeline.state
            remaining = min(update - self.update, state.updates_until(self.model, epoch))
            progress((self.update - first) / (self.update - first + remaining))
            if watchful and self.breakpoints:
                remaining = min(remaining, state.updates_until(self.model, began_in + 1))
            self.cursor = 0
            if not timeline.advance(remaining):
                self.stop = stopping.divergence(self.model, timeline.state)
            elif watchful and state.best.restored_at == self.update:
                self.stop = stopping.early(self.model, state)
            elif watchful and self.breakpoints and self.epoch > began_in:
                before, self.holding = self.holding, stopping.holding(self.breakpoints, self.model, state)
                if crossed := [each for each in self.breakpoints if each in self.holding - before]:
                    self.stop = Stop("breakpoint", f"Paused at the breakpoint: {crossed[0]}.")
            if time.perf_counter() > deadline:
                break

    def set_breakpoints(self, breakpoints: Sequence[Breakpoint]) -> None:
        for each in set(breakpoints) - set(self.breakpoints):
            each.check(self.model, self._timeline.state)
        self.breakpoints = tuple(dict.fromkeys(breakpoints))
        self.holding &= set(breakpoints)

    # Changing it. `merge` continues the last change, as a drag does, so that one undo takes both back.

    def change(
        self,
        changes: Mapping[str, Any],
        label: str = "",
        *,
        merge: bool = False,
        progress: Progress = unwatched,
    ) -> None:
        """Set dotted keys. Live settings apply from this update on; any other starts the run again."""
        experiment = self.experiment.changed(changes)
        if experiment != self.experiment:
            model = self.model.rebuilt(experiment, progress)
            if not any(key.startswith(("network", "training")) for key in changes):
                model = model.with_objective_of(self.model)
            self._use(model, label or _describe(changes), merge)

    def change_to(self, experiment: Experiment, label: str, *, merge: bool = False) -> None:
        if experiment != self.experiment:
            self._use(self.model.rebuilt(experiment), label, merge)

    def _use(self, model: Model, label: str, merge: bool) -> None:
        if self.model.continues_as(model):
            self._edit(Edit(self.update, label, model), merge)
        else:
            self._restart(model, label, merge)

    def set_values(
        self, indices: ArrayLike, values: ArrayLike, label: str = "", *, merge: bool = False
    ) -> None:
        """Overwrite entries of the flat values: weights, biases or the units' positions."""
        where, numbers = np.array(indices, np.int64, ndmin=1), np.array(values, np.float64, ndmin=1).ravel()
        count, largest = self.model.unit_slice.stop, self.model.largest_value
        if where.shape != numbers.shape or not ((where >= 0) & (where < count)).all():
            raise StudioError(f"Give one value for each index, and indices from 0 to {count - 1}.")
        if not (np.abs(numbers) < largest).all():
            raise StudioError(f"A weight must be a number smaller than {largest:g}.")
        self._edit(Edit(self.update, label or "Edit weights", self.model, where, numbers), merge)

    def reset(self) -> None:
        """Start again from the same starting weights, with the settings as they are now."""
        self._restart(self.model, "Reset", merge=False, values=self._timeline.checkpoints[0].state.values)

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

    def recover(self, progress: Progress = unwatched) -> None:
        """After divergence, rewind to where the run was at its best, and go on with a smaller rate."""
        if self.stop and (remedy := self.stop.remedy):
            history = self.history.before(self.update + 1)
            metric = "train_loss" if "training.learning_rate" in remedy else "quantization_error"
            self.seek(int(history.updates[history.lowest(metric)]), progress)
            self.change(remedy)

    def adopt(self, other: "Run", label: str) -> None:
        """Become a copy of another run, in a way that can be undone."""
        self._remember(label, merge=False)
        self._count_look(other.experiment == self.experiment)
        self._timeline, self.cursor, self.stop = Timeline(other.bookmark()), other.cursor, other.stop
        self.ghost = other.ghost

    def reveal(self) -> None:
        """Show the held-out scores again, and count the look."""
        if self.sealed:
            self.sealed, self.looks = False, self.looks + 1

    def undo(self) -> None:
        self._swap(self._stacks.undos, self._stacks.redos)

    def redo(self) -> None:
        self._swap(self._stacks.redos, self._stacks.undos)

    def _edit(self, edit: Edit, merge: bool) -> None:
        self._remember(edit.label, merge)
        self._count_look(merge)
        if self._timeline.end > self.update:
            self.ghost = self._timeline.history.curves_only()
        self._timeline.edit(edit)

    def _restart(self, model: Model, label: str, merge: bool, values: Floats | None = None) -> None:
        timeline = Timeline.start(model, values)  # first, since it may refuse
        self._remember(label, merge)
        ours, theirs = self.model.settings, model.settings
        if ours.data.source != theirs.data.source:
            self.sealed, self.looks = False, 0
        elif model is not self.model:
            self._count_look(merge)
        if (ours.data.source, ours.training.loss) != (theirs.data.source, theirs.training.loss):
            self.ghost = None
        elif self._timeline.end:
            self.ghost = self._timeline.history.curves_only()
        self._timeline, self.cursor, self.holding = timeline, 0, set()

    def _count_look(self, same_model: bool) -> None:
        """Once the seal has been broken, each other model whose held-out score shows is another look."""
        self.looks += bool(self.looks and not self.sealed and not same_model)

    def _remember(self, label: str, merge: bool) -> None:
        self._stacks.redos.clear()
        if not (merge and self._stacks.undos):
            self._push(self._stacks.undos, label)
        self.stop = None

    def _push(self, stack: list[Entry], label: str) -> None:
        self._stacks.push(
            stack, Entry(label, self.bookmark(), self.cursor, self.ghost, self.sealed, self.looks)
        )

    def _swap(self, source: list[Entry], destination: list[Entry]) -> None:
        if source:
            entry = source.pop()
            self._push(destination, entry.label)
            experiment = entry.bookmark.here.model.experiment
            if experiment.data.source == self.experiment.data.source:
                self._count_look(experiment == self.experiment)
            else:  # a seal and its looks belong to their rows
                self.sealed, self.looks = entry.sealed, entry.looks
            self._timeline, self.cursor, self.ghost = Timeline(entry.bookmark), entry.cursor, entry.ghost
            self.stop = None

    # The way out

    def to_torch(self) -> "torch.nn.Sequential":
        """A float64 copy of the network that returns logits, in evaluation mode."""
        from simulator.pytorch import to_torch  # slow to import

        return to_torch(self.model.network, self.values)

    def predict(self, table: Any, **reading: Any) -> "Sheet":
        """Predictions for a new table's rows, preprocessed as the training rows were."""
        from simulator.export import predict_table

        return predict_table(self.snapshot(), table, **reading)

    def save(self, path: str | Path) -> None:
        from simulator.storage import save_run  # which imports this module

        save_run(self, Path(path))

    @staticmethod
    def open(path: str | Path) -> "Run":
        from simulator.storage import open_run

        return open_run(Path(path))


def _whole(name: str, count: int) -> int:
    if not isinstance(count, int | np.integer) or count < 0:
        raise StudioError(f"{name} cannot be {count!r}. It must be a whole number that is at least 0.")
    return int(count)


def _describe(changes: Mapping[str, Any]) -> str:
    known = settings_of(Experiment)
    return ", ".join(
        (known[key].title if key in known else key.capitalize())
        + (f" → {value}" if isinstance(plain(value), str | int | float) else "")
        for key, value in changes.items()
    )
