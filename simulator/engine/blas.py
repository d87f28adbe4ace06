"""Holding BLAS to one thread while the engine computes, and giving the caller's setting back afterwards.

A product rounds differently on another number of threads, which would break replay.
Small ones also run slower.
"""

import ctypes
import sys
import threading
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

_ACCELERATE = "/System/Library/Frameworks/Accelerate.framework/Accelerate"
_ACCELERATE_SINGLE_THREADED = 1


@cache
def _libraries() -> list[Any]:
    """OpenBLAS and its like, whose thread count is shared by the whole process."""
    import scipy.linalg.cython_blas  # noqa: F401 (loads the library that compiled code calls)

    return list(ThreadpoolController().select(user_api="blas").lib_controllers)


@cache
def _accelerate() -> ctypes.CDLL | None:
    """Apple's BLAS, which threadpoolctl does not know. From macOS 15, each thread has a switch for it."""
    library = ctypes.CDLL(_ACCELERATE) if sys.platform == "darwin" else None
    return library if hasattr(library, "BLASSetThreading") else None


class _OneBlasThread:
    """Holds BLAS to one thread inside a `with`. It may be nested, and used by many threads at once."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self._callers_counts: list[tuple[Any, int]] = []  # of the libraries that had more than one thread
        self._this_thread = threading.local()

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                counts = [(library, library.get_num_threads()) for library in _libraries()]
                self._callers_counts = [(library, count) for library, count in counts if count != 1]
                for library, _ in self._callers_counts:
                    library.set_num_threads(1)
            self._users += 1
        if accelerate := _accelerate():
            vars(self._this_thread).setdefault("modes", []).append(accelerate.BLASGetThreading())
            accelerate.BLASSetThreading(_ACCELERATE_SINGLE_THREADED)

    def __exit__(self, *error: object) -> None:
        if accelerate := _accelerate():
            accelerate.BLASSetThreading(self._this_thread.modes.pop())
        with self._lock:
            self._users -= 1
            if not self._users:
                for library, count in self._callers_counts:
                    library.set_num_threads(count)


one_blas_thread = _OneBlasThread()
