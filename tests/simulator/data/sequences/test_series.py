from datetime import date, timedelta

import numpy as np
import pytest

from simulator.base.errors import StudioError
from simulator.data.tables import read_table

MONTHS = [f"{2001 + month // 12}-{month % 12 + 1:02}" for month in range(40)]
VALUES = [100 + 3 * month + month % 5 for month in range(40)]
ROWS = [f"{month},{value}" for month, value in zip(MONTHS, VALUES, strict=True)]


@pytest.fixture
def table(tmp_path):
    def write(rows, header="month,sold"):
        (path := tmp_path / "sales.csv").write_text("\n".join([header, *rows]))
        return path

    return write


def test_dates_beside_one_column_of_numbers_are_a_series(start, table):
    dataset = start(data={"source": table(ROWS), "length": 4}).model.dataset
    assert dataset.x.tolist() == [VALUES[at : at + 4] for at in range(36)]
    assert dataset.y.tolist() == VALUES[4:]
    assert dataset.names_of(0) == [("month", "2001-05")]
    assert read_table(table(ROWS), task="clustering").task == "clustering"


FIRSTS = [date.fromisoformat(f"{month}-01") for month in MONTHS]
FORMS = ["%Y-%m", "%Y/%m", "%m/%Y", "%Y%m", "%YM%m", "%Y %b", "%d/%m/%Y", "%m/%d/%Y"]


@pytest.mark.parametrize(
    ("name", "times"),
    [
        ("Year", range(1950, 1990)),
        *(("date", [first.strftime(form) for first in FIRSTS]) for form in FORMS),
        ("when", [f"Q{at % 4 + 1} {2001 + at // 4}" for at in range(40)]),
        *(
            ("when", [(date(year, 9, 1) + timedelta(weeks=at)).strftime("%G-W%V") for at in range(40)])
            for year in (2020, 2022)  # of 53 weeks, and of 52
        ),
    ],
)
def test_rows_are_put_in_order_of_time(table, name, times):
    rows = [f"{time},{value}" for time, value in zip(times, VALUES, strict=True)]
    read = read_table(table(np.random.default_rng(0).permutation(rows), f"{name},sold"), task="forecast")
    assert read.dataset(4).y.tolist() == VALUES[4:]
    assert read.notes == (f'The rows were put in order of "{name}".',)


@pytest.mark.parametrize("form", ["term {1}{0}", "{0}/{1}/2020"])
def test_times_that_settle_no_order_are_told_of(table, form):
    rows = [f"{form.format(at % 8 + 1, at // 8 + 1)},{value}" for at, value in enumerate(VALUES)]
    read = read_table(table(rows), task="forecast")
    assert read.dataset(4).y.tolist() == VALUES[4:]
    assert "taken in the table's order" in read.notes[0]


def test_skipped_dates_and_rows_with_none_are_told_of(table):
    read = read_table(table([*ROWS[:10], ",7", *ROWS[12:]]))
    assert read.dataset(2).y.tolist() == VALUES[2:10] + VALUES[12:]
    assert 'skips ahead in 1 place, first after "2001-10"' in read.notes[0]
    assert read.notes[-1] == "Dropped 1 row with no time."


def test_a_gap_is_filled_only_from_inside_its_window(table):
    rows = [f"{MONTHS[at]},{value}" for at, value in enumerate([1, 2, 3, "", 5, -999, 7, 8])]
    dataset = read_table(table(rows), task="forecast", missing=(-999,)).dataset(2)
    assert np.column_stack([dataset.x, dataset.y]).tolist() == [[1, 2, 3], [3, 3, 5], [5, 5, 7]]
    assert "The series has 2 gaps" in dataset.notes[-1]


def test_other_columns_are_left_out_and_a_guess_is_told_of(table):
    path = table([f"{row},{at % 7}.5" for at, row in enumerate(ROWS)], "month,sold,rain")
    assert 'The series "rain" is a guess' in read_table(path, task="forecast").notes[0]
    read = read_table(path, task="forecast", target="sold")
    assert read.dataset(4).y.tolist() == VALUES[4:]
    assert [column.role for column in read.columns] == ["ignored", "target", "ignored"]


def test_a_series_is_scaled_as_a_whole_from_its_training_steps(start):
    values = np.arange(100.0) ** 2
    model = start(data={"x": values, "task": "forecast", "length": 5, "held_out": 0.2}).model
    trained = values[5:76]  # of 95 windows, 19 are held out and 5 share steps with those
    held_out = model.parts["held_out"]
    np.testing.assert_allclose(held_out.x[-1], (values[-6:-1] - trained.mean()) / trained.std())
    np.testing.assert_allclose(held_out.y[:-1], held_out.x[1:, -1])


@pytest.mark.parametrize(
    ("rows", "keys", "message"),
    [
        ([*ROWS, ROWS[3]], {}, '"2001-04" more than once'),
        (ROWS, {"target": "month"}, "needs a series of numbers"),
        (ROWS, {"target": ["month", "sold"]}, "must name one column"),
        (ROWS, {"length": 40}, "Set data.length to 39 or less"),
        (ROWS, {"length": 30}, "leaves no window to train on"),
        ([f"{month},5" for month in MONTHS], {}, "one value throughout"),
    ],
)
def test_a_series_that_cannot_be_forecast_is_refused(start, table, rows, keys, message):
    with pytest.raises(StudioError, match=message):
        start(data={"source": table(rows), "task": "forecast", **keys})


def test_a_series_past_the_limit_is_refused(start):
    with pytest.raises(StudioError, match="the limit is 100,000"):
        start(data={"x": np.sin(np.arange(100_001)), "task": "forecast"})


@pytest.mark.parametrize("first", [43831, 20200101])
def test_dates_may_be_written_as_numbers(table, first):
    days = [f"{first + day},{VALUES[day]}" for day in range(30)]
    read = read_table(table(days[::-1], "date,sold"))
    assert read.task == "forecast" and read.dataset(2).y.tolist() == VALUES[2:30]


def test_a_new_series_is_forecast_at_each_step_and_one_beyond(start, table):
    run = start(data={"source": table(ROWS), "length": 4})
    run.train(5)
    windows = run.predict([VALUES[at : at + 4] for at in range(37)])["prediction"]
    sheet = run.predict(table(ROWS[::-1]))
    assert sheet["month"].tolist() == [*MONTHS[4:], "next"]
    np.testing.assert_array_equal(sheet["sold"], [*VALUES[4:], np.nan])
    np.testing.assert_allclose(sheet["prediction"], windows)
    np.testing.assert_allclose(run.predict(VALUES[-4:])["prediction"], windows[-1:])
    assert len(run.predict([120] * 5)) == 2
    with pytest.raises(StudioError, match="has 3 values, and a forecast needs 4"):
        run.predict(VALUES[:3])


def test_too_long_a_series_is_refused_as_it_is_read(table, monkeypatch):
    monkeypatch.setattr("simulator.data.sequences.series.MOST_VALUES", 39)
    assert read_table(table([*ROWS[:39], ",7"])).task == "forecast"
    with pytest.raises(StudioError, match="has 40 values, and the limit is 39"):
        read_table(table(ROWS))
