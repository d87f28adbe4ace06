"""A step, its reason and its nudge, laid out to a width. Text and boxes wrap, so nothing is cut."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from simulator.analysis.inspector.arithmetic import NumberGrid, Term
from simulator.analysis.inspector.derivations import Derivation
from simulator.analysis.inspector.nudge import Nudge
from simulator.analysis.inspector.rounding import WrittenStep
from widgets.controls.theme import theme
from widgets.controls.typeset import outline
from widgets.features.inspector import boxes
from widgets.features.inspector.grids import fitted_picture
from widgets.features.inspector.lettering import (
    draw_formula,
    draw_text,
    draw_wrapped,
    formula_width,
    paint_background,
    text_width,
    wrapped_height,
)

# Lengths in pixels, before any zoom.
HEADING_HEIGHT = 19  # of one line
TEXT_SIZE, FORMULA_SIZE = 12, 14  # of fonts
BOX_GAP = 6.0  # between boxes, where there is room
WHY_WIDTH = 44  # of the word that leads a reason

NUDGE_TIP = "Raise the value a little, on a copy, and see the change reach the loss"

PaintedTerms = list[tuple[QRectF, Term | NumberGrid]]  # each with its area on the widget


@dataclass(frozen=True, slots=True)
class Strip:
    """Something as wide as its page: how tall it is, and how to paint it."""

    height: float
    paint: Callable[[QPainter, QRectF], PaintedTerms]


def typeset_ahead(line: WrittenStep, with_reason: bool, nudge: Nudge | None) -> None:
    """Fill the typesetter's cache, off the GUI thread, so that painting need not wait for it."""
    step = line.step
    formulas = boxes.formulas_of(line)
    if not step.factors:
        formulas.append((step.formula, True))
    if with_reason and step.why and step.why.latex:
        formulas.append((step.why.latex, False))
    if nudge:
        formulas += [(term.symbol, True) for term in (*nudge.changes, nudge.predicted)]
    for latex, inline in formulas:
        outline(latex, inline)


def stacked(strips: Sequence[Strip], gap: float = 0) -> Strip:
    def paint(painter: QPainter, area: QRectF) -> PaintedTerms:
        terms, top = [], area.top()
        for strip in strips:
            terms += strip.paint(painter, QRectF(area.left(), top, area.width(), strip.height))
            top += strip.height + gap
        return terms

    return Strip(sum(strip.height + gap for strip in strips) - gap, paint)


def on_violet(make: Callable[[float], Strip], width: float, margin: float = 5) -> Strip:
    """A strip on a violet patch. `make` lays it out to the width that is left inside."""
    inner = make(width - 4 * margin)

    def paint(painter: QPainter, area: QRectF) -> PaintedTerms:
        paint_background(painter, area, theme.colours.violet_wash)
        return inner.paint(painter, area.adjusted(2 * margin, margin, -2 * margin, -margin))

    return Strip(inner.height + 2 * margin, paint)


def step_strip(
    line: WrittenStep,
    width: float,
    fill: str,
    *,
    roomy: bool,
    hidden: bool = False,
    with_stage: bool = False,
    with_curve: bool = True,
    picture_room: float = 0,
) -> Strip:
    """A step's heading above its boxes, whose colour is `fill`. `hidden` keeps its result back.

    If it has a picture that fits in the height `picture_room`, that comes first, and the boxes only if they
    fit as well.
    """
    step = line.step
    lines = boxes.lines_for(line, roomy)
    stage = step.stage.capitalize() if with_stage else ""
    formula = "" if step.factors else step.formula  # a chain's second line is its formula
    heading = _heading(stage, formula, step.sentence, width)
    body = _row_of_boxes(boxes.boxes_of(line, lines, fill, hidden, with_curve), lines.height, width)
    if picture := fitted_picture(line, width, picture_room - heading.height - 1, fill):
        pictured = stacked([heading, Strip(picture.height, picture.paint)], gap=1)
        both = stacked([pictured, body], gap=BOX_GAP)
        return both if both.height <= picture_room else pictured
    return stacked([heading, body], gap=0 if lines is boxes.CHAIN else 4)


def width_on_one_line(line: WrittenStep) -> float:
    """The least width in which a step's boxes need neither wrap nor shrink."""
    row = boxes.boxes_of(line, boxes.lines_for(line, roomy=False), "", hidden=False, with_curve=True)
    return sum(box.width + 1 for box in row)


def reason_strip(why: Derivation, width: float) -> Strip:
    """A step's reason in words, above its derivation."""
    room = width - WHY_WIDTH
    words = _paragraph(why.text, room, theme.colours.ink)
    body = stacked([words, _formula(why.latex, room, inline=False)], gap=3) if why.latex else words

    def paint(painter: QPainter, area: QRectF) -> PaintedTerms:
        lead = QRectF(area.left(), area.top(), WHY_WIDTH, wrapped_height("Why?", TEXT_SIZE, width))
        draw_text(painter, lead, "Why?", TEXT_SIZE, theme.colours.violet, bold=True, left=True)
        return body.paint(painter, area.adjusted(WHY_WIDTH, 0, 0, 0))

    return Strip(body.height, paint)


def nudge_strip(nudge: Nudge, width: float) -> Strip:
    changes = _row_of_boxes(boxes.nudge_boxes(nudge, theme.colours.card), boxes.PLAIN.height, width)
    return stacked([_paragraph(nudge.sentence, width, theme.colours.ink), changes], gap=4)


def _paragraph(text: str, width: float, colour: str) -> Strip:
    def paint(painter: QPainter, area: QRectF) -> PaintedTerms:
        draw_wrapped(painter, QRectF(area.left(), area.top(), width, area.height()), text, TEXT_SIZE, colour)
        return []

    return Strip(wrapped_height(text, TEXT_SIZE, width), paint)


def _formula(latex: str, width: float, inline: bool) -> Strip:
    shapes = outline(latex, inline)
    size = max(1, min(FORMULA_SIZE, int(width / shapes.width)))

    def paint(painter: QPainter, area: QRectF) -> PaintedTerms:
        draw_formula(painter, latex, size, area.left(), area.top() + shapes.ascent * size, inline=inline)
        return []

    return Strip((shapes.ascent + shapes.descent) * size, paint)


def _heading(stage: str, formula: str, sentence: str, width: float) -> Strip:
    """The stage, the formula and the sentence side by side; or, if the formula is long, one above another."""
    stage_width = text_width(stage, TEXT_SIZE, bold=True) + 8 if stage else 0.0
    indent = stage_width + (formula_width(formula, FORMULA_SIZE) + 14 if formula else 0)
    if formula and indent > 0.6 * width:
        return stacked([_heading(stage, "", sentence, width), _formula(formula, width, inline=True)])
    words = _paragraph(sentence, width - indent, theme.colours.muted)

    def paint(painter: QPainter, area: QRectF) -> PaintedTerms:
        area = area.adjusted(0, 0, 0, -2)
        draw_text(painter, area, stage, TEXT_SIZE, theme.colours.ink, bold=True, left=True)
        if formula:
            draw_formula(painter, formula, FORMULA_SIZE, area.left() + stage_width, area.center().y() + 4)
        return words.paint(painter, area.adjusted(indent, 0, 0, 0))

    shapes = outline(formula) if formula else None
    tall = (shapes.ascent + shapes.descent) * FORMULA_SIZE + 3 if shapes else 0
    return Strip(max(HEADING_HEIGHT, words.height + 2, tall), paint)


def _row_of_boxes(row: Sequence[boxes.Box], height: float, width: float) -> Strip:
    """Boxes on as many lines as they need, each after the first starting with a sign."""
    groups: list[list[boxes.Box]] = []
    for box in row:
        if box.may_start_line or not groups:
            groups.append([])
        groups[-1].append(box)
    lines = [groups[0]]
    for group in groups[1:]:
        if sum(box.width + 1 for box in (*lines[-1], *group)) <= width:
            lines[-1] += group
        else:
            lines.append(group)
    return stacked([_line_of_boxes(line, height, width) for line in lines], gap=BOX_GAP)


def _line_of_boxes(row: Sequence[boxes.Box], height: float, width: float) -> Strip:
    """Boxes side by side. They shrink only where there is no sign to break the line at."""
    needed = sum(box.width for box in row)
    gap = min(BOX_GAP, max(1.0, (width - needed) / len(row)))
    shrink = min(1.0, width / (needed + gap * (len(row) - 1)))

    def paint(painter: QPainter, area: QRectF) -> PaintedTerms:
        terms: PaintedTerms = []
        painter.save()
        painter.translate(area.topLeft())
        painter.scale(shrink, shrink)
        left = 0.0
        for box in row:
            room = QRectF(left, 0, box.width, height)
            box.paint(painter, room)
            if box.term:
                terms.append((painter.transform().mapRect(room), box.term))
            left += box.width + gap
        painter.restore()
        return terms

    return Strip(height * shrink, paint)
