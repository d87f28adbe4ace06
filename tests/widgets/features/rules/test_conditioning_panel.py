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


def test_the_legend_gives_saliences_and_the_responses_to_probes(studio):
    student = studio()
    student.trigger("set_up_conditioning")
    panel = student.window.panel("conditioning")
    student.window.session.change({"training.saliences": [0.5]})
    student.type(panel.schedule, "AB+2, AB?, A-")
    student.trigger("step")
    texts = [key.text for key in panel.legend.keys]
    assert texts[:3] == ["A 0.200 (α = 0.5)", "B 0.400 (α = 1)", "AB? 0.600 after trial 1"]


def test_a_click_on_a_time_step_goes_there_and_a_missing_reward_is_orange(studio):
    student = studio()
    student.trigger("set_up_temporal_difference")
    panel = student.window.panel("timed_trials")
    student.click_plot(panel.errors.every, 5, 2)
    assert panel.sentence.text() == (
        "Trial 2, time 5: reward 1, and the value went from 0.300 to 0.000, so the error was +0.700."
    )
    student.click_plot(panel.errors.every, 6, 41)
    plot = panel.errors.every
    shown = plot.grab().toImage()
    assert shown.pixelColor(plot.pixel_of(5.3, 41).toPoint()) == QColor(theme.colours.orange)
    assert shown.pixelColor(plot.pixel_of(5.3, 1).toPoint()) == QColor(theme.colours.blue)
