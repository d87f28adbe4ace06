import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from simulator import Experiment, Run, StudioError
from simulator.base.schema import settings_of
from simulator.settings.typed import as_text, from_text

SETTINGS = settings_of(Experiment)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        (
            {"training": {"learning_rat": 1}},
            ['no setting "training.learning_rat"', '"training.learning_rate"?'],
        ),
        ({"trainig": {}}, ['Did you mean "training"?']),
        ({"network": {"learning_rate": 1}}, ['Did you mean "training.learning_rate"?']),
        ({"training": {"learning_rate": -1}}, ["training.learning_rate cannot be -1", "at least 0"]),
        ({"training": {"learning_rate": float("nan")}}, ["training.learning_rate"]),
        ({"training": {"batch_size": True}}, ["training.batch_size", '"full"', "whole number"]),
        ({"training": {"optimizer": "Adamm"}}, ['"rmsprop"', 'Did you mean "adam"?']),
        ({"network": {"hidden": [4] * 17}}, ["network.hidden", "up to 16"]),
        ({"network": {"hidden": [4, 4], "activation": ["relu"]}}, ["network.activation names 1 layers"]),
        ({"network": {"hidden": [2], "start": [{"weights": [[1]]}] * 2}}, ["network.start: layer 1"]),
        ({"network": 3}, ["network cannot be 3"]),
        ({"data": {"source": "moon"}}, ['Did you mean "moons"?']),
        ({"data": {"held_out": 1}}, ["data.held_out", "below 1"]),
        ({"data": {"source": "iris", "derived": ["sines"]}}, ["two inputs"]),
        ({"data": {"source": "line"}, "training": {"loss": "cross_entropy"}}, ["needs classes"]),
        (
            {
                "data": {"source": "iris"},
                "network": {"output": "linear"},
                "training": {"loss": "cross_entropy"},
            },
            ["network.output", "softmax"],
        ),
        ({"data": {"x": [[1, 2], [3]], "y": [0, 1]}}, ["same number of inputs"]),
        ({"data": {"x": [1e300, 2], "y": [0, 1]}}, ["overflow"]),
        ({"data": {"source": "xor"}, "competitive": {"units": 9, "start": "data"}}, ["only 4 training rows"]),
        (
            {"data": {"rows": 10**5}, "network": {"hidden": [512] * 4}, "training": {"batch_size": "full"}},
            ["1024 MB"],
        ),
    ],
)
def test_a_bad_setting_is_named_with_what_is_allowed(keys, words):
    with pytest.raises(StudioError) as refusal:
        Run(Experiment.from_dict(keys))
    assert all(each in str(refusal.value) for each in words), str(refusal.value)


JUNK = st.sampled_from(
    [0, 1, 2, 7, -1, 0.5, 1e6, 1e300, True, "", "auto", "full", [], [0], [3, 2], [[0, 1]], {}, {"a": 1}]
)


@settings(max_examples=400)
@given(st.data())
def test_any_settings_are_refused_or_train_to_finite_numbers(data):
    keys = data.draw(st.lists(st.sampled_from(sorted(SETTINGS)), max_size=4, unique=True))
    changes = {key: data.draw(st.sampled_from(SETTINGS[key].choices or [1]) | JUNK) for key in keys}
    source = data.draw(st.sampled_from(["moons", "xor", "line", "iris", "conditioning"]))
    try:
        run = Run(Experiment.from_dict({"data": {"source": source}}).changed(changes))
    except StudioError:
        return
    run.train(3)
    snapshot = run.snapshot()
    assert np.isfinite(
        [*run.values, *run.metrics().values(), *snapshot.trace.gradient, *snapshot.trace.change]
    ).all()


@pytest.mark.parametrize(
    "sections",
    [
        {"data": {"rows": 1}},
        {"data": {"x": [[1, 2], [3, 4]], "y": [1, 1]}},
        {"data": {"x": [[5, 5]] * 4, "y": [0, 1, 0, 1], "standardize": True}},
        {"data": {"x": [1e300, -1e300, 3e299], "y": [1e200, 2.5, -1e200], "standardize": True}},
        {"training": {"learning_rate": 1e6}},
        {"data": {"source": "xor"}, "competitive": {"units": 50}},
    ],
)
def test_degenerate_experiments_give_finite_results(start, sections):
    run = start(**sections)
    run.train(50)
    assert run.epoch == 50
    assert np.isfinite(list(run.metrics().values())).all()


def test_large_data_defaults_to_mini_batches(start):
    assert start(data={"rows": 100_000}).model.batch_size == 128
    assert start().model.batch_size == 200


def test_a_file_saved_on_windows_opens_and_a_broken_one_names_its_line(tmp_path):
    path = tmp_path / "experiment.toml"
    path.write_bytes('\ufeffseed = 4\r\n[data]\r\nsource = "rows.csv"\r\n'.encode())
    assert (Experiment.open(path).seed, Experiment.open(path).data.source) == (4, str(tmp_path / "rows.csv"))
    path.write_text("seed = 4\n[data\n")
    with pytest.raises(StudioError, match="line 2"):
        Experiment.open(path)


def test_every_decided_setting_can_be_typed_back_in(start):
    decided = start(network={}, competitive={}).model.settings
    for key, setting in SETTINGS.items():
        if isinstance(value := decided.value(key), int | float | str):
            assert from_text(setting, as_text(value)) == value, key


@pytest.mark.parametrize(("key", "value"), [("data.source", "breast_cancer"), ("data.target", "body_mass_g")])
def test_a_name_is_shown_as_it_must_be_typed(key, value):
    assert from_text(SETTINGS[key], as_text(value)) == value


def test_a_grid_may_leave_its_keys_unquoted(tmp_path):
    (path := tmp_path / "grid.toml").write_text("[cross_validation.grid]\ntraining.weight_decay = [0, 0.01]")
    assert Experiment.open(path).cross_validation.grid == {"training.weight_decay": (0, 0.01)}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("seed = 4".encode("utf-16"), "Save it as UTF-8"),
        (b"seed = four", "not valid TOML.*line 1"),
        (b'[data]\nsource = ""', 'data.source cannot be ""'),
    ],
)
def test_a_faulty_file_is_refused_for_its_own_cause(tmp_path, content, cause):
    (path := tmp_path / "experiment.toml").write_bytes(content)
    with pytest.raises(StudioError, match=cause):
        Run(Experiment.open(path))


@pytest.mark.parametrize("changes", [{"seed.size": 1}, {"seed.size": None}, {"data": False, "data.noise": 1}])
def test_a_key_inside_something_that_is_no_table_is_refused_in_words(changes):
    with pytest.raises(StudioError, match="not a table of settings"):
        Experiment.from_dict({"seed": 3}).changed(changes)
