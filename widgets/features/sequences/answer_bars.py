"""A network's answer for one sequence, as labelled bars."""

import numpy as np
from PySide6.QtCore import QRectF, QSize
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from simulator.analysis.sequences.answering import SequenceAnswer
from simulator.base.round_numbers import reach
from widgets.controls.shading import Scale
from widgets.controls.theme import theme
from widgets.features.network.tensors.bars import OutputBars
from widgets.features.network.tensors.cells import Cells, fixed_point
from widgets.features.network.tensors.parts import LINE, RIGHT, Text

_PITCH = 19  # pixels from one bar to the next


class AnswerBars(QWidget):
    """As many of an answer's first outputs as have room, and a line for the others."""

    def __init__(self) -> None:
        super().__init__()
        self.answer: SequenceAnswer | None = None
        self._are_steps = False
        self.setAccessibleName("The network's outputs")
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def show_answer(self, answer: SequenceAnswer | None, are_steps: bool) -> None:
        """The outputs are those of classes or, if they `are_steps`, of each step's answer."""
        self.answer, self._are_steps = answer, are_steps
        self.update()

    def minimumSizeHint(self) -> QSize:
        return QSize(theme.px(120), theme.px(_PITCH + LINE))

    def paintEvent(self, event: QPaintEvent) -> None:
        if not (self.answer and self.answer.outputs):
            return
        names, values = list(self.answer.outputs), np.array(list(self.answer.outputs.values()))
        pitch, line = theme.px(_PITCH), theme.px(LINE)
        count = len(names) if len(names) * pitch <= self.height() else max(1, (self.height() - line) // pitch)
        shown = values[:count]
        scale = Scale.rising(0, 1) if 0 <= values.min() <= values.max() <= 1 else Scale.signed(reach(values))
        cells = Cells.coloured(shown, np.arange(count), np.ones(count, np.bool_), scale, "ŷ")
        box = QRectF(0, 0, self.width(), count * pitch)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            OutputBars(box, cells, names, marks_largest=not self._are_steps).paint(painter)
            if count < len(names):
                rest = f"{len(names) - count:,} more"
                if self.answer.are_probabilities and not self._are_steps:
                    rest += f", together {fixed_point(values[count:].sum())}"
                Text(QRectF(0, box.bottom(), box.width(), line), rest, size="tiny", align=RIGHT).paint(
                    painter
                )
