"""The matrix product of two activations, for each row of the batch on its own, as attention needs.

X is (positions, inputs) and C is (positions, units). Y is (inputs, units) or, `transposed`, (units, inputs).
"""

from simulator.base.arrays import Floats
from simulator.engine.compiled import Record, inline_view, kernel
from simulator.engine.operations.record import ABSENT
from simulator.engine.speed import blas_product, matrix, vector


@kernel
def forward(op: Record, trace: Floats, batch: int) -> None:
    """C = factor · X Y"""
    for row in range(batch):
        x, y = _of_row(trace, op.x, row, op.positions, op.inputs), _like_y(op, trace, op.y, row)
        c = _of_row(trace, op.out, row, op.positions, op.units)
        if op.transposed:
            blas_product(x, y.T, c)
        else:
            blas_product(x, y, c)
    _scale(trace, op.out, batch * op.positions * op.units, op.factor)


@kernel
def backward(op: Record, trace: Floats, batch: int) -> None:
    """dX = factor · dC Yᵀ, and dY = factor · Xᵀ dC"""
    for row in range(batch):
        x, y = _of_row(trace, op.x, row, op.positions, op.inputs), _like_y(op, trace, op.y, row)
        dc = _of_row(trace, op.d_out, row, op.positions, op.units)
        dx, dy = _of_row(trace, op.d_x, row, op.positions, op.inputs), _like_y(op, trace, op.d_y, row)
        if op.d_x != ABSENT and op.transposed:
            blas_product(dc, y, dx)
        elif op.d_x != ABSENT:
            blas_product(dc, y.T, dx)
        if op.d_y != ABSENT and op.transposed:
            blas_product(dc.T, x, dy)
        elif op.d_y != ABSENT:
            blas_product(x.T, dc, dy)
    _scale(trace, op.d_x, batch * op.positions * op.inputs, op.factor)
    _scale(trace, op.d_y, batch * op.inputs * op.units, op.factor)


@inline_view
def _of_row(trace: Floats, start: int, row: int, height: int, width: int) -> Floats:
    """One row's own (height, width) matrix."""
    own: Floats = matrix(trace, start + row * height * width, height, width)
    return own


@inline_view
def _like_y(op: Record, trace: Floats, start: int, row: int) -> Floats:
    height, width = (op.units, op.inputs) if op.transposed else (op.inputs, op.units)
    return _of_row(trace, start, row, height, width)


@kernel
def _scale(trace: Floats, start: int, size: int, factor: float) -> None:
    if start != ABSENT and factor != 1:
        numbers = vector(trace, start, size)
        for i in range(size):
            numbers[i] *= factor
