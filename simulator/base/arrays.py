"""The array types that the project passes around."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]


def for_kernel(values: ArrayLike) -> Floats:
    """The values as contiguous, writable floats. Any other kind of array would compile a kernel anew."""
    return np.require(values, np.float64, ("C", "W"))
