"""From a file's bytes to text."""

import codecs
import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import chardet

from simulator.base.errors import StudioError
from simulator.base.table_limits import check_size

_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_WESTERN = "cp1252"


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
