from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import Qt

from simulator.model.evaluation import predict
from simulator.training.cursor import Places
from tests.widgets.text_fit.faults import text_faults
from widgets.features.network.diagram.unit_labels import known


def revealed(student, symbol):
    """How many units of each layer show a reading."""
    columns = student.panel("network").diagram.scene.columns[1:]
    return [
        sum(symbol in [each.symbol for each in known(column, unit)] for unit in range(column.count))
        for column in columns
    ]


def test_on_first_launch_step_goes_inside_an_update_and_play_by_epoch(studio):
    student = studio(first_screen=True)
    assert revealed(student, "a") == [5, 3, 0] and revealed(student, "ŷ") == [0, 0, 1]
    student.trigger("step")
    assert (student.snapshot.update, student.snapshot.cursor) == (0, 1)
    assert revealed(student, "a") == [1, 0, 0]
    student.trigger("by_layer")
    transport = student.window.transport
    assert (transport.grain.currentText(), transport.play_grain.currentText()) == ("by layer", "by epoch")


def test_a_program_that_passes_a_run_steps_it_by_epoch(studio):
    student = studio(data={"source": "moons"})
    student.trigger("step")
    assert student.snapshot.state.epoch == 1


def test_the_competitive_layer_steps_in_its_own_card(studio):
    student = studio()
    network = student.panel("network")
    student.click(network.phases["update"])
    for _ in range(len(Places(student.snapshot.model)) - 1 - student.snapshot.cursor):
        student.trigger("step")
        assert len(network.diagram.scene.columns) == 4
    assert student.snapshot.place.phase == "move" and " moves " in student.panel("centroids").sentence.text()
    assert [name for name, each in network.phases.items() if each.isVisible()] == [
        "forward",
        "loss",
        "backward",
        "update",
    ]


def test_the_edges_are_named_for_what_they_show(studio):
    student = studio(size=(1440, 900))
    network = student.panel("network")
    for phase, name in (("update", "edges: changes"), ("forward", "edges: weights")):
        student.click(network.phases[phase])
        assert network.edges.currentText() == name


def test_no_unit_of_the_network_is_lit_while_the_competitive_layer_steps(studio):
    student = studio()
    network = student.panel("network")
    student.click(network.phases["update"])
    while (student.snapshot.place.phase, student.snapshot.place.unit) != (
        "distances",
        student.snapshot.model.unit_count - 1,
    ):
        student.trigger("step")
    as_play_starts = replace(student.session.view_state, grain="epoch")
    assert not any(column.current for column in network.prepare(as_play_starts)[0].columns)


@pytest.mark.parametrize(("part", "standing"), [("train", "not in this batch"), ("held_out", "held out")])
def test_any_row_can_be_stepped_through_and_is_named_for_what_it_is(studio, part, standing):
    student = studio(data={"source": "moons"}, training={"batch_size": 2})
    network, model = student.panel("network"), student.snapshot.model
    place = min(set(range(3)) - set(student.snapshot.trace.batch.tolist()))
    row = model.parts[part].take(np.array([place]))
    student.type(network.row.lineEdit(), f"row {row.rows[0] + 1}")
    output = predict(model, student.snapshot.values, row.x)[0]
    assert network.diagram.scene.columns[-1].fill.values == pytest.approx(output)
    student.click(network.phases["backward"])
    assert known(network.diagram.scene.columns[-1], 0)[-1].values == pytest.approx(output - row.y)
    assert (network.row.value(), network.standing.text()) == (row.rows[0] + 1, standing)


def test_a_held_out_point_can_be_clicked_until_it_is_sealed(studio):
    student = studio(data={"source": "moons"})
    held_out = student.snapshot.model.parts["held_out"]
    place = int(held_out.x[:, 0].argmax())
    student.click_plot(student.panel("boundary").plot, *held_out.x[place])
    assert student.session.view_state.example.rows.tolist() == [held_out.rows[place]]
    student.session.send(lambda run: run.seal.close())
    student.settle()
    student.type(student.panel("network").row.lineEdit(), f"row {held_out.rows[place] + 1}")
    assert student.snapshot.sealed and student.session.view_state.outside is None


def test_the_quiz_is_not_given_away(studio):
    student = studio()
    quiz = student.panel("chain_rule").quiz_button
    student.click(quiz)
    assert revealed(student, "a") == [0, 0, 0]
    student.click(quiz)
    assert revealed(student, "a") == [5, 3, 0]


@pytest.mark.parametrize("hidden", [[5, 3], [4] * 8, [40, 16]])
def test_labels_give_way_at_any_zoom(studio, hidden):
    student = studio(size=(960, 540), data={"source": "moons"}, network={"hidden": hidden})
    network = student.panel("network")
    student.click(network.phases["update"])
    student.session.select(unit=(0, 1))
    student.settle()
    for _ in range(4):
        assert text_faults(network) == []
        network.diagram.zoom_by(1.7, network.diagram.frame.center())


def test_the_weight_table_shows_whole_cells_at_any_size(studio):
    student = studio(data={"source": "breast_cancer"}, network={"hidden": [12]})
    table = student.panel("weights").table
    for step in range(8):
        table.setFixedSize(300 + 29 * step, 70 + 7 * step)
        table.verticalScrollBar().setValue(4 * step)
        student.wait(0.03)  # Qt shows a scroll bar in a later turn of the event loop
        assert text_faults(table) == []


def test_a_weight_table_that_returns_has_no_cells_of_an_earlier_network(studio):
    student = studio(network={"hidden": [8]})
    cells = student.panel("weights").table.cells
    student.panel("chain_rule")
    student.session.change({"network.hidden": [2]})
    student.settle()
    student.window.workspace.show_panel("weights")
    assert cells.columnCount() == 0
    student.settle()
    assert cells.columnCount() == 2


def test_a_diagram_that_returns_has_no_weights_of_an_earlier_network_to_click(studio):
    student = studio(network={"hidden": [3]})
    diagram = student.panel("network").diagram
    on_an_edge = diagram.places.point_on_edge(1, 2, 0, 0.5).toPoint()
    student.panel("hidden_space")
    student.session.change({"network.hidden": []})
    student.settle()
    student.window.workspace.show_panel("network")
    student.qtbot.mouseClick(diagram, Qt.LeftButton, pos=on_an_edge)
    assert student.session.selection.parameter is None
