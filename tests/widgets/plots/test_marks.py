"""A plot keeps pixels and repaints only parts of itself, but never shows anything stale."""

import numpy as np
from PySide6.QtGui import QImage

from widgets.controls.theme import theme
from widgets.plots.curves import Curve, CurvePlot
from widgets.plots.plot import pen
from widgets.plots.points import brush

CHOICES = {
    "epochs": (10, 11, 300),
    "logarithmic": (False, True),
    "title": ("loss", ""),
    "dots": ([], [(2, 0.2)], [(5, 0.4)], [(1, 0.1), (6, 0.3)]),
    "dot_size": (5, 9),
    "ticks": (None, [[(3, "three")]], [[(7, "seven")]]),
}


class Sketch(CurvePlot):
    def __init__(self, qtbot):
        super().__init__("Sketch")
        self.points = self.dots(z=3)
        qtbot.addWidget(self)
        self.resize(300, 200)
        self.show()
        qtbot.waitExposed(self)

    def draw(self, epochs, logarithmic, title, dots, dot_size, ticks):
        x = np.arange(epochs + 1.0)
        self.set_titles("epoch", title)
        self.show_curves([Curve(x, 2 / (1 + x), theme.colours.ink)], logarithmic)
        self.x_axis.setTicks(ticks)
        self.points.setData(pos=np.array(dots), size=dot_size, pen=pen("red"), brush=brush("red"))

    def on_screen(self, qapp):
        """What has really been painted. `grab` would paint all of it afresh."""
        for _ in range(5):  # a change of the axes takes several turns of the event loop
            qapp.processEvents()
        return self.screen().grabWindow(self.winId()).toImage().convertToFormat(QImage.Format_RGB32)


def test_a_plot_that_has_been_through_many_changes_looks_like_a_new_one(qtbot, qapp):
    theme.choose()
    random = np.random.default_rng(0)
    state = {name: options[0] for name, options in CHOICES.items()}
    used, seen = Sketch(qtbot), set()
    for name in [*CHOICES] * 4:
        others = [each for each in CHOICES[name] if each != state[name]]
        state[name] = others[random.integers(len(others))]
        used.draw(**state)
        shown = used.on_screen(qapp)
        new = Sketch(qtbot)
        new.move(used.geometry().topRight())
        new.draw(**state)
        assert shown == new.on_screen(qapp), state
        new.hide()
        seen.add(bytes(shown.constBits()))
    assert len(seen) > 15
