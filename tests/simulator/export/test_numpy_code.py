"""The NumPy code, run as Python, beside the engine."""

import math
import re
import runpy
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose

from simulator import StudioError
from simulator.engine.functions import COMBINATIONS, FUNCTIONS
from simulator.engine.operations import record
from simulator.export.numpy_code.passes import OPERATION_CODE
from simulator.export.numpy_code.script import NumpyScript, whole_script, write_numpy_script
from simulator.export.numpy_code.training import DEFINITIONS, training_code
from simulator.export.numpy_code.values import view_of
from simulator.training.cursor import Places
from tests.sampling import EVERY_CASE
from tests.simulator.engine.test_every_option import OBJECTIVES
from tests.simulator.export.random_experiments import (
    CHANGING_DATA,
    NOTATIONS,
    RULES,
    competitive_layer,
    on_other_data,
    random_network,
)

XOR = {"x": [[0, 0], [0, 1], [1, 0], [1, 1]], "y": [0, 1, 1, 0]}


def code_of(run):
    return training_code(run.model, run.notation, 1)


def executed(text):
    variables = {}
    exec(text, variables)
    return variables


def assert_reaches_the_engines_weights(run):
    """Returns the script's variables."""
    variables = executed(whole_script(run.snapshot()))
    run.train()
    weights = code_of(run).weights
    assert sum(variables[name].size for name in weights) == len(run.values)
    for name, read in weights.items():
        assert_allclose(variables[name], read(run.values), atol=1e-9, rtol=0, err_msg=name, strict=True)
    return variables


def assert_variables_are_the_runs_own(run):
    """After the last update of the second epoch, each variable of the code holds what the panel shows."""
    variables = executed(NumpyScript(run.snapshot(), 2).text())
    run.seek(2 * run.model.updates_per_epoch - 1)
    code, trace = code_of(run), run.snapshot().trace
    used = set(re.findall(r"\w+", "\n".join(line.text.partition("#")[0] for line in code.lines)))
    counters = {line.counter for line in code.lines}
    for name in used & variables.keys() - {"np", "math", "epochs", "seen", "wins", *counters, *DEFINITIONS}:
        variable = code.variables[name]
        if variable.counter:
            variables[name] = np.stack([each for turn, each in sorted(variables[name].items()) if turn >= 0])
        shown = (variable.after or variable.read)(trace, len(trace.batch) - 1)
        assert np.shape(shown) == np.shape(variables[name]), name
        assert_allclose(variables[name], shown, atol=1e-9, rtol=1e-9, err_msg=name)


@pytest.mark.parametrize("seed", range(4 * len(OBJECTIVES))[:: 1 if EVERY_CASE else 2])
def test_random_networks_reach_the_engines_weights_and_scores(start, seed, capsys):
    sections = random_network(seed) | {"notation": NOTATIONS[seed // len(OBJECTIVES) % 4]}
    run = start(**sections)
    assert_reaches_the_engines_weights(run)
    scores = eval(capsys.readouterr().out.splitlines()[-1].removeprefix("train "))
    assert scores == pytest.approx({name: run.metrics()[f"train_{name}"] for name in scores}, abs=1e-9)
    assert_variables_are_the_runs_own(start(**sections))


@pytest.mark.parametrize("notation", NOTATIONS, ids=str)
def test_a_kind_of_layer_that_the_code_does_not_know(start, tied, notation):
    sections = {"data": XOR, "network": tied, "training": {"epochs": 20}, "notation": notation}
    assert_reaches_the_engines_weights(start(**sections))
    assert_variables_are_the_runs_own(start(**sections))


@pytest.mark.parametrize("formula", ["x^2 - x^3 / 9", "2^x - 1", "min(x, -x * x) + sqrt(1 + x²)", "cos(-x)"])
def test_formulas_with_powers_and_repeated_values(start, formula):
    network = {"hidden": [3], "activation": formula}
    assert_reaches_the_engines_weights(start(data=XOR, network=network, training={"epochs": 5}))


@pytest.mark.parametrize("notation", NOTATIONS[:2], ids=str)
@pytest.mark.parametrize("beside", [{}, {"network": {"hidden": [2]}}], ids=["alone", "beside a network"])
@pytest.mark.parametrize("rule", range(len(RULES)))
def test_competitive_layers_get_their_rule(start, rule, beside, notation):
    sections = competitive_layer(rule) | beside | {"notation": notation}
    assert_reaches_the_engines_weights(start(**sections))
    assert_variables_are_the_runs_own(start(**sections))


def test_early_stopping_restores_the_same_weights(start):
    run = start(
        data={"rows": 40, "noise": 0.6}, training={"early_stopping": True, "patience": 3, "epochs": 30}
    )
    assert_reaches_the_engines_weights(run)
    assert run.stop.kind == "early"


def test_the_numpy_text_of_each_function_is_that_function():
    names = {"np": np, "math": math}
    exec("\n".join(DEFINITIONS.values()), names)
    x, y = (each.ravel() for each in np.meshgrid(*[np.array([-2, -0.5, 0, 0.5, 1, 3.0])] * 2))
    with np.errstate(all="ignore"):
        for name, row in FUNCTIONS.items():
            given = names | {"z": x, "a": row.value(x)}
            assert_allclose(eval(row.numpy, given), given["a"], atol=1e-12, err_msg=name)
            assert_allclose(eval(row.slope_numpy, given), row.slope(x, given["a"]), atol=1e-12, err_msg=name)
        for name, row in COMBINATIONS.items():
            for text, function in zip(row.numpy, (row.value, row.by_x, row.by_y), strict=True):
                assert_allclose(eval(text, names | {"x": x, "y": y}), function(x, y), err_msg=name)


def test_every_kind_of_operation_has_its_lines():
    assert set(OPERATION_CODE) == set(record.KINDS) - {"accumulate", "copy"} | {"part", "join"}


def test_a_plain_network_reads_like_a_tutorial(start):
    run = start(data=XOR, network={"hidden": [3], "activation": "sigmoid"}, training={"optimizer": "sgd"})
    lines = [line.text.strip() for line in code_of(run).lines if line.text]
    assert len(lines) <= 25
    assert {"z1 = x @ W1 + b1", "d2 = a2 - t", "d1 = da1 * a1 * (1 - a1)", "W1 -= rate * dW1"} <= set(lines)
    run.change({"notation.delta": "negative_gradient", "notation.weights": "units_by_inputs"})
    lines = {line.text.strip() for line in code_of(run).lines}
    assert {"z1 = W1 @ x + b1", "d2 = t - a2", "dW1 = d1 @ x.T / n", "W1 += rate * dW1"} <= lines


def test_each_step_lights_the_lines_that_compute_it(start, tied):
    run = start(data=XOR, network=tied, competitive={})
    places, lines = Places(run.model), code_of(run).lines
    lit = [
        " ".join(line.text.split()[0] for line in lines if line.runs_at(places[cursor]))
        for cursor in places.stops("layer")
    ]
    assert lit[:6] == ["", "z1 a1", "p2 h2", "s2 g2 z2 r2 a2", "z3 a3", "loss"]
    assert lit[6:10] == ["d3", "da2 dr2 d2", "dg2 ds2 dh2 dp2", "da1 d1"]
    assert lit[10] == "dW1 db1 W1 b1"
    assert lit[-3:] == ["distances", "winner", "W[:,"]


def test_a_large_array_shows_its_shape_and_a_marked_corner(start):
    run = start(network={"hidden": [20]})
    trace = run.snapshot().trace
    view = view_of(code_of(run).variables["z1"], trace, 0)
    table = view.tables[""]
    assert view.shape == (len(trace.batch), 20)
    assert table[0][-1] == table[-1][0] == "…"
    assert float(table[2][3].replace("−", "-")) == pytest.approx(
        trace.workspace.plane(0, "z")[2, 3], abs=1e-4
    )


@pytest.mark.parametrize("notation", NOTATIONS[:2], ids=str)
def test_batches_dropout_and_noise_run_and_say_that_they_are_drawn_anew(start, tmp_path, notation):
    training = {"batch_size": 32, "epochs": 40, "input_noise": 0.05}
    run = start(network={"dropout": 0.1}, training=training, notation=notation)
    run.seal.close()
    message = write_numpy_script(run.snapshot(), tmp_path / "train.py")
    for words in ("NumPy draws its own order of rows and dropout and input noise", "sealed"):
        assert words in message and words in (tmp_path / "train.py").read_text()
    variables = runpy.run_path(str(tmp_path / "train.py"))
    assert variables["score"](variables["X"], variables["T"])["accuracy"] > 0.8
    assert not [name for name in variables if "held_out" in name]


def test_the_script_runs_alone_from_any_folder_and_replaces_no_other_file(start, tmp_path):
    run, script = start(training={"epochs": 5}), tmp_path / "it's {two} moons.py"
    theirs = tmp_path / "it's {two} moons.data.npz"
    theirs.write_text("mine")
    for _ in range(2):
        assert "was kept" in write_numpy_script(run.snapshot(), script)
    assert theirs.read_text() == "mine"
    assert len(list(tmp_path.iterdir())) == 3
    assert set(re.findall(r"^(?:import|from) (\w+)", script.read_text(), re.M)) == {"numpy", "pathlib"}
    done = subprocess.run([sys.executable, "-I", script], cwd=tmp_path.parent, capture_output=True, text=True)
    run.train()
    held_out = eval(done.stdout.partition("held_out ")[2].splitlines()[0])
    assert held_out["loss"] == pytest.approx(run.metrics()["held_out_loss"], abs=1e-9)


def test_too_many_numbers_are_not_copied(start):
    with pytest.raises(StudioError, match="Save the script"):
        whole_script(start(network={"hidden": [400, 400]}).snapshot())


@pytest.mark.parametrize("sections", CHANGING_DATA)
def test_after_a_change_of_data_it_goes_on_from_the_weights_of_that_moment(start, sections):
    assert (
        "The data changed at epoch 4"
        in assert_reaches_the_engines_weights(on_other_data(start, sections))["__doc__"]
    )


def test_it_starts_from_weights_that_were_typed_and_kept(start):
    run = start(data=XOR, network={"hidden": [2]}, training={"epochs": 5})
    run.train(3)
    run.add_unit(0)
    run.set_values(0, 1.5)
    assert_reaches_the_engines_weights(run)
