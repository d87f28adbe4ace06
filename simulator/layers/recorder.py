"""What a kind of layer calls to write itself onto the tape. Each call returns the tensor of its result."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from simulator.base.arrays import Floats
from simulator.engine.functions import FUNCTIONS
from simulator.layers.formula import parse_formula
from simulator.layers.formula_tree import FormulaNode
from simulator.layers.tape import (
    ActivationUse,
    Block,
    Operation,
    ParameterKind,
    SteppingStop,
    Tensor,
)


@dataclass
class Recorder:
    """Records one layer. A tensor may feed many operations, and a block may be used many times."""

    layer: int
    next_parameter: int  # the first free place in the flat values
    is_output: bool = False
    silenced: tuple[int, ...] = ()  # the units whose activation is held at 0
    at_zero: float | None = None  # what a step or a sign gives at exactly 0, if not its lower value
    operations: list[Operation] = field(default_factory=list)
    parameters: list[Block] = field(default_factory=list)
    statistics: list[Block] = field(default_factory=list)  # placed later, after every layer's parameters
    tensors: dict[str, Tensor] = field(default_factory=dict)
    activations: list[ActivationUse] = field(default_factory=list)
    stops: list[SteppingStop] = field(default_factory=list)

    # Declaring

    def parameter(self, kind: ParameterKind, shape: tuple[int, ...], fan_in: int, name: str = "") -> Block:
        """A new block of parameters. A layer with two of one kind names them."""
        block = Block(self.layer, name or kind, kind, shape, fan_in, self.next_parameter)
        self.next_parameter += block.size
        self.parameters.append(block)
        return block

    def name(self, tensor: Tensor, name: str, title: str = "", symbol: str = "") -> Tensor:
        """Make a tensor known by a name. It may have several, and the last that has a title is shown."""
        self.tensors[name] = tensor
        if title:
            tensor.name = name
            tensor.title = title
            tensor.symbol = symbol or name
        return tensor

    def stop_at(self, sums: Tensor, outputs: Tensor) -> None:
        """Have stepping go through these units. The last stop is the layer's own z and a."""
        self.stops.append(SteppingStop(sums, outputs))

    def constant(self, like: Tensor, number: float) -> Tensor:
        """A tensor that is the same number everywhere."""
        return Tensor(self.layer, like.shape, like.axes, constant=number)

    # Operations

    def affine(self, x: Tensor, weights: Block, biases: Block | None = None) -> Tensor:
        """x W + b, along the last axis."""
        inputs, units = weights.shape
        if x.shape[-1] != inputs or (biases and biases.size != units):
            raise ValueError(f"weights of {weights.shape} do not fit a tensor of {x.shape}, or their biases")
        blocks = {"weights": weights, "biases": biases} if biases else {"weights": weights}
        return self.write(
            "affine", {"x": x}, Tensor(self.layer, (*x.shape[:-1], units), x.axes), blocks=blocks
        )

    def apply(self, function: str, x: Tensor) -> Tensor:
        """One of `FUNCTIONS`, number by number."""
        settings = {}
        if FUNCTIONS[function].jumps and self.at_zero is not None:
            settings = {"jumps": 1, "at_zero": self.at_zero}
        return self.write("function", {"x": x}, self._like(x), function=function, settings=settings)

    def combine(self, combination: str, x: Tensor, y: Tensor) -> Tensor:
        """One of `COMBINATIONS`, number by number."""
        if x.shape != y.shape:
            raise ValueError(f"cannot {combination} tensors of {x.shape} and {y.shape}")
        return self.write("combine", {"x": x, "y": y}, self._like(x), function=combination)

    def activate(self, activation: str, x: Tensor) -> Tensor:
        """An activation as the settings give it: by name, or as a formula."""
        first = len(self.operations)
        if activation == "softmax":
            out = self.write("softmax", {"x": x}, self._like(x))
        elif activation in FUNCTIONS:
            out = self.apply(activation, x)
        else:
            out = self._formula(parse_formula(activation), x)
        self.activations.append(ActivationUse(activation, x, out, tuple(self.operations[first:])))
        return out

    def batch_norm(self, x: Tensor) -> Tensor:
        """Batch normalization, with a scale γ and a shift β of its own."""
        units = x.shape[-1:]
        blocks = {
            "scale": self.parameter("scale", units, 1),
            "shift": self.parameter("shift", units, 1),
            "running_mean": Block(self.layer, "running_mean", "running_mean", units, 1, 0),
            "running_variance": Block(self.layer, "running_variance", "running_variance", units, 1, 0),
        }
        self.statistics += [blocks["running_mean"], blocks["running_variance"]]
        others = {
            "normal": self.name(self._like(x), "normal", "normalized sum", r"\hat{z}"),
            "mean": self.name(self._per_unit(x), "mean", "mean", r"\mu"),
            "deviation": self.name(self._per_unit(x), "deviation", "deviation", r"\sigma"),
        }
        return self.write("batch_norm", {"x": x}, self._like(x), blocks=blocks, others=others)

    def masked(self, x: Tensor, dropout: float) -> Tensor:
        """x after dropout and silencing; x itself, where there is neither."""
        if not (dropout or self.silenced):
            return x
        enabled = np.isin(np.arange(x.shape[-1]), self.silenced, invert=True).astype(np.float64)
        earlier_masks = sum(each.kind == "mask" for each in self.operations)
        settings = {"dropout": dropout, "stream": self.layer + (earlier_masks << 16)}  # no two draw alike
        others = {"enabled": self._per_unit(x, enabled)}
        keep = self.write("mask", {}, self._like(x), others=others, settings=settings)
        return self.combine("multiply", self.name(keep, "keep", "mask", "k"), x)

    def write(self, kind: str, inputs: dict[str, Tensor], out: Tensor, **more: Any) -> Tensor:
        """Put any operation on the tape. `more` has the other fields of an `Operation`."""
        self.operations.append(Operation(kind, self.layer, inputs, out, **more))
        return out

    def _formula(self, node: FormulaNode, x: Tensor) -> Tensor:
        """A formula as operations, from the inside out."""
        if not node.arguments:
            return x if node.name == "x" else self.constant(x, node.number)
        arguments = [self._formula(each, x) for each in node.arguments]
        return (
            self.apply(node.name, *arguments)
            if node.name in FUNCTIONS
            else self.combine(node.name, *arguments)
        )

    def _like(self, x: Tensor) -> Tensor:
        return Tensor(self.layer, x.shape, x.axes)

    def _per_unit(self, x: Tensor, constant: Floats | None = None) -> Tensor:
        return Tensor(self.layer, x.shape[-1:], per_row=False, constant=constant)
