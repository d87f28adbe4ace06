"""An operation as the kernels see it: a record of numbers, so that a new network compiles nothing.

Two flat buffers hold everything. `values` has the parameters and running statistics. `trace` has the
gradient, laid out like the parameters, and then every tensor and its error. A record says where each of
its operands starts. `d_x` is where it writes its share of the loss's derivative by `x`, and so on.
"""

from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from simulator.engine.compiled import Record
from simulator.engine.elementary import RUN_LENGTHS
from simulator.engine.separate import many_records, one_record

KINDS = (
    *("affine", "function", "combine", "softmax", "batch_norm", "mask", "encode", "loss", "accumulate"),
    *("convolution", "pool", "copy", "lookup", "layer_norm", "product"),
)  # each is the name of a module here

EVALUATION = -(2**63)  # in place of the key that a training pass has for its dropout
ABSENT = -1  # in place of an operand that an operation lacks, or a derivative that nothing needs

_WHAT = ("kind", "function")  # `function` is a place in the list of functions, pools, losses and so on
# For each row of the batch, x is (positions, inputs) and out is (positions, units).
_SHAPE = ("positions", "inputs", "units")
# Feature maps are (inputs, height, width), and a window that slides over them gives (units, *out).
_MAPS = ("height", "width", "out_height", "out_width", "window_height", "window_width", "stride", "padding")
_DIFFERENTIATED = ("x", "y", "out", "weights", "biases", "scale", "shift")
_OTHER_OPERANDS = (
    *("targets", "normal", "mean", "deviation", "running_mean", "running_variance", "enabled", "chosen"),
    *("patches", "patch_errors", "spare", "moves"),
)
_WHOLE_SETTINGS = (
    *("jumps", "stream", "one_of_many", "per_row", "causal", "transposed"),
    *("columns", "from_column", "to_column"),
)
_REAL_SETTINGS = ("at_zero", "dropout", "share", "no", "factor")

OPERATION = np.dtype(
    [
        *((name, np.int64) for name in (*_WHAT, *_SHAPE, *_MAPS, *_DIFFERENTIATED)),
        *((f"d_{name}", np.int64) for name in _DIFFERENTIATED),
        *((name, np.int64) for name in (*_OTHER_OPERANDS, *_WHOLE_SETTINGS)),
        ("move_ends", np.int64, len(RUN_LENGTHS)),
        *((name, np.float64) for name in _REAL_SETTINGS),
    ],
    align=True,
)
OperationRecord = Annotated[Record, one_record(OPERATION)]
Records = Annotated[NDArray[Record], many_records(OPERATION)]


def blank_records(count: int) -> Records:
    """Records in which every operand is absent and every setting is 0."""
    records = np.zeros(count, OPERATION)
    for name in (*_DIFFERENTIATED, *(f"d_{name}" for name in _DIFFERENTIATED), *_OTHER_OPERANDS):
        records[name] = ABSENT
    return records
