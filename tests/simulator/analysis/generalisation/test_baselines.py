import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn.metrics import log_loss, r2_score
from sklearn.neural_network import MLPClassifier

from simulator import StudioError
from simulator.analysis.generalisation.baselines import accuracy_range, baselines
from simulator.base.errors import Cancelled


def test_the_mlp_is_scikit_learns_own_and_a_line_is_as_good_on_breast_cancer(start):
    model = start(data={"source": "breast_cancer"}, network={"hidden": [8], "activation": "relu"}).model
    constant, linear, mlp, boosting = baselines(model)
    held_out = model.parts["held_out"]
    theirs = MLPClassifier((8,), max_iter=1000, random_state=0).fit(model.train.x, model.train.y)
    assert mlp.detail == f"(8) ReLU, {theirs.n_iter_} epochs"
    assert mlp.metrics["held_out_accuracy"] == theirs.score(held_out.x, held_out.y)
    assert mlp.metrics["held_out_loss"] == pytest.approx(
        log_loss(held_out.y, theirs.predict_proba(held_out.x))
    )
    assert constant.metrics["held_out_accuracy"] == held_out.y.mean()
    assert min(each.metrics["held_out_accuracy"] for each in (linear, boosting)) > 0.92


def test_a_number_is_scored_in_its_own_units(start):
    model = start(data={"source": "line", "rows": 40}, network={"hidden": [2]}).model
    linear = list(baselines(model))[1]
    x, y, held_out = model.dataset.x[:, 0], model.dataset.y, model.parts["held_out"].rows
    guess = np.polyval(np.polyfit(x[model.train.rows], y[model.train.rows], 1), x[held_out])
    assert linear.metrics["held_out_rmse"] == pytest.approx(np.sqrt(np.mean((guess - y[held_out]) ** 2)))
    assert linear.metrics["held_out_r2"] == pytest.approx(r2_score(y[held_out], guess))


def test_the_mlp_can_be_cancelled_between_its_epochs(start):
    def cancel_inside_the_mlp(share):
        if 0.5 < share < 0.75:
            raise Cancelled

    with pytest.raises(Cancelled):
        list(baselines(start().model, cancel_inside_the_mlp))


def test_one_class_is_refused(start):
    with pytest.raises(StudioError, match="more than one class"):
        next(baselines(start(data={"source": "xor", "erased": [1, 2]}).model))


@pytest.mark.parametrize(("right", "rows"), [(0, 5), (140, 142), (50, 100), (7, 7)])
def test_the_range_of_an_accuracy_is_wilsons(right, rows):
    expected = binomtest(right, rows).proportion_ci(method="wilson")
    assert accuracy_range(right / rows, rows) == pytest.approx(tuple(expected), abs=1e-6)
