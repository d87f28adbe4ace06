"""Where a scene's parts go, and what is under the pointer. Zooming gives more room, and so more detail."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QFontMetrics

from simulator.base.arrays import Floats
from widgets.controls.theme import theme
from widgets.features.network.diagram.scene import Scene

LEAST_PITCH = 19  # between units drawn one by one; a column with less room is a strip of cells
MOST_EDGES = 256  # of one link, drawn one by one; a link with more is a heat map
MOST_CURVES = 100  # in the whole diagram; more edges than this are straight
LEAST_NAMED_PITCH = 10.5  # the pitch that names need
READING_WIDTH = 64  # of one, such as "z = −0.123"
LINE_HEIGHT = 13  # the height of a line of readings


@dataclass(frozen=True, slots=True)
class Hit:
    """What is under the pointer: a weight or bias, or else a unit."""

    parameter: int | None = None  # an index into the values
    unit: tuple[int, int] | None = None  # (column, unit)


@dataclass(frozen=True)
class UnitStack:
    """Where one column's units are, in pixels."""

    x: float  # of the centre
    top: float  # of the first unit's slot
    pitch: float  # from one unit to the next
    count: int
    size: float  # the width of a unit
    lines: int  # of readings under each unit
    strip: bool  # the units are too many to draw apart, and are cells of one bar

    def y(self, unit: int) -> float:
        """The height of a unit's centre."""
        return self.top + (unit + 0.5) * self.pitch - self.lines * theme.px(LINE_HEIGHT) / 2

    @cached_property
    def boxes(self) -> list[QRectF]:
        """Each unit's rectangle. Outside a strip they sit on whole pixels, for sharp outlines."""
        left = round(self.x - self.size / 2)
        ys = map(self.y, range(self.count))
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

    def units_within(self, frame: QRectF) -> range:
        """The units that are at least partly between a frame's top and bottom."""
        first = max(0, int((frame.top() - self.top) / self.pitch) - 1)
        return range(first, min(self.count, int((frame.bottom() - self.top) / self.pitch) + 1))

    def readings_box(self, unit: int, spacing: float) -> QRectF:
        """Where a unit's readings go."""
        width = min(spacing, theme.px(130))
        return QRectF(
            self.x - width / 2, self.boxes[unit].bottom(), width, self.lines * theme.px(LINE_HEIGHT)
        )

    @property
    def bounds(self) -> QRectF:
        return self.boxes[0].united(self.boxes[self.count - 1])


class DiagramLayout:
    """The positions of a scene's units, edges and heat maps within an area."""

    def __init__(self, scene: Scene, area: QRectF) -> None:
        self.area = area
        self.indices = [link.indices for link in scene.links]
        self._joined = [(link.source, link.target) for link in scene.links]
        self._first_biases = [column.first_bias for column in scene.columns]
        inputs = scene.columns[0]
        # The inputs' names stand beside them where they are long or have no room underneath.
        self.names_beside = inputs.count > 3 or max(map(len, inputs.names)) > 4
        self.name_room = int(min(theme.px(150), area.width() * (0.24 if len(scene.columns) < 5 else 0.14)))
        self.picture = self._picture_box(scene)
        left, right = self._outer_columns(scene)
        gaps = len(scene.columns) - 1
        self.spacing = min(theme.px(320) * max(1.0, area.width() / 900), (right - left) / gaps)
        self.stacks = self._stack_units(scene, left + (right - left - self.spacing * gaps) / 2)
        self.curved = sum(each.size for each in self.indices if each.size <= MOST_EDGES) <= MOST_CURVES
        self.heat_maps = {
            link: self._heat_map_box(self.stacks[source], self.stacks[source + 1])
            for link, (source, _) in enumerate(self._joined)
            if self.indices[link].size > MOST_EDGES
        }

    def _picture_box(self, scene: Scene) -> QRectF | None:
        """Where the inputs are drawn as a picture, before their column."""
        if scene.picture is None:
            return None
        self._picture_shape = _, rows, columns = scene.picture.values.shape
        side = min(theme.px(128), 0.17 * self.area.width(), self.area.height() - theme.px(5 * LINE_HEIGHT))
        cell = max(side, theme.px(24)) / max(rows, columns)
        box = QRectF(self.area.left() + 4, 0, columns * cell, rows * cell)
        box.moveTop(self.area.center().y() - box.height() / 2 - theme.px(LINE_HEIGHT))
        return QRectF(box.toRect())

    def pixel_box(self, unit: int) -> QRectF:
        """Where an input is in the picture."""
        assert self.picture
        _, rows, columns = self._picture_shape
        row, column = divmod(unit % (rows * columns), columns)
        width, height = self.picture.width() / columns, self.picture.height() / rows
        return QRectF(self.picture.left() + column * width, self.picture.top() + row * height, width, height)

    def _outer_columns(self, scene: Scene) -> tuple[float, float]:
        """How far left and right a column can stand, leaving room for the names beside it."""
        metrics = QFontMetrics(theme.font("tiny"))
        inputs, outputs = scene.columns[0], scene.columns[-1]
        input_width, output_width = (
            min(self.name_room, max(map(metrics.horizontalAdvance, column.names), default=0))
            for column in (inputs, outputs)
        )
        if outputs.names:
            output_width = max(output_width, theme.px(48))  # for a target under the name
            if self.area.height() / outputs.count < theme.px(2 * LEAST_PITCH):
                output_width += theme.px(16)  # and a reading beside it
        if self.names_beside and self.area.height() / inputs.count >= theme.px(LEAST_NAMED_PITCH):
            input_width += theme.px(48)  # for the value after the name
        else:
            input_width = 0
        margin = theme.px(62 if len(scene.columns) < 7 else 36)
        left = self.area.left() + max(margin, input_width + 32)
        if self.picture:
            left = max(left, self.picture.right() + input_width + theme.px(32))
        right = self.area.right() - max(margin, output_width + 34)
        return left, right

    def _stack_units(self, scene: Scene, left: float) -> list[UnitStack]:
        """Place each column's units. Outside strips, all get the size that suits the tightest column."""
        line = theme.px(LINE_HEIGHT)
        pitches = [min(self.area.height() / column.count, theme.px(130)) for column in scene.columns]
        tightest = min((pitch for pitch in pitches if pitch >= theme.px(LEAST_PITCH)), default=0)
        readings_fit = self.spacing >= theme.px(38)
        reserved_lines = 0
        if readings_fit and tightest >= theme.px(34):
            reserved_lines = 2 if tightest >= theme.px(56) else 1
        largest = 58 if scene.columns[0].tiles is not None else 40
        size = max(10.0, min(theme.px(largest), tightest - reserved_lines * line - 5, self.spacing * 0.42))
        stacks = []
        for index, (column, pitch) in enumerate(zip(scene.columns, pitches, strict=True)):
            strip = pitch < theme.px(LEAST_PITCH)
            lines = 0
            if readings_fit and not strip and (index > 0 or not self.names_beside):
                lines = min(2, int((pitch - size - 4) // line))
            x = left + index * self.spacing
            top = self.area.center().y() - pitch * column.count / 2
            width = min(theme.px(14), self.spacing * 0.25) if strip else size
            stacks.append(UnitStack(x, top, pitch, column.count, width, lines, strip))
        return stacks

    @cached_property
    def _text_spans(self) -> list[tuple[float, float]]:
        """How far left and right text above or below each column may reach: half way to its neighbours."""
        half = self.spacing / 2 - 3
        lefts = [self.area.left(), *(stack.x - half for stack in self.stacks[1:])]
        rights = [*(stack.x + half for stack in self.stacks[:-1]), self.area.right()]
        return list(zip(lefts, rights, strict=True))

    def text_room(self, column: int) -> float:
        left, right = self._text_spans[column]
        return right - left

    def reading_span(self, column: int) -> tuple[float, float]:
        """How far left and right the text under a column's units may reach: as far as any heat map."""
        left, right = self._text_spans[column]
        for link, box in self.heat_maps.items():
            source, _ = self._joined[link]
            if source == column:
                right = min(right, box.left() - 3)
            elif source == column - 1:
                left = max(left, box.right() + 3)
        return left, right

    def text_left(self, column: int, width: float, span: tuple[float, float] | None = None) -> float:
        """Where text above or below a column starts. It is centred, unless its span's end is in the way."""
        left, right = span or self._text_spans[column]
        centred = self.stacks[column].x - width / 2
        return max(left, min(centred, right - width)) if width <= right - left else centred

    def room_beside(self, column: int) -> float:
        """The width for text on the right of a column's units. None is taken from a heat map."""
        start = self.stacks[column].x + self.stacks[column].size / 2 + 5
        if column == len(self.stacks) - 1:
            return self.area.right() - start
        if any(self._joined[link][0] == column for link in self.heat_maps):
            return 0
        following = self.stacks[column + 1]
        return following.bias_boxes[0].left() - 2 - start

    def _heat_map_box(self, source: UnitStack, target: UnitStack) -> QRectF:
        """Where the heat map between two columns goes. Its rows line up with the source's units."""
        gap = (target.x - target.size / 2) - (source.x + source.size / 2)
        margin = min(22.0, 0.24 * gap)
        for_readings = min(theme.px(READING_WIDTH) / 2 + 4, 0.35 * self.spacing)
        left = source.x + max(source.size / 2 + margin / 2, for_readings if source.lines else 0)
        right = target.x - max(target.size / 2 + 1.3 * margin, for_readings if target.lines else 0)
        return QRectF(left, source.y(0) - source.pitch / 2, right - left, source.pitch * source.count)

    def _stacks_of(self, link: int) -> tuple[UnitStack, UnitStack]:
        source, target = self._joined[link]
        return self.stacks[source], self.stacks[target]

    def ends(self, link: int, source: int, unit: int) -> tuple[QPointF, QPointF]:
        """Where an edge starts and ends."""
        a, b = self._stacks_of(link)
        bias_width = 6 if b.strip else 0
        return QPointF(a.x + a.size / 2, a.y(source)), QPointF(b.x - b.size / 2 - bias_width, b.y(unit))

    def point_on_edge(self, link: int, source: int, unit: int, share: float) -> QPointF:
        """The point at `share` of the way along an edge, from 0 to 1."""
        start, end = self.ends(link, source, unit)
        across, down = map(float, self._edge_curve(np.array(share)))
        return QPointF(start.x() + (end.x() - start.x()) * across, start.y() + (end.y() - start.y()) * down)

    def label_positions(self, link: int, source: int, unit: int, clearance: int = 24) -> list[float]:
        """Shares of the way along an edge for its label, the furthest from other edges first."""
        shares = np.linspace(0.25, 0.75, 11)
        sources, targets = self._unit_ys(link)
        heights = (
            sources[:, None, None] + (targets - sources[:, None])[..., None] * self._edge_curve(shares)[1]
        )
        away = np.abs(heights - heights[source, unit])
        away[source, unit] = theme.px(clearance)  # caps the distance; of those that far, prefer the middle
        return list(shares[np.lexsort((np.abs(shares - 0.5).round(6), -away.min(axis=(0, 1))))])

    def _unit_ys(self, link: int) -> list[Floats]:
        """The heights of a link's sources, and of its targets."""
        return [np.array([each.y(unit) for unit in range(each.count)]) for each in self._stacks_of(link)]

    def _edge_curve(self, t: Floats) -> tuple[Floats, Floats]:
        """How far across and down an edge is at t. A curve leaves and arrives level."""
        return (1.5 * t * (1 - t) + t**3, t * t * (3 - 2 * t)) if self.curved else (t, t)

    @cached_property
    def _sampled_curve(self) -> tuple[Floats, Floats]:
        return self._edge_curve(np.linspace(0, 1, 33))

    def uses(self, index: int) -> list[tuple[int, int, int]]:
        """The (link, source, unit) of each edge that stands for a weight."""
        found = []
        for link, indices in enumerate(self.indices):
            if indices[0, 0] <= index <= indices[-1, -1]:
                source, unit = np.argwhere(indices == index)[0]
                found.append((link, int(source), int(unit)))
        return found

    def locate(self, index: int) -> tuple[int, int, int] | None:
        """The first of a weight's `uses`, where its number is shown."""
        return next(iter(self.uses(index)), None)

    def cell(self, link: int, source: int, unit: int) -> QRectF:
        """A weight's cell in its link's heat map."""
        box = self.heat_maps[link]
        sources, units = self.indices[link].shape
        width, height = box.width() / units, box.height() / sources
        return QRectF(box.left() + unit * width, box.top() + source * height, width, height)

    def anchor(self, index: int) -> QPointF | None:
        """Where a weight or a bias is."""
        if found := self.locate(index):
            return (
                self.cell(*found).center() if found[0] in self.heat_maps else self.point_on_edge(*found, 0.5)
            )
        for stack, first in zip(self.stacks, self._first_biases, strict=True):
            if first is not None and first <= index < first + stack.count:
                return stack.bias_boxes[index - first].center()
        return None

    def hit(self, point: QPointF) -> Hit | None:
        if self.picture and self.picture.contains(point):
            _, rows, columns = self._picture_shape
            inside, pixel = point - self.picture.topLeft(), self.pixel_box(0)
            row = min(rows - 1, int(inside.y() / pixel.height()))
            return Hit(unit=(0, row * columns + min(columns - 1, int(inside.x() / pixel.width()))))
        for column, (stack, first) in enumerate(zip(self.stacks, self._first_biases, strict=True)):
            unit = int((point.y() - stack.y(0)) / stack.pitch + 0.5)
            if 0 <= unit < stack.count:
                if stack.boxes[unit].contains(point):
                    return Hit(unit=(column, unit))
                if first is not None and stack.bias_boxes[unit].adjusted(-2, -2, 2, 2).contains(point):
                    return Hit(parameter=first + unit)
        for link, indices in enumerate(self.indices):
            box = self.heat_maps.get(link)
            if box is None:
                if found := self._edge_at(link, point):
                    return Hit(parameter=int(indices[found]))
            elif box.contains(point):
                sources, units = indices.shape
                source = min(sources - 1, int(sources * ((point.y() - box.top()) / box.height())))
                unit = min(units - 1, int(units * ((point.x() - box.left()) / box.width())))
                return Hit(parameter=int(indices[source, unit]))
        return None

    def _edge_at(self, link: int, point: QPointF) -> tuple[int, int] | None:
        """The (source, unit) of the link's nearest edge, if it is within five pixels."""
        start, end = self.ends(link, 0, 0)
        if not start.x() < point.x() < end.x():
            return None
        sources, targets = self._unit_ys(link)
        width = end.x() - start.x()
        drop = targets - sources[:, None]
        # Each edge's vertical distance from the point, corrected for its slope there.
        here, next_pixel = np.interp((point.x() - start.x() + np.array([0, 1])) / width, *self._sampled_curve)
        away = np.abs(sources[:, None] + drop * here - point.y()) / np.hypot(1, drop * (next_pixel - here))
        source, unit = np.unravel_index(away.argmin(), away.shape)
        return (int(source), int(unit)) if away.min() <= 5 else None
