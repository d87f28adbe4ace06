"""Which training rows each fold validates on: a line for each fold, a column for each row."""

import numpy as np
from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from simulator.base.arrays import Floats
from widgets.controls.shading import Scale
from widgets.controls.theme import theme
from widgets.controls.wrapping import first_that_fits
from widgets.plots.plot import pen


def fold_colours() -> Scale:
    """From a row that a fold trains on, to one that it validates on."""
    return Scale(0, 1, (theme.colours.line, theme.colours.validation))


class FoldPicture(QWidget):
    """A picture of the folds, in which a click picks one."""

    picked = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Which rows each fold validates on")
        self.setToolTip("Each line is a fold. Click one to open its fit.")
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self._membership: Floats = np.zeros((1, 1))
        self._folds = 1
        self._current = 0
        self._title = ""

    def show_folds(self, membership: Floats, folds: int, current: int, title: str) -> None:
        """Show (folds, rows) that are 1 where a fold validates on a row. Both may be thinned."""
        self._membership = membership
        self._folds = folds
        self._current = current
        self._title = title
        self.update()

    def box(self, fold: int) -> QRectF:
        """Where a fold's line is drawn."""
        left = theme.px(40 if self._folds < 100 else 54)
        height = (self.height() - theme.px(22)) / self._folds
        return QRectF(left, 4 + fold * height, self.width() - left - 8, height)

    def paintEvent(self, event: QPaintEvent) -> None:
        colours = theme.colours
        whole = self.box(0).united(self.box(self._folds - 1))
        with QPainter(self) as painter:
            painter.drawImage(whole, fold_colours().image(self._membership))
            painter.setFont(theme.font("tiny"))
            line = theme.px(14)
            label_every = 1 + int(theme.px(12) // max(1e-3, self.box(0).height()))
            for fold in range(0, self._folds, label_every):
                box = self.box(fold)
                if label_every == 1:
                    painter.fillRect(
                        QRectF(box.left(), box.top() - 1, box.width() + 1, 2), QColor(colours.card)
                    )
                painter.setPen(colours.violet if fold == self._current else colours.muted)
                beside = QRectF(0, max(0, box.center().y() - line / 2), box.left(), line)
                painter.drawText(beside, Qt.AlignmentFlag.AlignVCenter, f"fold {fold + 1}")
            painter.setPen(colours.muted)
            title = first_that_fits(
                painter.fontMetrics(), self.width(), self._title, self._title.split(", ")[0]
            )
            below = QRectF(0, whole.bottom() + 3, self.width(), line)
            painter.drawText(below, Qt.AlignmentFlag.AlignCenter, title)
            painter.setPen(pen(colours.violet, 2))
            painter.drawRect(self.box(self._current))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        first = self.box(0)
        fold = int((event.position().y() - first.top()) // first.height())
        if 0 <= fold < self._folds:
            self.picked.emit(fold)
