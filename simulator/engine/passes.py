"""The forward and the backward pass.

`values` holds the parameters and `trace` every intermediate, both flat. A layer's record says where its
pieces are in them (see model/workspace.py). From a_in, a layer computes in turn:

    z   the weighted sum
    u   z after batch normalization
    h   the activation f(u)
    a   h after dropout, silencing and the residual connection

dz, du and da are the loss's derivatives by them. In a plain layer u is z, a is h, and du is dz.
"""

from typing import cast

import numpy as np
from numpy.typing import NDArray

from simulator.base.arrays import Floats
from simulator.engine import deep
from simulator.engine.activations import activate, times_slope
from simulator.engine.compiled import Record, entry, inline, kernel
from simulator.engine.kernel_random import mixed
from simulator.engine.losses import output_error, predicted_class, row_loss
from simulator.engine.speed import matrix, product, vector

Layers = NDArray[Record]

# A literal argument would compile the callee once more. These are not literals to Numba.
TRAINING, _EVALUATION = cast(bool, np.True_), cast(bool, np.False_)


@entry
def forward(
    layers: Layers, values: Floats, trace: Floats, rows: int, training: bool, dropout: float, key: int
) -> None:
    """Z = A_in W + b and A = f(Z), from the first layer to the last. The inputs are in the trace.

    `key` seeds the dropout masks.
    """
    for index in range(len(layers)):
        layer = layers[index]
        size = rows * layer.units
        a_in = matrix(trace, layer.a_in, rows, layer.inputs)
        z = matrix(trace, layer.z, rows, layer.units)

        product(a_in, matrix(values, layer.weights, layer.inputs, layer.units), z)
        if layer.biased:
            _add_to_rows(z, vector(values, layer.biases, layer.units))
        if layer.normalized:
            deep.normalize(layer, values, trace, rows, training)
        activate(layer.activation, vector(trace, layer.u, size), vector(trace, layer.h, size), layer.units)
        if layer.masked:
            deep.mask(layer, trace, rows, dropout, mixed(key, index))
        if layer.residual:
            deep.skip(layer, trace, rows)


@kernel
def backward(layers: Layers, values: Floats, trace: Floats, loss: int, y: Floats, gradient: Floats) -> None:
    """dZ = (dZ′ W′ᵀ) ⊙ f′(Z) and dW = A_inᵀ dZ / m, from the last layer to the first."""
    rows, last = len(y), len(layers) - 1
    for index in range(last, -1, -1):
        layer = layers[index]
        size = rows * layer.units
        a_in = matrix(trace, layer.a_in, rows, layer.inputs)
        dz = matrix(trace, layer.dz, rows, layer.units)

        if index == last:
            output_error(loss, layer.activation, matrix(trace, layer.a, rows, layer.units), y, dz)
        else:
            u, h = vector(trace, layer.u, size), vector(trace, layer.h, size)
            times_slope(layer.activation, u, h, vector(trace, layer.da, size), vector(trace, layer.du, size))
        if layer.masked:
            deep.mask_backward(layer, trace, rows)
        if layer.normalized:
            deep.normalize_backward(layer, values, trace, rows, gradient)

        product(a_in.T, dz, matrix(gradient, layer.weights, layer.inputs, layer.units))
        if layer.biased:
            _sum_rows(dz, vector(gradient, layer.biases, layer.units))

        if index > 0:
            weights = matrix(values, layer.weights, layer.inputs, layer.units)
            product(dz, weights.T, matrix(trace, layer.da_in, rows, layer.inputs))
        if layer.residual:
            deep.skip_backward(layer, trace, rows)

    share = 1 / rows  # the batch's gradient is the mean of its rows'
    for i in range(len(gradient)):
        gradient[i] *= share


@inline
def _add_to_rows(z: Floats, biases: Floats) -> None:
    for i in range(z.shape[0]):
        for j in range(z.shape[1]):
            z[i, j] += biases[j]


@inline
def _sum_rows(dz: Floats, total: Floats) -> None:
    for j in range(dz.shape[1]):
        total[j] = dz[0, j]
    for i in range(1, dz.shape[0]):
        for j in range(dz.shape[1]):
            total[j] += dz[i, j]


@entry
def batch_metrics(
    output: Record, trace: Floats, loss: int, y: Floats, losses: Floats
) -> tuple[float, float, float]:
    """Each row's loss after a forward pass. Returns the sums of loss, right answers and squared error."""
    z, a = matrix(trace, output.z, len(y), output.units), matrix(trace, output.a, len(y), output.units)
    total = right = squared = 0.0
    for row in range(len(y)):
        losses[row] = row_loss(loss, output.activation, z, a, y[row], row)
        total += losses[row]
        right += y[row] == (predicted_class(z, row) if output.units > 1 else int(a[row, 0] > 0.5))
        squared += (a[row, 0] - y[row]) ** 2
    return total, right, squared


@entry
def score(
    layers: Layers,
    value_sets: Floats,
    trace: Floats,
    loss: int,
    x: Floats,
    y: Floats,
    losses: Floats,
    out: Floats,
) -> None:
    """Score several sets of values, one in each row of `value_sets`, on the rows `x` and `y`.

    `out` is (len(value_sets), 3), and receives each set's mean loss, accuracy and squared error.
    Rows go through in blocks of len(losses), which stay in the processor's cache.
    """
    for which in range(len(value_sets)):
        out[which, 0] = out[which, 1] = out[which, 2] = 0.0
        for start in range(0, len(y), len(losses)):
            rows = min(len(losses), len(y) - start)
            source = vector(x, start * x.shape[1], rows * x.shape[1])
            inputs = vector(trace, layers[0].a_in, len(source))
            for i in range(len(source)):
                inputs[i] = source[i]
            values = vector(value_sets, which * value_sets.shape[1], value_sets.shape[1])
            unused_key = int(_EVALUATION)  # 0, but not a literal
            forward(layers, values, trace, rows, _EVALUATION, 0.0, unused_key)
            sums = batch_metrics(layers[len(layers) - 1], trace, loss, vector(y, start, rows), losses)
            for column in range(3):
                out[which, column] += sums[column]
        for column in range(3):
            out[which, column] /= len(y)
