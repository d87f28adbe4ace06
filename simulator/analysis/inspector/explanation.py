"""Every step that concerns a weight or a unit, and what to explain when nothing is selected."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from simulator.analysis.inspector import derivations
from simulator.analysis.inspector.arithmetic import Stage, Step, Subject, Term
from simulator.analysis.inspector.chain_rule import (
    batch_loss_step,
    batch_step,
    error_chain,
    forward_steps,
    gradient_steps,
    share_step,
)
from simulator.analysis.inspector.competition import competition_steps
from simulator.analysis.inspector.matrix_form import matrix_steps
from simulator.analysis.inspector.operations.affine import AffineWording, weight_index
from simulator.analysis.inspector.operations.wording import Wording
from simulator.analysis.inspector.parameter_uses import ParameterUses
from simulator.analysis.inspector.reader import TapeReader
from simulator.analysis.inspector.tape_index import TensorCell, is_plain
from simulator.analysis.inspector.td_target import target_steps
from simulator.analysis.inspector.update import update_steps
from simulator.analysis.inspector.worded_tape import WordedTape
from simulator.base.arrays import Floats
from simulator.base.wording import sentence_case
from simulator.layers.tape import INPUTS, MAPS, SEQUENCE, STEP_PAIRS, SYMBOLS, Tensor
from simulator.layers.wiring import UnitGroup
from simulator.model.architecture import Architecture, Parameter
from simulator.model.workspace import PassWorkspace
from simulator.training.cursor import CursorPosition, Phase
from simulator.training.outside_example import OutsideExample, row_name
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
    index: int | None  # in the values: the weight whose update is shown. A pooled cell, for one, has none
    steps: tuple[Step, ...]
    key_steps: dict[Stage, int]  # for each stage, the position of the step that best stands for it
    slot: int = 0  # the followed row's place in the batch
    cell: TensorCell | None = None  # the output of a group that its forward steps arrive at
    of_a_cell: bool = False  # it is about that cell, and the parameter is only followed
    # Where a cell's steps go on to a shared parameter: the position of the first, and their own title.
    followed: tuple[int, str] | None = None

    def title_at(self, position: int) -> str:
        """What the step at a position is about."""
        return self.followed[1] if self.followed and position >= self.followed[0] else self.title

    def steps_of(self, stage: Stage) -> list[int]:
        """The positions of a stage's steps."""
        return [position for position, step in enumerate(self.steps) if step.stage == stage]

    def step_for(self, phase: Phase) -> int:
        """The position of the key step for a phase of the cursor; failing that, of the gradient or move.

        Between updates, a cell of a map or a sequence first shows how its number comes about.
        """
        if phase == "ready" and self.of_a_cell and self.cell and not is_plain(self.cell[0]):
            phase = "forward"
        stages: tuple[Stage, ...] = (*_STAGES_OF_PHASE.get(phase, ()), "backward", "move", *self.key_steps)
        return next(self.key_steps[each] for each in stages if each in self.key_steps)


@dataclass(eq=False)
class _Working:
    """An explanation as it is put together."""

    name: str
    index: int | None
    steps: list[Step]
    cell: TensorCell | None = None
    of_a_cell: bool = False
    followed_from: int | None = None
    key_steps: dict[Stage, int] = field(default_factory=dict)

    def add_key(self, steps: Sequence[Step]) -> None:
        """Add steps, the last of which is to stand for its stage."""
        self.steps += steps
        if steps:
            self.key_steps[steps[-1].stage] = len(self.steps) - 1


def subject_at(
    snapshot: Snapshot,
    slot: int,
    cursor: CursorPosition,
    outside: OutsideExample | None = None,
    *,
    whole_layer: bool = False,
) -> Subject:
    """What to explain when nothing is selected: whatever the cursor is on.

    Between updates, that is the last hidden layer's weight with the largest gradient for this row; or, on
    maps and sequences, an early one with the largest for the batch. With `whole_layer`, the cursor has
    passed a layer in one step, and is only by chance on its last cell.
    """
    model, trace = snapshot.model, snapshot.trace
    if model.architecture is None or cursor.reached("distances"):
        if cursor.unit is not None:
            return Subject(competitor=cursor.unit)
        return Subject(competitor=trace.contest(slot, outside.x if outside else None).winner or 0)
    layers = model.network.layers
    output = layers[-1]
    workspace, slot = (outside.workspace, 0) if outside else (trace.workspace, slot)
    if outside and not outside.follows_cursor:
        sums = workspace.value(output.sums).ravel()[: outside.given_cells(output.sums)]
        last_step = len(sums) - output.units
        return Subject(unit=(output.index, last_step + int(sums[last_step:].argmax())))
    if cursor.phase == "loss":
        step = _worst_step(workspace, slot)
        targets = workspace.plane(-1, "t")[slot].reshape(-1, output.units)[step]
        return Subject(unit=(output.index, step * output.units + int(targets.argmax())))
    if cursor.layer is None or cursor.unit is None:
        if not model.network.is_flat:
            return Subject(parameter=_steepest_weight(model.network, trace.gradient))
        tape = WordedTape(TapeReader(workspace, snapshot.values, slot, output))
        sums_in_order = [each for each in tape.sources.values() if isinstance(each, AffineWording)]
        affine = sums_in_order[-2:][0]  # the one before the output's, if there is one
        most_wrong = int(np.abs(tape.reader.error_row(affine.out)).argmax())
        return Subject(parameter=affine.weight_of_largest_input(most_wrong))
    group = model.network.wiring.group(cursor.layer, cursor.stop)
    unit = None if whole_layer and not is_plain(group.outputs) else cursor.unit
    if cursor.phase == "update" and len(indices := model.network.updated_with(group, unit)):
        return Subject(parameter=int(indices[np.abs(trace.network_change[indices]).argmax()]))
    if unit is None:
        tape = WordedTape(TapeReader(workspace, snapshot.values, slot, layers[group.layer]))
        given = outside.given_cells(group.outputs) if outside else group.size
        return _strongest(tape, group, given, backward=cursor.phase == "backward")
    return Subject.of_cell(group, unit)


def _strongest(tape: WordedTape, group: UnitGroup, given: int, *, backward: bool) -> Subject:
    """Of a group's first `given` cells, the one with the largest output or error.

    Going back through filters, it is a weight of that cell.
    """
    reader = tape.reader
    by_error = backward and reader.workspace.has_error(group.sums)
    numbers = reader.error_row(group.sums) if by_error else reader.row(group.outputs)
    cell = int(np.abs(numbers[:given]).argmax())
    if by_error and group.sums.axes == MAPS:
        parameter = _parameter_to_follow(reader.network, tape.leading_to_cell(group.sums, cell))
        if parameter:
            return Subject(parameter=parameter.index)
    return Subject.of_cell(group, cell)


def _worst_step(workspace: PassWorkspace, slot: int) -> int:
    """The step with the largest loss; 0 where the row has one target."""
    return int(workspace.plane(-1, "loss")[slot].argmax())


def _steepest_weight(network: Architecture, gradient: Floats) -> int:
    """The index of the weight with the largest gradient, in the first block that every row uses whole.

    A weight that belongs to a symbol has no gradient for the rows that lack the symbol.
    """
    operations = network.tape.operations
    one_hots = {each.out for each in operations if each.kind == "encode"}
    of_symbols = {
        block
        for each in operations
        for block in each.blocks.values()
        if each.kind == "lookup" or each.inputs.get("x") in one_hots
    }
    blocks = [each.weights for each in network.matrices]
    weights = next((each for each in blocks if each not in of_symbols), blocks[0])
    return weights.start + int(np.abs(weights.of(gradient)).argmax())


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
    row = row_name(model, model.train.rows[snapshot.trace.batch[slot]])
    if outside:
        row = outside.name
        if outside.row is not None and outside.row.rows[0] not in model.train.rows[snapshot.trace.batch]:
            row += f", {outside.standing}"
    competes = subject.competitor is not None or (subject.parameter or 0) >= model.unit_slice.start
    find_steps = _competitor_steps if competes else _network_steps
    found = find_steps(snapshot, subject, slot, most_terms, outside)
    name, steps = found.name, found.steps
    if outside and found.cell and found.cell[1] >= outside.given_cells(found.cell[0]):
        row = f"the padding after {row}"  # a parameter that none of its own steps uses
    # Unless another was chosen, a stage's key step is its last; for these two, its first.
    key_steps = {step.stage: position for position, step in enumerate(steps)}
    for stage in key_steps.keys() & {"forward", "matrices"}:
        key_steps[stage] = [step.stage for step in steps].index(stage)
    key_steps |= found.key_steps
    if "move" in key_steps and snapshot.trace.finite:
        key_steps["move"] -= 1  # the change, and not the new weight
    if snapshot.notation.sign < 0:
        steps = [_with_a_note_on_the_sign(step) for step in steps]
    if subject.parameter is None:
        name = sentence_case(name)
    followed = None
    if found.followed_from is not None and found.index is not None:
        followed = found.followed_from, f"{model.value_name(found.index)} · {row}"
    title = f"{name} · {row}"
    return Explanation(
        subject, title, found.index, tuple(steps), key_steps, slot, found.cell, found.of_a_cell, followed
    )


def _with_a_note_on_the_sign(step: Step) -> Step:
    """The step, whose derivation now says so if its result is minus the derivative that is derived."""
    if step.why and isinstance(step.result, Term) and step.result.partial.startswith("-"):
        return replace(step, why=replace(step.why, text=f"{step.why.text} {derivations.OPPOSITE_SIGN}"))
    return step


def _network_steps(
    snapshot: Snapshot, subject: Subject, slot: int, most_terms: int, outside: OutsideExample | None
) -> _Working:
    """The steps for a cell or a parameter of the network."""
    trace, network = snapshot.trace, snapshot.model.network
    workspace, slot = (outside.workspace, 0) if outside else (trace.workspace, slot)
    if subject.unit and subject.unit[0] == INPUTS:
        subject = _fed_by_input(
            network, trace.gradient, workspace.value(network.tape.x)[slot], subject.unit[1]
        )
    parameter = None if subject.unit else network.parameter(subject.parameter or 0)
    layer_index, cell = subject.unit or (network.parameter(subject.parameter or 0).layer, 0)
    layer = network.layers[layer_index]
    tape = WordedTape(TapeReader(workspace, snapshot.values, slot, layer, most_terms, snapshot.notation))

    # `end` is the output to work out, and `sums` the number whose error is its δ.
    if parameter:
        name, use = network.parameter_name(parameter.index), _largest_use(tape, parameter, outside)
        sums, end = tape.reader.index.whole_sum(use[0].out, use[2]), tape.end_of(use[0].out, use[2])
    else:
        group = network.wiring.group(layer.index, subject.stop)
        end = tape.reader.index.named(group.outputs, cell)
        group = tape.reader.index.group_of(end[0]) or group  # a layer's joined states are those of its steps
        name, sums = network.unit_name(layer.index, end[1], group.stop), (group.sums, end[1])
    tape = WordedTape(replace(tape.reader, step=end[0].step))
    leading = tape.leading_to_cell(*end)
    source, source_cell = tape.source_of(*sums)
    if parameter is None:
        parameter = _parameter_to_follow(network, leading[: leading.index((source, source_cell)) + 1])

    found = _Working(
        name, parameter.index if parameter else None, forward_steps(tape, *end), end, bool(subject.unit)
    )
    if not is_plain(sums[0]):  # stepping stops at its sum, whatever had to be found before that
        found.key_steps["forward"] = len(forward_steps(tape, *sums)) - 1
    if outside and outside.row is None:
        return found
    row = outside.row if outside and outside.row else snapshot.model.train.take(trace.batch[[slot]])
    found.steps += target_steps(snapshot.model, snapshot.values, row)
    found.steps += tape.loss.forward(_step_of_loss(workspace, slot, *end))
    if workspace.has_error(source.out):
        _add_backward(found, tape, sums, parameter)
    if outside:  # the update is the batch's all the same, and claims are checked against the batch
        found.steps = [replace(step, claim=None) for step in found.steps]
        of_batch = WordedTape(replace(tape.reader, workspace=trace.workspace))
        found.steps += update_steps(of_batch, trace, parameter) if parameter else ()
        return found
    if parameter:
        if len(trace.batch) > 1:
            found.steps.append(batch_loss_step(tape, trace))
        found.steps += [batch_step(tape, trace, parameter), *update_steps(tape, trace, parameter)]
    if is_plain(sums[0]):
        found.steps += matrix_steps(tape, [each for each, _ in leading], trace.gradient, end[1], parameter)
    return found


def _add_backward(found: _Working, tape: WordedTape, sums: TensorCell, parameter: Parameter | None) -> None:
    """Add the error of a sum, and then the gradient of a parameter. A cell's key step is its own error."""
    uses = tape.uses_of(parameter.block) if parameter else []
    source, cell = tape.source_of(*sums)
    own = [*error_chain(tape, *sums).steps, *source.routing(cell)]
    gradient = gradient_steps(tape, parameter) if parameter else []
    if uses and is_plain(sums[0]) and (uses[-1][0] is source or not found.of_a_cell):
        own = gradient[: len(own)]  # the gradient's steps begin with that error
        gradient = gradient[len(own) :]
    elif parameter and not is_plain(sums[0]):
        leading = tape.leading_to_cell(*sums)
        here = [(wording, role, at) for wording, at in leading for user, role in uses if user is wording]
        gradient.insert(0, share_step(tape, parameter, here[-1]))
    if found.of_a_cell:
        found.add_key(own)
        found.followed_from = None if is_plain(sums[0]) else len(found.steps)
    else:
        found.steps += own
    found.steps += gradient


def _largest_use(
    tape: WordedTape, parameter: Parameter, outside: OutsideExample | None
) -> tuple[Wording, str, int]:
    """The place or step with the largest share of a parameter's gradient; failing that, the largest input."""
    uses, slot = ParameterUses.of(tape, parameter), tape.reader.slot
    if is_plain(uses.places[0][0].out):
        return uses.places[0]
    shares = uses.shares[slot]
    sizes = np.abs(shares if shares.any() else uses.inputs[slot])
    if outside and outside.steps:
        sizes[[cell >= outside.given_cells(wording.out) for wording, _, cell in uses.places]] = -1
    return uses.places[int(sizes.argmax())]


def _parameter_to_follow(network: Architecture, leading: list[tuple[Wording, int]]) -> Parameter | None:
    """For a selected cell: a parameter of the nearest operation before its sum that has any."""
    indices = (wording.leading_parameter(cell) for wording, cell in reversed(leading))
    return next((network.parameter(each) for each in indices if each is not None), None)


def _step_of_loss(workspace: PassWorkspace, slot: int, tensor: Tensor, cell: int) -> int:
    """Which step's loss to work out: that of a cell's own step, where there is a target at each."""
    if not workspace.architecture.loss.steps:
        return 0
    if tensor.axes in (SEQUENCE, STEP_PAIRS):
        return cell // tensor.units
    return _worst_step(workspace, slot) if tensor.step is None else tensor.step


def _fed_by_input(network: Architecture, gradient: Floats, inputs: Floats, cell: int) -> Subject:
    """What to explain for an input: its outgoing weight with the largest gradient.

    Where weights are shared, it is the first layer's cell at the same place or step.
    """
    x, first = network.tape.x, network.wiring.group(0).outputs
    if first.axes == MAPS:
        _, row, column = np.unravel_index(cell, x.shape)
        _, height, width = first.shape
        return Subject(unit=(0, int(row * height // x.shape[1] * width + column * width // x.shape[2])))
    if first.axes == SEQUENCE:
        return Subject(unit=(0, cell // (x.size // x.shape[0]) * first.units))
    weights = network.matrices[0].weights
    if x.axes == SYMBOLS:  # each step has a weight for every symbol
        cell = cell * (weights.shape[0] // x.size) + int(inputs[cell])
    return Subject(parameter=weight_index(weights, cell, int(np.abs(weights.of(gradient)[cell]).argmax())))


def _competitor_steps(
    snapshot: Snapshot, subject: Subject, slot: int, most_terms: int, outside: OutsideExample | None
) -> _Working:
    """The steps for a competitive unit or its weight."""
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
    return _Working(name, index, [step for step in steps if outside is None or step.stage != "move"])
