import pytest

from simulator import Run

CONTRARY = [{"x": [x / 10, 1.0], "y": 1, "validation": True} for x in range(-5, 6)]


@pytest.fixture
def run(start):
    run = start(training={"optimizer": "adam", "early_stopping": True, "patience": 30, "epochs": 5000})
    run.train(60)
    assert run.stop is None
    return run


def test_drawn_validation_rows_start_a_new_record(run):
    run.change({"data.added": CONTRARY})
    run.train()
    assert f"validation loss {run.metrics()['validation_loss']:.4g}" in run.stop.message
    assert run.snapshot().state.best.epoch > 60


def test_a_drawn_training_point_leaves_the_record(run):
    best = run.snapshot().state.best
    run.change({"data.added": [{"x": [0, 0], "y": 1}]})
    assert run.snapshot().state.best is best


def test_a_weight_that_was_set_and_frozen_is_not_overwritten(run):
    run.change({"network.frozen": [0], "training.learning_rate": 0})
    run.set_values(0, 25.0)
    run.train()
    assert (run.stop.kind, run.values[0]) == ("early", 25.0)


def test_the_curve_ends_at_the_restored_weights(run):
    run.train()
    last = list(run.history)[-1]
    assert (last["update"], last["validation_loss"]) == (run.update, run.metrics()["validation_loss"])


def test_a_saved_run_replays_its_new_record(run, tmp_path):
    run.change({"data.added": CONTRARY})
    run.train()
    run.save(tmp_path / "drawn.bprun")
    opened = Run.open(tmp_path / "drawn.bprun")
    opened = Run(opened.bookmark().without_checkpoints())
    opened.seek(0)
    opened.seek(run.update)
    assert opened.values.tolist() == run.values.tolist()
