"""Keeping the window from waiting while a costly network is scored on every row."""

from dataclasses import replace
from functools import partial

import numpy as np

from simulator.model.transfer import metrics_with_earlier
from simulator.training.background import Background
from simulator.training.snapshot import Snapshot

FRAME_WORK = 300_000_000  # multiply-adds of scoring that one frame of fast play can wait for


class Scorekeeper:
    """Has a costly snapshot show rough metrics at first, and finds the exact ones once training is still."""

    def __init__(self) -> None:
        self._scored: Snapshot | None = None  # the one whose values are being scored, or last were
        self._scoring: Background[dict[str, float]] | None = None
        self._metrics: dict[str, float] | None = None

    @property
    def busy(self) -> bool:
        return self._scoring is not None

    def for_the_window(self, snapshot: Snapshot, *, playing_fast: bool) -> Snapshot:
        """The snapshot with exact metrics if they are known or quick to find, and else with rough ones."""
        if not self.busy and not self._has_scored(snapshot):
            self._scored = self._metrics = None
        if snapshot.scoring_work <= FRAME_WORK:
            return snapshot
        if self._scored is None and not playing_fast:
            self._scored = snapshot
            self._scoring = Background(partial(metrics_with_earlier, snapshot.model, snapshot.values))
        known = self._metrics if self._has_scored(snapshot) else None
        return replace(snapshot, scoring_budget=FRAME_WORK, known_metrics=known)

    def has_news(self) -> bool:
        """Whether scoring has just finished, so that a new snapshot would show more."""
        if self._scoring is None or not self._scoring.finishes_soon(0):
            return False
        finished, self._scoring = self._scoring, None
        self._metrics = finished.result()
        return True

    def _has_scored(self, snapshot: Snapshot) -> bool:
        scored = self._scored
        return bool(
            scored and scored.model is snapshot.model and np.array_equal(scored.values, snapshot.values)
        )
