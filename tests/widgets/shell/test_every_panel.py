import pytest

from tests.kinds_of_experiment import KINDS, SHAPED_KINDS
from widgets.shell.main_window import PANELS


@pytest.mark.parametrize("kind", KINDS | SHAPED_KINDS)
def test_every_panel_that_applies_opens_without_a_message(studio, start, kind):
    run = start(**(KINDS | SHAPED_KINDS)[kind])
    run.train(3)
    student = studio(run)
    notices = []
    student.session.notice_posted.connect(notices.append)
    student.session.choose_output(1)
    for panel in PANELS:
        if panel.applies(run.model) and panel.name != "lesson":
            student.panel(panel.name).refresh()
            student.settle()
            assert not student.window.panel(panel.name).grab().isNull()
    assert [each.text for each in notices if each and each.error] == []
    refused = student.window.panel("baselines").status.property("role") == "bad"
    assert refused == (len(run.model.train) == 1)
