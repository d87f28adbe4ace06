"""Pictures of a panel under its title, or of the whole window."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QObject, QPoint, QRect, QSize, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QRegion
from PySide6.QtWidgets import QAbstractButton, QGraphicsItem, QGraphicsView, QWidget

from simulator.storage.atomic import write_atomically
from widgets.controls.theme import theme
from widgets.features.exporting.vector_drawing import VectorDrawing
from widgets.panel import Panel
from widgets.window.window import Window

if TYPE_CHECKING:
    from PIL.Image import Image

MARGIN = 10  # pixels around a panel
HEADING = 28  # pixels of height for its title


def bring_into_view(window: Window, panel: str, large: bool) -> None:
    """Restore any maximized card, then bring a panel, if one is named, to the front. `large` maximizes it."""
    workspace = window.workspace
    if workspace.maximized:
        workspace.toggle_maximized(workspace.maximized)
    if panel:
        workspace.show_panel(panel)
        if large:
            workspace.toggle_maximized(workspace.card_of(panel))


class WidgetCapture:
    """Paints a panel, or the whole window, into an image or a vector drawing."""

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

    def as_shown(self) -> QImage:
        """An image at the size that it has on screen. It is quicker than `drawing`."""
        image = QImage(self.size, QImage.Format.Format_RGB32)
        with QPainter(image) as painter:
            self._paint(painter)
        return image

    def drawing(self) -> VectorDrawing:
        """The shapes that it paints now, from which a sharp PNG or an SVG can be made later."""
        view_state = self._window.session.view_state
        title = self._panel.title_for(view_state.model) if self._panel and view_state else "Backprop Studio"
        drawing = VectorDrawing(title, self.size, self._widget.logicalDpiX(), [])
        with drawing.painter() as painter, _uncached(self._widget):
            self._paint(painter)
        return drawing

    def _paint(self, painter: QPainter) -> None:
        painter.fillRect(QRect(QPoint(), self.size), QColor(theme.colours.card))
        if self._panel:
            with _without_tools(self._panel):
                self._paint_heading(painter, self._panel)
                _render(self._panel, painter, QPoint(MARGIN, MARGIN + self._heading))
        else:
            _render(self._widget, painter, QPoint())

    def _paint_heading(self, painter: QPainter, panel: Panel) -> None:
        """The panel's title, the epoch and, if there is room, the controls of its card's header."""
        line = QRect(MARGIN, MARGIN, panel.width(), self._heading)
        view_state = self._window.session.view_state
        if view_state:
            epoch = f"epoch {view_state.snapshot.epochs:,.2f}".removesuffix(".00")
            for text, font, colour in (
                (panel.title_for(view_state.model), theme.font("title", bold=True), theme.colours.ink),
                (epoch, theme.font("small"), theme.colours.muted),
            ):
                painter.setFont(font)
                painter.setPen(colour)
                painter.drawText(line, Qt.AlignmentFlag.AlignVCenter, text)
                line.setLeft(line.left() + painter.fontMetrics().horizontalAdvance(text) + MARGIN)
        corner = panel.corner_widget
        if corner.width() < line.width():  # it may say what is shown
            _render(
                corner,
                painter,
                QPoint(line.right() - corner.width(), line.center().y() - corner.height() // 2),
            )


def _render(widget: QWidget, painter: QPainter, at: QPoint) -> None:
    widget.render(painter, at, QRegion(), QWidget.RenderFlag.DrawChildren)


class _PaintBlocker(QObject):
    """An event filter that keeps widgets from painting."""

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        return event.type() == QEvent.Type.Paint


@contextmanager
def _without_tools(panel: Panel) -> Iterator[None]:
    """Leave unpainted the controls that mean nothing on a slide. Hiding them would move their neighbours."""
    widgets = (panel, panel.corner_widget)
    buttons = [button for widget in widgets for button in widget.findChildren(QAbstractButton)]
    tools: list[QWidget] = [
        each for each in buttons if each.property("role") == "quiet" and not each.isChecked()
    ]
    for widget in panel.left_out_of_pictures():
        tools += [widget, *widget.findChildren(QWidget)]
    blocker = _PaintBlocker()
    for tool in tools:
        tool.installEventFilter(blocker)
    try:
        yield
    finally:
        for tool in tools:
            tool.removeEventFilter(blocker)


@contextmanager
def _uncached(widget: QWidget) -> Iterator[None]:
    """Make plots paint their points as shapes. They usually paint them from cached pixmaps."""
    views = [view for view in widget.findChildren(QGraphicsView) if view.isVisible()]
    modes = {item: item.cacheMode() for view in views for item in view.items()}
    scatters = [item for item in modes if isinstance(item, pg.ScatterPlotItem)]
    for item in modes:
        item.setCacheMode(QGraphicsItem.CacheMode.NoCache)
    for scatter in scatters:
        scatter.setExportMode(True, {"antialias": True})
    try:
        yield
    finally:
        for scatter in scatters:
            scatter.setExportMode(False)
        for item, mode in modes.items():
            item.setCacheMode(mode)


def write_picture(drawing: VectorDrawing, path: Path) -> None:
    """Write an SVG or a PNG, by the path's suffix. Any thread may call it."""
    write_atomically(path, drawing.svg() if path.suffix.lower() == ".svg" else as_png(drawing))


def as_png(drawing: VectorDrawing) -> bytes:
    file = io.BytesIO()
    to_pillow(drawing.image()).save(file, "PNG")
    return file.getvalue()


def to_pillow(image: QImage) -> "Image":
    from PIL.Image import frombytes  # here, for a quick launch

    rgb = image.convertToFormat(QImage.Format.Format_RGB888)
    return frombytes("RGB", (rgb.width(), rgb.height()), rgb.constBits(), "raw", "RGB", rgb.bytesPerLine())
