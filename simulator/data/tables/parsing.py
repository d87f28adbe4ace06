"""The slow stage: from a file to typed columns."""

from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path

from simulator.arrays import Floats
from simulator.data.conventions import Conventions
from simulator.data.tables.columns import TypedColumn, holds_numbers, label_column, number_column
from simulator.data.tables.grid import Grid, read_grid
from simulator.data.tables.names import quoted
from simulator.data.tables.numbers import DecimalMark, Numbers, read_numbers
from simulator.data.tables.sources import Origin
from simulator.errors import Progress, StudioError, unwatched

PREVIEW_ROWS = 50
GRID_SHARE = 0.7  # of the time that reading takes


@dataclass(frozen=True, slots=True, eq=False)
class ParsedTable:
    rows: int
    columns: tuple[TypedColumn, ...]
    preview: tuple[tuple[str, ...], ...]  # the first rows, as written
    origin: Origin
    header: bool
    skipped: tuple[str, ...]  # the lines above the data, other than the header
    decimal: DecimalMark
    notes: tuple[str, ...]
    conventions: Conventions | None = None

    @property
    def reading(self) -> str:
        """How the file was read, in one line."""
        origin = self.origin
        parts = [f"Sheet {quoted(origin.sheet)}" if origin.sheet else f"{str(origin.encoding).upper()} text"]
        parts += [f"{origin.separator}-separated"] if origin.separator else []
        parts += ["decimal commas"] if self.decimal == "," else []
        parts += ["with a header" if self.header else "no header"]
        return ", ".join(parts)


def parse_table(
    path: Path,
    *,
    sheet: str | None = None,
    header: bool | None = None,
    decimal: DecimalMark | None = None,
    encoding: str | None = None,
    progress: Progress = unwatched,
) -> ParsedTable:
    grid = read_grid(path, sheet, header, encoding, lambda share: progress(GRID_SHARE * share))
    preview = tuple(zip(*(cells[:PREVIEW_ROWS].to_pylist() for cells in grid.columns), strict=True))
    width = len(grid.columns)
    numeric: dict[int, Numbers] = {}
    for index, cells in enumerate(grid.columns):
        numbers = read_numbers(cells, partial(progress, GRID_SHARE + (1 - GRID_SHARE) * index / width / 2))
        if holds_numbers(numbers.values, int(numbers.gaps.sum())):
            numeric[index] = numbers
    values, mark, doubts = settle_decimals(grid, numeric, decimal)
    columns = []
    for index, (name, cells) in enumerate(zip(grid.names, grid.columns, strict=True)):
        if index in numeric:
            columns.append(number_column(name, cells, values[index], numeric[index].gaps, grid.lines))
        else:
            columns.append(label_column(name, cells))
        progress(1 - (1 - GRID_SHARE) * (width - 1 - index) / width / 2)
    notes = (*(f"Skipped above the data: {quoted(text)}." for text in grid.skipped), *grid.notes, *doubts)
    if encoding is None and (grid.origin.encoding or "").lower() in ("cp1252", "windows-1252"):
        notes = (_code_page_note(columns, preview), *notes)
    return ParsedTable(
        len(grid.lines), tuple(columns), preview, grid.origin, grid.header, grid.skipped, mark, notes
    )


def _code_page_note(columns: list[TypedColumn], preview: tuple[tuple[str, ...], ...]) -> str:
    """The bytes do not say which code page they are in, so the user is shown what came of the guess."""
    texts = chain((column.name for column in columns), *(column.labels for column in columns), *preview)
    example = next((f", as in {quoted(text)}" for text in texts if not text.isascii()), "")
    return (
        f"The text is not Unicode, and its letters are taken to be Western European{example}. "
        "If they look wrong, set `encoding`: cp1250 is Central European, and cp1251 Cyrillic."
    )


def settle_decimals(
    grid: Grid, numeric: dict[int, Numbers], decimal: DecimalMark | None, usual: DecimalMark | None = None
) -> tuple[dict[int, Floats], DecimalMark, list[str]]:
    """The columns' values, the table's decimal mark, and notes.

    1,234 follows `decimal`, or else its column, its table, and last the `usual` mark.
    """
    table_marks = frozenset(mark for numbers in numeric.values() for mark in numbers.marks)
    table_marks = table_marks or frozenset([usual] if usual else [])
    values, notes = {}, []
    for index, numbers in numeric.items():
        marks = frozenset([decimal]) if decimal else numbers.marks or table_marks
        mark: DecimalMark = "," if marks == {","} else "."
        if len(marks) != 1 and numbers.doubtful.any():
            doubtful = grid.columns[index].filter(numbers.doubtful)[:1000].to_pylist()
            place = next((place for place, cell in enumerate(doubtful) if "," in cell), 0)
            where = (
                f"{quoted(doubtful[place])} on line {grid.lines[numbers.doubtful][place]:,}, "
                f"in {quoted(grid.names[index])},"
            )
            if "," in doubtful[place] or marks:
                raise StudioError(
                    f"{where} could have a decimal mark or a thousands mark. "
                    'Set `decimal` to "." or ",", whichever this table puts before fractions.'
                )
            if grid.origin.separator == "semicolon":
                notes.append(f'{where} is read as a fraction. If it means thousands, set `decimal` to ",".')
        values[index] = numbers.read_with(mark)
    return values, decimal or ("," if table_marks == {","} else "."), notes
