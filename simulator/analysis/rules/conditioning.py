"""Conditioning, trial by trial. A cue's strength V is its weight, and a trial is one update."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import numpy as np

from simulator.base.arrays import Floats
from simulator.base.wording import number
from simulator.data import generators
from simulator.model.model import Model
from simulator.training.history import History
from simulator.training.snapshot import Snapshot
from simulator.training.timeline import Bookmark, Timeline

MOST_TRIALS_SHOWN = 2_000

# title: (schedule, what to look for)
PRESETS = {
    "Acquisition": ("30 × A+", "A gains less on each trial, as the outcome surprises less."),
    "Extinction": ("20 × A+, 20 × A-", "When the outcome stops, the error is negative and A fades."),
    "Blocking": ("20 × A+, 20 × AB+", "A already predicts the outcome, so no error is left for B."),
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
    return found if _predicts_outcome(model) else ["other targets than the outcome, as 1 or 0", *found]


def _predicts_outcome(model: Model) -> bool:
    """Whether there is one output, which aims at the outcome as it is written."""
    loss = model.architecture.loss if model.architecture else None
    return bool(loss and loss.outputs == 1 and loss.no == 0 and not model.dataset.autoencoder)


def has_strengths(model: Model) -> bool:
    """Whether each update is the next trial, predicted by adding up the weights of its cues."""
    needed = all(model.settings.value(key) == _RESCORLA_WAGNER[key][0] for key in _NEEDED_FOR_STRENGTHS)
    return needed and _predicts_outcome(model)


@dataclass(frozen=True, slots=True, eq=False)
class Trials:
    """A stretch of consecutive trials: the cues' strengths, and the prediction errors."""

    first: int  # how many trials came before these
    strengths: Floats  # (trials + 1, cues): before the first, then after each
    errors: Floats  # (trials,) the outcome less its prediction, before learning from it

    @property
    def numbers(self) -> Floats:
        """The trial that each row of `strengths` follows."""
        return self.first + np.arange(len(self.strengths), dtype=np.float64)


def trials_so_far(snapshot: Snapshot) -> Trials:
    """The latest trials, replayed by the engine with every edit, since the curves keep only some points."""
    checkpoints = snapshot.checkpoints
    timeline = Timeline(Bookmark(checkpoints, snapshot.edits, History(), snapshot.end, checkpoints[0]))
    first = max(0, snapshot.update - MOST_TRIALS_SHOWN)
    timeline.rewind(first)
    while timeline.state.update < first:
        timeline.advance(first - timeline.state.update)

    matrix = snapshot.model.network.matrices[0]
    model = None
    additive = False  # whether `model` has strengths
    strengths = [timeline.state.values[matrix.weights.place].copy()]
    errors: list[float] = []
    for _ in range(snapshot.update - first):
        if timeline.model is not model:
            model = timeline.model
            additive = has_strengths(model)
        row = timeline.state.offset
        bias = sum(matrix.biases.of(timeline.state.values)) if matrix.biases else 0.0
        errors.append(model.train.y[row] - model.train.x[row] @ strengths[-1] - bias)
        timeline.advance(1)
        strengths.append(timeline.state.values[matrix.weights.place].copy())
        if not additive:  # that update was no single trial, so the record begins after it
            strengths = strengths[-1:]
            errors = []
    return Trials(snapshot.update - len(errors), np.array(strengths), np.array(errors))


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
    return "".join(cues) + ("+" if model.train.y[row] else "−")


@lru_cache(maxsize=1)
def stages(model: Model) -> list[tuple[int, int, str]]:
    """Each stage of the first pass through the schedule: the trials before it, to its end, and its text."""
    texts = generators.stages(model.settings.data.trials)
    lengths = [sum(block[0] for block in generators.schedule(text)) for text in texts]
    ends = np.cumsum([0, *lengths])
    ends = np.searchsorted(model.train.rows, ends).tolist()  # trials may be held out or erased
    return [(*span, text.strip().replace("-", "−")) for span, text in zip(pairwise(ends), texts, strict=True)]
