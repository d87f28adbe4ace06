"""A passage of a lesson. It is built span by span and never parsed as HTML, so it can load nothing."""

import math

from PySide6.QtCore import Qt, QUrl, Signal
from PySide6.QtGui import (
    QColor,
    QFont,
    QFontMetrics,
    QResizeEvent,
    QTextBlockFormat,
    QTextCharFormat,
    QTextCursor,
    QTextDocument,
    QTextImageFormat,
    QTextOption,
    QWheelEvent,
)
from PySide6.QtWidgets import QSizePolicy, QTextBrowser

from simulator.base.errors import StudioError
from simulator.lessons.markup import Paragraph, Span, TextLink, paragraphs
from widgets.controls.geometry import update_geometry_soon
from widgets.controls.theme import theme
from widgets.controls.typeset import outline, typeset

MOST_FORMULAS = 40
LARGEST_FORMULA = 40  # times the type size
LIST_INDENT = 22  # pixels for each level
_TIPS = {
    "set": "Change the settings",
    "try": "Start again with these settings, and play",
    "show": "Bring this panel to the front",
    "compare": "Run these side by side",
    "sweep": "Train each of these from many seeds",
}


def lay_out(passage: list[Span]) -> None:
    """Check a passage's formulas, and do the slow half of typesetting them. Any thread may call this."""
    formulas = [span for span in passage if span.is_formula]
    if len(formulas) > MOST_FORMULAS:
        raise StudioError(f"a passage may have at most {MOST_FORMULAS} formulas.")
    for span in formulas:
        shapes = outline(span.text, span.style == "formula")
        if not all(abs(length) < LARGEST_FORMULA for length in (shapes.width, shapes.ascent, shapes.descent)):
            raise StudioError(f'the formula "{span.text:.60}" is too large to show. Break it into parts.')


def _block_format(paragraph: Paragraph) -> QTextBlockFormat:
    """A paragraph's spacing and indent. An item's marker hangs to the left of its text, before a tab."""
    block = QTextBlockFormat()
    block.setLineHeight(theme.px(19), QTextBlockFormat.LineHeightTypes.MinimumHeight.value)
    indent = theme.px(LIST_INDENT)
    block.setLeftMargin(paragraph.depth * indent)
    if paragraph.marker:
        block.setTextIndent(-indent)
        block.setTabPositions(
            [QTextOption.Tab(indent * stop, QTextOption.TabType.LeftTab) for stop in (1, 2)]
        )
    elif all(span.style == "display" for span in paragraph.spans):
        block.setAlignment(Qt.AlignmentFlag.AlignHCenter)
    return block


class Prose(QTextBrowser):
    """Shows a passage of marked-up text, and is always as tall as that text."""

    followed = Signal(object)  # a TextLink

    def __init__(self, name: str, text: str = "") -> None:
        super().__init__(openLinks=False)
        self.links: list[TextLink] = []
        self._text = text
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
        self.anchorClicked.connect(lambda address: self.followed.emit(self.links[int(address.path())]))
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
        self.links = []
        self.document().clear()
        self.document().setDocumentMargin(0)
        cursor = QTextCursor(self.document())
        cursor.beginEditBlock()
        for number, paragraph in enumerate(paragraphs(self._text)):
            block = _block_format(paragraph)
            if number:
                block.setTopMargin(theme.px(3 if paragraph.marker else 6))
                cursor.insertBlock(block)
            else:
                cursor.setBlockFormat(block)
            if paragraph.marker:
                self._insert_words(cursor, Span("plain", f"{paragraph.marker}\t"))
            for span in paragraph.spans:
                if span.is_formula:
                    self._insert_formula(cursor, span, self.width() - block.leftMargin())
                else:
                    self._insert_words(cursor, span)
        cursor.endEditBlock()
        self._fit()

    def _insert_words(self, cursor: QTextCursor, span: Span) -> None:
        style = QTextCharFormat()
        style.setFont(theme.font(bold=span.style in ("bold", "link")))
        style.setFontItalic(span.style == "italic")
        if span.link:
            style.setAnchor(True)
            style.setAnchorHref(f"link:{len(self.links)}")
            style.setForeground(QColor(theme.colours.violet))
            style.setFontUnderline(True)
            style.setToolTip(_TIPS.get(span.link.verb, ""))
            self.links.append(span.link)
        cursor.insertText(span.text, style)

    def _insert_formula(self, cursor: QTextCursor, span: Span, room: float) -> None:
        """Insert a formula as an image, in smaller type if it would be wider than `room` pixels."""
        inline = span.style == "formula"
        ratio = self.devicePixelRatioF()
        fitting = int((room - 2) / max(outline(span.text, inline).width, 0.1))
        pixels = max(6, min(theme.px(14 if inline else 16), fitting))
        formula = typeset(span.text, pixels, ratio=ratio, inline=inline)
        # Qt hangs an image below the baseline by its font's descent, so take a font that is deep enough.
        font = QFont(theme.font())
        while inline and QFontMetrics(font).descent() < formula.height - formula.ascent:
            font.setPixelSize(font.pixelSize() + 2)
        height = formula.ascent + QFontMetrics(font).descent() if inline else formula.height
        # A copy keeps the image's text, from which figures draw it as shapes.
        image = formula.image.copy(0, 0, formula.image.width(), math.ceil(height * ratio))
        name = f"formula:{cursor.position()}"
        style = QTextImageFormat()
        self.document().addResource(QTextDocument.ResourceType.ImageResource.value, QUrl(name), image)
        style.setName(name)
        style.setFont(font)
        style.setWidth(formula.width)
        style.setHeight(height)
        style.setVerticalAlignment(QTextCharFormat.VerticalAlignment.AlignBaseline)
        cursor.insertImage(style)
