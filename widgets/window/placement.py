"""Where the window opens: where it was last time, as far as that is on the screen, frame included."""

from PySide6.QtCore import QByteArray, QMargins, QRect, QSize
from PySide6.QtWidgets import QWidget

from widgets.controls.preferences import preferences

FIRST_SIZE = QSize(1440, 900)
LEAST_SIZE = QSize(720, 420)
LIKELY_FRAME = QMargins(2, 32, 2, 6)  # what the system adds is not known until the window shows


def place(window: QWidget) -> None:
    """Give a window that is not yet shown its remembered place, or the middle of the screen."""
    screen = window.screen().availableGeometry()
    window.setMinimumSize(LEAST_SIZE.boundedTo(screen.marginsRemoved(LIKELY_FRAME).size()))
    geometry = preferences().value("layout/window")
    if not (isinstance(geometry, QByteArray) and window.restoreGeometry(geometry)):
        first = QRect(screen.topLeft(), FIRST_SIZE)
        first.moveCenter(screen.center())
        window.setGeometry(first)
    keep_on_screen(window)


def remember_place(window: QWidget) -> None:
    preferences().setValue("layout/window", window.saveGeometry())


def keep_on_screen(window: QWidget) -> None:
    """Shrink and move a window until all of it, with its frame, is on its screen."""
    if window.isMaximized() or window.isFullScreen():
        return
    screen = window.screen().availableGeometry()
    frame = LIKELY_FRAME
    wanted = window.geometry()
    if window.isVisible() and not window.windowHandle().frameMargins().isNull():
        frame = window.windowHandle().frameMargins()
        if wanted.height() == screen.marginsRemoved(LIKELY_FRAME).height():  # the guess held it back
            wanted.setHeight(screen.height())
    inside = moved_inside(wanted, screen.marginsRemoved(frame))
    if inside != window.geometry():
        window.setGeometry(inside)


def moved_inside(rectangle: QRect, room: QRect) -> QRect:
    """The nearest rectangle that lies in `room`. It is smaller only where it has to be."""
    size = rectangle.size().boundedTo(room.size())
    left = max(room.left(), min(rectangle.left(), room.left() + room.width() - size.width()))
    top = max(room.top(), min(rectangle.top(), room.top() + room.height() - size.height()))
    return QRect(left, top, size.width(), size.height())
