"""How a gradient g becomes a change of the parameters p. These follow torch.optim.

`velocity` is the running mean or sum of g, and `square` the running mean of g².
"""

import math
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from simulator.base.arrays import Floats
from simulator.engine.compiled import Record, inline, kernel
from simulator.engine.separate import many_records
from simulator.engine.speed import flushed
from simulator.engine.views import like, vector

NAMES = ("sgd", "momentum", "rmsprop", "adam", "adamw")
SGD, MOMENTUM, RMSPROP, ADAM, ADAMW = range(len(NAMES))
CLIP_GUARD = 1e-6  # is added to the norm, as PyTorch does

# A stretch of the parameters, and how they are updated. One that does not learn still keeps its moments.
NUMBERS = ("learning_rate", "weight_decay", "momentum", "beta1", "beta2", "epsilon", "l1")
GROUP = np.dtype(
    [
        *((name, np.int64) for name in ("start", "size", "learns", "optimizer", "nesterov")),
        *((name, np.float64) for name in NUMBERS),
    ],
    align=True,
)
Groups = Annotated[NDArray[Record], many_records(GROUP)]


@inline
def descend(group: Record, rate: float, p: Floats, gradient: Floats) -> None:
    """p ← p − η·g"""
    decay = like(p, group.weight_decay)
    for i in range(len(p)):
        p[i] -= rate * (gradient[i] + decay * p[i])


@kernel
def descend_with_momentum(group: Record, rate: float, p: Floats, gradient: Floats, velocity: Floats) -> None:
    """v ← μ·v + g, then p ← p − η·v. Nesterov's looks ahead, and steps along g + μ·v."""
    decay, momentum, nesterov = like(p, group.weight_decay), like(p, group.momentum), group.nesterov
    for i in range(len(p)):
        g = gradient[i] + decay * p[i]
        velocity[i] = flushed(momentum * velocity[i] + g)
        p[i] -= rate * (g + momentum * velocity[i] if nesterov else velocity[i])


@kernel
def rmsprop(
    group: Record, rate: float, p: Floats, gradient: Floats, velocity: Floats, square: Floats
) -> None:
    """s ← β₂·s + (1 − β₂)·g², then descend along g / (√s + ε)"""
    decay, momentum = like(p, group.weight_decay), like(p, group.momentum)
    beta2, rest2, epsilon = like(p, group.beta2), like(p, 1 - group.beta2), like(p, group.epsilon)
    for i in range(len(p)):
        g = gradient[i] + decay * p[i]
        square[i] = flushed(beta2 * square[i] + rest2 * g * g)
        velocity[i] = flushed(momentum * velocity[i] + g / (math.sqrt(square[i]) + epsilon))
        p[i] -= rate * velocity[i]


@kernel
def adam(
    group: Record, rate: float, p: Floats, gradient: Floats, mean: Floats, square: Floats, step: int
) -> None:
    """p ← p − η·m̂ / (√ŝ + ε). The hats undo the pull of the averages' start at zero."""
    beta1, rest1 = like(p, group.beta1), like(p, 1 - group.beta1)
    beta2, rest2, epsilon = like(p, group.beta2), like(p, 1 - group.beta2), like(p, group.epsilon)
    unbiased_rate, unbias = like(p, rate / (1 - group.beta1**step)), like(p, 1 / (1 - group.beta2**step))
    decoupled = group.optimizer == ADAMW
    decay = like(p, 0.0 if decoupled else group.weight_decay)
    kept = like(p, 1 - rate * group.weight_decay if decoupled else 1.0)
    for i in range(len(p)):
        g = gradient[i] + decay * p[i]
        mean[i] = flushed(beta1 * mean[i] + rest1 * g)
        square[i] = flushed(beta2 * square[i] + rest2 * g * g)
        p[i] = kept * p[i] - unbiased_rate * mean[i] / (math.sqrt(square[i] * unbias) + epsilon)


@kernel
def shrink(group: Record, rate: float, p: Floats, square: Floats, step: int) -> None:
    """L1: move each weight towards zero as far as a steady gradient of λ₁ would, but never past it."""
    is_adam = group.optimizer >= ADAM
    pull = rate * group.l1 / (1.0 if is_adam else 1 - group.momentum)
    unbias = 1 / (1 - group.beta2**step) if is_adam else 1.0
    for i in range(len(p)):
        scale = math.sqrt(square[i] * unbias) + group.epsilon if group.optimizer >= RMSPROP else 1.0
        p[i] = 0.0 if abs(p[i]) <= pull / scale else p[i] - math.copysign(pull / scale, p[i])


@kernel
def clip(groups: Groups, gradient: Floats, longest: float, clipped: Floats) -> None:
    """Shorten the whole gradient to a norm of at most `longest`. Only what learns counts towards its norm."""
    squares = 0.0
    for index in range(len(groups)):
        group = groups[index]
        for i in range(group.start, group.start + group.size * group.learns):
            squares += gradient[i] ** 2
    share = min(1.0, longest / (math.sqrt(squares) + CLIP_GUARD))
    for i in range(len(gradient)):
        clipped[i] = share * gradient[i]


@inline
def update(
    groups: Groups,
    scheduled: float,
    values: Floats,
    gradient: Floats,
    velocity: Floats,
    square: Floats,
    step: int,
) -> None:
    """Change the parameters by one step of their optimizer.

    `scheduled` is the share of their learning rate to use. `step` counts the optimizer's updates, from 1.
    """
    for index in range(len(groups)):
        group = groups[index]
        rate = like(values, scheduled * group.learning_rate if group.learns else 0.0)
        p, g = vector(values, group.start, group.size), vector(gradient, group.start, group.size)
        v, s = vector(velocity, group.start, group.size), vector(square, group.start, group.size)
        if group.optimizer >= ADAM:
            adam(group, rate, p, g, v, s, step)
        elif group.optimizer == RMSPROP:
            rmsprop(group, rate, p, g, v, s)
        elif group.momentum > 0:
            descend_with_momentum(group, rate, p, g, v)
        else:
            descend(group, rate, p, g)
        if group.l1 > 0:
            shrink(group, rate, p, s, step)
