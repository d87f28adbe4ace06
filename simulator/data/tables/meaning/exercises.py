"""Which tables are exercises, to be trained on just as they were typed."""

from collections.abc import Sequence

import numpy as np

from simulator.data.tables.reading.columns import TypedColumn, varied_columns

_MOST_EXERCISE_ROWS = 16


def is_exercise(columns: Sequence[TypedColumn], rows: int) -> bool:
    """A handful of rows, or a truth table of any length. Measurements in a factorial design are neither."""
    if rows <= _MOST_EXERCISE_ROWS:
        return True
    is_discrete = all(column.whole or column.labels for column in columns)
    return is_discrete and bool(truth_table_inputs(columns, rows))


def truth_table_inputs(columns: Sequence[TypedColumn], rows: int) -> list[int]:
    """The adjacent true-or-false columns whose every combination is in exactly one row, if there are such.

    Constant columns may lie among them.
    """
    count = rows.bit_length() - 1
    varied = varied_columns(columns)
    if rows != 2**count or count < 2:
        return []
    for first in range(len(varied) - count + 1):
        inputs = varied[first : first + count]
        if all(columns[index].distinct == 2 and not columns[index].missing for index in inputs):
            values = np.array([columns[index].values for index in inputs])
            # Each row's inputs, read as a binary number.
            combinations = 2 ** np.arange(count) @ (values == values[:, :1])
            if np.abs(values).max() <= 1 and len(np.unique(combinations)) == rows:
                return inputs
    return []
