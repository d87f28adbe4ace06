"""One step on a violet card, with its reason and "Nudge it", for a page to embed."""

import math
from dataclasses import dataclass

from PySide6.QtCore import QRectF, QSize, Signal
from PySide6.QtGui import QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from simulator.analysis.inspector.arithmetic import Subject
from simulator.analysis.inspector.explanation import explain
from simulator.analysis.inspector.nudge import Nudge, nudge
from simulator.analysis.inspector.rounding import WrittenStep, write_out
from simulator.training.cursor import Phase
from simulator.training.snapshot import Snapshot
from widgets.controls import Button
from widgets.controls.theme import theme
from widgets.features.inspector.strips import (
    NUDGE_TIP,
    Strip,
    nudge_strip,
    on_violet,
    reason_strip,
    stacked,
    step_strip,
    typeset_ahead,
)

USUAL_WIDTH = 560  # pixels
MARGIN = 7


@dataclass(frozen=True, eq=False)
class PreparedStep:
    """All that a `StepCard` shows."""

    line: WrittenStep
    nudge: Nudge


def prepare_step(snapshot: Snapshot, subject: Subject, slot: int, phase: Phase) -> PreparedStep:
    """The step that best stands for a subject in a phase. Call this off the GUI thread."""
    explanation = explain(snapshot, subject, slot)
    position = explanation.step_for(phase)
    prepared = PreparedStep(
        write_out(explanation.steps[position]), nudge(snapshot.trace, explanation, position)
    )
    typeset_ahead(prepared.line, True, prepared.nudge)
    return prepared


class StepCard(QWidget):
    """Shows one step. Its height follows from its width."""

    resized = Signal()  # it wants another height

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.prepared: PreparedStep | None = None
        self.nudge = Button("Nudge it", self._lay_out_again, role="pill", tip=NUDGE_TIP, checkable=True)
        self.nudge.setParent(self)
        self.setAccessibleName("The current step")
        policy = QSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Preferred)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)

    def show_step(self, prepared: PreparedStep) -> None:
        self.prepared = prepared
        line = prepared.line
        self.setAccessibleDescription(f"{line.step.sentence} {line.working} = {line.result.text}")
        self._lay_out_again()

    def _lay_out_again(self) -> None:
        self.updateGeometry()
        self.update()
        if self.heightForWidth(self.width()) != self.height():
            self.resized.emit()

    def heightForWidth(self, width: int) -> int:
        return math.ceil(self._strip(width).height * theme.scale)

    def sizeHint(self) -> QSize:
        return QSize(theme.px(USUAL_WIDTH), self.heightForWidth(theme.px(USUAL_WIDTH)))

    def _strip(self, width: int) -> Strip:
        return on_violet(self._contents, max(width / theme.scale, USUAL_WIDTH / 2), MARGIN)

    def _contents(self, width: float) -> Strip:
        strips = []
        if prepared := self.prepared:
            strips.append(step_strip(prepared.line, width, theme.colours.card, roomy=False))
            if prepared.line.step.why:
                strips.append(reason_strip(prepared.line.step.why, width))
            if self.nudge.isChecked():
                strips.append(nudge_strip(prepared.nudge, width))
        for_the_button = Strip(self.nudge.sizeHint().height() / theme.scale - 8, lambda painter, area: [])
        return stacked([*strips, for_the_button], gap=8)

    def resizeEvent(self, event: QResizeEvent) -> None:
        size, margin = self.nudge.sizeHint(), theme.px(MARGIN)
        self.nudge.setGeometry(
            self.width() - size.width() - 2 * margin,
            self.height() - size.height() - margin,
            size.width(),
            size.height(),
        )

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.scale(theme.scale, theme.scale)
            area = QRectF(0, 0, self.width() / theme.scale, self.height() / theme.scale)
            self._strip(self.width()).paint(painter, area)
