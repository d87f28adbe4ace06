import csv

import numpy as np
import pytest
import torch

from simulator import SHEETS, StudioError
from simulator.export import sheets


def test_every_row_has_the_twins_activities_in_the_datas_order(start, tied):
    run = start(network=tied, data={"rows": 700})
    run.train(epochs=3)
    sheet = SHEETS["activities"](run.snapshot())
    assert sheet["row"].tolist() == list(range(1, 701))
    x = torch.tensor(run.model.preprocessing.inputs(run.model.dataset.x))
    twin = run.to_torch().requires_grad_(False)
    assert np.allclose(sheet["hidden 1 unit 4"], twin[:2](x)[:, 3])
    assert np.allclose(sheet["hidden 2 projection unit 1"], twin[:4](x)[:, 0])
    assert np.allclose(sheet["hidden 2 unit 3"], twin[:5](x)[:, 2])
    assert np.allclose(sheet["output"], twin(x).sigmoid()[:, 0])
    predictions = SHEETS["predictions"](run.snapshot())
    for ours, theirs in (
        ("part", "part"),
        ("prediction", "prediction"),
        ("target", run.model.target_names[0]),
    ):
        assert sheet[ours].tolist() == predictions[theirs].tolist()


def test_one_layer_comes_with_the_outputs_and_each_of_several_targets(start):
    snapshot = start(data={"source": "encoder"}).snapshot()
    sheet = sheets.activities(snapshot, "Hidden 1")
    assert sheet.names[:7] == [
        "row",
        "pattern",
        "part",
        *(f"hidden 1 unit {n}" for n in (1, 2, 3)),
        "output y₁",
    ]
    assert np.array_equal([values for _, values in sheet.columns[-8:]], np.eye(8))
    with pytest.raises(StudioError, match="There are Input, Hidden 1, Output"):
        sheets.activities(snapshot, "Hidden 2")


def test_a_number_to_predict_is_in_its_own_units_and_a_scaled_output_says_so(start):
    run = start(data={"source": "diabetes"})
    sheet = sheets.activities(run.snapshot())
    assert np.array_equal(sheet["target"], run.model.dataset.y)
    trained = run.model.dataset.y[run.model.train.rows]
    assert np.allclose(sheet["prediction"], sheet["output (standardized)"] * trained.std() + trained.mean())


def test_a_sealed_run_has_no_held_out_line(start):
    run = start(data={"rows": 40})
    run.seal.close()
    sheet = sheets.activities(run.snapshot())
    assert sheet["row"].tolist() == (run.model.train.rows + 1).tolist()
    assert "sealed" in sheet.notes[0]


def test_users_text_stays_text_in_a_spreadsheet(start, tmp_path):
    lines = [f"=A{n},{n * 7 % 5}.5,{n * 3 % 7}.25,{'@yes' if n % 2 else '+no'}" for n in range(40)]
    (tmp_path / "in.csv").write_text("\n".join(["name,a,b,kind", *lines]))
    run = start(data={"source": str(tmp_path / "in.csv")})
    sheets.activities(run.snapshot()).save(tmp_path / "out.csv")
    first = next(csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines()))
    assert (first["name"], first["target"]) == ("'=A0", "'+no")


def test_a_table_past_the_limit_is_refused_before_it_is_computed(start):
    run = start(data={"rows": 100_000}, network={"hidden": [512, 512, 512]}, training={"batch_size": 32})
    with pytest.raises(StudioError, match="one layer at a time"):
        sheets.activities(run.snapshot())
