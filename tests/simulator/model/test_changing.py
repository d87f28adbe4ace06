from itertools import permutations

import pytest

from simulator import StudioError
from simulator.model.changing import Conflict

SHARES = {"x": [0, 1, 2], "y": [0.1, 0.5, 0.7]}
TEXTBOOK = {"network.output": "sigmoid", "training.loss": "half_squared_error"}


def objective(run):
    return run.model.settings.network.output, run.model.settings.training.loss


@pytest.mark.parametrize("order", list(permutations(TEXTBOOK)))
@pytest.mark.parametrize("data", [SHARES, {"source": "xor"}, {"source": "iris"}])
def test_the_textbook_pair_can_be_chosen_one_at_a_time(start, order, data):
    run = start(data=data)
    for key in order:
        run.change({key: TEXTBOOK[key]})
    assert objective(run) == ("sigmoid", "half_squared_error")


def test_a_positive_class_is_refused_for_several_typed_targets(start):
    with pytest.raises(StudioError, match="this data has several"):
        start(data={"x": [0, 1], "y": [[0, 1], [1, 0]], "positive": "0"})


def test_a_variant_keeps_the_chosen_output_too(start):
    experiment = start(data=SHARES, network={"output": "sigmoid"}).experiment
    assert experiment.changed({"training.loss": "half_squared_error"}).network.output == "sigmoid"


def test_a_pair_that_cannot_go_together_is_refused_with_the_reason_and_a_way_out(start):
    run = start(network={"output": "step"}, training={"loss": "perceptron"})
    with pytest.raises(Conflict, match="learns from a yes or a no") as refusal:
        run.change({"network.output": "sigmoid"})
    assert objective(run) == ("step", "perceptron")
    run.change(refusal.value.remedy)
    assert objective(run) == ("sigmoid", "cross_entropy")


def test_choices_survive_a_change_of_data_where_they_fit(start):
    weights = [{"weights": [[1], [2], [3]], "biases": [4]}]
    run = start(
        data={"source": "and", "derived": ["product"]},
        network={"hidden": [], "start": weights, "frozen": [1]},
        training={"loss": "perceptron"},
    )
    assert run.change({"data.source": "xor"}) == ""
    assert (run.parameters.tolist(), run.experiment.network.frozen) == ([1, 2, 3, 4], (1,))
    assert objective(run) == ("step", "perceptron")


def test_a_choice_that_no_longer_fits_is_named(start):
    run = start(data={"source": "and"}, network={"frozen": [1]}, training={"loss": "perceptron"})
    remark = run.change({"data.source": "line"})
    assert "Loss could not be kept. It was chosen for classification" in remark
    assert "Frozen could not be kept" in remark
    assert objective(run) == ("linear", "squared_error")


@pytest.mark.parametrize(
    "data", [{"source": "conditioning"}, {"x": [[0, 1]], "y": [0.5]}, {"train_rows": 1, "source": "line"}]
)
def test_batch_norm_is_refused_when_the_automatic_batch_has_one_row(start, data):
    with pytest.raises(StudioError, match="no spread"):
        start(data=data, network={"batch_norm": True, "hidden": [3]})
