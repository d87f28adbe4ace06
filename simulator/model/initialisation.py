"""The weights that a network and a competitive layer start from: drawn at random, or given."""

import numpy as np
from numpy.random import Generator

from simulator.base.arrays import Floats
from simulator.base.errors import StudioError
from simulator.engine.randomness import Purpose, generator
from simulator.model.architecture import Architecture, Layer
from simulator.settings.experiment import CompetitiveSettings, NetworkSettings


def starting_network(architecture: Architecture, network: NetworkSettings, seed: int) -> Floats:
    """A network's flat values before training."""
    layers = architecture.layers
    if network.start and len(network.start) != len(layers):
        raise StudioError(f"network.start must have {len(layers)} layers, not {len(network.start)}.")
    random = generator(seed, Purpose.START)
    values = np.zeros(architecture.value_count)
    for layer in layers:
        values[layer.scale] = values[layer.running_variance] = 1.0
        linear = slice(layer.weights.start, layer.biases.stop)
        values[linear] = _given(layer, network) if network.start else _drawn(layer, network, random)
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


def _given(layer: Layer, network: NetworkSettings) -> Floats:
    """A layer's weights and then its biases, from `network.start`."""
    given = network.start[layer.index]
    biases = layer.units if layer.biased else 0
    shaped = [len(row) for row in given.weights] == [layer.units] * layer.inputs
    if not shaped or len(given.biases) not in (0, biases):
        raise StudioError(
            f"network.start: layer {layer.index + 1} must have {layer.inputs} rows of {layer.units} weights, "
            f"and {biases} biases."
        )
    return np.append(given.weights, given.biases or np.zeros(biases))


def _drawn(layer: Layer, network: NetworkSettings, random: Generator) -> Floats:
    """A layer's weights and then its biases, drawn as `network.init` says."""
    weights = layer.inputs * layer.units
    biases = layer.units if layer.biased else 0
    if network.init == "pytorch":
        return random.uniform(-1, 1, weights + biases) / float(np.sqrt(layer.inputs))
    deviation = {
        "zeros": 0.0,
        "normal": network.init_deviation,
        "xavier": np.sqrt(2 / (layer.inputs + layer.units)),
        "he": np.sqrt(2 / layer.inputs),
    }[network.init]
    return np.append(random.normal(0, deviation, weights), np.zeros(biases))
