"""From a file's bytes to rows of text cells."""

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from zipfile import BadZipFile

import chardet
from clevercsv import Detector
from python_calamine import CalamineError

from simulator.data.own_tables import WORKBOOK_SUFFIXES
from simulator.data.tables.limits import check_size
from simulator.data.tables.workbooks import load_sheet
from simulator.errors import Progress, StudioError

# A table has too few letters to tell code pages apart: with more, "Genève" is taken for Russian.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_SEPARATORS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar", " ": "whitespace"}
_ALIGNED_CELL = re.compile(r'"([^"]*)"(?!\S)|(\S+)')

Row = tuple[int, list[str]]  # the line that it starts on, and its cells


@dataclass(frozen=True, slots=True)
class Origin:
    """Text has an encoding and a separator, in words; a workbook has sheets."""

    encoding: str | None = None
    separator: str | None = None
    sheet: str | None = None
    sheets: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Source:
    rows: Iterator[Row]
    lines: int  # about how many rows will come
    origin: Origin


@contextmanager
def open_source(path: Path, sheet: str | None, encoding: str | None, progress: Progress) -> Iterator[Source]:
    try:
        check_size(size=path.stat().st_size)
        if path.suffix.lower() in WORKBOOK_SUFFIXES:
            yield _workbook(path, sheet, progress)
            return
        if sheet is not None:
            raise StudioError(f"{path.name} is not a workbook, so it has no sheets. Leave `sheet` out.")
        lines, sample = _survey(path, progress)
        encoding = encoding or chardet.detect(sample, include_encodings=_ENCODINGS)["encoding"]
        if encoding is None:
            raise StudioError(f"{path.name} is not a table: it is neither text nor a workbook (.xlsx).")
        with path.open(encoding=encoding) as text:
            separator, rows = _split(text)
            yield Source(rows, lines, Origin(encoding, _SEPARATORS[separator]))
    except OSError as error:
        raise StudioError(f"Cannot read {path}: {error.strerror or error}.") from error
    except (CalamineError, BadZipFile) as error:
        raise StudioError(f"{path.name} is not a workbook that can be read: {error}.") from error
    except (UnicodeError, LookupError) as error:
        if isinstance(error, KeyError | IndexError):
            raise
        raise StudioError(
            f"Cannot read {path.name} as {encoding} text. Set `encoding`, or save the file as UTF-8."
        ) from error


def _survey(path: Path, progress: Progress) -> tuple[int, bytes]:
    """The number of lines, and the block of bytes that says most about the encoding."""
    feeds = returns = 0
    with path.open("rb") as file:
        block = sample = file.read(1 << 16)
        while block:
            feeds += block.count(b"\n")
            returns += 0 if feeds else block.count(b"\r")
            if sample.isascii() and not block.isascii():
                sample = block
            progress(0.0)
            block = file.read(1 << 16)
    return feeds or returns, sample


def _split(text: Iterator[str]) -> tuple[str, Iterator[Row]]:
    head = list(islice(text, 200))
    sample = "".join(line.strip(" \n")[:2000] + "\n" for line in head if line.strip() and line[0] != "#")
    # A run of spaces counts as one separator, and as none beside another separator.
    sample = re.sub(r" ?([,;|\t]) ?", r"\1", re.sub("[ \0]+", " ", sample))
    sample = sample[: sample.rfind("\n", 0, 12_000) + 1]
    dialect = Detector().detect(sample, delimiters=list(_SEPARATORS)) if sample else None
    separator = (dialect and dialect.delimiter) or ","
    lines = chain(head, text)
    if separator == " ":
        return separator, enumerate(map(_aligned_cells, lines), 1)
    quote, escape = (dialect.quotechar, dialect.escapechar) if dialect else (None, None)
    return separator, _delimited_rows(lines, separator, quote or '"', escape if escape == "\\" else None)


def _aligned_cells(line: str) -> list[str]:
    return [inside or bare for inside, bare in _ALIGNED_CELL.findall(line)] if '"' in line else line.split()


def _delimited_rows(lines: Iterable[str], separator: str, quote: str, escape: str | None) -> Iterator[Row]:
    # The extra empty line comes out as a row of its own, unless a quote was left open.
    reader = csv.reader(
        chain(lines, ["\n"]), delimiter=separator, quotechar=quote, escapechar=escape, skipinitialspace=True
    )
    line = 1
    try:
        row = line, next(reader)
        line = reader.line_num + 1
        for cells in reader:
            yield row
            row, line = (line, cells), reader.line_num + 1
    except csv.Error as error:
        raise StudioError(f"Line {line:,} has a huge cell, or a quote that is never closed.") from error
    if row[1]:
        raise StudioError(f"Line {row[0]:,} opens a quote that is never closed.")


def _workbook(path: Path, name: str | None, progress: Progress) -> Source:
    sheet, names = load_sheet(path, name, progress)
    rows = ([_cell_text(cell) for cell in cells] for cells in sheet.iter_rows())
    return Source(enumerate(rows, 1), sheet.height, Origin(sheet=sheet.name, sheets=names))


def _cell_text(cell: object) -> str:
    text = str(cell)
    if isinstance(cell, float):
        # Written 1.2340, a stored number cannot be taken for a thousand and more.
        return text + "0" if text[-4:-3] == "." else text.removesuffix(".0")
    return text
