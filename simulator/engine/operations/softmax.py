"""Softmax, which turns each row into shares that add up to 1."""

from simulator.base.arrays import Floats
from simulator.engine.compiled import Record, kernel
from simulator.engine.elementary import exp
from simulator.engine.speed import matrix


@kernel
def forward(op: Record, trace: Floats, rows: int) -> None:
    """aⱼ = exp(zⱼ) / Σₖ exp(zₖ)"""
    z, a = matrix(trace, op.x, rows, op.units), matrix(trace, op.out, rows, op.units)
    for i in range(rows):
        largest = z[i, 0]  # subtracting it changes nothing, and keeps the exponentials finite
        for j in range(op.units):
            largest = max(largest, z[i, j])
        total = 0.0
        for j in range(op.units):
            a[i, j] = exp(z[i, j] - largest)
            total += a[i, j]
        for j in range(op.units):
            a[i, j] /= total


@kernel
def backward(op: Record, trace: Floats, rows: int) -> None:
    """dzⱼ = aⱼ (daⱼ − Σₖ aₖ daₖ)"""
    a = matrix(trace, op.out, rows, op.units)
    da, dz = matrix(trace, op.d_out, rows, op.units), matrix(trace, op.d_x, rows, op.units)
    for i in range(rows):
        average = 0.0
        for j in range(op.units):
            average += a[i, j] * da[i, j]
        for j in range(op.units):
            dz[i, j] = a[i, j] * (da[i, j] - average)
