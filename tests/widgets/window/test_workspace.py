import pytest
from PySide6.QtCore import QPoint, QRect, Qt
from PySide6.QtWidgets import QAbstractButton, QComboBox, QMenu, QSlider, QTabBar

from tests.widgets.text_fit.faults import text_faults
from widgets.controls import Caption


def visible(student):
    return {panel.name for panel in student.window.workspace.visible_panels()}


def resize(student, width, height):
    student.window.resize(width, height)
    student.wait(0.05)
    student.settle()


def close_front_tab(student, area):
    tabs = student.window.workspace.cards[area].tabs
    student.click(tabs.tabButton(tabs.currentIndex(), QTabBar.RightSide))


def test_the_first_screen_has_one_tab_in_each_card_and_the_arithmetic_waits_for_a_step(studio):
    student = studio(first_screen=True)
    first = {"lesson", "settings", "network", "boundary", "loss", "centroids"}
    assert set(student.window.workspace.offered()) == visible(student) == first
    student.click(student.window.transport.buttons["step"])
    assert visible(student) == {*first, "chain_rule"}
    close_front_tab(student, "bottom")
    student.trigger("step")
    assert visible(student) == first


def test_a_click_on_a_weight_opens_the_arithmetic(studio):
    student = studio(first_screen=True)
    student.session.select(parameter=0)
    student.settle()
    assert "chain_rule" not in student.window.workspace.offered()  # a double click must find the same weight
    student.until(lambda: "chain_rule" in visible(student))


def test_an_analysis_opens_from_its_menu_as_a_tab_that_closes(studio):
    student = studio(first_screen=True)
    workspace = student.window.workspace
    student.trigger("sweep")
    assert workspace.cards["centre"].names == ["network", "sweep"] and "sweep" in visible(student)
    close_front_tab(student, "centre")
    assert workspace.cards["centre"].names == ["network"] and not workspace.hidden_panels


def test_a_cards_menu_opens_its_other_panels(studio):
    student = studio(first_screen=True)
    card = student.window.workspace.cards["top_right"]
    student.click(card.others)
    next(each for each in card.others.findChild(QMenu).actions() if each.text() == "Confusion").trigger()
    student.settle()
    assert "confusion" in visible(student)


def test_a_lesson_shows_a_panel_that_it_names_even_if_it_was_hidden(studio):
    student = studio(first_screen=True)
    student.trigger("show_loss")
    student.window.workspace.restrict(["network", "weights", "loss", "score"])
    assert set(student.window.workspace.offered()) == {"network", "weights", "loss", "score"}


def test_folded_panels_stay_within_reach_and_come_back_with_the_room(studio):
    student = studio(size=(1366, 768))
    window, workspace = student.window, student.window.workspace
    offered = set(workspace.offered())
    before = {area: card.geometry() for area, card in workspace.cards.items()}
    resize(student, 960, 540)
    assert window.size().toTuple() == (960, 540) and set(workspace.offered()) == offered
    assert visible(student) < offered
    for name in offered:
        panel = student.panel(name)
        assert panel.isVisible() and panel.width() >= 220 and panel.height() >= 130
        assert workspace.rect().contains(QRect(panel.mapTo(workspace, QPoint()), panel.size()))
    resize(student, 1366, 768)
    assert visible(student) == offered
    assert {area: card.geometry() for area, card in workspace.cards.items()} == before


def test_the_bars_and_tabs_leave_things_out_and_cut_none(studio):
    student = studio(data={"source": "moons", "validation": 0.2})
    student.session.send(lambda run: run.seal.close())
    student.panel("solution")
    for width in (1366, 1100, 960, 840, 720):
        resize(student, width, 540)
        assert [each for each in text_faults(student.window) if each.place.startswith("window")] == []
        assert student.window.transport.reveal.geometry().right() < width


@pytest.mark.parametrize(
    ("size", "words", "sentences", "shown"),
    [((960, 540), 8, 1, 1), ((960, 540), 22, 3, 1), ((1366, 768), 9, 5, 5)],
)
def test_a_message_hides_no_number_or_button_until_more_is_asked_for(studio, size, words, sentences, shown):
    student = studio(size=size)
    window, banner = student.window, student.window.banner
    sentence = "Word" + " word" * (words - 1) + "."
    student.session.show_error(" ".join([sentence] * sentences))
    student.settle()
    kinds = (QAbstractButton, QComboBox, QSlider, Caption)
    for each in (*(each for kind in kinds for each in window.findChildren(kind)), window.workspace):
        if each.isVisible() and not banner.isAncestorOf(each):
            assert not banner.geometry().intersects(QRect(each.mapTo(window, QPoint()), each.size())), each
    assert banner.message.text() == " ".join([sentence] * shown)
    assert banner.more.isVisible() == (shown < sentences)
    assert not text_faults(banner)
    if banner.more.isVisible():
        student.click(banner.more)
    assert banner.message.text() == banner.notice.text
    assert window.rect().contains(banner.geometry()) and not text_faults(banner)


def test_a_click_into_a_setting_selects_its_text(studio, qtbot):
    student = studio()
    line = student.panel("settings").field("training.batch_size").line
    student.click(line)
    qtbot.keyClicks(line, "1")
    student.press(Qt.Key_Return)
    assert student.snapshot.model.batch_size == 1


def test_an_exercises_tabs_do_not_cover_the_next_runs_diagram(studio):
    student = studio(first_screen=True)
    first = visible(student)
    student.trigger("new_exercise")
    student.panel("code")
    student.panel("solution")
    student.trigger("new_default")
    assert visible(student) == first
