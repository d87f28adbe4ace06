"""Named columns, and their CSV."""

import codecs
import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simulator.errors import Progress, unwatched
from simulator.storage import replacing

CELLS_AT_ONCE = 5_000  # the csv module holds the interpreter meanwhile
_FORMULA = re.compile(r"(?![+-]\d+(\.\d+)?\Z)\s*[=+\-@]|[\t\r]")  # a label such as -1 is only a number
Column = tuple[str, NDArray[Any]]


@dataclass(frozen=True, slots=True, eq=False)
class Sheet:
    columns: Sequence[Column]  # numbers, with NaN for a gap, or text as objects
    notes: tuple[str, ...] = ()  # what the user should know about the rows

    @property
    def names(self) -> list[str]:
        return [name for name, _ in self.columns]

    def __len__(self) -> int:
        return len(self.columns[0][1])

    def __getitem__(self, name: str) -> NDArray[Any]:
        return dict(self.columns)[name]

    def save(self, path: str | Path, progress: Progress = unwatched) -> None:
        """Numbers keep every digit. Text is quoted, so that no dialect can split a formula out of it."""
        step = max(1, CELLS_AT_ONCE // len(self.columns))
        with replacing(Path(path)) as file:
            file.write(codecs.BOM_UTF8 + _lines([list(map(_cell, self.names))]))  # Excel needs the mark
            for start in range(0, len(self), step):
                progress(start / len(self))
                cells = (_cells(values[start : start + step]) for _, values in self.columns)
                file.write(_lines(list(zip(*cells, strict=True))))


def labels(names: Sequence[str], codes: NDArray[Any]) -> NDArray[Any]:
    """Each code's name, and empty text for NaN."""
    named: NDArray[Any] = np.array([*names, ""], object)[np.nan_to_num(codes, nan=-1).astype(np.int64)]
    return named


def _cells(values: NDArray[Any]) -> list[Any]:
    plain = values.dtype != object and not np.isnan(values).any()
    return values.tolist() if plain else list(map(_cell, values.tolist()))


def _cell(value: str | float) -> str | float:
    if isinstance(value, str):
        return f"'{value}" if _FORMULA.match(value) else value
    return value if value == value else ""


def _lines(rows: Sequence[Sequence[Any]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(rows)
    return text.getvalue().encode()
