"""From the gradients to the new weights, and the turns of a competitive layer."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from simulator.analysis.inspector.arithmetic import Step, Subject
from simulator.analysis.inspector.chain_rule import batch_step, short_gradient_step
from simulator.analysis.inspector.competition import competition_steps
from simulator.analysis.inspector.rounding import Cells, WrittenStep, WrittenTerm, write_out, written
from simulator.analysis.inspector.update import update_steps
from simulator.analysis.inspector.worded_tape import WordedTape
from simulator.base.wording import sentence_case
from simulator.export.solution.cells import shared_gradients
from simulator.export.solution.document import (
    UNABRIDGED,
    Anchor,
    Equation,
    Item,
    Line,
    Passage,
    ResultTable,
    SectionHeading,
    characters,
    joined,
    rule_line,
)
from simulator.export.solution.given import example_name
from simulator.export.solution.limits import as_matrices
from simulator.export.solution.reading import parameter_anchor, parameters_of, worded_tape
from simulator.export.solution.symbols import marked, weight_label
from simulator.layers.tape import Block
from simulator.training.cursor import CursorPosition
from simulator.training.snapshot import Snapshot

TABLE_CHARACTERS = 88  # across a table's columns of arithmetic; further ones go in another table
NEW = "new"
SHARED = ("learning rate", "gradient's length")  # the results that belong to no one weight


@dataclass(frozen=True, slots=True)
class _WeightSteps:
    """One weight's way to its new value: each step under the heading of its column."""

    index: int
    old: float
    steps: dict[str, Step]
    anchor: Anchor


def _headed(steps: Sequence[Step]) -> dict[str, Step]:
    """Steps by the names of their results. The last one gives the new value."""
    return {**{step.result.name: step for step in steps[:-1]}, NEW: steps[-1]}


def network_update(snapshot: Snapshot) -> Iterator[Passage]:
    """Every parameter's gradient and new value, from the output back, as they were found."""
    network = snapshot.model.network
    blocks = sorted(network.blocks, key=lambda block: -block.layer)
    by_block = {block: _block_steps(snapshot, block) for block in blocks}
    weights = [each for block in blocks for each in by_block[block]]
    if not network.is_flat:  # a sum over places or steps is too long for a table
        for block in blocks:
            yield SectionHeading(f"Gradients of {network.layers[block.layer].name}: {block.name}", 3)
            yield from shared_gradients(snapshot, block)
        yield SectionHeading("New weights", 3)
    yield from _shared_steps(snapshot)
    if not as_matrices(snapshot.model):
        yield from _tables(snapshot, weights)
        return
    for block, own in by_block.items():
        yield SectionHeading(f"{network.layers[block.layer].name}: {block.name}", 3)
        if block.kind != "weights":  # the backward pass gave only the weights' gradients
            tape = worded_tape(snapshot, block.layer)
            sums = [batch_step(tape, snapshot.trace, network.parameter(each.index)) for each in own]
            yield rule_line("", [step.formula for step in sums])
            for unit, step in enumerate(sums, 1):
                yield Line((Equation.of(step, marked(step.result.symbol, str(unit))),))
        anchor = replace(own[0].anchor, place=replace(own[0].anchor.place, unit=None))
        yield from _matrices(snapshot, own, block.shape[-1], anchor)


def _block_steps(snapshot: Snapshot, block: Block) -> list[_WeightSteps]:
    """The steps of a block's parameters, unit by unit. Matrices need none for the gradients."""
    network, trace = snapshot.model.network, snapshot.trace
    listed = not as_matrices(snapshot.model)
    tapes = [worded_tape(snapshot, block.layer, slot) for slot in range(len(trace.batch) if listed else 1)]
    brief = WordedTape(replace(tapes[0].reader, most_terms=3))  # only a shared step has a long sum
    heading = "gradient" if snapshot.notation.sign > 0 else "−gradient"
    found = []
    for parameter in parameters_of(network, block):
        steps = {}
        if listed and network.is_flat:
            for slot, tape in enumerate(tapes):
                own = example_name(snapshot, slot).lower() if len(tapes) > 1 else heading
                steps[own] = short_gradient_step(tape, parameter)
        if len(tapes) > 1:
            steps[heading] = batch_step(tapes[0], trace, parameter)
        steps |= _headed(
            [each for each in update_steps(brief, trace, parameter) if each.result.name not in SHARED]
        )
        anchor = parameter_anchor(snapshot, parameter)
        found.append(_WeightSteps(parameter.index, snapshot.values[parameter.index], steps, anchor))
    return found


def _shared_steps(snapshot: Snapshot) -> Iterator[Passage]:
    """The steps that the inspector repeats for every weight, written once."""
    trace = snapshot.trace
    parameter = snapshot.model.network.parameter(int(trace.learns.argmax()))
    for step in update_steps(worded_tape(snapshot, parameter.layer), trace, parameter):
        if step.result.name in SHARED:
            yield rule_line(sentence_case(step.result.name), [step.formula])
            yield Line((Equation.of(step),))


def _tables(snapshot: Snapshot, weights: list[_WeightSteps]) -> Iterator[Passage]:
    """A row for each weight and a column for each step, in as many tables as the page's width needs."""
    headings: list[str] = []
    for weight in weights:  # one that lacks a step, as a bias lacks L1, leaves its cell empty
        position = 0
        for heading in weight.steps:
            if heading not in headings:
                headings.insert(position, heading)
            position = headings.index(heading) + 1
    columns = {heading: [_cell(weight, heading) for weight in weights] for heading in headings}
    columns_of_tables: list[list[str]] = [[]]
    width = 0
    for heading, cells in columns.items():
        own_width = max(map(characters, [heading, *cells])) + 3
        if width and width + own_width > TABLE_CHARACTERS:
            columns_of_tables.append([])
            width = 0
        columns_of_tables[-1].append(heading)
        width += own_width
    labels = [weight_label(snapshot.model, each.index) for each in weights]
    for shown in columns_of_tables:
        steps = [each.steps[heading] for heading in shown for each in weights if heading in each.steps]
        yield rule_line("", [step.formula for step in steps])
        table: dict[str, Sequence[Item]] = {"weight": labels}
        if NEW in shown:
            table["old"] = [Equation("", (), written(each.old)) for each in weights]
        table |= {heading: columns[heading] for heading in shown}
        rows = zip(zip(*table.values(), strict=True), weights, strict=True)
        lines = (Line(cells, weight.anchor) for cells, weight in rows if any(cells[1:]))
        yield ResultTable(tuple(table), tuple(lines))


def _cell(weight: _WeightSteps, heading: str) -> Item:
    if heading not in weight.steps:
        return ""
    return replace(Equation.of(weight.steps[heading], ""), is_answer=heading == NEW)


def _matrices(
    snapshot: Snapshot, weights: list[_WeightSteps], units: int, anchor: Anchor
) -> Iterator[Passage]:
    """The steps of a block's weights, unit by unit, stacked into matrices. If they differ, a table."""
    if len({tuple(step.formula for step in each.steps.values()) for each in weights}) > 1:
        yield from _tables(snapshot, weights)
        return
    for heading, step in weights[0].steps.items():
        lines = [write_out(each.steps[heading]) for each in weights]
        yield rule_line("Entry by entry", [step.formula])
        yield Line((_stacked(lines, units, snapshot.notation.transposed),), anchor)


def _stacked(lines: list[WrittenStep], units: int, row_for_each_unit: bool) -> Equation:
    """One step of many weights, in matrices. What they share, such as the rate, stays a number."""

    def cells(texts: list[str]) -> Cells:
        count = len(texts) // units
        rows = tuple(tuple(texts[first : first + count]) for first in range(0, len(texts), count))
        return rows if row_for_each_unit else tuple(zip(*rows, strict=True))

    parts: list[str | Cells] = []
    for alike in zip(*(line.parts for line in lines), strict=True):
        texts = [each.text if isinstance(each, WrittenTerm) else each for each in alike]
        if len(set(texts)) == 1:
            parts.append(texts[0])
        else:
            parts.append(cells(texts))
    if any(not isinstance(each, str) for each in parts):  # × between matrices would be read as their product
        parts = [
            "⊙" if part == "×" and not isinstance(parts[position - 1], str) else part
            for position, part in enumerate(parts)
        ]
    step = lines[0].step
    return Equation(
        step.result.symbol, joined(parts), cells([line.result.text for line in lines]), step.formula
    )


def competition(snapshot: Snapshot, slot: int) -> Iterator[Passage]:
    """One example's turn: each unit's distance or response, any winner, and the weights that move."""
    model, trace = snapshot.model, snapshot.trace
    turn = trace.contest(slot)
    units, inputs = model.units_shape

    def steps_of(unit: int, source: int) -> list[Step]:
        return competition_steps(trace, turn, slot, unit, source, UNABRIDGED)

    def anchor(place: CursorPosition, subject: Subject) -> Anchor:
        return Anchor(snapshot.update, place, slot, subject)

    measured = [[step for step in steps_of(unit, 0) if step.stage != "move"] for unit in range(units)]
    yield rule_line("", [step.formula for step in measured[0]])
    for unit, steps in enumerate(measured):
        own = steps if turn.winner is None else steps[:-1]  # the last names the winner, for all alike
        equations = tuple(Equation.of(step, marked(step.result.symbol, str(unit + 1))) for step in own)
        yield Line(equations, anchor(CursorPosition("distances", unit=unit), Subject(competitor=unit)))
    if turn.winner is not None:
        least = measured[turn.winner][-1]
        winner = Subject(competitor=turn.winner)
        yield Line((Equation.of(least), least.sentence), anchor(CursorPosition("winner"), winner))

    moving = [unit for unit in range(units) if turn.rates[unit] or unit == turn.winner] or list(range(units))
    weights = []
    for unit in moving:
        for source in range(inputs):
            index = model.unit_slice.start + unit * inputs + source
            moves = [step for step in steps_of(unit, source) if step.stage == "move"]
            own_anchor = anchor(CursorPosition("move"), Subject(parameter=index))
            weights.append(_WeightSteps(index, turn.before[unit, source], _headed(moves), own_anchor))
    if as_matrices(model):
        yield Line((f"The units that move: {', '.join(str(unit + 1) for unit in moving)}.",))
        yield from _matrices(snapshot, weights, len(moving), weights[0].anchor)
    else:
        yield from _tables(snapshot, weights)
    if len(moving) < units:
        yield Line(("The other units stay where they are.",))
