from PySide6.QtCore import QEvent, QPoint
from PySide6.QtGui import QHelpEvent
from PySide6.QtWidgets import QApplication, QToolTip, QWidget

from widgets.controls.hover_tip import HoverTip


def test_the_tip_is_of_what_is_under_the_pointer_and_markup_stays_text(qtbot):
    widget = QWidget()
    qtbot.addWidget(widget)
    HoverTip(widget, lambda position: f"<b>{position.x():g}")
    widget.show()
    point = QPoint(7, 3)
    QApplication.sendEvent(widget, QHelpEvent(QEvent.ToolTip, point, widget.mapToGlobal(point)))
    assert QToolTip.text() == "<p>&lt;b>7</p>"
    QToolTip.hideText()
