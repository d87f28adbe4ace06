"""The slow stage: from a file to typed columns."""

from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
import pyarrow as pa

from simulator.base.arrays import Floats
from simulator.base.arrow_tables import TypedTable
from simulator.base.errors import Progress, StudioError, ignore_progress
from simulator.base.wording import quoted
from simulator.data.decoding import is_unicode
from simulator.data.tables.names import listed
from simulator.data.tables.reading.columns import TypedColumn, holds_numbers, label_column, number_column
from simulator.data.tables.reading.dates import shows_day_first
from simulator.data.tables.reading.grid import Grid, ReadingOptions, TableOrigin, read_grid
from simulator.data.tables.reading.numbers import Numbers, read_numbers
from simulator.settings.conventions import Conventions, DecimalMark, Percent

PREVIEW_ROWS = 50
GRID_SHARE = 0.7  # the part of the progress bar that `read_grid` fills; typing the columns takes the rest


@dataclass(frozen=True, slots=True, eq=False)
class ParsedTable:
    """A table as typed columns, before any is given a role."""

    rows: int
    columns: tuple[TypedColumn, ...]
    preview: tuple[tuple[str, ...], ...]  # the first rows, as written
    origin: TableOrigin
    header: bool
    skipped: tuple[str, ...]  # the lines above the data, other than the header
    decimal: DecimalMark
    notes: tuple[str, ...]
    conventions: Conventions

    @property
    def reading(self) -> str:
        """How the file was read, in one line."""
        origin = self.origin
        if origin.format == "frame":
            return "A data frame" if self.header else "An array"
        if origin.format == "ARFF":
            return f"ARFF, in {str(origin.encoding).upper()}"
        parts = [f"Sheet {quoted(origin.sheet)}" if origin.sheet else f"{str(origin.encoding).upper()} text"]
        if origin.separator:
            parts.append(f"{origin.separator}-separated")
        if self.decimal == ",":
            parts.append("decimal commas")
        parts.append("with a header" if self.header else "no header")
        return ", ".join(parts)


def parse_table(
    table: Path | TypedTable,
    *,
    sheet: str | None = None,
    header: bool | None = None,
    decimal: DecimalMark | None = None,
    encoding: str | None = None,
    percent: Percent | None = None,
    progress: Progress = ignore_progress,
) -> ParsedTable:
    """Read a file, or an array or data frame. An option left as None is decided from the table."""
    options = ReadingOptions(sheet, header, encoding)
    grid = read_grid(table, options, lambda share: progress(GRID_SHARE * share))
    width = len(grid.columns)
    first_cells = (grid.written(index, slice(PREVIEW_ROWS)).to_pylist() for index in range(width))
    preview = tuple(zip(*first_cells, strict=True))
    numeric: dict[int, Numbers] = {}
    for index, cells in enumerate(grid.columns):
        if not pa.types.is_dictionary(cells.type):  # declared categories stay so, even if they are digits
            pause = partial(progress, GRID_SHARE + (1 - GRID_SHARE) * index / width / 2)
            numbers = read_numbers(cells, percent or "fraction", pause)
            if holds_numbers(numbers.values, int(numbers.gaps.sum())):
                numeric[index] = numbers
    values, mark, warnings = resolve_decimal_marks(grid, numeric, decimal)
    percentages = [index for index, numbers in numeric.items() if numbers.percentages.any()]
    columns = []
    for index in range(width):
        if index in percentages and percent is None:
            _check_percentages(grid, index, numeric[index], values[index])
        if index in numeric:
            columns.append(number_column(grid, index, values[index], numeric[index].gaps))
        else:
            columns.append(label_column(grid, index))
        progress(1 - (1 - GRID_SHARE) * (width - 1 - index) / width / 2)
    orders = {shows_day_first(column.dates) for column in columns if column.dates is not None} - {None}
    conventions = Conventions(
        columns=tuple(grid.names[grid.index_columns :]),
        encoding=grid.origin.encoding,
        decimal=mark if grid.origin.format == "text" else decimal,
        day_first=orders.pop() if len(orders) == 1 else None,
        dates=tuple(column.name for column in columns if column.dates is not None),
        percent=percent or "fraction",
        percentages=tuple(grid.names[index] for index in percentages),
    )
    notes = [*grid.skipped_notes, *grid.notes, *warnings]
    if percentages and percent is None:
        notes.append(f"Percentages are fractions, so that 40% is 0.4: {listed(conventions.percentages)}.")
    if encoding is None and grid.origin.encoding and not is_unicode(grid.origin.encoding):
        notes.insert(0, _code_page_note(columns, preview))
    return ParsedTable(
        len(grid.lines),
        tuple(columns),
        preview,
        grid.origin,
        grid.header,
        grid.skipped,
        mark or ".",
        tuple(notes),
        conventions,
    )


def _check_percentages(grid: Grid, index: int, numbers: Numbers, values: Floats) -> None:
    """Refuse a bare 45 among percentages, since it may have lost its sign."""
    bare = np.flatnonzero(~numbers.percentages & (np.abs(values) > 1) & (np.abs(values) <= 100))
    if len(bare):
        row = int(bare[0])
        cell = grid.written(index)[row].as_py()
        raise StudioError(
            f"{quoted(grid.names[index])} holds percentages, but {quoted(cell)} on "
            f'{grid.place(row)} has no percent sign. Add it, or set `percent` to "points" to read 40% as 40, '
            'or to "fraction" to read it as 0.4.'
        )


def _code_page_note(columns: list[TypedColumn], preview: tuple[tuple[str, ...], ...]) -> str:
    """A note that shows what came of guessing the code page, which the bytes do not name."""
    texts = chain((column.name for column in columns), *(column.labels for column in columns), *preview)
    example = next((f", as in {quoted(text)}" for text in texts if not text.isascii()), "")
    return (
        f"The text is not Unicode, and its letters are taken to be Western European{example}. "
        "If they look wrong, set `encoding`: cp1250 is Central European, and cp1251 Cyrillic."
    )


def resolve_decimal_marks(
    grid: Grid, numeric: dict[int, Numbers], decimal: DecimalMark | None, usual: DecimalMark | None = None
) -> tuple[dict[int, Floats], DecimalMark | None, list[str]]:
    """The columns' values, the table's decimal mark if it has just one, and notes.

    1,234 follows `decimal`, or else its column, its table, and last the `usual` mark.
    """
    table_marks = frozenset(mark for numbers in numeric.values() for mark in numbers.marks)
    table_marks = table_marks or frozenset([usual] if usual else [])
    values, notes = {}, []
    for index, numbers in numeric.items():
        marks = frozenset([decimal]) if decimal else numbers.marks or table_marks
        mark: DecimalMark = "," if marks == {","} else "."
        if len(marks) != 1 and numbers.ambiguous.any():
            ambiguous = grid.written(index).filter(numbers.ambiguous)[:1000].to_pylist()
            place = next((place for place, cell in enumerate(ambiguous) if "," in cell), 0)
            where = (
                f"{quoted(ambiguous[place])} on {grid.place(np.flatnonzero(numbers.ambiguous)[place])}, "
                f"in {quoted(grid.names[index])},"
            )
            if "," in ambiguous[place] or marks:
                raise StudioError(
                    f"{where} could have a decimal mark or a thousands mark. "
                    'Set `decimal` to "." or ",", whichever this table puts before fractions.'
                )
            if grid.origin.separator == "semicolon":
                notes.append(f'{where} is read as a fraction. If it means thousands, set `decimal` to ",".')
        values[index] = numbers.read_with(mark)
    return values, decimal or (min(table_marks) if len(table_marks) == 1 else None), notes
