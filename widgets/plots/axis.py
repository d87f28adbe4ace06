"""An axis with few, round ticks."""

import math
from itertools import pairwise
from typing import Any

import pyqtgraph as pg

from simulator.geometry import round_up
from simulator.wording import brief
from widgets.theme import theme


class Axis(pg.AxisItem):
    """With `logarithmic`, the plot's coordinates are log₁₀ of the values that the ticks show."""

    logarithmic = False
    whole = False  # ticks only at whole numbers
    percent = False

    def tickValues(self, low: float, high: float, pixels: float) -> list[tuple[float, list[float]]]:
        low, high = sorted((low, high))
        room = max(2.0, pixels / theme.px(48 if self.orientation == "bottom" else 24))
        spacing = round_up((high - low) / room)
        if self.logarithmic and high - low < room:
            decades = range(math.floor(low), math.ceil(high) + 1)
            for steps in ((1, 1.5, 2, 3, 4, 5, 7), (1, 2, 3, 5), (1, 2, 5), (1, 3), (1,)):
                ticks = [at for d in decades for s in steps if low <= (at := d + math.log10(s)) <= high]
                if all((b - a) / (high - low) * room > 0.65 for a, b in pairwise(ticks)):
                    return [(1.0, ticks)]
        if self.logarithmic or self.whole:
            spacing = max(1.0, spacing)
        first, last = math.ceil(low / spacing - 1e-9), math.floor(high / spacing + 1e-9)
        return [(spacing, [place * spacing for place in range(first, last + 1)])]

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        return [self._text(10**value if self.logarithmic else value) for value in values]

    def _text(self, value: float) -> str:
        if self.percent:
            return f"{100 * value:.4g}%"
        if 1e4 <= abs(value) < 1e9:
            return brief(value / 1e6) + "M" if abs(value) >= 1e6 else brief(value / 1e3) + "k"
        return brief(value)

    def restyle(self, title: str) -> None:
        colours = theme.colours
        self.enableAutoSIPrefix(False)
        self.setPen(pg.mkPen(colours.line))
        self.setTextPen(pg.mkPen(colours.muted))
        self.setStyle(
            tickFont=theme.font("tiny"),
            tickLength=0,
            tickTextOffset=3,
            tickAlpha=170,
            hideOverlappingLabels=False,
        )
        self.label.setFont(theme.font("small"))
        self.label.document().setDocumentMargin(0)
        self.setLabel(title.replace("&", "&amp;").replace("<", "&lt;"), color=colours.muted)
        if self.orientation == "bottom":
            self.setHeight(theme.px(33 if title else 18))
        else:
            self.setWidth(theme.px(52 if title else 36))

    def resizeEvent(self, event: Any = None) -> None:
        """Keep the title inside the axis, where pyqtgraph nudges it past the edge."""
        super().resizeEvent(event)
        if self.label is not None and self.orientation == "left":
            self.label.setX(0)
        elif self.label is not None:
            self.label.setY(self.height() - self.label.boundingRect().height())
