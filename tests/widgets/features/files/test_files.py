import shutil

import pytest
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QFileDialog, QMessageBox

from simulator import Breakpoint, Experiment, Run
from simulator.model.table_choices import keep_pasted
from widgets.features.files import recovery
from widgets.features.files.recovery import Recovery

XOR = {"data": {"source": "xor"}}


@pytest.fixture
def chosen(monkeypatch):
    """The paths that file dialogs will return, in order. With none left, they are cancelled."""
    paths = []
    for name in ("getOpenFileName", "getSaveFileName"):
        monkeypatch.setattr(QFileDialog, name, lambda *_: (str(paths.pop(0)) if paths else "", ""))
    return paths


class Questions:
    def __init__(self):
        self.answer, self.asked = QMessageBox.Cancel, []


@pytest.fixture
def questions(monkeypatch):
    log = Questions()
    monkeypatch.setattr(
        QMessageBox, "exec", lambda box: log.asked.append(box.informativeText()) or log.answer
    )
    return log


def set_a_weight(student, value=1.25):
    student.session.edit(lambda run: run.set_values(0, value))
    student.settle()


def title(student):
    window = student.window
    return window.windowTitle().replace("[*]", "*" * window.isWindowModified()).partition(" –")[0]


def entries(student, path):
    menu = student.window.action_table.menu(path)
    menu.aboutToShow.emit()
    return [action for action in menu.actions() if action.isEnabled() and action.text()]


def test_a_run_saved_inside_an_update_reopens_there_from_the_recent_files(studio, chosen, tmp_path):
    student = studio(**XOR)
    student.session.send(lambda run: (run.train(7), run.set_breakpoints([Breakpoint("epoch", "above", 9)])))
    student.trigger("by_layer")
    student.trigger("step")
    chosen.append(tmp_path / "rate 0.5 & more")
    student.press(Qt.Key_S, Qt.ControlModifier)
    saved = student.snapshot
    assert title(student) == "rate 0.5 & more.bprun"
    student.trigger("step")
    assert title(student) == "rate 0.5 & more.bprun*"

    other = studio()
    entries(other, "File/Open recent")[0].trigger()
    other.settle()
    assert title(other) == "rate 0.5 & more.bprun"
    shown = other.snapshot
    assert (shown.update, shown.cursor, shown.breakpoints) == (7, saved.cursor, saved.breakpoints)
    assert shown.values.tobytes() == saved.values.tobytes()


def test_playing_and_trying_settings_is_never_asked_about(studio, questions):
    student = studio()
    student.trigger("step")
    student.session.change({"network.hidden": [2], "training.learning_rate": 0.1})
    student.trigger("new_weights")
    assert title(student) == "Backprop Studio"
    assert student.window.close() and not questions.asked


def test_edited_weights_are_not_lost_without_a_yes(studio, questions, chosen, tmp_path):
    student = studio(**XOR)
    set_a_weight(student)
    assert title(student) == "Untitled*"
    assert not student.window.close()
    assert questions.asked == ["Not saved yet: weights that you set."]
    questions.answer = QMessageBox.Save
    assert not student.window.close()  # the file dialog is cancelled
    chosen.append(tmp_path / "no folder" / "run.bprun")
    assert not student.window.close()
    assert "Cannot write" in student.window.banner.message.text()
    chosen.append(tmp_path / "run.bprun")
    assert student.window.close()
    assert Run.open(tmp_path / "run.bprun").values[0] == 1.25


@pytest.mark.parametrize(("button", "discards"), [("Don't save", True), ("Cancel", False)])
def test_the_questions_buttons_mean_what_they_say(studio, button, discards):
    def answer():
        box = student.window.findChild(QMessageBox)
        next(each for each in box.buttons() if each.text() == button).click()

    student = studio(**XOR)
    set_a_weight(student)
    QTimer.singleShot(0, answer)
    assert student.window.may_discard() is discards


def test_undone_work_and_hidden_windows_ask_nothing(studio, questions):
    student = studio()
    student.session.change({"data.added": [{"x": [0, 0], "y": 1}]})
    student.settle()
    assert not student.window.may_discard()
    student.trigger("undo")
    assert student.window.may_discard()
    student.trigger("redo")
    student.window.hide()
    assert student.window.close()
    assert questions.asked == ["Not saved yet: points that you drew or erased."]


def test_changes_to_an_experiment_file_are_the_users_work(studio, questions, chosen, tmp_path):
    (path := tmp_path / "mine.toml").write_text('[data]\nsource = "xor"\n')
    student = studio()
    chosen.append(path)
    student.press(Qt.Key_O, Qt.ControlModifier)
    student.trigger("step")
    assert title(student) == "mine.toml"
    student.session.change({"network.hidden": [2]})
    student.settle()
    assert title(student) == "mine.toml*" and not student.window.may_discard()
    chosen.append(path)
    student.trigger("save_experiment")
    assert title(student) == "mine.toml"
    assert Experiment.open(path).network.hidden == (2,)

    student.trigger("by_epoch")
    student.trigger("step")
    set_a_weight(student)
    chosen.append(path)
    student.trigger("save_experiment")
    assert "not the weights that you set" in student.window.banner.message.text()
    assert title(student) == "mine.toml*"


def test_a_pasted_table_is_unsaved_work(studio, questions, start):
    run = start(data={"source": keep_pasted("a,b\n" + "".join(f"{i % 7},{i % 2}\n" for i in range(20)))})
    assert not studio(run).window.may_discard()
    assert questions.asked == ["Not saved yet: a pasted table."]


def test_undoing_an_open_does_not_save_over_the_opened_file(studio, start, tmp_path, chosen):
    start(**XOR).save(path := tmp_path / "xor.bprun")
    before, student = path.read_bytes(), studio()
    student.window.open(str(path))
    student.settle()
    student.trigger("undo")
    student.trigger("save")
    assert (title(student), path.read_bytes()) == ("Backprop Studio", before)
    student.trigger("redo")
    assert title(student) == "xor.bprun"


def test_a_damaged_file_leaves_the_open_run_and_its_unsaved_work(studio, questions, tmp_path):
    (tmp_path / "bad.bprun").write_bytes(b"PK")
    student, questions.answer = studio(**XOR), QMessageBox.Discard
    set_a_weight(student)
    student.window.open(str(tmp_path / "bad.bprun"))
    student.settle()
    assert "bad.bprun is damaged" in student.window.banner.message.text()
    assert (student.snapshot.values[0], title(student)) == (1.25, "Untitled*")
    assert not entries(student, "File/Open recent")


def test_an_added_suffix_never_replaces_a_file_unasked(studio, questions, chosen, tmp_path):
    (tmp_path / "run.bprun").write_text("old")
    chosen.append(tmp_path / "run")
    studio(**XOR).trigger("save")
    assert ((tmp_path / "run.bprun").read_text(), len(questions.asked)) == ("old", 1)


@pytest.fixture
def working(studio, home, monkeypatch):
    """A window with unsaved work, of which it has kept a copy."""
    monkeypatch.setattr(recovery, "EVERY_SECONDS", 0.02)
    student = studio(**XOR)
    set_a_weight(student)
    student.until(lambda: list(home.glob("recovery/*.bprun")))
    return student


def test_a_crash_is_offered_once_and_an_open_windows_copy_never(studio, working, home, questions):
    (copy,) = home.glob("recovery/*.bprun")
    assert studio().window.banner.notice is None
    shutil.copy(copy, copy.with_stem("crashed"))

    student = studio()
    assert "did not close properly" in student.window.banner.message.text()
    student.click(student.window.banner.offer)
    assert (student.snapshot.values[0], title(student)) == (1.25, "Untitled*")
    assert not student.window.may_discard() and copy.exists()
    later = studio()
    assert later.window.banner.notice is None and len(entries(later, "File/Recover")) == 1


def test_closing_properly_leaves_nothing_to_recover(working, home, questions):
    questions.answer = QMessageBox.Discard
    assert working.window.close()
    assert not list(home.glob("recovery/*"))


def test_an_exit_that_did_not_ask_keeps_the_copy(studio, working):
    working.window.guards.clear()
    working.window.close()
    assert len(studio().window.findChild(Recovery).abandoned()) == 1


@pytest.mark.parametrize("screen_catches_up", [True, False])
def test_saving_after_undoing_an_open_never_writes_to_the_opened_file(
    studio, start, chosen, tmp_path, screen_catches_up
):
    sealed, path = start(), tmp_path / "sealed.bprun"
    sealed.seal.close()
    sealed.save(path)
    content, student = path.read_bytes(), studio(**XOR)
    student.window.open(str(path))
    student.settle()
    chosen.append(tmp_path / "earlier.bprun")
    student.window.action_table["undo"].trigger()
    if screen_catches_up:
        student.settle()
    student.trigger("save")
    assert path.read_bytes() == content
    assert Run.open(tmp_path / "earlier.bprun").experiment.data.source == "xor"
    student.trigger("redo")
    assert title(student) == "sealed.bprun"


def test_a_saved_experiment_holds_the_starting_weights_that_were_typed(studio, chosen, tmp_path):
    student = studio(**XOR)
    set_a_weight(student)
    chosen.append(tmp_path / "mine.toml")
    student.trigger("save_experiment")
    assert Run(Experiment.open(tmp_path / "mine.toml")).values.tolist() == student.snapshot.values.tolist()
    assert title(student) == "mine.toml"
