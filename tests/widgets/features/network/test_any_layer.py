"""The window on layers that it has no code for: a new kind, and dense layers with settings of their own."""

import numpy as np
import pytest
from PySide6.QtCore import Qt

from widgets.features.network.diagram.unit_labels import known
from widgets.panel.kinds import PANELS

OWN_SETTINGS = {"hidden": [3, {"units": 3, "dropout": 0.2, "batch_norm": True, "activation": "relu"}]}


@pytest.fixture(params=["tied", "own settings"])
def network(request, tied):
    return tied if request.param == "tied" else OWN_SETTINGS


def test_it_plays_and_every_panel_that_applies_opens(studio, network):
    student = studio(network=network, data={"rows": 60})
    student.session.play()
    student.until(lambda: student.snapshot.update > 5)
    student.session.pause()
    student.settle()
    names = [name for name, kind in PANELS.items() if kind.applies(student.snapshot.model)]
    assert {"network", "weights"} < set(names)
    for name in names:
        assert student.panel(name).isVisible(), name


def test_stepping_by_neuron_lights_each_unit_of_each_stop_with_its_own_numbers(studio, tied):
    student = studio(network=tied, data={"source": "xor"})
    diagram = student.panel("network").diagram
    student.choose(student.window.transport.grain, "by neuron")
    model, values = student.snapshot.model, student.snapshot.values
    w1, b1, w2, b2, u, _, _ = (block.of(values) for block in model.network.blocks)
    h = np.tanh(np.tanh(model.train.x[student.session.view_state.row] @ w1 + b1) @ w2 + b2)
    passed_on = h + np.tanh(1 / (1 + np.exp(-h @ u)) @ u)
    assert diagram.scene.skips == ((2, 3),)

    sizes = {1: 4, 2: 3, 3: 3, 4: 1}
    forward = [(column, unit) for column in sizes for unit in range(sizes[column])]
    backward = [(column, unit) for column in reversed(sizes) for unit in range(sizes[column])]
    for step, expected in enumerate([*forward, (4, 0), *backward, *forward]):
        student.trigger("step")
        columns = diagram.scene.columns
        assert [(at, unit) for at, column in enumerate(columns) for unit in column.current] == [expected]
        if step < len(forward):
            shown = [
                each.values[unit]
                for at in (2, 3)
                for unit in range(3)
                for each in known(columns[at], unit)
                if each.symbol in ("h", "a")
            ]
            assert shown == pytest.approx([*h, *passed_on][: max(0, step - 3)])
    student.trigger("step")
    assert student.snapshot.update == 1


def test_a_click_selects_a_unit_of_the_stop_that_it_is_in(studio, tied):
    student = studio(network=tied)
    diagram = student.panel("network").diagram
    for column, silenceable in ((2, False), (1, True)):
        student.click(diagram, diagram.places.stacks[column].boxes[1].center())
        assert diagram.selected_unit == (column, 1)
        student.press(Qt.Key_F)
        assert bool(student.snapshot.model.settings.network.silenced) == silenceable


def test_the_weight_table_offers_each_block_and_turns_to_the_selected_one(studio, tied):
    student = studio(network=tied)
    panel = student.panel("weights")
    titles = [panel.layer.itemText(at) for at in range(panel.layer.count())]
    assert titles == ["Hidden 1", "Hidden 2: input weights", "Hidden 2: tied weights", "Output"]
    block = student.snapshot.model.network.layers[1].blocks["tied weights"]
    diagram = student.panel("network").diagram
    student.click(diagram, diagram.places.anchor(block.start))
    assert student.session.selection.parameter == block.start
    assert panel.layer.currentText() == "Hidden 2: tied weights"
    assert np.array_equal(panel.table.model().sheet.numbers, block.of(student.snapshot.values))


def test_wider_row_names_do_not_cover_the_tables_first_column(studio, tied):
    student = studio(network=tied)
    table = student.panel("weights").table
    student.session.select(parameter=student.snapshot.model.network.matrices[2].weights.start)
    student.settle()
    assert table.verticalHeader().geometry().right() < table.viewport().geometry().left()
