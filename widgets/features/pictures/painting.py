"""Painting small pictures with a line of text under each."""

from PySide6.QtCore import QRectF, QSizeF, Qt
from PySide6.QtGui import QPainter

from widgets.controls.shading import Pixels, image_of
from widgets.controls.theme import theme
from widgets.controls.wrapping import first_that_fits
from widgets.plots.plot import pen

CAPTION_HEIGHT = 18  # pixels


def fitted(shape: tuple[int, ...], room: QRectF) -> QRectF:
    """The largest box for a picture of (…, height, width), at the top and in the middle of some room."""
    size = QSizeF(shape[-1], shape[-2]).scaled(room.size(), Qt.AspectRatioMode.KeepAspectRatio)
    left = room.center().x() - size.width() / 2
    return QRectF(round(left), round(room.top()), int(size.width()), int(size.height()))


def paint_picture(painter: QPainter, box: QRectF, pixels: Pixels | None, selected: bool = False) -> None:
    """Paint (height, width) pixels in a frame, or the frame alone."""
    if pixels is not None:
        painter.drawImage(box, image_of(pixels))
    painter.setPen(pen(theme.colours.violet, 2) if selected else pen(theme.colours.border))
    painter.drawRect(box.adjusted(-1, -1, 0, 0))


def paint_caption(painter: QPainter, box: QRectF, width: float, *wordings: str) -> None:
    """Write under a box the first wording that fits a width."""
    line = QRectF(box.center().x() - width / 2, box.bottom(), width, theme.px(CAPTION_HEIGHT))
    painter.setFont(theme.font("tiny"))
    painter.setPen(theme.colours.muted)
    text = first_that_fits(painter.fontMetrics(), width, *wordings)
    painter.drawText(line, Qt.AlignmentFlag.AlignCenter, text)
