"""Fitting text to a width without cutting it: on more lines, or by leaving out whole sentences."""

import re
from collections.abc import Iterator

from PySide6.QtGui import QFontMetrics

LONGEST_WORD = 24  # letters. Anything longer is no number, and may be broken where it has to be.
_WORD = re.compile(
    r"(?:\([\d, ]{1,12}\)|[^ \n])+ *"
)  # a few numbers in brackets, as in "(8, 8)", stay together
_SENTENCE_BREAK = re.compile(r"(?<=[.?!]) +(?![a-z])")


def wrapped(text: str, metrics: QFontMetrics, width: float) -> list[str]:
    """The lines of a text, broken at its spaces so that each fits a width."""
    lines = []
    for paragraph in text.split("\n"):
        if metrics.horizontalAdvance(paragraph) <= width:
            lines.append(paragraph)
            continue
        line = ""
        for piece in _pieces(paragraph):
            if line and metrics.horizontalAdvance((line + piece).rstrip()) > width:
                lines.append(line.rstrip())
                line = ""
            line += piece
        lines.append(line.rstrip())
    return lines


def widest_word(text: str, metrics: QFontMetrics) -> int:
    """The least width to which `wrapped` can fit a text."""
    return max((metrics.horizontalAdvance(piece.rstrip()) for piece in _pieces(text)), default=0)


def _pieces(text: str) -> Iterator[str]:
    """The parts between which a line may break, each with the spaces that follow it."""
    for word in _WORD.findall(text):
        yield from re.findall(r"\S *", word) if len(word.rstrip()) > LONGEST_WORD else [word]


def fewer_sentences(text: str) -> list[str]:
    """The text whole, then without its last sentence, and so on down to its first."""
    return [text, *(text[: each.start()] for each in reversed(list(_SENTENCE_BREAK.finditer(text))))]


def leading_sentences(text: str, metrics: QFontMetrics, width: float, most_lines: int) -> list[str]:
    """The lines of as many whole sentences as fit in so many lines. The first has all that it needs."""
    for start in fewer_sentences(text):
        lines = wrapped(start, metrics, width)
        if len(lines) <= most_lines:
            break
    return lines


def first_that_fits(metrics: QFontMetrics, width: float, *texts: str) -> str:
    """The first of some wordings that fits on one line, or "" if none does."""
    return next((text for text in texts if metrics.horizontalAdvance(text) <= width), "")
