import numpy as np
from numpy.testing import assert_allclose
from PySide6.QtGui import QColor

from widgets.controls.theme import theme


def test_the_source_alone_is_an_ordinary_network_until_it_is_set_up(studio):
    student = studio(data={"source": "conditioning", "trials": "9 × A+"})
    panel = student.window.panel("conditioning")
    assert "hidden layers" in panel.difference.text() and not panel.strengths.isVisible()
    student.click(panel.set_up)
    assert panel.strengths.isVisible() and not panel.set_up.isVisible() and panel.schedule.text() == "9 × A+"
    student.trigger("step")
    student.trigger("step")
    assert panel.sentence.text() == "Trial 2, A+: outcome 1, prediction 0.200, so the error was +0.800."
    student.trigger("step_back")
    assert_allclose(panel.trials.strengths, [[0], [0.2]])


def test_presets_and_typed_schedules_are_plotted_by_trial(studio):
    student = studio()
    student.trigger("set_up_conditioning")
    panel = student.window.panel("conditioning")
    student.choose(panel.preset, "Extinction")
    student.click_plot(panel.strengths, 30, 0.5)
    assert panel.schedule.text() == "20 × A+, 20 × A-" and len(panel.trials.errors) == 30
    shown = panel.errors.grab().toImage()
    for trial, height, colour in ((2, 0.8, theme.colours.blue), (22, -0.79, theme.colours.orange)):
        assert shown.pixelColor(panel.errors.pixel_of(trial, height).toPoint()) == QColor(colour)

    student.type(panel.schedule, "3 x AB+, C-")
    assert panel.preset.currentText() == "Presets" and np.shape(panel.trials.strengths) == (1, 3)
    student.type(panel.schedule, "3 x AB")
    assert "cannot read" in student.window.banner.notice.text and panel.schedule.text() == "3 x AB"
    assert student.snapshot.model.settings.data.trials == "3 x AB+, C-"
