"""Predictions and metrics for given values, with dropout off. Any thread may call these."""

from collections.abc import Mapping

import numpy as np

from simulator.base.arrays import Floats, Integers, for_kernel
from simulator.data.split import Part, PartName
from simulator.engine import competitive, scoring
from simulator.engine.blas import one_blas_thread
from simulator.model.model import Model
from simulator.model.workspace import PassWorkspace

BLOCK = 256  # rows in one pass of scoring
_PREDICTION_BLOCK = 4 * BLOCK


def row_work(model: Model) -> int:
    """About what one row's forward pass costs, in multiply-adds. An activation counts as 40."""
    return model.network.parameter_count + 40 * sum(each.size for each in model.network.wiring.groups[1:])


def logits_and_outputs(model: Model, values: Floats, x: Floats) -> Floats:
    """The output layer's z and ŷ for (rows, inputs), as (2, rows, outputs)."""
    workspace = PassWorkspace(model.network, min(len(x), _PREDICTION_BLOCK))
    both = np.empty((2, len(x), model.network.layers[-1].units))
    for start in range(0, len(x), _PREDICTION_BLOCK):
        block = slice(start, start + _PREDICTION_BLOCK)
        both[1, block] = workspace.forward(values, x[block])
        both[0, block] = workspace.plane(-1, "z")
    return both


def predict(model: Model, values: Floats, x: Floats) -> Floats:
    """The (rows, outputs) that the network gives for (rows, inputs)."""
    outputs: Floats = logits_and_outputs(model, values, x)[1]
    return outputs


def forward_pass(model: Model, values: Floats, x: Floats) -> PassWorkspace:
    """Every layer's z and a for (rows, inputs)."""
    workspace = PassWorkspace(model.network, len(x))
    workspace.forward(values, x)
    return workspace


def classify(both: Floats) -> Integers:
    """Each row's class, from `logits_and_outputs`. The largest logit wins, since step outputs can tie."""
    logits, outputs = both
    classes: Integers = (
        logits.argmax(axis=1) if logits.shape[1] > 1 else (outputs[:, 0] > 0.5).astype(np.int64)
    )
    return classes


def confusion(model: Model, values: Floats, part: Part) -> Integers:
    """Counts of rows, (true class, predicted class)."""
    classes = len(model.dataset.classes)
    pairs = part.y.astype(np.int64) * classes + classify(logits_and_outputs(model, values, part.x))
    return np.bincount(pairs, minlength=classes**2).reshape(classes, classes)


class Scorer:
    """Scores vectors of values on some rows, reusing its buffers. One thread uses it at a time."""

    def __init__(self, model: Model, part: Part) -> None:
        self._part = part
        self._workspace = PassWorkspace(model.network, min(BLOCK, len(part)))

    def __call__(self, many: Floats) -> Floats:
        """(count, values) to (count, 3): the mean loss, the accuracy and the mean squared error."""
        workspace, part = self._workspace, self._part
        out = np.zeros((len(many), 3))
        if many.shape[1] < workspace.architecture.value_count:
            raise ValueError("compiled code checks no bounds: too few values")
        many = for_kernel(many)
        blocks = workspace.room_of(workspace.tape.x), workspace.room_of(workspace.tape.y)
        with one_blas_thread:
            scoring.score(workspace.layout.forward, many, workspace.trace, part.x, part.targets, *blocks, out)
        return out / len(part)


def nearest_units(model: Model, units: Floats, x: Floats) -> tuple[Integers, float]:
    """Each row's nearest competitive unit, and the mean squared distance to it."""
    rule = competitive.NAMES.index(model.settings.value("competitive.rule"))
    nearest = np.zeros(len(x), np.int64)
    units, x = for_kernel(units), for_kernel(x)
    return nearest, competitive.quantize(rule, units, x, nearest)


def regression_metrics(model: Model, name: PartName, part: Part, squared: Floats) -> dict[str, Floats]:
    """RMS error in the target's own units, and R², from mean squared errors of the scaled target."""
    metrics = {f"{name}_rmse": np.sqrt(squared) * model.preprocessing.target_deviation}
    if part.y.min() < part.y.max():  # a constant target has no variance to explain
        metrics[f"{name}_r2"] = 1 - squared / part.y.var()
    return metrics


def measure(model: Model, many: Floats, parts: Mapping[PartName, Part]) -> dict[str, Floats]:
    """Each metric on `parts`, for each row of `many` as the values."""
    metrics: dict[str, Floats] = {}
    for name, part in parts.items() if model.architecture else ():
        metrics[f"{name}_loss"], accuracy, squared = Scorer(model, part)(many).T
        if model.dataset.classes:
            metrics[f"{name}_accuracy"] = accuracy
        else:
            metrics |= regression_metrics(model, name, part, squared)
    if model.unit_count and "train" in parts:
        errors = [nearest_units(model, units, parts["train"].x)[1] for units in model.units(many)]
        metrics["quantization_error"] = np.array(errors)
    return metrics


def metrics(model: Model, values: Floats, parts: Mapping[PartName, Part] | None = None) -> dict[str, float]:
    """The metrics on every row of `parts` (by default all), and the penalty, which no loss includes."""
    measured = measure(model, values[None], model.parts if parts is None else parts)
    found = {name: float(each[0]) for name, each in measured.items()}
    training = model.settings.training
    decay = 0.0 if training.optimizer == "adamw" else training.weight_decay
    if model.architecture and (decay or training.l1):
        weights = sum(
            np.abs(each.of(values)).sum() for each in model.network.blocks if each.kind == "weights"
        )
        found["penalty"] = float(
            decay / 2 * np.square(values[model.parameter_slice]).sum() + training.l1 * weights
        )
    return found
