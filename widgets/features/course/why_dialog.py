"""A lesson's "Why it works" page: its explanation, beside a figure of the run as it is now."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QPixmap

from simulator.lessons.lesson import Why
from widgets.controls import STRETCH, Button, column, holder, label, row
from widgets.controls.forms import Dialog, scrolled
from widgets.controls.theme import DARK, theme
from widgets.features.course.glossary_view import READING_SCALE, prose_with_terms
from widgets.features.course.prose import Prose
from widgets.features.exporting.copying import image_of_png
from widgets.features.exporting.figure_jobs import FigureJobs
from widgets.figure_style import FigureStyle
from widgets.figures import Picture
from widgets.window.window import Window

FIGURE = QSize(500, 400)
_TALL_FIGURE = QSize(500, 660)  # for a panel that does not fit in the usual one
_WIDTH_FOR_TWO_COLUMNS = 1000  # of the window; in a narrower one, the figure follows the text
HELD_BACK = "The rest of this page would give a prediction away. It opens once your predictions are marked."


class WhyDialog(Dialog):
    """Shows the page. With `holds_back`, it has only the part that gives no prediction away."""

    def __init__(self, window: Window, title: str, why: Why, holds_back: bool) -> None:
        super().__init__(window, "Why it works")
        met: set[str] = set()
        words = why.text if holds_back else f"{why.text}\n\n{why.after}"
        self.text = prose_with_terms("Why it works", words, met, READING_SCALE)
        self.figure = label("Drawing your run…", "muted", wrap=True)
        self.figure.setAccessibleName("A figure of your run")
        self.figure.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._figures = FigureJobs(window)
        self._panel = why.figure
        side = column(spacing=8)
        if why.figure and not holds_back:
            side.addWidget(self.figure)
            side.addWidget(prose_with_terms("The figure's caption", why.caption, met))
            self._draw_figure(FIGURE)
        if why.reading:
            side.addSpacing(8)
            side.addWidget(label("Read more", "title"))
            side.addWidget(Prose("Where to read more", "\n\n".join(why.reading)))
        side.addStretch()
        reading = column(label(title, "title", wrap=True), self.text, spacing=10)
        if holds_back and (why.after or why.figure):
            reading.addWidget(label(HELD_BACK, "muted", wrap=True))
        reading.setContentsMargins(8, 0, 14, 0)
        body = row(scrolled(reading), spacing=18)
        if window.width() >= theme.px(_WIDTH_FOR_TWO_COLUMNS):
            beside = scrolled(side)
            beside.setFixedWidth(FIGURE.width() + 16)
            body.addWidget(beside)
        else:
            reading.addWidget(holder(side))
        reading.addStretch()
        self.text.setFocus()
        buttons = row(STRETCH, Button("Back to the lesson", self.accept, role="primary"))
        self.lay_out(column(body, buttons, spacing=10), (1180, 660))

    def _draw_figure(self, size: QSize) -> None:
        self.figure.setFixedSize(size)
        style = FigureStyle((size.width(), size.height()), dark=theme.colours is DARK)
        self._figures.draw(self._panel, style, None, self._show_figure, self.figure.setText)

    def _show_figure(self, picture: Picture) -> None:
        if picture.note and self.figure.size() == FIGURE:  # part of the panel had no room
            self._draw_figure(_TALL_FIGURE)
            return
        ratio = self.devicePixelRatioF()
        image = image_of_png(picture.png, self.figure.size() * ratio)
        image.setDevicePixelRatio(ratio)
        self.figure.setPixmap(QPixmap.fromImage(image))

    def done(self, result: int) -> None:
        self._figures.close()
        super().done(result)
