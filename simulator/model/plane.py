"""A plane through the input space, and what a run computes across it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from simulator.base.arrays import Floats, Integers
from simulator.base.geometry import NO_SEGMENTS, Bounds, contour, grid, padded, segments_of, voronoi
from simulator.layers.tape import Tensor
from simulator.model import evaluation
from simulator.model.model import Model
from simulator.model.shown_output import shown_output

# Two base inputs; None for both of two inputs, or else the principal components.
Axes = tuple[int, int] | None
# From (rows, inputs) to scores and outputs, as (2, rows, outputs). The largest score decides the class or,
# where there is one output, the score's sign does.
Predictor = Callable[[Floats], Floats]

_MOST_PIXELS = 64
_planes: WeakKeyDictionary[Model, dict[Axes, "Plane"]] = WeakKeyDictionary()


@dataclass(frozen=True, slots=True, eq=False)
class Plane:
    """A plane through a space of inputs or parameters, with the coordinates that a plot gives it.

    Inputs are in the units that the network sees. With one input, the second coordinate is always 0.
    """

    origin: Floats  # (base inputs,)
    basis: Floats  # (2, base inputs), orthonormal
    labels: tuple[str, str]
    note: str  # says what is held fixed, where this is a slice
    bounds: Bounds  # around the data

    def project(self, x: Floats) -> Floats:
        """The (…, 2) coordinates of the points of the plane that are nearest to (…, inputs)."""
        return (x[..., : len(self.origin)] - self.origin) @ self.basis.T

    def lift(self, points: Floats) -> Floats:
        """The (…, base inputs) at (…, 2) coordinates."""
        return self.origin + points @ self.basis

    def inputs(self, model: Model, points: Floats) -> Floats:
        """The network's (rows, inputs), derived ones included, at (rows, 2) coordinates."""
        return model.preprocessing.with_derived(self.lift(points))

    def cells(self, units: Floats, bounds: Bounds) -> list[Floats]:
        """The polygon of this plane that is nearest to each unit."""
        sites = self.project(units)
        return voronoi(sites, np.square(units - self.lift(sites)).sum(axis=1), bounds)


def principal_axes(x: Floats) -> tuple[Floats, Floats]:
    """The directions of greatest variance, as rows and greatest first, and each one's share of it."""
    variances, directions = np.linalg.eigh(np.atleast_2d(np.cov(x, rowvar=False, bias=True)))
    directions = directions.T[::-1]
    largest = np.take_along_axis(directions, np.abs(directions).argmax(axis=1)[:, None], axis=1)
    return directions * np.sign(largest), variances[::-1] / (variances.sum() or 1.0)


def has_plane(model: Model) -> bool:
    """Whether a slice through the inputs shows anything. It does not for sequences, or for large pictures."""
    dataset = model.dataset
    if dataset.sequence or model.has_maps_or_steps:
        return False
    return dataset.image_shape is None or len(dataset.features) <= _MOST_PIXELS


def plane_of(model: Model, axes: Axes = None) -> Plane:
    """The plane in which to show a model's rows. The same model and axes give the same object."""
    count = model.preprocessing.base_inputs
    if not (axes and count > 2 and axes[0] != axes[1] and max(axes) < count):
        axes = None
    known = _planes.setdefault(model, {})
    if axes not in known:
        known[axes] = _plane(model, axes)
    return known[axes]


def _plane(model: Model, axes: Axes) -> Plane:
    scaling = model.preprocessing
    count = scaling.base_inputs
    x = model.train.sample(2_000).x[:, : scaling.base_inputs]
    if axes is None and count > 2:
        directions, shares = principal_axes(x)
        origin = x.mean(axis=0)
        basis = directions[:2]
        labels = [f"principal component {i + 1} ({shares[i]:.0%})" for i in range(2)]
        note = f"A slice of {count} inputs; points are projected onto it."
    else:
        chosen = axes or (0, 1)
        basis = np.array([np.arange(count) == axis for axis in chosen], dtype=np.float64)
        origin = x.mean(axis=0) * (1 - basis.sum(axis=0))
        labels = [model.input_label(axis) if axis < count else "" for axis in chosen]
        note = f"A slice: the other {count - 2} inputs are at their means." if count > 2 else ""
    # The source's own rows set the bounds, so that drawing a point does not move the view.
    shown = np.concatenate([rows for name, rows in model.split.items() if name in model.parts])
    rows = model.dataset.x[shown[:: max(1, len(shown) // 5_000)]] if len(shown) else model.dataset.x
    points = (scaling.inputs(rows)[:, :count] - origin) @ basis.T
    return Plane(origin, basis, (labels[0], labels[1]), note, padded(points))


def network_predictor(model: Model, values: Floats) -> Predictor:
    """A network's predictor. Its scores are logits, which still place a boundary where outputs saturate."""
    loss = model.network.loss
    midpoint = (loss.no + 1) / 2
    # The logit at which an output is halfway between a no and a yes.
    threshold = {"linear": midpoint, "tanh": np.arctanh(midpoint)}.get(loss.output, 0.0)

    def scores_and_outputs(x: Floats) -> Floats:
        both = evaluation.logits_and_outputs(model, values, x)
        both[0] -= threshold
        return both

    return scores_and_outputs


def output_predictor(model: Model, predict: Callable[[Floats], Floats]) -> Predictor:
    """The predictor of anything that gives only numbers or probabilities, in the terms of a model's network.

    A probability is stretched to run from the network's no to its yes. Of two classes that share one output,
    the second's is kept.
    """
    loss = model.network.loss

    def scores_and_outputs(x: Floats) -> Floats:
        given = predict(x)[:, -loss.outputs :]
        return np.stack([given - 0.5, loss.no + (1 - loss.no) * given])

    return scores_and_outputs


@dataclass(frozen=True, slots=True, eq=False)
class PlaneGrid:
    """A predictor's output at the centres of a grid's cells, as (side, side). Row 0 is the bottom."""

    bounds: Bounds
    level: Floats  # ŷ; with an output for each class, the largest; for regression, in the target's own units
    scores: Floats | None = None  # (side, side, outputs); None for regression
    classes: Integers | None = None  # the predicted class, where each class has an output
    no: float = 0.0  # the level of a no; a yes is 1

    def boundary(self) -> Floats:
        """The (segments, 2, 2) where the predicted class changes."""
        scores = self.scores
        classes = self.classes
        if scores is None:
            return NO_SEGMENTS
        if classes is None:
            undecided = np.abs(scores).max() < 1e-12  # then the sign is rounding noise
            return NO_SEGMENTS if undecided else contour(scores[..., 0], self.bounds)
        runner_up, best = np.moveaxis(np.sort(scores, axis=-1)[..., -2:], -1, 0)
        leads = (
            scores[..., each] - np.where(classes == each, runner_up, best) for each in np.unique(classes)
        )
        return np.concatenate([contour(lead, self.bounds) for lead in leads])


def affordable_side(model: Model, most: int, multiply_adds: float) -> int:
    """The side of the largest grid that costs no more than so many multiply-adds."""
    return int(np.clip(np.sqrt(multiply_adds / model.network.row_work), 12, most))


def sample_plane(
    model: Model, predictor: Predictor, plane: Plane, bounds: Bounds, side: int, output: int = 0
) -> PlaneGrid:
    """Evaluate a predictor on a grid over a rectangle of the plane. `output` picks among several targets."""
    shown = shown_output(model, output)
    both = shown.columns(predictor(plane.inputs(model, grid(bounds, side))))
    scores, outputs = both.reshape(2, side, side, -1)
    if not shown.classes:
        return PlaneGrid(bounds, shown.in_data_units(outputs[..., 0]))
    classes = scores.argmax(axis=-1) if scores.shape[-1] > 1 else None
    return PlaneGrid(bounds, outputs.max(axis=-1), scores, classes, shown.no)


def fitted_curve(model: Model, predictor: Predictor, bounds: Bounds, points: int, output: int = 0) -> Floats:
    """The (segments, 2, 2) of a prediction against its one input: the class, or the target in its units."""
    shown = shown_output(model, output)
    x = np.linspace(bounds.left, bounds.right, points)
    scores, outputs = shown.columns(predictor(x[:, None]))
    y = shown.heights(scores.argmax(axis=1)) if scores.shape[1] > 1 else shown.in_data_units(outputs[:, 0])
    return segments_of(np.column_stack([x, y]))


def tiles(model: Model, values: Floats, side: int, tensors: Sequence[Tensor]) -> list[Floats]:
    """Each tensor's values across the plane of 2-D data, as (units, side, side)."""
    plane = plane_of(model)
    workspace = evaluation.forward_pass(model, values, plane.inputs(model, grid(plane.bounds, side)))
    return [workspace.value(each).T.reshape(-1, side, side) for each in tensors]


def competitive_tiles(model: Model, values: Floats, side: int) -> list[Floats]:
    """The inputs' tiles, then each unit's: 1 where it is the nearest, or a Hebb or Oja unit's w·x."""
    x = grid(plane_of(model).bounds, side)
    outputs = model.units(values) @ x.T
    if model.competes:
        outputs[:] = (
            evaluation.nearest_units(model, model.units(values), x)[0] == np.arange(len(outputs))[:, None]
        )
    return [x.T.reshape(-1, side, side), outputs.reshape(-1, side, side)]
