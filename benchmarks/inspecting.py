"""How long the inspector's arithmetic and the gradient check take."""

import timeit
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from benchmarks.figures import Figure
from benchmarks.screen import Screen
from simulator import Experiment, Run
from simulator.analysis.gradients.gradient_check import check_gradients
from simulator.analysis.inspector.arithmetic import Subject
from simulator.analysis.inspector.explanation import explain
from simulator.analysis.inspector.rounding import write_out
from simulator.training.cursor import Places
from simulator.training.snapshot import Snapshot

CASES = {
    "2-5-3-1 on 200 rows": {},
    "64-128-64-10 on 1,347 rows": {"data": {"source": "digits"}, "network": {"hidden": [128, 64]}},
}
_POOL = {"kind": "max_pool"}
_LENET = [{"kind": "conv", "filters": 6, "size": 5}, _POOL, {"kind": "conv", "filters": 16, "size": 5}, _POOL]
_PICTURES = {"x": np.random.default_rng(0).random((200, 784)), "y": np.arange(200) % 10, "shape": [1, 28, 28]}
STEPPED: dict[str, dict[str, Any]] = {
    "LeNet-5": {"data": _PICTURES, "network": {"hidden": [*_LENET, 120, 84]}},
    "an LSTM of 60 steps": {
        "data": {"source": "recall", "length": 60},
        "network": {"hidden": [{"kind": "lstm", "units": 16}]},
    },
}


def _step_times(screen: Screen) -> list[float]:
    """How long ten steps by neuron take to show, at each of eight places spread over an update."""
    screen.window.workspace.show_panel("chain_rule")
    screen.session.set_pace("neuron")
    screen.settle()
    assert screen.session.view_state
    layers = len(Places(screen.session.view_state.model).stops("layer"))
    times = []
    for _ in range(8):
        for _ in range(10):
            times.append(screen.latency(screen.session.step, every_panel=True))
            screen.settle()
        for _ in range(layers // 8):
            screen.session.move(lambda run: run.step("layer"))
        screen.settle()
    return times


def _write_every_step(snapshot: Snapshot) -> None:
    for step in explain(snapshot, Subject(parameter=0)).steps:
        write_out(step)


def measure() -> Iterator[Figure]:
    for name, sections in CASES.items():
        snapshot = Run(Experiment.from_dict(sections)).snapshot()
        seconds = min(timeit.repeat(partial(_write_every_step, snapshot), number=1, repeat=5))
        yield Figure(f"Explain a weight, {name}", 1000 * seconds, "ms")
        seconds = min(timeit.repeat(partial(check_gradients, snapshot), number=1, repeat=2))
        yield Figure(f"Gradient check, {name}", seconds, "s", note="with PyTorch loaded")
    for name, sections in STEPPED.items():
        with Screen(**sections) as screen:
            times = _step_times(screen)
        note = f"median {1000 * np.median(times):.0f} ms"
        title = f"A step by neuron of {name} shows in the inspector too, worst of {len(times)}"
        yield Figure(title, 1000 * max(times), "ms", note=note)
