"""Each activation a = f(z), beside its slope f′(z)."""

import math

from simulator.base.arrays import Floats
from simulator.engine.compiled import inline, kernel
from simulator.engine.speed import exp, expm1

NAMES = ("linear", "sigmoid", "tanh", "relu", "leaky_relu", "gelu", "step", "softmax")
LINEAR, SIGMOID, TANH, RELU, LEAKY_RELU, GELU, STEP, SOFTMAX = range(len(NAMES))
LEAK = 0.01


@inline
def sigmoid(z: float) -> float:
    return 1 / (1 + exp(-z))


@inline
def sigmoid_slope(a: float) -> float:
    return a * (1 - a)


@inline
def tanh(z: float) -> float:
    rise = expm1(2 * z)  # e²ᶻ − 1
    return rise / (rise + 2)


@inline
def tanh_slope(a: float) -> float:
    return 1 - a * a


@inline
def relu(z: float, leak: float) -> float:
    return z if z > 0 else leak * z + 0.0  # adding zero turns −0 into 0


@inline
def relu_slope(z: float, leak: float) -> float:
    return 1.0 if z > 0 else leak


@inline
def normal_cdf(z: float) -> float:
    return 0.5 * math.erfc(-z / math.sqrt(2))


@inline
def gelu(z: float) -> float:
    return z * normal_cdf(z)


@inline
def gelu_slope(z: float) -> float:
    return normal_cdf(z) + z * exp(-z * z / 2) / math.sqrt(2 * math.pi)


@kernel
def softmax(z: Floats, a: Floats, units: int) -> None:
    for start in range(0, len(z), units):
        largest = z[start]  # subtracting it changes nothing, and keeps the exponentials finite
        for i in range(start, start + units):
            largest = max(largest, z[i])
        total = 0.0
        for i in range(start, start + units):
            a[i] = exp(z[i] - largest)
            total += a[i]
        for i in range(start, start + units):
            a[i] /= total


@kernel
def activate(kind: int, z: Floats, a: Floats, units: int) -> None:
    """a = f(z), over a flat (rows × units) plane."""
    if kind == TANH:
        for i in range(len(z)):
            a[i] = tanh(z[i])
    elif kind == SIGMOID:
        for i in range(len(z)):
            a[i] = sigmoid(z[i])
    elif kind == GELU:
        for i in range(len(z)):
            a[i] = gelu(z[i])
    elif kind == STEP:
        for i in range(len(z)):
            a[i] = 1.0 if z[i] > 0 else 0.0
    elif kind == SOFTMAX:
        softmax(z, a, units)
    else:
        leak = _leak(kind)
        for i in range(len(z)):
            a[i] = relu(z[i], leak)


@kernel
def times_slope(kind: int, z: Floats, a: Floats, da: Floats, dz: Floats) -> None:
    """dz = da ⊙ f′(z), over flat planes."""
    if kind == TANH:
        for i in range(len(z)):
            dz[i] = da[i] * tanh_slope(a[i])
    elif kind == SIGMOID:
        for i in range(len(z)):
            dz[i] = da[i] * sigmoid_slope(a[i])
    elif kind == GELU:
        for i in range(len(z)):
            dz[i] = da[i] * gelu_slope(z[i])
    else:
        leak = _leak(kind)
        for i in range(len(z)):
            dz[i] = da[i] * relu_slope(z[i], leak)


@inline
def _leak(kind: int) -> float:
    """ReLU, leaky ReLU and the identity differ only in their slope below zero."""
    if kind == RELU:
        return 0.0
    return LEAK if kind == LEAKY_RELU else 1.0
