"""Painting the weights: edge by edge, or as a heat map."""

import math
import operator
from functools import cache, partial
from typing import Any

import numpy as np
from PySide6.QtCore import QLineF, QMarginsF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPen

from widgets.controls.shading import Scale
from widgets.controls.theme import Colours, faded, theme
from widgets.features.network.diagram.layout import MOST_EDGES, DiagramLayout
from widgets.features.network.diagram.scene import Scene
from widgets.plots.pixmap_cache import PixmapCache, paints_pixels

Edge = tuple[int, int, int]  # link, source, unit
LEVELS = 48  # edges are rounded to so many strengths of each sign, so that they can share pens
LEAST_TINT = 0.3  # so that the smallest weight still shows its sign
_WIDEST_CURVE = 6.5  # pixels


@cache
def _pen(level: int, curved: bool, colours: Colours, scale: float) -> QPen:
    """The pen for an edge whose `level` is from −LEVELS to LEVELS. Negative ones are dashed."""
    share = abs(level) / LEVELS
    width = 1 + (_WIDEST_CURVE * scale - 1) * share if curved else max(1.0, 3 * scale * share)
    tint = (
        Scale.signed(1).colour(math.copysign(max(share, LEAST_TINT), level))
        if level
        else QColor(colours.line)
    )
    pen = QPen(tint, width, c=Qt.PenCapStyle.FlatCap)
    if level < 0:
        pen.setDashPattern([2 + 6 / width, 0.7 + 2.5 / width])
    return pen


def _stroke_curve(path: QPainterPath, look: tuple[int, bool, Colours, float], painter: QPainter) -> None:
    painter.strokePath(path, _pen(*look))


def _levels(scene: Scene, indices: list[int]) -> list[int]:
    """The level of each of these parameters' edges."""
    shares = scene.shown[indices] / scene.scale.high
    return [int(level) for level in (np.sign(shares) * np.ceil(np.abs(shares) * LEVELS)).tolist()]


class EdgePainter:
    """Paints the weights of one layout, and keeps each edge's shape for reuse."""

    def __init__(self, layout: DiagramLayout) -> None:
        self._layout = layout
        self._shapes: dict[Edge, Any] = {}  # a QPainterPath if the layout is curved, or else a QLineF
        self._all = [
            (link, source, unit)
            for link, indices in enumerate(layout.indices)
            if link not in layout.heat_maps
            for source, unit in np.ndindex(indices.shape)
        ]
        self._all_indices = self._indices(self._all)
        self._all_shapes = list(map(self._shape, self._all))
        self._lines = PixmapCache()
        self._last_levels: list[int] = []
        self._curves: list[tuple[QRectF, PixmapCache]] = []  # the box and the pixels of each edge
        # All that those pixels depend on. Checking it here is quicker than asking each edge's cache.
        self._cached_levels: dict[int, int] = {}  # by edge
        self._cached_under: tuple[object, ...] = ()  # the theme and the device

    def _indices(self, edges: list[Edge]) -> list[int]:
        return [int(self._layout.indices[link][source, unit]) for link, source, unit in edges]

    def _shape(self, edge: Edge) -> Any:
        if edge not in self._shapes:
            start, end = self._layout.ends(*edge)
            middle = (start.x() + end.x()) / 2
            path = QPainterPath(start)
            path.cubicTo(QPointF(middle, start.y()), QPointF(middle, end.y()), end)
            self._shapes[edge] = path if self._layout.curved else QLineF(start, end)
        return self._shapes[edge]

    def _stroke(self, painter: QPainter, shapes: list[Any]) -> None:
        if self._layout.curved:
            for path in shapes:
                painter.drawPath(path)
        elif shapes:
            painter.drawLines(shapes)

    def paint_heat_map(self, painter: QPainter, scene: Scene, link: int) -> None:
        indices = scene.links[link].indices
        box = self._layout.heat_maps[link]
        # Shrinking an image blends only two cells for each pixel, so no more than that need a colour.
        most_cells = 2 * painter.device().devicePixelRatioF() * np.maximum(1, (box.height(), box.width()))
        down, across = np.maximum(1, indices.shape // most_cells).astype(int).tolist()
        values = scene.shown[indices[::down, ::across] if paints_pixels(painter) else indices]
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, len(values) > box.height())
        painter.drawImage(box, scene.scale.image(values))
        painter.setPen(theme.colours.border)
        painter.drawRect(box)

    def paint_edges(self, painter: QPainter, scene: Scene, edges: list[Edge] | None = None) -> None:
        """Paint some edges, or all that are not in a heat map: a level at a time, the strongest on top."""
        shapes = self._all_shapes if edges is None else list(map(self._shape, edges))
        levels = _levels(scene, self._all_indices if edges is None else self._indices(edges))
        by_level: dict[int, list[Any]] = {}
        for shape, level in zip(shapes, levels, strict=True):
            by_level.setdefault(level, []).append(shape)
        for level in sorted(by_level, key=abs):
            painter.setPen(_pen(level, self._layout.curved, theme.colours, theme.scale))
            self._stroke(painter, by_level[level])

    def paint_lines_from_cache(self, painter: QPainter, scene: Scene, box: QRectF) -> None:
        """Paint all the edges of a straight layout, within a box. Most steps leave them as they are."""
        if self._all:
            content = (_levels(scene, self._all_indices), theme.colours, theme.scale)
            self._lines.paint(painter, box, content, partial(self.paint_edges, scene=scene))

    def paint_curves_from_cache(self, painter: QPainter, scene: Scene) -> None:
        """Paint all the edges of a curved layout. Few change their level between frames."""
        levels = _levels(scene, self._all_indices)
        before, self._last_levels = self._last_levels, levels
        too_few_to_copy = sum(map(operator.eq, before, levels)) < len(levels) / 2
        if too_few_to_copy or not paints_pixels(painter):
            self.paint_edges(painter, scene)
            return
        colours, scale = theme.colours, theme.scale
        if (conditions := (colours, scale, painter.deviceTransform())) != self._cached_under:
            self._cached_under = conditions
            self._cached_levels.clear()
        margin = theme.px(_WIDEST_CURVE)
        if not self._curves:
            boxes = (path.controlPointRect() + QMarginsF(*[margin] * 4) for path in self._all_shapes)
            self._curves = [(box, PixmapCache()) for box in boxes]
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, False)  # it slows plain copies
        for edge in sorted(range(len(levels)), key=lambda each: abs(levels[each])):
            box, pixels = self._curves[edge]
            if self._cached_levels.get(edge) == levels[edge]:
                pixels.repeat(painter)
                continue
            self._cached_levels[edge] = levels[edge]
            look = (levels[edge], True, colours, scale)
            pixels.paint(painter, box, look, partial(_stroke_curve, self._all_shapes[edge], look))

    def paint_glow(self, painter: QPainter, edges: list[Edge], width: float, opacity: float) -> None:
        painter.setPen(QPen(faded(theme.colours.violet, opacity), width, c=Qt.PenCapStyle.FlatCap))
        self._stroke(painter, list(map(self._shape, edges)))

    def paint_signals(self, painter: QPainter, edges: list[Edge], share: float) -> None:
        """The animated dots, at `share` of the way along each edge."""
        painter.setPen(QPen(QColor(theme.colours.card), 1))
        painter.setBrush(QColor(theme.colours.violet))
        for edge in edges:
            painter.drawEllipse(self._layout.point_on_edge(*edge, share), 4, 4)
        painter.setBrush(Qt.BrushStyle.NoBrush)

    def paint_skip(self, painter: QPainter, source: int, target: int) -> None:
        """A residual connection arches over the weights between two columns."""
        a, b = self._layout.stacks[source], self._layout.stacks[target]
        top = min(a.bounds.top(), b.bounds.top()) - 1
        path = QPainterPath(QPointF(a.x, top))
        path.cubicTo(QPointF(a.x, top - 12), QPointF(b.x, top - 12), QPointF(b.x, top))
        painter.setPen(QPen(QColor(theme.colours.muted), 1.2))
        painter.drawPath(path)
        painter.drawText(QRectF(a.x, top - 10, b.x - a.x, 14), Qt.AlignmentFlag.AlignCenter, "+")


def paths_to_loss(scene: Scene, index: int) -> tuple[list[Edge], set[tuple[int, int]]]:
    """The edges and the (column, unit)s through which a weight or a bias reaches the loss.

    A silenced unit passes nothing on. Of a link with too many such edges to see, none is given.
    """
    reached: list[set[int]] = [set() for _ in scene.columns]
    for link in scene.links:
        reached[link.target].update(np.nonzero(link.indices == index)[1].tolist())
    edges: list[Edge] = []
    for place, column in enumerate(scene.columns):
        if column.first_bias is not None and 0 <= index - column.first_bias < column.count:
            reached[place].add(index - column.first_bias)
        reached[place] -= column.quiet
        for source, target in scene.skips:
            if source == place:
                reached[target] |= reached[place]
        for at, link in enumerate(scene.links):
            if link.source == place and reached[place]:
                ahead = set(range(scene.columns[link.target].count)) - scene.columns[link.target].quiet
                reached[link.target] |= ahead
                if len(reached[place]) * len(ahead) <= MOST_EDGES // 2:
                    edges += [(at, source, unit) for source in sorted(reached[place]) for unit in ahead]
    return edges, {(place, unit) for place, units in enumerate(reached) for unit in units}


def active_edges(scene: Scene, link: int) -> list[Edge]:
    """The edges that signals or errors have just run along, unless they are too many to see."""
    each = scene.links[link]
    sources, units = map(range, each.indices.shape)
    if each.flow == "forward":
        units = each.active
    else:
        sources = each.active
    if len(sources) * len(units) > MOST_EDGES // 2:
        return []
    return [(link, i, j) for i in sources for j in units]
