"""The competitive units among the rows. A unit can be dragged, and the units compared with k-means."""

from functools import partial

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from simulator.analysis.narration import narrate
from simulator.analysis.rules import clusters
from simulator.analysis.rules.view_bounds import frame_units
from simulator.base.wording import counted, number
from simulator.model.model import Model
from simulator.model.plane import Plane, plane_of
from widgets.controls import Button, Caption, column
from widgets.controls.theme import theme
from widgets.features.competition.centroid_scene import CentroidScene, build_scene
from widgets.features.competition.painting import paint_cells, paint_units
from widgets.features.drawing.stroke_controller import StrokeController
from widgets.features.drawing.toolbox import Toolbox
from widgets.panel import Panel
from widgets.plots.canvas import PlotCanvas, PlotPainter
from widgets.plots.legend import Key, Legend
from widgets.plots.plane import PlanePlot, SliceChooser
from widgets.plots.plot import Drag
from widgets.session.latest_job import LatestJob
from widgets.session.session import Session
from widgets.session.view_state import ViewState

ROOMY = 220  # pixels of height, below which the plot needs every one


class CentroidsPanel(Panel):
    """Plots the competitive units among the rows, or the weight vectors of Hebb's and Oja's rules."""

    name = "centroids"

    def __init__(self, session: Session, toolbox: Toolbox) -> None:
        super().__init__(session)
        self.plot = PlanePlot(self.kind.title)
        self.legend = Legend()
        self.slice = SliceChooser()
        self.sentence = Caption(role="")
        tip = "Mark the centres that batch k-means finds in the same rows"
        self.k_means = Button("k-means", self.refresh, role="quiet", tip=tip, checkable=True)
        self.corner.addWidget(self.k_means)
        self.centroid_scene: CentroidScene | None = None
        self.reference: clusters.KMeans | None = None
        self._fitted: tuple[object, ...] = ()  # the rows and unit count that k-means was last started for
        self._latest_job = LatestJob(session, self)
        self._latest_job.interrupted.connect(self._give_up_reference)
        self._drag_plane: Plane | None = None  # keeps the view still while a unit is dragged
        self._painters = [
            PlotPainter(self.plot, -5, self._paint_cells),
            PlotPainter(self.plot, 15, self._paint_units),
        ]
        self.plot.grabbers.append(self._grab)
        self.plot.hovered.connect(self._point_at)
        self.plot.released.connect(self._end_drag)
        self.plot.select_on_click(session)
        self.stroke_controller = StrokeController(self.plot, session, toolbox)
        self.plot.view_changed.connect(self.refresh)
        self.slice.changed.connect(self.refresh)
        self.setLayout(column(self.slice, self.legend, self.plot, self.sentence, spacing=0))

    def left_out_of_pictures(self) -> list[QWidget]:
        return [self.stroke_controller.strip]

    def prepare(self, view_state: ViewState) -> tuple[CentroidScene, str]:
        model, snapshot = view_state.model, view_state.snapshot
        plane = plane_of(model, self.slice.axes)
        if drag_plane := self._drag_plane:
            plane = drag_plane if drag_plane.basis is plane.basis else plane
        else:
            plane = frame_units(model, plane, snapshot.units)
        sentence = ""
        is_its_turn = model.architecture is None or snapshot.place.reached("distances")
        if is_its_turn and not view_state.playing_fast:
            sentence = narrate(snapshot, view_state.slot, view_state.grain, view_state.outside)
        return build_scene(view_state, plane, self.plot.extent(plane)), sentence

    def draw(self, view_state: ViewState, prepared: tuple[CentroidScene, str]) -> None:
        model = view_state.model
        self.centroid_scene, sentence = prepared
        roomy = self.height() >= theme.px(ROOMY)
        self.slice.offer(model)
        self.slice.setVisible(model.preprocessing.base_inputs > 2 and (roomy or self.slice.axes is not None))
        self.plot.show_rows(model, self.centroid_scene.plane, labelled=False)
        self.plot.show_selection(view_state)
        has_height = model.preprocessing.base_inputs != 1
        if has_height != self.plot.y_axis.style["showValues"]:
            self.plot.y_axis.setStyle(showValues=has_height)
        self.k_means.setVisible(model.competes)
        self._fit_reference(model)
        self.sentence.setVisible(model.architecture is None or bool(sentence))
        self.legend.setVisible(roomy or self.sentence.isHidden() or model.architecture is None)
        self.sentence.setText(sentence or "Pause, then step by phase to see one row's turn.")
        self.legend.show_keys(self._keys(view_state, self.centroid_scene, roomy))
        self._painters[-1].update()

    def _keys(self, view_state: ViewState, scene: CentroidScene, roomy: bool) -> list[Key]:
        """The legend's entries: fewer and shorter ones in a low panel."""
        colours = theme.colours
        if scene.origin is not None:
            keys = [Key("w", theme.series_colour(0)), Key("first principal component", colours.ink, "dashed")]
        else:
            keys = [Key("unit (drag it)" if roomy else "unit", colours.muted, "star")]
            keys.append(Key("winner", colours.violet, "o"))
        if roomy:
            rows = "rows, coloured by nearest unit" if len(scene.rows) else "rows, no labels"
            keys += [Key("next row", colours.violet, "o", hollow=True), Key(rows, colours.faint, "o")]
            if scene.trails and scene.origin is None:
                keys.append(Key("trail", colours.muted))
            if len(scene.links):
                keys.append(Key("neighbours on the map", colours.ink))
        elif scene.origin is None:
            keys.append(Key("rows, by unit" if len(scene.rows) else "rows, no labels", colours.faint, "o"))
        if scene.starved:
            keys.append(Key(f"{len(scene.starved)} starved", colours.bad, "o", hollow=True))
        if self.reference:
            ours = view_state.snapshot.metrics["quantization_error"]
            text = f"k-means: squared error {number(self.reference.error)}, the units' {number(ours)}"
            keys.append(Key(text, colours.ink, "+"))
        notes = [f"{len(scene.plane.origin)} inputs, projected"] if scene.plane.note and roomy else []
        return [*keys, *self.plot.points.keys, *map(Key, scene.notes + notes)]

    def _paint_cells(self, canvas: PlotCanvas) -> None:
        if self.centroid_scene:
            paint_cells(canvas, self.centroid_scene)

    def _paint_units(self, canvas: PlotCanvas) -> None:
        if scene := self.centroid_scene:
            centres = scene.plane.project(self.reference.centres) if self.reference else np.zeros((0, 2))
            paint_units(canvas, scene, centres)

    def _fit_reference(self, model: Model) -> None:
        """Start k-means if its button is down and the rows or the number of units have changed."""
        wanted = (model.train, model.unit_count) if self.k_means.isChecked() and model.competes else ()
        if wanted != self._fitted:
            self._latest_job.cancel()
            self._fitted = wanted
            self.reference = None
            if wanted:
                self._latest_job.start(
                    lambda job: clusters.k_means(model, job.progress), self._show_reference, title="k-means"
                )

    def _show_reference(self, reference: clusters.KMeans) -> None:
        self.reference = reference
        self.refresh()

    def _give_up_reference(self) -> None:
        self.k_means.setChecked(False)
        self.refresh()

    def _unit_at(self, x: float, y: float) -> int | None:
        return (
            self.plot.nearest(self.centroid_scene.places, x, y, theme.px(10)) if self.centroid_scene else None
        )

    def _point_at(self, place: tuple[float, float] | None) -> None:
        unit = self._unit_at(*place) if place else None
        view_state = self.session.view_state
        self.plot.viewport().setCursor(
            Qt.CursorShape.ArrowCursor if unit is None else Qt.CursorShape.OpenHandCursor
        )
        tip = ""
        if unit is not None and view_state and self.centroid_scene and unit < view_state.model.unit_count:
            tip = f"Unit {unit + 1}"
            if view_state.model.competes:
                tip += f", {counted(view_state.snapshot.state.wins[unit], 'win')}"
            tip += ". Drag to move it."
            if unit in self.centroid_scene.starved:
                tip += f"<p>{clusters.STARVED_MEANS}</p>"
        self.plot.setToolTip(tip + self.plot.points.tips.at(place))

    def _grab(self, x: float, y: float) -> Drag | None:
        """Begin dragging the unit at a press, if there is one, and return what follows the drag."""
        unit = self._unit_at(x, y)
        if unit is None or self.centroid_scene is None:
            return None
        plane = self.centroid_scene.plane
        right, up = self.centroid_scene.places[unit] - (x, y)  # from the pointer to the unit
        begun = False
        self._drag_plane = plane
        self.session.select(competitor=unit)

        def drag(x: float, y: float) -> None:
            nonlocal begun
            move = partial(clusters.move_unit, plane=plane, unit=unit, place=(x + right, y + up), merge=begun)
            self.session.edit_shown(move, key="drag a unit" if begun else "")
            begun = True

        return drag

    def _end_drag(self) -> None:
        self._drag_plane = None
        self.refresh()
