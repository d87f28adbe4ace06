"""Writing a file whole or not at all: a hidden draft is written beside it, and then renamed."""

import errno
import os
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from simulator.base.errors import StudioError

ABANDONED_SECONDS = 600  # a draft untouched for this long is taken to have no writer left
_TOKEN_BYTES = 4  # of randomness in a draft's name, written as two hex digits each
_NAME_LENGTH = 40  # of the target's name within a draft's, which must not pass the system's limit
_open_drafts: set[Path] = set()  # those that this process is writing now


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A new file that takes the place of `path` once the block has ended well and the bytes are on disk."""
    target = Path(os.path.realpath(path.expanduser()))  # a link stays a link
    draft = target.parent / f".{target.name[:_NAME_LENGTH]}.{secrets.token_hex(_TOKEN_BYTES)}.part"
    _open_drafts.add(draft)
    try:
        existed = target.exists()
        if existed and not target.is_file():
            raise OSError(errno.EISDIR, "It is not a file")
        if existed and not os.access(target, os.W_OK):  # renaming over it would not ask
            raise OSError(errno.EACCES, "It is read-only")
        with draft.open("xb") as file:
            if existed:
                with suppress(OSError):  # a memory stick has no permissions
                    shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
        _clear_abandoned_drafts(target)
    except OSError as error:
        raise StudioError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        with suppress(OSError):
            draft.unlink()
        _open_drafts.discard(draft)


def _clear_abandoned_drafts(target: Path) -> None:
    """Remove drafts that killed saves left in the folder: the target's own, and others once they are old."""
    any_token = "[0-9a-f]" * (2 * _TOKEN_BYTES)
    for draft in target.parent.glob(f".*.{any_token}.part"):
        with suppress(OSError):
            of_target = draft.name.rsplit(".", 2)[0] == f".{target.name[:_NAME_LENGTH]}"
            stale = time.time() - draft.stat().st_mtime > ABANDONED_SECONDS
            if draft not in _open_drafts and (of_target or stale):
                draft.unlink()


def write_atomically(path: Path, content: bytes | str) -> None:
    """Replace a file's whole content. Text is written as UTF-8."""
    with replacing(path) as file:
        file.write(content.encode() if isinstance(content, str) else content)
