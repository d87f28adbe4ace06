import numpy as np
import pytest
from numpy.testing import assert_allclose
from PySide6.QtCore import QPointF, Qt

from simulator.analysis.pictures.input_gradient import input_gradient
from simulator.model.evaluation import predict
from tests.handwriting import HANDS, strokes_of
from tests.kinds_of_experiment import SHAPED_KINDS
from tests.widgets.text_fit.faults import text_faults

POOL = {"kind": "max_pool"}
CONVOLUTIONS = [{"kind": "conv", "filters": count, "padding": "same"} for count in (8, 16)]
RED_AND_BLUE = np.zeros((12, 3, 4, 6))
RED_AND_BLUE[:, 0, :, :3] = RED_AND_BLUE[:, 2, :, 3:] = 255
RED_AND_BLUE[::2, 1, 3] = 255
COLOUR = {"x": RED_AND_BLUE.reshape(12, -1).tolist(), "shape": [3, 4, 6]}


@pytest.fixture
def digits(start):
    hidden = [CONVOLUTIONS[0], POOL, CONVOLUTIONS[1], POOL]
    run = start(data={"source": "digits"}, network={"hidden": hidden})
    run.train(15)
    return run


def draw(student, pad, strokes):
    for stroke in strokes:
        points = [(pad.square.topLeft() + QPointF(*each) * pad.square.width()).toPoint() for each in stroke]
        student.qtbot.mousePress(pad, Qt.LeftButton, pos=points[0])
        for point in points[1:]:
            student.qtbot.mouseMove(pad, point)
        student.qtbot.mouseRelease(pad, Qt.LeftButton, pos=points[-1])
    student.settle()


def test_digits_drawn_with_the_mouse_in_several_hands_are_mostly_read_right(studio, digits):
    student = studio(digits, first_screen=True)
    panel = student.window.panel("pad")
    for hand in HANDS:
        right = 0
        for digit in range(10):
            draw(student, panel.pad, strokes_of(hand, digit, seed=1))
            outputs = predict(digits.model, digits.values, np.array([student.session.selection.probe]))
            assert panel.answer.text().startswith(f"{outputs.argmax()} · ")
            right += outputs.argmax() == digit
            student.qtbot.mouseClick(panel.clear, Qt.LeftButton)
        assert right >= 7, hand
    student.settle()
    assert student.session.selection.probe is None and panel.answer.text() == ""


def test_a_drawing_outlasts_a_step_and_a_click_sends_it_again(studio):
    student = studio(data={"source": "digits"})
    panel = student.window.panel("pad")
    draw(student, panel.pad, strokes_of("plain", 3))
    probe = student.session.selection.probe
    student.trigger("step")
    assert student.session.selection.probe is None and panel.answer.text()
    student.click(panel.seen)
    assert probe and student.session.selection.probe == probe


@pytest.mark.parametrize("size", [(960, 540), (1366, 768)])
def test_long_class_names_are_never_cut(studio, size):
    student = studio(size=size, data=COLOUR | {"y": ["Bernese_mountain_dog", "Norwegian_forest_cat"] * 6})
    panel = student.panel("pad")
    draw(student, panel.pad, strokes_of("plain", 1))
    assert " · " in panel.note.text()
    for name in ("pad", "input_gradient", "mistakes"):
        student.panel(name)
        student.wait(0.05)
        assert [each for each in text_faults(student.window) if each.place.startswith(name)] == []


def test_the_first_screen_has_the_pad_above_mistakes_confusion_and_loss(studio):
    cards = studio(first_screen=True, **SHAPED_KINDS["convolution"]).window.workspace.cards
    assert cards["top_right"].names == ["pad"]
    assert cards["middle_right"].names == ["mistakes", "confusion", "loss"]


def test_the_gallery_pages_through_every_mistake_and_sends_one_through(studio, start):
    run = start(data={"source": "digits"})
    run.train(2)
    student = studio(run)
    panel = student.panel("mistakes")
    rows = run.model.parts["held_out"]
    said = predict(run.model, run.values, rows.x).argmax(axis=1)
    wrong = [(row, f"{y:.0f}, said {s}") for row, y, s in zip(rows.rows, rows.y, said, strict=True) if y != s]
    seen = list(panel.gallery.pictures)
    assert len(seen) < len(wrong)
    while panel.later.isEnabled():
        student.click(panel.later)
        seen += panel.gallery.pictures
    assert [(each.row, each.caption) for each in seen] == wrong
    student.click(panel.gallery, panel.gallery.boxes()[-1].center())
    assert student.session.view_state.example.rows[0] == wrong[-1][0]

    student.session.send(lambda run: run.seal.close())
    student.settle()
    assert panel.part.value == "train"
    assert panel.gallery.pictures and not {each.row for each in panel.gallery.pictures} & set(rows.rows)


def test_a_confusion_cell_opens_its_pictures(studio):
    student = studio(data={"source": "digits"})
    confusion = student.panel("confusion")
    student.choose(confusion.part, "rows: training")
    matrix = confusion.matrix
    matrix.grab()
    errors = matrix.counts * (1 - np.eye(10, dtype=int))
    true, said = np.unravel_index(errors.argmax(), errors.shape)
    grid = matrix.grid
    at = grid.topLeft() + QPointF((said + 0.5) * grid.width() / 10, (true + 0.5) * grid.height() / 10)
    assert (
        matrix.tip_at(at) == f"true: {true}\npredicted: {said}\n{errors.max()} of {matrix.counts[true].sum()}"
    )
    student.click(matrix, at)
    panel = student.window.panel("mistakes")
    assert panel.isVisible() and {each.caption for each in panel.gallery.pictures} == {f"{true}, said {said}"}
    assert panel.summary.text().startswith(f"{errors.max()} of 1,348")
    student.click(panel.show_all)
    assert panel.summary.text() == f"{errors.sum():,} of 1,348 wrong"


def test_the_input_gradient_is_of_the_row_on_show_for_the_chosen_target(studio):
    student = studio(**SHAPED_KINDS["pooling first"])
    student.session.follow(4)
    panel = student.panel("input_gradient")
    model = student.snapshot.model
    for choice, target in (("its class", model.train.y[4]), ("2", 2.0), ("0", 0.0)):
        student.choose(panel.target, f"target: {choice}")
        gradient = input_gradient(model, student.snapshot.values, model.train.x[4], target)
        down, across = np.unravel_index(np.abs(gradient[1]).argmax(), (6, 5))
        box = panel.maps.boxes()[2]
        tip = panel.tip_at(
            box.topLeft() + QPointF((across + 0.5) / 5 * box.width(), (down + 0.5) / 6 * box.height())
        )
        assert tip.startswith(f"Row {down + 1}, column {across + 1}")
        assert_allclose(float(tip.split()[-1].replace("−", "-")), gradient[1, down, across], rtol=1e-5)
        assert f"for target {target:.0f}" in panel.caption.text()
        assert panel.colour_bar.scale.high >= np.abs(gradient).max()


def test_an_autoencoder_shows_colour_pictures_beside_their_reconstructions(studio, start):
    run = start(data=COLOUR | {"task": "autoencoder"}, network={"hidden": [4]}, training={"epochs": 400})
    run.train(400)
    student = studio(run)
    grid = student.panel("outputs").grid
    shown = grid.grab().toImage()
    for side in (0, 1):
        left, right = (shown.pixelColor(grid.cell(side, 1, pixel).center().toPoint()) for pixel in (7, 10))
        assert left.red() > 200 > 60 > left.blue() and right.blue() > 200 > 60 > right.red()
    panel = student.panel("pad")
    draw(student, panel.pad, strokes_of("plain", 1))
    assert [each.shape for each in panel.seen.pictures.values()] == [(4, 6), (4, 6)]


def test_weight_images_keep_a_pictures_shape_and_leave_filters_to_the_diagram(studio):
    student = studio(data=COLOUR | {"y": [0, 1] * 6}, network={"hidden": [2]})
    gallery = student.panel("weight_images").gallery
    weights = student.snapshot.model.network.matrices[0].weights.of(student.snapshot.values)
    green = weights[:, 1].reshape(3, 4, 6)[1]
    assert (gallery.pictures.pixels[1, :, 6:12] == gallery.pictures.scale.pixels(green)).all()
    assert gallery.frames()[0].width() / gallery.frames()[0].height() == pytest.approx(18 / 4)
    student.session.change({"network.hidden": [{"kind": "conv", "filters": 2}]})
    student.settle()
    assert "weight_images" not in student.window.workspace.applicable()


def test_weight_images_name_the_outputs_of_a_network_with_no_hidden_layer_and_no_classes(studio):
    student = studio(data=COLOUR | {"task": "autoencoder"}, network={"hidden": []})
    gallery = student.panel("weight_images").gallery
    assert gallery.pictures.names == student.snapshot.model.target_names
    assert len(gallery.pictures.names) == len(gallery.frames()) == 3 * 4 * 6


def test_the_confusion_matrix_counts_every_step_of_a_text(studio):
    letters = [chr(code) for code in range(48, 118)]
    student = studio(data={"text": "".join(np.random.default_rng(0).choice(letters, 3000)), "length": 8})
    panel = student.panel("confusion")
    targets = student.snapshot.model.parts["held_out"].y
    assert panel.matrix.counts.sum(axis=1).tolist() == np.bincount(targets.astype(int).ravel()).tolist()
    assert panel.summary.text().endswith(f"of {targets.size:,} steps right")
    assert_allclose(panel.matrix.shades.sum(axis=1), 100 * panel.matrix.counts.any(axis=1))
