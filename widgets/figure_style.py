"""How a figure looks: its size, its type size and its theme. The dialog, the command and Python share it."""

import re
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Self

from simulator.base.errors import StudioError

FEWEST_PIXELS, MOST_PIXELS = 200, 4_000
SMALLEST_TYPE, LARGEST_TYPE = 4, 72  # points
SCREEN_TYPE = 9.0  # points: the window's axis titles and captions, of 12 pixels
PIXELS_PER_UNIT = {"px": 1.0, "cm": 96 / 2.54, "mm": 96 / 25.4, "in": 96.0}  # as in SVG
SCREEN_SHARPNESS = 2.0  # a PNG's pixels to one of the figure's
PAPER_SHARPNESS = 300 / 96  # the same at 300 dots an inch
PANEL_SIZE = (800, 560)
WINDOW_SIZE = (1440, 870)
_NUMBER = r"(\d{1,9}(?:\.\d{1,9})?)"
_SIZE = re.compile(rf"{_NUMBER} *(px|cm|mm|in)? *[x×] *{_NUMBER} *(px|cm|mm|in)?")


@dataclass(frozen=True, slots=True)
class FigureStyle:
    """A figure's size, type size and theme. Making one that cannot be drawn raises a `StudioError`."""

    size: tuple[float, float] | None = None  # width and height; None gives the panel the room that it needs
    unit: str = "px"
    type_size: float = SCREEN_TYPE  # in points
    dark: bool = False

    def __post_init__(self) -> None:
        if not (isinstance(self.type_size, Real) and SMALLEST_TYPE <= self.type_size <= LARGEST_TYPE):
            raise StudioError(
                f"The type size must be from {SMALLEST_TYPE} to {LARGEST_TYPE} points, "
                f"not {self.type_size!r:.40}."
            )
        if self.size is None:
            return
        per_unit = PIXELS_PER_UNIT[self.unit]
        if (
            not all(0 < side * per_unit <= MOST_PIXELS for side in self.size)
            or min(self._room) < FEWEST_PIXELS
        ):
            least = FEWEST_PIXELS * self.zoom / per_unit
            raise StudioError(
                f"With type of {self.type_size:g} points, each side must be from {least:.4g} to "
                f"{MOST_PIXELS / per_unit:.4g} {self.unit}, not {self.size[0]:g} × {self.size[1]:g}."
            )

    @classmethod
    def of(cls, size: object, type_size: float | None, dark: bool) -> Self:
        """The style for a size as users give it: (800, 600), "800x600", "8.5x6cm" or None."""
        points = SCREEN_TYPE if type_size is None else type_size
        if size is None:
            return cls(None, "px", points, dark)
        if isinstance(size, tuple | list) and len(size) == 2 and all(isinstance(s, Integral) for s in size):
            return cls((int(size[0]), int(size[1])), "px", points, dark)
        found = _SIZE.fullmatch(size.strip().lower()) if isinstance(size, str) else None
        if found and found[2] in (None, found[4]):
            return cls((float(found[1]), float(found[3])), found[4] or "px", points, dark)
        raise StudioError(
            f"A size must be like 800x600, 8.5x6cm, 85x60mm or 3.4x2.5in, or in Python like (800, 600), "
            f"not {size!r:.40}."
        )

    @property
    def zoom(self) -> float:
        """How many times larger than in the window everything is drawn."""
        return float(self.type_size) / SCREEN_TYPE

    @property
    def sharpness(self) -> float:
        return SCREEN_SHARPNESS if self.unit == "px" else PAPER_SHARPNESS

    @property
    def pixels(self) -> tuple[float, float] | None:
        """The size at 96 pixels an inch."""
        per_unit = PIXELS_PER_UNIT[self.unit]
        return self.size and (self.size[0] * per_unit, self.size[1] * per_unit)

    @property
    def layout_size(self) -> tuple[int, int] | None:
        """The size at which widgets are laid out, so that `zoom` brings them to the figure's size."""
        return self.size and self._room

    @property
    def _room(self) -> tuple[int, int]:
        width, height = self.pixels or (0, 0)
        return round(width / self.zoom), round(height / self.zoom)
