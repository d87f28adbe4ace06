import numpy as np
import pytest

from simulator.base.errors import StudioError
from simulator.data.dataset import Feature
from simulator.data.tables import interpret, parse_table, read_table

BIRDS = """\
,RingID,seen,remark,species,wing span,eggs,coast
1,0417,2024-03-01,near the pier,tern,71.5,2,north
2,0093,2024-03-01,in flight,gull,NA,3,south
3,0561,2024-03-02,on a post,tern,69.0,2,north
4,0228,2024-03-02,asleep,?,98.5,3,?
5,0874,2024-03-02,two together,gull,102.0,3,South
6,0305,2024-03-01,ringed today,tern,74.5,2,south
"""


@pytest.fixture
def birds(text_file):
    return parse_table(text_file(BIRDS))


def test_useless_columns_are_left_out_with_reasons(birds):
    table = interpret(birds)
    reasons = {column.name: column.reason for column in table.columns if column.role == "ignored"}
    assert reasons == {
        "column 1": "it numbers the rows",
        "RingID": "it is an id",
        "seen": "it holds dates or times",
        "remark": "it is free text or names, with 6 different values",
    }
    assert '"RingID" is left out: it is an id.' in table.dataset().notes


def test_a_constant_column_is_left_out_of_a_longer_table_and_is_no_target(text_file):
    path = text_file("site,mass,label\n" + "A,1.5,u\nA,2.5,v\n" * 10)
    assert read_table(path).columns[0].reason == "it has one value throughout"
    with pytest.raises(StudioError, match="nothing to learn"):
        read_table(path, target="site")


def test_categories_are_codes_gaps_are_nan_and_rows_without_a_target_go(birds):
    table = interpret(birds)
    data = table.dataset()
    assert data.features == (Feature("wing span"), Feature("eggs"), Feature("coast", ("north", "south")))
    assert data.target == Feature("species", ("gull", "tern"))
    np.testing.assert_array_equal(
        data.x, [[71.5, 2, 0], [np.nan, 3, 1], [69, 2, 0], [102, 3, 1], [74.5, 2, 1]]
    )
    assert data.y.tolist() == [1, 0, 1, 0, 1]
    assert (table.rows, table.dropped) == (6, 1)
    assert 'Dropped 1 row with no "species".' in data.notes


def test_the_task_follows_the_named_target(birds):
    assert interpret(birds, target="WingSpan").dataset().y.tolist() == [71.5, 69, 98.5, 102, 74.5]
    assert interpret(birds, target="eggs").classes == ("2", "3")
    assert interpret(birds, target="eggs", task="regression").dataset().y.tolist() == [2, 3, 2, 3, 3, 2]


def test_clustering_keeps_every_row_and_does_not_see_the_labels(birds):
    data = interpret(birds, task="clustering").dataset()
    assert (data.task, len(data.x)) == ("clustering", 6)
    assert [feature.name for feature in data.features] == ["wing span", "eggs", "coast"]


def test_roles_override_the_defaults(birds):
    data = interpret(birds, roles={"ringid": "input", "eggs": "category", "coast": "ignored"}).dataset()
    assert data.features == (Feature("RingID"), Feature("wing span"), Feature("eggs", ("2", "3")))
    assert data.x[0].tolist() == [417, 71.5, 0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "specis"}, 'Did you mean "species"'),
        ({"roles": {"egs": "ignored"}}, 'Did you mean "eggs"'),
        ({"target": "species", "task": "regression"}, "holds words"),
        ({"positive": "turn"}, 'must be "gull" or "tern"'),
        ({"target": "wing span", "positive": "98.5"}, "needs a target of two classes"),
        ({"roles": dict.fromkeys(["wing span", "eggs", "coast"], "ignored")}, "no column to use"),
    ],
)
def test_an_impossible_choice_names_its_cause(birds, options, message):
    with pytest.raises(StudioError, match=message):
        interpret(birds, **options).dataset()


@pytest.mark.parametrize(
    ("text", "target", "task", "inputs"),
    [
        ("0,0,0\n0,1,1\n1,0,1\n1,1,0\n", "column 3", "classification", 2),
        ("a,b\n1.5,79\n3.5,54\n2.5,61\n", None, "clustering", 2),
        ("x,y\n1,2.5\n2,4.1\n3,6.2\n4,7.9\n5,9.5\n", "y", "regression", 1),
        ("x,y,z\n1.5,2,3.5\n2.5,7,1.5\n0.5,4,2.5\n", "z", "regression", 2),
        ("a,a,\n1.5,2,u\n2.5,7,v\n0.5,4,u\n", "column 3", "classification", 2),
    ],
)
def test_the_target_is_chosen(text_file, text, target, task, inputs):
    table = read_table(text_file(text))
    assert (table.target, table.task, len(table.dataset().features)) == (target, task, inputs)


def test_numbers_mixed_with_a_label_are_categories(text_file):
    table = read_table(text_file("doors,label\n" + "2,u\n3,v\n4,u\n5more,v\n" * 3))
    assert table.dataset().features == (Feature("doors", ("2", "3", "4", "5more")),)


def test_a_short_column_of_whole_numbers_survives_a_slip_and_units_are_named(text_file):
    rows = [f"{age},{170 + row} cm,{row % 2}" for row, age in enumerate([23, 22, "old", 26, 24, 31])]
    age, height, _ = read_table(text_file("\n".join(["age,height,label", *rows]))).columns
    assert (age.kind, age.missing) == ("number", 1)
    assert '"170 cm", need their units' in height.reason


@pytest.mark.parametrize(("header", "left_out"), [("X1,X2,X3,Y1,Y2", ["Y1"]), ("x1,y1,z,x2,y2", [])])
def test_a_second_target_is_no_input(text_file, header, left_out):
    rows = np.random.default_rng(0).normal(size=(9, 5)).round(2)
    table = read_table(text_file("\n".join([header, *(",".join(map(str, row)) for row in rows)])))
    assert [column.name for column in table.columns if column.role == "ignored"] == left_out
