"""Whether the automatic learning rate learns: every built-in source, activation, optimizer and batch size.

python -m benchmarks.learning_rates [SEED]
"""

import itertools
import sys
import warnings
from dataclasses import dataclass
from functools import cache
from typing import get_args

import numpy as np

from simulator.base.libraries import scikit_learn
from simulator.layers.activation import Activation
from simulator.model.model import Model
from simulator.run import Run
from simulator.settings.experiment import Experiment
from simulator.settings.sources import BUILT_IN
from simulator.settings.training_section import Optimizer

# Skill is 0 for always guessing the commonest class or the mean, and 1 for no error on the training rows.
AT_CHANCE = 0.1
LEARNED = 0.3

# Given points have no rows of their own, and scikit-learn has no peer for what the other sources start with.
_WITHOUT_PEER = ("points", "shifted_digits", "recall", "reverse", "sort", "grammar", "text")
SOURCES = [name for name in BUILT_IN if name not in _WITHOUT_PEER]
NEAREST_ACTIVATION = {"sigmoid": "logistic", "leaky_relu": "relu", "gelu": "relu", "linear": "identity"}


@dataclass(frozen=True, slots=True)
class GridCase:
    """One experiment of the grid. Every other setting is automatic."""

    source: str
    activation: str
    optimizer: str
    batch_size: int | str
    seed: int = 0

    def model(self) -> Model:
        keys = {
            "seed": self.seed,
            "data": {"source": self.source},
            "network": {"activation": self.activation},
            "training": {"optimizer": self.optimizer, "batch_size": self.batch_size},
        }
        return Model.build(Experiment.from_dict(keys))


def grid(seed: int = 0) -> list[GridCase]:
    choices = itertools.product(SOURCES, get_args(Activation), get_args(Optimizer), (1, 10, "full"))
    return [GridCase(*choice, seed) for choice in choices]


def skill(model: Model, score: float) -> float:
    """From accuracy, or from a skill: R², or the share of rows with every output right."""
    if not model.dataset.classes:
        return score
    chance = float(np.bincount(model.train.y.astype(np.int64)).max()) / len(model.train)
    return (score - chance) / (1 - chance)


def our_skill(model: Model) -> float | None:
    """After the automatic number of epochs. None if training diverged."""
    run = Run(model)
    run.train()
    if run.stop:
        return None
    metrics = run.metrics()
    if "train_accuracy" in metrics:
        return skill(model, metrics["train_accuracy"])
    return metrics.get("train_r2", 0.0)  # nothing beats guessing a constant target, as conditioning's is


@cache
def scikit_learn_skill(source: str, activation: str, seed: int) -> float:
    """The better of its MLP's Adam and L-BFGS, with the same rows, layers and number of epochs."""
    model = GridCase(source, activation, "adam", "full", seed).model()
    networks = scikit_learn("neural_network")
    learner = networks.MLPClassifier if model.dataset.task == "classification" else networks.MLPRegressor
    scores = []
    for solver in ("adam", "lbfgs"):
        mlp = learner(
            hidden_layer_sizes=model.settings.value("network.hidden"),
            activation=NEAREST_ACTIVATION.get(activation, activation),
            solver=solver,
            max_iter=model.settings.training.epochs,
            random_state=seed,
        )
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", scikit_learn("exceptions").ConvergenceWarning)
            scores.append(mlp.fit(model.train.x, model.train.y).score(model.train.x, model.train.y))
    return skill(model, max(scores))


def failure(case: GridCase) -> str | None:
    """What went wrong, if anything. scikit-learn is only asked about a case that stays at chance."""
    model = case.model()
    ours, rate = our_skill(model), model.settings.training.learning_rate
    if ours is None:
        return f"diverges at η = {rate}"
    if ours < AT_CHANCE and (theirs := scikit_learn_skill(case.source, case.activation, case.seed)) > LEARNED:
        return f"stays at chance at η = {rate}: its skill is {ours:.2f}, and scikit-learn's {theirs:.2f}"
    return None


def main(seed: int = 0) -> int:
    cases, failures = grid(seed), 0
    for case in cases:
        if reason := failure(case):
            failures += 1
            print(case, reason, flush=True)
    print(f"{failures} of {len(cases):,} cases fail.")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
