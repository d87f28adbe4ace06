"""What dense and convolutional layers share: all that happens to a weighted sum before it is passed on."""

from typing import Annotated

from pydantic import Field, StrictBool

from simulator.base.schema import Count, Share, setting
from simulator.layers.activation import ActivationSetting, name_or_tree
from simulator.layers.layer import Layer, LayerKind
from simulator.layers.recorder import Recorder
from simulator.layers.tape import MAPS, Tensor
from simulator.layers.twin import ModuleSpec, activation_module, batch_norm_module

Width = Annotated[Count, Field(le=512)]


class ActivatedKind(LayerKind):
    """A layer whose weighted sum z goes through any batch norm (u), the activation (h) and any mask."""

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

    def record_units(self, tape: Recorder, z: Tensor, skipped: Tensor | None = None) -> None:
        """Write the rest of the layer after its weighted sum, and add any `skipped` input to the result."""
        tape.name(z, "z", "weighted sum")
        u = tape.name(tape.batch_norm(z), "u", "scaled and shifted") if self.batch_norm else tape.name(z, "u")
        h = tape.name(tape.activate(str(self.activation), u), "h", "activation")
        a = tape.masked(h, self.dropout or 0.0)
        if skipped:
            a = tape.combine("add", a, skipped)
        if tape.is_output:
            tape.name(a, "a", "output", r"\hat{y}")
        else:
            tape.name(a, "a", "activation" if a is h else "passed on")
        tape.stop_at(z, a)

    def unit_modules(self, layer: Layer) -> list[ModuleSpec]:
        """The twin's modules after the weighted sum."""
        has_maps = layer.output.axes == MAPS
        modules = []
        if self.batch_norm:
            modules.append(batch_norm_module(layer.blocks, "BatchNorm2d" if has_maps else "BatchNorm1d"))
        if not layer.is_output:
            modules.append(activation_module(name_or_tree(str(self.activation))))
        if self.dropout:
            modules.append(ModuleSpec("Dropout", (self.dropout,)))
        if layer.silenced:
            modules.append(ModuleSpec("Silence", (list(layer.silenced),), {"axis": 1} if has_maps else {}))
        return modules
