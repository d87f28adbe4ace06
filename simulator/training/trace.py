"""Every intermediate of the pending update, computed by the training loop itself on a copy of the state."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from simulator.base.arrays import Floats, Integers, for_kernel
from simulator.engine import competitive, loop
from simulator.model.model import Model
from simulator.model.scheduled_rates import scheduled_share
from simulator.model.workspace import PassWorkspace
from simulator.training.compiled_loop import CompiledLoop
from simulator.training.state import State


@dataclass(frozen=True, slots=True, eq=False)
class CompetitionTurn:
    """One row's turn in the competitive layer."""

    x: Floats  # (base inputs,)
    before: Floats  # (units, base inputs)
    after: Floats
    wins: Integers  # (units,) before this row
    measures: Floats  # (units,) squared distances; for Hebb and Oja, the responses w·x
    scores: Floats  # (units,) the same times any handicap; the lowest wins
    rates: Floats  # (units,)
    winner: int | None  # None for Hebb and Oja


class Trace:
    """The pending update, computed whole and not applied. A `slot` is a row's place in its batch."""

    def __init__(self, model: Model, state: State, precision: str = "") -> None:
        """It is computed in `precision`, by default the model's own. Its arrays are float64 in any case."""
        self.model = model
        self.before = state
        compiled = CompiledLoop(model, network_only=True, precision=precision)
        self._after_network = _updated(compiled, state)
        self.precision = compiled.precision
        self._groups = compiled.groups
        self._competitive_settings = compiled.settings["competitive"]
        self.batch = compiled.last_batch(state.offset)  # (rows,) places in the training rows
        self.y = model.train.y[self.batch]
        self.dropout_key = int(compiled.counters[loop.DROPOUT_KEY])
        self._workspace = workspace = compiled.workspace.in_float64() if compiled.workspace else None
        self.gradient = (
            workspace.gradient if workspace else np.zeros(0)
        )  # of `batch_loss`, without any penalty
        is_clipped = compiled.applied is not compiled.gradient
        self.applied_gradient = for_kernel(compiled.applied) if is_clipped else self.gradient
        self.losses = np.zeros(0)
        if workspace:
            workspace.rows = len(self.batch)
            self.losses = workspace.losses()
            if model.dataset.autoencoder or model.learns_by_td:  # the loop moves or makes these targets
                self.y = workspace.value(model.network.tape.y).reshape(self.y.shape).copy()

    @property
    def in_float64(self) -> "Trace":
        """The same update from the same weights, computed in float64."""
        return self if self.precision == "float64" else self._float64_twin

    @cached_property
    def _float64_twin(self) -> "Trace":
        return Trace(self.model, self.before, "float64")

    @property
    def batch_loss(self) -> float:
        """The mean or the sum of the rows' losses, as `training.reduction` says."""
        return float(self.losses.sum()) * self.model.network.loss.row_share(len(self.losses))

    @property
    def rate(self) -> float:
        """The network's learning rate in this update, after its schedule."""
        training = self.model.settings.training
        return float(training.learning_rate) * float(scheduled_share(training, self.before.epoch))

    @cached_property
    def learns(self) -> NDArray[np.bool_]:
        """Whether the update may change each parameter."""
        return np.repeat(self._groups["learns"] != 0, self._groups["size"])

    @property
    def gradient_norm(self) -> float:
        """The length of the gradient over the parameters that learn, which clipping limits."""
        return float(np.linalg.norm(self.gradient[self.learns]))

    @cached_property
    def _after_update(self) -> State | None:
        """Put off until it is needed, since a competitive layer takes a large batch slowly."""
        if not self.model.unit_count:
            return self._after_network
        return _updated(CompiledLoop(self.model, precision=self.precision), self.before)

    @property
    def finite(self) -> bool:
        """False means that committing the update would diverge."""
        layer = self.model.settings.competitive
        if layer is None or (self.model.competes and float(layer.learning_rate) <= 1):
            return self._after_network is not None  # a unit that never passes its row cannot run away
        return self._after_update is not None

    @property
    def network_after(self) -> State:
        """`after`, for the network alone: any competitive units have not moved."""
        return self._after_network if self._after_network and self.finite else self.before

    @cached_property
    def network_change(self) -> Floats:
        return self.network_after.values - self.before.values

    @property
    def after(self) -> State:
        """The state after the update. One that would diverge is refused, and so changes nothing."""
        return self._after_update or self.before

    @cached_property
    def change(self) -> Floats:
        return self.after.values - self.before.values

    @property
    def workspace(self) -> PassWorkspace:
        """The network's z, a and δ for each slot. Only read it."""
        if self._workspace is None:
            raise ValueError("a competitive layer alone leaves no such trace")
        return self._workspace

    def slot_of(self, row: int | None) -> int:
        """Where a training row is in the batch; the first slot for a row that is not in it."""
        return int(np.argmax(self.batch == row))

    def contest(self, slot: int, probe: Floats | None = None) -> CompetitionTurn:
        """A slot's turn, after those before it in the batch; or what other inputs would do now."""
        if probe is not None:
            slot = 0
        model = self.model
        settings = self._competitive_settings
        units = model.units(self.before.values).copy()
        wins = self.before.wins.copy()
        presented = self.before.presented
        scheduled = float(scheduled_share(model.settings.value("competitive"), self.before.epoch))
        competition_scratch = np.zeros((3, len(units)))
        competitive.present(
            settings, units, wins, model.train.x, self.batch[:slot], presented, scheduled, competition_scratch
        )
        before = units.copy()
        earlier_wins = wins.copy()
        x = np.array(model.train.x[self.batch[slot]] if probe is None else probe)[: units.shape[1]]
        competitive.present(
            settings,
            units,
            wins,
            x[None],
            np.zeros(1, np.int64),
            presented + slot,
            scheduled,
            competition_scratch,
        )
        winner = int(np.argmax(wins - earlier_wins)) if settings["rule"] == competitive.WINNER else None
        measures, scores, rates = competition_scratch
        return CompetitionTurn(
            x, before, units if self.finite else before, earlier_wins, measures, scores, rates, winner
        )


def _updated(compiled: CompiledLoop, state: State) -> State | None:
    """A copy of a state after one update, or None if that diverges."""
    after = state.copy()
    if not compiled.train(after, state.update + 1):
        return None
    after.previous = state.values  # the same numbers, held once
    return after
