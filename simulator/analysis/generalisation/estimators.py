"""The baselines that scikit-learn fits: a constant, a linear model, its MLP and boosted trees."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from simulator.base.arrays import Floats
from simulator.base.errors import Progress, stage_of
from simulator.base.libraries import scikit_learn
from simulator.base.wording import counted
from simulator.model.defaults import ROWS_TO_TRAIN
from simulator.model.model import Model
from simulator.settings.display_names import name_of
from simulator.settings.typed import as_text

MOST_EPOCHS = 1_000
BOOSTING_ROUNDS = 100
ROUNDS_AT_ONCE = 10
_USUAL_MLP = ((100,), "relu")  # scikit-learn's own default
MLP_ACTIVATIONS = {"tanh": "tanh", "relu": "relu", "sigmoid": "logistic", "linear": "identity"}

Predict = Callable[[Floats], Floats]  # (rows, inputs) to (rows, outputs)
# Fits the targets y to the inputs x. It gives a scikit-learn estimator, and says what was fitted.
Fitter = Callable[[Model, Floats, Floats, Progress], tuple[Any, str]]


def _as_numbers(model: Model, x: Floats) -> Floats:
    """Rows as scikit-learn takes them. A symbol's index is no quantity, so it becomes one-hot."""
    if not model.dataset.symbols:
        return x
    return np.eye(len(model.dataset.symbols))[x.astype(np.int64)].reshape(len(x), -1)


def fit_estimator(fitter: Fitter, model: Model, progress: Progress) -> tuple[Predict, str]:
    """Fit a baseline on the training rows. One that takes a single target is fitted to each of several."""
    x, targets = _as_numbers(model, model.train.x), model.train.targets
    count = targets.shape[1]
    if count == 1 or fitter in (fit_mlp, fit_principal_components):
        estimator, detail = fitter(model, x, targets[:, 0] if count == 1 else targets, progress)
        return partial(_outputs, estimator, model), detail
    estimators = []
    details = []
    for done, y in enumerate(targets.T):
        its_fitter = fitter if np.ptp(y) else fit_constant  # a classifier refuses a target that never changes
        estimator, detail = its_fitter(model, x, y, stage_of(progress, done, count))
        estimators.append(estimator)
        if its_fitter is fitter:
            details.append(detail)
    # The longest detail is one that tells of a limit reached, if any does.
    return partial(_joined_outputs, estimators, model), f"{max(details, key=len, default=detail)}, per output"


def fit_constant(model: Model, x: Floats, y: Floats, progress: Progress) -> tuple[Any, str]:
    dummy = scikit_learn("dummy")
    progress(0.0)
    if _classifies(model):
        return dummy.DummyClassifier(strategy="prior").fit(x, y), "the commonest class"
    return dummy.DummyRegressor().fit(x, y), "the mean"


def fit_linear(model: Model, x: Floats, y: Floats, progress: Progress) -> tuple[Any, str]:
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


def fit_principal_components(model: Model, x: Floats, y: Floats, progress: Progress) -> tuple[Any, str]:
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
    activation = ours.pop() if len(ours) == 1 and ours <= set(MLP_ACTIVATIONS) else "relu"
    return tuple(layer.units for layer in hidden), activation


def fit_mlp(model: Model, x: Floats, y: Floats, progress: Progress) -> tuple[Any, str]:
    """Fit scikit-learn's MLP, with its defaults but for `mlp_shape`."""
    neural_network = scikit_learn("neural_network")
    most = _most_epochs(len(y))
    widths, activation = mlp_shape(model)
    random = _Shuffler(model.settings.seed % 2**32)
    kind = neural_network.MLPClassifier if _classifies(model) else neural_network.MLPRegressor
    estimator = kind(
        hidden_layer_sizes=widths, activation=MLP_ACTIVATIONS[activation], max_iter=most, random_state=random
    )
    random.on_shuffle = lambda: progress(estimator.n_iter_ / most)
    epochs = estimator.fit(x, y).n_iter_
    shape = f"({as_text(widths)}) {name_of(activation)}" if widths else "no hidden layer"
    limit = " (its limit)" if epochs >= most else ""
    return estimator, f"{shape}, {epochs:,} epochs{limit}"


def fit_boosting(model: Model, x: Floats, y: Floats, progress: Progress) -> tuple[Any, str]:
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


@cache
def _openmp() -> Any:
    """The controller that keeps boosting on one thread, since idle ones spin. Finding it is slow."""
    return ThreadpoolController().select(user_api="openmp")


def _classifies(model: Model) -> bool:
    return model.dataset.task == "classification"
