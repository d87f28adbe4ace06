"""Self-attention, alone or inside a transformer block."""

import math
from typing import Annotated, ClassVar

from pydantic import Field, StrictBool

from simulator.base.schema import Count, setting
from simulator.layers.activation import ActivationSetting, name_or_tree
from simulator.layers.layer import Layer, LayerKind, Takes
from simulator.layers.recorder import Recorder
from simulator.layers.tape import Labels, Tensor, numbered
from simulator.layers.twin import ModuleSpec, activation_module, linear_module
from simulator.layers.units import Width
from simulator.layers.window import ShapeError

_PROJECTIONS = {"Q": "query", "K": "key", "V": "value"}


class AttendingKind(LayerKind):
    """A layer in which each step takes a mixture of the steps' values: softmax(Q Kᵀ / √d) V, in each head.

    It is causal whenever the task is to predict what comes next.
    """

    takes: ClassVar[Takes] = "sequence"

    heads: Annotated[Count, Field(le=16)] = setting(
        1, "Heads", "How many heads there are. They share the units equally."
    )

    def record_attention(self, tape: Recorder, x: Tensor) -> Tensor:
        """Write the heads, and return their mixed values after the output weights."""
        assert tape.sequence
        if x.units % self.heads:
            raise ShapeError(f"its {self.heads} heads cannot share the {x.units} units of each step equally")
        size = x.units // self.heads
        heads = (numbered("head", self.heads),) if self.heads > 1 else ()
        columns = (tuple(_PROJECTIONS.values()), *heads, numbered("unit", size))
        projected = _weighted_sum(tape, x, "projection", "input", columns, fan_out=x.units)
        tape.name(projected, "QKV", "queries, keys and values", "z")
        mixtures = []
        for head in range(self.heads):
            tape.head = head
            q, k, v = (
                tape.name(tape.split(projected, 3 * self.heads, at * self.heads + head), symbol, title)
                for at, (symbol, title) in enumerate(_PROJECTIONS.items())
            )
            scores = tape.name(tape.product(q, k, transposed=True, factor=1 / math.sqrt(size)), "S", "score")
            weights = tape.name(tape.softmax(scores, causal=tape.sequence.causal), "A", "attention weight")
            mixtures.append(tape.name(tape.product(weights, v), "M", "mixed value"))
            for tensor in (q, k, v, scores, weights, mixtures[-1]):
                tape.stop_at(tensor)
        tape.head = None
        mixed = tape.name(tape.join(mixtures), "M", "mixed value") if self.heads > 1 else mixtures[0]
        out = _weighted_sum(tape, mixed, "output", "mixed value", (numbered("attention output", x.units),))
        return tape.name(out, "O", "attention output")

    def attention_module(self, layer: Layer) -> ModuleSpec:
        ours = {
            "in_proj_weight": "projection",
            "in_proj_bias": "projection biases",
            "out_proj.weight": "output",
            "out_proj.bias": "output biases",
        }
        tensors = {
            name: (layer.blocks[our].place, layer.blocks[our].shape[::-1]) for name, our in ours.items()
        }
        heads = ModuleSpec("MultiheadAttention", (layer.inputs, self.heads), {"batch_first": True}, tensors)
        causal = layer.sequence is not None and layer.sequence.causal
        return ModuleSpec("SelfAttention", keywords={"causal": causal}, children=(heads,))


class Attention(AttendingKind):
    """a = x + attention(x)"""

    name: ClassVar[str] = "attention"
    title: ClassVar[str] = "Attention"
    width_key: ClassVar[str | None] = None

    residual: StrictBool = setting(True, "Residual", "Add this layer's input to its output.")

    def record(self, tape: Recorder, x: Tensor) -> None:
        z = tape.name(self.record_attention(tape, x), "z")
        a = tape.name(tape.combine("add", z, x), "a", "passed on") if self.residual else tape.name(z, "a")
        tape.stop_at(z, a)

    def twin(self, layer: Layer) -> list[ModuleSpec]:
        attention = self.attention_module(layer)
        return [ModuleSpec("Residual", children=(attention,)) if self.residual else attention]


class TransformerBlock(AttendingKind):
    """r = x + attention(norm(x)), and then a = r + MLP(norm(r))"""

    name: ClassVar[str] = "transformer"
    title: ClassVar[str] = "Transformer block"

    units: Width = setting(32, "MLP units", "How many hidden units its MLP has.")
    activation: ActivationSetting | None = setting(
        None, "Activation", "The function of its MLP's units, by name or as a formula."
    )

    def record(self, tape: Recorder, x: Tensor) -> None:
        first = tape.name(tape.layer_norm(x, "norm 1"), "N1", "norm 1", "N")
        tape.stop_at(first)
        attended = self.record_attention(tape, first)
        r = tape.name(tape.combine("add", attended, x), "r", "attention + skip")
        tape.stop_at(attended, r)

        second = tape.name(tape.layer_norm(r, "norm 2"), "N2", "norm 2", "N'")
        tape.stop_at(second)
        u = _weighted_sum(tape, second, "MLP", "input", (numbered("MLP unit", self.units),))
        h = tape.name(tape.activate(str(self.activation), tape.name(u, "u", "MLP's sum")), "h", "MLP")
        tape.stop_at(u, h)
        z = _weighted_sum(tape, h, "MLP output", "MLP unit", (numbered("MLP output", x.units),))
        tape.name(z, "z", "MLP output")
        tape.stop_at(z, tape.name(tape.combine("add", z, r), "a", "passed on"))

    def twin(self, layer: Layer) -> list[ModuleSpec]:
        blocks = layer.blocks
        mlp = (
            linear_module(blocks["MLP"], blocks["MLP biases"]),
            activation_module(name_or_tree(str(self.activation))),
            linear_module(blocks["MLP output"], blocks["MLP output biases"]),
        )
        return [
            ModuleSpec("Residual", children=(_norm_module(layer, "norm 1"), self.attention_module(layer))),
            ModuleSpec("Residual", children=(_norm_module(layer, "norm 2"), *mlp)),
        ]


def _weighted_sum(
    tape: Recorder, x: Tensor, name: str, source: str, columns: Labels, fan_out: int = 0
) -> Tensor:
    """x W + b with new weights, which go from what is called `source` to these columns."""
    units = math.prod(map(len, columns))
    rows = (numbered(source, x.units),)
    weights = tape.parameter(
        "weights", (x.units, units), x.units, name, fan_out=fan_out, row_labels=rows, column_labels=columns
    )
    biases = tape.parameter("biases", (units,), x.units, f"{name} biases", column_labels=columns)
    return tape.affine(x, weights, biases)


def _norm_module(layer: Layer, name: str) -> ModuleSpec:
    scale, shift = layer.blocks[f"{name} scale"], layer.blocks[f"{name} shift"]
    tensors = {"weight": (scale.place, scale.shape), "bias": (shift.place, shift.shape)}
    return ModuleSpec("LayerNorm", scale.shape, tensors=tensors)
