import numpy as np
import pytest
from PySide6.QtCore import Qt

from widgets.controls.theme import theme


def drag(student, plot, *path, hold=0.0):
    pixels = [plot.pixel_of(*place).toPoint() for place in path]
    student.qtbot.mousePress(plot.viewport(), Qt.LeftButton, pos=pixels[0])
    for pixel in pixels[1:]:
        student.qtbot.mouseMove(plot.viewport(), pixel)
        student.wait(hold)
    student.qtbot.mouseRelease(plot.viewport(), Qt.LeftButton, pos=pixels[-1])
    student.session.pause()
    student.settle()


def added(student):
    return student.snapshot.model.experiment.data.added


def colour_at(plot, x, y):
    return plot.grab().toImage().pixelColor(plot.pixel_of(x, y).toPoint()).name()


def test_a_point_of_the_chosen_class_is_added_moved_relabelled_and_erased(studio):
    student = studio(data={"source": "xor"})
    plot = student.panel("boundary").plot
    strip = plot.parent().stroke_controller.strip
    assert not strip.tools["add"].isVisible()
    student.click(strip.opener)
    assert plot.viewport().cursor().shape() == Qt.CrossCursor
    student.choose(strip.classes, "1")
    student.click_plot(plot, 0.5, 0.5)
    assert colour_at(plot, 0.5, 0.5) == theme.class_colour(1)
    assert student.session.selection.probe is None

    student.click(strip.tools["move"])
    drag(student, plot, (0.5, 0.5), (0.5, 0.6), (0.3, 0.7))
    np.testing.assert_allclose(added(student)[0].x, (0.3, 0.7), atol=0.02)
    student.press(Qt.Key_C)
    student.press(Qt.Key_L)
    student.click_plot(plot, 0.3, 0.7)
    assert colour_at(plot, 0.3, 0.7) == theme.class_colour(0)
    student.press(Qt.Key_E)
    drag(student, plot, (0.1, 0.7), (0.6, 0.7))
    assert not added(student)
    assert colour_at(plot, 0.3, 0.7) != theme.class_colour(0)

    student.click(strip.closer)
    student.click_plot(plot, 0.5, 0.5)
    assert not added(student)
    assert student.session.selection.probe is not None


def test_spraying_while_training_is_one_undo(studio):
    student = studio()
    plot = student.panel("boundary").plot
    student.press(Qt.Key_S)
    student.press(Qt.Key_H)
    student.session.play()
    drag(student, plot, (0, 0), (0.5, 0), (1, 0), hold=0.2)
    assert len(added(student)) > 4
    assert all(point.held_out for point in added(student))
    assert len({edit.update for edit in student.snapshot.edits}) > 1
    student.trigger("undo")
    assert (added(student), student.snapshot.undo_label) == ((), "")


def test_the_strip_opens_on_one_plot_and_the_view_keeps_drawn_points(studio):
    student = studio()
    boundary, centroids = (student.panel(name).plot for name in ("boundary", "centroids"))
    student.click(centroids.parent().stroke_controller.strip.opener)
    assert centroids.parent().stroke_controller.strip.tools["add"].isVisible()
    assert not boundary.parent().stroke_controller.strip.tools["add"].isVisible()
    far = 0.95 * centroids.box.viewRange()[0][1]
    assert far > boundary.box.viewRange()[0][1]
    student.click_plot(centroids, far, 0)
    assert boundary.box.viewRange()[0][1] >= student.snapshot.model.train.x[-1, 0] - 1e-9
    student.trigger("remove_drawing")
    assert not added(student)


def test_drawing_is_hidden_where_it_does_not_apply(studio):
    student = studio()
    student.press(Qt.Key_A)
    student.session.change({"data.x": [[0, 0, 0], [1, 1, 2]], "data.y": [0, 1], "data.source": "points"})
    student.settle()
    plot = student.panel("boundary").plot
    assert not plot.parent().stroke_controller.strip.isVisible()
    assert plot.viewport().cursor().shape() == Qt.ArrowCursor
    assert not student.window.action_table["draw_add"].isEnabled()


def test_a_surfaces_new_points_take_the_typed_target(studio):
    student = studio(data={"source": "surface"})
    plot = student.panel("boundary").plot
    student.press(Qt.Key_A)
    student.type(plot.parent().stroke_controller.strip.value, "-1.25")
    student.click_plot(plot, 0, 0)
    assert added(student)[0].y == -1.25


@pytest.mark.parametrize(("plane", "panel"), [("curve", "boundary"), ("clusters", "centroids")])
def test_an_empty_plane_opens_ready_to_spray(studio, plane, panel):
    student = studio()
    student.trigger(f"plane_{plane}")
    plot = student.panel(panel).plot
    assert plot.parent().stroke_controller.strip.tools["spray"].isChecked()
    student.click_plot(plot, 1, -1)
    point = added(student)[-1]
    np.testing.assert_allclose((*point.x, point.y)[:2], (1, -1), atol=0.6)


def test_the_strip_fits_a_small_plot_with_long_class_names(studio, tmp_path):
    path = tmp_path / "long.csv"
    path.write_text("a,b,label\n" + "".join(f"{i}.5,{i % 3}.5,{'yn'[i % 2] * 40}\n" for i in range(12)))
    student = studio(data={"source": path})
    theme.choose(presenting=True)
    student.press(Qt.Key_D)
    plot = student.panel("boundary").plot
    strip = plot.parent().stroke_controller.strip
    assert plot.rect().contains(strip.geometry())
    assert strip.rect().contains(strip.closer.geometry())
    assert strip.closer.width() >= strip.closer.iconSize().width()
    assert strip.y() >= plot.x_axis.geometry().bottom() - 2
