"""The array types that the project passes around."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Cells = NDArray[Any]  # floats or, for pictures of 8 bits, bytes: an eighth of the memory
CACHE_LINE = 16  # numbers in float32, which make two lines in float64


def for_kernel(values: ArrayLike, precision: str = "float64") -> Floats:
    """The values as contiguous, writable floats. Any other kind of array would compile a kernel anew."""
    return np.require(values, precision, ("C", "W"))


def channels_first(pictures: NDArray[Any]) -> NDArray[Any]:
    """A (pictures, channels, height, width) view of pictures that are grey, or have their channels last."""
    if pictures.ndim == 3:
        return pictures[:, None]
    usual = (1, 3, 4)  # grey, colour, and colour with transparency
    has_them_last = pictures.shape[3] in usual and pictures.shape[1] not in usual
    return pictures.transpose(0, 3, 1, 2) if has_them_last else pictures


def in_precision(values: Floats, precision: str) -> Floats:
    """The values themselves if they have that precision, or else a copy that starts on a cache line."""
    if values.dtype == precision:
        return values
    converted = aligned_zeros(len(values), precision)
    converted[:] = values
    return converted


def aligned_zeros(count: int, precision: str = "float64") -> Floats:
    """Zeros that start on a cache line, which vector instructions read fastest."""
    spare = np.zeros(count + CACHE_LINE, precision)
    first = -(spare.ctypes.data // spare.itemsize) % CACHE_LINE
    return spare[first : first + count]
