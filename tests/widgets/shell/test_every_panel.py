import pytest

from widgets.shell.main_window import PANELS

SQUARE = [[0, 0], [0, 1], [1, 0], [1, 1]]
EXPERIMENTS = {
    "encoder": {"data": {"source": "encoder"}},
    "one row of two numbers": {"data": {"x": [[0.05, 0.1]], "y": [[0.01, 0.99]]}},
    "autoencoder": {"data": {"source": "iris", "task": "autoencoder"}},
}


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_every_panel_that_applies_opens(studio, name):
    student = studio(**EXPERIMENTS[name])
    problems = []
    student.session.notice_posted.connect(problems.append)
    student.session.stale.emit()
    for panel in PANELS:
        if panel.applies(student.snapshot.model) and panel.name != "lesson":
            student.panel(panel.name).refresh()
            student.settle()
    assert sorted({each.text for each in problems if each}) == []
