from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QWheelEvent
from PySide6.QtWidgets import QApplication

import widgets
from simulator import Experiment, Run
from simulator.training.cursor import Places
from widgets.controls.shading import Scale
from widgets.controls.theme import theme
from widgets.features.network.sequences.marks import Chip, Fold
from widgets.features.network.sequences.scene import SequenceScene
from widgets.features.network.sequences.step_bars import StepBars
from widgets.features.network.tensors.cells import CellGrid, Cells
from widgets.features.network.tensors.pages import Pages
from widgets.features.network.tensors.parts import Pick, Text
from widgets.features.network.tensors.shown_pass import ShownPass
from widgets.session.view_state import Selection, ViewState

EMBEDDING = {"kind": "embedding", "size": 8, "positions": True}
RNN = {"kind": "rnn", "units": 6}
LSTM = {"kind": "lstm", "units": 4}
BLOCK = {"kind": "transformer", "heads": 2, "units": 8}


def run_of(source, hidden, length=6):
    data = {"source": source, "length": length, "rows": 60}
    return Run(Experiment.from_dict({"data": data, "network": {"hidden": hidden}}))


def parts_of(diagram, kind):
    return [each for each in diagram.parts if isinstance(each, kind)]


def colour_at(diagram, point):
    return diagram.grab().toImage().pixelColor((point * diagram.devicePixelRatioF()).toPoint())


def click_name(student, diagram, name):
    chip = next(each for each in parts_of(diagram, Chip) if each.text.shown == name)
    student.click(diagram, chip.text.box.center())


def test_stepping_goes_forwards_through_time_and_back(studio):
    student = studio(run_of("recall", [RNN]))
    panel = student.panel("network")
    diagram, workspace = panel.tensors, student.snapshot.trace.workspace
    student.trigger("by_layer")
    student.trigger("step")
    student.trigger("step")
    second, third = (diagram.box_of(Pick(unit=(0, 2), stop=step)).center() for step in (1, 2))
    assert colour_at(diagram, second) == Scale.signed(1).colour(workspace.plane(0, "h[1]")[0, 2])
    assert colour_at(diagram, third) == QColor(theme.colours.card)

    student.click(panel.phases["loss"])
    for _ in range(4):
        student.trigger("step")
    (bars,) = parts_of(diagram, StepBars)
    assert bars.numbers.known.tolist() == [False] * 3 + [True] * 3
    assert bars.numbers.values[3] == pytest.approx(np.linalg.norm(workspace.plane(0, "dz[3]")[0]))
    assert colour_at(diagram, QPointF(bars.centres[3], bars.box.bottom() - 19)) == QColor(
        theme.colours.violet
    )
    assert panel.sentence.text().startswith("The error has gone back two steps through the same U")


def test_a_weight_is_picked_in_the_diagram_and_its_shares_add_up(studio):
    run = run_of("recall", [RNN])
    run.change({"training.batch_size": 1})
    student = studio(run)
    diagram = student.panel("network").tensors
    click_name(student, diagram, "U")
    index = student.snapshot.model.network.layers[0].blocks["recurrent"].start + 6 * 1 + 4
    student.click(diagram, diagram.box_of(Pick(index)).center())
    assert student.session.selection.parameter == index
    (bars,) = parts_of(diagram, StepBars)
    assert bars.numbers.values.sum() == pytest.approx(student.snapshot.trace.gradient[index])
    for step in range(6):
        fed = diagram.box_of(Pick(unit=(0, 4), stop=step))
        edge = colour_at(diagram, QPointF(fed.center().x(), round(fed.bottom() + 0.25)))
        assert edge.hue() == pytest.approx(QColor(theme.colours.violet).hue(), abs=25)


def test_the_w_key_goes_from_a_state_to_the_weights_into_its_unit(studio):
    student = studio(run_of("recall", [LSTM]))
    diagram = student.panel("network").tensors
    student.click(diagram, diagram.box_of(Pick(unit=(0, 2), stop=5)).center())
    for gate in ("input", "forget"):
        student.press(Qt.Key_W)
        name = student.snapshot.model.network.parameter_name(student.session.selection.parameter)
        assert name.endswith(f"{gate} gate, unit 3")


def test_a_long_sequence_scrolls_and_follows_the_cursor(studio):
    student = studio(run_of("recall", [LSTM], length=60))
    panel = student.panel("network")
    diagram, middle = panel.tensors, QPointF(panel.tensors.rect().center())

    def in_view():
        return list(parts_of(diagram, StepBars)[0].centres)

    assert in_view()[0] == 0 and len(in_view()) < 12
    turn = QWheelEvent(
        middle, middle, QPoint(), QPoint(0, -360), Qt.NoButton, Qt.NoModifier, Qt.NoScrollPhase, False
    )
    QApplication.sendEvent(diagram, turn)
    assert in_view()[0] == 3
    student.click(panel.phases["loss"])
    student.trigger("by_layer")
    student.trigger("step")
    student.trigger("step")
    assert in_view()[-1] == 59


def test_attention_is_clicked_by_cell_and_head_and_walked_by_keys(studio):
    student = studio(run_of("reverse", [EMBEDDING, BLOCK]))
    panel = student.panel("network")
    diagram, shares = panel.tensors, student.snapshot.trace.workspace.plane(1, "A[1]")[0]
    click_name(student, diagram, "2")
    stop = student.session.selection.stop
    box = diagram.box_of(Pick(unit=(1, 6 * 3 + 4), stop=stop))
    assert colour_at(diagram, box.topLeft() + QPointF(3, 3)) == Scale.rising(0, 1).colour(shares[3, 4])
    student.click(diagram, box.center())
    assert panel.sentence.text().startswith(
        f"In head 2, position 4 gives {shares[3, 4]:.0%} of its attention"
    )
    diagram.setFocus()
    student.press(Qt.Key_Down)
    assert (student.session.selection.unit, student.session.selection.stop) == ((1, 6 * 3 + 5), stop)


def test_a_click_on_a_folded_layer_opens_it(studio):
    student = studio(run_of("recall", [EMBEDDING, LSTM, BLOCK]))
    diagram = student.panel("network").tensors

    def names():
        return {each.cells.group.outputs.name for each in parts_of(diagram, CellGrid)}

    assert names() == set("ifgoch")
    fold = next(each for each in parts_of(diagram, Fold) if each.entries[0][0] == "Transformer block")
    student.click(diagram, fold.box.center())
    assert names() >= set("QKVA") and "f" not in names()


def arranged(snapshot, size, selection=None):
    view_state = ViewState(snapshot, selection or Selection(), False, "neuron")
    scene = SequenceScene(ShownPass(view_state, "weights"))
    assert scene.sentence
    parts = scene.arrange(QRectF(0, 0, *size), Pages())
    room = QRectF(0, 0, *size).adjusted(-0.5, -0.5, 0.5, 0.5)
    assert all(room.contains(each.box) for each in parts if isinstance(each, CellGrid))
    return parts


STACKS = [[5], [EMBEDDING], [RNN, LSTM], [{"kind": "attention"}], [EMBEDDING, LSTM, BLOCK, BLOCK, 4]]


@pytest.mark.parametrize(("source", "hidden"), list(product(["recall", "grammar"], STACKS)))
def test_whatever_is_selected_or_stepped_to_is_in_view(qapp, source, hidden):
    theme.choose()
    snapshot = run_of(source, hidden, length=14).snapshot()
    network, places, random = snapshot.model.network, Places(snapshot.model), np.random.default_rng(0)
    groups = [each for each in network.wiring.groups[1:] if each.outputs.step in (None, 13)]
    picks = [Pick(unit=(each.layer, int(random.integers(each.size))), stop=each.stop) for each in groups]
    picks += [Pick(each.start + int(random.integers(each.size))) for each in network.blocks]
    for size in ((620, 290), (370, 250)):
        for pick in picks:
            parts = arranged(
                snapshot, size, Selection(parameter=pick.parameter, unit=pick.unit, stop=pick.stop)
            )
            assert any(each.box_of(pick) for each in parts), (size, pick)
        for cursor in random.choice(places.stops("layer"), 8):
            moved, place = replace(snapshot, cursor=int(cursor)), places[cursor]
            parts = arranged(moved, size)
            if place.phase in ("forward", "backward"):
                pick = Pick(unit=(place.layer, place.unit), stop=place.stop)
                assert any(each.box_of(pick) for each in parts), (size, place)
        arranged(snapshot, size, Selection(probe=tuple(snapshot.model.train.x[3])))


def test_of_many_heads_both_neighbours_are_always_offered(qapp):
    theme.choose()
    snapshot = run_of("reverse", [EMBEDDING | {"size": 16}, BLOCK | {"heads": 16}], length=4).snapshot()
    for head in (1, 8, 14):
        parts = arranged(snapshot, (620, 290), Selection(unit=(1, 0), stop=5 + 6 * head))
        heads = {each.cells.group.outputs.head for each in parts if isinstance(each, CellGrid)}
        assert heads >= {head - 1, head, head + 1}


def test_masked_pairs_show_no_number(qapp):
    theme.choose()
    parts = arranged(run_of("grammar", [EMBEDDING, BLOCK]).snapshot(), (1200, 400))
    pairs = [
        each for each in parts if isinstance(each, CellGrid) and each.decimals and each.cells.symbol in "SA"
    ]
    assert len(pairs) == 2 and all(np.array_equal(each.cells.known, np.tri(6)) for each in pairs)


def test_a_grid_with_more_cells_than_pixels_keeps_each_peak(qapp):
    theme.choose()
    values = np.eye(100)
    cells = Cells.coloured(values, values.astype(int), values >= 0, Scale.rising(0, 1), "A")
    image = CellGrid(QRectF(0, 0, 30, 30), cells)._image
    assert {image.pixelColor(each, each).name() for each in range(30)} == {theme.colours.blue}


def test_a_figure_is_made_of_vectors(qapp, tmp_path):
    widgets.figure(run_of("grammar", [EMBEDDING, BLOCK]), "network").save(tmp_path / "network.svg")
    drawing = (tmp_path / "network.svg").read_text()
    assert "<image" not in drawing and drawing.count("<path") > 300


@pytest.mark.parametrize(("heads", "dots"), [(4, 0), (16, 1)])
def test_every_head_is_drawn_or_dots_say_that_there_are_more(qapp, heads, dots):
    theme.choose()
    run = run_of("grammar", [EMBEDDING | {"size": 16}, BLOCK | {"heads": heads}], length=10)
    parts = arranged(run.snapshot(), (676, 330))
    drawn = {each.cells.group.outputs.head for each in parts if isinstance(each, CellGrid)} - {None}
    assert sum(isinstance(each, Text) and each.shown == "…" for each in parts) == dots
    assert (len(drawn) < heads) == bool(dots)


def test_errors_are_not_titled_as_attention_weights(studio):
    student = studio(run_of("reverse", [EMBEDDING, BLOCK]))
    panel = student.panel("network")

    def titles():
        return " ".join(each.shown for each in parts_of(panel.tensors, Text))

    assert "softmax(S)" in titles()
    student.click(panel.phases["backward"])
    assert "softmax(S)" not in titles() and "δ of Q" in titles()


def test_fast_play_of_a_sequence_spends_no_frame_on_hints(studio, monkeypatch):
    student = studio(run_of("recall", [LSTM]))
    panel = student.panel("network")
    monkeypatch.setattr("widgets.features.network.network_panel.hints", lambda _: (("any", "Look."),))
    view_state = ViewState(student.snapshot, Selection(), False, "layer")
    assert panel.prepare(view_state)[1] == "Hint: Look."
    monkeypatch.setattr(ViewState, "playing_fast", True)
    assert panel.prepare(view_state)[1].startswith("The network says")


@pytest.mark.parametrize("source", ["recall", "reverse"])
def test_the_sentence_at_the_loss_gives_the_rows_whole_loss(qapp, source):
    run = run_of(source, [EMBEDDING, BLOCK])
    run.go_to_phase("loss")
    snapshot = run.snapshot()
    scene = SequenceScene(ShownPass(ViewState(snapshot, Selection(), False, "phase"), "weights"))
    assert f"ℓ = {snapshot.trace.losses[0]:.4f};" in scene.sentence


def test_the_errors_of_attention_are_written_in_the_unit_of_their_title(qapp):
    theme.choose()
    run = run_of("reverse", [EMBEDDING, BLOCK | {"heads": 1}])
    run.go_to_phase("backward")
    snapshot = run.snapshot()
    parts = arranged(snapshot, (676, 300))
    (grid,) = [each for each in parts if isinstance(each, CellGrid) and each.numbers]
    (title,) = [each.shown for each in parts if isinstance(each, Text) and "in units of 10" in each.shown]
    unit = 10.0 ** -"⁰¹²³⁴⁵⁶⁷⁸⁹".index(title.partition("10⁻")[2])
    written = np.reshape([float(each.replace("−", "-")) for each in grid.numbers.values()], (6, 6))
    errors = snapshot.trace.workspace.error(grid.cells.group.sums)[0]
    assert np.abs(written * unit - errors).max() <= 0.05 * unit and np.abs(written).max() >= 1
