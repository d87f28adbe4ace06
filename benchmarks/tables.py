"""Opening a user's table, and drawing on the plane."""

import multiprocessing
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv

from benchmarks.figures import Figure

ROWS, COLUMNS = 100_000, 20


def write_table(path: Path, rows: int) -> Path:
    """Numbers, a column of categories, one with gaps, and a class."""
    random = np.random.default_rng(0)
    numbers = random.normal(50, 20, (COLUMNS - 2, rows)).round(4)
    columns = {f"measure {index}": values for index, values in enumerate(numbers)}
    columns["measure 0"] = pa.array(numbers[0], mask=random.random(rows) < 0.02)
    columns["site"] = random.choice(["north", "south", "east", "west"], rows)
    columns["label"] = np.where(numbers[1] + numbers[2] > 100, "high", "low")
    csv.write_csv(pa.table(columns), path)
    return path


def _peak_megabytes() -> float:
    """Linux's own record; `getrusage` would start from the parent's peak."""
    status = Path("/proc/self/status")
    lines = status.read_text().splitlines() if status.exists() else []
    return next((int(line.split()[1]) / 1024 for line in lines if line.startswith("VmHWM")), float("nan"))


def opening(path: Path) -> tuple[float, float, float]:
    """For a fresh process: CPU seconds to a model, the MB that it took, and the longest wait to cancel."""
    from simulator.model.table_choices import TableChoices

    choices, calls = TableChoices(), []
    choices.parse(write_table(path.with_name("small.csv"), 100), lambda share: None)  # loads the libraries
    before, began = _peak_megabytes(), time.process_time()
    parsed = choices.parse(path, lambda share: calls.append(time.process_time()))
    choices.model(path, choices.interpret(parsed))
    return time.process_time() - began, _peak_megabytes() - before, float(np.diff(calls).max())


def stroke_milliseconds(points: int) -> float:
    """One step of a spray, on the trainer's thread."""
    from simulator import Run
    from simulator.analysis.drawing import SPRAYED_PER_PLACE, Brush, Stroke, blank
    from simulator.base.geometry import Bounds

    run = Run(blank("classification"))
    stroke, times = Stroke(Brush("spray", (0.32, 0.32), Bounds(-2, 2, -2, 2)), run.model), []
    stroke.extend(run, [(0.0, 0.0)] * (points // SPRAYED_PER_PLACE))
    for _ in range(20):
        began = time.process_time()
        stroke.extend(run, [(0.0, 0.0)])
        times.append(time.process_time() - began)
    return 1000 * float(np.median(times))


def measure() -> Iterator[Figure]:
    context = multiprocessing.get_context("spawn")
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool,
    ):
        paths = [write_table(Path(folder) / f"{rows}.csv", rows) for rows in (ROWS, 10 * ROWS)]
        (seconds, memory, _), (long, large, wait) = pool.map(opening, paths)
    yield Figure(f"Open {ROWS:,} rows × {COLUMNS} columns", seconds, "s of CPU", note=f"{memory:.0f} MB")
    yield Figure("Ten times the rows: time", long / seconds, "×", note=f"{long:.1f} s")
    if np.isfinite(memory):
        yield Figure("Ten times the rows: memory", large / memory, "×", note=f"{large:.0f} MB")
    yield Figure("Longest wait to cancel reading a million rows", 1000 * wait, "ms")
    yield Figure("A step of a stroke among 3,000 drawn points", stroke_milliseconds(3000), "ms")
