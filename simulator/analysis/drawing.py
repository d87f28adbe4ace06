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
from simulator.run import Run
from simulator.settings.data_section import DrawnPoint
from simulator.settings.experiment import Experiment
from simulator.settings.sources import Task

Tool = Literal["add", "spray", "move", "relabel", "erase"]

MOST_DRAWN = 10_000
REACH: dict[Tool, float] = {"add": 12, "spray": 16, "move": 8, "relabel": 10, "erase": 10}  # in pixels
PUFF = 2  # the points sprayed at each place of a stroke
_BLANK_REACH = 2.0  # an empty plane is not standardized, so it spans about what standardized data does


def can_draw(model: Model) -> bool:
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
    ends = [-_BLANK_REACH, _BLANK_REACH]
    x, y = [[end, end] for end in ends], [0.0, classes - 1.0]
    starts = [DrawnPoint(x=(0.0, 0.0))]
    if task == "classification":
        angles = np.pi * (1 + 2 * np.arange(classes) / classes)
        places = np.column_stack([np.cos(angles), np.sin(angles)]).round(2) + 0.0
        starts = [DrawnPoint(x=tuple(place), y=float(index)) for index, place in enumerate(places.tolist())]
    elif task == "regression":
        x, y, starts = [[end] for end in ends], ends, [DrawnPoint(x=(0.0,))]
    # The two given rows only mark out the plane and the classes.
    return Experiment.from_dict({"data": {"x": x, "y": y, "task": task, "erased": [0, 1], "added": starts}})


def drawn_rows(model: Model, part: Part) -> Part:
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
        ranks = part.rows[:given] * (5**0.5 - 1) / 2 % 1  # spread evenly, whatever the rows' order
        chosen = np.sort(np.argpartition(ranks, most)[:most])
    return part.take(chosen), drawn


@dataclass(frozen=True, slots=True)
class Brush:
    tool: Tool
    pixel: tuple[float, float]  # the size of one pixel, in the plot's coordinates
    view: Bounds  # what the plot shows; no point is put beyond it
    target: float = 0.0  # a class's index, or a regression target in its own units
    held_out: bool = False  # of new points
    labelled: bool = True  # the plot shows targets and every part, rather than the bare training rows
    most_shown: int = MOST_DRAWN  # of each part's source rows; only those can be picked up


class Stroke:
    """One gesture, and so one undo. Places are a plot's coordinates: the inputs as the network sees them
    or, on a labelled plot of one input, that input and the target in its own units."""

    def __init__(self, brush: Brush, shown: Model) -> None:
        self._brush, self._dataset = brush, shown.dataset
        self._on_target = brush.labelled and len(shown.dataset.features) == 1
        self._random = np.random.default_rng([shown.settings.seed, len(shown.settings.data.added)])
        self._left: Model | None = None  # as this stroke last left it
        self._last: Floats | None = None  # where the pointer was or, when adding, the newest point is
        self._held: tuple[int, Floats] | None = None  # the row being moved, and its offset from the pointer

    def extend(self, run: Run, path: Sequence[tuple[float, float]]) -> None:
        """Go on through more places. It does nothing once something else has changed the run."""
        model, places = run.model, np.array(path, dtype=np.float64).reshape(-1, 2)
        if not len(places) or model.dataset is not self._dataset or self._left not in (None, model):
            return
        hidden = (
            ({"held_out"} if run.sealed else set()) if self._brush.labelled else {"held_out", "validation"}
        )
        sheet = _Sheet(model, {name: part for name, part in model.parts.items() if name not in hidden})
        match self._brush.tool:
            case "add" | "spray":
                part: PartName = "held_out" if self._brush.held_out and "held_out" not in hidden else "train"
                fresh = self._spaced(places) if self._brush.tool == "add" else self._sprayed(places)
                sheet.added += [self._point(model, place, self._brush.target, part) for place in fresh]
            case "move":
                self._move(sheet, places)
            case "relabel":
                self._relabel(sheet, places)
            case "erase":
                self._erase(sheet, places)
        run.change_to(sheet.experiment(), f"{self._brush.tool.capitalize()} points", merge=bool(self._left))
        if run.model is not model:
            self._left = run.model

    def _distances(self, places: Floats, place: Floats) -> Floats:
        """In pixels."""
        distances: Floats = np.linalg.norm((places - place) / self._brush.pixel, axis=-1)
        return distances

    def _places(self, model: Model, part: Part) -> Floats:
        if len(model.dataset.features) == 2:
            return part.x[:, :2]
        heights = model.preprocessing.own_targets(part.y) if self._on_target else np.zeros(len(part))
        return np.column_stack([part.x[:, 0], heights])

    def _point(self, model: Model, place: Floats, target: float, part: PartName) -> DrawnPoint:
        if self._on_target:
            classes = len(model.dataset.classes)
            target = float(np.clip(np.rint(place[1]), 0, classes - 1) if classes else place[1])
        x = model.preprocessing.own_inputs(place[: len(model.dataset.features)])
        return _drawn(x, target if model.dataset.target else 0.0, part)

    def _spaced(self, places: Floats) -> list[Floats]:
        kept = []
        for place in places:
            if self._last is None or self._distances(place, self._last) >= REACH["add"]:
                kept.append(place)
                self._last = place
        return kept

    def _sprayed(self, places: Floats) -> list[Floats]:
        centres = np.repeat(places, PUFF, axis=0)
        spots = centres + self._random.normal(0, REACH["spray"] / 2, centres.shape) * self._brush.pixel
        return list(spots[(self._in_view(spots) == spots).all(axis=1)])

    def _in_view(self, places: Floats) -> Floats:
        return np.clip(places, self._brush.view[::2], self._brush.view[1::2])

    def _move(self, sheet: "_Sheet", places: Floats) -> None:
        model = sheet.model
        if self._last is None:
            self._last, least = places[0], REACH["move"]
            for part in sheet.parts.values():
                for shown in filter(len, shown_rows(model, part, self._brush.most_shown)):
                    spots = self._places(model, shown)
                    away = self._distances(spots, places[0])
                    if away.min() <= least:
                        near, least = away.argmin(), away.min()
                        self._held = int(shown.rows[near]), spots[near] - places[0]
        if self._held and (places[-1] != self._last).any():
            (row, offset), self._last = self._held, places[-1]
            name = next(name for name, part in sheet.parts.items() if row in part.rows)
            moved = self._point(model, self._in_view(places[-1] + offset), sheet.row(row)[1], name)
            self._held = sheet.replace(row, moved), offset

    def _swept(self, sheet: "_Sheet", places: Floats) -> dict[PartName, Integers]:
        """The rows within reach of the path, which runs straight from each place to the next."""
        corners = np.vstack([places[:1] if self._last is None else self._last, places]) / self._brush.pixel
        self._last, swept = places[-1], {}
        for name, part in sheet.parts.items():
            spots = self._places(sheet.model, part) / self._brush.pixel
            swept[name] = part.rows[_near_path(spots, corners, REACH[self._brush.tool])]
        return swept

    def _relabel(self, sheet: "_Sheet", places: Floats) -> None:
        for name, rows in self._swept(sheet, places).items():
            for row in rows.tolist():
                x, y = sheet.row(row)
                if y != self._brush.target:
                    sheet.replace(row, _drawn(x, self._brush.target, name))

    def _erase(self, sheet: "_Sheet", places: Floats) -> None:
        swept = self._swept(sheet, places)
        rows = np.concatenate(list(swept.values()))
        if len(swept["train"]) == len(sheet.model.train) and len(rows) > 1:
            rows = rows[rows != swept["train"][0]]  # alone, the last training row is refused with a reason
        sheet.erase(rows.tolist())


class _Sheet:
    """A model's drawing, being changed. Rows are numbered as in its parts: drawn ones follow the source's."""

    def __init__(self, model: Model, parts: dict[PartName, Part]) -> None:
        self.model, self.parts = model, parts
        self.added, self.erased = list(model.experiment.data.added), list(model.experiment.data.erased)
        self._given = len(model.dataset.y)

    def row(self, row: int) -> tuple[Floats, float]:
        """Its inputs and target, in their own units."""
        if row >= self._given:
            point = self.added[row - self._given]
            return np.array(point.x), point.y
        x = self.model.dataset.x[row]
        return np.where(np.isnan(x), self.model.preprocessing.fill, x), float(self.model.dataset.y[row])

    def replace(self, row: int, point: DrawnPoint) -> int:
        """Returns the row's new number."""
        if row >= self._given:
            self.added[row - self._given] = point
            return row
        self.erased.append(row)
        self.added.append(point)
        return self._given + len(self.added) - 1

    def erase(self, rows: list[int]) -> None:
        gone = set(rows)
        self.erased += [row for row in rows if row < self._given]
        self.added = [point for row, point in enumerate(self.added, self._given) if row not in gone]

    def experiment(self) -> Experiment:
        experiment = self.model.experiment
        if len(self.added) > max(MOST_DRAWN, len(experiment.data.added)):
            raise StudioError(f"A drawing holds at most {MOST_DRAWN:,} added, moved or relabelled points.")
        return experiment.with_drawing(self.added, self.erased)


def _drawn(x: Floats, y: float, part: PartName) -> DrawnPoint:
    return DrawnPoint(x=tuple(x.tolist()), y=y, held_out=part == "held_out", validation=part == "validation")


def _near_path(spots: Floats, corners: Floats, reach: float) -> NDArray[np.bool_]:
    near = np.zeros(len(spots), bool)
    boxed = np.flatnonzero(
        ((spots >= corners.min(0) - reach) & (spots <= corners.max(0) + reach)).all(axis=1)
    )
    for start, step in zip(corners[:-1], np.diff(corners, axis=0), strict=True):
        offsets = spots[boxed] - start
        along = np.clip(offsets @ step / (step @ step or 1.0), 0, 1)
        near[boxed] |= np.linalg.norm(offsets - along[:, None] * step, axis=1) <= reach
    return near
