"""One experiment in progress: train, step, seek, edit."""

import copy
import math
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from simulator.base.arrays import Floats
from simulator.base.errors import Progress, StudioError, ignore_progress
from simulator.base.wording import sentences
from simulator.model import resizing, transfer
from simulator.model.changing import ChangedModel, changed_model, describe, lost_start
from simulator.model.defaults import data_seed
from simulator.model.hand_set import Origin
from simulator.model.kept_weights import with_kept_weights
from simulator.model.model import Model
from simulator.model.resizing import Resizing
from simulator.predictions import predict_table
from simulator.settings.experiment import OF_THE_SHAPE, Experiment
from simulator.storage.run_file import SavedRun, read_run, write_run
from simulator.storage.sheet import Sheet
from simulator.training.editor import Editor
from simulator.training.history import History
from simulator.training.snapshot import Snapshot
from simulator.training.timeline import Bookmark, Edit, Timeline
from simulator.training.warm_up import warm_up_for

if TYPE_CHECKING:
    import torch

MOST_GIVEN_WEIGHTS = 20_000  # in an experiment file


class Run(Editor):
    """An experiment being trained: an `Editor` that can also be read, given other settings and saved.

    One thread uses a run at a time. Others get a `snapshot` or a `copy`.
    """

    def __init__(self, experiment: Experiment | Model | Bookmark) -> None:
        """Start an experiment, or resume a timeline."""
        if isinstance(experiment, Experiment):
            experiment = Model.build(experiment)
        super().__init__(
            Timeline.start(experiment) if isinstance(experiment, Model) else Timeline(experiment)
        )

    # What it is now

    @property
    def sealed(self) -> bool:
        """Whether the held-out rows and scores are hidden."""
        return self.seal.sealed

    @property
    def looks(self) -> int:
        """How many models' held-out scores have shown since the seal was first broken."""
        return self.seal.looks

    @property
    def values(self) -> Floats:
        """A copy of the parameters, the running statistics and the competitive units, flat."""
        return self._timeline.state.values.copy()

    @property
    def parameters(self) -> Floats:
        """A flat copy of what learns: the network's parameters or, with no network, the units' positions."""
        return self._timeline.state.values[self.model.parameter_slice].copy()

    @property
    def x_train(self) -> NDArray[Any]:
        """The training rows as `to_torch` takes them: (rows, inputs), pictures or sequences."""
        x = self.model.train.x
        return self.model.network.as_twin_input(x) if self.model.architecture else x.copy()

    @property
    def y_train(self) -> NDArray[Any]:
        """Their targets: (rows,) class indices or scaled numbers, or (rows, outputs) or (rows, steps)."""
        return self.model.train.y.astype(np.int64 if self.model.dataset.classes else np.float64)

    @property
    def history(self) -> History:
        """The curves, to the end of the timeline."""
        return self.seal.visible_history(self._timeline.history)

    def metrics(self) -> dict[str, float]:
        """The loss and the scores now, on each part of the data that is not sealed."""
        return transfer.metrics_with_earlier(self.seal.visible_model(self.model), self._timeline.state.values)

    def snapshot(self, *, shared: bool = False) -> Snapshot:
        """This moment, frozen, for any thread to read. It holds nothing that is sealed.

        A `shared` one saves a large network's memory: its arrays are the run's own, so never write to them.
        """
        previous = self.previous_history
        return Snapshot(
            model=self.seal.visible_model(self.model),
            state=self._timeline.here().state if shared else self._timeline.state.copy(),
            cursor=self.cursor,
            history=self.history,
            previous_history=self.seal.visible_history(previous) if previous else None,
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
            notation=self.notation,
        )

    def copy(self) -> Self:
        """An independent run at the same place, with nothing to undo."""
        twin = type(self)(self.bookmark())
        twin._take_position_of(self)
        twin.breakpoints = self.breakpoints
        twin.previous_history = self.previous_history
        twin.seal = copy.copy(self.seal)
        twin.identity = self.identity
        twin.notation = self.notation
        return twin

    # Changing its settings

    def change(
        self,
        changes: Mapping[str, Any],
        label: str = "",
        *,
        merge: bool = False,
        progress: Progress = ignore_progress,
        keep_weights: bool | None = None,
    ) -> str:
        """Set dotted keys. Live settings apply from this update on; any other starts the run again.

        With one unit more or fewer and no other change, it starts from the weights as they are now.
        With `data.keep_weights` on, a change of data that keeps the shapes also applies from this update on.
        `keep_weights` says to keep what fits after any change of widths, or never to keep them.
        Returns a remark on what was kept and on any earlier choice that no longer fits, or else "".
        """
        of_notation = {key: value for key, value in changes.items() if key.partition(".")[0] == "notation"}
        others = {key: value for key, value in changes.items() if key not in of_notation}
        notation = Experiment(notation=self.notation).changed(of_notation).notation
        changed = changed_model(self.model, others, progress)
        warm_up_for(changed.model, progress)
        label = label or describe(others)
        resized = None
        if keep_weights is not False:
            resized = resizing.resizing_between(self.model, changed.model, others, asked=bool(keep_weights))
        if resized:
            remark = self._resize(changed, resized, label, merge)
        else:
            transfers = keep_weights is not False and transfer.asks_for_transfer(
                self.model, changed.model, set(others)
            )
            remark = sentences(
                *changed.lost.values(), self._use(changed.model, label, merge, transfers=transfers)
            )
        self.notation = notation
        return remark

    def change_to(self, experiment: Experiment, label: str, *, merge: bool = False) -> None:
        """`change`, for a whole experiment that has already been validated."""
        model = self.model if experiment == self.experiment else self.model.rebuilt(experiment)
        self._use(model, label, merge)

    def add_unit(self, layer: int) -> str:
        """Give a layer one more unit, and start again with every other weight as it is now.

        Hidden layers count from 0. For inline rows, −1 is the inputs, and the outputs follow the hidden ones.
        """
        return self._resize_by(resizing.adding_unit(self.model, layer), "Add a unit")

    def remove_unit(self, layer: int, unit: int = -1) -> str:
        """The reverse of `add_unit`, for any one of a layer's units: by default the last."""
        return self._resize_by(resizing.removing_unit(self.model, layer, unit), "Remove a unit")

    def add_layer(self, place: int, units: int | None = None, kind: str = "dense") -> str:
        """Insert a hidden layer, and keep the weights that still fit. `units` may count its filters."""
        return self._resize_by(resizing.adding_layer(self.model, place, units, kind), "Add a layer")

    def remove_layer(self, layer: int) -> str:
        """Take a hidden layer out, and keep the weights that still fit."""
        return self._resize_by(resizing.removing_layer(self.model, layer), "Remove a layer")

    def _resize_by(self, resized: Resizing, label: str) -> str:
        return self._resize(changed_model(self.model, resized.changes), resized, label, merge=False)

    def _resize(self, changed: ChangedModel, resized: Resizing, label: str, merge: bool) -> str:
        """Start a network of another size from the present weights. Returns a remark."""
        try:
            model = with_kept_weights(
                changed.model, self.model, self.values, resized, trained=self.update > 0
            )
        except StudioError as error:
            self._restart(changed.model, label, merge)
            return sentences(f"The weights could not be kept. {error}", *changed.lost.values())
        remarks = [remark for key, remark in changed.lost.items() if key not in OF_THE_SHAPE]
        if self.update:
            remarks.append("The other weights are kept as trained, and Reset returns to them.")
        self._restart(model, label, merge)
        return sentences(*remarks)

    def _use(self, model: Model, label: str, merge: bool, *, transfers: bool = False) -> str:
        """Go on with a model from this update if the change is live, or start again. Returns a remark."""
        old = self.model
        if model.experiment == self.experiment:
            self._leave_unchanged(merge)
        elif continued := old.continued_as(model):
            if old.trains_like(continued):
                self._restate(continued, label, merge)
            else:
                self._edit(Edit(self.update, label, continued), merge)
        elif transfers and (self.update or old.hand_set.count(Origin.TRAINED)):
            return self._transfer(model, label, merge)
        else:
            self._restart(model, label, merge)
            return lost_start(old, model)
        return ""

    def _transfer(self, model: Model, label: str, merge: bool) -> str:
        """Go on with the present weights on other data, or else start again. Returns a remark."""
        old = self.model
        epochs = self._timeline.state.epochs(old)
        passed_over = self.update > 0 and epochs == old.first_epoch  # nothing was trained on the present rows
        last = old.previous if passed_over and old.previous else old
        try:
            following = transfer.transferred(last, model, math.ceil(epochs))
        except StudioError as error:
            self._restart(model, label, merge)
            return f"The run starts again, since the weights cannot be kept. {error} Undo brings them back."
        self._edit(Edit(self.update, label, replace(following, hand_set=old.hand_set)), merge)
        return transfer.transfer_remark(following)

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
            self.seek(int(history.updates[history.lowest(metric, self.model.first_epoch)]), progress)
            self.change(remedy)

    # Using it elsewhere

    def to_torch(self) -> "torch.nn.Sequential":
        """A float64 copy of the network that returns logits, in evaluation mode."""
        from simulator.model.pytorch import to_torch  # PyTorch is slow to import

        return to_torch(self.model.network.twin, self.values)

    def predict(self, table: Any, **reading: Any) -> Sheet:
        """Predictions for a new table's rows, preprocessed as the training rows were."""
        return predict_table(self.snapshot(), table, **reading)

    def experiment_with_start(self) -> tuple[Experiment, bool]:
        """The experiment with the weights that were set by hand as its start, and whether it holds them all.

        Batch norm's γ and β have no setting, and a large network's weights are too many for a text file.
        Trained weights are left out, or the file would be cross-validated on rows that they have seen.
        """
        model = self.model
        by_hand = model.hand_set
        if not by_hand or by_hand.count(Origin.TRAINED) or model.unit_slice.stop > MOST_GIVEN_WEIGHTS:
            return self.experiment.model_copy(update={"notation": self.notation}), not by_hand
        values = by_hand.applied_to(model.starting_values())
        experiment = model.experiment_starting_from(values).model_copy(update={"notation": self.notation})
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
            self.notation,
        )
        write_run(saved, Path(path), progress, private=private)

    @classmethod
    def open(cls, path: str | Path) -> Self:
        """Read a .bprun file."""
        saved = read_run(Path(path))
        run = cls(saved.bookmark)
        run.cursor = saved.cursor
        run.stop = saved.stop
        run.breakpoints = saved.breakpoints
        run.breakpoints_met = saved.breakpoints_met
        run.previous_history = saved.previous_history
        run.seal = saved.seal
        run.notation = saved.notation
        return run
