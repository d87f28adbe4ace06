"""What simpler or ready-made models score on the same rows, prepared in the same way."""

import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from simulator.analysis.generalisation.sequence_baselines import CountTable, last_value
from simulator.base.arrays import Floats
from simulator.base.errors import Progress, StudioError, ignore_progress, stage_of
from simulator.base.libraries import scikit_learn
from simulator.base.wording import counted
from simulator.data.split import Part
from simulator.engine.blas import one_blas_thread
from simulator.model.defaults import ROWS_TO_TRAIN
from simulator.model.evaluation import over_outputs, regression_metrics
from simulator.model.model import Model
from simulator.settings.display_names import name_of
from simulator.settings.typed import as_text

LAST_VALUE, PAIRS = "Same as the last value", "Table of pairs"
MOST_EPOCHS = 1_000
BOOSTING_ROUNDS = 100
ROUNDS_AT_ONCE = 10
MOST_BOOSTED_OUTPUTS = 12  # each needs trees of its own
_USUAL_MLP = ((100,), "relu")  # scikit-learn's own default
_SCORED_AT_ONCE = 2**20  # probabilities
_ACTIVATIONS = {"tanh": "tanh", "relu": "relu", "sigmoid": "logistic", "linear": "identity"}

Predict = Callable[[Floats], Floats]  # (rows, inputs) to (rows, outputs)
# Fits the targets y to the inputs x. It gives a scikit-learn estimator, and says what was fitted.
Fitter = Callable[[Model, Floats, Floats, Progress], tuple[Any, str]]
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
    linear: Fitter = _principal_components if model.dataset.autoencoder else _linear
    chosen = {"Constant guess": _constant, "Linear model": linear, "scikit-learn MLP": _mlp}
    if not dataset.autoencoder and len(model.target_names) <= MOST_BOOSTED_OUTPUTS:
        chosen["Gradient boosting"] = _boosting
    makers: dict[str, Maker] = {name: partial(_fit, fitter) for name, fitter in chosen.items()}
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
    elif lacking := [name_of(each) for each in ours if each not in _ACTIVATIONS]:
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


@cache
def _openmp() -> Any:
    """The controller that keeps boosting on one thread, since idle ones spin. Finding it is slow."""
    return ThreadpoolController().select(user_api="openmp")


def _classifies(model: Model) -> bool:
    return model.dataset.task == "classification"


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


def _as_numbers(model: Model, x: Floats) -> Floats:
    """Rows as scikit-learn takes them. A symbol's index is no quantity, so it becomes one-hot."""
    if not model.dataset.symbols:
        return x
    return np.eye(len(model.dataset.symbols))[x.astype(np.int64)].reshape(len(x), -1)


def _fit(fitter: Fitter, model: Model, progress: Progress) -> tuple[Predict, str]:
    """Fit a baseline on the training rows. One that takes a single target is fitted to each of several."""
    x, targets = _as_numbers(model, model.train.x), model.train.targets
    count = targets.shape[1]
    if count == 1 or fitter in (_mlp, _principal_components):
        estimator, detail = fitter(model, x, targets[:, 0] if count == 1 else targets, progress)
        return partial(_outputs, estimator, model), detail
    estimators = []
    details = []
    for done, y in enumerate(targets.T):
        its_fitter = fitter if np.ptp(y) else _constant  # a classifier refuses a target that never changes
        estimator, detail = its_fitter(model, x, y, stage_of(progress, done, count))
        estimators.append(estimator)
        if its_fitter is fitter:
            details.append(detail)
    # The longest detail is one that tells of a limit reached, if any does.
    return partial(_joined_outputs, estimators, model), f"{max(details, key=len, default=detail)}, per output"


def _constant(model: Model, x: Floats, y: Floats, progress: Progress) -> tuple[Any, str]:
    dummy = scikit_learn("dummy")
    progress(0.0)
    if _classifies(model):
        return dummy.DummyClassifier(strategy="prior").fit(x, y), "the commonest class"
    return dummy.DummyRegressor().fit(x, y), "the mean"


def _linear(model: Model, x: Floats, y: Floats, progress: Progress) -> tuple[Any, str]:
    linear_model = scikit_learn("linear_model")
    progress(0.0)
    if not _classifies(model):
        return linear_model.LinearRegression().fit(x, y), "least squares"
    most = _most_epochs(len(y))
    estimator = linear_model.LogisticRegression(max_iter=most).fit(x, y)
    converged = estimator.n_iter_.max() < most
    return estimator, "logistic regression" if converged else "logistic regression (not converged)"


@dataclass(frozen=True, slots=True, eq=False)
class _Reconstruction:
    """Gives inputs back from their principal components, as an estimator."""

    components: Any  # a fitted PCA

    def predict(self, x: Floats) -> Floats:
        pca = self.components
        back: Floats = pca.inverse_transform(pca.transform(x[:, : pca.n_features_in_]))
        return back


def _principal_components(model: Model, x: Floats, y: Floats, progress: Progress) -> tuple[Any, str]:
    """The best linear autoencoder that is as narrow as the network's narrowest layer."""
    progress(0.0)
    count = min(len(y), *(layer.units for layer in model.network.layers))
    pca = scikit_learn("decomposition").PCA(count, svd_solver="full").fit(y.reshape(len(y), -1))
    return _Reconstruction(pca), counted(count, "principal component")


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


def mlp_shape(model: Model) -> tuple[tuple[int, ...], str]:
    """The hidden widths and the activation of scikit-learn's MLP: a dense network's own, where it can."""
    if not model.network.is_flat:
        return _USUAL_MLP
    hidden = model.network.layers[:-1]
    ours = {layer.activation for layer in hidden}
    activation = ours.pop() if len(ours) == 1 and ours <= set(_ACTIVATIONS) else "relu"
    return tuple(layer.units for layer in hidden), activation


def _mlp(model: Model, x: Floats, y: Floats, progress: Progress) -> tuple[Any, str]:
    """Fit scikit-learn's MLP, with its defaults but for `mlp_shape`."""
    neural_network = scikit_learn("neural_network")
    most = _most_epochs(len(y))
    widths, activation = mlp_shape(model)
    random = _Shuffler(model.settings.seed % 2**32)
    kind = neural_network.MLPClassifier if _classifies(model) else neural_network.MLPRegressor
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
        if _classifies(model)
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


def _outputs(estimator: Any, model: Model, x: Floats) -> Floats:
    """An estimator's (rows, outputs): the probability of each class or of each yes, or the numbers."""
    x = _as_numbers(model, x)
    with _openmp().limit(limits=1):
        given: Floats = estimator.predict_proba(x) if _classifies(model) else estimator.predict(x)
    if not model.dataset.classes:
        return given.reshape(len(x), -1)
    outputs = np.zeros((len(x), len(model.dataset.classes)))  # a class that no training row has stays at 0
    outputs[:, estimator.classes_.astype(np.int64)] = given
    return outputs


def _joined_outputs(estimators: list[Any], model: Model, x: Floats) -> Floats:
    """The (rows, outputs) of an estimator for each target."""
    columns = [_outputs(each, model, x) for each in estimators]
    if _classifies(model):
        columns = [given @ (each.classes_ == 1) for each, given in zip(estimators, columns, strict=True)]
    return np.column_stack(columns)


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
    metrics = {}
    for name, part in model.parts.items():
        if model.dataset.classes:
            metrics[f"{name}_loss"], metrics[f"{name}_accuracy"] = _class_scores(
                model, predict, part
            ).tolist()
        elif _classifies(model):  # its outputs are summed or averaged as the network's are
            outputs = predict(part.x)
            losses = _cross_entropy(np.where(part.y == 1, outputs, 1 - outputs)).sum(axis=1)
            metrics[f"{name}_loss"] = float(losses.mean() * model.network.loss.share)
            metrics[f"{name}_accuracy"] = float(((outputs > 0.5) == part.y).all(axis=1).mean())
        else:
            squared = np.square(predict(part.x) - part.targets).mean(axis=0)
            found = over_outputs(model, part, regression_metrics(model, part, squared[None]))
            metrics |= {f"{name}_{key}": float(each[0]) for key, each in found.items()}
    return metrics
