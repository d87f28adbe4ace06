"""How soon stepping, pausing and seeking show, and what the timeline holds."""

import math
import time
import tracemalloc
from collections.abc import Iterator
from functools import partial

import numpy as np

from benchmarks.figures import Figure
from benchmarks.screen import Screen, wait
from simulator import Experiment, Run


def _steps_in_lessons(screen: Screen) -> Figure:
    """Steps by neuron, phase and batch in each lesson, with the inspector in front wherever it applies."""
    times: dict[str, list[float]] = {}
    for name in screen.each_lesson():
        if "chain_rule" in screen.window.workspace.applicable():
            screen.window.workspace.show_panel("chain_rule")
        for grain in ("neuron", "phase", "batch"):
            screen.session.set_pace(grain)
            for _ in range(4):
                screen.settle()
                times.setdefault(name, []).append(screen.latency(screen.session.step, every_panel=True))
    name = max(times, key=lambda each: max(times[each]))
    count = sum(map(len, times.values()))
    note = f"{name}; median {1000 * np.median(list(times.values())):.0f} ms"
    title = f"A step shows in the inspector too, worst of {count} in all the lessons"
    return Figure(title, 1000 * max(times[name]), "ms", note=note)


def measure() -> Iterator[Figure]:
    with Screen() as screen:
        yield _steps_in_lessons(screen)

    with Screen() as screen:
        session = screen.session
        for grain, with_inspector in (("neuron", False), ("epoch", False), ("neuron", True)):
            if with_inspector:
                screen.window.workspace.show_panel("chain_rule")
            session.set_pace(grain)
            screen.settle()
            times = []
            for back in [False] * 60 + [True] * 60:
                times.append(screen.latency(partial(session.step, back), with_inspector))
                screen.settle()
            note = f"median {1000 * np.median(times):.0f} ms"
            where = " in the inspector too" if with_inspector else ""
            yield Figure(f"A step by {grain} shows{where}, worst of 120", 1000 * max(times), "ms", note=note)
        session.set_pace("epoch")
        session.change({"training.epochs": 10**9})
        session.set_pace(rate=math.inf)
        times = []
        for _ in range(20):
            session.play()
            wait(0.2)
            times.append(screen.latency(session.pause))
        note = f"median {1000 * np.median(times):.0f} ms"
        yield Figure("A pause from full speed shows, worst of 20", 1000 * max(times), "ms", note=note)

    for batch in (10, "full"):
        run = Run(Experiment.from_dict({"network": {"hidden": [8, 8]}, "training": {"batch_size": batch}}))
        run.seek(1_000_000)
        times = []
        for update in np.random.default_rng(0).integers(1_000_000, size=100):
            began = time.perf_counter()
            run.seek(update)
            times.append(time.perf_counter() - began)
        yield Figure(
            f"A seek in a million updates of 2-8-8-1, batch {batch}, worst of 100",
            1000 * max(times),
            "ms",
        )

    tracemalloc.start()
    sections = {"data": {"rows": 40}, "network": {"hidden": [256, 256]}, "training": {"optimizer": "adam"}}
    run = Run(Experiment.from_dict(sections))
    for _ in range(3):  # each edit in the past keeps the old future too, for undo
        run.advance(seconds=5)
        run.step_back()
        run.set_values(0, 0.1)
    note = "2-256-256-1, with an old future kept for undo"
    yield Figure(
        "The timeline at its largest",
        tracemalloc.get_traced_memory()[1] / 2**20,
        "MB",
        note=note,
    )
    tracemalloc.stop()

    # Last, since the abandoned update keeps a core busy for a while.
    units = {"units": 1024, "map": "grid"}
    with Screen(
        data={"rows": 1_000_000}, network={}, training={"batch_size": "full"}, competitive=units
    ) as screen:
        screen.session.play()
        wait(1)
        began = time.perf_counter()
        stopped: list[float] = []
        screen.session.pause()
        screen.session.send(lambda run: stopped.append(time.perf_counter()))
        screen.settle()
        note = f"that moment is drawn after {time.perf_counter() - began:.1f} s"
        yield Figure(
            "A pause stops one update of a 1,024-unit map on a million rows",
            1000 * (stopped[0] - began),
            "ms",
            note=note,
        )
