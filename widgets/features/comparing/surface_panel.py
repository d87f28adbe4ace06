"""The loss over a plane through the parameters, with the path that training has taken."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QMenu, QSizePolicy

from simulator.analysis.rivals.presets import presets
from simulator.analysis.rivals.race import readable
from simulator.analysis.surface import bowl
from simulator.analysis.surface.chart import Chart, Pair, SurfaceCache
from simulator.analysis.surface.landscape import start_from
from simulator.base.wording import metric_value, number, short_number
from simulator.model.model import CURVE_ROWS, Model
from simulator.model.plane import Plane
from simulator.run import Run
from widgets.controls import Button, Caption, column, holder, label, row
from widgets.controls.shading import ColourBar
from widgets.controls.theme import theme
from widgets.features.comparing.axes import AxisChooser
from widgets.features.comparing.race_controller import Lineup, RaceController, key_of
from widgets.features.comparing.surface_plot import RIVAL_SHAPES, SurfacePlot
from widgets.panel import Panel
from widgets.plots.curves import Curve, CurvePlot
from widgets.plots.legend import Key, Legend
from widgets.plots.plot import Drag
from widgets.session.session import Session
from widgets.session.view_state import ViewState

GRIP_PIXELS = 11  # how near the pointer must be to a point to drag it
GRID_SIDES = (8, 20, 48, 100)  # from the first picture of the surface to the last


@dataclass(frozen=True, slots=True, eq=False)
class Hold:
    """After a drag, the axes and the view stay until the run moves on."""

    plane: Plane
    subject: tuple[object, ...]
    updates: tuple[int, int]


@dataclass(frozen=True, slots=True, eq=False)
class View:
    chart: Chart
    field: Lineup
    pair: Pair
    curvature: float | None


class SurfacePanel(Panel):
    name = "surface"
    title = "Loss surface"
    area = "centre"
    wants_room = True
    interval = 0.03

    dragged = Signal()  # the start or the present point has been dragged

    def __init__(self, session: Session, race_controller: RaceController) -> None:
        super().__init__(session)
        self.race_controller, self._surface_cache = race_controller, SurfaceCache(GRID_SIDES)
        self.view: View | None = None
        self._view_state: ViewState | None = None
        self._hold: Hold | None = None
        self._zoom = 1.0
        self._pointed: tuple[float, float] | None = None
        self._shown: tuple[object, ...] = ()
        self.axes, self.plot, self.colour_bar = AxisChooser(), SurfacePlot(), ColourBar()
        self.legend, self.note = Legend(), Caption()
        self.critical = label(wrap=True)
        self.profile, self.profile_legend = CurvePlot("Real loss along the path", y_title="loss"), Legend()
        self._below = holder(column(self.profile_legend, self.profile, spacing=0))
        self.compare = Button("Compare…", role="quiet", tip="Race variants of this run across the surface")
        menu = QMenu(self.compare)
        menu.aboutToShow.connect(partial(self._offer_presets, menu))
        self.compare.setMenu(menu)
        self.zoom_out = Button("−", lambda: self._zoom_by(2), role="quiet", tip="Zoom out")
        self.zoom_in = Button(
            "+", lambda: self._zoom_by(-2), role="quiet", tip="Zoom in on the present point"
        )
        controls = row(self.axes, self.zoom_out, self.zoom_in, self.compare, spacing=2)
        controls.setStretch(0, 1)
        picture = row(self.plot, self.colour_bar, spacing=0)
        layout = column(controls, self.critical, self.legend, picture, self.note, self._below, spacing=2)
        layout.setStretchFactor(picture, 3)
        layout.setStretchFactor(self._below, 1)
        for plot in (self.plot, self.profile):
            plot.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.setLayout(layout)
        self.plot.grabbers.append(self._grab)
        self.plot.hovered.connect(self._point_at)
        self.plot.wheeled.connect(self._zoom_by)
        self.axes.changed.connect(self._look_afresh)
        session.opened.connect(self._look_afresh)
        self.plot.view_changed.connect(self.refresh)
        self.race_controller.changed.connect(self.refresh)

    @classmethod
    def applies(cls, model: Model) -> bool:
        return super().applies(model) and model.network.parameter_count >= 2

    def prepare(self, view_state: ViewState) -> View:
        snapshot, model, hold = view_state.snapshot, view_state.model, self._hold
        field, pair = self.race_controller.field(snapshot), self.axes.pair_for(model)
        rivals = {place: each.snapshot for place, each in enumerate(field.standings) if each.snapshot}
        held = hold and hold.subject == (model.network_shape, pair) and snapshot.update in hold.updates
        chart = self._surface_cache.chart(
            snapshot,
            pair,
            rivals,
            rectangle=partial(self.plot.zoomed_extent, self._zoom),
            held=hold.plane if hold and held else None,
            quick=view_state.playing_fast,
        )
        return View(chart, field, pair, bowl.largest_curvature(model))

    def draw(self, view_state: ViewState, prepared: View) -> None:
        self.view, self._view_state, chart = prepared, view_state, prepared.chart
        if self._hold and view_state.snapshot.update not in self._hold.updates:
            self._hold = None
        self.axes.offer(view_state.model, view_state.selection.parameter)
        self.plot.show_loss_grid(chart.loss_grid)
        if (shown := (chart.plane, chart.trail, theme.colours, theme.scale)) != self._shown:
            self._shown = shown  # refining changes the relief alone
            self.plot.show_chart(chart)
            self._show_profile(view_state, chart)
        self.plot.show_arrow(chart)
        if self.plot.scale_shown:
            self.colour_bar.show_scale(self.plot.scale_shown, "loss")
        # If its numbers set its width, a finer picture could resize the plot and start the survey again.
        self.colour_bar.setFixedWidth(theme.px(58))
        self.profile.setMinimumHeight(theme.px(84))
        self.critical.setVisible(prepared.curvature is not None)
        if curvature := prepared.curvature:
            self.critical.setText(_critical_text(view_state.model, curvature))
        self.legend.show_keys(_keys(view_state, prepared))
        self._point_at(self._pointed)
        self.race_controller.keep_up(prepared.field)
        if chart.share < 1 and not view_state.playing_fast:
            self.refresh()

    def release(self) -> None:
        self.view = self._view_state = self._pointed = None
        self._surface_cache.release()

    def _show_profile(self, view_state: ViewState, chart: Chart) -> None:
        # Shown for any slice, even before the path leaves it, so that the plot above keeps its size.
        self._below.setVisible(chart.shadow is not None or bool(chart.plane.note))
        colours, trail = theme.colours, chart.trail
        curves = [
            Curve(*readable(each.epochs, each.losses), theme.series_colour(at))
            for at, each in chart.rivals.items()
        ]
        curves.append(Curve(trail.epochs, trail.losses, colours.ink))
        keys = [
            Key("real loss along the path" + ": none yet, press Play" * (len(trail.epochs) < 2), colours.ink)
        ]
        if chart.shadow and len(chart.shadow[0]):
            curves.append(Curve(*chart.shadow, colours.blue, "dashed"))
            keys.append(Key("the slice under it, which the path leaves", colours.blue, "dashed"))
        if self._below.isVisibleTo(self):
            self.profile.x_axis.whole = view_state.model.updates_per_epoch == 1
            self.profile.show_curves(curves, logarithmic=True)
            self.profile_legend.show_keys(keys)

    def _look_afresh(self) -> None:
        self._zoom, self._hold = 1.0, None
        self.refresh()

    def _zoom_by(self, notches: float) -> None:
        self._zoom = float(np.clip(self._zoom * 2 ** (-notches / 2), 2**-10, 2**10))
        self.refresh()

    def _offer_presets(self, menu: QMenu) -> None:
        menu.clear()
        for preset in presets(self._view_state.model) if self._view_state else ():
            menu.addAction(preset.title, partial(self.race_controller.play, preset.variants))
        menu.addSeparator()
        menu.addAction(
            "Other settings, curves and boundaries", lambda: self.session.panel_wanted.emit("compare")
        )
        if self.race_controller.race:
            menu.addAction("Stop comparing", self.race_controller.stop)

    def _handle_at(self, x: float, y: float) -> int | None:
        """−1 for the present point and 0 for the start: their places in the path."""
        if self.view is None:
            return None
        chart = self.view.chart
        found = self.plot.nearest(
            chart.plane.project(chart.trail.values[[-1, 0]]), x, y, theme.px(GRIP_PIXELS)
        )
        return None if found is None else found - 1

    def _point_at(self, place: tuple[float, float] | None) -> None:
        self._pointed = place
        if self.view is None or self._view_state is None:
            return
        gripped, loss_grid = place and self._handle_at(*place) is not None, self.view.chart.loss_grid
        self.plot.viewport().setCursor(
            Qt.CursorShape.OpenHandCursor if gripped else Qt.CursorShape.ArrowCursor
        )
        if place and loss_grid and not gripped:
            (x, y), loss = loss_grid.nearest(*place)
            self.note.setText(f"At ({number(x)}, {number(y)}) the loss is {metric_value('loss', loss)}.")
        else:
            self.note.setText(_note(self._view_state, self.view))

    def _grab(self, x: float, y: float) -> Drag | None:
        handle = self._handle_at(x, y)
        if handle is None or self.view is None or self._view_state is None:
            return None
        chart, update, model = self.view.chart, self._view_state.snapshot.update, self._view_state.model
        values, basis, subject = (
            chart.trail.values[handle],
            chart.plane.basis,
            (model.network_shape, self.view.pair),
        )
        moving, restarts, begun = np.flatnonzero(basis.any(axis=0)), handle == 0 or update == 0, False
        self.session.pause()
        if self._view_state.playing:  # the run is already past the moment that was grabbed
            self.session.seek(update)

        def drag(to_x: float, to_y: float) -> None:
            nonlocal begun
            if not begun and (to_x, to_y) == (x, y):
                return
            moved, merge, begun = values + np.array([to_x - x, to_y - y]) @ basis, begun, True

            def command(run: Run) -> None:
                if restarts:
                    start_from(run, moved, merge=merge)
                else:
                    run.set_values(moving, moved[moving], "Drag on the loss surface", merge=merge)

            self._hold = Hold(chart.plane, subject, (update, 0 if restarts else update))
            self.session.edit_shown(command, key="surface" if merge else "")  # the first opens the undo
            self.dragged.emit()

        return drag


def _critical_text(model: Model, curvature: float) -> str:
    training, critical = model.settings.training, bowl.critical_rate(model)
    assert critical is not None
    rate = float(training.learning_rate)
    verdict = "diverges" if rate > critical else "settles"
    if abs(rate - critical) <= 1e-9 * critical:
        verdict = "bounces for ever"
    decay = " (with decay)" if training.weight_decay else ""
    return (
        f"Critical learning rate: 2 / largest curvature{decay} "
        f"= 2 / {short_number(curvature)} = {short_number(critical)}. "
        f"η = {rate:g} {verdict}."
    )


def _keys(view_state: ViewState, view: View) -> list[Key]:
    colours, chart, snapshot = theme.colours, view.chart, view_state.snapshot
    gone = "" if chart.in_view(chart.plane.project(chart.trail.values[-1])) else ", out of view"
    sampled = len(chart.trail.epochs) <= snapshot.update
    keys = [
        Key("start", colours.ink, "s", hollow=True),
        Key(f"now: loss {metric_value('loss', snapshot.metrics['train_loss'])}{gone}", colours.violet, "o"),
        Key(("path, sampled" if sampled else "path") + (", projected" if chart.shadow else ""), colours.ink),
    ]
    if chart.slope is not None:
        keys.append(Key("downhill, −gradient ≈ ({}, {})".format(*map(number, -chart.slope)), colours.violet))
    if chart.bottom is not None:
        keys.append(Key("lowest", colours.ink, "x"))
    standings = view.field.standings
    keys += [key_of(place, standings[place], RIVAL_SHAPES[place]) for place in chart.rivals]
    if absent := len(standings) - len(chart.rivals):
        keys.append(Key(f"not drawn: {absent} of the rivals, without this network's shape"))
    return keys


def _note(view_state: ViewState, view: View) -> str:
    chart, model = view.chart, view_state.model
    notes = [chart.plane.note or "The exact surface."]
    if chart.update is not None:
        notes.append(f"Measured at update {chart.update:,}.")
    if "penalty" in view_state.snapshot.metrics:
        notes.append("Heights leave out the penalty.")
    if len(model.train) > CURVE_ROWS:
        notes.append(f"From a sample of {CURVE_ROWS:,} rows.")
    if model.settings.data.standardize and len(model.network.layers) == 1:
        notes.append("The data is standardized.")
    if view.field.behind and not view_state.playing_fast:
        notes.append("The rivals are catching up…")
    refining = chart.share < 1 and not (view_state.playing_fast and chart.loss_grid)
    return " ".join([*notes, f"Refining: {chart.share:.0%}" if refining else "Drag the dot or the start."])
