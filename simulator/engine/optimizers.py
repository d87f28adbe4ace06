"""How a gradient g becomes a change of the parameters p. These follow torch.optim.

`velocity` is the running mean or sum of g, and `square` the running mean of g².
"""

import math

import numpy as np

from simulator.base.arrays import Floats
from simulator.engine.compiled import Record, inline, kernel
from simulator.engine.passes import Layers
from simulator.engine.speed import flushed

NAMES = ("sgd", "momentum", "rmsprop", "adam", "adamw")
SGD, MOMENTUM, RMSPROP, ADAM, ADAMW = range(len(NAMES))

_NUMBERS = ("learning_rate", "weight_decay", "momentum", "beta1", "beta2", "epsilon", "l1")
SETTINGS = np.dtype([("optimizer", np.int64), *((name, np.float64) for name in _NUMBERS)], align=True)


@inline
def descend(settings: Record, p: Floats, gradient: Floats) -> None:
    """p ← p − η·g"""
    rate, decay = settings.learning_rate, settings.weight_decay
    for i in range(len(p)):
        p[i] -= rate * (gradient[i] + decay * p[i])


@kernel
def descend_with_momentum(settings: Record, p: Floats, gradient: Floats, velocity: Floats) -> None:
    """v ← μ·v + g, then p ← p − η·v"""
    rate, decay, momentum = settings.learning_rate, settings.weight_decay, settings.momentum
    for i in range(len(p)):
        velocity[i] = flushed(momentum * velocity[i] + (gradient[i] + decay * p[i]))
        p[i] -= rate * velocity[i]


@kernel
def rmsprop(settings: Record, p: Floats, gradient: Floats, velocity: Floats, square: Floats) -> None:
    """s ← β₂·s + (1 − β₂)·g², then descend along g / (√s + ε)"""
    rate, decay, momentum = settings.learning_rate, settings.weight_decay, settings.momentum
    beta2, epsilon = settings.beta2, settings.epsilon
    for i in range(len(p)):
        g = gradient[i] + decay * p[i]
        square[i] = flushed(beta2 * square[i] + (1 - beta2) * g * g)
        velocity[i] = flushed(momentum * velocity[i] + g / (math.sqrt(square[i]) + epsilon))
        p[i] -= rate * velocity[i]


@kernel
def adam(settings: Record, p: Floats, gradient: Floats, mean: Floats, square: Floats, step: int) -> None:
    """p ← p − η·m̂ / (√ŝ + ε). The hats undo the pull of the averages' start at zero."""
    beta1, beta2, epsilon = settings.beta1, settings.beta2, settings.epsilon
    rate, unbias = settings.learning_rate / (1 - beta1**step), 1 / (1 - beta2**step)
    decoupled = settings.optimizer == ADAMW
    decay = 0.0 if decoupled else settings.weight_decay
    kept = 1 - settings.learning_rate * settings.weight_decay if decoupled else 1.0
    for i in range(len(p)):
        g = gradient[i] + decay * p[i]
        mean[i] = flushed(beta1 * mean[i] + (1 - beta1) * g)
        square[i] = flushed(beta2 * square[i] + (1 - beta2) * g * g)
        p[i] = kept * p[i] - rate * mean[i] / (math.sqrt(square[i] * unbias) + epsilon)


@kernel
def shrink(settings: Record, layers: Layers, p: Floats, square: Floats, step: int) -> None:
    """L1: move each weight towards zero as far as a steady gradient of λ₁ would, but never past it."""
    is_adam = settings.optimizer >= ADAM
    pull = settings.learning_rate * settings.l1 / (1.0 if is_adam else 1 - settings.momentum)
    unbias = 1 / (1 - settings.beta2**step) if is_adam else 1.0
    for index in range(len(layers)):
        layer = layers[index]
        for i in range(layer.weights, layer.weights + layer.inputs * layer.units):
            scale = math.sqrt(square[i] * unbias) + settings.epsilon if settings.optimizer >= RMSPROP else 1.0
            p[i] = 0.0 if abs(p[i]) <= pull / scale else p[i] - math.copysign(pull / scale, p[i])


@inline
def update(
    settings: Record, layers: Layers, p: Floats, gradient: Floats, velocity: Floats, square: Floats, step: int
) -> None:
    """Change `p` by one step of the chosen optimizer. `step` counts that optimizer's updates, from 1."""
    if settings.optimizer >= ADAM:
        adam(settings, p, gradient, velocity, square, step)
    elif settings.optimizer == RMSPROP:
        rmsprop(settings, p, gradient, velocity, square)
    elif settings.momentum > 0:
        descend_with_momentum(settings, p, gradient, velocity)
    else:
        descend(settings, p, gradient)
    if settings.l1 > 0:
        shrink(settings, layers, p, square, step)
