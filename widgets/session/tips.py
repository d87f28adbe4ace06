"""Hover tips that follow the run: a resting pointer sees the same numbers as a moving one."""

from PySide6.QtCore import QEvent, QObject, QPointF, Qt, QTimer
from PySide6.QtGui import QCursor, QHelpEvent, QMouseEvent
from PySide6.QtWidgets import QApplication, QGraphicsView, QToolTip, QWidget

from widgets.controls import plain_tip
from widgets.session.session import Session

REFRESH_MILLISECONDS = 50  # long enough for a frame to be painted first


def show_tip_at_once(widget: QWidget, event: QMouseEvent, text: str) -> None:
    """Set a widget's tip for a move of the pointer, and open it without Qt's usual delay."""
    widget.setToolTip(text and plain_tip(text))
    if event.spontaneous():  # a refresh must not reopen a tip that a click or a key has closed
        QToolTip.showText(event.globalPosition().toPoint(), widget.toolTip(), widget)


class TipRefresher(QObject):
    """After the screen changes, asks the widget under the pointer for its tip again.

    Qt asks only when the pointer moves. This repeats the events of a move, so no widget needs code for it.
    """

    def __init__(self, session: Session, window: QWidget) -> None:
        super().__init__(window)
        self._window = window
        self._timer = QTimer(self, singleShot=True, interval=REFRESH_MILLISECONDS)
        self._timer.timeout.connect(self._refresh)
        session.shown.connect(self._schedule)
        session.jobs.polled.connect(self._schedule)

    def _schedule(self) -> None:
        if not self._timer.isActive():
            self._timer.start()

    def _refresh(self) -> None:
        on_screen = QCursor.pos()
        no_button = Qt.MouseButton.NoButton
        widget = QApplication.widgetAt(on_screen)
        occupied = QApplication.mouseButtons() != no_button or QApplication.activePopupWidget()
        if occupied or not (widget and widget.underMouse() and widget.window() is self._window.window()):
            return
        point = widget.mapFromGlobal(on_screen)
        keys = QApplication.keyboardModifiers()
        move = QMouseEvent(
            QEvent.Type.MouseMove, QPointF(point), QPointF(on_screen), no_button, no_button, keys
        )
        QApplication.sendEvent(widget, move)
        if QToolTip.isVisible():
            plot = widget.parentWidget()
            if isinstance(plot, QGraphicsView):
                widget = plot  # its scene would be asked first, have no tip, and close this one
            request = QHelpEvent(QEvent.Type.ToolTip, point, on_screen)
            if not (QApplication.sendEvent(widget, request) and request.isAccepted()):
                QToolTip.hideText()  # what it described has gone
