"""What the commands share: their arguments, a progress line, and their two forms of output."""

import json
import sys
import time
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from simulator.errors import Progress
from simulator.opening import open_any
from simulator.run import Run
from simulator.warm_up import is_compiled, warm_up


def add_source(parser: ArgumentParser) -> None:
    parser.add_argument(
        "source", metavar="LESSON|FILE", help="a lesson, an experiment, a saved run or a table"
    )


def add_json(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def print_json(report: Any) -> None:
    print(json.dumps(report, indent=2, allow_nan=False))


def open_source(name: str) -> Run:
    if not is_compiled():
        with progress_bar("Compiling the engine, once") as progress:
            warm_up(progress)
    with progress_bar("Opening") as progress:
        return open_any(name, progress)


@contextmanager
def progress_bar(label: str) -> Iterator[Progress]:
    """Work that lasts shows its progress on standard error: in place on a terminal, else a line at a time."""
    terminal = sys.stderr.isatty()
    interval = 0.25 if terminal else 5.0
    due, shown = time.monotonic() + interval, False

    def show(share: float) -> None:
        nonlocal due, shown
        if time.monotonic() >= due:
            due, shown = time.monotonic() + interval, True
            print(f"{label} {share:4.0%}", end="\r" if terminal else "\n", file=sys.stderr, flush=True)

    try:
        yield show
    finally:
        if shown and terminal:
            print(" " * (len(label) + 5), end="\r", file=sys.stderr)
