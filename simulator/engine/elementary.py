"""The pieces that `functions.py` is written in. They take NumPy arrays here, and single numbers in a kernel.

`elementwise.py` gives each its compiled form. This module does not load Numba.
"""

import math
from typing import Any

import numpy as np

LARGEST_EXPONENT = 708.0  # e to any greater power overflows
RUN_LENGTHS = (8, 4, 2, 1)  # of the neighbouring cells that a convolution copies in one move

_erfc = np.vectorize(math.erfc, otypes=[float])


def exp(x: Any) -> Any:
    """eˣ, which stays finite."""
    return np.exp(np.minimum(x, LARGEST_EXPONENT))


def expm1(x: Any) -> Any:
    """eˣ − 1, which keeps its digits near 0."""
    return np.expm1(np.minimum(x, LARGEST_EXPONENT))


def normal_cdf(x: Any) -> Any:
    """Φ(x), the chance that a standard normal number is below x."""
    return 0.5 * _erfc(-x / math.sqrt(2))


def where(condition: Any, if_true: Any, if_false: Any) -> Any:
    return np.where(condition, if_true, if_false)
