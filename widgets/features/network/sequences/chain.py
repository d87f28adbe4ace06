"""A network as a chain of grids from left to right, each with a row for every step."""

from itertools import pairwise

from PySide6.QtCore import QPointF, QRectF

from simulator.analysis.unrolling.sentences import telling_step
from simulator.base.round_numbers import reach
from simulator.layers.tape import STEP_PAIRS
from simulator.layers.wiring import UnitGroup
from simulator.model.sequence_structure import attention_of, is_attention, sources_of
from widgets.controls.shading import Scale
from widgets.controls.theme import Size, theme
from widgets.features.network.sequences import pieces, titles
from widgets.features.network.sequences.columns import ChainColumn, ColumnPlan
from widgets.features.network.sequences.footer import Footer
from widgets.features.network.sequences.marks import Arrow, Chip, Fold, Hatching, lit
from widgets.features.network.sequences.pieces import line_at
from widgets.features.network.sequences.shown_sequence import ShownSequence, Spot
from widgets.features.network.tensors.cells import CellGrid, Cells
from widgets.features.network.tensors.pages import STEPS, Pages
from widgets.features.network.tensors.parts import (
    LEFT,
    LINE,
    RIGHT,
    DiagramPart,
    Outline,
    ScaleLegend,
    Text,
    text_width,
)

LEAST_ROW, MOST_ROW = 12, 30  # the height of a step's row
SMALL, LESS_SMALL = 34, 60  # the side of the tucked scores, with little height and with plenty
HEADS = 30  # the height of the row of every head's weights
LEAST_HEAD = 18  # the side that those shrink to, before some are left out


class ChainLayout:
    """The `parts` of the groups around one in `detail`. The `spot` is marked in them."""

    def __init__(
        self, sequence: ShownSequence, detail: UnitGroup, spot: Spot | None, room: QRectF, pages: Pages
    ) -> None:
        self._sequence = sequence
        self._spot = spot
        self._detail = detail
        self._pages = pages
        self._heads = attention_of(sequence.network, detail.layer)
        self._step = sequence.step_at(spot)
        is_forward = sequence.shown.place.phase in ("ready", "forward")
        if self._step is None and self._heads and is_forward and sequence.parameter is None:
            self._step = telling_step(sequence.reading)
        footer = Footer(sequence, detail.layer, room)
        self._area = footer.room_above
        marked = sequence.group_at(spot) if spot else detail
        self._plan = ColumnPlan(sequence, detail, marked, can_tuck=self._area.height() >= theme.px(230))
        labels = self._plan.label_width
        self.columns = self._plan.placed(room.left() + labels, room.width() - labels - 2)
        self._share_height()
        self._grids: dict[UnitGroup, CellGrid] = {}
        self._marks: list[DiagramPart] = []
        self.parts: list[DiagramPart] = []

        self._add_row_labels(self.columns[0].left - 3, bold=True)
        for column in self.columns:
            self._add_column(column)
        self.parts = [*self._links(), *self._skips(), *self.parts, *self._marks]
        self.parts += footer.parts(pages, self._rows, self._step)

    # Geometry

    def _share_height(self) -> None:
        """Find the rows that all the large grids share, between their headings and their legends."""
        area, length = self._area, self._sequence.length
        pairs = [each for each in self.columns if each.is_open and each.group.outputs.axes == STEP_PAIRS]
        self._label_lines = max((self._lines_of_labels(each) for each in pairs), default=0)
        above = theme.px(2 * LINE + 4)
        self._small = LESS_SMALL if area.height() > theme.px(340) else SMALL
        if pairs:
            tucked = self._small + 6 if any(each.tucked for each in pairs) else 0
            above = theme.px(LINE + tucked + (LINE - 2) * self._label_lines + 4)
        below = theme.px(LINE + 8 + (HEADS if pairs and len(self._heads) > 1 else 0))
        height = max(float(theme.px(LEAST_ROW)), area.height() - above - below)
        self._rows = self._pages.shown(STEPS, length, int(height // theme.px(LEAST_ROW)), self._step)
        self._pitch = min(theme.px(MOST_ROW), height / len(self._rows))
        self._height = self._pitch * len(self._rows)
        self._top = area.top() + above + (height - self._height) / 2
        self._middle = self._top + self._height / 2
        self._lowest = min(area.bottom(), self._top + self._height + below + theme.px(56)) - 2

    def _lines_of_labels(self, column: ChainColumn) -> int:
        """Two, where the labels of a grid's columns fit only by turns."""
        cell = (column.width - self._plan.label_width) / self._sequence.length
        widest = max(text_width(each, "tiny") for each in self._labels)
        return 2 if cell < widest + 1 <= 2 * cell - 3 else 1

    @property
    def _labels(self) -> tuple[str, ...]:
        reading = self._sequence.reading
        numbers = tuple(str(step + 1) for step in range(self._sequence.length))
        return reading.inputs if reading.sequence.symbols else numbers

    def _row(self, step: int, left: float, width: float) -> QRectF:
        return QRectF(left, self._top + (step - self._rows.start) * self._pitch, width, self._pitch)

    # Columns

    def _add_column(self, column: ChainColumn) -> None:
        sequence, group = self._sequence, column.group
        box = QRectF(column.left, self._top, column.width, self._height)
        if not column.is_open:
            room = 2 * min(self._middle - self._area.top(), self._lowest - 10 - self._middle)
            entries = pieces.fold_entries(sequence, column.groups, self._step or 0, room)
            length = min(room, max(Fold.length_for(entries), self._height / 2, 2 * box.width()))
            self.parts.append(
                Fold(QRectF(box.left(), self._middle - length / 2, box.width(), length), entries)
            )
        elif len(column.groups) > 1:
            self._add_stack(column)
        elif group.outputs.axes == STEP_PAIRS:
            self._add_pairs(column, box.adjusted(self._plan.label_width, 0, 0, 0))
        elif group is sequence.output and group.is_vector:
            self._add_heading(group, box)
            self.parts += pieces.output_bars(sequence, box.adjusted(0, 0, 0, theme.px(LINE)), self._spot)
        else:
            if group is sequence.output:
                box.setWidth(box.width() - 2 * self._plan.answer_width - 2)
                self._add_answers(box.right() + 2)
            self._add_heading(group, box)
            if group.is_vector:
                box.adjust(box.width() / 2 - theme.px(17), 0, theme.px(17) - box.width() / 2, 0)
            self._add_grid(group, box)
            self._add_legend(group, box)

    def _add_grid(self, group: UnitGroup, box: QRectF, *, is_small: bool = False) -> CellGrid:
        """A group's cells with their marks. A small grid has every step, and a large one those in view."""
        sequence = self._sequence
        rows = range(sequence.length) if is_small else self._rows
        cells = sequence.cells(group)
        cells = cells[:, None] if group.is_vector else cells[rows.start : rows.stop]
        if is_attention(group) and len(rows) < sequence.length and cells.symbol != "δ":  # shares are thin
            scale = Scale.rising(0, reach(cells.values[cells.known]))
            cells = Cells.coloured(cells.values, cells.indices, cells.known, scale, cells.symbol, group)
        grid = pieces.numbered_grid(box, cells)
        if group.outputs.axes == STEP_PAIRS and cells.scale.low < 0 and not (is_small or grid.numbers):
            grid = pieces.grid_in_powers_of_ten(box, cells)
        self._grids[group] = grid
        self.parts.append(grid)
        if (masked := sequence.reading.masked(group)) is not None:
            self.parts.append(Hatching(grid, masked[rows.start : rows.stop]))
        self._marks += lit(grid, sequence.ends.sources.get(group), dashed=True)
        self._marks += lit(grid, sequence.ends.targets.get(group))
        if self._step is not None and self._step in rows and cells.known.any() and self._is_by_row(group):
            self._marks.append(Outline(grid.span(self._step - rows.start, 0, 1, cells.values.shape[1]), 1.2))
        cursor = sequence.cursor
        if cursor and sequence.group_at(cursor) is group:
            at = box if cursor.cell is None else grid.box_of(cells.pick(cursor.cell))
            self._marks += [Outline(at)] if at else []
        return grid

    def _is_by_row(self, group: UnitGroup) -> bool:
        """Whether the current step has one row of a group to itself. It reads all the keys and values."""
        if self._spot and self._spot.cell is not None and self._sequence.group_at(self._spot) is group:
            return not group.is_vector
        uses = self._sequence.network.tape.uses_of(group.outputs)
        return not group.is_vector and not any(op.kind == "product" and role == "y" for op, role in uses)

    def _add_heading(self, group: UnitGroup, box: QRectF) -> None:
        line = theme.px(LINE)
        room = self._widened(box, 2 * line)
        room.moveBottom(box.top() - 3)
        self.parts.append(titles.heading(self._sequence, group, room, self._detail.layer))

    def _widened(self, box: QRectF, height: float) -> QRectF:
        """Room for text that is centred on a grid, and may reach a little into the gaps beside it."""
        more = min(theme.px(8), self._area.right() - box.right())
        return QRectF(box.left() - more, box.top(), box.width() + 2 * more, height)

    def _add_legend(self, group: UnitGroup, box: QRectF, *, has_bar: bool = True) -> None:
        cells = self._grids[group].cells
        if cells.known.any():
            room = self._widened(box, theme.px(LINE)).translated(0, box.height() + 2)
            title = "δ" if cells.symbol == "δ" else ""
            if self._sequence.reading.masked(group) is not None:
                title = f"hatched: masked   {title}" if box.width() > theme.px(135) else title
            self.parts.append(ScaleLegend(room, title, cells.scale, has_bar=has_bar))

    def _add_stack(self, column: ChainColumn) -> None:
        """Small grids above each other, each between its title and its scale."""
        line, count = theme.px(LINE), len(column.groups)
        share = min((self._lowest - 6 - self._area.top()) / count, theme.px(112))
        top = min(max(self._area.top(), self._middle - count * share / 2), self._lowest - 6 - count * share)
        for place, group in enumerate(column.groups):
            box = QRectF(column.left, top + place * share + line, column.width, share - 2 * line - 1)
            title = self._widened(box, line).translated(0, -line - 1)
            self.parts.append(Text(title, titles.title(self._sequence, group), "ink"))
            self._add_grid(group, box, is_small=True)
            self._add_legend(group, box.translated(0, -3), has_bar=False)

    def _add_pairs(self, column: ChainColumn, box: QRectF) -> None:
        """Pairs of steps, with the steps' labels on both sides, any scores above, and every head below."""
        sequence, group, line = self._sequence, column.group, theme.px(LINE)
        grid = self._add_grid(group, box)
        self._add_legend(group, box)
        self._add_row_labels(box.left() - 3)
        self._add_column_labels(grid)
        top = box.top() - theme.px((LINE - 2) * self._label_lines + LINE + 3)
        heading = QRectF(column.left, top, column.width + theme.px(8), line)
        power = grid.power if grid.numbers else 0
        self.parts.append(Text(heading, titles.in_one_line(sequence, group, power), "ink"))
        if column.tucked:
            side = theme.px(self._small)
            small = QRectF(box.left(), top - side - theme.px(4), side, side)
            self._add_grid(column.tucked, small, is_small=True)
            words = QRectF(
                small.right() + 8, small.center().y() - line, box.right() - small.right(), 2 * line
            )
            cells = sequence.cells(column.tucked)
            self.parts.append(
                Text(line_at(words, 0), titles.in_one_line(sequence, column.tucked), "ink", align=LEFT)
            )
            if cells.known.any():
                self.parts.append(
                    ScaleLegend(line_at(words, 1), "δ" if cells.symbol == "δ" else "", cells.scale, LEFT)
                )
        if is_attention(group) and len(self._heads) > 1:
            self._add_heads(
                group, QRectF(column.left, box.bottom() + line + 4, column.width, theme.px(HEADS - 4))
            )

    def _add_heads(self, current: UnitGroup, box: QRectF) -> None:
        """Each head's weights in small. A click on one shows that head, and dots stand for any left out."""
        sequence, name_width = self._sequence, theme.px(13 if len(self._heads) < 10 else 19)
        least_pitch, dots = theme.px(LEAST_HEAD) + name_width, theme.px(14)
        width = box.width() - (2 * dots if len(self._heads) * least_pitch > box.width() else 0)
        fitting = min(len(self._heads), max(3, int(width // least_pitch)))  # one, with its neighbours
        side = max(1.0, min(box.height(), width / fitting - name_width))
        pitch = side + name_width
        first = max(0, min(len(self._heads) - fitting, self._heads.index(current) - fitting // 2))
        heads = self._heads[first : first + fitting]  # around the current one, so that all can be reached
        left = box.center().x() - pitch * len(heads) / 2
        for end, at in ((0, left - dots), (-1, left + pitch * len(heads))):
            if heads[end] is not self._heads[end]:
                self.parts.append(Text(QRectF(at, box.top(), dots, side), "…", size="tiny"))
        for place, group in enumerate(heads):
            small = QRectF(left + (place + 1) * pitch - side, box.top(), side, side)
            name = QRectF(small.right() - pitch, small.top(), name_width - 3, side)
            colour = "violet" if group is current else "muted"
            text = Text(name, str(first + place + 1), colour, "tiny", align=RIGHT)
            self.parts.append(CellGrid(small, sequence.shown.outputs(group)))
            self.parts.append(Chip(text, sequence.pick_in(group, self._step or 0)))
            if group is current:
                self._marks.append(Outline(small, 1.5))

    def _add_row_labels(self, right: float, *, bold: bool = False) -> None:
        sequence, width, labels = self._sequence, self._plan.label_width - 3, self._labels
        size: Size = "small" if bold and self._pitch >= theme.px(15) else "tiny"
        for step in self._rows:
            colour = "violet" if step == self._step else "ink" if bold else "muted"
            box = self._row(step, right - width, width)
            text = Text(box, (labels[step], str(step + 1)), colour, size, bold, RIGHT)
            self.parts.append(Chip(text, sequence.input_pick(step)) if bold else text)

    def _add_column_labels(self, grid: CellGrid) -> None:
        """The steps that are looked at. Where they do not all fit, only that of the largest number."""
        labels, lines, line = self._labels, self._label_lines, theme.px(LINE - 2)
        width = lines * grid.span(0, 0).width()
        steps = list(range(len(labels)))
        if any(text_width(each, "tiny") > width for each in set(labels)):
            cells = grid.cells
            if self._step is not None and self._step in self._rows:
                cells = cells[self._step - self._rows.start]
            steps = [int(abs(cells.values * cells.known).argmax()) % len(labels)] if cells.known.any() else []
            labels = tuple(f"{step + 1}: {each}" for step, each in enumerate(labels))
            width = theme.px(60)
        for step in steps:
            top = grid.box.top() - 2 - line * (1 + step % lines)
            box = QRectF(grid.span(0, step).center().x() - width / 2, top, width, line)
            self.parts.append(Text(box, labels[step], size="tiny"))

    def _add_answers(self, left: float) -> None:
        """What the network says at each step, beside the target."""
        sequence, width = self._sequence, self._plan.answer_width
        targets = sequence.reading.targets
        size: Size = "small" if self._pitch >= theme.px(15) else "tiny"
        names = QRectF(left, self._top - theme.px(LINE) - 3, width, theme.px(LINE))
        self.parts.append(Text(names, "says", size="tiny"))
        self.parts.append(Text(names.translated(width, 0), "target" if targets else "", size="tiny"))
        for step in self._rows:
            box = self._row(step, left, width)
            self.parts.append(Text(box, sequence.says(step), "ink", size, bold=True))
            self.parts.append(Text(box.translated(width, 0), targets[step] if targets else "", size=size))

    # Links

    def _end(self, column: ChainColumn, group: UnitGroup, *, leaving: bool) -> QPointF:
        """Where a link leaves or reaches a group."""
        x = column.right + 3 if leaving else column.left - 3
        if not column.is_open or group not in self._grids:
            return QPointF(x, self._middle)
        box = self._grids[group].box
        if group is column.tucked or group.is_vector:
            x = box.right() + 3 if leaving else box.left() - 3
        return QPointF(x, box.center().y())

    def _links(self) -> list[DiagramPart]:
        """A link from each group to those made from it. One that passes a column goes under it."""
        network = self._sequence.network
        places = {
            group: place
            for place, column in enumerate(self.columns)
            for group in (*column.groups, column.tucked)
            if group
        }
        links: dict[tuple[float, ...], DiagramPart] = {}  # by their ends, since a fold's groups share those
        for target, place in places.items():
            sources = [each for each in sources_of(network, target) if each in places]
            if not sources or self._sequence.has_skip(target):  # its sources may have no column
                sources = self.columns[place - 1].groups[-1:] if place and target.outputs.head is None else []
            for source in sources:
                if places[source] < place:
                    points = self._route(source, places[source], target, place)
                    is_read = target is self._sequence.shown.current
                    is_short = points[-1].x() - points[0].x() < theme.px(12)
                    is_level = abs(points[-1].y() - points[-2].y()) < 1
                    key = (points[0].x(), points[0].y(), points[-1].x(), points[-1].y())
                    colour = "violet" if is_read else "faint" if is_level else "border"
                    links[key] = Arrow(points, colour, has_head=is_level and not is_short)
        return list(links.values())

    def _route(self, source: UnitGroup, start: int, target: UnitGroup, end: int) -> list[QPointF]:
        first = self._end(self.columns[start], source, leaving=True)
        last = self._end(self.columns[end], target, leaving=False)
        passed = self.columns[start + 1 : end]
        if not any(each.is_open for each in passed):
            return [first, self._end(passed[0], source, leaving=False)] if passed else [first, last]
        low = self._lowest - 4
        last.setY(self._top + 0.8 * self._height)
        return [first, QPointF(passed[0].left + 10, low), QPointF(passed[-1].right - 4, low), last]

    def _skips(self) -> list[DiagramPart]:
        """A line under the chain for each skip that ends in an open column."""
        places = {group: place for place, column in enumerate(self.columns) for group in column.groups}
        middles = [(one.right + other.left) / 2 for one, other in pairwise(self.columns)]
        parts: list[DiagramPart] = []
        for source, target in self._sequence.network.wiring.skips:
            if source in places and target in self._grids and places[target] - places[source] > 1:
                column, bottom = self.columns[places[target]], self._top + self._height
                start = self.columns[places[source]]
                first = QPointF(start.right + 3, bottom - 4 if start.is_open else self._middle)
                left, right = middles[places[source]], middles[places[target] - 1]
                corners = [QPointF(left + 6, self._lowest), QPointF(right - 8, self._lowest)]
                parts.append(
                    Arrow([first, *corners, QPointF(column.left - 2, bottom - 4)], "border", has_head=False)
                )
        return parts
