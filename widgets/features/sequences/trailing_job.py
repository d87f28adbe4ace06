"""Work that follows a playing run without holding up its frames."""

import time
from collections.abc import Callable
from typing import Any

from widgets.panel import Panel
from widgets.session.jobs import Job
from widgets.session.latest_job import LatestJob
from widgets.session.session import Session
from widgets.session.view_state import ViewState

_REST = 4  # while playing, it rests this many times as long as it worked


class TrailingJob:
    """Redoes a panel's slow work on a thread of its own, as the run moves on.

    While the run plays, work that has begun is finished, and moments in between are passed over.
    """

    def __init__(self, session: Session, panel: Panel) -> None:
        self._job = LatestJob(session, panel)
        self._begun: tuple[object, ...] = ()  # the values and the choices of the latest work
        self._choices: object = None
        self._rested = 0.0

    def follow(
        self,
        view_state: ViewState,
        choices: object,
        work: Callable[[Job], Any],
        done: Callable[[Any], object],
        failed: Callable[[str], object],
    ) -> None:
        """Call it with each drawing. A change of the user's `choices` is followed at once."""
        asked = (id(view_state.model.dataset), view_state.model.settings, view_state.snapshot.sealed, choices)
        begun = (asked, view_state.snapshot.values.tobytes())
        is_busy = self._job.running or time.monotonic() < self._rested
        if begun == self._begun or (view_state.playing_fast and is_busy and asked == self._choices):
            return
        self._begun, self._choices = begun, asked

        def timed(job: Job) -> Any:
            result = work(job)
            now = time.monotonic()
            self._rested = now + _REST * (now - job.began)
            return result

        self._job.start(timed, done, failed=failed)

    def cancel(self) -> None:
        self._job.cancel()
        self._begun = ()
        self._choices = None
