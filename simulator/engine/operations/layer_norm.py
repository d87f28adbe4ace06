"""Layer normalization, which standardizes each step of a sequence over its own units."""

import math

from simulator.base.arrays import Floats
from simulator.engine.compiled import Record, kernel
from simulator.engine.operations.batch_norm import EPSILON
from simulator.engine.operations.record import ABSENT
from simulator.engine.speed import matrix, vector


@kernel
def forward(op: Record, values: Floats, trace: Floats, rows: int) -> None:
    """u = γ·x̂ + β, where x̂ = (x − mean) / deviation"""
    units = op.units
    x, u = matrix(trace, op.x, rows, units), matrix(trace, op.out, rows, units)
    normal = matrix(trace, op.normal, rows, units)
    scale, shift = vector(values, op.scale, units), vector(values, op.shift, units)
    for i in range(rows):
        mean = variance = 0.0
        for j in range(units):
            mean += x[i, j]
        mean /= units
        for j in range(units):
            variance += (x[i, j] - mean) ** 2
        deviation = math.sqrt(variance / units + EPSILON)
        trace[op.mean + i], trace[op.deviation + i] = mean, deviation
        for j in range(units):
            normal[i, j] = (x[i, j] - mean) * (1 / deviation)
        for j in range(units):
            u[i, j] = scale[j] * normal[i, j] + shift[j]


@kernel
def backward(op: Record, values: Floats, trace: Floats, rows: int) -> None:
    """dx = (g − mean(g) − x̂·mean(g·x̂)) / deviation, where g = γ·du. The two means couple the units."""
    units = op.units
    du, normal = matrix(trace, op.d_out, rows, units), matrix(trace, op.normal, rows, units)
    scale = vector(values, op.scale, units)
    d_scale, d_shift = vector(trace, op.d_scale, units), vector(trace, op.d_shift, units)
    for j in range(units):
        d_scale[j] = d_shift[j] = 0.0
    for i in range(rows):
        for j in range(units):
            d_scale[j] += du[i, j] * normal[i, j]
        for j in range(units):
            d_shift[j] += du[i, j]
        if op.d_x == ABSENT:
            continue
        total = along_normal = 0.0
        for j in range(units):
            total += scale[j] * du[i, j]
            along_normal += scale[j] * du[i, j] * normal[i, j]
        dx, gain = vector(trace, op.d_x + i * units, units), 1 / trace[op.deviation + i]
        for j in range(units):
            dx[j] = gain * (scale[j] * du[i, j] - total / units - normal[i, j] * (along_normal / units))
