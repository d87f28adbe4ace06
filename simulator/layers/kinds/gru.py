"""A gated recurrent unit: one gate chooses between the old state and a new candidate."""

from typing import ClassVar

from simulator.layers.recorder import Recorder
from simulator.layers.recurrence import Gate, GatedKind, States
from simulator.layers.tape import Tensor

RESET = Gate("r", "reset gate")
UPDATE = Gate("u", "update gate", opening=1)
CANDIDATE = Gate("n", "candidate")


class GatedRecurrentUnit(GatedKind):
    """n = tanh(xₜ W + b + r ⊙ (hₜ₋₁ U + c)), and hₜ = n + u ⊙ (hₜ₋₁ − n)"""

    name: ClassVar[str] = "gru"
    title: ClassVar[str] = "GRU"
    torch_class: ClassVar[str] = "GRU"
    gates: ClassVar[tuple[Gate, ...]] = (RESET, UPDATE, CANDIDATE)
    recurrent_biases: ClassVar[bool] = True  # the reset gate scales the candidate's c, and not its b

    def record_step(self, tape: Recorder, from_input: Tensor, from_state: Tensor, before: States) -> States:
        p = {gate: self.share_of(tape, from_input, gate) for gate in self.gates}
        q = {gate: self.share_of(tape, from_state, gate) for gate in self.gates}
        r = self.record_gate(tape, RESET, tape.combine("add", p[RESET], q[RESET]))
        u = self.record_gate(tape, UPDATE, tape.combine("add", p[UPDATE], q[UPDATE]))
        remembered = tape.combine("multiply", r, q[CANDIDATE])
        n = self.record_gate(tape, CANDIDATE, tape.combine("add", p[CANDIDATE], remembered), "tanh")
        kept = tape.combine("multiply", u, tape.combine("subtract", before["h"], n))
        h = tape.name(tape.combine("add", n, kept), "h", "state")
        tape.stop_at(h)
        return {"h": h}
