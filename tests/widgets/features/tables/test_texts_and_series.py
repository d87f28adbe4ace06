from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from tests.simulator.data.sequences.test_series import ROWS
from tests.simulator.data.sequences.test_text import PROSE
from tests.widgets.features.tables.test_tables import cells, preview_of, shown_preview
from widgets.features.tables.text_preview import TextPreview


def shown_text(student):
    student.until(lambda: any(each.isVisible() for each in student.window.findChildren(TextPreview)))
    student.settle()
    return next(each for each in student.window.findChildren(TextPreview) if each.isVisible())


def test_pasted_prose_becomes_a_text_that_can_be_edited_again(studio):
    student = studio()
    QApplication.clipboard().setText(PROSE)
    student.press(Qt.Key_V, Qt.ControlModifier)
    dialog = shown_text(student)
    assert f"{len(PROSE)} characters of" in dialog.summary.text()
    student.click(dialog.use)
    assert student.snapshot.model.experiment.data.text == PROSE
    assert student.window.isWindowModified()  # the text is in no file
    student.window.guards.clear()

    student.session.change({"training.epochs": 7})
    student.settle()
    student.trigger("open_text")
    dialog = shown_text(student)
    assert dialog.box.toPlainText() == PROSE
    dialog.box.setPlainText("ab")
    student.settle()
    assert "has 2 characters" in dialog.problem.text() and not dialog.use.isEnabled()
    dialog.box.setPlainText("abc" * 30)
    student.settle()
    student.click(dialog.use)
    model = student.snapshot.model
    assert (model.dataset.symbols, model.settings.training.epochs) == (("a", "b", "c"), 7)


def test_a_file_can_be_read_as_a_text_or_as_a_table_whatever_it_looks_like(studio, tmp_path):
    (path := tmp_path / "story.txt").write_text(PROSE, encoding="utf-8")
    student = studio()
    student.window.open(str(path))
    dialog = shown_text(student)
    assert dialog.box.toPlainText() == PROSE and dialog.box.isReadOnly()
    student.click(dialog.table)
    student.click(shown_preview(student).text)
    student.click(shown_text(student).use)
    assert student.snapshot.model.dataset.symbols == tuple(sorted(set(PROSE)))


def test_a_forecast_is_chosen_in_the_preview_and_shown_against_the_last_value(studio, tmp_path):
    rows = [f"{row},{at % 7}.5" for at, row in enumerate(ROWS)]
    (path := tmp_path / "sales.csv").write_text("\n".join(["month,sold,rain", *rows]))
    student = studio()
    preview = preview_of(student, path)
    student.choose(preview.task, "forecast")
    student.choose(preview.target, "sold")
    assert preview.summary.text().startswith('Forecast "sold"')
    assert cells(preview.columns, 0)[5] == "it puts the rows in order"
    student.click(preview.use)
    assert student.snapshot.model.dataset.is_series
    panel = student.panel("baselines")
    assert panel.sheet.model().rows[1].startswith("Same as the last value") and panel.tiles.isHidden()
