"""A run's timeline as a GIF. The window seeks to each frame's update, and is captured there."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtGui import QImage

from simulator.base.errors import Progress, StudioError, ignore_progress
from simulator.run import Run
from simulator.storage.atomic import replacing
from simulator.training.snapshot import Snapshot
from widgets.features.exporting.capture import WidgetCapture, to_pillow
from widgets.window.window import Window

FRAMES = 60
FRAME_MILLISECONDS = 100
LAST_FRAME_MILLISECONDS = 2_000


def frame_updates(end: int, frames: int) -> list[int]:
    """The update that each frame shows: closer together at the start, where learning is quickest."""
    if not end:
        raise StudioError("There is nothing to animate yet: train first.")
    count = min(frames, end + 1)
    return [at + round((end - count + 1) * (at / (count - 1)) ** 2) for at in range(count)]


def once_drawn(window: Window, owner: QObject, then: Callable[[], object]) -> None:
    """Call `then` when the panels show the effect of every command so far, unless `owner` has gone.

    It also waits for the jobs that panels start meanwhile, but not for earlier ones, which may be long.
    """
    session, since = window.session, time.monotonic()

    def check() -> None:
        if session.closed:
            return
        working = any(job.began >= since for job in session.jobs.running)
        if session.playing or (session.caught_up and window.frames.idle and not working):
            QTimer.singleShot(0, owner, then)  # layouts come first
        else:
            QTimer.singleShot(5, owner, check)

    QTimer.singleShot(0, owner, check)


class Recording(QObject):
    """Captures a panel at a series of updates, starting at once. Afterwards the run is back where it was."""

    progressed = Signal(float)
    finished = Signal(object)  # the frames

    def __init__(self, window: Window, panel: str, snapshot: Snapshot, frames: int = FRAMES) -> None:
        self._updates = frame_updates(snapshot.end, frames)
        super().__init__(window)
        self._window = window
        self._capture = WidgetCapture(window, panel)
        self._images: list[QImage] = []
        self._before: list[Run] = []  # holds one copy of the run, once the trainer has made it
        self._stopped = False
        window.session.move(lambda run: self._before.append(run.copy()))
        self._seek_next_frame()

    def stop(self) -> None:
        """End the recording, finished or not, and put the run back. Safe to call again."""

        def go_back(run: Run) -> None:
            run.return_to(self._before.pop(), self._window.session.progress)

        if not self._stopped:
            self._stopped = True
            self._window.session.move(go_back)
            self.deleteLater()

    def _seek_next_frame(self) -> None:
        self._window.session.seek(self._updates[len(self._images)])
        once_drawn(self._window, self, self._capture_frame)

    def _capture_frame(self) -> None:
        if self._stopped:
            return
        self._images.append(self._capture.as_shown())
        self.progressed.emit(len(self._images) / len(self._updates))
        if len(self._images) < len(self._updates):
            self._seek_next_frame()
        else:
            self.stop()
            self.finished.emit(self._images)


def write_gif(images: Sequence[QImage], path: Path, progress: Progress = ignore_progress) -> None:
    """Write frames as a GIF that loops. Any thread may call it."""
    from PIL.Image import Dither, Image, Quantize  # here, for a quick launch

    frames: list[Image] = []
    for image in images:
        progress(len(frames) / len(images))
        frame = to_pillow(image).resize((images[0].width(), images[0].height()))
        frames.append(frame.quantize(255, Quantize.MEDIANCUT, dither=Dither.NONE))
    durations = [*[FRAME_MILLISECONDS] * (len(frames) - 1), LAST_FRAME_MILLISECONDS]
    with replacing(path) as file:
        frames[0].save(file, "GIF", save_all=True, append_images=frames[1:], duration=durations, loop=0)
