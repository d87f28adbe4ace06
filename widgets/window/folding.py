"""Which cards fold into which when the window is short of room. Lengths are in pixels, before any zoom."""

from collections.abc import Collection, Iterable

from widgets.panel.kinds import Area

GAP = 8  # between cards
LEFT: tuple[Area, ...] = ("top_left", "bottom_left")
MIDDLE: tuple[Area, ...] = ("centre", "bottom")
RIGHT: tuple[Area, ...] = ("top_right", "middle_right", "bottom_right")
COLUMNS = (LEFT, MIDDLE, RIGHT)

Sizes = dict[Area, tuple[int, int]]
# The least width and height of a card in which each area's panels can be read.
_LEAST: Sizes = {
    "top_left": (244, 146),
    "bottom_left": (244, 150),
    "centre": (360, 290),
    "bottom": (360, 192),
    "top_right": (260, 196),
    "middle_right": (260, 176),
    "bottom_right": (260, 176),
}
_LEAST_IN_A_LESSON: Sizes = _LEAST | {"top_left": (300, 240), "bottom_left": (244, 90)}
# Its diagram holds the boxes that are typed in.
_LEAST_IN_AN_EXERCISE: Sizes = {"centre": (560, 290), "top_right": (360, 196), "bottom": (360, 150)}

# When a column is too tall, these cards fold into those, in this order.
_FOLDS_FOR_HEIGHT: tuple[tuple[Area, Area], ...] = (
    ("bottom", "top_right"),
    ("bottom_right", "middle_right"),
    ("middle_right", "top_right"),
    ("bottom_left", "top_left"),
)


class Folding:
    """Says which card shows each area's panels. A folded card's panels become tabs of another card."""

    def __init__(self, areas: Collection[Area], *, lesson: bool = False, exercise: bool = False) -> None:
        """`areas` are those that have panels. Each starts in a card of its own."""
        self.hosts: dict[Area, Area] = {area: area for area in areas}
        self._lesson = lesson
        self._least = _LEAST_IN_A_LESSON if lesson else _LEAST
        if exercise:
            self._least = self._least | _LEAST_IN_AN_EXERCISE

    def fit(self, width: float, height: float) -> None:
        """Fold cards until the rest have room: first within columns, then whole columns."""
        self._fit_height(height)
        if self._width() > width and not self._lesson:
            self._fold(LEFT, "top_right")
            self._fit_height(height)  # that card may be new to its column
        if self._width() > width:
            self._fold(RIGHT, "centre")
        if self._width() > width:
            self._fold(LEFT, "centre")
        if self._height(MIDDLE) > height:  # the centre's card was empty until then
            self._fold(["bottom"], "centre")

    def keep_two(self) -> None:
        """Fold every card but the centre's into one beside it."""
        self._fold([*LEFT, "bottom", *RIGHT], "top_right")

    def least_size(self, card: Area) -> tuple[int, int]:
        """The room that a card needs. Panels that are folded into it can make it wider."""
        widths = [self._least[area][0] for area, host in self.hosts.items() if host == card]
        return max(widths, default=0), self._least[card][1]

    def _fit_height(self, height: float) -> None:
        for card, host in _FOLDS_FOR_HEIGHT:
            if self._height(next(column for column in COLUMNS if card in column)) > height:
                self._fold([card], host)

    def _fold(self, cards: Collection[Area], into: Area) -> None:
        self.hosts = {area: into if host in cards else host for area, host in self.hosts.items()}

    def _sizes(self, column: Iterable[Area]) -> list[tuple[int, int]]:
        return [self.least_size(card) for card in column if card in self.hosts.values()]

    def _height(self, column: Iterable[Area]) -> int:
        return sum(height + GAP for _, height in self._sizes(column)) - GAP

    def _width(self) -> int:
        columns = [sizes for sizes in map(self._sizes, COLUMNS) if sizes]
        return sum(max(width for width, _ in sizes) + GAP for sizes in columns) - GAP
