"""A kind of layer that the product does not have, to show that a new kind needs nothing but its module.

It uses one block of weights twice, feeds one value to two operations, and stops twice when stepping.
"""

from typing import ClassVar

from simulator.layers.layer import KINDS, LayerKind
from simulator.layers.twin import ModuleSpec, activation_module, linear_module


class Tied(LayerKind):
    """h = tanh(x W + b), and a = h + tanh(sigmoid(h U) U)."""

    name: ClassVar[str] = "tied"

    units: int

    def record(self, tape, x):
        weights = tape.parameter("weights", (x.size, self.units), x.size, "input weights")
        biases = tape.parameter("biases", (self.units,), x.size)
        tied = tape.parameter("weights", (self.units, self.units), self.units, "tied weights")
        p = tape.name(tape.affine(x, weights, biases), "p", "projection")
        h = tape.name(tape.activate("tanh", p), "h", "projected activation")
        tape.stop_at(p, h)
        s = tape.name(tape.affine(h, tied), "s", "first sum")
        g = tape.name(tape.activate("sigmoid", s), "g", "gate")
        z = tape.name(tape.affine(g, tied), "z", "second sum")
        r = tape.name(tape.activate("tanh", z), "r", "branch")
        tape.stop_at(z, tape.name(tape.combine("add", r, h), "a", "passed on"))

    def twin(self, layer):
        tied = linear_module(layer.blocks["tied weights"], None)
        branch = (tied, activation_module("sigmoid"), tied, activation_module("tanh"))
        return [
            linear_module(layer.blocks["input weights"], layer.blocks["biases"]),
            activation_module("tanh"),
            ModuleSpec("Residual", children=branch),
        ]


del KINDS[Tied.name]  # it is known only to the tests that ask for the fixture `tied`
