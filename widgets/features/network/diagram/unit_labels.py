"""The names and numbers around the units: as many as fit whole, in the longest wording that fits."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import product

from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QPainter, QStaticText

from simulator.base.wording import number
from widgets.controls.static_text import static_text
from widgets.controls.theme import faded, theme
from widgets.features.network.diagram.exercise_layout import ExerciseLayout
from widgets.features.network.diagram.layout import LEAST_NAMED_PITCH, LINE_HEIGHT, DiagramLayout, UnitStack
from widgets.features.network.diagram.scene import Scene, UnitColumn, UnitReading

_BACKWARD_SYMBOLS = ("δ", "Δb")  # drawn in violet
_GAP = 7  # between two readings on a line

Line = tuple[str, ...]  # readings that stand side by side
Wording = Iterable[list[Line]]  # each unit's lines; they may be worded only as they are asked for


@dataclass(frozen=True, slots=True)
class UnitLabel:
    """One line of text, and where it would like to be."""

    box: QRectF
    line: Line


def reading_text(reading: UnitReading, unit: int, joint: str = " = ") -> str:
    """One unit's number, such as "z = 0.25"."""
    value = _value(reading, unit)
    return f"{reading.symbol}{joint}{value}" if reading.symbol else value


def known(column: UnitColumn, unit: int) -> list[UnitReading]:
    """The readings that the cursor has revealed for a unit."""
    return [reading for reading in column.readings if unit < reading.known]


def unit_labels(scene: Scene, layout: DiagramLayout, index: int, units: range) -> list[UnitLabel]:
    """The labels of some of a column's units."""
    column, stack = scene.columns[index], layout.stacks[index]
    labels = []
    height = theme.px(LINE_HEIGHT)
    boxed = isinstance(layout, ExerciseLayout)
    has_room_beside = stack.pitch >= theme.px(LEAST_NAMED_PITCH) and not boxed
    if index == 0 and layout.names_beside and not boxed:
        return _input_names(column, stack, units, layout.name_room) if has_room_beside else []
    if stack.lines:
        wordings = (
            _input_wordings(column, units) if index == 0 else _wordings(column, units, stack.lines, boxed)
        )
        span = layout.reading_span(index)
        for unit, lines in zip(units, _first_that_fits(wordings, span[1] - span[0]), strict=False):
            top = stack.boxes[unit].bottom() + 1
            for line in lines:
                width = _width(line)
                left = layout.text_left(index, width, span)
                labels.append(UnitLabel(QRectF(left, top, width, height), line))
                top += height
    if index and has_room_beside and (column.names or not stack.lines):
        labels += _beside(column, stack, units, layout.room_beside(index))
    return labels


def paint_labels(painter: QPainter, labels: list[UnitLabel]) -> None:
    ink, violet = QColor(theme.colours.ink), QColor(theme.colours.violet)
    backing = faded(theme.colours.card, 0.85)
    height = theme.px(LINE_HEIGHT)
    for label in labels:
        box = label.box
        x = round(box.left())
        y = round(box.top() + (box.height() - height) / 2)
        painter.fillRect(box.toRect().adjusted(-1, 1, 1, 0), backing)
        for text in label.line:
            laid_out, width = _static_text(text)
            painter.setPen(violet if text.partition(" ")[0] in _BACKWARD_SYMBOLS else ink)
            painter.drawStaticText(x, y, laid_out)
            x += width + theme.px(_GAP)


def _value(reading: UnitReading, unit: int) -> str:
    value = reading.values[unit]
    return number(value, reading.decimals, reading.signed) if reading.decimals else f"{value:,.0f}"


def _first_that_fits(wordings: Iterator[Wording], room: float) -> list[list[Line]]:
    """Each unit's lines, in the first wording that has none wider than `room`; or nothing."""
    for wording in wordings:
        fitting = []
        for lines in wording:
            if any(_width(line) > room for line in lines):
                break
            fitting.append(lines)
        else:
            return fitting
    return []


def _wordings(column: UnitColumn, units: range, lines: int, boxed: bool) -> Iterator[Wording]:
    """Ever narrower lines for under each unit. The latest readings stay, ordered z and a, then b and δ."""
    in_boxes: tuple[str, ...] = ()
    if boxed:  # a bias has a box of its own, and a single line stays with δ
        in_boxes = ("b",) if lines > 1 else ("b", "Δb")
    readings = [[each for each in known(column, unit) if each.symbol not in in_boxes] for unit in units]
    for per_line in (1,) if boxed else (2, 1):
        for joint in (" = ", " "):
            yield map(partial(_unit_lines, lines=lines, per_line=per_line, joint=joint), units, readings)
    yield [[(value,)] if (value := _activity(column, unit)) else [] for unit in units]


def _unit_lines(unit: int, readings: list[UnitReading], lines: int, per_line: int, joint: str) -> list[Line]:
    kept = sorted(readings[-per_line * lines :], key=lambda each: each.symbol in ("b", *_BACKWARD_SYMBOLS))
    texts = [reading_text(each, unit, joint) for each in kept]
    return [tuple(texts[at : at + per_line]) for at in range(0, len(texts), per_line)]


def _activity(column: UnitColumn, unit: int) -> str:
    """A unit's output without its symbol, or nothing while it is unknown or could pass for its δ."""
    return _value(column.fill, unit) if column.fill and column.fill in known(column, unit)[-1:] else ""


def _input_wordings(column: UnitColumn, units: range) -> Iterator[Wording]:
    """A few inputs with short names have the name and the value under each: on one line, or else on two."""
    texts = [[text for text in (column.names[unit], _activity(column, unit)) if text] for unit in units]
    yield [[(" = ".join(each),)] for each in texts]
    yield [[(text,) for text in each] for each in texts]


def _input_names(column: UnitColumn, stack: UnitStack, units: range, room: float) -> list[UnitLabel]:
    """Each input's name and value, on its left. One whose name is too long goes by its number."""
    labels = []
    for unit in units:
        name = column.names[unit] if _width((column.names[unit],)) <= room + 1 else f"input {unit + 1}"
        value = _activity(column, unit)
        line = (f"{name} = {value}" if value else name,)
        if _width(line) > stack.boxes[unit].left() - 5 and value:
            line = (value,)
        labels.append(_level_with(stack, unit, stack.boxes[unit].left() - 5 - _width(line), line))
    return labels


def _beside(column: UnitColumn, stack: UnitStack, units: range, room: float) -> list[UnitLabel]:
    """On each unit's right: an output's name and target, and the latest reading if there is no room below."""
    labels = []
    wording = _first_that_fits(_wordings_beside(column, units, with_reading=not stack.lines), room)
    for unit, (line,) in zip(units, wording, strict=False):
        if line:
            label = _level_with(stack, unit, stack.boxes[unit].right() + 5, line)
            labels.append(label)
            if column.targets is not None and stack.pitch >= 2 * theme.px(LINE_HEIGHT):
                target = (f"t = {number(column.targets[unit], 2)}",)
                label.box.translate(0, -label.box.height() / 2)
                box = QRectF(label.box.left(), label.box.bottom(), _width(target), label.box.height())
                labels.append(UnitLabel(box, target))
    return labels


def _wordings_beside(column: UnitColumn, units: range, with_reading: bool) -> Iterator[Wording]:
    """Ever narrower lines for beside each unit. An output whose name is too long goes by its number."""
    blank = [""] * len(units)
    names, values = [blank], [blank]
    if column.names:
        names = [[column.names[unit] for unit in units], [f"no. {unit + 1}" for unit in units]]
    if with_reading:
        values = [
            [_latest(column, unit) for unit in units],
            [_activity(column, unit) for unit in units],
            blank,
        ]
    for name_texts, value_texts in product(names, values):
        yield [[tuple(filter(None, texts))] for texts in zip(name_texts, value_texts, strict=True)]


def _latest(column: UnitColumn, unit: int) -> str:
    """The last number that the pass has given a unit, or nothing."""
    readings = [each for each in known(column, unit) if each.symbol != "b"]
    return reading_text(readings[-1], unit, " ") if readings else ""


def _level_with(stack: UnitStack, unit: int, left: float, line: Line) -> UnitLabel:
    height = min(theme.px(LINE_HEIGHT), stack.pitch - 0.1)
    return UnitLabel(QRectF(left, stack.y(unit) - height / 2, _width(line), height), line)


def _width(line: Line) -> int:
    return _width_at(line, theme.scale)


@lru_cache(maxsize=4096)
def _width_at(line: Line, scale: float) -> int:
    """The theme's `scale` is here for the cache's key."""
    gap = theme.px(_GAP)
    return sum(_static_text(text)[1] + gap for text in line) - gap


def _static_text(text: str) -> tuple[QStaticText, int]:
    laid_out, width, _ = static_text(text, "tiny", False, theme.scale)
    return laid_out, round(width)
