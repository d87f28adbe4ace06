"""What is drawn over feature maps: the sliding window, receptive fields, pooling's routes and states."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import product

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from simulator.analysis.feature_maps import Region, sliding_operation
from simulator.layers.tape import INPUTS
from simulator.layers.wiring import UnitGroup
from widgets.controls.theme import faded, theme
from widgets.features.network.diagram.units import paint_snowflake
from widgets.features.network.maps.columns import PlacedColumn, left_of, right_of
from widgets.features.network.tensors.parts import DiagramPart, Links, Outline
from widgets.features.network.tensors.shown_pass import ShownPass


@dataclass(frozen=True)
class Dots(DiagramPart):
    """A dot in each of some cells."""

    cells: Sequence[QRectF]

    def paint(self, painter: QPainter) -> None:
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(theme.colours.violet))
        for cell in self.cells:
            radius = min(3.0, max(0.8, cell.width() / 4))
            painter.drawEllipse(cell.center(), radius, radius)


@dataclass(frozen=True)
class Snowflake(DiagramPart):
    """Marks what is frozen."""

    centre: QPointF

    def paint(self, painter: QPainter) -> None:
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(faded(theme.colours.card, 0.85))
        painter.drawEllipse(self.centre, 6, 6)
        paint_snowflake(painter, self.centre)


@dataclass(frozen=True)
class Strike(DiagramPart):
    """Greys and strikes out what is silenced."""

    box: QRectF

    def paint(self, painter: QPainter) -> None:
        painter.fillRect(self.box, faded(theme.colours.border, 0.6))
        painter.setPen(QPen(QColor(theme.colours.muted), 1))
        painter.drawLine(self.box.bottomLeft(), self.box.topRight())


@dataclass(frozen=True, eq=False)
class Spotlight:
    """A cell that is current or selected, and what it depends on in each earlier group of maps."""

    group: UnitGroup
    cell: int
    fields: Mapping[UnitGroup, Region]


class MapMarks:
    """The `parts` that lie over the columns on show."""

    def __init__(
        self,
        shown: ShownPass,
        columns: Mapping[UnitGroup, PlacedColumn],
        cursor: Spotlight | None,
        selected: Spotlight | None,
    ) -> None:
        self._shown = shown
        self._columns = columns
        self.parts: list[DiagramPart] = []
        for placed in columns.values():
            self._mark_states(placed)
        if selected:
            self._mark_regions(selected.fields, dashed=cursor is not None)
        if spotlight := cursor or selected:
            self._mark_way_to(spotlight)
        is_crowded = selected and not cursor and shown.place.phase != "update"  # both would frame whole maps
        if shown.current in columns and shown.current and shown.place.unit is not None and not is_crowded:
            self._mark_step(columns[shown.current], shown.place.unit)
        self._mark_dense_weight()

    def _outline(self, box: QRectF | None, width: float = 2.0) -> None:
        if box:
            self.parts.append(Outline(box, width))

    def _link(self, start: QRectF, end: QRectF) -> None:
        self.parts.append(Links([(right_of(start), left_of(end))], "violet", 1.8))

    def _source_of(self, group: UnitGroup) -> PlacedColumn | None:
        """The column before a group's, if it is on show."""
        return self._columns.get(self._shown.network.wiring.group(group.layer - 1))

    def _mark_states(self, placed: PlacedColumn) -> None:
        """Silenced units, and filters with any frozen weight."""
        layer = placed.column.layer
        self.parts += map(Strike, filter(None, map(placed.unit_box, layer.silenced if layer else ())))
        frozen = self._shown.model.settings.value("network.frozen")
        if frozen and (filters := placed.column.filters) is not None:
            is_frozen = np.isin(filters.indices, frozen).max(axis=(1, 2, 3))
            self.parts += (
                Snowflake(grid.box.topLeft()) for unit, grid in placed.filters.items() if is_frozen[unit]
            )

    def _mark_regions(self, regions: Mapping[UnitGroup, Region], *, dashed: bool = False) -> None:
        for group, region in regions.items():
            maps = self._columns[group].maps if group in self._columns else {}
            for channel, rows, across in product(maps.keys() & region.channels, region.rows, region.columns):
                box = maps[channel].span(rows.start, across.start, len(rows), len(across))
                self.parts.append(Outline(box, 2 if group.layer == INPUTS else 1.3, dashed))

    def _mark_way_to(self, spotlight: Spotlight) -> None:
        """A cell, with the window and any filter that it comes from."""
        group = spotlight.group
        placed = self._columns.get(group)
        end = placed.cell_box(spotlight.cell) if placed else None
        self._outline(end)
        if not (placed and end and placed.maps and spotlight.fields):
            return
        if weights := placed.filters.get(group.outputs.unit_of(spotlight.cell)):
            self._outline(weights.box)
            self._link(weights.box, end)
            end = weights.box
        before, window = next(iter(spotlight.fields.items()))
        self._mark_regions({before: window})
        source = self._source_of(group)
        if source and (channels := source.maps.keys() & window.channels):
            grid = source.maps[placed.source if placed.source in channels else min(channels)]
            (rows,), (across,) = window.rows, window.columns
            self._link(grid.span(rows.start, across.start, len(rows), len(across)), end)

    def _mark_step(self, placed: PlacedColumn, last: int) -> None:
        """The layer or the filter that the last step went through, and the winners of max pooling."""
        group, phase = placed.column.group, self._shown.place.phase
        by_layer = self._shown.grain == "layer"
        if by_layer and group.is_vector:
            self._outline(reduce(QRectF.united, filter(None, map(placed.cell_box, range(group.size)))), 1.3)
        elif by_layer or phase == "update":
            for unit in placed.maps if by_layer else (last,):
                weights = placed.filters.get(unit) if phase == "update" else None
                self._outline(weights.box if weights else placed.unit_box(unit), 1.3 if by_layer else 2)
        if phase == "backward":
            self._mark_winners(group, range(self._shown.done(group, "backward")))
        elif phase == "forward" and not by_layer:
            self._mark_winners(group, range(last, last + 1))

    def _mark_winners(self, group: UnitGroup, cells: range) -> None:
        """A dot on the largest cell in each of some windows of a max pool. It alone gets the error."""
        operation, source = sliding_operation(group), self._source_of(group)
        if operation is None or source is None or "chosen" not in operation.others:
            return
        chosen = self._shown.value(operation.others["chosen"]).ravel()
        places, width = group.size // group.outputs.units, source.column.group.outputs.shape[2]
        winners = [
            grid.span(*divmod(int(chosen[cell]), width))
            for channel, grid in source.maps.items()
            for cell in range(max(cells.start, channel * places), min(cells.stop, (channel + 1) * places))
        ]
        self.parts.append(Dots(winners))

    def _mark_dense_weight(self) -> None:
        """A selected weight of a dense layer has no cell of its own, so link the two cells that it joins."""
        index, network = self._shown.selected.parameter, self._shown.network
        if index is None or index >= network.parameter_count:
            return
        found = network.parameter(index)
        group = network.wiring.group(found.layer)
        if not (group.is_vector and group in self._columns):
            return
        end, source = self._columns[group].cell_box(found.unit), self._source_of(group)
        start = source.cell_box(found.source) if source and found.source is not None else None
        self._outline(start)
        self._outline(end)
        if start and end:
            self._link(start, end)
