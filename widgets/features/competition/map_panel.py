"""A self-organizing map on its own grid: the distances between neighbours, and the rows on their winners."""

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QFontMetrics, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from simulator.analysis.rules.map_view import MapView, map_view
from simulator.base.round_numbers import round_up
from simulator.model.model import Model
from widgets.controls import column, plain_tip, row
from widgets.controls.shading import ColourBar, Scale, ink_on
from widgets.controls.theme import theme
from widgets.panel import Panel
from widgets.plots.legend import Key, Legend
from widgets.plots.plot import pen
from widgets.session.session import Session
from widgets.session.view_state import ViewState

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
        self.setMouseTracking(True)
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
        """The names that fit on a tile, whole. Failing that, how many rows it has; failing that, nothing."""
        assert self.view is not None
        hits = int(self.view.hits[unit])
        metrics = QFontMetrics(theme.font("tiny"))
        room = int(tile.height() // metrics.height())
        labels = self.view.labels(unit)
        if len(labels) > room > 1:
            shown = sum(count for _, count in self.view.names[unit].most_common(room - 1))
            labels[room - 1 :] = [f"+{hits - shown:,} more"]
        for lines in (labels, [f"{hits:,} rows" if hits > 1 else "1 row"], [f"{hits:,}"]) if hits else ():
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

    def _unit_at(self, event: QMouseEvent) -> int | None:
        return next((unit for unit, tile in enumerate(self.tiles()) if tile.contains(event.position())), None)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        unit = self._unit_at(event)
        self.setToolTip("" if unit is None or self.view is None else plain_tip(self.view.describe(unit)))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._session.select(competitor=self._unit_at(event))


class MapPanel(Panel):
    """The U-matrix of a self-organizing map, with each training row's name on its nearest unit."""

    name = "map"
    title = "Map"
    area = "centre"
    interval = 0.08

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.legend = Legend()
        self.grid = MapGrid(session)
        self.bar = ColourBar()
        self.setLayout(column(self.legend, row(self.grid, self.bar), spacing=4))

    @classmethod
    def applies(cls, model: Model) -> bool:
        return model.competes and model.settings.value("competitive.map") != "none"

    @classmethod
    def starts_open(cls, model: Model) -> bool:
        return True

    def prepare(self, view_state: ViewState) -> MapView:
        return map_view(view_state.snapshot)

    def draw(self, view_state: ViewState, prepared: MapView) -> None:
        self.grid.show_map(prepared, view_state.selection.competitor)
        self.bar.show_scale(self.grid.scale, "distance")
        rows, columns = np.max(prepared.places, axis=0) + 1
        keys = [
            Key(f"{rows} × {columns} units. On each, the names or the count of the rows nearest to it."),
            Key("A strip is the distance between two neighbours, and a tile the mean of its strips."),
        ]
        if (placed := int(prepared.hits.sum())) < len(view_state.model.train):
            keys.append(Key(f"A sample of {placed:,} rows."))
        self.legend.show_keys(keys)
