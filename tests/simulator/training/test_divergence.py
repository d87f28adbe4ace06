import math

import pytest

from simulator.model.undefined_formulas import undefined_in_metrics
from simulator.training.stopping import divergence

LINE = {"data": {"source": "line"}, "network": {"hidden": []}}


def stop_of(run):
    run.train(1000)
    return run.snapshot().stop


@pytest.mark.parametrize(
    ("formula", "x", "cause"),
    [
        ("sqrt(abs(x))", 0, "slope at x = 0,"),
        ("log(x + 4)", -5, "value at x = −5,"),
        ("1 / (x + 4)", -4, "value at x = −4,"),
        ("exp(x)", 800, "value at x = 800,"),
    ],
)
def test_a_formula_with_no_finite_value_is_blamed_and_no_rate_is_offered(start, formula, x, cause):
    weights = [{"weights": [[1.0]], "biases": [0.0]}] * 2
    network = {"hidden": [1], "activation": formula, "start": weights}
    stop = stop_of(start(data={"x": [[1.0], [x]], "y": [0.5, 1.5]}, network=network))
    assert f'"{formula}" of hidden 1 has no finite {cause}' in stop.message and not stop.remedy


@pytest.mark.parametrize("formula", ["x^3", "x * abs(x)", "exp(x) - 1"])
def test_a_sound_formula_is_not_blamed_for_a_rate_that_is_too_large(start, formula):
    run = start(data={"source": "curve"}, network={"activation": formula}, training={"learning_rate": 50})
    assert "The learning rate, 50," in stop_of(run).message


def test_a_summed_loss_is_named_and_the_offered_rate_trains(start):
    stop = stop_of(start(**LINE, training={"learning_rate": 0.2, "reduction": "sum"}))
    assert "summed over 200 rows: it acts as 40 would" in stop.message
    assert not stop_of(
        start(**LINE, training={"learning_rate": stop.remedy["training.learning_rate"], "reduction": "sum"})
    )


def test_the_scheduled_rate_is_the_one_that_is_judged(start):
    schedule = {"schedule": "step", "schedule_epochs": 2, "schedule_factor": 0.1}
    run = start(**LINE, training={"learning_rate": 3, "weight_decay": 1, **schedule})
    assert "Weight decay is too strong" in divergence(run.model, run.snapshot().state).message
    run.train(2)
    assert "0.3 by now, on its schedule from 3" in divergence(run.model, run.snapshot().state).message


def test_a_held_out_row_outside_a_formulas_domain_has_its_reason(start):
    weights = [{"weights": [[1.0]], "biases": [0.0]}] * 2
    snapshot = start(
        data={"x": [[1.0], [2.0], [-6.0]], "y": [0.5, 1.5, 2.5], "held_out_rows": [2]},
        network={"hidden": [1], "activation": "log(x + 4)", "start": weights},
    ).snapshot()
    assert math.isnan(snapshot.metrics["held_out_loss"]) and snapshot.trace.finite
    assert "no finite value at x = −6" in undefined_in_metrics(snapshot.model, snapshot.values)
