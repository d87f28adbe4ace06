"""Every dialog fits the smallest window with all its text whole, and so do a user's long names and cells."""

from pathlib import Path

import pytest
from PySide6.QtCore import QSize, QTimer
from PySide6.QtGui import QScreen
from PySide6.QtWidgets import QApplication, QCheckBox, QDialog, QFileDialog, QTableView, QTabWidget

from tests.sampling import how_many
from tests.widgets.layouts import finish_layouts
from tests.widgets.text_fit.faults import text_faults
from widgets.controls.forms import Dialog
from widgets.features.course.report_dialog import ReportDialog
from widgets.features.course.why_dialog import WhyDialog
from widgets.features.exporting.activation_dialog import ActivationDialog
from widgets.features.exporting.figure_jobs import FigureJobs
from widgets.features.network.tensors.filter_dialog import FilterDialog
from widgets.features.settings.layer_dialog import LayerDialog
from widgets.window.file_dialogs import Answer, ask, file_to_open, file_to_write

SMALLEST = (960, 540)
NAME = "Resting blood pressure on admission to the hospital, in millimetres of mercury"
COMMENT = "Seen again after 14.5 days, when the reading had fallen by 0.0015 and nothing else had changed"
CLASSES = ("Discharged on the same day without any further treatment", "Kept in overnight for observation")
ACTIONS = (
    "export_picture",
    "export_animation",
    "breakpoints",
    "gallery",
    "save_lesson",
    "glossary",
    "shortcuts",
    "about",
    "table_columns",
    "predict",
    "open_text",
)


@pytest.fixture(params=["plain", "presenting"])
def student(request, studio, tmp_path, monkeypatch):
    """A student at the smallest window, whose table has long names, classes and cells."""
    table = tmp_path / "admissions to the cardiology ward in the first quarter of the year.csv"
    lines = [f'comment,"{NAME}",dose,outcome']
    lines += [
        f'"{COMMENT} {row}",{row * 37 % 41 / 7},{row % 11 / 3e7},{CLASSES[row % 2]}' for row in range(40)
    ]
    table.write_text("\n".join(lines))
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(table), ""))
    student = studio(size=SMALLEST, data={"source": table})
    if request.param == "presenting":
        student.trigger("presentation")
    return student


def faults_of(dialog, student):
    """What is wrong with a dialog on any of its tabs, with its boxes ticked, at either end of its tables."""
    found = faults_while_scrolling(dialog)
    for box in filter(QCheckBox.isVisible, dialog.findChildren(QCheckBox)):
        box.click()
        found += faults_while_scrolling(dialog)
    for tabs in dialog.findChildren(QTabWidget):
        for place in range(1, tabs.count()):
            tabs.setCurrentIndex(place)
            found += faults_while_scrolling(dialog)
    if dialog.size().boundedTo(student.window.size()) != dialog.size():
        found.append(f"{dialog.size()} is larger than the window")
    return [f"{dialog.windowTitle()}: {each}" for each in dict.fromkeys(found)]


def faults_while_scrolling(widget):
    finish_layouts()
    found = text_faults(widget)
    for table in filter(QTableView.isVisible, widget.findChildren(QTableView)):
        for bar in (table.horizontalScrollBar(), table.verticalScrollBar()):
            if bar.value() < bar.maximum():
                bar.setValue(bar.maximum())
                finish_layouts()
                found += text_faults(table)
    return found


def test_every_dialog_fits_the_smallest_window(student):
    window = student.window
    openers = [window.action_table[name].trigger for name in ACTIONS]
    openers.append(lambda: ActivationDialog(window, "weights.safetensors", 16, print).open())
    found, kinds = [], set()
    for opener in openers:
        opener()
        student.until(lambda: any(each.isVisible() for each in window.findChildren(QDialog)))
        student.settle()
        (dialog,) = filter(QDialog.isVisible, window.findChildren(QDialog))
        kinds.add(type(dialog))
        found += faults_of(dialog, student)
        dialog.reject()
    assert kinds >= set(Dialog.__subclasses__()) - {FilterDialog, LayerDialog, ReportDialog, WhyDialog}
    assert not found, "\n".join(found)


@pytest.mark.parametrize("mode", ["plain", "presenting"])
def test_the_dialogs_of_a_filter_and_a_layer_fit_the_smallest_window(studio, mode):
    student = studio(size=SMALLEST, first_screen=True, data={"source": "shifted_digits"})
    if mode == "presenting":
        student.trigger("presentation")
    window, session = student.window, student.session
    for dialog in (
        FilterDialog(window, session, student.snapshot.model, 1, 0),
        LayerDialog(window, session, 1),
    ):
        dialog.show()
        assert faults_of(dialog, student) == []
        dialog.reject()


@pytest.mark.parametrize("mode", ["plain", "presenting"])
def test_the_dialogs_of_a_lesson_fit_the_smallest_window(studio, monkeypatch, mode):
    monkeypatch.setattr(FigureJobs, "draw", lambda *_: None)
    student = studio(size=SMALLEST)
    student.window.open("tour")
    student.settle()
    if mode == "presenting":
        student.trigger("presentation")
    controller = student.window.panel("lesson").controller
    lesson = controller.lesson
    for dialog in (
        WhyDialog(student.window, lesson.plan.title, lesson.plan.why, holds_back=False),
        ReportDialog(controller, lesson),
    ):
        dialog.show()
        assert faults_of(dialog, student) == []
        dialog.reject()


def test_a_question_about_a_file_fits(student):
    found = []

    def look_and_cancel():
        question = QApplication.activeModalWidget()
        found.append(faults_of(question, student))
        question.reject()

    name = Path(student.snapshot.model.experiment.data.source).name
    answers = {Answer.Save: "Save", Answer.Discard: "Don't save", Answer.Cancel: "Cancel"}
    QTimer.singleShot(0, look_and_cancel)
    ask(student.window, "Unsaved work", f"Save {name} first?", COMMENT, answers, Answer.Save)
    assert found == [[]]


def test_a_file_dialog_is_no_taller_than_the_screen(studio, monkeypatch):
    window = studio().window
    monkeypatch.setattr(QScreen, "availableSize", lambda _: QSize(*SMALLEST))
    heights = []

    def look_and_cancel():
        heights.append(QApplication.activeModalWidget().height())
        QApplication.activeModalWidget().reject()

    for ask_for_file in (
        lambda: file_to_open(window, "", {}),
        lambda: file_to_write(window, "", "", "a.csv"),
    ):
        QTimer.singleShot(0, look_and_cancel)
        ask_for_file()
    assert len(heights) == 2 and max(heights) < SMALLEST[1]


@pytest.mark.parametrize("student", ["presenting", "plain"][: how_many(1, 2)], indirect=True)
def test_long_names_and_cells_show_whole_in_every_panel(student):
    student.trigger("by_neuron")
    student.trigger("step")
    found = []
    for name in student.window.workspace.applicable():
        student.panel(name)
        found += faults_while_scrolling(student.window)
    assert not found, "\n".join(map(str, dict.fromkeys(found)))
