"""Which training rows each fold validates on: a line for each fold, a column for each row."""

import numpy as np
from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from simulator.base.arrays import Floats
from widgets.controls.shading import Scale
from widgets.controls.theme import theme
from widgets.plots.plot import pen


class FoldPicture(QWidget):
    picked = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Which rows each fold validates on")
        self.setToolTip("Each line is a fold. Click one to open its fit.")
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self._marks: Floats = np.zeros((1, 1))
        self._folds, self._current, self._title = 1, 0, ""

    def show_folds(self, marks: Floats, folds: int, current: int, title: str) -> None:
        """`marks` is 1 where a fold validates on a row. Many folds or rows may be thinned."""
        self._marks, self._folds, self._current, self._title = marks, folds, current, title
        self.update()

    def box(self, fold: int) -> QRectF:
        left, height = theme.px(40 if self._folds < 100 else 54), (self.height() - theme.px(22)) / self._folds
        return QRectF(left, 4 + fold * height, self.width() - left - 8, height)

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, whole = theme.colours, self.box(0).united(self.box(self._folds - 1))
        with QPainter(self) as painter:
            painter.drawImage(whole, Scale(0, 1, (colours.line, colours.validation)).image(self._marks))
            painter.setFont(theme.font("tiny"))
            line, every = theme.px(14), 1 + int(theme.px(12) // max(1e-3, self.box(0).height()))
            for fold in range(0, self._folds, every):
                box = self.box(fold)
                if every == 1:
                    painter.fillRect(
                        QRectF(box.left(), box.top() - 1, box.width() + 1, 2), QColor(colours.card)
                    )
                painter.setPen(colours.violet if fold == self._current else colours.muted)
                beside = QRectF(0, max(0, box.center().y() - line / 2), box.left(), line)
                painter.drawText(beside, Qt.AlignmentFlag.AlignVCenter, f"fold {fold + 1}")
            painter.setPen(colours.muted)
            below = QRectF(0, whole.bottom() + 3, self.width(), line)
            painter.drawText(below, Qt.AlignmentFlag.AlignCenter, self._title)
            painter.setPen(pen(colours.violet, 2))
            painter.drawRect(self.box(self._current))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        first = self.box(0)
        fold = int((event.position().y() - first.top()) // first.height())
        if 0 <= fold < self._folds:
            self.picked.emit(fold)
