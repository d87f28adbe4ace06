"""Every step that concerns a weight or a unit, and what to explain when nothing is selected."""

from dataclasses import dataclass, replace

import numpy as np

from simulator.analysis.inspector.arithmetic import Stage, Step, Subject
from simulator.analysis.inspector.chain_rule import backward_steps, batch_step
from simulator.analysis.inspector.competition import competition_steps
from simulator.analysis.inspector.forward import UnitContext, forward_steps, loss_step
from simulator.analysis.inspector.matrix_form import matrix_steps
from simulator.analysis.inspector.update import update_steps
from simulator.base.arrays import Floats
from simulator.base.wording import sentence_case
from simulator.model.evaluation import forward_pass
from simulator.training.cursor import CursorPosition, Phase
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

    def steps_of(self, stage: Stage) -> list[int]:
        """The positions of a stage's steps."""
        return [position for position, step in enumerate(self.steps) if step.stage == stage]

    def step_for(self, phase: Phase) -> int:
        """The position of the key step for a phase of the cursor; failing that, of the gradient or move."""
        stages: tuple[Stage, ...] = (*_STAGES_OF_PHASE.get(phase, ()), "backward", "move", *self.key_steps)
        return next(self.key_steps[each] for each in stages if each in self.key_steps)


def subject_at(snapshot: Snapshot, slot: int, cursor: CursorPosition, probe: Floats | None = None) -> Subject:
    """What to explain when nothing is selected: whatever the cursor is on.

    Between updates, that is the last hidden layer's weight with the largest gradient for this row.
    """
    model, trace = snapshot.model, snapshot.trace
    if model.architecture is None or cursor.reached("distances"):
        if cursor.unit is not None:
            return Subject(competitor=cursor.unit)
        return Subject(competitor=trace.contest(slot, probe).winner or 0)
    layers = model.network.layers
    if probe is not None:
        outputs = forward_pass(model, snapshot.values, probe[None]).plane(-1, "z")
        return Subject(unit=(len(layers) - 1, int(outputs.argmax())))
    if cursor.phase == "loss":
        return Subject(unit=(len(layers) - 1, int(trace.y[slot]) if layers[-1].units > 1 else 0))
    if cursor.layer is None or cursor.unit is None:
        layer = layers[max(0, len(layers) - 2)]
        source = np.abs(trace.workspace.inputs(layer.index)[slot]).argmax()
        unit = np.abs(trace.workspace.plane(layer.index, "dz")[slot]).argmax()
        return Subject(parameter=layer.weight_index(int(source), int(unit)))
    if cursor.phase == "update":
        source = np.abs(layers[cursor.layer].matrix(trace.network_change)[:, cursor.unit]).argmax()
        return Subject(parameter=layers[cursor.layer].weight_index(int(source), cursor.unit))
    return Subject(unit=(cursor.layer, cursor.unit))


@np.errstate(all="ignore")  # a run that is diverging is explained too
def explain(
    snapshot: Snapshot, subject: Subject, slot: int = 0, most_terms: int = 3, probe: Floats | None = None
) -> Explanation:
    """Work through a weight's or a unit's arithmetic for the row in `slot` of the pending batch.

    A `probe` is a point of the user's own, in place of that row. It has no target, so it only goes forward.
    Sums of more than `most_terms` are abridged.
    """
    model = snapshot.model
    row = f"row {model.train.rows[snapshot.trace.batch[slot]] + 1}" if probe is None else "your point"
    competes = subject.competitor is not None or (subject.parameter or 0) >= model.unit_slice.start
    find_steps = _competitor_steps if competes else _network_steps
    name, index, steps = find_steps(snapshot, subject, slot, most_terms, probe)
    # A stage's key step is its last, but for these three, where it is the first.
    key_steps = {step.stage: position for position, step in enumerate(steps)}
    for stage in key_steps.keys() & {"forward", "matrices", "move"}:
        key_steps[stage] = [step.stage for step in steps].index(stage)
    if subject.unit and subject.unit[0] >= 0 and "backward" in key_steps:
        key_steps["backward"] -= 1  # for a unit, its δ, which comes just before the gradient
    if subject.parameter is None:
        name = sentence_case(name)
    return Explanation(subject, f"{name} · {row}", index, tuple(steps), key_steps)


def _network_steps(
    snapshot: Snapshot, subject: Subject, slot: int, most_terms: int, probe: Floats | None
) -> tuple[str, int, list[Step]]:
    """For a subject in the network: its name, the index of the parameter to follow, and the steps."""
    trace, network = snapshot.trace, snapshot.model.network
    index = _parameter_for_unit(snapshot, slot, *subject.unit) if subject.unit else subject.parameter or 0
    parameter = network.parameter(index)
    is_unit = subject.unit is not None and subject.unit[0] >= 0
    name = network.unit_name(parameter.layer, parameter.unit) if is_unit else network.parameter_name(index)
    layer = network.layers[parameter.layer]
    if probe is not None:
        workspace = forward_pass(snapshot.model, snapshot.values, probe[None])
        context = UnitContext(workspace, snapshot.values, layer, parameter.unit, 0, most_terms)
        return name, index, forward_steps(context)
    context = UnitContext(trace.workspace, snapshot.values, layer, parameter.unit, slot, most_terms)
    steps = forward_steps(context)
    output = replace(context, layer=network.layers[-1], unit=0)
    steps.append(loss_step(output, snapshot.model.settings.training.loss, trace.y, trace.losses[slot]))
    steps += backward_steps(context, trace, parameter)
    steps.append(batch_step(context, trace, parameter))
    steps += update_steps(trace, parameter)
    steps += matrix_steps(context, trace, parameter.source)
    return name, index, steps


def _parameter_for_unit(snapshot: Snapshot, slot: int, layer_index: int, unit: int) -> int:
    """The index of the parameter to follow when a whole unit is selected.

    It is the unit's bias, or else its weight with the largest input. An input has neither, and gets its
    outgoing weight with the largest gradient.
    """
    trace = snapshot.trace
    layer = snapshot.model.network.layers[max(0, layer_index)]
    if layer_index < 0:
        return layer.weight_index(unit, int(np.abs(layer.matrix(trace.gradient)[unit]).argmax()))
    if layer.biased:
        return int(layer.biases.start) + unit
    return layer.weight_index(int(np.abs(trace.workspace.inputs(layer_index)[slot]).argmax()), unit)


def _competitor_steps(
    snapshot: Snapshot, subject: Subject, slot: int, most_terms: int, probe: Floats | None
) -> tuple[str, int, list[Step]]:
    """For a competitive unit or its weight: its name, the index of the weight to follow, and the steps."""
    model = snapshot.model
    turn = snapshot.trace.contest(slot, probe)
    first = model.unit_slice.start
    inputs = len(turn.x)
    if subject.competitor is None:
        unit, source = divmod((subject.parameter or 0) - first, inputs)
    else:
        unit = subject.competitor
        source = int(np.abs(turn.after[unit] - turn.before[unit]).argmax())
    index = first + unit * inputs + source
    name = model.value_name(index) if subject.competitor is None else f"competitive unit {unit + 1}"
    steps = competition_steps(snapshot.trace, turn, slot if probe is None else 0, unit, source, most_terms)
    return name, index, [step for step in steps if probe is None or step.stage != "move"]
