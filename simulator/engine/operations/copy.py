"""Some columns of X as columns of the result: a step of a sequence, a gate, a head, or the way back."""

from simulator.engine.compiled import kernel
from simulator.engine.operations.record import OperationRecord
from simulator.engine.separate import Buffer, in_each_precision
from simulator.engine.views import matrix


@kernel
def _copy(trace: Buffer, rows: int, columns: int, source: int, of: int, destination: int, to: int) -> None:
    """Copy `columns` numbers from each row of width `of` to each row of width `to`."""
    given, taken = matrix(trace, source, rows, of), matrix(trace, destination, rows, to)
    for i in range(rows):
        for j in range(columns):
            taken[i, j] = given[i, j]


@in_each_precision
def forward(op: OperationRecord, values: Buffer, trace: Buffer, rows: int, key: int) -> None:
    _copy(trace, rows, op.columns, op.x + op.from_column, op.inputs, op.out + op.to_column, op.units)


@in_each_precision
def backward(op: OperationRecord, values: Buffer, trace: Buffer, rows: int) -> None:
    """Each error goes back to where its number came from. The other columns of dX are left as they are."""
    _copy(trace, rows, op.columns, op.d_out + op.to_column, op.units, op.d_x + op.from_column, op.inputs)
