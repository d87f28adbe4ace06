"""The one thread that owns the live run."""

import math
import threading
import time
from collections import deque
from dataclasses import dataclass

from PySide6.QtCore import QThread, Signal

from simulator.run import Run
from simulator.training.compiled_loop import NEVER
from simulator.training.cursor import Grain
from simulator.training.snapshot import Snapshot
from widgets.session.jobs import Job, explain

SLICE_SECONDS = 0.004  # of training between looks at the commands
MOST_LAG_SECONDS = 0.25  # a pace that cannot be kept builds up no more debt than this


@dataclass(frozen=True, slots=True)
class Pace:
    grain: Grain = "epoch"
    rate: float = 60.0  # steps a second; infinite for full speed


@dataclass(frozen=True, slots=True)
class Report:
    snapshot: Snapshot
    playing: bool
    generation: int  # the commands carried out so far


class Trainer(QThread):
    """Commands are jobs, performed with the trainer itself as their argument."""

    reported = Signal()  # not again until the report has been taken
    failed = Signal(str)

    def __init__(self) -> None:
        super().__init__()  # no parent: being destroyed with one, while running, would abort
        self.live: Run | None = None
        self.current: Job | None = None
        self.sent = 0
        self._pace: Pace | None = None  # None while paused
        self._due = 0.0  # when the next step is
        self._commands: deque[tuple[int, str, Job]] = deque()
        self._generation = 0
        self._report: Report | None = None
        self._wake = threading.Condition()
        self._closing = False

    # For the GUI thread

    def send(self, job: Job, key: str = "") -> None:
        """A command with a key replaces the last one if that has the same key and has not begun."""
        with self._wake:
            if key and self._commands and self._commands[-1][1] == key:
                replaced = self._commands.pop()[2]
                replaced.cancelled = replaced.finished = True
            self.sent += 1
            self._commands.append((self.sent, key, job))
            self._wake.notify()

    def take(self) -> Report | None:
        with self._wake:
            report, self._report = self._report, None
        return report

    def shut_down(self) -> None:
        with self._wake:
            self._closing = True
            self._wake.notify()
        self.wait()

    # For commands

    def set_pace(self, pace: Pace | None) -> None:
        self._pace, self._due = pace, time.perf_counter()

    def retime(self, pace: Pace) -> None:
        if self._pace:
            self._pace, self._due = pace, min(self._due, time.perf_counter() + 1 / pace.rate)

    def run(self) -> None:
        unreported = False
        while True:
            with self._wake:
                if not (self._commands or self._closing):
                    wait = max(0.0, self._due - time.perf_counter()) if self._pace else None
                    self._wake.wait(min(wait, 0.004) if unreported and wait else wait)
                if self._closing:
                    return
                command = self._commands.popleft() if self._commands else None
            try:
                if command:
                    self._generation, _, self.current = command
                    self.current.perform(self)
                    self.current = None
                elif self.live and self._pace and time.perf_counter() >= self._due:
                    before = (self.live.update, self.live.cursor)
                    self._play(self.live, self._pace)
                    # One update of a large model outlasts many slices, which leave nothing new to show.
                    unreported |= (self.live.update, self.live.cursor) != before or not self._pace
                # While playing, a snapshot is made only when the window is ready for one.
                if command or (unreported and (self._report is None or not self._pace)):
                    self._publish()
                    unreported = False
            except Exception as error:
                self._pace, unreported = None, False
                self.failed.emit(explain(error))

    def _play(self, run: Run, pace: Pace) -> None:
        now, count = time.perf_counter(), int(run.model.settings.training.epochs)
        last = count if run.epoch < count else NEVER  # Play after the end goes on without one
        if math.isinf(pace.rate):
            run.advance(epoch=last, seconds=SLICE_SECONDS)
        else:
            self._due = max(self._due, now - MOST_LAG_SECONDS)
            owed = 1 + int((now - self._due) * pace.rate)
            update, epoch, cursor = run.update, run.epoch, run.cursor
            if pace.grain == "epoch":
                run.advance(epoch=min(last, epoch + owed), seconds=SLICE_SECONDS)
            elif pace.grain == "batch":
                run.advance(update + owed, last, SLICE_SECONDS)
            else:
                run.step(pace.grain, seconds=SLICE_SECONDS)
            stepped = int((run.update, run.cursor) != (update, cursor))
            taken = {"epoch": run.epoch - epoch, "batch": run.update - update}.get(pace.grain, stepped)
            self._due += taken / pace.rate
        if run.stop or run.epoch >= last:
            self._pace = None

    def _publish(self) -> None:
        if self.live:
            report = Report(self.live.snapshot(), self._pace is not None, self._generation)
            with self._wake:
                waiting, self._report = self._report, report
            if waiting is None:
                self.reported.emit()
