"""The small parts of a sequence's diagram: arrows, symbols, folded layers, and marks on grids."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPainterPath, QPen, QPolygonF

from widgets.controls.theme import theme
from widgets.features.network.tensors.cells import CellGrid
from widgets.features.network.tensors.parts import DiagramPart, Outline, Pick, Text, colour_named, text_width

FOLD = 15  # the thickness of folded layers
_FOLD_PADDING = 12  # around each name


@dataclass(frozen=True)
class Arrow(DiagramPart):
    """A line through points, with a head at the last. It curves between two that are not in line."""

    points: Sequence[QPointF]
    colour: str = "faint"
    width: float = 1.2
    has_head: bool = True

    def paint(self, painter: QPainter) -> None:
        path = QPainterPath(self.points[0])
        for start, end in pairwise(self.points):
            middle = (start.x() + end.x()) / 2
            path.cubicTo(QPointF(middle, start.y()), QPointF(middle, end.y()), end)
        if self.has_head:
            along = QPointF(np.sign(end.x() - start.x()), 0) or QPointF(0, np.sign(end.y() - start.y()))
            along *= theme.px(4) + self.width
            across = QPointF(along.y(), along.x()) * 0.6
            path.addPolygon(QPolygonF([end - along + across, end, end - along - across]))
        pen = QPen(colour_named(self.colour), self.width)
        pen.setCapStyle(Qt.PenCapStyle.RoundCap)
        pen.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
        painter.strokePath(path, pen)


def _paint_patch(painter: QPainter, box: QRectF, colour: str) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(colour_named(colour))
    painter.drawRoundedRect(box, 5, 5)


@dataclass(frozen=True)
class Chip(DiagramPart):
    """A symbol or a name that a click selects, on a patch if it has a `fill`."""

    text: Text
    pick: Pick
    fill: str = ""

    def paint(self, painter: QPainter) -> None:
        if self.fill:
            _paint_patch(painter, self.text.box, self.fill)
        self.text.paint(painter)

    def pick_at(self, point: QPointF) -> Pick | None:
        return self.pick if self.text.box.contains(point) else None

    def box_of(self, pick: Pick) -> QRectF | None:
        return self.text.box if pick == self.pick and pick.unit else None  # a name stands for many weights


@dataclass(frozen=True)
class Fold(DiagramPart):
    """What is folded away, as a bar of names along its longer side. A click on a name opens it."""

    box: QRectF
    entries: Sequence[tuple[str, Pick]]

    @staticmethod
    def length_for(entries: Sequence[tuple[str, Pick]]) -> float:
        return sum(text_width(name, "tiny") + theme.px(_FOLD_PADDING) for name, _ in entries)

    @property
    def _is_upright(self) -> bool:
        return self.box.height() > self.box.width()

    @cached_property
    def _stretches(self) -> list[tuple[float, float]]:
        """Where each name starts and ends, along the way that it is read."""
        scale = max(self.box.width(), self.box.height()) / self.length_for(self.entries)
        return list(pairwise([0.0, *accumulate(scale * self.length_for([each]) for each in self.entries)]))

    def paint(self, painter: QPainter) -> None:
        _paint_patch(painter, self.box, "well")
        thickness = min(self.box.width(), self.box.height())
        painter.save()
        painter.translate(self.box.bottomLeft() if self._is_upright else self.box.topLeft())
        painter.rotate(-90 if self._is_upright else 0)
        for (name, _), (start, end) in zip(self.entries, self._stretches, strict=True):
            if start:
                painter.fillRect(QRectF(start - 1, 0, 2, thickness), colour_named("card"))
            Text(QRectF(start + 2, 0, end - start - 4, thickness), (name, "···"), size="tiny").paint(painter)
        painter.restore()

    def pick_at(self, point: QPointF) -> Pick | None:
        if not self.box.contains(point):
            return None
        along = self.box.bottom() - point.y() if self._is_upright else point.x() - self.box.left()
        return self.entries[sum(end < along for _, end in self._stretches[:-1])][1]


@dataclass(frozen=True, eq=False)
class Hatching(DiagramPart):
    """Slanting lines over a grid's masked cells, which are the last ones of their rows."""

    grid: CellGrid
    masked: NDArray[np.bool_]

    def paint(self, painter: QPainter) -> None:
        box = self.grid.box
        corners = [box.topRight()]
        for row, seen in enumerate((~self.masked).sum(axis=1).tolist()):
            cell = self.grid.span(row, seen)
            corners += [cell.topLeft(), cell.bottomLeft()]
        region = QPainterPath()
        region.addPolygon(QPolygonF([*corners, box.bottomRight()]))
        painter.save()
        painter.setClipPath(region, Qt.ClipOperation.IntersectClip)
        painter.setPen(QPen(colour_named("border"), 1))
        for x in np.arange(box.left(), box.right() + box.height(), theme.px(7)).tolist():
            painter.drawLine(QPointF(x, box.top()), QPointF(x - box.height(), box.bottom()))
        painter.restore()


def lit(grid: CellGrid, mask: NDArray[np.bool_] | None, *, dashed: bool = False) -> list[DiagramPart]:
    """Frames round those of a grid's cells that are set in the mask of their group, if any are."""
    if mask is None or not len(places := np.argwhere(mask.ravel()[grid.cells.indices])):
        return []
    runs = np.split(places, np.flatnonzero(np.diff(places[:, 0]) > 1) + 1)  # of neighbouring rows
    corners = [(run.min(axis=0).tolist(), (np.ptp(run, axis=0) + 1).tolist()) for run in runs]
    return [Outline(grid.span(*first, *size), 1.5, dashed) for first, size in corners]
