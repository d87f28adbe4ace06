"""Targets beside answers: two shaded grids of rows by outputs, or two rows of pictures."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QFontMetrics, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from simulator.analysis.answers import Answers
from simulator.base.arrays import Floats
from simulator.base.wording import number, short_number
from simulator.layers.input_spec import ImageShape
from widgets.controls.hover_tip import HoverTip
from widgets.controls.shading import Pixels, Scale, image_of, ink_on
from widgets.controls.theme import theme
from widgets.plots.plot import pen

TITLES = ("targets", "answers")
PICTURE_TITLES = ("inputs", "reconstructions")
# In pixels:
_LINE = 14  # the height of a line of text
_GAP = 8  # between the targets and the answers
_LOWEST_ROW = 7
_HIGHEST_ROW = 30
_NARROWEST_NUMBER = 36
_LARGEST_PICTURE = 48

Shape = ImageShape | None  # of a row, where it is a picture


class AnswerGrid(QWidget):
    """Paints some rows' targets and answers on one colour scale, with their numbers where those fit."""

    picked = Signal(int)  # an output
    resized = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Targets and answers")
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.answers: Answers | None = None
        self._shades: Floats = np.zeros((2, 0, 0))
        self._scale = Scale.rising(0, 1)
        self._names: tuple[str, ...] = ()
        self._shape: Shape = None
        self._pictures: Pixels = np.zeros((2, 0, 0, 0), np.uint32)
        self._chosen = 0
        self._size = QSize()  # `rows_with_room` reads it from another thread
        HoverTip(self, self.tip_at)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._size = self.size()
        self.resized.emit()

    def rows_with_room(self, outputs: int, shape: Shape) -> int:
        """How many rows to show. Where numbers fit across, rows are high enough for them."""
        width, height = self._size.width(), self._size.height()
        if shape:
            return max(1, int(width // (self._picture_height() * shape[2] / shape[1] + 3)))
        numbered = (width - _GAP) / 2 / outputs >= theme.px(_NARROWEST_NUMBER)
        return max(1, (height - 2 * theme.px(_LINE)) // theme.px(_LINE if numbered else _LOWEST_ROW))

    def show_answers(
        self,
        answers: Answers,
        shades: Floats,
        scale: Scale,
        names: tuple[str, ...],
        shape: Shape,
        chosen: int,
    ) -> None:
        """Show `answers`, coloured by `shades` of the same shape, with the `chosen` output outlined."""
        self.answers = answers
        self._shades = shades
        self._scale = scale
        self._names = names
        self._shape = shape
        self._chosen = chosen
        self.update()

    def show_pictures(self, pictures: Pixels) -> None:
        """Give the (2, rows, height, width) colours of answers that have a shape."""
        self._pictures = pictures

    def _picture_height(self) -> float:
        return max(8.0, min(theme.px(_LARGEST_PICTURE), self._size.height() / 2 - theme.px(_LINE) - 1))

    def cell(self, side: int, row: int, output: int) -> QRectF:
        """Where a target (`side` 0) or an answer (`side` 1) is painted."""
        line = theme.px(_LINE)
        _, rows, outputs = self._shades.shape
        if self._shape:
            _, high, wide = self._shape
            pixel = self._picture_height() / high
            down, across = divmod(output % (high * wide), wide)  # a pixel's channels share its place
            left = row * (pixel * wide + 3)
            top = line + side * (self._picture_height() + line)
            return QRectF(left + across * pixel, top + down * pixel, pixel, pixel)
        width = (self.width() - _GAP - 2) / 2 / outputs
        height = min(theme.px(_HIGHEST_ROW), (self.height() - 2 * line) / rows)
        return QRectF(
            1 + side * (outputs * width + _GAP) + output * width, line + row * height, width, height
        )

    def _span(self, side: int, first: tuple[int, int], last: tuple[int, int]) -> QRectF:
        """The rectangle from one (row, output) to another."""
        return self.cell(side, *first).united(self.cell(side, *last))

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.answers is None:
            return
        with QPainter(self) as painter:
            painter.setFont(theme.font("tiny"))
            for side, title in enumerate(PICTURE_TITLES if self._shape else TITLES):
                painter.setPen(theme.colours.muted)
                painter.drawText(self.cell(side, 0, 0).topLeft() - QPointF(0, 4), title)
                if self._shape:
                    self._paint_pictures(painter, side)
                else:
                    self._paint_grid(painter, side)

    def _paint_pictures(self, painter: QPainter, side: int) -> None:
        painter.setPen(pen(theme.colours.border))
        for row, pixels in enumerate(self._pictures[side]):
            box = self._span(side, (row, 0), (row, pixels.size - 1))
            painter.drawImage(box, image_of(pixels))
            painter.drawRect(box)
        painter.setPen(pen(theme.colours.violet))
        painter.drawRect(self.cell(side, 0, self._chosen))

    def _paint_grid(self, painter: QPainter, side: int) -> None:
        _, rows, outputs = self._shades.shape
        centre = Qt.AlignmentFlag.AlignCenter
        painter.drawImage(
            self._span(side, (0, 0), (rows - 1, outputs - 1)), self._scale.image(self._shades[side])
        )
        metrics = painter.fontMetrics()
        if max(map(metrics.horizontalAdvance, self._names)) <= self.cell(side, 0, 0).width() - 2:
            for output, name in enumerate(self._names):
                last = self.cell(side, rows - 1, output)
                painter.drawText(
                    QRectF(last.left(), last.bottom(), last.width(), theme.px(_LINE)), centre, name
                )
        for (row, output), text in self.numbers(side).items():
            painter.setPen(ink_on(self._scale.colour(self._shades[side, row, output])))
            painter.drawText(self.cell(side, row, output), centre, text)
        painter.setPen(pen(theme.colours.violet, 1.5))
        painter.drawRect(self._span(side, (0, self._chosen), (rows - 1, self._chosen)))

    def numbers(self, side: int) -> dict[tuple[int, int], str]:
        """The text of each (row, output) of one side: of all of them, or of none if any would be cut."""
        cell = self.cell(side, 0, 0)
        if self.answers is None or cell.height() < theme.px(_LINE) - 2 or cell.width() < theme.px(24):
            return {}
        metrics = QFontMetrics(theme.font("tiny"))
        for places in (4, 3, 2):
            texts = {
                (row, output): number(value, places)
                for (row, output), value in np.ndenumerate(self.answers.own[side])
            }
            if max(map(metrics.horizontalAdvance, texts.values())) <= cell.width() - 4:
                return texts
        return {}

    def _under(self, position: QPointF) -> tuple[int, int] | None:
        """The row and the output at a position."""
        _, rows, outputs = self._shades.shape
        for side, row in np.ndindex(2, rows):
            if self._span(side, (row, 0), (row, outputs - 1)).contains(position):
                under = (each for each in range(outputs) if self.cell(side, row, each).contains(position))
                return row, next(under, outputs - 1)
        return None

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if under := self._under(event.position()):
            self.picked.emit(under[1])

    def tip_at(self, position: QPointF) -> str:
        """A cell's row, output, target and answer, in words."""
        under = self._under(position)
        if self.answers is None or under is None:
            return ""
        row, output = under
        target, answer = (short_number(each, digits=6) for each in self.answers.own[:, row, output])
        return f"Row {self.answers.rows[row] + 1:,}, {self._names[output]}: target {target}, answer {answer}"
