"""One rival's boundary, fitted curve or competitive units, under its name."""

from collections.abc import Callable

from PySide6.QtWidgets import QFrame, QSizePolicy

from simulator.analysis.rivals.race import Standing
from simulator.model.plane import plane_of
from widgets.controls import Button, column, label, plain_tip, row
from widgets.controls.shading import ColourBar
from widgets.controls.theme import theme
from widgets.features.comparing.race_controller import style_of
from widgets.plots.legend import Key, Legend
from widgets.plots.network_plot import NetworkDrawing, NetworkPlot
from widgets.plots.plot import pen
from widgets.plots.points import brush

BAR_WIDTH = 52  # fixed, or a scale's numbers would resize the picture that they come from


class RivalTile(QFrame):
    def __init__(self, place: int, adopt: Callable[[], object]) -> None:
        super().__init__()
        self.setObjectName("card")
        self._place = place
        self.keys: list[Key] = []  # for the legend that the tiles share
        self.name, self.plot, self.colour_bar = Legend(), NetworkPlot(f"Rival {place + 1}"), ColourBar()
        self.units = self.plot.dots(z=15)
        self.adopt = Button("Bring in", adopt, role="quiet", tip="Make this rival the run in the diagram")
        self.problem = label(role="bad", wrap=True)
        self.plot.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        picture = row(self.plot, self.colour_bar, spacing=0)
        picture.setStretch(0, 1)
        layout = column(row(self.name, self.adopt, spacing=0), self.problem, picture, spacing=0)
        layout.setStretchFactor(picture, 1)
        layout.setContentsMargins(5, 3, 3, 3)
        self.setLayout(layout)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)

    def prepare(self, standing: Standing, quick: bool) -> NetworkDrawing | None:
        """Safe off the GUI thread."""
        snapshot = standing.snapshot
        if snapshot is None or snapshot.model.architecture is None:
            return None
        return self.plot.prepare(snapshot.model, snapshot.values, quick=quick)

    def show_standing(
        self, standing: Standing, drawing: NetworkDrawing | None, own_scale: bool, bare: bool
    ) -> None:
        """A `bare` tile leaves its axes' names to the panel, to have room for its picture."""
        snapshot, colour = standing.snapshot, theme.series_colour(self._place)
        self.name.show_keys([Key(standing.label, colour, style_of(self._place))])
        self.name.setToolTip(plain_tip(standing.label))
        self.problem.setText((standing.status if snapshot else standing.reason) if standing.failed else "")
        self.problem.setToolTip(plain_tip(standing.reason))
        self.problem.setVisible(standing.failed)
        self.adopt.setVisible(snapshot is not None)
        self.plot.setVisible(snapshot is not None)
        self.colour_bar.setVisible(bool(own_scale and drawing and drawing.scale))
        if snapshot is None:
            self.keys = []
            return
        plane = plane_of(snapshot.model)
        if bare == self.plot.x_axis.isVisible():
            for side in ("left", "bottom"):
                self.plot.showAxis(side, not bare)
            self.plot.getPlotItem().layout.setContentsMargins(0, 5, 2 if bare else 12, 0)
        self.colour_bar.setFixedWidth(theme.px(BAR_WIDTH))
        if drawing:
            self.plot.show_drawing(drawing)
            if drawing.scale:
                self.colour_bar.show_scale(drawing.scale, drawing.scale_title)
        else:
            self.plot.show_rows(snapshot.model, plane, labelled=False)
        self.units.setVisible(not self.plot.shows_target)
        self.units.setData(
            pos=plane.project(snapshot.units).clip(-1e6, 1e6),
            symbol="star",
            size=theme.px(14),
            pen=pen(theme.colours.ink),
            brush=brush(colour),
        )
        self.keys = [*self.plot.points.keys]
        self.keys += [Key("competitive unit", theme.colours.muted, "star")] * bool(snapshot.model.unit_count)
        target = snapshot.model.dataset.target
        up = target.name if target and self.plot.shows_target else plane.labels[1]
        self.keys += [Key(f"across: {plane.labels[0]}; up: {up}")] * bare
        self.keys += [Key(plane.note)] * bool(plane.note)
