"""Garbage collection on the GUI thread alone, and the process's other settings for threads and memory."""

import ctypes
import gc
import sys
from typing import ClassVar

from PySide6.QtCore import QObject, QTimer

CHECK_MILLISECONDS = 250
# Painting gives the GIL up hundreds of times, and waits this long for it each time that a thread is busy.
# Windows cannot wait for less than a millisecond.
SWITCH_SECONDS = 0.001 if sys.platform == "win32" else 0.0002
MODULES_OF_A_LIBRARY = 50  # fewer new ones than this leave too few objects to slow a collection
LARGE_BLOCK_BYTES = 16 * 2**20
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from glibc's malloc.h


class GarbageCollector(QObject):
    """Collects from a timer, in place of Python's automatic collection, until it is closed.

    Automatic collection runs on whichever thread allocates, and a widget destroyed off the GUI thread crashes
    Qt. The timer also lets a paused window see Ctrl-C, since Python handles signals only while its code runs.
    """

    _open_count: ClassVar[int] = 0  # one for each open window; `gc` is shared by the whole process

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        sys.setswitchinterval(SWITCH_SECONDS)
        _return_large_blocks_when_freed()
        GarbageCollector._open_count += 1
        gc.disable()
        self._frozen_modules: int | None = None  # how many had been imported at the last freeze
        self._timer = QTimer(self, interval=CHECK_MILLISECONDS)
        self._timer.timeout.connect(self._check)
        self._timer.start()

    def freeze(self) -> None:
        """Leave all present objects out of later collections, and do so again after each library's import.

        Looking through scikit-learn's alone would stop the window for a tenth of a second. It is for a
        process with one window, since a frozen window is never collected.
        """
        gc.freeze()
        self._frozen_modules = len(sys.modules)

    def _check(self) -> None:
        if self._frozen_modules and len(sys.modules) >= self._frozen_modules + MODULES_OF_A_LIBRARY:
            self.freeze()
        _collect_if_due()

    def close(self) -> None:
        """Turn automatic collection on again, if this was the last one open. Call it once."""
        GarbageCollector._open_count -= 1
        if not GarbageCollector._open_count:
            gc.enable()


def _return_large_blocks_when_freed() -> None:
    """Linux would keep freed arrays of up to 32 MB for each thread: hundreds of MB with a large network."""
    if sys.platform == "linux":
        library = ctypes.CDLL(None)
        library.mallopt(_M_MMAP_THRESHOLD, LARGE_BLOCK_BYTES)
        library.mallopt(_M_TRIM_THRESHOLD, 2 * LARGE_BLOCK_BYTES)  # as it would choose by itself


def _collect_if_due() -> None:
    """Once the youngest generation is over its threshold, collect up to the oldest one that is."""
    counts = zip(gc.get_count(), gc.get_threshold(), strict=True)
    due = [generation for generation, (count, threshold) in enumerate(counts) if count > threshold]
    if 0 in due and not gc.isenabled():
        gc.collect(max(due))
