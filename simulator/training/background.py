"""Training a large model on a thread of its own, so that Pause and Ctrl-C never wait for it.

A compiled call cannot be interrupted, and one update or one point of the curves can take many seconds. So a
copy of the run does that work, and the run takes over the result only if it still wants it.
"""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Generic, TypeVar

from simulator.model.model import Model

T = TypeVar("T")

SLOW_WORK = 400_000_000  # multiply-adds: about a twentieth of a second
WAIT_SECONDS = 0.005


def is_slow(model: Model, *, scores_every_epoch: bool) -> bool:
    """Whether an update, a point of the curves or the scoring after an epoch is too long to wait for."""
    network = model.network.row_work if model.architecture else 0
    distances = model.unit_count * (20 + 3 * model.preprocessing.base_inputs)
    update = model.batch_size * (3 * network + 8 * distances)
    scored = model.parts if scores_every_epoch else model.curve_parts
    return max(update, sum(map(len, scored.values())) * (network + distances)) > SLOW_WORK


class Background(Generic[T]):
    """Work that has begun on another thread. Dropping it leaves it to finish unheeded."""

    def __init__(self, work: Callable[[], T]) -> None:
        self._future: Future[T] = Future()
        threading.Thread(target=self._perform, args=(work,), name="slow update").start()

    def _perform(self, work: Callable[[], T]) -> None:
        try:
            self._future.set_result(work())
        except BaseException as error:
            self._future.set_exception(error)

    def finishes_soon(self, seconds: float = WAIT_SECONDS) -> bool:
        """Wait for a few milliseconds at most, and say whether it has finished."""
        return bool(wait([self._future], seconds).done)

    def result(self) -> T:
        return self._future.result()
