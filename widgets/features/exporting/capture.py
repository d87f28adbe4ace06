"""Pictures of a panel under its title, or of the whole window."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import pyqtgraph as pg
from PySide6.QtCore import QAbstractAnimation, QPoint, QRect, QSize, QSizeF, Qt
from PySide6.QtGui import QColor, QFontMetrics, QImage, QPainter, QRegion
from PySide6.QtWidgets import QGraphicsItem, QGraphicsView, QWidget

from widgets.controls.theme import theme
from widgets.features.exporting.figure_alone import header_words, paint_alone, without_prompts
from widgets.features.exporting.vector_drawing import VectorDrawing
from widgets.figure_style import PIXELS_PER_UNIT
from widgets.panel import Panel
from widgets.session.in_parts import InParts, all_at_once
from widgets.window.window import Window

if TYPE_CHECKING:
    from PIL.Image import Image

MARGIN = 10  # pixels around a panel
HEADING = 28  # pixels of height for its title


class WidgetCapture:
    """Paints a panel, or the whole window, into a vector drawing."""

    def __init__(self, window: Window, panel: str = "") -> None:
        """With no panel's name, the whole window. A panel must be in front."""
        self._window = window
        self._panel = window.panel(panel) if panel else None
        self._widget: QWidget = self._panel or window.centralWidget() or window
        self._heading = theme.px(HEADING)

    @property
    def size(self) -> QSize:
        margins = QSize(2 * MARGIN, 2 * MARGIN + self._heading) if self._panel else QSize(0, 0)
        return self._widget.size() + margins

    def drawing(self) -> VectorDrawing:
        """The shapes that it paints now, from which a sharp PNG, an SVG or a PDF can be made later."""
        return all_at_once(self.drawing_in_parts())

    def drawing_in_parts(self) -> InParts[VectorDrawing]:
        """`drawing`, a card at a time."""
        view_state = self._window.session.view_state
        title = (
            self._panel.kind.title_for(view_state.model) if self._panel and view_state else "Backprop Studio"
        )
        for animation in self._widget.findChildren(QAbstractAnimation):
            animation.stop()  # or the picture would depend on when it was taken
        drawing = VectorDrawing(title, self.size, self._widget.logicalDpiX(), [])
        with drawing.painter() as painter:
            painter.fillRect(QRect(QPoint(), self.size), QColor(theme.colours.card))
        if self._panel:
            with drawing.painter(without_prompts) as painter, _uncached(self._panel):
                self._paint_heading(painter, self._panel)
                paint_alone(self._panel, painter, QPoint(MARGIN, MARGIN + self._heading))
        else:
            yield from self._record_window(drawing)
        return drawing

    def _record_window(self, drawing: VectorDrawing) -> InParts[None]:
        """Record all that lies around the cards, and then each card."""
        page = self._widget
        cards = [card for card in self._window.workspace.cards.values() if card.isVisibleTo(page)]
        places = {card: QRect(card.mapTo(page, QPoint()), card.size()) for card in cards}
        around_cards = QRegion(page.rect())
        for place in places.values():
            around_cards -= QRegion(place)
        with drawing.painter() as painter:
            page.render(painter, QPoint(), around_cards, QWidget.RenderFlag.DrawChildren)
        for card, place in places.items():
            yield
            with drawing.painter() as painter, _uncached(card):
                painter.fillRect(place, theme.colours.page)  # behind its round corners
                card.render(painter, place.topLeft(), QRegion(), QWidget.RenderFlag.DrawChildren)

    def _paint_heading(self, painter: QPainter, panel: Panel) -> None:
        """The panel's title, the moment of the run, and what the controls of its card's header say."""
        view_state = self._window.session.view_state
        if view_state is None:
            return
        snapshot = view_state.snapshot
        title = panel.kind.title_for(view_state.model)
        details = [f"epoch {snapshot.epochs:,.2f}".removesuffix(".00"), *header_words(panel)]
        if snapshot.cursor:
            details.insert(1, snapshot.place.phase)
        parts = [
            (title, theme.font("title", bold=True), theme.colours.ink),
            (" · ".join(details), theme.font("small"), theme.colours.muted),
        ]
        widths = [QFontMetrics(font).horizontalAdvance(text) + MARGIN for text, font, _ in parts]
        shrink = min(1.0, (panel.width() + MARGIN) / sum(widths))  # in a narrow figure, nothing is cut
        painter.save()
        painter.translate(MARGIN, MARGIN)
        painter.scale(shrink, shrink)
        for (text, font, colour), width in zip(parts, widths, strict=True):
            painter.setFont(font)
            painter.setPen(colour)
            painter.drawText(QRect(0, 0, width, self._heading), Qt.AlignmentFlag.AlignVCenter, text)
            painter.translate(width, 0)
        painter.restore()


@contextmanager
def _uncached(widget: QWidget) -> Iterator[None]:
    """Make plots paint their points as shapes. They usually paint them from cached pixmaps."""
    views = [view for view in widget.findChildren(QGraphicsView) if view.isVisible()]
    modes = {item: item.cacheMode() for view in views for item in view.items()}
    scatters = [item for item in modes if isinstance(item, pg.ScatterPlotItem)]
    filled = [view.viewport() for view in views if view.viewport().autoFillBackground()]
    for viewport in filled:  # its white, under a dark plot, would show as a hairline in PDF viewers
        viewport.setAutoFillBackground(False)
    for item in modes:
        item.setCacheMode(QGraphicsItem.CacheMode.NoCache)
    for scatter in scatters:
        scatter.setExportMode(True, {"antialias": True})
    try:
        yield
    finally:
        for viewport in filled:
            viewport.setAutoFillBackground(True)
        for scatter in scatters:
            scatter.setExportMode(False)
        for item, mode in modes.items():
            item.setCacheMode(mode)


def as_png(drawing: VectorDrawing, page: QSizeF, sharpness: float) -> bytes:
    """A PNG with `sharpness` pixels to each of the page's. It records its size on paper."""
    file = io.BytesIO()
    dots_per_inch = sharpness * PIXELS_PER_UNIT["in"]
    to_pillow(drawing.image((page * sharpness).toSize())).save(
        file, "PNG", dpi=(dots_per_inch, dots_per_inch)
    )
    return file.getvalue()


def to_pillow(image: QImage) -> "Image":
    from PIL.Image import frombytes  # here, for a quick launch

    rgb = image.convertToFormat(QImage.Format.Format_RGB888)
    return frombytes("RGB", (rgb.width(), rgb.height()), rgb.constBits(), "raw", "RGB", rgb.bytesPerLine())
