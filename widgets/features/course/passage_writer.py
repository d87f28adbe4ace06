"""Marked-up text into a document. It goes span by span and is never parsed as HTML, so it loads nothing."""

import math
from collections.abc import Collection
from dataclasses import dataclass, field

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import (
    QColor,
    QFont,
    QFontMetrics,
    QImage,
    QTextBlockFormat,
    QTextCharFormat,
    QTextCursor,
    QTextDocument,
    QTextImageFormat,
    QTextOption,
)

from simulator.lessons import glossary
from simulator.lessons.markup import Paragraph, Span, TextLink, paragraphs
from widgets.controls.theme import theme
from widgets.controls.typeset import outline, typeset

LIST_INDENT = 22  # pixels for each level
_TIPS = {
    "set": "Change the settings",
    "try": "Start again with these settings, and play",
    "show": "Bring this panel to the front",
    "compare": "Run these side by side",
    "sweep": "Train each of these from many seeds",
}


@dataclass(slots=True)
class PassageWriter:
    """Adds paragraphs at a cursor, for the screen or for paper."""

    cursor: QTextCursor
    width: float  # in pixels; a wider formula is set in smaller type
    ratio: float  # an image's pixels to one of the document's
    scale: float = 1.0  # of the type, against the window's
    paper_ink: str = ""  # on paper, the colour of all text, and links are only words
    links: list[TextLink] = field(default_factory=list)  # an anchor's address is a place in this list

    def write(self, text: str, terms: Collection[str] = ()) -> None:
        """Add a passage, and link each of `terms` where it first comes."""
        unlinked = set(terms)
        gap = 10 if self.scale > 1 else 6  # larger type is for reading at length
        for paragraph in paragraphs(text):
            block = self._block_format(paragraph)
            self.begin_block(block, gap // 2 if paragraph.marker else gap)
            if paragraph.marker:
                self._insert_words(Span("plain", f"{paragraph.marker}\t"), set())
            for span in paragraph.spans:
                if span.is_formula:
                    self._insert_formula(span, self.width - block.leftMargin())
                else:
                    self._insert_words(span, unlinked)

    def write_as_typed(self, text: str, *, bold: bool = False, larger: float = 1.0, gap: int = 3) -> None:
        """Add a paragraph in which nothing is markup."""
        self.begin_block(QTextBlockFormat(), gap)
        self.cursor.insertText(text, self._char_format(bold, larger))

    def begin_block(self, block: QTextBlockFormat, gap: int) -> None:
        """Start a paragraph, `gap` pixels below any other."""
        if self.cursor.atStart():
            self.cursor.setBlockFormat(block)
        else:
            block.setTopMargin(self._px(gap))
            self.cursor.insertBlock(block)

    def insert_image(self, image: QImage, width: float, height: float, font: QFont | None = None) -> None:
        name = f"image:{self.cursor.position()}"
        self.cursor.document().addResource(QTextDocument.ResourceType.ImageResource.value, QUrl(name), image)
        style = QTextImageFormat()
        style.setName(name)
        style.setFont(font or theme.font())
        style.setWidth(width)
        style.setHeight(height)
        style.setVerticalAlignment(QTextCharFormat.VerticalAlignment.AlignBaseline)
        self.cursor.insertImage(style)

    def _px(self, pixels: float) -> int:
        return theme.px(pixels * self.scale)

    def _block_format(self, paragraph: Paragraph) -> QTextBlockFormat:
        """A paragraph's spacing and indent. An item's marker hangs to the left of its text, before a tab."""
        block = QTextBlockFormat()
        block.setLineHeight(self._px(19), QTextBlockFormat.LineHeightTypes.MinimumHeight.value)
        indent = self._px(LIST_INDENT)
        block.setLeftMargin(paragraph.depth * indent)
        if paragraph.marker:
            block.setTextIndent(-indent)
            block.setTabPositions(
                [QTextOption.Tab(indent * stop, QTextOption.TabType.LeftTab) for stop in (1, 2)]
            )
        elif all(span.style == "display" for span in paragraph.spans):
            block.setAlignment(Qt.AlignmentFlag.AlignHCenter)
        return block

    def _char_format(self, bold: bool, larger: float = 1.0) -> QTextCharFormat:
        font = QFont(theme.font(bold=bold))
        font.setPixelSize(round(font.pixelSize() * self.scale * larger))
        style = QTextCharFormat()
        style.setFont(font)
        if self.paper_ink:
            style.setForeground(QColor(self.paper_ink))
        return style

    def _insert_words(self, span: Span, unlinked: set[str]) -> None:
        """Insert a span, and take the terms that it links out of `unlinked`."""
        style = self._char_format(span.style in ("bold", "link"))
        style.setFontItalic(span.style == "italic")
        if span.link and not self.paper_ink:
            style.setAnchor(True)
            style.setAnchorHref(f"link:{len(self.links)}")
            style.setForeground(QColor(theme.colours.violet))
            style.setFontUnderline(True)
            style.setToolTip(_TIPS.get(span.link.verb, ""))
            self.links.append(span.link)
        written = 0
        for name, place in glossary.uses(span) if unlinked and not span.link else ():
            if name in unlinked:
                unlinked.remove(name)
                self.cursor.insertText(span.text[written : place.start], style)
                self.cursor.insertText(span.text[place], _term_format(style, name))
                written = place.stop
        self.cursor.insertText(span.text[written:], style)

    def _insert_formula(self, span: Span, room: float) -> None:
        """Insert a formula as an image, in smaller type if it would be wider than `room` pixels."""
        inline = span.style == "formula"
        fitting = int((room - 2) / max(outline(span.text, inline).width, 0.1))
        pixels = max(6, min(self._px(14 if inline else 16), fitting))
        formula = typeset(span.text, pixels, self.paper_ink, self.ratio, inline)
        # Qt hangs an image below the baseline by its font's descent, so take a font that is deep enough.
        font = QFont(theme.font())
        while inline and QFontMetrics(font).descent() < formula.height - formula.ascent:
            font.setPixelSize(font.pixelSize() + 2)
        height = formula.ascent + QFontMetrics(font).descent() if inline else formula.height
        # A copy keeps the image's text, from which figures draw it as shapes.
        image = formula.image.copy(0, 0, formula.image.width(), math.ceil(height * self.ratio))
        self.insert_image(image, formula.width, height, font)


def _term_format(words: QTextCharFormat, name: str) -> QTextCharFormat:
    """A term looks like the words around it, with a dotted line: quieter than a link that acts on the run."""
    style = QTextCharFormat(words)
    style.setAnchor(True)
    style.setAnchorHref(f"term:{list(glossary.terms()).index(name)}")
    style.setUnderlineStyle(QTextCharFormat.UnderlineStyle.DotLine)
    style.setToolTip("Click for its meaning")
    return style
