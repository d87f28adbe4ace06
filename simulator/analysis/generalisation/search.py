"""Many fits on all cores: each candidate, on each trial. Cross-validation and sweeps are both this."""

import math
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from simulator.analysis.generalisation.candidates import Candidate, Changes, candidate, check_count
from simulator.analysis.generalisation.fits import Criterion, Fit, Trial, criterion_for, fit, trial_model
from simulator.base.arrays import Floats
from simulator.base.errors import Cancelled, Progress, StudioError, ignore_progress
from simulator.base.schema import plain
from simulator.model.model import Model
from simulator.run import Run
from simulator.settings.experiment import Experiment

WATCH_SECONDS = 0.15  # between reports to `watch`, each of which takes time from the fits
KEPT_VALUES_BYTES = 256 * 2**20  # a search whose weights need more drops those of finished fits


def whole_model(experiment: Experiment | Model, progress: Progress = ignore_progress) -> Model:
    """The model to search from, with its held-out rows, since a search must know which to avoid."""
    if isinstance(experiment, Model):
        model = experiment.with_held_out()
    else:
        model = Model.build(experiment, progress=progress)
    if model.architecture is None:
        raise StudioError("This experiment has no network to score, only a competitive layer.")
    return model


def candidates_of(
    base: Model, given: Sequence[Changes | Experiment], progress: Progress = ignore_progress
) -> tuple[Candidate, ...]:
    check_count(len(given))
    made = []
    for each in given:
        progress(0.0)
        made.append(candidate(base, each))
    return tuple(made)


def _rows_vary(base: Model, candidates: Sequence[Candidate]) -> bool:
    return any(each.model.settings.data.train_rows != base.settings.data.train_rows for each in candidates)


def pool_of(base: Model, candidates: Sequence[Candidate]) -> Model:
    """The model whose training rows the trials are drawn from. It is the same for every candidate."""
    if _rows_vary(base, candidates):
        return base.rebuilt(base.experiment.changed({"data.train_rows": "all"}))
    return base


@dataclass(frozen=True, eq=False, repr=False)
class Search:
    """The plan of a search, every candidate on every trial, with as many of its fits as have begun."""

    base: Model
    grid: dict[str, list[Any]]  # empty where the candidates form none
    candidates: tuple[Candidate, ...]
    trials: tuple[Trial, ...]
    begun: tuple[Fit | None, ...] = ()  # candidate by candidate

    @property
    def fit_count(self) -> int:
        return len(self.candidates) * len(self.trials)

    @cached_property
    def criterion(self) -> Criterion:
        return criterion_for([each.model for each in self.candidates])

    @property
    def measure(self) -> str:
        """What the scores are, in words, such as "validation cross-entropy"."""
        return f"{'training' if self.trials[0].rows is None else 'validation'} {self.criterion.name}"

    def fits(self, index: int) -> Sequence[Fit | None]:
        """One candidate's fits, trial by trial."""
        count = len(self.trials)
        return self.begun[index * count : (index + 1) * count] or [None] * count

    def finished_fits(self, index: int) -> list[Fit]:
        return [each for each in self.fits(index) if each and each.finished]

    @cached_property
    def scores(self) -> Floats:
        """The (candidates, trials) scores: NaN until a fit has finished, and infinite where it diverged."""
        scores = [each.score if each and each.finished else math.nan for each in self.begun]
        return np.array(scores or [math.nan] * self.fit_count).reshape(len(self.candidates), -1)

    @property
    def finished_count(self) -> int:
        return int(np.count_nonzero(~np.isnan(self.scores)))

    @property
    def finished(self) -> bool:
        return self.finished_count == self.fit_count

    def divergence(self, index: int) -> str:
        """Why a candidate diverged, if any of its fits did."""
        return next((each.divergence for each in self.finished_fits(index) if each.divergence), "")

    def typical(self, index: int) -> float:
        """The score that ranks a candidate."""
        raise NotImplementedError

    @cached_property
    def winner(self) -> int | None:
        """The index of the best candidate. A tie goes to the first.

        None until every fit has finished, and where every candidate diverged.
        """
        finite = np.flatnonzero(np.isfinite(self.scores).all(axis=1)).tolist() if self.finished else []
        return min(finite, key=self.typical, default=None)

    @property
    def best(self) -> dict[str, Any] | None:
        """The winner's changes."""
        return None if self.winner is None else dict(self.candidates[self.winner].changes)

    # As a table

    def statistics(self, index: int) -> dict[str, Any]:
        """The columns that sum up one candidate's fits."""
        raise NotImplementedError

    def __iter__(self) -> Iterator[dict[str, Any]]:
        """A row for each candidate, as `pandas.DataFrame` takes them: settings, statistics, then scores."""
        keys = dict.fromkeys(key for each in self.candidates for key in each.changes)
        for index, each in enumerate(self.candidates):
            settings = {key: plain(each.changes.get(key, each.model.experiment.value(key))) for key in keys}
            yield {
                **{key: _hashable(value) for key, value in settings.items()},
                "measure": self.measure,
                **self.statistics(index),
                "diverged": sum(bool(finished.divergence) for finished in self.finished_fits(index)),
                "best": index == self.winner,
                **dict(zip((trial.name for trial in self.trials), self.scores[index].tolist(), strict=True)),
            }

    def __repr__(self) -> str:
        return (
            f"<{type(self).__name__}: {self.finished_count:,} of {self.fit_count:,} fits, best {self.best}>"
        )

    # Training

    @cached_property
    def rows_vary(self) -> bool:
        """Whether the candidates differ in how many rows they train on."""
        return _rows_vary(self.base, self.candidates)

    @cached_property
    def pool(self) -> Model:
        return pool_of(self.base, self.candidates)

    def model_of(self, index: int, trial: int) -> Model:
        return trial_model(self.candidates[index].model, self.trials[trial], self.rows_vary)

    def replay(self, index: int, trial: int, progress: Progress = ignore_progress) -> Run:
        """One fit as a sealed run with its whole timeline. Training again gives the very same weights."""
        return _trained(self.model_of(index, trial), progress)

    def train_chosen(self, progress: Progress = ignore_progress) -> Run:
        """The winner, trained on all training rows and still sealed. Early stopping keeps its own rows."""
        if self.winner is None:
            raise StudioError(
                "Every candidate diverged, so none can be chosen. Try a smaller learning rate."
                if self.finished
                else "No model is chosen until every fit has finished."
            )
        model = self.candidates[self.winner].model
        if not model.stops_early:
            added = [point.model_copy(update={"validation": False}) for point in model.experiment.data.added]
            changes = {"data.validation": None, "data.validation_rows": None, "data.added": added}
            model = model.rebuilt(model.experiment.changed(changes))
        return _trained(model, progress)

    def completed(
        self,
        progress: Progress = ignore_progress,
        watch: Callable[[Self], object] | None = None,
        threads: int | None = None,
    ) -> Self:
        """Run every fit. `watch` is given the search so far. It and `progress` run on this thread."""
        fits: list[Fit | None] = [None] * self.fit_count
        waiting = iter(range(self.fit_count))
        queue_lock = threading.Lock()
        abandoned = threading.Event()
        values_bytes = 8 * len(self.trials) * sum(each.model.network.value_count for each in self.candidates)

        def check_cancelled(share: float) -> None:
            if abandoned.is_set():
                raise Cancelled

        def work() -> None:
            while not abandoned.is_set():
                with queue_lock:
                    place = next(waiting, None)
                if place is None:
                    return
                index, trial = divmod(place, len(self.trials))
                for so_far in fit(
                    self.model_of(index, trial), self.trials[trial], self.criterion, check_cancelled
                ):
                    fits[place] = so_far
                if values_bytes > KEPT_VALUES_BYTES:
                    fits[place] = replace(so_far, values=None)

        count = min(self.fit_count, _cores() if threads is None else threads)
        if count < 1:
            raise StudioError(f"threads cannot be {threads}. It must be at least 1.")
        with ThreadPoolExecutor(count, "fit") as pool:
            try:
                workers = {pool.submit(work) for _ in range(count)}
                while workers:
                    ended, workers = wait(workers, WATCH_SECONDS, FIRST_EXCEPTION)
                    for each in ended:
                        each.result()
                    progress(sum(each.share for each in fits if each) / len(fits))
                    if watch:
                        watch(replace(self, begun=tuple(fits)))
            finally:
                abandoned.set()
        return replace(self, begun=tuple(fits))


def _hashable(value: Any) -> Any:
    """Lists and dictionaries as tuples, so that a table can be grouped by a setting like `network.hidden`."""
    if isinstance(value, dict):  # such as a layer with settings of its own
        return tuple((key, _hashable(inner)) for key, inner in value.items())
    return tuple(map(_hashable, value)) if isinstance(value, list) else value


def _trained(model: Model, progress: Progress) -> Run:
    """A run of the model, trained to its end with its held-out rows sealed."""
    run = Run(model)
    if "held_out" in model.parts:
        run.seal.close()
    run.train(progress=progress)
    return run


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
