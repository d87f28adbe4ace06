"""Work off the GUI thread, with progress and cancel. Results come back on the GUI thread."""

import logging
import threading
import time
from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal

from simulator.base.errors import Cancelled, StudioError
from simulator.base.folders import user_folder
from simulator.model.kernels import is_compiling

Callback = Callable[[Any], object] | None
_NOTHING = object()
log = logging.getLogger("backprop_studio")


def explain(error: BaseException) -> str:
    """The message for an error. One that is our fault also goes to the log."""
    if isinstance(error, StudioError):
        return str(error)
    log.error("Unexpected error", exc_info=error)
    return (
        f"Something went wrong ({type(error).__name__}: {error}). The run is paused and can still be saved. "
        f"The details are in {user_folder() / 'errors.log'}."
    )


class Job:
    """One piece of work, performed on another thread, with callbacks for the GUI thread.

    `done` gets the result, `partial` each published result so far, and `failed` an error's message.
    """

    def __init__(
        self, work: Callable[..., Any], title: str, done: Callback, partial: Callback, failed: Callback
    ) -> None:
        self.title = title
        self.share = 0.0  # of the work that is done, from 0 to 1
        self.began = time.monotonic()
        self.cancelled = False
        self.finished = False
        self.error: BaseException | None = None
        self._work = work
        self._done = done
        self._partial = partial
        self._failed = failed
        self._result: Any = None
        self._newest = self._delivered = _NOTHING

    @property
    def caption(self) -> str:
        """What to show beside its progress: its title or, while it must wait for that, the compilation."""
        return "Compiling the engine (first use only)" if is_compiling() else self.title

    def progress(self, share: float) -> None:
        """Record the share that is done, and raise `Cancelled` if the job was. Any thread may call it."""
        self.share = share
        if self.cancelled:
            raise Cancelled

    def publish(self, partial: object) -> None:
        """Offer a result so far. Only the newest reaches the `partial` callback."""
        self._newest = partial

    def cancel(self) -> None:
        """Ask the work to stop. No callback runs after this."""
        self.cancelled = True

    def skip(self) -> None:
        """End a job that will never be performed."""
        self.cancelled = self.finished = True

    def perform(self, argument: object) -> None:
        """Do the work on the calling thread, and keep its result or its error for `deliver`."""
        try:
            self.progress(0.0)
            self._result = self._work(argument)
        except Cancelled:
            self.cancel()
        except BaseException as error:  # a panic in a Rust library is no `Exception`
            self.error = error
        del self._work  # whoever keeps the job must not keep the snapshot that it worked on
        self.finished = True

    def deliver(self, finished: bool, otherwise: Callable[[str], object]) -> None:
        """Run the callbacks that are due, on the GUI thread. `otherwise` stands in for a missing `failed`."""
        newest = self._newest
        if newest is not self._delivered and self._partial and not self.cancelled:
            self._delivered = newest
            self._partial(newest)
        if finished and not self.cancelled:
            if self.error:
                (self._failed or otherwise)(explain(self.error))
            elif self._done:
                self._done(self._result)
        if finished:
            self._result = None  # it may be a whole run, and the job may be kept


class Jobs(QObject):
    """Starts jobs, and polls the running ones to deliver their results on the GUI thread."""

    failed = Signal(str)  # for jobs with no `failed` callback of their own
    polled = Signal()  # progress has moved, or a job has ended or been cancelled

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.running: list[Job] = []
        self._threads: list[threading.Thread] = []
        self._closed = False
        self._timer = QTimer(self, interval=25)
        self._timer.timeout.connect(self.poll)

    def start(
        self,
        work: Callable[[Job], Any],
        done: Callback = None,
        *,
        title: str = "",
        partial: Callback = None,
        failed: Callback = None,
    ) -> Job:
        """Run `work(job)` on a thread of its own. It must call `job.progress` often, and touch no widget.

        A job with a title shows in the timeline bar, with its progress and a cancel button.
        """
        job = self.watch(Job(work, title, done, partial, failed))
        self._threads = [thread for thread in self._threads if thread.is_alive()]
        self._threads.append(
            threading.Thread(target=job.perform, args=(job,), name=title or "job", daemon=True)
        )
        self._threads[-1].start()
        return job

    def watch(self, job: Job) -> Job:
        """Deliver the results of a job that some other thread performs."""
        if self._closed:
            job.cancel()
        else:
            self.running.append(job)
            if not self._timer.isActive():
                self._timer.start()
        return job

    def cancel_all(self) -> None:
        """Cancel every job, and any that is started later."""
        self._closed = True
        for job in self.running:
            job.cancel()

    def wait(self) -> None:
        for thread in self._threads:
            thread.join()

    def poll(self) -> None:
        """Deliver whatever is due, in the order that the jobs were started."""
        for job in list(self.running):
            if job in self.running:  # a callback may run an event loop, and so this method, itself
                finished = job.finished  # read once, since another thread sets it
                if finished:
                    self.running.remove(job)
                job.deliver(finished, self.failed.emit)
        if not self.running:
            self._timer.stop()
        self.polled.emit()
