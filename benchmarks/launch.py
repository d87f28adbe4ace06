"""From the command to a usable window, with and without compiled kernels, and the memory that it takes."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import pairwise

from benchmarks.figures import Figure

FULL_SPEED_SECONDS = float(os.environ.get("FULL_SPEED_SECONDS", 20))


def _be_the_program() -> None:
    """Launch as `main.py` does, and print what happens when."""
    import math
    import resource

    from PySide6.QtCore import QTimer

    import main
    from widgets import MainWindow

    def report(window: MainWindow) -> None:
        print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024, flush=True)

    def show(window: MainWindow, show=MainWindow.show) -> None:
        beats = [time.time()]
        timer = QTimer(window, interval=2)
        timer.timeout.connect(lambda: beats.append(time.time()))

        def ready() -> None:
            timer.stop()
            freeze = max(later - earlier for earlier, later in pairwise(beats[1:]))
            print(beats[1], time.time(), freeze, flush=True)
            window.session.change({"training.epochs": 10**12})
            window.session.set_pace(rate=math.inf)
            window.session.play()
            QTimer.singleShot(round(500 * seconds), lambda: report(window))
            QTimer.singleShot(
                round(1000 * seconds), lambda: (report(window), window.guards.clear(), window.close())
            )

        def first_frame() -> None:
            window.session.shown.disconnect(first_frame)
            QTimer.singleShot(1, ready)

        window.session.shown.connect(first_frame)
        show(window)
        timer.start()

    seconds = float(sys.argv.pop())
    MainWindow.show = show
    main.main()


def _launch(seconds: float = 0, **variables: str) -> list[float]:
    began, command = time.time(), [sys.executable, "-m", "benchmarks.launch", str(seconds)]
    printed = subprocess.run(command, env=os.environ | variables, check=True, stdout=subprocess.PIPE).stdout
    shown, ready, *rest = map(float, printed.split())
    return [shown - began, ready - began, *rest]


def measure() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as empty:
        shown, ready, freeze, *_ = _launch(BACKPROP_STUDIO_CACHE=empty)
    yield Figure(
        "Very first launch, to ready to train",
        ready,
        "s",
        at_most=15,
        note=f"progress shows from {shown:.1f} s",
    )
    yield Figure("Longest freeze in that launch", 1000 * freeze, "ms", at_most=100)
    shown, ready, *_ = sorted((_launch() for _ in range(5)), key=lambda times: times[1])[2]
    yield Figure(
        "Launch, to every panel drawn, median of 5",
        ready,
        "s",
        at_most=1.5,
        note=f"the window shows at {shown:.2f} s",
    )
    *_, halfway, memory = _launch(FULL_SPEED_SECONDS)
    note = f"{halfway:.0f} MB at half time; the timeline included"
    yield Figure(
        f"Peak memory in {FULL_SPEED_SECONDS:g} s at full speed", memory, "MB", at_most=450, note=note
    )


if __name__ == "__main__":
    _be_the_program()
