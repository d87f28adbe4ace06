import re
import runpy
from argparse import ArgumentParser

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QGuiApplication, QTextCursor
from PySide6.QtWidgets import QFileDialog, QToolTip

from tests.simulator.export.shaped_experiments import on_sequences
from widgets.commands import export

XOR = {
    "data": {"x": [[0, 0], [0, 1], [1, 0], [1, 1]], "y": [0, 1, 1, 0]},
    "network": {"hidden": [3]},
    "training": {"epochs": 4, "optimizer": "sgd"},
}


def lit_lines(view):
    lines = view.toPlainText().splitlines()
    return [lines[number].strip() for number in view.lit]


def point_at(student, view, text):
    """Rest the pointer on the start of some text, and return the tip."""
    cursor = QTextCursor(view.document())
    cursor.setPosition(view.toPlainText().index(text))
    student.qtbot.mouseMove(view.viewport(), view.cursorRect(cursor).center() + QPoint(3, 0))
    student.settle()
    return QToolTip.text()


def numbers_in(tip):
    return [float(each.replace("−", "-")) for each in re.findall(r"<nobr>(.*?)</nobr>", tip)]


def test_it_opens_from_the_menu_and_lights_each_step(studio):
    student = studio(**XOR)
    assert "code" not in student.window.workspace.offered()
    student.trigger("show_the_code")
    view = student.window.panel("code").view
    assert lit_lines(view) == []
    student.session.send(lambda run: run.step("layer"))
    student.settle()
    assert lit_lines(view) == ["z1 = x @ W1 + b1", "a1 = np.tanh(z1)"]
    student.session.send(lambda run: run.change({"notation.weights": "units_by_inputs"}))
    student.settle()
    assert lit_lines(view)[0] == "z1 = W1 @ x + b1"


def test_pointing_at_a_variable_shows_its_shape_and_the_runs_values(studio):
    student = studio(**XOR)
    view, trace = student.panel("code").view, student.snapshot.trace
    tip = point_at(student, view, "d1 = ")
    assert "shape (4, 3)" in tip
    assert numbers_in(tip) == pytest.approx(trace.workspace.plane(0, "dz").ravel(), abs=1e-4)
    both = [*trace.before.values[:6], *trace.after.values[:6]]
    assert numbers_in(point_at(student, view, "W1 + b1")) == pytest.approx(both, abs=1e-4)


def test_a_loop_over_time_says_its_step_and_shows_that_steps_values(studio):
    student = studio(**on_sequences("recall", [{"kind": "rnn", "units": 2}]))
    view = student.panel("code").view
    student.session.send(lambda run: [run.step("layer") for _ in range(3)])
    student.settle()
    assert lit_lines(view)[0] == "for t in range(steps):  # now t = 2"
    state = student.snapshot.trace.workspace.plane(0, "h[2]")
    assert numbers_in(point_at(student, view, "h1[t] = ")) == pytest.approx(state.ravel(), abs=1e-4)
    student.session.send(lambda run: run.train(5))
    student.settle()
    assert view.toPlainText().startswith("epochs = 5\nrate")


def test_long_lines_wrap_and_a_selection_outlasts_a_step(studio):
    network = {"hidden": [3], "batch_norm": True}
    student = studio(data=XOR["data"], network=network, training={"optimizer": "adam", "l1": 0.01})
    view = student.panel("code").view
    assert view.document().idealWidth() <= view.viewport().width()
    student.click(view.viewport())
    student.press(Qt.Key_A, Qt.ControlModifier)
    student.session.send(lambda run: run.step("layer"))
    student.settle()
    student.press(Qt.Key_C, Qt.ControlModifier)
    assert QGuiApplication.clipboard().text() == view.toPlainText()


def test_copy_save_and_the_command_give_the_lines_shown_as_a_script(studio, start, tmp_path, monkeypatch):
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "saved.py"), ""))
    student = studio(**XOR)
    panel = student.panel("code")
    student.click(panel.copy)
    student.click(panel.save)
    run = start(**XOR)
    run.save(tmp_path / "xor.bprun")
    parser = ArgumentParser()
    export.add_arguments(parser)
    export.main(parser.parse_args([str(tmp_path / "xor.bprun"), str(tmp_path / "out.py"), "--numpy"]))

    script = (tmp_path / "saved.py").read_text()
    assert script == QGuiApplication.clipboard().text() == (tmp_path / "out.py").read_text()
    assert set(panel.view.toPlainText().splitlines()) <= set(script.splitlines())
    run.train()
    assert np.allclose(runpy.run_path(str(tmp_path / "saved.py"))["W1"].ravel(), run.values[:6], 0, 1e-9)
