"""The loss of linear units under a squared error is a bowl, whose curvature and bottom have closed forms."""

from functools import lru_cache

import numpy as np

from simulator.base.arrays import Floats
from simulator.model.model import Model
from simulator.model.plane import Plane


def is_bowl(model: Model) -> bool:
    """Whether the network is one linear layer, so that its squared error is quadratic in its parameters."""
    layers = model.architecture.layers if model.architecture else ()
    return len(layers) == 1 and layers[0].activation == "linear"


def _design(model: Model, x: Floats) -> Floats:
    """The design matrix: the inputs and, for the bias, which follows the weights, a column of ones."""
    return np.column_stack([x, np.ones(len(x))]) if model.network.matrices[0].biases else x


@lru_cache(maxsize=2)
def largest_curvature(model: Model) -> float | None:
    """The largest eigenvalue of a bowl's Hessian, over the parameters that are not frozen.

    It is None unless training is plain full-batch descent. Weight decay adds its λ. Dropout acts on hidden
    units alone, so it has nothing to change here.
    """
    training = model.settings.training
    plain = training.optimizer in ("sgd", "momentum") and not (
        training.momentum or training.l1 or training.input_noise
    )
    if not (is_bowl(model) and plain and model.updates_per_epoch == 1):
        return None
    design, units = _design(model, model.train.x), model.network.layers[0].units
    factor = (2 if training.loss == "squared_error" else 1) / units
    hessian = factor * (design.T @ design) / len(design) + training.weight_decay * np.eye(design.shape[1])
    free = np.ones((design.shape[1], units), bool)
    free.flat[list(model.settings.value("network.frozen"))] = False
    # Output units share no parameter, so each has a bowl of its own.
    blocks = (hessian[np.ix_(moving, moving)] for moving in np.unique(free.T, axis=0) if moving.any())
    return max((float(np.linalg.eigvalsh(block)[-1]) for block in blocks), default=0.0) or None


def critical_rate(model: Model) -> float | None:
    """The learning rate above which plain full-batch descent on a bowl diverges. None for any other case."""
    curvature = largest_curvature(model)
    return 2 / curvature if curvature else None


def bottom(model: Model, plane: Plane) -> Floats | None:
    """The coordinates of a bowl's lowest point in a plane, where there is just one."""
    if not is_bowl(model):
        return None
    rows, units = model.curve_parts["train"], model.network.layers[0].units
    design = _design(model, rows.x)
    targets = rows.y[:, None] if units == 1 else rows.y[:, None] == np.arange(units)
    base, *effects = ((design @ each.reshape(-1, units)).ravel() for each in (plane.origin, *plane.basis))
    point, _, rank, _ = np.linalg.lstsq(np.column_stack(effects), targets.ravel() - base, rcond=1e-7)
    return np.asarray(point, np.float64) if rank == 2 else None
