"""What counts as a turn of the mouse wheel.

A trackpad also sends wheel events with no movement, while fingers rest on it, and for sideways swipes.
"""

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QWidget

EIGHTHS_PER_NOTCH = 120  # Qt measures the wheel in eighths of a degree


def notches(event: QWheelEvent) -> float:
    """How far the wheel was turned away from the user; 0 for an event that is no turn."""
    across, along = event.angleDelta().x(), event.angleDelta().y()
    shifted = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
    if shifted and not along and event.phase() != Qt.ScrollPhase.ScrollMomentum:
        return across / EIGHTHS_PER_NOTCH  # some systems report Shift and the wheel as sideways
    return along / EIGHTHS_PER_NOTCH if abs(along) > abs(across) else 0.0


class _TurnFilter(QObject):
    """An event filter that drops the wheel events that are no turn."""

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        return isinstance(event, QWheelEvent) and not notches(event)


def accept_only_turns(widget: QWidget) -> None:
    """Make one of Qt's sliders, spin boxes or tab bars ignore the wheel events that are no turn."""
    widget.installEventFilter(_TurnFilter(widget))
