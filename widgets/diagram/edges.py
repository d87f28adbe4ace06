"""Painting the weights: edge by edge, or as a heat map."""

from collections.abc import Iterable

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPen

from widgets.diagram.layout import MOST_EDGES, Layout
from widgets.diagram.scene import Scene
from widgets.theme import faded, theme

Edge = tuple[int, int, int]  # link, source, unit
LEAST_TINT = 0.3  # so that the smallest weight still shows its sign


class EdgePainter:
    """Keeps each edge's shape for as long as its layout lasts."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._shapes: dict[Edge, QPainterPath | QLineF] = {}

    def _shape(self, edge: Edge) -> QPainterPath | QLineF:
        if edge not in self._shapes:
            start, end = self._layout.ends(*edge)
            path, middle = QPainterPath(start), (start.x() + end.x()) / 2
            path.cubicTo(QPointF(middle, start.y()), QPointF(middle, end.y()), end)
            self._shapes[edge] = path if self._layout.curved else QLineF(start, end)
        return self._shapes[edge]

    def _stroke(self, painter: QPainter, edge: Edge) -> None:
        shape = self._shape(edge)
        if isinstance(shape, QLineF):
            painter.drawLine(shape)
        else:
            painter.drawPath(shape)

    def paint_link(self, painter: QPainter, scene: Scene, link: int, racing: bool) -> None:
        values = scene.shown[scene.links[link].indices]
        if link in self._layout.maps:
            painter.setRenderHint(
                QPainter.RenderHint.SmoothPixmapTransform, values.shape[0] > self._layout.maps[link].height()
            )
            painter.drawImage(self._layout.maps[link], scene.scale.image(values))
            painter.setPen(theme.colours.border)
            painter.drawRect(self._layout.maps[link])
            return
        order = np.argsort(np.abs(values), axis=None)  # the strongest on top
        sources, units = np.unravel_index(order, values.shape)
        # Smoothing hundreds of lines takes longer than a frame, so it waits until they hold still.
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, self._layout.curved or not racing)
        self.paint_edges(
            painter, scene, [(link, *pair) for pair in zip(sources.tolist(), units.tolist(), strict=True)]
        )
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)

    def paint_edges(self, painter: QPainter, scene: Scene, edges: list[Edge]) -> None:
        values = np.array(
            [scene.shown[scene.links[link].indices[source, unit]] for link, source, unit in edges]
        )
        shares = np.abs(values) / scene.scale.high
        tints = scene.scale.pixels(np.sign(values) * np.maximum(shares, LEAST_TINT) * scene.scale.high)
        widest = theme.px(6.5 if self._layout.curved else 3)
        pen = QPen(Qt.PenStyle.SolidLine)
        pen.setCapStyle(Qt.PenCapStyle.FlatCap)
        for edge, value, share, tint in zip(
            edges, values.tolist(), shares.tolist(), tints.tolist(), strict=True
        ):
            width = 1 + (widest - 1) * share if self._layout.curved else max(1.0, widest * share)
            pen.setColor(QColor.fromRgba(tint) if value else QColor(theme.colours.line))
            pen.setWidthF(width)
            if value < 0:
                pen.setDashPattern([2 + 6 / width, 0.7 + 2.5 / width])
            else:
                pen.setStyle(Qt.PenStyle.SolidLine)
            painter.setPen(pen)
            self._stroke(painter, edge)

    def glow(self, painter: QPainter, edges: Iterable[Edge], width: float, opacity: float) -> None:
        painter.setPen(QPen(faded(theme.colours.violet, opacity), width, c=Qt.PenCapStyle.FlatCap))
        for edge in edges:
            self._stroke(painter, edge)

    def signals(self, painter: QPainter, edges: Iterable[Edge], share: float) -> None:
        painter.setPen(QPen(QColor(theme.colours.card), 1))
        painter.setBrush(QColor(theme.colours.violet))
        for edge in edges:
            painter.drawEllipse(self._layout.along(*edge, share), 4, 4)
        painter.setBrush(Qt.BrushStyle.NoBrush)

    def skip(self, painter: QPainter, link: int) -> None:
        """A residual connection arches over its layer's weights."""
        a, b = self._layout.stacks[link : link + 2]
        top = min(a.whole.top(), b.whole.top()) - 1
        path = QPainterPath(QPointF(a.x, top))
        path.cubicTo(QPointF(a.x, top - 12), QPointF(b.x, top - 12), QPointF(b.x, top))
        painter.setPen(QPen(QColor(theme.colours.muted), 1.2))
        painter.drawPath(path)
        painter.drawText(QRectF(a.x, top - 10, b.x - a.x, 14), Qt.AlignmentFlag.AlignCenter, "+")


def active_edges(scene: Scene, link: int) -> list[Edge]:
    """The edges that signals or errors have just run along, unless they are too many to see."""
    each = scene.links[link]
    sources, units = map(range, each.indices.shape)
    sources, units = (sources, each.active) if each.flow == "forward" else (each.active, units)
    return (
        [(link, i, j) for i in sources for j in units] if len(sources) * len(units) <= MOST_EDGES // 2 else []
    )
