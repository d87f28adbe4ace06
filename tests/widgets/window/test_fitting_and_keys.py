import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QAbstractButton, QComboBox, QDialog, QLineEdit, QScrollArea, QSlider

from widgets.controls.theme import theme


@pytest.mark.parametrize("presenting", [False, True])
def test_every_shortcut_is_in_view_on_a_small_screen(studio, presenting):
    student = studio()
    theme.choose(presenting=presenting)
    student.trigger("shortcuts")
    dialog = student.window.findChild(QDialog)
    page = dialog.findChild(QScrollArea)
    assert dialog.width() <= 1280 and dialog.height() <= 680
    student.wait(0.05)  # scroll bars go only on a later turn
    assert page.widget().size() == page.viewport().size()


def test_a_sweeps_columns_all_fit_a_narrow_stage(studio):
    student = studio(data={"source": "moons", "rows": 60}, training={"epochs": 5})
    student.window.workspace.widen_for_lesson(True)
    panel = student.panel("sweep")
    panel.set_up("network.hidden", [[2], [16, 16]], seeds=3)
    student.click(panel.run_button)
    assert panel.width() < 650 and panel.sheet.model().columnCount() == 5
    assert panel.sheet.horizontalHeader().length() <= panel.sheet.viewport().width()


def test_keys_that_are_typed_trigger_no_shortcut(studio, qtbot):
    student = studio()
    line = student.panel("sweep").axis.line
    toolbox = student.window.panel("boundary").stroke_controller.toolbox
    line.clear()
    line.setFocus()
    qtbot.keyClicks(line, "dasmle 123")
    assert line.text() == "dasmle 123"
    assert (toolbox.tool, student.session.step_grain, student.session.playing) == (None, "neuron", False)
    student.press(Qt.Key_Return)
    student.press(Qt.Key_S)
    student.press(Qt.Key_2)
    assert (toolbox.tool, student.session.step_grain) == ("spray", "layer")


def test_shortcuts_differ_from_each_other_and_from_the_diagrams_keys(studio):
    taken = [each.shortcut for each, _ in studio().window.action_table.rows.values() if each.shortcut]
    diagram = ["W", "Shift+W", "F", "0", "+", "=", "-", "Up", "Down", "Shift+Left", "Shift+Right", "Esc"]
    keys = [QKeySequence(each).toString() for each in (*taken, *diagram, "Return")]
    assert all(keys) and len(set(keys)) == len(keys)


def test_every_control_of_every_panel_has_an_accessible_name(studio):
    student = studio(competitive={"units": 3}, network={"hidden": [3]})
    nameless = []
    for name in student.window.workspace.applicable():
        panel = student.window.panel(name)
        for kind in (QAbstractButton, QComboBox, QLineEdit, QSlider):
            for control in (*panel.findChildren(kind), *panel.corner_widget.findChildren(kind)):
                qts_own = type(control) is QAbstractButton or isinstance(control.parent(), QComboBox)
                if not (qts_own or control.accessibleName() or control.objectName().startswith("qt_")):
                    nameless.append((name, control))
    assert not nameless
