"""Each command from start to exit, on a small and a large input."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.figures import Figure

MAIN = Path(__file__).parent.parent / "main.py"
LARGE = '[data]\nsource = "table.csv"\n[network]\nhidden = [32, 16]\n[training]\nepochs = 10\n'
GRID = '[cross_validation.grid]\n"training.weight_decay" = [0, 0.01]\n'
COMMANDS = ("train {}", "check {}", "cv {}", "export {} out.png", "export {} out.py", "export {} out.bprun")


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
