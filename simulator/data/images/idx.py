"""MNIST's IDX files: an array of pictures in one, and their labels in another.

A file begins with two zero bytes, a byte for the type of its numbers and one for how many axes it has.
Each axis's length follows in four bytes, and then the numbers, all with the highest byte first.
"""

import gzip
import math
import re
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import PurePath
from typing import IO, Any, cast

import numpy as np
from numpy.typing import NDArray

from simulator.base.errors import Cancelled, Progress, StudioError
from simulator.base.table_limits import MAX_BYTES
from simulator.data.images.listing import ListedFile

_TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}
_MOST_AXES = 4
_CHUNK = 2**20  # bytes between reports of progress
_PACKED = (".gz", ".zip")
_FORMAT_WORDS = re.compile(r"idx\d?|u?byte|gz|zip")
_ROLE_WORDS = re.compile(r"images?|imgs?|labels?|lbls?")


def is_idx_name(name: str) -> bool:
    """Whether a file is named as IDX files are, such as "t10k-images.idx3-ubyte.gz" or "digits.idx"."""
    return bool(re.search(r"[-_.](idx\d?|ubyte)( ?\(\d+\))?(\.gz|\.zip)?$", name.lower()))


def holds_labels(name: str) -> bool:
    """Whether a name is that of the labels, and not of the pictures."""
    return bool(re.search(r"label(?!l?ed)|lbl|idx1", name.lower()))


def set_of(name: str) -> str:
    """What the names of a pictures file and of its labels file have in common, such as "train"."""
    words = re.findall(r"[^\W_]+", re.sub(r"\(\d+\)", "", _ROLE_WORDS.sub(" ", name.lower())))
    return "-".join(word for word in words if not _FORMAT_WORDS.fullmatch(word))


def partner(file: ListedFile, others: Sequence[ListedFile]) -> ListedFile | None:
    """The labels of a pictures file, or the pictures of a labels file. An unpacked one comes first."""
    found = [
        other
        for other in others
        if set_of(other.name) == set_of(file.name) and holds_labels(other.name) != holds_labels(file.name)
    ]
    return min(found, key=lambda other: PurePath(other.name).suffix.lower() in _PACKED, default=None)


def read_shape(file: ListedFile) -> tuple[int, ...]:
    """The lengths of a file's axes, from its header alone."""
    with _unpacked(file) as stream:
        return _header(stream, file.name)[1]


def read_array(file: ListedFile, progress: Progress) -> NDArray[Any]:
    """A file's numbers, in its own type and shape."""
    with _unpacked(file) as stream:
        kind, shape = _header(stream, file.name)
        size = math.prod(shape) * kind.itemsize
        content = bytearray()
        while len(content) <= size and (chunk := stream.read(_CHUNK)):
            progress(len(content) / size)
            content += chunk
    if len(content) != size:
        fault = "is cut short" if len(content) < size else "is too long"
        raise StudioError(f"{file.name} {fault}: its header promises {_axes_text(shape)} numbers.")
    array = np.frombuffer(content, kind).reshape(shape)
    if kind.kind == "f" and not np.isfinite(array).all():
        raise StudioError(f"{file.name} holds numbers that are infinite or undefined.")
    return array


def _header(stream: IO[bytes], name: str) -> tuple[np.dtype[Any], tuple[int, ...]]:
    start = stream.read(4)
    if len(start) < 4 or start[:2] != b"\0\0" or start[2] not in _TYPES or not 0 < start[3] <= _MOST_AXES:
        found = f"begins with the bytes {start.hex(' ')}" if start else "is empty"
        raise StudioError(f"{name} is no IDX file, or its header is damaged: it {found}.")
    lengths = stream.read(4 * start[3])
    if len(lengths) < 4 * start[3]:
        raise StudioError(f"{name} is cut short inside its header.")
    kind = np.dtype(_TYPES[start[2]])
    shape = tuple(np.frombuffer(lengths, ">u4").tolist())
    if not all(shape):
        raise StudioError(f"{name} holds nothing: its header promises {_axes_text(shape)} numbers.")
    if math.prod(shape) * kind.itemsize > MAX_BYTES:
        raise StudioError(
            f"{name} is damaged or too large: its header promises {_axes_text(shape)} numbers, and the "
            f"limit is {MAX_BYTES:,} bytes."
        )
    return kind, shape


def _axes_text(shape: tuple[int, ...]) -> str:
    return " × ".join(f"{length:,}" for length in shape)


@contextmanager
def _unpacked(file: ListedFile) -> Iterator[IO[bytes]]:
    """A file's content. Its first bytes say how it is packed, since browsers unpack without renaming."""
    try:
        with ExitStack() as opened:
            stream = opened.enter_context(file.open())
            if _begins_with(stream, b"PK"):
                archive = opened.enter_context(zipfile.ZipFile(stream))
                largest = max(archive.infolist(), key=lambda member: member.file_size)
                stream = opened.enter_context(archive.open(largest))
            if _begins_with(stream, b"\x1f\x8b"):
                stream = cast(IO[bytes], opened.enter_context(gzip.GzipFile(fileobj=stream, mode="rb")))
            yield stream
    except (StudioError, Cancelled):
        raise
    except Exception as error:  # zipfile, gzip and zlib each fail in several ways of their own
        reason = getattr(error, "strerror", None) or "it is damaged or cut short"
        raise StudioError(f"Cannot read {file.name}: {reason}.") from error


def _begins_with(stream: IO[bytes], start: bytes) -> bool:
    found = stream.read(len(start))
    stream.seek(0)
    return found == start
