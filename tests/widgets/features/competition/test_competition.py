import numpy as np
import pytest
from numpy.testing import assert_allclose
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFontMetrics
from PySide6.QtTest import QTest

from widgets.controls.theme import theme


def count(widget, colour):
    """Pixels of exactly a colour."""
    image = widget.grab().toImage()
    return int((np.frombuffer(image.constBits(), np.uint32) == QColor(colour).rgba()).sum())


def legend(panel):
    return "; ".join(key.text for key in panel.legend.keys)


@pytest.fixture
def starving(studio, start, reference):
    case = reference("competitive_one_pass")
    run = start(data={"x": case["x"]}, competitive={"start": case["start"]}, training={"shuffle": False})
    run.train(1)
    return studio(run)


def test_a_starved_unit_is_flagged_and_dragging_it_rescues_it(starving):
    student, before = starving, starving.snapshot.units
    panel, wins = student.panel("centroids"), student.panel("wins")
    assert panel.width() > 500 and "1 starved" in legend(panel) and "unit 3 (6 wins)" in legend(wins)
    assert wins.bars.opts["height"].tolist() == [293, 151, 6] and count(wins.plot, theme.colours.bad)

    view, plot = panel.plot.viewport(), panel.plot
    student.qtbot.mousePress(view, Qt.LeftButton, pos=plot.pixel_of(*before[2]).toPoint())
    for place in ((1, 0), (1.5, 0.5), (2, 1)):
        student.qtbot.mouseMove(view, plot.pixel_of(*place).toPoint())
        student.settle()
    student.qtbot.mouseRelease(view, Qt.LeftButton)
    student.settle()
    assert_allclose(student.snapshot.units, [*before[:2], (2, 1)], atol=0.06)
    assert student.session.selection.competitor == 2 and "starved" not in legend(panel) + legend(wins)
    student.trigger("undo")
    assert (student.snapshot.units == before).all()


def test_the_winner_is_lit_once_it_is_picked(starving):
    panel, row = starving.panel("centroids"), starving.snapshot.model.train.x[0]
    starving.trigger("by_phase")
    starving.trigger("step")
    assert panel.centroid_scene.winner is None and len(panel.centroid_scene.distances) == 3
    unlit = count(panel.plot, theme.colours.violet)
    starving.trigger("step")
    assert panel.centroid_scene.winner == np.linalg.norm(starving.snapshot.units - row, axis=1).argmin()
    assert count(panel.plot, theme.colours.violet) > unlit + 50


def test_a_click_on_a_bar_selects_the_unit_everywhere(starving):
    starving.click_plot(starving.panel("wins").plot, 2, 50)
    assert starving.panel("centroids").centroid_scene.selected == 1


def test_k_means_follows_the_number_of_units(starving):
    panel = starving.panel("centroids")
    starving.click(panel.k_means)
    assert len(panel.reference.centres) == 3 and "k-means: squared error" in legend(panel)
    starving.session.change({"competitive.units": 5})
    starving.settle()
    assert len(panel.reference.centres) == 5
    starving.click(panel.k_means)
    assert "k-means" not in legend(panel)


def test_a_unit_far_from_the_rows_is_in_view(studio):
    plot = studio(competitive={"start": [[0, 0], [-30, 45]]}).panel("centroids").plot
    assert plot.box.viewRect().contains(-30, 45) and count(plot, theme.series_colour(1)) > 10


def test_one_click_sets_up_a_map_and_oja_and_undo_goes_back(studio):
    student = studio()
    student.trigger("set_up_map")
    panel = student.window.panel("centroids")
    assert panel.isVisible() and len(panel.centroid_scene.links) == 60 and not panel.centroid_scene.cells
    student.trigger("set_up_oja")
    student.session.seek(2000)
    student.settle()
    assert not panel.centroid_scene.cells and not panel.k_means.isVisible()
    assert "first principal component" in legend(panel) and "|w| = 1.00" in legend(panel)
    assert count(panel.plot, theme.series_colour(0)) > 30
    student.trigger("undo")
    student.trigger("undo")
    assert student.snapshot.model.architecture and len(panel.centroid_scene.cells) == 4


def test_hebbs_vector_outgrows_the_plot_and_leaves_the_rows_in_view(studio, start):
    run = start(competitive={"rule": "hebb"})
    run.train(100)
    panel = studio(run).panel("centroids")
    assert panel.plot.box.viewRect().height() < 10 and count(panel.plot, theme.series_colour(0)) > 30


def test_digits_show_as_pictures_and_as_rows_coloured_by_unit(studio):
    student = studio(data={"source": "digits"}, network={}, competitive={"units": 6, "start": "data"})
    found, images = student.panel("centroids").centroid_scene, student.panel("weight_images")
    assert not found.cells and set(found.nearest) == set(range(6))
    assert len(images.gallery.frames()) == 32
    student.click(images.gallery, images.gallery.frames()[4].center())
    assert student.session.selection.unit == (0, 4)

    student.choose(images.layer, "competitive units")
    frame, shown = images.gallery.frames()[5], images.gallery.grab().toImage()
    pixels = student.snapshot.model.preprocessing.inputs_in_data_units(student.snapshot.units[5]).reshape(
        8, 8
    )
    for (down, across), value in np.ndenumerate(pixels):
        x, y = (
            frame.left() + (across + 0.5) * frame.width() / 8,
            frame.top() + (down + 0.5) * frame.height() / 8,
        )
        assert shown.pixelColor(int(x), int(y)) == images.colour_bar.scale.colour(value)
    assert images.colour_bar.scale.low == 0 and images.colour_bar.scale.high == 16


def test_the_map_names_rows_on_their_winners_and_selects_a_unit(studio):
    student = studio(data={"source": "iris"}, competitive={"map": "grid", "rows": 1, "columns": 2})
    student.trigger("step")
    student.window.workspace.show_panel("map")
    student.trigger("step")
    grid = student.window.panel("map").grid
    tiles = grid.tiles()
    assert [grid.lines_on(unit, tile) for unit, tile in enumerate(tiles)] == [
        grid.view.labels(0),
        grid.view.labels(1),
    ]
    assert "setosa" in " ".join(grid.view.labels(0) + grid.view.labels(1))
    assert grid.lines_on(int(grid.view.hits.argmax()), QRectF(0, 0, 30, 20)) == [str(grid.view.hits.max())]
    narrow = QRectF(0, 0, QFontMetrics(theme.font("tiny")).horizontalAdvance("versicolor") + 2, 90)
    assert set(grid.lines_on(0, narrow)) == set(grid.view.names[0])
    QTest.mouseClick(grid, Qt.MouseButton.LeftButton, pos=tiles[1].center().toPoint())
    assert student.window.session.selection.competitor == 1
