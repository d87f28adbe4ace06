"""Contours of the loss, with paths, the downhill arrow and the points that can be dragged."""

from dataclasses import dataclass

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Signal
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QGraphicsItem

from simulator.analysis.surface.chart import SurfaceChart, segments_near
from simulator.analysis.surface.landscape import LossGrid
from simulator.base.arrays import Floats
from simulator.base.geometry import NO_SEGMENTS, Bounds
from simulator.base.wording import short_number
from widgets.controls.shading import Scale
from widgets.controls.theme import theme
from widgets.controls.wheel import notches
from widgets.plots.marks import LineMark
from widgets.plots.plane import PlanePlot
from widgets.plots.plot import pen, show_segments
from widgets.plots.points import brush

DOT_PIXELS = 13  # across the present point
ARROW_PIXELS, SHORTEST_ARROW = 40, 2  # beyond that dot's edge
MOST_DOTS = 129  # a longer path no longer has a point for every update
RIVAL_SHAPES = ("t1", "d", "p", "t", "star", "h")


@dataclass(frozen=True)
class LogScale(Scale):
    """A logarithmic colour scale: its ends are log₁₀ of the numbers that it shows."""

    floored: bool = False  # some values are below its low end

    def label(self, share: float) -> str:
        text = short_number(float(f"{10 ** (self.low + share * (self.high - self.low)):.2g}"))
        return f"≤{text}" if self.floored and not share else text


class SurfacePlot(PlanePlot):
    """The plot of the loss surface. The panel handles its drags and its wheel."""

    wheeled = Signal(float)  # notches towards the user

    def __init__(self) -> None:
        super().__init__("Loss surface")
        self.scale_shown: LogScale | None = None
        self._shown: tuple[object, ...] = ()
        self._picture = self.picture()
        self.contours = self.line(z=-5)
        self.contours.setCacheMode(QGraphicsItem.CacheMode.DeviceCoordinateCache)
        self.path = self.line(z=4)
        self._steps = self.dots(z=5)
        self.arrow = self.line(z=12)
        self.rival_paths: list[LineMark] = []
        self._rival_ends = self.dots(z=9)
        self.bottom = self.dots(z=10)
        self.start = self.dots(z=13)
        self.now = self.dots(z=14)

    def wheelEvent(self, event: QWheelEvent) -> None:
        if turned := notches(event):
            self.wheeled.emit(-turned)

    def zoomed_extent(self, zoom: float, bounds: Bounds, focus: Floats) -> Bounds:
        """What the plot shows of a rectangle, zoomed in on `focus` or out from the middle. For any thread."""
        if zoom != 1:
            centre = np.repeat(focus if zoom > 1 else np.reshape(bounds, (2, 2)).mean(axis=1), 2)
            bounds = Bounds(*(centre + (bounds - centre) / zoom).tolist())
        return self.at_equal_scales(bounds)

    def show_chart(self, chart: SurfaceChart) -> None:
        """Draw the paths and their markers: everything but the loss grid and the arrow."""
        colours = theme.colours
        plane = chart.plane
        self.set_view(plane.bounds)
        self.set_titles(*plane.labels)
        points = plane.project(chart.path.values)
        width = 1.0 if chart.rivals else 1.6 * theme.scale
        show_segments(self.path, segments_near(points, plane.bounds), pen(colours.ink, width))
        dotted = len(points) <= MOST_DOTS and not chart.rivals
        self._show_markers(self._steps, chart, points if dotted else points[:0], "o", 5, colours.ink)
        self._show_markers(self.start, chart, points[:1], "s", 11, colours.card, colours.ink)
        self._show_markers(self.now, chart, points[-1:], "o", DOT_PIXELS, colours.violet, colours.card)
        lowest = points[:0] if chart.bottom is None else chart.bottom[None]
        self._show_markers(self.bottom, chart, lowest, "x", 10, colours.ink)
        self._show_rivals(chart)

    def show_loss_grid(self, loss_grid: LossGrid | None) -> None:
        """Draw the loss as shading and contours."""
        colours = theme.colours
        if (loss_grid, colours) == self._shown:
            return
        self._shown = (loss_grid, colours)
        self.scale_shown = None
        self._picture.setVisible(loss_grid is not None)
        show_segments(
            self.contours, loss_grid.contours if loss_grid else NO_SEGMENTS, pen(colours.blue, opacity=0.45)
        )
        if loss_grid:
            floored = bool(loss_grid.heights.min() < 10**loss_grid.low * (1 - 1e-9))
            self.scale_shown = LogScale(
                loss_grid.low, loss_grid.high, (colours.card, colours.blue), 0.5, floored
            )
            self._picture.show_image(self.scale_shown.image(loss_grid.levels), loss_grid.plane.bounds)

    def _show_markers(
        self,
        item: pg.ScatterPlotItem,
        chart: SurfaceChart,
        at: Floats,
        symbol: str,
        size: int,
        fill: str,
        rim: str = "",
    ) -> None:
        outline = pen(rim, 1.5) if rim else None
        shown = at[chart.in_view(at)]
        item.setData(pos=shown, symbol=symbol, size=theme.px(size), pen=outline, brush=brush(fill))

    def show_arrow(self, chart: SurfaceChart) -> None:
        """Draw the downhill arrow. Its length goes with √slope, so that a gentle slope shows."""
        lines = NO_SEGMENTS
        point = chart.plane.project(chart.path.values[-1])
        pixels = ARROW_PIXELS * chart.relative_slope**0.5
        if chart.slope is not None and pixels >= SHORTEST_ARROW and chart.in_view(point):
            bounds = chart.plane.bounds
            per_pixel = theme.scale * (bounds.right - bounds.left) / max(1.0, self.box.width())
            length = (DOT_PIXELS / 2 + pixels) * per_pixel
            along = -chart.slope * (length / np.hypot(*chart.slope))
            tip = point + along
            aside = 0.12 * along[::-1] * (1, -1)
            lines = np.array(
                [[end, tip] for end in (point, tip - 0.22 * along + aside, tip - 0.22 * along - aside)]
            )
        show_segments(self.arrow, lines, pen(theme.colours.violet, 2.2 * theme.scale))

    def _show_rivals(self, chart: SurfaceChart) -> None:
        wanted = 1 + max(chart.rivals, default=-1)
        self.rival_paths += [self.line(z=8 - place / 10) for place in range(len(self.rival_paths), wanted)]
        ends = []
        for place, line in enumerate(self.rival_paths):
            line.setVisible(place in chart.rivals)
            if place in chart.rivals:
                points = chart.plane.project(chart.rivals[place].values)
                colour = theme.series_colour(place)
                show_segments(line, segments_near(points, chart.plane.bounds), pen(colour, 1.8 * theme.scale))
                if chart.in_view(points[-1]):
                    ends.append({"pos": points[-1], "brush": brush(colour), "symbol": RIVAL_SHAPES[place]})
        self._rival_ends.setData(ends, size=theme.px(12), pen=pen(theme.colours.card))
