"""An embedding: each symbol of a sequence picks its own row of a table, and each step may add one.

The table E is the record's weights, and the steps' rows P are its biases. `op.inputs` counts the symbols.
"""

from simulator.engine.operations.record import ABSENT, OperationRecord
from simulator.engine.separate import Buffer, in_each_precision
from simulator.engine.speed import add_to_rows, sum_rows
from simulator.engine.views import matrix, vector


@in_each_precision
def forward(op: OperationRecord, values: Buffer, trace: Buffer, rows: int, key: int) -> None:
    """aₜ = E[xₜ] + Pₜ"""
    table, a = matrix(values, op.weights, op.inputs, op.units), matrix(trace, op.out, rows, op.units)
    for i in range(rows):
        if not 0 <= trace[op.x + i] < op.inputs:
            raise ValueError("there is no such symbol")
        symbol = int(trace[op.x + i])
        for j in range(op.units):
            a[i, j] = table[symbol, j]
    if op.biases != ABSENT:
        size = op.positions * op.units
        add_to_rows(vector(values, op.biases, size), matrix(trace, op.out, rows // op.positions, size))


@in_each_precision
def backward(op: OperationRecord, values: Buffer, trace: Buffer, rows: int) -> None:
    """A symbol's row sums the errors of the steps that hold it, and a step's row those of that step."""
    vector(trace, op.d_weights, op.inputs * op.units)[:] = 0.0
    d_table, da = matrix(trace, op.d_weights, op.inputs, op.units), matrix(trace, op.d_out, rows, op.units)
    for i in range(rows):
        symbol = int(trace[op.x + i])
        for j in range(op.units):
            d_table[symbol, j] += da[i, j]
    if op.biases != ABSENT:
        size = op.positions * op.units
        sum_rows(matrix(trace, op.d_out, rows // op.positions, size), vector(trace, op.d_biases, size))
