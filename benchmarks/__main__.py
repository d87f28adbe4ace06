"""Print every figure, as the tables of docs/performance.md: python -m benchmarks [TOPIC ...]

Each topic runs in a process of its own, so that none inherits another's imports or memory.
"""

import os
import pkgutil
import subprocess
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from simulator.base.errors import ignore_progress
from simulator.training.warm_up import warm_up

TOPICS = [
    each.name
    for each in pkgutil.iter_modules([str(Path(__file__).parent)])
    if "\ndef measure(" in Path(__file__).with_name(f"{each.name}.py").read_text(encoding="utf-8")
]


def main(topics: list[str]) -> None:
    if unknown := set(topics) - set(TOPICS):
        sys.exit(f"There is no topic {unknown.pop()}. The topics are {', '.join(TOPICS)}.")
    if len(topics) != 1:
        for topic in topics or TOPICS:
            subprocess.run([sys.executable, "-m", "benchmarks", topic], check=True)
        return
    warm_up(ignore_progress)
    print(f"\n### {topics[0].capitalize()}\n\n| What | Measured | Notes |\n|---|--:|---|")
    with tempfile.TemporaryDirectory() as home:
        os.environ["BACKPROP_STUDIO_HOME"] = home
        for figure in import_module(f"benchmarks.{topics[0]}").measure():
            print(figure, flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
