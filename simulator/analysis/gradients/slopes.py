"""Each activation's slope in plain NumPy, for analyses that work through the backward pass themselves."""

import math

import numpy as np

from simulator.base.arrays import Floats
from simulator.engine.functions import LEAK


def slope(kind: str, u: Floats, h: Floats) -> Floats:
    """f′(u), where h = f(u)."""
    if kind == "sigmoid":
        return h * (1 - h)
    if kind == "tanh":
        return 1 - h * h
    if kind == "gelu":
        return np.asarray(normal_cdf(u) + u * np.exp(-u * u / 2) / np.sqrt(2 * np.pi))
    slope_below_zero = {"relu": 0.0, "leaky_relu": LEAK, "linear": 1.0}[kind]
    return np.where(u > 0, 1.0, slope_below_zero)


normal_cdf = np.vectorize(lambda z: math.erfc(-z / math.sqrt(2)) / 2, otypes=[float])  # Φ
