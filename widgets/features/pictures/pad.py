"""A square to draw on with the mouse."""

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QSizePolicy, QWidget

from widgets.controls.theme import theme
from widgets.features.pictures.painting import fitted

Drawing = tuple[tuple[tuple[float, float], ...], ...]  # strokes of (x, y), from 0 to 1 across the square
_PEN_SHARE = 0.07  # of the square's side


class DrawingPad(QWidget):
    """Collects strokes. The right button clears them."""

    drawn = Signal(object)  # the Drawing, after each change

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Drawing pad")
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.strokes: Drawing = ()
        self._pen_is_down = False

    @property
    def square(self) -> QRectF:
        return fitted((1, 1), QRectF(self.rect()).adjusted(1, 1, -1, -1))

    def show_strokes(self, strokes: Drawing) -> None:
        self.strokes = strokes
        self.update()

    def clear(self) -> None:
        self._pen_is_down = False
        self._change(())

    def _change(self, strokes: Drawing) -> None:
        self.show_strokes(strokes)
        self.drawn.emit(strokes)

    def _point_at(self, position: QPointF) -> tuple[float, float]:
        """A pen that leaves the square runs along its edge."""
        shares = (position - self.square.topLeft()) / max(1.0, self.square.width())
        return min(max(shares.x(), 0.0), 1.0), min(max(shares.y(), 0.0), 1.0)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.RightButton:
            self.clear()
        elif event.button() == Qt.MouseButton.LeftButton and self.square.contains(event.position()):
            self._pen_is_down = True
            self._change((*self.strokes, (self._point_at(event.position()),)))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._pen_is_down:
            *earlier, stroke = self.strokes
            self._change((*earlier, (*stroke, self._point_at(event.position()))))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._pen_is_down = False

    def paintEvent(self, event: QPaintEvent) -> None:
        square = self.square
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(theme.colours.border)
            painter.drawRoundedRect(square.adjusted(-0.5, -0.5, 0.5, 0.5), 6, 6)
            if not self.strokes:
                painter.setFont(theme.font("small"))
                painter.setPen(theme.colours.muted)
                painter.drawText(square, Qt.AlignmentFlag.AlignCenter, "Draw here")
            painter.setClipRect(square)
            ink = QPen(QColor(theme.colours.ink), _PEN_SHARE * square.width())
            ink.setCapStyle(Qt.PenCapStyle.RoundCap)
            ink.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
            painter.setPen(ink)
            for stroke in self.strokes:
                points = [square.topLeft() + QPointF(*point) * square.width() for point in stroke]
                painter.drawPoint(points[0])
                painter.drawPolyline(points)
