"""What recurrent layers share: their parameters, one copy of their operations for each step, and the twin."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import Field

from simulator.base.schema import Auto, Number, setting
from simulator.layers.layer import Layer, LayerKind, Takes
from simulator.layers.recorder import Recorder
from simulator.layers.tape import Tensor, numbered
from simulator.layers.twin import ModuleSpec
from simulator.layers.units import Width

# What one step hands to the next, by name. "h" is also what the layer passes on.
States = Mapping[str, Tensor]


@dataclass(frozen=True, slots=True)
class Gate:
    """One share of a recurrent layer's weighted sums."""

    symbol: str
    title: str
    opening: int = 0  # its biases start at this times the gate bias: 1 for open, and −1 for shut


class RecurrentKind(LayerKind):
    """A layer that goes through a sequence with the same weights at every step, from a state of zeros.

    All the gates share one block of input weights W and one of recurrent weights U, in PyTorch's order.
    """

    takes: ClassVar[Takes] = "sequence"
    torch_class: ClassVar[str]
    gates: ClassVar[tuple[Gate, ...]]
    states: ClassVar[Mapping[str, str]] = {"h": "state"}  # each one's name and title
    recurrent_biases: ClassVar[bool] = False  # whether h U has biases that do more than repeat those of x W

    units: Width = setting(..., "Units", "How many units its state has.")

    def record_step(self, tape: Recorder, from_input: Tensor, from_state: Tensor, before: States) -> States:
        """Write one step, given xₜ W + b and hₜ₋₁ U. It ends with a stop at the new h."""
        raise NotImplementedError

    def starting_gate_bias(self, length: int) -> float:
        """How far the gates start open or shut, for sequences of this length."""
        return 0.0

    def record(self, tape: Recorder, x: Tensor) -> None:
        length, units, sums = x.shape[0], self.units, len(self.gates) * self.units
        by_unit = (numbered("unit", units),)
        columns = (tuple(gate.title for gate in self.gates), *by_unit) if len(self.gates) > 1 else by_unit
        shared: dict[str, Any] = {"fan_out": units, "column_labels": columns}
        inputs = tape.input_labels or (numbered("input", x.units),)
        input_weights = tape.parameter(
            "weights", (x.units, sums), x.units, "input", symbol="W", row_labels=inputs, **shared
        )
        earlier = (numbered("previous state", units),)
        recurrent = tape.parameter(
            "weights", (units, sums), units, "recurrent", symbol="U", row_labels=earlier, **shared
        )
        opening = np.repeat([gate.opening for gate in self.gates], units) * self.starting_gate_bias(length)
        biases = tape.parameter("biases", (sums,), units, offset=opening, **shared)
        second_biases = None
        if self.recurrent_biases:
            second_biases = tape.parameter(
                "biases", (sums,), units, "recurrent biases", title="recurrent bias", **shared
            )

        # The inputs' share needs no state, so one product gives it for all the steps.
        from_inputs = tape.name(tape.affine(x, input_weights, biases), "xW", "sum from the input", "p")
        state: States = {
            name: tape.name(tape.tensor((units,), constant=0.0), f"{name}0", f"starting {title}", name)
            for name, title in self.states.items()
        }
        outputs = []
        for step in range(length):
            tape.step = step
            from_input = tape.name(tape.at_step(from_inputs, step), "xW", "sum from the input", "p")
            from_state = tape.affine(state["h"], recurrent, second_biases)
            tape.name(from_state, "hU", "sum from the previous state", "q")
            state = self.record_step(tape, from_input, from_state, state)
            outputs.append(state["h"])
        tape.step = None
        sequence = tape.name(tape.join(outputs), "a", "states", "h")
        tape.stop_at(tape.name(sequence, "z"), stepped=False)

    def twin(self, layer: Layer, **keywords: object) -> list[ModuleSpec]:
        ours = {
            "weight_ih_l0": "input",
            "weight_hh_l0": "recurrent",
            "bias_ih_l0": "biases",
            "bias_hh_l0": "recurrent biases",
        }
        blocks = {name: layer.blocks[our] for name, our in ours.items() if our in layer.blocks}
        recurrent = ModuleSpec(
            self.torch_class,
            (layer.input.units, self.units),
            {"batch_first": True, **keywords},
            {name: (block.place, block.shape[::-1]) for name, block in blocks.items()},
            held_at_zero=tuple(name for name in ours if name not in blocks),
        )
        return [ModuleSpec("States", children=(recurrent,))]


class GatedKind(RecurrentKind):
    """A recurrent layer with gates. With those half open, it would forget half of its state at every step."""

    gate_bias: Auto | Annotated[Number, Field(ge=-20, le=20)] = setting(
        "auto",
        "Gate bias",
        "Where the bias of the gate that keeps the state starts, and minus that for an input gate. "
        "Auto: the logarithm of the sequences' length, so that a state lasts for the whole sequence.",
    )

    def starting_gate_bias(self, length: int) -> float:
        return math.log(length) if self.gate_bias == "auto" else self.gate_bias  # σ(ln n)ⁿ is about 1/e

    def share_of(self, tape: Recorder, sums: Tensor, gate: Gate) -> Tensor:
        """A gate's own share of the weighted sums of all the gates."""
        return tape.split(sums, len(self.gates), self.gates.index(gate))

    def record_gate(self, tape: Recorder, gate: Gate, z: Tensor, function: str = "sigmoid") -> Tensor:
        """Apply a gate's function to its weighted sum, and have it drawn."""
        tape.name(z, f"z_{gate.symbol}", f"{gate.title}'s sum", f"z^{{{gate.symbol}}}")
        value = tape.name(tape.activate(function, z), gate.symbol, gate.title)
        tape.stop_at(z, value, stepped=False)
        return value
