"""How long the inspector's arithmetic and the gradient check take."""

import timeit
from collections.abc import Iterator
from functools import partial

from benchmarks.figures import Figure
from simulator import Experiment, Run
from simulator.analysis.gradients.gradient_check import check_gradients
from simulator.analysis.inspector.arithmetic import Subject
from simulator.analysis.inspector.explanation import explain
from simulator.analysis.inspector.rounding import write_out
from simulator.training.snapshot import Snapshot

CASES = {
    "2-5-3-1 on 200 rows": {},
    "64-128-64-10 on 1,347 rows": {"data": {"source": "digits"}, "network": {"hidden": [128, 64]}},
}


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
