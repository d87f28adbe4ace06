"""The competitive units among the rows. A unit can be dragged, and held against k-means."""

from functools import partial

import numpy as np
from PySide6.QtCore import Qt

from simulator.analysis.narration import narrate, narrate_probe
from simulator.analysis.rules import clusters
from simulator.analysis.rules.view_bounds import frame_units
from simulator.base.wording import number
from simulator.model.model import Model
from simulator.model.plane import Plane, plane_of
from widgets.controls import Button, Caption, column
from widgets.controls.theme import theme
from widgets.features.competition.centroid_scene import CentroidScene, survey
from widgets.features.competition.painting import paint_cells, paint_units
from widgets.features.drawing.stroke_controller import StrokeController
from widgets.features.drawing.toolbox import Toolbox
from widgets.panel import Area, Panel
from widgets.plots.canvas import PlotCanvas, PlotPainter
from widgets.plots.legend import Key, Legend
from widgets.plots.plane import PlanePlot, SliceChooser
from widgets.plots.plot import Drag
from widgets.session.latest_job import LatestJob
from widgets.session.session import Session
from widgets.session.view_state import ViewState

ROOMY = 220  # pixels of height, below which the plot needs every one


class CentroidsPanel(Panel):
    name = "centroids"
    title = "Centroids"
    area = "bottom_right"

    def __init__(self, session: Session, toolbox: Toolbox) -> None:
        super().__init__(session)
        self.plot, self.legend, self.slice = PlanePlot(self.title), Legend(), SliceChooser()
        self.sentence = Caption(role="")
        tip = "Mark the centres that batch k-means finds in the same rows"
        self.k_means = Button("k-means", self.refresh, role="quiet", tip=tip, checkable=True)
        self.corner.addWidget(self.k_means)
        self.centroid_scene: CentroidScene | None = None
        self.reference: clusters.KMeans | None = None
        self._fitted: tuple[object, ...] = ()  # what the reference is, or will be, of
        self._latest_job = LatestJob(session, self)
        self._latest_job.interrupted.connect(self._give_up_reference)
        self._held: Plane | None = None  # while a unit is dragged, the view must not move under the pointer
        self._sheets = [
            PlotPainter(self.plot, -5, self._paint_cells),
            PlotPainter(self.plot, 15, self._paint_units),
        ]
        self.plot.grabbers.append(self._grab)
        self.plot.hovered.connect(self._point_at)
        self.plot.released.connect(self._let_go)
        self.plot.select_on_click(session)
        self.stroke_controller = StrokeController(self.plot, session, toolbox)
        self.plot.view_changed.connect(self.refresh)
        self.slice.changed.connect(self.refresh)
        self.setLayout(column(self.slice, self.legend, self.plot, self.sentence, spacing=0))

    @classmethod
    def applies(cls, model: Model) -> bool:
        return model.unit_count > 0

    @classmethod
    def area_for(cls, model: Model) -> Area:
        return cls.area if model.architecture else "centre"

    @classmethod
    def title_for(cls, model: Model) -> str:
        return cls.title if model.competes else "Direction"

    def prepare(self, view_state: ViewState) -> tuple[CentroidScene, str]:
        model, snapshot, probe = view_state.model, view_state.snapshot, view_state.selection.probe
        plane = plane_of(model, self.slice.axes)
        if held := self._held:
            plane = held if held.basis is plane.basis else plane
        else:
            plane = frame_units(model, plane, snapshot.units)
        sentence = ""
        if model.architecture is None and not view_state.playing_fast:
            sentence = (
                narrate_probe(snapshot, np.array(probe))
                if probe
                else narrate(snapshot, view_state.slot, view_state.grain)
            )
        return survey(view_state, plane, self.plot.extent(plane)), sentence

    def draw(self, view_state: ViewState, prepared: tuple[CentroidScene, str]) -> None:
        model, (self.centroid_scene, sentence) = view_state.model, prepared
        roomy = self.height() >= theme.px(ROOMY)
        self.slice.offer(model)
        self.slice.setVisible(model.preprocessing.base_inputs > 2 and (roomy or self.slice.axes is not None))
        self.plot.show_rows(model, self.centroid_scene.plane, labelled=False)
        self.plot.show_selection(view_state)
        if (flat := model.preprocessing.base_inputs == 1) == self.plot.y_axis.style["showValues"]:
            self.plot.y_axis.setStyle(showValues=not flat)  # with one input, height means nothing
        self.k_means.setVisible(model.competes)
        self._fit_reference(model)
        self.sentence.setVisible(model.architecture is None)
        self.sentence.setText(sentence or "Pause, then step by phase to see one row's turn.")
        self.legend.show_keys(self._keys(view_state, self.centroid_scene, roomy))
        self._sheets[-1].update()

    def _keys(self, view_state: ViewState, found: CentroidScene, roomy: bool) -> list[Key]:
        colours = theme.colours
        if found.origin is not None:
            keys = [Key("w", theme.series_colour(0)), Key("first principal component", colours.ink, "dashed")]
        else:
            keys = [Key("unit (drag it)" if roomy else "unit", colours.muted, "star")]
            keys.append(Key("winner", colours.violet, "o"))
        if roomy:
            rows = "rows, coloured by nearest unit" if len(found.rows) else "rows, no labels"
            keys += [Key("next row", colours.violet, "o", hollow=True), Key(rows, colours.faint, "o")]
            keys += [Key("trail", colours.muted)] if found.trails and found.origin is None else []
            keys += [Key("neighbours on the map", colours.ink)] if len(found.links) else []
        elif found.origin is None:
            keys.append(Key("rows, by unit" if len(found.rows) else "rows, no labels", colours.faint, "o"))
        if found.starved:
            keys.append(Key(f"{len(found.starved)} starved", colours.bad, "o", hollow=True))
        if self.reference:
            ours = view_state.snapshot.metrics["quantization_error"]
            text = f"k-means: squared error {number(self.reference.error)}, the units' {number(ours)}"
            keys.append(Key(text, colours.ink, "+"))
        notes = [f"{len(found.plane.origin)} inputs, projected"] if found.plane.note and roomy else []
        return [*keys, *self.plot.points.keys, *map(Key, found.notes + notes)]

    def _paint_cells(self, canvas: PlotCanvas) -> None:
        if self.centroid_scene:
            paint_cells(canvas, self.centroid_scene)

    def _paint_units(self, canvas: PlotCanvas) -> None:
        if found := self.centroid_scene:
            centres = found.plane.project(self.reference.centres) if self.reference else np.zeros((0, 2))
            paint_units(canvas, found, centres)

    def _fit_reference(self, model: Model) -> None:
        wanted = (model.train, model.unit_count) if self.k_means.isChecked() and model.competes else ()
        if wanted != self._fitted:
            self._latest_job.cancel()
            self._fitted, self.reference = wanted, None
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
        unit, view_state = self._unit_at(*place) if place else None, self.session.view_state
        self.plot.viewport().setCursor(
            Qt.CursorShape.ArrowCursor if unit is None else Qt.CursorShape.OpenHandCursor
        )
        tip = ""
        if unit is not None and view_state and self.centroid_scene and unit < view_state.model.unit_count:
            wins = f", {view_state.snapshot.state.wins[unit]:,} wins" * view_state.model.competes
            tip = f"Unit {unit + 1}{wins}. Drag to move it."
            tip += f"<p>{clusters.STARVED_MEANS}</p>" * (unit in self.centroid_scene.starved)
        self.plot.setToolTip(tip + self.plot.points.tips.at(place))

    def _grab(self, x: float, y: float) -> Drag | None:
        unit = self._unit_at(x, y)
        if unit is None or self.centroid_scene is None:
            return None
        plane, (right, up), begun = (
            self.centroid_scene.plane,
            self.centroid_scene.places[unit] - (x, y),
            False,
        )
        self._held = plane
        self.session.select(competitor=unit)

        def drag(x: float, y: float) -> None:
            nonlocal begun
            move = partial(clusters.move_unit, plane=plane, unit=unit, place=(x + right, y + up), merge=begun)
            self.session.edit_shown(move, key="drag a unit" if begun else "")
            begun = True

        return drag

    def _let_go(self) -> None:
        self._held = None
        self.refresh()
