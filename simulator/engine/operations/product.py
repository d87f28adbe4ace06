"""The matrix product of two activations, for each row of the batch on its own, as attention needs.

X is (positions, inputs) and C is (positions, units). Y is (inputs, units) or, `transposed`, (units, inputs).
"""

from simulator.base.arrays import Floats
from simulator.engine.compiled import inline_view
from simulator.engine.operations.record import ABSENT, OperationRecord
from simulator.engine.products import blas_product
from simulator.engine.separate import Buffer, in_each_precision
from simulator.engine.views import matrix


@in_each_precision
def forward(op: OperationRecord, values: Buffer, trace: Buffer, rows: int, key: int) -> None:
    """C = factor · X Y"""
    for row in range(rows // op.positions):
        x, y = _of_row(trace, op.x, row, op.positions, op.inputs), _like_y(op, trace, op.y, row)
        c = _of_row(trace, op.out, row, op.positions, op.units)
        if op.transposed:
            blas_product(op.factor, x, y.T, 0, c)
        else:
            blas_product(op.factor, x, y, 0, c)


@in_each_precision
def backward(op: OperationRecord, values: Buffer, trace: Buffer, rows: int) -> None:
    """dX = factor · dC Yᵀ, and dY = factor · Xᵀ dC"""
    for row in range(rows // op.positions):
        x, y = _of_row(trace, op.x, row, op.positions, op.inputs), _like_y(op, trace, op.y, row)
        dc = _of_row(trace, op.d_out, row, op.positions, op.units)
        dx, dy = _of_row(trace, op.d_x, row, op.positions, op.inputs), _like_y(op, trace, op.d_y, row)
        if op.d_x != ABSENT and op.transposed:
            blas_product(op.factor, dc, y, 0, dx)
        elif op.d_x != ABSENT:
            blas_product(op.factor, dc, y.T, 0, dx)
        if op.d_y != ABSENT and op.transposed:
            blas_product(op.factor, dc.T, x, 0, dy)
        elif op.d_y != ABSENT:
            blas_product(op.factor, x.T, dc, 0, dy)


@inline_view
def _of_row(trace: Buffer, start: int, row: int, height: int, width: int) -> Floats:
    """One row's own (height, width) matrix."""
    own: Floats = matrix(trace, start + row * height * width, height, width)
    return own


@inline_view
def _like_y(op: OperationRecord, trace: Buffer, start: int, row: int) -> Floats:
    height, width = (op.units, op.inputs) if op.transposed else (op.inputs, op.units)
    return _of_row(trace, start, row, height, width)
