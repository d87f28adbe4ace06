"""Hints on what is wrong with a run, such as unscaled inputs, dead units or vanishing gradients."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from simulator.analysis.gradients.flow import MOST_ROWS, Flow, activated_units, flow
from simulator.base.arrays import Floats
from simulator.base.wording import number
from simulator.engine.functions import FUNCTIONS
from simulator.layers.activation import NAMED_ACTIVATIONS
from simulator.layers.tape import STEP_PAIRS, ActivationUse, Block, Operation, Tape, Tensor
from simulator.model.model import Model
from simulator.training.snapshot import Snapshot

__all__ = ["Hint", "flow", "hints"]  # users' programs import `flow` from here too

VANISHING_RATIO = 1_000  # of the last layer's gradient to the first's
EXPLODING_SIZE = 20  # healthy gradients are rarely above 1

Hint = tuple[str, str]  # a name, and a sentence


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


def _can_die(use: ActivationUse) -> bool:
    return use.name not in NAMED_ACTIVATIONS or FUNCTIONS[use.name].dead_below is not None


def _dead_units(model: Model, measured: Flow) -> Iterator[Hint]:
    """A hint if a whole layer is dead, or if most units are and L1 does not account for it."""
    layers = [model.network.layers[index] for index in measured.layers[:-1]]
    shares = dict(zip(measured.layers, measured.dead, strict=True))
    able_to_die = [use for layer in layers for use in layer.activations if _can_die(use)]
    total = sum(use.input.units for use in able_to_die)
    dead = round(sum(activated_units(layer) * shares[layer.index] for layer in layers))
    blocking = [layer for layer in layers if shares[layer.index] == 1 and not layer.residual]
    if blocking or (dead > total / 2 and not model.settings.training.l1):
        which = f"all units of {blocking[0].name.lower()}" if blocking else f"{dead} of {total} units"
        what = "ReLUs" if all(use.name in NAMED_ACTIVATIONS for use in able_to_die) else "units"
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
