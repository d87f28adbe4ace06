import numpy as np
import pandas as pd
import pytest

from simulator import Run
from simulator.training import undo


def test_a_run_of_undos_keeps_the_whole_weight_path(start):
    run = start()
    run.train(200)
    path = run.snapshot().path(slice(None))
    run.change({"training.learning_rate": 0.1})
    run.change({"training.weight_decay": 0.01})
    run.undo()
    run.undo()
    assert len(path.updates) > 100
    assert np.array_equal(run.snapshot().path(slice(None)).values, path.values)


def test_every_edit_of_a_wide_network_can_be_undone(start):
    run = start(data={"source": "xor"}, network={"hidden": [512, 512]})
    run.step()
    before = run.parameters
    for index in range(40):
        run.set_values(index, 1.0)
    for _ in range(40):
        run.undo()
    assert np.array_equal(run.parameters, before)


def test_past_its_memory_budget_undo_keeps_the_newest(start, monkeypatch):
    monkeypatch.setattr(undo, "UNDO_BYTES", 1)
    run = start()
    for index in range(15):
        run.step()
        run.set_values(index, 1.0)
    while run.snapshot().undo_label:
        run.undo()
    assert run.update == 15 - undo.LEAST_UNDOS + 1


def test_an_edit_that_changes_nothing_is_no_edit(start):
    run = start()
    run.train(50)
    run.seek(10)
    run.set_values(0, run.values[0])
    run.change({"network.init": "xavier"})
    snapshot = run.snapshot()
    assert (snapshot.end, snapshot.edits, snapshot.undo_label, snapshot.previous_history) == (
        50,
        (),
        "",
        None,
    )


def test_a_drag_that_begins_without_moving_is_still_an_undo_of_its_own(start):
    run = start()
    run.set_values(0, 1.0)
    drawn = run.values[1]
    run.set_values(1, drawn)
    run.set_values(1, 2.0, merge=True)
    run.set_values(1, 3.0, merge=True)
    run.undo()
    assert run.values[:2].tolist() == [1.0, drawn]


def test_a_held_out_curve_lasts_exactly_while_there_are_held_out_points(start):
    run = start(data={"source": "xor"})
    run.train(10)
    run.change({"data.added": [{"x": [0.5, 0.4], "y": 1, "held_out": True}]})
    run.train(10)
    run.change({"data.added": []})
    run.train(10)
    assert run.snapshot().curve("held_out_loss")[0].tolist() == list(range(10, 20))
    frame = pd.DataFrame(run.history)
    assert frame["update"].tolist() == list(range(31))
    assert frame["held_out_loss"].notna().sum() == 10


@pytest.mark.parametrize("key", ["training.learning_rate", "training.optimizer", "network.hidden"])
def test_choosing_the_value_that_auto_has_keeps_a_rewound_future(start, tmp_path, key):
    run = start()
    run.train(20)
    run.change({"training.weight_decay": 0.01})
    run.train(20)
    trained = run.values
    run.seek(10)
    decided = run.model.settings.value(key)
    run.change({key: decided})
    run.save(tmp_path / "a.bprun")
    for each in (run.copy(), Run.open(tmp_path / "a.bprun")):
        assert each.experiment.value(key) == decided
        assert each.snapshot().end == 40 and len(each.snapshot().edits) == 1
        each.seek(40)
        assert np.array_equal(each.values, trained)
    run.undo()
    assert run.experiment.value(key) == "auto" and run.snapshot().end == 40


@pytest.mark.parametrize("changes", [{"data.keep_weights": True}, {"cross_validation.folds": 3}])
def test_a_setting_that_no_update_reads_keeps_a_rewound_future(start, tmp_path, changes):
    run = start()
    run.train(20)
    trained = run.values
    run.seek(10)
    run.change(changes)
    run.save(tmp_path / "a.bprun")
    opened = Run.open(tmp_path / "a.bprun")
    assert opened.snapshot().end == 20 and not opened.snapshot().edits
    opened.seek(20)
    assert np.array_equal(opened.values, trained)
    assert all(opened.experiment.value(key) == value for key, value in changes.items())


def test_giving_auto_its_own_value_keeps_a_change_of_data_that_lies_ahead(start, tmp_path):
    run = start(data={"keep_weights": True})
    run.train(10)
    run.change({"data.source": "circles"})
    run.train(10)
    trained = run.values
    for update in (5, 15):
        run.seek(update)
        run.change({"training.learning_rate": run.model.settings.training.learning_rate})
    run.save(tmp_path / "a.bprun")
    opened = Run.open(tmp_path / "a.bprun")
    opened.seek(0)
    opened.seek(20)
    assert np.array_equal(opened.values, trained) and opened.experiment.data.source == "circles"
