"""A layer's heading, with the − and + that change its width."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter

from simulator.base.wording import counted
from simulator.layers.layer import Layer
from simulator.run import Run
from widgets.controls.theme import theme
from widgets.features.network.tensors.parts import CENTRE, LINE, ButtonPlace, DiagramPart, Text, text_width

BUTTON_SIDE = 16


@dataclass(frozen=True, eq=False)
class LayerHeading(DiagramPart):
    """A title and further lines from the top of a box, each with its wordings from the longest down.

    A hidden `layer` gets − and + around the second line, and a click on the heading opens its menu.
    """

    box: QRectF
    lines: Sequence[str | Sequence[str]]
    layer: Layer | None = None
    align: Qt.AlignmentFlag = CENTRE  # or LEFT
    most_lines: int | None = None  # the rest are only in its tip
    number: str = ""  # before the title, such as "2. "

    @property
    def is_editable(self) -> bool:
        return self.layer is not None and not self.layer.is_output

    @property
    def _has_buttons(self) -> bool:
        resizable = self.layer and self.is_editable and self.layer.settings.width_key
        return bool(resizable) and len(self.lines) > 1 and self.box.width() >= theme.px(3.5 * BUTTON_SIDE)

    @cached_property
    def texts(self) -> list[Text]:
        texts = []
        line = theme.px(LINE)
        for place, wordings in enumerate(self.lines[: self.most_lines]):
            box = QRectF(self.box.left(), self.box.top() + place * line, self.box.width(), line)
            if place == 1 and self._has_buttons:
                box.adjust(theme.px(BUTTON_SIDE + 3), 0, -theme.px(BUTTON_SIDE + 3), 0)
            if place == 0 and self.number:
                wordings = self.number + (wordings if isinstance(wordings, str) else wordings[0])
            colour = "muted" if place else "ink"
            texts.append(Text(box, wordings, colour, "tiny" if place else "small", align=self.align))
        return texts

    def paint(self, painter: QPainter) -> None:
        for text in self.texts:
            text.paint(painter)

    def tip_at(self, point: QPointF) -> str:
        if not self.box.contains(point):
            return ""
        lines = [each if isinstance(each, str) else each[0] for each in self.lines if each]
        if self.layer:
            parameters = self.layer.parameters.stop - self.layer.parameters.start
            lines[0] = f"{self.layer.name}: {lines[0]}"
            if not any("parameter" in each for each in lines):
                lines.append(counted(parameters, "parameter"))
        return "\n".join([*lines, "Click to change, add or remove a layer."] if self.is_editable else lines)

    def buttons(self) -> list[ButtonPlace]:
        if not (self.layer and self._has_buttons):
            return []
        between, side = self.texts[1], theme.px(BUTTON_SIDE)
        width = text_width(between.shown, between.size)
        left = between.box.center().x() - width / 2 if self.align == CENTRE else between.box.left()
        boxes = (QRectF(x, between.box.top(), side, side) for x in (left - side - 3, left + width + 3))
        name, index = self.layer.name, self.layer.index
        return [
            ButtonPlace(next(boxes), "−", f"Make {name} narrower", partial(Run.remove_unit, layer=index)),
            ButtonPlace(next(boxes), "+", f"Make {name} wider", partial(Run.add_unit, layer=index)),
        ]
