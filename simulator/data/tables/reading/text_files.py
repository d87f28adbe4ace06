"""From a file's bytes to text, and from text to rows of cells."""

import codecs
import csv
import io
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path

import chardet
from clevercsv import Detector

from simulator.base.errors import StudioError
from simulator.base.table_limits import check_size

_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_SAMPLE_LINES = 200  # from which the separator is detected
_SAMPLE_CHARACTERS = 12_000
_WESTERN = "cp1252"
_SEPARATORS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar", " ": "whitespace"}
_ALIGNED_CELL = re.compile(r'"([^"]*)"(?!\S)|(\S+)')

Row = tuple[int, list[str]]  # the line that it starts on, and its cells


def file_content(path: Path) -> bytes:
    try:
        check_size(size=path.stat().st_size)
        return path.read_bytes()
    except OSError as error:
        raise StudioError(f"Cannot read {path}: {error.strerror or error}.") from error


def is_unicode(encoding: str) -> bool:
    return codecs.lookup(encoding).name.startswith(("utf", "ascii"))


@contextmanager
def decoded(
    content: bytes, name: str, encoding: str | None, usual_encoding: str | None, wanted: str = "a table"
) -> Iterator[io.TextIOWrapper]:
    """The text of the file called `name`: in `encoding`, or else in Unicode or one code page.

    A table has too few letters to tell code pages apart: with several, "Genève" is taken for Russian.
    `wanted` says, for an error, what the file should have been.
    """
    try:
        if encoding is None:
            code_page = _WESTERN if usual_encoding is None or is_unicode(usual_encoding) else usual_encoding
            encoding = chardet.detect(
                content,
                max_bytes=len(content) + 1,
                include_encodings=(*_UNICODE, code_page),
                no_match_encoding=code_page,
            )["encoding"]
        if encoding is None:
            raise StudioError(f"{name} is not {wanted}: it holds bytes that are no characters.")
        text = io.TextIOWrapper(io.BytesIO(content), encoding)
    except StudioError:
        raise
    except (LookupError, ValueError) as error:
        raise _undecodable(name, encoding or usual_encoding) from error
    try:
        yield text
    except UnicodeError as error:
        raise _undecodable(name, encoding) from error


def _undecodable(name: str, encoding: str | None) -> StudioError:
    return StudioError(f"Cannot read {name} as {encoding} text. Set `encoding`, or save the file as UTF-8.")


def split_lines(text: Iterator[str]) -> tuple[str, Iterator[Row]]:
    """The separator, in words, and the rows."""
    head = list(islice(text, _SAMPLE_LINES))
    sample = "".join(line.strip(" \n")[:2000] + "\n" for line in head if line.strip() and line[0] != "#")
    # A run of spaces counts as one separator, and as none beside another separator.
    sample = re.sub(r" ?([,;|\t]) ?", r"\1", re.sub("[ \0]+", " ", sample))
    sample = sample[: sample.rfind("\n", 0, _SAMPLE_CHARACTERS) + 1]
    dialect = Detector().detect(sample, delimiters=list(_SEPARATORS)) if sample else None
    separator = dialect.delimiter if dialect and dialect.delimiter else ","
    lines: Iterable[str] = chain(head, text)
    if separator == " ":
        return _SEPARATORS[separator], enumerate(map(_aligned_cells, lines), 1)
    quote, escape = (dialect.quotechar, dialect.escapechar) if dialect else (None, None)
    if quote == "'":
        lines = _requoted_with_single_quotes(lines, separator)
    rows = _delimited_rows(lines, separator, "'" if quote == "'" else '"', escape if escape == "\\" else None)
    return _SEPARATORS[separator], rows


def _requoted_with_single_quotes(lines: Iterable[str], separator: str) -> Iterator[str]:
    """The lines with "cells" rewritten as 'cells', since `csv` takes only one kind of quote.

    Double quotes enclose a cell in any file, even if its first lines use only single ones.
    """
    mark = re.escape(separator)
    enclosed = re.compile(rf"""(?<![^{mark}]) *(?:'(?:[^']|'')*'|"((?:[^"]|"")*)")(?= *(?:{mark}|$))""")

    def requoted(cell: re.Match[str]) -> str:
        if cell[1] is None:
            return cell[0]
        return "'" + cell[1].replace('""', '"').replace("'", "''") + "'"

    return (enclosed.sub(requoted, line) if '"' in line else line for line in lines)


def _aligned_cells(line: str) -> list[str]:
    """The cells of a line that is separated by runs of whitespace."""
    return [inside or bare for inside, bare in _ALIGNED_CELL.findall(line)] if '"' in line else line.split()


def _delimited_rows(lines: Iterable[str], separator: str, quote: str, escape: str | None) -> Iterator[Row]:
    """The rows of CSV text. A quote that is never closed is refused, with its line."""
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
            row = line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise StudioError(f"Line {line:,} has a huge cell, or a quote that is never closed.") from error
    if row[1]:
        raise StudioError(f"Line {row[0]:,} opens a quote that is never closed.")
