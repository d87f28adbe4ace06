"""One plain sentence for what has just happened at the cursor."""

import numpy as np

from simulator.base.arrays import Floats
from simulator.base.wording import joined_with_and, number, sentence_case
from simulator.model.evaluation import classify, logits_and_outputs
from simulator.model.model import Model
from simulator.training.cursor import CursorPosition, Grain, Places
from simulator.training.outside_example import OutsideExample, row_name
from simulator.training.snapshot import Snapshot

_MOST_OUTPUTS = 3  # that one sentence names


def completed_grain(snapshot: Snapshot, grain: Grain) -> Grain:
    """`grain`, unless the cursor is partway through a step of that size: then only a neuron has been done."""
    return grain if snapshot.cursor in Places(snapshot.model).stops(grain) else "neuron"


def narrate(snapshot: Snapshot, slot: int, grain: Grain, outside: OutsideExample | None = None) -> str:
    """The sentence for the cursor's position, about the row in `slot` of the batch, or an `outside` one.

    `grain` is the size of the user's steps: it decides whether to tell of a unit, a layer or a whole phase.
    """
    cursor, trace = snapshot.place, snapshot.trace
    if outside and not outside.follows_cursor:
        dataset = snapshot.model.dataset
        own = outside.name if dataset.image_shape or dataset.sequence else "the point you clicked"
        return f"For {own}, {_response(snapshot, outside.x)}. Training is not disturbed."
    row = row_name(snapshot.model, snapshot.model.train.rows[trace.batch[slot]])
    rows = len(trace.batch)
    if cursor.phase == "ready":
        if outside:
            return f"{sentence_case(outside.name)} is {outside.standing}, so the next update does not use it."
        others = f" (one of {rows:,} in its batch)" if rows > 1 else ""
        done = f"Update {snapshot.update:,} is applied. " if snapshot.update else ""
        return f"{done}{sentence_case(row)}{others} comes next."
    grain = completed_grain(snapshot, grain)
    if cursor.reached("distances"):
        return _competitive(snapshot, cursor, slot, row, grain)
    from simulator.analysis.network_narration import narrate_network  # the inspector is slow to import

    if not outside:
        return narrate_network(snapshot, trace.workspace, slot, row, grain)
    sentence = narrate_network(snapshot, outside.workspace, 0, outside.name, grain)
    if cursor.phase == "update":
        return f"{sentence} {sentence_case(outside.name)} has no part in this."
    return sentence


def _response(snapshot: Snapshot, x: Floats) -> str:
    """What the model makes of a point `x`."""
    model = snapshot.model
    if model.architecture is None:
        turn = snapshot.trace.contest(0, x)
        if turn.winner is None:
            result = f"unit 1's response would be {number(turn.measures[0], 4)}"
        else:
            result = f"unit {turn.winner + 1} would win"
    else:
        both = logits_and_outputs(model, snapshot.values, x[None])
        outputs = both[1, 0]
        result = f"ŷ = {number(outputs.max(), 4)}"
        if len(outputs) > 1:
            result = f"the largest output is {result}"
        if len(outputs) > 1 and not model.dataset.classes:
            result = _several_outputs(model, outputs)
        elif model.dataset.classes:
            result += f", which means class {model.dataset.classes[classify(model, both)[0]]}"
        elif model.preprocessing.scales_targets:
            unscaled = model.preprocessing.targets_in_data_units(outputs)[0]
            result += f", or {number(unscaled, 4)} in the target's own units"
    return result


def _several_outputs(model: Model, outputs: Floats) -> str:
    """The first few outputs, in the targets' own units."""
    own = model.preprocessing.targets_in_data_units(outputs)
    named = [f"{name} = {number(each, 4)}" for name, each in zip(model.target_names, own, strict=True)]
    more = [f"{len(named) - _MOST_OUTPUTS:,} more"] if len(named) > _MOST_OUTPUTS else []
    return f"it predicts {joined_with_and([*named[:_MOST_OUTPUTS], *more])}"


def _competitive(snapshot: Snapshot, cursor: CursorPosition, slot: int, row: str, grain: Grain) -> str:
    """The sentence for a phase of the competitive layer. Hebb and Oja units have no winner."""
    turn = snapshot.trace.contest(slot)
    if cursor.unit is not None:
        if grain != "neuron" and len(turn.measures) > 1:
            what = "its response y = w·x to" if turn.winner is None else "its squared distance to"
            return f"Every competitive unit has measured {what} {row}."
        what = "response y = w·x to" if turn.winner is None else "squared distance to"
        return f"Unit {cursor.unit + 1}'s {what} {row} is {number(turn.measures[cursor.unit], 4)}."
    if turn.winner is None:
        return f"Each unit's weights turn towards {row}, in proportion to its response."
    winner = f"Unit {turn.winner + 1}"
    if cursor.phase == "winner":
        if snapshot.model.settings.value("competitive.frequency_sensitive"):
            return f"{winner} wins {row}: its squared distance × (wins + 1) is the least."
        return f"{winner} is the nearest to {row}, so it wins."
    others = "the others move less" if np.count_nonzero(turn.rates) > 1 else "the others stay"
    return f"{winner} moves η = {turn.rates[turn.winner]:.3g} of the way to {row}; {others}."
