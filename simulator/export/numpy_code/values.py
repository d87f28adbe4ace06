"""What a variable of the code holds in the pending update. The numbers are read from the run's own trace."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from simulator.base.wording import short_number
from simulator.export.numpy_code.listing import CodeVariable
from simulator.training.trace import Trace

MOST_ROWS, MOST_COLUMNS = 10, 8  # that are shown of an array
MORE = "…"


@dataclass(frozen=True, slots=True)
class VariableView:
    """A variable's shape and its numbers as text: one table, or one from before and one from after."""

    shape: tuple[int, ...]
    tables: dict[str, list[list[str]]]  # by caption


def view_of(variable: CodeVariable, trace: Trace, slot: int) -> VariableView:
    value = variable.read(trace, slot)
    if variable.after is None or not trace.finite:
        return VariableView(np.shape(value), {"": _table(value)})
    tables = {"Before the update": _table(value), "After it": _table(variable.after(trace, slot))}
    return VariableView(np.shape(value), tables)


def _table(value: ArrayLike) -> list[list[str]]:
    """The first rows and columns of an array, with a mark where there are more."""
    array = np.atleast_2d(value)
    corner = array[:MOST_ROWS, :MOST_COLUMNS]
    as_text = str if array.dtype.kind == "i" else partial(short_number, digits=5)
    rows = [[as_text(each) for each in row] for row in corner]
    if array.shape[1] > MOST_COLUMNS:
        rows = [[*row, MORE] for row in rows]
    return [*rows, [MORE] * len(rows[0])] if len(array) > MOST_ROWS else rows
