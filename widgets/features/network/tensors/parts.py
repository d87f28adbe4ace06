"""The plain parts of a tensor diagram: text, links, outlines, legends and buttons."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPainterPath, QPen

from simulator.analysis.exercise import Edit
from simulator.layers.wiring import UnitGroup
from widgets.controls.shading import Scale
from widgets.controls.static_text import static_text
from widgets.controls.theme import Size, theme

CENTRE = Qt.AlignmentFlag.AlignHCenter
LEFT = Qt.AlignmentFlag.AlignLeft
RIGHT = Qt.AlignmentFlag.AlignRight
_SHARE_BEFORE = {LEFT: 0.0, CENTRE: 0.5, RIGHT: 1.0}  # of the room that is left over
LINE = 16  # the height of a line of small text


@dataclass(frozen=True, slots=True)
class Pick:
    """What a click selects: a parameter, or one cell of a layer's stop."""

    parameter: int | None = None
    unit: tuple[int, int] | None = None  # (layer, cell)
    stop: int = -1

    @classmethod
    def of_cell(cls, group: UnitGroup, cell: int) -> Self:
        return cls(unit=(group.layer, cell), stop=-1 if group.is_last else group.stop)


class DiagramPart:
    """Something that has its place in the diagram. Its colours are names of `theme.colours`."""

    def paint(self, painter: QPainter) -> None:
        """Paint it, over the parts before it."""

    def pick_at(self, point: QPointF) -> Pick | None:
        return None

    def box_of(self, pick: Pick) -> QRectF | None:
        """Where it shows a cell or a parameter, if it does."""
        return None

    def tip_at(self, point: QPointF) -> str:
        """A tip for what cannot be picked."""
        return ""

    def buttons(self) -> list["ButtonPlace"]:
        return []


def colour_named(name: str) -> QColor:
    return QColor(getattr(theme.colours, name))


def text_width(text: str, size: Size = "small", bold: bool = False) -> float:
    return _text_width(text, size, bold, theme.scale)


@lru_cache(maxsize=4096)
def _text_width(text: str, size: Size, bold: bool, scale: float) -> float:
    """Every frame measures the same labels. The theme's `scale` is here for the cache's key."""
    return QFontMetricsF(theme.font(size, bold)).horizontalAdvance(text)


@dataclass(frozen=True)
class Text(DiagramPart):
    """One line. Of several wordings, it shows the first that fits its box whole, and otherwise nothing."""

    box: QRectF
    wordings: str | Sequence[str]
    colour: str = "muted"
    size: Size = "small"
    bold: bool = False
    align: Qt.AlignmentFlag = CENTRE

    @property
    def _all(self) -> Sequence[str]:
        return [self.wordings] if isinstance(self.wordings, str) else self.wordings

    @property
    def shown(self) -> str:
        room = self.box.width()
        fitting = (each for each in self._all if text_width(each, self.size, self.bold) <= room)
        return next(fitting, "")

    def paint(self, painter: QPainter) -> None:
        if text := self.shown:
            painter.setFont(theme.font(self.size, self.bold))
            painter.setPen(colour_named(self.colour))
            laid_out, width, height = static_text(text, self.size, self.bold, theme.scale)
            spare = (self.box.width() - width) * _SHARE_BEFORE[self.align]
            painter.drawStaticText(
                QPointF(self.box.left() + spare, self.box.center().y() - height / 2), laid_out
            )

    def tip_at(self, point: QPointF) -> str:
        longest = next(iter(self._all), "")
        return longest if self.box.contains(point) and self.shown != longest else ""


@dataclass(frozen=True)
class Links(DiagramPart):
    """Curves that leave their starts and reach their ends level."""

    ends: Sequence[tuple[QPointF, QPointF]]
    colour: str = "line"
    width: float = 1.0

    def paint(self, painter: QPainter) -> None:
        painter.setPen(QPen(colour_named(self.colour), self.width))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for start, end in self.ends:
            middle = (start.x() + end.x()) / 2
            path = QPainterPath(start)
            path.cubicTo(QPointF(middle, start.y()), QPointF(middle, end.y()), end)
            painter.drawPath(path)


@dataclass(frozen=True)
class Outline(DiagramPart):
    """A frame round what is current or selected."""

    box: QRectF
    width: float = 2.0
    dashed: bool = False
    colour: str = "violet"

    def paint(self, painter: QPainter) -> None:
        style = Qt.PenStyle.DashLine if self.dashed else Qt.PenStyle.SolidLine
        painter.setPen(QPen(colour_named(self.colour), self.width, style))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        margin = self.width / 2
        painter.drawRoundedRect(self.box.adjusted(-margin, -margin, margin, margin), 2, 2)


@dataclass(frozen=True)
class ScaleLegend(DiagramPart):
    """A colour scale between its two numbers, after a title. With less room it shows only the numbers."""

    box: QRectF
    title: str
    scale: Scale
    align: Qt.AlignmentFlag = CENTRE
    has_bar: bool = True

    def paint(self, painter: QPainter) -> None:
        low, high = self.scale.label(0), self.scale.label(1)
        before, gap = f"{self.title}  {low}".strip(), theme.px(4)
        widths = text_width(before, "tiny"), text_width(high, "tiny")
        bar = min(theme.px(44), self.box.width() - sum(widths) - 2 * gap)
        if bar < theme.px(12) or not self.has_bar:
            limits = (
                f"±{high.removeprefix('+')}" if self.scale.low == -self.scale.high else f"{low} to {high}"
            )
            Text(
                self.box,
                (f"{self.title} {limits}", limits, limits.replace(" to ", "–")),
                size="tiny",
                align=self.align,
            ).paint(painter)
            return
        spare = self.box.width() - sum(widths) - 2 * gap - bar
        box = self.box.adjusted(spare * _SHARE_BEFORE[self.align], 0, 0, 0)
        Text(box, before, size="tiny", align=LEFT).paint(painter)
        self.scale.paint(painter, QRectF(box.left() + widths[0] + gap, box.center().y() - 3, bar, 6))
        Text(box.adjusted(widths[0] + bar + 2 * gap, 0, 1, 0), high, size="tiny", align=LEFT).paint(painter)


@dataclass(frozen=True)
class ButtonPlace(DiagramPart):
    """Where a small button stands, and what it does: it edits the run, or else calls `action`."""

    box: QRectF
    text: str
    label: str  # for its tip, and for Undo
    edit: Edit | None = None
    action: Callable[[], object] | None = None

    def buttons(self) -> list["ButtonPlace"]:
        return [self]
