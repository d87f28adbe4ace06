"""Named columns, and their CSV."""

import codecs
import csv
import html
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simulator.base.errors import Progress, ignore_progress
from simulator.base.wording import counted
from simulator.storage.atomic import replacing
from simulator.storage.overwriting import check_destination

CELLS_AT_ONCE = 5_000  # the csv module holds the GIL, so larger batches would freeze the window
_SHOWN_AT_EACH_END = 5  # rows, and twice as many columns
# Text that a spreadsheet would run. Text such as -1, -2,5 or -40% is only a number, and a dash is a gap.
_FORMULA = re.compile(r"(?![+-]([\d.,]+([eE][+-]?\d+)?%?)?\Z)\s*[=+\-@]|[\t\r]")
SheetColumn = tuple[str, NDArray[Any]]


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Sheet:
    """A table of results. `sheet[name]` is a column; iterating gives rows, for `pandas.DataFrame`."""

    columns: Sequence[SheetColumn]  # numbers, with NaN for a gap, or text as objects
    notes: tuple[str, ...] = ()  # what the user should know about the rows
    sources: tuple[Path, ...] = ()  # the tables that it was made from, which saving must not replace
    # For columns of numbers that came from a user's file: their cells as written, to show and to save.
    written: Mapping[str, NDArray[Any]] = field(default_factory=dict)

    @property
    def names(self) -> list[str]:
        return [name for name, _ in self.columns]

    def __len__(self) -> int:
        return len(self.columns[0][1])

    def __getitem__(self, name: str) -> NDArray[Any]:
        return dict(self.columns)[name]

    def __iter__(self) -> Iterator[dict[str, Any]]:
        """Each row by the columns' names. Empty text is None."""
        names = self.names
        columns = (
            np.where(values == "", None, values) if values.dtype == object else values  # type: ignore[call-overload]
            for _, values in self.columns
        )
        for row in zip(*(values.tolist() for values in columns), strict=True):
            yield dict(zip(names, row, strict=True))

    def text(self, row: int, column: int, digits: int = 6) -> str:
        """A cell for display. Only a computed fraction is rounded, to `digits` significant digits."""
        name, values = self.columns[column]
        value = self.written.get(name, values)[row]
        if not isinstance(value, float):
            return str(value)
        if np.isnan(value):
            return ""
        if 10**digits - 1 <= abs(value) < 1e16:  # written out in full, with no exponent
            return f"{value:.0f}"
        return f"{value:.{digits}g}"

    def __repr__(self) -> str:
        rows = self._excerpt()
        widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
        lines = ["  ".join(map(str.rjust, cells, widths)) for cells in rows]
        return "\n".join([*lines, *self._captions()])

    def _repr_html_(self) -> str:
        """What a notebook shows."""

        def line(cells: list[str], tag: str) -> str:
            return f"<tr>{''.join(f'<{tag}>{html.escape(cell)}</{tag}>' for cell in cells)}</tr>"

        names, *rows = self._excerpt()
        body = "".join(line(cells, "td") for cells in rows)
        captions = "".join(f"<p>{html.escape(text)}</p>" for text in self._captions())
        table = f"<table><thead>{line(names, 'th')}</thead><tbody>{body}</tbody></table>"
        return f'<div class="tex2jax_ignore mathjax_ignore">{table}{captions}</div>'  # "$3" is no formula

    def _excerpt(self) -> list[list[str]]:
        """The names, then the first and last rows."""
        columns = _ends(len(self.columns), 2 * _SHOWN_AT_EACH_END)
        rows = [["…" if column is None else self.columns[column][0] for column in columns]]
        for row in _ends(len(self), _SHOWN_AT_EACH_END):
            rows.append(
                ["…" if row is None or column is None else self.text(row, column) for column in columns]
            )
        return rows

    def _captions(self) -> list[str]:
        return [f"{counted(len(self), 'row')} × {counted(len(self.columns), 'column')}", *self.notes]

    def save(self, path: str | Path, progress: Progress = ignore_progress) -> None:
        """Write CSV. Numbers keep every digit, and text is quoted so that no formula can split out of it."""
        check_destination(path, self.sources)
        columns = [self.written.get(name, values) for name, values in self.columns]
        step = max(1, CELLS_AT_ONCE // len(self.columns))
        with replacing(Path(path)) as file:
            file.write(codecs.BOM_UTF8 + _lines([list(map(_cell, self.names))]))  # Excel needs the mark
            for start in range(0, len(self), step):
                progress(start / len(self))
                cells = (_cells(values[start : start + step]) for values in columns)
                file.write(_lines(list(zip(*cells, strict=True))))


def labels(names: Sequence[str], codes: NDArray[Any]) -> NDArray[Any]:
    """Each code's name, and empty text for NaN."""
    named: NDArray[Any] = np.array([*names, ""], object)[np.nan_to_num(codes, nan=-1).astype(np.int64)]
    return named


def _ends(count: int, each: int) -> list[int | None]:
    """The first and last indices of `count`, with None in place of those between."""
    if count <= 2 * each + 1:
        return list(range(count))
    return [*range(each), None, *range(count - each, count)]


def _cells(values: NDArray[Any]) -> list[Any]:
    """A column's cells for CSV. Numbers with no gap need no work."""
    plain = values.dtype != object and not np.isnan(values).any()
    return values.tolist() if plain else list(map(_cell, values.tolist()))


def _cell(value: str | float) -> str | float:
    """A cell for CSV: NaN is empty, and text that looks like a formula gets an apostrophe in front."""
    if isinstance(value, str):
        return f"'{value}" if _FORMULA.match(value) else value
    return value if value == value else ""  # only NaN differs from itself


def _lines(rows: Sequence[Sequence[Any]]) -> bytes:
    """Rows as CSV in UTF-8."""
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(rows)
    return text.getvalue().encode()
