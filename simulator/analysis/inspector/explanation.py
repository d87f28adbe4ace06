"""Every step that concerns a weight or a unit, and what to explain when nothing is selected."""

from dataclasses import dataclass, replace

import numpy as np

from simulator.analysis.inspector import derivations
from simulator.analysis.inspector.arithmetic import Stage, Step, Subject, Term
from simulator.analysis.inspector.chain_rule import batch_loss_step, batch_step, error_chain, gradient_steps
from simulator.analysis.inspector.competition import competition_steps
from simulator.analysis.inspector.matrix_form import matrix_steps
from simulator.analysis.inspector.operations.affine import AffineWording, weight_index
from simulator.analysis.inspector.operations.wording import Wording
from simulator.analysis.inspector.reader import TapeReader
from simulator.analysis.inspector.update import update_steps
from simulator.analysis.inspector.worded_tape import WordedTape
from simulator.base.arrays import Integers
from simulator.base.wording import sentence_case
from simulator.layers.tape import INPUTS
from simulator.layers.wiring import UnitGroup
from simulator.model.architecture import Parameter
from simulator.training.cursor import CursorPosition, Phase
from simulator.training.outside_example import OutsideExample
from simulator.training.snapshot import Snapshot

_STAGES_OF_PHASE: dict[Phase, tuple[Stage, ...]] = {
    "forward": ("forward",),
    "loss": ("loss",),
    "backward": ("backward",),
    "update": ("update",),
    "distances": ("distance", "response"),
    "winner": ("winner",),
    "move": ("move",),
}


@dataclass(frozen=True, eq=False)
class Explanation:
    """All the steps for one subject and one row, in the order in which they are computed."""

    subject: Subject
    title: str
    index: int  # in the values: the weight whose update is shown
    steps: tuple[Step, ...]
    key_steps: dict[Stage, int]  # for each stage, the position of the step that best stands for it
    slot: int = 0  # the followed row's place in the batch

    def steps_of(self, stage: Stage) -> list[int]:
        """The positions of a stage's steps."""
        return [position for position, step in enumerate(self.steps) if step.stage == stage]

    def step_for(self, phase: Phase) -> int:
        """The position of the key step for a phase of the cursor; failing that, of the gradient or move."""
        stages: tuple[Stage, ...] = (*_STAGES_OF_PHASE.get(phase, ()), "backward", "move", *self.key_steps)
        return next(self.key_steps[each] for each in stages if each in self.key_steps)


def subject_at(
    snapshot: Snapshot, slot: int, cursor: CursorPosition, outside: OutsideExample | None = None
) -> Subject:
    """What to explain when nothing is selected: whatever the cursor is on.

    Between updates, that is the last hidden layer's weight with the largest gradient for this row.
    """
    model, trace = snapshot.model, snapshot.trace
    if model.architecture is None or cursor.reached("distances"):
        if cursor.unit is not None:
            return Subject(competitor=cursor.unit)
        return Subject(competitor=trace.contest(slot, outside.x if outside else None).winner or 0)
    layers = model.network.layers
    output = layers[-1]
    workspace, slot = (outside.workspace, 0) if outside else (trace.workspace, slot)
    if outside and outside.row is None:
        return Subject(unit=(output.index, int(workspace.value(output.sums).argmax())))
    if cursor.phase == "loss":
        return Subject(unit=(output.index, int(workspace.plane(-1, "t")[slot].argmax())))
    if cursor.layer is None or cursor.unit is None:
        tape = WordedTape(TapeReader(workspace, snapshot.values, slot, output))
        sums_in_order = [each for each in tape.sources.values() if isinstance(each, AffineWording)]
        affine = sums_in_order[-2:][0]  # the one before the output's, if there is one
        unit = int(np.abs(tape.reader.error_row(affine.out)).argmax())
        return Subject(parameter=affine.weight_of_largest_input(unit))
    group = model.network.wiring.group(cursor.layer, cursor.stop)
    if cursor.phase == "update" and len(indices := weights_into(group, cursor.unit)):
        return Subject(parameter=int(indices[np.abs(trace.network_change[indices]).argmax()]))
    return Subject(unit=(group.layer, cursor.unit), stop=-1 if group.is_last else group.stop)


def weights_into(group: UnitGroup, unit: int | None = None) -> Integers:
    """The indices of the weights into one of a group's units, or into all of them."""
    indices = [np.zeros(0, np.int64)]
    for block in dict.fromkeys(each.blocks["weights"] for each in group.own("affine")):
        places = np.arange(block.place.start, block.place.stop).reshape(block.shape)
        indices.append(places.ravel() if unit is None else places[:, unit])
    return np.concatenate(indices)


@np.errstate(all="ignore")  # a run that is diverging is explained too
def explain(
    snapshot: Snapshot,
    subject: Subject,
    slot: int = 0,
    most_terms: int = 3,
    outside: OutsideExample | None = None,
) -> Explanation:
    """Work through a weight's or a unit's arithmetic for the row in `slot` of the pending batch.

    An `outside` example takes the place of that row. If it has no target, it only goes forward.
    Sums of more than `most_terms` are abridged.
    """
    model = snapshot.model
    row = f"row {model.train.rows[snapshot.trace.batch[slot]] + 1}"
    if outside:
        row = outside.name if outside.row is None else f"{outside.name}, {outside.standing}"
    competes = subject.competitor is not None or (subject.parameter or 0) >= model.unit_slice.start
    find_steps = _competitor_steps if competes else _network_steps
    name, index, steps = find_steps(snapshot, subject, slot, most_terms, outside)
    # A stage's key step is its last, but for these two, where it is the first.
    key_steps = {step.stage: position for position, step in enumerate(steps)}
    for stage in key_steps.keys() & {"forward", "matrices"}:
        key_steps[stage] = [step.stage for step in steps].index(stage)
    if "move" in key_steps and snapshot.trace.finite:
        key_steps["move"] -= 1  # the change, and not the new weight
    if snapshot.notation.sign < 0:
        steps = [_with_a_note_on_the_sign(step) for step in steps]
    if subject.unit and subject.unit[0] != INPUTS and "backward" in key_steps:  # for a unit, it is its δ
        layer = model.network.layers[subject.unit[0]]
        reader = TapeReader(snapshot.trace.workspace, snapshot.values, slot, layer)
        delta = reader.error(layer.stops[subject.stop].sums, subject.unit[1])
        key_steps["backward"] = [step.result.symbol for step in steps].index(delta.symbol)
    if subject.parameter is None:
        name = sentence_case(name)
    return Explanation(subject, f"{name} · {row}", index, tuple(steps), key_steps, slot)


def _with_a_note_on_the_sign(step: Step) -> Step:
    """The step, whose derivation now says so if its result is minus the derivative that is derived."""
    if step.why and isinstance(step.result, Term) and step.result.partial.startswith("-"):
        return replace(step, why=replace(step.why, text=f"{step.why.text} {derivations.OPPOSITE_SIGN}"))
    return step


def _network_steps(
    snapshot: Snapshot, subject: Subject, slot: int, most_terms: int, outside: OutsideExample | None
) -> tuple[str, int, list[Step]]:
    """For a subject in the network: its name, the index of the parameter to follow, and the steps."""
    trace, network = snapshot.trace, snapshot.model.network
    workspace, slot = (outside.workspace, 0) if outside else (trace.workspace, slot)

    parameter: Parameter | None
    if subject.unit and subject.unit[0] != INPUTS:
        layer, unit = network.layers[subject.unit[0]], subject.unit[1]
        tape = WordedTape(TapeReader(workspace, snapshot.values, slot, layer, most_terms, snapshot.notation))
        group = network.wiring.group(layer.index, subject.stop)
        sums = group.sums
        wordings = _alike(tape.leading_to(group), tape.sources[sums])
        followed = tape.sources[sums].leading_parameter(unit)
        parameter = None if followed is None else network.parameter(followed)
        name = network.unit_name(layer.index, unit, subject.stop)
    else:
        index = _weight_from_input(snapshot, subject.unit[1]) if subject.unit else subject.parameter or 0
        parameter = network.parameter(index)
        layer, unit = network.layers[parameter.layer], parameter.unit
        tape = WordedTape(TapeReader(workspace, snapshot.values, slot, layer, most_terms, snapshot.notation))
        uses = [wording for wording, _ in tape.uses_of(parameter.block)]
        sums = uses[0].out
        parts = (tape.leading_to(group) for group in network.wiring.groups)
        wordings = _alike([each for part in parts if set(part) & set(uses) for each in part], uses[0])
        name = network.parameter_name(index)

    index = parameter.index if parameter else 0
    steps = [step for wording in wordings for step in wording.forward(unit)]
    if outside and outside.row is None:
        return name, index, steps
    steps += tape.loss.forward(0)
    steps += gradient_steps(tape, parameter) if parameter else error_chain(tape, sums, unit).steps
    if outside:  # the update is the batch's all the same, and claims are checked against the batch
        steps = [replace(step, claim=None) for step in steps]
        of_batch = WordedTape(replace(tape.reader, workspace=trace.workspace))
        return name, index, [*steps, *(update_steps(of_batch, trace, parameter) if parameter else ())]
    if parameter:
        if len(trace.batch) > 1:
            steps.append(batch_loss_step(tape, trace))
        steps.append(batch_step(tape, trace, parameter))
        steps += update_steps(tape, trace, parameter)
    return name, index, steps + matrix_steps(tape, wordings, trace.gradient, unit, parameter)


def _alike(wordings: list[Wording], like: Wording) -> list[Wording]:
    """The operations whose results have the same units as one of them, so that a unit can be followed."""
    return [each for each in wordings if each.out.shape == like.out.shape]


def _weight_from_input(snapshot: Snapshot, source: int) -> int:
    """The index of the parameter to follow for an input: its outgoing weight with the largest gradient."""
    weights = next(block for block in snapshot.model.network.blocks if block.kind == "weights")
    return weight_index(weights, source, int(np.abs(weights.of(snapshot.trace.gradient)[source]).argmax()))


def _competitor_steps(
    snapshot: Snapshot, subject: Subject, slot: int, most_terms: int, outside: OutsideExample | None
) -> tuple[str, int, list[Step]]:
    """For a competitive unit or its weight: its name, the index of the weight to follow, and the steps."""
    model = snapshot.model
    turn = snapshot.trace.contest(slot, outside.x if outside else None)
    first = model.unit_slice.start
    inputs = len(turn.x)
    if subject.competitor is None:
        unit, source = divmod((subject.parameter or 0) - first, inputs)
    else:
        unit = subject.competitor
        source = int(np.abs(turn.after[unit] - turn.before[unit]).argmax())
    index = first + unit * inputs + source
    name = model.value_name(index) if subject.competitor is None else f"competitive unit {unit + 1}"
    steps = competition_steps(snapshot.trace, turn, 0 if outside else slot, unit, source, most_terms)
    return name, index, [step for step in steps if outside is None or step.stage != "move"]
