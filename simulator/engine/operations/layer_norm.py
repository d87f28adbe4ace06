"""Layer normalization, which standardizes each step of a sequence over its own units."""

import math

from simulator.base.arrays import Floats
from simulator.engine.compiled import Record, kernel
from simulator.engine.operations.batch_norm import EPSILON
from simulator.engine.operations.record import ABSENT
from simulator.engine.speed import dot, matrix, sum_of, sum_rows, vector


@kernel
def forward(op: Record, values: Floats, trace: Floats, rows: int) -> None:
    """u = γ·x̂ + β, where x̂ = (x − mean) / deviation"""
    units = op.units
    scale, shift = vector(values, op.scale, units), vector(values, op.shift, units)
    for i in range(rows):
        x, u = vector(trace, op.x + i * units, units), vector(trace, op.out + i * units, units)
        normal = vector(trace, op.normal + i * units, units)
        mean = sum_of(x) / units
        for j in range(units):
            normal[j] = x[j] - mean
        deviation = math.sqrt(dot(normal, normal) / units + EPSILON)
        trace[op.mean + i], trace[op.deviation + i] = mean, deviation
        for j in range(units):
            normal[j] *= 1 / deviation
            u[j] = scale[j] * normal[j] + shift[j]


@kernel
def backward(op: Record, values: Floats, trace: Floats, rows: int) -> None:
    """dx = (g − mean(g) − x̂·mean(g·x̂)) / deviation, where g = γ·du. The two means couple the units."""
    units = op.units
    scale, d_scale = vector(values, op.scale, units), vector(trace, op.d_scale, units)
    sum_rows(matrix(trace, op.d_out, rows, units), vector(trace, op.d_shift, units))
    d_scale[:] = 0.0
    for i in range(rows):
        du, normal = vector(trace, op.d_out + i * units, units), vector(trace, op.normal + i * units, units)
        for j in range(units):
            d_scale[j] += du[j] * normal[j]
        if op.d_x == ABSENT:
            continue
        dx, deviation = vector(trace, op.d_x + i * units, units), trace[op.deviation + i]
        for j in range(units):
            dx[j] = scale[j] * du[j]
        mean, along_normal = sum_of(dx) / units, dot(dx, normal) / units
        for j in range(units):
            dx[j] = (dx[j] - mean - normal[j] * along_normal) * (1 / deviation)
