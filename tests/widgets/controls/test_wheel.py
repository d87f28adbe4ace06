from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QApplication

NO_TURNS = [(0, 0), (120, 0), (-120, 0), (240, 60)]  # resting fingers, and sideways swipes


def scroll(student, widget, across, along, at=None):
    point = QPointF(widget.rect().center() if at is None else at)
    event = QWheelEvent(
        point,
        widget.mapToGlobal(point),
        QPoint(),
        QPoint(across, along),
        Qt.NoButton,
        Qt.NoModifier,
        Qt.NoScrollPhase,
        False,
    )
    QApplication.sendEvent(widget, event)
    student.settle()


def only_a_turn_changes(student, widget, reading, along=-120, at=None):
    before = reading()
    for delta in 2 * NO_TURNS:
        scroll(student, widget, *delta, at)
        assert reading() == before, delta
    scroll(student, widget, 0, along, at)
    assert reading() != before


def test_resting_fingers_and_sideways_swipes_are_no_turn_of_the_wheel(studio):
    student = studio()
    network, sheet = student.panel("network"), student.panel("chain_rule").sheet
    only_a_turn_changes(student, network.diagram, lambda: network.diagram.zoom, along=120)
    only_a_turn_changes(student, network.row, lambda: student.session.selection)
    only_a_turn_changes(student, sheet, lambda: sheet.page.current)

    student.session.select(parameter=0)
    table = student.panel("weights").table
    cell = table.visualRect(table.cells.index(0, 0)).center()
    only_a_turn_changes(student, table.viewport(), lambda: student.snapshot.values[0], at=cell)

    card = student.window.workspace.cards["bottom"]
    only_a_turn_changes(student, card.tabs, lambda: card.wanted, along=120)
    surface = student.panel("surface")
    only_a_turn_changes(student, surface.plot.viewport(), lambda: surface.view.chart.plane.bounds)
