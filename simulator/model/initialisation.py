"""The weights that a network and a competitive layer start from: drawn at random, or given."""

import numpy as np
from numpy.random import Generator

from simulator.base.arrays import Floats
from simulator.base.errors import StudioError
from simulator.engine.randomness import Purpose, generator
from simulator.layers.layer import Layer
from simulator.layers.tape import Block
from simulator.model.architecture import Architecture
from simulator.settings.experiment import CompetitiveSettings, NetworkSettings


def starting_network(architecture: Architecture, network: NetworkSettings, seed: int) -> Floats:
    """A network's flat values before training."""
    layers = architecture.layers
    if network.start and len(network.start) != len(layers):
        raise StudioError(f"network.start must have {len(layers)} layers, not {len(network.start)}.")
    random = generator(seed, Purpose.START)
    values = np.zeros(architecture.value_count)
    for layer in layers:
        for block in layer.blocks.values():
            block.of(values)[:] = _drawn(block, network, random)
        if network.start:
            _give(layer, network, values)
    return values


def starting_units(competitive: CompetitiveSettings, x: Floats, seed: int) -> Floats:
    """The (units, inputs) positions of a competitive layer. `x` holds the training rows, (rows, inputs)."""
    random = generator(seed, Purpose.UNITS)
    units = int(competitive.units)
    if competitive.start == "data":
        return random.choice(x, units, replace=False)
    if competitive.start == "random":
        return random.normal(0, 0.5, (units, x.shape[1]))
    return np.array(competitive.start)


def _give(layer: Layer, network: NetworkSettings, values: Floats) -> None:
    """Put a layer's weights and biases from `network.start` into the values."""
    given = network.start[layer.index]
    inputs, units = layer.blocks["weights"].shape
    biases = units if layer.biased else 0
    if [len(row) for row in given.weights] != [units] * inputs or len(given.biases) not in (0, biases):
        raise StudioError(
            f"network.start: layer {layer.index + 1} must have {inputs} rows of {units} weights, "
            f"and {biases} biases."
        )
    layer.matrix(values)[:] = given.weights
    values[layer.biases] = given.biases or 0.0


def _drawn(block: Block, network: NetworkSettings, random: Generator) -> Floats | float:
    """What a block starts at: drawn as `network.init` says, or a constant."""
    if block.kind in ("weights", "biases") and network.init == "pytorch":
        return random.uniform(-1, 1, block.shape) / float(np.sqrt(block.fan_in))
    if block.kind != "weights":
        return 1.0 if block.kind in ("scale", "running_variance") else 0.0
    deviation = {
        "zeros": 0.0,
        "normal": network.init_deviation,
        "xavier": np.sqrt(2 / (block.fan_in + block.shape[-1])),
        "he": np.sqrt(2 / block.fan_in),
    }[network.init]
    return random.normal(0, deviation, block.shape)
