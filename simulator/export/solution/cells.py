"""The passes of a network on maps or sequences: a line for each cell, under its name.

Its symbols are too many for `definitions`, so each rule says what it finds.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from simulator.analysis.inspector.arithmetic import Expression, Infix, Step, Subject, Term
from simulator.analysis.inspector.chain_rule import (
    batch_loss_step,
    error_chain,
    forward_steps,
    short_gradient_step,
)
from simulator.analysis.inspector.worded_tape import WordedTape
from simulator.export.solution.document import Anchor, Equation, Item, Line, Passage, SectionHeading, Symbols
from simulator.export.solution.given import example_name
from simulator.export.solution.reading import parameter_anchor, parameters_of, worded_tape
from simulator.export.solution.symbols import marked
from simulator.layers.tape import MAPS, Block
from simulator.layers.wiring import UnitGroup
from simulator.training.cursor import CursorPosition, Phase
from simulator.training.snapshot import Snapshot

LONGEST_WITH_ZEROS = 4  # products in a sum


def _without_zeros(expression: Expression) -> Expression:
    """A long sum without its zero products, where they are most of it, as with one-hot inputs."""
    if not (isinstance(expression, Infix) and expression.sign == "+"):
        return expression
    operands = [_without_zeros(each) for each in expression.operands]
    products = [each for each in operands if isinstance(each, Term) and each.times is not None]
    zeros = [each for each in products if each.value == 0]
    if len(products) > LONGEST_WITH_ZEROS and 2 * len(zeros) > len(products):
        operands = [each for each in operands if each not in zeros] or [zeros[0]]
    return Infix("+", tuple(operands))


def _equation(step: Step, symbol: str | None = None) -> Equation:
    return Equation.of(replace(step, expression=_without_zeros(step.expression)), symbol)


class _Rules:
    """Gives each formula once, before the first line that fills it in."""

    def __init__(self) -> None:
        self._given: set[str] = set()

    def new_in(self, steps: Iterable[Step]) -> list[Line]:
        items: list[Item] = []
        for step in steps:
            if step.formula not in self._given:
                self._given.add(step.formula)
                meaning = re.sub(r" at step \d+", "", step.result.name)
                items += [Symbols(step.formula), f"({meaning})"]
        return [Line(tuple(items), is_rule=True, explains_itself=True)] if items else []


def by_cell(snapshot: Snapshot, phase: Phase) -> Iterator[Passage]:
    """The forward or the backward pass of each example, layer by layer."""
    layers = snapshot.model.network.layers
    rules = {layer: _Rules() for layer in layers}
    examples = len(snapshot.trace.batch)
    for slot in range(examples):
        for layer in layers if phase == "forward" else reversed(layers):
            tape = worded_tape(snapshot, layer.index, slot)
            if groups := _groups_with_working(tape, phase):
                example = f"{example_name(snapshot, slot)}, " if examples > 1 else ""
                yield SectionHeading(f"{example}{layer.name}: {layer.settings.title}", 3)
                yield from _layer_lines(snapshot, tape, phase, groups, rules[layer])


def _groups_with_working(tape: WordedTape, phase: Phase) -> list[UnitGroup]:
    """A layer's groups in the order of a phase, but for copies of others, and those that no error reaches."""
    reader = tape.reader
    groups = reader.network.wiring.groups_of(reader.layer.index)
    own = [each for each in groups if reader.index.named(each.outputs, 0)[0] is each.outputs]
    return (
        own if phase == "forward" else [each for each in own[::-1] if reader.workspace.has_error(each.sums)]
    )


def _layer_lines(
    snapshot: Snapshot, tape: WordedTape, phase: Phase, groups: Sequence[UnitGroup], rules: _Rules
) -> Iterator[Passage]:
    written: set[tuple[object, ...]] = set()
    for group in groups:
        at_its_step = WordedTape(replace(tape.reader, step=group.outputs.step))
        cells = [_cell_steps(at_its_step, phase, group, cell) for cell in range(group.size)]
        yield from rules.new_in(step for steps in cells for step in steps)
        # Softmax needs every unit's sum before it can give any unit's share.
        sums_first = phase == "forward" and group.own("softmax")
        for part in (slice(-1), slice(-1, None)) if sums_first else (slice(None),):
            for cell, steps in enumerate(cells):
                equations = []
                for step in steps[part]:
                    equation = _equation(step)
                    key = group.outputs.step, group.outputs.head, equation.symbol, equation.working
                    # A norm's mean serves every unit, and a state's error every gate.
                    # Zeros and the cells of a map are only alike by chance.
                    is_repeated = key in written and group.outputs.axes != MAPS and step.result.value != 0
                    if step is steps[-1] or not is_repeated:
                        equations.append(equation)
                    written.add(key)
                if equations:
                    anchor = _anchor(snapshot, phase, group, cell, tape.reader.slot)
                    yield Line((_cell_name(tape, group, cell), *equations), anchor)


def _cell_steps(tape: WordedTape, phase: Phase, group: UnitGroup, cell: int) -> list[Step]:
    if phase == "forward":
        return forward_steps(tape, group.outputs, cell)
    return list(error_chain(tape, group.sums, cell).steps)


def _cell_name(tape: WordedTape, group: UnitGroup, cell: int) -> str:
    head = group.outputs.head
    has_heads = any(each.outputs.head for each in tape.reader.network.wiring.groups_of(group.layer))
    name = tape.reader.unit_name(group.outputs, cell)
    return f"head {head + 1}, {name}" if has_heads and head is not None else name


def _anchor(snapshot: Snapshot, phase: Phase, group: UnitGroup, cell: int, slot: int) -> Anchor:
    """A group that stepping does not stop at is lit with the next one that it does."""
    later = snapshot.model.network.wiring.groups_of(group.layer)[group.stop :]
    stop = next((each.stop for each in later if each.stepped), group.stop)
    subject = Subject(unit=(group.layer, cell), stop=-1 if group.is_last else group.stop)
    return Anchor(snapshot.update, CursorPosition(phase, group.layer, cell, stop), slot, subject)


def loss_by_step(snapshot: Snapshot) -> Iterator[Passage]:
    """Each example's loss, after that of each of its steps that has a target, and then the batch's."""
    trace, network, rules = snapshot.trace, snapshot.model.network, _Rules()
    output = network.layers[-1]
    tapes = [worded_tape(snapshot, output.index, slot) for slot in range(len(trace.batch))]
    for slot, tape in enumerate(tapes):
        of_steps = [tape.loss.forward(step) for step in range(network.loss.steps or 1)]
        labelled = {example_name(snapshot, slot): of_steps[0]}
        if network.loss.steps:  # the working of each ends in their mean
            labelled = {f"step {step}": own[:-1] for step, own in enumerate(of_steps, 1)}
            labelled[example_name(snapshot, slot)] = of_steps[0][-1:]
        yield from rules.new_in(of_steps[0])
        anchor = Anchor(snapshot.update, CursorPosition("loss"), slot, Subject(unit=(output.index, 0)))
        for label, steps in labelled.items():
            yield Line((label, *map(Equation.of, steps)), anchor)
    if len(tapes) > 1:
        total = batch_loss_step(tapes[0], trace)
        yield from rules.new_in([total])
        yield Line((Equation.of(total),))


def shared_gradients(snapshot: Snapshot, block: Block) -> Iterator[Passage]:
    """Each example's gradient for a block's parameters: sums over the places or steps that use them."""
    network, trace = snapshot.model.network, snapshot.trace
    tapes = [worded_tape(snapshot, block.layer, slot) for slot in range(len(trace.batch))]
    rows = [str(row + 1) if len(tapes) > 1 else "" for row in snapshot.model.train.rows[trace.batch]]
    rules = _Rules()
    for parameter in parameters_of(network, block):
        steps = [short_gradient_step(tape, parameter) for tape in tapes]
        letter = "g" if snapshot.notation.sign > 0 else "q"
        equations = (_equation(step, marked(letter, row)) for step, row in zip(steps, rows, strict=True))
        symbol = marked(letter, "r" if len(tapes) > 1 else "")
        yield from rules.new_in(replace(step, formula=f"{symbol} = {step.formula}") for step in steps)
        yield Line(
            (network.parameter_name(parameter.index), *equations), parameter_anchor(snapshot, parameter)
        )
