"""What raising one value a little really does to the loss, beside what its gradient predicts.

The nudge is made on a copy of the pending update's pass, with the same rows, noise and dropout.
"""

from dataclasses import dataclass

import numpy as np

from simulator.analysis.inspector.arithmetic import LOSS, Term, in_line, partial_latex
from simulator.analysis.inspector.explanation import Explanation
from simulator.analysis.inspector.reader import TapeReader, block_symbol
from simulator.analysis.inspector.rounding import written
from simulator.analysis.inspector.tape_index import index_of, is_plain
from simulator.base.arrays import Floats
from simulator.layers.tape import Tensor
from simulator.layers.wiring import UnitGroup
from simulator.model.workspace import PassWorkspace
from simulator.training.outside_example import row_noun
from simulator.training.trace import Trace

SIZES = (0.01, 0.001, 0.0001)  # the first that is small enough for the prediction to hold is used
_CLOSE = 0.05  # of the predicted change
_MOST_LATER_GROUPS = 2


@dataclass(frozen=True, eq=False)
class Nudge:
    """The changes on the way from a nudged value to the loss, and the gradient's prediction of the last."""

    name: str  # of what was nudged
    changes: tuple[Term, ...]  # the nudge itself first, and the loss's change last
    predicted: Term  # the derivative times the nudge

    @property
    def agrees(self) -> bool:
        return abs(self.changes[-1].value - self.predicted.value) <= _CLOSE * abs(self.predicted.value)

    @property
    def sentence(self) -> str:
        slope, size = map(written, self.predicted.factors)
        told = f"On a copy, {self.name} rises by {size}. The gradient predicts {slope} × {size}"
        return f"{told}." if self.agrees else f"{told}, but the slope changes within the nudge."


@np.errstate(all="ignore")
def nudge(trace: Trace, explanation: Explanation, position: int) -> Nudge:
    """Nudge what the step at `position` is about: a unit's weighted sum, or else the explained parameter."""
    trace = trace.in_float64  # or its rounding would count as a change
    of_batch = explanation.steps[position].stage in ("batch", "update")
    first = None
    for size in SIZES:
        if explanation.cell is None:
            tried = _of_competitor(trace, explanation, size)
        elif explanation.of_a_cell and not of_batch:
            tried = _of_unit(trace, explanation, size)
        else:
            tried = _of_parameter(trace, explanation, size, of_batch)
        if tried.agrees:
            return tried
        first = first or tried
    assert first
    return first


def _of_parameter(trace: Trace, explanation: Explanation, size: float, of_batch: bool) -> Nudge:
    network, index, slot = trace.model.network, explanation.index, explanation.slot
    assert index is not None
    parameter = network.parameter(index)
    values = trace.before.values.copy()
    values[index] += size
    after = _pass(trace, values)
    letter = block_symbol(parameter.block)
    spread = _spread(trace.workspace, after, slot, *_followed(trace, explanation))
    if parameter.kind in ("scale", "shift") and network.layers[parameter.layer].normalized:  # after the sum
        del spread[0]
    change = after.losses() - trace.losses
    if of_batch or _couples_rows(trace):
        total = change.sum() * network.loss.row_share(len(change))
        loss, slope = Term("L", "batch loss", total), trace.gradient[index]
    else:
        step = explanation.steps[explanation.steps_of("backward")[-1]]  # it finds the row's gradient
        assert step.claim
        loss, slope = Term(LOSS, _row_loss(trace), change[slot]), step.claim.value * step.claim.divisor
    return _finished(trace.model.value_name(index), letter, size, spread, loss, slope)


def _of_unit(trace: Trace, explanation: Explanation, size: float) -> Nudge:
    slot, values = explanation.slot, trace.before.values
    group, unit = _followed(trace, explanation)
    after = _pass(trace, values)
    sums, cell = index_of(trace.model.network).origin(group.sums, unit)
    after.value(sums)[slot].flat[cell] += size
    later = np.flatnonzero(after.layout.forward["out"] == after.layout.starts[sums])[-1] + 1
    after.forward_steps(after.layout.forward[later:], values.copy(), trace.dropout_key)
    own, *spread = _spread(trace.workspace, after, slot, group, unit)
    change = (after.losses() - trace.losses).sum()  # only batch norm lets another row's loss change
    loss = (
        Term(rf"\Sigma {LOSS}", "rows' losses", change)
        if _couples_rows(trace)
        else Term(LOSS, _row_loss(trace), change)
    )
    slope = trace.workspace.error(sums)[slot].flat[cell]
    name = f"the unit's {sums.name}" if is_plain(sums) else f"this {group.sums.title}"
    return _finished(name, own.symbol, size, spread, loss, slope)


def _followed(trace: Trace, explanation: Explanation) -> tuple[UnitGroup, int]:
    """The group and the cell that an explanation works out."""
    assert explanation.cell
    tensor, cell = explanation.cell
    network = trace.model.network
    group = index_of(network).group_of(tensor) or network.wiring.group(tensor.layer)
    return group, cell % group.size


def _of_competitor(trace: Trace, explanation: Explanation, size: float) -> Nudge:
    """A competitive unit has no loss, so the nudge is followed to its squared distance or its response."""
    assert explanation.index is not None
    turn = trace.contest(explanation.slot)
    unit, source = divmod(explanation.index - trace.model.unit_slice.start, len(turn.x))
    weights = turn.before[unit].copy()
    weights[source] += size
    if turn.winner is None:
        measure, slope = Term("y", "response", weights @ turn.x - turn.measures[unit]), turn.x[source]
    else:
        change = np.square(turn.x - weights).sum() - turn.measures[unit]
        measure, slope = Term("d^2", "squared distance", change), 2 * (turn.before[unit] - turn.x)[source]
    return _finished(trace.model.value_name(explanation.index), "w", size, [], measure, slope)


def _finished(name: str, letter: str, size: float, spread: list[Term], end: Term, slope: float) -> Nudge:
    """A nudge from its changes, each of which still has the symbol of the value that changed."""
    changes = (Term(letter, "the nudge", size), *spread, Term(end.symbol, f"{end.name}, measured", end.value))
    derivative = in_line(partial_latex(end.symbol, letter))
    return Nudge(
        name,
        tuple(Term(rf"\Delta {each.symbol}", each.name, each.value) for each in changes),
        Term(rf"{derivative} \cdot \Delta {letter}", "predicted", slope, size),
    )


def _pass(trace: Trace, values: Floats) -> PassWorkspace:
    """The pending update's forward pass again, with these values."""
    workspace = PassWorkspace(trace.model.network, len(trace.batch))
    inputs = trace.workspace.value(workspace.tape.x)
    workspace.run_forward(values.copy(), inputs, trace.dropout_key, trace.y)
    return workspace


def _row_loss(trace: Trace) -> str:
    return f"{row_noun(trace.model.dataset)}'s loss"


def _couples_rows(trace: Trace) -> bool:
    return len(trace.batch) > 1 and any(each.kind == "batch_norm" for each in trace.workspace.tape.operations)


def _spread(
    before: PassWorkspace, after: PassWorkspace, slot: int, group: UnitGroup, unit: int
) -> list[Term]:
    """How a unit's sum and output changed, and then the outputs of the next group and of the last."""
    network = before.architecture
    reader = TapeReader(before, np.zeros(0), slot, network.layers[group.layer])

    def change(tensor: Tensor) -> Floats:
        return np.ravel(after.value(tensor)[slot] - before.value(tensor)[slot])

    own = dict.fromkeys((group.sums, group.outputs))
    terms = [Term(reader.symbol(each), reader.title(each), change(each)[unit % each.size]) for each in own]
    later = network.wiring.groups[network.wiring.groups.index(group) + 1 :]
    if not is_plain(group.outputs):  # the next group may be a gate or a head beside it, which does not change
        later = tuple(each for each in later if each.is_last)
    for each in later if len(later) <= _MOST_LATER_GROUPS else (later[0], later[-1]):
        changes = change(each.outputs)
        name = each.name.lower() if each.size == 1 else f"most in {each.name.lower()}"
        terms.append(Term(reader.symbol(each.outputs), name, changes[np.abs(changes).argmax()]))
    return terms
