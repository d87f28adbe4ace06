"""Pictures of what is on screen, and the clipboard."""

import io
from collections.abc import Callable

from PySide6.QtCore import QEvent, QMimeData, QSize, QSizeF
from PySide6.QtGui import QCursor, QGuiApplication, QImage
from PySide6.QtWidgets import QApplication, QWidget

from widgets.features.exporting.capture import WidgetCapture, as_png
from widgets.features.exporting.vector_drawing import VectorDrawing
from widgets.figure_style import SCREEN_SHARPNESS
from widgets.figures import Picture
from widgets.session.in_parts import InParts, start_in_parts
from widgets.session.jobs import Job
from widgets.window.window import Window


def panel_pointed_at(window: Window) -> str:
    """The name of the panel under the pointer, or else the one with the focus, or else the centre's."""
    cards = [card for card in window.workspace.cards.values() if card.isVisible()]
    widgets = filter(None, (QApplication.widgetAt(QCursor.pos()), QApplication.focusWidget()))
    found = [card for widget in widgets for card in cards if card.isAncestorOf(widget)]
    found += sorted(cards, key=lambda card: card.area != "centre")
    return next((card.front.name for card in found if card.front), "")


def picture_on_screen(window: Window, panel: str, done: Callable[[Picture], object]) -> Job:
    """Start a picture of a panel that is in front or, with no name, of the window, just as it is now."""
    for widget in window.workspace.findChildren(QWidget):
        if widget.isVisible():  # so that it takes back any hover marks
            QApplication.sendEvent(widget, QEvent(QEvent.Type.Leave))
    capture = WidgetCapture(window, panel)
    page = QSizeF(capture.size)

    def record() -> InParts[tuple[VectorDrawing, bytes]]:
        drawing = yield from capture.drawing_in_parts()
        yield
        return drawing, (yield from drawing.svg_in_parts(page))

    def finish(recorded: tuple[VectorDrawing, bytes]) -> Picture:
        drawing, svg = recorded
        size = (drawing.size.width(), drawing.size.height())
        return Picture(drawing.title, size, as_png(drawing, page, SCREEN_SHARPNESS), svg, drawing.pdf(page))

    return start_in_parts(window.session.jobs, record(), finish, done)


def copy(window: Window, picture: Picture, kind: str = "png") -> None:
    """Put a picture on the clipboard. With a `kind` of "svg" or "pdf", that is there too."""

    def put(image: QImage) -> None:
        data = QMimeData()
        data.setImageData(image)
        if kind == "svg":
            data.setData("image/svg+xml", picture.svg)
        elif kind == "pdf":
            data.setData("application/pdf", picture.pdf)
        QGuiApplication.clipboard().setMimeData(data)
        window.session.notify(f"Copied a picture of “{picture.title}”.")

    window.session.jobs.start(lambda job: image_of_png(picture.png), put)


def image_of_png(png: bytes, room: QSize | None = None) -> QImage:
    """A PNG, shrunk to fit any `room`. Unlike Qt, Pillow lets the GUI thread run meanwhile."""
    from PIL import Image  # here, for a quick launch

    with Image.open(io.BytesIO(png)) as image:
        if room:
            image.thumbnail((room.width(), room.height()))
        return QImage(image.tobytes(), *image.size, 3 * image.width, QImage.Format.Format_RGB888).copy()
