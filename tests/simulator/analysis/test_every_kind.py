"""The analyses on several outputs, ±1 targets and each reduction, against scikit-learn and PyTorch."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import accuracy_score, confusion_matrix, log_loss, mean_squared_error, r2_score
from sklearn.multioutput import MultiOutputClassifier

from simulator.analysis.drawing import Brush, Stroke, can_draw
from simulator.analysis.generalisation.baselines import baselines, caveats, shares_loss
from simulator.analysis.generalisation.boundary_previews import boundary_preview
from simulator.analysis.generalisation.cross_validation import cross_validate
from simulator.analysis.generalisation.fits import criterion_for
from simulator.analysis.generalisation.sweeps import Sweep
from simulator.analysis.rivals.presets import presets
from simulator.analysis.rules.conditioning import departures, has_strengths
from simulator.analysis.surface import bowl
from simulator.analysis.surface.landscape import parameter_plane
from simulator.base.geometry import Bounds
from simulator.model import plane
from simulator.model.evaluation import confusion, predict
from tests.kinds_of_experiment import KINDS, MOONS, NUMBERS, SIGNED, YES_NO

BOX = Bounds(-2, 2, -2, 2)
LINEAR = {"hidden": [], "output": "linear"}


def torch_outputs(run, x):
    """What the twin gives, before any function that its loss includes."""
    return run.to_torch().eval()(torch.tensor(x)).detach().numpy()


@pytest.mark.parametrize(
    ("sections", "level"),
    [
        (KINDS["tanh"], 0),
        (KINDS["hinge"], 0),
        ({"data": SIGNED, "network": LINEAR}, 0),
        ({"data": {**SIGNED, "y": [max(0, y) for y in SIGNED["y"]]}, "network": {"output": "tanh"}}, 0.5),
        (KINDS["two yes/no outputs"], 0.5),
    ],
)
def test_a_boundary_lies_halfway_between_a_no_and_a_yes(start, sections, level):
    run = start(**sections)
    run.train(60)
    predictor = plane.network_predictor(run.model, run.values)
    points = plane.sample_plane(run.model, predictor, plane.plane_of(run.model), BOX, 150, 1).boundary()
    assert len(points) > 50
    assert_allclose(predict(run.model, run.values, points.reshape(-1, 2))[:, -1], level, atol=2e-2)


def test_two_outputs_for_two_classes_have_their_boundary_where_they_tie_in_a_preview_too(start):
    run = start(**KINDS["two outputs for two classes"])
    run.train(5)
    preview = boundary_preview(run.model, plane.network_predictor(run.model, run.values), None, 100, 10)
    first, second = predict(run.model, run.values, preview.line.reshape(-1, 2)).T
    assert len(first) > 50
    assert_allclose(first, second, atol=1e-3)


def test_signed_classes_of_one_input_stand_at_minus_one_and_are_drawn_there(start):
    run = start(**KINDS["sign of one input"])
    preview = boundary_preview(run.model, plane.network_predictor(run.model, run.values), None, 10, 100)
    assert set(preview.trained[:, 1]) == set(preview.line[..., 1].ravel()) == {-1, 1}
    Stroke(Brush("add", (0.01, 0.01), BOX), run.model).extend(run, [(0, 0.2), (1, -0.2)])
    assert [point.y for point in run.experiment.data.added] == [1, 0]
    assert not can_draw(start(data=YES_NO).model)


@pytest.mark.parametrize("kind", ["tanh", "hinge", "two yes/no outputs", "two outputs for two classes"])
def test_confusion_counts_are_scikit_learns(start, kind):
    run = start(**KINDS[kind])
    run.train(4)
    rows = run.model.train
    logits = torch_outputs(run, rows.x)
    predicted = logits.argmax(axis=1) if run.model.network.loss.one_of_many else logits[:, -1] > 0
    expected = confusion_matrix(rows.targets[:, -1], predicted)
    assert_array_equal(confusion(run.model, run.values, rows, output=1), expected)


def test_baselines_of_several_numbers_are_scored_in_their_own_units(start):
    model = start(data=NUMBERS, network={"hidden": [2]}).model
    fitted = list(baselines(model))
    x, y, train, held_out = model.dataset.x, model.dataset.y, model.train.rows, model.parts["held_out"].rows
    guess = LinearRegression().fit(x[train], y[train]).predict(x[held_out])
    assert fitted[1].metrics["held_out_rmse"] ** 2 == pytest.approx(mean_squared_error(y[held_out], guess))
    assert fitted[1].metrics["held_out_r2"] == pytest.approx(r2_score(y[held_out], guess))
    assert fitted[3].metrics["train_r2"] > 0.9


def test_baselines_of_several_yes_no_outputs_have_the_networks_loss(start):
    model = start(data=YES_NO, network={"hidden": [2]}).model
    linear = list(baselines(model))[1]
    held_out = model.parts["held_out"]
    theirs = MultiOutputClassifier(LogisticRegression()).fit(model.train.x, model.train.y)
    losses = map(log_loss, held_out.y.T, theirs.predict_proba(held_out.x))
    assert linear.metrics["held_out_loss"] == pytest.approx(np.mean(list(losses)))
    assert linear.metrics["held_out_accuracy"] == accuracy_score(held_out.y, theirs.predict(held_out.x))
    assert shares_loss(model)
    assert not shares_loss(start(**KINDS["two outputs for two classes"]).model)


def test_a_yes_no_output_that_never_changes_is_guessed(start):
    model = start(data={"x": [[0], [1], [2], [3]], "y": [[0, 0], [0, 0], [1, 0], [1, 0]]}).model
    assert list(baselines(model))[1].metrics["train_accuracy"] == 1


def test_an_autoencoders_linear_baseline_is_as_narrow_as_it_is(start):
    model = start(**KINDS["autoencoder"]).model
    _, linear, _ = baselines(model)
    pca = PCA(2).fit(model.train.x)
    x = model.parts["held_out"].x
    assert linear.detail == "2 principal components"
    assert linear.metrics["held_out_r2"] == pytest.approx(
        r2_score(x, pca.inverse_transform(pca.transform(x)))
    )


def test_a_baseline_says_that_it_lacks_a_formula(start):
    model = start(data=MOONS, network={"activation": "sin(x)"}).model
    assert caveats(model) == ["scikit-learn's MLP has no sin(x), so it uses ReLU."]


def test_a_fold_of_several_numbers_is_scored_by_their_mean_squared_error(start):
    experiment = start(data=NUMBERS, network=LINEAR, training={"epochs": 400}).experiment
    result = cross_validate(experiment, {"training.learning_rate": [0.3]}, 3, threads=1)
    x, y = result.base.dataset.x, result.base.dataset.y
    for trial, score in zip(result.trials, result.scores[0], strict=True):
        rest = np.setdiff1d(result.base.train.rows, trial.rows)
        guess = LinearRegression().fit(x[rest], y[rest]).predict(x[trial.rows])
        assert score == pytest.approx(mean_squared_error(y[trial.rows], guess), rel=1e-6)


@pytest.mark.parametrize("kind", KINDS)
def test_searches_and_presets_take_every_kind(start, kind):
    run = start(**KINDS[kind])
    run.change({"training.epochs": 2})
    model = run.model
    searches = [Sweep.plan(model, None, [], 2, lambda share: None).completed(lambda share: None, threads=1)]
    if len(model.train) > 1:
        searches.append(cross_validate(model, None, 2, threads=1))
    for search in searches:
        assert np.isfinite(search.scores).all()
        assert ("accuracy" in search.statistics(0)) == (model.dataset.task == "classification")
    for preset in presets(model):
        for variant in preset.variants:
            assert model.rebuilt(model.experiment.changed(variant)).architecture


def test_losses_that_are_reduced_differently_are_not_compared(start):
    mean, summed = (start(data=YES_NO, training={"reduction": each}).model for each in ("mean", "sum"))
    assert criterion_for([mean, mean]).name == "cross-entropy"
    assert criterion_for([mean, summed]).name == "error rate"


@given(
    data=st.sampled_from([NUMBERS, SIGNED]),
    reduction=st.sampled_from(["mean", "row_mean", "sum"]),
    decay_biases=st.booleans(),
    learn_biases=st.booleans(),
)
def test_the_critical_rate_is_from_pytorchs_hessian(start, data, reduction, decay_biases, learn_biases):
    training = {"reduction": reduction, "decay_biases": decay_biases, "learn_biases": learn_biases}
    run = start(
        data={**data, "x": (np.array(data["x"]) / 2 + 0.3).tolist(), "standardize": False},
        network=LINEAR,
        training={**training, "weight_decay": 0.7, "batch_size": "full"},
    )
    x, outputs = torch.tensor(run.x_train), run.model.network.loss.outputs

    def objective(flat):
        weights, biases = flat[: 2 * outputs].reshape(2, outputs), flat[2 * outputs :]
        squares = (x @ weights + biases) ** 2  # the targets do not change the curvature
        loss = {"mean": squares.mean(), "row_mean": squares.sum(1).mean(), "sum": squares.sum()}[reduction]
        return loss + 0.35 * ((flat if decay_biases else weights) ** 2).sum()

    hessian = torch.autograd.functional.hessian(objective, torch.tensor(run.parameters)).numpy()
    count = (3 if learn_biases else 2) * outputs
    assert bowl.critical_rate(run.model) == pytest.approx(2 / np.linalg.eigvalsh(hessian[:count, :count])[-1])


@pytest.mark.parametrize(
    ("training", "reason"),
    [
        ({"schedule": "step"}, "a schedule"),
        ({"clip": 1}, "clipping"),
        ({"momentum": 0.5, "nesterov": True}, "momentum"),
    ],
)
def test_a_bowl_says_why_it_has_no_critical_rate(start, training, reason):
    model = start(data=NUMBERS, network=LINEAR, training={**training, "batch_size": "full"}).model
    assert bowl.critical_rate(model) is None
    assert bowl.why_no_critical_rate(model) == reason


def test_a_hinge_loss_is_no_bowl(start):
    assert not bowl.is_bowl(start(**KINDS["hinge"]).model)


@pytest.mark.parametrize("data", [NUMBERS, SIGNED])
def test_a_bowls_bottom_is_where_descent_ends(start, data):
    run = start(data=data, network=LINEAR, training={"learning_rate": 0.2, "batch_size": "full"})
    run.train(500)
    last = len(run.parameters) - 1
    bottom = bowl.bottom(run.model, parameter_plane(run.model, run.values, 1, last))
    assert_allclose(bottom, run.parameters[[1, last]], atol=1e-8)


def test_conditioning_names_a_schedule_and_has_no_strengths_for_an_autoencoder(start):
    data = {"source": "conditioning"}
    assert "a learning-rate schedule" in departures(start(data=data, training={"schedule": "step"}).model)
    rule = {"network": LINEAR, "training": {"batch_size": 1, "shuffle": False}}
    assert has_strengths(start(data=data, **rule).model)
    assert not has_strengths(start(data={**data, "task": "autoencoder"}, **rule).model)
