"""A plain (Elman) recurrent layer."""

from typing import ClassVar, Literal

from simulator.base.schema import setting
from simulator.layers.layer import Layer
from simulator.layers.recorder import Recorder
from simulator.layers.recurrence import Gate, RecurrentKind, States
from simulator.layers.tape import Tensor
from simulator.layers.twin import ModuleSpec


class Elman(RecurrentKind):
    """hₜ = f(xₜ W + b + hₜ₋₁ U)"""

    name: ClassVar[str] = "rnn"
    title: ClassVar[str] = "RNN"
    torch_class: ClassVar[str] = "RNN"
    gates: ClassVar[tuple[Gate, ...]] = (Gate("h", "state"),)

    nonlinearity: Literal["tanh", "relu"] = setting("tanh", "Function", "The function of its units.")

    def record_step(self, tape: Recorder, from_input: Tensor, from_state: Tensor, before: States) -> States:
        z = tape.name(tape.combine("add", from_input, from_state), "z", "weighted sum")
        h = tape.name(tape.activate(self.nonlinearity, z), "h", "state")
        tape.stop_at(z, h)
        return {"h": h}

    def twin(self, layer: Layer, **keywords: object) -> list[ModuleSpec]:
        return super().twin(layer, nonlinearity=self.nonlinearity)
