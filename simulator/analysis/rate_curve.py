"""The learning rate that a run really uses at each epoch, under its schedules and across its edits."""

import math
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

import numpy as np

from simulator.base.arrays import Floats
from simulator.model.model import Model
from simulator.model.scheduled_rates import schedule_of, scheduled_share
from simulator.settings.competitive_section import CompetitiveSettings
from simulator.settings.training_section import TrainingSettings
from simulator.training.snapshot import Snapshot

Learner = Literal["training", "competitive"]  # the section that has the rate
MOST_STEPS = 300  # in a staircase; past this, a step stands for several epochs


@dataclass(frozen=True, slots=True, eq=False)
class RateHistory:
    """The models that are in force along a timeline, each from its epoch until the next one's."""

    learner: Learner
    starts: Floats  # in epochs, rising
    models: tuple[Model, ...]

    def at(self, epochs: Floats) -> Floats:
        """The rate of the update that begins at each of these epochs."""
        rates = np.zeros(len(epochs))
        in_force = np.searchsorted(self.starts, epochs, "right") - 1
        rows = np.array([len(model.train) for model in self.models])
        presented_before = np.append(0.0, np.cumsum(np.diff(self.starts) * rows[:-1]))
        for index in np.unique(in_force):
            section = _section(self.models[index], self.learner)
            within = in_force == index
            rates[within] = float(section.learning_rate) * scheduled_share(section, epochs[within])
            if isinstance(section, CompetitiveSettings) and section.half_life != "never":
                presented = presented_before[index] + (epochs[within] - self.starts[index]) * rows[index]
                rates[within] /= 1 + presented / float(section.half_life)
        return rates

    def curve(self, until: float) -> tuple[Floats, Floats]:
        """The epochs and the rates of a staircase, from the start to an epoch."""
        evenly = np.linspace(0, until, MOST_STEPS)  # a half-life lowers the rate within an epoch too
        changes = np.concatenate([evenly, evenly.round(), self.starts])
        edges = np.append(np.unique(changes[changes < until]), until)
        return np.repeat(edges, 2)[1:], np.repeat(self.at(edges), 2)[:-1]

    def zero_since(self, epoch: float) -> float | None:
        """The epoch from which the rate has been 0, if it is 0 at this one."""
        ends = [float(_section(model, self.learner).schedule_epochs) for model in self.models]
        changes = np.concatenate([self.starts, np.ceil(ends), [math.floor(epoch)]])
        changes = np.unique(changes[changes <= epoch])
        learning = np.flatnonzero(self.at(changes) > 0)
        first = learning[-1] + 1 if len(learning) else 0
        return float(changes[first]) if first < len(changes) else None


def rate_history(snapshot: Snapshot, learner: Learner) -> RateHistory | None:
    """How the rate changes along a run's whole timeline. None if no part of it has a schedule."""
    stretches = [(0, snapshot.checkpoints[0].model), *((edit.update, edit.model) for edit in snapshot.edits)]
    stretches = list(dict(stretches).items())  # of several edits at one update, the last holds
    if all(_section(model, learner).schedule == "constant" for _, model in stretches):
        return None
    firsts = [next(alike) for _, alike in groupby(stretches, lambda each: _rate_key(each[1], learner))]
    updates, models = zip(*firsts, strict=True)
    # An edit adds a point to the curves. The present moment may be later than their last.
    epochs = dict(zip(snapshot.history.updates.tolist(), snapshot.history.epochs.tolist(), strict=True))
    epochs[snapshot.update] = snapshot.epochs
    known = sorted(epochs)
    return RateHistory(learner, np.interp(updates, known, [epochs[each] for each in known]), models)


def _section(model: Model, learner: Learner) -> TrainingSettings | CompetitiveSettings:
    section: TrainingSettings | CompetitiveSettings = getattr(model.settings, learner)
    return section


def _rate_key(model: Model, learner: Learner) -> tuple[object, ...]:
    """All that the rate depends on. A competitive layer's half-life is counted in rows."""
    section = _section(model, learner)
    by_rows = (section.half_life, len(model.train)) if isinstance(section, CompetitiveSettings) else ()
    return section.learning_rate, schedule_of(section), by_rows
