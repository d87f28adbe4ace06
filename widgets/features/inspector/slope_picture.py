"""An activation's curve, with a unit's point and the tangent there."""

import math

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from simulator.analysis.inspector.rounding import written
from simulator.analysis.inspector.tangent import Tangent
from simulator.base.wording import number
from widgets.controls.theme import theme
from widgets.features.inspector.lettering import draw_text, paint_background, text_width

CAPTION_SIZE = 10  # pixels
TANGENT_LENGTH = 44


def _caption(tangent: Tangent, secret: bool) -> str:
    return f"slope {'?' if secret else written(tangent.slope)} at {tangent.letter} = {number(tangent.z, 2)}"


def slope_picture_width(tangent: Tangent) -> float:
    return max(110.0, text_width(_caption(tangent, secret=False), CAPTION_SIZE) + 10)


def paint_slope(tangent: Tangent, fill: str, secret: bool, painter: QPainter, area: QRectF) -> None:
    """Paint the curve on a tile. `secret` leaves the slope's number out of its caption."""
    colours = theme.colours
    paint_background(painter, area, fill)
    caption = QRectF(area.left(), area.bottom() - 16, area.width(), 14)
    draw_text(painter, caption, _caption(tangent, secret), CAPTION_SIZE, colours.muted)
    if not all(map(math.isfinite, (tangent.z, tangent.a, tangent.slope))):
        return
    inputs, values = tangent.curve()
    plot = area.adjusted(8, 7, -8, -20)
    low, high = min(0.0, values.min()), max(0.0, values.max())
    across = plot.width() / (float(np.ptp(inputs)) or 1.0)
    up = plot.height() / (high - low or 1.0)

    def place(z: float, a: float) -> QPointF:
        return QPointF(plot.left() + (z - inputs[0]) * across, plot.bottom() - (a - low) * up)

    origin, point = place(0, 0), place(tangent.z, tangent.a)
    painter.save()
    painter.setClipRect(plot.adjusted(-6, -6, 6, 4))
    painter.setPen(QPen(QColor(colours.border), 1))
    painter.drawLine(QLineF(plot.left(), origin.y(), plot.right(), origin.y()))
    painter.drawLine(QLineF(origin.x(), plot.top(), origin.x(), plot.bottom()))
    painter.setPen(QPen(QColor(colours.blue), 1.6))
    painter.drawPolyline([place(z, a) for z, a in zip(inputs.tolist(), values.tolist(), strict=True)])
    angle = math.atan2(tangent.slope * up, across)
    half = QPointF(math.cos(angle), -math.sin(angle)) * (TANGENT_LENGTH / 2)
    painter.setPen(QPen(QColor(colours.violet), 1.6))
    painter.drawLine(point - half, point + half)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(colours.violet))
    painter.drawEllipse(point, 3.2, 3.2)
    painter.restore()
