"""Conditioning, trial by trial. A cue's strength V is its weight, and a trial is one update."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import numpy as np

from simulator.base.arrays import Floats
from simulator.base.wording import number
from simulator.data import conditioning as schedules
from simulator.model.model import Model
from simulator.training.replay import latest_updates
from simulator.training.snapshot import Snapshot
from simulator.training.state import State

MOST_TRIALS_SHOWN = 2_000

# title: (schedule, what to look for)
PRESETS = {
    "Acquisition": ("30 × A+", "A gains less on each trial, as the outcome surprises less."),
    "Extinction": ("20 × A+, 20 × A-", "When the outcome stops, the error is negative and A fades."),
    "Blocking": ("20 × A+, 20 × AB+", "A already predicts the outcome, so no error is left for B."),
    "Unblocking": ("20 × A+, 20 × AB+2, A?, B?", "A larger reward surprises again, so B learns after all."),
    "Overexpectation": (
        "20 × A+ / B+, AB?, 20 × AB+, A?",
        "Together A and B predict twice the reward, so both lose strength, though it still comes.",
    ),
    "Overshadowing": ("20 × AB+ / C+", "A and B share the strength that C, trained alone, gets to itself."),
    "Conditioned inhibition": (
        "40 × A+ / AB-",
        "B signals that the outcome will not come, and turns negative.",
    ),
}

# key: (its value in the Rescorla-Wagner model, what any other value brings)
_RESCORLA_WAGNER: dict[str, tuple[object, str]] = {
    "network.hidden": ((), "hidden layers"),
    "network.output": ("linear", "an output that is not linear"),
    "training.batch_size": (1, "several trials in a batch"),
    "training.shuffle": (False, "shuffled trials"),
    "training.input_noise": (0, "input noise"),
    "data.derived": ((), "derived inputs"),
    "data.standardize": (False, "standardized cues"),
    "network.bias": (False, "a bias"),
    "training.loss": ("half_squared_error", "a loss other than ½(ŷ − t)²"),
    "training.optimizer": ("sgd", "another optimizer"),
    "training.momentum": (0, "momentum"),
    "training.weight_decay": (0, "weight decay"),
    "training.l1": (0, "an L1 penalty"),
    "training.schedule": ("constant", "a learning-rate schedule"),
    "training.clip": ("none", "gradient clipping"),
}
# Up to "data.standardize". The later keys change how strengths are learnt, but not what they mean.
_NEEDED_FOR_STRENGTHS = list(_RESCORLA_WAGNER)[:7]


def departures(model: Model) -> list[str]:
    """How an experiment differs from the Rescorla-Wagner model."""
    if model.architecture is None:
        return ["no network"]
    found = [text for key, (value, text) in _RESCORLA_WAGNER.items() if model.settings.value(key) != value]
    return found if _predicts_outcome(model) else ["other targets than the outcome", *found]


def _predicts_outcome(model: Model) -> bool:
    """Whether there is one output, which aims at the outcome as it is written."""
    loss = model.architecture.loss if model.architecture else None
    return bool(loss and loss.outputs == 1 and loss.no == 0 and not model.dataset.autoencoder)


@lru_cache(maxsize=8)  # it is asked at each replayed update
def has_strengths(model: Model) -> bool:
    """Whether each update is the next trial, predicted by adding up the weights of its cues."""
    needed = all(model.settings.value(key) == _RESCORLA_WAGNER[key][0] for key in _NEEDED_FOR_STRENGTHS)
    return needed and _predicts_outcome(model)


@dataclass(frozen=True, slots=True)
class Probe:
    """What some cues predicted, at a place in the schedule. It is no update, and so teaches nothing."""

    after: int  # trials
    cues: str
    response: float


@dataclass(frozen=True, slots=True, eq=False)
class Trials:
    """A stretch of consecutive trials: the cues' strengths, and the prediction errors."""

    first: int  # how many trials came before these
    strengths: Floats  # (trials + 1, cues): before the first, then after each
    errors: Floats  # (trials,) the outcome less its prediction, before learning from it
    probes: tuple[Probe, ...] = ()

    @property
    def numbers(self) -> Floats:
        """The trial that each row of `strengths` follows."""
        return self.first + np.arange(len(self.strengths), dtype=np.float64)


def prediction(model: Model, values: Floats, x: Floats) -> float:
    """The summed strength of the cues that are present, and any bias."""
    matrix = model.network.matrices[0]
    bias = matrix.biases.of(values).item() if matrix.biases else 0.0
    return float(x @ values[matrix.weights.place] + bias)


def trials_so_far(snapshot: Snapshot) -> Trials:
    """The latest trials, replayed by the engine, since the curves keep only some points."""
    weights = snapshot.model.network.matrices[0].weights.place
    strengths: list[Floats] = []
    errors: list[float] = []
    probes: list[Probe] = []
    for model, state in latest_updates(snapshot, MOST_TRIALS_SHOWN):
        if not has_strengths(model):  # that update was no single trial, so the record begins after it
            strengths, errors, probes = [], [], []
            continue
        strengths.append(state.values[weights].copy())
        probes += _probes_at(model, state)
        row = state.offset
        errors.append(model.train.y[row] - prediction(model, state.values, model.train.x[row]))
    strengths.append(snapshot.values[weights])
    probes += _probes_at(snapshot.model, snapshot.state, goes_on=False)
    return Trials(snapshot.update - len(errors), np.array(strengths), np.array(errors), tuple(probes))


def _probes_at(model: Model, state: State, *, goes_on: bool = True) -> list[Probe]:
    """The probes between two trials. Those that open the schedule wait until another pass `goes_on`."""
    places = [state.offset]
    if state.offset == 0 and state.update:
        places = [len(model.train), 0] if goes_on else [len(model.train)]
    found = []
    for cues in (cues for place in places for cues in _scheduled_probes(model).get(place, ())):
        x = np.array([name in cues for name in model.preprocessing.names], np.float64)
        found.append(Probe(state.update, cues, prediction(model, state.values, x)))
    return found


@lru_cache(maxsize=8)
def _scheduled_probes(model: Model) -> dict[int, list[str]]:
    """The cues of each probe, by how many training rows come before it."""
    probes: dict[int, list[str]] = {}
    taught = 0
    for trial in schedules.schedule(model.settings.data.trials):
        if trial.reward is not None:
            taught += 1
            continue
        here = probes.setdefault(int(np.searchsorted(model.train.rows, taught)), [])
        if trial.cues not in here:
            here.append(trial.cues)
    return probes


def describe(snapshot: Snapshot, trials: Trials) -> str:
    """The last trial in a sentence or, before the first, what to look for."""
    model = snapshot.model
    if not len(trials.errors):
        hints = dict(PRESETS.values())
        return f"Press Play. {hints.get(model.settings.data.trials, '')}".strip()
    row = (snapshot.state.offset - 1) % len(model.train)
    outcome = model.train.y[row]
    error = trials.errors[-1]
    return (
        f"Trial {snapshot.update:,}, {_trial_name(model, row)}: outcome {outcome:g}, prediction "
        f"{number(outcome - error)}, so the error was {number(error, signed=True)}."
    )


def _trial_name(model: Model, row: int) -> str:
    """A trial as a schedule writes it, such as "AB+"."""
    cues = (name for name, x in zip(model.preprocessing.names, model.train.x[row], strict=True) if x)
    reward = model.train.y[row]
    return "".join(cues) + {0: "−", 1: "+"}.get(reward, f"+{reward:g}")


@lru_cache(maxsize=1)
def stages(model: Model) -> list[tuple[int, int, str]]:
    """Each stage of the first pass through the schedule: the trials before it, to its end, and its text."""
    texts = schedules.stages(model.settings.data.trials)
    lengths = [sum(each.reward is not None for each in schedules.stage_trials(text)) for text in texts]
    ends = np.cumsum([0, *lengths])
    ends = np.searchsorted(model.train.rows, ends).tolist()  # trials may be held out or erased
    return [(*span, text.strip().replace("-", "−")) for span, text in zip(pairwise(ends), texts, strict=True)]
