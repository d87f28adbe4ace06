"""The scrolling page of a solution, with the inspector's card under the current line."""

from bisect import bisect_right
from collections.abc import Sequence

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QScrollArea, QWidget

from widgets.controls.theme import theme
from widgets.features.inspector.step_card import StepCard
from widgets.features.solution.layout import INDENT, LEADING, WrappedLine
from widgets.features.solution.type_boxes import Typesetter

MARGIN = 6  # pixels, at the sides of the page and around the card


class SolutionPage(QWidget):
    """Paints those paragraphs that are in view. Positions are indices into `paragraphs`."""

    chosen = Signal(int)  # the user clicked a line, or moved to it with the keys

    def __init__(self) -> None:
        super().__init__()
        self.paragraphs: Sequence[WrappedLine] = ()
        self.lit: Sequence[int] = ()  # the lines of the current step
        self.card = StepCard()
        self.card.setParent(self)
        self.card.hide()
        self.card.resized.connect(self.arrange)
        self._tops = [0.0]  # of each paragraph, and then of the end, before any zoom
        self._widest = 0.0
        self._setter = Typesetter()
        self.setAccessibleName("Lines of the solution")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def show_paragraphs(self, paragraphs: Sequence[WrappedLine]) -> None:
        self.paragraphs = paragraphs
        self._widest = max((row.width for each in paragraphs for row in each.rows), default=0)
        self.light((), with_card=False)

    def light(self, positions: Sequence[int], with_card: bool) -> None:
        """Highlight some lines, and perhaps show the card under the last of them."""
        self.lit = positions
        self.card.setVisible(with_card)
        self.arrange()

    def arrange(self) -> None:
        """Place the paragraphs and the card, and take the size that they need."""
        viewport = self.parentWidget()
        assert viewport
        top = 0.0
        self._tops = [top]
        for position, paragraph in enumerate(self.paragraphs):
            top += paragraph.height
            if self.lit and position == self.lit[-1] and not self.card.isHidden():
                left = theme.px(INDENT - MARGIN)
                width = viewport.width() - left - MARGIN
                height = self.card.heightForWidth(width)
                self.card.setGeometry(left, theme.px(top + MARGIN / 2), width, height)
                top += height / theme.scale + MARGIN
            self._tops.append(top)
        self.resize(max(viewport.width(), theme.px(self._widest + MARGIN)), theme.px(top + MARGIN))
        self.update()

    def span(self, position: int) -> tuple[int, int]:
        """The top and the bottom of a paragraph, with any card under it."""
        return theme.px(self._tops[position]), theme.px(self._tops[position + 1])

    def position_at(self, y: float) -> int:
        return max(0, min(len(self.paragraphs), bisect_right(self._tops, y / theme.scale)) - 1)

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.paragraphs:
            return
        colours = theme.colours
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.scale(theme.scale, theme.scale)
            first, last = (self.position_at(y) for y in (event.rect().top(), event.rect().bottom()))
            for position in range(first, last + 1):
                paragraph = self.paragraphs[position]
                top = self._tops[position] + paragraph.room_above
                if position in self.lit:
                    painter.setPen(Qt.PenStyle.NoPen)
                    painter.setBrush(QColor(colours.violet_wash))
                    width = self.width() / theme.scale - INDENT
                    painter.drawRoundedRect(QRectF(INDENT - MARGIN, top, width, paragraph.height), 5, 5)
                for row in paragraph.rows:
                    colour = colours.muted if paragraph.is_muted else colours.ink
                    self._setter.paint(painter, row, 0, top + LEADING, colour)
                    top += row.height + 2 * LEADING

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.paragraphs and not (
            self.card.isVisible() and self.card.geometry().contains(event.position().toPoint())
        ):
            position = self.position_at(event.position().y())
            if self.paragraphs[position].line:
                self.chosen.emit(position)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Up and Down go through the lines."""
        if event.key() == Qt.Key.Key_Down:
            onward = range(self.lit[-1] + 1 if self.lit else 0, len(self.paragraphs))
        elif event.key() == Qt.Key.Key_Up:
            onward = range(self.lit[0] - 1 if self.lit else -1, -1, -1)
        else:
            event.ignore()
            return
        for position in onward:
            if (line := self.paragraphs[position].line) and not line.is_rule:
                self.chosen.emit(position)
                return


class SolutionView(QScrollArea):
    """Scrolls a `SolutionPage`."""

    def __init__(self) -> None:
        super().__init__()
        self.page = SolutionPage()
        self.setWidget(self.page)
        self.page.card.nudge.clicked.connect(self.reveal)
        # A bar that came and went would change the width, and so the layout, and so the need for it.
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)

    def reveal(self) -> None:
        """Scroll as little as shows the current line and its card, and their neighbours if there is room."""
        if not self.page.lit:
            return
        top, bottom = self.page.span(self.page.lit[-1])
        spare = max(0, min(theme.px(56), (self.viewport().height() - (bottom - top)) // 2))
        bar = self.verticalScrollBar()
        bar.setValue(min(top - spare, max(bar.value(), bottom + spare - self.viewport().height())))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.page.arrange()
