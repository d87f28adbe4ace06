"""A dense layer: every unit takes a weighted sum of every input."""

from typing import ClassVar

from pydantic import StrictBool

from simulator.base.schema import setting
from simulator.layers.layer import Layer
from simulator.layers.recorder import Recorder
from simulator.layers.tape import Tensor
from simulator.layers.twin import ModuleSpec, linear_module
from simulator.layers.units import ActivatedKind, Width


class Dense(ActivatedKind):
    """z = x W + b. On a sequence, it does the same at each step."""

    name: ClassVar[str] = "dense"
    title: ClassVar[str] = "Dense"

    units: Width = setting(..., "Units", "How many units this layer has.")
    residual: StrictBool | None = setting(
        None, "Residual", "Add this layer's input to its output. It needs as many units as inputs."
    )

    def record(self, tape: Recorder, x: Tensor) -> None:
        weights = tape.parameter("weights", (x.units, self.units), x.units, row_labels=tape.input_labels)
        biases = tape.parameter("biases", (self.units,), x.units) if self.bias else None
        self.record_units(tape, tape.affine(x, weights, biases), x if self._skips(x) else None)

    def twin(self, layer: Layer) -> list[ModuleSpec]:
        blocks = layer.blocks
        modules = [linear_module(blocks["weights"], blocks.get("biases")), *self.unit_modules(layer)]
        return [ModuleSpec("Residual", children=tuple(modules))] if self._skips(layer.input) else modules

    def _skips(self, x: Tensor) -> bool:
        return bool(self.residual) and x.units == self.units
