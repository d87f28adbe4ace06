import json
from argparse import ArgumentParser
from pathlib import Path

import pytest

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


def test_the_quantization_error_says_that_it_is_squared(printed):
    line = printed(train, "named_rows.dat", "--epochs", "2").splitlines()[-1]
    run = open_any(str(SAMPLES / "named_rows.dat"))
    run.train(2)
    squares = ((run.model.train.x[:, None] - run.snapshot().units) ** 2).sum(axis=2).min(axis=1)
    name, value, meaning = line.split(maxsplit=2)
    assert (name, meaning) == ("quantization_error", "(mean squared distance to the nearest unit)")
    assert float(value) == pytest.approx(squares.mean(), rel=1e-5)
