"""A plane through the input space, and what a run computes across it."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from simulator.base.arrays import Floats, Integers
from simulator.base.geometry import Bounds, contour, grid, padded, voronoi
from simulator.model import evaluation
from simulator.model.model import Model

# Two base inputs; None for both of two inputs, or else the principal components.
Axes = tuple[int, int] | None

_planes: WeakKeyDictionary[Model, dict[Axes, "Plane"]] = WeakKeyDictionary()


@dataclass(frozen=True, slots=True, eq=False)
class Plane:
    """Coordinates are in the units that the network sees. With one input, the second is always 0."""

    origin: Floats  # (base inputs,)
    basis: Floats  # (2, base inputs), orthonormal
    labels: tuple[str, str]
    note: str  # says what is held fixed, where this is a slice
    bounds: Bounds  # around the data

    def project(self, x: Floats) -> Floats:
        """(…, inputs) to (…, 2)."""
        return (x[..., : len(self.origin)] - self.origin) @ self.basis.T

    def lift(self, points: Floats) -> Floats:
        """(…, 2) to (…, base inputs)."""
        return self.origin + points @ self.basis

    def inputs(self, model: Model, points: Floats) -> Floats:
        """(rows, 2) to (rows, inputs), with the derived ones."""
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


def plane_of(model: Model, axes: Axes = None) -> Plane:
    count = model.preprocessing.base_inputs
    axes = axes if axes and count > 2 and axes[0] != axes[1] and max(axes) < count else None
    known = _planes.setdefault(model, {})
    if axes not in known:
        known[axes] = _plane(model, axes)
    return known[axes]


def _plane(model: Model, axes: Axes) -> Plane:
    scaling = model.preprocessing
    count, x = scaling.base_inputs, model.train.sample(2_000).x[:, : scaling.base_inputs]
    if axes is None and count > 2:
        directions, shares = principal_axes(x)
        origin, basis = x.mean(axis=0), directions[:2]
        labels = [f"principal component {i + 1} ({shares[i]:.0%})" for i in range(2)]
        note = f"A slice of {count} inputs; points are projected onto it."
    else:
        chosen = axes or (0, 1)
        basis = np.array([np.arange(count) == axis for axis in chosen], dtype=np.float64)
        origin = x.mean(axis=0) * (1 - basis.sum(axis=0))
        scaled = " (standardized)" if model.settings.data.standardize else ""
        labels = [
            scaling.names[axis] + (scaled if np.isnan(scaling.category[axis]) else "") if axis < count else ""
            for axis in chosen
        ]
        note = f"A slice: the other {count - 2} inputs are at their means." if count > 2 else ""
    # The source's own rows set the bounds, so that drawing a point does not move the view.
    shown = np.concatenate([rows for name, rows in model.split.items() if name in model.parts])
    rows = model.dataset.x[shown[:: max(1, len(shown) // 5_000)]] if len(shown) else model.dataset.x
    points = (scaling.inputs(rows)[:, :count] - origin) @ basis.T
    return Plane(origin, basis, (labels[0], labels[1]), note, padded(points))


@dataclass(frozen=True, slots=True, eq=False)
class PlaneGrid:
    """The network's output at the centres of a grid's cells. Row 0 is the bottom."""

    bounds: Bounds
    level: Floats  # ŷ; for several outputs, the largest; for regression, in the target's own units
    classes: Integers | None  # the predicted class, where there are several outputs
    boundary: Floats  # (segments, 2, 2), where the predicted class changes


def affordable_side(model: Model, most: int, multiply_adds: float) -> int:
    """The side of the largest grid that costs no more than so many multiply-adds."""
    return int(np.clip(np.sqrt(multiply_adds / evaluation.row_work(model)), 12, most))


def field(model: Model, values: Floats, plane: Plane, bounds: Bounds, side: int) -> PlaneGrid:
    logits, outputs = evaluation.logits_and_outputs(model, values, plane.inputs(model, grid(bounds, side)))
    logits, outputs = logits.reshape(side, side, -1), outputs.reshape(side, side, -1)
    if not model.dataset.classes:
        return PlaneGrid(bounds, model.preprocessing.own_targets(outputs[..., 0]), None, np.zeros((0, 2, 2)))
    if outputs.shape[-1] == 1:
        threshold = 0.5 if model.network.layers[-1].activation == "linear" else 0.0
        margin = logits[..., 0] - threshold
        undecided = np.abs(margin).max() < 1e-12  # then its sign is rounding noise, and there is no boundary
        return PlaneGrid(bounds, outputs[..., 0], None, contour(margin * (not undecided), bounds))
    classes, runner_up = logits.argmax(axis=-1), np.sort(logits, axis=-1)[..., -2]
    best = logits.max(axis=-1)
    lines = [
        contour(logits[..., c] - np.where(classes == c, runner_up, best), bounds) for c in np.unique(classes)
    ]
    return PlaneGrid(bounds, outputs.max(axis=-1), classes, np.concatenate(lines))


def fitted_curve(model: Model, values: Floats, low: float, high: float) -> tuple[Floats, Floats]:
    """For a network of one input: inputs, and the output in the target's own units or the class."""
    x = np.linspace(low, high, 240)
    both = evaluation.logits_and_outputs(model, values, x[:, None])
    if both.shape[-1] > 1:
        return x, evaluation.classify(both).astype(np.float64)
    return x, model.preprocessing.own_targets(both[1, :, 0])


def tiles(model: Model, values: Floats, side: int) -> list[Floats]:
    """Outputs across the plane of 2-D data, (units, side, side), for the inputs and then each layer."""
    plane = plane_of(model)
    x = plane.inputs(model, grid(plane.bounds, side))
    workspace = evaluation.forward_pass(model, values, x)
    planes = [x, *(workspace.plane(layer.index, "a") for layer in model.network.layers)]
    return [each.T.reshape(-1, side, side) for each in planes]


def competitive_tiles(model: Model, values: Floats, side: int) -> list[Floats]:
    """The inputs' tiles, then each unit's: 1 where it is the nearest, or a Hebb or Oja unit's w·x."""
    x = grid(plane_of(model).bounds, side)
    outputs = model.units(values) @ x.T
    if model.competes:
        outputs[:] = (
            evaluation.nearest_units(model, model.units(values), x)[0] == np.arange(len(outputs))[:, None]
        )
    return [x.T.reshape(-1, side, side), outputs.reshape(-1, side, side)]
