import runpy

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from simulator import Run
from simulator.analysis.inspector.arithmetic import Subject
from simulator.analysis.inspector.explanation import explain
from simulator.analysis.rules import temporal_difference
from simulator.analysis.rules.setups import SETUPS
from simulator.analysis.rules.temporal_difference import timed_trials
from simulator.base.errors import StudioError
from simulator.export import write_script
from simulator.export.numpy_code.script import write_numpy_script


@pytest.fixture(scope="module")
def learner(start):
    def begin(changes=None):
        run = start(data={"source": "conditioning"})
        run.change(SETUPS["temporal_difference"].changes(run.model))
        run.change(changes or {})
        return run

    return begin


def tabular_td(rewards, delay, rate, discount):
    """TD(0) on a table of values by the time since the cue. Gives the table, and each trial's errors."""
    table, errors = dict.fromkeys(range(delay), 0.0), []
    for reward in rewards:
        errors.append([])
        for time in range(-1, delay + 2):
            error = reward * (time == delay) + discount * table.get(time, 0) - table.get(time - 1, 0)
            errors[-1].append(error)
            if time - 1 in table:
                table[time - 1] += rate * error
    return list(table.values()), np.array(errors)


@given(delay=st.integers(1, 8), rate=st.floats(0.01, 1), discount=st.floats(0, 1))
def test_every_step_is_tabular_td(learner, delay, rate, discount):
    changes = {"data.delay": delay, "training.learning_rate": rate, "training.discount": discount}
    run = learner({"data.trials": "6 × A+2, A-, A+", **changes})
    run.train()
    table, errors = tabular_td([2] * 6 + [0, 1], delay, rate, discount)
    assert_allclose(run.parameters, table, atol=1e-13)
    assert_allclose(timed_trials(run.snapshot()).errors, errors, atol=1e-13)


def test_the_error_moves_back_to_the_cue_and_dips_at_a_missing_reward(learner):
    run = learner()
    run.train()
    trials = timed_trials(run.snapshot())
    cue, reward = np.eye(8)[[1, 6]]
    assert trials.times[[1, 6]].tolist() == [0, 5]
    assert_allclose(trials.errors[[0, 39, 40]], [reward, cue, cue - reward], atol=0.01)


def test_the_loss_and_its_curve_are_of_the_td_error(learner):
    run = learner({"data.trials": "3 × A+", "training.discount": 0.9})
    run.train()
    epochs, curve = run.snapshot().curve("train_loss")
    for trials in (1, 2, 3):
        values = np.array([0, 0, *tabular_td([1] * trials, 5, 0.3, 0.9)[0], 0, 0])
        errors = np.eye(8)[6] + 0.9 * values[1:] - values[:-1]
        assert curve[np.isclose(epochs, trials / 3)] == pytest.approx([np.mean(errors**2) / 2])
    assert "train_r2" not in run.snapshot().metrics


def test_a_saved_run_rewinds_and_goes_on_alike(learner, tmp_path, monkeypatch):
    run = learner()
    run.seek(100)
    run.save(tmp_path / "td.bprun")
    opened = Run.open(tmp_path / "td.bprun")
    opened.seek(11)
    errors = tabular_td([1] * 40 + [0], 5, 0.3, 1)[1]
    shown = timed_trials(opened.snapshot())
    assert shown.latest == (1, 2)
    assert_allclose(shown.errors.ravel()[:11], errors.ravel()[:11], atol=1e-14)
    opened.train()
    monkeypatch.setattr(temporal_difference, "MOST_STEPS_SHOWN", 30)
    latest = timed_trials(opened.snapshot())
    assert (latest.first, latest.update_after(2, 7)) == (38, opened.update)
    assert_allclose(latest.errors, errors[38:], atol=1e-13)


def test_the_arithmetic_finds_the_target_and_the_cues_own_rate(learner):
    run = learner({"training.discount": 0.5, "training.saliences": [0.5]})
    run.seek(13)  # the second trial, on the way from time 3 to time 4
    steps = explain(run.snapshot(), Subject(parameter=3)).steps
    results = {step.result.name: step.result.value for step in steps if step.stage in ("loss", "update")}
    assert results["target"] == pytest.approx(0.5 * 0.15) == run.snapshot().trace.y[0]
    assert results["cue's rate"] == pytest.approx(0.15)
    assert results["new weight"] == pytest.approx(0.15 * 0.075)
    for step in steps:
        assert_allclose(step.expression.evaluate(), step.result.value, atol=1e-14)


_DEEP = {
    "network": {"hidden": [3], "output": "linear"},
    "data.held_out": 0.2,
    "training": {"optimizer": "adamw", "weight_decay": 0.1, "l1": 0.001, "batch_size": 4, "epochs": 2},
}


@pytest.mark.parametrize("changes", [{}, _DEEP, {**_DEEP, "notation.weights": "units_by_inputs"}])
def test_both_scripts_repeat_td_with_saliences(learner, tmp_path, capsys, changes):
    run = learner({"data.trials": "4 × AB+2 / B-", **changes})
    run.change({"training.discount": 0.9, "training.saliences": [0.7, 0.2]})
    run.train()
    metrics = run.snapshot().metrics
    write_numpy_script(run.snapshot(), tmp_path / "in_numpy.py")
    runpy.run_path(str(tmp_path / "in_numpy.py"))
    printed = capsys.readouterr().out
    pytest.importorskip("torch")
    write_script(run.snapshot(), tmp_path / "in_torch.py")
    measure = runpy.run_path(str(tmp_path / "in_torch.py"))["measure"]
    for part in run.model.parts:
        by_numpy = float(printed.partition(f"{part} {{'loss': ")[2].partition("}")[0])
        assert_allclose([by_numpy, measure(part)["loss"]], metrics[f"{part}_loss"], rtol=1e-9)


@pytest.mark.parametrize(("trials", "message"), [("A+, A?", "probe"), ("99999 × ABC+", "can have")])
def test_what_cannot_unfold_in_time_is_refused(learner, trials, message):
    with pytest.raises(StudioError, match=message):
        learner({"data.trials": trials})
