"""An array or a data frame is one more format of table."""

import gc
import zipfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy.sparse import csr_array

import simulator
from simulator import Run, StudioError
from simulator.predictions import predictions
from simulator.storage.experiment_file import experiment_toml


@pytest.fixture
def birds():
    random, rows = np.random.default_rng(0), 60
    frame = pd.DataFrame(
        {
            "id": np.arange(rows) * 3 + 500,
            "span": random.normal(70, 9, rows),
            "eggs": pd.array(random.integers(1, 30, rows), "Int64"),
            "coast": pd.Categorical(random.choice(["north", "south"], rows)),
            "ringed": random.random(rows) < 0.5,
            "fat": [f"{value}%" for value in random.integers(5, 40, rows)],
            "seen": pd.date_range("2024-01-01", periods=rows, freq="6h", tz="Europe/Oslo"),
            "species": random.choice(["gull", "skua", "tern"], rows),
        }
    )
    frame.loc[3, ["span", "eggs", "coast", "seen"]] = None
    frame.loc[5, "species"] = None
    return frame


GIVEN = {
    "one frame": lambda frame: {"x": frame},
    "a series": lambda frame: {"x": frame.drop(columns="species"), "y": frame["species"]},
    "a target in both": lambda frame: {"x": frame, "y": frame[["species"]]},
    "a list of labels": lambda frame: {"x": frame.drop(columns="species"), "y": frame["species"].tolist()},
    "arrow": lambda frame: {"x": pa.table(frame), "target": "species"},
}


@pytest.mark.parametrize("given", GIVEN.values(), ids=GIVEN)
def test_a_frame_trains_and_predicts_as_its_file_does(start, birds, tmp_path, given):
    birds.to_csv(tmp_path / "birds.csv", index=False)
    roles = {"seen": "input"}
    ours, theirs = (
        start(data=given(birds) | {"roles": roles}),
        start(data={"source": tmp_path / "birds.csv", "roles": roles}),
    )
    assert ours.model.dataset.features == theirs.model.dataset.features
    np.testing.assert_allclose(ours.x_train, theirs.x_train, atol=1e-9)
    np.testing.assert_array_equal(ours.y_train, theirs.y_train)
    expected = theirs.predict(tmp_path / "birds.csv")["P(gull)"]
    for run, table in (
        (ours, tmp_path / "birds.csv"),
        (theirs, birds.iloc[:, ::-1]),
        (ours, pa.table(birds)),
    ):
        np.testing.assert_allclose(run.predict(table)["P(gull)"], expected, atol=1e-9)


def test_an_array_is_read_as_a_table_and_a_list_is_used_as_it_is(start):
    x = np.random.default_rng(0).normal(50, 9, (40, 3))
    y = (x[:, 0] > 50).astype(int)
    table, points = start(data={"x": x, "y": y}), start(data={"x": x.tolist(), "y": y})
    np.testing.assert_array_equal(points.x_train, x)
    assert len(table.x_train) == 30
    np.testing.assert_allclose(table.x_train.std(axis=0), 1)
    assert table.predict(x[7])["P(1)"][0] == pytest.approx(table.predict(x)["P(1)"][7])


def test_a_handful_of_rows_in_an_array_is_as_typed(start):
    x, y = np.array([[1.0, 0], [1, 5], [1, 9]]), np.arange(3)
    assert start(data={"x": x, "y": y}).experiment == start(data={"x": x.tolist(), "y": [0, 1, 2]}).experiment
    labelled = start(data={"x": x, "y": np.array(["b", "a", "b"])})
    assert (labelled.x_train.tolist(), labelled.y_train.tolist()) == (x.tolist(), [1, 0, 1])


def test_an_experiment_file_refuses_a_frame(start, birds):
    with pytest.raises(StudioError, match="cannot hold an array or a data frame"):
        experiment_toml(start(data={"x": birds}).experiment)


def test_unnamed_inputs_alone_are_all_clustered(start):
    x = np.column_stack([np.random.default_rng(0).normal(size=(40, 2)), np.arange(40) % 2])
    np.testing.assert_array_equal(start(data={"x": pd.DataFrame(x)}, competitive={}).model.dataset.x, x)


def test_one_hot_targets_are_classes(start, birds):
    birds = birds.dropna()
    data = start(data={"x": birds[["span"]], "y": pd.get_dummies(birds["species"])}).model.dataset
    assert [data.classes[int(code)] for code in data.y] == birds["species"].tolist()


def test_times_of_day_count_hours(start, birds):
    x = pd.DataFrame({"at": pd.date_range("2024-01-01", periods=60, freq="90min").time})
    data = start(data={"x": x, "y": birds["span"].fillna(1), "roles": {"at": "input"}}).model.dataset
    np.testing.assert_array_equal(data.x[:, 0], np.arange(60) * 1.5 % 24)


def test_declared_categories_stay_categories(start, birds):
    x = pd.DataFrame({"nest": pd.Categorical([10, 2] * 30), "size": pd.cut(birds["span"], [0, 70, 200])})
    features = start(data={"x": x, "y": birds["species"]}).model.dataset.features
    assert [each.categories for each in features] == [("2", "10"), ("(0, 70]", "(70, 200]")]


def test_an_index_names_the_rows_and_is_no_input(start, birds):
    birds = birds[["span", "coast", "species"]].dropna().sample(frac=1, random_state=0)
    run = start(data={"x": birds})
    assert [each.name for each in run.model.dataset.features] == ["span", "coast"]
    assert predictions(run.snapshot())["index"].tolist() == list(map(str, birds.index))
    assert run.predict(birds)["index"].tolist() == birds.index.tolist()
    assert run.predict(birds.iloc[4])["P(gull)"][0] == pytest.approx(run.predict(birds)["P(gull)"][4])


def test_the_run_keeps_a_copy(start, birds):
    run = start(data={"x": birds})
    spans = run.model.dataset.x[:, 0].copy()
    birds.loc[:, "span"] = 0.0
    run.change({"data.roles": {"eggs": "ignored"}})
    np.testing.assert_array_equal(run.model.dataset.x[:, 0], spans)


def test_such_a_run_changes_saves_reopens_and_cross_validates(start, birds, tmp_path):
    run = start(data={"x": birds}, training={"epochs": 5})
    run.train(3)
    run.change({"training.learning_rate": 0.01})
    run.train(3)
    run.save(tmp_path / "run.bprun")
    metrics, answers = run.metrics(), run.predict(birds)["P(gull)"]
    assert run.update == 6
    assert (
        zipfile.ZipFile(tmp_path / "run.bprun").read("run.json").count(b"north") < 5
    )  # no rows in the settings
    del run
    gc.collect()
    run = Run.open(tmp_path / "run.bprun")
    assert run.metrics() == metrics
    np.testing.assert_array_equal(run.predict(birds)["P(gull)"], answers)
    run.change({"network.hidden": [2], "data.held_out": 0.5})
    assert simulator.cross_validate(run.model, {"training.weight_decay": [0.01]}, 2).best == {
        "training.weight_decay": 0.01
    }
    with pytest.raises(StudioError, match=r"Give data\.x and data\.y anew"):
        run.change({"data.target": "coast"})


FRAME = pd.DataFrame({"a": [1.5, 2, 3], "b": [4, 5, 7]})


@pytest.mark.parametrize(
    ("x", "y", "message"),
    [
        (FRAME, [0, 1], "2 targets, but data.x has 3 rows"),
        (FRAME[:0], [0], "data.x is empty"),
        (FRAME, FRAME * 2, "no column to use as an input"),
        (FRAME.iloc[[2, 0, 1]], pd.Series([0, 1, 0]).iloc[[1, 2, 0]], "different indexes"),
        (FRAME.assign(c=[[1], [2], [3]]), [0, 1, 0], '"c" in data.x has several values'),
        (csr_array(np.eye(3)), [0, 1, 0], "sparse matrix"),
        (FRAME * 1j, [0, 1, 0], "complex"),
        (np.zeros((3, 2, 2, 2, 2)), [0, 1, 0], "rows × columns"),
        ((), FRAME["a"], "data.x must give"),
    ],
)
def test_bad_rows_are_refused_with_the_cause(start, x, y, message):
    with pytest.raises(StudioError, match=message):
        start(data={"x": x, "y": y})


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (None, "not None"),
        ([], "is empty"),
        ([[1, 2], [3]], "differ in length"),
        ({"x1": 1, "x2": [2, 3]}, "differ in length"),
        (np.zeros((2, 3)), "3 columns and no header"),
        (FRAME, "The run needs"),
        ([["wide", 2]], 'row 1 has "wide"'),
    ],
)
def test_a_bad_table_to_predict_for_is_refused_with_the_cause(start, table, message):
    with pytest.raises(StudioError, match=message):
        start().predict(table)
