import math
import subprocess
import sys
from unittest.mock import patch

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QGuiApplication

from simulator.analysis.inspector import derivations
from simulator.analysis.inspector.arithmetic import Subject
from simulator.analysis.inspector.explanation import explain
from simulator.analysis.inspector.rounding import WrittenTerm, write_out
from widgets.controls import typeset
from widgets.controls.theme import theme
from widgets.controls.typeset import outline
from widgets.features.inspector.boxes import formulas_of


@pytest.fixture
def xor(studio, reference):
    case = reference("xor_gradients")
    network = {"hidden": [3], "activation": "sigmoid", "start": case["start"]}
    student = studio(data={"source": "xor"}, network=network, training={"learning_rate": 1.0})
    return student, student.panel("chain_rule"), case


def read(text):
    return float(text.replace("−", "-"))


def tiles(panel):
    return {part.of.name: part.text for part in panel.sheet.page.line.parts if isinstance(part, WrittenTerm)}


def result(panel):
    return read(panel.sheet.page.line.result.text)


def violet_pixels(widget):
    image = widget.grab().toImage()
    return np.count_nonzero(
        np.frombuffer(image.constBits(), np.uint32) == QColor(theme.colours.violet).rgba()
    )


def select(student, **what):
    student.session.select(**what)
    student.settle()


def test_a_weight_shows_its_chain_rule_its_witnesses_and_its_update(xor):
    student, panel, case = xor
    student.session.follow(3)
    select(student, parameter=0)
    shown = tiles(panel)
    assert list(shown) == ["output error", "outgoing weight", "slope of sigmoid", "input"]
    assert math.prod(map(read, shown.values())) == pytest.approx(result(panel), abs=5e-5)
    assert violet_pixels(panel.sheet) > 30
    text = panel.sheet.page.line.result.text
    student.until(lambda: panel.witnesses.autograd.text() == f"✓ PyTorch autograd {text}")
    assert panel.witnesses.difference.text() == f"✓ finite difference {text}"

    gradient, weight = case["gradients"][0]["weights"][0][0], case["start"][0]["weights"][0][0]
    student.choose(panel.stage_list, "Batch")
    assert result(panel) == round(gradient, 4)
    student.click(panel.later)
    assert result(panel) == round(weight - gradient, 4)
    student.choose(panel.stage_list, "Matrices")
    shapes = [part.of.value.shape for part in panel.sheet.page.line.parts if isinstance(part, WrittenTerm)]
    assert shapes == [(4, 2), (2, 3), (1, 3)]


def test_with_nothing_selected_it_follows_the_cursor_and_a_term_leads_to_its_source(xor):
    student, panel, _ = xor
    assert "Click a" in panel.witnesses.autograd.text()
    student.trigger("by_neuron")
    seen = []
    for _ in range(7):
        student.trigger("step")
        seen.append((panel.sheet.page.line.step.stage, panel.subject.text().partition(" ·")[0]))
    hidden = [("forward", f"Hidden 1 unit {unit}") for unit in (1, 2, 3)]
    output = [(stage, "Output") for stage in ("forward", "loss", "backward")]
    assert seen == [*hidden, *output, ("backward", "Hidden 1 unit 1")]
    assert result(panel) == round(student.snapshot.trace.workspace.plane(0, "dz")[0, 0], 4)
    panel.sheet.grab()
    [area] = [area for area, term in panel.sheet.terms if term.name == "outgoing weight"]
    student.click(panel.sheet, area.center())
    assert panel.subject.text().startswith("hidden 1 unit 1 → output")


def test_working_it_out_hides_each_number_until_it_is_typed(xor):
    student, panel, _ = xor
    answers = []
    panel.answered.connect(answers.append)
    student.session.follow(3)
    student.trigger("work_it_out")
    assert panel.sheet.accessibleDescription().endswith("= ?")
    assert not panel.witnesses.isVisible()
    student.type(panel.quiz.entry, "one")
    assert "not a number" in panel.quiz.verdict.text() and panel.sheet.hiding
    student.type(panel.quiz.entry, "1.689 + 0.287")
    assert panel.quiz.verdict.text() == "✗ Not 1.976. Try once more." and panel.sheet.hiding
    student.type(panel.quiz.entry, "1.689 * 1 - 0.287")
    assert panel.quiz.verdict.text() == "✓ Right: it is 1.4017."
    assert not panel.sheet.hiding
    student.press(Qt.Key_Return)
    assert panel.sheet.hiding and student.snapshot.cursor == 0
    student.type(panel.quiz.entry, "-0.802")
    assert panel.quiz.verdict.text() == "✗ Mind the sign. Try once more."
    student.type(panel.quiz.entry, "0.5")
    assert panel.quiz.verdict.text() == "✗ Not 0.5: it is 0.8025."
    student.press(Qt.Key_Return)
    assert student.snapshot.cursor == 1 and panel.subject.text().startswith("Hidden 1 unit 2")
    student.click(panel.quiz.show_me)
    assert not panel.sheet.hiding and answers == [True, False]


def test_long_feedback_is_shown_whole_and_a_lesson_ends_the_quiz(xor):
    student, panel, _ = xor
    student.trigger("work_it_out")
    student.type(panel.quiz.entry, "0.35 * 0.1 + 0.9 * 0.8 + qqq(2)")
    verdict = panel.quiz.verdict
    assert "The functions are" in verdict.text()
    student.qtbot.waitUntil(lambda: verdict.height() >= verdict.heightForWidth(verdict.width()))
    assert panel.rect().contains(verdict.mapTo(panel, verdict.rect().bottomRight()))
    student.window.open("xor-sigmoid")
    student.until(lambda: not panel.quiz_button.isChecked())
    student.settle()
    assert not panel.sheet.hiding and not panel.quiz.isVisible()


def test_why_and_nudge_open_in_the_steps_place_and_leave_the_run_alone(xor):
    student, panel, _ = xor
    student.session.follow(3)
    select(student, parameter=0)
    values, gradient = student.snapshot.values.copy(), result(panel)
    student.click(panel.nudge)
    assert panel.sheet.page.nudge.changes[-1].value == pytest.approx(0.01 * gradient, rel=0.02)
    assert violet_pixels(panel.sheet) > 30
    student.click(panel.why)
    student.click(panel.earlier)
    student.click(panel.earlier)
    assert "the other is 1 − a" in panel.sheet.accessibleDescription() and not panel.nudge.isChecked()
    assert np.array_equal(student.snapshot.values, values)
    student.click(panel.copy)
    assert "a(1 - a)" in QGuiApplication.clipboard().text()


def test_a_pinned_panel_says_so_while_stepping_and_can_follow_again(xor):
    student, panel, _ = xor
    inspected = []
    student.session.inspected.connect(inspected.append)
    select(student, parameter=2)
    assert not panel.unpin.isVisible() and inspected[-1] == 2
    student.trigger("by_neuron")
    student.trigger("step")
    assert panel.unpin.isVisible()
    student.click(panel.unpin)
    assert panel.subject.text().startswith("Hidden 1 unit 1") and inspected[-1] is None
    assert not panel.unpin.isVisible()


def test_every_derivation_can_be_typeset():
    reasons = [each for each in vars(derivations).values() if isinstance(each, derivations.Derivation)]
    assert all(
        outline(why.latex, False).width > 2 for why in (*reasons, *derivations.SLOPES.values()) if why.latex
    )


def test_the_history_ends_at_the_present_weight_and_a_large_card_shows_many_steps(xor):
    student, panel, _ = xor
    student.session.seek(30)
    select(student, parameter=4)
    student.click(panel.history)
    epochs, values = panel.plot._lines[0].getData()
    assert (epochs[-1], values[-1]) == (30, student.snapshot.values[4])
    assert violet_pixels(panel.plot) > 30
    student.click(student.window.workspace.cards["bottom"].maximize)
    student.qtbot.waitUntil(lambda: len(panel.sheet.page.lines) >= 3)
    assert panel.plot.isVisible() and panel.sheet.isVisible()


def test_a_competitive_unit_shows_distance_winner_and_move(studio):
    data = {"x": [[1.0, 2.0], [1.0, 2.0]], "task": "clustering"}
    student = studio(data=data, competitive={"start": [[4, 6], [1, 0]], "learning_rate": 0.25})
    panel = student.panel("chain_rule")
    select(student, competitor=1)
    for stage, working in [
        ("distance", "(1 − 1)² + (2 − 0)² = 4"),
        ("winner", "min(25, 4) = 4"),
        ("move", "0.25 × (2 − 0) = 0.5"),
    ]:
        student.choose(panel.stage_list, stage.capitalize())
        assert panel.sheet.accessibleDescription().endswith(working)
    assert panel.witnesses.difference.text().startswith("✓ finite difference 0.5")


@pytest.mark.parametrize(
    "sections",
    [
        {
            "network": {
                "batch_norm": True,
                "residual": True,
                "dropout": 0.2,
                "hidden": [2, 2],
                "activation": ["gelu", "leaky_relu"],
            }
        },
        {"data": {"source": "iris"}, "training": {"optimizer": "adamw", "weight_decay": 0.1, "l1": 50}},
        {
            "training": {
                "optimizer": "rmsprop",
                "momentum": 0.5,
                "weight_decay": 0.1,
                "l1": 0.01,
                "loss": "squared_error",
            }
        },
        {"network": {"hidden": []}, "training": {"loss": "perceptron", "batch_size": 1}},
        {"competitive": {"frequency_sensitive": True}},
        {"competitive": {"rule": "oja"}},
        {
            "network": {"hidden": [2], "activation": "max(x, x^2 / 3) - e^-x"},
            "training": {"clip": 0.1, "schedule": "step", "nesterov": True},
            "notation": {"delta": "negative_gradient", "weights": "units_by_inputs"},
        },
    ],
)
def test_every_formula_can_be_typeset(start, sections):
    snapshot = start(**sections).snapshot()
    for index in {*range(0, snapshot.model.parameter_slice.stop, 4)}:
        for step in explain(snapshot, Subject(parameter=index)).steps:
            formulas = [(step.formula, True), *formulas_of(write_out(step))]
            assert all(outline(*each).width > 0.2 for each in formulas)


def test_the_window_never_imports_pytorch_and_closes_while_it_loads():
    script = """
import sys
from PySide6.QtWidgets import QApplication
app = QApplication([])
import widgets
from PySide6.QtCore import QEventLoop
from simulator.model.torch_process import torch_process
window = widgets.MainWindow()
window.show()
while not window.settled:
    app.processEvents(QEventLoop.WaitForMoreEvents)
assert not torch_process.started
window.session.select(parameter=0)
while not torch_process._child:
    app.processEvents(QEventLoop.WaitForMoreEvents)
child = torch_process._child
window.close()
assert child.returncode and "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True, timeout=120)


def test_the_next_steps_formulas_are_typeset_while_the_window_waits(studio):
    student = studio(network={"hidden": [3]})
    student.session.set_pace("phase")
    typeset._outline.cache_clear()
    student.panel("chain_rule")
    frames = student.window.frames
    for _ in range(3):
        frames.customEvent(None)  # as after painting
        frames._worker.submit(int).result()
        before = typeset._outline.cache_info().misses
        student.session.step()
        with patch.object(frames, "_prepare_ahead"):
            student.settle()
        assert typeset._outline.cache_info().misses == before > 0
