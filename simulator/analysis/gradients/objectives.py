"""What the pending update descends, as a function that can be nudged or handed to PyTorch."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from simulator.analysis.gradients.term_sizes import TermSizes
from simulator.base.arrays import Floats
from simulator.model.workspace import Workspace
from simulator.training.trace import Trace

EPSILON = 1e-6
ROUNDING = float(np.finfo(np.float64).eps)
_KINKED = ("relu", "leaky_relu", "step")


@dataclass(frozen=True, slots=True)
class FiniteDifference:
    """A central difference."""

    value: float
    noise: float  # how far rounding alone could have moved it
    kink: bool  # some unit is on either side of its corner at the two ends


class Objective:
    """One thread uses it at a time. Indices are those of the run's values."""

    values: Floats
    groups: dict[str, range]  # each layer's indices
    rows: int
    term_sizes: Floats  # of what was summed to make each of the groups' gradients
    question: tuple[Any, ...]  # the PyTorch function that gives the groups' gradient, and its arguments

    def measure(self) -> tuple[float, float, bytes]:
        """At `values`: the loss, the size of the numbers that it was made from, and each kink's side."""
        raise NotImplementedError

    @property
    def first(self) -> int:
        return next(iter(self.groups.values())).start

    def difference(self, index: int, epsilon: float = EPSILON) -> FiniteDifference:
        """For a value beyond ±1, ε is a share of its size, so that it is not lost in rounding."""
        own = float(self.values[index])
        step, ends = epsilon * max(1.0, abs(own)), []
        for value in (own + step, own - step):
            self.values[index] = value
            ends.append(self.measure())
        self.values[index] = own
        (above, size, sides), (below, _, other_sides) = ends
        return FiniteDifference(
            (above - below) / (2 * step), 8 * ROUNDING * size / step, sides != other_sides
        )


class NetworkLoss(Objective):
    """One slot's loss or the batch's mean, with the update's own rows, noise and dropout mask."""

    def __init__(self, trace: Trace, slot: int | None = None) -> None:
        network, workspace = trace.model.network, trace.workspace
        self.values, self.rows = trace.before.values.copy(), len(trace.batch)
        self.groups = {
            each.name: range(each.parameters.start, each.parameters.stop) for each in network.layers
        }
        self._trace, self._slot, self._loss = trace, slot, trace.model.settings.training.loss
        sizes = TermSizes(trace)
        self.term_sizes, self._loss_size = sizes.of_gradients, sizes.of_loss
        self._workspace = Workspace(network, self.rows)
        self._statistics = slice(network.parameter_count, network.value_count)
        self._kinked = [each.index for each in network.layers if each.activation in _KINKED]
        survivors = [workspace.plane(each.index, "keep") > 0 for each in network.layers if each.dropout]
        batch = (
            workspace.inputs(),
            trace.y,
            self._loss,
            [each.astype(np.float64) for each in survivors],
            slot,
        )
        self.question = ("simulator.model.pytorch:network_gradient", network, trace.before.values, *batch)

    def measure(self) -> tuple[float, float, bytes]:
        trace, workspace = self._trace, self._workspace
        self.values[self._statistics] = trace.before.values[self._statistics]  # a training pass moves them
        workspace.forward(self.values, trace.workspace.inputs(), trace.dropout_key)
        rows = slice(None) if self._slot is None else slice(self._slot, self._slot + 1)
        loss = float(workspace.losses(self._loss, trace.y)[rows].mean())
        size = 1 + abs(loss) + self._loss_size + float(np.abs(workspace.plane(-1, "z")[rows]).max())
        return (
            loss,
            size,
            b"".join((workspace.plane(layer, "u")[rows] > 0).tobytes() for layer in self._kinked),
        )


class UnitsLoss(Objective):
    """Each unsupervised rule moves a unit down a slope: of ½‖x − w‖² for the winner rule, of −½(w·x)² for
    Hebb's, and of ½‖x − y·w‖² with y held still for Oja's. Weighted by the rates, the gradient is −Δw.
    """

    def __init__(self, trace: Trace, slot: int = 0) -> None:
        model, self.contest = trace.model, trace.contest(slot)
        self.values, self.rows = trace.before.values.copy(), 1
        self.groups = {"Competitive": range(model.unit_slice.start, model.unit_slice.stop)}
        self._units, self._rule = model.units(self.values), model.settings.value("competitive.rule")
        self._units[:] = self.contest.before
        self.term_sizes = np.full(self._units.size, 1 + np.abs(self.contest.before).max())
        turn = (self.contest.before, self.contest.x, self.contest.rates)
        self.question = ("simulator.model.pytorch:units_gradient", self._rule, *turn)

    def measure(self) -> tuple[float, float, bytes]:
        x, units, rates = self.contest.x, self._units, self.contest.rates
        if self._rule == "hebb":
            each = -np.square(units @ x)
        else:
            each = np.square(
                x - (self.contest.measures[:, None] * units if self._rule == "oja" else units)
            ).sum(1)
        loss = float(rates @ each) / 2
        return loss, 1 + abs(loss), b""
