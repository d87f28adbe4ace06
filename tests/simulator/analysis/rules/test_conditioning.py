import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from simulator.analysis.rules import conditioning
from simulator.analysis.rules.conditioning import PRESETS, departures, trials_so_far
from simulator.analysis.rules.setups import SETUPS
from simulator.base.errors import StudioError


@pytest.fixture(scope="module")
def subject(start):
    def begin(trials, rate=0.2):
        run = start(data={"source": "conditioning", "trials": trials})
        run.change(SETUPS["conditioning"].changes(run.model))
        run.change({"training.learning_rate": rate})
        return run

    return begin


def after(run):
    run.train()
    return trials_so_far(run.snapshot())


@given(rate=st.floats(0.01, 0.99), count=st.integers(1, 300))
def test_acquisition_follows_its_closed_form_on_every_trial(subject, rate, count):
    trials, n = after(subject(f"{count} × A+", rate)), np.arange(count + 1)
    assert_allclose(trials.strengths[:, 0], 1 - (1 - rate) ** n, atol=1e-13)
    assert_allclose(trials.errors, (1 - rate) ** n[:-1], atol=1e-13)


@pytest.mark.parametrize(
    ("preset", "strengths", "within"),
    [
        ("Acquisition", [1 - 0.8**30], 1e-12),
        ("Extinction", [(1 - 0.8**20) * 0.8**20], 1e-12),
        ("Blocking", np.array([1 - 0.8**20, 0]) + 0.8**20 * (1 - 0.6**20) / 2, 1e-12),
        ("Unblocking", [1.5, 0.5], 0.01),
        ("Overexpectation", [0.5, 0.5], 1e-4),
        ("Overshadowing", [(1 - 0.6**20) / 2, (1 - 0.6**20) / 2, 1 - 0.8**20], 1e-12),
        ("Conditioned inhibition", [1, -1], 0.06),
    ],
)
def test_each_preset_shows_its_effect(subject, preset, strengths, within):
    assert_allclose(after(subject(PRESETS[preset][0])).strengths[-1], strengths, atol=within)


def test_the_record_follows_edits_and_rewinding(subject):
    run, strength, expected = subject("30 × A+"), 0.0, []
    for trial in range(30):
        if trial == 10:
            run.change({"training.learning_rate": 0.05})
        if trial == 20:
            run.set_values(0, strength := -1.0)
        expected.append(1 - strength)
        strength += (0.2 if trial < 10 else 0.05) * (1 - strength)
        run.step()
    for update in (30, 25, 20, 7, 0):
        run.seek(update)
        trials = trials_so_far(run.snapshot())
        assert_allclose(trials.errors, expected[:update], atol=1e-14)
        assert trials.strengths[-1] == run.parameters


def test_a_long_run_keeps_its_latest_trials(subject, monkeypatch):
    monkeypatch.setattr(conditioning, "MOST_TRIALS_SHOWN", 50)
    trials = after(subject("5000 × A+", 0.001))
    assert trials.numbers.tolist() == list(range(4950, 5001))
    assert_allclose(trials.strengths[:, 0], 1 - 0.999**trials.numbers)


def test_updates_that_were_no_single_trial_are_left_out(subject):
    run = subject("30 × A+")
    run.change({"training.batch_size": 5})
    run.seek(2)
    run.change({"training.batch_size": 1})
    trials = after(run)
    assert (trials.first, len(trials.errors), trials.errors[0]) == (2, 20, pytest.approx(0.8**2))


def test_departures_from_rescorla_wagner_are_named(start, subject):
    assert departures(subject("A+").model) == []
    assert {"hidden layers", "a bias"} <= set(departures(start(data={"source": "conditioning"}).model))
    assert departures(start(data={"source": "conditioning"}, competitive={}).model) == ["no network"]


def test_stages_count_trials_that_take_turns(subject):
    model = subject("5 × A+ then 3 × A+ / AB-, B-").model
    assert conditioning.stages(model) == [(0, 5, "5 × A+"), (5, 11, "3 × A+ / AB−"), (11, 12, "B−")]


def test_a_compound_is_shared_in_the_ratio_of_its_saliences(subject):
    run = subject("400 × AB+")
    run.change({"training.saliences": [0.3, 0.1]})
    assert_allclose(after(run).strengths[-1], [0.75, 0.25], atol=1e-12)


@given(saliences=st.lists(st.floats(0, 1), max_size=4), reward=st.integers(0, 40))
def test_saliences_rewards_and_probes_follow_rescorla_and_wagner(subject, saliences, reward):
    run = subject(f"C?, 3 × AB+{reward / 10} / BC- / AC?, 2 × C+, B?, D?")
    run.change({"training.saliences": saliences})
    a, b, c, d = np.eye(4)
    schedule = [(c, None), *[(a + b, reward / 10), (b + c, 0), (a + c, None)] * 3, (c, 1), (c, 1)]
    alpha, strengths, probes = np.array([*saliences, 1, 1, 1, 1][:4]), [np.zeros(4)], []
    for x, outcome in [*schedule, (b, None), (d, None)] * 2:
        if outcome is None:
            probes.append((len(strengths) - 1, x @ strengths[-1]))
        else:
            strengths.append(strengths[-1] + 0.2 * alpha * x * (outcome - x @ strengths[-1]))
    run.train(2)
    trials = trials_so_far(run.snapshot())
    assert_allclose(trials.strengths, strengths, atol=1e-13)
    assert_allclose([(each.after, each.response) for each in trials.probes], probes, atol=1e-13)


@pytest.mark.parametrize(
    ("trials", "message"),
    [
        ("A?", "no trial that teaches"),
        ("A-2", "cannot read"),
        ("A+1e9", "cannot read"),
        ("A+, 999999999 × A?", "100,000"),
    ],
)
def test_a_schedule_that_makes_no_sense_is_refused(subject, trials, message):
    with pytest.raises(StudioError, match=message):
        subject(trials)
