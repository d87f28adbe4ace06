"""Putting off the window's painting while it is being rearranged."""

from collections.abc import Callable

from PySide6.QtCore import QCoreApplication, QEvent, QObject, Qt, QTimer
from PySide6.QtWidgets import QWidget

CHECK_MILLISECONDS = 3
MOST_MILLISECONDS = 120  # so that a slow frame, or an endless series of changes, still shows


class PaintDelay(QObject):
    """Lets a window paint once after a change of layout or theme, in a turn of the event loop of its own.

    Such a change takes several turns. Painting after each would double their length, to show half-made views.
    """

    def __init__(self, window: QWidget, is_ready: Callable[[], bool]) -> None:
        super().__init__(window)
        self._window = window
        self._is_ready = is_ready
        self._owed = False  # whether a request to paint was withheld
        self._check = QTimer(self, interval=CHECK_MILLISECONDS, timerType=Qt.TimerType.PreciseTimer)
        self._check.timeout.connect(self._end_if_ready)
        self._limit = QTimer(self, singleShot=True, interval=MOST_MILLISECONDS)
        self._limit.timeout.connect(self._end)

    @property
    def active(self) -> bool:
        return self._check.isActive()

    def begin(self) -> None:
        """Paint nothing until the window is ready."""
        if not self.active:
            self._limit.start()
            self._window.installEventFilter(self)
        self._check.start()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Withhold the window's requests to paint."""
        is_request = event.type() == QEvent.Type.UpdateRequest
        self._owed |= is_request
        return is_request

    def _end_if_ready(self) -> None:
        if self._is_ready():
            self._end()

    def _end(self) -> None:
        self._check.stop()
        self._limit.stop()
        self._window.removeEventFilter(self)
        if self._owed:  # Qt asks only once, however much more there is to paint
            self._owed = False
            QCoreApplication.postEvent(self._window, QEvent(QEvent.Type.UpdateRequest))
