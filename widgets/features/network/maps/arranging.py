"""Setting the columns of a network with feature maps side by side, with their headings, links and legends."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from PySide6.QtCore import QPointF, QRectF

from simulator.base.wording import counted
from simulator.layers.tape import MAPS
from simulator.layers.wiring import UnitGroup
from widgets.controls.theme import theme
from widgets.features.network.maps.columns import (
    MOST_MAP_SIDE,
    MapColumn,
    PlacedColumn,
    has_room_for_filters,
    left_of,
    place_maps,
    place_picture,
    place_reconstruction,
    place_vector,
    right_of,
)
from widgets.features.network.maps.marks import MapMarks, Spotlight
from widgets.features.network.quantities import QUANTITY_SYMBOLS
from widgets.features.network.tensors.bars import OutputBars
from widgets.features.network.tensors.heading import LayerHeading
from widgets.features.network.tensors.pages import Pages
from widgets.features.network.tensors.parts import (
    LINE,
    DiagramPart,
    Links,
    Outline,
    Pick,
    ScaleLegend,
    Text,
    text_width,
)
from widgets.features.network.tensors.shown_pass import ShownPass
from widgets.plots.picture import picture_caption

TALL = 300  # with this much height, a layer's shape and its parameters have a line each
LOW = 170  # with less, they are left to the heading's tip
MOST_MAPS = 8  # on a page
LEAST_MAP_PITCH = 36  # from one map to the next, to show all of a layer's at once
PAGED_MAP_PITCH = 54  # where they take several pages anyway
MOST_LINKS = 36  # between two columns; more would be a grey wash, and are gathered into one point


class MapsArrangement:
    """The `parts` of a scene within a room. Maps and layers that do not fit go on further pages."""

    def __init__(
        self,
        shown: ShownPass,
        columns: Sequence[MapColumn],
        cursor: Spotlight | None,
        selected: Spotlight | None,
        room: QRectF,
        pages: Pages,
    ) -> None:
        self._shown = shown
        self._columns = columns
        self._cursor = cursor
        self._selected = selected
        self._room = room
        self._pages = pages
        self._followed = pages.inspected if shown.selected == Pick() else shown.selected
        self._line = theme.px(LINE)
        self._heading_lines = 2 + sum(room.height() >= theme.px(each) for each in (LOW, TALL))
        self._frame: list[DiagramPart] = []  # headings, legends and the buttons that turn pages
        self._placed: dict[UnitGroup, PlacedColumn] = {}
        visible = self._visible_columns()
        boxes = dict(zip(visible, self._boxes(visible), strict=True))
        self._is_numbered = all(
            text_width(_number(each) + each.title[0]) <= boxes[each].width() - 4 for each in visible[1:-1]
        )
        for column, box in boxes.items():
            self._placed[column.group] = self._place(column, box)
        bodies = [part for placed in self._placed.values() for part in placed.parts]
        marks = MapMarks(shown, self._placed, cursor, selected)
        self.parts = [*self._links(), *bodies, *self._frame, *marks.parts]
        if cell := next(filter(None, (part.box_of(pages.inspected) for part in bodies)), None):
            self.parts.append(Outline(cell))

    # Columns

    def _visible_columns(self) -> list[MapColumn]:
        """The input, the output, and as many of the layers between them as there is room for."""
        first, *hidden, last = self._columns
        least = [theme.px(each.widths[0]) for each in hidden]
        spare = self._room.width() - theme.px(first.widths[0] + last.widths[0])
        fits = next(
            (n for n in range(len(hidden), 1, -1) if np.convolve(least, np.ones(n)).max() <= spare), 1
        )
        current, selected = self._shown.place.layer, self._selected.group.layer if self._selected else None
        focuses = (each if each in range(len(hidden)) else None for each in (current, selected))
        layers = self._pages.shown("layers", len(hidden), fits, *focuses)
        if len(layers) < len(hidden):
            self._room = self._room.adjusted(0, 0, 0, -self._line)
            below = QRectF(self._room.left(), self._room.bottom(), self._room.width(), self._line)
            self._frame += self._pages.turner("layers", below, layers, len(hidden), "layers")
        return [first, *hidden[layers.start : layers.stop], last]

    def _boxes(self, columns: Sequence[MapColumn]) -> list[QRectF]:
        """Each column's strip of the room. All are equally far from their least width to their most."""
        least, most = theme.scale * np.array([each.widths for each in columns]).T
        share = min(1.0, (self._room.width() - least.sum()) / (most - least).sum())
        widths = np.maximum(1.0, least + share * (most - least))
        gap = (self._room.width() - widths.sum()) / len(columns)
        lefts = self._room.left() + np.cumsum(widths + gap) - widths - gap / 2
        top, height = self._room.top(), self._room.height()
        return [QRectF(left, top, width, height) for left, width in zip(lefts, widths, strict=True)]

    def _place(self, column: MapColumn, box: QRectF) -> PlacedColumn:
        heading = QRectF(box.left() + 2, box.top(), box.width() - 4, self._heading_lines * self._line)
        lines, number = self._heading(column), _number(column) if self._is_numbered else ""
        self._frame.append(
            LayerHeading(heading, lines, column.layer, most_lines=self._heading_lines, number=number)
        )
        legend = QRectF(box.left() + 5, box.bottom() - self._line, box.width() - 10, self._line)
        body = QRectF(box)
        body.setTop(heading.bottom() + 3)
        body.setBottom(max(body.top() + self._line, legend.top() - 1))
        if column.layer and column.layer.is_output:
            filters = next((each.filters for each in self._columns if each.filters is not None), None)
            if filters is not None:
                is_wide = legend.width() >= text_width(filters.symbol, "tiny") + theme.px(88)
                title = filters.symbol if is_wide else QUANTITY_SYMBOLS[self._shown.quantity]
                self._frame.append(ScaleLegend(legend, title, filters.scale))
            return self._place_outputs(column, body)
        if column.cells.known.any():
            self._frame.append(ScaleLegend(legend, column.cells.symbol, column.cells.scale))
        if column.layer is None:
            return self._place_input(column, body)
        return (
            self._place_maps(column, body)
            if column.group.outputs.axes == MAPS
            else place_vector(column, body)
        )

    def _heading(self, column: MapColumn) -> list[Sequence[str]]:
        """The title, the detail, the shape and the number of parameters."""
        shape = column.group.outputs.shape
        sizes = [str(each) for each in (shape[1:] if column.layer is None and shape[0] == 1 else shape)]
        shapes = [" × ".join(sizes), "×".join(sizes)]
        if column.layer is None:
            return [column.title, shapes, column.detail]
        count = column.layer.parameters.stop - column.layer.parameters.start
        counts = [counted(count, "parameter"), f"{count:,} params", f"{count:,} p."] if count else []
        if column.group.is_vector:  # the detail has its shape
            return [column.title, column.detail, counts]
        if self._heading_lines > 3 or not counts:
            return [column.title, column.detail, shapes, *([counts] if counts else [])]
        both = [f"{shapes[0]} · {counts[0]}", *(f"{shapes[1]} · {each}" for each in counts)]
        return [column.title, column.detail, [*both, *shapes]]

    def _take_line(self, body: QRectF) -> QRectF:
        """Take a line off the bottom of a column's body."""
        body.setBottom(max(body.top() + 1, body.bottom() - self._line))
        return QRectF(body.left() + 2, body.bottom() + 1, body.width() - 4, self._line)

    def _place_input(self, column: MapColumn, body: QRectF) -> PlacedColumn:
        channels = column.group.outputs.units
        channel = 0
        if channels not in (1, 3):  # neither grey nor colour
            page = self._pages.shown("input", channels, 1, _unit_of(self._selected, [column.group]))
            self._frame += self._pages.turner("input", self._take_line(body), page, channels, "channel")
            channel = page.start
        margin = min(self._line, body.height() / 4)
        placed = place_picture(column, body.adjusted(0, margin / 2, 0, -margin), channel)
        picture = placed.maps[channel].box
        caption = QRectF(body.left(), picture.bottom() + 2, body.width(), self._line)
        self._frame.append(
            Text(caption, picture_caption(self._shown.model, self._shown.example), size="tiny")
        )
        return placed

    def _stack_of(self, column: MapColumn) -> list[MapColumn]:
        """The neighbouring columns that have the same maps: a layer with filters, and the pools after it."""
        stacks: list[list[MapColumn]] = []
        for each in self._columns[1:]:
            if not stacks or each.filters is not None or each.group.is_vector:
                stacks.append([])
            stacks[-1].append(each)
        return next(stack for stack in stacks if column in stack)

    def _place_maps(self, column: MapColumn, body: QRectF) -> PlacedColumn:
        stack = self._stack_of(column)
        first, count = stack[0], column.group.outputs.units
        leads = not any(each.group in self._placed for each in stack)
        weight = self._followed_weight(first)
        earlier = next((self._placed[each.group] for each in stack if each.group in self._placed), None)
        source = 0
        if earlier:  # its maps stay level with those
            body.setBottom(earlier.box.bottom())
        elif column.filters is not None and has_room_for_filters(column, body):
            source = self._source_channel(column, body, weight)
        all_fit = count <= min(MOST_MAPS, body.height() // theme.px(LEAST_MAP_PITCH))
        turner = self._take_line(body) if leads and not all_fit else None
        room = count if all_fit else min(MOST_MAPS, round(body.height() / theme.px(PAGED_MAP_PITCH)))
        if earlier:
            room = len(earlier.maps)
        groups = [each.group for each in stack]
        current = _unit_of(self._cursor, groups)
        if (
            self._shown.place.phase == "update"
            and self._shown.grain == "neuron"
            and self._shown.current in groups
        ):
            current = self._shown.place.unit  # a whole filter
        selected = weight[0] if weight else self._followed_map(stack)
        key = ("maps", first.group.layer)
        channels = self._pages.shown(key, count, room, current, selected)
        if turner:
            self._frame += self._pages.turner(key, turner, channels, count, "maps")
        most_side = float(theme.px(MOST_MAP_SIDE))
        if earlier:
            most_side = max(theme.px(16), 0.8 * max(grid.box.height() for grid in earlier.maps.values()))
        return place_maps(column, body, channels, source, most_side)

    def _followed_map(self, stack: Sequence[MapColumn]) -> int | None:
        """The map of the selected or inspected cell, if it is in one of these columns."""
        layer, cell = self._followed.unit or (None, 0)
        return next((each.group.outputs.unit_of(cell) for each in stack if each.group.layer == layer), None)

    def _followed_weight(self, column: MapColumn) -> tuple[int, ...] | None:
        """The (filter, channel, row, column) of the selected or inspected weight, if it is in this column."""
        index = self._followed.parameter
        if column.filters is None or index is None:
            return None
        return next(map(tuple, np.argwhere(column.filters.indices == index).tolist()), None)

    def _source_channel(self, column: MapColumn, body: QRectF, weight: tuple[int, ...] | None) -> int:
        """A filter has weights for each channel before it. Show the selected map's, or the turned page."""
        assert column.layer
        count, key = column.layer.inputs, ("channels", column.layer.index)
        before = self._columns[self._columns.index(column) - 1].group
        selected = weight[1] if weight else _unit_of(self._selected, [before])
        page = self._pages.shown(key, count, 1, selected)
        if count > 1:
            self._frame += self._pages.turner(key, self._take_line(body), page, count, "channel", "ch.")
        return page.start

    def _place_outputs(self, column: MapColumn, body: QRectF) -> PlacedColumn:
        shown, count = self._shown, column.group.size
        if shown.model.dataset.autoencoder:
            self._frame.append(ScaleLegend(self._take_line(body), column.cells.symbol, column.cells.scale))
            return place_reconstruction(column, body, shown.network.tape.x.shape)
        target = (
            int(shown.example.y[0]) if shown.example and shown.model.dataset.classes and count > 1 else None
        )
        spotlight = self._cursor or self._selected
        bars = OutputBars(
            body.adjusted(4, 0, -3, 0),
            column.cells,
            column.names,
            target,
            _unit_of(spotlight, [column.group]),
        )
        return PlacedColumn(column, body, [bars], entries={0: left_of(body)})

    # What joins them

    def _links(self) -> list[DiagramPart]:
        parts: list[DiagramPart] = []
        for source, target in pairwise(self._placed.values()):
            within = [
                (right_of(grid.box), left_of(target.maps[each].box)) for each, grid in target.filters.items()
            ]
            parts.append(Links(within))
            starts, ends = source.exits, target.entries
            if source.column.group.layer != target.column.group.layer - 1:
                middle = QPointF(target.box.left(), target.box.center().y())
                parts.append(Text(QRectF(middle - QPointF(10, 10), middle + QPointF(10, 10)), "⋯"))
            elif target.maps and target.column.filters is None and len(starts) == len(ends):  # a pool
                parts.append(Links(list(zip(starts.values(), ends.values(), strict=True)), width=1.2))
            elif len(starts) * len(ends) > MOST_LINKS:
                hub = QPointF(
                    (min(p.x() for p in starts.values()) + min(p.x() for p in ends.values())) / 2,
                    target.box.center().y(),
                )
                parts.append(
                    Links(
                        [*((each, hub) for each in starts.values()), *((hub, each) for each in ends.values())]
                    )
                )
            else:
                pairs = [(start, end) for start in starts.values() for end in ends.values()]
                parts.append(Links(pairs, width=1.2 if 1 in (len(starts), len(ends)) else 0.7))
        return parts


def _number(column: MapColumn) -> str:
    """A hidden layer's number, by which the sentences and the settings know it."""
    return f"{column.layer.index + 1}. " if column.layer and not column.layer.is_output else ""


def _unit_of(spotlight: Spotlight | None, groups: Sequence[UnitGroup]) -> int | None:
    """The map or the unit of a cell, if there is one and it is in one of these groups."""
    return (
        spotlight.group.outputs.unit_of(spotlight.cell) if spotlight and spotlight.group in groups else None
    )
