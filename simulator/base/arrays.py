"""The array types that the project passes around."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
CACHE_LINE = 8  # floats


def for_kernel(values: ArrayLike) -> Floats:
    """The values as contiguous, writable floats. Any other kind of array would compile a kernel anew."""
    return np.require(values, np.float64, ("C", "W"))


def aligned_zeros(count: int) -> Floats:
    """Zeros that start on a cache line, which vector instructions read fastest."""
    spare = np.zeros(count + CACHE_LINE)
    first = -(spare.ctypes.data // spare.itemsize) % CACHE_LINE
    return spare[first : first + count]
