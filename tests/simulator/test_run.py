import numpy as np
import pytest

from simulator import Breakpoint, Experiment, Run, StudioError
from simulator.training import timeline

BUSY = Experiment.from_dict(
    {
        "data": {"rows": 60},
        "network": {"hidden": [17, 17], "dropout": 0.1, "batch_norm": True, "residual": True},
        "training": {
            "optimizer": "adam",
            "batch_size": 7,
            "input_noise": 0.05,
            "early_stopping": True,
            "patience": 2,
        },
        "competitive": {"learning_rate": 0.1},
    }
)


def test_the_trace_is_the_update_that_running_applies(start):
    run = Run(BUSY)
    run.seek(5)
    after = run.snapshot().trace.after.values
    run.step("batch")
    assert run.values.tobytes() == after.tobytes()


def test_phases_come_in_order_and_passing_the_last_commits(start):
    run, seen = start(network={}, competitive={}), []
    while run.update == 0:
        run.step("phase")
        seen.append(run.snapshot().place.phase)
    assert seen == ["forward", "loss", "backward", "update", "distances", "winner", "move", "ready"]


def test_back_by_epoch_finds_each_start_across_a_change_of_batch_size(start):
    run = start(data={"rows": 40}, training={"batch_size": 5})
    run.seek(6)
    run.change({"training.batch_size": 2})
    run.seek(24)
    found = []
    for _ in range(5):
        run.step_back("epoch")
        found.append(run.update)
    assert found == [21, 11, 4, 0, 0]


def test_curves_do_not_depend_on_how_the_run_was_cut_up(start):
    whole, pieces = start(training={"batch_size": 16}), start(training={"batch_size": 16})
    whole.seek(900)
    for update in (3, 200, 77, 640, 900):
        pieces.seek(update)
        pieces.snapshot()
    assert whole.history.updates.tolist() == pieces.history.updates.tolist()
    assert whole.history.metrics["train_loss"].tolist() == pieces.history.metrics["train_loss"].tolist()


def test_an_edit_in_the_past_starts_a_new_future_and_undo_brings_back_the_old(start):
    run = start()
    run.train(100)
    old = run.parameters
    run.seek(40)
    run.set_values(0, 3.0)
    assert (run.snapshot().end, run.previous_history.updates[-1], run.history.updates[-1]) == (40, 100, 40)
    run.undo()
    assert (run.update, run.snapshot().end, run.previous_history) == (40, 100, None)
    run.seek(100)
    assert run.parameters.tolist() == old.tolist()
    run.redo()
    assert (run.update, run.parameters[0]) == (40, 3.0)


def test_reset_keeps_the_starting_weights_and_new_weights_keeps_the_rows(start):
    run = start()
    first, rows = run.parameters, run.x_train
    run.train(10)
    run.change({"training.learning_rate": 0.1})
    assert run.update == 10
    run.reset()
    assert (run.update, run.parameters.tolist()) == (0, first.tolist())
    assert run.experiment.training.learning_rate == 0.1
    run.new_weights()
    assert run.parameters.tolist() != first.tolist()
    assert run.x_train.tolist() == rows.tolist()


@pytest.mark.parametrize(
    "changes",
    [
        {"network.hidden": [600]},
        {"network.hidden": [512] * 16, "data.rows": 20_000, "training.batch_size": "full"},
        {"data.source": "nowhere.csv"},
    ],
)
def test_a_refused_change_leaves_the_run_as_it_was(start, changes):
    run = start()
    run.train(5)
    before = run.parameters
    with pytest.raises(StudioError):
        run.change(changes)
    assert (run.update, run.parameters.tolist(), run.snapshot().undo_label) == (5, before.tolist(), "")


def test_a_breakpoint_stops_at_the_first_crossing_at_any_speed(start):
    slow, fast, plain = (start(training={"batch_size": 50}) for _ in range(3))
    while plain.metrics()["train_loss"] > 0.2:
        plain.train(1)
    for run in (slow, fast):
        run.set_breakpoints([Breakpoint("train_loss", "below", 0.2)])
    fast.train(1000)
    while not slow.stop:
        slow.step("layer")
    assert fast.update == slow.update == plain.update
    fast.train(1)
    assert fast.stop is None


def test_held_out_rows_cannot_stop_training(start):
    with pytest.raises(StudioError, match="held-out rows never stop training"):
        start().set_breakpoints([Breakpoint("held_out_loss", "below", 0.2)])


@pytest.mark.parametrize(
    ("sections", "cause"),
    [
        ({"training": {"learning_rate": 0.3, "weight_decay": 10}}, "Weight decay"),
        (
            {"data": {"source": "line"}, "network": {"hidden": []}, "training": {"learning_rate": 1e6}},
            "learning rate",
        ),
        (
            {
                "data": {"source": "diabetes", "standardize": False},
                "network": {"hidden": []},
                "training": {"learning_rate": 0.05},
            },
            "unscaled",
        ),
        ({"competitive": {"learning_rate": 5}}, "learning rate"),
    ],
)
def test_divergence_pauses_on_finite_numbers_names_its_cause_and_can_be_mended(start, sections, cause):
    run = start(**sections)
    run.train(1000)
    snapshot = run.snapshot()
    assert run.stop.kind == "diverged"
    assert cause in run.stop.message
    assert np.isfinite([*run.metrics().values(), *run.values, *snapshot.trace.gradient]).all()
    assert all(np.isfinite(curve).all() for curve in run.history.metrics.values())
    run.recover()
    run.train(200)
    assert run.stop is None


def test_early_stopping_restores_the_weights_of_the_lowest_validation_loss(start):
    sections = {"data": {"rows": 120, "noise": 0.4}, "network": {"hidden": [32, 32]}}
    run = start(**sections, training={"optimizer": "adam", "early_stopping": True, "patience": 20})
    run.train()
    free = start(
        **sections | {"data": sections["data"] | {"validation": 0.2}}, training={"optimizer": "adam"}
    )
    losses = []
    while free.update < run.update:
        free.train(1)
        losses.append(free.metrics()["validation_loss"])
    assert run.stop.kind == "early"
    assert run.update == np.argmin(losses) + 1 + 20
    assert run.metrics()["validation_loss"] == min(losses)


def test_the_best_weights_are_also_restored_when_the_epochs_run_out_first(start):
    training = {"optimizer": "adam", "early_stopping": True, "patience": 1000, "epochs": 120}
    run = start(data={"rows": 120, "noise": 0.4}, network={"hidden": [32, 32]}, training=training)
    run.train()
    assert (run.epoch, run.stop.kind) == (120, "early")
    assert run.metrics()["validation_loss"] == run.history.metrics["validation_loss"].min()


def test_checkpoints_stay_within_their_budget(start, monkeypatch):
    monkeypatch.setattr(timeline, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(timeline, "CHECKPOINT_BYTES", 40_000)
    run = start()
    for _ in range(500):
        run.step()
    kept = run.bookmark().checkpoints
    assert sum(each.state.nbytes for each in kept) <= 40_000
    assert np.diff([each.state.update for each in kept]).max() < 60


def test_a_chosen_rule_survives_a_change_of_data_where_it_can(start):
    run = start(data={"source": "and"}, network={"hidden": []}, training={"loss": "perceptron"})
    run.change({"data.source": "xor"})
    assert run.model.settings.network.output == "step"
    run.change({"data.source": "line"})
    assert run.model.settings.training.loss == "squared_error"


def test_more_epochs_let_training_go_on_after_the_best_weights_were_restored(start):
    run = start(
        data={"rows": 40, "noise": 0.6},
        training={"early_stopping": True, "epochs": 30, "optimizer": "adam", "learning_rate": 0.1},
    )
    run.train()
    assert "ran out" in run.stop.message
    run.change({"training.epochs": 40})
    run.train()
    assert run.epoch == 40
