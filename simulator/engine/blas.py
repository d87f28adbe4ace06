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
_Counts = list[tuple[Any, int]]  # libraries, each with the number of threads to give back to it


class _Accelerate:
    """Apple's BLAS, which threadpoolctl does not know. From macOS 15 it has a switch: one thread, or many."""

    MULTI_THREADED, SINGLE_THREADED = 0, 1
    internal_api = "accelerate"

    def __init__(self, library: Any) -> None:
        self._library = library

    def get_num_threads(self) -> int:
        return 1 if self._library.BLASGetThreading() == self.SINGLE_THREADED else 2

    def set_num_threads(self, count: int) -> None:
        self._library.BLASSetThreading(self.SINGLE_THREADED if count == 1 else self.MULTI_THREADED)


@cache
def _libraries() -> tuple[list[Any], list[Any]]:
    """The BLAS libraries with one thread count for the whole process, and those with one for each thread."""
    import scipy.linalg.cython_blas  # noqa: F401 (loads the library that compiled code calls)

    found = list(ThreadpoolController().select(user_api="blas").lib_controllers)
    if sys.platform == "darwin" and hasattr(accelerate := ctypes.CDLL(_ACCELERATE), "BLASSetThreading"):
        found.append(_Accelerate(accelerate))
    of_each_thread = [
        each
        for each in found
        if each.internal_api in ("mkl", "accelerate") or getattr(each, "threading_layer", "") == "openmp"
    ]
    return [each for each in found if each not in of_each_thread], of_each_thread


def _set(counts: _Counts) -> None:
    for library, count in counts:
        library.set_num_threads(count)
        # Recent threadpoolctl ignores every other thread until the one that last set OpenBLAS lets go.
        if hasattr(library, "clear_controlling_thread"):
            library.clear_controlling_thread()


def _limit(libraries: list[Any]) -> _Counts:
    """Put libraries on one thread, and return the counts of those that had more."""
    counts = [(library, library.get_num_threads()) for library in libraries]
    counts = [(library, count) for library, count in counts if count != 1]
    _set([(library, 1) for library, _ in counts])
    return counts


class _OneBlasThread:
    """Holds BLAS to one thread inside a `with`. It may be nested, and used by many threads at once."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self._shared_counts: _Counts = []  # given back when the last user leaves
        self._this_thread = threading.local()  # its `counts` are a stack, with an entry for each `with`

    def __enter__(self) -> None:
        shared, of_each_thread = _libraries()
        with self._lock:
            if not self._users:
                self._shared_counts = _limit(shared)
            self._users += 1
        vars(self._this_thread).setdefault("counts", []).append(_limit(of_each_thread))

    def __exit__(self, *error: object) -> None:
        _set(self._this_thread.counts.pop())
        with self._lock:
            self._users -= 1
            if not self._users:
                _set(self._shared_counts)


one_blas_thread = _OneBlasThread()
