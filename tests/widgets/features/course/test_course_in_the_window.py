import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QTextCursor
from PySide6.QtWidgets import QFileDialog, QMessageBox

from simulator.base.errors import StudioError
from simulator.lessons import course
from simulator.lessons.markup import spans
from widgets.controls.theme import theme
from widgets.features.course.controller import check_for_the_window
from widgets.features.course.editor import LessonEditor
from widgets.features.course.gallery import Gallery
from widgets.features.course.prose import lay_out
from widgets.shell.main_window import PANELS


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


def colours(widget):
    image = widget.grab().toImage()
    return {image.pixel(x, y) for x in range(image.width()) for y in range(image.height())}


def test_every_lesson_names_real_panels_and_has_valid_formulas():
    for name in course.names():
        check_for_the_window(course.bundled(name), [each.name for each in PANELS])


def test_the_first_launch_leads_into_the_course_and_out_again(studio):
    student = studio()
    panel, workspace = student.window.panel("lesson"), student.window.workspace
    assert panel.begin.isVisible() and panel.begin.text() == "Start the course"
    student.click(panel.begin)
    assert panel.place.text() == "1 of 23" and ticks(student) == [False] * 4
    assert set(workspace.offered()) == {"lesson", "settings", "network", "boundary", "loss", "centroids"}
    student.click(panel.forward)
    assert "surface" in [each.name for each in workspace.visible_panels()]
    assert student.session.pace.rate == 8
    student.click(panel.leave)
    assert panel.begin.isVisible() and "surface" not in workspace.offered()
    assert len(student.snapshot.model.train) == 40


def test_a_link_runs_a_setup_whose_task_ticks_and_is_remembered(studio):
    student = studio()
    page = take(student, "learning-rate")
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
    assert later.window.panel("lesson").begin.text() == "Continue"
    take(later, "learning-rate")
    assert ticks(later) == [True, True, False, False]
    later.trigger("restart_lesson")
    assert ticks(later) == [False] * 4


def test_one_update_by_hand_with_keys_answers_and_a_selection(studio):
    student = studio()
    page = take(student, "by-hand")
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
    assert student.window.panel("lesson").place.text() == "7 of 23"
    assert student.session.view_state.row == 3


def test_a_student_who_strays_is_offered_the_way_back(studio):
    student = studio()
    task = take(student, "by-hand").tasks[0]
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
    page = take(student, "xor-tanh")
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
    page = take(student, "cross-validation")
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
        assert [card.picture.width() for card in gallery.cards.values()] == [352] * 23
        student.click(gallery.cards["perceptron"])
    page = student.window.panel("lesson").page
    student.click(page.tasks[2].heading)
    student.click(page.tasks[2].choices[1])
    assert ticks(student) == [False, False, True, False]
    monkeypatch.setattr(QMessageBox, "exec", lambda *_: QMessageBox.Yes)
    student.trigger("reset_progress")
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
    page = take(student, "perceptron")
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
