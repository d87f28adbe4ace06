"""A user's text file: telling prose from a table, and reading it."""

import codecs
import re
from collections import Counter
from contextlib import suppress
from pathlib import Path

from simulator.data.sequences.text import MOST_CHARACTERS, too_long
from simulator.layers.input_spec import RARE_CHARACTER
from simulator.settings.data_section import DataSettings
from simulator.settings.sources import TEXT_SUFFIXES

_MOST_BYTES = 4 * MOST_CHARACTERS + 4  # UTF-32 takes four for a character, and for its byte order mark
_SAMPLE_SIZE = 40_000
_SEPARATORS = (",", ";", r"\t", r"\|", r"\s+")
_MOST_DIGITS = 0.2  # for each letter, in prose
_EVEN_LINES = 0.7  # the share of a table's lines that have the same number of cells


def is_text(path: Path, data: DataSettings) -> bool:
    """Whether a file is to be read as a text: the task says so, or no key does and it looks like prose."""
    if data.task or data.target or data.roles or data.header is not None:
        return data.task == "text"
    if path.suffix.lower() not in TEXT_SUFFIXES:
        return False
    with suppress(OSError), path.open("rb") as file:  # the reader of tables reports what is wrong
        sample = file.read(_SAMPLE_SIZE)
        is_wide = sample.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        text = sample.decode("utf-16" if is_wide else "utf-8", "replace")
        return is_prose(
            text.replace(RARE_CHARACTER, "x")
        )  # bytes that are no UTF-8 are a code page's letters
    return False


def is_prose(text: str) -> bool:
    """Whether a text is mostly letters, and no separator cuts most of its lines into equally many cells."""
    text = text[:_SAMPLE_SIZE]
    if 100 * text.count("\0") > len(text) or sum(map(str.isdigit, text)) >= _MOST_DIGITS * sum(
        map(str.isalpha, text)
    ):
        return False
    different = {line for line in text.splitlines() if line.strip()}  # a line said many times is no table
    # Verse ends its lines with commas, and a quoted cell may hold anything.
    lines = [re.sub('"[^"]*"', "x", line).strip(" ,;") for line in different]
    for separator in _SEPARATORS:
        cells, count = Counter(len(re.split(separator, line)) for line in lines).most_common(1)[0]
        if cells > 1 and count >= max(3, _EVEN_LINES * len(lines)):
            return False
    return True


def read_text(path: Path, encoding: str | None) -> tuple[str, tuple[str, ...]]:
    """A file's text, and a note if its encoding is a guess."""
    from simulator.data import decoding  # chardet is slow to import

    with suppress(OSError):  # reading it reports what is wrong
        if path.stat().st_size > _MOST_BYTES:
            raise too_long(path.name)
    with decoding.decoded(decoding.file_content(path), path.name, encoding, None, "plain text") as file:
        text = file.read().removeprefix("\N{BYTE ORDER MARK}")
    if encoding or decoding.is_unicode(file.encoding):
        return text, ()
    return text, (
        "The text is not Unicode, and its letters are taken to be Western European. If they look wrong, set "
        "`encoding`.",
    )
