"""Every step that concerns a weight or a unit, and what to explain when nothing is selected."""

from dataclasses import dataclass, replace

import numpy as np

from simulator.analysis.inspector.arithmetic import Stage, Step, Subject
from simulator.analysis.inspector.chain_rule import backward_steps, batch_step
from simulator.analysis.inspector.competition import contest_steps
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
    subject: Subject
    title: str
    index: int  # in the values: the weight whose update is shown
    steps: tuple[Step, ...]
    headlines: dict[Stage, int]  # the step that best stands for each stage

    def places_of(self, stage: Stage) -> list[int]:
        return [at for at, step in enumerate(self.steps) if step.stage == stage]

    def step_for(self, phase: Phase) -> int:
        """The step that goes with a phase of the cursor, or else the most telling one."""
        stages: tuple[Stage, ...] = (*_STAGES_OF_PHASE.get(phase, ()), "backward", "move", *self.headlines)
        return next(self.headlines[each] for each in stages if each in self.headlines)


def subject_at(snapshot: Snapshot, slot: int, place: CursorPosition, probe: Floats | None = None) -> Subject:
    """What the cursor is on; between updates, the last hidden layer's weight that this row pulls most."""
    model, trace = snapshot.model, snapshot.trace
    if model.architecture is None or place.reached("distances"):
        return Subject(
            competitor=(trace.contest(slot, probe).winner or 0) if place.unit is None else place.unit
        )
    layers = model.network.layers
    if probe is not None:
        outputs = forward_pass(model, snapshot.values, probe[None]).plane(-1, "z")
        return Subject(unit=(len(layers) - 1, int(outputs.argmax())))
    if place.phase == "loss":
        return Subject(unit=(len(layers) - 1, int(trace.y[slot]) if layers[-1].units > 1 else 0))
    if place.layer is None or place.unit is None:
        layer = layers[max(0, len(layers) - 2)]
        source = np.abs(trace.workspace.inputs(layer.index)[slot]).argmax()
        unit = np.abs(trace.workspace.plane(layer.index, "dz")[slot]).argmax()
        return Subject(parameter=layer.weight_index(int(source), int(unit)))
    if place.phase == "update":
        source = np.abs(layers[place.layer].matrix(trace.network_change)[:, place.unit]).argmax()
        return Subject(parameter=layers[place.layer].weight_index(int(source), place.unit))
    return Subject(unit=(place.layer, place.unit))


@np.errstate(all="ignore")  # a run that is diverging is explained too
def explain(
    snapshot: Snapshot, subject: Subject, slot: int = 0, most_terms: int = 3, probe: Floats | None = None
) -> Explanation:
    """For the row in a slot of the pending batch. A `probe`, which has no target, only goes forward."""
    model = snapshot.model
    row = f"row {model.train.rows[snapshot.trace.batch[slot]] + 1}" if probe is None else "your point"
    competes = subject.competitor is not None or (subject.parameter or 0) >= model.unit_slice.start
    name, index, steps = (_competitor if competes else _in_network)(
        snapshot, subject, slot, most_terms, probe
    )
    headlines = {step.stage: at for at, step in enumerate(steps)}
    for stage in headlines.keys() & {"forward", "matrices", "move"}:
        headlines[stage] = next(at for at, step in enumerate(steps) if step.stage == stage)
    if subject.unit and subject.unit[0] >= 0 and "backward" in headlines:
        headlines["backward"] -= 1  # its δ
    return Explanation(
        subject,
        f"{sentence_case(name) if subject.parameter is None else name} · {row}",
        index,
        tuple(steps),
        headlines,
    )


def _in_network(
    snapshot: Snapshot, subject: Subject, slot: int, most: int, probe: Floats | None
) -> tuple[str, int, list[Step]]:
    trace, network = snapshot.trace, snapshot.model.network
    index = _representative(snapshot, slot, *subject.unit) if subject.unit else subject.parameter or 0
    parameter = network.parameter(index)
    is_unit = subject.unit is not None and subject.unit[0] >= 0
    name = network.unit_name(parameter.layer, parameter.unit) if is_unit else network.parameter_name(index)
    layer = network.layers[parameter.layer]
    if probe is not None:
        workspace = forward_pass(snapshot.model, snapshot.values, probe[None])
        return (
            name,
            index,
            forward_steps(UnitContext(workspace, snapshot.values, layer, parameter.unit, 0, most)),
        )
    context = UnitContext(trace.workspace, snapshot.values, layer, parameter.unit, slot, most)
    steps = forward_steps(context)
    output = replace(context, layer=network.layers[-1], unit=0)
    steps.append(loss_step(output, snapshot.model.settings.training.loss, trace.y, trace.losses[slot]))
    steps += [*backward_steps(context, trace, parameter), batch_step(context, trace, parameter)]
    return (
        name,
        index,
        [*steps, *update_steps(trace, parameter), *matrix_steps(context, trace, parameter.source)],
    )


def _representative(snapshot: Snapshot, slot: int, layer_index: int, unit: int) -> int:
    """A unit's bias, or else its most active weight. For an input, its weight with the largest gradient."""
    trace, layer = snapshot.trace, snapshot.model.network.layers[max(0, layer_index)]
    if layer_index < 0:
        return layer.weight_index(unit, int(np.abs(layer.matrix(trace.gradient)[unit]).argmax()))
    if layer.biased:
        return int(layer.biases.start) + unit
    return layer.weight_index(int(np.abs(trace.workspace.inputs(layer_index)[slot]).argmax()), unit)


def _competitor(
    snapshot: Snapshot, subject: Subject, slot: int, most: int, probe: Floats | None
) -> tuple[str, int, list[Step]]:
    model, contest = snapshot.model, snapshot.trace.contest(slot, probe)
    first, inputs = model.unit_slice.start, len(contest.x)
    if subject.competitor is None:
        unit, source = divmod((subject.parameter or 0) - first, inputs)
    else:
        unit = subject.competitor
        source = int(np.abs(contest.after[unit] - contest.before[unit]).argmax())
    index = first + unit * inputs + source
    name = model.value_name(index) if subject.competitor is None else f"competitive unit {unit + 1}"
    steps = contest_steps(snapshot.trace, contest, slot if probe is None else 0, unit, source, most)
    return name, index, [step for step in steps if probe is None or step.stage != "move"]
