"""A few captioned pictures, one above another or side by side."""

from collections.abc import Sequence

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from widgets.controls.shading import Pixels
from widgets.controls.theme import theme
from widgets.features.pictures.painting import CAPTION_HEIGHT, fitted, paint_caption, paint_picture


class PictureStack(QWidget):
    """Paints pictures of one shape, each as large as its share of the room allows."""

    clicked = Signal()

    def __init__(self, name: str, direction: Qt.Orientation) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self._direction = direction
        self._shape: tuple[int, ...] = (1, 1)
        self.pictures: dict[str, Pixels | None] = {}  # by caption; None for an empty frame
        self.selected = False

    def show_pictures(
        self, shape: tuple[int, ...], pictures: dict[str, Pixels | None], selected: bool = False
    ) -> None:
        """With `selected`, the first has a violet frame."""
        self._shape = shape
        self.pictures = pictures
        self.selected = selected
        self.update()

    def _rooms(self) -> Sequence[QRectF]:
        count = len(self.pictures)
        if self._direction == Qt.Orientation.Vertical:
            height = self.height() / max(1, count)
            return [QRectF(0, place * height, self.width(), height) for place in range(count)]
        width = self.width() / max(1, count)
        return [QRectF(place * width, 0, width, self.height()) for place in range(count)]

    def boxes(self) -> list[QRectF]:
        below = theme.px(CAPTION_HEIGHT)
        return [fitted(self._shape, room.adjusted(3, 2, -3, -below)) for room in self._rooms()]

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            places = zip(self.pictures.items(), self.boxes(), self._rooms(), strict=True)
            for index, ((caption, pixels), box, room) in enumerate(places):
                if room.height() > theme.px(CAPTION_HEIGHT) + 8:
                    paint_picture(painter, box, pixels, self.selected and index == 0)
                    paint_caption(painter, box, room.width(), caption)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.clicked.emit()
