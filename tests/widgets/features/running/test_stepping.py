import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QColor, QWheelEvent
from PySide6.QtWidgets import QApplication, QToolTip

from simulator.base.wording import number
from widgets.controls.theme import theme
from widgets.features.network.diagram.unit_labels import known
from widgets.features.running.breakpoints import BreakpointDialog
from widgets.session.weight_editor import WeightEditor


def sigmoid(z):
    return 1 / (1 + np.exp(-z))


def readings(diagram):
    return {
        (place, unit, reading.symbol): reading.values[unit]
        for place, column in enumerate(diagram.scene.columns[1:])
        for unit in range(column.count)
        for reading in known(column, unit)
        if reading.symbol != "b"
    }


def test_one_xor_update_by_neuron_forwards_and_back(studio, reference):
    case = reference("xor_gradients")
    student = studio(
        data={"source": "xor"},
        network={"hidden": [3], "activation": "sigmoid", "start": case["start"]},
        training={"learning_rate": 1},
    )
    panel = student.window.panel("network")
    student.choose(student.window.transport.grain, "by neuron")
    student.type(panel.row.lineEdit(), "3")  # x = (1, 0), t = 1
    first, second = (np.array(layer["weights"]) for layer in case["start"])
    z, a = first[0], sigmoid(first[0])
    out = sigmoid(a @ second[:, 0])
    errors = (out - 1) * second[:, 0] * a * (1 - a)
    changes = [-np.array(layer["biases"]) for layer in case["gradients"]]
    expected = [
        *(("forward", {(0, j, "z"): z[j], (0, j, "a"): a[j]}, a[j]) for j in range(3)),
        ("forward", {(1, 0, "z"): a @ second[:, 0], (1, 0, "ŷ"): out}, out),
        ("loss", {}, -np.log(out)),
        ("backward", {(1, 0, "δ"): out - 1}, out - 1),
        *(("backward", {(0, j, "δ"): errors[j]}, errors[j]) for j in range(3)),
        *(("update", {(0, j, "Δb"): changes[0][j]}, None) for j in range(3)),
        ("update", {(1, 0, "Δb"): changes[1][0]}, None),
    ]
    revealed, seen = {}, []
    for phase, news, spoken in expected:
        seen.append((readings(panel.diagram), panel.sentence.text()))
        student.press(Qt.Key_Right)
        revealed |= news
        assert readings(panel.diagram) == pytest.approx(revealed, abs=1e-14)
        assert [name for name, pill in panel.phases.items() if pill.isChecked()] == [phase]
        assert spoken is None or number(spoken, 4) in panel.sentence.text()
    seen.append((readings(panel.diagram), panel.sentence.text()))
    student.press(Qt.Key_Right)
    assert student.window.shown_update == 1
    table = student.panel("weights").table.cells
    assert table.index(0, 0).data() == number(
        first[0, 0] - case["gradients"][0]["weights"][0][0], 4, signed=True
    )
    for earlier in reversed(seen):
        student.press(Qt.Key_Left)
        assert (readings(panel.diagram), panel.sentence.text()) == earlier
    assert student.window.shown_update == 0


def test_slow_play_by_layer_goes_through_the_phases(studio):
    student, phases = studio(data={"source": "xor"}, network={"hidden": [2]}), []
    student.session.shown.connect(lambda view_state: phases.append(view_state.snapshot.place.phase))
    student.choose(student.window.transport.play_grain, "by layer")
    student.session.set_pace(rate=10)
    student.press(Qt.Key_Space)
    student.until(lambda: {"forward", "backward", "update"} <= set(phases))
    assert student.window.transport.rate.text() == "Speed: 10 layers/s"


def test_a_click_in_the_plane_goes_through_the_network_and_disturbs_nothing(studio, start):
    student = studio()
    before, plot = student.snapshot.values, student.window.panel("boundary").plot
    student.click_plot(plot, 2.3, 2.0)
    probe = np.array(student.session.selection.probe)
    layer = student.snapshot.model.network.layers[0]
    assert probe == pytest.approx([2.3, 2.0], abs=0.05)
    assert readings(student.window.panel("network").diagram)[0, 2, "a"] == pytest.approx(
        np.tanh(probe @ layer.blocks["weights"].of(before))[2]
    )
    assert student.snapshot.values.tolist() == before.tolist()
    student.click_plot(plot, *student.snapshot.model.train.x[0])
    assert (student.session.selection.probe, student.session.selection.row is None) == (None, False)


def test_a_competitive_layer_alone_lights_its_winner_and_moves_it(studio):
    student = studio(data={"source": "blobs"}, competitive={"units": 3})
    diagram = student.panel("network").diagram
    x, units = student.snapshot.model.train.x[student.session.view_state.row], student.snapshot.units
    winner = int(np.square(units - x).sum(axis=1).argmin())
    student.press(Qt.Key_3)
    student.press(Qt.Key_Right)
    student.press(Qt.Key_Right)
    edge = diagram.places.stacks[1].boxes[winner].adjusted(-1, 0, 0, 0)
    assert diagram.grab().toImage().pixelColor(round(edge.left()), round(edge.center().y())) == QColor(
        theme.colours.violet
    )
    student.press(Qt.Key_Right)
    student.press(Qt.Key_Right)
    assert student.snapshot.units[winner] == pytest.approx(units[winner] + 0.05 * (x - units[winner]))


@pytest.mark.parametrize("hidden", [[5, 3], [64, 64]])
def test_a_weight_can_be_pointed_at_typed_scrolled_frozen_and_undone(studio, qtbot, hidden):
    student = studio(network={"hidden": hidden}, size=(1440, 900))
    diagram, index = (
        student.window.panel("network").diagram,
        student.snapshot.model.network.matrices[1].weights.start,
    )
    old, loss = student.snapshot.values[index], student.snapshot.metrics["train_loss"]
    point = diagram.places.anchor(index)
    qtbot.mouseMove(diagram, point.toPoint())
    student.until(lambda: f"gradient = {student.snapshot.trace.gradient[index]:.12g}" in QToolTip.text())
    student.click(diagram, point)
    student.press(Qt.Key_Return)
    student.type(diagram.field, "2,5")
    assert student.snapshot.values[index] == 2.5
    assert student.snapshot.metrics["train_loss"] != loss
    for _ in range(2):
        QApplication.sendEvent(
            diagram,
            QWheelEvent(
                point, point, QPoint(), QPoint(0, 120), Qt.NoButton, Qt.NoModifier, Qt.NoScrollPhase, False
            ),
        )
    student.press(Qt.Key_F)
    student.trigger("step")
    assert student.snapshot.values[index] == pytest.approx(2.7)
    for _ in range(3):
        student.trigger("undo")
    assert (student.snapshot.values[index], student.snapshot.edits) == (old, ())


def test_the_diagram_is_walked_by_keyboard_and_a_unit_silenced(studio):
    student = studio()
    diagram = student.window.panel("network").diagram
    diagram.setFocus()
    for key in (Qt.Key_Down, Qt.Key_Down):
        student.press(key)
    student.press(Qt.Key_Right, Qt.ShiftModifier)
    assert student.session.selection.unit == (1, 1)
    student.press(Qt.Key_F)
    assert diagram.scene.columns[2].quiet == {1}
    assert not student.snapshot.trace.workspace.plane(1, "a")[:, 1].any()
    student.press(Qt.Key_W)
    assert (
        student.snapshot.model.value_name(student.session.selection.parameter)
        == "hidden 1 unit 1 → hidden 2 unit 2"
    )


def test_zooming_turns_a_strip_into_units_and_dragging_pans(studio):
    diagram = studio(network={"hidden": [64, 64]}).window.panel("network").diagram
    assert diagram.places.stacks[1].strip
    diagram.zoom_by(8, diagram.frame.center())
    top = diagram.places.stacks[1].top
    diagram.pan_by(QPointF(0, 50))
    assert (diagram.places.stacks[1].strip, diagram.places.stacks[1].top) == (False, pytest.approx(top + 50))


def test_the_table_copies_every_digit_and_takes_typed_values(studio):
    student = studio()
    table = student.panel("weights").table
    student.click(table.viewport(), QPointF(table.visualRect(table.cells.index(1, 2)).center()))
    student.press(Qt.Key_C, Qt.ControlModifier)
    assert float(QApplication.clipboard().text()) == student.snapshot.values[7]
    student.press(Qt.Key_3)
    student.press(Qt.Key_Return)
    student.until(lambda: student.snapshot.values[7] == 3)


def test_the_timeline_and_the_loss_curve_go_back_in_time(studio, start):
    run = start()
    run.train(200)
    student = studio(run)
    scrubber = student.window.timeline.scrubber
    student.click(scrubber, QPointF(scrubber.x_of(50), 14))
    run.seek(50)
    assert student.snapshot.values.tolist() == run.values.tolist()
    assert student.window.timeline.status.text() == "Paused · update 50 of 200"
    plot = student.window.panel("loss").plot
    student.click_plot(plot, 120, np.mean(plot.box.viewRange()[1]))
    assert student.window.shown_update == pytest.approx(120, abs=1)
    student.type(student.window.panel("settings").field("training.learning_rate").line, "0.1")
    assert student.snapshot.end == student.window.shown_update
    assert "earlier run" in [key.text for key in student.window.panel("loss").legend.keys]


def test_a_breakpoint_set_in_its_dialog_pauses_full_speed(studio):
    student = studio()
    student.trigger("breakpoints")
    dialog = student.window.findChild(BreakpointDialog)
    student.type(dialog.value, "137")
    dialog.accept()
    student.trigger("full_speed")
    student.trigger("play")
    student.until(lambda: student.window.banner.isVisible())
    assert (student.window.shown_update, student.session.playing) == (137, False)


def test_divergence_is_explained_and_mended_in_one_click(studio):
    student = studio(training={"learning_rate": 0.3, "weight_decay": 10})
    student.trigger("full_speed")
    student.trigger("play")
    student.until(lambda: student.window.banner.isVisible())
    assert "Weight decay is too strong" in student.window.banner.message.text()
    student.click(student.window.banner.offer)
    assert student.snapshot.model.settings.training.learning_rate == 0.03
    assert student.snapshot.metrics["train_loss"] < 1


def test_an_edit_aimed_at_a_network_that_has_just_been_replaced_is_dropped(studio):
    student = studio()
    student.session.change({"network.hidden": [9]})
    WeightEditor(student.session).type_in(3, "5")  # the screen still shows the old network
    student.settle()
    assert (student.snapshot.edits, student.window.banner.notice) == ((), None)
