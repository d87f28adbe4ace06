"""What a kind of layer calls to write itself onto the tape. Each call returns the tensor of its result."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from itertools import accumulate
from typing import Any

import numpy as np

from simulator.base.arrays import Floats
from simulator.engine.functions import FUNCTIONS
from simulator.layers.formula import parse_formula
from simulator.layers.formula_tree import FormulaNode
from simulator.layers.input_spec import SequenceSpec
from simulator.layers.tape import (
    MAPS,
    SEQUENCE,
    STEP_PAIRS,
    VECTOR,
    ActivationUse,
    AxisName,
    Block,
    Labels,
    Operation,
    ParameterKind,
    SteppingStop,
    Tensor,
    numbered,
)
from simulator.layers.window import ShapeError, SlidingWindow

MOST_PATCH_CELLS = 2**24  # a filter's weights times its places


@dataclass
class Recorder:
    """Records one layer. A tensor may feed many operations, and a block may be used many times."""

    layer: int
    next_parameter: int  # the first free place in the flat values
    is_output: bool = False
    silenced: tuple[int, ...] = ()  # the units whose activation is held at 0
    at_zero: float | None = None  # what a step or a sign gives at exactly 0, if not its lower value
    sequence: SequenceSpec | None = None  # where the network's rows are sequences
    input_labels: Labels = ()  # what the layer's inputs stand for, where they are one-hot symbols
    step: int | None = None  # a recurrent layer sets this, and the tensors that it then makes belong to it
    head: int | None = None  # the same for attention
    operations: list[Operation] = field(default_factory=list)
    parameters: list[Block] = field(default_factory=list)
    statistics: list[Block] = field(default_factory=list)  # placed later, after every layer's parameters
    tensors: dict[str, Tensor] = field(default_factory=dict)
    activations: list[ActivationUse] = field(default_factory=list)
    stops: list[SteppingStop] = field(default_factory=list)

    # Declaring

    def parameter(
        self, kind: ParameterKind, shape: tuple[int, ...], fan_in: int, name: str = "", **more: Any
    ) -> Block:
        """A new block of parameters. A layer with two of one kind names them. `more` has `Block`'s fields."""
        block = Block(self.layer, name or kind, kind, shape, fan_in, self.next_parameter, **more)
        self.next_parameter += block.size
        self.parameters.append(block)
        return block

    def name(self, tensor: Tensor, name: str, title: str = "", symbol: str = "") -> Tensor:
        """Make a tensor known by a name. It may have several, and the last that has a title is shown.

        Within a step or a head, it is found as "h[0]", "h[1]" and so on.
        """
        within = self.head if self.step is None else self.step
        self.tensors[name if within is None else f"{name}[{within}]"] = tensor
        if title:
            tensor.name = name
            tensor.title = title
            tensor.symbol = symbol or name
        return tensor

    def stop_at(self, sums: Tensor, outputs: Tensor | None = None, *, stepped: bool = True) -> None:
        """Have these units drawn and stepped through. The last stop is the layer's own z and a."""
        self.stops.append(SteppingStop(sums, outputs or sums, stepped))

    def constant(self, like: Tensor, number: float) -> Tensor:
        """A tensor that is the same number everywhere."""
        return self.tensor(like.shape, like.axes, constant=number)

    def tensor(self, shape: tuple[int, ...], axes: tuple[AxisName, ...] = VECTOR, **more: Any) -> Tensor:
        """A new tensor of this layer. `more` has `Tensor`'s other fields."""
        return Tensor(self.layer, shape, axes, step=self.step, head=self.head, **more)

    # Operations

    def affine(self, x: Tensor, weights: Block, biases: Block | None = None) -> Tensor:
        """x W + b, along the last axis."""
        inputs, units = weights.shape
        if x.shape[-1] != inputs or (biases and biases.size != units):
            raise ValueError(f"weights of {weights.shape} do not fit a tensor of {x.shape}, or their biases")
        blocks = {"weights": weights, "biases": biases} if biases else {"weights": weights}
        return self.write("affine", {"x": x}, self.tensor((*x.shape[:-1], units), x.axes), blocks=blocks)

    def convolution(self, x: Tensor, filters: int, window: SlidingWindow, *, biased: bool) -> Tensor:
        """Feature maps from filters of its own. A filter is a column: by channel, then row, then column."""
        channels, area = x.units, window.window_height * window.window_width
        cells = numbered("row", window.window_height), numbered("column", window.window_width)
        rows = (numbered("channel", channels), *cells) if channels > 1 else cells
        fan_in = channels * area
        columns = (numbered("filter", filters),)
        blocks = {
            "weights": self.parameter(
                "weights",
                (fan_in, filters),
                fan_in,
                fan_out=filters * area,
                row_labels=rows,
                column_labels=columns,
            )
        }
        if biased:  # the kernel needs them straight after the weights
            blocks["biases"] = self.parameter("biases", (filters,), fan_in, column_labels=columns)
        patches = fan_in + biased, window.out_height * window.out_width
        if patches[0] * patches[1] > MOST_PATCH_CELLS:
            raise ShapeError(
                f"filters of {fan_in:,} weights at {patches[1]:,} places pass the limit of "
                f"{MOST_PATCH_CELLS:,} for their product"
            )
        ones_for_biases = (np.arange(patches[0]) == fan_in).astype(np.float64)[:, None]
        moves_by_length = window.moves()
        moves = np.vstack(moves_by_length).astype(np.float64)
        scratch = {  # `engine/operations/convolution.py` says what each is for
            "moves": self.tensor(moves.shape, per_row=False, constant=moves),
            "patches": self.tensor(patches, per_row=False, constant=ones_for_biases),
            "patch_errors": self.tensor(patches, per_row=False),
            "spare": self.tensor((patches[1], filters), per_row=False),
        }
        out = self.tensor((filters, window.out_height, window.out_width), MAPS)
        settings = {"positions": 1, "inputs": channels, "units": filters, **asdict(window)}
        settings |= {"move_ends": tuple(accumulate(map(len, moves_by_length)))}
        return self.write("convolution", {"x": x}, out, blocks=blocks, others=scratch, settings=settings)

    def pool(self, function: str, x: Tensor, window: SlidingWindow) -> Tensor:
        """The "max" or the "average" of each map under a window. The max notes the cell that it chose."""
        out = self.tensor((x.units, window.out_height, window.out_width), MAPS)
        others = {"chosen": self.name(self._like(out), "chosen")} if function == "max" else {}
        settings = {"positions": 1, "inputs": x.units, "units": x.units, **asdict(window)}
        return self.write("pool", {"x": x}, out, others=others, function=function, settings=settings)

    def lookup(self, symbols: Tensor, table: Block, positions: Block | None) -> Tensor:
        """Each symbol's row of a table, plus each step's row of `positions`."""
        blocks = {"weights": table, "biases": positions} if positions else {"weights": table}
        out = self.tensor((symbols.size, table.shape[1]), SEQUENCE)
        settings = {"inputs": table.shape[0]}
        return self.write("lookup", {}, out, blocks=blocks, others={"x": symbols}, settings=settings)

    def one_hot(self, symbols: Tensor, count: int) -> Tensor:
        """A unit for each of `count` symbols, which is 1 at the steps that hold it."""
        out = self.tensor((symbols.size, count), SEQUENCE)
        return self.write("encode", {}, out, others={"x": symbols}, settings={"one_of_many": True})

    def product(self, x: Tensor, y: Tensor, *, transposed: bool = False, factor: float = 1.0) -> Tensor:
        """factor · x y for two sequences or, `transposed`, factor · x yᵀ."""
        inner, units = reversed(y.shape) if transposed else y.shape
        if x.shape[-1] != inner:
            raise ValueError(f"cannot multiply tensors of {x.shape} and {y.shape}")
        out = self.tensor((x.shape[0], units), STEP_PAIRS if transposed else SEQUENCE)
        settings = {"transposed": transposed, "factor": factor}
        return self.write("product", {"x": x, "y": y}, out, settings=settings)

    def softmax(self, x: Tensor, *, causal: bool = False) -> Tensor:
        """Shares along the last axis. If it is `causal`, each step gives none to the steps after it."""
        return self.write("softmax", {"x": x}, self._like(x), settings={"causal": True} if causal else {})

    # A tensor that is taken apart with these has no other use, and its parts do not overlap.

    def at_step(self, x: Tensor, step: int) -> Tensor:
        """One step of a sequence."""
        return self._part(x, step * x.units, self.tensor((x.units,)))

    def split(self, x: Tensor, count: int, which: int) -> Tensor:
        """One of `count` equal shares of the units, such as a gate's or a head's."""
        units = x.units // count
        return self._part(x, which * units, self.tensor((*x.shape[:-1], units), x.axes))

    def flatten(self, x: Tensor) -> Tensor:
        """All of its numbers as one vector."""
        return self._part(x, 0, self.tensor((x.size,)))

    def join(self, parts: Sequence[Tensor]) -> Tensor:
        """Vectors as the steps of one sequence, or sequences with their units side by side."""
        first, count = parts[0], len(parts)
        shape = (count, first.units) if first.axes == VECTOR else (first.shape[0], count * first.units)
        return self.write(
            "join", {str(at): each for at, each in enumerate(parts)}, self.tensor(shape, SEQUENCE)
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
            out = self.softmax(x)
        elif activation in FUNCTIONS:
            out = self.apply(activation, x)
        else:
            out = self._formula(parse_formula(activation), x)
        self.activations.append(ActivationUse(activation, x, out, tuple(self.operations[first:])))
        return out

    def batch_norm(self, x: Tensor) -> Tensor:
        """Batch normalization, with a scale γ and a shift β of its own."""
        if x.axes == SEQUENCE:
            raise ShapeError("batch norm would mix the steps of its sequences")
        units = (x.units,)
        height, width = x.shape[1:] or (1, 1)
        labels = (numbered("filter", x.units),) if x.axes == MAPS else ()
        blocks = {
            "scale": self.parameter("scale", units, 1, column_labels=labels),
            "shift": self.parameter("shift", units, 1, column_labels=labels),
            "running_mean": Block(self.layer, "running_mean", "running_mean", units, 1, 0),
            "running_variance": Block(self.layer, "running_variance", "running_variance", units, 1, 0),
        }
        self.statistics += [blocks["running_mean"], blocks["running_variance"]]
        others = {
            "normal": self.name(self._like(x), "normal", "normalized sum", r"\hat{z}"),
            "mean": self.name(self._per_unit(x), "mean", "mean", r"\mu"),
            "deviation": self.name(self._per_unit(x), "deviation", "deviation", r"\sigma"),
        }
        settings = {"positions": 1, "units": x.units, "height": height, "width": width}
        return self.write(
            "batch_norm", {"x": x}, self._like(x), blocks=blocks, others=others, settings=settings
        )

    def layer_norm(self, x: Tensor, name: str) -> Tensor:
        """Layer normalization of each step, with a scale γ and a shift β of its own, named after `name`."""
        labels = ((name,), numbered("unit", x.units))
        blocks = {
            "scale": self.parameter("scale", (x.units,), 1, f"{name} scale", column_labels=labels),
            "shift": self.parameter("shift", (x.units,), 1, f"{name} shift", column_labels=labels),
        }
        of_steps = (x.shape[0], 1)
        others = {
            "normal": self.name(self._like(x), f"{name} normal", "standardized", r"\hat{x}"),
            "mean": self.name(self.tensor(of_steps, SEQUENCE), f"{name} mean", "mean", r"\mu"),
            "deviation": self.name(
                self.tensor(of_steps, SEQUENCE), f"{name} deviation", "deviation", r"\sigma"
            ),
        }
        return self.write("layer_norm", {"x": x}, self._like(x), blocks=blocks, others=others)

    def masked(self, x: Tensor, dropout: float) -> Tensor:
        """x after dropout and silencing; x itself, where there is neither."""
        if not (dropout or self.silenced):
            return x
        enabled = np.isin(np.arange(x.units), self.silenced, invert=True).astype(np.float64)
        earlier_masks = sum(each.kind == "mask" for each in self.operations)
        settings = {"dropout": dropout, "stream": self.layer + (earlier_masks << 16)}  # no two draw alike
        others = {"enabled": self._per_unit(x, enabled)}
        if x.axes == MAPS:  # to the kernel, each cell is a unit
            others = {"enabled": self.tensor(x.shape, MAPS, per_row=False, constant=enabled[:, None, None])}
            settings |= {"positions": 1, "units": x.size}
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

    def _part(self, x: Tensor, first: int, out: Tensor) -> Tensor:
        return self.write("part", {"x": x}, out, settings={"from_column": first, "columns": out.units})

    def _like(self, x: Tensor) -> Tensor:
        return self.tensor(x.shape, x.axes)

    def _per_unit(self, x: Tensor, constant: Floats | None = None) -> Tensor:
        return self.tensor((x.units,), per_row=False, constant=constant)
