"""The winner-takes-all rule through `Run.train`, beside a plain NumPy loop over the same rows."""

from collections.abc import Iterator

import numpy as np

import simulator
from benchmarks.figures import Figure
from benchmarks.training import epochs_per_second

RATE = 0.05
WORKLOADS = {  # data, units
    "2 inputs, 3 units, 450 rows": ({"source": "blobs", "rows": 450}, 3),
    "2 inputs, 100 units, 1,000 rows": ({"source": "quadrants", "rows": 1000}, 100),
    "64 inputs, 10 units, 1,797 rows": ({"source": "digits"}, 10),
}


def _compare(data: dict[str, object], count: int) -> list[float]:
    keys = {"data": data, "competitive": {"units": count, "learning_rate": RATE}}
    first = simulator.Run(simulator.Experiment.from_dict(keys))
    x, start = first.x_train, first.parameters.reshape(count, -1)

    def numpy_loop(epochs: int) -> None:
        units, random = start.copy(), np.random.default_rng(0)
        for _ in range(epochs):
            for row in random.permutation(x):
                winner = ((units - row) ** 2).sum(axis=1).argmin()
                units[winner] += RATE * (row - units[winner])

    rates = epochs_per_second([lambda epochs: first.copy().train(epochs), numpy_loop])
    return [rate * len(x) for rate in rates]


def measure() -> Iterator[Figure]:
    for name, (data, count) in WORKLOADS.items():
        ours, theirs = _compare(data, count)
        note = f"{ours:,.0f} rows/s"
        yield Figure(f"Competitive rule: {name}", ours / theirs, "× NumPy loop", note=note)
