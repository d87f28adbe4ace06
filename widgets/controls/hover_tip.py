"""Tooltips for widgets that paint many things, each with a tip of its own."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, QPointF
from PySide6.QtGui import QHelpEvent
from PySide6.QtWidgets import QToolTip, QWidget

from widgets.controls import plain_tip


class HoverTip(QObject):
    """Shows the plain text that `tip_at` gives for the pointer's position in a widget, which owns it."""

    def __init__(self, widget: QWidget, tip_at: Callable[[QPointF], str]) -> None:
        super().__init__(widget)
        self._widget = widget
        self._tip_at = tip_at
        widget.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QHelpEvent):
            return False
        text = self._tip_at(QPointF(event.pos()))
        QToolTip.showText(event.globalPos(), text and plain_tip(text), self._widget)
        return True
