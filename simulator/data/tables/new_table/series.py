"""A series to forecast, cut into windows as a run's own was."""

from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from simulator.base.arrow_tables import typed_table
from simulator.base.errors import StudioError
from simulator.base.wording import counted
from simulator.data.dataset import Dataset, RowNames
from simulator.data.sequences.series import series_windows
from simulator.data.tables.meaning.series import as_series
from simulator.data.tables.new_table.for_run import reading_options
from simulator.data.tables.reading.parsing import parse_table


def read_new_series(table: Any, dataset: Dataset, reading: dict[str, Any]) -> Dataset | None:
    """A window before each value that has one, and a last one whose target, the next value, is NaN.

    None where the table's rows are windows already.
    """
    assert dataset.sequence and dataset.target
    length, series, usual = dataset.sequence.length, dataset.target, dataset.conventions
    chosen = reading_options(reading)
    is_file = isinstance(table, str | PathLike)
    parsed = parse_table(
        Path(table).expanduser() if is_file else typed_table(table, "The series to forecast"),
        sheet=chosen.sheet,
        header=chosen.header,
        decimal=chosen.decimal or (usual.decimal if usual else None),
        encoding=chosen.encoding,
        percent=chosen.percent or (usual.percent if usual and usual.percentages else None),
    )
    names = [column.name for column in parsed.columns]
    if dataset.features[0].name in names or (not parsed.header and len(names) == length):
        return None
    read = as_series(
        parsed, series.name if len(names) > 1 else None, (), series.missing or None, varied=False
    )
    values, times = read.in_order()
    if len(values) < length:
        raise StudioError(f"The series has {counted(len(values), 'value')}, and a forecast needs {length}.")
    times = RowNames(times.column, [*times.cells, "next"])
    windows = series_windows(np.append(values, 0.0), series, length, times, read.remarks)
    if not np.isnan(values[-length]):  # or else the last window began in a gap, and was left out
        windows.y[-1] = np.nan
    return windows
