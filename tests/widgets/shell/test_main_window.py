import numpy as np
import pytest
from PySide6.QtCore import Qt

from simulator.model.evaluation import predict
from widgets.controls.shading import Scale
from widgets.plots.network_plot import WASH
from widgets.session.view_state import Selection


def test_play_trains_and_every_plot_moves_until_pause(studio):
    student = studio()
    window = student.window
    panels = [window.panel(name) for name in ("network", "boundary", "loss", "centroids")]
    before = [panel.grab().toImage() for panel in panels]
    student.click(window.transport.buttons["play"])
    student.until(lambda: window.shown_update > 20)
    assert window.transport.buttons["play"].text() == "Pause"
    student.click(window.transport.buttons["play"])
    paused_at = window.shown_update
    student.wait(0.1)
    assert window.shown_update == paused_at
    assert window.timeline.status.text() == f"Paused · update {paused_at}"
    assert all(panel.grab().toImage() != old for panel, old in zip(panels, before, strict=True))


def test_step_back_and_reset_work_on_a_copy_of_the_run(studio, start):
    run = start()
    run.train(3)
    student = studio(run)
    student.click(student.window.transport.buttons["step"])
    student.press(Qt.Key_Right)
    assert (student.window.shown_update, run.update) == (5, 3)
    student.press(Qt.Key_Left)
    run.step()
    assert student.snapshot.values.tolist() == run.values.tolist()
    student.trigger("reset")
    assert student.snapshot.values.tolist() == start().values.tolist()


def test_full_speed_stops_at_the_experiments_epochs_with_the_same_bits(studio, start):
    run = start(training={"batch_size": 16, "optimizer": "adam", "epochs": 300})
    student = studio(run)
    student.trigger("full_speed")
    student.press(Qt.Key_Space)
    student.until(lambda: not student.session.playing)
    student.settle()
    run.train()
    assert student.snapshot.values.tobytes() == run.values.tobytes()
    assert student.window.timeline.status.text().startswith("Finished")


def test_the_boundarys_colour_is_the_prediction_there(studio, start):
    run = start()
    run.train(60)
    plot = studio(run, size=(1440, 900)).window.panel("boundary").plot
    image = plot.grab().toImage()
    points = np.array([(-1.9, 2.0), (1.6, -2.2), (-2.3, -1.9), (2.4, 2.0)])
    for point, (prediction,) in zip(points, predict(run.model, run.values, points), strict=True):
        seen = image.pixelColor(plot.pixel_of(*point).toPoint())
        expected = Scale.diverging(0, 1, WASH).colour(prediction)
        assert seen.getRgb() == pytest.approx(expected.getRgb(), abs=8), point


def test_a_selection_from_an_earlier_model_is_dropped(studio):
    student = studio(data={"source": "xor"}, network={"hidden": [2]})
    student.session.follow(44)
    student.session.select(unit=(3, 0))
    student.settle()
    assert student.session.selection == Selection()
    assert student.window.banner.notice is None
