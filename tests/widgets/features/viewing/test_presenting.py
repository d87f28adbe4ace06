import pytest
from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QDialog

from tests.sampling import how_many
from widgets.controls.theme import theme
from widgets.features.viewing.type_size import type_scale


def visible(student):
    return [panel.name for panel in student.window.workspace.visible_panels()]


def test_a_presentations_type_grows_with_the_screen():
    screens = [(960, 540), (1024, 768), (1366, 768), (1920, 1080)]
    assert [type_scale(QSize(*each), 1, True, False) for each in screens] == [1.2, 1.2, 1.4, 2.0]


def test_presenting_shows_the_arithmetic_for_stepping_and_the_plot_for_training(studio):
    student = studio(first_screen=True)
    plain = visible(student)
    student.trigger("presentation")
    assert visible(student) == ["network", "boundary"]
    student.press(Qt.Key_PageDown)
    assert visible(student) == ["network", "chain_rule"]
    student.trigger("by_epoch")
    student.trigger("play")
    student.until(lambda: visible(student) == ["network", "boundary"])
    student.trigger("play")
    student.trigger("sweep")
    assert visible(student) == ["sweep"]
    student.panel("network")
    student.trigger("presentation")
    assert set(visible(student)) == {*plain, "chain_rule"} and theme.scale == 1


@pytest.mark.parametrize("size", [(960, 540), (1366, 768), (1024, 768), (1920, 1080)][: how_many(2, 4)])
def test_the_arithmetic_is_larger_when_presented(studio, size):
    student = studio(size=size)
    sheet = student.panel("chain_rule").sheet

    def widths_of_terms():
        found = {}
        for parameter in (0, 20, 36):
            student.session.select(parameter=parameter)
            student.settle()
            sheet.grab()
            found |= {(parameter, term.symbol): area.width() for area, term in sheet.terms}
        return found

    plain = widths_of_terms()
    student.trigger("presentation")
    presented = widths_of_terms()
    growth = [presented[term] / plain[term] for term in plain.keys() & presented.keys()]
    assert min(growth) > 1.05


def test_keys_zoom_the_type_as_far_as_it_fits_and_the_zoom_is_remembered(studio):
    student = studio()
    scales = []
    for key in (Qt.Key_Plus, Qt.Key_Equal, Qt.Key_Minus, Qt.Key_0, Qt.Key_Minus):
        student.press(key, Qt.ControlModifier)
        scales.append(theme.scale)
    assert scales == [1.1, 1.25, 1.1, 1.0, 0.9]
    for _ in range(8):
        student.window.action_table["zoom_in"].trigger()
    student.settle()
    assert theme.scale == 1.8 and "largest type" in student.window.banner.notice.text
    student.trigger("export_picture")
    dialog = student.window.findChild(QDialog)
    assert dialog.width() <= 1280 and dialog.height() <= 720
    dialog.reject()
    student.window.close()
    theme.choose(scale=1)
    studio()
    assert theme.scale == 1.8


def test_page_keys_step_wherever_the_focus_is(studio):
    student = studio()
    student.trigger("by_neuron")
    for name in ("settings", "weights", "code", "solution", "network"):
        panel = student.panel(name)
        takers = [each for each in panel.findChildren(object) if _takes_focus(each)]
        for widget in {type(each): each for each in takers}.values():
            widget.setFocus()
            student.press(Qt.Key_PageDown)
            assert student.snapshot.cursor == 1, widget
            student.press(Qt.Key_PageUp)
            assert student.snapshot.cursor == 0, widget


def _takes_focus(each):
    return each.isWidgetType() and each.isVisible() and each.focusPolicy() != Qt.NoFocus


def test_a_maximized_panels_text_grows(studio):
    student = studio()
    card = student.window.workspace.cards["bottom"]
    student.click(card.maximize)
    assert visible(student) == ["chain_rule"] and card.front.sheet.page.zoom >= 1.3
    student.click(card.maximize)
    assert theme.scale == 1 and "network" in visible(student)
