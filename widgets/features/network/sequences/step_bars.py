"""A bar for each step: the size of its error, or its share of a gradient."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from simulator.base.arrays import Floats
from simulator.base.wording import short_number
from widgets.controls.theme import faded, theme
from widgets.features.network.sequences.shown_sequence import StepNumbers
from widgets.features.network.tensors.parts import LINE, DiagramPart, Outline, Pick, Text

LEAST_DECADES = 2  # that a logarithmic scale spans, so that like errors have like bars
_SHORTEST = 0.12  # the share of the height that the smallest error gets
_WIDEST = 26


def heights(numbers: StepNumbers) -> Floats:
    """Each bar's length as a share of the longest: sizes on a logarithmic scale, and shares with a sign."""
    values = np.where(np.isfinite(numbers.values), numbers.values, 0.0)
    if not values.any():
        return values
    if not numbers.are_sizes:
        return np.asarray(values / np.abs(values).max())
    logarithms = np.log10(np.where(values > 0, values, values.max()))
    below = (logarithms.max() - logarithms) / max(LEAST_DECADES, np.ptp(logarithms))
    return np.where(values > 0, 1 - (1 - _SHORTEST) * below, 0.0)


def _paint_bars(
    painter: QPainter, box: QRectF, numbers: StepNumbers, spans: Mapping[int, QRectF], current: int | None
) -> None:
    """Paint the bars of some steps, each as wide as its span, on one scale.

    That of sizes suits every step. That of shares suits these steps, whose shares may be the least by far.
    """
    if not numbers.are_sizes:
        in_view = np.isin(np.arange(len(numbers.values)), list(spans))
        numbers = replace(numbers, values=np.where(in_view, numbers.values, 0.0))
    lengths = heights(numbers)
    top, bottom = max(0.0, lengths.max()), min(0.0, lengths.min())
    unit = box.height() / (top - bottom or 1)
    zero = box.bottom() + bottom * unit
    colours = theme.colours
    if not numbers.are_sizes and numbers.known.any():
        painter.fillRect(QRectF(box.left(), zero - 0.5, box.width(), 1), QColor(colours.line))
    painter.setPen(Qt.PenStyle.NoPen)
    for step, span in spans.items():
        if numbers.known[step]:
            if numbers.are_sizes:
                painter.setBrush(faded(colours.violet, 1.0 if step == current else 0.45))
            else:
                painter.setBrush(QColor(colours.orange if lengths[step] < 0 else colours.blue))
            bar = QRectF(span.left(), zero, span.width(), -lengths[step] * unit).normalized()
            if span.width() > 6:
                painter.drawRoundedRect(bar, 2, 2)
            else:
                painter.fillRect(bar, painter.brush())


@dataclass(frozen=True, eq=False)
class StepBars(DiagramPart):
    """The bars of the steps in view, with their numbers underneath."""

    box: QRectF
    numbers: StepNumbers
    centres: Mapping[int, float]  # of each step in view
    pitch: float  # from one to the next
    current: int | None = None

    def _column(self, step: int, width: float) -> QRectF:
        return QRectF(self.centres[step] - width / 2, self.box.top(), width, self.box.height())

    def paint(self, painter: QPainter) -> None:
        line = theme.px(LINE)
        spans = {step: self._column(step, min(theme.px(_WIDEST), 0.6 * self.pitch)) for step in self.centres}
        _paint_bars(painter, self.box.adjusted(0, 0, 0, -line), self.numbers, spans, self.current)
        for step in self.centres:
            if self.numbers.known[step]:
                box = self._column(step, self.pitch - 3).adjusted(0, self.box.height() - line, 0, 0)
                wordings = [short_number(self.numbers.values[step], digits=digits) for digits in (2, 1)]
                Text(box, wordings, size="tiny").paint(painter)

    def tip_at(self, point: QPointF) -> str:
        what = "size of the error" if self.numbers.are_sizes else "share of the gradient"
        for step in self.centres:
            if self.numbers.known[step] and self._column(step, self.pitch).contains(point):
                return f"Step {step + 1}\n{what} = {self.numbers.values[step]:.12g}"
        return ""


@dataclass(frozen=True, eq=False)
class StepOverview(DiagramPart):
    """Every step of a long sequence as a thin bar, with a frame round those in view. A click goes to one."""

    box: QRectF
    numbers: StepNumbers | None
    length: int
    in_view: range
    pick_of: Callable[[int], Pick]
    current: int | None = None

    def _span(self, step: int, count: float = 1) -> QRectF:
        pitch = self.box.width() / self.length
        return QRectF(self.box.left() + step * pitch, self.box.top(), count * pitch, self.box.height())

    def paint(self, painter: QPainter) -> None:
        painter.fillRect(self.box, QColor(theme.colours.well))
        if self.numbers:
            share = 0.75 if self._span(0).width() > 3 else 1
            spans = {step: self._span(step, share) for step in range(self.length)}
            _paint_bars(painter, self.box, self.numbers, spans, self.current)
        Outline(self._span(self.in_view.start, len(self.in_view)), 1, colour="muted").paint(painter)

    def pick_at(self, point: QPointF) -> Pick | None:
        if not self.box.contains(point):
            return None
        step = int((point.x() - self.box.left()) * self.length / self.box.width())
        return self.pick_of(min(step, self.length - 1))
