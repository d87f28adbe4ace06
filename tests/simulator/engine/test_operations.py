"""Each backward step against finite differences of its forward step, alone and in random tapes."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from simulator.engine import passes
from simulator.engine.functions import COMBINATIONS, FUNCTIONS
from simulator.engine.operations import loss, record
from simulator.layers.loss_spec import LossSpec
from simulator.layers.objective import record_loss
from simulator.layers.recorder import Recorder
from simulator.layers.tape import INPUTS, SteppingStop, Tape, Tensor
from simulator.model.activation_curve import values_and_slopes
from simulator.model.kernels import DENSE_KINDS, load_steps
from simulator.model.workspace import TapeWorkspace

ROWS, UNITS, KEY = 5, 3, 7


def workspace_of(write, shape=(UNITS,)):
    """The workspace of a tape that `write(recorder, x)` records, and random values for it."""
    recorder = Recorder(layer=0, next_parameter=0)
    x = Tensor(INPUTS, shape, ("step", "unit")[-len(shape) :])
    y = write(recorder, x) or Tensor(INPUTS, (1,))
    count = end = recorder.next_parameter
    for block in recorder.statistics:
        block.start, end = end, end + block.size
    tape = Tape(tuple(recorder.operations), x, y)
    return TapeWorkspace(tape, ROWS, count, to_inputs=True), np.random.default_rng(1).uniform(0.2, 1, end)


def weighed(tape, out):
    """End a tape by weighing each number differently, so that no mistake can cancel in their sum."""
    weights = Tensor(
        0, out.shape, out.axes, constant=np.random.default_rng(2).normal(size=(ROWS, *out.shape))
    )
    tape.combine("multiply", out, weights)


def assert_derivatives(workspace, values, x, y=None):
    """The errors at the inputs and the gradient are the derivatives of the sum of the last result."""

    def total():
        workspace.run_forward(values.copy(), x, KEY, y)
        return workspace.value(workspace.tape.operations[-1].out).sum()

    def differences(numbers):
        found = np.zeros(numbers.shape)
        for at in np.ndindex(numbers.shape):
            kept = numbers[at]
            numbers[at] = kept + 1e-6
            above = total()
            numbers[at] = kept - 1e-6
            found[at] = (above - total()) / 2e-6
            numbers[at] = kept
        return found

    by_x, by_parameters = differences(x), differences(values[: len(workspace.gradient)])
    total()
    for _ in range(2):  # a second pass must not add to the first
        workspace.run_backward(values)
    assert_allclose(workspace.error(workspace.tape.x), by_x, rtol=1e-6, atol=1e-7)
    assert_allclose(workspace.gradient, by_parameters, rtol=1e-6, atol=1e-7)


def inputs(positive=False, shape=(UNITS,)):
    x = np.random.default_rng(3).normal(size=(ROWS, *shape))
    return np.abs(x) + 0.1 if positive else x


@pytest.mark.parametrize("shape", [(UNITS,), (40,), (4, UNITS)], ids=["loops", "BLAS", "at each step"])
@pytest.mark.parametrize("biased", [True, False])
def test_affine(shape, biased):
    def write(tape, x):
        weights = tape.parameter("weights", (shape[-1], 4), shape[-1])
        weighed(tape, tape.affine(x, weights, tape.parameter("biases", (4,), 1) if biased else None))

    assert_derivatives(*workspace_of(write, shape), inputs(shape=shape))


@pytest.mark.parametrize("name", FUNCTIONS)
def test_function(name):
    workspace, values = workspace_of(lambda tape, x: weighed(tape, tape.apply(name, x)))
    assert_derivatives(workspace, values, inputs(positive=name in ("log", "sqrt")))


@pytest.mark.parametrize("name", FUNCTIONS)
@np.errstate(all="ignore")
def test_a_function_is_the_same_compiled_and_in_numpy(name):
    z = np.array([-700, -30, -2.5, -1e-9, 0, 1e-9, 0.3, 4, 30, 700])
    values, slopes = values_and_slopes(name, z)
    function = FUNCTIONS[name]
    assert_allclose(values, function.value(z), rtol=1e-13, atol=1e-300)
    assert_allclose(slopes, function.slope(z, values), rtol=1e-13, atol=1e-15)
    low, high = function.bounds
    assert not ((values < low) | (values > high)).any()


@pytest.mark.parametrize("name", COMBINATIONS)
def test_combine(name):
    def write(tape, x):
        other = tape.affine(x, tape.parameter("weights", (UNITS, UNITS), UNITS))
        weighed(tape, tape.combine(name, x, tape.apply("sigmoid", other)))

    assert_derivatives(*workspace_of(write), inputs(positive=name == "power"))


def test_softmax():
    assert_derivatives(*workspace_of(lambda tape, x: weighed(tape, tape.activate("softmax", x))), inputs())


def test_batch_norm():
    assert_derivatives(*workspace_of(lambda tape, x: weighed(tape, tape.batch_norm(x))), inputs())


def test_mask():
    workspace, values = workspace_of(lambda tape, x: weighed(tape, tape.masked(x, 0.4)))
    assert_derivatives(workspace, values, inputs())
    assert set(workspace.value(workspace.tape.operations[0].out).ravel()) == {0, 1 / 0.6}


LOSSES = {  # the output, and the target that stands for a no
    "softmax_cross_entropy": ("softmax", 0),
    "cross_entropy": ("sigmoid", 0),
    "squared_error": ("tanh", -1),
    "half_squared_error": ("sigmoid", 0),
    "perceptron": ("sign", -1),
    "hinge": ("linear", -1),
}


@pytest.mark.parametrize("one_of_many", [True, False])
@pytest.mark.parametrize("name", loss.NAMES)
def test_loss_and_encode(name, one_of_many):
    output, no = LOSSES[name]
    one_of_many |= output == "softmax"

    def write(tape, z):
        spec = LossSpec(name.removeprefix("softmax_"), output, UNITS, one_of_many, no)
        return record_loss(tape, spec, SteppingStop(z, tape.activate(output, z)))

    workspace, values = workspace_of(write)
    classes = np.arange(ROWS) % UNITS
    yes = classes[:, None] == np.arange(UNITS)
    assert_derivatives(workspace, values, inputs(), classes * 1.0 if one_of_many else yes * 1.0)
    targets = workspace.tape.operations[-1].others["targets"]
    assert np.array_equal(workspace.value(targets), np.where(yes, 1, no))


STEPS = ("affine", "tanh", "sin", "add", "subtract", "multiply", "softmax", "batch_norm", "mask")


@settings(max_examples=60)
@given(st.lists(st.tuples(st.sampled_from(STEPS), st.integers(0, 9), st.integers(0, 9)), max_size=9))
def test_any_tape_in_which_values_and_weights_are_used_many_times(steps):
    def write(tape, x):
        weights = [tape.parameter("weights", (UNITS, UNITS), UNITS, name) for name in "UV"]
        biases = tape.parameter("biases", (UNITS,), UNITS)
        made = [x]
        for kind, first, second in steps:
            a, b = made[-1 - first % min(3, len(made))], made[second % len(made)]
            if kind == "affine":
                made.append(tape.affine(a, weights[second % 2], biases))
            elif kind in COMBINATIONS:
                made.append(tape.combine(kind, a, b))
            elif kind == "batch_norm":
                made.append(tape.batch_norm(tape.combine("add", a, x)))
            else:
                made.append(tape.masked(a, 0.3) if kind == "mask" else tape.activate(kind, a))
        weighed(tape, tape.apply("tanh", made[-1]))

    assert_derivatives(*workspace_of(write), inputs())


@pytest.mark.parametrize(
    ("kind", "function"),
    [
        (len(record.KINDS), 0),
        (record.KINDS.index("function"), len(FUNCTIONS)),
        (record.KINDS.index("combine"), len(COMBINATIONS)),
        (record.KINDS.index("loss"), len(loss.NAMES)),
    ],
)
def test_a_forgotten_branch_fails_in_both_passes(kind, function):
    records = np.zeros(1, record.OPERATION)
    records["kind"], records["function"], records["positions"], records["units"] = kind, function, 1, 1
    load_steps(DENSE_KINDS, "float64")
    arguments = passes.STEPS["float64"], records, np.zeros(8), np.zeros(8), 1
    with pytest.raises(ValueError, match="no "):
        passes.run_forward(*arguments, 0)
    with pytest.raises(ValueError, match="no "):
        passes.run_backward(*arguments)
