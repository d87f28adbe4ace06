"""A legend that stands above its plot, so that it never hides the data."""

from collections.abc import Sequence
from typing import NamedTuple

from pyqtgraph.graphicsItems.ScatterPlotItem import Symbols
from PySide6.QtCore import QPointF, QSize, Qt
from PySide6.QtGui import QColor, QFontMetrics, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from widgets.controls.geometry import update_geometry_soon
from widgets.controls.theme import theme
from widgets.controls.wrapping import wrapped
from widgets.plots.plot import DASHES, pen


class Key(NamedTuple):
    """One entry of a legend."""

    text: str
    colour: str = ""  # none for plain text
    mark: str = "solid"  # a line's style, or one of pyqtgraph's symbols
    hollow: bool = False


class Legend(QWidget):
    """A row of keys. Keys run on to further lines where one is too short, and a long key wraps."""

    def __init__(self) -> None:
        super().__init__()
        self.keys: Sequence[Key] = ()
        self._places: list[QPointF] = []
        self._texts: list[list[str]] = []  # each key's lines
        self._lines = 1
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        theme.changed.connect(self._rearrange)

    def show_keys(self, keys: Sequence[Key]) -> None:
        if keys != self.keys:
            # Numbers in the keys change length all the time; the plot must not jump with them.
            least = self._lines if [key[1:] for key in keys] == [key[1:] for key in self.keys] else 1
            self.keys = keys
            self.setAccessibleName("Legend: " + "; ".join(key.text for key in keys))
            self._arrange(least)
            self.update()

    def _arrange(self, least: int) -> None:
        """Place each key, on at least so many lines."""
        metrics = QFontMetrics(theme.font("tiny"))
        x = 0.0
        line = 0
        self._places = []
        self._texts = []
        for key in self.keys:
            mark = _mark_width(key)
            width = mark + metrics.horizontalAdvance(key.text)
            if x and x + width > self.width():
                x = 0.0
                line = line + 1
            texts = [key.text] if width <= self.width() else wrapped(key.text, metrics, self.width() - mark)
            self._places.append(QPointF(x, (line + 0.5) * theme.px(15)))
            self._texts.append(texts)
            line += len(texts) - 1
            x += width + 10
        if max(least, line + 1) != self._lines:
            self._lines = max(least, line + 1)
            update_geometry_soon(self)

    def resizeEvent(self, event: QResizeEvent) -> None:
        if event.size().width() != event.oldSize().width():
            self._rearrange()

    def _rearrange(self) -> None:
        self._arrange(1)
        self.updateGeometry()

    def sizeHint(self) -> QSize:
        return QSize(0, self._lines * theme.px(15))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setFont(theme.font("tiny"))
            for key, place, texts in zip(self.keys, self._places, self._texts, strict=True):
                painter.setPen(theme.colours.muted)
                start = place + QPointF(_mark_width(key), theme.px(4))
                for line, text in enumerate(texts):
                    painter.drawText(start + QPointF(0, line * theme.px(15)), text)
                if key.colour and key.mark in DASHES:
                    painter.setPen(pen(key.colour, 1.6, key.mark))
                    painter.drawLine(place, place + QPointF(17, 0))
                elif key.colour:
                    painter.save()
                    painter.translate(place + QPointF(5, 0))
                    painter.scale(8, 8)
                    painter.setPen(pen(key.colour, 1.2))
                    painter.setBrush(Qt.BrushStyle.NoBrush if key.hollow else QColor(key.colour))
                    painter.drawPath(Symbols[key.mark])
                    painter.restore()


def _mark_width(key: Key) -> int:
    """The pixels that a key's line or symbol takes before its text."""
    if not key.colour:
        return 0
    return 21 if key.mark in DASHES else 13
