"""Learning-rate schedules: the share of its starting value that a rate has, after some whole epochs."""

from typing import Any

import numpy as np

NAMES = ("constant", "step", "exponential", "inverse", "linear", "cosine")
CONSTANT, STEP, EXPONENTIAL, INVERSE, LINEAR, COSINE = range(len(NAMES))

SCHEDULE = np.dtype([("kind", np.int64), ("epochs", np.float64), ("factor", np.float64)], align=True)


def share_of_rate(kind: int, epochs: float, factor: float, epoch: Any) -> Any:
    """After `epochs`, the first three have come to `factor`, and the last two to 0.

    `epoch` may be an array, except where this is compiled.
    """
    if kind == CONSTANT:
        return 1.0
    along = epoch / epochs
    if kind == STEP:
        return factor ** np.floor(along)
    if kind == EXPONENTIAL:
        return factor**along
    if kind == INVERSE:
        return 1 / (1 + (1 / factor - 1) * along)
    if kind == LINEAR:
        return 1 - np.minimum(along, 1.0)
    if kind == COSINE:
        return (1 + np.cos(np.pi * np.minimum(along, 1.0))) / 2
    raise ValueError("there is no such schedule")
