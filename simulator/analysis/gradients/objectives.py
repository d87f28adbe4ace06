"""What the pending update descends, as a function that can be nudged or handed to PyTorch."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from simulator.analysis.gradients.kinks import kink_sides
from simulator.analysis.gradients.rounding import ROUNDING, term_sizes
from simulator.base.arrays import Floats
from simulator.base.errors import Progress, ignore_progress
from simulator.model.workspace import PassWorkspace
from simulator.training.trace import Trace

EPSILON = 1e-6  # the nudge of a finite difference


@dataclass(frozen=True, slots=True)
class FiniteDifference:
    """A derivative estimated as (L(w + ε) − L(w − ε)) / 2ε, with the reasons to doubt it."""

    value: float
    noise: float  # how far rounding alone could have moved it
    kink: bool  # the nudge takes some unit across a corner, such as ReLU's, or out of a formula's domain


class Objective:
    """A loss as a function of the run's values, which a gradient can be checked against.

    It nudges its own copy of the values, so one thread uses it at a time. Indices are those of the run's.
    """

    values: Floats
    groups: dict[str, range]  # each layer's indices
    rows: int
    term_sizes: Floats  # for each index in the groups, to bound rounding error: see `TermSizes`
    autograd_call: tuple[Any, ...]  # the PyTorch function that gives the groups' gradient, and its arguments

    def evaluate(self) -> tuple[float, float, bytes]:
        """The loss at `values`, the size of the numbers behind it, and each unit's side of its kink."""
        raise NotImplementedError

    @property
    def first_index(self) -> int:
        """Where the groups start in the values. Gradients and `term_sizes` count from here."""
        return next(iter(self.groups.values())).start

    def difference(self, index: int, epsilon: float = EPSILON) -> FiniteDifference:
        """The central difference by one value. Beyond ±1, ε scales with it, so as not to be rounded away."""
        original = float(self.values[index])
        step = epsilon * max(1.0, abs(original))
        self.values[index] = original + step
        loss_above, size, sides_above = self.evaluate()
        self.values[index] = original - step
        loss_below, _, sides_below = self.evaluate()
        self.values[index] = original
        return FiniteDifference(
            value=(loss_above - loss_below) / (2 * step),
            noise=8 * ROUNDING * size / step,
            kink=sides_above != sides_below or not np.isfinite(loss_above - loss_below),
        )


class NetworkLoss(Objective):
    """The loss of the row in `slot`, or of the batch, with the update's own noise and dropout mask."""

    def __init__(self, trace: Trace, slot: int | None = None, progress: Progress = ignore_progress) -> None:
        network, workspace = trace.model.network, trace.workspace
        self.values = trace.before.values.copy()
        self.rows = len(trace.batch)
        self.groups = {
            layer.name: range(layer.parameters.start, layer.parameters.stop)
            for layer in network.layers
            if layer.parameters.stop > layer.parameters.start
        }
        self._loss_size, self.term_sizes = term_sizes(trace, progress)
        self._trace = trace
        self._rows = slice(None) if slot is None else slice(slot, slot + 1)
        self._statistics = slice(network.parameter_count, network.value_count)  # batch norm's running ones
        self._workspace = PassWorkspace(network, self.rows)
        self._workspace.rows = self.rows
        self._losses = self._workspace.value(network.tape.operations[-1].out)[self._rows]
        self._sums = self._workspace.value(network.layers[-1].sums)[self._rows]
        self._kink_sides = kink_sides(self._workspace)
        dropouts = (op for op in network.tape.operations if op.kind == "mask" and op.settings["dropout"])
        self.autograd_call = (
            "simulator.model.pytorch:network_gradient",
            network.twin,
            trace.before.values,
            network.as_twin_input(workspace.inputs()),
            trace.y,
            network.loss,
            [(workspace.value(op.out) > 0).astype(np.float64) for op in dropouts],
            slot,
        )

    def evaluate(self) -> tuple[float, float, bytes]:
        trace = self._trace
        self.values[self._statistics] = trace.before.values[self._statistics]  # a training pass moves them
        self._workspace.run_forward(self.values, trace.workspace.inputs(), trace.dropout_key, trace.y)
        loss = float(self._losses.sum()) * trace.model.network.loss.row_share(len(self._losses))
        size = 1 + abs(loss) + self._loss_size + float(np.abs(self._sums).max())
        return loss, size, b"".join(sides()[self._rows].tobytes() for sides in self._kink_sides)


class CompetitiveLoss(Objective):
    """The loss that an unsupervised rule descends for one row, so that its move can be checked too.

    It is ½‖x − w‖² for the winner rule, −½(w·x)² for Hebb's, and ½‖x − y·w‖² with y held still for Oja's.
    Each unit's loss is weighted by its rate, which makes the gradient −Δw.
    """

    def __init__(self, trace: Trace, slot: int = 0) -> None:
        model = trace.model
        self.turn = trace.contest(slot)
        self.values = trace.before.values.copy()
        self.rows = 1
        self.groups = {"Competitive": range(model.unit_slice.start, model.unit_slice.stop)}
        self._rule = model.settings.value("competitive.rule")
        self._units = model.units(self.values)  # a view, so it follows each nudge
        self._units[:] = self.turn.before
        self.term_sizes = np.full(self._units.size, 1 + np.abs(self.turn.before).max())
        turn = (self.turn.before, self.turn.x, self.turn.rates)
        self.autograd_call = ("simulator.model.pytorch:units_gradient", self._rule, *turn)

    def evaluate(self) -> tuple[float, float, bytes]:
        x, units, rates = self.turn.x, self._units, self.turn.rates
        if self._rule == "hebb":
            losses = -np.square(units @ x)
        elif self._rule == "oja":
            losses = np.square(x - self.turn.measures[:, None] * units).sum(1)
        else:
            losses = np.square(x - units).sum(1)
        loss = float(rates @ losses) / 2
        return loss, 1 + abs(loss), b""
