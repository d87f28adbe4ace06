"""The sentence for a step inside a network's update: forward, loss, backward, or the changes."""

import numpy as np

from simulator.analysis.inspector.operations.mask import MaskWording
from simulator.analysis.inspector.reader import TapeReader
from simulator.analysis.inspector.worded_tape import WordedTape
from simulator.analysis.map_narration import narrate_cell, narrate_maps
from simulator.base.wording import joined_with_and, number, sentence_case
from simulator.layers.tape import MAPS
from simulator.layers.wiring import UnitGroup
from simulator.model.undefined_formulas import undefined_formula
from simulator.model.workspace import PassWorkspace
from simulator.settings.display_names import name_of
from simulator.training.cursor import Grain
from simulator.training.snapshot import Snapshot


def narrate_network(snapshot: Snapshot, workspace: PassWorkspace, slot: int, row: str, grain: Grain) -> str:
    """The sentence for one of the network's phases, about the `row` that is in `slot` of a pass."""
    cursor, trace, network = snapshot.place, snapshot.trace, snapshot.model.network
    layer = network.layers[-1 if cursor.layer is None else cursor.layer]
    group = network.wiring.group(layer.index, cursor.stop)
    if cursor.unit is not None and cursor.phase == "update":
        return _update(snapshot, group, cursor.unit, grain)
    if cursor.unit is not None and group.outputs.axes == MAPS and grain in ("neuron", "layer"):
        forward = cursor.phase == "forward"
        if not forward and not workspace.has_error(group.sums):
            return f"No weights come before {group.name.lower()}, so the error need not go back to it."
        if grain == "layer":
            return narrate_maps(group, forward=forward)
        return narrate_cell(workspace, slot, group, cursor.unit, None if forward else snapshot.notation.sign)
    tape = WordedTape(TapeReader(workspace, snapshot.values, slot, layer, notation=snapshot.notation))
    if cursor.unit is None:  # the loss, which belongs to no unit
        joined = "sum" if network.loss.sums_rows else "mean"
        of_batch = f"; the batch's {joined} is {number(trace.batch_loss, 4)}" if workspace.rows > 1 else ""
        reason = tape.loss.reason(row, snapshot.model.dataset.classes or snapshot.model.target_names)
        loss = workspace.plane(-1, "loss")[slot].sum()  # over any steps, each of which holds its share
        return f"{reason} ℓ = {number(loss, 4)}{of_batch}."
    if grain == "neuron" or (grain == "layer" and group.size == 1):
        return _one_unit(tape, cursor.phase == "forward", group, cursor.unit)
    if cursor.phase == "forward":
        if grain == "layer":
            applied = _listed(_done_to_the_sums(tape, group))
            return f"{group.name} has summed its weighted inputs, {group.sums.name}, and applied {applied}."
        return f"{sentence_case(row)} has gone forward through every layer, from its inputs to the output."
    if grain == "layer":
        return f"The error has come back to {group.name.lower()}: each unit's δ is its share of the blame."
    return "The error has gone back through every layer, so each weight now has its gradient."


def _done_to_the_sums(tape: WordedTape, group: UnitGroup) -> list[str]:
    """What lies between a group's sums and its outputs, such as batch norm and tanh."""
    wordings = tape.leading_to(group)
    after = wordings[wordings.index(tape.sources[group.sums]) + 1 :]
    return [each.title for each in after if each.title]


def _listed(titles: list[str]) -> str:
    return joined_with_and(titles or ["nothing more"])


def _one_unit(tape: WordedTape, forward: bool, group: UnitGroup, unit: int) -> str:
    """The sentence for one unit's forward or backward step."""
    reader = tape.reader
    sums, outputs = group.sums, group.outputs
    name = sentence_case(reader.unit_name(outputs, unit))
    is_output = outputs is reader.network.layers[-1].output
    z = f"{sums.name} = {number(reader.row(sums)[unit], 4)}"
    a = f"{'ŷ' if is_output else outputs.name} = {number(reader.row(outputs)[unit], 4)}"
    delta = f"δ = {number(reader.error_row(sums)[unit], 4)}"
    for mask in tape.leading_to(group):
        if isinstance(mask, MaskWording) and mask.out.shape == outputs.shape and (why := mask.why_off(unit)):
            why = "dropped for this row" if why == "dropped" else why
            return f"{name} is {why}, so " + (f"it passes on {a}." if forward else f"its error is {delta}.")
    if forward:
        applied = _done_to_the_sums(tape, group)
        if len(applied) > 1:  # the numbers come first, since a narrow card cuts a long sentence short
            return f"{name} sums its inputs to {z} and passes on {a}, after {_listed(applied)}."
        return f"{name} sums its inputs to {z}; after {_listed(applied)}, {a}."
    if is_output:
        moves = "rises" if reader.sign > 0 else "falls"
        return f"{name} has the error {delta}: how fast the loss {moves} with its {sums.name}."
    return f"{name} gathers the errors of the units it feeds, and its slope turns them into {delta}."


def _update(snapshot: Snapshot, group: UnitGroup, unit: int, grain: Grain) -> str:
    """The sentence for the update phase, with the largest change among the weights just passed."""
    network, trace = snapshot.model.network, snapshot.trace
    training = snapshot.model.settings.training
    if not trace.finite:
        return (
            undefined_formula(network, trace.workspace)
            or "This update would make the weights overflow, so it will not be applied."
        )
    if grain == "neuron":
        subject = f"The weights into {network.unit_name(group.layer, unit, group.stop)}"
        if group.outputs.axes == MAPS:
            subject = f"The weights of filter {unit + 1}"
        elif not group.is_vector:  # they serve every step
            subject = f"The weights into {group.name.lower()} unit {unit + 1}"
        change = trace.network_change[network.updated_with(group, unit)]
    elif grain == "layer":
        subject = f"The weights into {group.name.lower()}"
        change = trace.network_change[network.updated_with(group)]
    else:
        subject = "All the weights and biases" if training.learn_biases else "All the weights, but no biases,"
        change = trace.network_change[snapshot.model.parameter_slice]
    if not len(change):
        return f"{group.name} has no weights of its own."
    largest = number(change[np.abs(change).argmax()], 4, signed=True)
    optimizer = name_of(training.optimizer)
    if training.nesterov and training.momentum and training.optimizer in ("sgd", "momentum"):
        optimizer = "Nesterov momentum"
    if training.schedule != "constant":
        optimizer += f" at η = {trace.rate:.3g}"
    if not np.array_equal(trace.applied_gradient, trace.gradient):
        optimizer += ", clipped"
    return f"{subject} get their changes from {optimizer}; the largest is {largest}."
