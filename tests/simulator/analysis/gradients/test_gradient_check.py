import json
from argparse import Namespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from simulator.analysis.gradients import gradient_check, mistakes
from simulator.analysis.gradients.gradient_check import EPSILONS, check_gradients
from simulator.analysis.gradients.objectives import NetworkLoss
from simulator.commands import check
from simulator.errors import StudioError

SMALL = {"rows": 26}
DEEP = {"hidden": [4, 4, 4], "dropout": 0.2, "batch_norm": True, "residual": True, "silenced": [[1, 2]]}


def no_torch(*_, progress):
    raise StudioError("PyTorch could not be loaded.")


@settings(max_examples=60)
@given(
    objective=st.sampled_from(
        [
            ("moons", "auto"),
            ("blobs", "auto"),
            ("blobs", "squared_error"),
            ("moons", "half_squared_error"),
            ("moons", "perceptron"),
        ]
    ),
    activation=st.sampled_from(["tanh", "sigmoid", "relu", "leaky_relu", "gelu", "linear"]),
    options=st.sets(st.sampled_from(["dropout", "batch_norm", "residual", "silenced"])),
    bias=st.booleans(),
    updates=st.sampled_from([0, 3, 200]),  # the fourth batch has one row
    seed=st.integers(0, 99),
)
def test_right_gradients_pass(start, objective, activation, options, bias, updates, seed):
    network = {key: DEEP[key] for key in ("hidden", *options)} | {"activation": activation, "bias": bias}
    training = {
        "loss": objective[1],
        "batch_size": 4,
        "learning_rate": 0.02,
        "weight_decay": 0.01,
        "l1": 0.01,
    }
    run = start(
        seed=seed,
        data=SMALL | {"source": objective[0]},
        network=network,
        training=training | {"input_noise": 0.1},
    )
    run.seek(updates)
    found = check_gradients(run.snapshot())
    assert found.passed, found.culprit
    assert sum(layer.differenced for layer in found.layers) == len(run.parameters)


@pytest.mark.parametrize("network", [{"activation": "relu"}, {"activation": "tanh"}, {"batch_norm": True}])
def test_unscaled_inputs_raise_no_false_alarm(start, network):
    data = {"source": "breast_cancer", "standardize": False}
    run = start(data=data, network=network | {"hidden": [4]}, training={"batch_size": 16})
    assert check_gradients(run.snapshot()).passed


def test_central_differences_give_the_reference_gradients_of_xor(start, reference):
    case = reference("xor_gradients")
    run = start(
        data={"source": "xor"}, network={"hidden": [3], "activation": "sigmoid", "start": case["start"]}
    )
    expected = np.concatenate([np.append(each["weights"], each["biases"]) for each in case["gradients"]])
    loss = NetworkLoss(run.snapshot().trace)
    assert_allclose([loss.difference(index).value for index in range(13)], expected, atol=1e-9, rtol=0)
    errors = check_gradients(run.snapshot()).errors_by_epsilon
    assert 1e-7 <= EPSILONS[errors.argmin()] <= 1e-4
    assert min(errors[0], errors[-1]) > 1e4 * errors.min()


@pytest.mark.parametrize("ask", [gradient_check.call_here, no_torch])
@pytest.mark.parametrize("network", [{"hidden": [4, 4, 4]}, DEEP])
@pytest.mark.parametrize("layer", range(3))
def test_a_wrong_derivative_fails_and_names_its_layer(start, network, layer, ask):
    snapshot = start(data=SMALL, network=network).snapshot()
    found = check_gradients(
        snapshot, gradient=mistakes.gradient_without_slope(snapshot.trace, layer), ask=ask
    )
    assert found.verdict == f"Failed: the gradients first go wrong in Hidden {layer + 1}."
    assert [each.passed for each in found.layers] == [at > layer for at in range(4)]
    assert snapshot.model.network.parameter(found.worst.index).layer == layer
    assert ("could not be loaded" in " ".join(found.notes)) == (ask is no_torch)


def test_the_planted_mistake_is_the_only_one(start):
    trace = start(data=SMALL, network=DEEP | {"activation": ["gelu", "tanh", "linear"]}).snapshot().trace
    assert_allclose(mistakes.gradient_without_slope(trace, 2), trace.gradient, atol=1e-14)


def test_one_gradient_that_is_a_thousandth_off_is_found(start):
    snapshot = start(data=SMALL).snapshot()
    gradient = snapshot.trace.gradient.copy()
    gradient[17] *= 1.001
    found = check_gradients(snapshot, gradient=gradient)
    assert (found.worst.index, found.culprit.differences_agree, found.culprit.autograd_agrees) == (
        17,
        False,
        False,
    )


def test_a_kink_is_reported_and_is_no_failure(start):
    # With no bias yet, the row (0, 0) puts every ReLU exactly at its corner.
    run = start(data={"source": "xor"}, network={"hidden": [3], "activation": "relu"})
    found = check_gradients(run.snapshot())
    assert found.passed
    assert [layer.kinks for layer in found.layers] == [(6, 7, 8), ()]
    assert found.notes[0].startswith("3 at a kink")


def test_a_large_network_is_sampled_and_says_so_while_autograd_sees_all(start):
    snapshot = start(data=SMALL, network={"hidden": [64, 64]}).snapshot()
    gradient = snapshot.trace.gradient.copy()
    gradient[1234] += 1e-4
    found = check_gradients(snapshot, gradient=gradient)
    assert found.notes == [f"Finite differences sampled {192 + 666 + 65} of 4,417."]
    assert (found.culprit.name, found.worst.index) == ("Hidden 2", 1234)


@pytest.mark.parametrize("competitive", [{}, {"map": "chain"}, {"rule": "hebb"}, {"rule": "oja"}])
def test_each_unsupervised_move_is_a_gradient_step(start, competitive):
    run = start(competitive=competitive)
    run.seek(20)
    [layer] = check_gradients(run.snapshot()).layers
    assert layer.passed and layer.largest_gradient > 1e-4 > 1e5 * layer.difference_error


def test_the_command_reports_and_its_status_tells_failure(tmp_path, capsys, monkeypatch):
    path = tmp_path / "xor.toml"
    path.write_text('[data]\nsource = "xor"\n')
    assert check.main(Namespace(source=str(path), epochs=7, json=True)) == 0
    report = json.loads(capsys.readouterr().out)
    assert (report["passed"], report["update"], len(report["layers"])) == (True, 7, 3)

    def sabotaged(snapshot, progress):
        return check_gradients(snapshot, gradient=mistakes.gradient_without_slope(snapshot.trace, 1))

    monkeypatch.setattr(check, "check_gradients", sabotaged)
    assert check.main(Namespace(source=str(path), epochs=0, json=False)) == 1
    assert capsys.readouterr().out.endswith("first go wrong in Hidden 2.\n")
