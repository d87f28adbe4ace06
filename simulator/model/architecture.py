"""A whole network on its tape, and where each of its numbers sits in the flat vector of values."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from simulator.base.arrays import Floats
from simulator.base.errors import StudioError
from simulator.layers.kinds.dense import Dense
from simulator.layers.layer import Layer, LayerKind
from simulator.layers.objective import LossSpec, record_loss
from simulator.layers.recorder import Recorder
from simulator.layers.tape import INPUTS, Block, Tape, Tensor
from simulator.layers.twin import ModuleSpec
from simulator.settings.experiment import NetworkSettings
from simulator.settings.hidden_layers import in_full

MOST_PARAMETERS = 5_000_000


@dataclass(frozen=True, slots=True)
class Parameter:
    """One weight, bias, or scale γ or shift β of batch normalization."""

    index: int  # in the flat vector
    block: Block
    unit: int
    source: int | None  # the input of a weight

    @property
    def layer(self) -> int:
        return self.block.layer

    @property
    def kind(self) -> str:
        return self.block.kind


@dataclass(frozen=True, eq=False)
class Architecture:
    """A network's layers and its tape.

    The flat values are each layer's blocks of parameters in turn, then the running statistics.
    """

    layers: tuple[Layer, ...]
    tape: Tape  # its last operation is the loss
    loss: LossSpec
    input_names: tuple[str, ...]
    parameter_count: int
    value_count: int  # the parameters and the running statistics

    @classmethod
    def of(cls, network: NetworkSettings, input_names: tuple[str, ...], loss: LossSpec) -> Self:
        """Record the network that the settings describe. They have no "auto" left in them."""
        kinds = _layer_kinds(network, loss.outputs)
        x = Tensor(INPUTS, (len(input_names),), name="x", title="input", symbol="x")
        layers: list[Layer] = []
        statistics: list[Block] = []
        for index, kind in enumerate(kinds):
            silenced = tuple(unit for layer, unit in network.silenced if layer == index)
            start = layers[-1].parameters.stop if layers else 0
            tape = Recorder(index, start, index == len(kinds) - 1, silenced)
            layer_input = layers[-1].output if layers else x
            kind.record(tape, layer_input)
            layers.append(_recorded(tape, kind, layer_input, start))
            statistics += tape.statistics
        y = record_loss(tape, loss, tape.stops[-1])
        count = tape.next_parameter
        end = count
        for block in statistics:
            block.start = end
            end += block.size

        if count > MOST_PARAMETERS:
            raise StudioError(f"network.hidden gives {count:,} parameters; the limit is {MOST_PARAMETERS:,}.")
        if any(index >= count for index in network.frozen):
            raise StudioError(f"network.frozen must hold places from 0 to {count - 1}.")
        if any(layer >= len(layers) - 1 or unit >= layers[layer].units for layer, unit in network.silenced):
            raise StudioError("network.silenced must name hidden units as [layer, unit], counted from 0.")
        operations = (*(each for layer in layers[:-1] for each in layer.operations), *tape.operations)
        return cls(tuple(layers), Tape(operations, x, y), loss, input_names, count, end)

    @cached_property
    def blocks(self) -> tuple[Block, ...]:
        """The blocks of parameters, in their order in the flat values."""
        return tuple(block for layer in self.layers for block in layer.blocks.values() if block.learns)

    @cached_property
    def twin(self) -> ModuleSpec:
        """The network as PyTorch modules. It returns logits: the output layer has no activation."""
        modules = (module for layer in self.layers for module in layer.settings.twin(layer))
        return ModuleSpec("Sequential", children=tuple(modules))

    @property
    def twin_source(self) -> str:
        """The Python expression that makes the twin, with a line for each layer."""
        lines = (", ".join(module.source for module in layer.settings.twin(layer)) for layer in self.layers)
        return "nn.Sequential(\n" + "".join(f"    {line},\n" for line in lines) + ")"

    def parameter(self, index: int) -> Parameter:
        """Which weight, bias, scale or shift is at an index of the flat values."""
        if not 0 <= index < self.parameter_count:
            raise StudioError(
                f"There is no parameter {index}: they count from 0 to {self.parameter_count - 1}."
            )
        block = self.blocks[bisect_right(self.blocks, index, key=lambda each: each.start) - 1]
        source, unit = divmod(index - block.start, block.shape[-1])
        return Parameter(index, block, unit, source if block.kind == "weights" else None)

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


def _layer_kinds(network: NetworkSettings, outputs: int) -> Sequence[LayerKind]:
    """Each layer's settings with nothing left open, the output layer's last."""
    assert network.hidden != "auto"
    kinds: list[LayerKind] = []
    for index, given in enumerate(network.hidden):
        inherited = dict(network)
        if not isinstance(network.activation, str):
            inherited["activation"] = network.activation[index]
        inherited["residual"] = network.residual and index > 0
        kinds.append(in_full(given).inheriting(inherited))
    # It is not validated, since it may have more units than a hidden layer, and an activation that none has.
    output = Dense.model_construct(kind="dense", units=outputs, activation=network.output, bias=network.bias)
    return [*kinds, output]


def _recorded(tape: Recorder, kind: LayerKind, layer_input: Tensor, start: int) -> Layer:
    return Layer(
        index=tape.layer,
        name="Output" if tape.is_output else f"Hidden {tape.layer + 1}",
        settings=kind,
        input=layer_input,
        operations=tuple(tape.operations),
        tensors=tape.tensors,
        blocks={block.name: block for block in (*tape.parameters, *tape.statistics)},
        activations=tuple(tape.activations),
        stops=tuple(tape.stops),
        parameters=slice(start, tape.next_parameter),
        silenced=tape.silenced,
        is_output=tape.is_output,
    )
