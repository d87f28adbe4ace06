"""An axis with few, round ticks."""

import html
import math
import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QRectF, QTimer
from PySide6.QtGui import QFontMetrics, QPainter
from PySide6.QtWidgets import QGraphicsItem

from simulator.base.round_numbers import round_up
from simulator.base.wording import short_number
from widgets.controls import plain_tip
from widgets.controls.theme import theme
from widgets.controls.wrapping import first_that_fits

# Patterns and their replacements, which shorten a title one after another until it fits.
_SHORTER = {
    "principal component": "PC",
    r"\(standardized\)": "(scaled)",
    r" \(scaled\)": "",
    "path's principal ": "",
    " of its variance": "",
    "cross-entropy|(half |mean )*squared error": "loss",
    r" \([^()]*\)$|, .*": "",
    "^(training|validation|held-out) ": "",
}


def _wordings(title: str) -> list[str]:
    """A title, and then ever shorter forms of it."""
    wordings = [title]
    for long, short in _SHORTER.items():
        wordings.append(re.sub(long, short, wordings[-1]))
    return wordings


def _multiples(spacing: float, low: float, high: float) -> list[float]:
    """The multiples of `spacing` from `low` to `high`."""
    first, last = math.ceil(low / spacing - 1e-9), math.floor(high / spacing + 1e-9)
    return [place * spacing for place in range(first, last + 1)]


class Axis(pg.AxisItem):
    """A plot's axis, with few and round ticks, and a title that is shortened, or left out, to fit.

    With `logarithmic`, the plot's coordinates are log₁₀ of the values that the ticks show.
    """

    logarithmic = False
    whole = False  # ticks only at whole numbers
    percent = False
    fixed_ticks: Sequence[float] = ()  # in place of round ones
    _bare = False  # it has its grid, but another plot shows its numbers and title
    _partner: "Axis | None" = None  # the upright axis of a plot that must line up with this one's
    _title = ""
    _digits = 5  # that the ticks have room for

    def __init__(self, orientation: str, box: pg.ViewBox) -> None:
        super().__init__(orientation)
        self.enableAutoSIPrefix(False)
        self.linkToView(box)
        self.setFlag(QGraphicsItem.GraphicsItemFlag.ItemHasNoContents)  # the plot has it in its background

    def update(self, *_: Any) -> None:
        """Have the plot painted again. pyqtgraph calls this when the ticks change."""
        if plot := self.getViewWidget():
            plot.viewport().update()

    def paint_in_place(self, painter: QPainter) -> None:
        """Paint the line, the numbers and the grid, with a painter of the whole scene."""
        painter.save()
        painter.translate(self.scenePos())
        self.paint(painter, None, None)
        painter.restore()

    def setTicks(self, ticks: Any) -> None:
        if ticks != self._tickLevels:  # pyqtgraph would draw the same ones again
            super().setTicks(ticks)

    def set_logarithmic(self, logarithmic: bool) -> None:
        if logarithmic != self.logarithmic:
            self.logarithmic = logarithmic
            self.picture = None  # pyqtgraph's cached drawing of the ticks
            self.update()

    def set_bare(self, bare: bool) -> None:
        """Hide or show a level axis's numbers and title."""
        if bare != self._bare:
            self._bare = bare
            self.restyle(self._title)

    def align_with(self, other: "Axis") -> None:
        """Keep two upright axes equally wide from now on."""
        self._partner = other
        other._partner = self

    def tickValues(self, low: float, high: float, pixels: float) -> list[tuple[float, list[float]]]:
        if self.fixed_ticks:
            return [(1.0, list(self.fixed_ticks))]
        low, high = sorted((low, high))
        pixels_per_tick = theme.px(48 if self.orientation == "bottom" else 24)
        room = max(3.0 if pixels > 120 else 2.0, pixels / pixels_per_tick)  # in ticks
        spacing = round_up((high - low) / room)
        if self.logarithmic and high - low < 0.5:  # too narrow to hold two round multiples of a decade
            spacing = round_up((10**high - 10**low) / room)
            return [(1.0, [math.log10(at) for at in _multiples(spacing, 10**low, 10**high)])]
        if self.logarithmic and high - low < room:
            decades = range(math.floor(low), math.ceil(high) + 1)
            for steps in ((1, 1.5, 2, 3, 4, 5, 7), (1, 2, 3, 5), (1, 2, 5), (1, 3), (1,)):
                places = (decade + math.log10(step) for decade in decades for step in steps)
                ticks = [at for at in places if low <= at <= high]
                if all((b - a) / (high - low) * room > 0.65 for a, b in pairwise(ticks)):
                    return [(1.0, ticks)]
        if len(_multiples(spacing, low, high)) < 2:  # one number is no scale
            spacing = round_up(spacing / 2.5)
        if self.logarithmic or self.whole:
            spacing = max(1.0, spacing)
        return [(spacing, _multiples(spacing, low, high))]

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        texts = [self._text(10**value if self.logarithmic else value) for value in values]
        digits = max([5, *map(len, texts)])
        if self.orientation == "left" and digits != self._digits:
            self._digits = digits
            QTimer.singleShot(0, self, self._fit)  # this is called while painting
        return texts

    def generateDrawSpecs(self, painter: QPainter) -> Any:
        """What pyqtgraph will draw, less each number that would run into the one before it."""
        specs = super().generateDrawSpecs(painter)
        if specs is None:
            return None
        line, ticks, numbers = specs
        kept: list[tuple[QRectF, Any, str]] = []
        for number in numbers:
            box = number[0]
            if not kept or not kept[-1][0].intersects(
                box.adjusted(-1, box.height() / 4, 1, -box.height() / 4)
            ):
                kept.append(number)
        return line, ticks, kept

    def _text(self, value: float) -> str:
        if self.percent:
            return f"{100 * value:.4g}%"
        if 1e4 <= abs(value) < 1e9:
            return short_number(value / 1e6) + "M" if abs(value) >= 1e6 else short_number(value / 1e3) + "k"
        return short_number(value, digits=6)

    def restyle(self, title: str) -> None:
        """Take the theme's colours and fonts, and a title."""
        colours = theme.colours
        self.setPen(pg.mkPen(colours.line))
        self.setTextPen(pg.mkPen(colours.muted))
        self.setStyle(
            tickFont=theme.font("tiny"),
            tickLength=0,
            tickTextOffset=3,
            tickAlpha=170,
            hideOverlappingLabels=False,
            showValues=not self._bare,
        )
        self.label.setFont(theme.font("small"))
        self.label.document().setDocumentMargin(0)
        self._title = title
        self.setLabel(html.escape(title), color=colours.muted)
        self.showLabel(bool(title) and not self._bare)
        self.setZValue(-1000)  # its title goes under the data
        self._fit()
        self.resizeEvent()  # the title is whole again, even if the size is the same

    def _fit(self) -> None:
        if self.orientation == "bottom":
            height = 33 if self._title else 18
            self.setHeight(theme.px(6 if self._bare else height))
            return
        aligned = [self, self._partner] if self._partner else [self]
        digits = max(axis._digits for axis in aligned)
        title_width = 16 if self._title else 0
        for axis in aligned:
            axis.setWidth(theme.px(2 + 7 * digits + title_width))

    def resizeEvent(self, event: Any = None) -> None:
        """Shorten the title to fit, and keep it inside the axis, where pyqtgraph nudges it past the edge."""
        if self.label is not None and self._title:
            metrics = QFontMetrics(theme.font("small"))
            room = self.height() if self.orientation == "left" else self.width()
            title = first_that_fits(metrics, room, *_wordings(self._title))
            self.setToolTip("" if title == self._title else plain_tip(self._title))
            self.labelText = html.escape(title)
            self.label.setHtml(self.labelString())
        super().resizeEvent(event)
        self.update()
        if self.label is not None and self.orientation == "left":
            self.label.setX(0)
        elif self.label is not None:
            self.label.setY(self.height() - self.label.boundingRect().height())
