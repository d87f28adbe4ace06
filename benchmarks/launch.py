"""From the command to a usable window, with and without compiled kernels, and the memory that it takes."""

import compileall
import gc
import math
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

from benchmarks.figures import Figure

FULL_SPEED_SECONDS = float(os.environ.get("FULL_SPEED_SECONDS", 20))


def _be_the_program() -> None:
    """Launch as `main.py` does, and print what happens when."""
    import main

    def report() -> None:
        print(_peak_megabytes(), flush=True)

    def watch(window: Any) -> None:
        from PySide6.QtCore import QTimer

        beats = [time.time()]
        timer = QTimer(window, interval=2)
        timer.timeout.connect(lambda: beats.append(time.time()))

        def ready() -> None:
            timer.stop()
            longest = max(later - earlier for earlier, later in pairwise(beats[1:]))
            print(beats[1], time.time(), longest, flush=True)
            window.session.change({"training.epochs": 10**12})
            window.session.set_pace(rate=math.inf)
            window.session.play()
            QTimer.singleShot(round(500 * seconds), report)
            QTimer.singleShot(
                round(1000 * seconds), lambda: (report(), window.guards.clear(), window.close())
            )

        def first_frame() -> None:
            window.session.shown.disconnect(first_frame)
            QTimer.singleShot(1, ready)

        window.session.shown.connect(first_frame)
        timer.start()

    seconds = float(sys.argv.pop())
    freeze = gc.freeze

    def find_the_window() -> None:
        """The application freezes its objects just after it shows the window, with all imported as usual."""
        freeze()
        if widgets := sys.modules.get("PySide6.QtWidgets"):
            gc.freeze = freeze
            watch(next(each for each in widgets.QApplication.topLevelWidgets() if hasattr(each, "session")))

    gc.freeze = find_the_window
    main.main()


def _launch(seconds: float = 0, **variables: str) -> list[float]:
    began, command = time.time(), [sys.executable, "-m", "benchmarks.launch", str(seconds)]
    printed = subprocess.run(command, env=os.environ | variables, check=True, stdout=subprocess.PIPE).stdout
    shown, ready, *rest = map(float, printed.split())
    return [shown - began, ready - began, *rest]


def _peak_megabytes() -> float:
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 1024)


def _use_the_largest_network() -> float:
    """Switch the first experiment to 16 × 512, and train, pause, step and seek. Returns the peak memory."""
    from benchmarks.screen import Screen, wait

    with Screen() as screen:
        session = screen.session
        session.change({"network.hidden": [512] * 16, "training.optimizer": "adam"})
        session.set_pace(rate=math.inf)
        screen.settle()
        for _ in range(2):
            session.play()
            wait(FULL_SPEED_SECONDS / 4)
            session.pause()
            screen.settle()
            session.set_step_grain("phase")
            for move in (*[session.step] * 5, lambda: session.seek(screen.window.shown_update // 2)):
                move()
                screen.settle()
    return _peak_megabytes()


def _train_on_an_array() -> float:
    """Begin to train on as many pictures as MNIST has, given from Python. Returns the peak memory."""
    import numpy as np

    from simulator import Experiment, Run

    random = np.random.default_rng(0)
    pictures = random.integers(256, size=(60_000, 28, 28), dtype=np.uint8)
    Run(Experiment.from_dict({"data": {"x": pictures, "y": random.integers(10, size=60_000)}})).seek(10)
    return _peak_megabytes()


def _in_a_new_process(work: Callable[[], float]) -> float:
    """A process's peak memory never falls, so each is measured in its own."""
    program = f"from benchmarks.launch import {work.__name__} as work; print(work())"
    return float(subprocess.run([sys.executable, "-c", program], check=True, stdout=subprocess.PIPE).stdout)


def measure() -> Iterator[Figure]:
    for package in ("simulator", "widgets"):  # as installing does
        compileall.compile_dir(Path(__file__).parent.parent / package, quiet=1)
    with tempfile.TemporaryDirectory() as empty:
        shown, ready, freeze, *_ = _launch(BACKPROP_STUDIO_CACHE=empty)
    yield Figure(
        "Very first launch, to ready to train",
        ready,
        "s",
        note=f"progress shows from {shown:.1f} s",
    )
    yield Figure("Longest freeze in that launch", 1000 * freeze, "ms")
    shown, ready, *_ = sorted((_launch() for _ in range(5)), key=lambda times: times[1])[2]
    yield Figure(
        "Launch, to the diagram and plots drawn, median of 5",
        ready,
        "s",
        note=f"the window shows at {shown:.2f} s",
    )
    *_, halfway, memory = _launch(FULL_SPEED_SECONDS)
    note = f"{halfway:.0f} MB at half time; the timeline included"
    yield Figure(f"Peak memory in {FULL_SPEED_SECONDS:g} s at full speed", memory, "MB", note=note)
    note = "with Adam: training at full speed, pausing, stepping and seeking"
    memory = _in_a_new_process(_use_the_largest_network)
    yield Figure("Peak memory: 16 × 512 in the window", memory, "MB", note=note)
    memory = _in_a_new_process(_train_on_an_array)
    yield Figure("Peak memory: an array of 60,000 pictures of 28 × 28 bytes", memory, "MB")


if __name__ == "__main__":
    _be_the_program()
