"""A timeline's edits, states and curves as arrays. A state is a row of each array under "states"."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from simulator.model.hand_set import HandSet, Origin
from simulator.model.model import Model
from simulator.storage.archive import Archive, Arrays, ToWrite, require
from simulator.storage.description import RunDescription, StoredBest, StoredEdit
from simulator.training.compiled_loop import NEVER
from simulator.training.history import History
from simulator.training.state import Best, State
from simulator.training.timeline import Checkpoint, Edit

ORIGINS = "edits/origins"  # of the starting weights in their order, unless all were typed
_CLOCK_COUNTERS = 5  # the length of a state's clock


def pack_edits(edits: Sequence[Edit], models: Sequence[Model]) -> tuple[tuple[StoredEdit, ...], Arrays]:
    """The edits' descriptions, and their indices and values joined end to end."""
    index_of = {model: index for index, model in enumerate(models)}
    changes = tuple(
        StoredEdit(
            update=edit.update,
            label=edit.label,
            settings=index_of[edit.model],
            count=len(edit.indices),
            forgets_best=edit.forgets_best,
        )
        for edit in edits
    )
    arrays: Arrays = {
        "edits/indices": np.concatenate([np.zeros(0, np.int64), *(edit.indices for edit in edits)]),
        "edits/values": np.concatenate([np.zeros(0), *(edit.values for edit in edits)]),
    }
    if edits and (start := edits[-1].model.hand_set).without(Origin.TYPED):
        arrays[ORIGINS] = start.origins
    return changes, arrays


def unpack_edits(
    archive: Archive, description: RunDescription, models: Sequence[Model]
) -> tuple[Model, tuple[Edit, ...]]:
    """The first model and the edits. Their models know the weights that were set before the first update."""
    changes = description.edits
    require(description.start < len(models), "start")
    first = models[description.start]
    total = sum(change.count for change in changes)
    indices = archive.integers("edits/indices", total, below=first.unit_slice.stop)
    values = archive.finite("edits/values", total)
    updates = [*(change.update for change in changes), description.end]
    require(updates == sorted(updates) and all(change.settings < len(models) for change in changes), "edits")
    require((np.abs(values) < first.largest_value).all(), "edits")
    for before, after in pairwise([first, *(models[change.settings] for change in changes)]):
        require(_can_switch(before, after), "settings")
    at_start = sum(change.count for change in changes if change.update == 0)
    hand_set = HandSet().updated(indices[:at_start], values[:at_start])
    if description.kept_start:
        hand_set = replace(hand_set, origins=archive.integers(ORIGINS, len(hand_set), below=len(Origin)))
    models = [replace(model, hand_set=hand_set) for model in models]
    ends = np.cumsum([0, *(change.count for change in changes)])
    return models[description.start], tuple(
        Edit(
            change.update,
            change.label,
            models[change.settings],
            indices[own],
            values[own],
            change.forgets_best,
        )
        for change, own in zip(changes, map(slice, ends, ends[1:]), strict=True)
    )


def _can_switch(before: Model, after: Model) -> bool:
    """Whether one state suits both models: they differ in live settings, or in data of the same shapes."""
    if after.has_rows_of(before):
        return before.continues_as(after)
    shapes = [(each.network_shape, each.units_shape, each.unit_slice) for each in (before, after)]
    return after.previous is not None and shapes[0] == shapes[1]


def pack_states(checkpoints: Sequence[Checkpoint]) -> tuple[tuple[StoredBest, ...], ToWrite]:
    """Early stopping's record for each state, and arrays with a row for each."""
    states = [checkpoint.state for checkpoint in checkpoints]
    bests = {id(state.best.values): state.best.values for state in states if len(state.best.values)}
    row_of = {key: row for row, key in enumerate(bests)}  # many states share one best
    records = tuple(
        StoredBest(
            loss=best.loss if math.isfinite(best.loss) else None,
            epoch=best.epoch,
            values=row_of.get(id(best.values)),
            waited=best.waited,
            restored_at=best.restored_at,
        )
        for best in (state.best for state in states)
    )
    arrays: ToWrite = {
        f"states/{name}": [getattr(state, name) for state in states]
        for name in ("clock", "values", "previous", "velocity", "square", "wins")
    }
    arrays["states/edits"] = np.array([checkpoint.edits for checkpoint in checkpoints], np.int64)
    width = checkpoints[0].model.unit_slice.start
    arrays["states/best"] = np.array(list(bests.values())).reshape(len(bests), width)
    return records, arrays


def unpack_states(
    archive: Archive, description: RunDescription, first: Model, edits: Sequence[Edit]
) -> list[Checkpoint]:
    """The checkpoints, then the position."""
    count = len(description.records)
    width = first.unit_slice.stop
    parameters = first.architecture.parameter_count if first.architecture else 0
    clocks = archive.integers("states/clock", count, _CLOCK_COUNTERS, below=NEVER)
    values = archive.floats("states/values", count, width)
    previous = archive.floats("states/previous", count, width)
    velocity = archive.floats("states/velocity", count, parameters)
    square = archive.floats("states/square", count, parameters)
    wins = archive.integers("states/wins", count, first.unit_count, below=NEVER)
    bests = archive.floats("states/best", None, first.unit_slice.start)
    for learned in (values, previous, bests):
        for where in (first.parameter_slice, first.unit_slice):
            require((np.abs(learned[:, where]) < first.largest_value).all(), "weights")
    shared = list(bests)  # one object for each row, so that states go on sharing it
    applied = archive.integers("states/edits", count, below=len(edits) + 1).tolist()
    bounds = [0, *(edit.update for edit in edits), description.end]
    checkpoints = []
    for at, (record, done) in enumerate(zip(description.records, applied, strict=True)):
        require(record.values is None or record.values < len(shared), "best weights")
        best = Best(
            math.inf if record.loss is None else record.loss,
            record.epoch,
            np.zeros(0) if record.values is None else shared[record.values],
            record.waited,
            record.restored_at,
        )
        state = State(clocks[at], values[at], previous[at], velocity[at], square[at], wins[at], best)
        model = edits[done - 1].model if done else first
        require(bounds[done] <= state.update <= bounds[done + 1] and state.offset < len(model.train), "clock")
        require(model.first_epoch <= state.epoch, "clock")
        require(max(state.epoch, state.optimizer_steps) <= state.update, "clock")
        checkpoints.append(Checkpoint(model, state, done))
    times = np.array([(each.state.update, each.state.epoch) for each in checkpoints[:-1]])
    require(not checkpoints[0].state.clock.any() and (np.diff(times, axis=0) >= 0).all(), "checkpoints")
    return checkpoints


def pack_history(name: str, history: History) -> Arrays:
    """A history's arrays, in the folder `name` of the archive."""
    curves = np.array(list(history.metrics.values())).reshape(len(history.metrics), len(history.updates))
    return {
        f"{name}/updates": history.updates,
        f"{name}/epochs": history.epochs,
        f"{name}/metrics": curves,
        f"{name}/samples": np.stack(history.samples),
    }


def unpack_history(archive: Archive, name: str, metrics: Sequence[str], width: int | None) -> History:
    """The history under `name`. `width` counts its values; None allows a network of any size."""
    updates = archive.integers(f"{name}/updates", None, below=NEVER)
    epochs = archive.finite(f"{name}/epochs", len(updates))
    curves = archive.floats(f"{name}/metrics", len(metrics), len(updates))
    samples = archive.floats(f"{name}/samples", None, None if width is None else 2 + width)
    require(len(updates) and updates[0] == 0 and (np.diff(updates) >= 0).all() and epochs.min() >= 0, name)
    # A sample is an update and an epoch, followed by the values.
    require(len(samples) and samples.shape[1] > 2 and samples[0, 0] == 0, name)
    require(((samples[:, :2] >= 0) & (samples[:, :2] < NEVER)).all(), name)
    return History(updates, epochs, dict(zip(metrics, curves, strict=True)), tuple(samples))
