"""A network's shape, and where each of its numbers sits in the flat vector of values."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, Self

import numpy as np

from simulator.base.arrays import Floats
from simulator.base.errors import StudioError
from simulator.settings.experiment import NetworkSettings

MOST_PARAMETERS = 5_000_000
Kind = Literal["weights", "biases", "scale", "shift"]
KINDS: tuple[Kind, ...] = ("weights", "biases", "scale", "shift")


@dataclass(frozen=True, slots=True)
class Parameter:
    """One weight, bias, or scale γ or shift β of batch normalization."""

    index: int  # in the flat vector
    layer: int  # from 0, the first hidden layer
    kind: Kind
    unit: int
    source: int | None  # the input of a weight


@dataclass(frozen=True, slots=True)
class Layer:
    """One layer's shape and options, and where its numbers are.

    The slices index the flat values, or anything laid out like them, such as a gradient. An unused one
    is empty.
    """

    index: int
    name: str
    inputs: int
    units: int
    activation: str
    residual: bool
    dropout: float
    silenced: tuple[int, ...]  # the units whose activation is held at 0
    weights: slice
    biases: slice
    scale: slice
    shift: slice
    running_mean: slice
    running_variance: slice

    @property
    def biased(self) -> bool:
        return bool(self.biases.stop > self.biases.start)

    @property
    def normalized(self) -> bool:
        return bool(self.scale.stop > self.scale.start)

    @property
    def masked(self) -> bool:
        """Whether dropout or silencing multiplies its activations by a mask."""
        return self.dropout > 0 or bool(self.silenced)

    @property
    def parameters(self) -> slice:
        """Where its W, b, γ and β are, together."""
        return slice(self.weights.start, self.shift.stop)

    def matrix(self, flat: Floats) -> Floats:
        """The (inputs, units) view of the weights' part of `flat`."""
        return flat[self.weights].reshape(self.inputs, self.units)

    def weight_index(self, source: int, unit: int) -> int:
        return int(self.weights.start) + source * self.units + unit


@dataclass(frozen=True, slots=True)
class Architecture:
    """A network's layers, and the layout of its flat vector of values.

    The values are each layer's W, b, γ and β in turn (the parameters), then the running statistics.
    """

    layers: tuple[Layer, ...]
    input_names: tuple[str, ...]
    parameter_count: int
    value_count: int  # the parameters and the running statistics

    @classmethod
    def of(cls, network: NetworkSettings, input_names: tuple[str, ...], outputs: int) -> Self:
        """Lay out the network that the settings describe. They have no "auto" left in them."""
        widths = [len(input_names), *map(int, network.hidden), outputs]
        depth = len(widths) - 2
        activations = (
            [network.activation] * depth if isinstance(network.activation, str) else network.activation
        )
        normalized_units = [width if network.batch_norm else 0 for width in widths[1:-1]] + [0]  # by layer
        sizes = []  # of each layer's W, b, γ and β
        for inputs, units, norm in zip(widths, widths[1:], normalized_units, strict=False):
            sizes += [inputs * units, units if network.bias else 0, norm, norm]
        count = sum(sizes)
        statistic_sizes = np.repeat(normalized_units, 2)  # of each layer's running mean and variance
        ends = np.cumsum([0, *sizes, *statistic_sizes]).tolist()
        slices = [slice(start, stop) for start, stop in pairwise(ends)]
        parameters = iter(slices[: len(sizes)])
        statistics = iter(slices[len(sizes) :])
        layers = tuple(
            Layer(
                index=i,
                name=f"Hidden {i + 1}" if i < depth else "Output",
                inputs=widths[i],
                units=widths[i + 1],
                activation=activations[i] if i < depth else network.output,
                residual=network.residual and 0 < i < depth and widths[i] == widths[i + 1],
                dropout=network.dropout if i < depth else 0.0,
                silenced=tuple(unit for layer, unit in network.silenced if layer == i),
                weights=next(parameters),
                biases=next(parameters),
                scale=next(parameters),
                shift=next(parameters),
                running_mean=next(statistics),
                running_variance=next(statistics),
            )
            for i in range(depth + 1)
        )
        if count > MOST_PARAMETERS:
            raise StudioError(f"network.hidden gives {count:,} parameters; the limit is {MOST_PARAMETERS:,}.")
        if any(index >= count for index in network.frozen):
            raise StudioError(f"network.frozen must hold places from 0 to {count - 1}.")
        if any(layer >= depth or unit >= widths[layer + 1] for layer, unit in network.silenced):
            raise StudioError("network.silenced must name hidden units as [layer, unit], counted from 0.")
        return cls(layers, input_names, count, ends[-1])

    def parameter(self, index: int) -> Parameter:
        """Which weight, bias, scale or shift is at an index of the flat values."""
        for layer in self.layers:
            for kind in KINDS:
                where: slice = getattr(layer, kind)
                if where.start <= index < where.stop:
                    source, unit = divmod(index - where.start, layer.units)
                    return Parameter(index, layer.index, kind, unit, source if kind == "weights" else None)
        raise StudioError(f"There is no parameter {index}: they count from 0 to {self.parameter_count - 1}.")

    def as_start(self, values: Floats) -> list[dict[str, Floats]]:
        """The weights and biases in `values`, as the setting `network.start` takes them."""
        return [{"weights": layer.matrix(values), "biases": values[layer.biases]} for layer in self.layers]

    def unit_name(self, layer: int, unit: int) -> str:
        """A unit's name as it is shown. Layer −1 is the inputs."""
        if layer < 0:
            return self.input_names[unit]
        alone = self.layers[layer].units == 1 and layer == len(self.layers) - 1
        return "output" if alone else f"{self.layers[layer].name.lower()} unit {unit + 1}"

    def parameter_name(self, index: int) -> str:
        found = self.parameter(index)
        unit = self.unit_name(found.layer, found.unit)
        if found.source is not None:
            return f"{self.unit_name(found.layer - 1, found.source)} → {unit}"
        return {"biases": "bias", "scale": "scale γ", "shift": "shift β"}[found.kind] + f" of {unit}"
