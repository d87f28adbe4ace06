"""The sum over uses, for a value that feeds several operations or a weight that is used several times.

The last use writes its share straight into the error or the gradient. Each earlier use writes its share
apart, and this step then adds it. It has no forward step.
"""

from simulator.base.arrays import Floats
from simulator.engine.compiled import Record, kernel
from simulator.engine.speed import vector


@kernel
def backward(op: Record, trace: Floats, rows: int) -> None:
    """total ← total + one use's share"""
    size = rows * op.units if op.per_row else op.units
    total, share = vector(trace, op.d_x, size), vector(trace, op.d_out, size)
    for i in range(size):
        total[i] += share[i]
