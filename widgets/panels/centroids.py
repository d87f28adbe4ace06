"""The competitive units among the rows, with their trails and Voronoi cells."""

from dataclasses import dataclass

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF
from PySide6.QtGui import QPolygonF
from PySide6.QtWidgets import QGraphicsPolygonItem

from simulator.arrays import Floats
from simulator.model import Model
from simulator.plane import Plane, plane_of
from widgets.controls import column
from widgets.moment import Moment
from widgets.panel import Panel
from widgets.plots.legend import Key, Legend
from widgets.plots.plane import PlanePlot, SliceChooser
from widgets.plots.plot import pen
from widgets.plots.points import brush
from widgets.session import Session
from widgets.theme import faded, theme

MOST_TRAILS = 16


@dataclass(frozen=True, slots=True, eq=False)
class Territory:
    plane: Plane
    places: Floats  # (units, 2)
    trails: Floats  # (points, units, 2)
    cells: list[Floats]


class CentroidsPanel(Panel):
    name, title, area = "centroids", "Competitive centroids", "units"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.plot, self.legend, self.slice = PlanePlot(self.title), Legend(), SliceChooser()
        self.stars = self.plot.dots(z=15)
        self._trails: list[pg.PlotCurveItem] = []
        self._cells: list[QGraphicsPolygonItem] = []
        self.plot.select_on_click(session)
        self.plot.view_changed.connect(self.refresh)
        self.slice.changed.connect(self.refresh)
        self.setLayout(column(self.slice, self.legend, self.plot, spacing=0))

    @classmethod
    def applies(cls, model: Model) -> bool:
        return model.unit_count > 0

    def prepare(self, moment: Moment) -> Territory:
        model, units = moment.model, moment.snapshot.units
        plane = plane_of(model, self.slice.axes)
        path = moment.snapshot.path(model.unit_slice).values.reshape(-1, *units.shape)
        trails = plane.project(path[:: -(1 + len(path) // 60), :MOST_TRAILS])
        return Territory(plane, plane.project(units), trails, plane.cells(units, self.plot.extent(plane)))

    def draw(self, moment: Moment, prepared: Territory) -> None:
        self.slice.offer(moment.model)
        self.plot.show_rows(moment.model, prepared.plane, labelled=False)
        self.plot.show_selection(moment)
        colours = [theme.series_colour(unit) for unit in range(len(prepared.places))]
        self.stars.setData(
            pos=prepared.places,
            symbol="star",
            size=theme.px(17),
            pen=pen(theme.colours.ink),
            brush=[brush(each) for each in colours],
        )
        self._trails += [self.plot.line(z=10) for _ in range(prepared.trails.shape[1] - len(self._trails))]
        for unit, line in enumerate(self._trails):
            shown = unit < prepared.trails.shape[1]
            line.setData(
                *(prepared.trails[:, unit].T if shown else np.zeros((2, 0))),
                pen=pen(theme.series_colour(unit), 1.5),
            )
        self._cells += [
            self.plot.add(QGraphicsPolygonItem(), -5) for _ in range(len(colours) - len(self._cells))
        ]
        for unit, item in enumerate(self._cells):
            corners = prepared.cells[unit].tolist() if unit < len(colours) else []
            item.setPolygon(QPolygonF([QPointF(x, y) for x, y in corners]))
            item.setPen(pen(theme.colours.card))
            item.setBrush(faded(theme.series_colour(unit), 0.15))
        keys = [Key("unit", theme.colours.muted, "star"), Key("its trail", theme.colours.muted)]
        keys += [Key("rows, without labels", theme.colours.faint, "o"), *self.plot.points.keys]
        self.legend.show_keys([*keys, *([Key(prepared.plane.note)] if prepared.plane.note else [])])
