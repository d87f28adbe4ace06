"""How signals and gradients pass through the layers, and the faults that this shows."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from weakref import WeakKeyDictionary

import numpy as np

from simulator.base.arrays import Floats
from simulator.base.round_numbers import rounded
from simulator.base.wording import number, short_number
from simulator.layers.layer import Layer
from simulator.model.architecture import Architecture
from simulator.model.model import Model
from simulator.training.snapshot import Snapshot
from simulator.training.trace import Trace

MOST_ROWS, FEWEST_ROWS = 1_000, 32  # to measure on
MULTIPLY_ADDS = 10_000_000  # of one forward pass; a large network is measured on fewer rows
VANISHING_RATIO = 1_000  # of the last layer's gradient to the first's
EXPLODING_SIZE = 20  # healthy gradients are rarely above 1
SATURATED_BEYOND = {"tanh": 2.18, "sigmoid": 4.36}  # beyond this |z|, the slope is under 5% of its greatest
DEAD_BELOW = {"relu": 0.0, "gelu": -3.0}  # a unit is off where its z is no more than this
STUCK_MEANS = (
    "A dead ReLU or GELU unit is off for every row. A saturated tanh or sigmoid unit has under 5% of its "
    "greatest slope for nine rows in ten."
)

Hint = tuple[str, str]  # a name, and a sentence


@dataclass(frozen=True, slots=True, eq=False)
class Flow:
    """How well activations and gradients pass through the network, with dropout and input noise off.

    Each array has one entry for each layer.
    """

    rows: int  # how many training rows it was measured on
    gradients: Floats  # the root mean square of the mean loss's gradient over the layer's weights
    spreads: Floats  # the root mean square over the units of each one's deviation across the rows
    dead: Floats  # shares of the units; 0 for the output layer
    saturated: Floats
    errors: Floats  # the root mean square of δ over the rows and units

    @property
    def ratio(self) -> float | None:
        """How many times larger the last layer's gradient is than the first's, where neither is zero."""
        first, last = self.gradients[[0, -1]].tolist()
        return last / first if first and last else None

    @property
    def comparison(self) -> str:
        """`ratio` in words, as a clause."""
        if self.ratio is None:
            return f"the {'last' if self.gradients[0] else 'first'} layer's gradient is zero"
        times = rounded(max(self.ratio, 1 / self.ratio), 2)
        amount = f"{times:,.0f}" if 10 <= times < 1e10 else short_number(times)
        if times > 1:
            direction = "smaller" if self.ratio > 1 else "larger"
            return f"the first layer's gradient is {amount} times {direction} than the last's"
        return "the first layer's gradient is as large as the last's"


@lru_cache(maxsize=1)
def _in_one_batch(model: Model) -> Model:
    """The same network, taking its rows at once, so that the measures do not jump from batch to batch."""
    network, settings = model.network, model.settings
    rows = min(MOST_ROWS, max(FEWEST_ROWS, MULTIPLY_ADDS // network.parameter_count))
    training = settings.training.model_copy(update={"batch_size": "full", "input_noise": 0.0})
    without_dropout = settings.value("network").model_copy(update={"dropout": 0.0})
    return replace(
        model,
        settings=settings.model_copy(update={"training": training, "competitive": None}),
        parts={"train": model.train.sample(rows)},
        architecture=Architecture.of(without_dropout, network.input_names, network.loss),
    )


_flows: WeakKeyDictionary[Snapshot, Flow] = WeakKeyDictionary()  # an lru_cache would keep the snapshot alive


def flow(snapshot: Snapshot) -> Flow:
    """How activity and gradients pass through each layer. It is measured once for each snapshot."""
    if snapshot not in _flows:
        _flows[snapshot] = _measure_flow(snapshot)
    return _flows[snapshot]


def _measure_flow(snapshot: Snapshot) -> Flow:
    model = _in_one_batch(snapshot.model)
    # With the clock at zero, the pending batch is the first, which here is all the rows.
    trace = Trace(model, replace(snapshot.state, clock=np.zeros_like(snapshot.state.clock)))
    gradients, spreads, dead, saturated, errors = np.zeros((5, len(model.network.layers)))
    for i, layer in enumerate(model.network.layers):
        u, a, du = (trace.workspace.plane(i, name) for name in ("u", "a", "du"))
        gradients[i] = _root_mean_square(trace.gradient[layer.weights])
        spreads[i] = _root_mean_square(a - a.mean(axis=0))
        errors[i] = _root_mean_square(du)
        if layer.activation in DEAD_BELOW:
            dead[i] = np.mean(u.max(axis=0) <= DEAD_BELOW[layer.activation])
        elif layer.activation in SATURATED_BEYOND and layer is not model.network.layers[-1]:
            saturated_rows = (np.abs(u) > SATURATED_BEYOND[layer.activation]).sum(axis=0)
            saturated[i] = np.mean(saturated_rows >= 0.9 * len(u))
    return Flow(len(model.train), gradients, spreads, dead, saturated, errors)


def _root_mean_square(values: Floats) -> float:
    largest = float(np.abs(values).max())  # dividing by it keeps the squares from overflowing or vanishing
    if not 0 < largest < np.inf:
        return 0.0 if largest == 0 else float(np.finfo(np.float64).max)
    scaled = values.ravel() / largest
    return largest * float(np.sqrt(scaled @ scaled / len(scaled)))


def hints(snapshot: Snapshot) -> tuple[Hint, ...]:
    """What looks wrong, causes before their effects. A healthy run has none."""
    model = snapshot.model
    found = list(_unscaled_inputs(model))
    if model.architecture and len(model.architecture.layers) > 1:
        measured = flow(snapshot)
        found += [
            *_identical_units(snapshot),
            *_dead_units(model, measured),
            *_exploding_or_vanishing(model, measured),
        ]
    return tuple(found)


@lru_cache(maxsize=1)
def _unscaled_inputs(model: Model) -> tuple[Hint, ...]:
    """A hint if one input is over 30 times the size of another, or if a network's inputs reach 10."""
    if model.settings.data.standardize:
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


def _most_identical(layer: Layer, above: Layer, values: Floats, pruning: bool) -> int:
    """The size of the largest set of units with the same weights, in and out.

    With `pruning`, units whose incoming weights are all zero do not count.
    """
    into = layer.matrix(values)
    if len(set(into[0].tolist())) == layer.units:  # the usual case, told cheaply
        return 1
    units = np.vstack([into, values[layer.biases].reshape(-1, layer.units), above.matrix(values).T])
    units = units[:, into.any(axis=0)] if pruning else units
    _, counts = np.unique(units + 0.0, axis=1, return_counts=True)  # adding 0.0 turns −0.0 into 0.0
    return int(counts.max(initial=1))


def _identical_units(snapshot: Snapshot) -> Iterator[Hint]:
    """A hint for the first hidden layer whose symmetry is unbroken."""
    layers, training = snapshot.model.network.layers, snapshot.model.settings.training
    pruning = snapshot.update > 0 and bool(training.l1 or training.weight_decay)  # these may zero units
    for layer in layers[:-1]:
        if (count := _most_identical(layer, layers[layer.index + 1], snapshot.values, pruning)) > 1:
            yield (
                "identical_units",
                f"Identical units: {count} units of {layer.name.lower()} learn the same thing. "
                "Try random starting weights.",
            )
            return


def _dead_units(model: Model, measured: Flow) -> Iterator[Hint]:
    """A hint if a whole layer is dead, or if most units are and L1 does not account for it."""
    layers = [layer for layer in model.network.layers if layer.activation in DEAD_BELOW]
    total = sum(layer.units for layer in layers)
    dead = round(sum(layer.units * measured.dead[layer.index] for layer in layers))
    blocking = [layer for layer in layers if measured.dead[layer.index] == 1 and not layer.residual]
    if blocking or (dead > total / 2 and not model.settings.training.l1):
        which = f"all units of {blocking[0].name.lower()}" if blocking else f"{dead} of {total} units"
        yield (
            "dead_relus",
            f"Dead ReLUs: {which} are off for every row. Try a smaller rate, or leaky ReLU.",
        )


def _exploding_or_vanishing(model: Model, measured: Flow) -> Iterator[Hint]:
    largest = int(measured.gradients.argmax())
    ratio = measured.ratio or 1.0
    size = measured.gradients[largest]
    target_size = 1.0 if model.dataset.classes else max(1.0, float(np.abs(model.train.y).max()))
    # A gradient is also small where the rows' shares cancel. It has vanished only if their errors have.
    faded = measured.errors[0] <= measured.errors[-1] / VANISHING_RATIO
    if size > EXPLODING_SIZE * target_size:
        yield (
            "exploding_gradients",
            f"Exploding gradients: in {model.network.layers[largest].name.lower()} they are about "
            f"{number(size, 2)}. Try smaller weights, or a smaller rate.",
        )
    elif faded and ratio >= VANISHING_RATIO and len(measured.gradients) > 3:
        yield (
            "vanishing_gradients",
            f"Vanishing gradients: {measured.comparison.replace(' gradient', '')}. Try ReLU and He.",
        )
