import pytest

from tests.kinds_of_experiment import KINDS, SHAPED_KINDS
from tests.sampling import sample
from widgets.panel.kinds import PANELS


@pytest.mark.parametrize("kinds", [KINDS, SHAPED_KINDS], ids=["dense", "shaped"])
def test_every_panel_that_applies_opens_without_a_message(studio, start, kinds):
    student, notices = studio(), []
    student.session.notice_posted.connect(notices.append)
    for kind, sections in kinds.items():
        run = start(**sections)
        run.train(3)
        student.open(run)
        student.session.choose_output(1)
        names = [
            panel.name for panel in PANELS.values() if panel.applies(run.model) and panel.name != "lesson"
        ]
        for name in [*sample(names, 10, seed=kind), "baselines"]:
            assert not student.panel(name).grab().isNull()
        assert [each.text for each in notices if each and each.error] == [], kind
        refused = student.window.panel("baselines").status.property("role") == "bad"
        assert refused == (len(run.model.train) == 1), kind


def test_each_row_of_the_table_of_panels_leads_to_the_class_of_its_name():
    assert [kind.load().name for kind in PANELS.values()] == list(PANELS)
