"""The sum over uses, for a value that feeds several operations or a weight that is used several times.

The last use writes its share straight into the error or the gradient. Each earlier use writes its share
apart, and this step then adds it. It has no forward step.
"""

from simulator.engine.operations.record import OperationRecord
from simulator.engine.separate import Buffer, in_each_precision
from simulator.engine.views import vector


@in_each_precision
def backward(op: OperationRecord, values: Buffer, trace: Buffer, rows: int) -> None:
    """total ← total + one use's share"""
    size = rows * op.units if op.per_row else op.units
    total, share = vector(trace, op.d_x, size), vector(trace, op.d_out, size)
    for i in range(size):
        total[i] += share[i]
