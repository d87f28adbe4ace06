import pytest
from PySide6.QtCore import QEvent, QPoint
from PySide6.QtGui import QCursor, QHelpEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QToolTip


@pytest.fixture(autouse=True)
def no_tip_left_open(qtbot):
    yield
    QToolTip.hideText()
    qtbot.waitUntil(lambda: not QToolTip.isVisible())


def rest_on(student, widget, point):
    student.window.move(QPoint(300, 300) - widget.mapTo(student.window, point))  # the test screen is small
    student.wait(0.05)
    QCursor.setPos(widget.mapToGlobal(point))
    for place in (point + QPoint(1, 0), point):  # Qt drops a move to where the pointer already is
        QTest.mouseMove(student.window.windowHandle(), widget.mapTo(student.window, place))
    QApplication.sendEvent(widget, QHelpEvent(QEvent.ToolTip, point, widget.mapToGlobal(point)))
    assert QToolTip.isVisible()


def follows(student, expected):
    before = QToolTip.text()
    student.session.seek(50)
    student.settle()
    student.until(lambda: expected() in QToolTip.text())
    assert expected() not in before


def test_the_diagrams_tip_follows_training(studio):
    student = studio(
        data={"source": "xor"}, network={"hidden": []}, training={"optimizer": "adam", "batch_size": 1}
    )
    diagram = student.panel("network").diagram
    rest_on(student, diagram, diagram.places.anchor(0).toPoint())
    follows(student, lambda: f"value = {student.snapshot.values[0]:.12g}")


def test_a_table_cells_tip_follows_training(studio):
    student = studio()
    table = student.panel("weights").table
    rest_on(student, table.viewport(), table.visualRect(table.cells.index(0, 0)).center())
    follows(student, lambda: f"{student.snapshot.values[0]:.12g}")


def test_a_plots_tip_follows_training(studio):
    student = studio(competitive={})
    plot = student.panel("wins").plot
    rest_on(student, plot.viewport(), plot.pixel_of(1, 2).toPoint())
    follows(student, lambda: f"Unit 1: {student.snapshot.state.wins[0]} wins")
    student.session.select(competitor=0)  # a frame that leaves the tip as it is
    student.wait(0.6)
    assert QToolTip.isVisible()
