"""How well activations and gradients pass through each layer, and which units are dead or saturated."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from simulator.base.arrays import Floats
from simulator.base.round_numbers import rounded
from simulator.base.wording import short_number
from simulator.data.split import Part
from simulator.engine.functions import FUNCTIONS
from simulator.layers.activation import NAMED_ACTIVATIONS
from simulator.layers.layer import Layer
from simulator.layers.tape import MAPS, Tape, Tensor
from simulator.model.activation_curve import values_and_slopes
from simulator.model.architecture import Architecture
from simulator.model.evaluation import with_targets
from simulator.model.model import Model
from simulator.model.sequence_structure import unrolled_layers
from simulator.model.undefined_formulas import undefined_formula
from simulator.model.workspace import TapeWorkspace
from simulator.training.snapshot import Snapshot

MOST_ROWS, FEWEST_ROWS = 1_000, 32  # to measure on
MULTIPLY_ADDS = 10_000_000  # of one forward pass; a large network is measured on fewer rows
CENTRAL_SUMS = np.linspace(-1, 1, 40)  # where a formula's greatest slope is looked for


def stuck_meaning() -> str:
    """What "dead" and "saturated" mean, and which activations can be either."""
    offered = {each.title or name: each for name, each in FUNCTIONS.items() if each.activation}
    dying = " or ".join(title for title, each in offered.items() if each.dead_below is not None)
    saturating = " or ".join(title for title, each in offered.items() if each.saturated_beyond is not None)
    return (
        f"A dead {dying} unit is off for every row. "
        f"A saturated {saturating} unit has under 5% of its greatest slope for nine rows in ten. "
        "A formula's units are judged in the same way, by their slopes."
    )


@dataclass(frozen=True, slots=True, eq=False)
class Flow:
    """How well activations and gradients pass through the network, with dropout and input noise off.

    Each array has one entry for each layer that has weights, which pooling has not.
    """

    rows: int  # how many training rows it was measured on
    layers: tuple[int, ...]  # the index of each entry's layer
    gradients: Floats  # the root mean square of the mean loss's gradient over the layer's weights
    spreads: Floats  # the root mean square over the units of each one's deviation across the rows
    dead: Floats  # shares of the units of all its activations; 0 for the output layer
    saturated: Floats
    errors: Floats  # the root mean square of δ over the rows and units
    through_time: Floats  # the same at each step, of what the first recurrent layer carries on; or empty
    undefined: str = ""  # why a formula leaves some of these without a value. They are then NaN

    @property
    def ratio(self) -> float | None:
        """How many times larger the last layer's gradient is than the first's, where neither is zero."""
        return _last_over_first(self.gradients)

    @property
    def error_ratio(self) -> float | None:
        """The same for δ."""
        return _last_over_first(self.errors)

    @property
    def comparison(self) -> str:
        """`error_ratio` in words, as a clause. Gradients would mislead: rows' shares of one can cancel."""
        if self.error_ratio is None:
            return f"the {'last' if self.errors[0] else 'first'} layer's δ is zero"
        return f"the first layer's δ is {_compared(self.error_ratio)} the last's"

    @property
    def comparison_in_time(self) -> str:
        """The first step's δ beside the last step's, as a clause."""
        first, last = self.through_time[[0, -1]].tolist()
        if not (first and last):
            return f"δ is zero at step {len(self.through_time) if first else 1}"
        return f"δ at step 1 is {_compared(last / first)} at step {len(self.through_time)}"


def _last_over_first(sizes: Floats) -> float | None:
    first, last = sizes[[0, -1]].tolist()
    return last / first if first and last else None


def _compared(ratio: float) -> str:
    """How a size stands to one that is `ratio` times as large: "40 times smaller than"."""
    times = rounded(max(ratio, 1 / ratio), 2)
    amount = f"{times:,.0f}" if 10 <= times < 1e10 else short_number(times)
    return f"{amount} times {'smaller' if ratio > 1 else 'larger'} than" if times > 1 else "as large as"


@lru_cache(maxsize=1)
def _measured_on(model: Model) -> tuple[Tape, Part]:
    """The tape with no dropout, and rows to take at once, so that no measure jumps from batch to batch."""
    network = model.network
    operations = tuple(
        replace(op, settings={**op.settings, "dropout": 0.0}) if op.kind == "mask" else op
        for op in network.tape.operations
    )
    rows = min(MOST_ROWS, max(FEWEST_ROWS, MULTIPLY_ADDS // network.row_work), model.most_rows)
    return replace(network.tape, operations=operations), model.train.sample(rows)


_flows: WeakKeyDictionary[Snapshot, Flow] = WeakKeyDictionary()  # an lru_cache would keep the snapshot alive


def flow(snapshot: Snapshot) -> Flow:
    """How activity and gradients pass through each layer. It is measured once for each snapshot."""
    if snapshot not in _flows:
        _flows[snapshot] = _measure_flow(snapshot)
    return _flows[snapshot]


@np.errstate(over="ignore", invalid="ignore")  # a run that is diverging is measured too
def _measure_flow(snapshot: Snapshot) -> Flow:
    network = snapshot.model.network
    tape, part = _measured_on(snapshot.model)
    values = snapshot.values.copy()  # a training pass moves the running statistics
    workspace = TapeWorkspace(tape, len(part), network.parameter_count)
    workspace.run_forward(values, part.x, dropout_key=0, y=with_targets(snapshot.model, values, part).y)
    workspace.run_backward(values)
    undefined = "" if np.isfinite(workspace.gradient).all() else undefined_formula(network, workspace)
    size_of = partial(_root_mean_square, if_not_finite=np.nan if undefined else sys.float_info.max)
    layers = [layer for layer in network.layers if layer.blocks]
    gradients, spreads, dead, saturated, errors = np.zeros((5, len(layers)))
    for i, layer in enumerate(layers):
        weights = [workspace.gradient[each.place] for each in layer.blocks.values() if each.kind == "weights"]
        if weights:
            gradients[i] = size_of(np.concatenate(weights)) / len(part)
        a = workspace.value(layer.output)
        spreads[i] = size_of(a - a.mean(axis=0))
        sums = [each for each in _sums_of(layer) if workspace.has_error(each)]
        if sums:
            errors[i] = size_of(np.stack([workspace.error(each) for each in sums]))
        if layer.activations and not layer.is_output:
            dead[i], saturated[i] = _stuck_shares(layer, workspace)
    indices = tuple(layer.index for layer in layers)
    through_time = np.array([size_of(each) for each in _carried_errors(network, workspace)])
    return Flow(len(part), indices, gradients, spreads, dead, saturated, errors, through_time, undefined)


def _carried_errors(network: Architecture, workspace: TapeWorkspace) -> Iterator[Floats]:
    """At each step of the first recurrent layer, the δ of its state and of any cell."""
    if unrolled := next(iter(unrolled_layers(network).values()), None):
        for step in unrolled.steps:
            yield np.hstack([workspace.error(step[each].sums) for each in unrolled.carried])


def _sums_of(layer: Layer) -> list[Tensor]:
    """The tensors whose errors are a layer's δ: one for each step through time, or else its last."""
    if of_steps := [stop.sums for stop in layer.stops if stop.stepped and stop.sums.step is not None]:
        return of_steps
    return [layer.activations[-1].input if layer.activations else layer.sums]  # after any batch norm


def activated_units(layer: Layer) -> int:
    """The units of all of a layer's activations, which its dead and saturated shares are shares of."""
    return sum(use.input.units for use in layer.activations)


def _stuck_shares(layer: Layer, workspace: TapeWorkspace) -> tuple[float, float]:
    """The shares of a layer's units that are dead, and that are saturated."""
    alike: dict[tuple[str, tuple[int, ...]], list[Floats]] = {}  # such as the gates at every step
    for use in layer.activations:
        z = workspace.value(use.input)
        by_unit = np.moveaxis(z, 1, -1) if use.input.axes == MAPS else z  # each place counts as a row
        rows = by_unit.reshape(-1, use.input.units)
        alike.setdefault((use.name, rows.shape), []).append(rows)
    dead = saturated = 0
    for (activation, _), sums in alike.items():
        is_off, is_flat = _off_and_flat(activation, np.hstack(sums))
        is_dead = is_off.all(axis=0)
        dead += int(is_dead.sum())
        saturated += int(np.sum(~is_dead & (is_flat.sum(axis=0) >= 0.9 * len(is_flat))))
    return dead / activated_units(layer), saturated / activated_units(layer)


def _off_and_flat(activation: str, z: Floats) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """At which sums an activation is off, as ReLU is below 0, and at which it has levelled out."""
    if activation in NAMED_ACTIVATIONS:
        function = FUNCTIONS[activation]
        dead_below = -np.inf if function.dead_below is None else function.dead_below
        return z <= dead_below, np.abs(z) > (function.saturated_beyond or np.inf)
    values, slopes = values_and_slopes(activation, z)
    greatest = np.fmax.reduce(np.abs(values_and_slopes(activation, CENTRAL_SUMS)[1]))
    is_off = (slopes == 0) & (values == 0)
    return is_off, ~is_off & (np.abs(z) > 1) & (np.abs(slopes) < 0.05 * greatest)


def _root_mean_square(values: Floats, if_not_finite: float) -> float:
    largest = float(np.abs(values).max())  # dividing by it keeps the squares from overflowing or vanishing
    if not 0 < largest < np.inf:
        return 0.0 if largest == 0 else if_not_finite
    scaled = values.ravel() / largest
    return largest * float(np.sqrt(scaled @ scaled / len(scaled)))
