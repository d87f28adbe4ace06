"""What forms and dialogs have in common."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QDialog, QLayout, QLineEdit, QScrollArea, QWidget

from widgets.controls import holder, plain_tip
from widgets.controls.theme import theme


def entry(name: str, tip: str = "", text: str = "") -> QLineEdit:
    """A line to type in. Enter gives the keys back to the run, so that Space plays again."""
    line = QLineEdit(text)
    line.setAccessibleName(name)
    line.setToolTip(tip and plain_tip(tip))
    line.returnPressed.connect(line.clearFocus)
    return line


def scrolled(content: QLayout) -> QScrollArea:
    """An area that scrolls up and down where its content would otherwise be crushed."""
    area = QScrollArea(widgetResizable=True)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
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

    def lay_out(self, layout: QLayout, size: tuple[int, int] | None = None) -> None:
        """Set the layout, with margins. `size` grows in presentation mode, as far as the window has room."""
        layout.setContentsMargins(16, 14, 16, 14)
        self.setLayout(layout)
        if size:
            self.resize(QSize(*map(theme.px, size)).boundedTo(self._room))
