"""A self-organizing map on its own grid: the distances between neighbours, and the rows on their winners."""

import numpy as np

from simulator.analysis.rules.map_view import MapView, map_view
from widgets.controls import column, row
from widgets.controls.shading import ColourBar
from widgets.features.competition.map_grid import MapGrid
from widgets.panel import Panel
from widgets.plots.legend import Key, Legend
from widgets.session.session import Session
from widgets.session.view_state import ViewState


class MapPanel(Panel):
    """The U-matrix of a self-organizing map, with each training row's name on its nearest unit."""

    name = "map"
    interval = 0.08

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.legend = Legend()
        self.grid = MapGrid(session)
        self.bar = ColourBar()
        self.setLayout(column(self.legend, row(self.grid, self.bar), spacing=4))

    def prepare(self, view_state: ViewState) -> MapView:
        return map_view(view_state.snapshot)

    def draw(self, view_state: ViewState, prepared: MapView) -> None:
        self.grid.show_map(prepared, view_state.selection.competitor)
        self.bar.show_scale(self.grid.scale, "distance")
        rows, columns = np.max(prepared.places, axis=0) + 1
        keys = [
            Key(f"{rows} × {columns} units. On each, the names or the count of the rows nearest to it."),
            Key("A strip is the distance between two neighbours, and a tile the mean of its strips."),
        ]
        if (placed := int(prepared.hits.sum())) < len(view_state.model.train):
            keys.append(Key(f"A sample of {placed:,} rows."))
        self.legend.show_keys(keys)
