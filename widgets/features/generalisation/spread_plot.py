"""Every run of a sweep as a dot, with each value's median and quartiles."""

import math
from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from simulator.analysis.generalisation.sweeps import Summary, Sweep
from simulator.analysis.variants import title_of, value_text
from simulator.base.arrays import Floats
from simulator.base.geometry import Bounds, padded
from widgets.controls import column
from widgets.controls.theme import theme
from widgets.plots.legend import Key, Legend
from widgets.plots.plot import Plot, pen, show_segments
from widgets.plots.points import MOST_SHOWN, brush, show_ring


class SpreadPlot(QWidget):
    """A box plot of a sweep's final scores, in which a click picks a run."""

    picked = Signal(int, int)  # a value, and one of its seeds

    def __init__(self) -> None:
        super().__init__()
        self.plot = Plot("The final loss of every run")
        self.legend = Legend()
        self.plot.setToolTip("Each dot is one seed. Click one to open it in the main view.")
        self._dots = self.plot.dots(z=1)
        self._ring = self.plot.dots(z=3)
        self._boxes = self.plot.line()
        self._medians = self.plot.line(z=2)
        self.places = np.zeros((0, 2))
        self._runs = np.zeros((0, 2), np.int64)  # each dot's value and seed, as indices
        self.plot.clicked.connect(self._click)
        self.setLayout(column(self.legend, self.plot, spacing=0))

    def show_runs(self, sweep: Sweep, summaries: Sequence[Summary | None], selected: tuple[int, int]) -> None:
        colours = theme.colours
        count, seeds = sweep.scores.shape
        axis = self.plot.y_axis
        finite = np.argwhere(np.isfinite(sweep.scores))
        self._runs = finite[:: 1 + len(finite) // MOST_SHOWN]
        scores = sweep.scores[tuple(self._runs.T)]
        everything = sweep.scores[tuple(finite.T)]
        axis.set_logarithmic(bool(len(finite) and 0 < 20 * everything.min() < everything.max()))

        def heights(values: Floats) -> Floats:
            return np.log10(values) if axis.logarithmic else values

        # Each value's seeds are spread over half of its column.
        across = self._runs[:, 0] + 0.5 * ((self._runs[:, 1] + 0.5) / seeds - 0.5)
        self.places = np.column_stack([across, heights(scores)])
        colour = colours.faint if sweep.trials[0].rows is None else colours.validation
        size = theme.px(6 if len(finite) < 200 else 4)
        self._dots.setData(pos=self.places, size=size, pen=None, brush=brush(colour))
        show_ring(self._ring, self.places[(self._runs == selected).all(axis=1)])
        view = (
            padded(np.column_stack([everything, heights(everything)])) if len(finite) else Bounds(0, 1, 0, 1)
        )
        self.plot.set_view(Bounds(-0.5, count - 0.5, view.bottom, view.top))

        boxes: list[object] = []
        medians = []
        for index, summary in enumerate(summaries):
            if summary:  # an infinite quartile runs off the top
                low, middle, high = np.fmin(heights(np.array(summary.quartiles)), 2 * view.top - view.bottom)
                left, right = index - 0.32, index + 0.32
                corners = [(left, low), (right, low), (right, high), (left, high)]
                boxes += zip(corners, [*corners[1:], corners[0]], strict=True)
                medians.append(((left, middle), (right, middle)))
        show_segments(self._boxes, np.array(boxes), pen(colours.faint))
        show_segments(self._medians, np.array(medians), pen(colours.ink, 2))

        key, values = next(iter(sweep.grid.items()), ("", []))
        ticks = [(place, value_text(value)) for place, value in enumerate(values)]
        self.plot.x_axis.setTicks([ticks[:: math.ceil(count / 5)]])
        self.plot.set_titles(title_of(key) if key else f"{seeds:,} seeds, in order", sweep.measure)
        keys = [
            Key("one seed", colour, "o"),
            Key("median", colours.ink),
            Key("middle half", colours.faint, "s", True),
        ]
        if len(self._runs) < len(finite):
            keys.append(Key("a sample"))
        self.legend.show_keys(keys)

    def _click(self, x: float, y: float) -> None:
        if (near := self.plot.nearest(self.places, x, y)) is not None:
            self.picked.emit(*self._runs[near].tolist())
