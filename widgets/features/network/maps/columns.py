"""One layer of the diagram in its column: a picture, feature maps, a vector or the outputs."""

import math
from dataclasses import dataclass, field

import numpy as np
from PySide6.QtCore import QPointF, QRectF

from simulator.layers.layer import Layer
from simulator.layers.wiring import UnitGroup
from widgets.controls.theme import theme
from widgets.features.network.tensors.cells import CellGrid, Cells
from widgets.features.network.tensors.parts import DiagramPart, Outline, text_width

MOST_MAP_SIDE = 84
MOST_PICTURE_SIDE = 168
_MAP_GAP = 6
_MOST_NAME_WIDTH = 70  # to make room for, beside an output's bar
_LEAST_WIDTH_WITH_FILTERS = 60


@dataclass(frozen=True, eq=False)
class MapColumn:
    """One group's numbers and words, before it has a place."""

    group: UnitGroup
    layer: Layer | None  # None for the input
    cells: Cells
    title: tuple[str, ...]  # each text's wordings, the longest first
    detail: tuple[str, ...]
    filters: Cells | None = None  # (filters, channels, rows, columns)
    names: tuple[str, ...] = ()  # of the output layer's bars

    @property
    def widths(self) -> tuple[int, int]:
        """The least and the most that it wants, in pixels of the usual type."""
        if self.layer is None:
            return 60, 160
        if self.layer.is_output:
            name = text_width(max(self.names, key=len, default=""), bold=True) / theme.scale
            return max(88, 78 + min(math.ceil(name), _MOST_NAME_WIDTH)), 150
        if self.filters is not None:
            return 76, 176
        return (58, 90) if self.group.is_vector else (52, 88)


@dataclass(eq=False)
class PlacedColumn:
    """A column's parts, and where links to and from it end."""

    column: MapColumn
    box: QRectF  # of its body, between the heading and the legend
    parts: list[DiagramPart] = field(default_factory=list)
    maps: dict[int, CellGrid] = field(default_factory=dict)  # those on show, by channel
    filters: dict[int, CellGrid] = field(default_factory=dict)
    source: int = 0  # the channel whose weights the filters show
    entries: dict[int, QPointF] = field(
        default_factory=dict
    )  # by channel; a vector's are merely spread along it
    exits: dict[int, QPointF] = field(default_factory=dict)

    def cell_box(self, cell: int) -> QRectF | None:
        """Where one of its group's cells is, if it is on show."""
        pick = self.column.cells.pick(cell)
        return next(filter(None, (part.box_of(pick) for part in self.parts)), None)

    def unit_box(self, unit: int) -> QRectF | None:
        """Where a whole map is, or one unit of a vector."""
        if self.column.group.is_vector:
            return self.cell_box(unit)
        return self.maps[unit].box if unit in self.maps else None


def _fitted(cells: Cells, side: float, centre: QPointF) -> CellGrid:
    """A grid of square cells within a square. Where cells are large, each is a whole number of pixels."""
    rows, columns = cells.values.shape
    cell = side / max(rows, columns)
    cell = math.floor(cell) if cell >= 4 else cell
    width, height = max(1, round(columns * cell)), max(1, round(rows * cell))
    return CellGrid(
        QRectF(round(centre.x() - width / 2), round(centre.y() - height / 2), width, height), cells
    )


def left_of(box: QRectF) -> QPointF:
    return QPointF(box.left(), box.center().y())


def right_of(box: QRectF) -> QPointF:
    return QPointF(box.right(), box.center().y())


def place_picture(column: MapColumn, box: QRectF, channel: int) -> PlacedColumn:
    side = min(box.width() - theme.px(12), box.height(), theme.px(MOST_PICTURE_SIDE))
    grid = _fitted(column.cells[channel], side, box.center())
    channels = range(3) if len(column.cells.values) == 3 else (channel,)  # colours share one picture
    return PlacedColumn(
        column, box, [grid], dict.fromkeys(channels, grid), exits={channel: right_of(grid.box)}
    )


def place_reconstruction(column: MapColumn, box: QRectF, shape: tuple[int, ...]) -> PlacedColumn:
    """An autoencoder's outputs in the shape of its picture, with any channels one under another."""
    cells = column.cells.rearranged(lambda each: each.reshape(-1, shape[-1]))
    rows, columns = cells.values.shape
    cell = min((box.width() - theme.px(12)) / columns, box.height() / rows)
    grid = _fitted(cells, cell * max(rows, columns), box.center())
    return PlacedColumn(column, box, [grid], entries={0: left_of(grid.box)})


def has_room_for_filters(column: MapColumn, box: QRectF) -> bool:
    return column.filters is not None and box.width() >= theme.px(_LEAST_WIDTH_WITH_FILTERS)


def place_maps(
    column: MapColumn, box: QRectF, channels: range, source: int, most_side: float
) -> PlacedColumn:
    """Some maps, one under another. Before each is its filter's weights for the `source` channel."""
    placed = PlacedColumn(column, box, source=source)
    filters = column.filters if has_room_for_filters(column, box) else None
    pitch = min(box.height() / len(channels), theme.px(MOST_MAP_SIDE + 2 * _MAP_GAP))
    cells_across = max(column.cells.values.shape[1:])
    width_share = 0.72 if filters is None else 0.46
    side = min(pitch - theme.px(_MAP_GAP), width_share * box.width(), most_side, theme.px(18) * cells_across)
    filter_side = gap = 0.0
    if filters is not None:
        filter_side = min(pitch - theme.px(10), 0.26 * box.width(), theme.px(12) * filters.values.shape[-1])
        gap = min(theme.px(24), 0.12 * box.width())
    left = box.center().x() - (filter_side + gap + side) / 2
    for place, channel in enumerate(channels):
        y = box.center().y() + (place + 0.5 - len(channels) / 2) * pitch
        grid = _fitted(column.cells[channel], side, QPointF(left + filter_side + gap + side / 2, y))
        placed.maps[channel] = first = grid
        if filters is not None:
            first = _fitted(filters[channel, source], filter_side, QPointF(left + filter_side / 2, y))
            placed.filters[channel] = first
            if filters.values.shape[1] > 1:  # the other channels' weights lie behind these
                placed.parts.append(Outline(first.box.translated(3, -3), 1, colour="border"))
        placed.entries[channel], placed.exits[channel] = left_of(first.box), right_of(grid.box)
    placed.parts += [*placed.filters.values(), *placed.maps.values()]
    return placed


def place_vector(column: MapColumn, box: QRectF) -> PlacedColumn:
    """Units from the top down, folded into as many strips as give the largest cells."""
    count = column.group.size
    sides = {
        strips: min(0.6 * box.width() / strips, box.height() / math.ceil(count / strips), theme.px(18))
        for strips in range(1, 17)
    }
    strips = max(sides, key=lambda each: min(sides[each], theme.px(7)))
    side = math.floor(sides[strips]) or sides[strips]
    length = math.ceil(count / strips)
    left, top = round(box.center().x() - strips * side / 2), round(box.center().y() - length * side / 2)
    whole = QRectF(left, top, strips * side, length * side)
    along = (
        QPointF(whole.right(), y) for y in np.linspace(whole.top() + side / 2, whole.bottom() - side / 2, 5)
    )
    placed = PlacedColumn(column, box, entries={0: left_of(whole)}, exits=dict(enumerate(along)))
    full = count // length
    folded = column.cells[: full * length].rearranged(lambda each: each.reshape(full, length).T)
    placed.parts.append(CellGrid(QRectF(left, top, full * side, length * side), folded))
    if rest := count - full * length:
        last = QRectF(left + full * side, top, side, rest * side)
        placed.parts.append(CellGrid(last, column.cells[-rest:, np.newaxis]))
    return placed
