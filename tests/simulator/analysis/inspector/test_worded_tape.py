"""Every kind of operation words its arithmetic, including those that no setting puts on a tape."""

from dataclasses import replace
from typing import ClassVar

import numpy as np
import pytest
from numpy.testing import assert_allclose

from simulator.analysis.inspector.arithmetic import Subject
from simulator.analysis.inspector.chain_rule import gradient_steps
from simulator.analysis.inspector.explanation import explain
from simulator.analysis.inspector.matrix_form import matrix_steps
from simulator.analysis.inspector.reader import TapeReader
from simulator.analysis.inspector.rounding import write_out
from simulator.analysis.inspector.worded_tape import WORDINGS, WordedTape
from simulator.engine.functions import COMBINATIONS, FUNCTIONS
from simulator.engine.operations import loss
from simulator.layers.input_spec import InputSpec
from simulator.layers.layer import KINDS, LayerKind
from simulator.layers.loss_spec import LossSpec
from simulator.layers.recorder import Recorder
from simulator.layers.tape import ActivationUse
from simulator.model import activation_curve
from simulator.model.architecture import Architecture
from simulator.model.workspace import PassWorkspace
from widgets.controls.typeset import outline


def assert_true_and_legible(steps):
    for step in steps:
        assert_allclose(step.expression.evaluate(), step.result.value, atol=1e-12, err_msg=step.formula)
        assert "nan" not in write_out(step).working
        symbols = [
            part.symbol for part in (*step.expression.parts(), step.result) if not isinstance(part, str)
        ]
        assert all(outline(latex).width > 0.2 for latex in (step.formula, *symbols))


@pytest.fixture
def explained(start, monkeypatch):
    """The steps for every parameter and one unit of a layer that applies `body` to two positive tensors."""

    def explained(body):
        class Custom(LayerKind):
            name: ClassVar[str] = "custom"

            def record(self, tape, x):
                sums = [tape.affine(x, tape.parameter("weights", (2, 3), 2, name)) for name in ("one", "two")]
                p, q = (tape.apply("sigmoid", each) for each in sums)
                z = tape.name(body(tape, tape.name(p, "p", "first"), q), "z", "mixture")
                tape.stop_at(z, tape.name(tape.combine("multiply", z, q), "a", "passed on"))

        monkeypatch.setitem(KINDS, "custom", KINDS.pop("custom"))
        snapshot = start(network={"hidden": [{"kind": "custom"}]}, training={"learning_rate": 0.1}).snapshot()
        subjects = [Subject(parameter=0), Subject(parameter=7), Subject(unit=(0, 1))]
        return [step for subject in subjects for step in explain(snapshot, subject, 1).steps]

    return explained


@pytest.mark.parametrize("combination", COMBINATIONS)
def test_every_combination_adds_up_both_ways(explained, combination):
    assert_true_and_legible(explained(lambda tape, p, q: tape.combine(combination, p, q)))
    assert_true_and_legible(
        explained(lambda tape, p, q: tape.combine(combination, q, tape.combine("add", p, p)))
    )


@pytest.mark.parametrize("function", [*FUNCTIONS, "softmax"])
def test_every_function_adds_up_both_ways(explained, function):
    assert_true_and_legible(explained(lambda tape, p, q: tape.activate(function, p)))


def test_an_activation_of_several_operations_is_one_step_and_one_slope(explained, monkeypatch):
    def activate(tape, name, x, plain=Recorder.activate):
        if name != "swish":
            return plain(tape, name, x)
        out = tape.combine("multiply", x, tape.apply("sigmoid", x))
        tape.activations.append(ActivationUse(name, x, out, tuple(tape.operations[-2:])))
        return out

    monkeypatch.setattr(Recorder, "activate", activate)
    steps = explained(lambda tape, p, q: tape.activate("swish", p))
    activation_curve._tape_of.cache_clear()
    assert_true_and_legible(steps)
    assert r"z = p \cdot \sigma(p)" in [step.formula for step in steps]
    [slope] = {step.result.value for step in steps[:20] if step.result.name == "slope of f"}
    p = next(step.result.value for step in steps if step.result.symbol == "p")
    assert slope == pytest.approx((1 + np.exp(-p) + p * np.exp(-p)) / (1 + np.exp(-p)) ** 2)


def test_an_operation_without_a_wording_is_refused(start, monkeypatch):
    monkeypatch.delitem(WORDINGS, "batch_norm")
    with pytest.raises(NotImplementedError, match="batch_norm"):
        explain(start(network={"batch_norm": True}).snapshot(), Subject(parameter=0))


OUTPUTS = {  # each loss's output activation, and its target for a no
    "softmax_cross_entropy": ("softmax", 0),
    "cross_entropy": ("sigmoid", 0),
    "squared_error": ("tanh", -1),
    "half_squared_error": ("linear", 0),
    "perceptron": ("sign", -1),
    "hinge": ("sign", -1),
}


@pytest.mark.parametrize("name", loss.NAMES)
@pytest.mark.parametrize(("outputs", "sums_outputs"), [(1, False), (3, False), (3, True)])
@pytest.mark.parametrize("size", [1, 12])
def test_every_loss_adds_up_with_any_share_and_targets(start, name, outputs, sums_outputs, size):
    random = np.random.default_rng(0)
    output, no = OUTPUTS[name]
    spec = LossSpec(name, output, outputs, no=no, sums_outputs=sums_outputs)
    y = random.integers(0, 2, (4, outputs)).astype(float)
    if output == "softmax":
        spec = replace(spec, name="cross_entropy", outputs=3, one_of_many=True)
        y = random.integers(0, 3, 4).astype(float)
    elif name == "cross_entropy":
        y[:2] = random.uniform(size=(2, outputs))
    settings = start(network={"hidden": [2]}).model.settings.network.model_copy(update={"output": output})
    network = Architecture.of(settings, InputSpec(("x1", "x2")), spec)
    values, workspace = size * random.normal(size=network.value_count), PassWorkspace(network, 4)
    workspace.run_forward(values, random.normal(size=(4, 2)), y=y)
    workspace.run_backward(values)
    for layer in network.layers:
        parameter = network.parameter(layer.parameters.start)
        gradients = []
        for slot in range(4):
            tape = WordedTape(TapeReader(workspace, values, slot, layer))
            wordings = tape.leading_to(network.wiring.group(layer.index))
            steps = gradient_steps(tape, parameter)
            gradients.append(steps[-1].expression.evaluate())
            matrices = matrix_steps(tape, wordings, workspace.gradient / 4, 0, parameter)
            assert_true_and_legible([*tape.loss.forward(0), *steps, *matrices])
            assert tape.loss.reason("row 1", ("a", "b", "c")).endswith(" is")
        assert sum(gradients) == pytest.approx(workspace.gradient[parameter.index], abs=1e-12)
