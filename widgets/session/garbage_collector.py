"""Garbage collection on the GUI thread alone, and the interpreter's other setting for sharing threads."""

import gc
import sys
from typing import ClassVar

from PySide6.QtCore import QObject, QTimer

CHECK_MILLISECONDS = 250
SWITCH_SECONDS = 0.001  # a fifth of Python's default, so that a busy thread lets the GUI thread run sooner


class GarbageCollector(QObject):
    """Collects from a timer, in place of Python's automatic collection, until it is closed.

    Automatic collection runs on whichever thread allocates, and a widget destroyed off the GUI thread crashes
    Qt. The timer also lets a paused window see Ctrl-C, since Python handles signals only while its code runs.
    """

    _open_count: ClassVar[int] = 0  # one for each open window; `gc` is shared by the whole process

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        sys.setswitchinterval(SWITCH_SECONDS)
        GarbageCollector._open_count += 1
        gc.disable()
        self._timer = QTimer(self, interval=CHECK_MILLISECONDS)
        self._timer.timeout.connect(_collect_if_due)
        self._timer.start()

    def close(self) -> None:
        """Turn automatic collection on again, if this was the last one open. Call it once."""
        GarbageCollector._open_count -= 1
        if not GarbageCollector._open_count:
            gc.enable()


def _collect_if_due() -> None:
    """Once the youngest generation is over its threshold, collect up to the oldest one that is."""
    counts = zip(gc.get_count(), gc.get_threshold(), strict=True)
    due = [generation for generation, (count, threshold) in enumerate(counts) if count > threshold]
    if 0 in due and not gc.isenabled():
        gc.collect(max(due))
