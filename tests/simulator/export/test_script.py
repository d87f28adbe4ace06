import runpy
import subprocess
import sys

import numpy as np
import pytest

from simulator.export import load_weights, save_weights, write_script
from tests.sampling import how_many
from tests.simulator.engine.test_every_option import OBJECTIVES
from tests.simulator.export.random_experiments import (
    CHANGING_DATA,
    RULES,
    competitive_layer,
    on_other_data,
    random_network,
)

DEEP = {
    "hidden": [4, 4, 4],
    "batch_norm": True,
    "residual": True,
    "activation": ["gelu", "tanh", "leaky_relu"],
}
BLOBS, CURVE = {"source": "blobs", "rows": 42}, {"source": "curve", "rows": 40}
IN_ORDER = {"shuffle": False, "epochs": 3}
EXPERIMENTS = {
    "softmax": {"data": BLOBS, "training": {"optimizer": "adamw", "weight_decay": 0.1}},
    "regression": {"data": CURVE, "training": {"optimizer": "momentum", "weight_decay": 0.01, "l1": 0.01}},
    "deep": {"network": DEEP, "training": {"learning_rate": 0.1}},
    "adam with L1": {"training": {"optimizer": "adam", "l1": 0.01, "weight_decay": 0.01}},
    "rmsprop with L1": {"training": {"optimizer": "rmsprop", "l1": 0.01, "momentum": 0.5}},
    "frozen and silenced": {"network": {"frozen": [1, 12, 20], "silenced": [[0, 1]], "activation": "relu"}},
    "squares of sigmoids": {"data": BLOBS, "training": {"loss": "half_squared_error"}},
    "linear classes": {"network": {"output": "linear", "bias": False}},
    "perceptron": {"data": BLOBS, "network": {"hidden": []}, "training": {"loss": "perceptron"}},
    "early stopping": {
        "data": {"rows": 40, "noise": 0.6},
        "training": {"early_stopping": True, "patience": 3},
    },
    "early stopping that runs out of epochs": {
        "data": {"rows": 40, "noise": 0.6},
        "training": {"early_stopping": True, "optimizer": "adam", "learning_rate": 0.1},
    },
    "a last batch of one": {"data": BLOBS, "network": DEEP, "training": {"batch_size": 10, **IN_ORDER}},
    "winner": {
        "data": BLOBS,
        "training": IN_ORDER,
        "competitive": {"frequency_sensitive": True, "leak": 0.1},
    },
    "map": {"data": BLOBS, "training": IN_ORDER, "competitive": {"map": "grid", "half_life": 50}},
    "oja": {"data": {**BLOBS, "derived": ["product"]}, "training": IN_ORDER, "competitive": {"rule": "oja"}},
    "hebb": {"data": BLOBS, "training": IN_ORDER, "competitive": {"rule": "hebb"}},
}


def metrics_in(printed):
    pairs = (line.split() for line in printed.splitlines() if not line.startswith("epoch"))
    return {name: float(value) for name, value in pairs}


def test_the_script_reaches_the_apps_loss_alone_from_any_folder(start, tmp_path):
    run, script = start(training={"learning_rate": 0.2}), tmp_path / "it's {two} moons.py"
    run.set_values(0, 1.5)
    run.train(300)
    assert "differ" not in write_script(run.snapshot(), script)
    run.train()
    done = subprocess.run([sys.executable, "-I", script], cwd=tmp_path.parent, capture_output=True, text=True)
    assert metrics_in(done.stdout) == pytest.approx(run.metrics(), abs=1e-6), done.stderr
    assert "simulator" not in script.read_text()
    assert len(script.read_text().splitlines()) < 60

    fresh = start()
    load_weights(fresh, tmp_path / "it's {two} moons.trained.safetensors")
    np.testing.assert_allclose(fresh.values, run.values, atol=1e-6)


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_the_script_repeats_every_option(start, tmp_path, capsys, name):
    sections = EXPERIMENTS[name]
    run = start(**{**sections, "training": {"epochs": 30, **sections.get("training", {})}})
    write_script(run.snapshot(), tmp_path / "train.py")
    runpy.run_path(str(tmp_path / "train.py"))
    run.train()
    printed = metrics_in(capsys.readouterr().out)
    assert printed.keys() & {"train_loss", "quantization_error"}
    assert printed == pytest.approx({metric: run.metrics()[metric] for metric in printed}, abs=1e-6)
    assert bool(run.stop) == name.startswith("early stopping")


def test_the_script_says_what_it_cannot_repeat_and_keeps_the_seal(start, tmp_path, capsys):
    run = start(network={"dropout": 0.1}, training={"batch_size": 64, "epochs": 20, "input_noise": 0.05})
    run.train(2)
    run.change({"training.learning_rate": 2 * run.model.settings.training.learning_rate})
    run.seal.close()
    message = write_script(run.snapshot(), tmp_path / "train.py")
    for words in ("order of rows and dropout and input noise", "not replayed", "sealed"):
        assert words in message and words in (tmp_path / "train.py").read_text()
    assert set(runpy.run_path(str(tmp_path / "train.py"))["data"]) == {"train_x", "train_y"}
    assert metrics_in(capsys.readouterr().out)["train_accuracy"] > 0.8


def test_an_edited_script_says_which_activation_it_trained(start, tmp_path):
    script, run = tmp_path / "train.py", start(training={"epochs": 2})
    write_script(run.snapshot(), script)
    script.write_text(script.read_text().replace("nn.Tanh()", "nn.ReLU()", 1))
    runpy.run_path(str(script))
    load_weights(run, tmp_path / "train.trained.safetensors")
    assert run.experiment.network.activation == ("relu", "tanh")


def test_files_beside_a_script_are_replaced_only_on_request(start, tmp_path, capsys):
    script, run = tmp_path / "train.py", start(training={"epochs": 2})
    theirs = [tmp_path / f"train.{part}.safetensors" for part in ("data", "start", "data-2")]
    for path in theirs:
        path.write_text("mine")
    for _ in range(4):  # the same export again adds no more files
        assert "The earlier train.data.safetensors was kept" in write_script(run.snapshot(), script)
    assert [path.read_text() for path in theirs] == ["mine"] * 3
    added = {path.name for path in set(tmp_path.iterdir()) - set(theirs)}
    assert added == {"train.py", "train.data-3.safetensors", "train.start-2.safetensors"}
    runpy.run_path(str(script))
    trained = run.copy()
    trained.train()
    assert metrics_in(capsys.readouterr().out) == pytest.approx(trained.metrics(), abs=1e-6)

    write_script(run.snapshot(), script, replace=True)
    assert [path.read_bytes() == b"mine" for path in theirs] == [False, False, True]


def assert_reaches_the_engines_weights(run, fresh, folder, capsys):
    """Run the script, and load both its weights and the run's own into `fresh`."""
    write_script(run.snapshot(), folder / "train.py")
    runpy.run_path(str(folder / "train.py"))
    run.train()
    printed = metrics_in(capsys.readouterr().out)
    assert printed == pytest.approx({metric: run.metrics()[metric] for metric in printed}, abs=1e-9)
    save_weights(run.snapshot(), folder / "own.safetensors")
    for name in ("train.trained.safetensors", "own.safetensors"):
        loaded = fresh.copy()
        load_weights(loaded, folder / name)
        np.testing.assert_allclose(loaded.values, run.values, atol=1e-9, rtol=0)
        assert loaded.metrics()[next(iter(printed))] == pytest.approx(next(iter(printed.values())), abs=1e-9)


@pytest.mark.parametrize("seed", range(how_many(2, 3) * len(OBJECTIVES)))
def test_random_networks_reach_the_engines_weights_which_load_back(start, tmp_path, capsys, seed):
    sections = random_network(seed)
    other = {"hidden": [5], "activation": "relu"} if "silenced" not in sections["network"] else {}
    fresh = start(**sections | {"network": sections["network"] | other | {"frozen": []}})
    assert_reaches_the_engines_weights(start(**sections), fresh, tmp_path, capsys)


@pytest.mark.parametrize("rule", range(len(RULES)))
def test_competitive_layers_follow_their_schedules(start, tmp_path, capsys, rule):
    sections = competitive_layer(rule)
    assert_reaches_the_engines_weights(start(**sections), start(**sections), tmp_path, capsys)


@pytest.mark.parametrize("sections", CHANGING_DATA)
def test_after_a_change_of_data_it_goes_on_from_the_weights_of_that_moment(start, tmp_path, capsys, sections):
    run = on_other_data(start, sections)
    assert_reaches_the_engines_weights(run, run.copy(), tmp_path, capsys)
    assert "The data changed at epoch 4" in (tmp_path / "train.py").read_text()
    assert "not replayed" not in (tmp_path / "train.py").read_text()
