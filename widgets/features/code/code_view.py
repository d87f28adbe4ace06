"""Lines of Python that can be selected, lit and pointed at. A long line wraps, and is never cut."""

import re
from collections.abc import Collection, Sequence

from PySide6.QtCore import QEvent, QPoint, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QFontDatabase,
    QFontMetricsF,
    QMouseEvent,
    QTextBlockFormat,
    QTextCharFormat,
    QTextCursor,
)
from PySide6.QtWidgets import QTextBrowser

from widgets.controls.theme import theme

HANGING_INDENT = 4  # characters, for the rest of a line that wraps
_NAME = re.compile(r"(?<![\w.])[A-Za-z_]\w*")


class CodeView(QTextBrowser):
    """Shows code. `pointed` gives the name under the pointer whenever that changes, or "" for none."""

    pointed = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Code")
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setMouseTracking(True)
        self.lit: list[int] = []  # lines, counted from 0
        self.pointer = QPoint()  # on the screen
        self._name = ""
        self._shown: object = None

    def show_lines(self, lines: Sequence[str]) -> None:
        """Replace the code. If it is the same, any selection stays."""
        if self._shown == (lines, theme.colours, theme.scale):
            return
        self._shown = (lines, theme.colours, theme.scale)
        font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
        font.setPixelSize(theme.font("small").pixelSize())
        code, comment = QTextCharFormat(), QTextCharFormat()
        for style, colour in ((code, theme.colours.ink), (comment, theme.colours.muted)):
            style.setFont(font)
            style.setForeground(QColor(colour))
        space = QFontMetricsF(font).horizontalAdvance(" ")
        scrolled = self.verticalScrollBar().value()
        self.clear()
        self.lit = []
        cursor = QTextCursor(self.document())
        cursor.beginEditBlock()
        for number, line in enumerate(lines):
            if number:
                cursor.insertBlock()
            block = QTextBlockFormat()
            block.setLeftMargin(space * (len(line) - len(line.lstrip()) + HANGING_INDENT))
            block.setTextIndent(-block.leftMargin())
            cursor.setBlockFormat(block)
            cursor.setBlockCharFormat(code)
            statement, mark, remark = line.partition("#")
            cursor.insertText(statement, code)
            cursor.insertText(mark + remark, comment)
        cursor.endEditBlock()
        self.verticalScrollBar().setValue(scrolled)

    def light(self, lines: Collection[int]) -> None:
        """Mark the lines that are being executed, and scroll to them."""
        if list(lines) == self.lit:
            return
        for number in {*self.lit, *lines}:
            cursor = QTextCursor(self.document().findBlockByNumber(number))
            block = cursor.blockFormat()
            block.setBackground(QColor(theme.colours.violet_wash if number in lines else "transparent"))
            cursor.setBlockFormat(block)
        self.lit = list(lines)
        for number in (*self.lit[-1:], *self.lit[:1]):  # where not all fit, the first is seen
            self._scroll_to(number)

    def _scroll_to(self, line: int) -> None:
        document, bar = self.document(), self.verticalScrollBar()
        box = document.documentLayout().blockBoundingRect(document.findBlockByNumber(line)).toAlignedRect()
        bar.setValue(min(max(bar.value(), box.bottom() + 4 - self.viewport().height()), box.top()))

    def name_at(self, point: QPoint) -> str:
        """The name under a point of the viewport, unless it is in a comment or follows a dot."""
        scrolled = point + QPoint(0, self.verticalScrollBar().value())
        position = self.document().documentLayout().hitTest(scrolled, Qt.HitTestAccuracy.ExactHit)
        block = self.document().findBlock(position)
        names = _NAME.finditer(block.text().partition("#")[0])
        column = position - block.position()
        return next((name[0] for name in names if name.start() <= column <= name.end()), "")

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        self.pointer = event.globalPosition().toPoint()
        is_selecting = event.buttons() != Qt.MouseButton.NoButton
        self._point_at("" if is_selecting else self.name_at(event.position().toPoint()))

    def leaveEvent(self, event: QEvent) -> None:
        self._point_at("")

    def _point_at(self, name: str) -> None:
        if name != self._name:
            self._name = name
            self.pointed.emit(name)
