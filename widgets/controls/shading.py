"""Numbers as colours, and the legends that say which is which."""

from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QImage, QLinearGradient, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from simulator.base.arrays import Floats, Integers
from simulator.base.wording import short_number
from widgets.controls.theme import theme

Pixels = NDArray[np.uint32]  # 0xAARRGGBB


@cache
def ramp(*colours: str, strength: float = 1.0, towards: str = "#ffffff") -> Pixels:
    """255 pixels through some colours, washed out towards another."""
    stops = np.array([QColor(colour).getRgb() for colour in colours], dtype=np.float64)
    stops += (1 - strength) * (np.array(QColor(towards).getRgb()) - stops)
    places = np.linspace(0, len(colours) - 1, 255)
    red, green, blue, alpha = (
        np.interp(places, range(len(colours)), each).round().astype(np.uint32) for each in stops.T
    )
    pixels: Pixels = alpha << 24 | red << 16 | green << 8 | blue
    return pixels


@dataclass(frozen=True)
class Scale:
    """A colour scale from `low` to `high`, through `colours`. Safe to use off the GUI thread."""

    low: float
    high: float
    colours: tuple[str, ...]
    strength: float = 1.0  # below 1, the colours fade towards the card's

    @classmethod
    def diverging(cls, low: float, high: float, strength: float = 1.0) -> Self:
        """From orange, through the neutral colour, to blue."""
        return cls(low, high, (theme.colours.orange, theme.colours.well, theme.colours.blue), strength)

    @classmethod
    def signed(cls, reach: float, strength: float = 1.0) -> Self:
        """A diverging scale from −`reach` to `reach`."""
        return cls.diverging(-reach, reach, strength)

    @classmethod
    def rising(cls, low: float, high: float, colour: str = "", strength: float = 1.0) -> Self:
        """From the neutral colour to one other, by default blue."""
        return cls(low, high, (theme.colours.well, colour or theme.colours.blue), strength)

    def pixels(self, values: Floats) -> Pixels:
        """Each value's colour. Values beyond the scale take its ends', and NaN takes the low end's."""
        shares = (values - self.low) * (254 / (self.high - self.low or 1)) + 0.5
        table = ramp(*self.colours, strength=self.strength, towards=theme.colours.card)
        return table[np.fmin(np.fmax(shares, 0), 254).astype(np.intp)]

    def colour(self, value: float) -> QColor:
        return QColor.fromRgba(int(self.pixels(np.array([value]))[0]))

    def image(self, values: Floats) -> QImage:
        """A (height, width) array as an image, with row 0 at the top."""
        return image_of(self.pixels(values))

    def label(self, share: float) -> str:
        """The number at a share of the way from low to high."""
        return short_number(self.low + share * (self.high - self.low), signed=self.low < 0, digits=6)

    def paint(self, painter: QPainter, bar: QRectF) -> None:
        """Paint the scale as a bar with no numbers, low at the left or the bottom."""
        ends = (
            (bar.topLeft(), bar.topRight())
            if bar.width() > bar.height()
            else (bar.bottomLeft(), bar.topLeft())
        )
        gradient = QLinearGradient(*ends)
        for share in (0.0, 0.5, 1.0):
            gradient.setColorAt(share, self.colour(self.low + share * (self.high - self.low)))
        painter.fillRect(bar, gradient)

    def paint_between_numbers(self, painter: QPainter, centre: QPointF, width: float) -> None:
        """Paint the scale as a level bar, with a number at each end."""
        painter.setFont(theme.font("tiny"))
        painter.setPen(theme.colours.muted)
        self.paint(painter, QRectF(centre.x() - width / 2, centre.y() - 3, width, 6))
        for share, side in ((0, Qt.AlignmentFlag.AlignRight), (1, Qt.AlignmentFlag.AlignLeft)):
            left = centre.x() + (width / 2 + 4 if share else -width / 2 - 84)
            painter.drawText(
                QRectF(left, centre.y() - 10, 80, 20), side | Qt.AlignmentFlag.AlignVCenter, self.label(share)
            )


def image_of(pixels: Pixels) -> QImage:
    height, width = pixels.shape
    return QImage(pixels.tobytes(), width, height, 4 * width, QImage.Format.Format_RGB32).copy()


def class_pixels(classes: Integers, shares: Floats, strength: float) -> Pixels:
    """Each class's colour, as strong as its share from 0 to 1."""
    pixels = np.zeros(classes.shape, np.uint32)
    for index in np.unique(classes):
        chosen = classes == index
        pixels[chosen] = Scale.rising(0, 1, theme.class_colour(int(index)), strength).pixels(shares[chosen])
    return pixels


def ink_on(colour: QColor) -> QColor:
    """A colour for text that can be read on this background."""
    light = 0.3 * colour.redF() + 0.59 * colour.greenF() + 0.11 * colour.blueF() > 0.5
    return QColor("#11151c" if light else "#ffffff")


class ColourBar(QWidget):
    """An upright legend for a `Scale`, to stand beside a plot or a table."""

    def __init__(self) -> None:
        super().__init__()
        self.scale: Scale | None = None
        self._title = ""
        self._letters = 0  # of its longest number so far
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Expanding)

    def show_scale(self, scale: Scale, title: str) -> None:
        if (scale, title) != (self.scale, self._title):
            # It never narrows again: that would widen the picture, whose scale could then change back.
            earlier = self._letters if title == self._title else 0
            self._letters = max(earlier, *(len(scale.label(share)) for share in (0, 0.5, 1)))
            self.scale, self._title = scale, title
            self.setAccessibleName(f"Colour scale of {title}: {scale.label(0)} to {scale.label(1)}")
            self.updateGeometry()
            self.update()

    def show_or_hide(self, scale: Scale | None, title: str) -> None:
        """Show a scale, or give up the bar's room if there is none."""
        self.setVisible(scale is not None)
        if scale:
            self.show_scale(scale, title)

    def sizeHint(self) -> QSize:
        return QSize(theme.px(max(40, 18 + 7 * self._letters, 6 * len(self._title))), 60)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.scale is None:
            return
        with QPainter(self) as painter:
            line = theme.px(16)
            if self.height() < theme.px(39):  # too low for a title and two numbers
                return
            top = theme.px(22)
            bar = QRectF(3, top, 8, max(0.75 * line, self.height() - 2 * line - top))
            self.scale.paint(painter, bar)
            painter.setFont(theme.font("tiny"))
            painter.setPen(theme.colours.muted)
            painter.drawText(QPointF(3, theme.px(12)), self._title)
            for share in (0, 0.5, 1) if bar.height() > 1.6 * line else (0, 1):
                painter.drawText(
                    QPointF(15, bar.bottom() - share * bar.height() + theme.px(4)), self.scale.label(share)
                )
