"""A solution as plain text and numbers. It holds nothing of a run, so it can go to another process."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Self

from simulator.analysis.inspector.arithmetic import MatrixTerm, Step, Subject
from simulator.analysis.inspector.rounding import Cells, WrittenStep, WrittenTerm, write_out
from simulator.training.cursor import CursorPosition
from simulator.training.snapshot import Snapshot

UNABRIDGED = 10**6  # terms of a sum, or rows of a matrix: more than any solution has
MATRIX_CHARACTERS = 80  # across; a wider matrix goes on in another piece


@dataclass(frozen=True, slots=True)
class Symbols:
    """Mathematics without numbers of the run. It never holds a user's text."""

    latex: str


@dataclass(frozen=True, slots=True)
class Equation:
    """symbol = working = result. The working is as one would key it in: text, with any matrices between."""

    symbol: str  # LaTeX; empty in a table, whose heading names the result
    working: tuple[str | Cells, ...]  # empty for a number that is given
    result: str | Cells
    formula: str = ""  # LaTeX: the step in symbols alone
    is_answer: bool = False

    @classmethod
    def of(cls, step: Step, symbol: str | None = None) -> Self:
        """One of the inspector's steps, with nothing left out."""
        return cls.of_written(write_out(step, UNABRIDGED, UNABRIDGED), symbol)

    @classmethod
    def of_written(cls, line: WrittenStep, symbol: str | None = None) -> Self:
        result = _text_or_cells(line.result)
        working = joined([part if isinstance(part, str) else _text_or_cells(part) for part in line.parts])
        symbol = line.result.of.symbol if symbol is None else symbol
        return cls(symbol, () if working == (result,) else working, result, line.step.formula)


Item = str | Symbols | Equation  # a str is plain text, and may be a user's


@dataclass(frozen=True, slots=True)
class Anchor:
    """Ties a line to the run: where the cursor is when it has been computed, and what it is about."""

    update: int
    place: CursorPosition
    slot: int | None  # the example's position in the batch; None for a line about the whole batch
    subject: Subject

    def is_at(self, snapshot: Snapshot, slot: int) -> bool:
        """Whether the cursor is on the line, while the example in `slot` is followed."""
        cursor = replace(snapshot.place, unit=None) if self.place.unit is None else snapshot.place
        return (self.update, self.place) == (snapshot.update, cursor) and self.slot in (None, slot)

    def is_about(self, subject: Subject, update: int, slot: int) -> bool:
        """Whether the line concerns a weight or a unit, in one update and for one example."""
        return (self.subject, self.update) == (subject, update) and self.slot in (None, slot)


@dataclass(frozen=True, slots=True)
class SectionHeading:
    """The title of a sheet (level 0), of an update (1), of a phase (2) or of an example (3)."""

    text: str
    level: int
    new_page: bool = False


@dataclass(frozen=True, slots=True)
class Line:
    """Items that follow each other, and wrap where there is no room."""

    items: tuple[Item, ...]
    anchor: Anchor | None = None
    is_rule: bool = False  # it gives the formulas of what follows
    explains_itself: bool = False  # it says what its symbols are, so they need no definitions

    @property
    def has_matrices(self) -> bool:
        return any(isinstance(each, Equation) and not isinstance(each.result, str) for each in self.items)

    def continues(self, position: int) -> bool:
        """Whether an item is words that go on from a symbol, as in "x₁ is age", and so stay close to it."""
        follows_symbol = position > 0 and isinstance(self.items[position - 1], Symbols)
        return follows_symbol and isinstance(self.items[position], str)

    def spaced(self, write: Callable[[Item], str], gap: str) -> str:
        """The items as one text, with a `gap` between those that stand apart."""
        texts = [write(self.items[0])]
        for position, item in enumerate(self.items[1:], 1):
            texts += [" " if self.continues(position) else gap, write(item)]
        return "".join(texts)


@dataclass(frozen=True, slots=True)
class ResultTable:
    """A row for each weight, or for each update. Each item of a row is a cell."""

    headings: tuple[str, ...]
    rows: tuple[Line, ...]


@dataclass(frozen=True, slots=True)
class NetworkPicture:
    """A circle for each unit and a line for each weight. Lengths are in pixels, and y runs down."""

    width: float
    height: float
    radius: float
    units: tuple[tuple[float, float, str], ...]  # x, y and a symbol in LaTeX
    edges: tuple[tuple[float, float, float, float], ...]  # x and y of one end, and of the other


Passage = SectionHeading | Line | ResultTable | NetworkPicture


@dataclass(frozen=True, slots=True)
class Solution:
    """A whole document."""

    passages: tuple[Passage, ...]

    @property
    def title(self) -> str:
        return next(each.text for each in self.passages if isinstance(each, SectionHeading))

    def from_heading(self, position: int) -> Self:
        """The document from one of its headings on. The title is at 0, and what is given at 1."""
        starts = [index for index, each in enumerate(self.passages) if isinstance(each, SectionHeading)]
        return replace(self, passages=self.passages[starts[position] :])

    def lines(self) -> Iterator[Line]:
        """Every line, and every row of a table."""
        for passage in self.passages:
            if isinstance(passage, ResultTable):
                yield from passage.rows
            elif isinstance(passage, Line):
                yield passage


def rule_line(label: str, formulas: list[str]) -> Line:
    """The formulas that the next lines fill in, each once."""
    symbols = tuple(map(Symbols, dict.fromkeys(formulas)))
    return Line((label, *symbols) if label else symbols, is_rule=True)


def joined(parts: list[str | Cells]) -> tuple[str | Cells, ...]:
    """Numbers and signs run together as text, with each matrix a piece of its own."""
    pieces: list[str | Cells] = []
    for part in parts:
        if isinstance(part, str) and pieces and isinstance(pieces[-1], str):
            pieces[-1] += f" {part}"
        else:
            pieces.append(part)
    return tuple(_punctuated(each) if isinstance(each, str) else each for each in pieces)


def _punctuated(text: str) -> str:
    text = re.sub(r"(?<=[+−×÷] )(−[\d.]+(?:e−?\d+)?)", r"(\1)", text)  # as in 3 × (−2)
    text = re.sub(r"\(− (−[\d.]+(?:e−?\d+)?)", r"(−(\1)", text)
    return text.replace("( ", "(").replace("(− ", "(−").replace(" )", ")").replace(" ,", ",")


def _text_or_cells(term: WrittenTerm) -> str | Cells:
    return term.cells if isinstance(term.of, MatrixTerm) else term.text


def column_pieces(cells: Cells) -> list[Cells]:
    """A matrix as runs of columns that each fit across a page."""
    widest = max(len(each) for row in cells for each in row) + 2
    count = max(1, MATRIX_CHARACTERS // widest)
    return [tuple(row[first : first + count] for row in cells) for first in range(0, len(cells[0]), count)]


def characters(item: Item) -> int:
    """About how wide a cell of a table is."""
    if isinstance(item, Equation):
        return sum(len(each) + 3 for each in item.working) + len(item.result)
    return min(len(item), 32) if isinstance(item, str) else 10  # words wrap
