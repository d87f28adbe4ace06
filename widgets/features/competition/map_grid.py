"""The painting of a self-organizing map's units, as a grid of tiles."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QFontMetrics, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from simulator.analysis.rules.map_view import MapView
from simulator.base.round_numbers import round_up
from simulator.base.wording import counted
from widgets.controls.hover_tip import HoverTip
from widgets.controls.shading import Scale, ink_on
from widgets.controls.theme import theme
from widgets.plots.plot import pen
from widgets.session.session import Session

_WALL = 0.14  # the strip between two tiles, as a share of a tile's shorter side
_SCALE_TOPS = (1, 1.2, 1.6, 2, 2.6, 3, 4, 5, 6, 8)  # times a power of ten


class MapGrid(QWidget):
    """A tile for each unit, and between neighbours a strip that is shaded by the distance between them."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.view: MapView | None = None
        self.scale = Scale.rising(0, 1)
        self._selected: int | None = None
        HoverTip(self, self.tip_at)
        self.setAccessibleName("The map's units")
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def show_map(self, view: MapView, selected: int | None) -> None:
        self.view = view
        self._selected = selected
        longest = float(view.distances.max(initial=0))
        self.scale = Scale.rising(0, round_up(longest or 1, _SCALE_TOPS))
        self.update()

    def tiles(self) -> list[QRectF]:
        """Where each unit is drawn. Tiles are at most twice as long one way as the other."""
        if self.view is None:
            return []
        rows, columns = (self.view.places.max(axis=0) + 1).tolist()
        width, height = self.width() / columns, self.height() / rows
        width, height = min(width, 2 * height), min(height, 2 * width)
        left, top = (self.width() - columns * width) / 2, (self.height() - rows * height) / 2
        inset = min(_WALL * min(width, height), theme.px(10)) / 2
        first = QRectF(left, top, width, height).adjusted(inset, inset, -inset, -inset)
        return [first.translated(across * width, down * height) for down, across in self.view.places.tolist()]

    def lines_on(self, unit: int, tile: QRectF) -> list[str]:
        """The first that fits on a tile, whole: names with counts, bare names, a count of rows, nothing."""
        assert self.view is not None
        hits = int(self.view.hits[unit])
        metrics = QFontMetrics(theme.font("tiny"))
        room = int(tile.height() // metrics.height())
        labels = self.view.labels(unit)
        if len(labels) > room > 1:
            shown = sum(count for _, count in self.view.names[unit].most_common(room - 1))
            labels[room - 1 :] = [f"+{hits - shown:,} more"]
        names = [name for name, _ in self.view.names[unit].most_common()]
        for lines in (labels, names, [counted(hits, "row")], [f"{hits:,}"]) if hits else ():
            if 0 < len(lines) <= room and max(map(metrics.horizontalAdvance, lines)) <= tile.width() - 2:
                return lines
        return []

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.view is None:
            return
        tiles = self.tiles()
        with QPainter(self) as painter:
            painter.setFont(theme.font("tiny"))
            for (first, second), distance in zip(self.view.links.tolist(), self.view.distances, strict=True):
                painter.fillRect(tiles[first].united(tiles[second]), self.scale.colour(distance))
            for unit, tile in enumerate(tiles):
                fill = self.scale.colour(self.view.mean_distances[unit])
                painter.fillRect(tile, fill)
                painter.setPen(pen(theme.colours.card))
                painter.drawRect(tile)
                painter.setPen(ink_on(fill))
                painter.drawText(tile, Qt.AlignmentFlag.AlignCenter, "\n".join(self.lines_on(unit, tile)))
            if self._selected is not None and self._selected < len(tiles):
                painter.setPen(pen(theme.colours.violet, 2.5))
                painter.drawRect(tiles[self._selected])

    def _unit_at(self, position: QPointF) -> int | None:
        return next((unit for unit, tile in enumerate(self.tiles()) if tile.contains(position)), None)

    def tip_at(self, position: QPointF) -> str:
        unit = self._unit_at(position)
        return "" if unit is None or self.view is None else self.view.describe(unit)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._session.select(competitor=self._unit_at(event.position()))
