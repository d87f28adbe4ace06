import threading

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from simulator import Experiment, Run, StudioError
from simulator.analysis.generalisation.cross_validation import CrossValidation, cross_validate
from simulator.analysis.generalisation.folds import fold_membership, make_folds
from simulator.base.errors import Cancelled
from simulator.model import evaluation
from simulator.model.model import Model

DECAY = {"training.weight_decay": [0, 0.01]}


def small(data=(), training=(), **sections):
    data, training = {"rows": 80, **dict(data)}, {"epochs": 30, **dict(training)}
    return Experiment.from_dict({"data": data, "training": training, **sections})


def weights(result):
    return [fit.values.tolist() for fit in result.begun]


def test_the_reference_grid_chooses_the_wide_network_with_decay(reference):
    case = reference("moons")
    expected = case["cross_validation"]
    experiment = Experiment.from_dict(
        {
            "data": {"x": case["x"], "y": case["y"], "held_out_rows": range(60, 1060)},
            "training": {"optimizer": "adam", "learning_rate": 0.01, "epochs": expected["epochs"]},
        }
    )
    candidates = [
        {
            "network.hidden": [each["width"]] * 2,
            "network.start": case["start"][str(each["width"])],
            "training.weight_decay": each["weight_decay"],
        }
        for each in expected["grid"]
    ]
    result = cross_validate(experiment, folds=expected["validation_rows"], candidates=candidates)
    assert_allclose(
        [result.typical(i) for i in range(6)], [each["loss"] for each in expected["grid"]], rtol=0.03
    )
    assert (result.best["network.hidden"], result.best["training.weight_decay"]) == ([64, 64], 0.01)

    assert result.grid == {"network.hidden": [[2, 2], [8, 8], [64, 64]], "training.weight_decay": [0, 0.01]}

    chosen = result.train_chosen()
    assert len(chosen.x_train) == 60 and "held_out_accuracy" not in chosen.metrics()
    chosen.reveal()
    plain = Run(experiment.changed({**result.best, "training.weight_decay": 0, "training.epochs": 3000}))
    plain.train()
    assert chosen.metrics()["held_out_accuracy"] == pytest.approx(0.91, abs=0.015)
    assert plain.metrics()["held_out_accuracy"] == pytest.approx(0.86, abs=0.015)


@pytest.mark.parametrize("early_stopping", [False, True])
def test_held_out_values_and_labels_change_no_weight_stopping_point_or_choice(early_stopping):
    random = np.random.default_rng(0)
    x = random.normal(size=(90, 2))
    y = (x[:, 0] + random.normal(size=90) > 0) * 1.0

    def outcome():
        experiment = small(
            {"x": x.tolist(), "y": y, "held_out_rows": range(0, 90, 3), "standardize": True},
            {"early_stopping": early_stopping, "patience": 3, "epochs": 200},
        )
        result = cross_validate(experiment, DECAY, 3)
        chosen = result.train_chosen()
        assert (chosen.epoch < 200) == early_stopping
        stops = [fit.epochs[-1] for fit in result.begun]
        chosen.reveal()
        kept = (
            weights(result),
            stops,
            result.scores.tolist(),
            result.best,
            chosen.epoch,
            chosen.values.tolist(),
        )
        return kept, chosen.metrics()["held_out_loss"]

    before, score = outcome()
    x[::3], y[::3] = 100 * random.normal(size=(30, 2)) + 7, 1 - y[::3]
    after, other_score = outcome()
    assert before == after and score != other_score


@pytest.mark.parametrize(
    ("training", "grid"),
    [({}, DECAY), ({"early_stopping": True}, DECAY), ({}, {"data.train_rows": [10, 20]})],
)
def test_no_held_out_row_is_evaluated(monkeypatch, training, grid):
    seen, original = set(), evaluation.Scorer.__init__

    def spy(self, model, part):
        seen.update(part.rows.tolist())
        original(self, model, part)

    monkeypatch.setattr(evaluation.Scorer, "__init__", spy)
    result = cross_validate(small(training=training), grid, 4)
    assert seen == set(range(80)) - set(result.base.parts["held_out"].rows.tolist())


def test_early_stopping_never_watches_the_rows_that_score_the_fold():
    plan = CrossValidation.plan(small({"train_rows": 30}, {"early_stopping": True}), DECAY, 3)
    usable = {*plan.base.train.rows, *plan.base.parts["validation"].rows}
    for place, trial in enumerate(plan.trials):
        parts = plan.model_of(0, place).parts
        assert {*parts["train"].rows, *parts["validation"].rows} == usable - {*trial.rows}


def test_a_linear_fit_scores_as_a_scikit_learn_pipeline_does_in_the_targets_own_units():
    from sklearn.linear_model import Ridge
    from sklearn.model_selection import cross_val_score
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    experiment = small({"source": "diabetes"}, {"epochs": 400, "learning_rate": 0.1}, network={"hidden": []})
    result = cross_validate(experiment, {"training.weight_decay": [1.0]}, 3)
    data, rows = result.base.dataset, result.base.train.rows
    for fold, trial in enumerate(result.trials):
        train = np.setdiff1d(rows, trial.rows)
        pipeline = make_pipeline(StandardScaler(), Ridge(alpha=len(train) / 2))  # λ/2 beside a mean
        score = cross_val_score(
            pipeline, data.x, data.y, cv=[(train, trial.rows)], scoring="neg_mean_squared_error"
        )
        assert result.scores[0, fold] == pytest.approx(-score[0], rel=1e-8)


def test_the_number_of_threads_changes_nothing_and_a_replay_is_the_fit():
    experiment = small(training={"batch_size": 8}, network={"dropout": 0.2}, competitive={})
    alone, together = (cross_validate(experiment, DECAY, 4, threads=threads) for threads in (1, 5))
    assert weights(alone) == weights(together)
    run = together.replay(1, 2)
    assert_array_equal(run.values, alone.fits(1)[2].values)
    assert run.sealed and run.metrics()["validation_loss"] == alone.scores[1, 2]


def test_a_setting_that_diverges_is_reported_and_cannot_win():
    line = small({"source": "line"}, {"epochs": 200}, network={"hidden": []})
    result = cross_validate(line, {"training.learning_rate": [50, 0.1]}, 3)
    assert "diverged" in result.divergence(0) and not result.divergence(1)
    assert result.best == {"training.learning_rate": 0.1}
    hopeless = cross_validate(line, {"training.learning_rate": [50]}, 3)
    assert hopeless.best is None
    with pytest.raises(StudioError, match="Every candidate diverged"):
        hopeless.train_chosen()


def test_different_losses_are_compared_by_error_rate():
    result = cross_validate(small(), {"training.loss": ["cross_entropy", "half_squared_error"]}, 4)
    assert result.measure == "validation error rate"
    assert result.scores[1, 0] == pytest.approx(1 - result.replay(1, 0).metrics()["validation_accuracy"])


def test_drawn_points_are_dealt_into_folds_and_erased_rows_are_not():
    rows = Model.build(small()).train.rows.tolist()
    added = [{"x": [0, 0], "y": 1}, {"x": [1, 1], "validation": True}, {"x": [2, 2], "held_out": True}]
    result = cross_validate(small({"added": added, "erased": rows[:5]}), DECAY, 4)
    kept = [*rows[5:], 80, 81]
    assert sorted(np.concatenate([trial.rows for trial in result.trials])) == kept
    for place, trial in enumerate(result.trials):
        parts = result.model_of(0, place).parts
        assert_array_equal(parts["validation"].rows, trial.rows)
        assert_array_equal(parts["train"].rows, np.setdiff1d(kept, trial.rows))
    assert result.train_chosen().model.train.rows.tolist() == kept


def test_other_seeds_and_row_counts_are_scored_on_the_same_rows():
    plan = CrossValidation.plan(small({"train_rows": 12}), {"seed": [0, 1], "data.train_rows": [10, 25]}, 4)
    models = [plan.model_of(index, 0) for index in range(4)]
    assert [len(model.train) for model in models] == [10, 25, 10, 25]
    assert all(model.dataset is plan.base.dataset for model in models)
    assert not any(np.isin(model.train.rows, plan.trials[0].rows).any() for model in models)


def test_auto_means_in_a_fold_what_it_means_for_the_refit():
    plan = CrossValidation.plan(small({"rows": 4400}), DECAY, 5)
    assert plan.model_of(0, 0).batch_size == plan.base.batch_size == 128


def test_whole_experiments_and_the_experiments_own_section_give_candidates():
    base = small(cross_validation={"folds": 3, "candidates": [{"training": {"learning_rate": 500}}, {}]})
    own = cross_validate(base)
    listed = cross_validate(base, candidates=[base.changed({"training.learning_rate": 500}), base])
    assert own.best == listed.best == {} and own.scores.shape == (2, 3)
    assert listed.candidates[0].changes == {"training.learning_rate": 500}
    assert_array_equal(own.scores, listed.scores)


@given(st.integers(20, 120), st.integers(2, 5), st.integers(0, 2**62), st.sampled_from(["moons", "curve"]))
def test_folds_share_out_the_training_rows_and_each_class_evenly(rows, count, seed, source):
    model = Model.build(small({"rows": rows, "source": source}, seed=seed))
    folds = make_folds(model, count)
    assert sorted(np.concatenate(folds)) == model.train.rows.tolist()
    assert (fold_membership(model, folds)[0].sum(axis=0) == 1).all()
    for label in range(len(model.dataset.classes)):
        assert np.ptp([np.sum(model.dataset.y[fold] == label) for fold in folds]) <= 1


def test_leaving_one_out_needs_no_stratifying():
    xor = small({"source": "xor"})
    for folds in (4, "leave_one_out"):
        assert [t.rows.tolist() for t in cross_validate(xor, DECAY, folds).trials] == [[0], [1], [2], [3]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"grid": DECAY, "folds": 41}, r"more folds \(41\) than training rows \(40\)"),
        ({"grid": DECAY, "folds": 1}, "folds cannot be 1"),
        ({"grid": DECAY, "folds": [list(range(80))]}, "not a training row"),
        ({"grid": DECAY, "folds": [[]]}, "Fold 1 must validate on some"),
        ({"grid": {}}, "grid is empty"),
        ({"grid": {"training.weight_decay": []}}, "no values for training.weight_decay"),
        ({"grid": {"training.weight_decay": 0.1}}, "list of values"),
        ({"grid": {"training.wieght_decay": [0]}}, 'Did you mean "training.weight_decay"'),
        ({"grid": {"data.held_out": [0.1]}}, "cannot be varied"),
        ({"grid": {"seed": range(1000), "training.epochs": range(1000)}}, "1,000,000 fits"),
        ({"candidates": []}, "candidates is empty"),
        ({"grid": DECAY, "candidates": [{}]}, "not both"),
        ({"grid": DECAY, "threads": 0}, "threads cannot be 0"),
    ],
)
def test_what_cannot_be_done_is_refused_with_its_cause(arguments, message):
    with pytest.raises(StudioError, match=message):
        cross_validate(small(), **arguments)


def test_cancelling_stops_every_thread():
    before = set(threading.enumerate())

    def cancel_once_begun(share):
        if share > 0:
            raise Cancelled

    with pytest.raises(Cancelled):
        cross_validate(small(training={"epochs": 10**9}), DECAY, progress=cancel_once_begun)
    assert set(threading.enumerate()) == before
