"""The PyTorch script and the weights of networks on pictures and sequences."""

import runpy

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file
from torch import nn

from simulator import StudioError
from simulator.export import load_weights, save_weights, sheets, write_script
from simulator.export.loading_weights import UnknownActivation
from simulator.model.evaluation import predict
from tests.simulator.export.shaped_experiments import SHAPED, conv, on_pictures, on_sequences
from tests.simulator.export.test_script import assert_reaches_the_engines_weights


def outputs_of(run):
    return predict(run.model, run.values, run.model.train.x)


@pytest.mark.parametrize("name", SHAPED)
def test_the_script_reaches_the_engines_weights_which_load_back(start, tmp_path, capsys, name):
    sections = SHAPED[name]
    run = start(**sections)
    fresh = (
        run.copy() if "silenced" in sections["network"] else start(**sections | {"network": {"hidden": [2]}})
    )
    assert_reaches_the_engines_weights(run, fresh, tmp_path, capsys)
    assert "draws its own" not in (tmp_path / "train.py").read_text()

    *labels, _ = (column for _, column in sheets.weights(run.snapshot()).columns)
    assert len(set(zip(*labels, strict=True))) == len(run.values)


@pytest.mark.parametrize("name", ["conv and max pool", "lstm at each step", "heads"])
def test_trained_weights_can_be_given_as_an_experiments_start(start, name):
    run = start(**SHAPED[name])
    run.train()
    again = start(**run.model.experiment_starting_from(run.values).to_dict())
    np.testing.assert_array_equal(again.values, run.values)


def test_weights_from_a_text_of_other_symbols_say_so(start, tmp_path):
    runs = [start(data={"text": text * 100, "length": 4}, network={"hidden": [2]}) for text in ("abc", "xyz")]
    save_weights(runs[0].snapshot(), tmp_path / "w.safetensors")
    assert ["other symbols" in load_weights(run, tmp_path / "w.safetensors") for run in runs] == [False, True]


def test_an_lstm_made_elsewhere_keeps_both_of_its_biases(start, tmp_path):
    run = start(**on_sequences("reverse", [{"kind": "lstm", "units": 3}]))
    symbols = len(run.model.dataset.symbols)
    torch.manual_seed(0)
    lstm, last = theirs = nn.ModuleList(
        [nn.LSTM(symbols, 3, batch_first=True), nn.Linear(3, symbols)]
    ).double()
    save_file(theirs.state_dict(), tmp_path / "w.safetensors")
    load_weights(run, tmp_path / "w.safetensors")
    logits = last(lstm(torch.eye(symbols).double()[run.x_train])[0])
    np.testing.assert_allclose(outputs_of(run), logits.softmax(-1).detach(), atol=1e-12)


def test_filters_made_elsewhere_need_their_activation_and_their_shape(start, tmp_path):
    run, path = start(**on_pictures([conv(), {"kind": "max_pool"}])), tmp_path / "w.safetensors"
    torch.manual_seed(0)
    theirs = nn.Sequential(nn.Conv2d(2, 2, 3), nn.Tanh(), nn.MaxPool2d(2), nn.Flatten(), nn.Linear(12, 3))
    save_file(theirs.double().state_dict(), path)
    with pytest.raises(UnknownActivation):
        load_weights(run, path)
    load_weights(run, path, "tanh")
    expected = theirs(torch.tensor(run.x_train)).softmax(1).detach()
    np.testing.assert_allclose(outputs_of(run), expected, atol=1e-12)
    with pytest.raises(StudioError, match=r"weight of 2 × 2 × 3 × 3.*needs.*weight of 4 × 2 × 3 × 3"):
        load_weights(start(**on_pictures([conv(4)])), path, "tanh")


@pytest.mark.parametrize("name", ["batch norm on maps, silenced and frozen", "everything"])
def test_saved_weights_load_strictly_into_the_scripts_model(start, tmp_path, name):
    run = start(**SHAPED[name])
    run.train()
    write_script(run.snapshot(), tmp_path / "train.py", epochs=0)
    save_weights(run.snapshot(), tmp_path / "w.safetensors")
    script = runpy.run_path(str(tmp_path / "train.py"))
    script["model"].load_state_dict(load_file(tmp_path / "w.safetensors"), strict=True)
    logits = script["model"].eval()(script["x"]).detach()
    np.testing.assert_allclose(outputs_of(run), logits.softmax(-1), atol=1e-12)
