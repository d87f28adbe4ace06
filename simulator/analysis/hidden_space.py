"""The rows of the data, placed by the activities of one group of units."""

from dataclasses import dataclass, replace

import numpy as np

from simulator.analysis.drawing import shown_rows
from simulator.analysis.hidden_components import SteadyComponents
from simulator.analysis.hidden_rows import group_activities, row_names, unit_label
from simulator.base.arrays import Floats, Integers
from simulator.base.geometry import Bounds, padded
from simulator.data.split import Part
from simulator.layers.wiring import UnitGroup
from simulator.model.evaluation import row_work
from simulator.model.model import Model
from simulator.model.plane import plane_of
from simulator.training.snapshot import Snapshot

Units = tuple[int, int] | None  # those on the two axes; None for the principal components
FEWEST_ROWS = 200  # of each part, however large the network
MOST_ROWS = 1_500
_MULTIPLY_ADDS = 4e7  # for one part's rows in one frame
GRID_LINES = 11  # each way
GRID_POINTS = 41  # along each line


@dataclass(frozen=True, slots=True, eq=False)
class HiddenPicture:
    """Where things lie in a hidden space at one moment. A place that is not finite is NaN."""

    places: Floats  # (rows, 2), like `HiddenSpace.rows`
    grid: Floats  # (lines, points, 2): the input plane's grid; no lines unless there are two inputs
    marks: Floats  # (count, 2), for the further inputs that were asked for
    titles: tuple[str, str]
    bounds: Bounds
    shares: Floats | None  # of the training rows' variance, along each principal component


class HiddenSpace:
    """Pictures one group of a model's units, moment after moment. One thread uses it at a time."""

    def __init__(self, model: Model, group: UnitGroup) -> None:
        self.model = model
        self.group = group
        most = int(np.clip(_MULTIPLY_ADDS / (row_work(model) + group.size**2), FEWEST_ROWS, MOST_ROWS))
        parts = {name: _sample(model, part, most) for name, part in model.parts.items()}
        self.sampled = replace(model, parts=parts)  # the model with only the rows that are pictured
        self.rows = np.concatenate([part.rows for part in parts.values()])  # the training rows first
        self._order = np.argsort(self.rows)
        self.names = row_names(model, self.rows.tolist())
        self.x = np.concatenate([part.x for part in parts.values()])
        self._grid = _grid_inputs(model) if group.size > 1 else self.x[:0]
        self._components = SteadyComponents(model, group, self.sampled.train.x)

    def picture(self, snapshot: Snapshot, units: Units, marked: Part | None = None) -> HiddenPicture:
        """Place the rows, the grid and any `marked` rows. A lone unit is plotted against the row's number."""
        group = self.group
        marked = marked or self.sampled.train.take(np.arange(0))
        x = np.concatenate([self.x, marked.x, self._grid])
        (activities,) = group_activities(self.model, snapshot.values, x, [group])
        shares = None
        if group.size == 1:
            places = np.column_stack([activities, np.append(self.rows, marked.rows) + 1])
            places[len(self.rows) :][marked.rows < 0] = np.nan  # inputs of the user's own have no row
            titles = (self._title(0), "row")
        elif units:
            places = activities[:, list(units)]
            titles = (self._title(units[0]), self._title(units[1]))
        else:
            components = self._components.at(snapshot, activities[: len(self.sampled.train)])
            places = components.project(activities)
            titles = ("principal component 1", "principal component 2")
            shares = components.shares
        places[~(np.abs(places) < 1e150).all(axis=1)] = np.nan
        own, marks, grid = np.split(places, np.cumsum([len(self.rows), len(marked)]))
        bounds = self._bounds(own, by_units=shares is None)
        return HiddenPicture(own, grid.reshape(-1, GRID_POINTS, 2), marks, titles, bounds, shares)

    def indices(self, rows: Integers) -> Integers:
        """Where some of the pictured rows of the data set are in `self.rows`."""
        return self._order[np.searchsorted(self.rows, rows, sorter=self._order)]

    def short_name(self, row: int) -> str:
        """What to call any row of the data set: its name, or its number if it has none or a long one."""
        (name,) = row_names(self.model, [row])
        return name if 0 < len(name) <= 40 else f"row {row + 1:,}"

    def _title(self, unit: int) -> str:
        return unit_label(self.model, self.group, unit)

    def _bounds(self, places: Floats, by_units: bool) -> Bounds:
        """A view of all the rows. Units with a bounded activation show their whole range, and hold still."""
        finite = places[~np.isnan(places[:, 0])]
        if not len(finite):
            return padded(np.zeros((1, 2)))
        ends = np.array([finite.min(axis=0), finite.max(axis=0)])
        limits = np.array(self.group.bounds(training=False))
        if by_units and np.isfinite(limits).all():
            ends[:, : self.group.size] = limits[:, None]
        # A spread that is only rounding error must not be magnified to fill the view.
        is_flat = ends[1] - ends[0] < 1e-9 * np.abs(ends).max(axis=0) + 1e-12
        ends[1, is_flat] = ends[0, is_flat]
        return padded(ends)


def _sample(model: Model, part: Part, most: int) -> Part:
    """Up to `most` of the source's rows, and all the drawn ones."""
    given, drawn = shown_rows(model, part, most)
    return part.take(np.flatnonzero(np.isin(part.rows, np.append(given.rows, drawn.rows))))


def _grid_inputs(model: Model) -> Floats:
    """The (lines × points, inputs) along a square grid over the input plane, if there are two inputs."""
    if model.preprocessing.base_inputs != 2:
        return model.train.x[:0]
    plane = plane_of(model)
    left, right, bottom, top = padded(plane.project(model.train.x), margin=0)
    along, across = np.meshgrid(np.linspace(0, 1, GRID_POINTS), np.linspace(0, 1, GRID_LINES))
    level = np.column_stack([along.ravel(), across.ravel()])
    shares = np.concatenate([level, level[:, ::-1]])
    return plane.inputs(model, shares * (right - left, top - bottom) + (left, bottom))
