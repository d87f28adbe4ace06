"""The confusion matrix: predicted classes against the true ones."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import Qt

from simulator.analysis.scored_rows import ClassifiedRows, RowClassifier
from simulator.base.arrays import Integers
from simulator.base.round_numbers import reach
from simulator.data.split import PartName
from widgets.controls import Caption, column, row
from widgets.controls.shading import ColourBar, Scale
from widgets.controls.stacking import Stacking
from widgets.features.outputs.confusion_matrix import MANY_CLASSES, ConfusionMatrix
from widgets.panel import Panel
from widgets.plots.output_chooser import OutputChooser
from widgets.plots.part_chooser import PartChooser
from widgets.session.session import Session
from widgets.session.view_state import ViewState


class ConfusionPanel(Panel):
    """The confusion matrix of one part of the data, which the user chooses."""

    name = "confusion"
    interval = 0.1

    def __init__(self, session: Session, open_gallery: Callable[[PartName, tuple[int, int]], None]) -> None:
        """`open_gallery` shows the pictures that a cell counts."""
        super().__init__(session)
        self._open_gallery = open_gallery
        self._classifier = RowClassifier()
        self.part = PartChooser("Which rows to count", "held_out", self.refresh)
        self.output = OutputChooser(session)
        self.matrix = ConfusionMatrix()
        self.matrix.picked.connect(self._pick)
        self.colour_bar = ColourBar()
        self.summary = Caption(align=Qt.AlignmentFlag.AlignRight)
        self.setLayout(
            column(
                Stacking(row(self.output, self.part), self.summary, spacing=2),
                row(self.matrix, self.colour_bar),
                spacing=2,
            )
        )

    def _pick(self, true: int, predicted: int) -> None:
        if self.session.view_state and self.session.view_state.model.dataset.image_shape:
            self._open_gallery(self.part.value, (true, predicted))

    def prepare(self, view_state: ViewState) -> tuple[ClassifiedRows, Integers]:
        classified = self._classifier(view_state.snapshot, self.part.wanted, view_state.selection.output)
        return classified, classified.confusion

    def draw(self, view_state: ViewState, prepared: tuple[ClassifiedRows, Integers]) -> None:
        classified, counts = prepared
        dataset = view_state.model.dataset
        self.part.show_part(view_state.model, classified.part)
        self.output.show_outputs(view_state)
        sample = "Sample: " if classified.is_sample else ""
        right = "steps right" if dataset.each_step else "right"
        self.summary.setText(f"{sample}{counts.trace():,} of {counts.sum():,} {right}")
        totals = counts.sum(axis=1, keepdims=True)
        if len(counts) > MANY_CLASSES:
            shades, most, unit = 100 * counts / np.maximum(1, totals), 100.0, "% of true"
        else:
            shades = counts.astype(np.float64)
            most, unit = max(2, reach(totals)), "steps" if dataset.each_step else "rows"
        scale = Scale.rising(0, most)
        self.matrix.show_counts(counts, shades, classified.classes, scale)
        self.matrix.setCursor(
            Qt.CursorShape.PointingHandCursor if dataset.image_shape else Qt.CursorShape.ArrowCursor
        )
        self.colour_bar.show_scale(scale, unit)
