"""A data set from the arrays or data frames in `data.x` and `data.y`."""

import numpy as np
import pyarrow as pa

from simulator.base.arrow_tables import NamedCells, TypedTable, as_text
from simulator.base.errors import Progress, StudioError
from simulator.base.wording import quoted
from simulator.data.dataset import Dataset
from simulator.data.tables.meaning.roles import interpret
from simulator.data.tables.names import column_names, folded
from simulator.data.tables.reading.numbers import is_in
from simulator.data.tables.reading.parsing import parse_table
from simulator.settings.data_section import DataSettings


def read_frames(x: TypedTable, y: TypedTable | None, data: DataSettings, progress: Progress) -> Dataset:
    """The data set of `x`, read as a file would be, with `y` as one more column that is the target."""
    target = data.target
    if isinstance(target, tuple):
        raise StudioError("data.target must name one column of a data frame.")
    task = data.task
    roles = dict(data.roles)
    if y is not None:
        asked = target
        x, target = _with_target(x, y)
        if asked is not None and folded(asked) != folded(target):
            raise StudioError(f"data.y is the target, so data.target cannot be {quoted(asked)}.")
    parsed = parse_table(x, decimal=data.decimal, percent=data.percent, progress=progress)
    if not parsed.header and target is None and task in (None, "clustering"):
        # An array of inputs has no target or labels, not even at either end.
        task = "clustering"
        for end in (parsed.columns[len(x.index)], parsed.columns[-1]):
            if end.distinct > 1:
                roles.setdefault(end.name, "input")
    table = interpret(
        parsed, target=target, task=task, roles=roles, positive=data.positive, missing=data.missing
    )
    return table.dataset()


def _with_target(x: TypedTable, y: TypedTable) -> tuple[TypedTable, str]:
    """One table of both, and the target's name in it. A target that is also in `x` is no input."""
    if y.rows != x.rows:
        raise StudioError(f"data.y has {y.rows:,} targets, but data.x has {x.rows:,} rows.")
    if x.index and y.index and [cells for _, cells in x.index] != [cells for _, cells in y.index]:
        raise StudioError("data.x and data.y have different indexes, so their rows may not belong together.")
    name, cells = y.columns[0] if len(y.columns) == 1 else ("class", _from_one_hot(y))
    repeated = {title for title, _ in y.columns if title}
    inputs: list[NamedCells] = [column for column in x.columns if column[0] not in repeated]
    columns = [*inputs, (name or "y", cells)]
    return TypedTable(columns, x.index or y.index), column_names([title for title, _ in columns])[-1]


def _from_one_hot(y: TypedTable) -> pa.ChunkedArray:
    """The name of the column that is set in each row."""
    texts = [as_text(cells) for _, cells in y.columns]
    ones, zeros = (
        np.array([is_in(cells, words) for cells in texts]) for words in (("1", "True"), ("0", "False"))
    )
    if not (ones | zeros).all() or (ones.sum(axis=0) != 1).any():
        raise StudioError(f"data.y has {len(texts):,} columns. It must have one, or be one-hot.")
    classes = pa.array([name or str(index) for index, (name, _) in enumerate(y.columns)])
    return pa.chunked_array([pa.DictionaryArray.from_arrays(ones.argmax(axis=0), classes)])
