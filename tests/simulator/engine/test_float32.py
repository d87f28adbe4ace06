"""Training in float32: close to float64 and to PyTorch, and as exact as ever in replay and in files."""

import runpy

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from safetensors.numpy import load_file

from simulator import Run
from simulator.analysis.gradients.gradient_check import check_gradients
from simulator.analysis.gradients.mistakes import gradient_without_slope
from simulator.analysis.inspector.arithmetic import DerivativeClaim, Subject
from simulator.analysis.inspector.derivative_check import DerivativeCheck
from simulator.analysis.inspector.explanation import explain
from simulator.analysis.inspector.nudge import nudge
from simulator.engine.functions import FUNCTIONS
from simulator.export.script import write_script

CONV = [{"kind": "conv", "filters": 9, "padding": "same", "batch_norm": True}, {"kind": "max_pool"}, 20]
BLOCK = [{"kind": "embedding", "size": 8, "positions": True}, {"kind": "transformer", "heads": 2}]
NETWORKS = {
    "dense": {"network": {"hidden": [40, 17], "dropout": 0.1}, "competitive": {}},
    "formula": {
        "network": {"activation": "x * sigmoid(x)"},
        "training": {"optimizer": "rmsprop", "clip": 0.1},
    },
    "convolution": {"data": {"source": "digits", "train_rows": 96}, "network": {"hidden": CONV}},
    "lstm": {"data": {"source": "recall", "length": 8, "rows": 96}},
    "transformer": {"data": {"source": "reverse", "rows": 96}, "network": {"hidden": BLOCK}},
}


@pytest.fixture(scope="module")
def begin(start):
    def started(precision="float32", training=None, **sections):
        return start(training={**(training or {}), "precision": precision}, **sections)

    return started


def is_float32(numbers):
    return np.array_equal(numbers, numbers.astype(np.float32))


@pytest.mark.parametrize("name", NETWORKS)
def test_an_update_is_computed_in_float32_and_agrees_with_float64(begin, name):
    run = begin(**NETWORKS[name])
    run.seek(3)
    trace = run.snapshot().trace
    exact = trace.in_float64
    assert exact is trace.in_float64  # so that what is measured of it is measured once
    assert is_float32(trace.gradient)
    assert not is_float32(exact.gradient)
    assert is_float32(run.parameters)
    assert np.abs(trace.gradient - exact.gradient).max() < 1e-5 * np.abs(exact.gradient).max()
    assert trace.losses == pytest.approx(exact.losses, rel=1e-4, abs=1e-6)


@pytest.mark.parametrize("name", NETWORKS)
def test_stepping_rewinding_and_saving_repeat_it_bit_for_bit(begin, name, tmp_path):
    run, stepped = begin(**NETWORKS[name]), begin(**NETWORKS[name])
    for each in (run, stepped):
        each.seek(2)
        each.set_values([1], [0.1])
    assert run.values[1] == np.float32(0.1)
    run.seek(9)
    while stepped.update < 9:
        expected = stepped.snapshot().trace.after.values
        stepped.step()
        assert np.array_equal(stepped.values, expected)
    run.save(tmp_path / "run.bprun")
    opened = Run.open(tmp_path / "run.bprun")
    opened.seek(0)
    opened.seek(9)
    assert np.array_equal(run.values, stepped.values)
    assert np.array_equal(run.values, opened.values)


@pytest.mark.parametrize("name", ["convolution", "lstm", "transformer"])
def test_a_curve_in_float32_ends_at_the_metrics_and_agrees_with_pytorch(begin, name):
    run = begin(**NETWORKS[name])
    run.seek(4)
    loss = run.metrics()["train_loss"]
    assert run.history.metrics["train_loss"][-1] == loss
    logits = run.to_torch().eval()(torch.tensor(run.x_train))
    expected = torch.nn.functional.cross_entropy(logits.flatten(0, -2), torch.tensor(run.y_train).flatten())
    assert loss == pytest.approx(expected.item(), rel=1e-6)


def test_a_faint_output_keeps_its_class(begin):
    data = {"x": [-1.0, 1.0], "y": [0, 1]}
    run = begin(data=data, network={"hidden": [], "start": [{"weights": [[1e-9]], "biases": [0]}]})
    assert run.metrics()["train_accuracy"] == 1


@pytest.mark.parametrize("optimizer", ["sgd", "momentum", "rmsprop", "adam", "adamw"])
def test_the_exported_script_trains_in_float32_to_the_same_weights(begin, optimizer, tmp_path):
    run = begin(training={"optimizer": optimizer, "weight_decay": 0.01, "learning_rate": 0.01, "epochs": 20})
    run.train()
    write_script(run.snapshot(), tmp_path / "net.py")
    runpy.run_path(str(tmp_path / "net.py"))
    trained = load_file(tmp_path / "net.trained.safetensors")
    for name, ours in run.to_torch().state_dict().items():
        assert trained[name].dtype == np.float32
        assert trained[name] == pytest.approx(ours.numpy(), abs=1e-5)


@given(st.sampled_from([name for name, each in FUNCTIONS.items() if each.activation]), st.integers(-6, 2))
def test_an_activation_keeps_float32s_digits_at_any_size(begin, name, power):
    x = np.random.default_rng(0).normal(size=(40, 1)) * 10.0**power
    run = begin(data={"x": x.tolist(), "y": x[:, 0].tolist()}, network={"hidden": [1], "activation": name})
    workspace = run.snapshot().trace.workspace
    expected = run.to_torch()[1](torch.tensor(workspace.plane(0, "z"))).numpy()
    assert workspace.plane(0, "a") == pytest.approx(expected, rel=2e-6, abs=1e-14)


def test_the_checks_of_gradients_run_in_float64_and_can_still_fail(begin):
    snapshot = begin().snapshot()
    check = check_gradients(snapshot)
    assert check.passed
    assert max(layer.autograd_error for layer in check.layers) < 1e-14
    assert not check_gradients(snapshot, gradient=gradient_without_slope(snapshot.trace, 0)).passed
    exact = snapshot.trace.in_float64.gradient
    for factor, verdict in ((1, "agrees"), (1.01, "differs")):
        claim = DerivativeClaim(index=0, slot=None, value=factor * snapshot.trace.gradient[0])
        derivative = DerivativeCheck(snapshot.trace, claim)
        assert derivative.difference.verdict == derivative.compare(exact).verdict == verdict


def test_a_frozen_weight_and_the_competitive_units_are_not_rounded_on_the_way(begin):
    sections = {"network": {"frozen": [0]}, "competitive": {}}
    run, double = begin(**sections), begin("float64", **sections)
    assert run.snapshot().trace.change[0] == 0
    for each in (run, double):
        each.train(3)
    assert np.array_equal(run.model.units(run.values), double.model.units(double.values))


def test_a_squared_gradient_that_overflows_stops_the_run(begin):
    data = {"x": [[1e12], [2e12]], "y": [1.5, 2.5], "standardize": False}
    run = begin(data=data, network={"hidden": []}, training={"optimizer": "adam"})
    run.train(5)
    assert run.stop
    assert run.update == 0
    assert all(np.isfinite(each).all() for each in run.snapshot().state.arrays.values())


def test_a_nudge_changes_nothing_behind_a_dead_unit(begin):
    first = {"weights": [[0.3, 0.7], [0.1, 0.9]], "biases": [-50, 50]}
    network = {"hidden": [2], "activation": "relu", "start": [first, {"weights": [[0.3], [0.01]]}]}
    snapshot = begin(network=network).snapshot()
    explanation = explain(snapshot, Subject(parameter=0), 0)
    *_, output, loss = nudge(snapshot.trace, explanation, explanation.key_steps["backward"]).changes
    assert output.value == loss.value == 0


def test_a_saturated_units_slope_is_shown_as_training_used_it(begin):
    start = [{"weights": [[7.0]], "biases": [0]}, {"weights": [[2.0]], "biases": [0]}]
    snapshot = begin(
        data={"x": [1.0, 1.0], "y": [0.25, 0.5]}, network={"hidden": [1], "start": start}
    ).snapshot()
    workspace = snapshot.trace.workspace
    used = workspace.plane(0, "dz")[0, 0] / workspace.plane(0, "da")[0, 0]
    assert used != pytest.approx(1 - np.tanh(7.0) ** 2, rel=1e-3)
    results = [step.result for step in explain(snapshot, Subject(parameter=0), 0).steps]
    (shown,) = (each.value for each in results if each.name == "slope of tanh")
    assert shown == pytest.approx(used, rel=1e-5)
