from PySide6.QtWidgets import QWidget

from tests.widgets.layouts import finish_layouts
from widgets.controls.theme import theme
from widgets.window import paint_delay
from widgets.window.paint_delay import PaintDelay


class Counting(QWidget):
    paints = 0

    def paintEvent(self, event):
        self.paints += 1


def shown(qtbot):
    widget = Counting()
    qtbot.addWidget(widget)
    widget.show()
    qtbot.waitUntil(lambda: widget.paints > 0)
    finish_layouts()
    widget.paints = 0
    return widget


def test_changes_are_painted_once_when_the_window_is_ready(qtbot, monkeypatch):
    monkeypatch.setattr(paint_delay, "MOST_MILLISECONDS", 600_000)
    widget, ready = shown(qtbot), []
    delay = PaintDelay(widget, lambda: bool(ready))
    delay.begin()
    for _ in range(3):
        widget.update()
        qtbot.wait(5)
    assert widget.paints == 0
    ready.append(True)
    qtbot.waitUntil(lambda: widget.paints == 1)
    widget.update()
    qtbot.waitUntil(lambda: widget.paints == 2)


def test_a_window_that_never_stops_changing_is_still_painted(qtbot):
    widget = shown(qtbot)
    delay = PaintDelay(widget, lambda: False)

    def painted_twice():
        delay.begin()
        widget.update()
        return widget.paints >= 2

    qtbot.waitUntil(painted_twice)


def test_a_plot_that_was_hidden_when_the_theme_changed_shows_in_the_new_one(studio):
    student = studio()
    plot = student.panel("score").plot
    student.panel("loss")
    student.trigger("theme_dark")
    student.panel("score")
    assert plot.grab().toImage().pixelColor(0, 0).name() == theme.colours.card == "#1a202b"
