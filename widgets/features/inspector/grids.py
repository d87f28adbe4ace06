"""A step's picture: grids, signs and numbers in a row, each with its name below.

A grid's cells show their numbers where all of them fit. A large grid is colour alone, beside its scale.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QPainter, QPen

from simulator.analysis.inspector.arithmetic import NumberGrid, Term
from simulator.analysis.inspector.rounding import WrittenStep, written, written_grid
from widgets.controls.shading import Scale, ink_on
from widgets.controls.theme import theme
from widgets.features.inspector.boxes import NAME_SIZE, NUMBER_SIZE, RESULT_SIZE
from widgets.features.inspector.lettering import draw_text, paint_background, text_width

# Lengths in pixels, before any zoom.
CAPTION_HEIGHT = 15
TALLEST, SHORTEST = 120, 40  # of a grid
TALLEST_CELL, SHORTEST_CELL = 34, 12.5  # with a number in it
WIDEST_GAP = 10
BAR_WIDTH = 5  # of a scale
FEW_CELLS = 25  # a grid of no more is drawn with its numbers, or not at all
STRENGTH = 0.85  # of the colours


@dataclass(frozen=True, slots=True)
class Piece:
    """One thing in a picture's row. `paint` fills the room above its caption, and returns what it covered."""

    width: float
    paint: Callable[[QPainter, QRectF], QRectF]
    caption: str = ""
    shown: Term | NumberGrid | None = None
    legend: float = 0  # the width of any scale on its right

    @property
    def captioned(self) -> float:
        """The width of it and its caption, which is centred below it."""
        return max(self.width, text_width(self.caption, NAME_SIZE))

    @property
    def room(self) -> float:
        return max(self.captioned, (self.captioned + self.width) / 2 + self.legend)


@dataclass(frozen=True, slots=True)
class PictureRow:
    """A picture that has been fitted to a width."""

    pieces: list[Piece]
    height: float  # with the captions
    gap: float

    def paint(self, painter: QPainter, area: QRectF) -> list[tuple[QRectF, Term | NumberGrid]]:
        painted = []
        left, height = area.left(), self.height - CAPTION_HEIGHT
        for piece in self.pieces:
            inside = QRectF(left + (piece.captioned - piece.width) / 2, area.top(), piece.width, height)
            covered = piece.paint(painter, inside)
            caption = QRectF(left, area.top() + height + 1, piece.captioned, CAPTION_HEIGHT - 1)
            draw_text(painter, caption, piece.caption, NAME_SIZE, theme.colours.muted)
            if piece.shown:
                painted.append((painter.transform().mapRect(covered), piece.shown))
            left += piece.room + self.gap
        return painted


def fitted_picture(line: WrittenStep, width: float, height: float, fill: str) -> PictureRow | None:
    """A step's picture, as large and as exact as there is room for. Without room there is none."""
    grids = [each for each in line.step.picture if isinstance(each, NumberGrid)]
    if not grids:
        return None
    for tall, piece_of in _ways_to_draw(grids[0], min(TALLEST, height - CAPTION_HEIGHT)):
        pieces = [
            piece_of(part) if isinstance(part, NumberGrid) else _plain_piece(part, fill)
            for part in line.step.picture
        ]
        pieces.append(_result_piece(line))
        gap = (width - WIDEST_GAP / 2 - sum(each.room for each in pieces)) / (len(pieces) - 1)
        if gap >= 2:
            return PictureRow(pieces, tall + CAPTION_HEIGHT, min(WIDEST_GAP, gap))
    return None


def _ways_to_draw(grid: NumberGrid, height: float) -> Iterator[tuple[float, Callable[[NumberGrid], Piece]]]:
    """Each height and style for grids of this one's shape, the best first."""
    rows, _ = grid.numbers.shape
    if height < SHORTEST:
        return
    cell = min(TALLEST_CELL, height / rows)
    if cell >= SHORTEST_CELL:
        size = NAME_SIZE + 1 if cell > 18 else NAME_SIZE
        for style in ((size, 10, 3), (size, 10, 2), (NAME_SIZE, 6, 2), (NAME_SIZE, 3, 2)):
            yield cell * rows, partial(_numbered_piece, *style)
    if grid.numbers.size > FEW_CELLS:
        for tall in range(int(height), SHORTEST - 1, -8):
            yield tall, partial(_coloured_piece, height=tall)


def _plain_piece(part: Term | str, fill: str) -> Piece:
    """A sign, or one number on a patch."""
    text = part if isinstance(part, str) else written(part.value)
    is_sign = isinstance(part, str)

    def paint(painter: QPainter, area: QRectF) -> QRectF:
        patch = QRectF(area.left(), area.center().y() - 16, area.width(), 32)
        if not is_sign:
            paint_background(painter, patch, fill)
        colour = theme.colours.muted if is_sign else theme.colours.ink
        draw_text(painter, patch, text, NUMBER_SIZE, colour, bold=not is_sign)
        return patch

    if isinstance(part, str):
        return Piece(text_width(text, NUMBER_SIZE), paint)
    return Piece(max(32, text_width(text, NUMBER_SIZE, bold=True) + 10), paint, part.name, part)


def _result_piece(line: WrittenStep) -> Piece:
    def paint(painter: QPainter, area: QRectF) -> QRectF:
        draw_text(painter, area, line.result.text, RESULT_SIZE, theme.colours.violet, bold=True)
        return area

    return Piece(text_width(line.result.text, RESULT_SIZE, bold=True), paint, line.result.of.name)


def _numbered_piece(size: int, padding: float, figures: int, grid: NumberGrid) -> Piece:
    """A grid with its numbers at a font `size`, the largest of them to so many `figures`."""
    cells = written_grid(grid, figures)
    cell_width = padding + max(text_width(text, size) for row in (*cells, ["0.00"]) for text in row)

    def paint(painter: QPainter, area: QRectF) -> QRectF:
        scale = _scale_of(grid)
        _paint_colours(painter, area, grid, scale)
        for (row, column), number in np.ndenumerate(grid.numbers):
            is_absent = grid.absent is not None and grid.absent[row, column]
            ink = theme.colours.muted if is_absent else ink_on(scale.colour(float(number))).name()
            draw_text(painter, _cell(area, grid, row, column), cells[row][column], size, ink)
        return area

    return Piece(cell_width * len(cells[0]), paint, grid.name, grid)


def _coloured_piece(grid: NumberGrid, height: float) -> Piece:
    rows, columns = grid.numbers.shape
    width = min(height * columns / rows, 2 * height)
    scale = _scale_of(grid)
    ends = scale.label(1), scale.label(0)

    def paint(painter: QPainter, area: QRectF) -> QRectF:
        _paint_colours(painter, area, grid, scale)
        scale.paint(painter, QRectF(area.right() + 3, area.top(), BAR_WIDTH, height))
        for text, top in zip(ends, (area.top(), area.bottom() - 12), strict=True):
            label = QRectF(area.right() + BAR_WIDTH + 5, top, legend, 12)
            draw_text(painter, label, text, NAME_SIZE, theme.colours.muted, left=True)
        return area

    legend = BAR_WIDTH + 5 + max(text_width(each, NAME_SIZE) for each in ends)
    return Piece(width, paint, grid.name, grid, legend)


def _scale_of(grid: NumberGrid) -> Scale:
    """Ink for pixels, and otherwise orange to blue as far as the grid's largest number."""
    if grid.shades:
        low, high = (float(f"{each:.2g}") for each in grid.shades)
        return Scale(low, high, (theme.colours.card, theme.colours.ink), STRENGTH)
    reach = float(f"{np.abs(grid.numbers).max():.2g}")
    return Scale.signed(reach if 0 < reach < math.inf else 1.0, STRENGTH)


def _cell(area: QRectF, grid: NumberGrid, row: int, column: int) -> QRectF:
    rows, columns = grid.numbers.shape
    width, height = area.width() / columns, area.height() / rows
    return QRectF(area.left() + column * width, area.top() + row * height, width, height)


def _paint_colours(painter: QPainter, area: QRectF, grid: NumberGrid, scale: Scale) -> None:
    """The cells' colours, with hatching on those that stand for nothing and a frame round the marked one."""
    colours = theme.colours
    painter.drawImage(area, scale.image(grid.numbers))
    hatching = QBrush(QColor(colours.border), Qt.BrushStyle.BDiagPattern)
    for row, column in () if grid.absent is None else np.argwhere(grid.absent).tolist():
        cell = _cell(area, grid, row, column)
        painter.fillRect(cell, QColor(colours.card))
        painter.fillRect(cell, hatching)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.setPen(QColor(colours.border))
    painter.drawRect(area.adjusted(0.5, 0.5, -0.5, -0.5))
    if grid.marked:
        painter.setPen(QPen(QColor(colours.violet), 2))
        painter.drawRect(_cell(area, grid, *grid.marked).adjusted(1, 1, -1, -1))
