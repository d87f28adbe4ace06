"""The small widgets that panels are made of, styled by their role (see resources/style.qss)."""

from collections.abc import Callable, Sequence
from typing import Any

from PySide6.QtCore import QEvent, QRect, QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPalette, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QLabel,
    QLayout,
    QPushButton,
    QSizePolicy,
    QStyle,
    QStyleOptionComboBox,
    QStylePainter,
    QWidget,
)

from widgets.controls.geometry import update_geometry_soon
from widgets.controls.theme import theme
from widgets.controls.wrapping import leading_sentences, widest_word, wrapped

STRETCH = None  # among the items of a `row` or `column`, it takes up the spare room
CHOICE_PADDING = 28  # pixels of a drop-down's width: its border, padding and arrow


def label(text: str = "", role: str = "", wrap: bool = False) -> QLabel:
    """A label of plain text, whatever it holds. Roles: muted, small, tiny, title, figure, good, bad."""
    made = QLabel(text, wordWrap=wrap, textFormat=Qt.TextFormat.PlainText)
    made.setProperty("role", role)
    return made


class Caption(QLabel):
    """Text that changes often. It takes what width there is, and wraps where that is too little.

    Past `most_lines`, its last sentences move to its tooltip. It keeps the lines that it has once needed,
    so that its neighbours do not jump with each text.
    """

    most_lines = 2

    def __init__(self, role: str = "small", align: Qt.AlignmentFlag = Qt.AlignmentFlag.AlignLeft) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText, alignment=align | Qt.AlignmentFlag.AlignVCenter)
        self._text = ""
        self._shown = ""
        self._lines = 1
        self.setProperty("role", role)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)

    def text(self) -> str:
        return self._text

    def setText(self, text: str) -> None:
        if text != self._text:  # QLabel's own would lay the whole window out again
            self._text = text
            self.setAccessibleDescription(text)
            lines = self._lines
            self._wrap(min(lines, self.most_lines))
            if self._lines != lines:  # at once, or the next painting would cut the new line
                self.updateGeometry()

    def _wrap(self, least_lines: int) -> None:
        lines = leading_sentences(self._text, self.fontMetrics(), self.width(), self.most_lines)
        self._shown = "\n".join(lines)
        self.setToolTip("" if len(self._shown) >= len(self._text) else plain_tip(self._text))
        if max(least_lines, len(lines)) != self._lines:
            self._lines = max(least_lines, len(lines))
            update_geometry_soon(self)
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        if event.size().width() != event.oldSize().width():
            self._wrap(1)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.FontChange:
            self._wrap(1)

    def sizeHint(self) -> QSize:
        return QSize(0, self._lines * self.fontMetrics().height())

    minimumSizeHint = sizeHint

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.drawText(self.rect(), self.alignment(), self._shown)


def plain_tip(text: str) -> str:
    """A tooltip that wraps, and shows markup as the text that it is."""
    return "<p>" + text.replace("&", "&amp;").replace("<", "&lt;").replace("\n", "<br>") + "</p>"


class Button(QPushButton):
    """A push button whose icon follows the theme. Roles: primary, pill, quiet, section."""

    def __init__(
        self,
        text: str,
        on_click: Callable[[], object] | None = None,
        *,
        role: str = "",
        tip: str = "",
        icon: str = "",
        checkable: bool = False,
    ) -> None:
        super().__init__(text)
        self.setProperty("role", role)
        self.setCheckable(checkable)
        self.setAutoDefault(False)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAccessibleName(text or tip)
        self.setToolTip(tip and plain_tip(tip))
        self._icon = ""
        self.show_icon(icon)
        theme.changed.connect(self._retint)
        if on_click:
            self.clicked.connect(lambda: on_click())

    def show_icon(self, name: str) -> None:
        if name != self._icon:
            self._icon = name
            self._retint()

    def _retint(self) -> None:
        if self._icon:
            self.setIcon(theme.icon(self._icon, inverse=self.property("role") == "primary"))
            self.setIconSize(QSize(theme.px(14), theme.px(14)))


class Choice(QComboBox):
    """A drop-down of (text, value) pairs. `on_choice` is called only for what the user picks.

    Where it is too narrow for its text, that wraps, and it grows taller.
    """

    def __init__(
        self,
        name: str,
        options: Sequence[tuple[str, Any]] = (),
        on_choice: Callable[[Any], object] | None = None,
        role: str = "",
    ) -> None:
        super().__init__()
        self.setProperty("role", role)
        self.setAccessibleName(name)
        self.setToolTip(name)
        self.setMaxVisibleItems(24)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self._options: list[tuple[str, Any]] = []
        self._lines = [""]
        self.currentTextChanged.connect(self._wrap)
        self.offer(options)
        if on_choice:
            self.activated.connect(lambda: on_choice(self.value))

    def ask_for_little_width(self) -> None:
        """Ask the layout for room for the present text only, and not for the longest option."""
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)

    def offer(self, options: Sequence[tuple[str, Any]]) -> None:
        """Replace the options, keeping the present value where it is among them."""
        if list(options) != self._options:
            kept = self.value
            self._options = list(options)
            self.clear()
            self.addItems([text for text, _ in options])
            self.show_value(kept)

    @property
    def value(self) -> Any:
        return (
            self._options[self.currentIndex()][1] if 0 <= self.currentIndex() < len(self._options) else None
        )

    def show_value(self, value: Any) -> None:
        """Select the option with this value, or else the first."""
        self.setCurrentIndex(next((i for i, (_, each) in enumerate(self._options) if each == value), 0))

    def _own_text(self) -> str:
        """The text that it paints itself. One that can be typed in leaves that to its line."""
        return "" if self.isEditable() else self.currentText()

    def _text_area(self) -> QRect:
        option = QStyleOptionComboBox()
        self.initStyleOption(option)
        field = QStyle.SubControl.SC_ComboBoxEditField
        return self.style().subControlRect(QStyle.ComplexControl.CC_ComboBox, option, field, self)

    def _wrap(self) -> None:
        lines = wrapped(self._own_text(), self.fontMetrics(), self._text_area().width())
        if lines != self._lines:
            self._lines = lines
            update_geometry_soon(self)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._wrap()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.FontChange:
            self._wrap()

    def sizeHint(self) -> QSize:
        """Room for the present text on one line, however short the size policy would have it."""
        usual = super().sizeHint()
        metrics = self.fontMetrics()
        width = max(usual.width(), metrics.horizontalAdvance(self._own_text()) + CHOICE_PADDING)
        return QSize(width, usual.height() + (len(self._lines) - 1) * metrics.height())

    def minimumSizeHint(self) -> QSize:
        width = widest_word(self._own_text(), self.fontMetrics()) + CHOICE_PADDING
        return QSize(width, self.sizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        option = QStyleOptionComboBox()
        self.initStyleOption(option)
        painter = QStylePainter(self)
        with painter:
            painter.drawComplexControl(QStyle.ComplexControl.CC_ComboBox, option)
            painter.setPen(option.palette.color(QPalette.ColorRole.Text))
            if self._own_text():
                painter.drawText(self._text_area(), Qt.AlignmentFlag.AlignVCenter, "\n".join(self._lines))

    def showPopup(self) -> None:
        self.view().setMinimumWidth(self.view().sizeHintForColumn(0) + 24)
        super().showPopup()

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # scrolling past a setting must not change it


def row(*items: QWidget | QLayout | None, spacing: int = 6) -> QBoxLayout:
    """A layout from left to right, with no margins."""
    return _box(QBoxLayout.Direction.LeftToRight, items, spacing)


def column(*items: QWidget | QLayout | None, spacing: int = 6) -> QBoxLayout:
    """A layout from top to bottom, with no margins."""
    return _box(QBoxLayout.Direction.TopToBottom, items, spacing)


def _box(
    direction: QBoxLayout.Direction, items: Sequence[QWidget | QLayout | None], spacing: int
) -> QBoxLayout:
    box = QBoxLayout(direction)
    box.setContentsMargins(0, 0, 0, 0)
    box.setSpacing(spacing)
    for item in items:
        if item is None:
            box.addStretch(1)
        elif isinstance(item, QLayout):
            box.addLayout(item)
        else:
            box.addWidget(item)
    return box


def holder(layout: QLayout) -> QWidget:
    """A plain widget around a layout, so that it can be hidden or sized as one."""
    widget = QWidget()
    widget.setLayout(layout)
    return widget
