"""Everything about a run that training changes."""

import math
from dataclasses import dataclass, field, fields, replace
from typing import Self

import numpy as np

from simulator.base.arrays import Floats, Integers
from simulator.engine import loop
from simulator.model.model import Model

_COUNTERS = 5  # in `State.clock`: update, epoch, offset, optimizer steps and rows presented


@dataclass(frozen=True, slots=True, eq=False)
class Best:
    """Early stopping's record: the lowest validation loss so far, and the network's values that had it."""

    loss: float = math.inf
    epoch: int = 0
    values: Floats = field(default_factory=lambda: np.zeros(0))
    waited: int = 0  # epochs since the best, or since it was last restored
    restored_at: int = -1  # the update at which those values were last restored; -1 for never


@dataclass(slots=True, eq=False)
class State:
    """The weights and all else that an update reads and writes. Training changes it in place."""

    clock: Integers  # the counters that the properties below name; engine/loop.py has their places
    values: Floats  # parameters, running statistics, then the competitive units
    previous: Floats  # the values before the last update
    velocity: Floats  # the optimizer's momentum or first moment, for each of the network's parameters
    square: Floats  # the optimizer's running mean of each squared gradient
    wins: Integers  # one for each competitive unit
    best: Best = field(default_factory=Best)

    @classmethod
    def start(cls, model: Model, values: Floats | None = None) -> Self:
        """The state before the first update, from `values` or from the model's own starting ones."""
        values = model.starting_values() if values is None else values.copy()
        model.round_to_precision(values)
        count = model.architecture.parameter_count if model.architecture else 0
        clock = np.zeros(_COUNTERS, np.int64)
        wins = np.zeros(model.unit_count, np.int64)
        return cls(clock, values, values.copy(), np.zeros(count), np.zeros(count), wins)

    @property
    def arrays(self) -> dict[str, Floats | Integers]:
        return {each.name: getattr(self, each.name) for each in fields(self) if each.name != "best"}

    def copy(self) -> Self:
        return replace(self, **{name: array.copy() for name, array in self.arrays.items()})  # type: ignore[arg-type]

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in self.arrays.values()) + self.best.values.nbytes

    @property
    def update(self) -> int:
        """Updates applied so far."""
        return int(self.clock[loop.UPDATE])

    @property
    def epoch(self) -> int:
        """Epochs completed so far."""
        return int(self.clock[loop.EPOCH])

    @property
    def offset(self) -> int:
        """Rows taken so far in this epoch."""
        return int(self.clock[loop.OFFSET])

    @property
    def optimizer_steps(self) -> int:
        """Updates since the optimizer was chosen."""
        return int(self.clock[loop.STEPS])

    @property
    def presented(self) -> int:
        """Rows taken so far in all."""
        return int(self.clock[loop.PRESENTED])

    def epochs(self, model: Model) -> float:
        """Epochs so far, with the part of this one."""
        return self.epoch + self.offset / len(model.train)

    def is_within(self, update: int, epoch: int) -> bool:
        """Whether this state is no later than `update`, and no later than the start of `epoch`."""
        return self.update <= update and (self.epoch, self.offset) <= (epoch, 0)

    def updates_until(self, model: Model, epoch: int) -> int:
        """Updates from here to the start of a later epoch."""
        in_this_epoch = math.ceil((len(model.train) - self.offset) / model.batch_size)
        return in_this_epoch + (epoch - self.epoch - 1) * model.updates_per_epoch
