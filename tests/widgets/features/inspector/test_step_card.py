import pytest
from PySide6.QtCore import Qt

from simulator.analysis.inspector.arithmetic import Subject
from tests.widgets.features.inspector.test_chain_rule_panel import violet_pixels
from widgets.features.inspector.step_card import StepCard, prepare_step


@pytest.mark.parametrize("width", [400, 620])
def test_the_card_shows_a_step_and_grows_for_its_nudge(qtbot, start, width):
    snapshot = start(data={"source": "xor"}, network={"hidden": [2], "activation": "sigmoid"}).snapshot()
    card = StepCard()
    qtbot.addWidget(card)
    card.resized.connect(lambda: card.resize(width, card.heightForWidth(width)))
    card.show_step(prepare_step(snapshot, Subject(unit=(0, 1)), 0, "backward"))
    card.show()
    assert card.prepared.line.step.result.value == snapshot.trace.workspace.plane(0, "dz")[0, 1]
    assert violet_pixels(card) > 30
    closed = card.height()
    qtbot.mouseClick(card.nudge, Qt.LeftButton)
    assert card.height() > closed + 50
    assert card.rect().contains(card.nudge.geometry())
