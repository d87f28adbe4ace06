"""Predictions and metrics for given values, with dropout off. Any thread may call these."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from simulator.base.arrays import Floats, Integers, for_kernel
from simulator.data.split import Part, PartName
from simulator.engine import competitive, passes, scoring
from simulator.engine.blas import one_blas_thread
from simulator.model.model import Model
from simulator.model.shown_output import shown_output
from simulator.model.workspace import PassWorkspace, bytes_per_row

BLOCK = 256  # rows in one pass of scoring
_PREDICTION_BLOCK = 4 * BLOCK
_FEWEST_ROWS = 32
_BLOCK_BYTES = 8 * 2**20  # a network with a large trace takes fewer rows at a time, which stay in the cache
MOST_OUTPUT_CURVES = 12  # with more outputs than this, only `output_metrics` scores each


def block_rows(model: Model, most: int = _PREDICTION_BLOCK) -> int:
    """How many rows to send through the network at a time, when there are many."""
    if model.network.is_flat:
        return most
    return min(most, max(_FEWEST_ROWS, _BLOCK_BYTES // bytes_per_row(model.network)), model.most_rows)


def logits_and_outputs(model: Model, values: Floats, x: Floats) -> Floats:
    """The output layer's z and ŷ for (rows, inputs), as (2, rows, outputs) or (2, rows, steps, outputs)."""
    rows = block_rows(model)
    workspace = PassWorkspace(model.network, min(len(x), rows))
    both = np.empty((2, len(x), *model.network.layers[-1].output.shape))
    for start in range(0, len(x), rows):
        block = slice(start, start + rows)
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


def with_targets(model: Model, values: Floats, part: Part) -> Part:
    """The rows with the targets that they have at these values. Only TD's, r + γ·V(next), depend on them."""
    if part.next_x is None:
        return part
    next_values = predict(model, values, part.next_x)[:, 0]
    return Part(part.rows, part.x, part.y + model.settings.training.discount * next_values)


def aimed_at(model: Model, part: Part) -> Floats:
    """The (rows, outputs) that the network aims at. A class is a yes for its output, and a no for others."""
    loss = model.network.loss
    targets = part.y.reshape(len(part), *model.network.tape.y.shape)
    if loss.one_of_many:
        targets = (targets == np.arange(loss.outputs)).astype(np.float64)
    return loss.no + (1 - loss.no) * targets


def loss_kind(model: Model) -> tuple[object, ...]:
    """A description that is equal for networks whose losses on the same rows can be compared."""
    loss = model.network.loss
    if loss.output == "softmax":  # of two classes, it is the cross-entropy of one sigmoid
        return loss.name, loss.no, 1 if loss.outputs == 2 else "softmax"
    return loss.name, loss.no, loss.outputs if loss.sums_outputs else 1


def without_output(metric: str) -> str:
    """The metric that an output's own is a share of: "train_r2[y]" becomes "train_r2"."""
    return metric.partition("[")[0]


def higher_is_better(metric: str) -> bool:
    """Whether a metric rises as training succeeds. A loss or an error falls."""
    return without_output(metric).endswith(("accuracy", "r2"))


def says_yes(model: Model, outputs: Floats) -> NDArray[np.bool_]:
    """Whether each output is nearer to a yes than to a no."""
    return outputs > (model.network.loss.no + 1) / 2


def classify(model: Model, both: Floats) -> Integers:
    """Each row's class, from `logits_and_outputs`. The largest logit wins, since step outputs can tie."""
    logits, outputs = both
    classes: Integers = (
        logits.argmax(axis=-1) if logits.shape[-1] > 1 else says_yes(model, outputs[..., 0]).astype(np.int64)
    )
    return classes


def confusion(model: Model, values: Floats, part: Part, output: int = 0) -> Integers:
    """Counts of rows, (true class, predicted class). `output` picks among several yes/no targets."""
    shown = shown_output(model, output)
    classes = len(shown.classes)
    predicted = classify(model, shown.columns(logits_and_outputs(model, values, part.x)))
    pairs = shown.targets(part.y).astype(np.int64) * classes + predicted
    return np.bincount(pairs.ravel(), minlength=classes**2).reshape(classes, classes)


class Scorer:
    """Scores vectors of values on some rows, reusing its buffers. One thread uses it at a time."""

    def __init__(self, model: Model, part: Part, precision: str = "") -> None:
        """`precision` is by default the model's `scoring_precision`."""
        self._model = model
        self._part = part
        rows = min(block_rows(model, BLOCK), len(part))
        self._workspace = PassWorkspace(model.network, rows, precision=precision or model.scoring_precision)

    def __call__(self, many: Floats) -> Floats:
        """(count, values) to (count, scores), as means over the rows. `engine/scoring.py` has the columns."""
        if self._part.next_x is None or not len(many):
            return self._scores(many, self._part)
        return np.vstack(
            [self._scores(each[None], with_targets(self._model, each, self._part)) for each in many]
        )

    def _scores(self, many: Floats, part: Part) -> Floats:
        workspace = self._workspace
        out = np.zeros((len(many), scoring.OUTPUTS + 2 * workspace.architecture.loss.outputs))
        if many.shape[1] < workspace.architecture.value_count:
            raise ValueError("compiled code checks no bounds: too few values")
        precision, tape = workspace.precision, workspace.tape
        many = for_kernel(many, precision)
        x, y = (workspace.room_of(each).reshape(workspace.capacity, -1) for each in (tape.x, tape.y))
        steps, records = passes.STEPS[precision], workspace.layout.forward
        with one_blas_thread:
            scoring.score[precision](steps, records, many, workspace.trace, part.x, part.targets, x, y, out)
        return out / len(part)


def nearest_units(model: Model, units: Floats, x: Floats) -> tuple[Integers, float]:
    """Each row's nearest competitive unit, and the mean squared distance to it."""
    rule = competitive.NAMES.index(model.settings.value("competitive.rule"))
    nearest = np.zeros(len(x), np.int64)
    units, x = for_kernel(units), for_kernel(x)
    return nearest, competitive.quantize(rule, units, x, nearest)


def regression_metrics(model: Model, part: Part, squared: Floats) -> dict[str, Floats]:
    """Each output's RMS error in its own units, and its R², from the (count, outputs) mean squared errors.

    A constant target has no variance to explain, so its R² is NaN.
    """
    rmse = np.sqrt(squared) * model.preprocessing.target_deviation
    return {"rmse": rmse, "r2": 1 - squared / part.target_variances}


def over_outputs(model: Model, part: Part, by_output: Mapping[str, Floats]) -> dict[str, Floats]:
    """`regression_metrics` as one RMS error over all the outputs, and the mean of those R² that exist.

    Pixels count by their variance, or those that are nearly always blank would swamp the mean.
    """
    rmse, r2 = by_output["rmse"], by_output["r2"]
    metrics = {"rmse": np.hypot.reduce(rmse, axis=1) / np.sqrt(rmse.shape[1])}
    if (exists := ~np.isnan(r2).all(axis=0)).any():
        of_pixels = model.dataset.autoencoder and model.dataset.image_shape
        weights = part.target_variances[exists] if of_pixels else None
        metrics["r2"] = np.average(r2[:, exists], axis=1, weights=weights)
    return metrics


def _by_output(model: Model, part: Part, scores: Floats) -> dict[str, Floats]:
    """Each output's metrics, as (count, outputs)."""
    if model.dataset.task == "classification":
        return {"accuracy": scores[:, scoring.OUTPUTS + 1 :: 2]}
    return regression_metrics(model, part, scores[:, scoring.OUTPUTS :: 2])


def output_metrics(model: Model, values: Floats, part: Part) -> dict[str, Floats]:
    """For several targets: "accuracy", or "rmse" and "r2", each with a number for every output."""
    return {
        name: each[0] for name, each in _by_output(model, part, Scorer(model, part)(values[None])).items()
    }


def _measure_part(model: Model, many: Floats, part: Part) -> dict[str, Floats]:
    """The metrics on one part. With several outputs, a row is right only if all of them are."""
    scores = Scorer(model, part)(many)
    by_output = _by_output(model, part, scores)
    metrics = {"loss": scores[:, scoring.LOSS]}
    if "accuracy" in by_output:
        metrics["accuracy"] = scores[:, scoring.ACCURACY]
    else:
        metrics |= over_outputs(model, part, by_output)
    if model.dataset.several_outputs and 1 < len(model.target_names) <= MOST_OUTPUT_CURVES:
        for metric, columns in by_output.items():
            for name, column in zip(model.target_names, columns.T, strict=True):
                if not np.isnan(column).all():
                    metrics[f"{metric}[{name}]"] = column
    return metrics


def measure(model: Model, many: Floats, parts: Mapping[PartName, Part]) -> dict[str, Floats]:
    """Each metric on `parts`, for each row of `many` as the values. An output's is like "train_r2[y]"."""
    metrics: dict[str, Floats] = {}
    for name, part in parts.items() if model.architecture else ():
        metrics |= {f"{name}_{metric}": each for metric, each in _measure_part(model, many, part).items()}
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
        blocks = model.network.blocks
        weights = [each.of(values) for each in blocks if each.kind == "weights"]
        decayed = [each.of(values) for each in blocks] if training.decay_biases else weights
        squares, sizes = (
            sum(np.square(each).sum() for each in decayed),
            sum(np.abs(each).sum() for each in weights),
        )
        found["penalty"] = float(decay / 2 * squares + training.l1 * sizes)
    return found
