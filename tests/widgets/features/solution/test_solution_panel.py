import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QGuiApplication
from PySide6.QtPrintSupport import QPrintDialog
from PySide6.QtWidgets import QDialog, QFileDialog

from tests.simulator.export.solution.test_worked import textbook
from widgets.controls.theme import theme


@pytest.fixture
def opened(studio, reference):
    student = studio(**textbook(reference("worked_examples")["no_biases"]))
    assert "solution" not in student.window.workspace.offered()
    student.trigger("worked_solution")
    return student, student.window.panel("solution")


def text_of(paragraphs):
    return "".join(run.text for each in paragraphs for row in each.rows for run in row.runs)


def lit_text(panel):
    return text_of(panel.page.paragraphs[position] for position in panel.page.lit)


def choose_from_menu(student, panel, text):
    next(each for each in panel.save_menu.actions() if each.text() == text).trigger()
    student.settle()


def test_the_page_follows_the_cursor_and_keeps_it_in_view(opened):
    student, panel = opened
    student.session.set_pace("neuron")
    for result in ("0.6803", "0.6637", "0.6903", "0.0181", "0.0407", "0.00265", "0.00817", "0.7976"):
        student.trigger("step")
        assert lit_text(panel).endswith(result)
        assert not panel.page.card.visibleRegion().isEmpty()
    assert panel.page.card.prepared.line.result.text == "0.7976"
    image = panel.view.grab().toImage()
    assert (np.frombuffer(image.constBits(), np.uint32) == QColor(theme.colours.violet_wash).rgba()).any()


def test_any_line_is_copied_as_latex(opened):
    student, panel = opened
    position = next(i for i, each in enumerate(panel.page.paragraphs) if text_of([each]).endswith("0.6903"))
    student.click(panel.page, QPointF(60, panel.page.span(position)[0] + 8))
    student.press(Qt.Key_Down)
    student.click(panel.copy_button)
    copied = QGuiApplication.clipboard().text()
    assert copied.startswith(r"\ell = \frac{1}{2}")
    assert copied.endswith(r"(0.6903 - 0.5)^2 = 0.0181")


def test_it_follows_the_count_of_updates_the_notation_and_the_weights(opened):
    student, panel = opened
    student.choose(panel.updates, "3 updates")
    assert "Update 3" in text_of(panel.page.paragraphs)
    student.session.change({"notation.delta": "negative_gradient"})
    student.settle()
    assert "= −0.0407" in text_of(panel.page.paragraphs)
    student.session.seek(1)
    student.settle()
    assert "Update 4" in text_of(panel.page.paragraphs)


def test_it_shows_no_stale_numbers_while_playing(opened):
    student, panel = opened
    student.session.set_pace("epoch")
    panel.page.setFocus()
    student.session.play()
    student.until(panel.message.isVisible)
    assert not panel.view.isVisible()
    assert not panel.updates.hasFocus()
    student.session.pause()
    student.settle()
    assert panel.view.isVisible()
    assert f"Update {student.snapshot.update + 1:,}" in text_of(panel.page.paragraphs)


def test_a_large_network_is_refused_with_the_reason(studio):
    panel = studio(network={"hidden": [40]}).panel("solution")
    assert panel.message.isVisible()
    assert "40 units in a layer" in panel.message.text()


def test_it_saves_and_prints(opened, monkeypatch, tmp_path):
    student, panel = opened
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "mine"), ""))
    choose_from_menu(student, panel, "Save as Markdown…")
    assert "0.2723" in (tmp_path / "mine.md").read_text(encoding="utf-8")

    def print_to_file(dialog):
        dialog.printer().setOutputFileName(str(tmp_path / "printed.pdf"))
        return QDialog.DialogCode.Accepted

    monkeypatch.setattr(QPrintDialog, "exec", print_to_file)
    choose_from_menu(student, panel, "Print…")
    assert b"STIXTwoMath" in (tmp_path / "printed.pdf").read_bytes()


def test_selecting_a_weight_lights_its_row(opened):
    student, panel = opened
    student.session.select(parameter=5)
    student.settle()
    assert lit_text(panel).endswith("0.8730")


def test_an_exercise_opens_on_it_without_repeating_what_is_given(studio, reference):
    student = studio(**textbook(reference("worked_examples")["no_biases"]), exercise=True)
    student.settle()
    assert "solution" in [each.name for each in student.window.workspace.visible_panels()]
    assert text_of(student.window.panel("solution").page.paragraphs).startswith("1  Forward")


def test_a_refusal_names_settings_as_the_form_does(studio):
    panel = studio(data={"source": "recall", "rows": 80}).panel("solution")
    assert "Try Batch size = 1, Length = 3" in panel.message.text()
