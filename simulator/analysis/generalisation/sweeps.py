"""One setting across a range, and one experiment across many seeds."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from simulator.analysis.generalisation.candidates import check_count, combinations, listed
from simulator.analysis.generalisation.fits import Fit, Trial
from simulator.analysis.generalisation.folds import training_rows
from simulator.analysis.generalisation.search import Search, candidates_of, pool_of, whole_model
from simulator.base.arrays import Floats, Integers
from simulator.base.errors import Progress, StudioError, ignore_progress
from simulator.model.model import Model
from simulator.settings.experiment import Experiment

SEEDS = 10
GOAL = 0.1  # a training loss
VALIDATION_SHARE = 0.2


@dataclass(frozen=True, slots=True)
class Summary:
    """One value's finished runs. A run that diverged counts as an infinite loss, with nothing right."""

    runs: int
    diverged: int
    quartiles: tuple[float, float, float]  # of the score: lower, median, upper
    accuracy: float | None  # the median
    succeeded: int  # runs whose training loss reached the goal
    epochs: tuple[float, float, float] | None  # the quartiles of how long those took

    @property
    def success_share(self) -> float:
        return self.succeeded / self.runs


class Sweep(Search):
    """A search whose trials are seeds: each value's fits and scores, seed by seed."""

    @classmethod
    def plan(
        cls,
        experiment: Experiment | Model,
        key: str | None = None,
        values: Iterable[Any] = (),
        seeds: int = SEEDS,
        progress: Progress = ignore_progress,
    ) -> Self:
        """Check everything and train nothing.

        With no `key`, only the seed varies. The rows and the split never do.
        """
        if not isinstance(seeds, int) or seeds < 1:
            raise StudioError(f"seeds cannot be {seeds!r}. It must be a whole number that is at least 1.")
        if key == "seed":
            raise StudioError("A sweep varies the seed by itself. Give the number of seeds instead.")
        base = whole_model(experiment, progress)
        grid = listed({key: values}) if key else {}
        given = combinations(grid)
        check_count(len(given) * seeds)
        tried = candidates_of(base, given, progress)
        rows = _validation_rows(pool_of(base, tried))
        first = base.settings.seed
        # One run keeps any given starting weights. Several would all be the same with them.
        trials = (
            Trial(f"seed {seed}", rows, seed if seeds > 1 else None)
            for seed in ((first + step) % 2**63 for step in range(seeds))
        )
        return cls(base, grid, tried, tuple(trials))

    def typical(self, index: int) -> float:
        """The median over the seeds."""
        return _quartiles(self.scores[index])[1]

    def summary(self, index: int, goal: float = GOAL) -> Summary | None:
        """The statistics of one value's finished runs; None until there is one."""
        fits = self.finished_fits(index)
        if not fits:
            return None
        shares = [0.0 if each.divergence else each.accuracy for each in fits if each.accuracy is not None]
        reached = (epochs_to(each, goal) for each in fits)
        times = [epochs for epochs in reached if epochs is not None]
        return Summary(
            runs=len(fits),
            diverged=sum(bool(each.divergence) for each in fits),
            quartiles=_quartiles(np.array([each.score for each in fits])),
            accuracy=float(np.median(shares)) if shares else None,
            succeeded=len(times),
            epochs=_quartiles(np.array(times)) if times else None,
        )

    def statistics(self, index: int) -> dict[str, Any]:
        summary = self.summary(index)
        if summary is None:
            return {}
        lower, median, upper = summary.quartiles
        columns: dict[str, Any] = {"median": median, "lower_quartile": lower, "upper_quartile": upper}
        if self.base.dataset.task == "classification":
            columns["accuracy"] = summary.accuracy
        columns["success_share"] = summary.success_share
        columns["epochs_to_goal"] = summary.epochs[1] if summary.epochs else math.nan
        return columns


def epochs_to(fit: Fit, goal: float) -> float | None:
    """When the training loss first reached a goal. The curve's points are an epoch or 2% apart, at most."""
    reached = np.flatnonzero(fit.train_loss <= goal)
    return float(fit.epochs[reached[0]]) if len(reached) and not fit.divergence else None


def _quartiles(values: Floats) -> tuple[float, float, float]:
    """The lower quartile, median and upper quartile. NumPy's would give NaN beside an infinite score."""
    ordered = np.sort(values).tolist()

    def at(share: float) -> float:
        place = share * (len(ordered) - 1)
        low, high = ordered[math.floor(place)], ordered[math.ceil(place)]
        return float(high if math.isinf(high) else low + (place % 1) * (high - low))

    return at(0.25), at(0.5), at(0.75)


def _validation_rows(model: Model) -> Integers | None:
    """The rows that score every run of a sweep.

    None for an experiment that sets no row aside, such as XOR: it asks only whether its own rows can be
    learnt.
    """
    if len(model.parts) == 1:
        return None
    if "validation" not in model.parts:
        changes = {"data.validation": VALIDATION_SHARE, "data.validation_rows": None}
        model = model.rebuilt(model.experiment.changed(changes))
    if "validation" in model.parts:
        return model.parts["validation"].rows
    rows = training_rows(model)[0]  # all drawn by hand
    return rows[:: round(1 / VALIDATION_SHARE)] if len(rows) > 1 else None


def sweep(
    experiment: Experiment | Model,
    key: str | None = None,
    values: Iterable[Any] = (),
    seeds: int = SEEDS,
    *,
    threads: int | None = None,
    progress: Progress = ignore_progress,
) -> Sweep:
    """Train each of a setting's values from each of so many seeds, counting up from the experiment's."""
    return Sweep.plan(experiment, key, values, seeds, progress).completed(progress, threads=threads)
