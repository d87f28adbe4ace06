"""Showing a few of many things at a time: which ones, and the buttons that turn to the others."""

from functools import partial
from typing import TypeVar

from PySide6.QtCore import QRectF

from widgets.controls.theme import theme
from widgets.features.network.tensors.heading import BUTTON_SIDE
from widgets.features.network.tensors.parts import ButtonPlace, DiagramPart, Pick, Text

Candidate = TypeVar("Candidate")
Latest = dict[object, tuple[tuple[object, ...], int]]  # the choices as they were, and which changed last
# Each list's first on show, and what it followed.
Turned = tuple[dict[object, int], dict[object, int | None], Latest]
STEPS = "steps"  # the key of a sequence's steps, which the wheel scrolls


class Pages:
    """Remembers how far the user has turned each list of things. A list is known by a key."""

    def __init__(self) -> None:
        self._first: dict[object, int] = {}
        self._focuses: dict[object, int | None] = {}
        self._latest: Latest = {}
        self.inspected = Pick()  # what the inspector explains, which feature maps keep in view

    @property
    def turned(self) -> Turned:
        """How far each list is turned, as plain values that another diagram can take over."""
        return dict(self._first), dict(self._focuses), dict(self._latest)

    @turned.setter
    def turned(self, turned: Turned) -> None:
        self._first, self._focuses = dict(turned[0]), dict(turned[1])
        self._latest = dict(turned[2])

    def latest(self, key: object, *choices: Candidate | None) -> Candidate | None:
        """Of things to follow, such as the cursor and the selection, the one that changed last."""
        before, place = self._latest.get(key, ((None,) * len(choices), 0))
        changed = [at for at, each in enumerate(choices) if each is not None and each != before[at]]
        place = changed[-1] if changed else place
        self._latest[key] = choices, place
        return next((each for each in (choices[place], *choices) if each is not None), None)

    def shown(
        self, key: object, count: int, room: int, focus: int | None = None, selected: int | None = None
    ) -> range:
        """Which of `count` things to show, with `room` for so many.

        The one that is the cursor's `focus`, or that is `selected`, comes into view whenever it changes.
        """
        room = max(1, min(room, count))
        first = self._first.get(key, 0)
        for role, wanted in (("selected", selected), ("focus", focus)):
            is_new = wanted != self._focuses.get((key, role))
            if wanted is not None and is_new and not first <= wanted < first + room:
                first = wanted - wanted % room
            self._focuses[key, role] = wanted
        first = self._first[key] = max(0, min(first, count - room))
        return range(first, first + room)

    def scroll(self, key: object, by: int) -> None:
        self._first[key] = self._first.get(key, 0) + by

    def turner(
        self, key: object, box: QRectF, shown: range, count: int, noun: str, short: str = ""
    ) -> list[DiagramPart]:
        """A line such as "‹ 1–6 of 16 ›", or nothing where all are shown. `noun` may have a `short` form."""
        if len(shown) == count:
            return []
        side = theme.px(BUTTON_SIDE)
        spare = max(0.0, box.width() - theme.px(132)) / 2
        box = box.adjusted(spare, 0, -spare, 0)
        span = f"{shown.start + 1}–{shown.stop}" if len(shown) > 1 else f"{shown.stop}"
        earlier = shown.start - len(shown) if shown.start else count
        later = shown.stop % count
        wordings = (
            f"{noun} {span} of {count}",
            *(f"{short} {span}{each}".strip() for each in (f" of {count}", f"/{count}", "")),
        )
        return [
            Text(box.adjusted(side, 0, -side, 0), wordings, size="tiny"),
            ButtonPlace(
                QRectF(box.left(), box.top(), side, side),
                "‹",
                f"Earlier {noun}",
                action=partial(self._first.__setitem__, key, earlier),
            ),
            ButtonPlace(
                QRectF(box.right() - side, box.top(), side, side),
                "›",
                f"Later {noun}",
                action=partial(self._first.__setitem__, key, later),
            ),
        ]
