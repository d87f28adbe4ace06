"""One rival's boundary, fitted curve or competitive units, under its name."""

from collections.abc import Callable

from PySide6.QtWidgets import QFrame, QSizePolicy

from simulator.analysis.rivals.race import Standing
from simulator.model.plane import has_plane, plane_of
from simulator.settings.form_words import in_form_words
from widgets.controls import Button, column, label, plain_tip, row
from widgets.controls.shading import ColourBar
from widgets.controls.stacking import Stacking
from widgets.controls.theme import theme
from widgets.features.comparing.race_controller import style_of
from widgets.plots.legend import Key, Legend
from widgets.plots.network_plot import NetworkDrawing, network_drawing
from widgets.plots.plot import pen
from widgets.plots.points import brush
from widgets.plots.tiles import TilePlot


class RivalCard(QFrame):
    """The card of one rival: its name, any picture, and the button that brings it into the window."""

    def __init__(self, place: int, adopt: Callable[[], object]) -> None:
        super().__init__()
        self.setObjectName("card")
        self._place = place
        self.keys: list[Key] = []  # for the legend that the tiles share
        self.name = Legend()
        self.plot = TilePlot(f"Rival {place + 1}")
        self.colour_bar = ColourBar()
        self.units = self.plot.dots(z=15)
        self.adopt = Button("Bring in", adopt, role="quiet", tip="Make this rival the run in the diagram")
        self.problem = label(role="bad", wrap=True)
        self.plot.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        picture = row(self.plot, self.colour_bar, spacing=0)
        picture.setStretch(0, 1)
        layout = column(Stacking(self.name, self.adopt, spacing=0), self.problem, picture, spacing=0)
        layout.setStretchFactor(picture, 1)
        layout.setContentsMargins(5, 3, 3, 3)
        self.setLayout(layout)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Expanding)

    def prepare(self, standing: Standing, quick: bool, output: int) -> NetworkDrawing | None:
        """Compute the drawing of a rival's network, if it has one. Safe off the GUI thread."""
        snapshot = standing.snapshot
        if snapshot is None or snapshot.model.architecture is None or not has_plane(snapshot.model):
            return None
        plane = plane_of(snapshot.model)
        return network_drawing(snapshot.model, snapshot.values, plane, self.plot.extent(plane), quick, output)

    def show_standing(
        self, standing: Standing, drawing: NetworkDrawing | None, own_scale: bool, bare: bool
    ) -> None:
        """Show a rival as it stands.

        A `bare` tile leaves its axes' names to the panel, to have room for its picture.
        """
        snapshot = standing.snapshot
        colour = theme.series_colour(self._place)
        self.name.show_keys([Key(standing.label, colour, style_of(self._place))])
        self.name.setToolTip(plain_tip(standing.label))
        problem = standing.status if snapshot else in_form_words(standing.reason)
        self.problem.setText(problem if standing.failed else "")
        self.problem.setToolTip(plain_tip(in_form_words(standing.reason)))
        self.problem.setVisible(standing.failed)
        self.adopt.setVisible(snapshot is not None)
        pictured = snapshot is not None and has_plane(snapshot.model)
        self.plot.setVisible(pictured)
        self.colour_bar.setVisible(bool(own_scale and drawing and drawing.scale))
        if not (snapshot and pictured):
            self.keys = []
            return
        plane = plane_of(snapshot.model)
        if bare == self.plot.x_axis.isVisible():
            for axis in (self.plot.x_axis, self.plot.y_axis):
                (axis.hide if bare else axis.show)()  # unlike `setVisible`, these also free its room
            self.plot.keep_room_for_ticks()
        self.plot.setMinimumHeight(theme.px(50 if bare else 84))
        self.plot.show_model(snapshot.model, drawing)
        if drawing and drawing.scale:
            self.colour_bar.show_scale(drawing.scale, drawing.scale_title)
        self.units.setVisible(not self.plot.shows_target)
        self.units.setData(
            pos=plane.project(snapshot.units).clip(-1e6, 1e6),
            symbol="star",
            size=theme.px(14),
            pen=pen(theme.colours.ink),
            brush=brush(colour),
        )
        self.keys = [*self.plot.points.keys]
        if snapshot.model.unit_count:
            self.keys.append(Key("competitive unit", theme.colours.muted, "star"))
        if bare:
            up = drawing.output.name if drawing and self.plot.shows_target else plane.labels[1]
            self.keys.append(Key(f"across: {plane.labels[0]}; up: {up}"))
        if plane.note:
            self.keys.append(Key(plane.note))
