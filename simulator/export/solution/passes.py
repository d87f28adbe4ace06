"""The forward pass, the loss and the backward pass: a line for each unit, or a matrix for each layer.

Networks on maps or sequences are left to `cells`.
"""

from collections.abc import Iterator, Sequence

from simulator.analysis.inspector.arithmetic import Step, Subject
from simulator.analysis.inspector.chain_rule import batch_loss_step, error_chain, forward_steps
from simulator.analysis.inspector.matrix_form import matrix_steps
from simulator.analysis.inspector.td_target import target_steps
from simulator.analysis.inspector.worded_tape import WordedTape
from simulator.export.solution.cells import by_cell, loss_by_step
from simulator.export.solution.document import (
    Anchor,
    Equation,
    Line,
    Passage,
    SectionHeading,
    rule_line,
)
from simulator.export.solution.given import example_name
from simulator.export.solution.limits import as_matrices
from simulator.export.solution.reading import worded_tape
from simulator.export.solution.symbols import marked, of_unit
from simulator.layers.wiring import UnitGroup
from simulator.training.cursor import CursorPosition, Phase
from simulator.training.snapshot import Snapshot


def forward(snapshot: Snapshot) -> Iterator[Passage]:
    """Every unit's sum and activation."""
    if not snapshot.model.network.is_flat:
        return by_cell(snapshot, "forward")
    groups = snapshot.model.network.wiring.groups[1:]
    write = _in_matrices if as_matrices(snapshot.model) else _by_unit
    return write(snapshot, "forward", groups)


def backward(snapshot: Snapshot) -> Iterator[Passage]:
    """Every unit's error."""
    if not snapshot.model.network.is_flat:
        return by_cell(snapshot, "backward")
    groups = snapshot.model.network.wiring.groups[:0:-1]
    write = _in_matrices if as_matrices(snapshot.model) else _by_unit
    return write(snapshot, "backward", groups)


def loss(snapshot: Snapshot) -> Iterator[Passage]:
    """Each example's loss, and then the batch's."""
    return _loss_by_example(snapshot) if snapshot.model.network.is_flat else loss_by_step(snapshot)


def _loss_by_example(snapshot: Snapshot) -> Iterator[Passage]:
    trace = snapshot.trace
    output = snapshot.model.network.layers[-1].index
    tapes = [worded_tape(snapshot, output, slot) for slot in range(len(trace.batch))]
    rows = (snapshot.model.train.take(place) for place in trace.batch[:, None])
    steps = [
        [*target_steps(snapshot.model, snapshot.values, row), *tape.loss.forward(0)]
        for row, tape in zip(rows, tapes, strict=True)
    ]
    batch = [batch_loss_step(tapes[0], trace)] if len(tapes) > 1 else []
    formulas = [step.formula.partition(r", \quad t =")[0] for each in (*steps, batch) for step in each]
    yield rule_line("", formulas)
    for slot, own in enumerate(steps):
        row = str(snapshot.model.train.rows[trace.batch[slot]] + 1) if batch else ""
        equations = tuple(Equation.of(step, marked(step.result.symbol, row)) for step in own)
        yield Line(
            equations, Anchor(snapshot.update, CursorPosition("loss"), slot, Subject(unit=(output, 0)))
        )
    for step in batch:
        yield Line((Equation.of(step),))


def _by_unit(snapshot: Snapshot, phase: Phase, groups: Sequence[UnitGroup]) -> Iterator[Passage]:
    network = snapshot.model.network
    examples = len(snapshot.trace.batch)
    for slot in range(examples):
        if examples > 1:
            yield SectionHeading(example_name(snapshot, slot), 3)
        for group in groups:
            tape = worded_tape(snapshot, group.layer, slot)
            by_unit = [_unit_steps(tape, phase, group, unit) for unit in range(group.size)]
            if slot == 0:
                yield rule_line(group.name, [step.formula for steps in by_unit for step in steps])
            # Softmax needs every unit's sum before it can give any unit's share.
            sums_first = phase == "forward" and group.own("softmax")
            for part in (slice(1), slice(1, None)) if sums_first else (slice(None),):
                for unit, steps in enumerate(by_unit):
                    equations = tuple(
                        Equation.of(step, of_unit(step.result.symbol, network, group, unit))
                        for step in steps[part]
                    )
                    yield Line(equations, _anchor(snapshot, phase, group, unit, slot))


def _unit_steps(tape: WordedTape, phase: Phase, group: UnitGroup, unit: int) -> list[Step]:
    if phase == "backward":
        return list(error_chain(tape, group.sums, unit).steps)
    return forward_steps(tape, group.outputs, unit)


def _anchor(snapshot: Snapshot, phase: Phase, group: UnitGroup, unit: int | None, slot: int | None) -> Anchor:
    subject = Subject(unit=(group.layer, unit or 0), stop=-1 if group.is_last else group.stop)
    return Anchor(snapshot.update, CursorPosition(phase, group.layer, unit, group.stop), slot, subject)


def _in_matrices(snapshot: Snapshot, phase: Phase, groups: Sequence[UnitGroup]) -> Iterator[Passage]:
    """The same for the whole batch. Going backward, each layer's gradients follow its errors."""
    for group in groups:
        tape = worded_tape(snapshot, group.layer)
        wordings = tape.leading_to(group)
        steps = matrix_steps(tape, wordings, snapshot.trace.gradient, 0, None)
        forward_count = sum(len(wording.forward_matrices(0)) for wording in wordings)
        steps = steps[:forward_count] if phase == "forward" else steps[forward_count:]
        yield SectionHeading(group.name, 3)
        for step in steps:
            yield rule_line("", [step.formula])
            yield Line((Equation.of(step),), _anchor(snapshot, phase, group, None, None))
