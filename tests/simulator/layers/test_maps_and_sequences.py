"""Convolutional, recurrent and attending networks train as PyTorch's own modules do."""

import numpy as np
import pytest
import torch

from simulator import Experiment, Run
from simulator.base.errors import StudioError
from simulator.layers.window import PADDING, SlidingWindow
from simulator.model.evaluation import predict

EMBEDDING = {"kind": "embedding", "size": 6, "positions": True}
SEQUENCE_STACKS = {
    "dense alone": [5],
    "embedding": [EMBEDDING],
    "embedding without positions, dense": [{"kind": "embedding", "size": 3}, 4],
    "rnn": [{"kind": "rnn", "units": 5}],
    "relu rnn": [{"kind": "rnn", "units": 5, "nonlinearity": "relu"}],
    "lstm": [{"kind": "lstm", "units": 5}],
    "attention": [{"kind": "attention"}],
    "heads": [EMBEDDING, {"kind": "attention", "heads": 3, "residual": False}],
    "block": [EMBEDDING, {"kind": "transformer", "units": 7}],
    "everything": [
        EMBEDDING,
        {"kind": "lstm", "units": 4},
        6,
        {"kind": "transformer", "heads": 2, "units": 5, "activation": "gelu"},
        {"kind": "rnn", "units": 4},
        {"kind": "attention", "heads": 2},
        3,
    ],
}


def assert_trains_like_its_twin(run, updates=30):
    """Train both on the same batches, and compare every weight and running statistic."""
    twin = run.to_torch().train()
    training = run.model.settings.training
    make = {"sgd": torch.optim.SGD, "adam": torch.optim.Adam}[training.optimizer]
    extra = {"eps": training.epsilon} if training.optimizer == "adam" else {}
    optimizer = make(
        [each for each in twin.parameters() if each.requires_grad], training.learning_rate, **extra
    )
    x, y = torch.tensor(run.x_train), torch.tensor(run.y_train)
    start = run.values.copy()
    for _ in range(updates):
        trace = run.snapshot().trace
        batch = trace.batch.copy()
        optimizer.zero_grad()
        if run.model.dataset.classes:
            loss = torch.nn.functional.cross_entropy(twin(x[batch]).flatten(0, -2), y[batch].flatten())
        else:
            loss = torch.nn.functional.mse_loss(twin(x[batch]).flatten(), y[batch].flatten())
        assert trace.batch_loss == pytest.approx(loss.item(), abs=1e-9)
        loss.backward()
        optimizer.step()
        run.step("batch")
    assert np.abs(run.values - start).max() > 1e-3
    theirs = twin.state_dict()
    for name, ours in run.to_torch().state_dict().items():
        if "num_batches" not in name:
            np.testing.assert_allclose(ours, theirs[name], rtol=0, atol=1e-9, err_msg=name)


def started(data, hidden, optimizer="adam", seed=0, **network):
    # ε is large, because Adam would magnify the rounding in a gradient that is truly 0, such as a key's bias.
    training = {"optimizer": optimizer, "learning_rate": 0.02, "batch_size": 6, "epsilon": 1e-5}
    keys = {"seed": seed, "data": data, "network": {"hidden": hidden, **network}, "training": training}
    return Run(Experiment.from_dict(keys))


def sequences(source, hidden, **more):
    return started({"source": source, "rows": 40, "length": 5}, hidden, **more)


def pictures(shape, random):
    """Pixels of few values, so that pooling meets ties."""
    x = random.integers(3, size=(24, int(np.prod(shape)))).astype(float)
    return {"x": x.tolist(), "y": [row % 3 for row in range(24)], "shape": list(shape)}


def random_map_layer(random):
    if random.random() < 0.4:
        size = [2, 3, "all"][random.integers(3)]
        stride = {"stride": int(random.integers(1, 4))} if random.random() < 0.5 else {}
        return {"kind": str(random.choice(["max_pool", "average_pool"])), "size": size, **stride}
    return {
        "kind": "conv",
        "filters": int(random.integers(1, 5)),
        "size": int(random.integers(1, 6)),
        "stride": int(random.integers(1, 4)),
        "padding": ["valid", "same", 1, 3][random.integers(4)],
        "bias": bool(random.random() < 0.8),
        "batch_norm": bool(random.random() < 0.3),
        "activation": str(random.choice(["relu", "tanh"])),
    }


@pytest.mark.parametrize("seed", range(24))
def test_a_random_convolutional_network_trains_like_pytorch(seed):
    random = np.random.default_rng(seed)
    data = pictures((int(random.integers(1, 4)), *random.integers(5, 14, 2).tolist()), random)
    while True:
        hidden = [random_map_layer(random) for _ in range(random.integers(1, 5))] + [4] * (seed % 2)
        try:
            run = started(data, hidden, ["sgd", "adam"][seed % 3 == 0], seed, init="pytorch")
            break
        except StudioError as error:
            assert "cannot work" in str(error)
    assert_trains_like_its_twin(run)


def test_a_tie_in_max_pooling_goes_to_the_first_cell_as_in_pytorch():
    hidden = [{"kind": "conv", "filters": 2, "size": 1}, {"kind": "max_pool", "size": 3, "stride": 2}]
    run = started(pictures((2, 7, 9), np.random.default_rng(0)), hidden)
    workspace = run.snapshot().trace.workspace
    _, chosen = torch.nn.functional.max_pool2d(
        torch.tensor(workspace.plane(0, "a")), 3, 2, return_indices=True
    )
    np.testing.assert_array_equal(workspace.plane(1, "chosen"), chosen)
    assert_trains_like_its_twin(run)


def test_a_silenced_filter_gives_nothing_as_in_the_twin():
    data = pictures((1, 5, 5), np.random.default_rng(0))
    run = started(data, [{"kind": "conv", "filters": 3}], silenced=[[0, 1]])
    maps = run.snapshot().trace.workspace.plane(0, "a")
    assert not maps[:, 1].any() and maps[:, 0].any()
    assert_trains_like_its_twin(run)


@pytest.mark.parametrize("source", ["recall", "reverse"])
@pytest.mark.parametrize("stack", SEQUENCE_STACKS)
def test_each_sequence_layer_trains_like_pytorch(source, stack):
    run = sequences(source, SEQUENCE_STACKS[stack])
    assert_trains_like_its_twin(run)
    logits = run.to_torch()(torch.tensor(run.x_train)).detach()
    assert run.metrics()["train_accuracy"] == pytest.approx((logits.argmax(-1).numpy() == run.y_train).mean())
    np.testing.assert_allclose(
        predict(run.model, run.values, run.model.train.x), logits.softmax(-1), atol=1e-12
    )


def test_the_twin_holds_a_redundant_bias_at_zero():
    twin = sequences("recall", SEQUENCE_STACKS["lstm"]).to_torch()
    fixed = {name: each for name, each in twin.named_parameters() if not each.requires_grad}
    assert list(fixed) == ["1.0.bias_hh_l0"] and not fixed["1.0.bias_hh_l0"].any()


def test_an_lstm_starts_with_gates_that_keep_its_cell_for_the_whole_sequence():
    run = sequences("recall", SEQUENCE_STACKS["lstm"])
    biases = run.model.network.layers[0].blocks["biases"].of(run.values).reshape(4, -1)
    np.testing.assert_allclose(biases[:, 0], [-np.log(5), np.log(5), 0, 0])


@pytest.mark.parametrize(
    ("hidden", "message"),
    [
        (
            [{"kind": "max_pool", "size": 4}, {"kind": "conv", "filters": 1}],
            r"layer 2 \(Convolution\).*2 × 2 maps",
        ),
        ([4, {"kind": "conv", "filters": 1}], r"layer 2 \(Convolution\).*dense layers last"),
        ([{"kind": "lstm", "units": 2}], r"layer 1 \(LSTM\).*needs sequences"),
    ],
)
def test_a_shape_that_cannot_work_names_its_layer(hidden, message):
    with pytest.raises(StudioError, match=message):
        started({"source": "digits"}, hidden)


def test_a_window_names_the_cells_that_it_covers():
    window = SlidingWindow.over((1, 3, 4), (2, 2), stride=2, padding=(1, 1))
    assert window.cells().shape == (2, 3, 2, 2)
    assert window.cells()[0, 0].tolist() == [[PADDING, PADDING], [PADDING, 0]]
    assert window.cells()[1, 1].tolist() == [[5, 6], [9, 10]]


def test_parameters_and_cells_are_named_in_the_words_of_their_layer():
    network = started({"source": "digits"}, [{"kind": "conv", "filters": 4}]).model.network
    assert network.parameter_name(5 * 4 + 3) == "row 2, column 3 → hidden 1 filter 4"
    assert network.unit_name(0, 36 + 7) == "hidden 1 map 2 at row 2, column 2"
    network = sequences("recall", SEQUENCE_STACKS["lstm"]).model.network
    assert network.parameter_name(6) == "symbol A → hidden 1 forget gate, unit 2"
    assert network.unit_name(0, 1, stop=2 * 6 + 1) == "hidden 1 forget gate unit 2 at step 3"
