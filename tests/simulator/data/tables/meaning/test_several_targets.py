"""Tables and data frames with several targets, or with none but their own inputs."""

import numpy as np
import pandas as pd
import pytest

from simulator import Run, StudioError
from simulator.data.tables import read_table
from simulator.export import SHEETS


@pytest.fixture
def houses():
    random = np.random.default_rng(0)
    a, b, c = random.normal(size=(3, 60)).round(3)
    return pd.DataFrame(
        {
            "a": a,
            "b": b,
            "Y1": (500 + 100 * np.tanh(a) + c).round(2),
            "Y2": (b**2 / 100).round(6),
            "damp": np.where(a + c > 0, "yes", "no"),
            "cold": (b + c > 0).astype(int),
            "kind": random.choice(["flat", "hut", "villa"], 60),
        }
    )


@pytest.fixture
def file_of(text_file):
    return lambda frame: text_file(frame.to_csv(index=False))


def test_targets_come_in_the_order_named_and_none_stays_an_input(houses, file_of):
    table = read_table(file_of(houses), target=["y2", "Y1"], roles={"Y1": "input"})
    dataset = table.dataset()
    assert (table.targets, table.target, table.task) == (("Y2", "Y1"), None, "regression")
    np.testing.assert_array_equal(dataset.y, houses[["Y2", "Y1"]])
    assert [each.name for each in dataset.features] == ["a", "b", "damp", "cold", "kind"]
    assert read_table(file_of(houses), target="Y2, Y1").targets == table.targets
    assert read_table(file_of(houses), target=["kind"]).classes == ("flat", "hut", "villa")


def test_the_other_output_is_said_to_look_like_a_target(houses, file_of):
    assert '"Y1" looks like a target too' in read_table(file_of(houses), target="Y2").remarks[0]
    assert "too" not in " ".join(read_table(file_of(houses), target=["Y1", "Y2"]).notes)


def test_two_valued_targets_are_yes_or_no_and_positive_turns_those_that_have_it(houses, file_of):
    dataset = read_table(file_of(houses), target=["damp", "cold"], positive="no").dataset()
    assert [each.categories for each in dataset.targets] == [("yes", "no"), ("0", "1")]
    np.testing.assert_array_equal(dataset.y.T, [houses.damp == "no", houses.cold])


def test_two_labels_beside_a_quantity_are_0_and_1(houses, file_of):
    table = read_table(file_of(houses), target=["Y1", "damp"])
    np.testing.assert_array_equal(table.dataset().y[:, 1], houses.damp == "yes")
    assert '"damp" is predicted as a number: 0 for "no" and 1 for "yes".' in table.notes


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": ["Y1", "kind"]}, '"kind" has 3 categories'),
        ({"target": ["cold", "Y1"], "task": "classification"}, '"Y1" has .* categories'),
        ({"target": ["Y1", "y1"]}, '"Y1" more than once'),
        ({"target": ["Y1", "Y3"]}, 'no column named "Y3"'),
        ({"target": []}, "at least one"),
        ({"target": ["Y1", "Y2"], "positive": "1"}, "are quantities"),
        ({"target": ["damp", "cold"], "positive": "wet"}, 'the classes "no", "yes", "0", "1"'),
    ],
)
def test_targets_that_cannot_go_together_are_refused(houses, file_of, options, message):
    with pytest.raises(StudioError, match=message):
        read_table(file_of(houses), **options)


def test_a_row_that_lacks_any_target_is_dropped(houses, file_of):
    houses.loc[[1, 2], "Y1"] = np.nan
    houses.loc[[2, 5, 6], "Y2"] = -999
    dataset = read_table(file_of(houses), target=["Y1", "Y2"]).dataset()
    np.testing.assert_array_equal(dataset.x[:, 0], houses.a.drop([1, 2, 5, 6]))
    assert dataset.notes[-1] == 'Dropped 4 rows with a gap in any of "Y1", "Y2".'
    houses.loc[:30, "Y1"] = houses.loc[30:, "Y2"] = np.nan
    with pytest.raises(StudioError, match="No row has all"):
        read_table(file_of(houses), target=["Y1", "Y2"])


def test_an_input_that_gives_any_target_away_is_found(houses, file_of):
    leak = read_table(file_of(houses.assign(Y2=2 * houses.b)), target=["Y1", "Y2"]).leak
    assert leak.inputs == ("b",)
    assert leak.note.startswith('"Y2" is exactly 2 × "b"')


def test_frames_and_arrays_give_what_the_file_gives(start, houses, file_of):
    houses = houses[["a", "b", "Y1", "Y2"]]
    expected = start(data={"source": file_of(houses), "target": ["Y1", "Y2"]}).model.train
    for data in (
        {"x": houses, "target": ["Y1", "Y2"]},
        {"x": houses, "y": houses[["Y1", "Y2"]]},
        {"x": houses.to_numpy()[:, :2], "y": houses.to_numpy()[:, 2:]},
    ):
        part = start(data=data).model.train
        np.testing.assert_array_equal(np.hstack([part.x, part.y]), np.hstack([expected.x, expected.y]))


def test_a_one_hot_y_with_a_gap_is_still_one_target(start, houses):
    y = pd.get_dummies(houses.kind).astype(float)
    y.iloc[3] = np.nan
    dataset = start(data={"x": houses[["a", "b"]], "y": y}).model.dataset
    assert [dataset.classes[int(code)] for code in dataset.y] == houses.kind.drop(3).tolist()


def test_an_autoencoder_takes_the_numbers_and_classes_name_its_rows(houses, file_of):
    dataset = read_table(file_of(houses), task="autoencoder").dataset()
    assert [each.name for each in dataset.features] == ["a", "b", "Y1", "Y2", "cold"]
    assert dict(dataset.names_of(0)) == {"kind": houses.kind[0], "damp": houses.damp[0]}
    for classes in (houses[["cold"]], pd.get_dummies(houses.kind, prefix="kind", dtype=int)):
        dataset = read_table(file_of(houses.iloc[:, :4].join(classes)), task="autoencoder").dataset()
        assert len(dataset.features) == 4
    assert dataset.names_of(0) == [("kind", houses.kind[0])]


def test_an_autoencoder_of_bits_keeps_the_last(file_of):
    path = file_of(pd.DataFrame(np.eye(8, dtype=int), columns=list("abcdefgh")))
    np.testing.assert_array_equal(read_table(path, task="autoencoder").dataset().x, np.eye(8))


@pytest.mark.parametrize(
    "data", [{"target": ["Y1", "Y2"]}, {"target": ["damp", "cold"]}, {"task": "autoencoder"}]
)
def test_a_saved_run_gives_the_same_sheets(start, houses, file_of, tmp_path, data):
    run = start(data={"source": file_of(houses), **data}, training={"schedule": "cosine"})
    run.train(3)
    run.save(tmp_path / "run.bprun")
    again = Run.open(tmp_path / "run.bprun")
    for sheet in SHEETS.values():
        assert list(sheet(again.snapshot())) == list(sheet(run.snapshot()))
