import threading

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QApplication


def test_resting_fingers_and_sideways_swipes_leave_the_weight_and_the_future(studio, start):
    run = start()
    run.train(20)
    run.seek(5)
    student = studio(run)
    diagram = student.window.panel("network").diagram
    point = diagram.places.anchor(0)
    student.click(diagram, point)
    assert student.session.selection.parameter is not None
    for turn, phase in [
        ((0, 0), Qt.ScrollBegin),
        ((90, 4), Qt.ScrollUpdate),
        ((90, 0), Qt.ScrollMomentum),
        ((0, 0), Qt.ScrollEnd),
    ]:
        event = QWheelEvent(point, point, QPoint(), QPoint(*turn), Qt.NoButton, Qt.NoModifier, phase, False)
        QApplication.sendEvent(diagram, event)
        student.settle()
        assert (student.snapshot.end, student.snapshot.values.tolist()) == (20, run.values.tolist()), phase


def test_an_output_that_cannot_go_with_the_chosen_loss_offers_to_change_both(studio):
    student = studio(network={"output": "step"}, training={"loss": "perceptron"})
    student.session.change({"network.output": "sigmoid"})
    student.settle()
    assert "perceptron" in student.window.banner.message.text()
    assert student.snapshot.model.settings.network.output == "step"
    student.click(student.window.banner.offer)
    settings = student.snapshot.model.settings
    assert (settings.network.output, settings.training.loss) == ("sigmoid", "cross_entropy")


def test_the_curve_of_erased_held_out_points_stays_on_the_plot(studio, start):
    run = start(data={"source": "xor"})
    for added in ([], [{"x": [0.5, 0.4], "y": 1, "held_out": True}], []):
        run.change({"data.added": added})
        run.train(10)
    student = studio(run)
    curves = student.panel("loss").prepare(student.session.view_state).chart.curves
    assert [(each.x[0], each.x[-1]) for each in curves] == [(0, 30), (10, 19)]


def test_a_lesson_that_shows_sealed_rows_counts_the_look(studio):
    student = studio()
    student.window.open("overfitting")
    student.settle()
    student.session.send(lambda run: run.seal.close())
    student.window.open("overfitting")
    student.settle()
    assert (student.snapshot.sealed, student.snapshot.looks) == (False, 1)


def test_a_lesson_opens_even_when_an_earlier_open_is_announced_late(studio, start):
    student, done = studio(), threading.Event()
    student.session.open(lambda progress: start())
    student.window.open("overfitting")
    student.session.send(lambda run: done.set())
    assert done.wait(60)  # both have been opened, and the GUI thread has heard of neither
    student.settle()
    assert student.window.panel("lesson").controller.lesson.name == "overfitting"
