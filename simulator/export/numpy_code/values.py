"""What a variable of the code holds in the pending update. The numbers are read from the run's own trace."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from simulator.base.wording import sentence_case, short_number
from simulator.export.numpy_code.listing import CodeVariable
from simulator.training.trace import Trace

MOST_ROWS, MOST_COLUMNS = 10, 8  # that are shown of an array
MORE = "…"


@dataclass(frozen=True, slots=True)
class VariableView:
    """A variable's shape and its numbers as text: one table, or one from before and one from after."""

    shape: tuple[int, ...]
    tables: dict[str, list[list[str]]]  # by caption


def view_of(variable: CodeVariable, trace: Trace, slot: int, turn: int = 0) -> VariableView:
    """What is shown of a variable while the example in `slot` is followed, and a loop is in a `turn`."""
    value = np.asarray(variable.read(trace, slot))
    where = []
    if variable.counter:
        turn = min(turn, len(value) - 1)
        value = value[turn]
        where.append(f"at {variable.counter} = {turn}")
    entry = _shown_entry(value, slot if variable.by_example else 0)
    if entry:
        where.append(f"entry {list(entry)}")
    moments = {"": value}
    if variable.after and trace.finite:
        moments = {"before the update": value, "after it": np.asarray(variable.after(trace, slot))}
    tables = {
        sentence_case(", ".join(filter(None, [moment, *where]))): _table(array[entry])
        for moment, array in moments.items()
    }
    return VariableView(value.shape, tables)


def _shown_entry(array: NDArray[Any], first: int) -> tuple[int, ...]:
    """The indices that leave one matrix of an array with more axes. A list of numbers is shown whole."""
    if array.ndim <= 2 or array.size in array.shape:
        return ()
    return first, *[0] * (array.ndim - 3)


def _table(value: ArrayLike) -> list[list[str]]:
    """The first rows and columns of an array, with a mark where there are more."""
    array = np.atleast_2d(np.ravel(value) if np.ndim(value) > 2 else value)
    corner = array[:MOST_ROWS, :MOST_COLUMNS]
    as_text = str if array.dtype.kind == "i" else partial(short_number, digits=5)
    rows = [[as_text(each) for each in row] for row in corner]
    if array.shape[1] > MOST_COLUMNS:
        rows = [[*row, MORE] for row in rows]
    return [*rows, [MORE] * len(rows[0])] if len(array) > MOST_ROWS else rows
