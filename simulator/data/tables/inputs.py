"""A new table's rows, coded as a trained run's table was."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from simulator.arrays import Floats
from simulator.data.dataset import Feature
from simulator.data.tables.columns import label_codes
from simulator.data.tables.dates import read_dates
from simulator.data.tables.grid import Grid, read_grid
from simulator.data.tables.names import column_names, folded, listed, position, quoted
from simulator.data.tables.numbers import DecimalMark, is_number, read_numbers
from simulator.data.tables.parsing import GRID_SHARE, settle_decimals
from simulator.errors import Progress, StudioError, unwatched
from simulator.wording import counted


def read_inputs(
    path: Path,
    features: tuple[Feature, ...],
    progress: Progress = unwatched,
    *,
    sheet: str | None = None,
    header: bool | None = None,
    decimal: DecimalMark | None = None,
    encoding: str | None = None,
    usual_decimal: DecimalMark | None = None,
) -> Floats:
    """(rows, features), with NaN for a gap or an unknown category.

    `usual_decimal` settles 1.234 where nothing in the table does.
    """
    grid = read_grid(path, sheet, header, encoding, lambda share: progress(GRID_SHARE * share))
    places = _places(grid, [feature.name for feature in features])
    numeric = {}
    for feature, place in zip(features, places, strict=True):
        if all(map(_is_number_label, feature.categories)):
            numeric[place] = read_numbers(grid.columns[place], lambda: progress(GRID_SHARE))
    values, _, _ = settle_decimals(grid, numeric, decimal, usual_decimal)
    x = np.empty((len(grid.lines), len(features)))
    for index, (feature, place) in enumerate(zip(features, places, strict=True)):
        cells = grid.columns[place]
        if place not in numeric:
            x[:, index] = label_codes(cells, feature.categories)
        elif feature.categories:
            x[:, index] = np.nan
            for code, label in enumerate(feature.categories):
                x[values[place] == float(label), index] = code
        else:
            strays = np.flatnonzero(np.isnan(values[place]) & ~numeric[place].gaps)
            if len(strays) and (dates := read_dates(cells)):
                values[place] = dates.values
            elif 5 * len(strays) > len(cells):  # more than training would have let pass as gaps
                raise StudioError(
                    f"{quoted(feature.name)} should hold numbers, but line {grid.lines[strays[0]]:,} "
                    f"has {quoted(cells[int(strays[0])].as_py())}."
                )
            x[:, index] = values[place]
        progress(GRID_SHARE + (1 - GRID_SHARE) * (index + 1) / len(features))
    return x


def _is_number_label(label: str) -> bool:
    return is_number(label) and set(label) <= set("0123456789.e+-") and label.count(".") < 2


def _places(grid: Grid, names: Sequence[str]) -> list[int]:
    width = len(grid.names)
    known = set(map(folded, grid.names))
    if all(folded(name) in known for name in names) and (grid.header or width != len(names)):
        return [position(name, grid.names) for name in names]
    unnamed = set(names) <= set(column_names([""] * (2 * len(names) + 2)))
    if width == len(names) and (unnamed or not grid.header):
        return list(range(width))
    if grid.header:
        lacking = [name for name in names if folded(name) not in known]
        raise StudioError(f"The run needs {listed(lacking)}, but the table has only {listed(grid.names)}.")
    raise StudioError(
        f"The table has {counted(width, 'column')} and no header, but the run has "
        f"{counted(len(names), 'input')}: {listed(names)}. Add a header, or keep only those, in that order."
    )
