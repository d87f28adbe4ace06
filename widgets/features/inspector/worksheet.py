"""The inspector's worked arithmetic: a line for each step of a calculation, with a heading and an equation.

Clicking a term that was itself calculated shows that calculation.
"""

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from simulator.analysis.inspector.arithmetic import Term
from simulator.analysis.inspector.rounding import WrittenStep
from widgets.controls import plain_tip
from widgets.controls.theme import theme
from widgets.controls.typeset import outline
from widgets.controls.wheel import notches
from widgets.features.inspector.boxes import boxes_of, draw_formula, draw_text, text_width
from widgets.features.inspector.page import HEADING_HEIGHT, LINE_GAP, InspectorPage

BOX_GAP = 6.0  # between boxes, where there is room
LEAST_ZOOM = 0.3  # a page that is still too tall at this scale is cut off
HEADING_FONT_SIZE = 12
FORMULA_FONT_SIZE = 14


class Worksheet(QWidget):
    """Paints an `InspectorPage`, scaled down if need be to fit."""

    resized = Signal()
    step_chosen = Signal(int)  # its position in the explanation
    source_clicked = Signal(object)  # the Subject that a clicked term comes from

    def __init__(self) -> None:
        super().__init__()
        self.page: InspectorPage | None = None
        self.hiding = False  # the current step's result shows as "?", while a quiz asks for it
        self.terms: list[tuple[QRectF, Term]] = []  # as last painted
        self._line_areas: dict[int, QRectF] = {}
        self._notches = 0.0  # of the wheel, since the last step; a trackpad sends fractions of a notch
        self.setMouseTracking(True)
        self.setAccessibleName("Arithmetic")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)

    def show_page(self, page: InspectorPage, hiding: bool) -> None:
        self.page = page
        self.hiding = hiding
        result = "?" if hiding else page.line.result.text
        self.setAccessibleDescription(f"{page.line.step.sentence} {page.line.working} = {result}")
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.resized.emit()

    def paintEvent(self, event: QPaintEvent) -> None:
        if (page := self.page) is None:
            return
        several = len(page.lines) > 1
        pitch = HEADING_HEIGHT + page.body_height + LINE_GAP
        needed = len(page.lines) * pitch - LINE_GAP
        zoom = max(LEAST_ZOOM, min(page.zoom, self.height() / needed))
        spare = self.height() / zoom - needed
        padding = min(8.0, spare / (3 * len(page.lines)))  # between a heading and its boxes
        top = padding if several else (spare - padding) / 2
        margin = 12 if several else 0  # for the bar that marks the current step
        self.terms = []
        self._line_areas = {}
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.scale(zoom, zoom)
            for position, line in page.lines.items():
                area = QRectF(margin, top, self.width() / zoom - margin, pitch - LINE_GAP + padding)
                self._line_areas[position] = painter.transform().mapRect(area)
                if several and position == page.current:
                    painter.fillRect(QRectF(0, top + 2, 3, area.height() - 2), QColor(theme.colours.violet))
                self._paint_heading(
                    painter, QRectF(margin, top, area.width(), HEADING_HEIGHT - 4), line, several
                )
                self._paint_equation(
                    painter,
                    area.adjusted(0, HEADING_HEIGHT + padding, 0, 0),
                    line,
                    self.hiding and position == page.current,
                )
                top += pitch + 2 * padding

    def _paint_heading(self, painter: QPainter, area: QRectF, line: WrittenStep, with_stage: bool) -> None:
        step = line.step
        if with_stage:
            stage = step.stage.capitalize()
            draw_text(painter, area, stage, HEADING_FONT_SIZE, theme.colours.ink, bold=True, left=True)
            area.adjust(text_width(stage, HEADING_FONT_SIZE, bold=True) + 8, 0, 0, 0)
        formula_width = outline(step.formula).width * FORMULA_FONT_SIZE
        sentence_width = max(
            0.0, min(text_width(step.sentence, HEADING_FONT_SIZE), area.width() - formula_width - 16)
        )
        draw_formula(painter, step.formula, FORMULA_FONT_SIZE, area.left(), area.center().y() + 4)
        sentence = QRectF(area.left() + formula_width + 14, area.top(), sentence_width, area.height())
        draw_text(painter, sentence, step.sentence, HEADING_FONT_SIZE, theme.colours.muted, left=True)

    def _paint_equation(self, painter: QPainter, area: QRectF, line: WrittenStep, hidden: bool) -> None:
        boxes = boxes_of(line, hidden)
        needed = sum(box.width for box in boxes)
        gap = min(BOX_GAP, max(0.0, (area.width() - needed) / len(boxes)))
        shrink = min(1.0, area.width() / needed)
        painter.save()
        painter.translate(area.left(), area.center().y())
        painter.scale(shrink, shrink)
        left = 0.0
        for box in boxes:
            room = QRectF(left, -area.height() / 2, box.width, area.height())
            box.paint(painter, room)
            if box.term:
                self.terms.append((painter.transform().mapRect(room), box.term))
            left += box.width + gap
        painter.restore()

    def _term_at(self, event: QMouseEvent) -> Term | None:
        return next((term for area, term in self.terms if area.contains(event.position())), None)

    def _line_at(self, event: QMouseEvent) -> int | None:
        return next(
            (position for position, area in self._line_areas.items() if area.contains(event.position())), None
        )

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        term, position = self._term_at(event), self._line_at(event)
        tip = ""
        if term:
            tip = f"{term.name}: {' × '.join(f'{each:.15g}' for each in term.factors)}"
            if term.source:
                tip += "\nClick to see where it comes from."
        elif self.page and position in self.page.lines:
            tip = self.page.lines[position].step.sentence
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
