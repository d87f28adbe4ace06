"""The container of a .bprun file: a ZIP of one JSON description and plain NumPy arrays, with checksums."""

import json
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simulator.base.arrays import Cells, Floats, Integers
from simulator.base.errors import Progress, StudioError
from simulator.storage.atomic import replacing

FORMAT = 4
DESCRIPTION = "run.json"
MOST_BYTES = 2_000_000_000  # unpacked
MOST_DESCRIPTION_BYTES = 200_000_000
Arrays = dict[str, NDArray[Any]]
# A list holds an array's rows, which are stacked only while it is written, so that saving takes less memory.
ToWrite = dict[str, NDArray[Any] | list[NDArray[Any]]]


class DamagedFile(Exception):
    """What is wrong inside a file."""


def require(condition: object, part: str) -> None:
    """Report the file as damaged in `part`, unless the condition holds."""
    if not condition:
        raise DamagedFile(f"something is wrong with its {part}")


@dataclass(frozen=True, slots=True)
class Archive:
    """The contents of a .bprun file.

    Compiled code checks no bounds, so an array is handed out only if it has the expected type and shape.
    """

    description: dict[str, Any]
    arrays: Mapping[str, NDArray[Any]]

    def inside(self, folder: str) -> "Archive":
        """The arrays whose names begin with `folder`, without that beginning."""
        names = (name for name in self.arrays if name.startswith(folder))
        return Archive(self.description, {name.removeprefix(folder): self.arrays[name] for name in names})

    def floats(self, name: str, *shape: int | None) -> Floats:
        """A float64 array of this shape, in which None stands for any length."""
        return self._array(name, np.float64, shape)

    def cells(self, name: str, *shape: int | None) -> Cells:
        """As `floats`, or else bytes, which hold pictures."""
        are_bytes = name in self.arrays and self.arrays[name].dtype == np.uint8
        return self._array(name, np.uint8 if are_bytes else np.float64, shape)

    def finite(self, name: str, *shape: int | None) -> Floats:
        """As `floats`, with no NaN or infinity."""
        array = self.floats(name, *shape)
        require(np.isfinite(array).all(), name)
        return array

    def integers(self, name: str, *shape: int | None, below: int) -> Integers:
        """An int64 array of this shape, whose entries are from 0 and below a limit."""
        array = self._array(name, np.int64, shape)
        require(((array >= 0) & (array < below)).all(), name)
        return array

    def _array(self, name: str, kind: type, shape: tuple[int | None, ...]) -> NDArray[Any]:
        require(name in self.arrays, name)
        array = self.arrays[name]
        require(array.dtype == kind and array.ndim == len(shape), name)
        require(all(wanted in (None, found) for wanted, found in zip(shape, array.shape, strict=True)), name)
        return np.require(array, requirements=("C", "W", "A"))  # contiguous, writable and aligned


def write_archive(path: Path, description: Mapping[str, Any], arrays: ToWrite, progress: Progress) -> None:
    text = json.dumps({"format": FORMAT, **description}, allow_nan=False).encode()
    total = sum(map(_byte_count, arrays.values()))
    done = 0
    _check_size(path, total + len(text), len(text))  # never write what could not be opened
    with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo(DESCRIPTION), text, zipfile.ZIP_DEFLATED)
        for name, array in arrays.items():  # stored as they are: trained weights do not compress
            progress(done / total)
            with archive.open(f"{name}.npy", "w") as member:
                np.lib.format.write_array(member, np.asarray(array), allow_pickle=False)
            done += _byte_count(array)


def _byte_count(array: NDArray[Any] | list[NDArray[Any]]) -> int:
    return sum(row.nbytes for row in array) if isinstance(array, list) else array.nbytes


def read_archive(path: Path) -> Archive:
    """Unpack a file, having checked its size, checksums and format number."""
    try:
        file = path.open("rb")
    except OSError as error:
        raise StudioError(f"Cannot read {path}: {error.strerror}.") from error
    with file:
        try:
            _check_size(path, path.stat().st_size, 0)
            with zipfile.ZipFile(file) as archive:
                return _unpack(path, archive)
        except (StudioError, DamagedFile):
            raise
        except Exception as error:  # zipfile, zlib, json and NumPy each fail in several ways of their own
            raise DamagedFile("it is cut short, altered or not a saved run") from error


def _unpack(path: Path, archive: zipfile.ZipFile) -> Archive:
    members = archive.infolist()
    text_size = archive.getinfo(DESCRIPTION).file_size
    _check_size(path, sum(member.file_size for member in members), text_size)
    require(all(each.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for each in members), "ZIP")
    require(archive.testzip() is None, "checksums")
    with archive.open(DESCRIPTION) as text:
        description = json.loads(text.read(text_size))
    version = description.pop("format")
    require(type(version) is int and version > 0, "format version")
    if version > FORMAT:
        raise StudioError(
            f"{path.name} was saved by a newer Backprop Studio, in format {version}. "
            f"This one reads up to format {FORMAT}: update it to open the file."
        )
    arrays = {}
    for member in members:
        if member.filename.endswith(".npy"):
            with archive.open(member) as stream:
                name = member.filename.removesuffix(".npy")
                arrays[name] = np.lib.format.read_array(stream, allow_pickle=False)
    return Archive(description, arrays)


def _check_size(path: Path, total: int, description: int) -> None:
    """Refuse a run or a description that is past its limit. Both sizes are in bytes."""
    for size, limit, part in ((total, MOST_BYTES, "run"), (description, MOST_DESCRIPTION_BYTES, "settings")):
        if size > limit:
            raise StudioError(
                f"{path.name} is too large: {size / 1e6:,.0f} MB for the {part}, "
                f"and the limit is {limit / 1e6:,.0f} MB."
            )
