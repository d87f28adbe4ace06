"""An open window keeps a copy of its run. A copy that outlives its window is offered at the next launch.

Each window holds a lock beside its copy, and a lock whose process has gone can be taken.
"""

import secrets
import time
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from PySide6.QtCore import QLockFile, QObject, QTimer

from simulator.base.folders import user_folder
from simulator.run import Run
from widgets.features.files.document import Document
from widgets.features.files.origin import SaveFingerprint
from widgets.session.jobs import Job
from widgets.window.window import Window

EVERY_SECONDS = 5.0
PLAIN_TRAINING_SECONDS = 30.0  # between copies, when only training would be lost
MOST_SHARE = 0.03  # of the time goes to these copies
MOST_ABANDONED = 5


class Recovery(QObject):
    """Keeps this window's recovery copy up to date, and offers those that crashed windows left."""

    def __init__(self, window: Window, document: Document) -> None:
        super().__init__(window)
        self._window = window
        self._session = window.session
        self._document = document
        self._folder = user_folder() / "recovery"
        self._copy = self._folder / f"{secrets.token_hex(8)}.bprun"
        self._lock = _lock_of(self._copy)
        self._copied: SaveFingerprint | None = None
        self._jobs: list[Job] = []
        self._last_copy_time = time.monotonic()
        self._last_copy_seconds = 0.0
        self._failure_shown = False
        self.timer = QTimer(self, interval=round(1000 * EVERY_SECONDS))
        self.timer.timeout.connect(self._keep_copy)
        self.timer.start()
        window.on_close.append(self._close)
        # The session's queue runs this after the first run is made, and before the launch opens a file.
        self._session.send(lambda run: self._collect(), self._offer)

    # This window's copy

    def _keep_copy(self) -> None:
        """Write a new copy if the run has changed and one is due, or delete one that is not needed."""
        document = self._document
        fingerprint = document.fingerprint
        if any(job in self._session.jobs.running for job in self._jobs):
            return
        if not document.unsaved_work and document.origin.last_saved in (None, fingerprint):
            self._drop_copy()
            return
        interval = max(
            self._last_copy_seconds / MOST_SHARE, 0.0 if document.unsaved_work else PLAIN_TRAINING_SECONDS
        )
        if fingerprint == self._copied or time.monotonic() < self._last_copy_time + interval:
            return

        def start(run: Run) -> None:
            self._jobs.append(self._session.jobs.start(lambda job: self._write(run, job), failed=self._fail))

        self._copied = fingerprint
        self._jobs = [self._session.send(Run.copy, start)]

    def _write(self, run: Run, job: Job) -> None:
        began = time.thread_time()
        with suppress(OSError):  # saving says what is wrong
            self._folder.mkdir(parents=True, exist_ok=True)
        self._lock.tryLock(0)
        run.save(self._copy, job.progress, private=True)
        self._last_copy_time = time.monotonic()
        self._last_copy_seconds = time.thread_time() - began

    def _fail(self, message: str) -> None:
        self._copied = None
        if self._document.unsaved_work and not self._failure_shown:
            self._failure_shown = True
            self._session.show_error(f"No copy of your work can be kept in case of a crash. {message}")

    def _drop_copy(self) -> None:
        self._copied = None
        with suppress(OSError):
            self._copy.unlink()

    def _close(self) -> None:
        """Delete the copy, unless an exit that did not ask, such as Ctrl-C, leaves work to recover."""
        self.timer.stop()
        document = self._document
        discarded = (
            document.discarded and document.fingerprint and document.discarded.same_work(document.fingerprint)
        )
        if discarded or not document.unsaved_work:
            self._drop_copy()
        self._lock.unlock()

    # Copies that other windows left

    def abandoned(self) -> list[Path]:
        """The copies that other windows left, newest first. Each name begins with its time."""
        return sorted(self._folder.glob("left/*.bprun"), reverse=True)

    def _collect(self) -> Path | None:
        """Move abandoned copies to where no lock guards them, and return the newest."""
        found = []
        for owner in {each.name.lstrip(".").partition(".")[0] for each in self._folder.glob("*.*")}:
            copy = self._folder / f"{owner}.bprun"
            if copy != self._copy and (lock := _lock_of(copy)).tryLock(0):
                with suppress(OSError):
                    for draft in self._folder.glob(f".{copy.name}.*"):
                        draft.unlink()
                    stamp = datetime.fromtimestamp(copy.stat().st_mtime)
                    (self._folder / "left").mkdir(exist_ok=True)
                    found.append(
                        copy.replace(self._folder / "left" / f"{stamp:%Y-%m-%d %H.%M.%S} {copy.name}")
                    )
                lock.unlock()
        for old in set(self.abandoned()[MOST_ABANDONED:]).difference(found):
            with suppress(OSError):
                old.unlink()
        return max(found, default=None)

    def _offer(self, copy: Path | None) -> None:
        if copy:
            self._session.notify(
                f"Backprop Studio did not close properly. The run of {time_of(copy)} was kept: "
                "it is also under File ▸ Recover.",
                ("Recover it", lambda: self.recover(copy)),
            )

    def recover(self, copy: Path) -> None:
        if self._window.may_discard():
            self._session.open(lambda progress: Run.open(copy), "Recovering", self._document.mark_recovered)


def time_of(copy: Path) -> str:
    """When an abandoned copy was made, such as "2024-01-31 14:05", from its name."""
    return copy.name[:16].replace(".", ":")


def _lock_of(copy: Path) -> QLockFile:
    lock = QLockFile(str(copy.with_suffix(".lock")))
    lock.setStaleLockTime(0)  # age alone never frees it
    return lock
