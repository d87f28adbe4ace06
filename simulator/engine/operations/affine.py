"""The weighted sum. X is (rows, inputs), W is (inputs, units) and Z is (rows, units)."""

from simulator.engine.operations.record import ABSENT, OperationRecord
from simulator.engine.products import product, product_by_rows, product_with_transpose
from simulator.engine.separate import Buffer, in_each_precision
from simulator.engine.speed import add_to_rows, sum_rows
from simulator.engine.views import matrix, vector


@in_each_precision
def forward(op: OperationRecord, values: Buffer, trace: Buffer, rows: int, key: int) -> None:
    """Z = X W + b"""
    x = matrix(trace, op.x, rows, op.inputs)
    z = matrix(trace, op.out, rows, op.units)
    product_by_rows(x, matrix(values, op.weights, op.inputs, op.units), z)
    if op.biases != ABSENT:
        add_to_rows(vector(values, op.biases, op.units), z)


@in_each_precision
def backward(op: OperationRecord, values: Buffer, trace: Buffer, rows: int) -> None:
    """dX = dZ Wᵀ, dW = Xᵀ dZ, and db = the sum of dZ's rows"""
    x = matrix(trace, op.x, rows, op.inputs)
    dz = matrix(trace, op.d_out, rows, op.units)
    dw = matrix(trace, op.d_weights, op.inputs, op.units)
    if op.d_x != ABSENT:  # first, while dW is still free to use as scratch space
        weights = matrix(values, op.weights, op.inputs, op.units)
        product_with_transpose(dz, weights, dw, matrix(trace, op.d_x, rows, op.inputs))
    product(x.T, dz, dw)
    if op.biases != ABSENT:
        sum_rows(dz, vector(trace, op.d_biases, op.units))
