"""What simpler or ready-made models score on the same rows, prepared in the same way."""

import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from simulator.analysis.generalisation.estimators import (
    MLP_ACTIVATIONS,
    Fitter,
    Predict,
    fit_boosting,
    fit_constant,
    fit_estimator,
    fit_linear,
    fit_mlp,
    fit_principal_components,
)
from simulator.analysis.generalisation.sequence_baselines import CountTable, last_value
from simulator.base.arrays import Floats
from simulator.base.errors import Progress, StudioError, ignore_progress, stage_of
from simulator.base.libraries import scikit_learn
from simulator.data.split import Part
from simulator.engine.blas import one_blas_thread
from simulator.model.evaluation import over_outputs, regression_metrics
from simulator.model.model import Model
from simulator.settings.display_names import name_of

LAST_VALUE, PAIRS = "Same as the last value", "Table of pairs"
MOST_BOOSTED_OUTPUTS = 12  # each needs trees of its own
_SCORED_AT_ONCE = 2**20  # probabilities

# Makes a whole baseline from the training rows, and says what it is.
Maker = Callable[[Model, Progress], tuple[Predict, str]]


@dataclass(frozen=True, slots=True, eq=False)
class Baseline:
    """A fitted model to compare the network with, and its scores."""

    name: str
    detail: str  # what was fitted, and for how long
    predict: Predict  # numbers as the network learns them, or the probability of each class or of each yes
    metrics: dict[str, float]  # named like a run's; the loss is the cross-entropy, and only for classes
    seconds: float


def baselines(model: Model, progress: Progress = ignore_progress) -> Iterator[Baseline]:
    """Fit each baseline on the training rows, and score it on every part that the model has."""
    if model.learns_by_td:
        raise StudioError("Baselines need given targets, and TD(0) makes its own as it learns.")
    y = model.train.y
    if len(y) < 2 or (model.dataset.classes and y.min() == y.max()):
        raise StudioError("Baselines need two or more training rows, and more than one class among them.")
    if not model.dataset.each_step:  # tables of counts need no scikit-learn, which is slow to import
        # The detail says when a limit was reached. `catch_warnings` is not safe among threads.
        warnings.filterwarnings("ignore", category=scikit_learn("exceptions").ConvergenceWarning)
    chosen = fitters(model)
    for done, (name, make) in enumerate(chosen.items()):
        yield _baseline(model, name, make, stage_of(progress, done, len(chosen)))


def naive_baseline(model: Model) -> Baseline | None:
    """What a network must beat to have learnt anything of a series or a text. It takes no time to fit."""
    if model.dataset.overlap is None:
        return None
    name = LAST_VALUE if model.dataset.is_series else PAIRS
    return _baseline(model, name, fitters(model)[name], ignore_progress)


def _baseline(model: Model, name: str, make: Maker, progress: Progress) -> Baseline:
    began = time.perf_counter()
    with one_blas_thread:  # as the engine has, so that their times compare
        predict, detail = make(model, progress)
    seconds = time.perf_counter() - began
    return Baseline(name, detail, predict, _metrics(model, predict), seconds)


def fitters(model: Model) -> dict[str, Maker]:
    """The baselines that suit a model, by name."""
    dataset = model.dataset
    if dataset.each_step:
        names = ("Constant guess", PAIRS, "Table of triples")
        return {name: partial(_count_table, context) for context, name in enumerate(names)}
    linear: Fitter = fit_principal_components if model.dataset.autoencoder else fit_linear
    chosen = {"Constant guess": fit_constant, "Linear model": linear, "scikit-learn MLP": fit_mlp}
    if not dataset.autoencoder and len(model.target_names) <= MOST_BOOSTED_OUTPUTS:
        chosen["Gradient boosting"] = fit_boosting
    makers: dict[str, Maker] = {name: partial(fit_estimator, fitter) for name, fitter in chosen.items()}
    return {LAST_VALUE: _last_value, **makers} if dataset.is_series else makers


def shares_loss(model: Model) -> bool:
    """Whether the network's loss is the baselines' cross-entropy. A sigmoid for each class has another."""
    loss = model.network.loss
    return loss.name == "cross_entropy" and (loss.output == "softmax") == loss.one_of_many


def caveats(model: Model) -> list[str]:
    """Sentences on where the baselines cannot follow the network, and on how several outputs are scored."""
    if model.dataset.each_step:
        return ["Scores are means over the steps."]
    ours = dict.fromkeys(layer.activation for layer in model.network.layers[:-1])
    sentences = []
    if not model.network.is_flat:
        coding = ", with each symbol one-hot" if model.dataset.symbols else ""
        sentences.append(f"The baselines see a row as one flat list of numbers{coding}.")
    elif lacking := [name_of(each) for each in ours if each not in MLP_ACTIVATIONS]:
        sentences.append(f"scikit-learn's MLP has no {' or '.join(lacking)}, so it uses ReLU.")
    elif len(ours) > 1:
        sentences.append("scikit-learn's MLP has one activation for all layers, so it uses ReLU.")
    if model.dataset.autoencoder:
        sentences.append("Boosting is left out: with no narrow layer, it would only copy its inputs.")
    elif len(model.target_names) > MOST_BOOSTED_OUTPUTS:
        sentences.append(f"Boosting is left out: it is fitted for up to {MOST_BOOSTED_OUTPUTS} outputs.")
    if len(model.target_names) > 1 and model.dataset.task == "classification":
        sentences.append("A row is right only if every output is.")
    elif len(model.target_names) > 1:
        sentences.append("The RMS error is over all the outputs, each in its own units; R² is their mean.")
    return sentences


def accuracy_range(accuracy: float, rows: int) -> tuple[float, float]:
    """Wilson's 95% interval for the true accuracy, given one measured on so many rows."""
    z = 1.959964  # standard deviations that hold 95% of a normal distribution
    centre = accuracy + z * z / (2 * rows)
    width = z * ((accuracy * (1 - accuracy) + z * z / (4 * rows)) / rows) ** 0.5
    return max(0.0, (centre - width) / (1 + z * z / rows)), min(1.0, (centre + width) / (1 + z * z / rows))


def _last_value(model: Model, progress: Progress) -> tuple[Predict, str]:
    return partial(last_value, model), "nothing is fitted"


def _count_table(context: int, model: Model, progress: Progress) -> tuple[Predict, str]:
    progress(0.0)
    symbol = "character" if model.dataset.is_text else "symbol"
    details = (
        f"the commonest {symbol}",
        f"counts, by the last {symbol}",
        f"counts, by the last two {symbol}s",
    )
    return CountTable.fit(model, context).predict, details[context]


def _cross_entropy(probabilities: Floats) -> Floats:
    """The cross-entropy of outcomes that were given these probabilities."""
    return -np.log(np.maximum(probabilities, np.finfo(float).eps))


def _class_scores(model: Model, predict: Predict, part: Part) -> Floats:
    """The cross-entropy and the accuracy, as means over the rows and any steps."""
    rows = max(1, _SCORED_AT_ONCE // (part.targets.shape[1] * len(model.dataset.classes)))
    sums = np.zeros(2)
    for start in range(0, len(part), rows):
        outputs, y = predict(part.x[start : start + rows]), part.y[start : start + rows].astype(np.int64)
        right = np.take_along_axis(outputs, y[..., None], axis=-1)
        sums += _cross_entropy(right).sum(), np.sum(outputs.argmax(axis=-1) == y)
    return sums / part.y.size


def _metrics(model: Model, predict: Predict) -> dict[str, float]:
    metrics: dict[str, float] = {}
    for name, part in model.parts.items():
        if model.dataset.classes:
            loss, accuracy = _class_scores(model, predict, part).tolist()
            metrics |= {f"{name}_loss": loss, f"{name}_accuracy": accuracy}
        elif model.dataset.task == "classification":  # its outputs are joined as the network's are
            outputs = predict(part.x)
            losses = _cross_entropy(np.where(part.y == 1, outputs, 1 - outputs)).sum(axis=1)
            metrics[f"{name}_loss"] = float(losses.mean() * model.network.loss.share)
            metrics[f"{name}_accuracy"] = float(((outputs > 0.5) == part.y).all(axis=1).mean())
        else:
            squared = np.square(predict(part.x) - part.targets).mean(axis=0)
            found = over_outputs(model, part, regression_metrics(model, part, squared[None]))
            metrics |= {f"{name}_{key}": float(each[0]) for key, each in found.items()}
    return metrics
