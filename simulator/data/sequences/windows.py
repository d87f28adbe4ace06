"""Cutting one long text or series into windows, and keeping the windows of different parts apart."""

from typing import Literal

import numpy as np

from simulator.base.arrays import Integers
from simulator.base.errors import StudioError
from simulator.base.wording import counted

Length = int | Literal["auto"]


def window_length(asked: Length, automatic: int, steps: int, whole: str, step: str) -> int:
    """The inputs in a window on so many `steps`. `whole` and `step` are words for an error."""
    length = max(2, automatic) if asked == "auto" else asked
    if steps <= length:
        remedy = f" Set data.length to {steps - 1} or less." if steps > 2 else ""
        raise StudioError(
            f"{whole} has {counted(steps, step)}, and a window needs {length + 1}: {length} to read and one "
            f"to predict.{remedy}"
        )
    return length


def apart_from(rows: Integers, others: Integers, overlap: int | None) -> Integers:
    """Those `rows` that share no step with any of the `others`, which are in order."""
    if overlap is None:
        return rows
    near = np.searchsorted(others, rows + overlap, "right") - np.searchsorted(others, rows - overlap)
    apart: Integers = rows[near == 0]
    return apart
