from typing import get_args

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import load_file, save_file
from torch import nn

from simulator import Run, StudioError
from simulator.export import load_weights, save_weights
from simulator.layers.activation import Activation
from simulator.model import evaluation

DEEP = {"hidden": [4, 4, 3], "batch_norm": True, "residual": True, "dropout": 0.1, "activation": "relu"}


def assert_same_logits(network, run):
    expected = evaluation.logits_and_outputs(run.model, run.values, run.x_train)[0]
    np.testing.assert_allclose(
        network.double().eval()(torch.tensor(run.x_train)).detach(), expected, atol=1e-12
    )


def test_a_plain_sequential_loads_the_weights(start, tmp_path):
    run = start()
    run.train(20)
    save_weights(run.snapshot(), tmp_path / "w.safetensors")
    network = nn.Sequential(nn.Linear(2, 5), nn.Tanh(), nn.Linear(5, 3), nn.Tanh(), nn.Linear(3, 1)).double()
    network.load_state_dict(load_file(tmp_path / "w.safetensors"))
    assert_same_logits(network, run)


@pytest.mark.parametrize("network", [DEEP, {"hidden": [], "bias": False}, {"silenced": [[0, 1]]}])
def test_weights_go_out_under_pytorchs_names_and_come_back_with_their_shape(start, tmp_path, network):
    run, other = start(network=network), start(seed=1, data={"seed": 0})
    blank, before = run.to_torch(), other.values
    run.train(5)
    save_weights(run.snapshot(), tmp_path / "w.safetensors")
    blank.load_state_dict(load_file(tmp_path / "w.safetensors"))
    assert_same_logits(blank, run)
    load_weights(other, tmp_path / "w.safetensors")
    assert other.values.tobytes() == run.values.tobytes()
    assert "silenced" in network or other.metrics() == run.metrics()
    other.undo()
    assert other.values.tobytes() == before.tobytes()


def test_weights_made_in_pytorch_come_in(start, tmp_path):
    hidden = [module for _ in range(4) for module in (nn.Linear(7, 7), nn.Tanh(), nn.Dropout())]
    network, run = nn.Sequential(nn.Linear(2, 7), nn.Tanh(), *hidden, nn.Linear(7, 1)), start()
    save_file(network.state_dict(), tmp_path / "w.safetensors")
    load_weights(run, tmp_path / "w.safetensors", activation="tanh")
    assert_same_logits(network, run)


@pytest.mark.parametrize("settings", [{}, {"hidden": [4, 4], "activation": "sigmoid", "residual": True}])
@pytest.mark.parametrize(("second", "activation"), [(nn.ReLU, "relu"), (nn.GELU, ["relu", "gelu"])])
def test_weights_made_elsewhere_wait_for_their_activation(start, tmp_path, settings, second, activation):
    network = nn.Sequential(nn.Linear(2, 4), nn.ReLU(), nn.Linear(4, 4), second(), nn.Linear(4, 1))
    run, path = start(network=settings), tmp_path / "w.safetensors"
    save_file(network.state_dict(), path)
    for unfit, words in [(None, 'activation="relu"'), ("rellu", "rellu"), (["relu"] * 3, "3 layers")]:
        with pytest.raises(StudioError, match=words):
            load_weights(run, path, unfit)
    assert run.snapshot().undo_label == ""
    load_weights(run, path, activation)
    assert_same_logits(network, run)


def test_weights_with_no_hidden_layer_need_no_activation(start, tmp_path):
    network, run = nn.Sequential(nn.Linear(2, 1)), start()
    save_file(network.state_dict(), tmp_path / "w.safetensors")
    load_weights(run, tmp_path / "w.safetensors")
    assert_same_logits(network, run)


@pytest.mark.parametrize("activation", get_args(Activation))
def test_a_printed_model_names_its_activation(start, tmp_path, activation):
    network, run = start(network={**DEEP, "activation": activation}).to_torch(), start()
    save_file(network.state_dict(), tmp_path / "w.safetensors", {"model": str(network)})
    load_weights(run, tmp_path / "w.safetensors")
    assert_same_logits(network, run)


@pytest.mark.parametrize("module", [nn.ELU(), nn.LeakyReLU(0.3)])
def test_a_printed_activation_that_we_lack_is_not_guessed(start, tmp_path, module):
    network = nn.Sequential(nn.Linear(2, 4), module, nn.Linear(4, 1))
    save_file(network.state_dict(), tmp_path / "w.safetensors", {"model": str(network)})
    with pytest.raises(StudioError, match="which activation"):
        load_weights(start(), tmp_path / "w.safetensors")


@pytest.mark.parametrize(
    ("tensors", "words"),
    [
        (nn.Sequential(nn.Linear(3, 4), nn.Linear(4, 1)).state_dict(), "3 → 4, 4 → 1.*needs.*2 → 4, 4 → 1"),
        (nn.Sequential(nn.Conv1d(2, 1, 3)).state_dict(), "weight of 1 × 2 × 3"),
        ({"0.weight": torch.full((1, 2), torch.nan)}, "must be a number"),
        ({"0.weight": torch.zeros(1, 2, dtype=torch.bfloat16)}, "BF16"),
        ({"encoder.weight": torch.zeros(1, 2)}, "nn.Sequential"),
        ({}, "no layers"),
    ],
)
def test_weights_that_do_not_fit_change_nothing(start, tmp_path, tensors, words):
    run = start()
    save_file(tensors, tmp_path / "w.safetensors")
    with pytest.raises(StudioError, match=words):
        load_weights(run, tmp_path / "w.safetensors")
    assert (run.snapshot().undo_label, run.values.tobytes()) == ("", start().values.tobytes())


@given(place=st.floats(0, 0.999), byte=st.none() | st.integers(0, 255))
def test_damaged_weights_are_refused_or_sound(start, tmp_path_factory, place, byte):
    run, path = start(data={"source": "xor"}), tmp_path_factory.mktemp("weights") / "w.safetensors"
    save_weights(run.snapshot(), path)
    content = path.read_bytes()
    at = int(place * len(content))
    path.write_bytes(content[:at] + (b"" if byte is None else bytes([byte]) + content[at + 1 :]))
    try:
        load_weights(run, path)
    except StudioError:
        assert not run.snapshot().edits
    assert np.isfinite(run.metrics()["train_loss"])


def test_weights_from_another_kind_of_output_say_so(start, tmp_path):
    save_weights(start(network={"output": "tanh"}).snapshot(), tmp_path / "w.safetensors")
    assert "another kind of output" in load_weights(start(), tmp_path / "w.safetensors")
    assert "output" not in load_weights(start(network={"output": "tanh"}), tmp_path / "w.safetensors")


def test_no_fold_starts_from_loaded_weights_which_have_seen_its_rows(start, tmp_path):
    trained, run = start(), start()
    trained.train(200)
    save_weights(trained.snapshot(), tmp_path / "w.safetensors")
    load_weights(run, tmp_path / "w.safetensors")
    run.train(5)
    run.reset()
    assert np.array_equal(run.values, trained.values)
    fold = run.model.rebuilt(run.experiment.changed({"data.validation": 0.2}))
    assert np.array_equal(Run(fold).values, start().values)
