import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from simulator import Experiment
from simulator.storage.experiment_file import experiment_toml, save_experiment

NUMBERS = st.floats(allow_nan=False, allow_infinity=False)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("experiments") / "experiment.toml"


@given(
    text=st.text(),
    x=st.lists(st.tuples(NUMBERS, NUMBERS), min_size=1),
    hidden=st.lists(st.just(3), max_size=3),
)
def test_any_experiment_comes_back_the_same(path, text, x, hidden):
    experiment = Experiment.from_dict(
        {
            "data": {"x": x, "roles": {text: "input"}, "target": text, "held_out_rows": []},
            "network": {"hidden": hidden, "bias": False, "start": [{"weights": x}]},
            "competitive": {},
            "cross_validation": {"grid": {"network.hidden": [[], hidden]}, "candidates": [{}]},
        }
    ).changed({"data.added": [{"x": x[0], "held_out": True}]})
    save_experiment(experiment, path)
    assert Experiment.open(path) == experiment


def test_the_file_names_the_main_settings_one_on_a_line():
    text = experiment_toml(Experiment.from_dict({"network": {"hidden": [5, 3]}}))
    assert '[data]\nsource = "moons"\nrows = "auto"\n' in text
    assert 'hidden = [5, 3]\nactivation = "auto"\n' in text
    assert "competitive" not in text


def test_an_experiment_moves_with_its_table(tmp_path):
    (old := tmp_path / "old").mkdir()
    save_experiment(Experiment.from_dict({"data": {"source": old / "data" / "t.csv"}}), old / "e.toml")
    shutil.move(old, tmp_path / "new")
    assert Experiment.open(tmp_path / "new" / "e.toml").data.source == str(
        tmp_path / "new" / "data" / "t.csv"
    )
