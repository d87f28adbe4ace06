import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

from simulator import StudioError
from simulator.model.evaluation import predict


@pytest.mark.parametrize(
    ("activation", "exact"), [("tanh", math.tanh), ("sigmoid", lambda z: 1 / (1 + math.exp(-z)))]
)
def test_the_fast_exponential_is_accurate_from_tiny_to_huge(start, activation, exact):
    one = {"weights": [[1.0]]}
    run = start(
        data={"x": [0, 1], "y": [0.5, 1.5]},
        network={"hidden": [1], "activation": activation, "start": [one, one]},
    )
    z = np.concatenate(
        [sign * np.geomspace(1e-200, 700, 4000) for sign in (1, -1)] + [np.linspace(-20, 20, 4001)]
    )
    assert_allclose(predict(run.model, run.values, z[:, None])[:, 0], list(map(exact, z)), rtol=1e-15)
    assert np.isfinite(predict(run.model, run.values, np.array([[1e300], [-1e300]]))).all()


def test_each_epoch_takes_every_row_once_in_a_new_order(start):
    run, orders = start(data={"rows": 50}, training={"batch_size": 10}), []
    for _ in range(6):
        orders += run.snapshot().trace.batch.tolist()
        run.step("batch")
    assert run.epoch == 2
    assert sorted(orders[:25]) == sorted(orders[25:]) == list(range(25))
    assert orders[:25] != orders[25:]


def test_dropout_silences_its_share_afresh_at_each_update(start):
    run = start(network={"hidden": [100], "dropout": 0.25})
    first = run.snapshot().trace.workspace.plane(0, "keep")
    run.step()
    assert (first == 0).mean() == pytest.approx(0.25, abs=0.01)
    assert ((first == 0) & (run.snapshot().trace.workspace.plane(0, "keep") == 0)).mean() < 0.07


def test_input_noise_has_its_deviation_and_spares_evaluation(start):
    noisy, clean = (start(data={"rows": 4000}, training={"input_noise": noise}) for noise in (0.3, 0))
    added = noisy.snapshot().trace.workspace.inputs() - noisy.x_train
    assert (added.mean(), added.std()) == pytest.approx((0, 0.3), abs=0.015)
    assert noisy.metrics() == clean.metrics()


@pytest.mark.parametrize("optimizer", ["sgd", "momentum", "rmsprop", "adam"])
def test_l1_finds_the_lasso_solution_with_its_exact_zeros(start, optimizer):
    from sklearn.linear_model import Lasso

    random = np.random.default_rng(0)
    x = random.normal(size=(200, 6))
    y = x @ [2, -1, 0, 0, 0, 0.5] + random.normal(0, 0.1, 200)
    training = {"optimizer": optimizer, "loss": "half_squared_error", "l1": 0.1, "learning_rate": 0.002}
    run = start(data={"x": x.tolist(), "y": y}, network={"hidden": []}, training=training)
    run.train(12_000)
    assert_allclose(run.parameters[:6], Lasso(0.1, tol=1e-12).fit(x, y).coef_, atol=3e-3)
    assert run.parameters[2:5].tolist() == [0, 0, 0]


@pytest.mark.parametrize(
    ("init", "deviation"),
    [("xavier", (2 / 500) ** 0.5), ("he", 0.1), ("normal", 1), ("zeros", 0), ("pytorch", 600**-0.5)],
)
def test_starting_weights_have_their_stated_spread(start, init, deviation):
    run = start(network={"hidden": [200, 300], "init": init})
    assert run.model.network.matrices[1].weights.of(run.values).std() == pytest.approx(deviation, rel=0.02)


def test_batch_norm_refuses_batches_of_one_row(start):
    with pytest.raises(StudioError, match="batch_size of 2 or more"):
        start(network={"batch_norm": True}, training={"batch_size": 1})


def test_a_frozen_weight_stays_while_the_others_learn(start):
    run = start(network={"frozen": [3]}, training={"optimizer": "adamw", "weight_decay": 0.1, "l1": 0.001})
    before = run.parameters
    run.train(20)
    assert np.flatnonzero(run.parameters == before).tolist() == [3]


def test_a_tensor_that_a_layer_lacks_is_refused_with_those_that_it_has(start):
    with pytest.raises(StudioError, match=r'no "keep". It has z, .*dz'):
        start().snapshot().trace.workspace.plane(0, "keep")
