"""From text to rows of cells."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from clevercsv import Detector

from simulator.base.errors import StudioError

_SAMPLE_LINES = 200  # from which the separator is detected
_SAMPLE_CHARACTERS = 12_000
_SEPARATORS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar", " ": "whitespace"}
_ALIGNED_CELL = re.compile(r'"([^"]*)"(?!\S)|(\S+)')

Row = tuple[int, list[str]]  # the line that it starts on, and its cells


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
