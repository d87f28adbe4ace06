"""The mask of dropout and silencing. It depends on no parameter, so it has no backward step."""

from simulator.engine.kernel_random import mixed, uniform
from simulator.engine.operations.record import EVALUATION, OperationRecord
from simulator.engine.separate import Buffer, in_each_precision
from simulator.engine.views import matrix


@in_each_precision
def forward(op: OperationRecord, values: Buffer, trace: Buffer, rows: int, key: int) -> None:
    """Keep is 0 for a dropped or silenced unit, and 1 / (1 − p) for a survivor."""
    dropout = 0.0 if key == EVALUATION else op.dropout
    own_key = mixed(key, op.stream)
    keep = matrix(trace, op.out, rows, op.units)
    for i in range(rows):
        for j in range(op.units):
            survives = dropout == 0 or uniform(own_key, i * op.units + j) >= dropout
            keep[i, j] = trace[op.enabled + j] / (1 - dropout) if survives else 0.0
