"""Some columns of X as columns of the result: a step of a sequence, a gate, a head, or the way back."""

from simulator.base.arrays import Floats
from simulator.engine.compiled import Record, kernel
from simulator.engine.speed import matrix


@kernel
def _copy(trace: Floats, rows: int, columns: int, source: int, of: int, destination: int, to: int) -> None:
    """Copy `columns` numbers from each row of width `of` to each row of width `to`."""
    given, taken = matrix(trace, source, rows, of), matrix(trace, destination, rows, to)
    for i in range(rows):
        for j in range(columns):
            taken[i, j] = given[i, j]


@kernel
def forward(op: Record, trace: Floats, rows: int) -> None:
    _copy(trace, rows, op.columns, op.x + op.from_column, op.inputs, op.out + op.to_column, op.units)


@kernel
def backward(op: Record, trace: Floats, rows: int) -> None:
    """Each error goes back to where its number came from. The other columns of dX are left as they are."""
    _copy(trace, rows, op.columns, op.d_out + op.to_column, op.units, op.d_x + op.from_column, op.inputs)
