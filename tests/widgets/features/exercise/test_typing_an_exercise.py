"""A student enters a book's exercise with the mouse and keys, and reads its answers off the screen."""

import itertools
import json
import threading
from pathlib import Path

import numpy as np
import pytest
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QFocusEvent, QGuiApplication
from PySide6.QtWidgets import QApplication

from simulator import Experiment, Run
from simulator.analysis.exercise import blank_exercise, examples_of
from tests.widgets.text_fit.recording import Lettering, painted_by

WORKED = json.loads((Path(__file__).parents[3] / "reference" / "worked_examples.json").read_text())


class Mouse:
    """Makes real clicks, and counts them."""

    def __init__(self, student):
        self.student = student
        self.clicks = 0

    def click(self, widget, at=None):
        self.clicks += 1
        assert widget.isVisible()
        self.student.qtbot.mouseClick(widget, Qt.LeftButton, pos=at or widget.rect().center())

    def menu(self, *titles):
        menu = self.student.window.menuBar()
        for title in titles:
            action = next(each for each in menu.actions() if each.text().replace("&", "") == title)
            self.click(menu, menu.actionGeometry(action).center())
            if menu := action.menu():
                self.student.until(menu.isVisible)
        self.student.settle()
        # Offscreen, a menu may keep the activation. Keys never reach an inactive window on a real screen.
        self.student.window.activateWindow()
        self.student.until(lambda: QApplication.activeWindow() is self.student.window)

    def choose(self, choice, text):
        self.clicks += 2  # to open the list, and to pick from it
        self.student.choose(choice, text)


def keys(student, *texts):
    """Type each text and a Tab into whatever has the focus, without waiting for the run."""
    for text in texts:
        student.qtbot.keyClicks(student.window.focusWidget(), str(text))
        student.qtbot.keyClick(student.window.focusWidget(), Qt.Key_Tab)


def in_tab_order(case):
    layers = [[*np.ravel(each["weights"], order="F"), *each["biases"]] for each in case["start"]]
    return [*case["x"][0], *itertools.chain(*layers), *case["t"][0]]


def deltas_by_hand(case):
    """Each layer's ∂ℓ/∂z, for two sigmoid layers and ½ Σ (t − ŷ)²."""
    (w1, b1), (w2, b2) = ((np.array(each["weights"]), each["biases"] or 0) for each in case["start"])
    hidden = 1 / (1 + np.exp(-(np.array(case["x"][0]) @ w1 + b1)))
    output = 1 / (1 + np.exp(-(hidden @ w2 + b2)))
    delta = (output - case["t"][0]) * output * (1 - output)
    return [*(w2 @ delta * hidden * (1 - hidden)), *delta]


def painted(diagram):
    """The texts that a diagram paints."""
    return [each.text for each in painted_by(diagram) if isinstance(each, Lettering)]


def numbers_after(prefix, texts):
    return [float(text.removeprefix(prefix).replace("−", "-")) for text in texts if text.startswith(prefix)]


def boxes_of(student):
    return student.window.panel("network").diagram.boxes.shown


def shown(student):
    return [float(box.text().replace("−", "-")) for box in boxes_of(student)]


def check_answers(student, case):
    """Read δ and the new weights at the end of the update, and the boxes after it."""
    texts = painted(student.window.panel("network").diagram)
    assert numbers_after("δ = ", texts) == pytest.approx(deltas_by_hand(case), abs=5.1e-5)
    new_weights = np.concatenate([np.ravel(each["weights"], order="F") for each in case["after"]])
    assert numbers_after("→ ", texts) == pytest.approx(new_weights, abs=5.1e-5)
    student.trigger("step")
    assert shown(student) == pytest.approx(in_tab_order({**case, "start": case["after"]}), abs=5.1e-5)


def test_an_exercise_with_no_biases_takes_at_most_eight_clicks(studio):
    case = WORKED["no_biases"]
    student = studio(size=(1366, 720))
    mouse = Mouse(student)
    mouse.menu("File", "New", "Blank exercise")
    form, network = student.window.panel("book"), student.window.panel("network")
    assert student.window.focusWidget() is boxes_of(student)[0]
    mouse.choose(form.choices["biases"], "none")
    mouse.click(boxes_of(student)[0])
    keys(student, *in_tab_order(case))
    mouse.click(form.rate)
    student.qtbot.keyClicks(form.rate, "1")
    mouse.click(network.phases["update"])
    student.settle()
    assert mouse.clicks <= 8
    check_answers(student, case)


def test_an_exercise_with_two_outputs_and_fixed_biases(studio):
    case = WORKED["two_outputs"]
    student = studio(size=(1366, 720))
    mouse = Mouse(student)
    mouse.menu("File", "New", "Blank exercise")
    form, network = student.window.panel("book"), student.window.panel("network")
    student.click(network.diagram.size_buttons.button("Add an output"))
    mouse.choose(form.choices["biases"], "fixed")
    mouse.click(boxes_of(student)[0])
    keys(student, *in_tab_order(case))
    student.click(network.phases["update"])
    assert student.snapshot.trace.batch_loss == pytest.approx(case["first_loss"])
    check_answers(student, case)


@pytest.fixture
def student(studio):
    return studio(Run(blank_exercise()), size=(1366, 720))


def test_no_key_is_lost_while_the_run_is_busy(student):
    busy = threading.Event()
    student.session.send(lambda run: busy.wait(60))
    typed = [round(0.11 * at - 0.5, 2) for at in range(12)]
    boxes_of(student)[0].setFocus()
    keys(student, *typed[:6])
    student.wait(0.05)  # frames of the old numbers are drawn meanwhile
    assert shown(student)[:6] == typed[:6]
    busy.set()
    keys(student, *typed[6:])
    student.settle()
    assert shown(student) == typed
    assert student.snapshot.values.tolist() == [typed[at] for at in (2, 4, 3, 5, 6, 7, 8, 9, 10)]


def test_shift_tab_goes_back_and_undo_takes_back_one_number(student):
    before = shown(student)
    boxes_of(student)[1].setFocus()
    keys(student, 7, 8)
    student.press(Qt.Key_Backtab, Qt.ShiftModifier)
    assert student.window.focusWidget() is boxes_of(student)[2]
    student.press(Qt.Key_Z, Qt.ControlModifier)
    assert shown(student) == [before[0], 7, *before[2:]]


def test_what_is_not_a_number_stays_in_red_until_escape(student):
    box = boxes_of(student)[2]
    box.setFocus()
    keys(student, "0.1.2")
    student.settle()
    keys(student, 5)
    student.settle()
    assert (box.text(), box.refused, student.snapshot.values[0]) == ("0.1.2", True, 0.1)
    box.setFocus()
    student.press(Qt.Key_Escape)
    assert (box.text(), box.refused) == ("0.1", False)


def test_a_pasted_matrix_the_table_and_delta_follow_the_notation(student):
    form, network = student.window.panel("book"), student.window.panel("network")
    student.choose(form.choices["weights"], "units × inputs, as in W x")
    QGuiApplication.clipboard().setText("[1 2; 3 4]")
    boxes_of(student)[2].setFocus()
    student.press(Qt.Key_V, Qt.ControlModifier)
    assert student.snapshot.values[:4].tolist() == [1, 3, 2, 4]
    assert shown(student)[2:6] == [1, 2, 3, 4]
    sheet = student.panel("weights").table.cells.sheet
    assert (sheet.column_names, sheet.numbers.tolist()) == (("x₁", "x₂", "bias"), [[1, 2, 0], [3, 4, 0]])

    student.click(network.phases["backward"])
    deltas = numbers_after("δ = ", painted(network.diagram))
    student.trigger("notation_negative_gradient")
    assert deltas[-1] < 0 and numbers_after("δ = ", painted(network.diagram)) == [-each for each in deltas]


def test_an_example_of_a_later_update_can_be_typed(student):
    student.choose(student.window.panel("book").choices["reduction"], "one example at a time")
    bar = student.window.panel("network").examples
    student.click(bar.add)
    boxes_of(student)[0].setFocus()
    keys(student, 3, 4)
    student.settle()
    assert bar.choice.currentText() == "example 2 of 2"
    assert examples_of(student.snapshot.model)[0].tolist() == [[1, 0.5], [3, 4]]
    student.trigger("step")
    assert shown(student)[:2] == [1, 0.5]
    student.click(bar.remove)
    assert examples_of(student.snapshot.model)[0].tolist() == [[3, 4]]


def sized(inputs, hidden, outputs, bias=True):
    changes = {"data.x": [[-0.25] * inputs], "data.y": [[1] * outputs], "network.hidden": hidden}
    return Run(blank_exercise().changed({**changes, "network.bias": bias, "network.start": None}))


@pytest.mark.parametrize(
    "shape", [(2, [2], 2), (3, [2], 1), (2, [3], 1), (3, [4], 2), (2, [2, 2], 2), (4, [], 1)]
)
def test_boxes_hold_their_numbers_and_never_overlap(studio, shape):
    student = studio(sized(*shape), size=(1366, 720))
    boxes = boxes_of(student)
    assert len(boxes) == len(student.snapshot.values) + shape[0] + shape[2]
    assert not any(
        one.geometry().intersects(other.geometry()) for one, other in itertools.combinations(boxes, 2)
    )
    for box in boxes:
        assert box.parent().rect().contains(box.geometry())
        assert box.fontMetrics().horizontalAdvance(box.text()) <= box.width() - 6


def test_two_outputs_can_be_typed_in_the_smallest_window(studio):
    assert len(boxes_of(studio(sized(2, [2], 2), size=(1024, 600)))) == 16


def test_a_large_exercise_is_typed_in_the_tables(studio):
    student = studio(sized(6, [9], 1))
    assert not boxes_of(student) and "Examples" in student.window.panel("network").sentence.text()
    for name, text in (
        ("examples", "1\t2\t3\t4\t5\t6\t0.5\n6\t5\t4\t3\t2\t1\t2\n"),
        ("weights", str(np.eye(6, 9))),
    ):
        student.panel(name).table.setFocus()
        QGuiApplication.clipboard().setText(text)
        student.press(Qt.Key_V, Qt.ControlModifier)
    assert examples_of(student.snapshot.model)[1].tolist() == [[0.5], [2]]
    assert student.snapshot.values[:54].tolist() == np.eye(6, 9).ravel().tolist()


def test_an_exercise_has_its_own_layout_and_gives_the_usual_one_back(studio):
    student = studio()
    workspace = student.window.workspace
    usual = {area: card.geometry() for area, card in workspace.cards.items() if card.isVisible()}
    student.trigger("new_exercise")
    assert [area for area, card in workspace.cards.items() if card.isVisible()] == [
        "centre",
        "bottom",
        "top_right",
    ]
    assert workspace.cards["top_right"].names[:2] == ["solution", "code"]
    assert workspace.cards["bottom"].names == ["book", "loss"] and "settings" in workspace.offered()
    student.trigger("undo")
    assert {area: card.geometry() for area, card in workspace.cards.items() if card.isVisible()} == usual


def test_typed_rows_and_the_notation_count_as_changes(studio, tmp_path):
    student = studio(Run(blank_exercise()))
    student.type(boxes_of(student)[0], "3")
    assert student.window.isWindowModified()
    Run(Experiment()).save(tmp_path / "moons.bprun")
    student = studio()
    student.window.open(str(tmp_path / "moons.bprun"))
    student.settle()
    assert not student.window.isWindowModified()
    student.trigger("notation_units_by_inputs")
    assert student.window.isWindowModified()


def test_every_starting_point_opens(studio):
    student = studio()
    errors = []
    student.session.notice_posted.connect(lambda notice: notice and notice.error and errors.append(notice))
    sources = set()
    for action in student.window.action_table.menu("File/New").actions():
        if not action.isSeparator():
            student.trigger(action.objectName())
            sources.add(student.snapshot.model.settings.data.source)
    assert not errors and not QApplication.activeModalWidget()
    assert {"points", "moons", "encoder", "conditioning", "and", "blobs"} <= sources


def test_a_lesson_looks_the_same_after_an_exercise(studio):
    student = studio()

    def open_lesson():
        student.window.open("xor-tanh")
        student.settle()
        return [(panel.name, panel.size()) for panel in student.window.workspace.visible_panels()]

    usual = open_lesson()
    student.trigger("new_exercise")
    assert "lesson" not in student.window.workspace.offered() and boxes_of(student)
    assert open_lesson() == usual


def test_new_work_keeps_the_users_notation_and_files_and_lessons_their_own(studio, tmp_path):
    Run(Experiment()).save(tmp_path / "moons.bprun")
    student = studio(Run(blank_exercise()))
    student.choose(student.window.panel("book").choices["delta"], "−∂ℓ/∂z, as in t − ŷ")
    student.trigger("notation_units_by_inputs")
    chosen = student.snapshot.notation
    assert (chosen.sign, chosen.transposed) == (-1, True)
    student = studio()  # the next launch
    for name in ("new_exercise", "new_xor", "new_perceptron", "new_default"):
        student.trigger(name)
        assert student.snapshot.notation == chosen
    for source in (str(tmp_path / "moons.bprun"), "xor-tanh"):
        student.window.open(source)
        student.settle()
        assert student.snapshot.notation == Experiment().notation
    student.trigger("new_perceptron_exercise")
    assert student.snapshot.notation == chosen


def test_the_perceptron_exercise_is_ready_to_type_over(studio):
    student = studio(size=(1366, 720))
    Mouse(student).menu("File", "New", "Perceptron exercise")
    form = student.window.panel("book")
    assert student.window.focusWidget() is boxes_of(student)[0]
    assert student.snapshot.values.tolist() == [0, 0, 0]
    assert (form.rate.text(), form.at_zero.text()) == ("1", "1")
    assert form.choices["reduction"].currentText() == "one example at a time"
    assert form.at_zero.isVisible() and not form.choices["activation"].isVisible()
    student.type(form.at_zero, "0")
    assert not student.snapshot.trace.change.any()  # the first example, whose target is 0, is now right
    student.choose(form.choices["output"], "sigmoid")
    assert form.choices["output"].currentText() == "sigmoid"
    assert form.choices["loss"].currentText() == "½ (t − ŷ)²" and not form.at_zero.isVisible()


def test_a_number_typed_after_the_focus_came_back_from_a_menu_replaces_the_old_one(student):
    box = boxes_of(student)[0]
    box.setFocus()
    box.deselect()
    QApplication.sendEvent(box, QFocusEvent(QEvent.FocusIn, Qt.PopupFocusReason))
    student.qtbot.mouseClick(box, Qt.LeftButton)
    keys(student, 0.35)
    student.settle()
    assert shown(student)[0] == 0.35
