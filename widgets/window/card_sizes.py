"""The splitters that share the window among the cards, and the sizes that the user has dragged them to."""

from collections.abc import Sequence
from typing import Literal

from PySide6.QtCore import QByteArray, Qt
from PySide6.QtGui import QPaintEvent
from PySide6.QtWidgets import QSplitter, QSplitterHandle, QWidget

from widgets.controls.preferences import preferences
from widgets.window.folding import GAP

# In a "pair", the right column holds the panels of the wide card that is usually under the centre.
Arrangement = Literal["usual", "lesson", "exercise", "pair", "pictures"]
# The columns' shares of the width, and then the cards' shares of each column's height.
_SHARES: dict[Arrangement, tuple[tuple[int, ...], ...]] = {
    "usual": ((18, 53, 29), (1, 9), (68, 32), (41, 29, 30)),
    "lesson": ((24, 49, 27), (76, 24), (68, 32), (41, 29, 30)),
    "exercise": ((24, 52, 48), (1, 1), (74, 26), (1, 1, 1)),
    "pictures": ((18, 58, 24), (1, 9), (68, 32), (40, 60, 30)),
    "pair": ((24, 48, 52), (76, 24), (68, 32), (55, 45, 45)),
}


class _InvisibleHandle(QSplitterHandle):
    """A splitter's handle that is just a gap."""

    def paintEvent(self, event: QPaintEvent) -> None:
        """The page shows through."""


class GapSplitter(QSplitter):
    """A splitter whose handles are gaps."""

    def __init__(self, orientation: Qt.Orientation, parent: QWidget | None = None) -> None:
        super().__init__(orientation, parent)
        self.setHandleWidth(GAP)
        self.setChildrenCollapsible(False)

    def createHandle(self) -> QSplitterHandle:
        return _InvisibleHandle(self.orientation(), self)


class CardSizes:
    """Keeps the splitters' sizes apart for each arrangement, and the usual one's between launches."""

    def __init__(self, splitters: Sequence[QSplitter]) -> None:
        """`splitters` are the row of columns, and then each column."""
        self._splitters = splitters
        self._arrangement: Arrangement = "usual"
        self._set_aside: dict[Arrangement, list[QByteArray]] = {}
        self.reset()
        stored = preferences()
        for index, splitter in enumerate(splitters):
            state = stored.value(f"layout/splitter{index}")
            if isinstance(state, QByteArray):
                splitter.restoreState(state)

    def switch_to(self, arrangement: Arrangement) -> None:
        """Give the cards the sizes that they last had in an arrangement."""
        if arrangement == self._arrangement:
            return
        self._set_aside[self._arrangement] = self._states()
        self._arrangement = arrangement
        if states := self._set_aside.pop(arrangement, None):
            for splitter, state in zip(self._splitters, states, strict=True):
                splitter.restoreState(state)
        else:
            self._share_out()

    def reset(self) -> None:
        """Forget what the user has dragged."""
        self._set_aside = {}
        self._share_out()

    def remember(self) -> None:
        """Store the usual arrangement's sizes for the next launch."""
        states = self._states() if self._arrangement == "usual" else self._set_aside.get("usual", [])
        stored = preferences()
        for index in range(len(self._splitters)):
            stored.setValue(f"layout/splitter{index}", states[index] if states else "")

    def _states(self) -> list[QByteArray]:
        return [splitter.saveState() for splitter in self._splitters]

    def _share_out(self) -> None:
        for splitter, shares in zip(self._splitters, _SHARES[self._arrangement], strict=True):
            splitter.setSizes([100 * share for share in shares])
