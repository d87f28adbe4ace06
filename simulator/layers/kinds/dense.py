"""A dense layer: every unit takes a weighted sum of every input."""

from typing import Annotated, ClassVar

from pydantic import Field, StrictBool

from simulator.base.schema import Count, Share, setting
from simulator.layers.activation import ActivationSetting, name_or_tree
from simulator.layers.layer import Layer, LayerKind
from simulator.layers.recorder import Recorder
from simulator.layers.tape import Tensor
from simulator.layers.twin import ModuleSpec, activation_module, batch_norm_module, linear_module

Width = Annotated[Count, Field(le=512)]


class Dense(LayerKind):
    """z = x W + b, then in turn any batch norm (u), the activation (h), any mask and any skip (a)."""

    name: ClassVar[str] = "dense"

    units: Width = setting(..., "Units", "How many units this layer has.")
    activation: ActivationSetting | None = setting(
        None, "Activation", "The function of this layer's units, by name or as a formula such as sin(x)."
    )
    bias: StrictBool | None = setting(None, "Biases", "Whether this layer's units have a bias.")
    dropout: Share | None = setting(
        None, "Dropout", "The chance that a unit of this layer is silenced for one row of one update."
    )
    batch_norm: StrictBool | None = setting(
        None, "Batch norm", "Normalize this layer's weighted sums over the batch, before their activation."
    )
    residual: StrictBool | None = setting(
        None, "Residual", "Add this layer's input to its output. It needs as many units as inputs."
    )

    def record(self, tape: Recorder, x: Tensor) -> None:
        weights = tape.parameter("weights", (x.size, self.units), x.size)
        biases = tape.parameter("biases", (self.units,), x.size) if self.bias else None
        z = tape.name(tape.affine(x, weights, biases), "z", "weighted sum")
        u = tape.name(tape.batch_norm(z), "u", "scaled and shifted") if self.batch_norm else tape.name(z, "u")
        h = tape.name(tape.activate(str(self.activation), u), "h", "activation")
        a = tape.masked(h, self.dropout or 0.0)
        if self._skips(x):
            a = tape.combine("add", a, x)
        if tape.is_output:
            tape.name(a, "a", "output", r"\hat{y}")
        else:
            tape.name(a, "a", "activation" if a is h else "passed on")
        tape.stop_at(z, a)

    def twin(self, layer: Layer) -> list[ModuleSpec]:
        blocks = layer.blocks
        modules = [linear_module(blocks["weights"], blocks.get("biases"))]
        if self.batch_norm:
            modules.append(batch_norm_module(blocks))
        if not layer.is_output:
            modules.append(activation_module(name_or_tree(str(self.activation))))
        if self.dropout:
            modules.append(ModuleSpec("Dropout", (self.dropout,)))
        if layer.silenced:
            modules.append(ModuleSpec("Silence", (list(layer.silenced),)))
        return [ModuleSpec("Residual", children=tuple(modules))] if self._skips(layer.input) else modules

    def _skips(self, x: Tensor) -> bool:
        return bool(self.residual) and x.size == self.units
