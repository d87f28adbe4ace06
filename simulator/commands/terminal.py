"""What the commands share: their arguments, a progress line, what is learnt, and two forms of output."""

import json
import math
import sys
import time
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from simulator.base.errors import Progress
from simulator.data.images.pixels import shape_text
from simulator.model.descriptions import unit_error_formula
from simulator.model.model import Model
from simulator.model.table_choices import target_setting
from simulator.opening import open_any
from simulator.run import Run
from simulator.training.warm_up import is_compiled, warm_up

MOST_COLUMNS_NAMED = 12


def add_source(parser: ArgumentParser) -> None:
    parser.add_argument(
        "source",
        metavar="LESSON|FILE",
        help="a lesson, an experiment, a saved run, a table, a text or pictures",
    )


def add_json(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def print_json(report: Any) -> None:
    print(json.dumps(_with_nulls(report), indent=2, allow_nan=False))


def _with_nulls(value: Any) -> Any:
    """The same with None for each NaN and infinity, which JSON cannot hold."""
    if isinstance(value, dict):
        return {key: _with_nulls(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_with_nulls(inner) for inner in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def choices(model: Model) -> dict[str, Any]:
    """What is learnt from what, and the table's notes: the keys that begin a command's JSON."""
    dataset = model.dataset
    return {
        "target": target_setting([each.name for each in dataset.targets]),
        "task": dataset.chosen_task,
        "classes": list(dataset.classes),
        "inputs": [feature.name for feature in dataset.features],
        "notes": list(dataset.notes),
    }


def print_choices(model: Model) -> None:
    """Say what is learnt from what, before any work and any score."""
    chosen = choices(model)
    task, classes, inputs = chosen["task"], chosen["classes"], chosen["inputs"]
    if len(classes) == 2:
        task += f', of "{classes[1]}" (positive) against "{classes[0]}"'
    elif classes:
        task += f", into {len(classes):,} classes"
    elif task == "classification":
        task += ", with a yes or a no for each target"
    targets = _named([each.name for each in model.dataset.targets]) or "none"
    shape = model.dataset.image_shape
    inputs = f"pictures of {shape_text(shape)}" if shape else _named(inputs)
    if sequence := model.dataset.sequence:
        inputs = f"sequences of {sequence.length} {'symbols' if sequence.symbols else 'values'}"
    print(f"Target: {targets}", f"Task: {task}", f"Inputs: {inputs}", sep="\n")
    print(*chosen["notes"], "", sep="\n", flush=True)


def _named(columns: list[str]) -> str:
    """The columns' names, or the first and last of many."""
    if len(columns) <= MOST_COLUMNS_NAMED:
        return ", ".join(columns)
    return f"{', '.join(columns[:3])}, …, {columns[-1]} ({len(columns):,} columns)"


def metric_remark(metric: str, model: Model) -> str:
    """What to print after a metric whose name does not say how it is measured."""
    return f"  (mean {unit_error_formula(model)})" if metric == "quantization_error" else ""


def open_source(name: str) -> Run:
    """Open a lesson or a file as a run, compiling the engine first if that is still to do."""
    if not is_compiled():
        with progress_bar("Compiling the engine, once") as progress:
            warm_up(progress)
    with progress_bar("Opening") as progress:
        return open_any(name, progress)


@contextmanager
def progress_bar(label: str) -> Iterator[Progress]:
    """Show the progress of long work on standard error: in place on a terminal, else a line at a time."""
    terminal = sys.stderr.isatty()
    interval = 0.25 if terminal else 5.0
    due = time.monotonic() + interval
    shown = False

    def show(share: float) -> None:
        nonlocal due, shown
        if time.monotonic() >= due:
            due = time.monotonic() + interval
            shown = True
            print(f"{label} {share:4.0%}", end="\r" if terminal else "\n", file=sys.stderr, flush=True)

    try:
        yield show
    finally:
        if shown and terminal:
            print(" " * (len(label) + 5), end="\r", file=sys.stderr)
