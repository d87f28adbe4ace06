"""The NumPy code of networks on pictures and sequences, run as Python beside the engine."""

import runpy

import numpy as np
import pytest

from simulator.export import write_script
from simulator.export.numpy_code.script import whole_script
from simulator.export.numpy_code.values import view_of
from simulator.training.cursor import Places
from tests.simulator.export.random_experiments import NOTATIONS
from tests.simulator.export.shaped_experiments import SHAPED, autoencoding, conv, on_pictures, on_sequences
from tests.simulator.export.test_numpy_code import (
    assert_reaches_the_engines_weights,
    assert_variables_are_the_runs_own,
    code_of,
    executed,
)

LSTM = [{"kind": "lstm", "units": 3}]


@pytest.mark.parametrize("name", SHAPED)
def test_the_code_reaches_the_engines_weights_and_scores(start, name, capsys):
    sections = SHAPED[name] | {"notation": NOTATIONS[len(name) % 4]}
    run = start(**sections)
    assert_reaches_the_engines_weights(run)
    printed = next(each for each in capsys.readouterr().out.splitlines() if each.startswith("train "))
    scores = eval(printed.removeprefix("train "))
    assert scores == pytest.approx({name: run.metrics()[f"train_{name}"] for name in scores}, abs=1e-9)
    assert_variables_are_the_runs_own(start(**sections))


@pytest.mark.parametrize("name", SHAPED)
def test_every_stop_lights_a_line_and_every_line_of_a_phase_is_lit(start, name):
    run = start(**SHAPED[name])
    places, lines = Places(run.model), [line for line in code_of(run).lines if line.phase]
    lit = np.array([[line.runs_at(places[cursor]) for line in lines] for cursor in places.stops("layer")[1:]])
    assert lit.any(axis=0).all() and lit.any(axis=1).all()


def test_a_recurrent_layer_is_one_loop_each_way_whatever_its_length(start):
    short, long = (code_of(start(**on_sequences("recall", LSTM, length=length))) for length in (4, 60))
    assert len(short.loop) == len(long.loop)
    assert {
        "c1[t] = f1[t] * c1[t - 1] + i1[t] * g1[t]",
        "h1[t] = o1[t] * np.tanh(c1[t])",
        "for t in reversed(range(steps)):",
        "dh1[t] = d1[:, t] + (dz1[t + 1] @ W1_recurrent.T if t + 1 < steps else 0)",
        "dW1_recurrent = sum(h1[t - 1].T @ dz1[t] for t in range(steps)) / n",
    } <= {line.text.strip() for line in long.loop}


def test_a_loop_says_which_step_stepping_is_at_and_a_variable_shows_that_step(start):
    run = start(**on_sequences("recall", LSTM))
    code, places, trace = code_of(run), Places(run.model), run.snapshot().trace
    texts = (line.text_at(places[cursor]) for cursor in places.stops("layer") for line in code.loop)
    assert "".join(text[-1] for text in texts if "# now t" in text) == "01233210"
    view = view_of(code.variables["c1"], trace, 0, turn=2)
    assert view.shape == (7, 3)
    shown = float(view.tables["At t = 2"][1][2].replace("−", "-"))
    assert shown == pytest.approx(trace.workspace.plane(0, "c[2]")[1, 2], abs=1e-4)


def test_a_competitive_layer_beside_a_convolution_sees_flat_rows(start):
    assert_reaches_the_engines_weights(start(**on_pictures([conv()]), competitive={"units": 2}))


def test_an_autoencoders_targets_move_with_its_pictures(start, tmp_path):
    run = start(**autoencoding(on_pictures([conv()], {"shift": 2}, shape=(1, 4, 4))))
    variables = executed(whole_script(run.snapshot()))
    unmoved = variables["T"][variables["batch"]]
    assert not np.array_equal(variables["t"], unmoved)
    np.testing.assert_array_equal(variables["t"], variables["x"].reshape(unmoved.shape))
    write_script(run.snapshot(), tmp_path / "train.py")
    script = runpy.run_path(str(tmp_path / "train.py"))
    assert script["y"][script["batch"]].gather(1, script["pixels"]).equal(script["moved"].flatten(1))


def test_maps_show_the_followed_examples_first_map(start):
    run = start(**on_pictures([conv()]))
    trace = run.snapshot().trace
    table = view_of(code_of(run).variables["z1"], trace, 3).tables["Entry [3, 0]"]
    numbers = [[float(cell.replace("−", "-")) for cell in row] for row in table]
    np.testing.assert_allclose(numbers, trace.workspace.plane(0, "z")[3, 0], atol=1e-4)


@pytest.mark.parametrize("hidden", [[conv(dropout=0.2)], [3]], ids=["conv", "dense"])
def test_both_scripts_move_pictures_in_just_the_ways_that_the_engine_does(start, tmp_path, hidden):
    sections = on_pictures(hidden, {"shift": 1, "flip": "both", "batch_size": 24}, shape=(2, 4, 5))
    run = start(**sections, notation=NOTATIONS[1])
    assert "shifts and flips" in write_script(run.snapshot(), tmp_path / "train.py")
    scripts = runpy.run_path(str(tmp_path / "train.py")), executed(whole_script(run.snapshot()))
    picture, engines = run.model.train.x[0], set()
    for _ in range(400):
        trace = run.snapshot().trace
        engines.add(trace.workspace.value(run.model.network.tape.x)[0].tobytes())
        run.step("batch")
    assert len(engines) == 9 * 4
    for script in scripts:
        assert {picture[script["moved_pixels"]()].tobytes() for _ in range(500)} == engines
