"""Where a tape has corners or jumps, across which a finite difference says nothing."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simulator.base.arrays import Floats
from simulator.engine.functions import COMBINATIONS, FUNCTIONS
from simulator.layers.tape import Operation, Tensor
from simulator.model.workspace import TapeWorkspace

Sides = Callable[[], NDArray[Any]]  # which side of its kink each number is on, (rows, …)
Compared = Callable[[], tuple[Floats, Floats | float]]


def at_corners(workspace: TapeWorkspace) -> dict[Tensor, NDArray[np.bool_]]:
    """For each tensor that goes into an operation with a kink, which of its numbers are exactly at it."""
    value = workspace.value
    found: dict[Tensor, NDArray[np.bool_]] = {}
    for op in workspace.tape.operations:
        if (sides := _compared(op, workspace)) is not None:
            for tensor in (*op.inputs.values(), *op.others.values()):
                found[tensor] = np.equal(*sides()) | found.get(tensor, np.zeros(value(tensor).shape, bool))
    return found


def kink_sides(workspace: TapeWorkspace) -> list[Sides]:
    """For each operation with a kink, a function that reads the sides from the workspace's latest pass.

    They hold views, so later passes must have as many rows as the last one had.
    """
    compared = (_compared(op, workspace) for op in workspace.tape.operations)
    # Max pooling has a kink wherever another cell of a window takes over.
    chosen = (op.others["chosen"] for op in workspace.tape.operations if "chosen" in op.others)
    return [
        *(partial(_is_above, pair) for pair in compared if pair),
        *(partial(workspace.value, each) for each in chosen),
    ]


def _is_above(pair: Compared) -> NDArray[np.bool_]:
    return np.greater(*pair())


def _compared(op: Operation, workspace: TapeWorkspace) -> Compared | None:
    """What gives the two things that are equal at an operation's kink, if it has one."""
    if op.kind == "function" and FUNCTIONS[op.function].kinked:
        x = workspace.value(op.inputs["x"])
        return lambda: (x, 0.0)
    if op.kind == "combine" and COMBINATIONS[op.function].kinked:
        x, y = workspace.value(op.inputs["x"]), workspace.value(op.inputs["y"])
        return lambda: (x, y)
    if op.kind == "loss" and op.function == "hinge":
        z, targets = workspace.value(op.inputs["x"]), workspace.value(op.others["targets"])
        return lambda: (targets * z, 1.0)
    return None
