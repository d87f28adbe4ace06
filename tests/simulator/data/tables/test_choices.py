import threading
import zipfile
from datetime import date

import numpy as np
import pytest

from simulator import Run
from simulator.base import table_limits
from simulator.base.errors import Cancelled, StudioError
from simulator.data.tables import parse_table, read_inputs, read_table
from simulator.data.tables.reading import numbers, workbooks
from simulator.model.model import Model
from simulator.model.table_choices import TableChoices, keep_pasted

TREES = (
    "height,girth,soil,species\n" + "1.5,2.5,clay,oak\nNA,1.5,sand,elm\nNA,3.5,clay,\n2.5,1,sand,elm\n" * 3
)


def dated(text_file, cells):
    rows = (f'"{cell}",{index}.5,{"ab"[index % 2]}\n' for index, cell in enumerate(cells))
    return text_file("when,mass,label\n" + "".join(rows))


def test_only_gaps_in_rows_that_are_kept_count_as_filled(text_file):
    table = read_table(text_file(TREES))
    assert (table.columns[0].missing, table.columns[0].filled, table.dropped) == (6, 3, 3)
    assert table.columns[0].filled == np.isnan(table.dataset().x).sum()
    assert table.summary == (
        'Predict "species" (2 classes) for 9 rows from 3 columns (4 inputs, with one for each category). '
        "Filled from the training rows: 3 missing cells. Dropped: 3 rows with no target."
    )


def test_a_role_does_not_move_the_target_and_clustering_does_not_see_it(text_file):
    parsed = parse_table(text_file(TREES))
    choices = TableChoices().with_target("soil", None)
    choices = choices.with_role(["girth"], "ignored", choices.interpret(parsed))
    assert [each.role for each in choices.interpret(parsed).columns] == [
        "input",
        "ignored",
        "target",
        "input",
    ]
    choices = choices.with_target(None, choices.interpret(parsed))
    assert [each.role for each in choices.interpret(parsed).columns] == [
        "input",
        "ignored",
        "ignored",
        "input",
    ]
    table = choices.with_role(["soil"], "input", choices.interpret(parsed)).interpret(parsed)
    assert (table.task, table.columns[2].role) == ("clustering", "input")


@pytest.mark.parametrize(
    "choices", [TableChoices(), TableChoices(target="girth"), TableChoices(task="clustering")]
)
def test_the_experiment_reads_the_table_as_the_preview_did(text_file, choices):
    path = text_file(TREES)
    model = choices.model(path, choices.interpret(parse_table(path)))
    again = Model.build(model.experiment)
    np.testing.assert_array_equal(again.train.x, model.train.x)
    np.testing.assert_array_equal(again.train.y, model.train.y)


@pytest.mark.parametrize("size", [1e-12, 1.0, 1e15])
def test_a_target_of_any_magnitude_trains_and_is_scored_in_its_own_units(text_file, size):
    x = np.random.default_rng(0).normal(size=(80, 2))
    path = text_file("a,b,price\n" + "".join(f"{a},{b},{size * (100 + a - b)}\n" for a, b in x))
    run = Run(TableChoices().model(path, read_table(path)))
    run.train()
    assert run.metrics()["held_out_r2"] > 0.95
    assert 0.001 < run.metrics()["held_out_rmse"] / size < 0.3


@pytest.mark.parametrize(
    "form", ["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%Y", "%d %B %Y", "%b %d, %Y", "%Y-%m-%dT00:00:00Z"]
)
def test_dates_that_are_forced_in_count_days(text_file, form):
    days = [date(2024, 2, 29), date(1969, 12, 31), date(2001, 3, 4)]
    path = dated(text_file, [*(day.strftime(form) for day in days), "NA"])
    table = read_table(path, roles={"when": "input"})
    expected = [*((day - date(1970, 1, 1)).days for day in days), np.nan]
    np.testing.assert_array_equal(table.dataset().x[:, 0], expected)
    np.testing.assert_array_equal(read_inputs(path, table.dataset().features)[:, 0], expected)
    assert (table.columns[0].kind, table.columns[0].filled) == ("number", 1)
    assert '"when" is counted in days since 1 January 1970.' in table.notes


def test_times_that_are_forced_in_count_hours(text_file):
    table = read_table(dated(text_file, ["06:30", "18:15", "0:00"]), roles={"when": "input"})
    np.testing.assert_array_equal(table.dataset().x[:, 0], [6.5, 18.25, 0])


@pytest.mark.parametrize(
    "cells", [["03/04/2020", "05/06/2020", "01/01/2021"], ["13/4/20", "5/6/21", "1/1/22"]]
)
def test_dates_in_doubt_are_refused_as_numbers(text_file, cells):
    path = dated(text_file, cells)
    with pytest.raises(StudioError, match="in doubt"):
        read_table(path, roles={"when": "input"})
    assert len(read_table(path, roles={"when": "category"}).dataset().features[0].categories) == 3


def test_a_guessed_code_page_is_told(text_file):
    path = text_file(TREES.replace("height", "высота"), "cp1251")
    assert "âûñîòà" in " ".join(read_table(path).remarks)
    assert "encoding" not in " ".join(read_table(path, encoding="cp1251").remarks)


def test_a_decimal_mark_in_one_piece_of_a_column_settles_the_others(text_file, monkeypatch):
    monkeypatch.setattr(numbers, "_PIECE_CELLS", 2)
    table = read_table(text_file("a;label\n1,250;x\n2,500;y\n7;x\n1,125;y\n0,5;x\n"))
    np.testing.assert_array_equal(table.dataset().x[:, 0], [1.25, 2.5, 7, 1.125, 0.5])


def test_a_workbook_is_measured_before_it_is_loaded(workbook_file, monkeypatch):
    path = workbook_file(data=[[1, 1]] * 2000)
    with zipfile.ZipFile(path) as archive:
        assert archive.getinfo("xl/worksheets/sheet1.xml").file_size > 50_000 > path.stat().st_size
    monkeypatch.setattr(table_limits, "MAX_BYTES", 50_000)
    monkeypatch.delattr(workbooks, "CalamineWorkbook")
    with pytest.raises(StudioError, match="too large"):
        parse_table(path)


def test_a_workbook_can_be_cancelled_while_it_loads(workbook_file, monkeypatch):
    def cancel(share):
        raise Cancelled

    release = threading.Event()
    monkeypatch.setattr(workbooks, "_chosen_sheet", lambda *_: release.wait(30))
    with pytest.raises(Cancelled):
        parse_table(workbook_file(data=[[1, 2]]), progress=cancel)
    release.set()


def test_pasted_text_is_kept_in_the_users_folder(home):
    path = keep_pasted("größe\tlabel\r\n1.5\ta\r\n2.5\tb\r\n")
    assert path.is_relative_to(home)
    assert [column.name for column in read_table(path).columns] == ["größe", "label"]
    with pytest.raises(StudioError, match="no table"):
        keep_pasted("one line\n")


def test_an_autoencoder_keeps_a_bit_that_was_only_guessed_to_be_the_target(text_file):
    parsed = parse_table(text_file("a,b,c\n1,0,0\n0,1,0\n0,0,1\n1,1,0\n"))
    choices = TableChoices()
    table = choices.with_task("autoencoder", choices.interpret(parsed)).interpret(parsed)
    assert [each.role for each in table.columns] == ["input"] * 3


def test_clustering_keeps_a_measurement_that_was_the_target(text_file):
    parsed = parse_table(text_file(TREES))
    choices = TableChoices(target="girth")
    table = choices.with_task("clustering", choices.interpret(parsed)).interpret(parsed)
    assert [each.role for each in table.columns] == ["input", "input", "input", "ignored"]
