"""Text, formulas and patches at exact sizes, for the inspector's painters."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter

from widgets.controls.theme import theme
from widgets.controls.typeset import outline, typeset

_CENTRED = Qt.AlignmentFlag.AlignCenter
_WRAPPED = Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextWordWrap | Qt.TextFlag.TextDontClip


def font(pixels: int, bold: bool = False) -> QFont:
    """The theme's font at an exact size. It is the painter's scale that enlarges it, as for presenting."""
    sized = QFont(theme.font(bold=bold))
    sized.setPixelSize(pixels)
    sized.setHintingPreference(QFont.HintingPreference.PreferNoHinting)  # widths must hold at any scale
    return sized


def text_width(text: str, pixels: int, bold: bool = False) -> float:
    return QFontMetricsF(font(pixels, bold)).horizontalAdvance(text)


def draw_text(
    painter: QPainter,
    area: QRectF,
    text: str,
    pixels: int,
    colour: str,
    bold: bool = False,
    left: bool = False,
) -> None:
    """One line of text, centred or at the left."""
    painter.setFont(font(pixels, bold))
    painter.setPen(QColor(colour))
    painter.drawText(
        area, (Qt.AlignmentFlag.AlignVCenter if left else _CENTRED) | Qt.TextFlag.TextDontClip, text
    )


def draw_formula(
    painter: QPainter,
    latex: str,
    pixels: int,
    left: float,
    baseline: float,
    colour: str = "",
    inline: bool = True,
) -> None:
    """Paint LaTeX at the size that it has on the screen, and on whole pixels, so that it stays sharp."""
    place = painter.transform().map(QPointF(left, baseline))
    ratio = painter.device().devicePixelRatioF()
    formula = typeset(latex, max(1, int(pixels * painter.transform().m11() + 0.25)), colour, ratio, inline)
    painter.save()
    painter.resetTransform()
    painter.drawImage(round(place.x()), round(place.y()) - formula.ascent, formula.image)
    painter.restore()


def paint_background(painter: QPainter, area: QRectF, colour: str, radius: float = 8) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(colour))
    painter.drawRoundedRect(area, radius, radius)


def formula_width(latex: str, pixels: int, inline: bool = True) -> float:
    return outline(latex, inline).width * pixels


def wrapped_height(text: str, pixels: int, width: float) -> float:
    return QFontMetricsF(font(pixels)).boundingRect(QRectF(0, 0, width, 0), _WRAPPED, text).height()


def draw_wrapped(painter: QPainter, area: QRectF, text: str, pixels: int, colour: str) -> None:
    painter.setFont(font(pixels))
    painter.setPen(QColor(colour))
    painter.drawText(area, _WRAPPED, text)
