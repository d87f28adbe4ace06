"""A file's data rows as named columns of text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from simulator.arrays import Integers
from simulator.data.tables.layout import Layout, extent, filled, find_layout
from simulator.data.tables.limits import check_size
from simulator.data.tables.names import column_names, quoted
from simulator.data.tables.numbers import is_number
from simulator.data.tables.sources import Origin, Row, open_source
from simulator.errors import Progress, StudioError
from simulator.wording import counted

_HEAD_ROWS = 120
_CHUNK_CELLS = 40_000  # a few milliseconds of holding the GIL
_SUMMARY = re.compile(r"(grand )?(totals?|sum|summe|gesamt|mean|average):?", re.IGNORECASE)


@dataclass(frozen=True, slots=True, eq=False)
class Grid:
    names: list[str]
    columns: list[pa.ChunkedArray]  # stripped text; "" where a cell is empty
    lines: Integers  # (rows,) each row's line in the file
    header: bool
    skipped: tuple[str, ...]
    origin: Origin
    notes: tuple[str, ...]


def read_grid(
    path: Path, sheet: str | None, header: bool | None, encoding: str | None, progress: Progress
) -> Grid:
    with open_source(path, sheet, encoding, progress) as source:
        aligned = source.origin.separator == "whitespace"
        head: list[Row] = []
        for line, cells in source.rows:
            check_size(columns=len(cells) - 1)  # one spare, for a trailing separator
            if aligned and cells[:1] == ["#"]:
                cells = ["# " + "".join(cells[1:2]), *cells[2:]]
            if any(stripped := [cell.strip("\ufeff\x1a").strip() for cell in cells]):
                head.append((line, stripped))
            if len(head) == _HEAD_ROWS:
                break
        if not head:
            raise StudioError(f"{path.name} is empty.")
        if source.origin.separator == "tab":
            head = _closed_up(head)
        layout = find_layout(head, header, aligned)
        width = max(layout.width, extent(layout.header or []))
        check_size(rows=source.lines - layout.first_line + 1, columns=width)
        fitter = _RowFitter(layout, width, source.origin.separator)
        rows = fitter.fitted(chain((row for row in head if row[0] >= layout.first_line), source.rows))
        blocks, numbers = [], []
        while chunk := list(islice(rows, max(1, _CHUNK_CELLS // width))):
            cells = list(chain.from_iterable(cells for _, cells in chunk))
            blocks.append(pc.utf8_trim_whitespace(pa.array(cells, pa.string())))
            numbers.append(np.array([line for line, _ in chunk]))
            progress(min(1.0, chunk[-1][0] / (source.lines + 1)))
    if not blocks:
        raise StudioError(f"{path.name} has no rows of data.")

    columns, lines = _transposed(blocks, width, progress), np.concatenate(numbers)
    footer = _footer_rows(columns)
    below = [" ".join(filter(None, (cells[row].as_py() for cells in columns))) for row in range(-footer, 0)]
    rows_kept = len(lines) - footer
    titles = [*(layout.header or []), *[""] * width][:width]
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
        origin=source.origin,
        notes=tuple(notes),
    )


def _closed_up(head: list[Row]) -> list[Row]:
    """Rows of unequal length with equally many filled cells are aligned by runs of tabs, and have no gaps."""
    body = [cells for _, cells in head[len(head) // 2 :]]
    count = filled(body[0])
    if any(filled(cells) != count for cells in body):
        return head
    alike = [cells for _, cells in head if filled(cells) == count]
    if len(set(map(len, alike))) == 1 or len(set(map(extent, alike))) == 1:
        return head
    return [(line, list(filter(None, cells)) if filled(cells) == count else cells) for line, cells in head]


class _RowFitter:
    """Gives every row the table's width, and passes over those that hold no data."""

    def __init__(self, layout: Layout, width: int, separator: str | None) -> None:
        self._layout, self._width, self._separator = layout, width, separator
        self._short: list[int] = []
        self._passed: list[int] = []

    def fitted(self, rows: Iterator[Row]) -> Iterator[Row]:
        width, header = self._width, self._layout.header
        for row in rows:
            line, cells = row
            # Nearly every row is whole, and starts with something that settles the matter.
            if len(cells) == width and cells[0][:1].isalnum() and cells != header:
                yield row
                continue
            cells = [cell.strip("\ufeff\x1a").strip() for cell in cells]
            if not any(cells):
                continue
            comment = cells[0].startswith("#") and (len(cells) != width or cells[0][:2] in ("#", "# "))
            if comment or cells == header:
                self._passed.append(line)
            else:
                yield line, cells if len(cells) == width else self._resized(line, cells)

    def _resized(self, line: int, cells: list[str]) -> list[str]:
        width = self._width
        if self._separator == "whitespace" and not any(map(is_number, cells)):
            cells = [" ".join(cells)]  # a remark, which may prove to be a footer
        elif self._separator == "tab" and extent(cells) > width == filled(cells):
            return [cell for cell in cells if cell]  # aligned by runs of tabs
        elif extent(cells) > width or self._separator == "whitespace":
            raise StudioError(
                f"Line {line:,} has {counted(extent(cells), 'cell')} where the table has {width}, so its "
                f"columns cannot be told apart. Put quotes around a cell that holds a separator "
                f"({self._separator}), and NA in one that is empty."
            )
        if len(cells) < self._layout.width and filled(cells) > 1:
            self._short.append(line)
        return cells[:width] + [""] * (width - len(cells))

    def notes(self) -> list[str]:
        return [
            f"{what}: {counted(len(lines), 'row')}, the first on line {lines[0]:,}."
            for what, lines in (
                ("Too few cells, so the last count as missing", self._short),
                ("Skipped as a comment or a repeated header", self._passed),
            )
            if lines
        ]


def _transposed(blocks: list[pa.Array], width: int, progress: Progress) -> list[pa.ChunkedArray]:
    """Columns from blocks of whole rows. `blocks` is emptied on the way, to hold each cell once."""
    pieces: list[list[pa.Array]] = [[] for _ in range(width)]
    while blocks:
        cells = pa.concat_arrays(blocks[:25])
        del blocks[:25]
        for column, piece in enumerate(pieces):
            piece.append(cells.take(np.arange(column, len(cells), width)))
        progress(1.0)
    return [pa.chunked_array(piece) for piece in pieces]


def _footer_rows(columns: list[pa.ChunkedArray]) -> int:
    """How many of the last rows are remarks or totals."""
    rows = len(columns[0])
    for footer in range(min(10, rows - 1)):
        cells = [column[rows - 1 - footer].as_py() for column in columns]
        place, first = next((index, cell) for index, cell in enumerate(cells) if cell)
        lone = filled(cells) == 1 and len(cells) > 1 and place == 0 and not is_number(first)
        above = columns[place][: rows - 1 - footer]
        if not (lone or _SUMMARY.fullmatch(first)) or pc.any(pc.equal(above, first)).as_py():
            return footer
    return 0
