"""The glossary on screen: one term beside the text that uses it, or all of them in a dialog."""

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QCursor
from PySide6.QtWidgets import QFrame, QListWidget, QWidget

from simulator.lessons import course, glossary
from simulator.lessons.markup import spans
from widgets.controls import STRETCH, Button, column, label, row
from widgets.controls.forms import Dialog, entry, scrolled
from widgets.controls.theme import theme
from widgets.features.course.prose import Prose, lay_out
from widgets.session.latest_job import LatestJob
from widgets.window.window import Window

READING_SCALE = 1.15  # of the type, where there is room to read at length


def _entry_text(name: str) -> str:
    """A term's entry, as marked-up text."""
    term = glossary.terms()[name]
    also = f"Also called: {'; '.join(term.also)}." if term.also else ""
    return f"**{name}**\n\n{term.means}\n\n{also}\n\nExplained in *{course.title_of(term.lesson)}*."


class TermPopup(QFrame):
    """A term's entry, under the pointer. Any click outside closes it."""

    def __init__(self, source: QWidget, name: str) -> None:
        super().__init__(source, Qt.WindowType.Popup)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setObjectName("popup")
        theme.apply_style(self)
        self.text = Prose(f"The meaning of {name}", _entry_text(name))
        self.text.setFixedWidth(theme.px(300))
        layout = column(self.text)
        layout.setContentsMargins(12, 10, 12, 10)
        layout.setSizeConstraint(layout.SizeConstraint.SetFixedSize)
        self.setLayout(layout)
        self.show()
        layout.activate()
        room = source.screen().availableGeometry()
        corner = QCursor.pos() + QPoint(0, 12)
        self.move(
            min(corner.x(), room.right() - self.width()), min(corner.y(), room.bottom() - self.height())
        )


def prose_with_terms(name: str, text: str, met: set[str], scale: float = 1.0) -> Prose:
    """A passage that links the terms that have not been `met` yet, and adds them to those."""
    prose = Prose(name, text, glossary.first_uses(text, met), scale)
    prose.looked_up.connect(lambda term: TermPopup(prose.window(), term))
    return prose


class GlossaryDialog(Dialog):
    """Every term of the course, to search by any of its names."""

    def __init__(self, window: Window) -> None:
        super().__init__(window, "Glossary")
        self._typesetting = LatestJob(window.session, self)
        self.search = entry("Find a term", "A term, or a name that your book uses", "")
        self.search.setPlaceholderText("Find a term, or your book's name for it")
        self.names = QListWidget()
        self.names.setAccessibleName("Terms")
        self.names.setFixedWidth(theme.px(220))
        self.text = Prose("The term's meaning", scale=READING_SCALE)
        self.count = label(role="muted")
        self.search.textChanged.connect(self._list)
        self.names.currentTextChanged.connect(self._show)
        body = row(self.names, scrolled(column(self.text, STRETCH)), spacing=16)
        buttons = row(self.count, STRETCH, Button("Close", self.reject))
        self.lay_out(column(self.search, body, buttons, spacing=10), (680, 460))
        self._list("")

    def _list(self, words: str) -> None:
        found = glossary.matching(words)
        self.names.clear()
        self.names.addItems(found)
        self.names.setCurrentRow(0)
        self.count.setText(f"{len(found)} of {len(glossary.terms())} terms")

    def _show(self, name: str) -> None:
        text = _entry_text(name) if name else "No term has such a name."
        self._typesetting.start(lambda job: lay_out(spans(text)), lambda _: self.text.show_text(text))

    def done(self, result: int) -> None:
        self._typesetting.cancel()
        super().done(result)
