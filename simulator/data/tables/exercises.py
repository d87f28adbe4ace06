"""Which tables are exercises, to be trained on just as they were typed."""

from collections.abc import Sequence

import numpy as np

from simulator.data.tables.columns import TypedColumn

HANDFUL = 16  # rows


def is_exercise(columns: Sequence[TypedColumn], rows: int) -> bool:
    """A handful of rows, or a truth table of any length. Measurements in a factorial design are neither."""
    if rows <= HANDFUL:
        return True
    return all(column.whole or column.labels for column in columns) and bool(
        truth_table_inputs(columns, rows)
    )


def truth_table_inputs(columns: Sequence[TypedColumn], rows: int) -> list[int]:
    """The adjacent true-or-false columns whose every combination is in exactly one row, if there are such.

    Constant columns may lie among them.
    """
    count = rows.bit_length() - 1
    varied = [index for index, column in enumerate(columns) if column.distinct > 1]
    if rows != 2**count or count < 2:
        return []
    for first in range(len(varied) - count + 1):
        inputs = varied[first : first + count]
        if all(columns[index].distinct == 2 and not columns[index].missing for index in inputs):
            values = np.array([columns[index].values for index in inputs])
            combinations = 2 ** np.arange(count) @ (values == values[:, :1])
            if np.abs(values).max() <= 1 and len(np.unique(combinations)) == rows:
                return inputs
    return []
