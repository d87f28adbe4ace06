"""The painting of a confusion matrix."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from simulator.base.arrays import Floats, Integers
from widgets.controls.hover_tip import HoverTip
from widgets.controls.shading import Scale, ink_on
from widgets.controls.theme import theme
from widgets.controls.wrapping import first_that_fits

MANY_CLASSES = 20  # past this, a few common classes would leave all the others' counts too pale to see


class ConfusionMatrix(QWidget):
    """Paints a grid of counts, with a row for each true class and a column for each predicted one."""

    picked = Signal(int, int)  # a true class and a predicted one

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Confusion matrix")
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.counts: Integers = np.zeros((0, 0), np.int64)
        self.shades: Floats = np.zeros((0, 0))
        self.names: tuple[str, ...] = ()
        self.scale = Scale.rising(0, 1)
        self.grid = QRectF()  # where the cells were last painted
        HoverTip(self, self.tip_at)

    def show_counts(self, counts: Integers, shades: Floats, names: tuple[str, ...], scale: Scale) -> None:
        """Write `counts` on cells that have the colours of `shades`."""
        self.shades = shades
        self.counts = counts
        self.names = names
        self.scale = scale
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.names:
            return
        with QPainter(self) as painter:
            painter.setFont(theme.font("tiny"))
            metrics = painter.fontMetrics()
            line = theme.px(16)  # the height of a line of text
            size = len(self.names)
            # Names too long for their columns get numbers, which stand for them along the foot.
            widest = max(map(metrics.horizontalAdvance, self.names))
            beside = below = list(self.names)
            if widest + 4 > (self.width() - line - 14 - widest) / size and max(map(len, self.names)) > 2:
                below = [f"#{place + 1}" for place in range(size)]
                beside = [f"{name} {mark}" for name, mark in zip(self.names, below, strict=True)]
                if max(map(metrics.horizontalAdvance, beside)) > 0.45 * self.width():
                    beside = below
            left = line + 8 + max(map(metrics.horizontalAdvance, beside))
            grid = self.grid = QRectF(left, 2, self.width() - left - 6, self.height() - 2 * line - 2)
            painter.drawImage(grid, self.scale.image(self.shades))
            self._paint_names(painter, grid, beside, below)
            self._paint_counts(painter, grid)

    def _paint_names(self, painter: QPainter, grid: QRectF, beside: list[str], below: list[str]) -> None:
        """Name the rows and the columns, or every few of them where the cells are small."""
        metrics = painter.fontMetrics()
        line = theme.px(16)
        size = len(self.names)
        width, height = grid.width() / size, grid.height() / size
        painter.setPen(theme.colours.muted)
        for place in range(0, size, 1 + int(theme.px(10) // max(1, height))):
            start = grid.left() - 5 - metrics.horizontalAdvance(beside[place])
            middle = grid.top() + (place + 0.5) * height
            painter.drawText(QPointF(start, max(middle + theme.px(4), theme.px(9))), beside[place])
        widest = max(map(metrics.horizontalAdvance, below))
        for place in range(0, size, 1 + int((widest + 2) // max(1, width))):
            length = metrics.horizontalAdvance(below[place])
            start = min(grid.left() + (place + 0.5) * width - length / 2, self.width() - length)
            painter.drawText(QPointF(start, grid.bottom() + theme.px(12)), below[place])
        centre = Qt.AlignmentFlag.AlignCenter
        across = first_that_fits(metrics, grid.width(), "predicted class", "predicted")
        painter.drawText(QRectF(grid.left(), grid.bottom() + line, grid.width(), line), centre, across)
        painter.rotate(-90)
        up = first_that_fits(metrics, grid.height(), "true class", "true")
        painter.drawText(QRectF(-grid.bottom(), 0, grid.height(), line), centre, up)
        painter.rotate(90)

    def _paint_counts(self, painter: QPainter, grid: QRectF) -> None:
        """Write every count, or none if the cells are too small for the largest."""
        size = len(self.names)
        width, height = grid.width() / size, grid.height() / size
        line = theme.px(16)
        painter.setFont(theme.font("title" if min(width, height) > theme.px(40) else "tiny"))
        if height < theme.px(9) or painter.fontMetrics().horizontalAdvance(str(self.counts.max())) > width:
            return
        for (i, j), count in np.ndenumerate(self.counts):
            if count or size <= 5:
                painter.setPen(ink_on(self.scale.colour(float(self.shades[i, j]))))
                cell = QRectF(
                    grid.left() + j * width, grid.top() + (i + 0.5) * height - line, width, 2 * line
                )
                painter.drawText(cell, Qt.AlignmentFlag.AlignCenter, str(count))

    def _cell_at(self, position: QPointF) -> tuple[int, int] | None:
        if not self.grid.contains(position):
            return None
        size = len(self.names)
        true = int(size * (position.y() - self.grid.top()) / self.grid.height())
        predicted = int(size * (position.x() - self.grid.left()) / self.grid.width())
        return min(true, size - 1), min(predicted, size - 1)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if cell := self._cell_at(event.position()):
            self.picked.emit(*cell)

    def tip_at(self, position: QPointF) -> str:
        """A cell's classes and count or, beside the cells, which class each number stands for."""
        if cell := self._cell_at(position):
            true, predicted = cell
            count = f"{self.counts[cell]:,} of {self.counts[true].sum():,}"
            return f"true: {self.names[true]}\npredicted: {self.names[predicted]}\n{count}"
        if len(self.names) > MANY_CLASSES:
            return "Point at a cell to read it."
        return "\n".join(f"#{place + 1}: {name}" for place, name in enumerate(self.names))
