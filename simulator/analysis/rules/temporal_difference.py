"""TD(0) on trials that unfold in time: the value and the prediction error at each step of each trial."""

from dataclasses import dataclass

import numpy as np

from simulator.analysis.rules import conditioning
from simulator.base.arrays import Floats
from simulator.base.wording import number
from simulator.data.conditioning import STEPS_BEFORE_CUE, steps_of_trial
from simulator.model.model import Model
from simulator.training.replay import latest_updates
from simulator.training.snapshot import Snapshot

MOST_STEPS_SHOWN = 4_000

# title: (schedule, what to look for)
PRESETS = {
    "Delayed reward": ("40 × A+", "Watch when the error comes, in each trial."),
    "Reward left out": (
        "40 × A+, A-",
        "The error moves back to the cue, and dips in the last trial, which has no reward.",
    ),
    "Extinction": ("40 × A+, 40 × A-", "Once the reward stops, a negative error moves back the same way."),
    "Reward half the time": (
        "40 × A+ / A-",
        "The cue comes to predict half, so the outcome always surprises.",
    ),
}


def has_whole_trials(model: Model) -> bool:
    """Whether the updates go through every time step of every trial, in order."""
    return conditioning.has_strengths(model) and len(model.train) == len(model.dataset.y)


@dataclass(frozen=True, slots=True, eq=False)
class TimedTrials:
    """The latest trials, as (trials, steps), with NaN for a step that has not been taken.

    Each number is at the time that its update arrives at: error = reward + γ·value − previous.
    """

    first: int  # how many trials came before these
    first_update: int  # the update of the first trial's first step
    times: Floats  # (steps,) since the cue
    rewards: Floats
    values: Floats  # predicted before that step's update
    previous: Floats  # the value of the step before
    errors: Floats

    @property
    def latest(self) -> tuple[int, int] | None:
        """The trial and the step of the last update."""
        taken = np.argwhere(~np.isnan(self.errors))
        return (int(taken[-1, 0]), int(taken[-1, 1])) if len(taken) else None

    def update_after(self, trial: int, step: int) -> int:
        """The run's update count once a step has been learnt from."""
        return self.first_update + trial * len(self.times) + step + 1


def timed_trials(snapshot: Snapshot) -> TimedTrials:
    """The latest trials, replayed by the engine with every edit."""
    steps = steps_of_trial(int(snapshot.model.settings.data.delay))
    this_trial = snapshot.state.offset % steps  # the steps of it that have been taken
    record: list[tuple[float, float, float, float]] = []
    for model, state in latest_updates(snapshot, MOST_STEPS_SHOWN // steps * steps + this_trial):
        if not conditioning.has_strengths(model):  # that update was no single step
            record = []
            continue
        rows, row = model.train, state.offset
        assert rows.next_x is not None
        previous = conditioning.prediction(model, state.values, rows.x[row])
        value = conditioning.prediction(model, state.values, rows.next_x[row])
        error = rows.y[row] + model.settings.training.discount * value - previous
        record.append((rows.y[row], value, previous, error))
    missing = (this_trial - len(record)) % steps  # of the first trial
    trials = -(-(missing + len(record)) // steps)
    table = np.full((trials * steps, 4), np.nan)
    table[missing : missing + len(record)] = np.reshape(record, (-1, 4))
    rewards, values, before, errors = table.T.reshape(4, trials, steps)
    taken = snapshot.state.presented - len(record) - missing  # steps before the first trial
    times = np.arange(steps, dtype=np.float64) + 1 - STEPS_BEFORE_CUE
    first_update = snapshot.update - len(record) - missing
    return TimedTrials(taken // steps, first_update, times, rewards, values, before, errors)


def describe_step(trials: TimedTrials, trial: int, step: int) -> str:
    """One time step's error in a sentence."""
    reward, value, previous, error = (
        each[trial, step] for each in (trials.rewards, trials.values, trials.previous, trials.errors)
    )
    return (
        f"Trial {trials.first + trial + 1:,}, time {number(trials.times[step], 0)}: reward {reward:g}, "
        f"and the value went from {number(previous)} to {number(value)}, "
        f"so the error was {number(error, signed=True)}."
    )


def describe(model: Model, trials: TimedTrials) -> str:
    """The last time step in a sentence or, before the first, what to look for."""
    if trials.latest:
        return describe_step(trials, *trials.latest)
    return f"Press Play. {dict(PRESETS.values()).get(model.settings.data.trials, '')}".strip()
