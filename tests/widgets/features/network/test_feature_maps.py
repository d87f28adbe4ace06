"""The diagram of pictures, filters and feature maps, used with the mouse and the keys."""

import pickle
import re

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QImage
from PySide6.QtWidgets import QMenu

import widgets
from simulator import Experiment, Run
from simulator.analysis.filters import filter_weights
from widgets.controls.theme import theme
from widgets.features.exporting.window_view import PanelView
from widgets.features.network.maps.marks import Dots
from widgets.features.network.tensors.bars import OutputBars
from widgets.features.network.tensors.filter_dialog import FilterDialog
from widgets.features.network.tensors.heading import LayerHeading
from widgets.features.network.tensors.parts import Outline, Pick, ScaleLegend, Text
from widgets.features.settings.layer_dialog import LayerDialog

HIDDEN = [
    {"kind": "conv", "filters": 3, "padding": "same"},
    {"kind": "max_pool"},
    {"kind": "conv", "filters": 12},
]


@pytest.fixture
def student(studio):
    return studio(first_screen=True, data={"source": "digits"}, network={"hidden": HIDDEN})


def diagram_of(student):
    return student.window.panel("network").tensors


def cell_box(student, layer, cell):
    return diagram_of(student).box_of(Pick(unit=(layer, cell)))


def colours(widget, boxes):
    image = widget.grab().toImage()
    return [image.pixelColor(box.center().toPoint()) for box in boxes]


def choose(student, menu, *path):
    for text in path:
        (action,) = (each for each in menu.actions() if each.text().startswith(text))
        menu = action.menu()
    action.trigger()
    student.settle()


def test_the_picture_and_the_filters_have_the_colours_of_their_numbers(student):
    diagram, snapshot = diagram_of(student), student.snapshot
    row = student.session.view_state.example.rows[0]
    darkness = [
        -each.lightnessF() for each in colours(diagram, [cell_box(student, -1, n) for n in range(64)])
    ]
    assert np.corrcoef(darkness, snapshot.model.dataset.x[row])[0, 1] > 0.999
    indices = filter_weights(snapshot.model.network.layers[0]).ravel()
    drawn = colours(diagram, [diagram.box_of(Pick(index)) for index in indices])
    for weight, colour in zip(snapshot.values[indices], drawn, strict=True):
        assert abs(weight) < 0.05 or (colour.blue() > colour.red()) == (weight > 0)


def test_a_click_selects_a_cell_and_frames_what_it_sees(student):
    diagram = diagram_of(student)
    student.click(diagram, cell_box(student, 1, 16 + 5).center())
    assert student.session.selection.unit == (1, 21)
    seen = cell_box(student, -1, 8 + 1).united(cell_box(student, -1, 4 * 8 + 4))
    assert seen in [part.box for part in diagram.parts if isinstance(part, Outline)]
    edge = QPointF(seen.center().x(), seen.top() - 1).toPoint()
    assert diagram.grab().toImage().pixelColor(edge) == QColor(theme.colours.violet)
    diagram.setFocus()
    student.press(Qt.Key_Down, Qt.ShiftModifier)
    assert student.session.selection.unit == (1, 25)
    student.press(Qt.Key_Left, Qt.ShiftModifier)
    assert student.session.selection.unit == (0, 64 + 4 * 8 + 2)
    student.press(Qt.Key_W)
    assert (
        student.session.selection.parameter
        == filter_weights(student.snapshot.model.network.layers[0])[1, 0, 0, 0]
    )


def test_stepping_fills_a_map_cell_by_cell_and_pooling_shows_its_routes(student):
    diagram = diagram_of(student)
    student.session.set_pace("neuron")
    for _ in range(3):
        student.trigger("step")
    done, waiting = colours(diagram, [cell_box(student, 0, 0), cell_box(student, 0, 20)])
    assert waiting == QColor(theme.colours.card) != done
    assert diagram.scene.shown.describe(Pick(unit=(0, 20))).endswith("not computed yet")
    student.session.go_to_phase("loss")
    student.session.set_pace("layer")
    for _ in range(3):
        student.trigger("step")
    (dots,) = (part for part in diagram.parts if isinstance(part, Dots))
    dotted = {diagram.pick_at(each.center()).unit[1] for each in dots.cells}
    errors = student.snapshot.trace.workspace.plane(0, "da")[0]
    assert len(dotted) == 3 * 16
    assert dotted >= set(np.flatnonzero(errors)) != set()


def test_maps_that_do_not_fit_go_on_pages_which_say_so(student):
    diagram = diagram_of(student)
    assert any(
        re.fullmatch(r"maps 1–\d of 12", part.shown) for part in diagram.parts if isinstance(part, Text)
    )
    assert cell_box(student, 2, 11 * 4) is None
    student.click(diagram.button("Later maps"))
    assert cell_box(student, 2, 11 * 4)
    panel = student.window.panel("network")
    for_a_figure = pickle.dumps(PanelView.of(panel))
    student.click(diagram.button("Earlier maps"))
    assert cell_box(student, 2, 11 * 4) is None
    pickle.loads(for_a_figure).restore(panel, student.settle)
    student.settle()
    assert cell_box(student, 2, 11 * 4)


def test_the_legend_of_the_input_has_the_numbers_that_the_filters_multiply(student):
    (legend,) = (p for p in diagram_of(student).parts if isinstance(p, ScaleLegend) and p.title == "pixel")
    x = student.snapshot.model.train.x
    assert (legend.scale.low, legend.scale.high) == (x.min(), x.max()) == (0, 1)


def test_the_diagram_shows_and_frames_whatever_the_arithmetic_explains(studio):
    hidden = [{**HIDDEN[0], "filters": 40}, *HIDDEN[1:]]
    student = studio(first_screen=True, data={"source": "digits"}, network={"hidden": hidden})
    diagram, first_pages = diagram_of(student), set()
    student.session.set_pace("layer")
    for _ in range(10):  # forward, back, and into the update
        student.trigger("step")
        explanation = student.panel("chain_rule").sheet.page.explanation
        subject = explanation.subject
        if subject.parameter is None or subject.parameter < student.snapshot.model.network.blocks[-2].start:
            box = diagram.box_of(Pick(subject.parameter, subject.unit))
            assert box in [part.box for part in diagram.parts if isinstance(part, Outline)], explanation.title
        first_pages.add(cell_box(student, 0, 0) is not None)
    assert False in first_pages


def test_another_run_starts_on_the_first_page(student):
    student.click(diagram_of(student).button("Later maps"))
    experiment = student.snapshot.model.experiment
    student.session.open(lambda progress: Run(experiment), "again")
    student.settle()
    assert cell_box(student, 2, 0)


def test_an_output_is_named_for_its_class(student):
    diagram = diagram_of(student)
    student.click(diagram, cell_box(student, 3, 7).center())
    assert student.panel("chain_rule").subject.text().startswith('Output "7" · ')
    network = student.snapshot.model.network
    assert network.parameter_name(network.parameter_count - 1) == 'bias of output "9"'


def test_the_bars_of_a_deep_network_have_room_for_the_names_of_the_classes(studio, tmp_path):
    names = ("circle", "square", "triangle")
    for name in names:
        (tmp_path / name).mkdir()
        for shade in range(4):
            image = QImage(32, 32, QImage.Format_RGB32)
            image.fill(QColor(60 * shade, 0, len(name)))
            image.save(str(tmp_path / name / f"{shade}.png"))
    student = studio(first_screen=True, data={"source": str(tmp_path)})
    student.window.resize(1280, 720)
    student.settle()
    (bars,) = (part for part in diagram_of(student).parts if isinstance(part, OutputBars))
    assert [bars.label(each).shown for each in range(3)] == list(names)


def test_hidden_layers_have_the_numbers_that_the_sentences_use(student):
    titles = [part.texts[0].shown for part in diagram_of(student).parts if isinstance(part, LayerHeading)]
    assert [each.split()[0] for each in titles] == ["Input", "1.", "2.", "3.", "Output"]
    assert student.panel("network").edges.currentText() == "filters: weights"


def test_automatic_brings_back_the_usual_layers(student):
    student.click(student.panel("settings").sections[1].layer_form.automatic)
    usual = Run(Experiment.from_dict({"data": {"source": "digits"}})).model
    assert student.snapshot.model.network.shape == usual.network.shape


def test_folding_the_network_section_hides_its_layers(student):
    section = student.panel("settings").sections[1]
    assert section.layer_form.summary.isVisible()
    student.click(section.header)
    assert not section.layer_form.summary.isVisible()


def test_a_filter_is_typed_set_frozen_and_silenced(student):
    diagram = diagram_of(student)
    indices = filter_weights(student.snapshot.model.network.layers[0])[1, 0]
    student.click(diagram, diagram.box_of(Pick(indices[0, 2])).center())
    assert student.session.selection.parameter == indices[0, 2]
    choose(student, diagram.menu_for(0), "Make filter 2 an edge", "Horizontal")
    assert student.snapshot.values[indices].tolist() == [[1, 1, 1], [0, 0, 0], [-1, -1, -1]]
    choose(student, diagram.menu_for(0), "Type the numbers of filter 2")
    dialog = student.window.findChild(FilterDialog)
    student.until(dialog.isActiveWindow)
    student.type(dialog.boxes[5], "1/4")
    assert student.snapshot.values[indices[1, 2]] == 0.25
    dialog.boxes[0].matrix_pasted.emit("1 2; 3 4")
    dialog.boxes[0].matrix_pasted.emit("1 2 3; 4 5 6; 7 8 9")
    student.settle()
    assert student.snapshot.values[indices].ravel().tolist() == list(range(1, 10))
    dialog.close()
    choose(student, diagram.menu_for(0), "Freeze filter 2")
    choose(student, diagram.menu_for(0), "Silence filter 2")
    network = student.snapshot.model.settings.network
    assert (len(network.frozen), network.silenced) == (10, ((0, 1),))
    for _ in range(4):
        student.trigger("undo")
    assert student.snapshot.values[indices[1, 2]] == 0


def test_layers_are_widened_added_changed_and_refused_on_the_diagram(student):
    diagram = diagram_of(student)

    def layers():
        return student.snapshot.model.network.layers

    student.click(diagram.button("Make Hidden 1 wider"))
    assert layers()[0].units == 4
    heading = next(
        each for each in diagram.parts if isinstance(each, LayerHeading) and each.layer is layers()[2]
    )
    student.click(diagram, heading.box.center() - QPointF(0, heading.box.height() / 3))
    (menu,) = filter(QMenu.isVisible, diagram.findChildren(QMenu))
    menu.hide()
    choose(student, diagram.menu_for(2), "Add a layer after", "Dense")
    choose(student, diagram.menu_for(1), "Change Hidden 2")
    dialog = student.window.findChild(LayerDialog)
    student.choose(dialog.form.kind, "Average pool")
    assert [each.settings.kind for each in layers()] == ["conv", "average_pool", "conv", "dense", "dense"]
    student.type(dialog.form.field("size").line, "4")
    assert "layer 3 (Convolution) cannot work" in dialog.refusal.text()
    assert dialog.form.field("size").line.text() == "2"


def test_a_dense_network_shows_its_digit_and_one_click_makes_it_convolutional(studio):
    student = studio(first_screen=True, data={"source": "digits"})
    panel = student.window.panel("network")
    pixels = student.snapshot.model.dataset.x[student.session.view_state.example.rows[0]]
    boxes = [panel.diagram.places.pixel_box(each) for each in range(64)]
    assert np.corrcoef([each.lightnessF() for each in colours(panel.diagram, boxes)], pixels)[0, 1] < -0.999
    student.click(panel.diagram, boxes[19].center())
    assert student.session.selection.unit == (-1, 19)
    student.click(panel.convolutional)
    assert student.snapshot.model.network.layers[0].settings.kind == "conv"
    assert panel.tensors.isVisible()
    assert not panel.convolutional.isVisible()


def test_the_maps_change_while_playing_and_the_example_holds_still(student):
    diagram = diagram_of(student)
    student.session.set_pace("batch")
    student.session.play()
    frames = []
    for update in (2, 12):
        student.until(lambda update=update: student.snapshot.update >= update and diagram.scene.shown.outside)
        frames.append(
            [colours(diagram, [cell_box(student, layer, n) for n in range(64)]) for layer in (-1, 0)]
        )
    student.session.pause()
    (picture, maps), (later_picture, later_maps) = frames
    assert picture == later_picture
    assert maps != later_maps


def test_a_probe_of_three_channels_is_drawn_in_colour(studio):
    x = np.random.default_rng(0).integers(0, 256, (6, 3 * 4 * 5))
    data = {"source": "points", "x": x.tolist(), "y": [0, 1] * 3, "shape": [3, 4, 5]}
    student = studio(first_screen=True, data=data, network={"hidden": HIDDEN[:1]})
    probe = np.zeros((3, 4, 5))
    probe[0, 0, 0] = probe[1, 1, 2] = probe[2, 3, 4] = 255
    student.session.follow(probe=tuple(student.snapshot.model.preprocessing.inputs(probe.reshape(1, -1))[0]))
    student.settle()
    drawn = colours(diagram_of(student), [cell_box(student, -1, each) for each in (0, 7, 19, 1)])
    assert [each.name() for each in drawn] == ["#ff0000", "#00ff00", "#0000ff", "#000000"]


def test_a_figure_has_a_shape_for_each_cell_and_no_image(qapp, tmp_path):
    run = Run(Experiment.from_dict({"data": {"source": "digits"}, "network": {"hidden": HIDDEN[:1]}}))
    widgets.figure(run, "network").save(tmp_path / "maps.svg")
    text = (tmp_path / "maps.svg").read_text()
    assert "<image" not in text
    assert text.count("<path") + text.count("<rect") > 64 + 3 * (9 + 64)


def test_the_form_lists_layers_of_sequences_and_changes_their_kind(studio):
    student = studio(
        first_screen=True,
        data={"source": "recall", "length": 4},
        network={"hidden": [{"kind": "embedding", "size": 4}, {"kind": "rnn", "units": 3}]},
    )
    form = student.panel("settings").sections[1].layer_form
    assert " ".join(form.summary.text().split()) == "Hidden 1: Embedding, size 4 Hidden 2: RNN, units 3"
    student.choose(form.choice, "Hidden 2")
    student.choose(form.kind, "LSTM")
    student.click(diagram_of(student).button("Make Hidden 2 wider"))
    layer = student.snapshot.model.network.layers[1].settings
    assert (layer.kind, layer.units) == ("lstm", 4)
    student.choose(form.kind, "Transformer block")
    student.type(form.field("heads").line, "3")
    assert "layer 2 (Transformer block) cannot work" in student.window.banner.message.text()
    diagram_of(student).setFocus()
    for key in (Qt.Key_Down, Qt.Key_W, Qt.Key_Down):
        student.press(key)
    assert student.session.selection.unit == (0, 1)
    student.click(form.remove)
    assert len(student.snapshot.model.network.layers) == 2
