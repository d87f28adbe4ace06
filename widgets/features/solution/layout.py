"""A solution broken into lines of a given width. Any thread may lay one out."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from simulator.analysis.inspector.rounding import Cells
from simulator.base.errors import Progress, ignore_progress
from simulator.export.solution.document import (
    Item,
    Line,
    NetworkPicture,
    ResultTable,
    SectionHeading,
    Solution,
    Symbols,
    column_pieces,
)
from widgets.features.solution.type_boxes import Face, TypeBox, Typesetter, beside, placed

# Lengths are in pixels, before any zoom.
MATH_SIZE, RULE_SIZE, WORD_SIZE = 15, 14, 13
HEADINGS: tuple[tuple[Face, int, int], ...] = (  # by level: the face, the size and the room above
    ("bold", 20, 0),
    ("bold", 16, 18),
    ("bold", 14, 12),
    ("words", 13, 6),
)
INDENT = 16  # of lines, and again of a line's continuation
ITEM_GAP = 20
LEADING = 4  # above and below each row
MOST_ROWS_KEPT_WHOLE = 16  # a longer table may go on over the page, under its headings again
LONGEST_WORD = 24  # characters, after which a word may break


@dataclass(frozen=True, slots=True, eq=False)
class WrappedLine:
    """A heading, a line or a table's row, as it is wrapped."""

    rows: tuple[TypeBox, ...]
    line: Line | None = None
    room_above: float = 0
    is_muted: bool = False
    keeps_with_next: bool = False
    new_page: bool = False
    table_head: "WrappedLine | None" = None  # to repeat, if a page starts with this row

    @property
    def height(self) -> float:
        return self.room_above + sum(row.height + 2 * LEADING for row in self.rows)


def lay_out(solution: Solution, width: float, progress: Progress = ignore_progress) -> list[WrappedLine]:
    """The whole document. Only a piece of a matrix can be wider than `width`, and none is on paper."""
    setter = Typesetter()
    paragraphs: list[WrappedLine] = []
    for count, passage in enumerate(solution.passages):
        progress(count / len(solution.passages))
        if isinstance(passage, SectionHeading):
            face, size, room = HEADINGS[passage.level]
            rows = (setter.text(passage.text, face, size),)
            paragraphs.append(WrappedLine(rows, None, room, keeps_with_next=True, new_page=passage.new_page))
        elif isinstance(passage, ResultTable):
            paragraphs += _table(setter, passage, width - INDENT)
        elif isinstance(passage, NetworkPicture):
            paragraphs.append(WrappedLine((placed([(INDENT, 0, _picture(setter, passage))]),)))
        else:
            paragraphs.append(_line(setter, passage, width - INDENT))
    return paragraphs


def _picture(setter: Typesetter, picture: NetworkPicture) -> TypeBox:
    circles = tuple((x, y, picture.radius) for x, y, _ in picture.units)
    places = [(0.0, 0.0, TypeBox(picture.width, 0, picture.height, strokes=picture.edges, circles=circles))]
    for x, y, symbol in picture.units:
        name = beside(setter.symbols(symbol, RULE_SIZE))
        places.append((x - name.width / 2, y + (name.ascent - name.descent) / 2, name))
    return placed(places)


def _line(setter: Typesetter, line: Line, width: float) -> WrappedLine:
    items: list[list[TypeBox]] = []
    for position, item in enumerate(line.items):
        pieces = _pieces(setter, item, RULE_SIZE if line.is_rule else MATH_SIZE)
        if line.continues(position):
            items[-1] += [TypeBox(4), *pieces]
        else:
            items.append(pieces)
    is_prose = len(line.items) == 1 and isinstance(line.items[0], str)
    rows = tuple(placed([(INDENT, 0, row)]) for row in _wrapped(items, width, 0 if is_prose else INDENT))
    return WrappedLine(rows, line, is_muted=line.is_rule, keeps_with_next=line.is_rule)


def _pieces(setter: Typesetter, item: Item, size: int) -> list[TypeBox]:
    """An item as boxes, between which a line may break."""
    if isinstance(item, str):
        words = re.findall(rf"\S{{1,{LONGEST_WORD}}} ?", " ".join(item.split()))
        return [setter.text(word, "words", WORD_SIZE) for word in words]
    if isinstance(item, Symbols):
        return list(setter.symbols(item.latex, size))
    equals = setter.text(" = ", "math", size)
    pieces = [beside([*setter.symbols(item.symbol, size), equals])] if item.symbol else []
    for piece in item.working:
        pieces += _numbers(setter, piece, size)
    if item.is_answer and isinstance(item.result, str):
        result = [setter.text(item.result, "bold", WORD_SIZE)]
    else:
        result = _numbers(setter, item.result, size)
    return [*pieces, beside([equals, result[0]]), *result[1:]] if item.working else [*pieces, *result]


def _numbers(setter: Typesetter, piece: str | Cells, size: int) -> list[TypeBox]:
    if isinstance(piece, str):  # a number is never parted from the sign before it
        terms = re.split(r"(?= [+−] )|(?<=\S{5})(?= [×÷] \S{9})|(?<=,)(?= )", piece)
        return [setter.text(term, "math", size) for term in terms]
    parts = column_pieces(piece)
    return [setter.matrix(part, size - 1, part is parts[0], part is parts[-1]) for part in parts]


def _wrapped(items: Sequence[Sequence[TypeBox]], width: float, indent: float) -> Iterator[TypeBox]:
    """Rows no wider than `width`. An item breaks only if it would not fit on a row of its own."""
    row: list[tuple[float, float, TypeBox]] = []
    x = 0.0
    for pieces in items:
        whole = sum(piece.width for piece in pieces)
        for position, piece in enumerate(pieces):
            needed = whole if position == 0 and whole <= width - indent else piece.width
            if row and x + needed > width:
                yield placed(row)
                row = []
                x = indent
            row.append((x, 0, piece))
            x += piece.width
        x += ITEM_GAP
    yield placed(row)


def _table(setter: Typesetter, table: ResultTable, width: float) -> Iterator[WrappedLine]:
    head = [[setter.text(each, "words", WORD_SIZE - 1)] for each in table.headings]
    body = [[_pieces(setter, cell, MATH_SIZE) for cell in row.items] for row in table.rows]
    wanted = [
        max(sum(box.width for box in cell) for cell in column) + 1 for column in zip(head, *body, strict=True)
    ]
    least = [max(box.width for cell in column for box in cell) for column in zip(head, *body, strict=True)]
    room = width - ITEM_GAP * (len(wanted) - 1)
    # Where there is too little room, the columns that can wrap give it up in proportion.
    share = min(1.0, max(0.0, (room - sum(least)) / (sum(wanted) - sum(least))))
    widths = [low + share * (high - low) for low, high in zip(least, wanted, strict=True)]

    def rows_of(cells: list[list[TypeBox]]) -> tuple[TypeBox, ...]:
        rows: list[list[tuple[float, float, TypeBox]]] = []
        x = float(INDENT)
        for cell, cell_width in zip(cells, widths, strict=True):
            for position, box in enumerate(_wrapped([cell], cell_width, 0)):
                if position == len(rows):
                    rows.append([])
                rows[position].append((x, 0, box))
            x += cell_width + ITEM_GAP
        return tuple(map(placed, rows))

    heading = WrappedLine(rows_of(head), is_muted=True, keeps_with_next=True)
    yield heading
    for row, cells in zip(table.rows, body, strict=True):
        stays_whole = len(body) <= MOST_ROWS_KEPT_WHOLE and row is not table.rows[-1]
        yield WrappedLine(rows_of(cells), row, keeps_with_next=stays_whole, table_head=heading)
