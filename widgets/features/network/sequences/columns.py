"""Which of a network's groups the chain has room to open, and how wide each column is."""

from dataclasses import dataclass
from itertools import groupby, pairwise

from simulator.layers.tape import INPUTS, SEQUENCE, STEP_PAIRS, SYMBOLS
from simulator.layers.wiring import UnitGroup
from simulator.model.sequence_structure import is_attention
from widgets.controls.theme import theme
from widgets.features.network.sequences.marks import FOLD
from widgets.features.network.sequences.pieces import OUTPUT_WIDTH
from widgets.features.network.sequences.shown_sequence import ShownSequence
from widgets.features.network.tensors.parts import text_width

GAP, FOLD_GAP, MOST_GAP = 20, 8, 72  # between two grids, beside a fold, and at the most
GRID = 62  # the least width of a grid, which is that of its title
NUMBERED_CELL = 28  # the width of a cell that holds "0.00"


@dataclass(eq=False)
class ChainColumn:
    """One group, or several of one head that stand above each other; or else a run of folded groups."""

    groups: list[UnitGroup]
    is_open: bool = True
    width: float = 0.0
    most_width: float = 0.0
    left: float = 0.0
    tucked: UnitGroup | None = None  # pairs of steps that have no column, shown small above these

    @property
    def group(self) -> UnitGroup:
        return self.groups[0]

    @property
    def right(self) -> float:
        return self.left + self.width


class ColumnPlan:
    """Opens the columns that matter most to the group in `focus`, and folds the rest.

    The `marked` group, which the cursor or the selection is in, is always open.
    """

    def __init__(
        self, sequence: ShownSequence, focus: UnitGroup, marked: UnitGroup, *, can_tuck: bool
    ) -> None:
        self._sequence = sequence
        self._focus = focus
        self._marked = marked
        self._can_tuck = can_tuck
        reading = sequence.reading
        self.label_width = _widest(reading.inputs if reading.sequence.symbols else [str(sequence.length)])
        answers = reading.classes or ["−0.00"]
        self.answer_width = max(_widest(answers), text_width("target", "tiny") + 2)
        head = focus.outputs.head or 0
        is_flattened = sequence.network.wiring.groups[1].is_vector and not sequence.unrolled
        groups = [
            each
            for each in sequence.network.wiring.groups
            if each.outputs.step is None
            and (each.outputs.axes != SYMBOLS or is_flattened)
            and each.outputs.head in (None, head if each.layer == focus.layer else 0)
        ]
        self._all = [
            ChainColumn(list(its))
            for _, its in groupby(groups, lambda each: each.layer if _is_projection(each) else each)
        ]
        for column in self._all:
            column.width, column.most_width = self._widths(column.group)

    def _widths(self, group: UnitGroup) -> tuple[float, float]:
        """The least and the greatest width of a group's column."""
        sequence, units = self._sequence, group.outputs.units
        if group.outputs.axes == STEP_PAIRS:
            cells = units * NUMBERED_CELL if units <= 7 else min(180, max(140, units * 11))
            return self.label_width + theme.px(cells), self.label_width + theme.px(min(440, units * 42))
        if group is sequence.output and group.is_vector:
            return theme.px(OUTPUT_WIDTH), theme.px(1.3 * OUTPUT_WIDTH)
        answers = 2 * self.answer_width + 2 if group is sequence.output else 0
        least = GRID - 14 if answers else GRID - 6 if group.outputs.head is not None else GRID + 4
        most = least if group.is_vector else max(least + 30, min(130, units * 10))
        return theme.px(least) + answers, theme.px(most) + answers

    def _in_order_of_need(self) -> list[ChainColumn]:
        sequence, focus = self._sequence, self._focus
        places = {group: place for place, column in enumerate(self._all) for group in column.groups}
        own = [each for each in places if each.layer == focus.layer]
        heads = [each for each in own if each.outputs.head is not None]
        wanted = [self._marked, focus, *sequence.ends.targets, *sequence.ends.sources]
        attention = [each for each in heads if is_attention(each)]
        before = sequence.network.wiring.group(max(INPUTS, focus.layer - 1))
        if heads and focus.stop > heads[-1].stop:
            wanted += [
                *(each for each in own if each.stop > heads[-1].stop),
                sequence.output,
                before,
                *attention,
            ]
        else:
            wanted += [*attention, *(each for each in heads if each.outputs.axes == SEQUENCE)]
            wanted += [sequence.output, before, *heads, *own]
        others = [each for each in places if each.is_last]  # another layer shows only what it passes on
        wanted += sorted(others, key=lambda each: abs(each.layer - focus.layer))
        return list(dict.fromkeys(self._all[places[each]] for each in wanted if each in places))

    def _with_folds(self, opened: list[ChainColumn]) -> list[ChainColumn]:
        columns: list[ChainColumn] = []
        for column, following in zip(self._all, [*self._all[1:], None], strict=True):
            can_tuck = self._can_tuck and column.group.outputs.axes == STEP_PAIRS
            if following:
                following.tucked = None
            if column in opened:
                columns.append(column)
            elif can_tuck and following and following in opened and is_attention(following.group):
                following.tucked = column.group
            elif columns and not columns[-1].is_open:
                columns[-1].groups += column.groups
            else:
                columns.append(ChainColumn(list(column.groups), False, theme.px(FOLD), theme.px(FOLD)))
        return columns

    def placed(self, left: float, width: float) -> list[ChainColumn]:
        """The columns and folds from left to right, in their places."""
        opened: list[ChainColumn] = []
        for column in self._in_order_of_need():
            if not opened or _needed(self._with_folds([*opened, column])) <= width:
                opened.append(column)
        columns = self._with_folds(opened)
        spare = width - _needed(columns)
        if spare < 0:
            opened[0].width += spare
            spare = 0
        growth = sum(each.most_width - each.width for each in columns)
        share = min(1.0, 0.7 * spare / (growth or 1))
        for column in columns:
            column.width += share * (column.most_width - column.width)
        gaps = _gaps(columns)
        spare -= share * growth
        stretch = min(MOST_GAP / GAP, 1 + spare / (sum(gaps) or 1))
        for column, gap in zip(columns, [*gaps, 0], strict=True):
            column.left = left + (spare - (stretch - 1) * sum(gaps)) / 2
            left += column.width + stretch * gap
        return columns


def _is_projection(group: UnitGroup) -> bool:
    """Whether a group is one of a head's shares of a weighted sum, as queries, keys and values are."""
    return group.outputs.head is not None and group.operations[-1].kind == "part"


def _widest(labels: tuple[str, ...] | list[str]) -> float:
    return min(theme.px(64), max(text_width(each, bold=True) for each in set(labels)) + theme.px(5))


def _gaps(columns: list[ChainColumn]) -> list[float]:
    """The least room after each column but the last. Curves that fan out or in need the most."""
    return [
        theme.px(GAP if (one.is_open and other.is_open) or _fans(one) or _fans(other) else FOLD_GAP)
        for one, other in pairwise(columns)
    ]


def _fans(column: ChainColumn) -> bool:
    return column.is_open and len(column.groups) > 1


def _needed(columns: list[ChainColumn]) -> float:
    return sum(each.width for each in columns) + sum(_gaps(columns))
