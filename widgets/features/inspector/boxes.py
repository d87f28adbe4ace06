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
from widgets.features.inspector.page import CELL_HEIGHT, MATRIX_LABEL

SYMBOL, NUMBER, NAME, RESULT = 17, 14, 11, 19  # type sizes
LONGEST_NAME = 130
_CENTRED = Qt.AlignmentFlag.AlignCenter


@dataclass(frozen=True, slots=True)
class Box:
    width: float
    paint: Callable[[QPainter, QRectF], None]
    term: Term | None = None


def font(pixels: int, bold: bool = False) -> QFont:
    """The painter's own scale makes these grow, in presentation mode too."""
    made = QFont(theme.font(bold=bold))
    made.setPixelSize(pixels)
    made.setHintingPreference(QFont.HintingPreference.PreferNoHinting)  # widths must hold at any scale
    return made


def text_width(text: str, pixels: int, bold: bool = False) -> float:
    return QFontMetricsF(font(pixels, bold)).horizontalAdvance(text)


def write(
    painter: QPainter,
    area: QRectF,
    text: str,
    pixels: int,
    colour: str,
    bold: bool = False,
    left: bool = False,
) -> None:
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
    """Painted at the size that it has on the screen, and on whole pixels, so that it stays sharp."""
    place, ratio = painter.transform().map(QPointF(left, baseline)), painter.device().devicePixelRatioF()
    formula = typeset(latex, max(1, round(pixels * painter.transform().m11())), colour, ratio, inline)
    painter.save()
    painter.resetTransform()
    painter.drawImage(round(place.x()), round(place.y()) - formula.ascent, formula.image)
    painter.restore()


def _patch(painter: QPainter, area: QRectF, colour: str, radius: float = 8) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(colour))
    painter.drawRoundedRect(area, radius, radius)


def boxes_of(line: WrittenStep, hidden: bool) -> list[Box]:
    """`hidden` puts a question mark in the result's place."""
    parts = [_sign(part) if isinstance(part, str) else _tile(part) for part in line.parts]
    if isinstance(line.result.of, MatrixTerm):
        return [_matrix(line.result, is_result=True), _sign("="), *parts]
    return [_subject(line.result.of.symbol), _sign("="), *parts, _sign("="), _result(line.result, hidden)]


def _sign(sign: str) -> Box:
    def paint(painter: QPainter, area: QRectF) -> None:
        write(painter, area, sign, 15, theme.colours.muted)

    return Box(text_width(sign, 15) + (6 if "(" in sign or ")" in sign else 10), paint)


def _subject(symbol: str) -> Box:
    def paint(painter: QPainter, area: QRectF) -> None:
        draw_formula(painter, symbol, 19, area.left(), area.center().y() + 5, inline=False)

    return Box(outline(symbol, False).width * 19 + 1, paint)


def _result(tile: WrittenTerm, hidden: bool) -> Box:
    text = "?" if hidden else tile.text

    def paint(painter: QPainter, area: QRectF) -> None:
        if hidden:
            _patch(painter, area, theme.colours.violet_wash)
        write(painter, area, text, RESULT, theme.colours.violet, bold=True)
        write(
            painter,
            QRectF(area.left(), area.bottom() - 21, area.width(), 16),
            tile.of.name,
            NAME,
            theme.colours.muted,
        )

    return Box(max(text_width(text, RESULT, True), text_width(tile.of.name, NAME) + 10 * hidden) + 4, paint)


def _tile(tile: WrittenTerm) -> Box:
    if isinstance(tile.of, MatrixTerm):
        return _matrix(tile)
    symbol, name = outline(tile.of.symbol).width * SYMBOL, min(LONGEST_NAME, text_width(tile.of.name, NAME))
    width = max(symbol, text_width(tile.text, NUMBER, True), name, 36) + 16
    return Box(width, partial(_paint_term, tile, symbol), tile.of)


def _paint_term(tile: WrittenTerm, symbol_width: float, painter: QPainter, area: QRectF) -> None:
    area = QRectF(area.left(), area.center().y() - 33, area.width(), 66)
    _patch(painter, area, theme.colours.well)
    draw_formula(painter, tile.of.symbol, SYMBOL, area.center().x() - symbol_width / 2, area.top() + 19)
    write(painter, area.adjusted(0, 4, 0, 0), tile.text, NUMBER, theme.colours.ink, bold=True)
    name = QRectF(area.left() + 6, area.bottom() - 21, area.width() - 12, 16)
    write(painter, name, tile.of.name, NAME, theme.colours.muted)


def _matrix(tile: WrittenTerm, is_result: bool = False) -> Box:
    assert isinstance(tile.of, MatrixTerm)
    widths = [max(text_width(each, NAME) for each in column) + 9 for column in zip(*tile.cells, strict=True)]
    symbol, shape = outline(tile.of.symbol).width * 14, "{:,} × {:,}".format(*tile.of.value.shape)
    label = symbol + 6 + text_width(shape, NAME)
    gaps = [set(row) == {GAP} for row in tile.cells]
    heights = [CELL_HEIGHT / sum(gaps) if is_gap else CELL_HEIGHT for is_gap in gaps]  # gaps share one row

    def paint(painter: QPainter, area: QRectF) -> None:
        colours, height = theme.colours, MATRIX_LABEL + sum(heights) + 4
        area = QRectF(area.left(), area.center().y() - height / 2, area.width(), height)
        _patch(painter, area, colours.violet_wash if is_result else colours.well)
        left = area.center().x() - label / 2
        draw_formula(painter, tile.of.symbol, 14, left, area.top() + 15)
        write(
            painter,
            QRectF(left + symbol + 6, area.top() + 3, label, 16),
            shape,
            NAME,
            colours.muted,
            left=True,
        )
        for i, row in enumerate(tile.cells):
            left = area.center().x() - sum(widths) / 2
            for j, text in enumerate(row):
                marked = tile.marked[0] in (None, i) and tile.marked[1] in (None, j) and text != GAP
                cell = QRectF(left, area.top() + MATRIX_LABEL + sum(heights[:i]), widths[j], heights[i])
                if gaps[i]:
                    cell.translate(0, -NAME / 3)  # dots sit on the baseline, and belong in the middle
                write(painter, cell, text, NAME, colours.violet if marked else colours.ink, bold=marked)
                left += widths[j]

    return Box(max(sum(widths) + 6, label + 14), paint)
