import numpy as np
import pytest
from numpy.testing import assert_allclose

from simulator.analysis.gradients.diagnosis import hints
from simulator.analysis.rules.setups import SETUPS


def set_up(run, name):
    run.change(SETUPS[name].changes(run.model))
    return run


@pytest.mark.parametrize("name", SETUPS)
def test_nothing_is_left_over_from_the_experiment_before(start, name):
    messy = start(
        data={"source": "spirals", "derived": ["squares"]},
        network={"batch_norm": True, "dropout": 0.3},
        training={"optimizer": "adam", "weight_decay": 0.1, "early_stopping": True},
        competitive={"leak": 0.5},
    )
    assert set_up(messy, name).experiment == set_up(start(), name).experiment
    messy.train()
    assert messy.stop is None and hints(messy.snapshot()) == ()


def test_real_data_stays_where_it_suits_the_rule(start):
    sources = {name: set_up(start(data={"source": "iris"}), name).experiment.data.source for name in SETUPS}
    own = {"delta_rule": "line", "conditioning": "conditioning", "temporal_difference": "conditioning"}
    assert sources == dict.fromkeys(SETUPS, "iris") | own


def test_the_delta_rule_is_widrow_and_hoffs(start):
    run = set_up(start(), "delta_rule")
    run.change({"training.shuffle": False})
    weights, rate = run.parameters, run.model.settings.training.learning_rate
    for x, target in zip(np.column_stack([run.x_train, np.ones(40)]), run.y_train, strict=True):
        weights += rate * (target - weights @ x) * x
    run.train(1)
    assert run.update == 40
    assert_allclose(run.parameters, weights, atol=1e-14)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("gate", ["and", "or", "xor"])
def test_the_perceptron_settles_on_and_and_or_and_cycles_on_xor(start, gate, seed):
    run = set_up(start(seed=seed), "perceptron")
    run.change({"data.source": gate})
    weights, path = run.parameters, []
    for _ in range(20):
        for x, target in zip(np.column_stack([run.x_train, np.ones(4)]), run.y_train, strict=True):
            weights = weights + 0.25 * (target - (weights @ x > 0)) * x
            run.step()
            assert_allclose(run.parameters, weights, atol=1e-14)
            path.append(weights)
    moving = np.ptp(path[-4:], axis=0).any()
    assert (moving, run.metrics()["train_accuracy"] == 1) == (gate == "xor", gate != "xor")
    assert_allclose(path[-4:], path[-8:-4], atol=1e-14)
