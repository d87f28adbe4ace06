import numpy as np
import pytest
from numpy.testing import assert_allclose

from simulator import Experiment, Run
from simulator.analysis.gradients.diagnosis import flow, hints

STACK = {"hidden": [8] * 10}


def named(run):
    return [name for name, _ in hints(run.snapshot())]


@pytest.mark.parametrize("seed", range(3))
def test_ten_sigmoid_layers_lose_the_gradient_and_relu_with_he_keeps_it(start, seed):
    fading = start(seed=seed, network={**STACK, "activation": "sigmoid", "init": "xavier"})
    steady = start(seed=seed, network={**STACK, "activation": "relu", "init": "he"})
    assert flow(fading.snapshot()).ratio > 1_000 and named(fading) == ["vanishing_gradients"]
    assert 0.1 < flow(steady.snapshot()).ratio < 10 and named(steady) == []


def test_the_measures_equal_pytorchs_whatever_the_batch_and_the_dropout(start):
    import torch

    run = start(
        network={"hidden": [6, 6], "activation": ["relu", "tanh"], "init": "normal", "dropout": 0.3},
        training={"batch_size": 7, "input_noise": 0.5},
        competitive={},
    )
    run.seek(3)
    first, second, _ = run.model.network.layers
    run.set_values(
        [first.blocks["biases"].start, second.blocks["biases"].start, second.blocks["biases"].start + 1],
        [-99, 99, -99],
    )
    before, measured = run.values, flow(run.snapshot())
    linears = [each for each in run.to_torch().modules() if isinstance(each, torch.nn.Linear)]
    outputs = [torch.tensor(run.x_train)]
    for linear, function in zip(linears, (torch.relu, torch.tanh, torch.sigmoid), strict=True):
        outputs.append(function(linear(outputs[-1])))
    torch.nn.functional.binary_cross_entropy(outputs[-1][:, 0], torch.tensor(run.y_train).double()).backward()
    assert_allclose(measured.gradients, [each.weight.grad.square().mean().sqrt() for each in linears])
    assert_allclose(measured.spreads, [np.sqrt(a.detach().numpy().var(axis=0).mean()) for a in outputs[1:]])
    assert_allclose([measured.dead, measured.saturated], [[1 / 6, 0, 0], [0, 2 / 6, 0]])
    assert (run.values == before).all()


@pytest.mark.parametrize(
    ("sections", "expected"),
    [
        ({"network": {"init": "zeros"}}, "identical_units"),
        (
            {"network": {**STACK, "activation": "relu", "init": "normal", "init_deviation": 2}},
            "exploding_gradients",
        ),
        ({"data": {"source": "wine", "standardize": False}}, "unscaled_inputs"),
        ({"data": {"source": "wine", "standardize": False}, "competitive": {}}, "unscaled_inputs"),
    ],
)
def test_each_fault_is_named(start, sections, expected):
    assert named(start(**sections))[0] == expected


def test_units_that_start_equal_stay_identical(start):
    run = start(network={"init": "zeros", "activation": "sigmoid"})
    run.train(50)
    assert "5 units of hidden 1" in dict(hints(run.snapshot()))["identical_units"]


def test_a_huge_rate_kills_relus(start):
    run = start(network={"hidden": [8, 8], "activation": "relu"}, training={"learning_rate": 30})
    assert named(run) == []
    run.train(50)
    assert "dead_relus" in named(run)


@pytest.mark.parametrize("source", ["moons", "xor", "spirals", "curve", "iris", "breast_cancer"])
@pytest.mark.parametrize(
    "sections",
    [
        {},
        {"network": {"activation": "sigmoid"}, "training": {"batch_size": 1, "learning_rate": 0.05}},
        {
            "network": {"hidden": [16] * 4, "activation": "relu", "init": "he"},
            "training": {"optimizer": "adam"},
        },
        {"network": {"hidden": [8] * 4, "batch_norm": True, "residual": True, "dropout": 0.1}},
        {"training": {"l1": 0.005}},
    ],
)
def test_a_healthy_run_gets_no_hint(start, source, sections):
    run = start(data={"source": source}, **sections)
    for epochs in (0, 5, 150):
        run.train(epochs)
        assert hints(run.snapshot()) == ()


@pytest.mark.parametrize("activation", ["linear", "relu"])
def test_a_diverged_run_can_still_be_measured(start, activation):
    run = start(data={"source": "curve"}, network={"activation": activation}, training={"learning_rate": 1e4})
    run.train()
    measured = flow(run.snapshot())
    assert np.isfinite([measured.gradients, measured.spreads]).all() and named(run)


def test_a_layers_own_dropout_is_turned_off(start):
    plain, dropping = (
        flow(start(network={"hidden": [{"units": 4, "dropout": share}, 3]}).snapshot()) for share in (0, 0.5)
    )
    assert_allclose([dropping.gradients, dropping.spreads], [plain.gradients, plain.spreads])


def test_a_new_kind_of_layer_has_flow_and_hints(start, tied):
    run = start(network=tied)
    assert flow(run.snapshot()).gradients.all() and named(run) == []
    layer = run.model.network.layers[1]
    run.set_values([layer.blocks["biases"].start], [99])
    assert_allclose(flow(run.snapshot()).saturated, [0, 1 / 9, 0])
    every = list(range(layer.parameters.start, run.model.network.parameter_count))
    run.set_values(every, [0.1] * len(every))
    assert "3 units of hidden 2" in dict(hints(run.snapshot()))["identical_units"]


@pytest.mark.parametrize(("name", "formula"), [("relu", "max(x, 0)"), ("tanh", "2 * sigmoid(2 * x) - 1")])
def test_a_formula_has_the_stuck_units_of_the_activation_that_it_spells(start, name, formula):
    network = {"hidden": [16, 3], "init": "normal", "init_deviation": 12}
    named, typed = (
        flow(start(network=network | {"activation": each}).snapshot()) for each in (name, formula)
    )
    assert named.dead.any() or named.saturated.any()
    assert (typed.dead.tolist(), typed.saturated.tolist()) == (named.dead.tolist(), named.saturated.tolist())


def test_a_formula_without_a_value_is_not_called_an_exploding_gradient(start):
    snapshot = start(network={"activation": "log(x + 4)", "init": "normal", "init_deviation": 5}).snapshot()
    assert [name for name, _ in hints(snapshot)] == ["undefined_formula"]
    assert np.isnan(flow(snapshot).gradients).all()


@pytest.mark.parametrize(
    "sections",
    [
        {"training": {"loss": "hinge", "reduction": "sum"}},
        {"network": {"output": "sign", "activation": "x * sigmoid(x)"}},
        {"data": {"source": "digits", "task": "autoencoder"}, "training": {"reduction": "sum"}},
        {"data": {"source": "encoder"}},
    ],
)
def test_a_healthy_run_of_another_convention_gets_no_hint(start, sections):
    assert not hints(start(**sections).snapshot())


def on_sequences(source, hidden):
    data = {"source": source, "length": 7, "rows": 80}
    return Run(Experiment.from_dict({"data": data, "network": {"hidden": hidden}}))


def test_the_error_through_time_equals_pytorchs():
    import torch

    run = on_sequences("recall", [{"kind": "rnn", "units": 5}])
    modules = list(run.to_torch().modules())
    rnn = next(each for each in modules if isinstance(each, torch.nn.RNN))
    output = next(each for each in modules if isinstance(each, torch.nn.Linear))
    state, sums = torch.zeros(5).double(), []
    for x in torch.eye(rnn.input_size).double()[torch.tensor(run.x_train).long().T]:
        sums.append(x @ rnn.weight_ih_l0.T + rnn.bias_ih_l0 + state @ rnn.weight_hh_l0.T)
        state = sums[-1].tanh()
    loss = torch.nn.functional.cross_entropy(output(state), torch.tensor(run.y_train).long(), reduction="sum")
    expected = [each.square().mean().sqrt() for each in torch.autograd.grad(loss, sums)]
    assert_allclose(flow(run.snapshot()).through_time, expected)


@pytest.mark.parametrize(
    ("source", "kind", "is_blind"),
    [
        ("reverse", "gru", True),
        ("sort", "rnn", True),
        ("reverse", "transformer", False),
        ("recall", "gru", False),
        ("grammar", "rnn", False),
    ],
)
def test_a_network_that_cannot_see_what_its_targets_depend_on_is_told_so(source, kind, is_blind):
    run = on_sequences(source, [{"kind": "embedding", "size": 4}, {"kind": kind, "units": 4}])
    assert ("out_of_sight" in named(run)) == is_blind
