from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from simulator import Breakpoint, Run
from simulator.model import deciding, defaults, model
from simulator.training.seal import Seal
from tests.kinds_of_experiment import SHAPED_KINDS

EXPERIMENTS = {
    "everything": {
        "data": {"rows": 60, "derived": ["product"]},
        "network": {"hidden": [4, 4], "dropout": 0.2, "batch_norm": True, "residual": True},
        "training": {"optimizer": "adam", "batch_size": 7, "input_noise": 0.1},
        "competitive": {"frequency_sensitive": True},
    },
    "early stopping": {"data": {"rows": 40}, "training": {"early_stopping": True, "patience": 2}},
    "regression": {"data": {"source": "curve", "rows": 30}, "training": {"optimizer": "momentum"}},
    "competitive": {"data": {"source": "blobs", "rows": 12}, "competitive": {"map": "chain"}},
    "no target": {"data": {"x": [[0, 1], [2, 3], [4, 4]]}},
    "trials": {"data": {"source": "conditioning"}, "network": {"hidden": []}},
    "text": {"data": {"text": 'a "cat"\r\n\tsat\x1b é\\ ' * 3, "length": 3}},
    "series": {"data": {"x": np.sin(np.arange(40)).tolist(), "task": "forecast"}},
    "grammar": {"data": {"source": "grammar", "rows": 20, "length": 4}},
    **{name: SHAPED_KINDS[name] for name in ("convolution", "recurrence", "attention")},
}


@pytest.fixture(scope="module")
def reopened(tmp_path_factory):
    def through_a_file(run):
        path = tmp_path_factory.mktemp("runs") / "run.bprun"
        run.save(path)
        return Run.open(path)

    return through_a_file


def assert_same(one, other):
    ours, theirs = one.snapshot(), other.snapshot()
    for name, array in ours.state.arrays.items():
        assert array.tobytes() == theirs.state.arrays[name].tobytes(), name
    assert (one.experiment, one.cursor, one.stop) == (other.experiment, other.cursor, other.stop)
    assert one.model.dataset.sequence == other.model.dataset.sequence
    assert (ours.end, ours.metrics) == (theirs.end, theirs.metrics)
    np.testing.assert_equal(dict(ours.history.metrics), dict(theirs.history.metrics))
    np.testing.assert_equal(ours.history.samples, theirs.history.samples)


@pytest.mark.parametrize("name", EXPERIMENTS)
@settings(max_examples=6)
@given(updates=st.integers(0, 40), neurons=st.integers(0, 12))
def test_a_reopened_run_goes_on_bit_for_bit_from_inside_an_update(start, reopened, name, updates, neurons):
    run = start(**EXPERIMENTS[name])
    run.seek(updates)
    for _ in range(neurons):
        run.step("neuron")
    twin = reopened(run)
    assert_same(run, twin)
    for each in (run, twin):
        each.step("layer")
        each.train(15)
    assert_same(run, twin)


def test_the_timeline_keeps_its_edits_and_its_future(start, reopened):
    run = start(**EXPERIMENTS["everything"])
    run.seek(9)
    run.set_values([0, 3], [0.5, -2])
    run.seek(13)
    run.change({"training.optimizer": "rmsprop", "data.erased": list(range(30))})
    run.seek(50)
    run.seek(20)
    run.change({"data.added": [{"x": [0.1, 0.2], "y": 1}], "data.erased": [1]})
    run.seek(40)
    run.seek(11)
    twin = reopened(run)
    np.testing.assert_equal(twin.previous_history.metrics, run.previous_history.metrics)
    assert [edit.label for edit in twin.snapshot().edits] == [edit.label for edit in run.snapshot().edits]
    for update in (40, 0, 15, 60):
        run.seek(update)
        twin.seek(update)
        assert_same(run, twin)


@given(st.lists(st.tuples(st.lists(st.integers(0, 4), max_size=5), st.lists(st.integers(0, 9))), max_size=5))
def test_every_stage_of_a_drawing_comes_back(start, reopened, stages):
    run = start(data={"rows": 40})
    for points, erased in stages:
        run.train(1)
        run.change({"data.added": [{"x": [x, 0], "y": x % 2} for x in points], "data.erased": erased})
    ours, theirs = (
        [edit.model.experiment for edit in each.snapshot().edits] for each in (run, reopened(run))
    )
    assert ours == theirs


def test_a_run_saved_at_a_breakpoint_goes_past_it_and_stays_sealed(start, reopened):
    run = start()
    run.seal = Seal(run.model, sealed=True, looks=2)
    run.set_breakpoints([Breakpoint("epoch", "above", 5), Breakpoint("epoch", "above", 9)])
    run.train(20)
    twin = reopened(run)
    assert (twin.epoch, twin.stop.kind, twin.looks) == (5, "breakpoint", 2)
    assert "held_out_loss" not in twin.metrics()
    twin.train(20)
    assert twin.epoch == 9


def test_a_diverged_run_reopens_with_its_remedy(start, reopened):
    run = start(training={"learning_rate": 0.3, "weight_decay": 10})
    run.train(500)
    twin = reopened(run)
    twin.recover()
    twin.train(50)
    assert (run.stop.kind, twin.stop) == ("diverged", None)


def test_a_run_needs_its_table_no_longer(start, reopened, tmp_path):
    table = tmp_path / "pets.csv"
    rows = (f"{'NA' if i == 3 else i % 7 / 2},{'ab'[i % 2]},{['cat', 'dog'][i % 3 > 0]}\n" for i in range(40))
    table.write_text("mass,coat,pet\n" + "".join(rows))
    run = start(data={"source": table, "target": "pet"})
    table.unlink()
    twin = reopened(run)
    for each in (run, twin):
        each.change({"network.hidden": [2]})
        each.train(3)
    assert_same(run, twin)
    assert twin.model.dataset.features == run.model.dataset.features


def test_a_release_that_decides_otherwise_honours_the_file(start, tmp_path, monkeypatch):
    run = start(data={"rows": 60})
    run.train(5)
    run.save(tmp_path / "old.bprun")
    run.change({"training.weight_decay": 0.01})
    run.train(5)

    split_rows, fit = deciding.split_rows, model.Preprocessing.fit
    monkeypatch.setattr(defaults, "FULL_BATCH_ROWS", 0)
    monkeypatch.setattr(defaults, "MINI_BATCH", 4)
    monkeypatch.setattr(model.sources, "load", None)
    monkeypatch.setattr(
        deciding, "split_rows", lambda rows, data: split_rows(rows, data.model_copy(update={"seed": 9}))
    )
    monkeypatch.setattr(model.Preprocessing, "fit", lambda *a, **k: replace(fit(*a, **k), mean=np.ones(2)))
    twin = Run.open(tmp_path / "old.bprun")
    twin.change({"training.weight_decay": 0.01})
    twin.train(5)
    assert twin.values.tobytes() == run.values.tobytes()
