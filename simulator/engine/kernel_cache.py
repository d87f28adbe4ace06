"""The folders that keep compiled kernels between launches: finding one, repairing it, removing old ones."""

import atexit
import contextlib
import os
import pickletools
import shutil
import tempfile
import time
from pathlib import Path

import platformdirs

CACHE_VARIABLE = "BACKPROP_STUDIO_CACHE"
KEPT_DAYS = 30  # since the last use: other installations and running copies share the cache
_KEY_LENGTH = 16


def open_folder(digest: str) -> Path:
    """A writable folder without damaged files, for the kernels that a hexadecimal `digest` identifies."""
    name = f"kernels-{digest[:_KEY_LENGTH]}"
    home = Path(os.environ.get(CACHE_VARIABLE) or platformdirs.user_cache_dir("backprop-studio"))
    try:
        _prepare(home / name)
    except OSError:
        home = Path(tempfile.mkdtemp(prefix="backprop-studio-"))
        atexit.register(shutil.rmtree, home, ignore_errors=True)
        os.environ[CACHE_VARIABLE] = str(home)  # child processes share it
        _prepare(home / name)
    _remove_unused(home)
    return home / name


def _prepare(folder: Path) -> None:
    """Make the folder, and delete its damaged files: Numba fails on those, but replaces missing ones."""
    folder.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=folder).close()
    os.utime(folder)  # records this use
    for file in folder.glob("*/*/*.nb[ic]"):
        if not _is_whole(file):
            file.unlink(missing_ok=True)


def _is_whole(file: Path) -> bool:
    """Whether a cache file reads to its end. An index is two pickles, a data file one; neither is run."""
    try:
        with file.open("rb") as stream:
            for _ in range(2 if file.suffix == ".nbi" else 1):
                list(pickletools.genops(stream))
    except (OSError, ValueError):
        return False
    return True


def _remove_unused(home: Path) -> None:
    oldest = time.time() - KEPT_DAYS * 24 * 60 * 60
    for folder in home.glob("kernels-" + "[0-9a-f]" * _KEY_LENGTH):
        with contextlib.suppress(OSError):  # another launch may be removing it too
            if all(path.stat().st_mtime < oldest for path in (folder, *folder.iterdir())):
                shutil.rmtree(folder)
