"""Batch normalization, dropout and residual connections, each beside its backward pass."""

import math

from simulator.base.arrays import Floats
from simulator.engine.compiled import Record, kernel
from simulator.engine.kernel_random import uniform
from simulator.engine.speed import matrix, vector

EPSILON = 1e-5  # PyTorch's values
MOMENTUM = 0.1


@kernel
def normalize(layer: Record, values: Floats, trace: Floats, rows: int, training: bool) -> None:
    """u = γ·ẑ + β, where ẑ = (z − mean) / deviation.

    The statistics are the batch's in training. Evaluation uses their running averages, and so does a last
    batch of one row, which has no spread of its own.
    """
    z, u = matrix(trace, layer.z, rows, layer.units), matrix(trace, layer.u, rows, layer.units)
    normal = matrix(trace, layer.normal, rows, layer.units)
    for j in range(layer.units):
        mean, variance = values[layer.running_mean + j], values[layer.running_variance + j]
        if training and rows > 1:
            mean = variance = 0.0
            for i in range(rows):
                mean += z[i, j]
            mean /= rows
            for i in range(rows):
                variance += (z[i, j] - mean) ** 2
            variance /= rows
            unbiased = variance * rows / (rows - 1)
            values[layer.running_mean + j] += MOMENTUM * (mean - values[layer.running_mean + j])
            values[layer.running_variance + j] += MOMENTUM * (unbiased - values[layer.running_variance + j])
        deviation = math.sqrt(variance + EPSILON)
        trace[layer.mean + j], trace[layer.deviation + j] = mean, deviation
        for i in range(rows):
            normal[i, j] = (z[i, j] - mean) / deviation
            u[i, j] = values[layer.scale + j] * normal[i, j] + values[layer.shift + j]


@kernel
def normalize_backward(layer: Record, values: Floats, trace: Floats, rows: int, gradient: Floats) -> None:
    """dz = (γ / deviation)·(du − mean(du) − ẑ·mean(du·ẑ)). The two means couple the rows."""
    du, dz = matrix(trace, layer.du, rows, layer.units), matrix(trace, layer.dz, rows, layer.units)
    normal = matrix(trace, layer.normal, rows, layer.units)
    for j in range(layer.units):
        d_shift = d_scale = 0.0
        for i in range(rows):
            d_shift += du[i, j]
            d_scale += du[i, j] * normal[i, j]
        gradient[layer.shift + j], gradient[layer.scale + j] = d_shift, d_scale
        gain = values[layer.scale + j] / trace[layer.deviation + j]
        for i in range(rows):
            coupling = (d_shift + normal[i, j] * d_scale) / rows if rows > 1 else 0.0
            dz[i, j] = gain * (du[i, j] - coupling)


@kernel
def mask(layer: Record, trace: Floats, rows: int, dropout: float, key: int) -> None:
    """a = keep ⊙ h. Keep is 0 for a dropped or silenced unit, and 1 / (1 − p) for a survivor."""
    for i in range(rows):
        for j in range(layer.units):
            at = i * layer.units + j
            survives = dropout == 0 or uniform(key, at) >= dropout
            keep = trace[layer.unit_enabled + j] / (1 - dropout) if survives else 0.0
            trace[layer.keep + at] = keep
            trace[layer.a + at] = keep * trace[layer.h + at]


@kernel
def mask_backward(layer: Record, trace: Floats, rows: int) -> None:
    """du ← keep ⊙ du: no error reaches a dropped or silenced unit."""
    du, keep = vector(trace, layer.du, rows * layer.units), vector(trace, layer.keep, rows * layer.units)
    for i in range(len(du)):
        du[i] *= keep[i]


@kernel
def skip(layer: Record, trace: Floats, rows: int) -> None:
    """a = branch + a_in, where the branch is the activation after any mask."""
    branch = layer.a if layer.masked else layer.h
    for i in range(rows * layer.units):
        trace[layer.a + i] = trace[branch + i] + trace[layer.a_in + i]


@kernel
def skip_backward(layer: Record, trace: Floats, rows: int) -> None:
    """da_in ← da_in + da: the error also goes round the layer, undiminished."""
    for i in range(rows * layer.units):
        trace[layer.da_in + i] += trace[layer.da + i]
