"""The columns' headings: a title, a detail such as the activation, and a colour scale."""

from itertools import groupby

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QFontMetrics, QPainter

from simulator.base.wording import short_number
from widgets.controls.shading import Scale
from widgets.controls.theme import theme
from widgets.features.network.diagram.label_space import LabelSpace
from widgets.features.network.diagram.layout import DiagramLayout
from widgets.features.network.diagram.scene import Scene

HEADING_HEIGHT = 32
_LINE = 14
_LEAST_BAR = 14  # a scale with less room for its bar shows only its limits


def word_headings(scene: Scene, layout: DiagramLayout) -> tuple[list[str], str]:
    """The longest heading that each column has room for, and a note of the details that those leave out."""
    metrics = QFontMetrics(theme.font("tiny"))
    headings = []
    left_out = []
    for index, (column, stack) in enumerate(zip(scene.columns, layout.stacks, strict=True)):
        count = f" ({column.count})" if stack.strip else ""
        short = column.title.replace("Hidden ", "H").replace("Output", "Out").replace("Input", "In")
        titles = [column.title + count, short + count]
        detailed = [f"{title} · {column.detail}" for title in titles] if column.detail else []
        room = layout.text_room(index)
        heading = next((each for each in detailed + titles if metrics.horizontalAdvance(each) <= room), short)
        headings.append(heading)
        left_out.append((heading.removesuffix(count), "" if heading in detailed else column.detail))
    notes = []
    for detail, neighbours in groupby(left_out, key=lambda each: each[1]):
        first, *others = (title for title, _ in neighbours)
        if detail:
            notes.append(f"{first} to {others[-1]}: {detail}" if others else f"{first}: {detail}")
    return headings, "    ".join(notes)


def paint_headings(
    painter: QPainter, scene: Scene, layout: DiagramLayout, headings: list[str], width: int
) -> None:
    """Paint each heading and scale that is wholly within the `width` in view, and clear of its neighbour."""
    space = LabelSpace(QRectF(0, 0, width, theme.px(HEADING_HEIGHT)))
    metrics = painter.fontMetrics()
    line = theme.px(_LINE)

    def box_of(index: int, text_width: float, top: int) -> QRectF | None:
        box = QRectF(layout.text_left(index, text_width + 2), top, text_width + 2, line)
        return box if space.claim(box) else None

    def write(index: int, text: str, top: int) -> None:
        if box := box_of(index, metrics.horizontalAdvance(text), top):
            painter.drawText(box, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip, text)

    painter.setPen(theme.colours.muted)
    for index, (column, heading) in enumerate(zip(scene.columns, headings, strict=True)):
        write(index, heading, 0)
        if scale := column.scale:
            numbers = 2 * (max(metrics.horizontalAdvance(scale.label(end)) for end in (0, 1)) + 4)
            bar = min(theme.px(40), layout.text_room(index) - numbers - theme.px(8))
            if bar < theme.px(_LEAST_BAR):
                write(index, _limits(scale), line + 1)
            elif box := box_of(index, numbers + bar, line + 1):
                scale.paint_between_numbers(painter, QPointF(box.center()), bar)


def _limits(scale: Scale) -> str:
    high = short_number(scale.high)
    return f"±{high}" if scale.low == -scale.high else f"{short_number(scale.low)} to {high}"
