"""Each row's loss ℓ, beside the derivative that starts the backward pass.

Its x is the output's weighted sum z, and its y is the output ŷ. ℓ is `op.share` times the sum over the
outputs, so a share of 1 / outputs makes it their mean.
"""

import math

from simulator.base.arrays import Floats
from simulator.engine.compiled import inline
from simulator.engine.operations.record import OperationRecord
from simulator.engine.separate import Buffer, in_each_precision
from simulator.engine.views import like, matrix, vector

NAMES = (
    "softmax_cross_entropy",
    "cross_entropy",
    "squared_error",
    "half_squared_error",
    "perceptron",
    "hinge",
)
SOFTMAX_CROSS_ENTROPY, CROSS_ENTROPY, SQUARED_ERROR, HALF_SQUARED_ERROR, PERCEPTRON, HINGE = range(len(NAMES))


@in_each_precision
def forward(op: OperationRecord, values: Buffer, trace: Buffer, rows: int, key: int) -> None:
    z, a = matrix(trace, op.x, rows, op.units), matrix(trace, op.y, rows, op.units)
    t = matrix(trace, op.targets, rows, op.units)
    for i in range(rows):
        total = 0.0
        if op.function == SOFTMAX_CROSS_ENTROPY:  # −ln ŷ of the true class, from z, since ŷ may round to 0
            top = largest_in_row(z, i)
            total = z[i, top] - z[i, largest_in_row(t, i)] - math.log(a[i, top])
        else:
            for j in range(op.units):
                total += _of_one_output(op.function, z[i, j], a[i, j], t[i, j])
        trace[op.out + i] = op.share * total


@inline
def _of_one_output(loss: int, z: float, a: float, t: float) -> float:
    if loss == CROSS_ENTROPY:  # −t ln ŷ − (1 − t) ln(1 − ŷ), from z
        return max(z, 0.0) - t * z + math.log1p(math.exp(-abs(z)))
    if loss == SQUARED_ERROR:
        return (a - t) ** 2
    if loss == HALF_SQUARED_ERROR:
        return (a - t) ** 2 / 2
    if loss == PERCEPTRON:  # how far the sum is on the wrong side of zero
        return (a - t) * z
    if loss == HINGE:
        return 0.0 if t * z >= 1 else 1 - t * z  # so that a sum with no value gives a loss with none
    raise ValueError("this loss has no forward step")


@in_each_precision
def backward(op: OperationRecord, values: Buffer, trace: Buffer, rows: int) -> None:
    """∂ℓ/∂ŷ for a squared error, which the output's activation then passes back. For the others, ∂ℓ/∂z."""
    size = rows * op.units
    z, a, t = vector(trace, op.x, size), vector(trace, op.y, size), vector(trace, op.targets, size)
    if op.function == SQUARED_ERROR or op.function == HALF_SQUARED_ERROR:
        factor = like(a, op.share * (2 if op.function == SQUARED_ERROR else 1))
        for i in range(size):
            trace[op.d_y + i] = factor * (a[i] - t[i])
    elif op.function == CROSS_ENTROPY or op.function == SOFTMAX_CROSS_ENTROPY or op.function == PERCEPTRON:
        for i in range(size):  # cross-entropy's 1/ŷ cancels the slope of its sigmoid or softmax
            trace[op.d_x + i] = like(a, op.share) * (a[i] - t[i])
    elif op.function == HINGE:
        for i in range(size):
            trace[op.d_x + i] = -op.share * t[i] if t[i] * z[i] < 1 else 0.0
    else:
        raise ValueError("this loss has no backward step")


@inline
def largest_in_row(numbers: Floats, row: int) -> int:
    """The column of a row's largest number."""
    top = 0
    for column in range(numbers.shape[1]):
        top = column if numbers[row, column] > numbers[row, top] else top
    return top
