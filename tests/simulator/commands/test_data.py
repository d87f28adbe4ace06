import argparse
import json

import pytest
from PIL import Image

from simulator.commands import data

TEXT = "id;size;grade;kind\n7;1,5;1;oak\n3;NA;2;elm\n9;2,5;1;oak\n"


@pytest.fixture
def text_file(tmp_path):
    def write(text):
        path = tmp_path / "table.csv"
        path.write_text(text, encoding="utf-8")
        return path

    return write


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


def test_the_positive_class_and_the_missing_codes_are_options(text_file, capsys):
    path = text_file("size,kind\n1.5,oak\n-999,elm\n-999,oak\n2.5,elm\n")
    for words, missing in (([], 2), (["--missing"], 0), (["--missing", "-999", "1.5"], 3)):
        run(path, "--json", "--positive", "elm", *words)
        report = json.loads(capsys.readouterr().out)
        assert (report["classes"], report["columns"][0]["missing"]) == (["oak", "elm"], missing)


def test_a_text_is_shown_by_its_symbols(text_file, capsys):
    run(str(text_file("a b\nb a\n" * 5)), "--task", "text")
    assert capsys.readouterr().out.startswith("Task: text\nSymbols: ↵ ␣ a b\n40 characters of 4 kinds")


def test_a_folder_of_pictures_is_described_by_its_classes(tmp_path, capsys):
    for shade, name in enumerate(("elm/1.png", "oak/1.png", "oak/2.png")):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        Image.new("L", (6, 4), shade).save(tmp_path / name)
    run(tmp_path)
    assert "Classes: elm (1), oak (2)\n3 pictures, read at 4 × 6." in capsys.readouterr().out
    run(tmp_path, "--json")
    assert json.loads(capsys.readouterr().out)["shape"] == [1, 4, 6]
