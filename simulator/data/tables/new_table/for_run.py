"""Reading a table to predict for with a run's own options, and handing its cells back."""

from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from simulator.base.arrow_tables import TypedTable, is_numeric, typed_table
from simulator.base.errors import Progress, StudioError
from simulator.base.schema import validated
from simulator.data.dataset import Dataset
from simulator.data.tables.new_table.inputs import NewTable, read_new_table
from simulator.data.tables.reading.grid import ReadingOptions
from simulator.data.tables.reading.numbers import GAPS, is_in
from simulator.settings.conventions import Conventions
from simulator.settings.data_section import DataSettings
from simulator.settings.sources import BUILT_IN, WORKBOOK_SUFFIXES

_OPTIONS = ("sheet", "header", "decimal", "encoding", "percent")
# Not 007, nor more digits than a float holds: those are ids.
_PLAIN_NUMBER = r"^-?(0|[1-9]\d{0,14})(\.\d+)?([eE][-+]?\d+)?$"


def reading_options(reading: dict[str, Any]) -> DataSettings:
    """The keys that say how to read a new table, once they are checked."""
    if unknown := [name for name in reading if name not in _OPTIONS]:
        raise StudioError(f'There is no reading option "{unknown[0]}". They are {", ".join(_OPTIONS)}.')
    return validated(DataSettings, reading)


def read_for_run(
    table: Any, dataset: Dataset, data: DataSettings, reading: dict[str, Any], progress: Progress
) -> NewTable:
    """Read a file, an array or a data frame as the run's table was, except for the options in `reading`."""
    chosen = reading_options(reading)
    usual = dataset.conventions or _conventions_of_settings(data)
    options = ReadingOptions(
        sheet=chosen.sheet,
        header=False if chosen.header is None and data.header is False else chosen.header,
        encoding=chosen.encoding,
        usual_sheet=data.sheet,
        usual_encoding=usual.encoding,
        usual_names=tuple(feature.name for feature in dataset.features),
    )
    source = (
        Path(table).expanduser() if isinstance(table, str | PathLike) else _in_memory_table(table, dataset)
    )
    return read_new_table(source, dataset, usual, options, chosen.decimal, chosen.percent, progress)


def _conventions_of_settings(data: DataSettings) -> Conventions:
    """Conventions for a data set that has none: built-in rows, or a run saved in format 1.

    Format 1 read 40% in a text file as 40.
    """
    from_text = data.source not in BUILT_IN and Path(data.source).suffix.lower() not in WORKBOOK_SUFFIXES
    return Conventions(
        encoding=data.encoding, decimal=data.decimal, percent="points" if from_text else "fraction"
    )


def _in_memory_table(value: Any, dataset: Dataset) -> TypedTable:
    """An array, a list or a data frame as a table.

    A flat list, array or series is one row, unless the run has only one input.
    """
    is_list = isinstance(value, list | tuple)
    is_flat = all(map(np.isscalar, value[:1])) if is_list else getattr(value, "ndim", None) == 1
    has_fields = getattr(getattr(value, "dtype", None), "names", None)  # a structured array
    if is_flat and not has_fields and len(dataset.features) > 1:
        is_labelled = hasattr(value, "items") and all(isinstance(label, str) for label in value.index)
        value = dict(value.items()) if is_labelled else [list(value)]
    return typed_table(value, "The table to predict for")


def column_for_output(table: NewTable, place: int) -> tuple[NDArray[Any], NDArray[Any] | None]:
    """A column's values, as numbers where they are plainly so, and in that case its cells as written."""
    grid = table.grid
    if is_numeric(grid.columns[place]):
        return grid.columns[place].to_numpy(), None
    cells = grid.written(place)
    text = cells.to_numpy()
    if place in table.numbers:
        return table.numbers[place], text
    gaps = is_in(cells, GAPS)
    numbers = pc.if_else(gaps, None, cells)
    is_label = place in table.places
    if is_label or gaps.all() or not pc.all(pc.match_substring_regex(numbers, _PLAIN_NUMBER)).as_py():
        return text, None
    whole = not gaps.any() and not pc.any(pc.match_substring_regex(cells, "[.eE]")).as_py()
    return np.asarray(pc.cast(numbers, pa.int64() if whole else pa.float64())), text
