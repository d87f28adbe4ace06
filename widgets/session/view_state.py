"""What a panel draws: a snapshot, with what the user has picked in it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from simulator.analysis.exercise import is_exercise
from simulator.data.split import Part
from simulator.layers.tape import INPUTS
from simulator.model.model import Model
from simulator.training.cursor import INSIDE_UPDATE, Grain
from simulator.training.outside_example import OutsideExample, cells_of_first_steps, find_row
from simulator.training.snapshot import Snapshot


@dataclass(frozen=True, slots=True)
class Selection:
    """What the user has picked, in all panels. At most one of `parameter`, `unit` and `competitor` is set."""

    row: int | None = None  # a place in the training rows, to follow
    probe: tuple[float, ...] | None = None  # inputs of the user's own; a prompt has only its own steps
    steps_probe: bool = False  # Step has been pressed since the probe was sent, and goes through it
    parameter: int | None = None  # an index into the values: the network's, or a competitive unit's weight
    unit: tuple[int, int] | None = None  # (layer, unit) of the network; layer −1 is the inputs
    competitor: int | None = None  # a unit of the competitive layer
    stop: int = -1  # which of its layer's stepping stops `unit` is in; −1 for the layer's outputs
    output: int = 0  # which of several targets the plots show; past the last, the first
    unseen_row: int | None = None  # in place of `row`: a validation or held-out row, by its place in the data
    concealed_by: frozenset[str] = frozenset()  # who is asking the user for numbers, such as "quiz"

    def carried(self, old: Model, new: Model) -> Self:
        """The selection without what would mean something else in the new model."""
        same_inputs = old.preprocessing.names == new.preprocessing.names and old.dataset is new.dataset
        kept = (
            self
            if same_inputs and len(old.train) == len(new.train)
            else replace(self, row=None, probe=None, unseen_row=None)
        )
        if is_exercise(old) and is_exercise(new):  # typing in an example makes new rows, and it stays chosen
            kept = replace(kept, row=self.row)
        if same_shape(old, new):
            return kept
        return replace(kept, parameter=None, unit=None, competitor=None, stop=-1)

    def within(self, model: Model) -> Self:
        """The selection without what a model lacks. A click can land on a picture of one just replaced."""
        if self == type(self)():  # every frame asks, and a long sequence has hundreds of groups
            return self
        inputs = len(model.preprocessing.names)
        sequence = model.dataset.sequence
        typed = len(self.probe or ())
        is_prompt = sequence is not None and sequence.predicts_symbols and 0 < typed < inputs
        widths = {(INPUTS, -1): inputs}  # by layer and stop
        for group in model.architecture.wiring.groups if model.architecture else ():
            size = cells_of_first_steps(group.outputs, typed) if is_prompt else group.size
            widths[group.layer, group.stop] = size
            widths[group.layer, -1] = size  # the layer's last group is the one that stays
        layer, unit = self.unit or (INPUTS, 0)
        exists = {
            "row": (self.row or 0) < len(model.train),
            "unseen_row": self.unseen_row is None or find_row(model, self.unseen_row) is not None,
            "probe": self.probe is None or typed == inputs or is_prompt,
            "parameter": (self.parameter or 0) < model.unit_slice.stop,
            "unit": unit < widths.get((layer, self.stop), 0),
            "competitor": self.competitor is None or self.competitor < model.unit_count,
        }
        gone: dict[str, Any] = {name: None for name, there in exists.items() if not there}
        return replace(self, **gone) if gone else self


def same_shape(one: Model, other: Model) -> bool:
    """Whether an index or a unit means the same in both."""
    return one.network_shape == other.network_shape and one.units_shape == other.units_shape


@dataclass(frozen=True, eq=False)
class ViewState:
    """All that one frame shows: a snapshot, the selection, and how the run is being played."""

    snapshot: Snapshot
    selection: Selection
    playing: bool
    grain: Grain  # of the steps that are being played, or else of the last one taken

    @property
    def model(self) -> Model:
        return self.snapshot.model

    @property
    def playing_fast(self) -> bool:
        """Whether it is playing by whole updates or epochs, too fast to read what happens inside one."""
        return self.playing and self.grain not in INSIDE_UPDATE

    @property
    def slot(self) -> int:
        """Where the followed row is in the pending batch."""
        return self.snapshot.trace.slot_of(self.selection.row)

    @property
    def row(self) -> int:
        """The followed row's place in the training rows: the chosen one, if it is in this batch."""
        return int(self.snapshot.trace.batch[self.slot])

    @property
    def shows_whole_pass(self) -> bool:
        """Whether activities show without being stepped to: before an update, unless a question is open."""
        if self.selection.probe:
            return not self._is_stepping_probe
        return not (self.snapshot.cursor or self.selection.concealed_by)

    @property
    def _is_stepping_probe(self) -> bool:
        return self.selection.steps_probe and self.snapshot.place.phase == "forward"

    @cached_property
    def outside(self) -> OutsideExample | None:
        """The chosen example, if it is not in the pending batch. It is then shown in place of `row`.

        Stepping through an exercise or a competitive layer is about the update, and keeps to the batch.
        """
        snapshot = self.snapshot
        if self.selection.probe:
            return OutsideExample.of_probe(snapshot, self.selection.probe, stepped=self._is_stepping_probe)
        if self.playing_fast or self.selection.row in snapshot.trace.batch:
            return None
        if snapshot.cursor and (is_exercise(self.model) or snapshot.place.reached("distances")):
            return None
        return self._chosen_row()

    @property
    def example(self) -> Part | None:
        """The row on show, of any part. A clicked point is none, and fast play has only a chosen one."""
        if shown := self.outside or (self._chosen_row() if self.playing_fast else None):
            return shown.row
        return None if self.playing_fast else self.model.train.take(np.array([self.row]))

    @property
    def held_example(self) -> Part | None:
        """`example`, but fast play with none chosen holds the first training row still, to be watched."""
        if self.playing_fast and not self.selection.probe:
            return self.example or self.model.train.take(np.array([0]))
        return self.example

    def _chosen_row(self) -> OutsideExample | None:
        selection = self.selection
        if selection.unseen_row is not None and (found := find_row(self.model, selection.unseen_row)):
            return OutsideExample.of_row(self.snapshot, *found)
        return None if selection.row is None else OutsideExample.of_row(self.snapshot, "train", selection.row)
