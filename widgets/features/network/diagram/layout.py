"""Where a scene's parts go, and what is under the pointer. Zooming gives more room, and so more detail."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QFontMetrics

from simulator.base.arrays import Floats
from widgets.controls.theme import theme
from widgets.features.network.diagram.scene import Scene

LEAST_PITCH = 19  # between units drawn one by one; a column with less room is a strip of cells
MOST_EDGES = 256  # of one link, drawn one by one; a link with more is a heat map
MOST_CURVES = 100  # in the whole diagram; more edges than this are straight
LEAST_NAMED = 10.5  # the pitch that names need
LINE = 13  # the height of a line of readings


@dataclass(frozen=True, slots=True)
class Hit:
    """One of the two is set."""

    parameter: int | None = None
    unit: tuple[int, int] | None = None  # (column, unit)


@dataclass(frozen=True)
class UnitStack:
    """One column's units."""

    x: float
    top: float  # of the first unit's slot
    pitch: float
    count: int
    size: float  # the width of a unit
    lines: int  # of readings under each unit
    strip: bool

    def y(self, unit: int) -> float:
        return self.top + (unit + 0.5) * self.pitch - self.lines * theme.px(LINE) / 2

    @cached_property
    def boxes(self) -> list[QRectF]:
        """Units on their own sit on whole pixels, for sharp outlines."""
        left, ys = round(self.x - self.size / 2), map(self.y, range(self.count))
        if self.strip:
            return [QRectF(left, y - self.pitch / 2, round(self.size), self.pitch) for y in ys]
        return [QRectF(left, round(y - self.size / 2), round(self.size), round(self.size)) for y in ys]

    @cached_property
    def bias_boxes(self) -> list[QRectF]:
        """A dot at each unit's lower left."""
        if self.strip:
            return [QRectF(box.left() - 6, box.top(), 5, box.height()) for box in self.boxes]
        side = round(max(6.0, min(9.0, self.size / 4)))
        return [QRectF(box.left() - side - 1, box.bottom() - side, side, side) for box in self.boxes]

    def room(self, unit: int, spacing: float) -> QRectF:
        """Where a unit's readings go."""
        width = min(spacing, theme.px(130))
        return QRectF(self.x - width / 2, self.boxes[unit].bottom(), width, self.lines * theme.px(LINE))

    @property
    def whole(self) -> QRectF:
        return self.boxes[0].united(self.boxes[self.count - 1])


def shape_of(scene: Scene) -> tuple[object, ...]:
    """All that a layout takes from a scene."""
    return (
        *((each.count, each.names, each.first_bias, each.tiles is None) for each in scene.columns),
        theme.scale,
    )


class DiagramLayout:
    def __init__(self, scene: Scene, area: QRectF) -> None:
        self.area = area
        self.indices = [link.indices for link in scene.links]
        self._biases = [column.first_bias for column in scene.columns]
        metrics, line = QFontMetrics(theme.font("tiny")), theme.px(LINE)
        inputs, outputs = scene.columns[0], scene.columns[-1]
        # Names stand beside the first and last columns, where they are long or have no room underneath.
        self.names_beside = inputs.count > 3 or max(map(len, inputs.names)) > 4
        self.name_room = int(min(theme.px(150), area.width() * (0.24 if len(scene.columns) < 5 else 0.14)))
        named = [
            min(self.name_room, max(map(metrics.horizontalAdvance, each.names), default=0))
            for each in (inputs, outputs)
        ]
        named[0] = (
            named[0] + theme.px(48)
            if self.names_beside and area.height() / inputs.count >= theme.px(LEAST_NAMED)
            else 0
        )
        edge = theme.px(62 if len(scene.columns) < 7 else 36)
        left, right = area.left() + max(edge, named[0] + 32), area.right() - max(edge, named[1] + 34)
        self.spacing = min(
            theme.px(320) * max(1.0, area.width() / 900), (right - left) / (len(scene.columns) - 1)
        )
        left += (right - left - self.spacing * (len(scene.columns) - 1)) / 2

        pitches = [min(area.height() / column.count, theme.px(130)) for column in scene.columns]
        roomy = [pitch for pitch in pitches if pitch >= theme.px(LEAST_PITCH)]
        tightest = min(roomy, default=0)
        lines = 2 if tightest >= theme.px(56) else 1 if tightest >= theme.px(34) else 0
        numbered = self.spacing >= theme.px(56)
        lines *= numbered
        largest = 58 if scene.columns[0].tiles is not None else 40
        size = max(10.0, min(theme.px(largest), tightest - lines * line - 5, self.spacing * 0.42))
        self.stacks = [
            UnitStack(
                left + place * self.spacing,
                area.center().y() - pitch * column.count / 2,
                pitch,
                column.count,
                size if pitch in roomy else min(theme.px(14), self.spacing * 0.25),
                min(2, int((pitch - size - 4) // line))
                if pitch in roomy and numbered and (place or not self.names_beside)
                else 0,
                pitch not in roomy,
            )
            for place, (column, pitch) in enumerate(zip(scene.columns, pitches, strict=True))
        ]
        self.curved = sum(each.size for each in self.indices if each.size <= MOST_EDGES) <= MOST_CURVES
        self.maps = {
            link: self._map_box(a, b)
            for link, (a, b) in enumerate(pairwise(self.stacks))
            if self.indices[link].size > MOST_EDGES
        }

    def _map_box(self, source: UnitStack, target: UnitStack) -> QRectF:
        """Its rows line up with the source's units."""
        gap = (target.x - target.size / 2) - (source.x + source.size / 2)
        margin, top = min(22.0, 0.24 * gap), source.y(0) - source.pitch / 2
        return QRectF(
            source.x + source.size / 2 + margin / 2, top, gap - 1.8 * margin, source.pitch * source.count
        )

    def ends(self, link: int, source: int, unit: int) -> tuple[QPointF, QPointF]:
        a, b = self.stacks[link], self.stacks[link + 1]
        return QPointF(a.x + a.size / 2, a.y(source)), QPointF(b.x - b.size / 2 - 6 * b.strip, b.y(unit))

    def along(self, link: int, source: int, unit: int, share: float) -> QPointF:
        """A point of an edge."""
        start, end = self.ends(link, source, unit)
        across, down = map(float, self._shares(np.array(share)))
        return QPointF(start.x() + (end.x() - start.x()) * across, start.y() + (end.y() - start.y()) * down)

    def clear_shares(self, link: int, source: int, unit: int) -> list[float]:
        """Places along an edge, from the one furthest from the link's other edges."""
        shares = np.linspace(0.25, 0.75, 11)
        sources, targets = self._heights(link)
        heights = sources[:, None, None] + (targets - sources[:, None])[..., None] * self._shares(shares)[1]
        away = np.abs(heights - heights[source, unit])
        away[source, unit] = theme.px(24)  # enough; after that, the middle is best
        return list(shares[np.lexsort((np.abs(shares - 0.5), -away.min(axis=(0, 1))))])

    def _heights(self, link: int) -> list[Floats]:
        return [
            np.array([each.y(unit) for unit in range(each.count)]) for each in self.stacks[link : link + 2]
        ]

    def _shares(self, t: Floats) -> tuple[Floats, Floats]:
        """How far across and down an edge is at t. A curve leaves and arrives level."""
        return (1.5 * t * (1 - t) + t**3, t * t * (3 - 2 * t)) if self.curved else (t, t)

    @cached_property
    def _outline(self) -> tuple[Floats, Floats]:
        return self._shares(np.linspace(0, 1, 33))

    def locate(self, index: int) -> tuple[int, int, int] | None:
        """The (link, source, unit) of a weight."""
        for link, indices in enumerate(self.indices):
            if indices[0, 0] <= index <= indices[-1, -1]:
                source, unit = np.argwhere(indices == index)[0]
                return link, int(source), int(unit)
        return None

    def cell(self, link: int, source: int, unit: int) -> QRectF:
        box, (sources, units) = self.maps[link], self.indices[link].shape
        width, height = box.width() / units, box.height() / sources
        return QRectF(box.left() + unit * width, box.top() + source * height, width, height)

    def anchor(self, index: int) -> QPointF | None:
        """Where a weight or a bias is."""
        if found := self.locate(index):
            return self.cell(*found).center() if found[0] in self.maps else self.along(*found, 0.5)
        for stack, first in zip(self.stacks, self._biases, strict=True):
            if first is not None and first <= index < first + stack.count:
                return stack.bias_boxes[index - first].center()
        return None

    def hit(self, point: QPointF) -> Hit | None:
        for column, (stack, first) in enumerate(zip(self.stacks, self._biases, strict=True)):
            unit = int((point.y() - stack.y(0)) / stack.pitch + 0.5)
            if 0 <= unit < stack.count:
                if stack.boxes[unit].contains(point):
                    return Hit(unit=(column, unit))
                if first is not None and stack.bias_boxes[unit].adjusted(-2, -2, 2, 2).contains(point):
                    return Hit(parameter=first + unit)
        for link, indices in enumerate(self.indices):
            if link in self.maps and (box := self.maps[link]).contains(point):
                shares = (point.y() - box.top()) / box.height(), (point.x() - box.left()) / box.width()
                source, unit = (
                    min(n - 1, int(n * share)) for n, share in zip(indices.shape, shares, strict=True)
                )
                return Hit(parameter=int(indices[source, unit]))
            if link not in self.maps and (found := self._edge_at(link, point)):
                return Hit(parameter=int(indices[found]))
        return None

    def _edge_at(self, link: int, point: QPointF) -> tuple[int, int] | None:
        start, end = self.ends(link, 0, 0)
        if not start.x() < point.x() < end.x():
            return None
        sources, targets = self._heights(link)
        width, drop = end.x() - start.x(), targets - sources[:, None]
        here, next_pixel = np.interp((point.x() - start.x() + np.array([0, 1])) / width, *self._outline)
        away = np.abs(sources[:, None] + drop * here - point.y()) / np.hypot(1, drop * (next_pixel - here))
        source, unit = np.unravel_index(away.argmin(), away.shape)
        return (int(source), int(unit)) if away.min() <= 5 else None
