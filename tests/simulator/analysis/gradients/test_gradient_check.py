import json
from argparse import ArgumentParser
from typing import get_args

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from simulator.analysis.gradients import gradient_check, mistakes
from simulator.analysis.gradients.gradient_check import EPSILONS, check_gradients
from simulator.analysis.gradients.objectives import NetworkLoss
from simulator.base.errors import Cancelled, StudioError
from simulator.commands import check
from simulator.layers.activation import Activation
from simulator.layers.recorder import Recorder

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
    activation=st.sampled_from(get_args(Activation)),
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
    assume(run.snapshot().trace.gradient.any())  # a perceptron that is right has nothing to check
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


@pytest.mark.parametrize(
    ("source", "activation", "hidden", "residual", "seed"),
    [
        ("moons", "relu", [6, 6], False, 0),
        ("line", "tanh", [4, 4, 4, 4], False, 0),
        ("line", "gelu", [4, 4, 4, 4], False, 0),
        ("line", "tanh", [6, 6], True, 0),
        ("line", "tanh", [4, 4, 4, 4], True, 2),
    ],
)
def test_batch_norm_with_huge_weights_passes_and_a_mistake_in_it_fails(
    start, source, activation, hidden, residual, seed
):
    network = {"hidden": hidden, "activation": activation, "residual": residual, "batch_norm": True}
    network |= {"init": "normal", "init_deviation": 1000}
    snapshot = start(
        seed=seed, data={"source": source}, network=network, training={"batch_size": 2}
    ).snapshot()
    assert check_gradients(snapshot).passed
    mistaken = mistakes.gradient_without_slope(snapshot.trace, len(hidden) - 1)
    assert check_gradients(snapshot, gradient=mistaken).culprit.name == f"Hidden {len(hidden)}"


@pytest.mark.parametrize("ask", [gradient_check.call_here, no_torch])
def test_zero_gradients_test_nothing(start, ask):
    snapshot = start(data={"source": "xor"}, network={"init": "zeros"}).snapshot()
    for gradient in (None, mistakes.gradient_without_slope(snapshot.trace, 0)):
        found = check_gradients(snapshot, gradient=gradient, ask=ask)
        assert (found.passed, found.culprit) == (False, None)
        assert found.verdict == "Nothing was tested: every gradient is 0."


def test_only_the_layers_with_a_gradient_are_said_to_pass(start):
    snapshot = start(data={"source": "and"}, network={"hidden": [3], "init": "zeros"}).snapshot()
    found = check_gradients(snapshot)
    assert [layer.outcome for layer in found.layers] == ["untested", "passed"]
    assert found.verdict.startswith("Passed in part") and "Hidden 1" in found.notes[0]
    planted = check_gradients(snapshot, gradient=mistakes.gradient_without_slope(snapshot.trace, 0))
    assert planted.outcome == "untested" and "changes no gradient" in planted.verdict


def test_the_command_reports_and_its_status_tells_the_outcome(tmp_path, capsys):
    path, parser = tmp_path / "xor.toml", ArgumentParser()
    check.add_arguments(parser)

    def command(*options):
        return check.main(parser.parse_args([str(path), *options])), capsys.readouterr().out

    path.write_text('[data]\nsource = "xor"\n')
    status, text = command("--epochs", "7", "--json")
    report = json.loads(text)
    assert (status, report["passed"], report["update"], len(report["layers"])) == (0, True, 7, 3)
    status, text = command("--plant", "2")
    assert status == 1 and text.endswith("first go wrong in Hidden 2.\n")
    with pytest.raises(StudioError, match="not linear: 1, 2"):
        command("--plant", "3")

    path.write_text('[data]\nsource = "xor"\n[network]\ninit = "zeros"\n')
    for options in ((), ("--plant", "1")):
        status, text = command(*options)
        assert status == 3 and text.endswith("Nothing was tested: every gradient is 0.\n")


@pytest.mark.parametrize("ask", [gradient_check.call_here, no_torch])
def test_a_new_kind_of_layer_passes_and_a_mistake_in_it_fails(start, tied, ask):
    snapshot = start(data=SMALL, network=tied | {"dropout": 0.2}).snapshot()
    assert all(layer.passed for layer in check_gradients(snapshot, ask=ask).layers)
    for layer in (0, 1):
        mistaken = mistakes.gradient_without_slope(snapshot.trace, layer)
        assert check_gradients(snapshot, gradient=mistaken, ask=ask).culprit.name == f"Hidden {layer + 1}"


def test_an_activation_of_several_operations_forgets_its_whole_slope(start, monkeypatch):
    def mistaken():
        trace = start(data=SMALL, network={"hidden": [3, 3], "activation": "tanh"}).snapshot().trace
        return mistakes.gradient_without_slope(trace, 1)

    def in_several_steps(tape, function, x):  # f(x) + (x − x)
        return tape.combine("add", apply(tape, function, x), tape.combine("subtract", x, x))

    expected = mistaken()
    apply = Recorder.apply
    monkeypatch.setattr(Recorder, "apply", in_several_steps)
    assert_allclose(mistaken(), expected, atol=1e-14)


def test_the_far_tail_of_gelu_raises_no_false_alarm(start):
    start_at = [{"weights": [[0], [0]], "biases": [-8]}, {"weights": [[1e6]], "biases": [0]}]
    run = start(data={"source": "and"}, network={"hidden": [1], "activation": "gelu", "start": start_at})
    assert check_gradients(run.snapshot()).passed


def hand_set(start, activation, weight=1.0, **training):
    """Two rows, of which the first has a hidden sum of exactly 0 that comes from terms which cancel."""
    return start(
        data={"x": [[1.0, -1.0], [2.0, 0.5]], "y": [0, 1]},
        network={
            "hidden": [1],
            "activation": activation,
            "start": [
                {"weights": [[1.0], [1.0]], "biases": [0.0]},
                {"weights": [[weight]], "biases": [-1.0]},
            ],
        },
        training=training,
    ).snapshot()


@pytest.mark.parametrize("formula", ["max(x, 0)", "min(x, 0.1 * x)", "max(x, -2 * x)", "abs(x) + x / 2"])
def test_a_formula_at_its_corner_is_a_kink_and_a_wrong_gradient_there_still_fails(start, formula):
    snapshot = hand_set(start, formula)
    result = check_gradients(snapshot)
    assert result.passed and all(layer.autograd_error < 1e-12 for layer in result.layers)
    assert (
        NetworkLoss(snapshot.trace).difference(0).kink and not NetworkLoss(snapshot.trace).difference(3).kink
    )
    wrong = snapshot.trace.gradient.copy()
    wrong[0] += 1e-4
    assert check_gradients(snapshot, gradient=wrong).culprit.name == "Hidden 1"


def test_a_row_exactly_on_the_hinges_margin_is_a_kink(start):
    snapshot = hand_set(start, "linear", weight=0.5, loss="hinge")  # the first row has t = z = −1
    result = check_gradients(snapshot)
    assert result.passed and len(result.layers[1].kinks) == 1  # its bias: the weight's input is 0
    wrong = snapshot.trace.gradient.copy()
    wrong[-1] += 1e-4
    assert check_gradients(snapshot, gradient=wrong).culprit.name == "Output"


@pytest.mark.parametrize(
    "sections",
    [
        {"network": {"activation": ["x * sigmoid(x)", "max(x, 0.1 * x)"]}},
        {"training": {"loss": "hinge", "reduction": "sum"}},
        {"network": {"output": "sign"}},
        {"network": {"one_per_class": True}, "training": {"reduction": "row_mean", "clip": 0.001}},
        {"data": {"source": "encoder"}, "training": {"reduction": "sum", "learn_biases": False}},
        {"data": {"source": "iris", "task": "autoencoder"}},
        {
            "network": {
                "hidden": [{"units": 4, "dropout": 0.3}, {"units": 4, "residual": True, "bias": False}]
            }
        },
    ],
)
def test_each_convention_passes_and_a_mistake_planted_in_any_layer_fails_there(start, sections):
    snapshot = start(**{"data": SMALL} | sections).snapshot()
    assert check_gradients(snapshot).passed
    for layer in mistakes.sloped_layers(snapshot.model):
        planted = mistakes.gradient_without_slope(snapshot.trace, layer.index)
        assert check_gradients(snapshot, gradient=planted).culprit.name == layer.name


def test_a_formula_without_a_slope_is_named_in_place_of_a_failure(start):
    with pytest.raises(StudioError, match=r'"sqrt\(abs\(x\)\)" of hidden 1 has no finite slope at x = 0'):
        check_gradients(hand_set(start, "sqrt(abs(x))"))


def test_nudges_that_leave_a_formulas_domain_are_left_out_of_the_curve(start):
    snapshot = start(
        data={"x": [[-3.99], [1.0]], "y": [0, 1]},
        network={
            "hidden": [1],
            "activation": "log(x + 4)",
            "start": [{"weights": [[1.0]], "biases": [0.0]}, {"weights": [[-1.0]], "biases": [0.0]}],
        },
    ).snapshot()
    result = check_gradients(snapshot)
    assert result.passed and np.isfinite(result.errors_by_epsilon).all()
    assert 6 < len(result.errors_by_epsilon) < len(EPSILONS)


def test_measuring_the_rounding_can_be_cancelled_and_is_done_once_for_an_update(start):
    def cancel(share):
        raise Cancelled

    trace = start(data=SMALL).snapshot().trace
    with pytest.raises(Cancelled):
        NetworkLoss(trace, 0, cancel)
    first = NetworkLoss(trace, 0)
    assert NetworkLoss(trace, 1, cancel).term_sizes is first.term_sizes
