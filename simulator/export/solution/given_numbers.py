"""Numbers that an exercise gives, written with all the digits that were typed."""

import math

import numpy as np

from simulator.analysis.inspector.rounding import Cells, written
from simulator.base.arrays import Floats
from simulator.base.round_numbers import rounded
from simulator.base.wording import dimensions
from simulator.export.solution.document import Equation
from simulator.export.solution.symbols import marked
from simulator.settings.display_names import name_of

TYPED_FIGURES = 8  # a number with no more than these is given whole


def given_number(value: float) -> str:
    """A typed number in full, and any other with a little more precision than a result has."""
    if (
        value != 0
        and np.isfinite(value)
        and value == float(f"{value:.{TYPED_FIGURES}g}") != rounded(value, 4)
    ):
        return f"{value:.{TYPED_FIGURES}g}".replace("e+", "e").replace("-", "−")
    return written(value, 1)


def given_cells(numbers: Floats) -> Cells:
    return tuple(tuple(map(given_number, row)) for row in np.atleast_2d(numbers).tolist())


def given(symbol: str, numbers: Floats) -> Equation:
    cells = given_cells(numbers)
    return Equation(symbol, (), cells[0][0] if numbers.size == 1 else cells)


def given_matrices(symbol: str, numbers: Floats) -> list[Equation]:
    """An array of any shape, as a matrix for each index of its leading axes."""
    leading = numbers.shape[:-2]
    if math.prod(leading) == 1:
        return [given(symbol, numbers.reshape(numbers.shape[-2:]))]
    return [
        given(marked(symbol, ",".join(str(each + 1) for each in index)), numbers[index])
        for index in np.ndindex(leading)
    ]


def setting_text(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int | float):
        return given_number(float(value))
    return dimensions(value) if isinstance(value, tuple) else name_of(str(value))
