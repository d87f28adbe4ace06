"""What the plot of competitive units shows of one moment. It is gathered off the GUI thread."""

from dataclasses import dataclass, field

import numpy as np

from simulator.analysis.rules import clusters
from simulator.base.arrays import Floats, Integers
from simulator.base.geometry import Bounds
from simulator.base.wording import number
from simulator.model.evaluation import nearest_units
from simulator.model.plane import Plane
from widgets.plots.points import MOST_SHOWN
from widgets.session.view_state import ViewState

MOST_TRAILS = 16
MOST_CELLS = 16  # more polygons than this are slow to cut; the rows take the units' colours instead
TRAIL_POINTS = 48


def _no_segments() -> Floats:
    return np.zeros((0, 2, 2))


@dataclass(slots=True, eq=False)
class CentroidScene:
    """Places are in the plane's coordinates, and segments are (count, 2, 2)."""

    plane: Plane
    places: Floats  # (units, 2)
    selected: int | None
    trails: dict[int, Floats] = field(default_factory=dict)  # by unit
    cells: list[Floats] = field(default_factory=list)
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


def survey(view_state: ViewState, plane: Plane, extent: Bounds) -> CentroidScene:
    model, snapshot, selected = view_state.model, view_state.snapshot, view_state.selection.competitor
    if (parameter := view_state.selection.parameter) is not None and parameter >= model.unit_slice.start:
        selected = (parameter - model.unit_slice.start) // snapshot.units.shape[1]
    found = CentroidScene(plane, plane.project(snapshot.units), selected)
    if model.competes:
        _add_clusters(found, view_state, extent)
    else:
        _add_directions(found, view_state, extent)
    trailed = list(range(model.unit_count)) if model.unit_count <= MOST_TRAILS else []
    if len(found.links) or not trailed:
        trailed = [] if selected is None else [selected]
    if trailed:
        path = snapshot.path(model.unit_slice).values.reshape(-1, *snapshot.units.shape)
        kept = np.linspace(0, len(path) - 1, min(len(path), TRAIL_POINTS)).round().astype(np.int64)
        found.trails = {unit: plane.project(path[kept, unit]) for unit in trailed}
    if not (
        view_state.playing_fast and model.architecture
    ):  # a whole batch's trace is too dear for every frame
        _add_contest(found, view_state)
    return found


def _add_clusters(found: CentroidScene, view_state: ViewState, extent: Bounds) -> None:
    model, units = view_state.model, view_state.snapshot.units
    found.links = found.places[clusters.map_links(model)]
    found.starved = np.flatnonzero(clusters.starved(view_state.snapshot)).tolist()
    projected = units.shape[1] > 2  # a cell of the slice would not hold the rows that are projected onto it
    if len(found.links) and not projected:
        return
    if projected or len(units) > MOST_CELLS:
        x = model.train.sample(MOST_SHOWN).x
        found.rows, found.nearest = found.plane.project(x), nearest_units(model, units, x)[0]
    else:
        found.cells = found.plane.cells(units, extent)


def _add_directions(found: CentroidScene, view_state: ViewState, extent: Bounds) -> None:
    plane, weights = found.plane, view_state.snapshot.units[found.selected or 0]
    component = clusters.first_component(view_state.model)
    reach = extent.right - extent.left + extent.top - extent.bottom
    found.origin = plane.project(np.zeros_like(weights))
    found.component = plane.project(component.mean + np.outer([-reach, reach], component.direction))[None]
    angle = f", {component.degrees_from(weights):.1f}° from it" if weights.any() else ""
    found.notes.append(f"|w| = {number(float(np.linalg.norm(weights)))}{angle}")
    if not component.centred:
        found.notes.append("The rule finds it only for centred inputs: try Standardize.")


def _add_contest(found: CentroidScene, view_state: ViewState) -> None:
    """Between whole updates the next row's winner is lit; inside one, only once it is picked."""
    place, probe, plane = view_state.snapshot.place, view_state.selection.probe, found.plane
    contest = view_state.snapshot.trace.contest(view_state.slot, np.array(probe) if probe else None)
    decided = bool(probe) or view_state.grain in ("batch", "epoch") or place.reached("winner")
    if decided or place.reached("distances"):
        # Rows before this one in a batch have moved the units, so a line may end beside its star.
        before, row = plane.project(contest.before), plane.project(contest.x)
        if contest.winner is not None:
            found.winner = contest.winner if decided else None
            ends = before[[contest.winner]] if decided else before[: (place.unit or 0) + 1]
            found.distances = np.stack([np.broadcast_to(row, ends.shape), ends], axis=1)
        if place.phase == "move" and not probe:
            found.moves = np.stack([before, plane.project(contest.after)], axis=1)[contest.rates > 0]
