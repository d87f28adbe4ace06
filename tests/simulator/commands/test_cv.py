import json
from argparse import ArgumentParser

import pytest

from simulator import Experiment
from simulator.analysis.generalisation.cross_validation import cross_validate
from simulator.commands import cv

FILE = """
[data]
source = "line"
[network]
hidden = []
[cross_validation]
folds = 3
grid = { "training.learning_rate" = [50, 0.1] }
"""


@pytest.fixture
def command(tmp_path, capsys):
    (tmp_path / "line.toml").write_text(FILE)

    def run(*arguments):
        parser = ArgumentParser()
        cv.add_arguments(parser)
        cv.main(parser.parse_args([str(tmp_path / "line.toml"), *arguments]))
        return capsys.readouterr().out

    return run


def test_the_json_has_every_fold_and_no_held_out_score(command, tmp_path):
    printed = command("--json")
    report, result = json.loads(printed), cross_validate(Experiment.open(tmp_path / "line.toml"))
    assert report["best"] == {"training.learning_rate": 0.1} and "held_out" not in printed
    wild, tame = report["candidates"]
    assert wild["diverged"] and wild["mean"] is None
    assert tame["fold_losses"] == result.scores[1].tolist()


def test_the_table_marks_the_winner_and_reveals_only_on_request(command):
    choices, _, table = command().partition("\n\n")
    assert choices.splitlines() == ["Target: y", "Task: regression", "Inputs: x"]
    lines = table.splitlines()
    assert lines[0] == "6 fits: 2 candidates × 3 folds"
    assert lines[2].endswith("diverged") and lines[3].startswith("* learning rate 0.1")
    printed = command("--grid", "training.weight_decay=0, 5", "--folds", "2", "--reveal")
    assert "Chosen: weight decay 0\n" in printed and "held-out R²" in printed
