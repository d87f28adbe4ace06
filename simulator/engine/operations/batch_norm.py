"""Batch normalization, which standardizes each unit over the rows."""

import math

from simulator.base.arrays import Floats
from simulator.engine.compiled import Record, kernel
from simulator.engine.operations.record import ABSENT
from simulator.engine.speed import matrix

EPSILON = 1e-5  # PyTorch's values
MOMENTUM = 0.1


@kernel
def forward(op: Record, values: Floats, trace: Floats, rows: int, training: bool) -> None:
    """u = γ·ẑ + β, where ẑ = (z − mean) / deviation.

    The statistics are the batch's in training. Evaluation uses their running averages, and so does a last
    batch of one row, which has no spread of its own.
    """
    z, u = matrix(trace, op.x, rows, op.units), matrix(trace, op.out, rows, op.units)
    normal = matrix(trace, op.normal, rows, op.units)
    for j in range(op.units):
        mean, variance = values[op.running_mean + j], values[op.running_variance + j]
        if training and rows > 1:
            mean = variance = 0.0
            for i in range(rows):
                mean += z[i, j]
            mean /= rows
            for i in range(rows):
                variance += (z[i, j] - mean) ** 2
            variance /= rows
            unbiased = variance * rows / (rows - 1)
            values[op.running_mean + j] += MOMENTUM * (mean - values[op.running_mean + j])
            values[op.running_variance + j] += MOMENTUM * (unbiased - values[op.running_variance + j])
        deviation = math.sqrt(variance + EPSILON)
        trace[op.mean + j], trace[op.deviation + j] = mean, deviation
        for i in range(rows):
            normal[i, j] = (z[i, j] - mean) / deviation
            u[i, j] = values[op.scale + j] * normal[i, j] + values[op.shift + j]


@kernel
def backward(op: Record, values: Floats, trace: Floats, rows: int) -> None:
    """dz = (γ / deviation)·(du − mean(du) − ẑ·mean(du·ẑ)). The two means couple the rows."""
    du, normal = matrix(trace, op.d_out, rows, op.units), matrix(trace, op.normal, rows, op.units)
    for j in range(op.units):
        d_shift = d_scale = 0.0
        for i in range(rows):
            d_shift += du[i, j]
            d_scale += du[i, j] * normal[i, j]
        trace[op.d_shift + j], trace[op.d_scale + j] = d_shift, d_scale
        if op.d_x != ABSENT:
            dz = matrix(trace, op.d_x, rows, op.units)
            gain = values[op.scale + j] / trace[op.deviation + j]
            for i in range(rows):
                coupling = (d_shift + normal[i, j] * d_scale) / rows if rows > 1 else 0.0
                dz[i, j] = gain * (du[i, j] - coupling)
