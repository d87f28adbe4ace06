"""The weighted sum. X is (rows, inputs), W is (inputs, units) and Z is (rows, units)."""

from simulator.base.arrays import Floats
from simulator.engine.compiled import Record, inline
from simulator.engine.operations.record import ABSENT
from simulator.engine.speed import matrix, product, vector


@inline
def forward(op: Record, values: Floats, trace: Floats, rows: int) -> None:
    """Z = X W + b"""
    x = matrix(trace, op.x, rows, op.inputs)
    z = matrix(trace, op.out, rows, op.units)
    product(x, matrix(values, op.weights, op.inputs, op.units), z)
    if op.biases != ABSENT:
        biases = vector(values, op.biases, op.units)
        for i in range(rows):
            for j in range(op.units):
                z[i, j] += biases[j]


@inline
def backward(op: Record, values: Floats, trace: Floats, rows: int) -> None:
    """dW = Xᵀ dZ, db = the sum of dZ's rows, and dX = dZ Wᵀ"""
    x = matrix(trace, op.x, rows, op.inputs)
    dz = matrix(trace, op.d_out, rows, op.units)
    product(x.T, dz, matrix(trace, op.d_weights, op.inputs, op.units))
    if op.biases != ABSENT:
        db = vector(trace, op.d_biases, op.units)
        for j in range(op.units):
            db[j] = dz[0, j]
        for i in range(1, rows):
            for j in range(op.units):
                db[j] += dz[i, j]
    if op.d_x != ABSENT:
        weights = matrix(values, op.weights, op.inputs, op.units)
        product(dz, weights.T, matrix(trace, op.d_x, rows, op.inputs))
