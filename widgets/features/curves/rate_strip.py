"""The learning rate under a curve, on the same epoch axis."""

import numpy as np
import pyqtgraph as pg

from simulator.analysis.rate_curve import RateHistory
from simulator.base.geometry import Bounds
from simulator.base.wording import epoch_number, short_number
from widgets.controls.theme import theme
from widgets.plots.legend import Key
from widgets.plots.plot import Plot, pen

# In pixels:
_HEIGHTS = {True: (44, 38), False: (27, 23)}  # by whether the panel is tall: the plot's, and its axis's
_TALL_FROM = 190  # the panel's height
_MARGIN = 7  # past 0 and the highest rate; pyqtgraph drops a tick's number that passes the plot's edge


class RateStrip(Plot):
    """A low plot of a scheduled learning rate. While it shows, it has the epoch axis of the plot above."""

    def __init__(self, above: Plot) -> None:
        super().__init__("Learning rate", "epoch", "η")
        self._above = above
        self._rates: RateHistory | None = None
        self.used = self.line(z=2)
        self._ahead = self.line(z=1)
        self._stopped = self.line(z=3)
        self.zero_note = self.add(pg.TextItem("η = 0", anchor=(1, 1)), z=4)
        self.y_axis.align_with(above.y_axis)
        above.setMinimumHeight(1)  # in a low card it must give way, or the epochs here would be cut off
        self.hide()

    def show_rates(self, rates: RateHistory | None, now: float, room: int) -> None:
        """Draw the rate up to the epoch `now`, and faintly what is to come. With no `rates`, hide.

        `room` is the height of the whole panel.
        """
        self._rates = rates
        self.setVisible(rates is not None)
        self._above.x_axis.set_bare(rates is not None)
        if rates is None:
            return
        colours = theme.colours
        left, right = self._above.box.viewRange()[0]
        epochs, planned = rates.curve(right)
        highest = float(planned.max())
        tall = room >= theme.px(_TALL_FROM)
        inside, axis = _HEIGHTS[tall]
        self.setFixedHeight(theme.px(inside + axis))
        self.set_titles("epoch" if tall else "", "η")
        self.grid_layout.activate()  # now, so that no frame has the axis at its old height
        self.x_axis.whole = self._above.x_axis.whole
        self.y_axis.fixed_ticks = [0.0, float(f"{highest:.3g}")]
        margin = (highest or 1) * _MARGIN / (inside - 2 * _MARGIN)
        self.set_view(Bounds(left, right, -margin, (highest or 1) + margin))
        self._ahead.setData(epochs, planned, pen=pen(colours.muted, 1, opacity=0.4))
        self.used.setData(*rates.curve(now), pen=pen(colours.muted, 1.7 * theme.scale))
        since = rates.zero_since(now)
        self._stopped.setVisible(since is not None)
        self.zero_note.setVisible(since is not None)
        if since is not None:
            self._stopped.setData(np.array([since, now]), np.zeros(2), pen=pen(colours.bad, 2.4))
            self.zero_note.setFont(theme.font("tiny"))
            self.zero_note.setColor(colours.bad)
            self.zero_note.setPos(right, 0)

    def release(self) -> None:
        """Let go of the run's models."""
        self._rates = None

    def keys(self, epoch: float) -> list[Key]:
        """The legend's entry for the rate at an epoch, if the strip shows."""
        if self._rates is None:
            return []
        since = self._rates.zero_since(epoch)
        if since is not None:
            return [Key(f"η = 0 since epoch {epoch_number(since)}: learning has stopped", theme.colours.bad)]
        return [Key(f"η {short_number(self._rates.at(np.array([epoch]))[0], digits=3)}", theme.colours.muted)]
