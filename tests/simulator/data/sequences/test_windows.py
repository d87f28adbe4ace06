"""No step that scores a network is in any window that it trains on."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from simulator import Experiment
from simulator.analysis.generalisation.cross_validation import CrossValidation
from simulator.analysis.generalisation.fits import scoring_part
from simulator.analysis.generalisation.folds import UNUSED, fold_membership
from simulator.analysis.generalisation.sweeps import Sweep
from simulator.base.errors import StudioError
from simulator.model.model import Model


@st.composite
def experiments(draw):
    """A series whose values are their own positions, or a text in which each character comes once."""
    count = draw(st.integers(90, 128))
    data = {"length": draw(st.integers(2, 4))}
    if draw(st.booleans()):
        data["text"] = "".join(map(chr, range(0x4E00, 0x4E00 + count)))
    else:
        values = np.arange(float(count))
        values[list(draw(st.sets(st.integers(0, count - 1), max_size=3)))] = np.nan
        data |= {"x": values, "task": "forecast"}
    if draw(st.booleans()):
        data["held_out_rows"] = sorted(draw(st.sets(st.integers(20, 70), min_size=1, max_size=3)))
    else:
        data["held_out"] = draw(st.sampled_from([0.1, 0.25]))
    if draw(st.booleans()):
        data["train_rows"] = draw(st.integers(45, 60))
    elif draw(st.booleans()):
        data["validation_rows"] = sorted(draw(st.sets(st.integers(0, 15), min_size=1, max_size=3)))
    data["validation"] = draw(st.sampled_from(["auto", 0.2]))
    training = {"early_stopping": draw(st.booleans()), "learning_rate": 0.01}
    return Experiment.from_dict({"data": data, "network": {"hidden": []}, "training": training})


def steps_of(model, part):
    return {*model.dataset.x[part.rows].ravel(), *model.dataset.y[part.rows].ravel()}


def assert_parts_share_no_step(model):
    for one, other in combinations(model.parts.values(), 2):
        assert steps_of(model, one).isdisjoint(steps_of(model, other))


@settings(max_examples=60)
@given(experiments(), st.sampled_from([3, 5, [[2, 9], [5]]]))
def test_no_split_fold_or_sweep_shares_a_step_between_parts(experiment, folds):
    model = Model.build(experiment)
    assert_parts_share_no_step(model)
    held_out = steps_of(model, model.parts["held_out"])
    if isinstance(folds, list):
        folds = [model.train.rows[fold].tolist() for fold in folds]
    searches = [
        CrossValidation.plan(model, {"training.weight_decay": [0]}, folds),
        Sweep.plan(model, seeds=1),
    ]
    if experiment.data.validation_rows is None:
        searches.append(Sweep.plan(model, "data.train_rows", [20, 30], seeds=1))
    for search in searches:
        for number, trial in enumerate(search.trials):
            fitted = search.model_of(0, number)
            assert_parts_share_no_step(fitted)
            scored = scoring_part(fitted, trial)[1]
            assert scored.rows.tolist() == trial.rows.tolist()
            assert held_out.isdisjoint(steps_of(fitted, fitted.train) | steps_of(fitted, scored))


@pytest.mark.parametrize(("characters", "length"), [(2500, 7), (3300, 7), (5000, 5), (9000, 4)])
def test_only_the_windows_that_overlap_are_lost_whatever_the_stride(start, characters, length):
    text = "".join(np.random.default_rng(0).choice(list("abcdef"), characters))
    model = start(data={"text": text, "length": length}).model
    stride = min(length, characters // 1000)
    last_trained, first_held_out = model.train.rows[-1], model.parts["held_out"].rows[0]
    assert last_trained * stride + length < first_held_out * stride <= (last_trained + 1) * stride + length


def test_the_parts_are_in_order_of_time_and_folds_are_stretches(start):
    model = start(data={"x": list(range(103)), "task": "forecast", "length": 3, "validation": 0.25}).model
    assert {name: part.rows[[0, -1]].tolist() for name, part in model.parts.items()} == {
        "train": [0, 50],
        "validation": [54, 71],
        "held_out": [75, 99],
    }
    folds = [trial.rows for trial in CrossValidation.plan(model, {"seed": [0]}, 3).trials]
    assert folds[1].tolist() == list(range(23, 46))
    middle = fold_membership(model, folds)[0][1]
    assert middle.tolist() == [0] * 20 + [UNUSED] * 3 + [1] * 23 + [UNUSED] * 3 + [0] * 20


def test_a_fold_that_leaves_nothing_to_train_on_is_refused_before_any_fit(start):
    model = start(data={"x": list(range(30)), "task": "forecast", "length": 8}).model
    with pytest.raises(StudioError, match="Fold 1 leaves no window"):
        CrossValidation.plan(model, {"seed": [0]}, 2)


def test_kept_weights_never_come_to_be_scored_on_steps_that_they_saw(start):
    data = {"x": list(range(110)), "task": "forecast", "length": 10, "held_out": 0.2, "keep_weights": True}
    run = start(data=data, training={"learning_rate": 0.01})
    run.train(1)
    assert "would now be held-out" in run.change({"data.held_out": 0.25})
    assert run.update == 0
