"""Files that a release has written. Never change or remake them: add samples of a new format beside them."""

import json
from pathlib import Path

import pytest

from simulator import Experiment, Run
from simulator.export import load_weights
from simulator.storage.archive import FORMAT

SAMPLES = Path(__file__).parent / "samples"


@pytest.fixture(params=range(1, FORMAT + 1))
def sample(request):
    return lambda suffix: SAMPLES / f"format-{request.param}.{suffix}"


def test_a_saved_run_opens_whole(sample):
    run, expected = Run.open(sample("bprun")), json.loads(sample("json").read_text())
    snapshot = run.snapshot()
    assert (run.update, run.cursor, run.values.tolist()) == tuple(
        expected[k] for k in ("update", "cursor", "values")
    )
    assert run.model.train.rows.tolist() == expected["train_rows"]
    assert run.model.preprocessing.names == ("mass", "coat: long", "coat: short")
    assert (snapshot.end, len(snapshot.edits), snapshot.ghost.updates[-1], run.looks) == (25, 2, 30, 1)
    assert [str(each) for each in run.breakpoints] == ["epoch 30"]
    assert run.metrics() == pytest.approx(expected["metrics"], rel=1e-12)
    for update in (40, 10):  # another processor rounds in another way
        run.seek(update)
        assert run.metrics() == pytest.approx(expected[f"metrics_at_{update}"], rel=1e-5)


def test_an_experiment_opens_with_its_table_and_takes_saved_weights(sample):
    run = Run(Experiment.open(sample("toml")))
    assert (run.model.dataset.classes, run.experiment.network.hidden) == (("cat", "dog", "hen"), (3, 3))
    load_weights(run, sample("safetensors"))
    count = run.model.network.value_count
    assert run.values[:count].tolist() == json.loads(sample("json").read_text())["values"][:count]
