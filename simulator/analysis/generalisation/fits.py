"""One fit of a search: an ordinary run that sets some training rows aside, and is scored on them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from simulator.base.arrays import Floats, Integers
from simulator.base.errors import Progress, ignore_progress
from simulator.base.schema import S
from simulator.data.split import Part, PartName
from simulator.model.evaluation import loss_kind
from simulator.model.model import Model
from simulator.run import Run
from simulator.settings.display_names import name_of

REPORT_SECONDS = 0.1


@dataclass(frozen=True, slots=True)
class Criterion:
    """The one measure by which all of a search's fits are compared. Lower is better."""

    metric: Literal["loss", "accuracy", "rmse"]
    name: str
    reason: str = ""  # why it is not simply the run's own loss

    def of(self, measured: Floats) -> Floats:
        """The criterion's values, from those of its metric."""
        return {"loss": measured, "accuracy": 1 - measured, "rmse": np.square(measured)}[self.metric]


def criterion_for(models: Sequence[Model]) -> Criterion:
    """The measure that compares these models fairly."""
    losses = {model.settings.training.loss for model in models}
    if models[0].dataset.task != "classification":
        reason = "in the target's own units, since each fit scales it anew"
        if len(models[0].target_names) > 1:
            reason = "the mean over the outputs, each in its own units"
        return Criterion("rmse", "squared error", reason)
    if len({loss_kind(model) for model in models}) > 1:
        return Criterion("accuracy", "error rate", "used since different losses cannot be compared")
    if losses == {"perceptron"}:
        return Criterion(
            "accuracy", "error rate", "used since small weights alone make the perceptron loss small"
        )
    return Criterion("loss", name_of(losses.pop()))


@dataclass(frozen=True, slots=True, eq=False)
class Trial:
    """What differs between the fits of one candidate: a fold's rows, or a seed."""

    name: str
    rows: Integers | None  # to validate on; None scores the training rows themselves
    seed: int | None = None  # for the starting weights, order, dropout and noise


@dataclass(frozen=True, slots=True, eq=False)
class Fit:
    """A fit so far. Each curve is like `epochs`, and ends at the present weights."""

    epochs: Floats
    train_loss: Floats  # as a run's own curve reports it
    training: Floats  # the criterion on the rows that it trains on
    validation: Floats  # and on the rows that score it
    accuracy: float | None  # on the rows that score it
    values: Floats | None  # None where a search has too many to keep
    share: float  # of its epochs
    finished: bool
    divergence: str  # the cause, or nothing

    @property
    def score(self) -> float:
        return math.inf if self.divergence else float(self.validation[-1])


def _with(section: S, **keys: Any) -> S:
    """A copy of some settings with keys changed, and not validated again."""
    return section.model_copy(update=keys)


def trial_model(model: Model, trial: Trial, rows_vary: bool = False) -> Model:
    """The model of one fit, with its preprocessing fitted on the rows that are left to train on.

    The trial's rows become its validation rows. But early stopping would watch those, and they would count
    towards `data.train_rows`: with early stopping, or where `rows_vary`, they join the held-out rows instead.
    """
    experiment = model.experiment
    decided = model.settings
    count = len(model.dataset.y)
    data = _with(experiment.data, seed=decided.data.seed)
    network = experiment.network
    if trial.rows is not None:
        # Rows drawn by hand are numbered after the data set's own.
        rows = trial.rows[trial.rows < count]
        drawn = set((trial.rows - count).tolist())
        if model.stops_early or rows_vary:
            # With `rows_vary`, the rows that `data.train_rows` now leaves out may be used.
            aside = np.full(count, data.train_rows != "all" and not rows_vary)
            aside[model.split["train"]] = aside[model.split["validation"]] = False
            aside[model.split["held_out"]] = aside[rows] = True
            added = (
                _with(
                    point,
                    held_out=point.held_out or i in drawn,
                    validation=point.validation and model.stops_early,
                )
                for i, point in enumerate(data.added)
            )
            data = _with(
                data,
                held_out_rows=tuple(np.flatnonzero(aside).tolist()),
                validation_rows=None,
                validation=(data.validation or "auto") if model.stops_early else "auto",
            )
        else:
            added = (_with(point, validation=i in drawn) for i, point in enumerate(data.added))
            data = _with(data, validation_rows=tuple(rows.tolist()))
        data = _with(data, added=tuple(added))
    if trial.seed is not None and network:
        experiment = _with(experiment, seed=trial.seed)
        network = _with(network, start=())
    # Fewer rows must not change what "auto" means, or the fits would try other settings than the refit.
    training = _with(
        experiment.training, batch_size=decided.training.batch_size, epochs=decided.training.epochs
    )
    return model.rebuilt(_with(experiment, data=data, network=network, training=training, competitive=None))


def scoring_part(model: Model, trial: Trial) -> tuple[PartName, Part]:
    """The part of a trial's model that has the trial's rows, and those rows alone."""
    if trial.rows is None:
        return "train", model.train
    if model.settings.data.validation_rows is not None:
        return "validation", model.parts["validation"]
    part = model.parts["held_out"]
    return "held_out", part.take(np.flatnonzero(np.isin(part.rows, trial.rows)))


def fit(
    model: Model, trial: Trial, criterion: Criterion, progress: Progress = ignore_progress
) -> Iterator[Fit]:
    """Train a trial's model, and report on it now and then. The last report is the finished fit."""
    scored, part = scoring_part(model, trial)
    run = Run(replace(model, parts={**model.without_held_out().parts, scored: part}))
    epochs = int(model.settings.training.epochs)
    finished = False
    while not finished:
        run.advance(epoch=epochs, seconds=REPORT_SECONDS, progress=progress)
        snapshot = run.snapshot()
        finished = bool(run.stop) or run.epoch >= epochs
        times, train_loss = snapshot.curve("train_loss")
        with np.errstate(over="ignore"):
            training, validation = (
                criterion.of(snapshot.curve(f"{name}_{criterion.metric}")[1]) for name in ("train", scored)
            )
        divergence = run.stop.message if run.stop and run.stop.kind == "diverged" else ""
        if not math.isfinite(validation[-1]):
            divergence = divergence or "Training diverged: its loss overflows."
        accuracy = snapshot.metrics.get(f"{scored}_accuracy")
        share = snapshot.epochs / max(1, epochs)
        yield Fit(
            times,
            train_loss,
            training,
            validation,
            accuracy,
            snapshot.values,
            1.0 if finished else share,
            finished,
            divergence,
        )
