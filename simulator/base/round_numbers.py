"""Round numbers, for settings and for the ends of scales."""

import math

import numpy as np

from simulator.base.arrays import Floats


def rounded(value: float, figures: int) -> float:
    """A value rounded to so many significant figures."""
    return float(f"{value:.{figures}g}")


def round_up(value: float, steps: tuple[float, ...] = (1, 2, 5)) -> float:
    """The least of the steps times a power of ten that covers `value`; 1 for nothing."""
    if not 1e-300 < value < 1e300:
        return 1.0 if value < 1 else 1e300
    decade = 10.0 ** math.floor(math.log10(value))
    return next(step * decade for step in (*steps, 10) if step * decade >= value * (1 - 1e-12))


def reach(*arrays: Floats) -> float:
    """A round number that covers the size of every value."""
    largest = max((float(np.abs(each).max(initial=0.0)) for each in arrays), default=0.0)
    return round_up(largest, (1, 2, 3, 4, 6))


def span(*arrays: Floats, step_if_equal: float = 1.0) -> tuple[float, float]:
    """Round numbers below and above every value, for the ends of an axis or a colour scale.

    They are multiples of a round step of about a quarter of the range. Equal values have no range, so the
    step is then about `step_if_equal` times their size.
    """
    low, high = min(float(each.min()) for each in arrays), max(float(each.max()) for each in arrays)
    step = round_up((high - low) / 4 or step_if_equal * abs(high))
    return step * math.floor(low / step), step * (math.floor(high / step) + 1)
