"""Work of which only the latest matters."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QObject, Signal

from simulator.run import Run
from widgets.session.jobs import Callback, Job
from widgets.session.session import Session


class LatestJob(QObject):
    """One job at a time: starting another cancels the last, whose callbacks then never run."""

    interrupted = Signal()  # the user cancelled it, from the timeline bar

    def __init__(self, session: Session, owner: QObject) -> None:
        super().__init__(owner)
        self._session = session
        self._job: Job | None = None
        session.jobs.polled.connect(self._notice_cancel)

    @property
    def running(self) -> bool:
        """Whether the job is under way. It is already false in the callback that ends it."""
        return self._job in self._session.jobs.running

    @property
    def share(self) -> float:
        return self._job.share if self._job else 1.0

    def start(
        self,
        work: Callable[[Job], Any],
        done: Callback = None,
        *,
        title: str = "",
        partial: Callback = None,
        failed: Callback = None,
    ) -> None:
        """Run work on a thread of its own, as `Jobs.start` does."""
        self.cancel()
        self._job = self._session.jobs.start(work, done, title=title, partial=partial, failed=failed)

    def send(self, command: Callable[[Run], Any], done: Callback = None, *, failed: Callback = None) -> None:
        """Run a command on the trainer's thread, as `Session.send` does."""
        self.cancel()
        self._job = self._session.send(command, done, failed=failed)

    def cancel(self) -> None:
        if self._job:
            self._job.cancel()
        self._job = None

    def _notice_cancel(self) -> None:
        if self._job and self._job.cancelled:
            self._job = None
            self.interrupted.emit()
