"""What the plot of competitive units shows of one view state. It is gathered off the GUI thread."""

from dataclasses import dataclass, field

import numpy as np
from PySide6.QtGui import QPolygonF

from simulator.analysis.rules import clusters
from simulator.base.arrays import Floats, Integers
from simulator.base.geometry import Bounds
from simulator.base.wording import number
from simulator.model.evaluation import nearest_units
from simulator.model.plane import Plane
from widgets.plots.canvas import polygon_of
from widgets.plots.points import MOST_SHOWN
from widgets.session.view_state import ViewState

MOST_TRAILS = 16
MOST_CELLS = 16  # more polygons than this are slow to cut; the rows take the units' colours instead
TRAIL_POINTS = 48


def _no_segments() -> Floats:
    return np.zeros((0, 2, 2))


@dataclass(slots=True, eq=False)
class CentroidScene:
    """Everything that the plot of competitive units paints.

    Places are in the plane's coordinates, and segments are (count, 2, 2).
    """

    plane: Plane
    places: Floats  # (units, 2)
    selected: int | None
    trails: dict[int, Floats] = field(default_factory=dict)  # by unit
    cells: list[QPolygonF] = field(default_factory=list)
    rows: Floats = field(default_factory=lambda: np.zeros((0, 2)))  # those to colour
    nearest: Integers = field(default_factory=lambda: np.zeros(0, np.int64))  # each one's unit
    links: Floats = field(default_factory=_no_segments)  # between neighbours on a map
    starved: list[int] = field(default_factory=list)
    winner: int | None = None
    distances: Floats = field(default_factory=_no_segments)  # from the row to the units measured so far
    moves: Floats = field(default_factory=_no_segments)  # that the pending row will cause
    origin: Floats | None = None  # for Hebb and Oja, whose weights are arrows from here
    component: Floats = field(default_factory=_no_segments)
    notes: list[str] = field(default_factory=list)


def build_scene(view_state: ViewState, plane: Plane, extent: Bounds) -> CentroidScene:
    """Project the units, and all that goes with them, onto a plane, of which `extent` is in view."""
    model, snapshot = view_state.model, view_state.snapshot
    selected = view_state.selection.competitor
    parameter = view_state.selection.parameter
    if parameter is not None and parameter >= model.unit_slice.start:
        selected = (parameter - model.unit_slice.start) // snapshot.units.shape[1]
    scene = CentroidScene(plane, plane.project(snapshot.units), selected)
    if model.competes:
        _add_clusters(scene, view_state, extent)
    else:
        _add_directions(scene, view_state, extent)
    trailed = list(range(model.unit_count)) if model.unit_count <= MOST_TRAILS else []
    if len(scene.links) or not trailed:
        trailed = [] if selected is None else [selected]
    if trailed:
        path = snapshot.path(model.unit_slice).values.reshape(-1, *snapshot.units.shape)
        kept = np.linspace(0, len(path) - 1, min(len(path), TRAIL_POINTS)).round().astype(np.int64)
        scene.trails = {unit: plane.project(path[kept, unit]) for unit in trailed}
    # With a network, tracing the whole batch is too slow for every frame.
    if not (view_state.playing_fast and model.architecture):
        _add_next_row(scene, view_state)
    return scene


def _add_clusters(scene: CentroidScene, view_state: ViewState, extent: Bounds) -> None:
    """Add the map's links, the starved units, and either Voronoi cells or rows coloured by unit."""
    model, units = view_state.model, view_state.snapshot.units
    scene.links = scene.places[clusters.map_links(model)]
    scene.starved = np.flatnonzero(clusters.starved(view_state.snapshot)).tolist()
    projected = units.shape[1] > 2  # a cell of the slice would not hold the rows that are projected onto it
    if len(scene.links) and not projected:
        return
    if projected or len(units) > MOST_CELLS:
        x = model.train.sample(MOST_SHOWN).x
        scene.rows = scene.plane.project(x)
        scene.nearest = nearest_units(model, units, x)[0]
    else:
        scene.cells = list(map(polygon_of, scene.plane.cells(units, extent)))


def _add_directions(scene: CentroidScene, view_state: ViewState, extent: Bounds) -> None:
    """Add what Hebb's and Oja's rules show: the first principal component, and the angle to it."""
    plane = scene.plane
    weights = view_state.snapshot.units[scene.selected or 0]
    component = clusters.first_component(view_state.model)
    reach = extent.right - extent.left + extent.top - extent.bottom
    scene.origin = plane.project(np.zeros_like(weights))
    scene.component = plane.project(component.mean + np.outer([-reach, reach], component.direction))[None]
    angle = f", {component.degrees_from(weights):.1f}° from it" if weights.any() else ""
    scene.notes.append(f"|w| = {number(float(np.linalg.norm(weights)))}{angle}")
    if not component.centred:
        scene.notes.append("The rule finds it only for centred inputs: try Standardize.")


def _add_next_row(scene: CentroidScene, view_state: ViewState) -> None:
    """Add the next row's distances to the units, its winner, and the moves that it will cause.

    Between whole updates the next row's winner is lit; inside one, only once it is picked.
    """
    place = view_state.snapshot.place
    outside = view_state.outside
    plane = scene.plane
    contest = view_state.snapshot.trace.contest(view_state.slot, outside.x if outside else None)
    decided = view_state.shows_whole_pass or place.reached("winner")
    if decided or place.reached("distances"):
        # Rows before this one in a batch have moved the units, so a line may end beside its star.
        before, row = plane.project(contest.before), plane.project(contest.x)
        if contest.winner is not None:
            scene.winner = contest.winner if decided else None
            ends = before[[contest.winner]] if decided else before[: (place.unit or 0) + 1]
            scene.distances = np.stack([np.broadcast_to(row, ends.shape), ends], axis=1)
        if place.phase == "move" and not outside:
            scene.moves = np.stack([before, plane.project(contest.after)], axis=1)[contest.rates > 0]
