"""The forward and the backward pass: a tape of operations, run from first to last and then in reverse.

`operations/record.py` says what a record holds, and `model/tape_layout.py` makes the records of a network.
Each kind of operation has a module, whose `forward` and `backward` steps are found here by their addresses.
"""

from collections.abc import Iterable
from importlib import import_module

import numpy as np

from simulator.engine.compiled import inline
from simulator.engine.operations.record import KINDS, Records
from simulator.engine.separate import PRECISIONS, CountMatrix, Reals, SeparateKernel, call, separate
from simulator.engine.views import start_of

FORWARD, BACKWARD = range(2)
# The address of each step, by direction and kind. It is 0 for a step that does not exist or is not loaded.
STEPS = {precision: np.zeros((2, len(KINDS)), np.int64) for precision in PRECISIONS}


@inline
def forward(steps: CountMatrix, tape: Records, values: Reals, trace: Reals, batch: int, key: int) -> None:
    """Compute each result for `batch` rows, whose inputs are in the trace. `key` seeds dropout."""
    for index in range(len(tape)):
        op = tape[index]
        step = _step(steps, FORWARD, op.kind)
        call(step, (op, start_of(values), start_of(trace), batch * op.positions, key))


@inline
def backward(steps: CountMatrix, reversed_tape: Records, values: Reals, trace: Reals, batch: int) -> None:
    """Have each operation turn its result's error into its operands' errors and its parameters' gradients.

    An error is the sum over whatever used the value, and a gradient is the sum over the weight's uses and
    over the rows.
    """
    for index in range(len(reversed_tape)):
        op = reversed_tape[index]
        step = _step(steps, BACKWARD, op.kind)
        call(step, (op, start_of(values), start_of(trace), batch * op.positions))


@inline
def _step(steps: CountMatrix, direction: int, kind: int) -> int:
    if not 0 <= kind < len(KINDS) or steps[direction, kind] == 0:
        raise ValueError("this operation has no such step")
    return int(steps[direction, kind])


run_forward, run_backward = separate(forward.py_func), separate(backward.py_func)  # type: ignore[attr-defined]


def steps_of(kinds: Iterable[int], precision: str) -> dict[tuple[int, int], SeparateKernel]:
    """The kernels of these kinds of operation, by their places in `STEPS`."""
    modules = {kind: import_module(f"simulator.engine.operations.{KINDS[kind]}") for kind in kinds}
    return {
        (direction, kind): getattr(module, name)[precision]
        for kind, module in modules.items()
        for direction, name in ((FORWARD, "forward"), (BACKWARD, "backward"))
        if hasattr(module, name)
    }
