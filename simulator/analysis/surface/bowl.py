"""The loss of linear units under a squared error is a bowl, whose curvature and bottom have closed forms."""

from functools import lru_cache

import numpy as np

from simulator.base.arrays import Floats
from simulator.model.evaluation import aimed_at
from simulator.model.model import Model
from simulator.model.plane import Plane
from simulator.model.saliences import input_saliences
from simulator.training.parameter_groups import parameter_groups


def is_bowl(model: Model) -> bool:
    """Whether the network is one linear layer under a squared error, which is quadratic in its parameters.

    TD(0) does not count: it does not descend its loss, since its targets get no gradient.
    """
    layers = model.network.layers if model.has_flat_network else ()
    is_linear = len(layers) == 1 and layers[0].activation == "linear"
    return is_linear and "squared" in model.network.loss.name and not model.learns_by_td


def _design(model: Model, x: Floats) -> Floats:
    """The design matrix: the inputs and, for the bias, which follows the weights, a column of ones."""
    return np.column_stack([x, np.ones(len(x))]) if model.network.matrices[0].biases else x


def why_no_critical_rate(model: Model) -> str:
    """What keeps descent on a bowl from being plain and full-batch; nothing if it is."""
    training = model.settings.training
    departures = {
        "an adaptive optimizer": training.optimizer not in ("sgd", "momentum"),
        "momentum": bool(training.momentum),  # without it, Nesterov's step is the plain one
        "a schedule": training.schedule != "constant",
        "saliences": input_saliences(model) is not None,
        "clipping": training.clip != "none",
        "an L1 penalty": bool(training.l1),
        "input noise": bool(training.input_noise),
        "augmentation": model.is_augmented,
        "mini-batches": model.updates_per_epoch > 1,
    }
    return " and ".join(name for name, applies in departures.items() if applies)


@lru_cache(maxsize=2)
def largest_curvature(model: Model) -> float | None:
    """The largest eigenvalue of the Hessian of a bowl's reduced loss, over the parameters that learn.

    It is None unless training is plain full-batch descent. Weight decay adds its λ to those that it acts on.
    Dropout acts on hidden units alone, so it has nothing to change here.
    """
    if not is_bowl(model) or why_no_critical_rate(model):
        return None
    loss = model.network.loss
    design = _design(model, model.train.x)
    factor = (2 if loss.name == "squared_error" else 1) * loss.share * loss.row_share(len(design))
    groups = parameter_groups(model)
    learns, decay = (
        np.repeat(groups[name], groups["size"]).reshape(-1, loss.outputs)
        for name in ("learns", "weight_decay")
    )
    hessian = factor * (design.T @ design) + np.diag(decay[:, 0])
    # Output units share no parameter, so each has a bowl of its own.
    moving_sets = np.unique(learns.T.astype(bool), axis=0)
    blocks = (hessian[np.ix_(moving, moving)] for moving in moving_sets if moving.any())
    return max((float(np.linalg.eigvalsh(block)[-1]) for block in blocks), default=0.0) or None


def critical_rate(model: Model) -> float | None:
    """The learning rate above which plain full-batch descent on a bowl diverges. None for any other case."""
    curvature = largest_curvature(model)
    return 2 / curvature if curvature else None


def outcome_of_descent(rate: float, critical: float) -> str:
    """What plain descent on a bowl does at a learning rate, given the critical one."""
    if abs(rate - critical) <= 1e-9 * critical:
        return "bounces for ever"
    return "diverges" if rate > critical else "settles"


def bottom(model: Model, plane: Plane) -> Floats | None:
    """The coordinates of a bowl's lowest point in a plane, where there is just one."""
    if not is_bowl(model):
        return None
    rows, units = model.curve_parts["train"], model.network.layers[0].units
    design = _design(model, rows.x)
    targets = aimed_at(model, rows)
    base, *effects = ((design @ each.reshape(-1, units)).ravel() for each in (plane.origin, *plane.basis))
    point, _, rank, _ = np.linalg.lstsq(np.column_stack(effects), targets.ravel() - base, rcond=1e-7)
    return np.asarray(point, np.float64) if rank == 2 else None
