"""A data set from the arrays or data frames in `data.x` and `data.y`."""

import numpy as np
import pyarrow as pa

from simulator.base.arrow_tables import NamedCells, TypedTable, as_text
from simulator.base.errors import Progress, StudioError
from simulator.data.dataset import Dataset
from simulator.data.tables.meaning.roles import interpret
from simulator.data.tables.names import column_names, folded, listed
from simulator.data.tables.reading.numbers import GAPS, is_in
from simulator.data.tables.reading.parsing import parse_table
from simulator.settings.data_section import DataSettings
from simulator.settings.sources import TASKS_WITHOUT_TARGET


def read_frames(x: TypedTable, y: TypedTable | None, data: DataSettings, progress: Progress) -> Dataset:
    """The data set of `x`, read as a file would be, with `y` as further columns that are the targets."""
    target = data.target
    task = data.task
    roles = dict(data.roles)
    if y is not None:
        asked = (target,) if isinstance(target, str) else target or ()
        columns = _target_columns(y, keep_apart=len(asked) > 1)
        if task != "autoencoder" or len(columns) == 1:  # several would be the inputs over again
            x, target = _with_targets(x, y, columns)
            if asked and sorted(map(folded, asked)) != sorted(map(folded, target)):
                raise StudioError(f"data.y is the target, so data.target cannot be {listed(asked)}.")
    parsed = parse_table(x, decimal=data.decimal, percent=data.percent, progress=progress)
    if not parsed.header and target is None and task in (None, *TASKS_WITHOUT_TARGET):
        # An array of inputs has no target or labels, not even at either end.
        task = task or "clustering"
        for end in (parsed.columns[len(x.index)], parsed.columns[-1]):
            if end.distinct > 1:
                roles.setdefault(end.name, "input")
    table = interpret(
        parsed,
        target=target,
        task=task,
        roles=roles,
        positive=data.positive,
        missing=data.missing,
        shape=data.image_shape,
    )
    dataset = table.dataset(data.length)
    del parsed, table
    pa.default_memory_pool().release_unused()  # it would keep the room of the columns as floats
    return dataset


def _target_columns(y: TypedTable, keep_apart: bool) -> list[NamedCells]:
    """The targets in `y`, each with a name. One-hot columns are one, unless they are to be kept apart."""
    if len(y.columns) == 1:
        return [(name or "y", cells) for name, cells in y.columns]
    if not keep_apart and (classes := _from_one_hot(y)) is not None:
        return [("class", classes)]
    return [(name or f"y{number}", cells) for number, (name, cells) in enumerate(y.columns, 1)]


def _with_targets(
    x: TypedTable, y: TypedTable, targets: list[NamedCells]
) -> tuple[TypedTable, tuple[str, ...]]:
    """One table of `x` and `y`'s targets, and their names in it. A target that is also in `x` is no input."""
    if y.rows != x.rows:
        raise StudioError(f"data.y has {y.rows:,} targets, but data.x has {x.rows:,} rows.")
    if x.index and y.index and [cells for _, cells in x.index] != [cells for _, cells in y.index]:
        raise StudioError("data.x and data.y have different indexes, so their rows may not belong together.")
    repeated = {title for title, _ in y.columns if title}
    inputs: list[NamedCells] = [column for column in x.columns if column[0] not in repeated]
    columns = [*inputs, *targets]
    names = column_names([title for title, _ in columns])
    return TypedTable(columns, x.index or y.index), tuple(names[len(inputs) :])


def _from_one_hot(y: TypedTable) -> pa.ChunkedArray | None:
    """The name of the column that is set in each row, or None if the rows without gaps are not one-hot."""
    texts = [as_text(cells) for _, cells in y.columns]
    ones, zeros, gaps = (
        np.array([is_in(cells, words) for cells in texts]) for words in (("1", "True"), ("0", "False"), GAPS)
    )
    incomplete = gaps.any(axis=0)
    if not (ones | zeros | gaps).all() or (ones.sum(axis=0)[~incomplete] != 1).any():
        return None
    classes = pa.array([name or str(index) for index, (name, _) in enumerate(y.columns)])
    return pa.chunked_array([pa.DictionaryArray.from_arrays(ones.argmax(axis=0), classes, mask=incomplete)])
