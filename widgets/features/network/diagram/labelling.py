"""Painting all the text among the units. Labels give way to more important ones, and none is ever cut."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from simulator.base.wording import number
from widgets.controls.theme import theme
from widgets.features.network.diagram.exercise_layout import ExerciseLayout
from widgets.features.network.diagram.label_space import LabelSpace, moved_inside
from widgets.features.network.diagram.layout import LINE_HEIGHT, READING_WIDTH, DiagramLayout
from widgets.features.network.diagram.scene import Scene
from widgets.features.network.diagram.unit_labels import known, paint_labels, reading_text, unit_labels
from widgets.features.network.diagram.units import paint_tile

_SYMBOLS = {"weights": "{}", "gradients": "∂L/∂{}", "change": "Δ{}", "update": "Δ{}"}


class Labelling:
    """The labels of one painting of a scene, within the `frame` that is in view."""

    def __init__(self, painter: QPainter, scene: Scene, layout: DiagramLayout, frame: QRectF) -> None:
        self._painter = painter
        self._scene = scene
        self._layout = layout
        self._frame = frame
        self._space = LabelSpace(frame.adjusted(-1, -2, 1, 2))
        self._in_view = [stack.units_within(frame) for stack in layout.stacks]

    def paint(self, selected_unit: tuple[int, int] | None, tagged: int | None) -> None:
        """By importance: close-ups, the `tagged` parameter's value, units' labels, edges' numbers."""
        scene, layout = self._scene, self._layout
        labels = [
            label
            for index, units in enumerate(self._in_view)
            for label in unit_labels(scene, layout, index, units)
        ]
        if isinstance(layout, ExerciseLayout):  # every parameter has its box
            for box in layout.boxes:
                self._space.take(box.adjusted(1, 1, -1, -1))
            paint_labels(self._painter, [each for each in labels if self._space.claim(each.box)])
            return
        if selected_unit:
            self._paint_close_up(*selected_unit)
        for index, column in enumerate(scene.columns):
            is_alone = layout.stacks[index].strip and len(column.current) == 1
            if is_alone and not (selected_unit and selected_unit[0] == index):
                self._paint_close_up(index, column.current[0])
        if tagged is not None:
            self._paint_value(tagged, [each.box for each in labels])
        paint_labels(self._painter, [each for each in labels if self._space.claim(each.box)])
        self._paint_edge_numbers(tagged)

    def _unit_boxes(self) -> list[QRectF]:
        return [
            stack.boxes[unit]
            for stack, units in zip(self._layout.stacks, self._in_view, strict=True)
            if not stack.strip
            for unit in units
        ]

    def _paint_close_up(self, index: int, unit: int) -> None:
        """A unit that has no room for its numbers, drawn beside itself at full size with them."""
        painter, column, stack = self._painter, self._scene.columns[index], self._layout.stacks[index]
        left, right = self._layout.reading_span(index)
        has_room = stack.lines and right - left >= theme.px(READING_WIDTH)
        if has_room or not (index or stack.strip):
            return
        advance = painter.fontMetrics().horizontalAdvance
        lines = [f"unit {unit + 1}", *(reading_text(each, unit) for each in known(column, unit))]
        if column.names and advance(column.names[unit]) < self._frame.width() / 2:
            lines[0] = column.names[unit]
        line = theme.px(LINE_HEIGHT)
        height = len(lines) * line + 12
        side = (
            theme.px(48) if column.tiles is not None and height + theme.px(48) < self._frame.height() else 0
        )
        box = QRectF(0, 0, max(side, *map(advance, lines)) + 12, side + height)
        box.moveCenter(QPointF(stack.x + stack.size + box.width() / 2, stack.y(unit)))
        if box.right() > self._frame.right():
            box.moveRight(stack.x - stack.size)
        box = moved_inside(box, self._frame)
        if not self._space.claim(box):
            return
        self._paint_card(box, theme.colours.violet)
        if side and column.tiles is not None:
            tile = QRectF(box.center().x() - side / 2, box.top() + 5, side, side)
            paint_tile(painter, tile, column.tiles, unit)
        for count, text in enumerate(lines, 1):
            painter.drawText(QPointF(box.left() + 6, box.top() + side + 5 + count * line), text)

    def _paint_value(self, index: int, labels: list[QRectF]) -> None:
        """Tag a weight or a bias with its value, where that displaces the fewest labels and hides no unit."""
        layout = self._layout
        anchor = layout.anchor(index)
        if anchor is None or not self._frame.contains(anchor):
            return
        edge = layout.locate(index)
        symbol = _SYMBOLS[self._scene.quantity].format("w" if edge else "b")
        text = f"{symbol} = {number(self._scene.shown[index], 4, signed=True)}"
        above = QPointF(0, -theme.px(18))
        centres = [anchor + above, anchor - above]
        if edge is None:
            aside = anchor - QPointF(self._tag_box(anchor, text).width() / 2 + theme.px(8), 0)
            centres = [aside + above / 2, aside, aside + above, *centres]
        elif edge[0] not in layout.heat_maps:
            centres += [layout.point_on_edge(*edge, share) for share in (0.5, 0.4, 0.6, 0.3, 0.7)]
        boxes = [moved_inside(self._tag_box(centre, text), self._frame) for centre in centres]
        obstacles = labels + self._unit_boxes()
        for box in sorted(boxes, key=lambda box: sum(map(box.intersects, obstacles))):
            if self._space.claim(box):
                self._paint_tag(box, text, theme.colours.violet)
                return

    def _paint_edge_numbers(self, tagged: int | None) -> None:
        """Label edges with their numbers, each at the first free position along it."""
        scene, layout = self._scene, self._layout
        if not len(scene.labelled):
            return
        for box in self._unit_boxes():
            self._space.take(box)
        for index in scene.labelled.tolist():
            edge = layout.locate(index)
            if index == tagged or edge is None or edge[0] in layout.heat_maps:
                continue
            value = scene.shown[index]
            text = number(value, 3 if scene.quantity == "weights" else 4, signed=True)
            for share in layout.label_positions(*edge):
                box = self._tag_box(layout.point_on_edge(*edge, share), text)
                if self._space.claim(box):
                    self._paint_tag(
                        box, text, scene.scale.colour(np.sign(value) * scene.scale.high / 2).name()
                    )
                    break

    def _tag_box(self, centre: QPointF, text: str) -> QRectF:
        box = QRectF(0, 0, self._painter.fontMetrics().horizontalAdvance(text) + 8, theme.px(16))
        box.moveCenter(centre)
        return box

    def _paint_tag(self, box: QRectF, text: str, border: str) -> None:
        self._paint_card(box, border)
        self._painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)

    def _paint_card(self, box: QRectF, border: str) -> None:
        """Paint an outlined background, and leave the pen ready to write on it."""
        painter = self._painter
        painter.setPen(QPen(QColor(border), 1.2))
        painter.setBrush(QColor(theme.colours.card))
        painter.drawRoundedRect(box, 4, 4)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.setPen(theme.colours.ink)
