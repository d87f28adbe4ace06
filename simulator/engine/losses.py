"""Each loss ℓ of one row, beside the output error δ = ∂ℓ/∂z that it starts the backward pass with."""

import math

from simulator.base.arrays import Floats
from simulator.engine.activations import SIGMOID, SOFTMAX, sigmoid_slope
from simulator.engine.compiled import inline, kernel

NAMES = ("cross_entropy", "squared_error", "half_squared_error", "perceptron")
CROSS_ENTROPY, SQUARED_ERROR, HALF_SQUARED_ERROR, PERCEPTRON = range(len(NAMES))


@inline
def target(y: float, unit: int, units: int) -> float:
    """One output aims at y itself; several aim at its one-hot code."""
    if units == 1:
        return y
    return 1.0 if y == unit else 0.0


@inline
def _square_factor(loss: int, units: int) -> float:
    return (1.0 if loss == SQUARED_ERROR else 0.5) / units


@inline
def row_loss(loss: int, output: int, z: Floats, a: Floats, y: float, row: int) -> float:
    """The loss of one row. `z` and `a` are the output layer's, each (rows, units)."""
    units = z.shape[1]
    if output == SOFTMAX:  # −log aₜ, from the logits, since aₜ may have rounded to 0
        top = predicted_class(z, row)
        return float(z[row, top] - z[row, int(y)] - math.log(a[row, top]))
    total = 0.0
    for unit in range(units):
        t, logit = target(y, unit, units), z[row, unit]
        if loss == CROSS_ENTROPY:  # −t log a − (1 − t) log(1 − a), from the logit
            total += max(logit, 0.0) - t * logit + math.log1p(math.exp(-abs(logit)))
        elif loss == PERCEPTRON:  # how far the sum is on the wrong side of zero
            total += (a[row, unit] - t) * logit
        else:
            total += _square_factor(loss, units) * (a[row, unit] - t) ** 2
    return total


@kernel
def output_error(loss: int, output: int, a: Floats, y: Floats, dz: Floats) -> None:
    """Fill `dz` with δ = ∂ℓ/∂z of each row's own loss. `a` and `dz` are (rows, units)."""
    rows, units = a.shape
    for row in range(rows):
        for unit in range(units):
            # Cross-entropy's 1/a cancels the slope of its sigmoid or softmax, which leaves just a − t.
            error = a[row, unit] - target(y[row], unit, units)
            if loss != CROSS_ENTROPY and loss != PERCEPTRON:
                error *= 2 * _square_factor(loss, units)
                error *= sigmoid_slope(a[row, unit]) if output == SIGMOID else 1.0
            dz[row, unit] = error


@inline
def predicted_class(outputs: Floats, row: int) -> int:
    """The index of the largest of a row's outputs."""
    top = 0
    for unit in range(outputs.shape[1]):
        top = unit if outputs[row, unit] > outputs[row, top] else top
    return top
