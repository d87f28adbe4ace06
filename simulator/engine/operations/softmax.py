"""Softmax, which turns each row into shares that add up to 1."""

from simulator.engine.compiled import inline
from simulator.engine.elementwise import exp
from simulator.engine.operations.record import OperationRecord
from simulator.engine.separate import Buffer, in_each_precision
from simulator.engine.views import like, matrix, vector


@in_each_precision
def forward(op: OperationRecord, values: Buffer, trace: Buffer, rows: int, key: int) -> None:
    """aⱼ = exp(zⱼ) / Σₖ exp(zₖ). If it is `causal`, step t shares among steps up to t, and gives others 0."""
    z, a = matrix(trace, op.x, rows, op.units), matrix(trace, op.out, rows, op.units)
    for i in range(rows):
        largest = z[i, 0]  # subtracting it changes nothing, and keeps the exponentials finite
        for j in range(_allowed(op, i)):
            largest = max(largest, z[i, j])
        for j in range(op.units):
            a[i, j] = z[i, j] - largest
    flat = vector(trace, op.out, a.size)  # one long loop vectorizes well
    for k in range(len(flat)):
        flat[k] = exp(flat[k])
    for i in range(rows):
        allowed, total = _allowed(op, i), like(a, 0)
        for j in range(allowed):
            total += a[i, j]
        for j in range(op.units):
            a[i, j] = a[i, j] / total if j < allowed else like(a, 0)


@inline
def _allowed(op: OperationRecord, row: int) -> int:
    """How many of a row's columns get a share."""
    return int(row % op.positions + 1 if op.causal else op.units)


@in_each_precision
def backward(op: OperationRecord, values: Buffer, trace: Buffer, rows: int) -> None:
    """dzⱼ = aⱼ (daⱼ − Σₖ aₖ daₖ)"""
    a = matrix(trace, op.out, rows, op.units)
    da, dz = matrix(trace, op.d_out, rows, op.units), matrix(trace, op.d_x, rows, op.units)
    for i in range(rows):
        average = like(a, 0)
        for j in range(op.units):
            average += a[i, j] * da[i, j]
        for j in range(op.units):
            dz[i, j] = a[i, j] * (da[i, j] - average)
