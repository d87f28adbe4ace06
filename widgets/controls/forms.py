"""What forms and dialogs have in common."""

import re
import threading

from PySide6.QtCore import QEvent, QObject, QSize, Qt, QTimer
from PySide6.QtGui import QPaintEvent
from PySide6.QtWidgets import QDialog, QLabel, QLayout, QLineEdit, QScrollArea, QWidget

from widgets.controls import column, holder, plain_tip
from widgets.controls.theme import theme

LONGEST_WAIT_FOR_PAINTING = 0.5  # seconds; a dialog that is covered or minimized is never painted


def entry(name: str, tip: str = "", text: str = "") -> QLineEdit:
    """A line to type in. Enter gives the keys back to the run, so that Space plays again."""
    line = QLineEdit(text)
    line.setAccessibleName(name)
    line.setToolTip(tip and plain_tip(tip))
    line.returnPressed.connect(line.clearFocus)
    return line


def breakable(text: str) -> str:
    """The text with a place to wrap after each sign, since a formula may be typed without spaces."""
    return re.sub(r"(?<=[*/+(,^])(?=\S)", "\N{ZERO WIDTH SPACE}", text)


class WholeText(QLabel):
    """Repeats a line's text, wrapped, whenever the line is too narrow for it."""

    def __init__(self, line: QLineEdit, parent: QWidget) -> None:
        super().__init__(parent, wordWrap=True, textFormat=Qt.TextFormat.PlainText)
        self.setProperty("role", "small")
        self.setAlignment(Qt.AlignmentFlag.AlignRight)
        self.hide()
        self._line = line
        line.textChanged.connect(self._follow)
        line.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.Show):
            self._follow()
        return False

    def _follow(self) -> None:
        line = self._line
        padding = line.sizeHint().width() - 17 * line.fontMetrics().horizontalAdvance("x")  # Qt's own rule
        is_cut = line.fontMetrics().horizontalAdvance(line.text()) > line.width() - padding
        self.setText(breakable(line.text()))
        self.setVisible(is_cut and line.isVisible())


def scrolled(content: QLayout) -> QScrollArea:
    """An area that scrolls where its content would otherwise be crushed."""
    area = QScrollArea(widgetResizable=True)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setWidget(holder(content))
    return area


class Dialog(QDialog):
    """The base of the program's dialogs: titled, no larger than the window, and deleted when it closes."""

    def __init__(self, window: QWidget, title: str) -> None:
        super().__init__(window)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._room = window.size() - QSize(30, 50)
        self._painted = threading.Event()

    def wait_until_painted(self) -> None:
        """For a job that starts with the dialog. If both wanted the GIL at once, the window would freeze."""
        self._painted.wait(LONGEST_WAIT_FOR_PAINTING)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self._painted.is_set():
            QTimer.singleShot(5, self, self._painted.set)  # once its contents are painted too

    def lay_out(self, layout: QLayout, size: tuple[int, int] | None = None) -> None:
        """Set the layout, with margins. `size` grows in presentation mode, as far as the window has room."""
        layout.setContentsMargins(16, 14, 16, 14)
        self.setLayout(layout)
        if size:
            self.resize(QSize(*map(theme.px, size)).boundedTo(self._room))

    def show_beside(self, widget: QWidget) -> None:
        """Open to the right of a widget as far as its window allows, so that edits can be seen in it."""
        self.show()
        corner = widget.mapToGlobal(widget.rect().topRight())
        frame, window = self.frameGeometry(), widget.window().frameGeometry()
        top = min(corner.y(), window.bottom() - frame.height())
        self.move(min(corner.x(), window.right() - frame.width()), max(window.top(), top))

    def setVisible(self, visible: bool) -> None:
        """Let the contents scroll if they need more room than there is, as in very large type."""
        if visible and (layout := self.layout()):
            self.ensurePolished()
            least = self.minimumSizeHint()
            if least.boundedTo(self._room) != least:
                area = QScrollArea(widgetResizable=True)
                area.setWidget(holder(layout))
                self.setLayout(column(area))
                self.setMinimumSize(0, 0)
                self.resize((least + QSize(12, 12)).expandedTo(self.size()).boundedTo(self._room))
        super().setVisible(visible)
