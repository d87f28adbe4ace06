import json
from argparse import ArgumentParser
from pathlib import Path

import pytest

from simulator.analysis.generalisation.cross_validation import CrossValidation
from simulator.commands import cv, train
from simulator.opening import open_any

SAMPLES = Path(__file__).parents[1] / "data/tables/meaning/samples"


@pytest.fixture
def printed(capsys):
    def run(command, name, *words):
        parser = ArgumentParser()
        command.add_arguments(parser)
        command.main(parser.parse_args([str(SAMPLES / name), *words]))
        return capsys.readouterr().out

    return run


@pytest.mark.parametrize(
    ("command", "words"), [(train, ["--epochs", "1"]), (cv, ["--grid", "training.epochs=1", "--folds", "2"])]
)
def test_what_was_chosen_comes_first_and_is_in_the_json(printed, command, words):
    lines = printed(command, "label_first_named.csv", *words).splitlines()
    assert lines[:3] == [
        "Target: tier",
        "Task: classification, into 4 classes",
        "Inputs: passed, hours, marks",
    ]
    assert 'The other candidate is "passed"' in lines[3]
    report = json.loads(printed(command, "label_first_named.csv", *words, "--json"))
    assert (report["target"], report["task"]) == ("tier", "classification")
    assert (report["inputs"], report["notes"]) == (["passed", "hours", "marks"], [lines[3]])


@pytest.fixture
def two_targets(tmp_path):
    path = tmp_path / "two.toml"
    source = (SAMPLES / "parts_sum_to_target.csv").as_posix()
    path.write_text(f'[data]\nsource = "{source}"\ntarget = ["adults", "children"]\n')
    return path


def test_train_scores_each_of_several_outputs(printed, two_targets):
    report = json.loads(printed(train, two_targets, "--epochs", "3", "--json"))
    assert report["target"] == ["adults", "children"]
    assert report["outputs"]["children"]["held_out_r2"] == report["held_out_r2[children]"]
    lines = printed(train, two_targets, "--epochs", "3").splitlines()
    assert lines[0] == "Target: adults, children"
    assert lines[-1].split()[:2] == ["children", f"{report['train_rmse[children]']:.6g}"]


def test_cv_scores_each_output_of_the_winner_on_its_folds(printed, two_targets):
    words = ["--grid", "training.epochs=3", "--folds", "2"]
    report = json.loads(printed(cv, two_targets, *words, "--json"))
    result = CrossValidation.plan(open_any(str(two_targets)).model, {"training.epochs": [3]}, 2).completed()
    folds = [result.replay(0, fold).metrics()["validation_rmse[adults]"] for fold in range(2)]
    assert report["outputs"]["adults"]["validation_rmse"] == pytest.approx(sum(folds) / 2)
    assert "held_out" not in json.dumps(report)
    assert "held_out_r2" in printed(cv, two_targets, *words, "--reveal")


def test_the_quantization_error_says_that_it_is_squared(printed):
    line = printed(train, "named_rows.dat", "--epochs", "2").splitlines()[-1]
    run = open_any(str(SAMPLES / "named_rows.dat"))
    run.train(2)
    squares = ((run.model.train.x[:, None] - run.snapshot().units) ** 2).sum(axis=2).min(axis=1)
    name, value, meaning = line.split(maxsplit=2)
    assert (name, meaning) == ("quantization_error", "(mean squared distance to the nearest unit)")
    assert float(value) == pytest.approx(squares.mean(), rel=1e-5)


def test_a_forecast_is_printed_beside_the_last_value(printed, tmp_path):
    (path := tmp_path / "sales.csv").write_text(
        "\n".join(["year,sold", *(f"{1950 + n}-01,{3 * n}" for n in range(40))])
    )
    report = json.loads(printed(train, path, "--json", "--epochs", "1"))
    assert (report["task"], report["baseline"]["held_out_rmse"]) == ("forecast", pytest.approx(3))
    assert "Same as the last value" in printed(train, path, "--epochs", "1")


def test_a_loss_with_no_value_is_null_in_the_json(printed, tmp_path):
    path = tmp_path / "log.toml"
    path.write_text('[network]\nactivation = "log(x + 3.5)"\ninit = "normal"\ninit_deviation = 5\n')
    report = json.loads(printed(train, path, "--json"))
    assert report["train_loss"] is None and "has no finite value" in report["stop"]
