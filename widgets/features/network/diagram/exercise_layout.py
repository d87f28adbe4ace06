"""A layout with room for a box on every number of an exercise."""

from collections.abc import Iterator
from typing import Self

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QFontMetrics

from widgets.controls.theme import theme
from widgets.features.network.diagram.exercise_scene import box_text
from widgets.features.network.diagram.layout import LINE_HEIGHT, DiagramLayout, UnitStack
from widgets.features.network.diagram.scene import Scene, SceneNumber

BOX_HEIGHT = 21
READINGS_WIDTH = 74
LEAST_UNIT = 22


def box_width(scene: Scene) -> int:
    """The width of every box. It holds a trained weight too, so that nothing moves as the run goes on."""
    texts = ["−0.0000", *(box_text(each.value) for each in scene.numbers)]
    return max(map(QFontMetrics(theme.font()).horizontalAdvance, texts)) + theme.px(9)


class ExerciseLayout(DiagramLayout):
    """Straight edges with a box on each, inputs and targets beside their units, and biases above theirs."""

    @classmethod
    def fitting(cls, scene: Scene, area: QRectF, stepping: bool) -> Self | None:
        """The layout with the most lines of readings that leaves every box a place, if there is one.

        While `stepping`, readings matter more than boxes, so it keeps at least one line.
        """
        if max(link.indices.size for link in scene.links) * theme.px(BOX_HEIGHT) > area.height():
            return None  # packed any closer, it would be unclear which edge a box is on
        # Room is kept for biases if it can be spared, so that turning them on or off moves no box.
        has_biases = any(column.first_bias is not None for column in scene.columns)
        bias_rooms = (True,) if has_biases else (True, False)
        line_counts = (3, 2, 1) if stepping else (3, 2, 1, 0)
        layouts = (cls(scene, area, lines, bias_room) for bias_room in bias_rooms for lines in line_counts)
        return next((each for each in layouts if each.boxes), None)

    def __init__(self, scene: Scene, area: QRectF, lines: int, bias_room: bool) -> None:
        self._bias_room = bias_room
        self._lines = lines
        self._box_width = box_width(scene)
        super().__init__(scene, area)
        self.curved = False
        self.has_notes = False  # there is room for a line under each weight's box
        self.boxes = self._place_boxes(scene)  # in the order of the scene's numbers; empty without the room
        self._by_index = {each.index: box for each, box in zip(scene.numbers, self.boxes, strict=False)}

    def _outer_columns(self, scene: Scene) -> tuple[float, float]:
        margin = self._box_width + theme.px(29 if self._lines > 1 else 20)  # which has smaller units
        return self.area.left() + margin, self.area.right() - margin

    def _stack_units(self, scene: Scene, left: float) -> list[UnitStack]:
        """Each unit has its bias above it, and its readings below."""
        line = theme.px(LINE_HEIGHT)
        above = theme.px(BOX_HEIGHT + 1) if self._bias_room else 0
        pitches = [min(self.area.height() / column.count, theme.px(170)) for column in scene.columns]
        room = min(pitches[1:]) - above - 1
        lines = self._lines
        size = max(1.0, min(theme.px(16 + 8 * max(1, lines)), room - lines * line, pitches[0] - 2))
        stacks = []
        for index, (column, pitch) in enumerate(zip(scene.columns, pitches, strict=True)):
            top = self.area.center().y() - pitch * column.count / 2 + above / 2
            if index == 0:  # they have no readings, and stand level with the others where there is room
                top -= min(lines * line / 2, max(0.0, (pitch - size - above) / 2))
            x = left + index * self.spacing
            stacks.append(UnitStack(x, top, pitch, column.count, size, lines if index else 0, strip=False))
        return stacks

    def _box_at(self, centre: QPointF) -> QRectF:
        height = theme.px(BOX_HEIGHT)
        return QRectF(
            round(centre.x() - self._box_width / 2), round(centre.y() - height / 2), self._box_width, height
        )

    def _above(self, unit: QRectF) -> QRectF:
        return self._box_at(QPointF(unit.center().x(), unit.top() - theme.px(BOX_HEIGHT) / 2 - 1))

    def _beside_unit(self, number: SceneNumber) -> QRectF:
        """The box of an input, a target or a bias."""
        unit = self.stacks[number.column].boxes[number.place.column]
        if number.place.kind == "bias":
            return self._above(unit)
        across = (unit.width() + self._box_width) / 2 + theme.px(7)
        return self._box_at(unit.center() + QPointF(-across if number.place.kind == "input" else across, 0))

    def _place_boxes(self, scene: Scene) -> list[QRectF]:
        if self.stacks[0].size < theme.px(LEAST_UNIT) or self.spacing < self._box_width + theme.px(40):
            return []
        placed = {each: self._beside_unit(each) for each in scene.numbers if each.place.kind != "weight"}
        biases = [self._above(unit) for stack in self.stacks[1:] for unit in stack.boxes if self._bias_room]
        label_width = theme.px(10)  # of a bias's "b"
        taken = [box.adjusted(-label_width, 0, 0, 0) for box in (*placed.values(), *biases)]
        for stack in self.stacks:
            taken += stack.boxes
            taken += [stack.readings_box(unit, theme.px(READINGS_WIDTH)) for unit in range(stack.count)]
        weights = [each for each in scene.numbers if each.place.kind == "weight"]
        for note_height in (theme.px(LINE_HEIGHT), 0):
            links = [
                self._place_link([each for each in weights if each.place.matrix == link], taken, note_height)
                for link in range(len(scene.links))
            ]
            if all(links):
                self.has_notes = note_height > 0
                placed |= {each: box for link in links for each, box in link.items()}
                return [placed[each] for each in scene.numbers]
        return []

    def _place_link(
        self, weights: list[SceneNumber], obstacles: list[QRectF], note_height: int
    ) -> dict[SceneNumber, QRectF]:
        """A box on each edge of one link, clear of all else; or none, if no such places are found."""
        for shares_of in self._orders_to_try(weights):
            taken = list(obstacles)
            placed = {}
            for weight, shares in shares_of.items():
                edge = weight.place.matrix, weight.place.row, weight.place.column
                for share in shares:
                    box = self._box_at(self.point_on_edge(*edge, share))
                    needed = box.adjusted(-1, -0.5, 1, note_height + 0.5)
                    if not any(map(needed.intersects, taken)):
                        placed[weight] = box
                        taken.append(needed)
                        break
            if len(placed) == len(weights):
                return placed
        return {}

    def _orders_to_try(self, weights: list[SceneNumber]) -> Iterator[dict[SceneNumber, list[float]]]:
        """For each weight, shares of the way along its edge: first the clearest, then packed to one side."""
        yield {
            each: self.label_positions(each.place.matrix, each.place.row, each.place.column, clearance=60)
            for each in weights
        }
        shares = np.linspace(0.1, 0.9, 33)
        for preferred in (0.25, 0.75, 0.1, 0.9):
            nearest_first = shares[np.argsort(np.abs(shares - preferred))].tolist()
            yield dict.fromkeys(weights, nearest_first)

    def anchor(self, index: int) -> QPointF | None:
        return self._by_index[index].center() if index in self._by_index else super().anchor(index)
