"""Drawing on data of one or two inputs: strokes become the live settings `data.added` and `data.erased`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from simulator.base.arrays import Floats, Integers
from simulator.base.errors import StudioError
from simulator.base.geometry import Bounds
from simulator.data.split import Part, PartName
from simulator.model.model import Model
from simulator.model.plane import has_plane
from simulator.model.shown_output import shown_output
from simulator.run import Run
from simulator.settings.data_section import DrawnPoint
from simulator.settings.experiment import Experiment
from simulator.settings.sources import Task

Tool = Literal["add", "spray", "move", "relabel", "erase"]

MOST_DRAWN = 10_000
SPRAYED_PER_PLACE = 2  # points, at each place of a stroke
_BLANK_EXTENT = 2.0  # an empty plane is not standardized, so it spans about what standardized data does


def can_draw(model: Model) -> bool:
    """Whether the data can be drawn on: one or two inputs, all numbers, one target at most, no trials."""
    if model.dataset.several_outputs or not has_plane(model):
        return False
    features = model.dataset.features
    numbers = not any(feature.categories for feature in features)
    return numbers and len(features) <= 2 and model.settings.data.source != "conditioning"


def is_drawn_over(model: Model) -> bool:
    """Whether there is a drawing, and rows to go back to: an empty plane has none."""
    data = model.experiment.data
    emptied = data.source == "points" and len(data.erased) == len(model.dataset.y)
    return bool(data.added or data.erased) and not emptied


def blank(task: Task, classes: int = 2) -> Experiment:
    """A plane to draw on. Training needs a row, so it starts with one point, or one of each class."""
    ends = [-_BLANK_EXTENT, _BLANK_EXTENT]
    x = [[end, end] for end in ends]
    y = [0.0, classes - 1.0]
    starts = [DrawnPoint(x=(0.0, 0.0))]
    if task == "classification":
        angles = np.pi * (1 + 2 * np.arange(classes) / classes)
        places = np.column_stack([np.cos(angles), np.sin(angles)]).round(2) + 0.0  # adding 0 turns −0 into 0
        starts = [DrawnPoint(x=tuple(place), y=float(index)) for index, place in enumerate(places.tolist())]
    elif task == "regression":
        x = [[end] for end in ends]
        y = ends
        starts = [DrawnPoint(x=(0.0,))]
    # The two given rows only mark out the plane and the classes.
    return Experiment.from_dict({"data": {"x": x, "y": y, "task": task, "erased": [0, 1], "added": starts}})


def drawn_rows(model: Model, part: Part) -> Part:
    """The rows of a part that the user drew. They are numbered after the source's."""
    return part.take(np.arange(np.searchsorted(part.rows, len(model.dataset.y)), len(part)))


def widened(bounds: Bounds, places: Floats) -> Bounds:
    """Bounds that hold (count, 2) places too. The centre stays, so places in view never shift the view."""
    centre = np.reshape(bounds, (2, 2)).mean(axis=1)
    beyond = np.abs(places - centre).max(axis=0, initial=0.0) - (centre - bounds[::2])
    x, y = np.maximum(beyond, 0.0).tolist()
    return Bounds(bounds.left - x, bounds.right + x, bounds.bottom - y, bounds.top + y)


def shown_rows(model: Model, part: Part, most: int) -> tuple[Part, Part]:
    """Up to `most` of the source's rows, and all the drawn ones. Drawing leaves the sample as it is."""
    drawn = drawn_rows(model, part)
    given = len(part) - len(drawn)
    chosen = np.arange(given)
    if given > most:
        # Multiples of the golden ratio, modulo 1, spread the sample evenly, whatever the rows' order.
        ranks = part.rows[:given] * (5**0.5 - 1) / 2 % 1
        chosen = np.sort(np.argpartition(ranks, most)[:most])
    return part.take(chosen), drawn


@dataclass(frozen=True, slots=True)
class Brush:
    """A drawing tool and its options, fixed for one stroke.

    Its reach is an ellipse, since the axes differ in scale. That is the gap between added points, twice the
    standard deviation of a spray, and how near a row must be to be moved, relabelled or erased.
    """

    tool: Tool
    reach: tuple[float, float]  # along each axis, in the plot's coordinates
    view: Bounds  # what the plot shows; no point is put beyond it
    target: float = 0.0  # a class's index, or a regression target in its own units
    held_out: bool = False  # of new points
    labelled: bool = True  # the plot shows targets and every part, rather than the bare training rows
    most_shown: int = MOST_DRAWN  # of each part's source rows; only those can be picked up


class Stroke:
    """Applies one gesture of a brush to a run, as one undo.

    Places are (count, 2), in a plot's coordinates: the inputs as the network sees them or, on a labelled plot
    of one input, that input and the target in its own units.
    """

    def __init__(self, brush: Brush, shown: Model) -> None:
        self._brush = brush
        self._dataset = shown.dataset
        self._height_is_target = brush.labelled and len(shown.dataset.features) == 1
        self._random = np.random.default_rng([shown.settings.seed, len(shown.settings.data.added)])
        self._latest_model: Model | None = None  # as this stroke last left it
        self._last: Floats | None = None  # where the pointer was or, when adding, the newest point is
        self._dragged: tuple[int, Floats] | None = None  # a row, and its offset from the pointer

    def extend(self, run: Run, path: Sequence[tuple[float, float]]) -> None:
        """Go on through more places. It does nothing once something else has changed the run."""
        model = run.model
        places = np.array(path, dtype=np.float64).reshape(-1, 2)
        if not len(places) or model.dataset is not self._dataset or self._latest_model not in (None, model):
            return
        hidden = set()  # the parts that the plot does not show, and that a stroke must not touch
        if not self._brush.labelled:
            hidden = {"held_out", "validation"}
        elif run.sealed:
            hidden = {"held_out"}
        draft = _Draft(model, {name: part for name, part in model.parts.items() if name not in hidden})
        match self._brush.tool:
            case "add" | "spray":
                part: PartName = "held_out" if self._brush.held_out and "held_out" not in hidden else "train"
                fresh = self._spaced(places) if self._brush.tool == "add" else self._sprayed(places)
                draft.added += [self._point(model, place, self._brush.target, part) for place in fresh]
            case "move":
                self._move(draft, places)
            case "relabel":
                self._relabel(draft, places)
            case "erase":
                self._erase(draft, places)
        run.change_to(
            draft.experiment(), f"{self._brush.tool.capitalize()} points", merge=bool(self._latest_model)
        )
        if run.model is not model:
            self._latest_model = run.model

    def _distances(self, places: Floats, place: Floats) -> Floats:
        """From each of `places` to `place`, where 1 is the brush's reach."""
        distances: Floats = np.linalg.norm((places - place) / self._brush.reach, axis=-1)
        return distances

    def _places(self, model: Model, part: Part) -> Floats:
        """Where the plot shows a part's rows."""
        if len(model.dataset.features) == 2:
            return part.x[:, :2]
        shown = shown_output(model)
        heights = shown.heights(shown.targets(part.y)) if self._height_is_target else np.zeros(len(part))
        return np.column_stack([part.x[:, 0], heights])

    def _point(self, model: Model, place: Floats, target: float, part: PartName) -> DrawnPoint:
        """The point at a place, in the data's own units."""
        if self._height_is_target:
            shown = shown_output(model)
            levels = shown.heights(np.arange(len(shown.classes), dtype=np.float64))
            target = float(np.abs(levels - place[1]).argmin() if shown.classes else place[1])
        x = model.preprocessing.inputs_in_data_units(place[: len(model.dataset.features)])
        return _drawn_point(x, target if model.dataset.target else 0.0, part)

    def _spaced(self, places: Floats) -> list[Floats]:
        """Those of the places that are at least the brush's reach from the last one kept."""
        kept = []
        for place in places:
            if self._last is None or self._distances(place, self._last) >= 1:
                kept.append(place)
                self._last = place
        return kept

    def _sprayed(self, places: Floats) -> list[Floats]:
        """Random spots around each place, without those that fall out of view."""
        centres = np.repeat(places, SPRAYED_PER_PLACE, axis=0)
        spots = centres + self._random.normal(0, 0.5, centres.shape) * self._brush.reach
        return list(spots[(self._in_view(spots) == spots).all(axis=1)])

    def _in_view(self, places: Floats) -> Floats:
        """The places, each moved to the nearest spot in view."""
        return np.clip(places, self._brush.view[::2], self._brush.view[1::2])

    def _move(self, draft: "_Draft", places: Floats) -> None:
        """Pick a row up at the stroke's first place, and drag it to the latest."""
        if self._last is None:
            self._last = places[0]
            self._pick_up(draft, places[0])
        if self._dragged and (places[-1] != self._last).any():
            row, offset = self._dragged
            self._last = places[-1]
            name = next(name for name, part in draft.parts.items() if row in part.rows)
            moved = self._point(draft.model, self._in_view(places[-1] + offset), draft.row(row)[1], name)
            self._dragged = draft.replace(row, moved), offset

    def _pick_up(self, draft: "_Draft", place: Floats) -> None:
        """Start dragging the nearest of the shown rows, if one is within reach."""
        least = 1.0
        for part in draft.parts.values():
            for shown in filter(len, shown_rows(draft.model, part, self._brush.most_shown)):
                spots = self._places(draft.model, shown)
                distances = self._distances(spots, place)
                nearest = distances.argmin()
                if distances[nearest] <= least:
                    least = distances[nearest]
                    self._dragged = int(shown.rows[nearest]), spots[nearest] - place

    def _swept(self, draft: "_Draft", places: Floats) -> dict[PartName, Integers]:
        """The rows within reach of the path, which runs straight from each place to the next."""
        corners = np.vstack([places[:1] if self._last is None else self._last, places]) / self._brush.reach
        self._last = places[-1]
        swept = {}
        for name, part in draft.parts.items():
            spots = self._places(draft.model, part) / self._brush.reach
            swept[name] = part.rows[_near_path(spots, corners)]
        return swept

    def _relabel(self, draft: "_Draft", places: Floats) -> None:
        for name, rows in self._swept(draft, places).items():
            for row in rows.tolist():
                x, y = draft.row(row)
                if y != self._brush.target:
                    draft.replace(row, _drawn_point(x, self._brush.target, name))

    def _erase(self, draft: "_Draft", places: Floats) -> None:
        swept = self._swept(draft, places)
        rows = np.concatenate(list(swept.values()))
        if len(swept["train"]) == len(draft.model.train) and len(rows) > 1:
            # Training needs a row, so one is spared. Erasing that one alone is refused, with the reason.
            rows = rows[rows != swept["train"][0]]
        draft.erase(rows.tolist())


class _Draft:
    """A model's drawing, being changed. Rows are numbered as in its parts: drawn ones follow the source's."""

    def __init__(self, model: Model, parts: dict[PartName, Part]) -> None:
        self.model, self.parts = model, parts
        self.added, self.erased = list(model.experiment.data.added), list(model.experiment.data.erased)
        self._source_rows = len(model.dataset.y)

    def row(self, row: int) -> tuple[Floats, float]:
        """A row's inputs and target, in their own units."""
        if row >= self._source_rows:
            point = self.added[row - self._source_rows]
            return np.array(point.x), point.y
        x = self.model.dataset.x[row]
        return np.where(np.isnan(x), self.model.preprocessing.fill, x), float(self.model.dataset.y[row])

    def replace(self, row: int, point: DrawnPoint) -> int:
        """Put a point in a row's place, and return its number. A source's row is erased and drawn anew."""
        if row >= self._source_rows:
            self.added[row - self._source_rows] = point
            return row
        self.erased.append(row)
        self.added.append(point)
        return self._source_rows + len(self.added) - 1

    def erase(self, rows: list[int]) -> None:
        gone = set(rows)
        self.erased += [row for row in rows if row < self._source_rows]
        self.added = [point for row, point in enumerate(self.added, self._source_rows) if row not in gone]

    def experiment(self) -> Experiment:
        """The model's experiment, with this drawing."""
        experiment = self.model.experiment
        if len(self.added) > max(MOST_DRAWN, len(experiment.data.added)):
            raise StudioError(f"A drawing holds at most {MOST_DRAWN:,} added, moved or relabelled points.")
        return experiment.with_drawing(self.added, self.erased)


def _drawn_point(x: Floats, y: float, part: PartName) -> DrawnPoint:
    return DrawnPoint(x=tuple(x.tolist()), y=y, held_out=part == "held_out", validation=part == "validation")


def _near_path(spots: Floats, corners: Floats) -> NDArray[np.bool_]:
    """For each spot, whether it is within a distance of 1 of the polyline through `corners`."""
    near = np.zeros(len(spots), bool)
    boxed = np.flatnonzero(((spots >= corners.min(0) - 1) & (spots <= corners.max(0) + 1)).all(axis=1))
    for start, step in zip(corners[:-1], np.diff(corners, axis=0), strict=True):
        offsets = spots[boxed] - start
        along = np.clip(offsets @ step / (step @ step or 1.0), 0, 1)
        near[boxed] |= np.linalg.norm(offsets - along[:, None] * step, axis=1) <= 1
    return near
