"""A new table is read as the run's own was, and comes back with its cells."""

import csv
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
import torch

from simulator import Run, StudioError
from simulator.export import Sheet
from simulator.predictions import FAR_OUTSIDE, predictions

FILES = Path(__file__).parents[0] / "data" / "tables" / "formats"
WEATHER = list(openpyxl.load_workbook(FILES / "percent.xlsx").active.values)[1:]


@pytest.fixture
def write(tmp_path):
    def write(text, name="new.csv", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return write


@pytest.fixture
def trained(start, write, tmp_path):
    """A run on a file or on some text, saved and opened again."""

    def train(table, written_in="utf-8", **data):
        source = table if isinstance(table, Path) else write(table, "old.csv", written_in)
        run = start(data={"source": source, **data})
        run.train(100)
        run.save(tmp_path / "run.bprun")
        return Run.open(tmp_path / "run.bprun")

    return train


def weather(pattern, header="humidity,wind,label"):
    return header + "\n" + "".join(pattern.format(*row, round(100 * row[0])) + "\n" for row in WEATHER)


def assert_predicts_its_own_rows(run, table, **reading):
    own, new = predictions(run.snapshot()), run.predict(table, **reading)
    np.testing.assert_allclose(new["P(wet)"], own["P(wet)"], rtol=1e-12)
    assert FAR_OUTSIDE not in new.names


@pytest.mark.parametrize("new", ["percent_new.csv", "percent.xlsx"])
@pytest.mark.parametrize(
    ("old", "data"),
    [
        (FILES / "percent.xlsx", {}),
        (weather("{3}%,{1},{2}"), {}),
        (weather("{3}%,{1},{2}"), {"percent": "points"}),
        (weather("{0},{1},{2}"), {}),
        (weather("{3},{1},{2}"), {}),
    ],
    ids=["workbook", "signs", "points", "bare fractions", "bare points"],
)
def test_percentages_mean_what_they_meant_in_training(trained, old, data, new):
    run = trained(old, **data)
    assert_predicts_its_own_rows(run, FILES / new)
    assert 17 <= np.count_nonzero(run.predict(FILES / new)["prediction"] == "wet") <= 23


@pytest.mark.parametrize("new", ["percent_new.csv", "percent.xlsx"])
@pytest.mark.parametrize("saved", ["format1_percent_text.bprun", "format1_percent_workbook.bprun"])
def test_a_run_saved_in_format_1_reads_percentages_as_it_was_trained(saved, new):
    assert_predicts_its_own_rows(Run.open(FILES / saved), FILES / new)


def test_a_small_percentage_alone_keeps_the_scale_of_a_run_saved_in_format_1(write):
    path = write("humidity,wind\n0.5%,3\n")
    assert Run.open(FILES / "format1_percent_text.bprun").predict(path)["humidity"].tolist() == [0.5]
    assert Run.open(FILES / "format1_percent_workbook.bprun").predict(path)["humidity"].tolist() == [0.005]


@pytest.mark.parametrize("encoding", ["cp1251", "utf-8", "utf-8-sig", "utf-16"])
def test_the_runs_code_page_is_used_unless_the_table_is_unicode(trained, write, encoding):
    text = weather("{0},{1},{2}", "влажность,ветер,label")
    for run in (trained(text, "cp1251", encoding="cp1251"), Run.open(FILES / "format1_cyrillic.bprun")):
        assert_predicts_its_own_rows(run, write(text, encoding=encoding))


def test_the_runs_detected_decimal_mark_and_order_of_dates_settle_doubts(trained, write):
    rows = "".join(f"{day}/01/1970;{day}.000,5;{'ab'[day % 2]}\n" for day in range(1, 29))
    run = trained("day;mass;label\n" + rows, roles={"day": "input"})
    doubtful = run.predict(write("day;mass\n02/01/1970;1.500\n"))
    assert doubtful["P(b)"] == run.predict([[1, 1500]])["P(b)"]


def test_the_runs_sheet_is_used_where_there_is_one(trained, tmp_path):
    book = openpyxl.load_workbook(FILES / "percent.xlsx")
    book.copy_worksheet(book.active).title = "Spring"
    book["Sheet"].delete_rows(30, 20)
    book.save(tmp_path / "seasons.xlsx")
    run = trained(tmp_path / "seasons.xlsx", sheet="Spring")
    for table in (tmp_path / "seasons.xlsx", FILES / "percent.xlsx", FILES / "percent_new.csv"):
        assert_predicts_its_own_rows(run, table)


def test_the_runs_names_are_a_header_even_if_they_are_numbers(trained, write):
    run = trained(FILES / "numbered_header.csv")
    assert run.predict(write("3,1,2\n1,8,1\n"))["P(Q)"].tolist() == run.predict([8, 1, 1])["P(Q)"].tolist()
    assert len(run.predict(write("9,8,1\n1,2,3\n4,0,5\n"))) == 3


@pytest.mark.parametrize("pattern", ["{2},7,{0},{1}", "7,{0},{1}", "{0},{1}"])
def test_a_table_with_no_header_may_lack_the_target_or_all_but_the_inputs(trained, write, pattern):
    run = trained(weather("{2},7,{0},{1}", header=""))
    assert_predicts_its_own_rows(run, write(weather(pattern, header="")))


def test_a_new_tables_cells_come_back_as_written(trained, write, tmp_path):
    cells = [["id", "wind", "prediction", "count", "humidity"], ["007", "2.50", "=1+1", "3", "17%"]]
    cells.append(["008", "-0.5", "a, b", "4", "NA"])
    with (tmp_path / "new.csv").open("w", newline="") as file:
        csv.writer(file).writerows(cells)
    sheet = trained(FILES / "percent.xlsx").predict(tmp_path / "new.csv")
    sheet.save(tmp_path / "out.csv")
    saved = list(csv.reader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines()))
    cells[0][2], cells[1][2] = "prediction (table)", "'=1+1"
    assert [row[1:6] for row in saved] == cells
    frame = pd.DataFrame(sheet)
    assert list(frame.columns) == saved[0]
    assert (frame["id"].tolist(), frame["wind"].tolist(), frame["humidity"][0]) == (
        ["007", "008"],
        [2.5, -0.5],
        0.17,
    )
    assert [frame[name].dtype.kind for name in ("row", "count", "humidity", "P(wet)")] == list("iiff")
    with pytest.raises(StudioError, match="overwritten"):
        sheet.save(tmp_path / "new.csv")


def test_rows_far_outside_the_training_range_are_flagged(start):
    run = start(data={"x": [[0, 10], [2, 20], [100, 15]], "y": [0, 1, 1], "held_out_rows": [2]})
    sheet = run.predict([[1, 15], [2.9, 5.1], [3.1, 15], [100, 4.9], [np.nan, 15]])
    assert sheet[FAR_OUTSIDE].tolist() == ["", "", "x₁", "x₁, x₂", ""]
    assert "2 of 5 rows" in sheet.notes[0]


def test_a_missing_code_is_missing_in_a_new_table_too(trained, write):
    run = trained(weather("{0},{1},{2}") + "0.5,-999,wet\n0.2,-999,dry\n", missing=[-999])
    sheet = run.predict(write("humidity,wind\n0.4,-999\n0.4,NA\n"))
    assert sheet["P(wet)"][0] == sheet["P(wet)"][1]
    assert (sheet["filled inputs"].tolist(), FAR_OUTSIDE in sheet.names) == ([1, 1], False)


def test_names_follow_the_runs_own_rows(trained):
    rows = "".join(
        f"{at:03},{a},{b},{'' if at == 1 else label}\n" for at, (a, b, label) in enumerate(WEATHER)
    )
    run = trained("id,humidity,wind,label\n" + rows)
    run.change({"data.added": [{"x": [0.5, 1]}], "data.erased": [1]})
    sheet = predictions(run.snapshot())
    assert sheet["id"][[0, 1, -2, -1]].tolist() == ["000", "003", "039", ""]
    assert sheet["wind"][1] == WEATHER[3][1]


@pytest.mark.parametrize(
    ("reading", "message"), [({"sep": ";"}, "no reading option"), ({"decimal": 1}, "decimal")]
)
def test_a_wrong_option_is_named(start, reading, message):
    with pytest.raises(StudioError, match=message):
        start().predict([[0, 1]], **reading)


def test_a_sheet_shows_its_ends_with_whole_numbers_and_plain_text():
    names = np.array(["<b>", ""] * 50, object)
    sheet = Sheet([("<i>", names), ("price", np.arange(100) + 12_345_678.0)], ("A note.",))
    page = sheet._repr_html_()
    assert "<b>" not in page and "<i>" not in page
    assert "<td>&lt;b&gt;</td><td>12345678</td>" in page and page.count("<tr>") == 12
    assert repr(sheet).splitlines()[-3:] == ["     12345777", "100 rows × 2 columns", "A note."]
    assert pd.DataFrame(sheet)["<i>"].isna().sum() == 50


def test_a_spreadsheets_serial_numbers_are_not_taken_for_the_dates_that_were_trained_on(start, tmp_path):
    rows = [f"{1900 + 3 * i}-01-15,{i % 7},{i / 2}" for i in range(40)]
    (tmp_path / "old.csv").write_text("\n".join(["day,wind,target", *rows]))
    (tmp_path / "new.csv").write_text("day,wind\n10973,3\n")
    run = start(data={"source": tmp_path / "old.csv", "roles": {"day": "input"}})
    with pytest.raises(StudioError, match=r'"day" held dates .* line 2 has the number "10973"'):
        run.predict(tmp_path / "new.csv")


POINTS = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 2)) * [1, 50] + [0, 900], columns=["a", "b"])


def test_several_targets_are_each_predicted_in_their_own_units(start):
    y = pd.DataFrame({"big": 1e4 + 3 * POINTS.b, "small": POINTS.a / 1e3})
    run = start(data={"x": POINTS, "y": y}, network={"hidden": []})
    run.train(500)
    sheet = run.predict(POINTS.assign(**{"predicted big": 0}))
    assert [sheet.names[place] for place in sheet.predicted] == ["predicted big", "predicted small"]
    own = predictions(run.snapshot())
    for name in y:
        np.testing.assert_allclose(sheet[f"predicted {name}"], y[name], atol=y[name].std() / 100)
        np.testing.assert_array_equal(own[name], y[name])


@pytest.mark.parametrize(
    ("network", "loss", "score"),
    [
        ({}, "auto", "P({})"),
        ({"output": "tanh"}, "auto", "output for {}"),
        ({"output": "sign"}, "auto", "output for {}"),
        ({}, "hinge", "output for {}"),
        ({"one_per_class": True}, "squared_error", "output for {}"),
    ],
)
@pytest.mark.parametrize("several", [False, True])
def test_classes_are_right_under_every_output(start, network, loss, score, several):
    x = POINTS[(POINTS.a.abs() > 0.3) & ((POINTS.b - 900).abs() > 15)]
    y = pd.DataFrame({"p": np.where(x.a > 0, "yes", "no"), "q": np.where(x.b > 900, "up", "down")}, x.index)
    data = {"x": x, "y": y if several else y.p, "held_out": 0}
    run = start(data=data, network={"hidden": [], **network}, training={"loss": loss})
    run.train(1000)
    sheet = run.predict(x)
    assert sheet["predicted p" if several else "prediction"].tolist() == y.p.tolist()
    assert sheet.names[-1] == score.format("q: up" if several else "yes")


def test_an_autoencoder_gives_back_numbers_and_categories(start):
    x = POINTS.assign(side=np.where(POINTS.a > 0, "east", "west"))
    data = {"x": x, "task": "autoencoder", "roles": {"side": "input"}}
    run = start(data=data, network={"hidden": []})
    run.train(1000)
    sheet = run.predict(x)
    np.testing.assert_allclose(sheet["reconstructed b"], x.b, atol=1)
    assert sheet["reconstructed side"].tolist() == x.side.tolist()


@pytest.mark.parametrize("source", ["recall", "sort", "grammar", "text"])
def test_sequences_are_given_and_answered_in_their_symbols(start, tmp_path, source):
    text = {"text": "".join(np.random.default_rng(0).choice(list('aA1 ,"?-=\n'), 400))}
    data = text if source == "text" else {"source": source, "rows": 40}
    run = start(data=data | {"length": 6}, network={"hidden": [{"kind": "rnn", "units": 3}]})
    dataset, rows = (
        run.model.dataset,
        np.sort(np.concatenate([each.rows for each in run.model.parts.values()])),
    )
    sheet = dict(predictions(run.snapshot()).columns)
    at = " at step 5" if dataset.each_step else ""
    logits = run.to_torch()(torch.tensor(dataset.x[rows]).long())
    chosen = (logits[:, 4] if at else logits).argmax(-1)
    assert list(sheet[f"prediction{at}"]) == [dataset.classes[each] for each in chosen]
    assert list(sheet["step 2"]) == [dataset.sequence.labels[int(each)] for each in dataset.x[rows, 1]]
    if at:
        assert list(sheet[f"target{at}"]) == [dataset.classes[int(each)] for each in dataset.y[rows, 4]]

    steps = [f"step {step}" for step in range(1, 7)]
    lines = [steps, *map(list, zip(*(sheet[name] for name in steps), strict=True))]

    def answers():
        with (tmp_path / "new.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(lines)
        return run.predict(tmp_path / "new.csv")

    assert list(answers()[f"prediction{at}"]) == list(sheet[f"prediction{at}"])
    lines[3][1] = "unknown"
    with pytest.raises(StudioError, match="Row 3 has no symbol at step 2"):
        answers()


def test_random_weights_are_called_untrained_whatever_settings_were_changed(start):
    run = start()
    run.change({"training.learning_rate": 0.123})
    assert "The run has not been trained yet." in run.predict(np.zeros((1, 2))).notes
    run.set_values(0, 1.0)
    assert "The run has not been trained yet." not in run.predict(np.zeros((1, 2))).notes
