import pytest

from simulator import Experiment, Run
from simulator.analysis.rivals.race import Race


@pytest.fixture
def typed(start):
    """A run with its first weight and its first competitive unit's first weight typed in."""
    run = start(network={"hidden": [3]}, competitive={"units": 2})
    run.set_values([0, run.model.unit_slice.start], [0.15, 0.7])
    return run


def both(run):
    return run.values[0], run.values[run.model.unit_slice.start]


def test_reset_returns_to_weights_typed_before_the_first_update_and_not_to_later_ones(typed):
    first = typed.values
    typed.train(5)
    typed.set_values(1, 9.0)
    typed.reset()
    assert typed.values.tolist() == first.tolist()
    typed.train(5)
    typed.reset()
    assert typed.values.tolist() == first.tolist()


@pytest.mark.parametrize(
    "changes",
    [
        {"network.output": "linear"},
        {"network.activation": "relu"},
        {"training.loss": "half_squared_error"},
        {"data.source": "xor"},
        {"seed": 8},
        {"network.residual": True},
    ],
)
def test_a_change_that_keeps_the_shapes_keeps_them(typed, changes):
    typed.train(3)
    assert typed.change(changes) == ""
    assert (typed.update, *both(typed)) == (0, 0.15, 0.7)


def test_another_shape_drops_only_its_own_and_says_so(typed):
    assert "do not carry over" in typed.change({"network.hidden": [6]})
    assert both(typed)[0] != 0.15 and both(typed)[1] == 0.7
    typed.undo()
    assert both(typed) == (0.15, 0.7)


def test_asking_for_other_weights_replaces_them(typed):
    typed.change({"network.init": "zeros"})
    assert both(typed) == (0, 0.7)
    typed.new_weights()
    assert both(typed)[1] != 0.7


def test_an_undone_weight_is_no_longer_a_starting_one(typed):
    typed.undo()
    drawn = typed.values
    typed.train(2)
    typed.reset()
    assert typed.values.tolist() == drawn.tolist()


def test_they_are_still_the_start_after_saving_and_opening(typed, tmp_path):
    typed.train(3)
    typed.save(tmp_path / "typed.bprun")
    opened = Run.open(tmp_path / "typed.bprun")
    opened.change({"network.activation": "relu"})
    assert both(opened) == (0.15, 0.7)


def test_the_experiment_can_be_written_with_them(typed):
    experiment, whole = typed.experiment_with_start()
    assert whole
    assert Run(Experiment.from_dict(experiment.to_dict())).values.tolist() == typed.values.tolist()


def test_rivals_start_from_them_and_follow_a_new_one(typed):
    race = Race([{"training.learning_rate": 0.1}])
    assert both(race.follow(typed.snapshot())[0].snapshot) == (0.15, 0.7)
    typed.set_values(0, 0.25)
    assert both(race.follow(typed.snapshot())[0].snapshot) == (0.25, 0.7)
