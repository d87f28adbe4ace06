import argparse
import json

from simulator.commands import data

TEXT = "id;size;grade;kind\n7;1,5;1;oak\n3;NA;2;elm\n9;2,5;1;oak\n"


def run(*words):
    parser = argparse.ArgumentParser()
    data.add_arguments(parser)
    data.main(parser.parse_args(map(str, words)))


def test_json_describes_every_column(text_file, capsys):
    run(text_file(TEXT), "--target", "Kind", "--category", "grade", "--json")
    report = json.loads(capsys.readouterr().out)
    assert (report["rows"], report["target"], report["task"]) == (3, "kind", "classification")
    assert report["classes"] == ["elm", "oak"]
    assert [[column[key] for key in ("name", "kind", "role", "missing")] for column in report["columns"]] == [
        ["id", "number", "ignored", 0],
        ["size", "number", "input", 1],
        ["grade", "category", "input", 0],
        ["kind", "category", "target", 0],
    ]


def test_text_says_how_the_table_was_read(text_file, capsys):
    run(text_file(TEXT))
    shown = capsys.readouterr().out
    assert "semicolon-separated, decimal commas, with a header" in shown
    assert '"id" is left out: it is an id.' in shown
