"""The inspector's terms, against autograd and against a calculator."""

import math
import re
from typing import get_args

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from simulator.analysis.gradients.objectives import NetworkLoss
from simulator.analysis.inspector.arithmetic import Subject, Term
from simulator.analysis.inspector.explanation import explain, subject_at
from simulator.analysis.inspector.rounding import is_right, write_out
from simulator.layers.activation import Activation
from simulator.model.torch_process import call_here
from simulator.model.workspace import PassWorkspace
from simulator.training.cursor import Places
from simulator.training.outside_example import OutsideExample

OBJECTIVES = [
    ("cross_entropy", "sigmoid", 2),
    ("cross_entropy", "softmax", 4),
    ("squared_error", "linear", 0),
    ("squared_error", "sigmoid", 3),
    ("half_squared_error", "linear", 0),
    ("half_squared_error", "sigmoid", 2),
    ("perceptron", "step", 2),
    ("perceptron", "step", 3),
]
CALCULATOR = {
    "tanh": math.tanh,
    "exp": math.exp,
    "ln": math.log,
    "sqrt": math.sqrt,
    "cos": math.cos,
    "floor": math.floor,
    "sign": lambda z: 1 if z > 0 else -1,
    "sigmoid": lambda z: 1 / (1 + math.exp(-z)),
    "linear": lambda z: z,
    "linear_slope": lambda z: 1,
    "step": lambda z: z > 0,
    "ReLU": lambda z: max(z, 0),
    "ReLU_slope": lambda z: z > 0,
    "leakyReLU": lambda z: max(z, z / 100),
    "leakyReLU_slope": lambda z: 1 if z > 0 else 0.01,
    "GELU": lambda z: z * (1 + math.erf(z / 2**0.5)) / 2,
    "GELU_slope": lambda z: (
        (1 + math.erf(z / 2**0.5)) / 2 + z * math.exp(-z * z / 2) / math.sqrt(2 * math.pi)
    ),
}


@st.composite
def experiments(draw):
    loss, output, classes = draw(st.sampled_from(OBJECTIVES))
    seed, hidden = draw(st.integers(0, 999)), draw(st.lists(st.sampled_from([4, 1, 7]), max_size=3))
    random, kinds = np.random.default_rng(seed), get_args(Activation)
    network = {
        "hidden": hidden,
        "activation": [draw(st.sampled_from(kinds)) for _ in hidden],
        "output": output,
    }
    network |= {name: draw(st.booleans()) for name in ("batch_norm", "residual", "bias")}
    network |= {"dropout": draw(st.sampled_from([0.0, 0.3])), "init": "pytorch"}
    network |= {"silenced": [[0, 0]] * (bool(hidden) and draw(st.booleans())), "frozen": [1]}
    training = {
        "loss": loss,
        "optimizer": draw(st.sampled_from(["sgd", "momentum", "rmsprop", "adam", "adamw"])),
        "learning_rate": 0.02,
        "batch_size": draw(st.sampled_from([4, "full"])),  # 4 leaves a last batch of one row
        **{name: draw(st.sampled_from([0.0, 0.1])) for name in ("weight_decay", "l1", "input_noise")},
    }
    y = np.arange(9) % classes if classes else random.normal(size=9)
    data = {"x": random.normal(size=(9, 3)), "y": y}
    return {"seed": seed, "data": data, "network": network, "training": training}


def worked(step):
    return step.expression.evaluate()


def assert_a_calculator_agrees(step, more_keys):
    line = write_out(step)
    keys = {"−": "-", "×": "*", "÷": "/", "²": "**2", "√": "sqrt", "′": "_slope", "leaky ": "leaky"}
    result = eval(re.sub("|".join(keys), lambda found: keys[found[0]], line.working), CALCULATOR | more_keys)
    shown = line.result.text.replace("−", "-")
    digits, _, exponent = shown.partition("e")
    half_a_unit = 0.5 * 10.0 ** (int(exponent or 0) - len(digits.partition(".")[2]))
    tie = 1e-9 * half_a_unit  # 0.003845 rightly shows as 0.00385, but floats put it a hair further away
    assert abs(result - float(shown)) <= half_a_unit + tie, f"{line.working} = {shown}"
    assert abs(step.result.value - float(shown)) <= half_a_unit


def assert_sound(explanation, more_keys=None):
    for step in explanation.steps:
        assert_allclose(worked(step), step.result.value, atol=1e-12, rtol=1e-12, err_msg=step.formula)
        if isinstance(step.result, Term):
            assert_a_calculator_agrees(step, more_keys or {})


@settings(max_examples=40)
@given(experiments(), st.integers(0, 5), st.randoms(use_true_random=False))
def test_the_terms_multiply_and_add_to_autograds_gradient(start, sections, updates, random):
    run = start(**sections)
    run.seek(updates)
    snapshot = run.snapshot()
    slot = random.randrange(len(snapshot.trace.batch))
    of_row, of_batch = (call_here(*NetworkLoss(snapshot.trace, each).autograd_call) for each in (slot, None))
    for layer in run.model.network.layers:
        index = random.randrange(layer.parameters.start, layer.parameters.stop)
        found = explain(snapshot, Subject(parameter=index), slot, most_terms=random.choice([2, 3, 8]))
        assert_sound(found)
        row, batch, update = (found.steps[found.key_steps[each]] for each in ("backward", "batch", "update"))
        assert worked(batch) == pytest.approx(of_batch[index], abs=1e-12)
        if not layer.normalized or len(snapshot.trace.batch) == 1:
            assert worked(row) == pytest.approx(of_row[index], abs=1e-12)
        after = run.copy()
        after.step("batch")
        assert update.result.value == after.parameters[index]


def test_the_terms_give_the_reference_gradients_of_xor(start, reference):
    case = reference("xor_gradients")
    network = {"hidden": [3], "activation": "sigmoid", "start": case["start"]}
    snapshot = start(data={"source": "xor"}, network=network).snapshot()
    expected = np.concatenate([np.append(each["weights"], each["biases"]) for each in case["gradients"]])
    for index, gradient in enumerate(expected):
        rows = [explain(snapshot, Subject(parameter=index), slot) for slot in range(4)]
        mean = np.mean([worked(each.steps[each.key_steps["backward"]]) for each in rows])
        assert mean == pytest.approx(gradient, abs=1e-14)


@pytest.mark.parametrize("source", ["xor", "iris"])
@pytest.mark.parametrize("deviation", [6, 300])
def test_saturated_units_still_add_up(start, source, deviation):
    network = {"hidden": [3], "init": "normal", "init_deviation": deviation}
    snapshot = start(data={"source": source}, network=network).snapshot()
    for slot in range(4):
        for unit in [(0, 0), (0, 2), (1, 0)]:
            for step in explain(snapshot, Subject(unit=unit), slot).steps:
                assert_allclose(worked(step), step.result.value, atol=1e-10, rtol=1e-10)
                assert "nan" not in write_out(step).working


@pytest.mark.parametrize(
    "competitive",
    [
        {},
        {"frequency_sensitive": True, "leak": 0.1},
        {"map": "grid", "half_life": 10},
        {"rule": "hebb"},
        {"rule": "oja", "units": 2},
    ],
)
@pytest.mark.parametrize("network", [None, {}])
def test_unsupervised_units_add_up_at_every_place_of_the_cursor(start, competitive, network):
    run = start(data={"source": "iris"}, network=network, competitive=competitive)
    run.seek(5)
    snapshot = run.snapshot()
    slot = len(snapshot.trace.batch) - 1
    for place in Places(run.model):
        assert_sound(explain(snapshot, subject_at(snapshot, slot, place), slot))
    index = run.model.unit_slice.start + 1
    run.step("batch")
    assert explain(snapshot, Subject(parameter=index), slot).steps[-1].result.value == run.values[index]


@pytest.mark.parametrize("optimizer", ["sgd", "adam"])
def test_a_run_on_the_edge_of_overflow_is_still_written_out(start, optimizer):
    network = {"hidden": [1], "activation": "linear", "start": [{"weights": [[9e49]]}] * 2}
    run = start(data={"x": [1e9, 2e9], "y": [0.5, 1.5]}, network=network, training={"optimizer": optimizer})
    found = explain(run.snapshot(), Subject(parameter=0))
    lines = [write_out(step) for step in found.steps]
    assert lines[found.key_steps["update"]].result.text == "9e49"
    assert not any("undefined" in line.working + line.result.text for line in lines)


def test_a_long_sum_folds_to_its_largest_terms_and_a_remainder(start):
    weights = [[0.1], [-5.0], [0.2], [3.0], [0.3]]
    network = {"hidden": [], "start": [{"weights": weights, "biases": [1.0]}]}
    snapshot = start(data={"x": [[1.0] * 5] * 2, "y": [0.5, 1.5]}, network=network).snapshot()
    line = write_out(explain(snapshot, Subject(unit=(0, 0))).steps[0])
    assert (line.working, line.result.text) == ("−5 × 1 + 3 × 1 + 0.6 + 1", "−0.4")
    assert line.parts[4].of.name == "3 other inputs"


@pytest.mark.parametrize(("loss", "rule"), [("half_squared_error", "delta"), ("perceptron", "perceptron")])
def test_one_unit_and_one_row_show_the_classic_rule(start, loss, rule):
    output = "step" if rule == "perceptron" else "linear"
    network, training = {"hidden": [], "output": output}, {"loss": loss, "batch_size": 1}
    run = start(data={"source": "xor"}, network=network, training=training)
    for _ in range(4):
        snapshot = run.snapshot()
        [step] = [
            each for each in explain(snapshot, Subject(parameter=0)).steps if f"{rule} rule" in each.sentence
        ]
        run.step("batch")
        assert worked(step) == pytest.approx(run.values[0] - snapshot.values[0], abs=1e-15)


def test_a_probe_goes_forward_with_dropout_off(start):
    run = start(network={"dropout": 0.5, "batch_norm": True})
    found = explain(
        run.snapshot(), Subject(unit=(2, 0)), outside=OutsideExample(run.snapshot(), np.array([0.3, -1.0]))
    )
    assert_sound(found)
    expected = torch.sigmoid(run.to_torch()(torch.tensor([[0.3, -1.0]], dtype=torch.float64))).item()
    assert found.steps[-1].result.value == pytest.approx(expected, abs=1e-12)


def test_an_answer_may_be_rounded_but_not_be_the_old_weight(start):
    found = explain(start(training={"learning_rate": 0.001}).snapshot(), Subject(parameter=0))
    gradient, update = (write_out(found.steps[found.key_steps[each]]) for each in ("backward", "update"))
    value = gradient.step.result.value
    assert [is_right(gradient, each) for each in (float(f"{value:.2g}"), -value, 1.1 * value)] == [
        True,
        False,
        False,
    ]
    assert is_right(update, update.step.result.value)
    assert not is_right(update, update.step.before)


def test_matrices_that_are_shown_whole_multiply_to_what_is_shown(start):
    found = explain(start(data={"source": "xor"}, network={"hidden": [3]}).snapshot(), Subject(parameter=0))
    line = write_out(found.steps[-1], rows=4, columns=4)
    inputs, errors, gradient = (
        np.char.replace(tile.cells, "−", "-").astype(float)
        for tile in (line.parts[0], line.parts[2], line.result)
    )
    assert_allclose(inputs @ errors / 4, gradient, atol=5e-5, rtol=0)
    assert write_out(found.steps[-1]).parts[0].text == "… 1 1; … 0 1"


def test_a_kind_that_the_inspector_has_never_seen_is_explained_in_full(start, tied):
    run = start(network=tied)
    run.seek(3)
    snapshot = run.snapshot()
    alone = PassWorkspace(run.model.network, 1)

    def loss_of_the_row(values):
        alone.forward(values, snapshot.trace.workspace.inputs()[1:2], y=snapshot.trace.y[1:2])
        return alone.losses()[0]

    for index, nudge in enumerate(1e-6 * np.eye(len(snapshot.values))):
        slope = (loss_of_the_row(snapshot.values + nudge) - loss_of_the_row(snapshot.values - nudge)) / 2e-6
        found = explain(snapshot, Subject(parameter=index), 1)
        assert_sound(found)
        assert worked(found.steps[found.key_steps["backward"]]) == pytest.approx(slope, abs=1e-8)
    for place in Places(run.model):
        found = explain(snapshot, subject_at(snapshot, 1, place), 1)
        assert_sound(found)
        if place.phase in ("forward", "backward"):
            stop, workspace = (
                run.model.network.layers[place.layer].stops[place.stop],
                snapshot.trace.workspace,
            )
            passed_on, delta = found.steps_of("forward")[-1], found.key_steps["backward"]
            assert found.steps[passed_on].result.value == workspace.value(stop.outputs)[1, place.unit]
            assert found.steps[delta].result.value == workspace.error(stop.sums)[1, place.unit]


def test_a_weight_that_is_used_twice_shows_the_share_of_each_use(start, tied):
    run = start(network=tied)
    index = run.model.network.layers[1].blocks["tied weights"].start + 1
    found = explain(run.snapshot(), Subject(parameter=index))
    first, _, second = found.steps[found.key_steps["backward"]].expression.parts()
    assert (first.name, second.name) == ("use in the first sum", "use in the second sum")
    shares = {step.result.name: step.factors for step in found.steps}
    assert [each.by for each in shares[first.name][:-1]] == ["g", "s"]
    assert [each.by for each in shares[second.name][1:-1]] == ["r", "z"]
    assert found.steps[-1].formula.startswith(r"dW^{\mathrm{tied}} = (H^{\top} \, dS + G^{\top} \, dZ)")


def test_each_factor_of_a_chain_knows_which_derivative_it_is(start):
    network = {"hidden": [2], "activation": "sigmoid", "output": "sigmoid"}
    snapshot = start(data={"source": "xor"}, network=network, training={"loss": "squared_error"}).snapshot()
    chains = []
    for layer in snapshot.model.network.layers:
        found = explain(snapshot, Subject(parameter=layer.parameters.start))
        factors = found.steps[found.key_steps["backward"]].factors
        chains.append([(each.of, each.by, *(term.symbol for term in each.terms)) for each in factors])
    assert chains[0] == [
        (r"\ell", "{z}_{out}", r"\delta_{out}"),
        ("{z}_{out}", "a", "w_{out}"),
        ("a", "z", "a(1 - a)"),
        ("z", "w", "x"),
    ]
    assert chains[1] == [
        (r"\ell", r"\hat{y}", "2", r"\hat{y} - t"),
        (r"\hat{y}", "z", r"\hat{y}(1 - \hat{y})"),
        ("z", "w", "a_{in}"),
    ]
