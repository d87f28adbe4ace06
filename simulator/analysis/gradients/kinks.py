"""Where a tape has corners or jumps, across which a finite difference says nothing."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray

from simulator.base.arrays import Floats
from simulator.engine.functions import COMBINATIONS, FUNCTIONS
from simulator.layers.tape import Tape, Tensor
from simulator.model.workspace import TapeWorkspace

Sides = Callable[[], NDArray[np.bool_]]  # which side of its kink each number is on, (rows, …)


def kinked_inputs(tape: Tape) -> list[Tensor]:
    """The tensors that go into a function with a kink at 0."""
    functions = (op for op in tape.operations if op.kind == "function")
    return [op.inputs["x"] for op in functions if FUNCTIONS[op.function].kinked]


def kink_sides(workspace: TapeWorkspace) -> list[Sides]:
    """For each operation with a kink, a function that reads the sides from the workspace's latest pass.

    They hold views, so later passes must have as many rows as the last one had.
    """
    value = workspace.value
    sides: list[Sides] = [partial(np.greater, value(x), 0.0) for x in kinked_inputs(workspace.tape)]
    for op in workspace.tape.operations:
        if op.kind == "combine" and COMBINATIONS[op.function].kinked:
            sides.append(partial(np.greater, value(op.inputs["x"]), value(op.inputs["y"])))
        elif op.kind == "loss" and op.function == "hinge":
            sides.append(partial(_inside_margin, value(op.inputs["x"]), value(op.others["targets"])))
    return sides


def _inside_margin(z: Floats, targets: Floats) -> NDArray[np.bool_]:
    return targets * z < 1
