"""Every option is explained in every notation, and adds up as printed."""

import re

import numpy as np
import pytest
from numpy.testing import assert_allclose

from simulator.analysis.gradients.objectives import NetworkLoss
from simulator.analysis.inspector.arithmetic import MatrixTerm, Subject
from simulator.analysis.inspector.explanation import explain
from simulator.analysis.inspector.rounding import write_out
from simulator.analysis.narration import narrate
from simulator.model.activation_curve import values_and_slopes
from simulator.training.outside_example import OutsideExample
from tests.sampling import sample
from tests.simulator.analysis.inspector.test_explanation import assert_sound
from tests.simulator.engine.test_every_option import OBJECTIVES, SCHEDULERS, random_case

NOTATIONS = [
    {"delta": delta, "weights": weights}
    for delta in ("gradient", "negative_gradient")
    for weights in ("inputs_by_units", "units_by_inputs")
]


def activation_of(layer):
    """The layer's activation and slope as the calculator's f, for a typed formula."""
    return {
        "f": lambda z: float(values_and_slopes(layer.activation, z)[0]),
        "f_slope": lambda z: float(values_and_slopes(layer.activation, z)[1]),
    }


@pytest.mark.parametrize(
    ("objective", "notation"),
    [(objective, each) for objective in OBJECTIVES for each in sample(NOTATIONS, 2, seed=objective)],
    ids=str,
)
def test_every_step_adds_up_as_printed_and_has_a_reason(start, objective, notation):
    seed = 10 * OBJECTIVES.index(objective) + NOTATIONS.index(notation)
    run = start(**random_case(seed, *objective)[0], notation=notation)
    run.seek(25)
    snapshot, random = run.snapshot(), np.random.default_rng(seed)
    for layer in run.model.network.layers:
        for index in (
            int(random.integers(layer.parameters.start, layer.parameters.stop)),
            layer.parameters.stop - 1,
        ):
            found = explain(snapshot, Subject(parameter=index), 1)
            assert_sound(found, activation_of(layer))
            assert all(step.why for step in found.steps)
            assert found.steps[found.key_steps["update"]].result.value == snapshot.trace.after.values[index]
            for claim in (step.claim for step in found.steps if step.claim):
                slope = NetworkLoss(snapshot.trace, claim.slot).difference(index)
                assert slope.kink or claim.value * claim.divisor == pytest.approx(slope.value, abs=1e-6)
    assert narrate(snapshot, 0, "neuron", OutsideExample(snapshot, np.ones(3))).endswith(".")
    while run.update == 25:
        assert narrate(run.snapshot(), 1, "layer").endswith(".")
        run.step("layer")


@pytest.fixture
def textbook(start):
    def textbook(notation, **training):
        network = {"hidden": [3], "activation": "sigmoid", "output": "sigmoid"}
        training = {"loss": "half_squared_error", "batch_size": 1, **training}
        return start(data={"source": "xor"}, network=network, training=training, notation=notation)

    return textbook


def formulas(run, index):
    return [
        re.sub(r"\\[,!] ", "", step.formula)
        for step in explain(run.snapshot(), Subject(parameter=index)).steps
    ]


def test_with_the_other_sign_the_steps_read_as_those_books_write_them(textbook):
    run = textbook({"delta": "negative_gradient"})
    assert {r"e = t - \hat{y}", r"w_{new} = w + \eta \delta a_{in}"} <= set(formulas(run, 9))
    assert r"w_{new} = w + \eta \delta x" in formulas(run, 0)
    found = explain(run.snapshot(), Subject(unit=(0, 1)))
    assert (
        found.steps[found.key_steps["backward"]].result.value
        == -run.snapshot().trace.workspace.plane(0, "dz")[0, 1]
    )
    for _ in range(6):
        run.step("neuron")
    assert "the loss falls" in narrate(run.snapshot(), 0, "neuron")


def test_with_units_by_inputs_the_weights_come_first_and_have_a_row_for_each_unit(textbook):
    run = textbook({"weights": "units_by_inputs"}, batch_size=4, reduction="sum")
    assert {"Z = W X + b", r"dW = dZ X^{\top}"} <= set(formulas(run, 0))
    found = explain(run.snapshot(), Subject(parameter=1))
    step = found.steps[found.key_steps["matrices"]]
    weights, inputs, biases = (each for each in step.expression.parts() if isinstance(each, MatrixTerm))
    assert_allclose(weights.value, run.values[:6].reshape(2, 3).T)
    assert (inputs.value.shape, biases.value.shape, step.result.value.shape) == ((2, 4), (3, 1), (3, 4))
    assert found.steps[-1].result.marked == (1, 0)


@pytest.mark.parametrize(
    ("formula", "derivative"),
    [
        ("x * sigmoid(x)", r"\sigma(z) + z \cdot \sigma(z)(1 - \sigma(z))"),
        ("x^3", r"3 \cdot z^{2}"),
        ("sin(2x)", r"\cos(2 \cdot z) \cdot 2"),
        ("log(1 + e^x)", r"1 / (1 + e^{z}) \cdot e^{z}"),
        ("x - cos(x)", r"1 - (-\sin(z))"),
    ],
)
def test_a_formula_shows_its_derivative(start, formula, derivative):
    assert f"f'(z) = {derivative}" in formulas(start(network={"hidden": [2], "activation": formula}), 0)


def test_a_sign_says_what_it_gives_at_zero(start):
    network = {"hidden": [], "output": "sign", "step_at_zero": 1, "init": "zeros"}
    step = explain(start(data={"source": "xor"}, network=network).snapshot(), Subject(parameter=0)).steps[1]
    assert step.sentence == "It gives 1 above zero, −1 below, and 1 at exactly zero."
    assert (write_out(step).working, step.result.value) == ("sign(0)", 1)


@pytest.mark.parametrize("schedule", SCHEDULERS)
@pytest.mark.parametrize("more", [{}, {"half_life": 40, "leak": 0.1}, {"rule": "oja"}])
def test_a_competitive_units_rate_is_worked_out(start, schedule, more):
    competitive = {"schedule": schedule, "schedule_epochs": 5, "units": 2, **more}
    run = start(data={"source": "iris"}, network=None, competitive=competitive)
    run.seek(7 * run.model.updates_per_epoch // 2)
    turn = run.snapshot().trace.contest(0)
    for unit in range(2):
        found = explain(run.snapshot(), Subject(competitor=unit))
        assert_sound(found)
        rates = [step.result.value for step in found.steps if step.result.symbol == r"\eta"]
        is_plain = schedule == "constant" and "leak" not in more
        assert rates == ([] if is_plain or not turn.rates[unit] else [turn.rates[unit]])
        assert found.steps[found.key_steps["move"]].result.name == "change"
