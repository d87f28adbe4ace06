"""Layer normalization, which standardizes each step of a sequence over its own units."""

import math

from simulator.engine.operations.batch_norm import EPSILON
from simulator.engine.operations.record import ABSENT, OperationRecord
from simulator.engine.separate import Buffer, in_each_precision
from simulator.engine.speed import dot, sum_of, sum_rows
from simulator.engine.views import like, matrix, vector


@in_each_precision
def forward(op: OperationRecord, values: Buffer, trace: Buffer, rows: int, key: int) -> None:
    """u = γ·x̂ + β, where x̂ = (x − mean) / deviation"""
    units = op.units
    scale, shift = vector(values, op.scale, units), vector(values, op.shift, units)
    count, one = like(trace, units), like(trace, 1)
    for i in range(rows):
        x, u = vector(trace, op.x + i * units, units), vector(trace, op.out + i * units, units)
        normal = vector(trace, op.normal + i * units, units)
        mean = sum_of(x) / count
        for j in range(units):
            normal[j] = x[j] - mean
        deviation = math.sqrt(dot(normal, normal) / count + like(trace, EPSILON))
        trace[op.mean + i], trace[op.deviation + i] = mean, deviation
        for j in range(units):
            normal[j] *= one / deviation
            u[j] = scale[j] * normal[j] + shift[j]


@in_each_precision
def backward(op: OperationRecord, values: Buffer, trace: Buffer, rows: int) -> None:
    """dx = (g − mean(g) − x̂·mean(g·x̂)) / deviation, where g = γ·du. The two means couple the units."""
    units = op.units
    scale, d_scale = vector(values, op.scale, units), vector(trace, op.d_scale, units)
    sum_rows(matrix(trace, op.d_out, rows, units), vector(trace, op.d_shift, units))
    d_scale[:] = 0.0
    count, one = like(trace, units), like(trace, 1)
    for i in range(rows):
        du, normal = vector(trace, op.d_out + i * units, units), vector(trace, op.normal + i * units, units)
        for j in range(units):
            d_scale[j] += du[j] * normal[j]
        if op.d_x == ABSENT:
            continue
        dx, deviation = vector(trace, op.d_x + i * units, units), trace[op.deviation + i]
        for j in range(units):
            dx[j] = scale[j] * du[j]
        mean, along_normal = sum_of(dx) / count, dot(dx, normal) / count
        for j in range(units):
            dx[j] = (dx[j] - mean - normal[j] * along_normal) * (one / deviation)
