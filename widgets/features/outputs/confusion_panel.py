"""The confusion matrix: predicted classes against the true ones."""

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from simulator.base.arrays import Integers
from simulator.base.round_numbers import reach
from simulator.data.split import PartName
from simulator.model import evaluation
from simulator.model.model import Model
from simulator.model.shown_output import shown_output
from simulator.settings.display_names import PART_NAMES
from widgets.controls import Caption, Choice, column, row
from widgets.controls.shading import ColourBar, Scale, ink_on
from widgets.controls.theme import theme
from widgets.panel import Panel
from widgets.plots.output_chooser import OutputChooser
from widgets.session.session import Session
from widgets.session.view_state import ViewState


class ConfusionMatrix(QWidget):
    """Paints a grid of counts, with a row for each true class and a column for each predicted one."""

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Confusion matrix")
        self.counts: Integers = np.zeros((0, 0), np.int64)
        self.names: tuple[str, ...] = ()
        self.scale = Scale.rising(0, 1)

    def show_counts(self, counts: Integers, names: tuple[str, ...], scale: Scale) -> None:
        self.counts = counts
        self.names = names
        self.scale = scale
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.names:
            return
        with QPainter(self) as painter:
            painter.setFont(theme.font("tiny"))
            metrics = painter.fontMetrics()
            line = theme.px(16)  # the height of a line of text
            size = len(self.names)
            left = line + 8 + min(theme.px(72), max(map(metrics.horizontalAdvance, self.names)))
            grid = QRectF(left, 2, self.width() - left - 6, self.height() - 2 * line - 2)
            width, height = grid.width() / size, grid.height() / size
            painter.drawImage(grid, self.scale.image(self.counts.astype(np.float64)))
            painter.setPen(theme.colours.muted)
            centre = Qt.AlignmentFlag.AlignCenter
            right = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
            stride = 1 + int(theme.px(10) // max(1, height))  # low cells have no room for every name
            for i in range(0, size, stride):
                beside = QRectF(line, grid.top() + (i + 0.5) * height - line / 2, left - line - 5, line)
                below = QRectF(left + i * width, grid.bottom(), width, line)
                for box, align in ((beside, right), (below, centre)):
                    painter.drawText(
                        box,
                        align,
                        metrics.elidedText(self.names[i], Qt.TextElideMode.ElideRight, int(box.width()) + 1),
                    )
            painter.drawText(
                QRectF(left, grid.bottom() + line, grid.width(), line), centre, "predicted class"
            )
            painter.rotate(-90)
            painter.drawText(QRectF(-grid.bottom(), 0, grid.height(), line), centre, "true class")
            painter.rotate(90)
            painter.setFont(theme.font("title" if height > 40 else "tiny"))
            if height < theme.px(9):  # too low for a number
                return
            for (i, j), count in np.ndenumerate(self.counts):
                if count or size <= 5:
                    painter.setPen(ink_on(self.scale.colour(float(count))))
                    cell = QRectF(left + j * width, grid.top() + (i + 0.5) * height - line, width, 2 * line)
                    painter.drawText(cell, centre, str(count))


class ConfusionPanel(Panel):
    """The confusion matrix of one part of the data, which the user chooses."""

    name = "confusion"
    title = "Confusion"
    area = "top_right"
    interval = 0.05

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._wanted: PartName = "held_out"
        self.part = Choice("Which rows to count", on_choice=self._choose, role="quiet")
        self.output = OutputChooser(session)
        self.matrix = ConfusionMatrix()
        self.colour_bar = ColourBar()
        self.summary = Caption(align=Qt.AlignmentFlag.AlignRight)
        self.setLayout(
            column(row(self.output, self.part, self.summary), row(self.matrix, self.colour_bar), spacing=2)
        )

    @classmethod
    def applies(cls, model: Model) -> bool:
        return super().applies(model) and model.dataset.task == "classification"

    def _choose(self, part: PartName) -> None:
        self._wanted = part
        self.refresh()

    def prepare(self, view_state: ViewState) -> tuple[PartName, Integers]:
        part = self._wanted if self._wanted in view_state.model.parts else "train"
        return part, evaluation.confusion(
            view_state.model,
            view_state.snapshot.values,
            view_state.model.parts[part],
            view_state.selection.output,
        )

    def draw(self, view_state: ViewState, prepared: tuple[PartName, Integers]) -> None:
        part, counts = prepared
        self.part.offer([(f"rows: {PART_NAMES[name]}", name) for name in view_state.model.parts])
        self.part.show_value(part)
        self.output.show_outputs(view_state)
        self.summary.setText(f"{counts.trace():,} of {counts.sum():,} right")
        scale = Scale.rising(0, max(2, reach(counts.sum(axis=1))))
        classes = shown_output(view_state.model, view_state.selection.output).classes
        self.matrix.show_counts(counts, classes, scale)
        self.colour_bar.show_scale(scale, "rows")
