import pytest
from numpy.testing import assert_array_equal
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor

from simulator.analysis.generalisation.cross_validation import cross_validate
from simulator.base.wording import number
from tests.simulator.analysis.generalisation.test_sequence_baselines import SHAPED
from widgets.controls.theme import theme
from widgets.features.exporting.window_view import PanelView

SMALL = {"data": {"rows": 80}, "training": {"epochs": 60}}


def click_cell(student, sheet, row, column):
    student.click(sheet.viewport(), QPointF(sheet.visualRect(sheet.model().index(row, column)).center()))


@pytest.fixture
def crossed(studio):
    student = studio(**SMALL)
    student.trigger("cross_validation")
    panel = student.window.panel("cross_validation")
    student.click(panel.run_button)
    return student, panel


def test_a_typed_grid_shows_its_count_runs_sealed_and_marks_the_winner(studio, qtbot):
    student = studio(**SMALL)
    panel = student.panel("cross_validation")
    assert panel.run_button.text() == "Run 30 fits"
    student.type(panel.axes[0].line, "(2), (4, 4)")
    student.choose(panel.axes[1].setting, "Learning rate")
    student.type(panel.axes[1].line, "0, 0.1, 1")
    student.type(panel.folds, "4")
    assert panel.run_button.text() == "Run 24 fits"
    with qtbot.waitSignal(panel.finished):
        student.click(panel.run_button)
    grid = {"network.hidden": [[2], [4, 4]], "training.learning_rate": [0, 0.1, 1]}
    expected = cross_validate(student.snapshot.model.experiment, grid, 4)
    for index in range(6):
        text = f"{number(expected.typical(index))} ± {number(expected.spread(index))}"
        assert panel.sheet.text(*divmod(index, 3)) == "★ " * (index == expected.winner) + text
    assert student.snapshot.sealed and "held_out_loss" not in student.snapshot.metrics


def test_the_folds_and_their_boundaries_are_painted(crossed):
    _, panel = crossed
    picture, box = panel.picture.grab().toImage(), panel.picture.box(2)
    marked = [
        picture.pixelColor(int(box.left() + (row + 0.5) * box.width() / 40), int(box.center().y()))
        == QColor(theme.colours.validation)
        for row in range(40)
    ]
    assert sum(marked) == 8
    strip = panel.tiles.strip
    for fold in range(5):
        tile = strip.grab(strip.box(fold).toRect()).toImage()
        colours = [
            tile.pixelColor(x, y) for x in range(0, tile.width(), 5) for y in range(0, tile.height(), 5)
        ]
        warmth = [colour.red() - colour.blue() for colour in colours]
        assert min(warmth) < -30 and max(warmth) > 30


def test_a_cell_opens_its_fit_and_the_way_back_restores_the_run(crossed):
    student, panel = crossed
    own = student.snapshot
    click_cell(student, panel.sheet, 1, 1)
    student.click(panel.tiles.strip, panel.tiles.strip.box(3).center())
    assert_array_equal(student.snapshot.values, panel.result.fits(3)[3].values)
    assert student.snapshot.metrics["validation_loss"] == panel.result.scores[3, 3]
    assert student.snapshot.sealed and "out of date" not in panel.status.text()
    student.click(panel.back)
    assert student.snapshot.model.experiment == own.model.experiment and student.snapshot.update == 0


def test_running_again_from_an_open_fit_searches_the_users_own_experiment(crossed):
    student, panel = crossed
    first = panel.result
    click_cell(student, panel.sheet, 2, 1)
    student.click(panel.run_button)
    assert panel.result is not first and panel.result.base.experiment == first.base.experiment


def test_the_chosen_model_is_revealed_once_and_later_looks_are_counted(crossed, qtbot):
    student, panel = crossed
    click_cell(student, panel.sheet, 0, 0)
    with qtbot.waitSignal(panel.chosen_trained):
        student.click(panel.choose)
    shown = student.snapshot
    assert len(shown.model.train) == 40 and shown.epochs == 60 and shown.looks == 1
    assert shown.model.settings.network.hidden == tuple(panel.result.best["network.hidden"])
    assert f"{shown.metrics['held_out_accuracy']:.1%}" in panel.status.text()
    student.click(panel.choose)
    assert student.snapshot.looks == 1
    click_cell(student, panel.sheet, 0, 1)
    assert panel.seal_state.text() == "Held-out rows: sealed, after 1 look"
    student.trigger("reveal")
    assert panel.seal_state.text() == "Held-out rows: 2 looks"


def test_a_figure_of_the_chosen_model_is_not_called_out_of_date(crossed, qtbot):
    student, panel = crossed
    with qtbot.waitSignal(panel.chosen_trained):
        student.click(panel.choose)
    student.settle()
    view, status = PanelView.of(panel), panel.status.text()
    panel.clear()
    view.restore(panel, student.settle)
    panel.refresh()
    student.settle()
    assert panel.status.text() == status and "Retrained" in status


def test_results_of_another_experiment_are_marked_and_cannot_be_chosen(crossed):
    student, panel = crossed
    student.session.change({"data.noise": 0.4})
    student.settle()
    assert "out of date" in panel.status.text() and not panel.choose.isEnabled()
    student.trigger("undo")
    assert panel.choose.isEnabled()


def test_bad_folds_and_grids_are_explained_and_seal_nothing(studio):
    student = studio(**SMALL)
    panel = student.panel("cross_validation")
    student.type(panel.folds, "100")
    student.click(panel.run_button)
    assert "more folds (100) than training rows (40)" in student.window.banner.notice.text
    assert not student.snapshot.sealed and not panel.running
    for axis in panel.axes:
        student.choose(axis.setting, "nothing")
    assert "grid is empty" in panel.status.text()


def test_curves_fill_in_while_it_trains_and_it_can_be_cancelled(studio, qtbot):
    student = studio(data={"rows": 80}, training={"epochs": 10**9})
    panel = student.panel("cross_validation")
    qtbot.mouseClick(panel.run_button, Qt.LeftButton)
    student.until(lambda: any(t.caption.startswith("epoch") and t.preview for t in panel.tiles.strip.tiles))
    assert panel.run_button.text() == "Cancel"
    student.click(panel.run_button)
    assert panel.status.text() == "Stopped after 0 of 30 fits." and not panel.choose.isEnabled()


def test_the_form_starts_from_the_experiments_own_list(studio):
    candidates = [{"training.learning_rate": 50}, {"training.learning_rate": 0.1}]
    student = studio(
        data={"source": "line"},
        network={"hidden": []},
        cross_validation={"folds": 3, "candidates": candidates},
    )
    panel = student.window.panel("cross_validation")
    panel.start()  # before it has ever been drawn, as a lesson may
    student.panel("cross_validation")
    assert panel.run_button.text() == "Run 6 fits"
    assert panel.sheet.text(0, 0) == "diverged" and panel.sheet.text(1, 0).startswith("★")


def test_a_sweep_shows_how_often_and_how_fast_and_a_dot_opens_its_run(studio):
    student = studio(data={"source": "xor"})
    panel = student.window.panel("sweep")
    panel.set_up("network.hidden", [[1], [8]], seeds=5, goal=0.05)
    student.panel("sweep")
    assert panel.run_button.text() == "Run 10 fits"
    student.click(panel.run_button)
    assert [panel.sheet.text(line, 2) for line in (0, 1)] == ["0% of 5", "100% of 5"]
    assert panel.sheet.text(0, 3) == "never" and not student.snapshot.sealed
    slow = int(panel.sheet.text(1, 3))
    student.type(panel.goal_line, "0.3")
    assert int(panel.sheet.text(1, 3)) < slow
    student.click_plot(panel.spread.plot, *panel.spread.places[7])
    assert student.snapshot.model.settings.seed == 2
    assert_array_equal(student.snapshot.values, panel.result.fits(1)[2].values)


def test_fits_of_no_epochs_are_drawn(studio):
    student = studio(data={"source": "xor"}, training={"epochs": 0})
    panel = student.panel("sweep")
    student.click(panel.run_button)
    assert panel.sheet.text(0, 3) == "never"


def test_a_list_of_candidates_and_explicit_folds_can_be_typed(studio):
    student = studio(data={"rows": 30, "held_out": 0}, training={"epochs": 20})
    panel = student.panel("cross_validation")
    student.type(panel.axes[0].line, "(2), (4, 4)")
    student.type(panel.axes[1].line, "0, 0.1")
    student.click(panel.as_list)
    student.type(panel.folds, "1-10; 11 - 14, 30")
    assert panel.run_button.text() == "Run 4 fits"
    student.click(panel.run_button)
    assert [list(each.changes.values()) for each in panel.result.candidates] == [[[2], 0], [[4, 4], 0.1]]
    assert [trial.rows.tolist() for trial in panel.result.trials] == [list(range(10)), [10, 11, 12, 13, 29]]


@pytest.mark.parametrize("name", ["text", "pictures"])
def test_the_panels_work_without_a_plane_to_draw(studio, name):
    student = studio(data=SHAPED[name], training={"epochs": 2})
    for search in ("cross_validation", "sweep"):
        panel = student.panel(search)
        student.click(panel.run_button)
        assert panel.result.finished and panel.results.isVisible()
    assert student.window.panel("cross_validation").tiles.isHidden()
    assert student.panel("best_epoch").now.scores["train"].text().startswith("training loss")
    assert len(student.panel("baselines").sheet.model().rows) == {"text": 4, "pictures": 5}[name]
