"""Frames while convolutional and sequence networks train, and the memory that 60,000 pictures take."""

import math
import resource
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.figures import Figure
from benchmarks.screen import Screen
from benchmarks.window import frames_while_playing
from benchmarks.workloads import shaped_workloads
from simulator import Experiment, Run

ENDLESS = {"training.epochs": 10**9}


def _write_idx(path: Path, values: np.ndarray) -> None:
    path.write_bytes(
        bytes([0, 0, 8, values.ndim]) + np.array(values.shape, ">u4").tobytes() + values.tobytes()
    )


def _lenet_on_many_pictures(folder: Path) -> Run:
    """Random pictures, as many and as large as MNIST's."""
    random = np.random.default_rng(0)
    for part, rows in (("train", 60_000), ("t10k", 10_000)):
        _write_idx(
            folder / f"{part}-images-idx3-ubyte", random.integers(256, size=(rows, 28, 28), dtype=np.uint8)
        )
        _write_idx(folder / f"{part}-labels-idx1-ubyte", random.integers(10, size=rows, dtype=np.uint8))
    lenet = next(each for each in shaped_workloads() if each.title.startswith("LeNet"))
    keys = {"data": {"source": str(folder)}, "network": {"hidden": lenet.hidden}}
    return Run(Experiment.from_dict(keys).changed(ENDLESS))


def measure() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder, Screen(_lenet_on_many_pictures(Path(folder))) as screen:
        yield frames_while_playing(screen, "LeNet-5 on 60,000 pictures")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    yield Figure("Peak memory: LeNet-5 on 60,000 pictures, and 10,000 held out", peak / 1e9, "GB")

    for work in shaped_workloads():
        if not work.title.startswith("LeNet"):
            model = work.model()
            with Screen(Run(model.rebuilt(model.experiment.changed(ENDLESS)))) as screen:
                yield frames_while_playing(screen, work.title)
    for name, data in (("shifted_digits", {}), ("recall", {"length": 60}), ("grammar", {})):
        experiment = Experiment.from_dict({"data": {"source": name, **data}}).changed(ENDLESS)
        with Screen(Run(experiment)) as screen:
            yield frames_while_playing(screen, f"{name}, automatic" + (", length 60" if data else ""))
            if name == "grammar":
                screen.session.set_pace(rate=math.inf)
                yield frames_while_playing(screen, "grammar, automatic, at full speed")
