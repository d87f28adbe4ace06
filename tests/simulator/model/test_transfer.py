import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from simulator import Run, StudioError, cross_validate
from simulator.training.stopping import Breakpoint

CIRCLES = {"data.source": "circles"}


@pytest.fixture
def trained(start):
    """Trains on some data for ten epochs, with the weights to be kept."""

    def train(training=(), **data):
        training = {"epochs": 10, "optimizer": "adam", "learning_rate": 0.05, **dict(training)}
        run = start(data={"keep_weights": True, **data}, training=training)
        run.train()
        return run

    return train


def test_training_goes_on_as_pytorch_does_with_a_new_optimizer_and_the_first_scaling(trained):
    run = trained()
    moons = run.model.dataset.x[run.model.train.rows]
    network = run.to_torch()
    assert "earlier means and deviations" in run.change(CIRCLES)
    run.train()

    def loss(x, y):
        logits = network(torch.tensor((x - moons.mean(0)) / moons.std(0)))[:, 0]
        return torch.nn.functional.binary_cross_entropy_with_logits(logits, torch.tensor(y))

    optimizer = torch.optim.Adam(network.parameters(), lr=0.05)
    circles = run.model.dataset.x[run.model.train.rows], run.model.train.y
    for _ in range(10):
        optimizer.zero_grad()
        loss(*circles).backward()
        optimizer.step()
    assert run.epoch == 20
    assert run.metrics()["train_loss"] == pytest.approx(loss(*circles).item(), abs=1e-9)
    forgotten = loss(moons, run.model.previous.train.y).item()
    assert run.metrics()["earlier_1_loss"] == pytest.approx(forgotten, abs=1e-9)
    assert run.history.metrics["earlier_1_loss"][-1] == pytest.approx(forgotten, abs=1e-9)


def test_the_earlier_curve_begins_where_the_training_curve_stood(trained):
    run = trained()
    before = run.metrics()
    run.change(CIRCLES)
    epochs, accuracies = run.snapshot().curve("earlier_1_accuracy")
    assert (epochs.tolist(), accuracies.tolist()) == ([10], [before["train_accuracy"]])


def test_it_is_off_by_default_and_for_other_changes(start, trained):
    run = start()
    run.train(2)
    assert (run.change(CIRCLES), run.update) == ("", 0)
    run = trained()
    assert (run.change({"seed": 4}), run.update) == ("", 0)


def test_rewinding_undoing_and_reopening_bring_each_data_set_back(trained, tmp_path):
    run = trained({"batch_size": 64})
    run.seek(38)  # inside an epoch
    run.change(CIRCLES)
    assert run.snapshot().epochs == 10
    run.train(3)
    run.change({"training.learning_rate": 0.01, "data.added": [{"x": [0, 0], "y": 1}]})
    run.train(1)
    run.change({"data.source": "xor"})
    run.train(2)
    end, values, metrics = run.update, run.values, run.metrics()
    assert {"earlier_1_loss", "earlier_2_loss"} < metrics.keys()
    run.save(tmp_path / "run.bprun")
    for each in (run, Run(Run.open(tmp_path / "run.bprun").bookmark().without_checkpoints())):
        each.seek(5)
        assert (each.experiment.data.source, "earlier_1_loss" in each.metrics()) == ("moons", False)
        each.seek(end)
        assert (each.values.tolist(), each.metrics()) == (values.tolist(), metrics)
    for _ in range(3):
        run.undo()
    assert (run.experiment.data.source, run.update, run.snapshot().end) == ("moons", 38, 40)


def test_tables_are_saved_with_their_own_paths_and_never_overwritten(trained, tmp_path):
    for name, shift in (("a.csv", 0), ("b.csv", 0.5)):
        rows = (f"{i * 7 % 30 + shift},{'uv'[i % 3 % 2]},{'pq'[i % 2]}" for i in range(30))
        (tmp_path / name).write_text("\n".join(["size,sort,class", *rows]))
    run = trained(source=str(tmp_path / "a.csv"))
    assert "are kept" in run.change({"data.source": str(tmp_path / "b.csv")})
    with pytest.raises(StudioError, match="overwritten"):
        run.save(tmp_path / "a.csv")
    run.save(tmp_path / "run.bprun")
    opened = Run.open(tmp_path / "run.bprun")
    opened.seek(0)
    assert opened.experiment.data.source == str(tmp_path / "a.csv")

    (tmp_path / "c.csv").write_text(
        "\n".join(["size,sort,class", *(tmp_path / "a.csv").read_text().split()[:0:-1]])
    )
    assert "trained on rows of a.csv" in run.change({"data.source": str(tmp_path / "c.csv")})


@pytest.mark.parametrize(
    ("source", "steps", "reason"),
    [
        ("moons", [{"data.source": "iris"}], "for 2 inputs and 1 output, and this data has 4 inputs"),
        ("moons", [{"data.source": "surface"}], "trained for classification"),
        ("moons", [{"data.standardize": False}], "scaled in another way"),
        ("iris", [{"data.seed": 1}], "trained on rows of Iris"),
        ("iris", [{"data.validation": 0.2}], "trained on rows of Iris"),
        ("moons", [{"data.held_out": 0.6}], "trained on rows of Two moons"),
        ("moons", [{"data.noise": 0.21, "data.held_out": 0.6}], "trained on rows of Two moons"),
        ("moons", [CIRCLES, {"data.source": "moons", "data.held_out": 0.6}], "rows of Two moons"),
    ],
)
def test_the_run_starts_again_with_the_reason_where_the_weights_cannot_go_on(trained, source, steps, reason):
    run = trained(source=source)
    for changes in steps:
        run.train(1)
        remark = run.change(changes)
    assert reason in remark
    assert (run.update, run.values.tolist()) == (0, Run(run.experiment).values.tolist())


@pytest.mark.parametrize("changes", [{"data.noise": 0.4}, {"data.seed": 9}, {"data.held_out": 0.3}])
def test_rows_that_stay_unseen_may_be_held_out(trained, changes):
    run = trained()
    assert "are kept" in run.change(changes)
    assert run.update == 10


def test_data_that_was_never_trained_on_is_not_measured(trained):
    run = trained()
    for source in ("circles", "spirals", "quadrants"):
        run.change({"data.source": source})
    assert [each.experiment.data.source for each in run.model.earlier] == ["moons"]


def test_one_seal_covers_the_whole_timeline(trained):
    run = trained()
    run.change(CIRCLES)
    run.train(2)
    run.seek(3)
    run.seal.close()
    run.change({"training.learning_rate": 0.01})
    run.change({"data.source": "spirals"})
    assert run.sealed and not any("held_out" in name for name in (*run.metrics(), *run.history.metrics))
    run.seek(1)
    run.change({"network.activation": "relu"})
    assert run.sealed


def test_early_stopping_and_the_turning_point_forget_the_earlier_data(trained):
    run = trained({"early_stopping": True, "epochs": 40})
    run.change({"data.source": "spirals"})
    assert run.snapshot().turning_point is None
    run.train()
    assert run.stop.kind == "early" and 40 < run.snapshot().state.best.epoch <= run.epoch == 80


def test_a_breakpoint_fires_again_on_the_new_data(trained):
    run = trained()
    run.set_breakpoints([Breakpoint("train_accuracy", "above", 0.8)])
    for changes in ({}, CIRCLES):
        run.change(changes)
        run.train(500)
        assert run.stop.kind == "breakpoint"


def test_an_automatic_schedule_goes_on_and_a_spent_one_is_named(trained):
    run = trained({"schedule": "linear"})
    run.change(CIRCLES)
    assert run.snapshot().trace.rate == pytest.approx(0.025)
    assert "learning rate to 0" in trained({"schedule": "linear", "schedule_epochs": 10}).change(CIRCLES)


def test_reset_and_cross_validation_use_the_present_data_alone(trained):
    run = trained()
    run.change(CIRCLES)
    fresh = Run(run.experiment)
    scores = [list(cross_validate(each.model, {"training.epochs": [3]}, folds=2)) for each in (run, fresh)]
    assert scores[0][0]["mean"] == scores[1][0]["mean"]
    run.reset()
    assert run.metrics() == fresh.metrics()


def test_a_unit_added_after_a_change_of_data_keeps_the_scaling_and_the_earlier_rows(trained, tmp_path):
    run = trained()
    run.change(CIRCLES)
    run.train(2)
    rows = run.x_train
    run.add_unit(0)
    run.train(2)
    run.save(tmp_path / "run.bprun")
    run = Run.open(tmp_path / "run.bprun")
    run.reset()
    assert np.array_equal(run.x_train, rows) and "earlier_1_loss" in run.metrics()
    assert "rows of Two moons" in run.change({"data.source": "moons", "data.held_out": 0.7})


@given(
    st.lists(
        st.tuples(
            st.integers(0, 9),
            st.sampled_from(
                [
                    CIRCLES,
                    {"data.source": "xor"},
                    {"data.source": "spirals", "data.rows": 30},
                    {"data.noise": 0.1},
                    {"data.held_out": 0.2},
                    {"training.batch_size": 5},
                    {"data.erased": [1]},
                    {"network.hidden": [4]},
                ]
            ),
        ),
        max_size=6,
    )
)
def test_any_series_of_changes_is_saved_and_replayed_exactly(start, tmp_path_factory, steps):
    training = {"optimizer": "adam", "batch_size": 7}
    run = start(
        data={"rows": 40, "keep_weights": True}, network={"hidden": [3]}, training=training, competitive={}
    )
    for updates, changes in steps:
        run.seek(run.update + updates)
        run.change(changes)
    run.train(1)
    path = tmp_path_factory.mktemp("transfer") / "run.bprun"
    run.save(path)
    Run.open(path).save(path)
    replayed = Run(Run.open(path).bookmark().without_checkpoints())
    replayed.seek(0)
    replayed.seek(run.update)
    assert (replayed.values.tolist(), replayed.epoch) == (run.values.tolist(), run.epoch)
    assert replayed.metrics() == run.metrics()
