"""How often each competitive unit has won."""

import numpy as np
import pyqtgraph as pg

from simulator.analysis.rules import clusters
from simulator.base.geometry import Bounds
from simulator.base.round_numbers import round_up
from simulator.base.wording import counted
from widgets.controls import column, plain_tip
from widgets.controls.theme import theme
from widgets.panel import Panel
from widgets.plots.legend import Key, Legend
from widgets.plots.plot import Plot, pen
from widgets.plots.points import brush
from widgets.session.session import Session
from widgets.session.view_state import ViewState

_TRIANGLE = "t"  # pyqtgraph's symbol for one that points down
_AXIS_TOPS = (1, 1.5, 2, 3, 4, 6, 8)  # times a power of ten
_MOST_NAMED = 2  # starved units in the legend; more are only counted


class WinsPanel(Panel):
    """A bar chart of each unit's wins, which flags the starved units: those that hardly ever win."""

    name = "wins"
    interval = 0.05

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.plot = Plot("Wins of each unit", "unit", "wins")
        self.legend = Legend()
        self.plot.x_axis.whole = self.plot.y_axis.whole = True
        self.plot.show_grid(x=False, y=True)
        self.bars = self.plot.add(pg.BarGraphItem(x=[], height=[], width=0.7))
        self._equal_share = self.plot.line(z=2)
        self._starved_marks = self.plot.dots(z=3)
        self._wins = np.zeros(0, np.int64)
        self.legend.setToolTip(plain_tip(clusters.STARVED_MEANS))
        self.plot.clicked.connect(lambda x, y: session.select(competitor=self._unit_at(x)))
        self.plot.hovered.connect(self._show_tip)
        self.setLayout(column(self.legend, self.plot, spacing=0))

    def _unit_at(self, x: float) -> int | None:
        """The index of the unit whose bar is at `x`. The axis counts units from 1."""
        return round(x) - 1 if 1 <= round(x) <= len(self._wins) else None

    def _show_tip(self, place: tuple[float, float] | None) -> None:
        unit = self._unit_at(place[0]) if place else None
        self.plot.setToolTip("" if unit is None else f"Unit {unit + 1}: {counted(self._wins[unit], 'win')}")

    def prepare(self, view_state: ViewState) -> list[int]:
        """The starved units."""
        return [int(unit) for unit in np.flatnonzero(clusters.starved(view_state.snapshot))]

    def draw(self, view_state: ViewState, prepared: list[int]) -> None:
        starved = prepared
        colours = theme.colours
        selected = view_state.selection.competitor
        wins = self._wins = view_state.snapshot.state.wins
        count = len(wins)
        top = round_up(max(4.0, 1.05 * wins.max()), _AXIS_TOPS)
        fills = [colours.violet if unit == selected else theme.series_colour(unit) for unit in range(count)]
        self.bars.setOpts(
            x=np.arange(1, count + 1),
            height=wins,
            pen=pg.mkPen(None),
            brushes=[brush(each) for each in fills],
        )
        self._equal_share.setData([0.0, count + 1.0], [wins.mean()] * 2, pen=pen(colours.muted, 1, "dashed"))
        self._starved_marks.setData(
            np.add(starved, 1),
            np.minimum(wins[starved] + 0.1 * top, 0.95 * top),
            symbol=_TRIANGLE,
            size=theme.px(10),
            pen=None,
            brush=brush(colours.bad),
        )
        margin = top * (0.09 if self.height() > theme.px(150) else 0.25)  # for the labels at the ends
        self.plot.set_view(Bounds(0.4, count + 0.6, -margin, top + margin))
        keys = [Key(f"an equal share: {wins.mean():,.0f}", colours.muted, "dashed")]
        if starved:
            named = (f"unit {unit + 1} ({counted(wins[unit], 'win')})" for unit in starved)
            text = ", ".join(named) if len(starved) <= _MOST_NAMED else f"{len(starved)} units"
            keys.append(Key(f"starved: {text}", colours.bad, _TRIANGLE))
        self.legend.show_keys(keys)
