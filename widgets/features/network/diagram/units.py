"""Painting a column: its heading, its units and their numbers."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetrics, QPainter, QPen, QStaticText, QTransform

from simulator.base.wording import number, short_number
from widgets.controls.shading import image_of, ink_on
from widgets.controls.theme import faded, theme
from widgets.features.network.diagram.layout import LEAST_NAMED_PITCH, LINE_HEIGHT, DiagramLayout, UnitStack
from widgets.features.network.diagram.scene import Scene, UnitColumn, UnitReading

HEADING_HEIGHT = 32
_CENTRE = Qt.AlignmentFlag.AlignCenter
_BACKWARD_SYMBOLS = ("δ", "Δb")  # drawn in violet


def reading_text(reading: UnitReading, unit: int, tight: bool = False) -> str:
    """One unit's number, such as "z = 0.25". `tight` leaves out the equals sign."""
    value = reading.values[unit]
    text = number(value, reading.decimals, reading.signed) if reading.decimals else f"{value:,.0f}"
    return f"{reading.symbol}{' ' if tight else ' = '}{text}" if reading.symbol else text


def known(column: UnitColumn, unit: int) -> list[UnitReading]:
    """The readings that the cursor has revealed for a unit."""
    return [reading for reading in column.readings if unit < reading.known]


def with_short_details(
    columns: Sequence[UnitColumn], metrics: QFontMetrics, room: float
) -> tuple[list[UnitColumn], str]:
    """The columns with a letter in place of each formula that is wider than `room`, and a note of those."""
    long = [
        each.detail for each in columns if each.formula and metrics.horizontalAdvance(each.detail) > room - 8
    ]
    letters = {
        detail: f"f{at + 1}" if len(set(long)) > 1 else "f" for at, detail in enumerate(dict.fromkeys(long))
    }
    shortened = [
        replace(each, detail=letters[each.detail]) if each.detail in letters else each for each in columns
    ]
    return shortened, "    ".join(f"{letter}: {detail}" for detail, letter in letters.items())


def paint_heading(painter: QPainter, column: UnitColumn, stack: UnitStack, room: float) -> None:
    """A column's title, detail and colour scale, shortened to fit in `room` pixels."""
    count = f" ({column.count})" if stack.strip else ""
    line = theme.px(14)
    metrics = painter.fontMetrics()
    short = column.title.replace("Hidden ", "H").replace("Output", "Out").replace("Input", "In")
    wordings = [f"{title}{count} · {column.detail}".removesuffix(" · ") for title in (column.title, short)]
    text = next((each for each in wordings if metrics.horizontalAdvance(each) < room - 4), None)
    painter.setPen(theme.colours.muted)
    if text is None:  # narrow: the detail takes the second line, and the scale's limits the third
        painter.drawText(QRectF(stack.x - 60, 0, 120, line), _CENTRE, short + count if room > 50 else short)
        detail = metrics.elidedText(column.detail, Qt.TextElideMode.ElideRight, int(max(room, 40)))
        painter.drawText(QRectF(stack.x - 500, line - 3, 1000, line), _CENTRE, detail)
        if column.scale:
            limits = f"{'±' if column.scale.low else '0…'}{short_number(column.scale.high)}"
            painter.drawText(QRectF(stack.x - 60, 2 * line - 6, 120, line), _CENTRE, limits)
        return
    half = metrics.horizontalAdvance(text) / 2
    painter.drawText(QPointF(max(0.0, stack.x - half) if stack.x > 0 else stack.x - half, line - 3), text)
    if column.scale:
        column.scale.paint_between_numbers(
            painter, QPointF(stack.x, 1.55 * line), min(theme.px(40), room / 3.5)
        )


def paint_column(painter: QPainter, scene: Scene, layout: DiagramLayout, index: int, visible: QRectF) -> None:
    """A column's units, with their biases, names and readings, as far as they are `visible`."""
    column, stack = scene.columns[index], layout.stacks[index]
    first = max(0, int((visible.top() - stack.top) / stack.pitch) - 1)
    units = range(first, min(column.count, int((visible.bottom() - stack.top) / stack.pitch) + 1))
    biases = None if column.first_bias is None else scene.shown[column.first_bias :][: column.count]
    if stack.strip:
        _paint_strip(painter, column, stack)
        if biases is not None:
            painter.drawImage(
                stack.bias_boxes[0].united(stack.bias_boxes[column.count - 1]),
                scene.scale.image(biases[:, None]),
            )
    else:
        _paint_units(painter, column, stack, units)
        if biases is not None:
            painter.setPen(theme.colours.muted)
            for box, tint in zip(stack.bias_boxes, scene.scale.pixels(biases).tolist(), strict=True):
                painter.setBrush(QColor.fromRgba(tint))
                painter.drawEllipse(box)
            painter.setBrush(Qt.BrushStyle.NoBrush)
    beside = index > 0 or layout.names_beside
    if column.names and beside and stack.pitch >= theme.px(LEAST_NAMED_PITCH):
        for unit in units:
            _paint_name(painter, column, stack, unit, layout.name_room, on_left=index == 0)
    if stack.lines:
        _paint_readings(painter, column, stack, units, layout.spacing, layout.area.right(), named=not beside)


def paint_exercise_column(painter: QPainter, scene: Scene, layout: DiagramLayout, index: int) -> None:
    """A column whose inputs, biases and targets are in boxes: its units, named inside, and their readings."""
    column, stack = scene.columns[index], layout.stacks[index]
    units = range(column.count)
    _paint_units(painter, column, stack, units)
    painter.setFont(theme.font())
    for unit, text in enumerate(column.labels):
        painter.setPen(ink_on(_fill_of(column, unit)))
        painter.drawText(stack.boxes[unit], _CENTRE | Qt.TextFlag.TextDontClip, text)
    painter.setFont(theme.font("tiny"))
    if stack.lines:
        left_out = ("b",) if stack.lines > 1 else ("b", "Δb")  # a single line stays with δ
        unboxed = replace(
            column, readings=tuple(each for each in column.readings if each.symbol not in left_out)
        )
        _paint_readings(painter, unboxed, stack, units, layout.spacing, layout.area.right(), stacked=True)


def _fill_of(column: UnitColumn, unit: int) -> QColor:
    if column.scale and column.fill and unit < column.fill.known:
        return column.scale.colour(column.fill.values[unit])
    return QColor(theme.colours.well)


def _paint_strip(painter: QPainter, column: UnitColumn, stack: UnitStack) -> None:
    """A crowded column as one bar, with a cell for each unit."""
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, stack.pitch < 1)
    painter.fillRect(stack.bounds, QColor(theme.colours.well))
    if column.fill and column.fill.known and column.scale:
        done = stack.boxes[0].united(stack.boxes[column.fill.known - 1])
        painter.drawImage(done, column.scale.image(column.fill.values[: column.fill.known, None]))
    painter.setPen(faded(theme.colours.faint, 0.5))
    cells = stack.boxes[1:] if stack.pitch >= 3 else []
    painter.drawLines([QLineF(cell.topLeft(), cell.topRight()) for cell in cells])
    for unit in column.quiet:
        painter.fillRect(stack.boxes[unit], QColor(theme.colours.faint))
    painter.setPen(QPen(QColor(theme.colours.muted), 1))
    painter.drawRect(stack.bounds)
    if column.current:
        paint_outline(painter, stack.boxes[column.current[0]].united(stack.boxes[column.current[-1]]))


def paint_close_up(painter: QPainter, column: UnitColumn, stack: UnitStack, unit: int, frame: QRectF) -> None:
    """A unit of a strip, drawn beside it at full size with its numbers."""
    lines = [f"unit {unit + 1}", *(reading_text(each, unit) for each in known(column, unit))]
    if column.names:
        lines[0] = column.names[unit][:24]
    side = 0 if column.tiles is None else theme.px(48)
    width = max(side, *map(painter.fontMetrics().horizontalAdvance, lines)) + 12
    box = QRectF(stack.x + stack.size, 0, width, side + len(lines) * theme.px(LINE_HEIGHT) + 12)
    box.moveTop(min(max(frame.top(), stack.y(unit) - box.height() / 2), frame.bottom() - box.height()))
    if box.right() > frame.right():
        box.moveRight(stack.x - stack.size)
    painter.setPen(QPen(QColor(theme.colours.violet), 1.2))
    painter.setBrush(QColor(theme.colours.card))
    painter.drawRoundedRect(box, 5, 5)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    if column.tiles is not None:
        painter.drawImage(
            QRectF(box.center().x() - side / 2, box.top() + 5, side, side), image_of(column.tiles[unit])
        )
    painter.setPen(theme.colours.ink)
    for index, text in enumerate(lines, 1):
        painter.drawText(QPointF(box.left() + 6, box.top() + side + 5 + index * theme.px(LINE_HEIGHT)), text)


def _paint_units(painter: QPainter, column: UnitColumn, stack: UnitStack, units: range) -> None:
    """Tiles where there is a plane to show, and otherwise discs."""
    colours = theme.colours
    radius = stack.size / 2 if column.tiles is None else 0
    if column.tiles is not None:
        side = column.tiles.shape[-1]
        sheet = image_of(column.tiles.reshape(-1, side))
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        for unit in units:
            painter.drawImage(stack.boxes[unit], sheet, QRectF(0, unit * side, side, side))
        painter.setPen(colours.ink)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.drawRects(stack.boxes)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    else:
        painter.setPen(colours.ink)
        for unit in units:
            painter.setBrush(_fill_of(column, unit))
            painter.drawEllipse(stack.boxes[unit])
    painter.setPen(colours.faint)
    painter.setBrush(faded(colours.border, 0.9))
    for unit in column.quiet:
        inset = stack.boxes[unit].adjusted(*(stack.size * share for share in (0.2, 0.2, -0.2, -0.2)))
        painter.drawRoundedRect(stack.boxes[unit], radius, radius)
        painter.drawLine(inset.bottomLeft(), inset.topRight())
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for unit in column.current:
        paint_outline(painter, stack.boxes[unit], max(2, radius))


def paint_outline(painter: QPainter, box: QRectF, radius: float = 2, dashed: bool = False) -> None:
    """Mark something as current or, dashed, as selected."""
    gap = 4 if dashed else 1
    painter.setPen(
        QPen(
            QColor(theme.colours.violet),
            1.6 if dashed else 3,
            Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine,
        )
    )
    painter.drawRoundedRect(box.adjusted(-gap, -gap, gap, gap), radius + gap, radius + gap)


def _paint_name(
    painter: QPainter, column: UnitColumn, stack: UnitStack, unit: int, room: int, on_left: bool
) -> None:
    box = stack.boxes[unit]
    metrics = painter.fontMetrics()
    value = f" = {reading_text(column.readings[0], unit)}" if on_left and column.readings else ""
    text = metrics.elidedText(column.names[unit], Qt.TextElideMode.ElideMiddle, room) + value
    x = box.left() - 5 - metrics.horizontalAdvance(text) if on_left else box.right() + 6
    painter.setPen(theme.colours.ink)
    y = box.center().y() + theme.px(4)
    if column.targets is not None and stack.pitch >= 2 * theme.px(LINE_HEIGHT):
        y -= theme.px(LINE_HEIGHT) / 2
        painter.drawText(QPointF(x, y + theme.px(LINE_HEIGHT)), f"t = {number(column.targets[unit], 2)}")
    painter.drawText(QPointF(x, y), text)


@lru_cache(maxsize=4096)
def _static_text(text: str, scale: float) -> tuple[QStaticText, float]:
    """Text that is laid out once, and its width: that costs more than drawing. `scale` keys the cache."""
    laid_out = QStaticText(text)
    laid_out.setTextFormat(Qt.TextFormat.PlainText)
    laid_out.prepare(QTransform(), theme.font("tiny"))
    return laid_out, laid_out.size().width()


def _paint_readings(
    painter: QPainter,
    column: UnitColumn,
    stack: UnitStack,
    units: range,
    room: float,
    right: float,
    named: bool = False,
    stacked: bool = False,
) -> None:
    """The numbers under each unit: the most important that fit, in the order z and a, then b and δ.

    Two share a line where `room` is wide enough, unless they are `stacked`. No line goes past `right`.
    """
    if column.fill and column.fill.decimals > 2:  # longer numbers
        room *= 0.8
    per_line = 2 if room >= theme.px(124) and not stacked else 1
    tight = room < theme.px(156) and not stacked
    height = theme.px(LINE_HEIGHT)
    ink, violet = QColor(theme.colours.ink), QColor(theme.colours.violet)
    backing = faded(theme.colours.card, 0.75)
    for unit in units:
        kept = sorted(
            known(column, unit)[-per_line * stack.lines :],
            key=lambda each: each.symbol in ("b", *_BACKWARD_SYMBOLS),
        )
        texts = [
            (reading_text(each, unit, tight), violet if each.symbol in _BACKWARD_SYMBOLS else ink)
            for each in kept
        ]
        if named:
            texts = [(" = ".join([column.names[unit], *(text for text, _ in texts)]), ink)]
        for line, start in enumerate(range(0, len(texts), per_line)):
            pieces = [
                (*_static_text(text, theme.scale), colour) for text, colour in texts[start : start + per_line]
            ]
            line_width = sum(width + 7 for _, width, _ in pieces) - 7
            x = round(min(stack.x - line_width / 2, right - line_width - 1))
            y = round(stack.boxes[unit].bottom()) + 1 + line * height
            painter.fillRect(x - 1, y + 1, round(line_width) + 2, height - 1, backing)
            for text, width, colour in pieces:
                painter.setPen(colour)
                painter.drawStaticText(x, y, text)
                x += round(width) + 7
