import json
import os
import re
import subprocess
import sys

import numpy as np
import pytest

from simulator.base.errors import StudioError
from simulator.commands import cli
from simulator.lessons import course
from simulator.lessons.claims import faults
from simulator.lessons.glossary import term_faults
from simulator.opening import open_any

every_lesson = pytest.mark.parametrize("name", course.names())


def test_the_course_has_no_stray_file():
    stems = {each.name.removesuffix(".toml") for each in course.FOLDER.iterdir() if ".toml" in each.name}
    assert stems == {"course", *course.names()}


@every_lesson
def test_every_number_and_outcome_in_the_text_is_confirmed_by_a_real_run(name):
    lesson = course.bundled(name)
    assert faults(lesson) == []
    if lesson.plan.format > 1:
        assert term_faults(lesson) == []
        why = lesson.plan.why
        assert 200 <= len(re.sub(r"\$+[^$]+\$+", "x", f"{why.text} {why.after}").split()) <= 500
        assert why.figure
        assert why.reading
        assert any(task.kind == "make" for task in lesson.plan.tasks)
        assert all(task.hint or task.hints for task in lesson.plan.tasks if task.check.answer is not None)
    assert 2 <= len(lesson.plan.tasks) <= 6
    for task in lesson.plan.tasks:
        if task.kind == "predict":
            assert task.written_answer in [claim.says for claim in task.claims]


def test_lessons_carry_the_reference_rows_and_starting_weights(reference):
    def flat(layers):
        return np.concatenate([np.append(layer["weights"], layer["biases"]) for layer in layers]).tolist()

    moons, line, clusters = (reference(each) for each in ("moons", "line_descent", "competitive_one_pass"))
    expected = {
        "learning-rate": (np.c_[line["x"]].tolist(), [line["start"]["w"], line["start"]["b"]]),
        "dead-units": (clusters["x"], np.ravel(clusters["start"]).tolist()),
    }
    for name in ("overfitting", "remedies", "cross-validation", "dropout"):
        expected[name] = moons["x"][:60], flat(moons["start"]["64"])
    for name, case in (
        ("xor-sigmoid", "xor_sigmoid"),
        ("xor-tanh", "xor_tanh"),
        ("gradient-check", "xor_gradients"),
    ):
        expected[name] = reference(case)["x"], flat(reference(case)["start"])
    for name, (x, start) in expected.items():
        run = open_any(name)
        assert (run.x_train.tolist(), run.parameters.tolist()) == (x, start), name


def command(*arguments):
    return cli.run(arguments, "", {"lessons": "simulator.commands.lessons"})


def test_the_command_lists_the_lessons(capsys):
    assert command("lessons", "--json") == 0
    listed = json.loads(capsys.readouterr().out)
    assert len(listed) == len(course.names())
    assert (listed[0]["name"], listed[0]["group"]) == ("tour", "The core path")
    command("lessons")
    assert "   1  tour" in capsys.readouterr().out


def test_the_command_verifies_a_teachers_claims(small_text, tmp_path, capsys):
    (path := tmp_path / "mine.toml").write_text(small_text("Go ", "The loss ends at 0.123. Go "))
    assert command("lessons", "--verify", str(path)) == 1
    assert "0.123 is neither a setting nor claimed" in capsys.readouterr().out
    assert command("lessons", "--verify", "tour") == 0


def test_commands_take_a_lessons_name_or_file(small_text, tmp_path, capsys):
    command("train", "learning-rate", "--json")
    assert json.loads(capsys.readouterr().out)["train_loss"] == pytest.approx(0.5184, abs=1e-4)
    (path := tmp_path / "mine.toml").write_text(small_text(), encoding="utf-8-sig")
    command("train", str(path), "--json")
    assert json.loads(capsys.readouterr().out)["epoch"] == 500


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("xor_tanh", 'Did you mean "xor-tanh"'),
        ("qqq", "lists the lessons"),
        ("tour.toml", "There is no file"),
    ],
)
def test_a_mistyped_name_gets_a_suggestion(name, message):
    with pytest.raises(StudioError, match=message):
        open_any(name)


def test_the_numbers_hold_where_another_processor_rounds_products_differently():
    program = (
        "from simulator.lessons import claims, course\n"
        "print([fault for name in course.names() for fault in claims.faults(course.bundled(name))])"
    )
    without_fused_multiply_add = os.environ | {"OPENBLAS_CORETYPE": "Nehalem"}
    printed = subprocess.check_output(
        [sys.executable, "-c", program], env=without_fused_multiply_add, text=True
    )
    assert printed.strip() == "[]"
