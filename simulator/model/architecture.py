"""A whole network on its tape, and where each of its numbers sits in the flat vector of values."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from simulator.base.arrays import Floats, Integers
from simulator.base.errors import StudioError, UnsuitedToData
from simulator.base.wording import quoted
from simulator.layers.adapting import adapted, input_tensor
from simulator.layers.input_spec import InputSpec
from simulator.layers.kinds.dense import Dense
from simulator.layers.layer import Layer, LayerKind
from simulator.layers.loss_spec import LossSpec
from simulator.layers.objective import record_loss
from simulator.layers.recorder import Recorder
from simulator.layers.tape import (
    INPUTS,
    MAPS,
    SEQUENCE,
    STEP_PAIRS,
    SYMBOLS,
    Block,
    Operation,
    Tape,
    Tensor,
    label_at,
)
from simulator.layers.twin import ModuleSpec, sequential_source
from simulator.layers.window import ShapeError
from simulator.layers.wiring import UnitGroup, Wiring
from simulator.settings.hidden_layers import in_full
from simulator.settings.network_section import NetworkSettings

MOST_PARAMETERS = 5_000_000
PARAMETER_WORDS = {"weights": "weight", "biases": "bias", "scale": "scale γ", "shift": "shift β"}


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


@dataclass(frozen=True, slots=True)
class WeightMatrix:
    """A block of weights, with any biases that are added to its products. A dense layer has one."""

    weights: Block
    biases: Block | None


@dataclass(frozen=True, eq=False)
class Architecture:
    """A network's layers and its tape.

    The flat values are each layer's blocks of parameters in turn, then the running statistics.
    """

    layers: tuple[Layer, ...]
    tape: Tape  # its last operation is the loss
    loss: LossSpec
    inputs: InputSpec
    parameter_count: int
    value_count: int  # the parameters and the running statistics
    classes: tuple[str, ...] = ()  # where each of several outputs stands for one

    @classmethod
    def of(
        cls, network: NetworkSettings, inputs: InputSpec, loss: LossSpec, classes: Sequence[str] = ()
    ) -> Self:
        """Record the network that the settings describe. They have no "auto" left in them."""
        kinds = _layer_kinds(network, loss.outputs)
        x = input_tensor(inputs, kinds)
        layers: list[Layer] = []
        statistics: list[Block] = []
        for index in range(len(kinds)):
            silenced = tuple(unit for layer, unit in network.silenced if layer == index)
            start = layers[-1].parameters.stop if layers else 0
            tape = Recorder(index, start, index == len(kinds) - 1, silenced, loss.at_zero, inputs.sequence)
            layers.append(_recorded(tape, kinds, layers[-1].output if layers else x))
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
        for layer in layers:
            if layer.silenced and not layer.masked:
                raise StudioError(f"network.silenced: the units of {layer.name.lower()} cannot be silenced.")
        for layer, given in zip(layers, network.hidden, strict=False):
            if isinstance(given, Dense) and given.residual and layer.inputs != layer.units:
                raise StudioError(
                    f"network.hidden: layer {layer.index + 1} cannot be residual. Its {layer.inputs} inputs "
                    f"cannot be added to its {layer.units} units."
                )
        operations = (*(each for layer in layers[:-1] for each in layer.operations), *tape.operations)
        return cls(tuple(layers), Tape(operations, x, y), loss, inputs, count, end, tuple(classes))

    @property
    def input_names(self) -> tuple[str, ...]:
        return self.inputs.names

    @cached_property
    def is_flat(self) -> bool:
        """Whether it works on vectors alone, with no feature maps and no sequences."""
        return all(each.is_vector for each in self.wiring.groups)

    @cached_property
    def blocks(self) -> tuple[Block, ...]:
        """The blocks of parameters, in their order in the flat values."""
        return tuple(block for layer in self.layers for block in layer.blocks.values() if block.learns)

    @cached_property
    def matrices(self) -> tuple[WeightMatrix, ...]:
        """Each block of weights in order, with its biases. The first is the one nearest to the inputs."""
        biases = {
            op.blocks.get("weights"): op.blocks["biases"]
            for op in self.tape.operations
            if "biases" in op.blocks and op.blocks["biases"].kind == "biases"
        }
        return tuple(WeightMatrix(each, biases.get(each)) for each in self.blocks if each.kind == "weights")

    @cached_property
    def multiply_adds(self) -> int:
        """About how many one row's forward pass takes: a parameter counts once for each of its uses."""
        return sum(
            each.size * (op.out.size // op.out.units)
            for op in self.tape.operations
            for each in op.blocks.values()
            if each.learns and op.kind != "lookup"
        ) + sum(op.out.size * op.inputs["x"].units for op in self.tape.operations if op.kind == "product")

    @cached_property
    def row_work(self) -> int:
        """About what one row's forward pass costs, in multiply-adds. An activation counts as 40."""
        return self.multiply_adds + 40 * sum(each.size for each in self.wiring.groups[1:])

    @cached_property
    def wiring(self) -> Wiring:
        return Wiring.of(self.tape.x, self.layers)

    @cached_property
    def shape(self) -> tuple[object, ...]:
        """The sizes of its groups of units and of its blocks. Equal shapes give an index one meaning."""
        groups = ((each.layer, each.outputs.shape) for each in self.wiring.groups)
        return *groups, *((each.layer, each.name, each.shape) for each in self.blocks)

    @cached_property
    def twin(self) -> ModuleSpec:
        """The network as PyTorch modules. It returns logits: the output layer has no activation."""
        modules = (module for layer in self.layers for module in layer.modules)
        return ModuleSpec("Sequential", children=tuple(modules))

    @cached_property
    def loss_identity(self) -> tuple[object, ...]:
        """A description that is equal for networks to which the same values and rows give the same loss."""
        return self.twin.in_evaluation, self.layers[-1].activation, self.loss

    @property
    def twin_source(self) -> str:
        """The Python expression that makes the twin, with a line for each layer."""
        return sequential_source([layer.modules for layer in self.layers])

    def parameter(self, index: int) -> Parameter:
        """Which weight, bias, scale or shift is at an index of the flat values."""
        if not 0 <= index < self.parameter_count:
            raise StudioError(
                f"There is no parameter {index}: they count from 0 to {self.parameter_count - 1}."
            )
        block = self.blocks[bisect_right(self.blocks, index, key=lambda each: each.start) - 1]
        source, unit = divmod(index - block.start, block.shape[-1])
        return Parameter(index, block, unit, source if block.kind == "weights" else None)

    def as_twin_input(self, x: Floats) -> NDArray[Any]:
        """A copy of (rows, inputs) as the twin takes them: pictures in shape, and symbols as integers."""
        first = self.tape.x
        return x.reshape(len(x), *first.shape).astype(np.int64 if first.axes == SYMBOLS else np.float64)

    def as_start(self, values: Floats) -> list[dict[str, Floats]]:
        """The weights and biases in `values`, as the setting `network.start` takes them."""
        return [
            {
                "weights": each.weights.of(values),
                "biases": each.biases.of(values) if each.biases else np.zeros(0),
            }
            for each in self.matrices
        ]

    def unit_name(self, layer: int, unit: int, stop: int = -1) -> str:
        """A unit's name as it is shown. Layer −1 is the inputs, and a layer's last stop is its outputs."""
        return self._name_in(self.wiring.group(layer, stop), unit)

    def source_name(self, weights: Block, source: int) -> str:
        """What a row of weights multiplies. A block with several uses is named for its last."""
        if weights.row_labels:
            return label_at(weights.row_labels, source)
        x = self._last_uses[weights].inputs["x"]
        if x.axes == SEQUENCE:  # the same unit at every step
            return f"{self.wiring.group(weights.layer - 1).name.lower()} unit {source + 1}"
        before = self.wiring.group(weights.layer - 1)
        if x is self.layers[weights.layer].tensors.get("last_step"):
            return f"{before.name.lower()} unit {source + 1} at the last step"
        is_flattened = (
            not before.is_vector and x is self.layers[weights.layer].input and x.size == before.size
        )
        return self._name_in(before if is_flattened else self.wiring.group_giving(x) or x, source)

    def target_name(self, block: Block, unit: int) -> str:
        """The unit that a column of a block belongs to."""
        layer = self.layers[block.layer].name.lower()
        if block.column_labels:
            return f"{layer} {label_at(block.column_labels, unit)}"
        if self._last_uses[block].out.axes == SEQUENCE:  # the same unit at every step
            return f"{layer} unit {unit + 1}"
        return self._name_in(self.target_group(block) or self._last_uses[block].out, unit)

    def target_group(self, block: Block) -> UnitGroup | None:
        """The group that a block's columns belong to. There is none for a step between groups."""
        group = self.wiring.group_owning(self._last_uses[block])
        is_shared = group and (group.outputs.step is not None or group.outputs.head is not None)
        return None if is_shared else group  # among a layer's steps, gates or heads

    def updating_group(self, block: Block) -> UnitGroup:
        """The units with which stepping updates a block: its own, or else those that its layer passes on."""
        return self.target_group(block) or self.wiring.group(block.layer)

    def updated_with(self, group: UnitGroup, unit: int | None = None) -> Integers:
        """The indices of the weights that change when the update reaches a group, or one of its units.

        A layer's last group stands for all its steps, gates and heads. One with no weights gives its scales.
        """
        blocks = [
            each
            for each in self.layers[group.layer].blocks.values()
            if each.learns and self.updating_group(each) is group
        ]
        indices = [np.zeros(0, np.int64)]
        for block in [each for each in blocks if each.kind == "weights"] or blocks[:1]:
            places = np.arange(block.place.start, block.place.stop).reshape(-1, block.shape[-1])
            indices.append(np.ravel(places if unit is None else places[:, unit :: group.outputs.units]))
        return np.concatenate(indices)

    def block_label(self, block: Block) -> str:
        """A block's name in brackets, where its layer has another of its kind; and otherwise nothing."""
        alike = sum(each.kind == block.kind for each in self.layers[block.layer].blocks.values())
        return f" ({block.name})" if alike > 1 and not block.column_labels else ""

    def parameter_name(self, index: int) -> str:
        found = self.parameter(index)
        unit = self.target_name(found.block, found.unit) + self.block_label(found.block)
        if found.source is not None:
            return f"{self.source_name(found.block, found.source)} → {unit}"
        return f"{found.block.title or PARAMETER_WORDS[found.kind]} of {unit}"

    @cached_property
    def _last_uses(self) -> dict[Block, Operation]:
        return {block: operation for operation in self.tape.operations for block in operation.blocks.values()}

    def _name_in(self, units: UnitGroup | Tensor, unit: int) -> str:
        """The name of one of a group's units, or of one number of a tensor between groups."""
        if units.layer == INPUTS:
            return self.input_names[unit]
        layer = self.layers[units.layer]
        if isinstance(units, Tensor):
            return _cell_name(f"{layer.name.lower()} {units.title or 'value'}", "", units, unit)
        if layer.is_output and units.size == 1:
            return "output"
        if layer.is_output and units.outputs.units == len(self.classes):
            step, index = divmod(unit, len(self.classes))
            when = "" if units.is_vector else f" at step {step + 1}"
            return f"output {quoted(self.classes[index])}{when}"
        return _cell_name(units.name.lower(), " unit", units.outputs, unit)


def _cell_name(whole: str, unit_word: str, tensor: Tensor, cell: int) -> str:
    """One number of a tensor that is called `whole`, such as "hidden 1 forget gate unit 2 at step 3"."""
    place = [int(each) + 1 for each in np.unravel_index(cell, tensor.shape)]
    if tensor.head is not None:
        whole += f" of head {tensor.head + 1},"
    if tensor.axes == MAPS:
        return f"{whole} map {place[0]} at row {place[1]}, column {place[2]}"
    if tensor.axes == STEP_PAIRS:
        return f"{whole} from step {place[0]} to step {place[1]}"
    name = f"{whole}{unit_word} {place[-1]}"
    if tensor.axes == SEQUENCE:
        return f"{name} at step {place[0]}"
    return name if tensor.step is None else f"{name} at step {tensor.step + 1}"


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
    output = Dense.model_construct(
        kind="dense", units=outputs, activation=network.output, init=network.init, bias=network.bias
    )
    return [*kinds, output]


def _recorded(tape: Recorder, kinds: Sequence[LayerKind], received: Tensor) -> Layer:
    """Have one of the layers write itself onto its recorder."""
    kind, start = kinds[tape.layer], tape.next_parameter
    try:
        layer_input, adapters = adapted(tape, received, kinds)
        kind.record(tape, layer_input)
    except ShapeError as error:
        raise UnsuitedToData(
            f"network.hidden: layer {tape.layer + 1} ({kind.title}) cannot work: {error}.", "network.hidden"
        ) from None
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
        adapters=adapters,
        sequence=tape.sequence,
    )
