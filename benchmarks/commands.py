"""Each command from start to exit, on a small and a large input."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.figures import Figure

MAIN = Path(__file__).parent.parent / "main.py"
LARGE = '[data]\nsource = "table.csv"\n[network]\nhidden = [32, 16]\n[training]\nepochs = 10\n'
GRID = '[cross_validation.grid]\n"training.weight_decay" = [0, 0.01]\n'
COMMANDS = ("train {}", "check {}", "cv {}", "export {} out.png", "export {} out.py", "export {} out.bprun")
EXERCISE = "exercise = true\n[data]\nx = [[0.2, 0.7]]\ny = [1]\n[network]\nhidden = [2]\n"
RECALL = '[data]\nsource = "recall"\nlength = {}\n[network]\nhidden = [{{ kind = "lstm", units = 16 }}]\n'
# Commands to time at a usual size and at ten times that: the size, and what it counts.
GROWING = {
    "data pictures{}": (1_000, "JPEG files of 64 × 48"),
    "data text{}.txt": (200_000, "characters"),
    "data series{}.csv": (10_000, "dated values"),
    "solve exercise.toml out.pdf --variants {}": (10, "question sheets"),
    "export lstm{}.toml out.py --numpy --epochs 0 --replace": (10, "steps"),
}


def write_growing_inputs(folder: Path, times: int) -> None:
    """The files that the commands of `GROWING` read, at so many `times` their usual size."""
    pictures, characters, values, _, steps = (times * size for size, _ in GROWING.values())
    random = np.random.default_rng(0)
    for number in range(pictures):
        path = folder / f"pictures{pictures}" / str(number % 5) / f"{number}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(random.integers(256, size=(48, 64, 3), dtype=np.uint8)).save(path)
    (folder / f"text{characters}.txt").write_text("".join(random.choice(list("etaoinshr  "), characters)))
    days = np.datetime64("1800-01-01") + np.arange(values)
    rows = (f"{day},{value:.3f}" for day, value in zip(days, random.normal(size=values), strict=True))
    (folder / f"series{values}.csv").write_text("\n".join(["date,level", *rows]))
    (folder / "exercise.toml").write_text(EXERCISE)
    (folder / f"lstm{steps}.toml").write_text(RECALL.format(steps))


def measure() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as name:
        folder, x = Path(name), np.random.default_rng(0).normal(size=(100_000, 19))
        np.savetxt(folder / "table.csv", np.column_stack([x, x[:, 0] * x[:, 1] > 0]), "%.5g", ",")
        (folder / "small.toml").write_text(GRID)
        (folder / "large.toml").write_text(LARGE + GRID)

        def seconds(line: str) -> float:
            began = time.perf_counter()
            subprocess.run([sys.executable, MAIN, *line.split()], cwd=folder, check=True, capture_output=True)
            return time.perf_counter() - began

        for line in ("lessons", "data table.csv"):
            yield Figure(f"`{line}`", seconds(line), "s", note="100,000 × 20" * ("table" in line))
        for line in COMMANDS:
            small, large = (seconds(line.format(f"{size}.toml")) for size in ("small", "large"))
            note = f"{large:.1f} s for 10 epochs of 19-32-16-1 on that table"
            yield Figure(f"`{line.format('FILE')}`, two moons", small, "s", note=note)
        for times in (1, 10):
            write_growing_inputs(folder, times)
        for line, (size, unit) in GROWING.items():
            usual, tenfold = seconds(line.format(size)), seconds(line.format(10 * size))
            title = f"`{line.split()[0]}`{' to NumPy' if '--numpy' in line else ''}, {size:,} {unit}"
            yield Figure(title, usual, "s", note=f"{tenfold:.1f} s for ten times as many")
