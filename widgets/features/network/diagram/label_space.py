"""The room that the diagram's labels compete for."""

from collections import defaultdict

from PySide6.QtCore import QRectF

_BAND = 32  # pixels of height; a box is compared only with those in the bands that it touches


class LabelSpace:
    """Gives out rectangles that lie wholly inside its bounds and never overlap. The first to ask wins."""

    def __init__(self, bounds: QRectF) -> None:
        self.bounds = bounds
        self._taken: defaultdict[int, list[QRectF]] = defaultdict(list)  # by band

    def take(self, box: QRectF) -> None:
        """Keep later labels off a rectangle, whether or not it was free."""
        for band in _bands(box):
            self._taken[band].append(box)

    def claim(self, box: QRectF) -> bool:
        """Take a rectangle if it is free, and say whether it was."""
        bands = [self._taken[band] for band in _bands(box)]
        if not self.bounds.contains(box) or any(any(map(box.intersects, band)) for band in bands):
            return False
        for band in bands:
            band.append(box)
        return True


def moved_inside(box: QRectF, bounds: QRectF) -> QRectF:
    """A box, moved as little as will bring it inside the bounds."""
    left = max(bounds.left(), min(box.left(), bounds.right() - box.width()))
    top = max(bounds.top(), min(box.top(), bounds.bottom() - box.height()))
    return QRectF(left, top, box.width(), box.height())


def _bands(box: QRectF) -> range:
    return range(int(box.top() // _BAND), int(box.bottom() // _BAND) + 1)
