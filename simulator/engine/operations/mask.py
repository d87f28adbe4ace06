"""The mask of dropout and silencing. It depends on no parameter, so it has no backward step."""

from simulator.base.arrays import Floats
from simulator.engine.compiled import Record, kernel
from simulator.engine.kernel_random import mixed, uniform
from simulator.engine.speed import matrix


@kernel
def forward(op: Record, trace: Floats, rows: int, training: bool, key: int) -> None:
    """Keep is 0 for a dropped or silenced unit, and 1 / (1 − p) for a survivor."""
    dropout = op.dropout if training else 0.0
    own_key = mixed(key, op.stream)
    keep = matrix(trace, op.out, rows, op.units)
    for i in range(rows):
        for j in range(op.units):
            survives = dropout == 0 or uniform(own_key, i * op.units + j) >= dropout
            keep[i, j] = trace[op.enabled + j] / (1 - dropout) if survives else 0.0
