"""The inspector's worked arithmetic: a line for each step of a calculation, with a heading and an equation.

Clicking a term that was itself calculated shows that calculation.
"""

from functools import partial

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from simulator.analysis.inspector.arithmetic import NumberGrid, Term
from widgets.controls import plain_tip
from widgets.controls.theme import theme
from widgets.controls.wheel import notches
from widgets.features.inspector.page import COLUMN_GAP, LINE_GAP, MARGIN, InspectorPage
from widgets.features.inspector.strips import (
    PaintedTerms,
    Strip,
    nudge_strip,
    on_violet,
    reason_strip,
    stacked,
    step_strip,
)

SHRINKING = 0.96  # a page that is too tall is scaled by this until it fits
LEAST_ZOOM = 0.3  # a page that is still too tall at this scale is cut off


class Worksheet(QWidget):
    """Paints an `InspectorPage`, with fewer steps if it is too tall. One step alone is scaled down to fit."""

    resized = Signal()
    step_chosen = Signal(int)  # its position in the explanation
    source_clicked = Signal(object)  # the Subject that a clicked term comes from

    def __init__(self) -> None:
        super().__init__()
        self.page: InspectorPage | None = None
        self.hiding = False  # the current step's result shows as "?", while a quiz asks for it
        self.terms: PaintedTerms = []  # as last painted
        self._line_areas: dict[int, QRectF] = {}
        self._notches = 0.0  # of the wheel, since the last step; a trackpad sends fractions of a notch
        self.setMouseTracking(True)
        self.setAccessibleName("Arithmetic")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)

    def show_page(self, page: InspectorPage, hiding: bool) -> None:
        self.page = page
        self.hiding = hiding
        result = "?" if hiding else page.line.result.text
        told = f"{page.line.step.sentence} {page.line.working} = {result}"
        if page.nudge:
            told += f" {page.nudge.sentence}"
        elif page.with_reason and page.line.step.why:
            told += f" {page.line.step.why.text}"
        self.setAccessibleDescription(told)
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.resized.emit()

    def paintEvent(self, event: QPaintEvent) -> None:
        if (page := self.page) is None:
            return
        self.terms = []
        self._line_areas = {}
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            gap = COLUMN_GAP * page.zoom
            width = (self.width() + gap) / len(page.columns) - gap
            for column, anchor in enumerate(page.columns):
                left = column * (width + gap)
                painter.resetTransform()
                if column:
                    painter.fillRect(QRectF(left - gap / 2, 0, 1, self.height()), QColor(theme.colours.line))
                painter.translate(left, 0)
                self._paint_column(painter, page, anchor, width)

    def _paint_column(self, painter: QPainter, page: InspectorPage, anchor: int, width: float) -> None:
        """Paint the step at `anchor`, and as many of its neighbours as there is room for."""
        several = len(page.lines) > 1 and not page.detail_alone
        margin = MARGIN if several else 0
        zoom = page.zoom
        while True:
            strips = self._strips(page, page.columns[anchor], width / zoom - margin, several)
            spare = (
                self.height() / zoom + LINE_GAP - sum(strip.height + LINE_GAP for strip in strips.values())
            )
            while spare < -1 and len(strips) > 1:
                furthest = max(strips, key=lambda position: (abs(position - anchor), position))
                spare += strips.pop(furthest).height + LINE_GAP
            if spare >= -1 or zoom < LEAST_ZOOM:
                break
            zoom *= SHRINKING
        padding = max(0.0, min(12.0, spare / (len(strips) + 1)))
        top = padding
        painter.scale(zoom, zoom)
        for position, strip in strips.items():
            area = QRectF(margin, top, width / zoom - margin, strip.height)
            self._line_areas[position] = painter.transform().mapRect(area)
            if several and position == page.current:
                painter.fillRect(QRectF(0, top + 2, 3, area.height() - 2), QColor(theme.colours.violet))
            self.terms += strip.paint(painter, area)
            top += strip.height + LINE_GAP + padding

    def _strips(
        self, page: InspectorPage, positions: list[int], width: float, with_stage: bool
    ) -> dict[int, Strip]:
        """What to paint for the steps of one column. The current one has its reason or its nudge."""
        details = []
        if page.nudge:
            details.append(on_violet(partial(nudge_strip, page.nudge), width))
        elif page.with_reason and page.line.step.why:
            details.append(on_violet(partial(reason_strip, page.line.step.why), width))
        if details and page.detail_alone:
            return {page.current: details[0]}
        strips = {}
        for position in positions:
            line = page.lines[position]
            hidden = self.hiding and position == page.current
            curve = position == page.current or not line.step.factors  # so that it is not repeated
            strips[position] = step_strip(
                line,
                width,
                theme.colours.well,
                roomy=page.roomy,
                hidden=hidden,
                with_stage=with_stage,
                with_curve=curve,
                picture_room=min(page.picture_room, self.height() / page.zoom),
            )
        if details:
            strips[page.current] = stacked([strips[page.current], *details], gap=6)
        return strips

    def _term_at(self, event: QMouseEvent) -> Term | None:
        point = event.position()
        area, found = next(
            ((area, each) for area, each in self.terms if area.contains(point)), (QRectF(), None)
        )
        if not isinstance(found, NumberGrid):
            return found
        rows, columns = found.numbers.shape
        row = int((point.y() - area.top()) / area.height() * rows)
        column = int((point.x() - area.left()) / area.width() * columns)
        return found.term(min(row, rows - 1), min(column, columns - 1))

    def _line_at(self, event: QMouseEvent) -> int | None:
        return next(
            (position for position, area in self._line_areas.items() if area.contains(event.position())), None
        )

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        term = self._term_at(event)
        tip = ""
        if term:
            tip = f"{term.name}: {' × '.join(f'{each:.15g}' for each in term.factors)}"
            if term.source:
                tip += "\nClick to see where it comes from."
        self.setToolTip(plain_tip(tip) if tip else "")
        self.setCursor(
            Qt.CursorShape.PointingHandCursor if term and term.source else Qt.CursorShape.ArrowCursor
        )

    def mousePressEvent(self, event: QMouseEvent) -> None:
        term, position = self._term_at(event), self._line_at(event)
        if position is not None:
            self.step_chosen.emit(position)
        if term and term.source:
            self.source_clicked.emit(term.source)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._notches += notches(event)
        steps = int(round(self._notches, 6))  # rounded, so that ten tenths make a whole notch
        if self.page and steps:
            self._notches = 0.0
            self.step_chosen.emit(self.page.current - steps)
