"""Several targets, targets of ±1, and what an output can reach."""

import numpy as np
import pytest
from sklearn.metrics import accuracy_score, mean_squared_error, r2_score

from simulator import StudioError
from simulator.model.evaluation import output_metrics, predict

SQUARE = [[0, 0], [0, 1], [1, 0], [1, 1]]


def test_each_numeric_output_is_scored_in_its_own_units(start):
    x = np.random.default_rng(0).normal(size=(40, 2))
    y = np.column_stack([1000 + 50 * x[:, 0], x[:, 0] * x[:, 1]])
    run = start(data={"x": x.tolist(), "y": y.tolist(), "standardize": True})
    run.train(50)
    answers = run.model.preprocessing.targets_in_data_units(predict(run.model, run.values, run.x_train))
    metrics = run.metrics()
    assert run.y_train.shape == (40, 2)
    assert metrics["train_r2"] == pytest.approx(r2_score(y, answers))
    assert metrics["train_rmse"] == pytest.approx(mean_squared_error(y, answers) ** 0.5)
    assert metrics["train_r2[y₂]"] == pytest.approx(r2_score(y[:, 1], answers[:, 1]))
    assert metrics["train_rmse[y₁]"] == pytest.approx(mean_squared_error(y[:, 0], answers[:, 0]) ** 0.5)


def test_a_row_of_yes_or_no_outputs_is_right_only_if_all_are(start):
    y = np.array([[0, 0], [0, 1], [0, 1], [1, 0]])  # AND and XOR
    run = start(data={"x": SQUARE, "y": y.tolist()}, network={"hidden": []})
    run.train(500)
    yes = predict(run.model, run.values, run.x_train) > 0.5
    assert (run.model.settings.network.output, run.model.settings.training.loss) == (
        "sigmoid",
        "cross_entropy",
    )
    assert run.metrics()["train_accuracy"] == accuracy_score(y, yes) < 1
    assert output_metrics(run.model, run.values, run.model.train)["accuracy"].tolist() == [
        *(yes == y).mean(0)
    ]
    assert run.metrics()["train_accuracy[y₁]"] == 1


@pytest.mark.parametrize("seed", range(5))
def test_the_encoder_learns_eight_patterns_through_three_units(start, seed):
    run = start(seed=seed, data={"source": "encoder"})
    run.train()
    assert [layer.units for layer in run.model.network.layers] == [3, 8]
    assert run.metrics()["train_accuracy"] == 1


def test_an_autoencoder_gives_back_held_out_rows(start):
    run = start(data={"source": "iris", "task": "autoencoder"})
    run.train()
    assert np.array_equal(run.y_train, run.x_train)
    assert run.metrics()["held_out_r2"] > 0.85


def test_targets_of_plus_and_minus_one_are_classes(start):
    run = start(data={"x": SQUARE, "y": [-1, 1, 1, -1]})
    run.train()
    assert run.model.settings.network.output == "tanh"
    assert run.snapshot().trace.workspace.plane(-1, "t").ravel().tolist() == [-1, 1, 1, -1]
    assert run.metrics()["train_accuracy"] == 1


@pytest.mark.parametrize(
    ("data", "no"),
    [({"x": SQUARE, "y": [0, 0, 0, 1]}, 0), ({"source": "and"}, -1)],
    ids=["typed", "built in"],
)
def test_a_typed_zero_stays_the_target_of_a_tanh_output(start, data, no):
    trace = start(data=data, network={"output": "tanh"}).snapshot().trace
    assert trace.workspace.plane(-1, "t").ravel().tolist() == [no, no, no, 1]


@pytest.mark.parametrize(("output", "at_zero"), [("step", 0.5), ("sign", 0), ("sign", 1), ("sign", "auto")])
def test_what_a_step_gives_at_exactly_zero(start, output, at_zero):
    network = {"hidden": [], "output": output, "step_at_zero": at_zero, "init": "zeros"}
    outputs = start(data={"source": "or"}, network=network).snapshot().trace.workspace.plane(0, "a")
    assert set(outputs.ravel()) == {-1 if at_zero == "auto" else at_zero}


@pytest.mark.parametrize(
    ("y", "network", "words"),
    [
        (
            [-1, 1, 1, -1],
            {"output": "sigmoid"},
            "between 0 and 1, so it cannot reach the target −1. Use a tanh",
        ),
        ([-1, 1, 1, -1], {"output": "step"}, "cannot reach the target −1"),
        ([0.5, 1, 3.5, 0], {"output": "tanh"}, "cannot reach the target 3.5. Use a linear output"),
        ([[0, 1], [1, 1], [0, 0], [1, 0]], {"output": "softmax"}, "exactly one yes in each row"),
        ([0, 1, 1, 0], {"output": "step", "step_at_zero": -1}, "a step gives from 0 to 1"),
        ([[0, 1], [1], [0, 0], [1, 0]], {}, "the same number of targets in every row"),
        ([0, 1, 1, 0], {"hidden": [{"units": 3, "residual": True}]}, "layer 1 cannot be residual"),
    ],
)
def test_what_cannot_work_is_refused_with_the_reason(start, y, network, words):
    with pytest.raises(StudioError, match=words):
        start(data={"x": SQUARE, "y": y}, network=network)
