import re

import pytest

import widgets
from simulator.base.errors import StudioError
from simulator.commands import cli

EXERCISE = "[data]\nx = [[0.35, 0.9]]\ny = [0.5]\n[network]\nhidden = [2]\n"


def solve(*arguments):
    return cli.run(["solve", *map(str, arguments)], "", {"solve": "widgets.commands.solve"})


@pytest.fixture
def exercise(tmp_path):
    path = tmp_path / "exercise.toml"
    path.write_text(EXERCISE)
    return path


def test_it_writes_several_updates_as_latex(exercise):
    out = exercise.with_suffix(".tex")
    assert solve(exercise, out, "--updates", 3) == 0
    assert re.findall(r"\\subsection\*\{(.*)\}", out.read_text()) == [
        "Summary",
        "Update 1",
        "Update 2",
        "Update 3",
    ]


def test_sheets_and_their_key_are_pages_of_text_with_no_display(exercise, monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    out = exercise.with_suffix(".pdf")
    assert solve(exercise, out, "--variants", 2) == 0
    pdf = out.read_bytes()
    assert len(re.findall(rb"/Type /Page\b", pdf)) >= 4
    assert b"STIXTwoMath" in pdf and b"/ToUnicode" in pdf
    assert b"/Subtype /Image" not in pdf


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("out.docx", (), "must end in .pdf, .tex, .md"),
        ("nowhere/out.md", (), "there is no folder"),
        ("out.md", ("--variants", 0), "variants must be from 1 to 100"),
        ("out.md", ("--variants", 50, "--updates", 5), "250 updates in all"),
    ],
)
def test_bad_arguments_are_named_and_write_nothing(exercise, capsys, name, options, message):
    assert solve(exercise, exercise.parent / name, *options) == cli.BAD_INPUT
    assert message in capsys.readouterr().err
    assert list(exercise.parent.iterdir()) == [exercise]


def test_neither_the_source_nor_its_table_is_replaced(exercise, start):
    link = exercise.with_suffix(".md")
    link.symlink_to(exercise)
    assert solve(exercise, link) == cli.BAD_INPUT
    assert exercise.read_text() == EXERCISE
    table = exercise.with_name("table.csv")
    table.write_text("a,b\n" + "".join(f"{row}.5,{row * row}.25\n" for row in range(12)))
    table.with_suffix(".md").symlink_to(table)
    with pytest.raises(StudioError, match="would be overwritten"):
        widgets.solve(start(data={"source": str(table)}), table.with_suffix(".md"))
