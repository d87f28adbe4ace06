"""A user's text file: telling prose from a table, and reading it."""

import os
import re
from collections import Counter
from contextlib import suppress
from pathlib import Path

from simulator.base.errors import StudioError
from simulator.data.dataset import Dataset
from simulator.data.sequences.text import MOST_CHARACTERS, text_windows, too_long
from simulator.data.sequences.windows import Length
from simulator.data.tables.reading.text_files import decoded, file_content, is_unicode
from simulator.settings.data_section import DataSettings
from simulator.settings.sources import TEXT_SUFFIXES

_MOST_BYTES = 4 * MOST_CHARACTERS + 4  # UTF-32 takes four for a character, and for its byte order mark
_SAMPLE_BYTES = 40_000
_SEPARATORS = (",", ";", r"\t", r"\|", r"\s+")
_MOST_DIGITS = 0.2  # for each letter, in prose
_EVEN_LINES = 0.7  # the share of a table's lines that have the same number of cells


def is_text(path: Path, data: DataSettings) -> bool:
    """Whether a file is to be read as a text: the task says so, or nothing does and it looks like prose."""
    if data.task or data.target or data.roles or data.header is not None:
        return data.task == "text"
    if path.suffix.lower() not in TEXT_SUFFIXES:
        return False
    with suppress(OSError, StudioError), path.open("rb") as file:  # the reader of tables reports these
        sample = file.read(_SAMPLE_BYTES)
        if len(sample) == _SAMPLE_BYTES and b"\0" not in sample:  # never cut a UTF-8 character in two
            sample = sample.rstrip(bytes(range(0x80, 0x100)))
        with decoded(sample, path.name, data.encoding, None) as text:
            return is_prose(text.read())
    return False


def is_prose(text: str) -> bool:
    """Whether a text is mostly letters, and no separator cuts most of its lines into equally many cells."""
    if sum(map(str.isdigit, text)) >= _MOST_DIGITS * sum(map(str.isalpha, text)):
        return False
    # Verse ends its lines with commas, and a quoted cell may hold anything.
    lines = [re.sub('"[^"]*"', "x", line).strip(" ,;") for line in text.splitlines() if line.strip()]
    for separator in _SEPARATORS:
        cells, count = Counter(len(re.split(separator, line)) for line in lines).most_common(1)[0]
        if cells > 1 and count >= max(3, _EVEN_LINES * len(lines)):
            return False
    return True


def read_text(path: Path, encoding: str | None, length: Length) -> Dataset:
    """The windows of a text file."""
    if os.path.isfile(path) and path.stat().st_size > _MOST_BYTES:  # noqa: PTH113 (never raises)
        raise too_long(path.name)
    with decoded(file_content(path), path.name, encoding, None, "plain text") as text:
        content = text.read().removeprefix("\N{BYTE ORDER MARK}")
    notes = []
    if encoding is None and not is_unicode(text.encoding):
        notes.append(
            "The text is not Unicode, and its letters are taken to be Western European. If they look wrong, "
            "set `encoding`."
        )
    return text_windows(content, length, path.name, tuple(notes))
