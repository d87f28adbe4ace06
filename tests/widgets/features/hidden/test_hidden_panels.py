import csv
from itertools import combinations

import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtGui import QColor

from simulator.export.sheets import activities
from widgets.controls.theme import theme
from widgets.features.hidden import menu


def drawn(panel):
    """Where the points are, with the training rows first."""
    return np.concatenate([np.column_stack(item.getData()) for item, _ in panel.points._items.values()])


def test_both_open_from_the_menu_and_have_no_tab_until_then(studio):
    student = studio()
    for name in ("hidden_space", "activities"):
        assert name not in student.window.workspace.offered()
        student.trigger(f"open_{name}")
        assert student.window.panel(name).isVisible()


def test_points_are_painted_at_the_chosen_units_activities_and_move_with_training(studio):
    student = studio(data={"source": "xor"}, network={"hidden": [3]})
    panel = student.panel("hidden_space")
    assert any("of the variance" in key.text for key in panel.legend.keys)
    student.choose(panel.across, "unit 3")
    student.choose(panel.up, "unit 2")
    student.session.move(lambda run: run.train(epochs=300))
    student.settle()
    sheet = activities(student.snapshot)
    expected = np.column_stack([sheet["hidden 1 unit 3"], sheet["hidden 1 unit 2"]])
    assert np.allclose(drawn(panel), expected)
    picture = panel.plot.viewport().grab().toImage()
    colours = {picture.pixelColor(panel.plot.pixel_of(*at).toPoint()).name() for at in expected}
    assert colours == {QColor(theme.class_colour(index)).name() for index in (0, 1)}


def test_names_give_way_to_each_other_and_hovering_names_any_point(studio):
    student = studio(data={"source": "encoder"})
    panel = student.panel("hidden_space")
    for layer, fewest in (("Hidden 1", 8), ("Input", 3)):  # six inputs lie on one spot
        student.choose(panel.layer, layer)
        student.choose(panel.across, "principal components" if fewest == 8 else "x₁")
        panel.grab()
        boxes = [box for _, box in panel.labels.painted]
        assert len(boxes) >= fewest
        assert not any(one.intersects(other) for one, other in combinations(boxes, 2))
    assert "01000000<br>Row 2, training" in panel.tip_at((0, 1))


def test_the_plot_and_the_table_share_the_windows_selection(studio):
    student = studio(data={"rows": 300})
    space, table = student.panel("hidden_space"), student.panel("activities")
    student.choose(space.layer, "Input")
    model = student.snapshot.model
    student.click_plot(space.plot, *model.train.x[model.train.x[:, 0].argmax()])
    assert student.session.selection.row == model.train.x[:, 0].argmax()
    assert table.cells.line == model.train.rows[student.session.selection.row]

    held_out = model.parts["held_out"]
    cell = table.cells.index(int(held_out.rows[-1]), table.cells.pages.names.index("hidden 2 unit 2"))
    table.view.scrollTo(cell)
    student.click(table.view.viewport(), QPointF(table.view.visualRect(cell).center()))
    assert student.session.selection.unseen_row == held_out.rows[-1]
    assert student.session.selection.unit == (1, 1)
    assert (table.cells.line, table.cells.column) == (cell.row(), cell.column())
    assert np.allclose(np.ravel(space.ring.getData()), held_out.x[-1])


def test_every_layer_of_any_kind_shows_and_a_choice_survives_a_smaller_network(studio, start, tied):
    run = start(network=tied, data={"rows": 40})
    run.seal.close()
    student = studio(run)
    space, table = student.panel("hidden_space"), student.panel("activities")
    for layer in ("Input", "Hidden 2 projection", "Hidden 2", "Output", "Hidden 1"):
        student.choose(space.layer, layer)
        student.choose(table.layer, layer)
        assert len(drawn(space)) == table.cells.rowCount() == 20
    student.choose(space.across, "unit 4")
    student.session.change({"network.hidden": [1]})
    student.settle()
    assert np.allclose(drawn(space)[:, 0], activities(student.snapshot)["hidden 1 unit 1"])


def test_rows_outside_a_formulas_domain_are_counted_and_not_drawn(studio):
    data = {
        "x": [[1.0, 2], [2, 1], [3, 3], [-4000, -4000]],
        "y": [0, 1, 0, 1],
        "held_out_rows": [3],
        "standardize": False,
    }
    start = [
        {"weights": np.ones((2, 3)).tolist(), "biases": [0, 1, 2]},
        {"weights": [[1]] * 3, "biases": [0]},
    ]
    student = studio(
        data={"source": "points", **data},
        network={"hidden": [3], "activation": "sqrt(x + 1000)", "start": start},
    )
    panel = student.panel("hidden_space")
    panel.grab()
    assert "undefined for 1 row" in [key.text for key in panel.legend.keys]


def test_large_data_says_that_it_is_sampled_and_the_table_reaches_its_last_row(studio):
    student = studio(data={"rows": 20_000})
    space, table = student.panel("hidden_space"), student.panel("activities")
    assert "a sample: 3,000 of 20,000 rows" in [key.text for key in space.legend.keys]
    assert table.extent.text().endswith(" of 20,000 rows, 7 of 7 columns")
    table.view.scrollToBottom()
    last = table.cells.index(19_999, table.cells.columnCount() - 1)
    assert last.data() == f"{activities(student.snapshot)['output'][-1]:.3f}"


def test_the_table_exports_the_layer_that_it_shows(studio, tmp_path, monkeypatch):
    monkeypatch.setattr(menu, "file_to_write", lambda *_: tmp_path / "out.csv")
    student = studio(data={"source": "xor"}, network={"hidden": [2, 3]})
    table = student.panel("activities")
    student.choose(table.layer, "Hidden 1")
    student.click(table.export)
    student.until((tmp_path / "out.csv").exists)
    names, *lines = csv.reader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines())
    assert names[-3:] == ["hidden 1 unit 1", "hidden 1 unit 2", "output"]
    assert [line[1] for line in lines] == ["0 0", "0 1", "1 0", "1 1"]


def test_both_follow_a_drawn_point_a_new_unit_and_new_data(studio):
    student = studio(data={"rows": 40})
    space, table = student.panel("hidden_space"), student.panel("activities")
    student.choose(space.layer, "Hidden 1")
    for command, rows in (
        (lambda run: run.change({"data.added": [{"x": [0.5, 0.5], "y": 1}]}), 41),
        (lambda run: run.add_unit(0), 41),
        (lambda run: run.change({"data.added": [], "data.keep_weights": True, "data.rows": 60}), 60),
    ):
        student.session.move(lambda run: run.train(epochs=20))
        student.session.edit(command)
        student.settle()
        assert len(drawn(space)) == table.cells.rowCount() == rows


def test_the_tables_columns_narrow_again_after_presenting(studio):
    student = studio()
    view = student.panel("activities").view
    before = view.columnWidth(0), view.rowHeight(0)
    student.trigger("presentation")
    student.panel("activities")
    assert view.columnWidth(0) > before[0]
    student.trigger("presentation")
    assert (view.columnWidth(0), view.rowHeight(0)) == before
