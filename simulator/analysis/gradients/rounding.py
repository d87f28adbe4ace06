"""How much rounding error the loss and each gradient can hold, found by experiment.

Rounding error is a share of the terms that were summed, and stays when they cancel, as batch norm makes them
do. So the engine's passes are run again a few times, with every number jittered in its last digits. How far
a result moves tells how large its terms were, whatever the operations are.
"""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from simulator.analysis.gradients.kinks import at_corners
from simulator.base.arrays import Floats
from simulator.base.errors import Progress, ignore_progress
from simulator.engine.blas import one_blas_thread
from simulator.engine.functions import FUNCTIONS
from simulator.layers.tape import SYMBOLS, Operation
from simulator.model.workspace import PassWorkspace
from simulator.training.trace import Trace

ROUNDING = float(np.finfo(np.float64).eps)
JITTER = 2 * ROUNDING  # the most that a number is changed by, as a share of it
RERUNS = 8
_SPARE_FACTORS = 1024


class TermSizes(NamedTuple):
    """The sizes of the terms behind a result. Its rounding error is about `ROUNDING` times that."""

    of_loss: float  # the largest of any row
    of_gradients: Floats  # for each parameter, as a root mean square over the rows


_measured: WeakKeyDictionary[Trace, TermSizes] = WeakKeyDictionary()


def term_sizes(trace: Trace, progress: Progress = ignore_progress) -> TermSizes:
    """The sizes of the terms behind the pending update's losses and gradients, measured once for each."""
    if trace not in _measured:
        _measured[trace] = _measure_terms(trace, progress)
    return _measured[trace]


@np.errstate(over="ignore", invalid="ignore")  # a run that is diverging is checked too
def _measure_terms(trace: Trace, progress: Progress) -> TermSizes:
    rows = len(trace.batch)
    rerun = _JitteredPasses(trace)
    row_share = trace.model.network.loss.row_share(rows)
    summed_gradient = trace.gradient / row_share
    loss_moved = 0.0
    gradients_moved = np.zeros(len(trace.gradient))
    for done in range(RERUNS):
        progress(done / RERUNS)
        losses, gradient = rerun.run()
        loss_moved = np.fmax.reduce(np.abs(losses - trace.losses), initial=loss_moved)
        np.fmax(gradients_moved, np.abs(gradient - summed_gradient), out=gradients_moved)
    return TermSizes(float(loss_moved / JITTER), gradients_moved * row_share * rows**0.5 / JITTER)


class _JitteredPasses:
    """Runs the pending update's passes an operation at a time, and jitters what each hands to the next."""

    def __init__(self, trace: Trace) -> None:
        self._trace = trace
        self._workspace = workspace = PassWorkspace(trace.model.network, len(trace.batch))
        workspace.forward(trace.before.values.copy(), trace.workspace.inputs(), trace.dropout_key, trace.y)
        # Drawing is slower than a pass, so each array takes another stretch of the same factors.
        self._random = np.random.default_rng(0)
        largest = max(len(trace.before.values), *(workspace.value(x).size for x in workspace.layout.starts))
        self._factors = 1 + self._random.uniform(-JITTER, JITTER, largest + _SPARE_FACTORS)
        # A sum that is exactly at a corner, as hand-set weights often put it, stays there.
        self._at_corner = {
            tensor: (places, workspace.value(tensor)[places])
            for tensor, places in at_corners(workspace).items()
        }
        # So does a choice: which symbol a step holds, and which cell a pool takes.
        choices = [op.others["chosen"] for op in workspace.tape.operations if "chosen" in op.others]
        choices += [workspace.tape.x] if workspace.tape.x.axes == SYMBOLS else []
        self._choices = {tensor: workspace.value(tensor).copy() for tensor in choices}

    def run(self) -> tuple[Floats, Floats]:
        """Each row's loss, and the gradient of their sum. The next run overwrites both."""
        trace, workspace = self._trace, self._workspace
        tape, layout, rows = workspace.tape, workspace.layout, workspace.rows
        values = trace.before.values.copy()
        self._jitter(values)
        workspace.inputs()[:] = trace.workspace.inputs()
        if tape.x not in self._choices:
            self._jitter(workspace.inputs())
        with one_blas_thread:
            for at, operation in enumerate(layout.forward_operations):
                workspace.forward_steps(layout.forward[at : at + 1], values, trace.dropout_key)
                for tensor in (operation.out, *operation.others.values()):
                    if tensor in self._choices:
                        workspace.value(tensor)[:] = self._choices[tensor]
                    elif tensor.constant is None and tensor is not tape.y:
                        self._jitter(workspace.value(tensor))
                    if tensor in self._at_corner:
                        places, exact = self._at_corner[tensor]
                        workspace.value(tensor)[places] = exact
            for at, operation in enumerate(layout.backward_operations):
                self._jitter(workspace.error(operation.out))
                workspace.backward_steps(layout.backward[at : at + 1], values)
                if operation.kind == "function" and not FUNCTIONS[operation.function].kinked:
                    self._jitter_slope(operation)
        return workspace.value(tape.operations[-1].out).reshape(rows, -1).sum(axis=1), workspace.gradient

    def _jitter_slope(self, function: Operation) -> None:
        """Move a curve's slope by a share of 1, since a slope near 0 may be found as 1 minus nearly 1."""
        error = self._workspace.error(function.out)
        jittered = error.copy()
        self._jitter(jittered)
        self._workspace.error(function.inputs["x"])[:] += jittered - error

    def _jitter(self, numbers: Floats) -> None:
        start = int(self._random.random() * _SPARE_FACTORS)
        numbers *= self._factors[start : start + numbers.size].reshape(numbers.shape)
