import re
from xml.etree import ElementTree

import pytest
from PySide6.QtCore import QPoint, QSizeF
from PySide6.QtWidgets import QAbstractSlider, QAbstractSpinBox, QComboBox, QLineEdit, QPushButton

from simulator import Run
from simulator.analysis.exercise import blank_exercise
from widgets.features.exporting.capture import WidgetCapture
from widgets.features.exporting.copying import picture_on_screen
from widgets.features.exporting.figure_alone import without_prompts
from widgets.panel.kinds import PANELS

CONTROLS = (QPushButton, QComboBox, QAbstractSpinBox, QLineEdit, QAbstractSlider)
ALARM = "#ff00fe"  # no figure has this colour


def test_no_figure_has_a_control_or_asks_for_a_click(studio, start):
    student, unseen = studio(), list(PANELS.values())
    workspace = student.window.workspace
    for run in (
        start(data={"rows": 40}, network={}, competitive={"units": 3}),
        start(data={"source": "encoder"}),
        start(data={"source": "conditioning"}),
        start(data={"source": "digits"}),
        start(data={"source": "curve"}),
        Run(blank_exercise()),
        start(data={"source": "grammar", "rows": 40}),
        start(data={"x": [step % 7 for step in range(60)], "task": "forecast"}),
        start(data={"source": "conditioning", "delay": 3}),
        start(data={"rows": 40}, competitive={"map": "grid"}),
    ):
        student.open(run)
        for kind in [each for each in unseen if each.applies(run.model)]:
            unseen.remove(kind)
            panel = student.panel(kind.name)
            if not workspace.maximized:
                workspace.toggle_maximized(workspace.card_of(kind.name))
                student.settle()
            assert_stands_alone(student, panel)
    assert unseen == []


def assert_stands_alone(student, panel):
    controls = [
        each for root in (panel, panel.corner_widget) for c in CONTROLS for each in root.findChildren(c)
    ]
    for control in controls:
        control.setStyleSheet(f"background: {ALARM}; border: 1px solid {ALARM}")
    drawing = WidgetCapture(student.window, panel.name).drawing()
    svg = drawing.svg(QSizeF(drawing.size))
    words = [each.text or "" for each in ElementTree.fromstring(svg).findall(".//{*}text")]
    assert ALARM.encode() not in svg, panel.name
    assert not [each for each in words if re.search(r"\b(Click|Drag|Press|Pause|Select|Scroll|Type)\b", each)]
    omitted = panel.left_out_of_pictures()
    for chooser in controls:
        if isinstance(chooser, QComboBox) and chooser.isVisible():
            left_out = any(part.isAncestorOf(chooser) for part in omitted)
            assert left_out or chooser.currentText() in " ".join(words)


@pytest.mark.parametrize("name", ["network", "loss", "boundary"])
def test_a_copy_of_the_panel_under_the_pointer_has_no_hover_mark(studio, start, name):
    run = start()
    run.train(20)
    student = studio(run, size=(1900, 900))  # so wide that pointing wraps no legend
    panel = student.panel(name)
    pictures = []
    over = [QPoint(panel.width() * at // 8, panel.height() // 2) for at in (3, 5, 6)]
    for place in (*over, QPoint(-9, -9)):
        student.qtbot.mouseMove(student.window.windowHandle(), panel.mapTo(student.window, place))
        student.wait(0.05)
        picture_on_screen(student.window, name, pictures.append)
        student.settle()
    assert len(pictures) == 4 and len({each.png for each in pictures}) == 1


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("A slice. Drag the dot or the start.", "A slice. "),
        ("Click any weight or unit.", ""),
        ("Click rate is 0.3. Type A has 4 rows.", "Click rate is 0.3. Type A has 4 rows."),
    ],
)
def test_only_prompts_are_left_out(text, kept):
    assert without_prompts(text) == kept
