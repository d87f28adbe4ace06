"""Arrays and data frames as Arrow tables. pandas is used only if the caller has already imported it."""

import io
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from simulator.base.errors import StudioError
from simulator.base.table_limits import check_size
from simulator.base.wording import quoted

NamedCells = tuple[str, pa.ChunkedArray]  # the name is "" where there is none
_INDEX_COUNT = b"index columns"  # the metadata key that says how many leading columns are the index


@dataclass(frozen=True, slots=True, eq=False)
class TypedTable:
    """Columns from a source that has types: each holds numbers, text, or text declared as categories."""

    columns: list[NamedCells]
    index: list[NamedCells]  # a data frame's, unless it only counts the rows

    @property
    def rows(self) -> int:
        return len(self.columns[0][1])


def typed_table(value: object, key: str) -> TypedTable:
    """Read an array, a series, a data frame, a list of rows or a dictionary by column, called `key`."""
    try:
        columns, index = _named_columns(value, key)
        check_size(rows=len(columns[0][1]) if columns else 0, columns=len(columns))
        table = TypedTable(
            columns=[(name, _cells(cells, name, key)) for name, cells in columns],
            index=[(name, _cells(cells, name, key)) for name, cells in index],
        )
    except StudioError:
        raise
    except (pa.ArrowException, ValueError, TypeError, RuntimeError) as error:
        raise StudioError(f"{key} cannot be read as a table: {str(error).rstrip('.')}.") from error
    if not table.columns or not table.rows:
        raise StudioError(f"{key} is empty.")
    if any(len(cells) != table.rows for _, cells in table.columns):
        raise StudioError(f"The columns of {key} differ in length.")
    return table


def packed(value: object, key: str) -> bytes:
    """An array or a data frame as the bytes of an Arrow stream."""
    table = typed_table(value, key)
    names, columns = zip(*table.index, *table.columns, strict=True)
    arrow = pa.table(list(columns), names=list(names), metadata={_INDEX_COUNT: str(len(table.index))})
    stream = io.BytesIO()  # it hands its bytes over, where Arrow's own would be copied
    with pa.ipc.new_stream(stream, arrow.schema) as writer:
        writer.write_table(arrow)
    del table, columns, arrow
    pa.default_memory_pool().release_unused()
    return stream.getvalue()


def unpacked(content: bytes) -> TypedTable:
    """The table that `packed` stored."""
    arrow = pa.ipc.open_stream(content).read_all()
    columns = list(zip(arrow.column_names, arrow.columns, strict=True))
    count = int(arrow.schema.metadata[_INDEX_COUNT])
    return TypedTable(columns[count:], columns[:count])


def as_text(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Any column as text, with "" in its gaps."""
    if pa.types.is_floating(cells.type):
        cells = pc.if_else(pc.is_nan(cells), None, cells)
    return pc.cast(cells, pa.string()).fill_null("")


def is_numeric(cells: pa.ChunkedArray) -> bool:
    return bool(pa.types.is_floating(cells.type) or pa.types.is_integer(cells.type))


def _named_columns(value: Any, key: str) -> tuple[list[tuple[str, Any]], list[tuple[str, Any]]]:
    """The columns and the index, each as the caller's library holds it."""
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(value, pandas.DataFrame | pandas.Series):
        frame = value.to_frame() if isinstance(value, pandas.Series) else value
        unnamed = list(frame.columns) == list(range(frame.shape[1]))
        columns = [("" if unnamed else _name(name), cells) for name, cells in frame.items()]
        if frame.index.names == [None] and frame.index.equals(pandas.RangeIndex(len(frame))):
            return columns, []
        levels = enumerate(frame.index.names)
        return columns, [(_name(name or "index"), frame.index.get_level_values(at)) for at, name in levels]
    if isinstance(value, Mapping):
        return [(str(name), [cells] if np.ndim(cells) == 0 else cells) for name, cells in value.items()], []
    if hasattr(value, "__arrow_c_stream__"):
        cells = pa.chunked_array(value)
        if not pa.types.is_struct(cells.type):  # a series
            return [(str(getattr(value, "name", "")), cells)], []
        return list(zip((field.name for field in cells.type), cells.flatten(), strict=True)), []
    if hasattr(value, "toarray"):
        raise StudioError(f"{key} is a sparse matrix. Make it an array, with .toarray().")
    if isinstance(value, list | tuple) and len({np.shape(row) for row in value}) > 1:
        raise StudioError(f"The rows of {key} differ in length.")
    array = np.array(value, object) if isinstance(value, list | tuple) else np.asanyarray(value)
    if array.dtype.names:
        return [(name, array[name]) for name in array.dtype.names], []
    if array.ndim == 0:
        raise StudioError(f"{key} must be an array or a data frame, not {value!r:.60}.")
    if array.ndim > 2:
        raise StudioError(
            f"{key} has the shape {array.shape}, but must be rows × columns. Try .reshape({len(array)}, -1)."
        )
    if isinstance(array, np.matrix):
        array = np.asarray(array)
    return [("", cells) for cells in (array.T if array.ndim == 2 else [array])], []


def _name(name: object) -> str:
    """A column's label as text. Those of a pandas MultiIndex are tuples."""
    return " ".join(map(str, name)) if isinstance(name, tuple) else str(name)


def _cells(values: Any, name: str, key: str) -> pa.ChunkedArray:
    """One column in Arrow. Numbers stay numbers, and all else becomes the text that a file would hold."""
    cells = values if isinstance(values, pa.ChunkedArray) else pa.chunked_array([_arrow_array(values)])
    kind = cells.type
    if pa.types.is_nested(kind):
        where = f"{quoted(name)} in {key}" if name else key
        raise StudioError(f"{where} has several values in a cell. Give each a column of its own.")
    if pa.types.is_dictionary(kind):
        labels = _cells(pc.cast(cells, kind.value_type), name, key)
        return pc.dictionary_encode(as_text(labels))
    if pa.types.is_integer(kind):
        return cells
    if pa.types.is_floating(kind) or pa.types.is_decimal(kind):
        return pc.cast(cells, pa.float64())
    if pa.types.is_duration(kind):
        return pc.divide(pc.cast(pc.cast(cells, pa.duration("us"), safe=False), pa.int64()), 1e6)  # seconds
    if pa.types.is_boolean(kind):
        cells = pc.if_else(cells, "True", "False")
    elif pa.types.is_timestamp(kind):
        in_utc = pc.cast(pc.cast(cells, pa.timestamp(kind.unit)), pa.string())
        cells = pc.replace_substring_regex(in_utc, r"\.0+$", "Z" if kind.tz else "")
    return pc.utf8_trim_whitespace(as_text(cells))


def _arrow_array(values: Any) -> pa.Array:
    """One column in the type that Arrow infers, or as text where it finds none."""
    if getattr(getattr(values, "dtype", None), "kind", None) == "c":
        raise TypeError("it holds complex numbers")
    try:
        cells = pa.array(values, from_pandas=True)
    except (pa.ArrowException, TypeError, OverflowError):  # numbers and words together, say
        return _as_python_text(values)
    # Only pandas can write its periods and intervals.
    if isinstance(cells.type, pa.BaseExtensionType):
        return _as_python_text(values)
    if pa.types.is_dictionary(cells.type) and isinstance(cells.type.value_type, pa.BaseExtensionType):
        return pa.DictionaryArray.from_arrays(cells.indices, _as_python_text(values.dtype.categories))
    return cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells


def _as_python_text(values: Iterable[object]) -> pa.Array:
    """Python's own text for each value. That of NaN or NA is a gap in a file too."""
    return pa.array(["" if text in ("None", "NaT") else text for text in map(str, values)], pa.string())
