import pickle
from pathlib import Path
from pkgutil import resolve_name

import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QTextCursor
from PySide6.QtWidgets import QFileDialog, QMessageBox

from simulator.base.errors import StudioError
from simulator.lessons import course
from simulator.lessons.markup import spans
from widgets.controls.theme import theme
from widgets.features.course import report
from widgets.features.course.checking import check_for_the_window
from widgets.features.course.editor import LessonEditor
from widgets.features.course.gallery import Gallery
from widgets.features.course.glossary_view import GlossaryDialog, TermPopup
from widgets.features.course.prose import lay_out
from widgets.features.course.report_dialog import ReportDialog
from widgets.features.course.why_dialog import WhyDialog
from widgets.features.exporting.copying import picture_on_screen
from widgets.features.exporting.figure_jobs import FigureJobs

RELEASED = Path(__file__).parents[3] / "simulator" / "lessons" / "samples" / "released"


def released(name):
    """A lesson's file as it was released, whatever has become of it in the course."""
    return str(RELEASED / f"{name}.toml")


def take(student, name):
    student.window.open(name)
    student.settle()
    return student.window.panel("lesson").page


def click_link(student, prose, words):
    cursor = QTextCursor(prose.document())
    cursor.setPosition(prose.toPlainText().index(words) + 1)
    student.click(prose.viewport(), QPointF(prose.cursorRect(cursor).center()))


def ticks(student):
    return [view.heading.done for view in student.window.panel("lesson").page.tasks]


def play_to_the_end(student):
    student.session.send(lambda run: run.train())
    student.settle()


def colours(widget):
    image = widget.grab().toImage()
    return {image.pixel(x, y) for x in range(image.width()) for y in range(image.height())}


def test_every_lesson_names_real_panels_and_has_valid_formulas():
    for name in course.names():
        check_for_the_window(course.bundled(name))


def test_the_first_launch_leads_into_the_course_and_out_again(studio):
    student = studio()
    panel, workspace = student.window.panel("lesson"), student.window.workspace
    assert panel.begin.isVisible() and panel.begin.text() == "Start the course"
    student.click(panel.begin)
    assert panel.place.text() == f"1 of {len(course.groups()[course.CORE])}" and ticks(student) == [False] * 4
    assert set(workspace.offered()) == {"lesson", "network", "boundary", "loss", "centroids"}
    student.click(panel.forward)
    assert panel.controller.lesson.name == course.names()[1]
    take(student, released("learning-rate"))
    assert "surface" in [each.name for each in workspace.visible_panels()]
    assert student.session.pace.rate == 8
    student.click(panel.leave)
    assert panel.begin.isVisible() and "surface" not in workspace.offered()
    assert len(student.snapshot.model.train) == 40


def test_a_link_runs_a_setup_whose_task_ticks_and_is_remembered(studio):
    student = studio()
    page = take(student, released("learning-rate"))
    student.trigger("full_speed")
    green = QColor(theme.colours.good).rgb()
    assert not page.tasks[0].result.isVisible() and green not in colours(page.tasks[0].heading)
    click_link(student, page.tasks[0].text, "η = 0.05")
    student.until(lambda: ticks(student)[0])
    assert "0.518" in page.tasks[0].result.toPlainText() and page.tasks[0].result.isVisible()
    assert green in colours(page.tasks[0].heading)
    click_link(student, page.tasks[1].text, "η = 0.5")
    student.until(lambda: ticks(student)[1])
    assert student.snapshot.metrics["train_loss"] == pytest.approx(0.1037, abs=1e-4)

    later = studio()
    take(later, released("learning-rate"))
    assert ticks(later) == [True, True, False, False]
    later.trigger("restart_lesson")
    assert ticks(later) == [False] * 4


def test_one_update_by_hand_with_keys_answers_and_a_selection(studio):
    student = studio()
    page = take(student, released("by-hand"))
    for _ in range(4):
        assert not ticks(student)[0]
        student.press(Qt.Key_Right)
    blame = page.tasks[1]
    student.type(blame.line, "0.2")
    assert blame.hint.isVisible() and "Not quite" in blame.verdict.text()
    student.type(blame.line, "a lot")
    assert "not a number" in blame.verdict.text()
    student.type(blame.line, "-0.2")
    for _ in range(3):
        student.press(Qt.Key_Right)
    for parameter, right in ((1, False), (0, True)):
        student.session.select(parameter)
        student.settle()
        assert ticks(student) == [True, True, right, False]
    assert not page.onward.isVisible()
    student.type(page.tasks[3].line, "0.56")
    student.click(page.onward)
    assert student.window.panel("lesson").page is None


def test_a_student_who_strays_is_offered_the_way_back(studio):
    student = studio()
    task = take(student, released("by-hand")).tasks[0]
    assert not task.back.isVisible()
    student.trigger("by_epoch")
    student.trigger("step")
    student.click(task.back)
    assert (student.snapshot.update, student.session.pace.grain, task.back.isVisible()) == (
        0,
        "neuron",
        False,
    )


def test_a_link_plays_at_the_lessons_pace_after_a_look_at_phases(studio):
    student = studio()
    page = take(student, released("xor-tanh"))
    student.click(student.window.panel("network").phases["backward"])
    page.tasks[0].text.followed.emit(page.tasks[0].text.links[0])
    student.until(lambda: student.session.playing)
    assert student.session.pace.grain == "epoch"


def test_the_run_before_a_lesson_ticks_none_of_its_tasks(studio):
    student = studio()
    student.session.select(3)
    student.session.send(lambda run: run.train(200))
    student.settle()
    take(student, "tour")
    assert ticks(student) == [False] * 4


def test_analyses_start_from_links_and_tick_when_they_finish(studio):
    student = studio()
    page = take(student, released("cross-validation"))
    assert "held_out_loss" not in student.snapshot.metrics
    student.click(page.tasks[0].choices[2])
    click_link(student, page.tasks[1].text, "Cross-validate")
    assert ticks(student) == [True, True, False]
    student.click(student.window.panel("cross_validation").choose)
    assert ticks(student) == [True] * 3


def test_the_gallery_pictures_every_lesson_and_opens_one(studio, monkeypatch):
    student = studio()
    for mode in ("dark", "light"):
        theme.choose(mode)
        student.trigger("gallery")
        gallery = next(each for each in student.window.findChildren(Gallery) if each.isVisible())
        assert [card.picture.width() for card in gallery.cards.values()] == [352] * len(course.names())
        student.click(gallery.cards["tour"])
    assert student.window.panel("lesson").controller.lesson.name == "tour"


def test_resetting_progress_forgets_ticks_and_attempts(studio, monkeypatch):
    student = studio()
    page = take(student, "tour")
    student.click(page.tasks[0].choices[2])
    play_to_the_end(student)
    assert ticks(student) == [True, False, False, False]
    monkeypatch.setattr(QMessageBox, "exec", lambda *_: QMessageBox.Yes)
    student.trigger("reset_progress")
    assert student.window.panel("lesson").controller.records[0].attempts == []
    assert ticks(student) == [False] * 4


def test_a_teacher_saves_a_setup_as_one_file_that_a_student_opens(studio, monkeypatch, tmp_path, qtbot):
    path = tmp_path / "circles.toml"
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(path), ""))
    teacher = studio(data={"source": "circles"}, network={"hidden": [3]})
    teacher.panel("weights")
    teacher.trigger("save_lesson")
    editor = teacher.window.findChild(LessonEditor)
    editor.title.setText("<b>Rings</b>")
    editor.text.setPlainText("See [this](show:wieghts).")
    teacher.click(editor.save)
    assert editor.fault.text() == 'lesson.text: there is no panel "wieghts". Did you mean "weights"?'
    editor.text.setPlainText(
        '<img src="a.png"> is text, and $x^2$ a formula. [Decay](set:training.weight_decay = 0.1)'
    )
    teacher.click(editor.add)
    condition = editor.tasks[1].conditions[0]
    teacher.choose(condition.form, "A setting has a value")
    teacher.choose(condition.subject, "training.weight_decay")
    condition.value.setText("0.1")
    teacher.click(editor.save)

    student = studio()
    page = take(student, str(path))
    assert student.snapshot.model.experiment == teacher.snapshot.model.experiment
    assert student.window.panel("weights").isVisible()
    assert page.text.toPlainText().startswith('<img src="a.png"> is text, and \ufffc a formula.')
    click_link(student, page.text, "Decay")
    assert ticks(student) == [False, True]


@pytest.mark.parametrize(
    ("text", "message"),
    [("$" + "x+" * 200 + "x$", "too large to show"), ("$x$ " * 41, "at most 40 formulas")],
)
def test_formulas_past_the_limits_are_refused(text, message):
    with pytest.raises(StudioError, match=message):
        lay_out(spans(text))


def test_long_words_do_not_widen_the_page_and_a_link_that_cannot_apply_says_so(studio, tmp_path):
    (path := tmp_path / "odd.toml").write_text(
        f"[competitive]\n[lesson]\ntitle = '{'W' * 150}'\ntext = '[Rivals](do:baselines)'\n"
        f"tasks = [{{ kind = 'see', title = '{'W' * 150}', check.answer = 1 }}]"
    )
    student = studio()
    page = take(student, str(path))
    assert page.widget().width() <= page.viewport().width()
    click_link(student, page.text, "Rivals")
    assert student.window.banner.notice.text == "Baselines has nothing to show for this experiment."


def test_a_list_is_indented_and_its_links_work(studio, tmp_path):
    (path := tmp_path / "list.toml").write_text(
        '[lesson]\ntitle = "List"\ntext = "Do:\\n1. Look\\n   - [Decay](set:training.weight_decay = 0.1)"'
    )
    student = studio()
    prose = take(student, str(path)).text
    assert prose.toPlainText() == "Do:\n1.\tLook\n•\tDecay"
    margins = [prose.document().findBlockByNumber(each).blockFormat().leftMargin() for each in range(3)]
    assert 0 == margins[0] < margins[1] < margins[2]
    click_link(student, prose, "Decay")
    assert student.snapshot.model.experiment.training.weight_decay == 0.1


def test_a_faulty_formula_is_reported_and_the_open_lesson_stays(studio, tmp_path):
    (path := tmp_path / "bad.toml").write_text("[lesson]\ntitle = 'Bad'\nclosing = '$\\nonsense{x}$'")
    student = studio()
    page = take(student, released("perceptron"))
    assert take(student, str(path)) is page
    assert student.window.banner.notice.text.startswith("bad.toml: lesson.closing: Cannot typeset")
    (path := tmp_path / "plain.toml").write_text("[data]\nsource = 'or'")
    assert take(student, str(path)) is None


def test_a_shortened_axis_title_stays_short_in_another_theme(studio):
    student = studio()
    take(student, "tour")
    axis = student.window.panel("centroids").plot.y_axis
    theme.choose("dark")
    student.settle()
    assert axis.label.toPlainText().strip() == "x₂ (scaled)"


def test_a_prediction_is_committed_then_marked_and_every_attempt_survives_a_restart(studio, monkeypatch):
    monkeypatch.setattr(FigureJobs, "draw", lambda *_: None)

    def explanation(student):
        student.trigger("why")
        dialog = next(each for each in student.window.findChildren(WhyDialog) if each.isVisible())
        text = dialog.text.toPlainText()
        dialog.accept()
        return text

    student = studio()
    first, second = take(student, "tour").tasks[:2]
    assert not first.then.isVisible()
    student.click(first.choices[1])
    assert first.verdict.text() == "You predict: About half." and first.then.isVisible()
    assert not (first.hint.isVisible() or first.choices[2].isVisible())
    student.click(second.heading)
    assert second.held_back.isVisible() and not second.text.isVisible()
    assert "0.0709" not in explanation(student)

    later = studio()
    first = take(later, "tour").tasks[0]
    assert first.verdict.text() == "You predict: About half."
    play_to_the_end(later)
    assert "Not quite" in first.verdict.text() and first.hint.toPlainText().startswith("Guessing")
    assert "0.0709" in explanation(later)
    later.click(first.choices[2])
    assert first.result.isVisible()
    later.trigger("reset")
    assert not first.result.isVisible()  # its numbers are no longer those on screen

    last = studio()
    page = take(last, "tour")
    assert [task.body.isVisible() for task in page.tasks] == [False, True, False, False]
    assert last.snapshot.update == 600  # where the first task left the run
    attempts = last.window.panel("lesson").controller.records[0].attempts
    assert [(each.text, each.right, each.after_experiment) for each in attempts] == [
        ("About half", False, False),
        ("Nearly all", True, True),
    ]


def test_a_term_is_linked_once_and_the_glossary_knows_a_books_name_for_it(studio, tmp_path):
    (path := tmp_path / "terms.toml").write_text(
        '[lesson]\ntitle = "Terms"\ntext = "Two epochs, one epoch, a learning rate."\nclosing = "An epoch."'
    )
    student = studio()
    page = take(student, str(path))
    assert [each.toHtml().count('href="term:') for each in (page.text, page.closing)] == [2, 0]
    click_link(student, page.text, "epochs")
    popup = student.window.findChild(TermPopup)
    assert "One pass over" in popup.text.toPlainText()
    popup.close()
    student.trigger("glossary")
    dialog = student.window.findChild(GlossaryDialog)
    dialog.search.setText("widrow")
    student.until(lambda: dialog.text.toPlainText().startswith("delta rule"))


def test_a_report_has_the_name_as_typed_each_attempt_and_the_figures(studio, monkeypatch, tmp_path):
    path = tmp_path / "report.pdf"
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(path), ""))
    monkeypatch.setattr(
        FigureJobs,
        "draw",
        lambda jobs, panel, style, film, done, failed: picture_on_screen(student.window, panel, done),
    )
    monkeypatch.setattr(
        FigureJobs,
        "call",
        lambda jobs, name, *contents, done, failed: done(
            resolve_name(name)(*pickle.loads(pickle.dumps(contents)))
        ),
    )
    printed = []
    print_document = report.QTextDocument.print_

    class WatchedDocument(report.QTextDocument):
        def print_(self, device):
            printed.append(self.toPlainText())
            print_document(self, device)

    monkeypatch.setattr(report, "QTextDocument", WatchedDocument)
    student = studio()
    task = take(student, released("by-hand")).tasks[1]
    student.click(task.heading)
    for answer in ("0.2", "-1/5"):
        student.type(task.line, answer)
    student.trigger("lesson_report")
    dialog = student.window.findChild(ReportDialog)
    student.click(dialog.save)
    assert dialog.status.text() == "Type your name first."
    dialog.name.setText("<b>Zoë</b> $5 *")
    dialog.save.click()
    student.until(path.exists)
    for words in ("<b>Zoë</b> $5 *", "1 of 4", "Attempt 1: 0.2 (wrong)", "Attempt 2: -1/5 (right)"):
        assert words in printed[0]
    assert printed[0].endswith("update 0\n\ufffc") and b"/Subtype /Image" in path.read_bytes()


def test_a_task_done_by_hand_is_no_unsaved_work_but_a_further_edit_is(studio):
    student = studio()
    take(student, "tour")
    for value, is_unsaved in ((5.0, False), (6.0, True)):
        student.session.send(lambda run, value=value: run.set_values([0], [value]))
        student.settle()
        assert ticks(student)[2] and student.window.isWindowModified() == is_unsaved


def test_a_lesson_can_start_the_loss_on_a_linear_scale(studio):
    student = studio()
    for name, logarithmic in (("overfitting", False), ("tour", True)):
        take(student, name)
        assert student.window.panel("loss").plot.y_axis.logarithmic == logarithmic


def test_a_task_done_by_hand_gives_its_hint_on_request_and_its_own_link_raises_no_notice(studio):
    student = studio()
    page = take(student, "neuron")
    student.click(page.tasks[0].choices[1])
    student.session.edit(lambda run: run.set_values([0], [3.0]))
    student.settle()
    task = page.tasks[1]
    assert not task.hint.isVisible()
    student.click(task.ask_for_hint)
    assert task.hint.isVisible() and task.hint.toPlainText().startswith("The switch must lie")
    page.text.followed.emit(course.bundled("neuron").plan.tasks[3].links[0])
    student.settle()
    assert ticks(student)[3] and student.window.banner.notice is None


def test_no_hint_gives_away_a_gradient_that_a_lesson_asks_for(studio):
    student = studio()
    take(student, "chain-rule")
    network = student.window.panel("network")
    assert network.prepare(student.session.view_state)[1] == "Row 1 comes next."
    student.click(student.window.panel("lesson").leave)
    assert "36.00" in network.prepare(student.session.view_state)[1]
