"""Batch normalization, which standardizes each unit over the rows, or each feature map over all its cells."""

import math

from simulator.base.arrays import Floats
from simulator.engine.compiled import inline_view
from simulator.engine.operations.record import ABSENT, EVALUATION, OperationRecord
from simulator.engine.separate import Buffer, in_each_precision
from simulator.engine.views import matrix

EPSILON = 1e-5  # PyTorch's values
MOMENTUM = 0.1


@inline_view
def _of_unit(op: OperationRecord, trace: Buffer, start: int, rows: int, unit: int) -> Floats:
    """A view whose row i begins with the unit's cells in row i of the batch. A plain unit has one cell."""
    cells = op.height * op.width
    own: Floats = matrix(trace, start + unit * cells, rows, op.units * cells)
    return own


@in_each_precision
def forward(op: OperationRecord, values: Buffer, trace: Buffer, rows: int, key: int) -> None:
    """u = γ·ẑ + β, where ẑ = (z − mean) / deviation.

    The statistics are the batch's in training. Evaluation uses their running averages, and so does a last
    batch of one row, which has no spread of its own.
    """
    cells = op.height * op.width
    count = rows * cells
    for j in range(op.units):
        z, u = _of_unit(op, trace, op.x, rows, j), _of_unit(op, trace, op.out, rows, j)
        normal = _of_unit(op, trace, op.normal, rows, j)
        mean, variance = values[op.running_mean + j], values[op.running_variance + j]
        if key != EVALUATION and rows > 1:
            mean = variance = 0.0
            for i in range(rows):
                for k in range(cells):
                    mean += z[i, k]
            mean /= count
            for i in range(rows):
                for k in range(cells):
                    variance += (z[i, k] - mean) ** 2
            variance /= count
            unbiased = variance * count / (count - 1)
            values[op.running_mean + j] += MOMENTUM * (mean - values[op.running_mean + j])
            values[op.running_variance + j] += MOMENTUM * (unbiased - values[op.running_variance + j])
        deviation = math.sqrt(variance + EPSILON)
        trace[op.mean + j], trace[op.deviation + j] = mean, deviation
        scale, shift = values[op.scale + j], values[op.shift + j]
        for i in range(rows):
            for k in range(cells):
                normal[i, k] = (z[i, k] - mean) / deviation
                u[i, k] = scale * normal[i, k] + shift


@in_each_precision
def backward(op: OperationRecord, values: Buffer, trace: Buffer, rows: int) -> None:
    """dz = (γ / deviation)·(du − mean(du) − ẑ·mean(du·ẑ)). The two means couple the rows."""
    cells = op.height * op.width
    for j in range(op.units):
        du, normal = _of_unit(op, trace, op.d_out, rows, j), _of_unit(op, trace, op.normal, rows, j)
        d_shift = d_scale = 0.0
        for i in range(rows):
            for k in range(cells):
                d_shift += du[i, k]
                d_scale += du[i, k] * normal[i, k]
        trace[op.d_shift + j], trace[op.d_scale + j] = d_shift, d_scale
        if op.d_x != ABSENT:
            dz = _of_unit(op, trace, op.d_x, rows, j)
            gain = values[op.scale + j] / trace[op.deviation + j]
            for i in range(rows):
                for k in range(cells):
                    coupling = (d_shift + normal[i, k] * d_scale) / (rows * cells) if rows > 1 else 0.0
                    dz[i, k] = gain * (du[i, k] - coupling)
