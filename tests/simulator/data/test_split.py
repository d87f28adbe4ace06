import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.metrics import confusion_matrix, r2_score, root_mean_squared_error
from sklearn.preprocessing import StandardScaler

from simulator.model import evaluation
from simulator.settings.sources import BUILT_IN


@given(
    rows=st.integers(40, 300), classes=st.integers(2, 10), share=st.floats(0.1, 0.7), seed=st.integers(0, 99)
)
def test_a_split_is_a_stratified_partition(start, rows, classes, share, seed):
    data = {"source": "blobs", "rows": rows, "classes": classes, "held_out": share, "validation": 0.1}
    model = start(seed=seed, data=data).model
    assert sorted(np.concatenate([part.rows for part in model.parts.values()])) == list(range(rows))
    held_out = np.bincount(model.parts["held_out"].y.astype(int), minlength=classes)
    assert held_out.sum() == round(share * rows)
    assert np.abs(held_out - share * np.bincount(model.dataset.y.astype(int))).max() <= 1.5


def test_the_split_is_shuffled_by_the_seed(start):
    first, again, other = (
        start(seed=seed, data={"source": "iris"}).model.train.rows.tolist() for seed in (0, 0, 1)
    )
    assert first == again != other


def test_scaling_is_fitted_on_the_training_rows_alone(start):
    model = start(data={"source": "wine", "validation": 0.3}).model
    scaler = StandardScaler().fit(model.dataset.x[model.train.rows])
    for part in model.parts.values():
        assert_allclose(part.x, scaler.transform(model.dataset.x[part.rows]), atol=1e-12)


def test_derived_inputs_come_from_the_inputs_that_the_network_sees(start):
    run = start(data={"derived": ["sines", "squares", "product"]})
    a, b, *derived = run.x_train.T
    assert_allclose(derived, [a * a, b * b, a * b, np.sin(a), np.sin(b)])
    assert run.model.network.input_names[2:5] == ("x₁²", "x₂²", "x₁·x₂")


def test_metrics_agree_with_scikit_learn_in_the_targets_own_units(start):
    run = start(data={"source": "diabetes"})
    run.train(50)
    model, part = run.model, run.model.parts["held_out"]
    predicted = model.preprocessing.targets_in_data_units(evaluation.predict(model, run.values, part.x)[:, 0])
    assert run.metrics()["held_out_r2"] == pytest.approx(r2_score(model.dataset.y[part.rows], predicted))
    assert run.metrics()["held_out_rmse"] == pytest.approx(
        root_mean_squared_error(model.dataset.y[part.rows], predicted)
    )


def test_the_confusion_matrix_has_true_classes_as_rows(start):
    run = start(data={"source": "digits"})
    run.train(5)
    predicted = evaluation.predict(run.model, run.values, run.x_train).argmax(axis=1)
    counts = evaluation.confusion(run.model, run.values, run.model.train)
    assert counts.tolist() == confusion_matrix(run.y_train, predicted).tolist()
    assert run.metrics()["train_accuracy"] == pytest.approx(counts.trace() / counts.sum())


def test_tied_step_outputs_count_the_same_in_the_matrix_and_the_accuracy(start):
    run = start(data={"source": "blobs", "noise": 1}, network={"hidden": []}, training={"loss": "perceptron"})
    run.train(5)
    assert (evaluation.predict(run.model, run.values, run.x_train).sum(axis=1) != 1).any()
    counts = evaluation.confusion(run.model, run.values, run.model.train)
    assert run.metrics()["train_accuracy"] == pytest.approx(counts.trace() / counts.sum())


@pytest.mark.parametrize("source", sorted(set(BUILT_IN) - {"points", "text", "conditioning"}))
def test_every_source_learns_with_the_defaults(start, source):
    run = start(data={"source": source})
    first = run.metrics()["train_loss"]
    run.train(300 if run.model.network.is_flat else 2)
    assert run.stop is None
    assert run.metrics()["train_loss"] < first
