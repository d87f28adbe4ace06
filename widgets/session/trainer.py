"""The one thread that owns the live run."""

import math
import threading
import time
from collections import deque
from dataclasses import dataclass

from PySide6.QtCore import QThread, Signal

from simulator.engine.blas import one_blas_thread
from simulator.run import Run
from simulator.training.compiled_loop import NEVER
from simulator.training.cursor import INSIDE_UPDATE, Grain
from simulator.training.snapshot import Snapshot
from widgets.session.jobs import Job, explain
from widgets.session.scorekeeper import Scorekeeper

SLICE_SECONDS = 0.004  # of training between looks at the commands
MOST_LAG_SECONDS = 0.25  # the most that training catches up on, after falling behind its pace
REPORT_RETRY_SECONDS = 0.004  # between checks on whether the window is ready for a report


@dataclass(frozen=True, slots=True)
class Pace:
    """How Play goes: the size of a step, and how many it takes a second."""

    grain: Grain = "epoch"
    rate: float = 60.0  # steps a second; infinite for full speed


@dataclass(frozen=True, slots=True)
class TrainerReport:
    """The trainer's latest state, left for the GUI thread to take."""

    snapshot: Snapshot
    playing: bool
    generation: int  # the commands carried out so far


class Trainer(QThread):
    """The thread that owns the live run. It performs commands in order, and trains between them.

    Commands are jobs, performed with the trainer itself as their argument.
    """

    reported = Signal()  # not again until the report has been taken
    failed = Signal(str)

    def __init__(self) -> None:
        super().__init__()  # no parent: being destroyed with one, while running, would abort
        self.live: Run | None = None
        self.current: Job | None = None  # the command being performed
        self.sent = 0  # the number of commands so far
        self._pace: Pace | None = None  # None while paused
        self._due = 0.0  # when the next step is
        self._commands: deque[tuple[int, str, Job]] = deque()  # each with its generation and key
        self._generation = 0
        self._scorekeeper = Scorekeeper()
        self._report: TrainerReport | None = None
        self._wake = threading.Condition()
        self._closing = False

    # For the GUI thread

    def send(self, job: Job, key: str = "") -> None:
        """Queue a command. One with a key replaces the last, if that has the same key and has not begun."""
        with self._wake:
            if key and self._commands and self._commands[-1][1] == key:
                self._commands.pop()[2].skip()
            self.sent += 1
            self._commands.append((self.sent, key, job))
            self._wake.notify()

    def take(self) -> TrainerReport | None:
        """Remove and return the latest report, if there is a new one."""
        with self._wake:
            report, self._report = self._report, None
        return report

    def shut_down(self) -> None:
        with self._wake:
            self._closing = True
            self._wake.notify()
        self.wait()

    # For commands

    def replace_run(self, run: Run, label: str) -> Snapshot:
        """Make a run the live one, and return its snapshot. `label` names the undo for this."""
        if self.live is None:
            self.live = run
        else:
            self.live.replace_with(run, label)
        return self.live.snapshot(shared=True)

    def set_pace(self, pace: Pace | None) -> None:
        """Play at a pace, starting now, or pause with None."""
        self._pace = pace
        self._due = time.perf_counter()

    def retime(self, pace: Pace) -> None:
        """Change the pace if it is playing, without taking an extra step."""
        if self._pace:
            self._pace = pace
            self._due = min(self._due, time.perf_counter() + 1 / pace.rate)

    # The thread itself

    def run(self) -> None:
        # Held throughout, since the panels' NumPy would otherwise start threads that spin against this one.
        with one_blas_thread:
            self._serve()

    def _serve(self) -> None:
        unreported = False  # whether it has trained since the last report
        while True:
            with self._wake:
                if not (self._commands or self._closing):
                    wait = max(0.0, self._due - time.perf_counter()) if self._pace else None
                    if self._scorekeeper.busy and wait is None:
                        wait = REPORT_RETRY_SECONDS
                    self._wake.wait(min(wait, REPORT_RETRY_SECONDS) if unreported and wait else wait)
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
                unreported |= self._scorekeeper.has_news()
                # While playing, a snapshot is made only when the window is ready for one.
                if command or (unreported and (self._report is None or not self._pace)):
                    self._publish()
                    unreported = False
            except Exception as error:
                self._pace = None
                unreported = False
                self.failed.emit(explain(error))

    def _play(self, run: Run, pace: Pace) -> None:
        """Take the steps that are due, for one slice of time at most, and pause at a stop or the end."""
        now = time.perf_counter()
        count = run.model.last_epoch
        last = count if run.epoch < count else NEVER  # the epoch to pause at; past the end there is none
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
        """Leave a report for the GUI thread, in place of any that it has not taken."""
        if self.live:
            playing_fast = self._pace is not None and self._pace.grain not in INSIDE_UPDATE
            latest = self.live.snapshot(shared=True)
            snapshot = self._scorekeeper.for_the_window(latest, playing_fast=playing_fast)
            report = TrainerReport(snapshot, self._pace is not None, self._generation)
            with self._wake:
                waiting, self._report = self._report, report
            if waiting is None:
                self.reported.emit()
