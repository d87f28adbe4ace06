"""Drawing figures of the window's run in another process, where they can have any size and theme."""

import contextlib
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from simulator.base.child_process import ChildProcess
from simulator.run import Run
from widgets.features.exporting.window_view import WindowView
from widgets.figure_style import FigureStyle
from widgets.figures import DRAW_SAVED_RUN, Film, Picture
from widgets.session.jobs import Job
from widgets.window.window import Window

_process = ChildProcess("Drawing")  # not the one of `widgets.figure`, since cancelling ends it


def report_progress(saved_run: Path, share: float) -> None:
    """In the drawing process, note how far a figure is. Its pipe carries only the answer."""
    saved_run.with_suffix(".progress").write_text(str(share))


class FigureJobs:
    """Draws one figure at a time of a window's run, which must stay as it is meanwhile."""

    def __init__(self, window: Window) -> None:
        self._window = window
        self._folder = TemporaryDirectory(prefix="backprop-studio-", ignore_cleanup_errors=True)
        self._saved = Path(self._folder.name) / "run.bprun"
        self._job: Job | None = None
        window.on_close.append(self._folder.cleanup)  # in case it closes first

    @property
    def busy(self) -> bool:
        return self._job in self._window.session.jobs.running

    @property
    def share(self) -> float:
        """How much of an animation has been drawn."""
        with contextlib.suppress(OSError, ValueError):  # not begun, or being written
            return float(self._saved.with_suffix(".progress").read_text())
        return 0.0

    def draw(
        self,
        subject: str,
        style: FigureStyle,
        film: Film | None,
        done: Callable[[Picture], object],
        failed: Callable[[str], object],
    ) -> None:
        """Start a figure of a panel, or of the "window", with what the user has chosen there."""
        session = self._window.session
        view = WindowView.of(self._window, subject)

        def work(run: Run, job: Job) -> Picture:
            if not self._saved.exists():
                run.save(self._saved, job.progress)
            picture: Picture = _process.call(
                DRAW_SAVED_RUN, self._saved, subject, style, film, view, progress=job.progress
            )
            return picture

        def start(run: Run) -> None:
            self._job = session.jobs.start(lambda job: work(run, job), done, failed=failed)

        self._job = session.send(Run.copy, start, failed=failed)

    def call(
        self,
        function: str,
        *arguments: object,
        done: Callable[[Any], object],
        failed: Callable[[str], object],
    ) -> None:
        """Start other work in the drawing process: "module:name", with arguments that pickle."""
        self._job = self._window.session.jobs.start(
            lambda job: _process.call(function, *arguments, progress=job.progress), done, failed=failed
        )

    def follow(self, job: Job) -> None:
        """Count another job as the figure's, so that it is waited for and cancelled like one."""
        self._job = job

    def close(self) -> None:
        """Give up any figure that is being drawn, and remove the copy of the run."""
        if self._job:
            self._job.cancel()
        self._folder.cleanup()
