"""Names beside a plot's points. A name that has no room is left out."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QFontMetrics

from simulator.base.arrays import Floats
from widgets.controls.theme import faded, theme
from widgets.plots.canvas import PlotCanvas, PlotPainter
from widgets.plots.plot import Plot

MOST_TRIED = 80  # names in one frame
_MOST_LETTERS = 40  # a longer name shows only in its point's tooltip
# Where a name may stand, in the order that they are tried: to the right, the left, above, below, diagonally.
_SIDES = np.array([(1, 0), (-1, 0), (0, -1), (0, 1), (1, -1), (-1, -1), (1, 1), (-1, 1)])


class PointLabels:
    """Paints names that stay inside the plot, and cover neither each other nor any point."""

    def __init__(self, plot: Plot) -> None:
        self._item = PlotPainter(plot, 30, self._paint)
        self._points = np.zeros((0, 2))
        self._names: Sequence[str] = ()
        self._current = False
        self._radius = 0
        self.painted: list[tuple[str, QRectF]] = []  # in pixels

    def show(self, points: Floats, names: Sequence[str], radius: int, first_is_current: bool) -> None:
        """Name (count, 2) points with markers of a radius in pixels. Empty names are skipped.

        Earlier names go first. The current point's is violet, and may cover other points.
        """
        self._points = points
        self._names = names
        self._radius = radius
        self._current = first_is_current
        self._item.update()

    def _paint(self, canvas: PlotCanvas) -> None:
        painter = canvas.painter
        painter.setFont(theme.font("tiny"))
        self.painted = []
        for index, box in self._arrange(canvas.pixels(self._points), canvas.area):
            current = self._current and index == 0
            painter.fillRect(box, theme.colours.violet_wash if current else faded(theme.colours.card, 0.8))
            painter.setPen(theme.colours.violet if current else theme.colours.ink)
            painter.drawText(box, Qt.AlignmentFlag.AlignCenter, self._names[index])
            self.painted.append((self._names[index], box))

    def _arrange(self, pixels: Floats, area: QRectF) -> list[tuple[int, QRectF]]:
        """The index and the box of each name that has room."""
        named = [index for index, name in enumerate(self._names) if name and len(name) <= _MOST_LETTERS]
        named = named[:: len(named) // MOST_TRIED + 1]
        metrics = QFontMetrics(theme.font("tiny"))
        across, down = np.ascontiguousarray(pixels.T)
        placed: list[tuple[int, QRectF]] = []
        for index in named:
            current = self._current and index == 0
            half = np.array([metrics.size(0, self._names[index]).width() + 4, metrics.height()]) / 2
            gap = theme.px(11) if current or self._radius > theme.px(5) else self._radius + 2
            centres = pixels[index] + _SIDES * (half + gap)
            covers = (np.abs(across - centres[:, :1]) < half[0] + self._radius) & (
                np.abs(down - centres[:, 1:]) < half[1] + self._radius
            )
            counts = covers.sum(axis=1)
            for side in np.argsort(counts, kind="stable") if current else np.flatnonzero(counts == 0):
                box = QRectF(*(centres[side] - half), *(2 * half))
                if area.contains(box) and not any(box.intersects(other) for _, other in placed):
                    placed.append((index, box))
                    break
        return placed
