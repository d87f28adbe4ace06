"""A table's data rows as named columns, whatever its format."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from simulator.base.arrays import Integers
from simulator.base.arrow_tables import TypedTable, as_text
from simulator.base.errors import Progress, StudioError
from simulator.base.table_limits import check_size
from simulator.base.wording import counted, quoted
from simulator.data.decoding import decoded, file_content
from simulator.data.tables.names import column_names
from simulator.data.tables.reading.arff_files import is_arff, read_arff
from simulator.data.tables.reading.layout import TableLayout, filled_count, filled_width, find_layout
from simulator.data.tables.reading.numbers import is_number
from simulator.data.tables.reading.text_files import Row, split_lines
from simulator.data.tables.reading.workbooks import is_workbook, load_sheet

_HEAD_ROWS = 120
_CHUNK_CELLS = 40_000  # a few milliseconds of holding the GIL
_BLOCKS_AT_ONCE = 25
_MOST_FOOTER_ROWS = 10
_SUMMARY = re.compile(r"(grand )?(totals?|sum|summe|gesamt|mean|average):?", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class ReadingOptions:
    """How to read a file: the user's choices, and `usual_` fallbacks from a run's own table."""

    sheet: str | None = None
    header: bool | None = None
    encoding: str | None = None
    usual_sheet: str | None = None
    usual_encoding: str | None = None
    usual_names: tuple[str, ...] = ()  # a row that holds all of these is the header


@dataclass(frozen=True, slots=True)
class TableOrigin:
    """The kind of file that a table came from, with text's encoding and separator, or the sheets."""

    format: Literal["text", "workbook", "ARFF", "frame"]
    encoding: str | None = None
    separator: str | None = None
    sheet: str | None = None
    sheets: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True, eq=False)
class Grid:
    """A table's cells, before any is read as a number."""

    names: list[str]
    columns: list[pa.ChunkedArray]  # stripped text, "" where empty; or as in a `TypedTable`
    lines: Integers  # (rows,) each row's line in the file, or its number where there are no lines
    header: bool
    origin: TableOrigin
    skipped: tuple[str, ...] = ()  # the lines above the data, other than the header
    notes: tuple[str, ...] = ()
    index_columns: int = 0  # how many of the first columns are a data frame's index

    @property
    def skipped_notes(self) -> list[str]:
        return [f"Skipped above the data: {quoted(text)}." for text in self.skipped]

    def place(self, row: int) -> str:
        """Where the user will find a row, such as "line 7"."""
        return f"{'row' if self.origin.format in ('ARFF', 'frame') else 'line'} {self.lines[row]:,}"

    def written(self, column: int, rows: slice = slice(None)) -> pa.ChunkedArray:
        """A column's cells as text for the user."""
        cells = as_text(self.columns[column][rows])
        if self.origin.format == "workbook":  # without the zero that marks a stored fraction
            return pc.replace_substring_regex(cells, r"^(-?\d+\.\d{3})0(%?)$", r"\1\2")
        return cells


def read_grid(table: Path | TypedTable, options: ReadingOptions, progress: Progress) -> Grid:
    """The cells of a file or a data frame. A file's format is known by its content, not its suffix."""
    if isinstance(table, TypedTable):
        return _typed_grid(table, TableOrigin("frame"))
    name = table.name
    content = file_content(table)
    if is_workbook(content):
        sheet = load_sheet(content, name, options.sheet, options.usual_sheet, progress)
        origin = TableOrigin("workbook", sheet=sheet.cells.name, sheets=sheet.all_names)
        return _laid_out_grid(name, sheet.rows(), sheet.cells.height, origin, options, progress)
    if options.sheet is not None:
        raise StudioError(f"{name} is not a workbook, so it has no sheets. Leave `sheet` out.")
    if not content:
        raise StudioError(f"{name} is empty.")
    lines = content.count(b"\n") or content.count(b"\r")
    with decoded(content, name, options.encoding, options.usual_encoding) as text:
        progress(0.0)
        if is_arff(text):
            return _typed_grid(read_arff(text, name, lines, progress), TableOrigin("ARFF", text.encoding))
        separator, rows = split_lines(text)
        origin = TableOrigin("text", text.encoding, separator)
        return _laid_out_grid(name, rows, lines, origin, options, progress)


def _typed_grid(table: TypedTable, origin: TableOrigin) -> Grid:
    """The grid of a data frame or an ARFF file, with the index first.

    The columns are named before the index is, so that it changes none of their names.
    """
    names = column_names([name for name, _ in (*table.columns, *table.index)])
    width = len(table.columns)
    return Grid(
        names=names[width:] + names[:width],
        columns=[cells for _, cells in (*table.index, *table.columns)],
        lines=np.arange(1, table.rows + 1),
        header=any(name for name, _ in table.columns),
        origin=origin,
        index_columns=len(table.index),
    )


def _laid_out_grid(
    name: str,
    source: Iterator[Row],
    line_count: int,
    origin: TableOrigin,
    options: ReadingOptions,
    progress: Progress,
) -> Grid:
    """The table among rows that people laid out, with their titles, comments and totals."""
    aligned = origin.separator == "whitespace"
    head = _first_rows(source, aligned)
    if not head:
        raise StudioError(f"{name} is empty.")
    if origin.separator == "tab":
        head = _without_aligning_tabs(head)
    layout = find_layout(head, options.header, aligned, options.usual_names)
    width = max(layout.width, filled_width(layout.header or []))
    check_size(rows=line_count - layout.first_line + 1, columns=width)
    fitter = _RowFitter(layout, width, origin.separator)
    rows = fitter.fitted(chain((row for row in head if row[0] >= layout.first_line), source))
    blocks, line_numbers = [], []
    while chunk := list(islice(rows, max(1, _CHUNK_CELLS // width))):
        cells = list(chain.from_iterable(cells for _, cells in chunk))
        blocks.append(pc.utf8_trim_whitespace(pa.array(cells, pa.string())))
        line_numbers.append(np.array([line for line, _ in chunk]))
        progress(min(1.0, chunk[-1][0] / (line_count + 1)))
    if not blocks:
        raise StudioError(f"{name} has no rows of data.")

    columns = _transposed(blocks, width, progress)
    lines = np.concatenate(line_numbers)
    titles = [*(layout.header or []), *[""] * width][:width]
    footer = _footer_rows(columns, titles)
    below = [" ".join(filter(None, (cells[row].as_py() for cells in columns))) for row in range(-footer, 0)]
    rows_kept = len(lines) - footer
    kept = [
        index
        for index, cells in enumerate(columns)
        if titles[index] or pc.max(pc.binary_length(cells[:rows_kept])).as_py()
    ]
    notes = [f"Skipped below the table: {quoted(text)}." for text in below] + fitter.notes()
    return Grid(
        names=column_names([titles[index] for index in kept]),
        columns=[columns[index][:rows_kept] for index in kept],
        lines=lines[:rows_kept],
        header=layout.header is not None,
        skipped=layout.skipped,
        origin=origin,
        notes=tuple(notes),
    )


def _stripped(cells: list[str]) -> list[str]:
    """The cells without spaces, byte-order marks or DOS's end-of-file mark around them."""
    return [cell.strip("\ufeff\x1a").strip() for cell in cells]


def _first_rows(source: Iterator[Row], aligned: bool) -> list[Row]:
    """The first rows that are not empty, with their cells stripped."""
    head: list[Row] = []
    for line, cells in source:
        check_size(columns=len(cells) - 1)  # one spare, for a trailing separator
        if aligned and cells[:1] == ["#"]:  # the mark of a comment is no cell of its own
            cells = ["# " + "".join(cells[1:2]), *cells[2:]]
        stripped = _stripped(cells)
        if any(stripped):
            head.append((line, stripped))
        if len(head) == _HEAD_ROWS:
            break
    return head


def _without_aligning_tabs(head: list[Row]) -> list[Row]:
    """The rows without their empty cells, if those come only from aligning with tabs.

    Rows of unequal length with equally many filled cells are aligned by runs of tabs, and have no gaps.
    """
    body = [cells for _, cells in head[len(head) // 2 :]]
    count = filled_count(body[0])
    if any(filled_count(cells) != count for cells in body):
        return head
    alike = [cells for _, cells in head if filled_count(cells) == count]
    if len(set(map(len, alike))) == 1 or len(set(map(filled_width, alike))) == 1:
        return head
    return [
        (line, list(filter(None, cells)) if filled_count(cells) == count else cells) for line, cells in head
    ]


class _RowFitter:
    """Gives every row the table's width, and passes over those that hold no data."""

    def __init__(self, layout: TableLayout, width: int, separator: str | None) -> None:
        self._layout = layout
        self._width = width
        self._separator = separator
        self._short_lines: list[int] = []
        self._skipped_lines: list[int] = []

    def fitted(self, rows: Iterator[Row]) -> Iterator[Row]:
        """The rows of data, each with exactly the table's width."""
        width = self._width
        header = self._layout.header
        for row in rows:
            line, cells = row
            # Nearly every row is whole and starts with a letter or digit, so it needs no closer look.
            if len(cells) == width and cells[0].lstrip("-")[:1].isalnum() and cells != header:
                yield row
                continue
            cells = _stripped(cells)
            if not any(cells):
                continue
            comment = cells[0].startswith("#") and (len(cells) != width or cells[0][:2] in ("#", "# "))
            if comment or cells == header:
                self._skipped_lines.append(line)
            else:
                yield line, cells if len(cells) == width else self._resized(line, cells)

    def _resized(self, line: int, cells: list[str]) -> list[str]:
        """Pad or trim a row to the table's width, or refuse it if its columns are in doubt."""
        width = self._width
        if self._separator == "whitespace" and not any(map(is_number, cells)):
            cells = [" ".join(cells)]  # a remark, which may prove to be a footer
        elif self._separator == "tab" and filled_width(cells) > width == filled_count(cells):
            return [cell for cell in cells if cell]  # aligned by runs of tabs
        elif filled_width(cells) > width or self._separator == "whitespace":
            remedy = "Write NA in a cell that is empty."
            if filled_width(cells) > width:
                remedy = f"Put quotes around a cell that holds a separator ({self._separator})."
            raise StudioError(
                f"Line {line:,} has {counted(filled_width(cells), 'cell')} where the table has {width}, "
                f"so its columns cannot be told apart. {remedy}"
            )
        if len(cells) < self._layout.width and filled_count(cells) > 1:
            self._short_lines.append(line)
        return cells[:width] + [""] * (width - len(cells))

    def notes(self) -> list[str]:
        return [
            f"{what}: {counted(len(lines), 'row')}, the first on line {lines[0]:,}."
            for what, lines in (
                ("Too few cells, so the last count as missing", self._short_lines),
                ("Skipped as a comment or a repeated header", self._skipped_lines),
            )
            if lines
        ]


def _transposed(blocks: list[pa.Array], width: int, progress: Progress) -> list[pa.ChunkedArray]:
    """Columns from blocks of whole rows. `blocks` is emptied on the way, to hold each cell once."""
    pieces: list[list[pa.Array]] = [[] for _ in range(width)]
    while blocks:
        cells = pa.concat_arrays(blocks[:_BLOCKS_AT_ONCE])
        del blocks[:_BLOCKS_AT_ONCE]
        for column, piece in enumerate(pieces):
            piece.append(cells.take(np.arange(column, len(cells), width)))
        progress(1.0)
    return [pa.chunked_array(piece) for piece in pieces]


def _footer_rows(columns: list[pa.ChunkedArray], titles: list[str]) -> int:
    """How many of the last rows are remarks, totals, or a stray cell beside the table."""
    rows = len(columns[0])
    for footer in range(min(_MOST_FOOTER_ROWS, rows - 1)):
        cells = [column[rows - 1 - footer].as_py() for column in columns]
        place, first = next((index, cell) for index, cell in enumerate(cells) if cell)
        above = columns[place][: rows - 1 - footer]
        beside = not titles[place] and not pc.max(pc.binary_length(above)).as_py()
        lone = (
            filled_count(cells) == 1 and len(cells) > 1 and (beside or (place == 0 and not is_number(first)))
        )
        if not (lone or _SUMMARY.fullmatch(first)) or pc.any(pc.equal(above, first)).as_py():
            return footer
    return 0
