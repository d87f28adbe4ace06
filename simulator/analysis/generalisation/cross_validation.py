"""Choosing settings by k-fold cross-validation. No held-out row is ever evaluated."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from simulator.analysis.generalisation.candidates import (
    Changes,
    Grid,
    check_count,
    combinations,
    implied_grid,
    listed,
)
from simulator.analysis.generalisation.fits import Trial
from simulator.analysis.generalisation.folds import Folds, fold_count, make_folds
from simulator.analysis.generalisation.search import Search, candidates_of, pool_of, whole_model
from simulator.analysis.variants import suggested_values
from simulator.base.errors import Progress, StudioError, ignore_progress
from simulator.base.schema import plain, validated
from simulator.model.model import Model
from simulator.settings.experiment import CrossValidationSettings, Experiment


class CrossValidation(Search):
    """A search whose trials are folds: each candidate's fits and scores, fold by fold."""

    @classmethod
    def plan(
        cls,
        experiment: Experiment | Model,
        grid: Grid | None = None,
        folds: Folds | None = None,
        candidates: Sequence[Changes | Experiment] | None = None,
        progress: Progress = ignore_progress,
    ) -> Self:
        """Check everything and train nothing. What is not given comes from `[cross_validation]`."""
        base = whole_model(experiment, progress)
        own = base.experiment.cross_validation
        folds = (
            own.folds if folds is None else validated(CrossValidationSettings, {"folds": plain(folds)}).folds
        )
        if grid is None and candidates is None:
            grid, candidates = own.grid or None, own.candidates or None
        if grid is not None and candidates is not None:
            raise StudioError("Give a grid or a list of candidates, not both.")
        if candidates is not None and not candidates:
            raise StudioError("The list of candidates is empty.")
        lists = {} if candidates else listed(default_grid(base) if grid is None else grid)
        given = candidates or combinations(lists)
        check_count(len(given) * min(fold_count(base, folds), fold_count(base, "leave_one_out")))
        tried = candidates_of(base, given, progress)
        rows = make_folds(pool_of(base, tried), folds)
        check_count(len(tried) * len(rows))
        trials = tuple(Trial(f"fold {i}", each) for i, each in enumerate(rows, 1))
        return cls(base, lists or implied_grid(tried), tried, trials)

    def typical(self, index: int) -> float:
        """The mean over the folds."""
        return float(self.scores[index].mean())

    def spread(self, index: int) -> float:
        """The sample standard deviation over the folds."""
        scores = self.scores[index]
        with np.errstate(over="ignore", invalid="ignore"):
            return float(scores.std(ddof=1)) if len(scores) > 1 else 0.0

    def accuracy(self, index: int) -> float | None:
        """The mean over the folds; None where the target is a number."""
        shares = [each.accuracy for each in self.finished_fits(index) if each.accuracy is not None]
        return float(np.mean(shares)) if shares else None

    def statistics(self, index: int) -> dict[str, Any]:
        columns: dict[str, Any] = {"mean": self.typical(index), "deviation": self.spread(index)}
        if self.base.dataset.task == "classification":
            columns["accuracy"] = self.accuracy(index)
        return columns


def default_grid(model: Model) -> dict[str, list[Any]]:
    """A narrow, a middling and a wide network of the present depth, with and without weight decay.

    Networks for pictures and sequences are slow to fit, so they try only three learning rates.
    """
    if not model.network.is_flat:
        return {"training.learning_rate": suggested_values("training.learning_rate", model)}
    if len(model.network.layers) == 1:
        return {"training.weight_decay": suggested_values("training.weight_decay", model)}
    return {"network.hidden": suggested_values("network.hidden", model), "training.weight_decay": [0, 0.01]}


def cross_validate(
    experiment: Experiment | Model,
    grid: Grid | None = None,
    folds: Folds | None = None,
    *,
    candidates: Sequence[Changes | Experiment] | None = None,
    threads: int | None = None,
    progress: Progress = ignore_progress,
) -> CrossValidation:
    """Fit every combination of the grid's values, or every candidate, on every fold.

    `folds` is a count, "leave_one_out", or each fold's validation rows. A candidate is a set of changed keys
    or a whole experiment on the same rows. The result's `best` holds the keys with the lowest mean loss.
    """
    plan = CrossValidation.plan(experiment, grid, folds, candidates, progress)
    return plan.completed(progress, threads=threads)
