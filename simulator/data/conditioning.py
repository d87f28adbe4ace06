"""A schedule of conditioning trials, such as "20 × A+, 20 × AB+, B?", and the rows that it stands for."""

import re
from dataclasses import dataclass

import numpy as np

from simulator.base.errors import StudioError
from simulator.data.dataset import Dataset, Feature
from simulator.data.generators import SUBSCRIPTS

MOST_TRIALS = 100_000
MOST_CELLS = 10_000_000  # inputs of all the rows, where trials unfold in time
STEPS_BEFORE_CUE = 2  # in which nothing is present, so that nothing foretells the cue
_TRIAL = re.compile(r"(?:(\d{1,9})\s*+[×x*]?\s*)?([A-Za-z]+)\s*(?:([-−–?])|\+\s*(\d{0,6}\.?\d{1,9})?)")


@dataclass(frozen=True, slots=True)
class ScheduledTrial:
    """The cues that are present, and the size of the reward that follows. A probe has none, not even 0."""

    cues: str
    reward: float | None


def stages(trials: str) -> list[str]:
    """The text of each of a schedule's stages."""
    return list(filter(str.strip, re.split(r"[,;\n]|\bthen\b", trials)))


def stage_trials(text: str) -> list[ScheduledTrial]:
    """A stage's trials in order. In "20 × A+ / AB-", the two kinds take turns, 20 times each."""
    matches = [match for turn in text.split("/") if (match := _TRIAL.fullmatch(turn.strip()))]
    if len(matches) <= text.count("/") or any(match[1] for match in matches[1:]):
        raise StudioError(
            f'data.trials: cannot read "{text.strip()}". Write it like "20 × AB+", "A+0.5", "A-" or "B?".'
        )
    count = int(matches[0][1] or 1)
    _check_count(count * len(matches))
    return [ScheduledTrial(match[2].upper(), _reward(match[3], match[4])) for match in matches] * count


def _reward(mark: str | None, size: str | None) -> float | None:
    if mark:
        return None if mark == "?" else 0.0
    return float(size or 1)


def _check_count(trials: int) -> None:
    if trials > MOST_TRIALS:
        raise StudioError(f"data.trials has more than {MOST_TRIALS:,} trials.")


def schedule(trials: str) -> list[ScheduledTrial]:
    """Every trial and probe of a schedule, in order."""
    found: list[ScheduledTrial] = []
    for text in stages(trials):
        found += stage_trials(text)
        _check_count(len(found))
    if all(each.reward is None for each in found):
        raise StudioError('data.trials has no trial that teaches. Write a schedule like "20 × A+, 20 × AB+".')
    return found


def conditioning(trials: str) -> Dataset:
    """One row for each trial: which cues are present, and the reward. A probe is no row."""
    everything = schedule(trials)
    cues = sorted(set("".join(each.cues for each in everything)))
    taught = [each for each in everything if each.reward is not None]
    x = np.array([[cue in each.cues for cue in cues] for each in taught], np.float64)
    y = np.array([each.reward for each in taught], np.float64)
    return Dataset(x, y, tuple(map(Feature, cues)), (Feature("outcome"),))


def steps_of_trial(delay: int) -> int:
    """The time steps of a trial: before the cue, from the cue to the reward, and one after that."""
    return STEPS_BEFORE_CUE + delay + 1


def timed_conditioning(trials: str, delay: int) -> Dataset:
    """One row for each time step, with the reward that comes on the way to the next.

    The input A₃ is 1 where cue A came 3 steps ago. Textbooks call this a complete serial compound.
    """
    if any(each.reward is None for each in schedule(trials)):
        raise StudioError(
            'data.trials: a probe such as "A?" needs data.delay to be "none". With a delay, every trial '
            "already shows the value that its cues predict."
        )
    whole = conditioning(trials)
    steps = steps_of_trial(delay)
    if whole.x.size * steps * delay > MOST_CELLS:
        most = MOST_CELLS // (len(whole.features) * steps * delay)
        raise StudioError(f"data.trials: with these cues and this delay, it can have {most:,} trials.")
    since_cue = np.eye(steps, delay, -STEPS_BEFORE_CUE)  # (steps, a cue's inputs)
    names = (f"{cue.name}{age}".translate(SUBSCRIPTS) for cue in whole.features for age in range(delay))
    x, rewards = np.kron(whole.x, since_cue), (whole.y[:, None] * since_cue[:, -1]).ravel()
    return Dataset(x, rewards, tuple(map(Feature, names)), (Feature("reward"),))
