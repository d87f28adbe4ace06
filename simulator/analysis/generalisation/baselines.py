"""What simpler or ready-made models score on the same rows, prepared in the same way."""

import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from simulator.base.arrays import Floats
from simulator.base.errors import Progress, StudioError, ignore_progress
from simulator.base.libraries import scikit_learn
from simulator.engine.blas import one_blas_thread
from simulator.model.defaults import ROWS_TO_TRAIN
from simulator.model.evaluation import over_outputs, regression_metrics
from simulator.model.model import Model
from simulator.settings.display_names import name_of
from simulator.settings.typed import as_text

MOST_EPOCHS = 1_000
BOOSTING_ROUNDS = 100
ROUNDS_AT_ONCE = 10
_ACTIVATIONS = {"tanh": "tanh", "relu": "relu", "sigmoid": "logistic", "linear": "identity"}


@dataclass(frozen=True, slots=True, eq=False)
class Baseline:
    """A fitted model to compare the network with, and its scores."""

    name: str
    detail: str  # what was fitted, and for how long
    predict: Callable[[Floats], Floats]  # (rows, inputs) to (rows, outputs), like `evaluation.predict`
    metrics: dict[str, float]  # named like a run's; the loss is the cross-entropy, and only for classes
    seconds: float


def baselines(model: Model, progress: Progress = ignore_progress) -> Iterator[Baseline]:
    """Fit each baseline on the training rows, and score it on every part that the model has."""
    x, y = model.train.x, model.train.y
    if len(y) < 2 or (model.dataset.classes and y.min() == y.max()):
        raise StudioError("Baselines need two or more training rows, and more than one class among them.")
    exceptions = scikit_learn("exceptions")
    # The detail says when a limit was reached. `catch_warnings` is not safe among threads.
    warnings.filterwarnings("ignore", category=exceptions.ConvergenceWarning)
    for done, (name, fitter) in enumerate(_FITTERS.items()):
        began = time.perf_counter()
        with one_blas_thread:  # as the engine has, so that their times compare
            estimator, detail = fitter(model, x, y, partial(_overall_progress, progress, done))
        seconds = time.perf_counter() - began
        predict = partial(_outputs, estimator, model)
        yield Baseline(name, detail, predict, _metrics(model, predict), seconds)


def accuracy_range(accuracy: float, rows: int) -> tuple[float, float]:
    """Wilson's 95% interval for the true accuracy, given one measured on so many rows."""
    z = 1.959964  # standard deviations that hold 95% of a normal distribution
    centre = accuracy + z * z / (2 * rows)
    width = z * ((accuracy * (1 - accuracy) + z * z / (4 * rows)) / rows) ** 0.5
    return max(0.0, (centre - width) / (1 + z * z / rows)), min(1.0, (centre + width) / (1 + z * z / rows))


@cache
def _openmp() -> Any:
    """The controller that keeps boosting on one thread, since idle ones spin. Finding it is slow."""
    return ThreadpoolController().select(user_api="openmp")


def _overall_progress(progress: Progress, done: int, share: float) -> None:
    progress((done + share) / len(_FITTERS))


def _constant(model: Model, x: Floats, y: Floats, progress: Progress) -> tuple[Any, str]:
    dummy = scikit_learn("dummy")
    progress(0.0)
    if model.dataset.classes:
        return dummy.DummyClassifier(strategy="prior").fit(x, y), "the commonest class"
    return dummy.DummyRegressor().fit(x, y), "the mean"


def _linear(model: Model, x: Floats, y: Floats, progress: Progress) -> tuple[Any, str]:
    linear_model = scikit_learn("linear_model")
    progress(0.0)
    if not model.dataset.classes:
        return linear_model.LinearRegression().fit(x, y), "least squares"
    most = _most_epochs(len(y))
    estimator = linear_model.LogisticRegression(max_iter=most).fit(x, y)
    converged = estimator.n_iter_.max() < most
    return estimator, "logistic regression" if converged else "logistic regression (not converged)"


class _Shuffler(np.random.RandomState):
    """A random state that calls back at each shuffle, which is once an epoch.

    scikit-learn's MLP has no callback of its own, and this lets it be cancelled.
    """

    on_shuffle: Callable[[], object]

    def shuffle(self, x: Any) -> None:
        self.on_shuffle()
        super().shuffle(x)


def _most_epochs(rows: int) -> int:
    return max(10, min(MOST_EPOCHS, ROWS_TO_TRAIN // rows))


def _mlp(model: Model, x: Floats, y: Floats, progress: Progress) -> tuple[Any, str]:
    """Fit scikit-learn's MLP, with its defaults but the network's shape and, if it can, activation."""
    neural_network = scikit_learn("neural_network")
    hidden = model.network.layers[:-1]
    most = _most_epochs(len(y))
    ours = {layer.activation for layer in hidden}
    activation = ours.pop() if len(ours) == 1 and ours <= set(_ACTIVATIONS) else "relu"
    widths = tuple(layer.units for layer in hidden)
    random = _Shuffler(model.settings.seed % 2**32)
    kind = neural_network.MLPClassifier if model.dataset.classes else neural_network.MLPRegressor
    estimator = kind(
        hidden_layer_sizes=widths, activation=_ACTIVATIONS[activation], max_iter=most, random_state=random
    )
    random.on_shuffle = lambda: progress(estimator.n_iter_ / most)
    epochs = estimator.fit(x, y).n_iter_
    shape = f"({as_text(widths)}) {name_of(activation)}" if widths else "no hidden layer"
    limit = " (its limit)" if epochs >= most else ""
    return estimator, f"{shape}, {epochs:,} epochs{limit}"


def _boosting(model: Model, x: Floats, y: Floats, progress: Progress) -> tuple[Any, str]:
    """Fit gradient-boosted trees, a few rounds at a time so that it can be cancelled."""
    ensemble = scikit_learn("ensemble")
    kind = (
        ensemble.HistGradientBoostingClassifier
        if model.dataset.classes
        else ensemble.HistGradientBoostingRegressor
    )
    leaf = min(20, max(1, len(y) // 10))  # with the default, 20, a few dozen rows could not be split at all
    estimator = kind(
        min_samples_leaf=leaf, early_stopping=False, warm_start=True, random_state=model.settings.seed % 2**32
    )
    with _openmp().limit(limits=1):
        for rounds in range(ROUNDS_AT_ONCE, BOOSTING_ROUNDS + 1, ROUNDS_AT_ONCE):
            progress((rounds - ROUNDS_AT_ONCE) / BOOSTING_ROUNDS)
            estimator.set_params(max_iter=rounds).fit(x, y)
    return estimator, f"{BOOSTING_ROUNDS} rounds of trees"


_FITTERS = {
    "Constant guess": _constant,
    "Linear model": _linear,
    "scikit-learn MLP": _mlp,
    "Gradient boosting": _boosting,
}


def _outputs(estimator: Any, model: Model, x: Floats) -> Floats:
    """An estimator's (rows, outputs): each class's probability, or the one predicted target."""
    classes = len(model.dataset.classes)
    outputs = np.zeros((len(x), max(1, classes)))
    with _openmp().limit(limits=1):
        if classes:  # one that no training row has gets no probability
            outputs[:, estimator.classes_.astype(np.int64)] = estimator.predict_proba(x)
        else:
            outputs[:, 0] = estimator.predict(x)
    return outputs


def _metrics(model: Model, predict: Callable[[Floats], Floats]) -> dict[str, float]:
    metrics = {}
    for name, part in model.parts.items():
        outputs = predict(part.x)
        if model.dataset.classes:
            right = outputs[np.arange(len(part)), part.y.astype(np.int64)]
            metrics[f"{name}_loss"] = float(-np.log(np.maximum(right, np.finfo(float).eps)).mean())
            metrics[f"{name}_accuracy"] = float(np.mean(outputs.argmax(axis=1) == part.y))
        else:
            squared = np.square(outputs - part.targets).mean(axis=0)
            found = over_outputs(regression_metrics(model, part, squared[None]))
            metrics |= {f"{name}_{key}": float(each[0]) for key, each in found.items()}
    return metrics
