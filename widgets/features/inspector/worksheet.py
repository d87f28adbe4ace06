"""The steps of a page, one under another. A term that comes from elsewhere can be clicked to go there."""

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from simulator.analysis.inspector.arithmetic import Term
from simulator.analysis.inspector.rounding import WrittenStep
from widgets.controls import plain_tip
from widgets.controls.theme import theme
from widgets.controls.typeset import outline
from widgets.controls.wheel import notches
from widgets.features.inspector.boxes import boxes_of, draw_formula, text_width, write
from widgets.features.inspector.page import BETWEEN, HEADING, InspectorPage

GAP = 6.0  # between boxes, where there is room


class Worksheet(QWidget):
    resized = Signal()
    turned = Signal(int)  # the user went to this step
    traced = Signal(object)  # the Subject that a clicked term comes from

    def __init__(self) -> None:
        super().__init__()
        self.page: InspectorPage | None = None
        self.hiding = False  # the current step's result
        self.terms: list[tuple[QRectF, Term]] = []  # as last painted
        self._lines: dict[int, QRectF] = {}
        self._notches = 0.0  # a trackpad turns by parts of one
        self.setMouseTracking(True)
        self.setAccessibleName("Arithmetic")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)

    def show_page(self, page: InspectorPage, hiding: bool) -> None:
        self.page, self.hiding = page, hiding
        result = "?" if hiding else page.line.result.text
        self.setAccessibleDescription(f"{page.line.step.sentence} {page.line.working} = {result}")
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.resized.emit()

    def paintEvent(self, event: QPaintEvent) -> None:
        if (page := self.page) is None:
            return
        several, pitch = len(page.lines) > 1, HEADING + page.body + BETWEEN
        needed = len(page.lines) * pitch - BETWEEN
        zoom = max(0.3, min(page.zoom, self.height() / needed))
        spare = self.height() / zoom - needed
        air = min(8.0, spare / (3 * len(page.lines)))  # between a heading and its tiles
        top, margin = air if several else (spare - air) / 2, 12 * several
        self.terms, self._lines = [], {}
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.scale(zoom, zoom)
            for at, line in page.lines.items():
                area = QRectF(margin, top, self.width() / zoom - margin, pitch - BETWEEN + air)
                self._lines[at] = painter.transform().mapRect(area)
                if several and at == page.current:
                    painter.fillRect(QRectF(0, top + 2, 3, area.height() - 2), QColor(theme.colours.violet))
                self._heading(painter, QRectF(margin, top, area.width(), HEADING - 4), line, several)
                self._equation(
                    painter, area.adjusted(0, HEADING + air, 0, 0), line, self.hiding and at == page.current
                )
                top += pitch + 2 * air

    def _heading(self, painter: QPainter, area: QRectF, line: WrittenStep, staged: bool) -> None:
        step = line.step
        if staged:
            write(
                painter, area, stage := step.stage.capitalize(), 12, theme.colours.ink, bold=True, left=True
            )
            area.adjust(text_width(stage, 12, True) + 8, 0, 0, 0)
        formula = outline(step.formula).width * 14
        words = max(0.0, min(text_width(step.sentence, 12), area.width() - formula - 16))
        draw_formula(painter, step.formula, 14, area.left(), area.center().y() + 4)
        sentence = QRectF(area.left() + formula + 14, area.top(), words, area.height())
        write(painter, sentence, step.sentence, 12, theme.colours.muted, left=True)

    def _equation(self, painter: QPainter, area: QRectF, line: WrittenStep, hidden: bool) -> None:
        boxes = boxes_of(line, hidden)
        needed = sum(box.width for box in boxes)
        gap, shrink = (
            min(GAP, max(0.0, (area.width() - needed) / len(boxes))),
            min(1.0, area.width() / needed),
        )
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
        return next((at for at, area in self._lines.items() if area.contains(event.position())), None)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        term, at, tip = self._term_at(event), self._line_at(event), ""
        if term:
            tip = f"{term.name}: {' × '.join(f'{each:.15g}' for each in term.factors)}"
            tip += "\nClick to see where it comes from." * bool(term.source)
        elif self.page and at in self.page.lines:
            tip = self.page.lines[at].step.sentence
        self.setToolTip(tip and plain_tip(tip))
        self.setCursor(
            Qt.CursorShape.PointingHandCursor if term and term.source else Qt.CursorShape.ArrowCursor
        )

    def mousePressEvent(self, event: QMouseEvent) -> None:
        term, at = self._term_at(event), self._line_at(event)
        if at is not None:
            self.turned.emit(at)
        if term and term.source:
            self.traced.emit(term.source)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._notches += notches(event)
        if self.page and (steps := int(round(self._notches, 6))):
            self._notches = 0.0
            self.turned.emit(self.page.current - steps)
