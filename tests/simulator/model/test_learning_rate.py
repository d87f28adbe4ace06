import random
import subprocess
import sys
from typing import get_args

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.learning_rates import failure, grid, our_skill, scikit_learn_skill
from simulator import Experiment, Run
from simulator.data.generators import numbered
from simulator.layers.activation import Activation
from simulator.model.model import Model
from simulator.opening import FIRST_EXPERIMENT
from simulator.settings.training_section import Optimizer

RELU = {"activation": "relu"}


def build(dataset=None, **sections):
    return Model.build(Experiment.from_dict(sections), dataset)


def rate(dataset=None, **sections):
    return build(dataset, **sections).settings.training.learning_rate


# Digits in small batches take seconds each, so they are left to the benchmark and to the test below.
QUICK_CASES = [case for case in grid() if case.source != "digits"]


@pytest.mark.parametrize("case", random.Random(0).sample(QUICK_CASES, 30), ids=str)
def test_nothing_diverges_or_stays_at_chance_where_scikit_learn_learns(case):
    assert failure(case) is None


def test_scikit_learn_counts_as_learning_xor_only_with_a_nonlinear_activation():
    assert scikit_learn_skill("xor", "tanh", 0) == 1
    assert scikit_learn_skill("xor", "linear", 0) < 1


@pytest.mark.parametrize("seed", range(3))
class TestCasesThatAFixedRateFails:
    @pytest.mark.parametrize("source", ["wine", "digits"])
    def test_relu_learns_from_one_row_at_a_time(self, source, seed):
        training = {"batch_size": 1, "epochs": 20}
        assert our_skill(build(seed=seed, data={"source": source}, network=RELU, training=training)) > 0.9

    @pytest.mark.parametrize("classes", [0, 2])
    def test_relu_learns_from_500_correlated_columns(self, classes, seed):
        generator = np.random.default_rng(seed)
        cause = generator.normal(size=200)
        x = cause[:, None] + generator.normal(0, 0.3, (200, 500))
        dataset = numbered(x, cause > 0 if classes else cause, classes)
        assert our_skill(build(dataset, seed=seed, network=RELU, training={"epochs": 200})) > 0.85

    @pytest.mark.parametrize("activation", ["tanh", "relu"])
    def test_six_residual_layers_learn_diabetes(self, activation, seed):
        network = {"hidden": [16] * 6, "residual": True, "activation": activation}
        assert our_skill(build(seed=seed, data={"source": "diabetes"}, network=network)) > 0.4

    def test_sigmoid_units_learn_xor_by_plain_descent(self, seed):
        assert our_skill(build(seed=seed, data={"source": "xor"}, network={"activation": "sigmoid"})) == 1


def test_the_first_experiment_learns_gradually_and_its_loss_never_rises():
    run = Run(FIRST_EXPERIMENT)
    run.train(20)
    assert run.metrics()["train_accuracy"] < 0.92
    run.train()
    assert run.metrics()["train_accuracy"] > 0.95
    assert (np.diff(run.history.metrics["train_loss"]) <= 0).all()


def test_one_linear_unit_gets_one_over_its_curvature():
    # The mean of (w·x − t)² over x = ±10 has the second derivative 2 × 100.
    sections = {"data": {"x": [-10, 10], "y": [-0.5, 0.5]}, "network": {"hidden": [], "bias": False}}
    assert rate(**sections) == 1 / 200
    assert rate(**sections, training={"weight_decay": 300}) == 1 / 500


@pytest.mark.parametrize("optimizer", get_args(Optimizer))
def test_smaller_batches_and_larger_networks_get_smaller_rates(optimizer):
    def rate_of(hidden, size):
        training = {"optimizer": optimizer, "batch_size": size}
        return rate(data={"source": "wine"}, network={"hidden": hidden}, training=training)

    assert rate_of([16], 1) < rate_of([16], 10) <= rate_of([16], "full")
    assert rate_of([512, 512], "full") < rate_of([16, 16], "full")


@pytest.mark.parametrize(
    "change",
    [
        {"network.frozen": list(range(12))},
        {"network.silenced": [[0, 0], [0, 1]]},
        {"network.start": [{"weights": [[9, 9, 9]] * 2}, {"weights": [[9]] * 3}]},
        {"seed": 7},
        {"data.added": [{"x": [900, 900], "held_out": True}, {"x": [-900, 900], "validation": True}]},
    ],
    ids=lambda change: next(iter(change)),
)
def test_the_rate_ignores_particular_weights_and_rows_that_are_not_trained_on(change):
    data = {"source": "surface", "seed": 0, "validation": 0.2}
    model = build(data=data, network={"hidden": [3], **RELU}, training={"batch_size": 1})
    changed = model.rebuilt(model.experiment.changed(change))
    assert changed.settings.training.learning_rate == model.settings.training.learning_rate


networks = st.fixed_dictionaries(
    {
        "hidden": st.sampled_from([[], [1], [8, 4], [64], [12] * 8]),
        "activation": st.sampled_from(get_args(Activation)),
        "init": st.sampled_from(["xavier", "he", "normal", "zeros", "pytorch"]),
        "bias": st.booleans(),
        "batch_norm": st.booleans(),
        "residual": st.booleans(),
        "dropout": st.sampled_from([0, 0.5]),
    }
)


@given(
    network=networks,
    source=st.sampled_from(["moons", "curve", "wine", "diabetes"]),
    standardize=st.booleans(),
    optimizer=st.sampled_from(["sgd", "momentum"]),
    batch_size=st.sampled_from([8, "full"]),
    seed=st.integers(0, 1000),
)
def test_no_network_diverges(network, source, standardize, optimizer, batch_size, seed):
    data = {"source": source, "standardize": standardize}
    training = {"optimizer": optimizer, "batch_size": batch_size, "epochs": 30}
    assert our_skill(build(seed=seed, data=data, network=network, training=training)) is not None


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("size", [0, 1e-200, 1e-25, 1e29])
@given(network=networks, rows=st.sampled_from([1, 3]), target=st.sampled_from([0.0, 1e29]))
def test_extreme_rows_still_get_a_round_positive_rate(size, network, rows, target):
    data = {"x": [size, -size, size][:rows], "y": [target] * rows, "task": "regression"}
    found = rate(
        data=data,
        network=network | {"init_deviation": 1000, "batch_norm": network["batch_norm"] and rows > 1},
    )
    assert 0 < found < np.inf
    assert float(f"{found:.1e}".split("e")[0]) in (1, 1.5, 2, 3, 5, 7)


def test_building_a_model_runs_no_compiled_code():
    script = (
        "from simulator import Experiment\n"
        "from simulator.model.model import Model\n"
        "from simulator.engine import passes\n"
        "Model.build(Experiment.from_dict({}))\n"
        "assert not passes.STEPS['float64'].any()"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("hidden", [[32, 32], [64, 64]])
def test_a_wider_network_learns_the_moons_as_well_as_the_default(start, hidden):
    run = start(seed=3, network={"hidden": hidden})
    run.train()
    assert run.metrics()["held_out_accuracy"] > 0.95
