"""Whether a typed number is the right answer. Lessons and the inspector's quiz both ask here."""

import math

from simulator.base.round_numbers import rounded

TOLERANCE = 0.005  # as a share of the answer
FEWEST_FIGURES = 2
_SLACK = 1 + 1e-9  # a decimal on the very edge of a tolerance is inside it


def is_right_number(typed: float, answer: float, within: float = 0.0) -> bool:
    """Whether `typed` is within half a percent of the answer, or is the answer to two significant figures.

    A whole answer may be a count, so it must be exact. `within` replaces all this with a tolerance.
    """
    miss = abs(typed - answer)
    if not math.isfinite(answer):
        return False
    if within or answer == round(answer):
        return miss <= within * _SLACK + 1e-12 * abs(answer)
    last_figure = 10.0 ** (math.floor(math.log10(abs(answer))) + 1 - FEWEST_FIGURES)
    is_rounded = typed == rounded(typed, FEWEST_FIGURES) and miss <= last_figure / 2 * _SLACK
    return is_rounded or miss <= TOLERANCE * abs(answer) * _SLACK
