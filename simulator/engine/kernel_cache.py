"""The folders that keep compiled kernels between launches: finding one, its files, removing old ones."""

import atexit
import contextlib
import hashlib
import os
import shutil
import tempfile
import time
from pathlib import Path

import platformdirs

CACHE_VARIABLE = "BACKPROP_STUDIO_CACHE"
KEPT_DAYS = 30  # since the last use: other installations and running copies share the cache
_KEY_LENGTH = 16
_CHECKSUM_LENGTH = hashlib.sha256().digest_size


def open_folder(digest: str) -> Path:
    """A writable folder for the kernels that a hexadecimal `digest` identifies."""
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
    folder.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=folder).close()
    os.utime(folder)  # records this use


def read(file: Path) -> bytes | None:
    """What `write` stored, or None if it is missing or damaged."""
    try:
        stored = file.read_bytes()
    except OSError:
        return None
    checksum, content = stored[:_CHECKSUM_LENGTH], stored[_CHECKSUM_LENGTH:]
    return content if checksum == hashlib.sha256(content).digest() else None


def write(file: Path, content: bytes) -> None:
    """Store a kernel behind its checksum, so that a file which is only half written counts as missing."""
    with contextlib.suppress(OSError):  # the disk may be full, and the kernel still runs
        file.parent.mkdir(parents=True, exist_ok=True)  # the cache may be cleared at any time
        file.write_bytes(hashlib.sha256(content).digest() + content)


def _remove_unused(home: Path) -> None:
    oldest = time.time() - KEPT_DAYS * 24 * 60 * 60
    for folder in home.glob("kernels-" + "[0-9a-f]" * _KEY_LENGTH):
        with contextlib.suppress(OSError):  # another launch may be removing it too
            if all(path.stat().st_mtime < oldest for path in (folder, *folder.iterdir())):
                shutil.rmtree(folder)
