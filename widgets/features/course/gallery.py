"""Every lesson of the course as a card, with a picture of its run and the student's progress."""

from functools import cached_property, partial

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QPainter, QPainterPath, QPaintEvent, QPen, QPixmap
from PySide6.QtWidgets import QAbstractButton, QGridLayout, QWidget

from simulator.lessons import course
from widgets.controls import STRETCH, Button, column, label, row
from widgets.controls.forms import Dialog, scrolled
from widgets.controls.theme import DARK, theme
from widgets.features.course import progress
from widgets.features.course.task_view import paint_tick

PICTURE = (176, 100)  # on screen; the files have twice as many pixels each way
_MARGIN = 6  # pixels around a card's picture
_GAP = 10  # between cards


def thumbnail_name(lesson: str) -> str:
    """The file name of a lesson's picture in the present theme."""
    return f"{lesson}-{'dark' if theme.colours is DARK else 'light'}.png"


class LessonCard(QAbstractButton):
    """A button that shows a lesson's picture, title and summary, and a tick for each task."""

    def __init__(self, entry: course.CourseEntry, current: bool) -> None:
        super().__init__()
        self.entry = entry
        self.done = progress.tasks_done(entry)
        self._current = current
        self.setAccessibleName(f"Lesson {entry.number}: {entry.title}")
        self.setAccessibleDescription(f"{entry.summary} {self.done} of {entry.tasks} tasks are done.")
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        title = label(f"{entry.number}. {entry.title}", wrap=True)
        title.setStyleSheet("font-weight: 600")
        text = column(title, label(entry.summary, "small", wrap=True), STRETCH, spacing=2)
        text.setContentsMargins(10, theme.px(PICTURE[1]) + 2 * _MARGIN, 8, theme.px(24))
        self.setLayout(text)
        self.setFixedWidth(theme.px(PICTURE[0]) + 2 * _MARGIN)

    @cached_property
    def picture(self) -> QPixmap:
        """Read when it is first painted, since most cards start out of view."""
        return QPixmap(str(course.FOLDER / "thumbnails" / thumbnail_name(self.entry.name)))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.click()
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        colours = theme.colours
        lit = self.hasFocus() or self.underMouse()
        with QPainter(self) as painter:
            painter.setRenderHints(
                QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
            )
            painter.setPen(QPen(QColor(colours.violet if lit else colours.border), 1.5 if lit else 1))
            painter.setBrush(QColor(colours.violet_wash if self._current else colours.card))
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(1, 1, -1, -1), 8, 8)
            side = theme.px(10)
            for task in range(self.entry.tasks):
                box = QRectF(11 + task * (side + 5), self.height() - side - 9, side, side)
                paint_tick(painter, box, task < self.done)
            frame = QRectF(_MARGIN, _MARGIN, *map(theme.px, PICTURE))
            corners = QPainterPath()
            corners.addRoundedRect(frame, 5, 5)
            painter.setClipPath(corners)
            painter.drawPixmap(frame, self.picture, QRectF(self.picture.rect()))


class Gallery(Dialog):
    """The dialog for picking a lesson, with a row of cards for the core path and for each branch."""

    chosen = Signal(str)  # the lesson's name

    def __init__(self, window: QWidget, current: str | None) -> None:
        super().__init__(window, "The course")
        entries = course.contents()
        self.cards = {entry.name: LessonCard(entry, entry.name == current) for entry in entries}
        pitch = theme.px(PICTURE[0]) + 2 * _MARGIN + _GAP
        largest_group = max(map(len, course.groups().values()))
        across = max(1, min(largest_group, (window.width() - 60) // pitch))  # cards in a row
        page = column(spacing=8)
        for group, names in course.groups().items():
            grid = QGridLayout()
            grid.setSpacing(_GAP)
            grid.setColumnStretch(across, 1)
            for place, name in enumerate(names):
                grid.addWidget(self.cards[name], *divmod(place, across))
                self.cards[name].clicked.connect(partial(self._choose, name))
            after = course.comes_after(group)
            advice = (
                f"A branch. Take it after “{course.title_of(after)}”." if after else "Take these in order."
            )
            page.addWidget(label(group, "title"))
            page.addWidget(label(advice, "muted", wrap=True))
            page.addLayout(grid)
            page.addSpacing(8)
        self._scroller = scrolled(page)
        left = list(progress.unfinished())
        self.count = label(f"{len(entries) - len(left)} of {len(entries)} lessons finished", "muted")
        layout = column(self._scroller, row(self.count, STRETCH, Button("Close", self.reject)), spacing=10)
        self.lay_out(layout)
        self.resize(across * pitch + 46, window.height() - 40)
        self._first = self.cards[current if current in self.cards else (left or entries)[0].name]

    def open(self) -> None:
        """Show the gallery with cards of one height, and the focus on the open or next lesson."""
        self.ensurePolished()  # the text has its size only now
        height = max(card.heightForWidth(card.width()) for card in self.cards.values())
        for card in self.cards.values():
            card.setFixedHeight(height)
        super().open()
        self._first.setFocus()
        self._scroller.ensureWidgetVisible(self._first)

    def _choose(self, name: str) -> None:
        self.accept()
        self.chosen.emit(name)
