"""The rows of the data, placed by the activities of one group of units."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from simulator.analysis.drawing import shown_rows
from simulator.analysis.hidden_components import SteadyComponents
from simulator.analysis.hidden_rows import group_activities, row_names, unit_label
from simulator.base.arrays import Floats, Integers
from simulator.base.geometry import Bounds, padded
from simulator.data.dataset import Feature
from simulator.data.split import Part
from simulator.layers.tape import SEQUENCE
from simulator.layers.wiring import UnitGroup
from simulator.model import evaluation
from simulator.model.model import Model
from simulator.model.plane import has_plane, plane_of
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
    boundary: Floats  # two far points of the line where the output changes class, or none if it is no line


class HiddenSpace:
    """Pictures one group of a model's units, moment after moment. One thread uses it at a time.

    A sequence is pictured at one step: its last or, with a target at each step, one that differs from row to
    row. Such a point is then named and coloured for the symbol at its step.
    """

    def __init__(self, model: Model, group: UnitGroup) -> None:
        self.model = model
        self.group = group
        self._by_step = group.outputs.axes == SEQUENCE
        self.width = group.outputs.units if self._by_step else group.size  # a point's coordinates
        most = int(np.clip(_MULTIPLY_ADDS / (model.network.row_work + self.width**2), FEWEST_ROWS, MOST_ROWS))
        parts = {name: _sample(model, part, most) for name, part in model.parts.items()}
        self.sampled = replace(model, parts=parts)  # the model with only the rows that are pictured
        self.rows = np.concatenate([part.rows for part in parts.values()])  # the training rows first
        self._order = np.argsort(self.rows)
        self.names = row_names(model, self.rows.tolist())
        self.x = np.concatenate([part.x for part in parts.values()])
        self._grid = _grid_inputs(model) if self.width > 1 else self.x[:0]
        self._components = SteadyComponents(partial(self._activities, parts["train"].rows, parts["train"].x))
        if model.dataset.each_step:
            self._name_by_symbol()

    def _steps(self, rows: Integers) -> Integers:
        """The step at which each of some rows of the data set is pictured."""
        sequence = self.model.dataset.sequence
        assert sequence
        return (rows if sequence.each_step else np.full(len(rows), -1)) % sequence.length

    def _activities(self, rows: Integers, x: Floats, values: Floats) -> Floats:
        (activities,) = group_activities(self.model, values, x, [self.group])
        if not self._by_step:
            return activities
        return activities.reshape(len(x), -1, self.width)[np.arange(len(x)), self._steps(rows)]

    def _name_by_symbol(self) -> None:
        """Give each point the symbol at its step as its name, and that symbol's sort as its class."""
        dataset = self.model.dataset
        assert dataset.sequence
        sorts = dataset.sequence.symbol_classes or dataset.symbols
        classes = tuple(dict.fromkeys(sorts))
        class_of_symbol = np.array([classes.index(each) for each in sorts], np.float64)
        parts = {}
        self.names = []
        for name, part in self.sampled.parts.items():
            symbols = part.x[np.arange(len(part)), self._steps(part.rows)].astype(np.int64)
            parts[name] = replace(part, y=class_of_symbol[symbols])
            self.names += [dataset.symbols[each] for each in symbols]
        by_symbol = replace(dataset, targets=(Feature("symbol", classes),))
        self.sampled = replace(self.sampled, parts=parts, dataset=by_symbol)

    def picture(self, snapshot: Snapshot, units: Units, marked: Part | None = None) -> HiddenPicture:
        """Place the rows, the grid and any `marked` rows. A lone unit is plotted against the row's number."""
        marked = marked or self.sampled.train.take(np.arange(0))
        x = np.concatenate([self.x, marked.x, self._grid])
        activities = self._activities(np.append(self.rows, marked.rows), x, snapshot.values)
        shares = None
        if self.width == 1:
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
        boundary = self._boundary(snapshot.values, own, bounds)
        return HiddenPicture(own, grid.reshape(-1, GRID_POINTS, 2), marks, titles, bounds, shares, boundary)

    def _boundary(self, values: Floats, places: Floats, bounds: Bounds) -> Floats:
        """The line where the output's sum is 0, if that sum is a linear function of the two axes."""
        model = self.model
        no_line = np.zeros((0, 2))
        changes_at_zero = (
            len(model.dataset.classes) == 2 and model.settings.value("network.output") != "linear"
        )
        is_last = self.group is model.network.wiring.groups[-2]
        if self.width != 2 or self._by_step or not (is_last and changes_at_zero):
            return no_line
        sums = evaluation.logits_and_outputs(model, values, self.x)[0].reshape(len(self.x), -1)
        if sums.shape[1] != 1 or not (np.isfinite(sums).all() and np.isfinite(places).all()):
            return no_line
        left, right, bottom, top = bounds
        middle = np.array([left + right, bottom + top]) / 2
        terms = np.column_stack([places - middle, np.ones(len(places))])
        fit, _, rank, _ = np.linalg.lstsq(terms, sums[:, 0])
        steepness = np.linalg.norm(fit[:2])
        if not (rank == 3 and np.abs(terms @ fit - sums[:, 0]).max() < 1e-5 * steepness):
            return no_line
        normal = fit[:2] / steepness
        along = np.array([-normal[1], normal[0]]) * np.hypot(right - left, top - bottom)
        nearest = middle - normal * fit[2] / steepness
        return np.array([nearest - along, nearest + along])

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
            ends[:, : self.width] = limits[:, None]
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
    if model.preprocessing.base_inputs != 2 or not has_plane(model):
        return model.train.x[:0]
    plane = plane_of(model)
    left, right, bottom, top = padded(plane.project(model.train.x), margin=0)
    along, across = np.meshgrid(np.linspace(0, 1, GRID_POINTS), np.linspace(0, 1, GRID_LINES))
    level = np.column_stack([along.ravel(), across.ravel()])
    shares = np.concatenate([level, level[:, ::-1]])
    return plane.inputs(model, shares * (right - left, top - bottom) + (left, bottom))
