"""A network's outputs as labelled bars."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from simulator.base.wording import number
from widgets.controls.theme import theme
from widgets.features.network.tensors.cells import Cells, fixed_point
from widgets.features.network.tensors.parts import LINE, RIGHT, DiagramPart, Pick, Text, text_width

LEAST_PITCH, MOST_PITCH = 14, 32  # from one bar to the next
_GAP = 6
_LEAST_BAR = 20


@dataclass(frozen=True, eq=False)
class OutputBars(DiagramPart):
    """A name, a bar and a number for each of a vector of cells. Of too many, it shows the largest."""

    box: QRectF
    cells: Cells  # (outputs,); a scale that goes below 0 puts 0 in the middle of the bars
    names: Sequence[str]
    target: int | None = None  # the right one, which is always shown and has a mark
    focus: int | None = None  # another that is always shown
    marks_largest: bool = True  # in bold, where the cells are rival answers

    @cached_property
    def rows(self) -> dict[int, QRectF]:
        """The box of each output that is shown, by its place in `cells`."""
        count, height = len(self.cells.values), self.box.height()
        shown = list(range(count))
        if count * theme.px(LEAST_PITCH) > height:
            height -= theme.px(LINE)
            sizes = np.where(self.cells.known, np.abs(self.cells.values), 0.0)
            sizes[[each for each in (self.target, self.focus) if each is not None]] = np.inf
            most = max(1, int(height // theme.px(LEAST_PITCH)))
            shown = sorted(np.argsort(-sizes, kind="stable")[:most].tolist())
        pitch = min(theme.px(MOST_PITCH), height / len(shown))
        top = self.box.top() + (height - pitch * len(shown)) / 2
        return {
            output: QRectF(self.box.left(), top + place * pitch, self.box.width(), pitch)
            for place, output in enumerate(shown)
        }

    def pick_at(self, point: QPointF) -> Pick | None:
        found = (output for output, box in self.rows.items() if box.contains(point))
        return next((self.cells.pick(int(self.cells.indices[output])) for output in found), None)

    def box_of(self, pick: Pick) -> QRectF | None:
        index = self.cells.index_of(pick)
        return next((box for output, box in self.rows.items() if self.cells.indices[output] == index), None)

    @cached_property
    def _numbers(self) -> dict[int, str]:
        write = fixed_point if self.cells.scale.high >= 0.5 else number  # a long bar must not read 0.00
        return {each: write(self.cells.values[each]) for each in self.rows if self.cells.known[each]}

    @cached_property
    def _widths(self) -> tuple[float, float]:
        """Of the names, and of the numbers."""
        numbers = max(text_width(each, bold=True) for each in ("0.00", *self._numbers.values())) + 1
        names = max(text_width(self.names[each], bold=True) for each in self.rows) + 1
        return min(names, self.box.width() - numbers - theme.px(3 * _GAP + _LEAST_BAR)), numbers

    def label(self, output: int, bold: bool = False) -> Text:
        """An output's name, or as much of its beginning as there is room for."""
        row, name = self.rows[output], self.names[output]
        box = QRectF(row.left() + theme.px(_GAP), row.top(), self._widths[0], row.height())
        if text_width(name, bold=bold) <= box.width():
            return Text(box, name, "ink", bold=bold, align=RIGHT)
        beginnings = (f"{name[:length]}…" for length in range(min(len(name) - 1, 16), 1, -1))
        others = [self.names[each] for each in self.rows if each != output]
        distinct = (each for each in beginnings if not any(other.startswith(each[:-1]) for other in others))
        return Text(box, (name, *distinct, f"#{output + 1}"), "ink", bold=bold, align=RIGHT)

    def paint(self, painter: QPainter) -> None:
        cells, gap, numbers = self.cells, theme.px(_GAP), self._numbers
        name_width, number_width = self._widths
        is_output = cells.symbol != "δ" and cells.known.all() and len(cells.values) > 1
        largest = int(cells.values.argmax()) if is_output and self.marks_largest else None
        for output, row in self.rows.items():
            bold = output == largest
            self.label(output, bold).paint(painter)
            Text(row, numbers.get(output, ""), "ink" if bold else "muted", bold=bold, align=RIGHT).paint(
                painter
            )
            margin = (row.height() - min(theme.px(13), row.height() - 4)) / 2
            self._paint_bar(
                painter, row.adjusted(name_width + 2 * gap, margin, -number_width - gap, -margin), output
            )
            if output == self.target:
                painter.setBrush(QColor(theme.colours.good))
                painter.drawEllipse(QPointF(row.left() + 2, row.center().y()), 2.5, 2.5)
        if len(self.rows) < len(cells.values):
            note = QRectF(
                self.box.left(), self.box.bottom() - theme.px(LINE), self.box.width(), theme.px(LINE)
            )
            share = f"{len(self.rows)} of {len(cells.values):,}"
            Text(note, (f"the largest {share}", share), size="tiny").paint(painter)

    def _paint_bar(self, painter: QPainter, track: QRectF, output: int) -> None:
        scale, value = self.cells.scale, self.cells.values[output]
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(theme.colours.well))
        painter.drawRoundedRect(track, 3, 3)
        if self.cells.known[output] and np.isfinite(value):
            start, end = np.interp(
                sorted((0.0, value)), (scale.low, scale.high), (track.left(), track.right())
            )
            painter.setBrush(QColor(theme.colours.orange if value < 0 else theme.colours.blue))
            painter.drawRoundedRect(QRectF(start, track.top(), max(1.0, end - start), track.height()), 3, 3)
