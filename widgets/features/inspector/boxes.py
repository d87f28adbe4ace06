"""A line of arithmetic as boxes side by side: a typeset symbol above a number above a plain name."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter

from simulator.analysis.inspector.arithmetic import MatrixTerm, Term
from simulator.analysis.inspector.rounding import GAP, WrittenStep, WrittenTerm
from widgets.controls.theme import theme
from widgets.controls.typeset import outline, typeset
from widgets.features.inspector.page import CELL_HEIGHT, MATRIX_LABEL_HEIGHT, TERM_HEIGHT

SYMBOL_SIZE, NUMBER_SIZE, NAME_SIZE, RESULT_SIZE = 17, 14, 11, 19  # fonts, in pixels
LONGEST_NAME = 130  # pixels
_CENTRED = Qt.AlignmentFlag.AlignCenter


@dataclass(frozen=True, slots=True)
class Box:
    """One piece of a line: how wide it is, how to paint it, and the term that it shows, if any."""

    width: float
    paint: Callable[[QPainter, QRectF], None]
    term: Term | None = None


def font(pixels: int, bold: bool = False) -> QFont:
    """The theme's font at an exact size. It is the painter's scale that enlarges it, as for presenting."""
    sized = QFont(theme.font(bold=bold))
    sized.setPixelSize(pixels)
    sized.setHintingPreference(QFont.HintingPreference.PreferNoHinting)  # widths must hold at any scale
    return sized


def text_width(text: str, pixels: int, bold: bool = False) -> float:
    return QFontMetricsF(font(pixels, bold)).horizontalAdvance(text)


def draw_text(
    painter: QPainter,
    area: QRectF,
    text: str,
    pixels: int,
    colour: str,
    bold: bool = False,
    left: bool = False,
) -> None:
    """One line of text, centred or at the left, and elided if it is too long."""
    painter.setFont(font(pixels, bold))
    painter.setPen(QColor(colour))
    fitted = QFontMetricsF(painter.font()).elidedText(text, Qt.TextElideMode.ElideRight, area.width() + 1)
    painter.drawText(
        area, (Qt.AlignmentFlag.AlignVCenter if left else _CENTRED) | Qt.TextFlag.TextDontClip, fitted
    )


def draw_formula(
    painter: QPainter,
    latex: str,
    pixels: int,
    left: float,
    baseline: float,
    colour: str = "",
    inline: bool = True,
) -> None:
    """Paint LaTeX at the size that it has on the screen, and on whole pixels, so that it stays sharp."""
    place = painter.transform().map(QPointF(left, baseline))
    ratio = painter.device().devicePixelRatioF()
    formula = typeset(latex, max(1, round(pixels * painter.transform().m11())), colour, ratio, inline)
    painter.save()
    painter.resetTransform()
    painter.drawImage(round(place.x()), round(place.y()) - formula.ascent, formula.image)
    painter.restore()


def _paint_background(painter: QPainter, area: QRectF, colour: str, radius: float = 8) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(colour))
    painter.drawRoundedRect(area, radius, radius)


def boxes_of(line: WrittenStep, hidden: bool) -> list[Box]:
    """A step's boxes, from left to right. `hidden` puts a question mark in the result's place."""
    parts = [_sign_box(part) if isinstance(part, str) else _term_box(part) for part in line.parts]
    if isinstance(line.result.of, MatrixTerm):
        return [_matrix_box(line.result, is_result=True), _sign_box("="), *parts]
    return [
        _symbol_box(line.result.of.symbol),
        _sign_box("="),
        *parts,
        _sign_box("="),
        _result_box(line.result, hidden),
    ]


def _sign_box(sign: str) -> Box:
    def paint(painter: QPainter, area: QRectF) -> None:
        draw_text(painter, area, sign, 15, theme.colours.muted)

    return Box(text_width(sign, 15) + (6 if "(" in sign or ")" in sign else 10), paint)


def _symbol_box(symbol: str) -> Box:
    """The left-hand side of the equation."""

    def paint(painter: QPainter, area: QRectF) -> None:
        draw_formula(painter, symbol, 19, area.left(), area.center().y() + 5, inline=False)

    return Box(outline(symbol, False).width * 19 + 1, paint)


def _result_box(written: WrittenTerm, hidden: bool) -> Box:
    text = "?" if hidden else written.text

    def paint(painter: QPainter, area: QRectF) -> None:
        if hidden:
            _paint_background(painter, area, theme.colours.violet_wash)
        draw_text(painter, area, text, RESULT_SIZE, theme.colours.violet, bold=True)
        draw_text(
            painter,
            QRectF(area.left(), area.bottom() - 21, area.width(), 16),
            written.of.name,
            NAME_SIZE,
            theme.colours.muted,
        )

    return Box(
        max(
            text_width(text, RESULT_SIZE, True),
            text_width(written.of.name, NAME_SIZE) + (10 if hidden else 0),
        )
        + 4,
        paint,
    )


def _term_box(written: WrittenTerm) -> Box:
    if isinstance(written.of, MatrixTerm):
        return _matrix_box(written)
    symbol_width = outline(written.of.symbol).width * SYMBOL_SIZE
    name_width = min(LONGEST_NAME, text_width(written.of.name, NAME_SIZE))
    width = max(symbol_width, text_width(written.text, NUMBER_SIZE, True), name_width, 36) + 16
    return Box(width, partial(_paint_term, written, symbol_width), written.of)


def _paint_term(written: WrittenTerm, symbol_width: float, painter: QPainter, area: QRectF) -> None:
    area = QRectF(area.left(), area.center().y() - TERM_HEIGHT / 2, area.width(), TERM_HEIGHT)
    _paint_background(painter, area, theme.colours.well)
    draw_formula(
        painter, written.of.symbol, SYMBOL_SIZE, area.center().x() - symbol_width / 2, area.top() + 19
    )
    draw_text(painter, area.adjusted(0, 4, 0, 0), written.text, NUMBER_SIZE, theme.colours.ink, bold=True)
    name = QRectF(area.left() + 6, area.bottom() - 21, area.width() - 12, 16)
    draw_text(painter, name, written.of.name, NAME_SIZE, theme.colours.muted)


def _matrix_box(written: WrittenTerm, is_result: bool = False) -> Box:
    """A matrix's cells under its symbol and shape, with the selected row, column or cell in bold."""
    assert isinstance(written.of, MatrixTerm)
    widths = [
        max(text_width(each, NAME_SIZE) for each in column) + 9 for column in zip(*written.cells, strict=True)
    ]
    symbol_width = outline(written.of.symbol).width * 14
    shape = "{:,} × {:,}".format(*written.of.value.shape)
    label_width = symbol_width + 6 + text_width(shape, NAME_SIZE)
    gaps = [set(row) == {GAP} for row in written.cells]
    heights = [CELL_HEIGHT / sum(gaps) if is_gap else CELL_HEIGHT for is_gap in gaps]  # gaps share one row

    def paint(painter: QPainter, area: QRectF) -> None:
        colours = theme.colours
        height = MATRIX_LABEL_HEIGHT + sum(heights) + 4
        area = QRectF(area.left(), area.center().y() - height / 2, area.width(), height)
        _paint_background(painter, area, colours.violet_wash if is_result else colours.well)
        left = area.center().x() - label_width / 2
        draw_formula(painter, written.of.symbol, 14, left, area.top() + 15)
        draw_text(
            painter,
            QRectF(left + symbol_width + 6, area.top() + 3, label_width, 16),
            shape,
            NAME_SIZE,
            colours.muted,
            left=True,
        )
        for i, row in enumerate(written.cells):
            left = area.center().x() - sum(widths) / 2
            for j, text in enumerate(row):
                marked = written.marked[0] in (None, i) and written.marked[1] in (None, j) and text != GAP
                cell = QRectF(
                    left, area.top() + MATRIX_LABEL_HEIGHT + sum(heights[:i]), widths[j], heights[i]
                )
                if gaps[i]:
                    cell.translate(0, -NAME_SIZE / 3)  # dots sit on the baseline, and belong in the middle
                draw_text(
                    painter, cell, text, NAME_SIZE, colours.violet if marked else colours.ink, bold=marked
                )
                left += widths[j]

    return Box(max(sum(widths) + 6, label_width + 14), paint)
