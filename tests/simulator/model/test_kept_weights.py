import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from simulator import Experiment, Run, StudioError, cross_validate
from simulator.analysis.exercise import blank_exercise, is_exercise
from simulator.analysis.rivals.race import Race
from simulator.model.evaluation import predict
from simulator.storage.experiment_file import save_experiment

EXERCISE = {"x": [[1, 1, 2], [3, 3, 5]], "y": [[0.1, 0.9], [0.4, 0.2]]}


def block(run, layer, name="weights"):
    return run.model.network.layers[layer].blocks[name].of(run.values)


def outputs(run):
    return predict(run.model, run.values, run.x_train)


def by_name(run):
    values = run.parameters
    return {run.model.value_name(index): value for index, value in enumerate(values)}


@pytest.fixture
def trained(start):
    run = start(data={"rows": 40}, network={"hidden": [5, 3], "batch_norm": True})
    run.train(5)
    return run


def test_one_more_unit_keeps_every_other_number(trained):
    before, means = by_name(trained), block(trained, 0, "running_mean")
    assert "kept as trained" in trained.change({"network.hidden": [6, 3]})
    assert before.items() < by_name(trained).items()
    assert block(trained, 0, "running_mean").tolist() == [*means, 0]
    assert block(trained, 0, "scale")[5] == 1
    assert block(trained, 0)[:, 5].all() and block(trained, 1)[5].all()


@given(st.lists(st.integers(2, 5), min_size=1, max_size=3), st.booleans(), st.data())
def test_removing_a_unit_gives_the_outputs_of_silencing_it(start, hidden, batch_norm, draw):
    run = start(data={"rows": 20}, network={"hidden": hidden, "batch_norm": batch_norm})
    run.train(3)
    layer = draw.draw(st.integers(0, len(hidden) - 1))
    unit = draw.draw(st.integers(0, hidden[layer] - 1))
    silenced = run.copy()
    silenced.change({"network.silenced": [[layer, unit]]})
    run.remove_unit(layer, unit)
    assert outputs(run) == pytest.approx(outputs(silenced), abs=1e-12)


def test_any_kind_of_layer_keeps_its_blocks(start, tied):
    run = start(data={"rows": 20}, network=tied)
    run.train(3)
    square, inputs = block(run, 1, "tied weights"), block(run, 1, "input weights")
    run.remove_unit(1, 1)
    run.remove_unit(0, 0)
    assert block(run, 1, "tied weights").tolist() == square[::2, ::2].tolist()
    assert block(run, 1, "input weights").tolist() == inputs[1:, ::2].tolist()


def test_marks_follow_their_weights(start):
    run = start(network={"hidden": [3], "frozen": [0, 5], "silenced": [[0, 0], [0, 2]]})
    assert run.remove_unit(0, 0) == ""
    assert (run.experiment.network.frozen, run.experiment.network.silenced) == ((3,), ((0, 1),))


def test_a_unit_that_replaces_another_is_no_twin(start):
    run = start(network={"hidden": [3]})
    for _ in range(3):
        run.remove_unit(0, 0)
        run.add_unit(0)
        assert len(np.unique(block(run, 0))) == 6


@pytest.mark.parametrize(
    ("changes", "keep"),
    [
        ({"network.hidden": [64, 64]}, None),
        ({"network.hidden": [6, 4]}, None),
        ({"network.hidden": [5]}, None),
        ({"network.hidden": [6, 3], "seed": 2}, None),
        ({"network.hidden": [6, 3]}, False),
    ],
)
def test_any_other_change_draws_a_new_network(trained, changes, keep):
    trained.change(changes, keep_weights=keep)
    assert trained.values.tolist() == Run(trained.experiment).values.tolist()


def test_any_widths_keep_what_fits_when_asked(trained):
    before = by_name(trained)
    trained.change({"network.hidden": [9, 7]}, keep_weights=True)
    assert before.items() < by_name(trained).items()


def test_kept_weights_survive_reset_live_changes_saving_and_undo(trained, tmp_path):
    before = trained.values
    trained.add_unit(1)
    kept = trained.values
    trained.train(3)
    trained.change({"training.learning_rate": 0.01})
    trained.save(tmp_path / "kept.bprun")
    for run in (trained, Run.open(tmp_path / "kept.bprun")):
        run.reset()
        assert run.values.tolist() == kept.tolist()
    for _ in range(3):
        trained.undo()
    assert (trained.update, trained.values.tolist()) == (5, before.tolist())


def test_nothing_that_is_scored_on_other_rows_starts_from_trained_weights(trained, tmp_path):
    trained.add_unit(0)
    trained.save(tmp_path / "kept.bprun")
    run = Run.open(tmp_path / "kept.bprun")
    learnt = block(run, 0)[:, :5]
    rival = Race([{"data.validation": 0.3}]).follow(run.snapshot())[0].snapshot
    fit = cross_validate(run.model, {"training.epochs": [0]}, folds=2).train_chosen()
    written = Run(run.experiment_with_start()[0])
    assert "without the trained weights" in run.change({"data.seed": 5})
    for other in (rival, fit, written, run):
        assert not np.isin(learnt, other.values).any()


def test_an_exercise_keeps_its_given_weights_as_its_columns_come_and_go(start):
    weights = [{"weights": [[1, 2], [3, 4], [5, 6]], "biases": [7, 8]}]
    run = start(data=EXERCISE, network={"hidden": [], "start": weights, "frozen": [5]})
    assert run.remove_unit(-1, 0) == ""
    assert (run.parameters.tolist(), run.experiment.data.x) == ([3, 4, 5, 6, 7, 8], ((1, 2), (3, 5)))
    run.change({"data.y": [0.9, 0.2]})
    assert (run.parameters.tolist(), run.experiment.network.frozen) == ([4, 6, 8], (1,))
    run.add_unit(0)
    run.change({"data.x": [[1, 2, 9], [3, 5, 9]]})
    run.change({"seed": 3})
    assert block(run, 0)[:2, 0].tolist() == [4, 6]


@pytest.mark.parametrize("layer", [-1, 0, 1])
def test_an_exercise_stays_one_that_can_be_saved_as_a_unit_comes_and_goes(layer, tmp_path):
    run = Run(blank_exercise())
    before = run.values
    assert run.add_unit(layer) == ""
    save_experiment(run.experiment_with_start()[0], tmp_path / "exercise.toml")
    opened = Run(Experiment.open(tmp_path / "exercise.toml"))
    assert is_exercise(opened.model) and opened.values.tolist() == run.values.tolist()
    assert (run.remove_unit(layer), run.values.tolist()) == ("", before.tolist())


def test_a_layer_comes_and_goes_with_the_weights_that_fit(start):
    run = start(network={"hidden": [4, 3], "activation": ["relu", "tanh"], "silenced": [[1, 2]]})
    run.train(2)
    before = run.values
    run.add_layer(1)
    assert (run.experiment.network.hidden, run.experiment.network.silenced) == ((4, 4, 3), ((2, 2),))
    run.remove_layer(1)
    assert run.values.tolist() == before.tolist()
    first, last = block(run, 0), block(run, 2)
    run.remove_layer(1)
    assert block(run, 0).tolist() == first.tolist() and not np.isin(last, run.values).any()


@pytest.mark.parametrize(
    ("method", "arguments", "reason"),
    [
        ("add_unit", (-1,), "Only typed rows"),
        ("add_unit", (4,), "no layer 4"),
        ("remove_unit", (0, 3), "no unit 3"),
        ("remove_unit", (1,), "only unit"),
        ("add_layer", (3,), "from 0 to 2"),
        ("remove_layer", (2,), "no hidden layer 2"),
    ],
)
def test_what_cannot_be_resized_is_refused(start, method, arguments, reason):
    run = start(network={"hidden": [3, 1]})
    with pytest.raises(StudioError, match=reason):
        getattr(run, method)(*arguments)
    assert run.snapshot().undo_label == ""
