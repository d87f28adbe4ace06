"""A new table's rows, read and coded as a trained run's table was."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from simulator.base.arrays import Floats
from simulator.base.arrow_tables import TypedTable, as_text
from simulator.base.errors import Progress, StudioError, ignore_progress
from simulator.base.wording import counted, quoted
from simulator.data.dataset import Dataset, Feature
from simulator.data.tables.names import folded, listed
from simulator.data.tables.reading.columns import label_codes
from simulator.data.tables.reading.dates import read_dates
from simulator.data.tables.reading.grid import Grid, ReadingOptions, read_grid
from simulator.data.tables.reading.numbers import Numbers, is_plain_number, read_numbers, without_gaps
from simulator.data.tables.reading.parsing import GRID_SHARE, resolve_decimal_marks
from simulator.settings.conventions import Conventions, DecimalMark, Percent


@dataclass(frozen=True, slots=True, eq=False)
class NewTable:
    """A table to predict for."""

    grid: Grid
    names: list[str]  # of its columns; the run's own names, if it has no header
    places: list[int]  # the column that holds each feature
    x: Floats  # (rows, features), with NaN for a gap, a missing code or an unknown category
    numbers: dict[int, Floats]  # by place, the features that are written as numbers, missing codes and all
    notes: tuple[str, ...]


def read_inputs(
    path: Path,
    features: tuple[Feature, ...],
    progress: Progress = ignore_progress,
    *,
    sheet: str | None = None,
    header: bool | None = None,
    decimal: DecimalMark | None = None,
    encoding: str | None = None,
    percent: Percent | None = None,
) -> Floats:
    """(rows, features) of a table, with NaN for a gap or an unknown category."""
    no_rows = Dataset(np.empty((0, len(features))), np.empty(0), features, ())
    options = ReadingOptions(sheet, header, encoding, usual_names=tuple(each.name for each in features))
    return read_new_table(path, no_rows, Conventions(), options, decimal, percent, progress).x


def read_new_table(
    table: Path | TypedTable,
    trained: Dataset,
    usual: Conventions,
    options: ReadingOptions,
    decimal: DecimalMark | None,
    percent: Percent | None,
    progress: Progress,
) -> NewTable:
    """Read a table for the run on `trained`. What is neither chosen nor shown by the table is as `usual`."""
    features = trained.features
    grid = read_grid(table, options, lambda share: progress(GRID_SHARE * share))
    names = _column_names(grid, trained, usual)
    places = _places(names, features)
    numeric: dict[int, Numbers] = {}
    notes = []
    for feature, place, known in zip(features, places, trained.x.T, strict=True):
        if all(map(is_plain_number, feature.categories)):  # also true of a feature with none
            read = partial(read_numbers, grid.columns[place], checkpoint=lambda: progress(GRID_SHARE))
            reading = percent or (usual.percent if feature.name in usual.percentages else None)
            numeric[place] = read(reading or "fraction")
            if reading is None and numeric[place].percentages.any():
                known = np.array(feature.categories, float) if feature.categories else known
                if _means_percentage_points(numeric[place], known, usual.percent):
                    numeric[place] = read("points")
                    notes.append(f"In {quoted(feature.name)}, 40% is read as 40, like the training rows.")
    values, _, warnings = resolve_decimal_marks(grid, numeric, decimal, usual.decimal)
    x = np.full((len(grid.lines), len(features)), np.nan)
    numbers = {}
    for index, (feature, place) in enumerate(zip(features, places, strict=True)):
        if place not in numeric:
            x[:, index] = label_codes(as_text(grid.columns[place]), feature.categories)
        elif feature.categories:
            for code, label in enumerate(feature.categories):
                x[values[place] == float(label), index] = code
        elif (dates := _dates(grid, place, numeric[place], usual.day_first)) is not None:
            x[:, index] = dates
        else:
            if feature.name in usual.dates and isinstance(table, Path):  # an array may hold days since 1970
                _refuse_numbers_for_dates(grid, place, values[place])
            numbers[place] = values[place]
            x[:, index] = np.where(np.isin(values[place], feature.missing), np.nan, values[place])
        progress(GRID_SHARE + (1 - GRID_SHARE) * (index + 1) / len(features))
    return NewTable(
        grid, names, places, x, numbers, (*grid.skipped_notes[:3], *grid.notes, *warnings, *notes)
    )


def _means_percentage_points(numbers: Numbers, trained: Floats, usual: Percent) -> bool:
    """Whether 40% is 40, for a column whose training rows are not known to have had percent signs.

    Bare training numbers may be 40 or 0.4, and their size tells which.
    """
    trained = without_gaps(trained)
    if not len(trained):
        return usual == "points"
    fractions = numbers.values[numbers.percentages]
    fitting_fractions, fitting_points = (
        np.count_nonzero((values >= trained.min()) & (values <= trained.max()))
        for values in (fractions, 100 * fractions)
    )
    if usual == "points":
        return bool(np.abs(trained).max() > 1 or fitting_points >= fitting_fractions)
    return bool(np.median(np.abs(trained)) > 1 and fitting_points >= fitting_fractions)


def _dates(grid: Grid, place: int, numbers: Numbers, day_first: bool | None) -> Floats | None:
    """The days or hours in a column that should hold numbers. None if it does hold numbers."""
    non_numbers = np.flatnonzero(np.isnan(numbers.values) & ~numbers.gaps)
    if not len(non_numbers):
        return None
    cells = grid.written(place)
    if dates := read_dates(cells, day_first):
        return dates.values
    if 5 * len(non_numbers) <= len(cells):  # as few as training lets pass as gaps
        return None
    name = quoted(grid.names[place])
    example = quoted(cells[int(non_numbers[0])].as_py())
    if read_dates(cells, day_first=True):
        raise StudioError(
            f"In {name}, {example} could have its day or its month first. Write it as 2024-01-31."
        )
    raise StudioError(f"{name} should hold numbers, but {grid.place(non_numbers[0])} has {example}.")


def _refuse_numbers_for_dates(grid: Grid, place: int, values: Floats) -> None:
    """A spreadsheet can save a date as a count of days, and nothing says which day it counts from."""
    if len(rows := np.flatnonzero(~np.isnan(values))):
        example = quoted(grid.written(place)[int(rows[0])].as_py())
        raise StudioError(
            f"{quoted(grid.names[place])} held dates or times in training, but {grid.place(rows[0])} has the "
            f"number {example}. Write it as 2024-01-31 or 18:30."
        )


def _loose_name(name: str) -> str:
    """The form in which a new table's names are compared: the same for x₁ and X1."""
    return folded(unicodedata.normalize("NFKC", name))


def _column_names(grid: Grid, trained: Dataset, usual: Conventions) -> list[str]:
    """The table's own names if they include the inputs'. Otherwise the run's, for a table of their width."""
    index, own = grid.names[: grid.index_columns], grid.names[grid.index_columns :]
    inputs = [feature.name for feature in trained.features]
    present = set(map(_loose_name, grid.names))
    lacking = [name for name in inputs if _loose_name(name) not in present]
    if grid.header and not lacking:
        return grid.names
    if trained.image_shape and grid.header and len(lacking) == len(inputs):
        stems = [re.sub(r"\d+", "", name) for name in own]
        usual_stem, count = Counter(stems).most_common(1)[0]
        if count == len(inputs):  # pixels under other names, such as pixel0 or 1x1, are taken in their order
            pixels = iter(inputs)
            return [*index, *(next(pixels) if stem == usual_stem else own[i] for i, stem in enumerate(stems))]
    was_unnamed = all(name.startswith("column ") for name in inputs)
    if grid.header and not was_unnamed:
        raise StudioError(f"The run needs {listed(lacking)}, but the table has only {listed(grid.names)}.")
    targets = {each.name for each in trained.targets}
    but_targets = [name for name in usual.columns if name not in targets]
    for names in (inputs, but_targets, usual.columns):
        if len(names) == len(own):
            return [*index, *names]
    if not lacking and not usual.columns:
        return grid.names
    raise StudioError(
        f"The table has {counted(len(own), 'column')}{'' if grid.header else ' and no header'}, "
        f"but the run has {counted(len(inputs), 'input')}: {listed(inputs)}. "
        "Name the columns so, or keep only those, in that order."
    )


def _places(names: Sequence[str], features: Sequence[Feature]) -> list[int]:
    """The index of each feature's column. An exact match comes first, since "x" and "X" may both exist."""
    exact = {name: place for place, name in enumerate(names)}
    loose = {_loose_name(name): place for place, name in reversed(list(enumerate(names)))}
    return [exact.get(feature.name, loose[_loose_name(feature.name)]) for feature in features]
