"""Changing a timeline in ways that can be undone: an edit at this update, a restart, or another run."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from simulator.base.arrays import Floats
from simulator.base.errors import StudioError
from simulator.model import transfer
from simulator.model.hand_set import Origin
from simulator.model.model import Model
from simulator.settings.experiment import Experiment
from simulator.training import stopping
from simulator.training.history import History
from simulator.training.player import Player
from simulator.training.seal import Seal
from simulator.training.timeline import Bookmark, Edit, Timeline
from simulator.training.undo import RunIdentity, UndoEntry, UndoStack


class Editor(Player):
    """A `Player` whose timeline can be changed. It keeps undo, the seal and the earlier curves in step.

    `merge` continues the last change, as a drag does, so that one undo takes both back.
    """

    def __init__(self, timeline: Timeline) -> None:
        super().__init__(timeline)
        self.previous_history: History | None = None  # the curves of the future or the run last dropped
        self.seal = Seal(self.model, beside=self._timeline.models_of_each_data)
        self.identity = RunIdentity()
        self.notation = self.experiment.notation  # as it is now; an experiment's is only where it starts
        self._undos = UndoStack()
        self._redos = UndoStack()
        self._can_merge = False  # the newest undo belongs to the change that was last asked for

    @property
    def experiment(self) -> Experiment:
        return self.model.experiment

    def set_values(
        self,
        indices: ArrayLike,
        values: ArrayLike,
        label: str = "",
        *,
        merge: bool = False,
        trained: bool = False,
    ) -> None:
        """Overwrite weights, biases or units' positions. Before the first update, they become the start.

        Weights that were `trained` may have seen any row, so no fit on another split starts from them.
        """
        where = np.array(indices, np.int64, ndmin=1)
        numbers = np.array(values, np.float64, ndmin=1).ravel()
        model = self.model
        count = model.unit_slice.stop
        if where.shape != numbers.shape or not ((where >= 0) & (where < count)).all():
            raise StudioError(f"Give one value for each index, and indices from 0 to {count - 1}.")
        if not (np.abs(numbers) < model.largest_value).all():
            raise StudioError(f"A weight must be a number smaller than {model.largest_value:g}.")
        if np.array_equal(self._timeline.state.values[where], numbers):
            self._leave_unchanged(merge)
            return
        if self.update == 0:
            origin = Origin.TRAINED if trained else Origin.TYPED
            model = replace(model, hand_set=model.hand_set.updated(where, numbers, origin))
        self._edit(Edit(self.update, label or "Edit weights", model, where, numbers), merge)

    def reset(self) -> None:
        """Start again from the same starting weights, with the settings as they are now."""
        if self._timeline.end:
            model = transfer.from_the_start(self.model)
            self._restart(model, "Reset", merge=False, values=self._timeline.checkpoints[0].state.values)
        else:
            self.cursor = 0
            self.stop = None

    def adopt(self, other: "Editor", label: str) -> None:
        """Become a copy of another run, in a way that can be undone."""
        self._push_undo(label, merge=False)
        self.seal.follow(other.model, beside=other._timeline.models_of_each_data)
        self._become(other)

    def replace_with(self, other: "Editor", label: str) -> None:
        """`adopt`, for a run that is another piece of work, with a seal and breakpoints of its own."""
        self._push_undo(label, merge=False)
        self.seal.follow_opened(other.model, other.seal, other._timeline.models_of_each_data)
        self._become(other)
        self.identity = other.identity
        self.notation = other.notation
        self.breakpoints = other.breakpoints
        self.breakpoints_met = set(other.breakpoints_met)

    def _become(self, other: "Editor") -> None:
        self._timeline = Timeline(other.bookmark())
        self.cursor = other.cursor
        self.stop = other.stop
        self.previous_history = other.previous_history

    def reveal(self) -> None:
        """Show the held-out scores again, and count the look."""
        self.seal.reveal()

    def undo(self) -> None:
        self._swap(self._undos, self._redos)

    def redo(self) -> None:
        self._swap(self._redos, self._undos)

    def _edit(self, edit: Edit, merge: bool) -> None:
        """Make an edit at this update. Any future that it drops stays as the previous history."""
        merged = self._push_undo(edit.label, merge)
        new_settings = edit.model.experiment is not self.experiment
        if self._timeline.end > self.update:
            self.previous_history = self._timeline.history.curves_only()
        outdates_best = stopping.outdates_best(self.model, edit.model, edit.indices)
        self._timeline.edit(replace(edit, forgets_best=outdates_best))
        if new_settings:
            self.seal.follow(self.model, counts=not merged, beside=self._timeline.models_of_each_data)
        elif not merged:
            self.seal.count_look()

    def _restate(self, model: Model, label: str, merge: bool) -> None:
        """Take a model that trains just as the present one does, as when "auto" is given its own value.

        That is no edit, so the future stays, and so does the reason for a stop.
        """
        stop = self.stop
        self._push_undo(label, merge)
        self._timeline = Timeline(_with_model_replaced(self.bookmark(), self.model, model))
        self.seal.follow(model, counts=False, beside=self._timeline.models_of_each_data)
        self.stop = stop

    def _leave_unchanged(self, merge: bool) -> None:
        """Note a change that changed nothing: if it began a drag, the rest must not join an older change."""
        if not merge:
            self._can_merge = False

    def _restart(self, model: Model, label: str, merge: bool, values: Floats | None = None) -> None:
        """Start a new timeline. The old curves stay for comparison, if they measure the same thing."""
        timeline = Timeline.start(model, values)  # first, since it may refuse
        merged = self._push_undo(label, merge)
        self.seal.follow(model, counts=not merged)
        ours, theirs = self.model.settings, model.settings
        if (ours.data.source, ours.training.loss) != (theirs.data.source, theirs.training.loss):
            self.previous_history = None
        elif self._timeline.end:
            self.previous_history = self._timeline.history.curves_only()
        self._timeline = timeline
        self.cursor = 0
        self.breakpoints_met = set()

    def _push_undo(self, label: str, merge: bool) -> bool:
        """Make the coming change one that can be undone. Returns whether it joined the last."""
        merged = merge and self._can_merge
        self._redos.clear()
        if not merged:
            self._undos.push(self._undo_entry(label))
        self.stop = None
        self._can_merge = True
        return merged

    def _undo_entry(self, label: str) -> UndoEntry:
        return UndoEntry(
            label,
            self._timeline.undo_point(),
            self.cursor,
            self.previous_history,
            self.identity,
            self.notation,
        )

    def _swap(self, source: UndoStack, destination: UndoStack) -> None:
        """Go to the newest entry of one stack, and leave the run as it is now on the other."""
        if not source:
            return
        entry = source.pop()
        destination.push(self._undo_entry(entry.label))
        self._timeline = Timeline(entry.bookmark)
        self.cursor = entry.cursor
        self.previous_history = entry.previous_history
        beside = self._timeline.models_of_each_data
        if entry.identity is self.identity:
            self.seal.follow(self.model, beside=beside)
        else:
            self.seal.follow_opened(self.model, Seal(self.model), beside)
            self.notation = entry.notation
        self.identity = entry.identity
        self.stop = None
        self._can_merge = False


def _with_model_replaced(bookmark: Bookmark, old: Model, new: Model) -> Bookmark:
    """The same timeline, with `new` in force wherever `old` was."""
    *checkpoints, here = (
        replace(each, model=new) if each.model is old else each
        for each in (*bookmark.checkpoints, bookmark.here)
    )
    edits = tuple(replace(each, model=new) if each.model is old else each for each in bookmark.edits)
    return replace(bookmark, checkpoints=tuple(checkpoints), edits=edits, here=here)
