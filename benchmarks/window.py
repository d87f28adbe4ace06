"""The window while it trains: frames, the training rate, idleness and memory."""

import math
import time
from collections.abc import Iterator
from typing import Any

import numpy as np

from benchmarks.figures import Figure
from benchmarks.screen import Screen, wait
from simulator import Experiment, Run
from simulator.opening import FIRST_EXPERIMENT

CASES: dict[str, dict[str, Any]] = {  # each an experiment's sections
    "the default": FIRST_EXPERIMENT.to_dict(),
    "2-(8 × 6)-1": {"network": {"hidden": [8] * 6}, "training": {"learning_rate": 0.05}},
    "2-64-64-1": {"network": {"hidden": [64, 64]}},
    "digits, 64-128-64-10": {
        "data": {"source": "digits"},
        "network": {"hidden": [128, 64]},
        "training": {"batch_size": 32},
    },
    "100,000 rows": {"data": {"rows": 100_000}},
}


def _updates_per_second(run: Run, seconds: float) -> float:
    first, began = run.update, time.perf_counter()
    run.advance(seconds=seconds)
    return (run.update - first) / (time.perf_counter() - began)


def frames_while_playing(screen: Screen, name: str) -> Figure:
    screen.session.play()
    wait(0.5)
    frames = screen.frame_times(5)
    note = f"median {1000 * np.median(frames):.1f} ms; {len(frames) / 5:.0f} frames/s"
    return Figure(f"Frame time, 95th percentile: {name}", 1000 * np.percentile(frames, 95), "ms", note=note)


def _frames_in_lessons(screen: Screen) -> Figure:
    """Each lesson plays by its own size of step, and at 60 steps a second if its pace is slower."""
    worst = {}
    for name in screen.each_lesson():
        screen.session.set_pace(rate=max(60, screen.session.pace.rate))
        screen.session.play()
        worst[name] = 1000 * np.percentile(screen.frame_times(1.5), 95)
    name = max(worst, key=worst.__getitem__)
    note = f"{name}; the median of {len(worst)} lessons is {np.median(list(worst.values())):.1f} ms"
    return Figure("Frame time, 95th percentile: the worst lesson", worst[name], "ms", note=note)


def measure() -> Iterator[Figure]:
    for name, sections in CASES.items():
        run = Run(Experiment.from_dict(sections).changed({"training.epochs": 10**9}))
        with Screen(run) as screen:
            yield frames_while_playing(screen, name)

            screen.session.set_pace(rate=math.inf)
            wait(1)
            first, began = screen.window.shown_update, time.perf_counter()
            frames = screen.frame_times(4)
            watched = (screen.window.shown_update - first) / (time.perf_counter() - began)
            screen.session.pause()
            screen.settle()
            share = 100 * watched / _updates_per_second(run, 2)
            note = (
                f"{len(frames) / 4:.0f} frames/s; 95th percentile {1000 * np.percentile(frames, 95):.1f} ms"
            )
            yield Figure(f"Full speed, beside no window: {name}", share, "%", note=note)

    for name in ("the default", "digits, 64-128-64-10"):
        with Screen(Run(Experiment.from_dict(CASES[name]).changed({"training.epochs": 10**9}))) as screen:
            screen.window.workspace.show_panel("hidden_space")
            yield frames_while_playing(screen, f"{name}, in Hidden space")

    with Screen() as screen:
        yield _frames_in_lessons(screen)

    with Screen() as screen:
        wait(1)
        used = time.process_time()
        wait(5)
        yield Figure("Paused", 100 * (time.process_time() - used) / 5, "% of a core")
