"""Files that a release has written. Never change or remake them: add samples of a new format beside them."""

import json
from pathlib import Path

import pytest

from simulator import Experiment, Run
from simulator.analysis.exercise import is_exercise
from simulator.export import load_weights
from simulator.model.hand_set import Origin
from simulator.storage.archive import FORMAT

SAMPLES = Path(__file__).parent / "samples"


def sample(suffix):
    return SAMPLES / f"format-1.{suffix}"


def test_the_present_format_has_a_sample():
    assert list(SAMPLES.glob(f"format-{FORMAT}*.bprun"))


@pytest.mark.parametrize("name", sorted(each.name for each in SAMPLES.glob("*.bprun")))
def test_replay_from_the_start_reaches_the_saved_weights(name):
    saved = Run.open(SAMPLES / name)
    replayed = Run(saved.bookmark().without_checkpoints())
    replayed.seek(0)
    replayed.seek(saved.update)
    # Bit for bit, but for another processor or BLAS, which rounds in another way.
    assert replayed.values == pytest.approx(saved.values, abs=1e-8)


def test_an_automatic_rate_keeps_its_value_and_the_other_settings_stay_automatic():
    run = Run.open(SAMPLES / "format-1-early-stopping.bprun")
    training = run.experiment.training
    assert (training.learning_rate, training.epochs, training.momentum) == (0.3, "auto", "auto")
    run.reset()
    assert run.values[0] == 0.5


def test_format_2_keeps_what_it_added():
    run = Run.open(SAMPLES / "format-2.bprun")
    dataset = run.model.dataset
    assert run.experiment.data.source == str((SAMPLES / "pets.csv").resolve())
    assert (dataset.classes, dataset.features[0].missing) == (("dog", "cat"), (-999,))
    assert (dataset.row_names[0].cells[3], dataset.conventions.percentages) == ("pet 3", ("fur",))
    assert [edit.forgets_best for edit in run.snapshot().edits] == [True, True]
    assert run.snapshot().curve("held_out_loss")[0][0] == 3


def test_format_3_keeps_what_it_added():
    run = Run.open(SAMPLES / "format-3.bprun")
    dataset = run.model.dataset
    assert (dataset.y.shape, dataset.typed_no, run.notation.sign) == ((16, 2), -1, -1)
    assert (run.model.first_epoch, run.model.last_epoch, run.epoch) == (4, 10, 10)
    assert run.metrics()["earlier_1_loss"] == pytest.approx(run.history.metrics["earlier_1_loss"][-1])
    run.seek(0)
    start = run.model.hand_set
    assert (run.model.dataset.y.shape, run.values[1], start.count(Origin.TYPED)) == ((12, 2), 0.5, 1)
    assert start.count(Origin.TRAINED) and run.model.network.layers[0].activation == "x * sigmoid(x)"
    assert Run.open(SAMPLES / "format-3-autoencoder.bprun").model.dataset.task == "autoencoder"


def test_format_4_keeps_pictures_with_their_own_test_rows():
    run = Run.open(SAMPLES / "format-4-convolution.bprun")
    dataset = run.model.dataset
    assert (dataset.image_shape, dataset.x.dtype, dataset.own_held_out) == ((3, 8, 8), "uint8", 6)
    assert [layer.kind for layer in run.experiment.network.hidden] == [
        "conv",
        "max_pool",
        "conv",
        "average_pool",
    ]
    assert run.metrics()["held_out_loss"] == pytest.approx(run.history.metrics["held_out_loss"][-1])


def test_format_4_keeps_texts_and_series():
    text, series = (Run.open(SAMPLES / f"format-4-{name}.bprun") for name in ("text", "series"))
    sequence = text.model.dataset.sequence
    assert (sequence.symbols[:3], sequence.symbol_classes[3]) == (("\n", " ", "."), "vowel")
    assert (sequence.length, sequence.overlap, sequence.causal, text.y_train.shape) == (4, 4, True, (29, 4))
    assert (series.model.dataset.chosen_task, series.experiment.data.length) == ("forecast", "auto")
    for run in (text, series):
        assert run.cursor and run.epoch == 4
        assert run.metrics()["held_out_loss"] == pytest.approx(run.history.metrics["held_out_loss"][-1])


def test_a_saved_run_opens_whole():
    run, expected = Run.open(sample("bprun")), json.loads(sample("json").read_text())
    snapshot = run.snapshot()
    assert (run.update, run.cursor, run.values.tolist()) == tuple(
        expected[k] for k in ("update", "cursor", "values")
    )
    assert run.model.train.rows.tolist() == expected["train_rows"]
    assert run.model.preprocessing.names == ("mass", "coat: long", "coat: short")
    assert (snapshot.end, len(snapshot.edits), snapshot.previous_history.updates[-1], run.looks) == (
        25,
        2,
        30,
        1,
    )
    assert [str(each) for each in run.breakpoints] == ["epoch 30"]
    assert run.metrics() == pytest.approx(expected["metrics"], rel=1e-12)
    for update in (40, 10):  # another processor rounds in another way
        run.seek(update)
        assert run.metrics() == pytest.approx(expected[f"metrics_at_{update}"], rel=1e-5)


def test_an_experiment_opens_with_its_table_and_takes_saved_weights():
    run = Run(Experiment.open(sample("toml")))
    assert (run.model.dataset.classes, run.experiment.network.hidden) == (("cat", "dog", "hen"), (3, 3))
    load_weights(run, sample("safetensors"))
    count = run.model.network.value_count
    assert run.values[:count].tolist() == json.loads(sample("json").read_text())["values"][:count]


def test_an_exercise_opens_as_it_was_typed():
    run = Run(Experiment.open(SAMPLES / "exercise.toml"))
    assert is_exercise(run.model)
    assert run.snapshot().trace.workspace.plane(-1, "a").item() == pytest.approx(0.690, abs=5e-4)
    run.train(1)
    assert run.values[-2:] == pytest.approx([0.272, 0.873], abs=5e-4)
