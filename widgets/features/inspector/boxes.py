"""A step as boxes side by side, in three aligned lines.

The first line has each number's partial derivative, or else its plain name. The second has what it is in
symbols, and the third the number.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from simulator.analysis.inspector.arithmetic import Factor, MatrixTerm, Term, bracketed, in_line
from simulator.analysis.inspector.nudge import Nudge
from simulator.analysis.inspector.rounding import GAP, WrittenStep, WrittenTerm, written
from widgets.controls.theme import theme
from widgets.controls.typeset import outline
from widgets.features.inspector.lettering import (
    draw_formula,
    draw_text,
    formula_width,
    paint_background,
    text_width,
)
from widgets.features.inspector.slope_picture import paint_slope, slope_picture_width

# Lengths in pixels, before any zoom.
PARTIAL_SIZE, SYMBOL_SIZE, NUMBER_SIZE, NAME_SIZE, RESULT_SIZE = 14, 16, 14, 11, 19  # of fonts
LONGEST_NAME = 200
MATRIX_LABEL_HEIGHT = 20
CELL_HEIGHT = 14  # of a matrix


@dataclass(frozen=True, slots=True)
class TileLines:
    """How far the middle of each line is from the top of a tile, and the tile's height."""

    first: float
    symbol: float
    number: float
    height: float
    name: float | None = None  # a fourth line, for the name where the first has a derivative


PLAIN = TileLines(11, 32, 52, 65)  # with room under a name for a bar over a hat
CHAIN = TileLines(20, 48, 68, 79)
NAMED_CHAIN = TileLines(22, 52, 73, 102, name=90)


@dataclass(frozen=True, slots=True)
class Box:
    """One piece of a step: how wide it is, how to paint it, and the term that it shows, if any."""

    width: float
    paint: Callable[[QPainter, QRectF], None]
    term: Term | None = None
    may_start_line: bool = False  # a row that is too long is broken before such a box


def lines_for(line: WrittenStep, roomy: bool) -> TileLines:
    """The lines of a step's tiles. Beside tall matrices, they are in the middle."""
    if _is_chain(line):
        return NAMED_CHAIN if roomy else CHAIN
    leaves = [part for part in (line.result, *line.parts) if isinstance(part, WrittenTerm)]
    heights = [_matrix_height(each) for each in leaves if isinstance(each.of, MatrixTerm)]
    spare = max([PLAIN.height, *heights]) - PLAIN.height
    if not spare:
        return PLAIN
    return TileLines(
        PLAIN.first + spare / 2, PLAIN.symbol + spare / 2, PLAIN.number + spare / 2, PLAIN.height + spare
    )


def _is_chain(line: WrittenStep) -> bool:
    """Whether a step multiplies partial derivatives, or adds up such products."""
    step = line.step
    is_sum = all(part == "+" for part in line.parts if isinstance(part, str))
    has_paths = any(isinstance(part, Term) and part.partial for part in step.expression.parts())
    return bool(step.factors) or (step.stage == "backward" and is_sum and has_paths)


def formulas_of(line: WrittenStep) -> list[tuple[str, bool]]:
    """Each piece of LaTeX in a step's boxes, and whether it is inline, for typesetting ahead of painting."""
    leaves = [part.of for part in (*line.parts, line.result) if isinstance(part, WrittenTerm)]
    partials = [each.partial for each in leaves if isinstance(each, Term) and each.partial]
    found = [(each.symbol, True) for each in leaves]
    if not _is_chain(line):
        return found + [(in_line(each), True) for each in partials]
    found += [(_symbol_of(factor), True) for factor in line.step.factors]
    return found + [(each, False) for each in (*partials, *(factor.latex for factor in line.step.factors))]


def boxes_of(line: WrittenStep, lines: TileLines, fill: str, hidden: bool, with_curve: bool) -> list[Box]:
    """A step's boxes, from left to right. `hidden` puts a question mark in the result's place."""
    step, result = line.step, line.result.of
    if isinstance(result, MatrixTerm):
        middle = (lines.height / 2,)
        matrices = [_part_box(part, lines, fill, middle) for part in line.parts]
        return [_matrix_box(line.result, theme.colours.violet_wash), _sign_box("=", middle), *matrices]
    levels = (lines.symbol, lines.number) if lines is PLAIN else (lines.first, lines.symbol, lines.number)
    if step.factors:
        texts = {part.of: part.text for part in line.parts if isinstance(part, WrittenTerm)}
        parts = []
        for factor in step.factors:
            number = " × ".join(texts[term] for term in factor.terms)
            tile = _tile(factor.terms[-1], factor.latex, _symbol_of(factor), number, lines, fill)
            parts += [_sign_box("×", levels), tile]
        del parts[0]
    else:
        parts = [_part_box(part, lines, fill, levels) for part in line.parts]
    boxes = [_left_side(result, lines), _sign_box("=", levels), *parts]
    boxes += [_sign_box("=", (lines.number,)), _result_box(line.result, lines, hidden)]
    if with_curve and (tangent := step.tangent):
        secret = hidden and result.tangent is not None
        boxes.append(
            Box(
                slope_picture_width(tangent), partial(paint_slope, tangent, fill, secret), may_start_line=True
            )
        )
    return boxes


def nudge_boxes(nudge: Nudge, fill: str) -> list[Box]:
    """Each change on the way to the loss, and then the prediction."""
    boxes = []
    for term in (*nudge.changes, nudge.predicted):
        compared = term in (nudge.changes[-1], nudge.predicted)
        sign = "→"
        if term is nudge.predicted:
            sign = "≈" if nudge.agrees else "≠"
        colour = theme.colours.violet if compared else theme.colours.ink
        number = f"+{written(term.value)}" if term.value > 0 else written(term.value)
        boxes += [_sign_box(sign, (PLAIN.number,)), _tile(term, "", term.symbol, number, PLAIN, fill, colour)]
    return boxes[1:]


def _symbol_of(factor: Factor) -> str:
    if len(factor.terms) == 1:
        return factor.terms[0].symbol
    return r" \cdot ".join(bracketed(term.symbol) for term in factor.terms)


def _band(area: QRectF, level: float) -> QRectF:
    """The room for a line of text whose middle is `level` below the top of a box."""
    return QRectF(area.left(), area.top() + level - 8, area.width(), 16)


def _draw_centred(painter: QPainter, band: QRectF, latex: str, pixels: int, inline: bool = True) -> None:
    left = band.center().x() - formula_width(latex, pixels, inline) / 2
    draw_formula(painter, latex, pixels, left, band.center().y() + pixels / 4, inline=inline)


def _part_box(part: WrittenTerm | str, lines: TileLines, fill: str, levels: Sequence[float]) -> Box:
    if isinstance(part, str):
        return _sign_box(part, levels)
    if isinstance(part.of, MatrixTerm):
        return _matrix_box(part, fill)
    return _tile(part.of, "" if lines is PLAIN else part.of.partial, part.of.symbol, part.text, lines, fill)


def _sign_box(sign: str, levels: Sequence[float]) -> Box:
    def paint(painter: QPainter, area: QRectF) -> None:
        for level in levels:
            draw_text(painter, _band(area, level), sign, NUMBER_SIZE, theme.colours.muted)

    is_bracket = "(" in sign or ")" in sign
    return Box(text_width(sign, NUMBER_SIZE) + (4 if is_bracket else 6), paint, may_start_line=not is_bracket)


def _left_side(result: Term, lines: TileLines) -> Box:
    """The derivative that the result is, above its symbol."""
    inline = lines is PLAIN
    derivative = in_line(result.partial) if inline else result.partial
    symbol = result.symbol
    if symbol == result.partial:  # it is written once
        symbol, derivative = (derivative, "") if inline else ("", derivative)
    size = NAME_SIZE + 2 if inline else PARTIAL_SIZE

    def paint(painter: QPainter, area: QRectF) -> None:
        if derivative:
            _draw_centred(painter, _band(area, lines.first), derivative, size, inline)
        if symbol:
            _draw_centred(painter, _band(area, lines.symbol), symbol, SYMBOL_SIZE)

    above = formula_width(derivative, size, inline) if derivative else 0
    return Box(max(above, formula_width(symbol, SYMBOL_SIZE) if symbol else 0) + 1, paint)


def _result_box(result: WrittenTerm, lines: TileLines, hidden: bool) -> Box:
    text = "?" if hidden else result.text

    def paint(painter: QPainter, area: QRectF) -> None:
        number = _band(area, lines.number)
        if hidden:
            paint_background(painter, number.adjusted(0, -4, 0, 4), theme.colours.violet_wash)
        draw_text(painter, number, text, RESULT_SIZE, theme.colours.violet, bold=True)
        draw_text(painter, _band(area, lines.symbol - 1), result.of.name, NAME_SIZE, theme.colours.muted)

    return Box(max(text_width(text, RESULT_SIZE, True), text_width(result.of.name, NAME_SIZE)) + 4, paint)


def _tile(
    term: Term, derivative: str, symbol: str, number: str, lines: TileLines, fill: str, colour: str = ""
) -> Box:
    name_level = lines.name if derivative else lines.first
    name = term.name if text_width(term.name, NAME_SIZE) <= LONGEST_NAME else ""  # its symbol still names it

    def paint(painter: QPainter, area: QRectF) -> None:
        paint_background(painter, area, fill)
        if derivative:
            _draw_centred(painter, _band(area, lines.first), derivative, PARTIAL_SIZE, inline=False)
        _draw_centred(painter, _band(area, lines.symbol), symbol, SYMBOL_SIZE)
        draw_text(
            painter, _band(area, lines.number), number, NUMBER_SIZE, colour or theme.colours.ink, bold=True
        )
        if name_level:
            band = _band(area, name_level).adjusted(5, 0, -5, 0)
            draw_text(painter, band, name, NAME_SIZE, theme.colours.muted)

    width = max(
        formula_width(derivative, PARTIAL_SIZE, inline=False) if derivative else 0,
        formula_width(symbol, SYMBOL_SIZE),
        text_width(number, NUMBER_SIZE, bold=True),
        text_width(name, NAME_SIZE) if name_level else 0,
        30,
    )
    return Box(width + 14, paint, term)


def _row_heights(matrix: WrittenTerm) -> list[float]:
    """The height of each row of a matrix's cells. Its gaps share one row's."""
    gaps = [set(row) == {GAP} for row in matrix.cells]
    return [CELL_HEIGHT / sum(gaps) if is_gap else CELL_HEIGHT for is_gap in gaps]


def _matrix_height(matrix: WrittenTerm) -> float:
    return MATRIX_LABEL_HEIGHT + sum(_row_heights(matrix)) + 4


def _matrix_box(matrix: WrittenTerm, fill: str) -> Box:
    """A matrix's cells under its symbol and shape, with the selected row, column or cell in bold."""
    assert isinstance(matrix.of, MatrixTerm)
    widths = [
        max(text_width(each, NAME_SIZE) for each in column) + 9 for column in zip(*matrix.cells, strict=True)
    ]
    symbol_width = outline(matrix.of.symbol).width * 14
    shape = "{:,} × {:,}".format(*matrix.of.value.shape)
    label_width = symbol_width + 6 + text_width(shape, NAME_SIZE)
    heights = _row_heights(matrix)

    def paint(painter: QPainter, area: QRectF) -> None:
        colours = theme.colours
        height = _matrix_height(matrix)
        area = QRectF(area.left(), area.center().y() - height / 2, area.width(), height)
        paint_background(painter, area, fill)
        left = area.center().x() - label_width / 2
        draw_formula(painter, matrix.of.symbol, 14, left, area.top() + 15)
        draw_text(
            painter,
            QRectF(left + symbol_width + 6, area.top() + 3, label_width, 16),
            shape,
            NAME_SIZE,
            colours.muted,
            left=True,
        )
        for i, row in enumerate(matrix.cells):
            left = area.center().x() - sum(widths) / 2
            for j, text in enumerate(row):
                marked = matrix.marked[0] in (None, i) and matrix.marked[1] in (None, j) and text != GAP
                cell = QRectF(
                    left, area.top() + MATRIX_LABEL_HEIGHT + sum(heights[:i]), widths[j], heights[i]
                )
                if set(row) == {GAP}:
                    cell.translate(0, -NAME_SIZE / 3)  # dots sit on the baseline, and belong in the middle
                draw_text(
                    painter, cell, text, NAME_SIZE, colours.violet if marked else colours.ink, bold=marked
                )
                left += widths[j]

    return Box(max(sum(widths) + 6, label_width + 14), paint)
