"""The weights that a network and a competitive layer start from: drawn at random, or given."""

import numpy as np
from numpy.random import Generator

from simulator.base.arrays import Floats
from simulator.base.errors import StudioError
from simulator.engine.randomness import Purpose, generator
from simulator.layers.tape import Block
from simulator.model.architecture import Architecture, WeightMatrix
from simulator.settings.competitive_section import CompetitiveSettings
from simulator.settings.network_section import LayerWeights, NetworkSettings


def starting_network(architecture: Architecture, network: NetworkSettings, seed: int) -> Floats:
    """A network's flat values before training."""
    random = generator(seed, Purpose.START)
    values = np.zeros(architecture.value_count)
    for layer in architecture.layers:
        for block in layer.blocks.values():
            block.of(values)[:] = _drawn(block, layer.init, network, random) + block.offset
    if network.start:
        matrices = architecture.matrices
        one_for_each_layer = [each.weights.layer for each in matrices] == list(
            range(len(architecture.layers))
        )
        entry = "layer" if one_for_each_layer else "weight block"
        if len(network.start) != len(matrices):
            raise StudioError(f"network.start must have {len(matrices)} {entry}s, not {len(network.start)}.")
        for number, (matrix, given) in enumerate(zip(matrices, network.start, strict=True), 1):
            _give(matrix, given, values, f"{entry} {number}")
    return values


def starting_units(competitive: CompetitiveSettings, x: Floats, seed: int, *, pictures: bool) -> Floats:
    """The (units, inputs) positions of a competitive layer. `x` holds the training rows, (rows, inputs)."""
    random = generator(seed, Purpose.UNITS)
    units = int(competitive.units)
    if competitive.start == "data":
        return random.choice(x, units, replace=False)
    if competitive.start == "random":
        drawn = random.normal(0, 0.5, (units, x.shape[1]))
        if pictures and competitive.rule == "winner":  # pixels are not centred: units near 0 would starve
            return np.asarray(x.mean(axis=0) + drawn * x.std(axis=0))
        return drawn
    return np.array(competitive.start)


def _give(matrix: WeightMatrix, given: LayerWeights, values: Floats, name: str) -> None:
    """Put one entry of `network.start` into the values."""
    inputs, units = matrix.weights.shape
    biases = units if matrix.biases else 0
    if [len(row) for row in given.weights] != [units] * inputs or len(given.biases) not in (0, biases):
        raise StudioError(
            f"network.start: {name} must have {inputs} rows of {units} weights, and {biases} biases."
        )
    matrix.weights.of(values)[:] = given.weights
    if matrix.biases:
        matrix.biases.of(values)[:] = given.biases or 0.0


def _drawn(block: Block, init: str, network: NetworkSettings, random: Generator) -> Floats | float:
    """What a block starts at: drawn as `init` says, or a constant."""
    if block.kind in ("weights", "biases") and init == "pytorch":
        return random.uniform(-1, 1, block.shape) / float(np.sqrt(block.fan_in))
    if block.kind != "weights":
        return 1.0 if block.kind in ("scale", "running_variance") else 0.0
    deviation = {
        "zeros": 0.0,
        "normal": network.init_deviation,
        "xavier": np.sqrt(2 / (block.fan_in + (block.fan_out or block.shape[-1]))),
        "he": np.sqrt(2 / block.fan_in),
    }[init]
    return random.normal(0, deviation, block.shape)
