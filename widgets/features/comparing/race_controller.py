"""The rivals of a session's run, shared by the panels that show them."""

import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import QObject, Signal

from simulator.analysis.rivals.race import Race, Standing, Variant
from simulator.base.errors import Cancelled
from simulator.run import Run
from simulator.training.snapshot import Snapshot
from widgets.controls.theme import theme
from widgets.plots.legend import Key
from widgets.session.jobs import Job
from widgets.session.session import Session

FRAME_SECONDS = 0.025  # that a frame waits for the rivals
STYLES = ("solid", "dashed", "dotted")


@dataclass(frozen=True, slots=True, eq=False)
class Lineup:
    """Every rival's standing at one snapshot of the leading run."""

    standings: tuple[Standing, ...] = ()
    leader: Snapshot | None = None
    behind: bool = False  # the rivals have not yet reached the snapshot that was asked for


def style_of(place: int) -> str:
    """The line style of the rival at a place, so that colour is not all that tells them apart."""
    return STYLES[place % len(STYLES)]


def key_of(place: int, standing: Standing, style: str, reading: str = "") -> Key:
    """A rival's legend key: its label, then any `reading` of a metric, then its status."""
    remarks = ", ".join(filter(None, (reading, standing.status)))
    return Key(standing.label + (f": {remarks}" if remarks else ""), theme.series_colour(place), style)


class RaceController(QObject):
    """Keeps a race in step with the session's run.

    Rivals move to each frame's snapshot while the frame is prepared. When that would take too long, the
    trainer's thread does it, so the run waits and all keep one clock.
    """

    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self.race: Race | None = None
        self._lock = threading.Lock()  # held by the thread that is moving the race
        self._last: tuple[Race | None, Lineup] = (None, Lineup())
        self._catching_up: Job | None = None
        session.opened.connect(self.stop)
        session.jobs.polled.connect(self._after_catching_up)

    def start(self, variants: Sequence[Variant]) -> None:
        self._replace(Race(variants))

    def play(self, variants: Sequence[Variant]) -> None:
        """Start rivals and run from the beginning. The run's own timeline is kept."""
        self.start(variants)
        self._session.seek(0)
        self._session.play()

    def stop(self) -> None:
        if self.race:
            self._replace(None)

    def _replace(self, race: Race | None) -> None:
        if self._catching_up:
            self._catching_up.cancel()
        self.race = race
        self._catching_up = None
        self._last = (None, Lineup())
        self.changed.emit()

    def lineup(self, leader: Snapshot) -> Lineup:
        """The rivals at a snapshot or, if they cannot get there in time, where they last were.

        It runs on the frame thread. Pass the result to `keep_up` when it is drawn.
        """
        race = self.race
        last_race, last = self._last
        deadline = time.perf_counter() + FRAME_SECONDS
        if race is None:
            return Lineup()
        last = last if last_race is race else Lineup()
        if last.leader is leader:
            return last

        def stop_at_deadline(share: float) -> None:
            if time.perf_counter() > deadline:
                raise Cancelled

        if self._lock.acquire(blocking=False):
            try:
                lineup = Lineup(race.follow(leader, stop_at_deadline), leader)
                self._last = race, lineup
                return lineup
            except Cancelled:
                pass
            finally:
                self._lock.release()
        # An older lineup may stand in, unless it would show held-out scores that are now sealed.
        shown = last.leader and last.leader.sealed == leader.sealed
        return Lineup(last.standings, last.leader, behind=True) if shown else Lineup(behind=True)

    def keep_up(self, lineup: Lineup) -> None:
        """Have the trainer's thread bring the rivals up to the run, if they are behind."""
        if lineup.behind and self.race and not self._catching_up:
            race = self.race

            def catch_up(run: Run) -> None:
                with self._lock:
                    leader = run.snapshot(shared=True)
                    self._last = race, Lineup(race.follow(leader, self._session.progress), leader)

            self._catching_up = self._session.send(catch_up, title="Running the rivals")

    def _after_catching_up(self) -> None:
        if (job := self._catching_up) and job.finished:
            self._catching_up = None
            if job.cancelled or job.error:
                self.stop()
            else:
                self.changed.emit()

    def adopt(self, place: int, label: str) -> None:
        """Make a rival the window's run, which undo takes back."""
        race = self.race

        def swap(run: Run) -> None:
            if race:
                with self._lock:
                    race.follow(run.snapshot(shared=True), self._session.progress)
                    run.adopt(race.run_of(place), f"Bring in {label}")

        self._session.pause()
        self._session.edit(swap)
