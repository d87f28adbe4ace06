"""Long short-term memory: a cell that gates write to, keep and read."""

from collections.abc import Mapping
from typing import ClassVar

from simulator.layers.recorder import Recorder
from simulator.layers.recurrence import Gate, GatedKind, States
from simulator.layers.tape import Tensor

INPUT = Gate("i", "input gate", opening=-1)
FORGET = Gate("f", "forget gate", opening=1)
CANDIDATE = Gate("g", "candidate")
OUTPUT = Gate("o", "output gate")


class LongShortTermMemory(GatedKind):
    """cₜ = f ⊙ cₜ₋₁ + i ⊙ g, and hₜ = o ⊙ tanh(cₜ)"""

    name: ClassVar[str] = "lstm"
    title: ClassVar[str] = "LSTM"
    torch_class: ClassVar[str] = "LSTM"
    gates: ClassVar[tuple[Gate, ...]] = (INPUT, FORGET, CANDIDATE, OUTPUT)
    states: ClassVar[Mapping[str, str]] = {"h": "state", "c": "cell"}

    def record_step(self, tape: Recorder, from_input: Tensor, from_state: Tensor, before: States) -> States:
        z = tape.name(tape.combine("add", from_input, from_state), "z", "gates' sums")
        i = self.record_gate(tape, INPUT, self.share_of(tape, z, INPUT))
        f = self.record_gate(tape, FORGET, self.share_of(tape, z, FORGET))
        g = self.record_gate(tape, CANDIDATE, self.share_of(tape, z, CANDIDATE), "tanh")
        o = self.record_gate(tape, OUTPUT, self.share_of(tape, z, OUTPUT))
        c = tape.combine("add", tape.combine("multiply", f, before["c"]), tape.combine("multiply", i, g))
        tape.stop_at(tape.name(c, "c", "cell"), stepped=False)
        h = tape.name(tape.combine("multiply", o, tape.activate("tanh", c)), "h", "state")
        tape.stop_at(h)
        return {"h": h, "c": c}
