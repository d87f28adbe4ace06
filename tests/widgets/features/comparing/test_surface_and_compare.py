import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor

from simulator import Run
from simulator.settings.display_names import metric_value
from tests.kinds_of_experiment import SHAPED_KINDS
from widgets.controls.theme import theme
from widgets.features.comparing import race_controller
from widgets.features.comparing.surface_plot import LogScale

MOONS = {"source": "moons", "rows": 60}
RATES = [{"training.learning_rate": rate} for rate in (0.05, 0.5, 0.95, 1.05)]


@pytest.fixture
def line(studio, reference):
    case = reference("line_descent")
    network = {"hidden": [], "start": [{"weights": [[-1.5]], "biases": [2.0]}]}
    training = {"learning_rate": 0.2, "epochs": 30}
    return studio(data={"x": case["x"], "y": case["y"]}, network=network, training=training)


def drag(student, plot, *places):
    viewport, pixels = plot.viewport(), [plot.pixel_of(*place).toPoint() for place in places]
    student.qtbot.mousePress(viewport, Qt.LeftButton, pos=pixels[0])
    for pixel in pixels[1:]:
        student.qtbot.mouseMove(viewport, pixel)
        student.settle()
    student.qtbot.mouseRelease(viewport, Qt.LeftButton, pos=pixels[-1])


def seek(student, update):
    student.session.seek(update)
    student.settle()


def legend(widget):
    return "; ".join(key.text for key in widget.keys)


def pixels_of(widget, colour):
    image = widget.grab().toImage()
    pixels = np.frombuffer(image.constBits(), np.uint8).reshape(-1, 4)[:, 2::-1].astype(int)
    return int((np.abs(pixels - QColor(colour).getRgb()[:3]).max(axis=1) < 30).sum())


def test_a_lines_surface_is_palest_at_its_minimum_and_states_the_critical_rate(line):
    panel = line.panel("surface")
    image = panel.plot.grab().toImage()
    near, far = (image.pixelColor(panel.plot.pixel_of(*at).toPoint()) for at in [(1.45, 0.55), (-1.5, 0.2)])
    assert near.red() > far.red() + 60
    assert "2 / 2.017 = 0.9917. η = 0.2 settles" in panel.critical.text()
    assert not panel.profile.isVisible()
    tail, tip = np.column_stack(panel.plot.arrow.getData())[:2]
    downhill = -line.snapshot.trace.gradient
    assert_allclose((tip - tail) / np.hypot(*(tip - tail)), downhill / np.hypot(*downhill), atol=1e-6)
    line.session.change({"training.optimizer": "momentum"})
    line.settle()
    assert panel.critical.text() == "No critical learning rate is worked out for training with momentum."


def test_a_dragged_start_outlasts_reset_and_one_undo_takes_it_back(line, qtbot):
    panel = line.panel("surface")
    seek(line, 10)
    with qtbot.waitSignal(panel.dragged):
        drag(line, panel.plot, (-1.5, 2), (-1, 1), (0, -0.5))
    moved = line.snapshot.values
    assert line.snapshot.update == 0
    assert_allclose(moved, [0, -0.5], atol=0.03)
    line.trigger("undo")
    assert line.snapshot.update == 10
    line.trigger("redo")
    line.trigger("step")
    line.trigger("reset")
    assert_array_equal(line.snapshot.values, moved)


def test_dragging_a_networks_point_moves_the_boundary_and_not_the_axes(studio):
    student = studio(data=MOONS)
    seek(student, 50)
    panel, boundary = student.panel("surface"), student.panel("boundary").plot
    plane, before = panel.view.chart.plane, boundary.grab().toImage()
    here = plane.project(student.snapshot.values)
    assert "projected" in legend(panel.legend)
    assert panel.profile.isVisible()
    drag(student, panel.plot, here, np.add(here, (0, 0.3)), np.add(here, (0, 0.6)))
    assert student.snapshot.update == 50
    assert_allclose(plane.project(student.snapshot.values), np.add(here, (0, 0.6)), atol=0.03)
    assert_array_equal(panel.view.chart.plane.basis, plane.basis)
    assert boundary.grab().toImage() != before


def test_any_two_parameters_can_be_chosen_and_zoomed(studio):
    student = studio(data=MOONS, network={"hidden": [40, 40]})
    panel, network = student.panel("surface"), student.snapshot.model.network
    student.session.select(parameter=1500)
    student.choose(panel.axes.kind, "two parameters")
    student.choose(panel.axes.up, network.parameter_name(1500) + " (selected)")
    assert panel.plot.y_axis.labelText == network.parameter_name(1500)
    assert_array_equal(np.ravel(panel.plot.now.getData()), student.snapshot.values[[0, 1500]])
    wide = panel.view.chart.plane.bounds
    student.click(panel.zoom_in)
    assert np.ptp(panel.view.chart.plane.bounds[:2]) == pytest.approx(np.ptp(wide[:2]) / 2)
    student.session.change({"network.hidden": [2]})
    student.settle()
    assert panel.view.pair is None


def test_two_clicks_race_three_rates_on_the_curves_and_the_surface(line, qtbot):
    line.trigger("compare")
    panel = line.window.panel("compare")
    with qtbot.waitSignal(panel.started):
        line.click(panel.chooser.buttons["Three learning rates"])
    line.until(lambda: not line.session.playing)
    line.settle()
    assert legend(panel.legend) == "η 0.05: 0.518; η 0.5: 0.104; η 0.95: 0.110"
    assert [tile.isVisible() for tile in panel.tiles] == [True] * 3
    assert all(pixels_of(panel.curves, theme.series_colour(place)) > 30 for place in range(3))
    surface = line.panel("surface")
    assert all(pixels_of(surface.plot, theme.series_colour(place)) > 100 for place in range(3))
    line.trigger("stop_comparing")
    assert pixels_of(surface.plot, theme.series_colour(0)) == 0


@pytest.mark.parametrize("patience", [10, -1])  # in the frame, or else on the trainer's thread
def test_the_transport_moves_the_rivals(line, monkeypatch, patience):
    monkeypatch.setattr(race_controller, "FRAME_SECONDS", patience)
    panel = line.panel("compare")
    panel.set_variants(RATES)
    seek(line, 30)
    assert "η 1.05: 890.0, diverging" in legend(panel.legend)
    assert panel.tiles[3].problem.isVisible()
    for action, update in [("step", 31), ("step_back", 30), ("reset", 0), ("step", 1)]:
        line.trigger(action)
        line.until(lambda: not panel.lineup.behind)
        assert [each.snapshot.update for each in panel.lineup.standings] == [update] * 4


def test_typed_values_start_rivals_and_one_is_brought_into_the_diagram(studio):
    student = studio(data=MOONS, training={"epochs": 5})
    panel, first = student.panel("compare"), student.snapshot.model.experiment
    student.choose(panel.chooser.setting, "Hidden units")
    student.type(panel.chooser.values, "2; wide")
    assert "Hidden units cannot be" in panel.chooser.problem.text()
    student.type(panel.chooser.values, "2; 4, 4")
    student.until(lambda: not student.session.playing)
    assert "not drawn: 2" in legend(student.panel("surface").legend)
    student.click(student.panel("compare").tiles[1].adopt)
    alone = Run(first.changed({"network.hidden": [4, 4]}))
    alone.train()
    assert_array_equal(student.snapshot.values, alone.values)
    assert student.window.panel("network").isVisible()
    student.trigger("undo")
    assert student.snapshot.model.experiment == first


def test_sealing_takes_held_out_curves_off_the_list_and_opening_drops_the_rivals(studio):
    student = studio(data=MOONS)
    panel = student.panel("compare")
    panel.set_variants(RATES[:2])
    seek(student, 3)
    student.choose(panel.measure, "held-out loss")
    student.session.send(lambda run: run.seal.close())
    student.settle()
    assert panel.measure.findText("held-out loss") < 0
    assert "held out" not in legend(panel.points_legend)
    student.session.open(lambda progress: Run(student.snapshot.model.experiment))
    student.settle()
    assert panel.chooser.isVisible()


@pytest.mark.parametrize("kind", SHAPED_KINDS)
def test_rivals_with_no_boundary_show_their_curves_alone(studio, kind):
    student = studio(**SHAPED_KINDS[kind])
    panel = student.panel("compare")
    panel.set_variants(RATES[:2])
    seek(student, 3)
    student.until(lambda: len(panel.tiles) == 2 and not panel.lineup.behind)
    student.settle()
    assert [tile.adopt.isVisible() and not tile.plot.isVisible() for tile in panel.tiles] == [True, True]
    alone = Run(student.snapshot.model.experiment.changed(RATES[1]))
    alone.seek(3)
    assert f"η 0.5: {metric_value('train_loss', alone.metrics()['train_loss'])}" in legend(panel.legend)
    assert panel.curves.height() > panel.height() / 2


def test_competitive_rivals_show_their_units(studio):
    student = studio(data={"source": "blobs", "rows": 30}, competitive={})
    panel = student.panel("compare")
    panel.set_variants([{"competitive.units": count} for count in (2, 5)])
    seek(student, 40)
    assert [len(tile.units.data) for tile in panel.tiles] == [2, 5]
    assert panel.measure.currentText() == "squared quantization error"


def test_a_colour_scales_numbers_never_resize_the_surface_that_they_come_from(line):
    panel = line.panel("surface")
    width = panel.plot.width()
    panel.colour_bar.show_scale(LogScale(-7, 5, ("#000000", "#ffffff"), floored=True), "loss")
    line.wait(0.02)
    assert panel.plot.width() == width


def test_the_surfaces_own_menu_starts_rivals(line):
    panel = line.panel("surface")
    menu = panel.compare.menu()
    menu.aboutToShow.emit()
    next(each for each in menu.actions() if each.text() == "SGD, momentum and Adam").trigger()
    line.until(lambda: not line.session.playing)
    line.settle()
    assert "Adam, η 0.1" in legend(panel.legend)
    assert [path.updates[-1] for path in panel.view.chart.rivals.values()] == [30] * 3


def test_the_downhill_arrow_shrinks_to_nothing_at_the_minimum(line):
    panel, lengths = line.panel("surface"), []
    for update in (0, 5):
        seek(line, update)
        tail, tip = (panel.plot.pixel_of(*end) for end in np.column_stack(panel.plot.arrow.getData())[:2])
        lengths.append(np.hypot(*(tip - tail).toTuple()))
    assert lengths[0] > lengths[1] + 10
    seek(line, 40)
    assert panel.view.chart.slope.any() and not len(panel.plot.arrow.getData()[0])
