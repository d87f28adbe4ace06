"""How a gradient g becomes a change of the parameters p. These follow torch.optim.

`velocity` is the running mean or sum of g, and `square` the running mean of g².
"""

import math

import numpy as np
from numpy.typing import NDArray

from simulator.base.arrays import Floats
from simulator.engine.compiled import Record, inline, kernel
from simulator.engine.speed import flushed, vector

NAMES = ("sgd", "momentum", "rmsprop", "adam", "adamw")
SGD, MOMENTUM, RMSPROP, ADAM, ADAMW = range(len(NAMES))

# A stretch of the parameters, and how they are updated. A frozen stretch has a learning rate of 0.
NUMBERS = ("learning_rate", "weight_decay", "momentum", "beta1", "beta2", "epsilon", "l1")
GROUP = np.dtype(
    [
        *((name, np.int64) for name in ("start", "size", "optimizer")),
        *((name, np.float64) for name in NUMBERS),
    ],
    align=True,
)
Groups = NDArray[Record]


@inline
def descend(group: Record, p: Floats, gradient: Floats) -> None:
    """p ← p − η·g"""
    rate, decay = group.learning_rate, group.weight_decay
    for i in range(len(p)):
        p[i] -= rate * (gradient[i] + decay * p[i])


@kernel
def descend_with_momentum(group: Record, p: Floats, gradient: Floats, velocity: Floats) -> None:
    """v ← μ·v + g, then p ← p − η·v"""
    rate, decay, momentum = group.learning_rate, group.weight_decay, group.momentum
    for i in range(len(p)):
        velocity[i] = flushed(momentum * velocity[i] + (gradient[i] + decay * p[i]))
        p[i] -= rate * velocity[i]


@kernel
def rmsprop(group: Record, p: Floats, gradient: Floats, velocity: Floats, square: Floats) -> None:
    """s ← β₂·s + (1 − β₂)·g², then descend along g / (√s + ε)"""
    rate, decay, momentum = group.learning_rate, group.weight_decay, group.momentum
    beta2, epsilon = group.beta2, group.epsilon
    for i in range(len(p)):
        g = gradient[i] + decay * p[i]
        square[i] = flushed(beta2 * square[i] + (1 - beta2) * g * g)
        velocity[i] = flushed(momentum * velocity[i] + g / (math.sqrt(square[i]) + epsilon))
        p[i] -= rate * velocity[i]


@kernel
def adam(group: Record, p: Floats, gradient: Floats, mean: Floats, square: Floats, step: int) -> None:
    """p ← p − η·m̂ / (√ŝ + ε). The hats undo the pull of the averages' start at zero."""
    beta1, beta2, epsilon = group.beta1, group.beta2, group.epsilon
    rate, unbias = group.learning_rate / (1 - beta1**step), 1 / (1 - beta2**step)
    decoupled = group.optimizer == ADAMW
    decay = 0.0 if decoupled else group.weight_decay
    kept = 1 - group.learning_rate * group.weight_decay if decoupled else 1.0
    for i in range(len(p)):
        g = gradient[i] + decay * p[i]
        mean[i] = flushed(beta1 * mean[i] + (1 - beta1) * g)
        square[i] = flushed(beta2 * square[i] + (1 - beta2) * g * g)
        p[i] = kept * p[i] - rate * mean[i] / (math.sqrt(square[i] * unbias) + epsilon)


@kernel
def shrink(group: Record, p: Floats, square: Floats, step: int) -> None:
    """L1: move each weight towards zero as far as a steady gradient of λ₁ would, but never past it."""
    is_adam = group.optimizer >= ADAM
    pull = group.learning_rate * group.l1 / (1.0 if is_adam else 1 - group.momentum)
    unbias = 1 / (1 - group.beta2**step) if is_adam else 1.0
    for i in range(len(p)):
        scale = math.sqrt(square[i] * unbias) + group.epsilon if group.optimizer >= RMSPROP else 1.0
        p[i] = 0.0 if abs(p[i]) <= pull / scale else p[i] - math.copysign(pull / scale, p[i])


@inline
def update(
    groups: Groups, values: Floats, gradient: Floats, velocity: Floats, square: Floats, step: int
) -> None:
    """Change the parameters by one step of their optimizer. `step` counts its updates, from 1."""
    for index in range(len(groups)):
        group = groups[index]
        p, g = vector(values, group.start, group.size), vector(gradient, group.start, group.size)
        v, s = vector(velocity, group.start, group.size), vector(square, group.start, group.size)
        if group.optimizer >= ADAM:
            adam(group, p, g, v, s, step)
        elif group.optimizer == RMSPROP:
            rmsprop(group, p, g, v, s)
        elif group.momentum > 0:
            descend_with_momentum(group, p, g, v)
        else:
            descend(group, p, g)
        if group.l1 > 0:
            shrink(group, p, s, step)
