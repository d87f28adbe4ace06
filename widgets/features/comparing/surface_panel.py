"""The loss over a plane through the parameters, with the path that training has taken."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QMenu

from simulator.analysis.rivals.presets import presets
from simulator.analysis.rivals.race import cut_at_divergence
from simulator.analysis.surface import bowl
from simulator.analysis.surface.chart import Pair, SurfaceCache, SurfaceChart
from simulator.analysis.surface.landscape import start_from
from simulator.base.wording import number
from simulator.model.plane import Plane
from simulator.run import Run
from simulator.settings.display_names import metric_value
from widgets.controls import Button, Caption, column, holder, label, row
from widgets.controls.forms import scrolled
from widgets.controls.shading import ColourBar
from widgets.controls.stacking import Stacking
from widgets.controls.theme import theme
from widgets.features.comparing.axes import AxisChooser
from widgets.features.comparing.race_controller import Lineup, RaceController
from widgets.features.comparing.surface_captions import critical_rate_text, surface_keys, surface_note
from widgets.features.comparing.surface_plot import SurfacePlot
from widgets.panel import Panel
from widgets.plots.curves import Curve, CurvePlot
from widgets.plots.legend import Key, Legend
from widgets.plots.plot import Drag
from widgets.session.session import Session
from widgets.session.view_state import ViewState

GRIP_PIXELS = 11  # how near the pointer must be to a point to drag it
GRID_SIDES = (8, 20, 48, 100)  # from the first picture of the surface to the last


@dataclass(frozen=True, slots=True, eq=False)
class HeldPlane:
    """The plane of a drag, whose axes and view stay until the run moves on."""

    plane: Plane
    subject: tuple[object, ...]  # the network's shape and the axes that it holds for
    updates: tuple[int, int]  # before and after the drag


@dataclass(frozen=True, slots=True, eq=False)
class SurfaceView:
    """What the panel prepares for one frame."""

    chart: SurfaceChart
    lineup: Lineup
    pair: Pair
    curvature: float | None


class SurfacePanel(Panel):
    """Shows the loss surface, on which the start and the present point can be dragged."""

    name = "surface"
    wants_room = True
    interval = 0.03
    kept_in_figures = ("_zoom",)

    dragged = Signal()  # the start or the present point has been dragged

    def __init__(self, session: Session, race_controller: RaceController) -> None:
        super().__init__(session)
        self.race_controller = race_controller
        self._surface_cache = SurfaceCache(GRID_SIDES)
        self.view: SurfaceView | None = None
        self._view_state: ViewState | None = None
        self._hold: HeldPlane | None = None
        self._zoom = 1.0
        self._hovered: tuple[float, float] | None = None
        self._shown: tuple[object, ...] = ()
        self.axes = AxisChooser()
        self.plot = SurfacePlot()
        self.colour_bar = ColourBar()
        self.legend = Legend()
        self.note = Caption()
        self.critical = label(wrap=True)
        self.profile = CurvePlot("Real loss along the path", y_title="loss")
        self.profile_legend = Legend()
        self._below = holder(column(self.profile_legend, self.profile, spacing=0))
        self.compare = Button("Compare…", role="quiet", tip="Race variants of this run across the surface")
        menu = QMenu(self.compare)
        menu.aboutToShow.connect(partial(self._offer_presets, menu))
        self.compare.setMenu(menu)
        self.zoom_out = Button("−", lambda: self._zoom_by(2), role="quiet", tip="Zoom out")
        self.zoom_in = Button(
            "+", lambda: self._zoom_by(-2), role="quiet", tip="Zoom in on the present point"
        )
        controls = Stacking(self.axes, row(self.zoom_out, self.zoom_in, self.compare, spacing=2), spacing=2)
        controls.box.setStretch(0, 1)
        picture = row(self.plot, self.colour_bar, spacing=0)
        layout = column(controls, self.critical, self.legend, picture, self.note, self._below, spacing=2)
        layout.setStretchFactor(picture, 3)
        layout.setStretchFactor(self._below, 1)
        self.setLayout(column(scrolled(layout)))
        self.plot.grabbers.append(self._grab)
        self.plot.hovered.connect(self._hover)
        self.plot.wheeled.connect(self._zoom_by)
        self.axes.changed.connect(self._reset_view)
        session.opened.connect(self._reset_view)
        self.plot.view_changed.connect(self.refresh)
        self.race_controller.changed.connect(self.refresh)

    def prepare(self, view_state: ViewState) -> SurfaceView:
        snapshot = view_state.snapshot
        model = view_state.model
        hold = self._hold
        lineup = self.race_controller.lineup(snapshot)
        pair = self.axes.pair_for(model)
        rivals = {place: each.snapshot for place, each in enumerate(lineup.standings) if each.snapshot}
        held = hold and hold.subject == (model.network_shape, pair) and snapshot.update in hold.updates
        chart = self._surface_cache.chart(
            snapshot,
            pair,
            rivals,
            rectangle=partial(self.plot.zoomed_extent, self._zoom),
            held=hold.plane if hold and held else None,
            quick=view_state.playing_fast,
        )
        return SurfaceView(chart, lineup, pair, bowl.largest_curvature(model))

    def draw(self, view_state: ViewState, prepared: SurfaceView) -> None:
        self.view = prepared
        self._view_state = view_state
        chart = prepared.chart
        if self._hold and view_state.snapshot.update not in self._hold.updates:
            self._hold = None
        self.axes.offer(view_state.model, view_state.selection.parameter)
        self.plot.show_loss_grid(chart.loss_grid)
        shown = (chart.plane, chart.path, theme.colours, theme.scale)
        if shown != self._shown:
            self._shown = shown  # refining changes the loss grid alone
            self.plot.show_chart(chart)
            self._show_profile(view_state, chart)
        self.plot.show_arrow(chart)
        if self.plot.scale_shown:
            self.colour_bar.show_scale(self.plot.scale_shown, "loss")
        # If its numbers set its width, a finer picture could resize the plot and start the measuring again.
        self.colour_bar.setFixedWidth(theme.px(58))
        self.profile.setMinimumHeight(theme.px(84))
        self.critical.setText(critical_rate_text(view_state.model, prepared.curvature))
        self.critical.setVisible(bool(self.critical.text()))
        self.legend.show_keys(surface_keys(view_state, chart, prepared.lineup))
        self._hover(self._hovered)
        self.race_controller.keep_up(prepared.lineup)
        if chart.share < 1 and not view_state.playing_fast:
            self.refresh()

    def release(self) -> None:
        self.view = self._view_state = self._hovered = None
        self._surface_cache.release()

    def _show_profile(self, view_state: ViewState, chart: SurfaceChart) -> None:
        """Plot the real loss along the paths, beside the loss of the slice under them."""
        # Shown for any slice, even before the path leaves it, so that the plot above keeps its size.
        self._below.setVisible(chart.slice_losses is not None or bool(chart.plane.note))
        colours = theme.colours
        path = chart.path
        curves = [
            Curve(*cut_at_divergence(each.epochs, each.losses), theme.series_colour(at))
            for at, each in chart.rivals.items()
        ]
        curves.append(Curve(path.epochs, path.losses, colours.ink))
        advice = ": none yet, press Play" if len(path.epochs) < 2 else ""
        keys = [Key(f"real loss along the path{advice}", colours.ink)]
        if chart.slice_losses and len(chart.slice_losses[0]):
            curves.append(Curve(*chart.slice_losses, colours.blue, "dashed"))
            keys.append(Key("the slice under it, which the path leaves", colours.blue, "dashed"))
        if self._below.isVisibleTo(self):
            self.profile.x_axis.whole = view_state.model.updates_per_epoch == 1
            self.profile.show_curves(curves, logarithmic=True)
            self.profile_legend.show_keys(keys)

    def _reset_view(self) -> None:
        self._zoom = 1.0
        self._hold = None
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
        """The draggable point under the pointer, as its index in the path: −1 or 0."""
        if self.view is None:
            return None
        chart = self.view.chart
        found = self.plot.nearest(
            chart.plane.project(chart.path.values[[-1, 0]]), x, y, theme.px(GRIP_PIXELS)
        )
        return None if found is None else found - 1

    def _hover(self, place: tuple[float, float] | None) -> None:
        """Set the cursor, and say what the loss is under the pointer."""
        self._hovered = place
        if self.view is None or self._view_state is None:
            return
        gripped = place and self._handle_at(*place) is not None
        loss_grid = self.view.chart.loss_grid
        self.plot.viewport().setCursor(
            Qt.CursorShape.OpenHandCursor if gripped else Qt.CursorShape.ArrowCursor
        )
        if place and loss_grid and not gripped:
            (x, y), loss = loss_grid.nearest(*place)
            self.note.setText(f"At ({number(x)}, {number(y)}) the loss is {metric_value('loss', loss)}.")
        else:
            self.note.setText(surface_note(self._view_state, self.view.chart, self.view.lineup))

    def _grab(self, x: float, y: float) -> Drag | None:
        """Begin to drag the start or the present point, if one is under the pointer."""
        handle = self._handle_at(x, y)
        if handle is None or self.view is None or self._view_state is None:
            return None
        chart = self.view.chart
        update = self._view_state.snapshot.update
        model = self._view_state.model
        values = chart.path.values[handle]
        basis = chart.plane.basis
        subject = (model.network_shape, self.view.pair)
        moving = np.flatnonzero(basis.any(axis=0))
        restarts = handle == 0 or update == 0
        begun = False
        self.session.pause()
        if self._view_state.playing:  # the run is already past the update that was grabbed
            self.session.seek(update)

        def drag(to_x: float, to_y: float) -> None:
            nonlocal begun
            if not begun and (to_x, to_y) == (x, y):
                return
            moved = values + np.array([to_x - x, to_y - y]) @ basis
            merge = begun  # all the moves of one drag are one step to undo
            begun = True

            def command(run: Run) -> None:
                if restarts:
                    start_from(run, moved, merge=merge)
                else:
                    run.set_values(moving, moved[moving], "Drag on the loss surface", merge=merge)

            self._hold = HeldPlane(chart.plane, subject, (update, 0 if restarts else update))
            self.session.edit_shown(command, key="surface" if merge else "")
            self.dragged.emit()

        return drag
