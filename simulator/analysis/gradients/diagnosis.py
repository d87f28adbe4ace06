"""How signals and gradients pass through the layers, and the faults that this shows."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from simulator.base.arrays import Floats
from simulator.base.round_numbers import rounded
from simulator.base.wording import number, short_number
from simulator.data.split import Part
from simulator.engine.functions import FUNCTIONS
from simulator.layers.activation import NAMED_ACTIVATIONS
from simulator.layers.layer import Layer
from simulator.layers.tape import MAPS, STEP_PAIRS, ActivationUse, Block, Operation, Tape, Tensor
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
VANISHING_RATIO = 1_000  # of the last layer's gradient to the first's
EXPLODING_SIZE = 20  # healthy gradients are rarely above 1
CENTRAL_SUMS = np.linspace(-1, 1, 40)  # where a formula's greatest slope is looked for

Hint = tuple[str, str]  # a name, and a sentence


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
        first, last = self.gradients[[0, -1]].tolist()
        return last / first if first and last else None

    @property
    def error_ratio(self) -> float | None:
        """How many times larger the last layer's δ is than the first's, where neither is zero."""
        first, last = self.errors[[0, -1]].tolist()
        return last / first if first and last else None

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


def _can_die(use: ActivationUse) -> bool:
    return use.name not in NAMED_ACTIVATIONS or FUNCTIONS[use.name].dead_below is not None


def _activated_units(layer: Layer) -> int:
    return sum(use.input.units for use in layer.activations)


def _stuck_shares(layer: Layer, workspace: TapeWorkspace) -> tuple[float, float]:
    """The shares of a layer's units that are dead, and that are saturated."""
    dead = saturated = 0
    for use in layer.activations:
        z = workspace.value(use.input)
        by_unit = np.moveaxis(z, 1, -1) if use.input.axes == MAPS else z  # each place counts as a row
        is_off, is_flat = _off_and_flat(use.name, by_unit.reshape(-1, use.input.units))
        is_dead = is_off.all(axis=0)
        dead += int(is_dead.sum())
        saturated += int(np.sum(~is_dead & (is_flat.sum(axis=0) >= 0.9 * len(is_flat))))
    return dead / _activated_units(layer), saturated / _activated_units(layer)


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


def hints(snapshot: Snapshot) -> tuple[Hint, ...]:
    """What looks wrong, causes before their effects. A healthy run has none."""
    model = snapshot.model
    found = [*_unscaled_inputs(model), *_out_of_sight(model)]
    if model.architecture and len(model.architecture.layers) > 1:
        measured = flow(snapshot)
        if measured.undefined:
            return (*found, ("undefined_formula", measured.undefined))
        found += [
            *_identical_units(snapshot),
            *_dead_units(model, measured),
            *_exploding_or_vanishing(model, measured),
        ]
    return tuple(found)


@lru_cache(maxsize=1)
def _unscaled_inputs(model: Model) -> tuple[Hint, ...]:
    """A hint if one input is over 30 times the size of another, or if a network's inputs reach 10."""
    if model.settings.data.standardize or model.dataset.symbols:
        return ()
    x = model.train.sample(MOST_ROWS).x[:, : model.preprocessing.base_inputs]
    names = model.preprocessing.names
    sizes = np.sqrt(np.square(x).mean(axis=0))
    largest = int(sizes.argmax())
    # Flags and categories have no scale, and the pixels of a picture share one.
    measured = np.flatnonzero(~np.isin(x, (0, 1)).all(axis=0) & (model.dataset.image_shape is None))
    smallest = int(measured[sizes[measured].argmin()]) if len(measured) else largest
    text = f"{names[largest]} is typically {number(sizes[largest], 2)} in size"
    if sizes[largest] > 30 * sizes[smallest]:
        text += f", and {names[smallest]} only {number(sizes[smallest], 2)}"
    elif sizes[largest] < 10 or model.architecture is None:  # distances do not mind a common scale
        return ()
    return (("unscaled_inputs", f"Unscaled inputs: {text}. Try Standardize."),)


@lru_cache(maxsize=1)
def _out_of_sight(model: Model) -> tuple[Hint, ...]:
    """A hint if the first step's target depends on later symbols, and that step's output cannot."""
    network, sequence = model.architecture, model.dataset.sequence
    if not (network and sequence and sequence.symbols and sequence.each_step) or sequence.causal:
        return ()
    if any(each.outputs.axes == STEP_PAIRS for each in network.wiring.groups):
        return ()
    rows = model.train.sample(MOST_ROWS)
    pairs = np.unique(np.column_stack([rows.x[:, 0], rows.y[:, 0]]), axis=0)
    if len(pairs) == len(np.unique(pairs[:, 0])):  # each first symbol has one target
        return ()
    return (("out_of_sight", "Out of sight: targets depend on symbols not yet read. Try attention."),)


def _next_weights(tape: Tape, sums: Tensor) -> list[Block]:
    """The weights that some units' values reach before any others."""
    reached = {sums}
    found = []
    for op in tape.operations:
        if reached.isdisjoint(op.inputs.values()):
            continue
        if "weights" in op.blocks:
            found.append(op.blocks["weights"])
        else:
            reached.add(op.out)
    return found


def _most_identical(tape: Tape, weighted_sum: Operation, values: Floats, pruning: bool) -> int:
    """The size of the largest set of an operation's units with the same weights, in and out.

    With `pruning`, units whose incoming weights are all zero do not count.
    """
    count = weighted_sum.blocks["weights"].shape[-1]
    into = weighted_sum.blocks["weights"].of(values).reshape(-1, count)
    if len(set(into[0].tolist())) == count:  # the usual case, told cheaply
        return 1
    own = [block.of(values).reshape(-1, count) for block in weighted_sum.blocks.values()]
    following = (each for each in _next_weights(tape, weighted_sum.out) if each.shape[0] % count == 0)
    onward = [block.of(values).reshape(count, -1).T for block in following]
    units = np.vstack([*own, *onward])
    units = units[:, into.any(axis=0)] if pruning else units
    _, counts = np.unique(units + 0.0, axis=1, return_counts=True)  # adding 0.0 turns −0.0 into 0.0
    return int(counts.max(initial=1))


def _identical_units(snapshot: Snapshot) -> Iterator[Hint]:
    """A hint for the first hidden layer whose symmetry is unbroken."""
    network, training = snapshot.model.network, snapshot.model.settings.training
    pruning = snapshot.update > 0 and bool(training.l1 or training.weight_decay)  # these may zero units
    for layer in network.layers[:-1]:
        weighted_sums = {op.blocks["weights"]: op for op in layer.operations if "weights" in op.blocks}
        counts = (
            _most_identical(network.tape, op, snapshot.values, pruning) for op in weighted_sums.values()
        )
        if (count := max(counts, default=1)) > 1:
            yield (
                "identical_units",
                f"Identical units: {count} units of {layer.name.lower()} learn the same thing. "
                "Try random starting weights.",
            )
            return


def _dead_units(model: Model, measured: Flow) -> Iterator[Hint]:
    """A hint if a whole layer is dead, or if most units are and L1 does not account for it."""
    layers = [model.network.layers[index] for index in measured.layers[:-1]]
    shares = dict(zip(measured.layers, measured.dead, strict=True))
    mortal = [use for layer in layers for use in layer.activations if _can_die(use)]
    total = sum(use.input.units for use in mortal)
    dead = round(sum(_activated_units(layer) * shares[layer.index] for layer in layers))
    blocking = [layer for layer in layers if shares[layer.index] == 1 and not layer.residual]
    if blocking or (dead > total / 2 and not model.settings.training.l1):
        which = f"all units of {blocking[0].name.lower()}" if blocking else f"{dead} of {total} units"
        what = "ReLUs" if all(use.name in NAMED_ACTIVATIONS for use in mortal) else "units"
        yield (
            "dead_relus",
            f"Dead {what}: {which} are off for every row. Try a smaller rate, or leaky ReLU.",
        )


def _exploding_or_vanishing(model: Model, measured: Flow) -> Iterator[Hint]:
    largest = int(measured.gradients.argmax())
    ratio = measured.ratio or 1.0
    size = measured.gradients[largest]
    target_size = 1.0 if model.dataset.classes else max(1.0, float(np.abs(model.train.y).max()))
    # A gradient is also small where the rows' shares cancel. It has vanished only if their errors have.
    faded = measured.errors[0] <= measured.errors[-1] / VANISHING_RATIO
    if size > EXPLODING_SIZE * target_size:
        layer = model.network.layers[measured.layers[largest]]
        yield (
            "exploding_gradients",
            f"Exploding gradients: in {layer.name.lower()} they are about "
            f"{number(size, 2)}. Try smaller weights, or a smaller rate.",
        )
    elif faded and ratio >= VANISHING_RATIO and len(measured.gradients) > 3:
        yield (
            "vanishing_gradients",
            f"Vanishing gradients: {measured.comparison}. Try ReLU and He.",
        )
