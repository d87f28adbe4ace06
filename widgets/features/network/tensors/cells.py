"""A grid of numbers as coloured cells, each of which can be pointed at and selected."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen

from simulator.base.arrays import Floats, Integers
from simulator.base.wording import number
from simulator.layers.wiring import UnitGroup
from widgets.controls.shading import Pixels, Scale, image_of, ink_on
from widgets.controls.theme import theme
from widgets.features.network.tensors.parts import DiagramPart, Pick, text_width
from widgets.plots.pixmap_cache import paints_pixels

MOST_VECTOR_CELLS = 4096  # of one grid in an exported figure; a larger grid is an image there too


@dataclass(frozen=True, eq=False)
class Cells:
    """Numbers of one group, or else parameters, with their colours. All its arrays have one shape."""

    values: Floats
    indices: Integers  # the cell of the group that each one is, or its index in the values
    known: NDArray[np.bool_]  # False where the cursor has yet to come
    pixels: Pixels
    scale: Scale
    symbol: str  # what the numbers are, such as "a", "δ" or "weight"
    group: UnitGroup | None = None

    @classmethod
    def coloured(
        cls,
        values: Floats,
        indices: Integers,
        known: NDArray[np.bool_],
        scale: Scale,
        symbol: str,
        group: UnitGroup | None = None,
    ) -> Self:
        """Cells in the colours of a scale. Those that are not known are blank."""
        pixels = np.where(known, scale.pixels(values), np.uint32(QColor(theme.colours.card).rgba()))
        return cls(values, indices, known, pixels, scale, symbol, group)

    def __getitem__(self, where: Any) -> Self:
        """Some of them, chosen as from an array."""
        return self.rearranged(lambda each: each[where])

    def rearranged(self, function: Any) -> Self:
        """With a function such as `np.transpose` applied to each of its arrays."""
        arrays = {name: function(getattr(self, name)) for name in ("values", "indices", "known", "pixels")}
        return replace(self, **arrays)

    def pick(self, index: int) -> Pick:
        if self.group is None:
            return Pick(index)
        return Pick.of_cell(self.group, index)

    def index_of(self, pick: Pick) -> int | None:
        """What a pick would be among its `indices`, if it is of the same group."""
        index = pick.unit[1] if pick.unit else pick.parameter
        if self.group and self.group.is_last and pick.stop == self.group.stop:
            pick = replace(pick, stop=-1)
        return index if index is not None and self.pick(index) == pick else None


@dataclass(frozen=True, eq=False)
class CellGrid(DiagramPart):
    """(rows, columns) of cells that fill a box. With `decimals`, it writes their numbers if all fit."""

    box: QRectF
    cells: Cells
    decimals: int | None = None
    power: int = 0  # the written numbers are in units of this power of ten, which a title must then say

    def span(self, top: int, left: int, rows: int = 1, columns: int = 1) -> QRectF:
        """The box of a block of cells."""
        height = self.box.height() / self.cells.values.shape[0]
        width = self.box.width() / self.cells.values.shape[1]
        return QRectF(
            self.box.left() + left * width, self.box.top() + top * height, columns * width, rows * height
        )

    def pick_at(self, point: QPointF) -> Pick | None:
        if not self.box.contains(point):
            return None
        rows, columns = self.cells.values.shape
        row = min(rows - 1, int((point.y() - self.box.top()) * rows / self.box.height()))
        column = min(columns - 1, int((point.x() - self.box.left()) * columns / self.box.width()))
        return self.cells.pick(int(self.cells.indices[row, column]))

    def box_of(self, pick: Pick) -> QRectF | None:
        index = self.cells.index_of(pick)
        if index is None or not len(places := np.argwhere(self.cells.indices == index)):
            return None
        return self.span(*places[0].tolist())

    @cached_property
    def _image(self) -> QImage:
        """Where several cells fall on one pixel, the one farthest from 0 has it, so that no peak is lost."""
        rows, columns = self.cells.pixels.shape
        if rows <= self.box.height() and columns <= self.box.width():
            return image_of(self.cells.pixels)
        pixels, sizes = self.cells.pixels, np.abs(self.cells.values) * self.cells.known
        for room in (self.box.width(), self.box.height()):
            count = pixels.shape[1]
            if count > room >= 1:
                starts = np.arange(int(room)) * count // int(room)
                runs = np.minimum(starts[:, None] + np.arange(math.ceil(count / int(room))), count - 1)
                chosen = runs[np.arange(len(runs)), sizes[:, runs].argmax(axis=2)]
                pixels, sizes = (np.take_along_axis(each, chosen, axis=1) for each in (pixels, sizes))
            pixels, sizes = pixels.T, sizes.T
        return image_of(pixels)

    def paint(self, painter: QPainter) -> None:
        pixels = self.cells.pixels
        if paints_pixels(painter) or pixels.size > MOST_VECTOR_CELLS:
            painter.drawImage(self.box, self._image)
        else:
            for (row, column), pixel in np.ndenumerate(pixels):
                # Each reaches under its later neighbours, or a viewer would show seams between them.
                reaching = self.span(row, column, 2, 2).intersected(self.box)
                painter.fillRect(reaching, QColor.fromRgba(int(pixel)))
        style = Qt.PenStyle.SolidLine if self.cells.known.any() else Qt.PenStyle.DotLine
        painter.setPen(QPen(QColor(theme.colours.border), 1, style))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRect(self.box.adjusted(-0.5, -0.5, 0.5, 0.5))
        painter.setFont(theme.font("tiny"))
        for place, text in self.numbers.items():
            painter.setPen(ink_on(QColor.fromRgba(int(pixels[place]))))
            painter.drawText(self.span(*place), Qt.AlignmentFlag.AlignCenter, text)

    @cached_property
    def numbers(self) -> dict[tuple[int, int], str]:
        """What is written in each known cell, by its row and column: in all of them, or in none."""
        room = self.span(0, 0)
        if self.decimals is None or room.height() < theme.px(14) or room.width() < theme.px(24):
            return {}
        texts = {
            (row, column): fixed_point(self.cells.values[row, column] / 10.0**self.power, self.decimals)
            for row, column in np.argwhere(self.cells.known).tolist()
        }
        return texts if all(text_width(each, "tiny") + 3 <= room.width() for each in texts.values()) else {}


def fixed_point(value: float, decimals: int = 2) -> str:
    """A number for a column of its like, where one that is too small to show is 0.00."""
    return number(round(float(value), decimals), decimals)
