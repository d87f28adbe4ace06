"""Exports of layers that no export has code for: a new kind, and dense layers with settings of their own."""

import runpy

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from simulator import StudioError
from simulator.export import load_weights, save_weights, sheets, write_script

OWN_SETTINGS = {"hidden": [3, {"units": 3, "batch_norm": True, "activation": "relu", "residual": True}]}


@pytest.fixture(params=["tied", "own settings"])
def network(request, tied):
    return tied if request.param == "tied" else OWN_SETTINGS


def test_the_script_trains_to_the_apps_weights_and_they_load_back(start, network, tmp_path):
    training = {"epochs": 3, "shuffle": False, "batch_size": 10}  # the last batch has one row
    run = start(data={"source": "blobs", "rows": 42}, network={**network, "frozen": [22]}, training=training)
    write_script(run.snapshot(), tmp_path / "train.py")
    runpy.run_path(str(tmp_path / "train.py"))
    run.train()
    fresh = start(data={"source": "blobs", "rows": 42})
    load_weights(fresh, tmp_path / "train.trained.safetensors")
    np.testing.assert_allclose(fresh.values, run.values, atol=1e-9)
    assert fresh.metrics() == pytest.approx(run.metrics())


def test_saved_weights_bring_their_layers_with_them(start, network, tmp_path):
    run = start(network=network)
    run.train(5)
    save_weights(run.snapshot(), tmp_path / "w.safetensors")
    for other, reshaped in ((start(network=network), False), (start(network={"activation": "gelu"}), True)):
        assert ("file's layers" in load_weights(other, tmp_path / "w.safetensors")) == reshaped
        assert np.array_equal(other.values, run.values)
        assert other.metrics() == run.metrics()


def test_a_layers_own_activation_gives_way_to_the_files(start, tmp_path):
    plain = start(network={"hidden": [3]})
    save_weights(plain.snapshot(), tmp_path / "w.safetensors")
    run = start(network={"hidden": [{"units": 3, "activation": "relu", "dropout": 0.2}]})
    load_weights(run, tmp_path / "w.safetensors")
    assert run.metrics() == plain.metrics()
    assert run.model.network.layers[0].dropout == 0.2


def test_weights_that_differ_where_the_network_shares_them_are_refused(start, tied, tmp_path):
    run = start(network=tied)
    save_weights(run.snapshot(), tmp_path / "w.safetensors")
    tensors = load_file(tmp_path / "w.safetensors")
    save_file(tensors | {"4.2.weight": tensors["4.2.weight"] + 1}, tmp_path / "w.safetensors")
    with pytest.raises(StudioError, match="where this network shares them"):
        load_weights(run, tmp_path / "w.safetensors", "tanh")


def test_the_script_says_that_a_later_layers_dropout_is_drawn_anew(start, tmp_path):
    run = start(network={"hidden": [3, {"units": 3, "dropout": 0.2}]})
    assert "draws its own dropout" in write_script(run.snapshot(), tmp_path / "train.py")


def test_the_sheet_tells_every_value_apart(start, network):
    run = start(network=network)
    *labels, _ = (column for _, column in sheets.weights(run.snapshot()).columns)
    assert len(set(zip(*labels, strict=True))) == len(run.values)
    assert all(labels[-1])
