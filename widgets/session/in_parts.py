"""Long work that only the GUI thread may do, cut into parts so that the window answers between them."""

from collections.abc import Callable, Generator
from concurrent.futures import Future, wait
from typing import TypeVar

from PySide6.QtCore import QTimer

from widgets.session.jobs import Callback, Job, Jobs

T = TypeVar("T")
InParts = Generator[None, None, T]  # it yields after each part, and returns its result

PAUSE_MILLISECONDS = 3  # between parts
CHECK_SECONDS = 0.02  # between a waiting job's looks at whether it was cancelled


def all_at_once(parts: InParts[T]) -> T:
    """Do every part now, and return the result."""
    try:
        while True:
            next(parts)
    except StopIteration as end:
        result: T = end.value
        return result


def start_in_parts(jobs: Jobs, parts: InParts[T], then: Callable[[T], object], done: Callback) -> Job:
    """Start a job that does `parts` on the GUI thread, the first at once, and `then` the rest on its own."""
    outcome: Future[T] = Future()

    def work(job: Job) -> object:
        while not wait([outcome], CHECK_SECONDS).done:
            job.progress(0.0)
        return then(outcome.result())

    def do_next_part() -> None:
        if job.cancelled:
            parts.close()
            return
        try:
            next(parts)
        except StopIteration as end:
            outcome.set_result(end.value)
        except Exception as error:
            outcome.set_exception(error)
        else:
            QTimer.singleShot(PAUSE_MILLISECONDS, jobs, do_next_part)

    job = jobs.start(work, done)
    do_next_part()
    return job
