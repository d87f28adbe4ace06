"""Random numbers inside compiled code. Each is a hash of its key and its index, so replay repeats it."""

import math

import numpy as np

from simulator.base.arrays import Floats, Integers
from simulator.engine.compiled import inline, kernel


@inline
def mixed(key: int, index: int) -> int:
    """The SplitMix64 hash: a new key for each index."""
    bits = np.uint64(key) + np.uint64(index + 1) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64(bits ^ (bits >> np.uint64(31)))  # type: ignore[return-value]


@inline
def uniform(key: int, index: int) -> float:
    """A random number in [0, 1)."""
    return (mixed(key, index) & (2**53 - 1)) * 2.0**-53


@kernel
def add_noise(x: Floats, deviation: float, key: int) -> None:
    """Add normal noise to `x`, in place."""
    for i in range(len(x)):  # the Box-Muller transform
        radius = math.sqrt(-2 * math.log(1 - uniform(key, 2 * i)))
        x[i] += deviation * radius * math.cos(2 * math.pi * uniform(key, 2 * i + 1))


@kernel
def arrange(order: Integers, shuffled: bool, key: int) -> None:
    """Fill `order` with 0, 1, 2, …, in a random order if asked."""
    for i in range(len(order)):
        j = int(uniform(key, i) * (i + 1)) if shuffled else i
        order[i] = order[j]
        order[j] = i
