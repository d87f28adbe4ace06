"""How large the type is: by the user's zoom, for presenting, and in a maximized card."""

from PySide6.QtCore import QObject, QSize

from widgets.controls.preferences import preferences
from widgets.controls.theme import PRESENTATION_SCALE, theme
from widgets.window.window import Window

ZOOMS = (0.8, 0.9, 1.0, 1.1, 1.25, 1.5, 1.75, 2.0, 2.5, 3.0)
MAXIMIZED_GROWTH = 1.3
# Rooms in pixels of unscaled type: what a presentation is laid out in, and what one card and the bars need.
PRESENTATION_ROOM = QSize(940, 500)
LEAST_ROOM = QSize(640, 380)


def type_scale(window: QSize, zoom: float, presenting: bool, maximized: bool) -> float:
    """The scale of the type in a window of this size. It stops growing where one card would lack room."""

    def filling(room: QSize) -> float:
        """In tenths, so that dragging the window's edge restyles it only now and then."""
        return min(10 * window.width() // room.width(), 10 * window.height() // room.height()) / 10

    usual = max(PRESENTATION_SCALE, filling(PRESENTATION_ROOM)) if presenting else 1.0
    wanted = usual * zoom * (MAXIMIZED_GROWTH if maximized else 1)
    return round(min(wanted, max(usual, filling(LEAST_ROOM))), 2)


class TypeSize(QObject):
    """Keeps the theme's scale in step with the window's size, the zoom and any maximized card."""

    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._window = window
        remembered = str(preferences().value("layout/zoom"))
        self._zoom = next((zoom for zoom in ZOOMS if str(zoom) == remembered), 1.0)
        self._enlarged = False
        window.resized.connect(self._apply)
        window.workspace.rearranged.connect(self._follow_maximizing)

    def toggle_presenting(self) -> None:
        presenting = not theme.presenting
        theme.choose(presenting=presenting, scale=self._scale(self._zoom, presenting))

    def zoom(self, direction: int) -> None:
        """Go to the next zoom, up (+1) or down (−1), at which the type is of another size."""
        for zoom in ZOOMS[ZOOMS.index(self._zoom) :: direction]:
            if self._scale(zoom, theme.presenting) != theme.scale:
                self._set_zoom(zoom)
                return
        if direction > 0:
            self._window.session.notify("This is the largest type that the window has room for.")

    def reset_zoom(self) -> None:
        self._set_zoom(1.0)

    def _set_zoom(self, zoom: float) -> None:
        self._zoom = zoom
        preferences().setValue("layout/zoom", str(zoom))
        self._apply()

    def _follow_maximizing(self) -> None:
        if self._enlarged != self._window.workspace.enlarged:
            self._enlarged = self._window.workspace.enlarged
            self._apply()

    def _scale(self, zoom: float, presenting: bool) -> float:
        return type_scale(self._window.size(), zoom, presenting, self._enlarged)

    def _apply(self) -> None:
        theme.choose(scale=self._scale(self._zoom, theme.presenting))
