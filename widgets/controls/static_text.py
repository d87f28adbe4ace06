"""Text that is painted in frame after frame."""

from functools import lru_cache

from PySide6.QtCore import Qt
from PySide6.QtGui import QFontMetricsF, QStaticText, QTransform

from widgets.controls.theme import Size, theme


@lru_cache(maxsize=4096)
def static_text(text: str, size: Size, bold: bool, scale: float) -> tuple[QStaticText, float, float]:
    """Text that is laid out once, with its width and height: that costs more than drawing it.

    The theme's `scale` is here for the cache's key.
    """
    font = theme.font(size, bold)
    laid_out = QStaticText(text)
    laid_out.setTextFormat(Qt.TextFormat.PlainText)
    laid_out.prepare(QTransform(), font)
    return laid_out, laid_out.size().width(), QFontMetricsF(font).height()
