"""A real window to measure. Run under a display, such as xvfb-run -s "-screen 0 1440x900x24"."""

import time
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any, Self

from PySide6.QtCore import QEvent, QEventLoop, QObject, Qt, QTimer
from PySide6.QtWidgets import QApplication

from simulator import Experiment, Run
from simulator.lessons import course
from widgets import MainWindow


def wait(seconds: float) -> None:
    loop = QEventLoop()
    timer = QTimer(singleShot=True, timerType=Qt.TimerType.PreciseTimer)  # others are up to 5% off
    timer.timeout.connect(loop.quit)
    timer.start(round(1000 * seconds))
    loop.exec()


class _Stopwatch(QObject):
    """Adds up the time that objects spend on their events."""

    total = 0.0

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        began = time.perf_counter()
        watched.event(event)
        self.total += time.perf_counter() - began
        return True


class Screen:
    """The real window, with ways to time what it shows."""

    def __init__(self, run: Run | None = None, **sections: Any) -> None:
        self.application = QApplication.instance() or QApplication([])
        self.window = MainWindow(Run(Experiment.from_dict(sections)) if sections else run)
        self.session = self.window.session
        self.window.setGeometry(0, 0, 1440, 900)
        self.window.show()
        self.session.garbage_collector.freeze()  # as the application does
        self.settle()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.window.guards.clear()
        self.window.close()

    def settle(self) -> None:
        while not self.window.settled:
            wait(0.005)
        wait(0.05)

    def each_lesson(self) -> Iterator[str]:
        """Open each lesson of the course in turn, with no end to its training, and give its name."""
        self.window.guards.clear()
        for name in course.names():
            self.window.open(name)
            self.settle()
            self.session.change({"training.epochs": 10**9})
            self.settle()
            yield name
            self.session.pause()

    def frame_times(self, seconds: float) -> list[float]:
        """For each frame, the GUI thread's wall time: every panel's `draw`, then painting to the display."""
        stopwatch, frames = _Stopwatch(), []

        def lap() -> None:
            frames.append(stopwatch.total)
            stopwatch.total = 0.0

        for watched in (self.window, self.window.frames):
            watched.installEventFilter(stopwatch)
        self.session.shown.connect(lap)
        wait(seconds)
        self.session.shown.disconnect(lap)
        for watched in (self.window, self.window.frames):
            watched.removeEventFilter(stopwatch)
        return frames[2:]

    def longest_freeze(self, action: Callable[[], object]) -> float:
        """The longest that a 2 ms timer was kept waiting, until the action and its jobs were done."""
        beats, timer = [time.perf_counter()], QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer)
        timer.timeout.connect(lambda: beats.append(time.perf_counter()))
        timer.start()
        action()
        self.settle()
        timer.stop()
        return max(later - earlier for earlier, later in pairwise(beats))

    def latency(self, action: Callable[[], object], every_panel: bool = False) -> float:
        """From an action until the diagram and plots are painted or, a frame later, `every_panel`."""
        loop, began = QEventLoop(), time.perf_counter()

        def check() -> None:
            if self.session.caught_up and (self.window.frames.idle or not every_panel):
                loop.quit()

        self.session.shown.connect(check)
        action()
        loop.exec()
        self.session.shown.disconnect(check)
        while self.window.paint_delay.active:
            wait(0.001)
        self.application.sendPostedEvents()
        return time.perf_counter() - began
