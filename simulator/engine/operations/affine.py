"""The weighted sum. X is (rows, inputs), W is (inputs, units) and Z is (rows, units)."""

from simulator.base.arrays import Floats
from simulator.engine.compiled import Record, inline
from simulator.engine.operations.record import ABSENT
from simulator.engine.speed import add_to_rows, matrix, product, sum_rows, vector


@inline
def forward(op: Record, values: Floats, trace: Floats, rows: int) -> None:
    """Z = X W + b"""
    x = matrix(trace, op.x, rows, op.inputs)
    z = matrix(trace, op.out, rows, op.units)
    product(x, matrix(values, op.weights, op.inputs, op.units), z)
    if op.biases != ABSENT:
        add_to_rows(vector(values, op.biases, op.units), z)


@inline
def backward(op: Record, values: Floats, trace: Floats, rows: int) -> None:
    """dW = Xᵀ dZ, db = the sum of dZ's rows, and dX = dZ Wᵀ"""
    x = matrix(trace, op.x, rows, op.inputs)
    dz = matrix(trace, op.d_out, rows, op.units)
    product(x.T, dz, matrix(trace, op.d_weights, op.inputs, op.units))
    if op.biases != ABSENT:
        sum_rows(dz, vector(trace, op.d_biases, op.units))
    if op.d_x != ABSENT:
        weights = matrix(values, op.weights, op.inputs, op.units)
        product(dz, weights.T, matrix(trace, op.d_x, rows, op.inputs))
