"""A page of captioned pictures, of which a click picks one."""

from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import QPointF, QRectF, QSize, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from widgets.controls.hover_tip import HoverTip
from widgets.controls.shading import Pixels
from widgets.controls.theme import theme
from widgets.features.pictures.painting import CAPTION_HEIGHT, fitted, paint_caption, paint_picture

# In pixels:
_LEAST_WIDTH = 72  # of a picture with its margins
_LEAST_HEIGHT = 78  # of a picture with its caption
_LETTER_WIDTH = 6.2  # enough for a caption's average letter


@dataclass(frozen=True, slots=True, eq=False)
class AnsweredPicture:
    """A row of the data, with its class and the network's."""

    row: int  # its place in the data set
    pixels: Pixels
    true: str
    said: str

    @property
    def caption(self) -> str:
        return pair_caption(self.true, self.said)


def pair_caption(true: str, said: str) -> str:
    return f"{true}, said {said}"


class PictureGallery(QWidget):
    """Paints as many pictures as have room for their captions."""

    picked = Signal(int)  # a row of the data set
    resized = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Pictures, with their classes and the network's answers")
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.pictures: Sequence[AnsweredPicture] = ()
        self._grid = (1, 1)
        self._followed: int | None = None
        self._size = QSize()  # `grid_for` reads it from another thread
        HoverTip(self, self.tip_at)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._size = self.size()
        self.resized.emit()

    def grid_for(self, classes: Sequence[str]) -> tuple[int, int]:
        """The lines and the columns that have room, with captions that name these classes."""
        longest = max(classes, key=len)
        width = max(_LEAST_WIDTH, _LETTER_WIDTH * len(pair_caption(longest, longest)))
        columns = int(self._size.width() / theme.scale // width)
        return max(1, self._size.height() // theme.px(_LEAST_HEIGHT)), max(1, columns)

    def show_pictures(
        self, pictures: Sequence[AnsweredPicture], grid: tuple[int, int], followed: int | None
    ) -> None:
        """The row that is `followed` gets a violet frame."""
        self.pictures = pictures
        self._grid = grid
        self._followed = followed
        self.update()

    def boxes(self) -> list[QRectF]:
        lines, columns = self._grid
        width, height = self.width() / columns, self.height() / lines
        room = QRectF(4, 3, width - 8, max(1.0, height - theme.px(CAPTION_HEIGHT) - 4))
        return [
            fitted(each.pixels.shape, room.translated(place % columns * width, place // columns * height))
            for place, each in enumerate(self.pictures)
        ]

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            for picture, box in zip(self.pictures, self.boxes(), strict=True):
                paint_picture(painter, box, picture.pixels, picture.row == self._followed)
                if box.bottom() + theme.px(CAPTION_HEIGHT) <= self.height():
                    width = self.width() / self._grid[1] - 2
                    paint_caption(painter, box, width, picture.caption, f"said {picture.said}")

    def _picture_at(self, position: QPointF) -> AnsweredPicture | None:
        boxes = zip(self.pictures, self.boxes(), strict=True)
        return next((picture for picture, box in boxes if box.contains(position)), None)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if picture := self._picture_at(event.position()):
            self.picked.emit(picture.row)

    def tip_at(self, position: QPointF) -> str:
        picture = self._picture_at(position)
        return f"Picture {picture.row + 1:,}: {picture.caption}" if picture else ""
