"""The files in a folder or a ZIP archive, which are then read alike."""

import os
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

from simulator.base.errors import Progress, StudioError

MOST_FILES = 200_000
_MADE_BY_SYSTEMS = ("__macosx", "thumbs.db", "desktop.ini", "@eadir", "$recycle.bin")


@dataclass(frozen=True, slots=True)
class ListedFile:
    """A file, on disk or in an archive."""

    parts: tuple[str, ...]  # the subfolders that lead to it, then its name
    open: Callable[[], IO[bytes]]

    @classmethod
    def at(cls, path: Path, parts: tuple[str, ...] = ()) -> "ListedFile":
        """A file on disk. By default, it is known by its name alone."""
        # Only valid text can be shown and saved, and a file's name may be any bytes.
        readable = tuple(os.fsencode(part).decode(errors="replace") for part in parts or (path.name,))
        return cls(readable, lambda: path.open("rb"))

    @property
    def name(self) -> str:
        return self.parts[-1]

    @property
    def path(self) -> str:
        """Its place in the folder, such as "cats/tom.png"."""
        return "/".join(self.parts)


def is_collection(path: Path) -> bool:
    """Whether a path names a folder or a ZIP archive."""
    return path.is_dir() or path.suffix.lower() == ".zip"


@contextmanager
def listed_files(path: Path, progress: Progress) -> Iterator[list[ListedFile]]:
    """The files at any depth that are not hidden, in the order of their paths. A lone file lists itself."""
    if path.is_dir():
        yield _in_order(_walk(path, progress), path)
    elif not path.is_file():
        raise StudioError(f'There is no file or folder "{path}".')
    elif not is_collection(path):
        yield [ListedFile.at(path)]
    else:
        try:
            archive = zipfile.ZipFile(path)
        except Exception as error:  # zipfile fails in several ways of its own
            raise StudioError(f"{path.name} cannot be read as a ZIP archive: {error}.") from error
        with archive:
            yield _in_order(_members(archive), path)


def _in_order(files: Iterator[ListedFile], path: Path) -> list[ListedFile]:
    found = []
    for file in files:
        found.append(file)
        if len(found) > MOST_FILES:
            raise StudioError(f"{path.name} holds more than the limit of {MOST_FILES:,} files.")
    return sorted(found, key=lambda file: file.parts)


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or name.lower() in _MADE_BY_SYSTEMS


def _walk(root: Path, progress: Progress) -> Iterator[ListedFile]:
    """Follow links too, but enter each folder once."""

    def refuse(error: OSError) -> None:
        raise StudioError(f"Cannot read {error.filename}: {error.strerror}.") from error

    entered = set()
    for place, subfolders, names in os.walk(root, onerror=refuse, followlinks=True):
        progress(0)
        folder = Path(place)
        if folder.resolve() in entered:
            subfolders.clear()
            continue
        entered.add(folder.resolve())
        subfolders[:] = sorted(name for name in subfolders if not _is_hidden(name))
        inside = folder.relative_to(root).parts
        for name in names:
            if not _is_hidden(name) and (path := folder / name).is_file():
                yield ListedFile.at(path, (*inside, name))


def _members(archive: zipfile.ZipFile) -> Iterator[ListedFile]:
    for member in archive.infolist():
        parts = tuple(member.filename.replace("\\", "/").removeprefix("./").split("/"))
        if parts[-1] and not any(map(_is_hidden, parts)):
            yield ListedFile(parts, partial(archive.open, member))
