"""A passage of a lesson on screen."""

import math
from collections.abc import Collection

from PySide6.QtCore import Qt, QUrl, Signal
from PySide6.QtGui import (
    QResizeEvent,
    QTextCursor,
    QWheelEvent,
)
from PySide6.QtWidgets import QSizePolicy, QTextBrowser

from simulator.base.errors import StudioError
from simulator.lessons import glossary
from simulator.lessons.markup import Span, TextLink
from widgets.controls.geometry import update_geometry_soon
from widgets.controls.theme import theme
from widgets.controls.typeset import outline
from widgets.features.course.passage_writer import PassageWriter

MOST_FORMULAS = 40
LARGEST_FORMULA = 40  # times the type size


def lay_out(passage: list[Span]) -> None:
    """Check a passage's formulas, and do the slow half of typesetting them. Any thread may call this."""
    formulas = [span for span in passage if span.is_formula]
    if len(formulas) > MOST_FORMULAS:
        raise StudioError(f"a passage may have at most {MOST_FORMULAS} formulas.")
    for span in formulas:
        shapes = outline(span.text, span.style == "formula")
        if not all(abs(length) < LARGEST_FORMULA for length in (shapes.width, shapes.ascent, shapes.descent)):
            raise StudioError(f'the formula "{span.text:.60}" is too large to show. Break it into parts.')


class Prose(QTextBrowser):
    """Shows a passage of marked-up text, and is always as tall as that text."""

    followed = Signal(object)  # a TextLink
    looked_up = Signal(str)  # a term of the glossary

    def __init__(self, name: str, text: str = "", terms: Collection[str] = (), scale: float = 1.0) -> None:
        """`terms` are linked to the glossary where they first come. `scale` enlarges the type."""
        super().__init__(openLinks=False)
        self.links: list[TextLink] = []
        self._text = text
        self._terms = terms
        self._scale = scale
        self._built_for = 0  # the width that the formulas were fitted to
        self.setAccessibleName(name)
        self.setFrameShape(QTextBrowser.Shape.NoFrame)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # a click must leave Space and the arrows to the run
        self.document().setDocumentMargin(0)
        self.document().documentLayout().documentSizeChanged.connect(self._fit)
        self.anchorClicked.connect(self._follow)
        theme.changed.connect(self._build)

    def show_text(self, text: str) -> None:
        self._text = text
        self._build()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self.width() != self._built_for:
            self._build()

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # the page scrolls, not the passage

    def _fit(self) -> None:
        self.setFixedHeight(math.ceil(self.document().size().height()))
        update_geometry_soon(self)

    def _build(self) -> None:
        self._built_for = self.width()
        self.document().clear()
        self.document().setDocumentMargin(0)
        cursor = QTextCursor(self.document())
        cursor.beginEditBlock()
        writer = PassageWriter(cursor, self.width(), self.devicePixelRatioF(), self._scale)
        writer.write(self._text, self._terms)
        self.links = writer.links
        cursor.endEditBlock()
        self._fit()

    def _follow(self, address: QUrl) -> None:
        if address.scheme() == "term":
            self.looked_up.emit(list(glossary.terms())[int(address.path())])
        else:
            self.followed.emit(self.links[int(address.path())])
