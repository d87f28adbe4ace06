"""Saving, opening and exporting, beside the plainest way to move the same numbers."""

import time
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.figures import Figure
from simulator import Experiment, Run
from simulator.data.generators import numbered
from simulator.export import SHEETS
from simulator.model.model import Model


def _best(work: Callable[[], object], repeats: int = 3) -> float:
    """Seconds of this process, which leave out the wait for the disk."""
    times = []
    for _ in range(repeats):
        began = time.process_time()
        work()
        times.append(time.process_time() - began)
    return min(times)


def _table_run(rows: int) -> Run:
    x = np.random.default_rng(0).normal(size=(rows, 20))
    experiment = Experiment.from_dict({"data": {"source": "table.csv"}})
    run = Run(Model.build(experiment, numbered(x, (x[:, 0] > 0).astype(float), 2)))
    run.seek(200)
    return run


def _round_trip(name: str, run: Run, path: Path) -> Iterator[Figure]:
    saving = _best(lambda: run.save(path))
    yield Figure(f"Save {name}", 1000 * saving, "ms", note=f"{path.stat().st_size / 1e6:.2f} MB")
    yield Figure(f"Open {name}", 1000 * _best(lambda: Run.open(path)), "ms")


def measure() -> Iterator[Figure]:
    with TemporaryDirectory() as name:
        folder, moons, table = Path(name), Run(Experiment.from_dict({})), _table_run(100_000)
        moons.train()
        yield from _round_trip("moons after 1,000 epochs", moons, folder / "run.bprun")
        for point in range(300):
            moons.train(1)
            moons.change({"data.added": [*moons.experiment.data.added, {"x": [point / 300, 0.0], "y": 1}]})
        yield from _round_trip("moons with 300 points drawn while training", moons, folder / "run.bprun")
        yield from _round_trip("100,000 rows × 20 columns", table, folder / "run.bprun")
        yield from _round_trip("1,000,000 rows × 20 columns", _table_run(1_000_000), folder / "run.bprun")

        ours = _best(lambda: SHEETS["predictions"](table.snapshot()).save(folder / "ours.csv"), 1)
        theirs = _best(lambda: np.savetxt(folder / "theirs.csv", table.model.dataset.x, delimiter=","), 1)
        note = f"{ours:.1f} s; NumPy writes the inputs alone"
        yield Figure("Predictions for 100,000 rows as CSV", ours / theirs, "× numpy.savetxt", note=note)
