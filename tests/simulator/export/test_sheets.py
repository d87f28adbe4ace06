import csv

import numpy as np
import pytest
import torch

from simulator import Run, StudioError
from simulator.export import SHEETS, Sheet, predict_table


def read(sheet, folder):
    sheet.save(folder / "out.csv")
    with (folder / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def priced(start, tmp_path):
    rows = (
        f"{i},{'@b' if i % 2 else 'a'},{1e6 + 1000 * i + 5000 * (i % 2)}\n" for i in (*range(30), *range(9))
    )
    (tmp_path / "t.csv").write_text("=A1,kind,price\n" + "".join(rows))
    run = start(data={"source": tmp_path / "t.csv", "target": "price"}, network={"hidden": []})
    run.train(400)
    return run


def test_the_history_ends_at_this_moment_with_every_digit(start, tmp_path):
    run = start()
    first = run.metrics()
    run.train(300)
    run.seek(201)
    lines = read(SHEETS["history"](run.snapshot()), tmp_path)
    assert {name: float(value) for name, value in lines[0].items()} == {"update": 0, "epoch": 0, **first}
    assert {name: float(value) for name, value in lines[-1].items()} == {
        "update": 201,
        "epoch": 201,
        **run.metrics(),
    }


def test_each_weight_has_the_name_that_the_window_gives_it(start, tmp_path):
    run = start(network={"batch_norm": True}, competitive={})
    lines = read(SHEETS["weights"](run.snapshot()), tmp_path)
    assert [float(line["value"]) for line in lines] == run.values.tolist()
    for index, line in enumerate(lines):
        if line["kind"] in ("weight", "bias"):
            name = f"{line['from']} → {line['to']}" if line["from"] else f"bias of {line['to']}"
            assert name == run.model.value_name(index).replace("competitive ", "")


def test_predictions_agree_with_the_scores_and_keep_the_seal(start, tmp_path):
    run = start(data={"source": "blobs", "noise": 1.5, "added": [{"x": [9, 9], "y": 2}], "erased": [0]})
    run.train(20)
    sheet, target = SHEETS["predictions"](run.snapshot()), run.model.dataset.target.name
    held, train = sheet["part"] == "held out", sheet["part"] == "training"
    assert np.mean((sheet["prediction"] == sheet[target])[held]) == run.metrics()["held_out_accuracy"]
    chances = np.column_stack([sheet[f"P({name})"] for name in run.model.dataset.classes])
    np.testing.assert_allclose(chances[train], run.to_torch()(torch.tensor(run.x_train)).softmax(1).detach())
    assert (sheet["row"][0], sheet["row"][-1], sheet[sheet.names[2]][-1]) == (2, 401, 9)
    run.seal.close()
    assert {line["part"] for line in read(SHEETS["predictions"](run.snapshot()), tmp_path)} == {"training"}
    assert not any("held" in name for name in SHEETS["history"](run.snapshot()).names)


def test_perceptrons_that_tie_predict_as_the_accuracy_counts_them(start):
    run = start(data={"source": "blobs", "held_out": 0}, network={"hidden": [], "output": "step"})
    sheet = SHEETS["predictions"](run.snapshot())
    assert (
        np.mean(sheet["prediction"] == sheet[run.model.dataset.target.name])
        == run.metrics()["train_accuracy"]
    )


def test_formulas_stay_text_and_numbers_stay_numbers(priced, tmp_path):
    assert read(SHEETS["weights"](priced.snapshot()), tmp_path)[0]["from"] == "'=A1"
    line = read(SHEETS["predictions"](priced.snapshot()), tmp_path)[1]
    assert (line["'=A1"], line["kind"]) == ("1.0", "'@b")
    texts = ["-1", "-1+A1", " =1", "\t1", "+x", 'a;="b"']
    lines = read(Sheet([("text", np.array(texts, object)), ("number", np.full(6, -2.5))]), tmp_path)
    assert [line["text"] for line in lines] == ["-1", "'-1+A1", "' =1", "'\t1", "'+x", 'a;="b"']
    assert lines[0]["number"] == "-2.5"


def test_a_reopened_run_predicts_for_a_new_table_in_its_own_units(priced, tmp_path):
    priced.save(tmp_path / "run.bprun")
    (tmp_path / "t.csv").write_text("kind,note,=A1\n@b,x,100\na,y,3\nnew,z,NA\n")
    sheet = predict_table(Run.open(tmp_path / "run.bprun").snapshot(), tmp_path / "t.csv")
    assert sheet["prediction"][:2] == pytest.approx([1_105_000, 1_003_000], abs=1)
    assert sheet["filled inputs"].tolist() == [0, 0, 2]
    assert "1 of 3 rows" in sheet.notes[0]
    assert read(sheet, tmp_path)[2]["'=A1"] == "NA"


@pytest.mark.parametrize(
    ("text", "words"), [("kind,b\na,1\n", "needs"), ("kind,=A1\na,1\na,1e300\n", "Row 2")]
)
def test_a_table_that_cannot_be_predicted_says_why(priced, tmp_path, text, words):
    (tmp_path / "new.csv").write_text(text)
    with pytest.raises(StudioError, match=words):
        predict_table(priced.snapshot(), tmp_path / "new.csv")


def test_a_new_table_that_gives_no_clue_takes_the_runs_decimal_mark(start, tmp_path):
    old, new = tmp_path / "old.csv", tmp_path / "new.csv"
    old.write_text("area;rooms;price\n1.200;3;5\n2.500;4;9\n1.750;2;7\n3.100;5;12\n")
    run = start(data={"source": str(old), "decimal": ",", "held_out": 0})
    new.write_text("area;rooms\n1.500;3\n")
    assert run.predict(new)["area"].tolist() == [1500]
    new.write_text("area;rooms\n1.500;3\n0.5;2\n")
    assert run.predict(new)["area"].tolist() == [1.5, 0.5]
