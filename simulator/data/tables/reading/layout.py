"""Where the table is among a file's first rows: below any title, with a header or without."""

import unicodedata
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from math import inf
from statistics import median_high

from simulator.base.errors import StudioError
from simulator.base.wording import counted
from simulator.data.tables.names import folded
from simulator.data.tables.reading.numbers import NUMBER_GAPS, is_infinity, is_number, is_plain_number
from simulator.data.tables.reading.text_files import Row

_SAMPLE_COLUMNS = 60  # enough to tell a header from data, however wide the table


@dataclass(frozen=True, slots=True)
class TableLayout:
    """A table's header, and where its data begins."""

    header: list[str] | None
    first_line: int  # of the data
    skipped: tuple[str, ...]  # titles, comments and units
    width: int  # the cells in a usual row, empty ones included


def filled_count(cells: list[str]) -> int:
    return len(cells) - cells.count("")


def filled_width(cells: list[str]) -> int:
    """The number of cells up to the last that is filled."""
    return next((index + 1 for index in reversed(range(len(cells))) if cells[index]), 0)


def find_layout(head: list[Row], header: bool | None, aligned: bool, known: tuple[str, ...]) -> TableLayout:
    """Find the header and the first row of data among a file's first rows.

    `head` is those that are not empty, with their cells stripped. `header` is the user's choice, and
    `aligned` says that whitespace separates the cells. A row at the top that holds all the `known` names is
    the header, however it looks.
    """
    if aligned:
        _check_lengths(head)
    rows = [cells for _, cells in head]
    body = rows[len(rows) // 2 :]  # taken to be below any title
    width = Counter(map(len, body)).most_common(1)[0][0]
    usual = median_high(map(filled_count, body))  # filled cells in a row of data
    sampled = [column for column in range(width) if min(column, width - 1 - column) < _SAMPLE_COLUMNS // 2]
    numeric = [column for column in sampled if _mostly_numbers(_present_cells(body[:20], column))]

    def is_title(cells: list[str]) -> bool:
        if len(cells) == width == usual == 2 and not cells[0]:
            return False  # the header of row numbers and one column
        return (
            cells[0].startswith("sep=")
            or 2 * filled_count(cells) <= usual
            or (aligned and len(cells) > width)
        )

    def is_data(cells: list[str]) -> bool:
        values = [cell for column in numeric for cell in _present_cells([cells], column)]
        numbers = sum(map(is_number, values))
        if numbers == 0:
            return not values and not is_title(cells) and filled_count(cells) >= usual - len(numeric)
        if numbers == len(values) > 1 and len(cells) > width > len(numeric):
            return True  # a row whose name has a space in it, which is refused as any other would be
        return 2 * numbers >= len(values) and not (aligned and is_title(cells))

    start = next((index for index, cells in enumerate(rows) if is_data(cells)), len(rows))
    if not numeric:
        start = next((index for index, cells in enumerate(rows) if filled_count(cells) >= usual), 0)
    # The header is one of the rows above the data, or else the first row that passed for data.
    above = {index: _uncommented(rows[index]) for index in range(start)}
    candidates = [index for index, cells in above.items() if not is_title(cells)]

    def header_score(index: int) -> tuple[int, bool, bool, int]:
        # Names come before their units, and after a title of as many words.
        touches_next = index + 1 == len(head) or head[index + 1][0] == head[index][0] + 1
        names = above[index]
        return (
            min(len(set(names) - {""}), usual),
            not rows[index][0].startswith("#"),
            touches_next,
            direction * index,
        )

    direction = 1 if aligned else -1  # a tie goes to the lowest row of aligned text, else to the highest
    best = max(candidates, key=header_score, default=None)
    names: list[str] | None = None
    named = _row_with(known, rows[: start + 1]) if header is not False else None
    if named is not None:
        names = above.pop(named, None) or _uncommented(rows[named])
        start = max(start, named + 1) if start < len(rows) else named + 1
    elif best is not None and header is False:
        start = best
    elif best is not None and (header or _covers_columns(above[best], usual) or start == len(rows)):
        names = above.pop(best)
    elif start < len(rows) and (header or (header is None and _is_header_after_all(rows[start:], numeric))):
        names = _uncommented(rows[start])
        start += 1
    if names and _has_row_names(names, rows[start:], width):
        names = ["", *names]
    skipped = tuple(" ".join(filter(None, rows[index])) for index in above if index < start)
    first_line = head[start][0] if start < len(head) else head[-1][0] + 1
    return TableLayout(names, first_line, skipped, width)


def _check_lengths(head: list[Row]) -> None:
    """Refuse rows of numbers that keep changing length, so that none of them passes for a title."""
    lengths = [(line, len(cells)) for line, cells in head if all(map(is_number, cells))]
    changes = [after for before, after in pairwise(lengths) if before[1] != after[1]]
    if len(changes) > max(2, len(lengths) / 2):
        first, width = lengths[0]
        (second, other), (third, another) = changes[:2]
        raise StudioError(
            f"Line {second:,} has {counted(other, 'cell')}, but line {first:,} has {width} and "
            f"line {third:,} has {another}. The lines differ in length: put each row whole on one line."
        )


def _row_with(names: tuple[str, ...], rows: list[list[str]]) -> int | None:
    """The first row that holds all of these names, if there are any."""
    wanted = set(map(folded, names))
    holding = (at for at, cells in enumerate(rows) if wanted <= set(map(folded, _uncommented(cells))))
    return next(holding, None) if wanted else None


def _present_cells(rows: list[list[str]], column: int) -> list[str]:
    """One column of these rows, without gaps or infinities."""
    found = (cells[column] for cells in rows if column < len(cells))
    return [cell for cell in found if cell not in NUMBER_GAPS and not is_infinity(cell)]


def _mostly_numbers(cells: list[str]) -> bool:
    return 2 * sum(map(is_number, cells)) > len(cells)


def _uncommented(cells: list[str]) -> list[str]:
    """The row without a leading "# ", after which NumPy writes its header."""
    return [cells[0].removeprefix("# "), *cells[1:]]


def _covers_columns(names: list[str], usual: int) -> bool:
    """Whether a row has enough names to head rows of `usual` filled cells."""
    return filled_count(names) >= min(usual - 1, 0.75 * usual)


def _is_header_after_all(rows: list[list[str]], numeric: list[int]) -> bool:
    """Whether a first row that would pass for data is a header after all."""
    first = rows[0]
    rest = [cells for cells in rows[1:] if cells != first]
    recurs = any(
        column not in numeric and not is_number(cell) and cell in _present_cells(rest, column)
        for column, cell in enumerate(first[:_SAMPLE_COLUMNS])
    )
    if recurs or not numeric:
        return not recurs
    numbered = [column for column in numeric if column < len(first) and is_number(first[column])]
    # What is left is a row with numbers in it. They are names if they count up, or are unlike those below.
    first = [unicodedata.normalize("NFKC", cell) for cell in first]
    header_numbers = [float(cell) for cell in first if is_plain_number(cell)]
    steps = {round(after - before, 9) for before, after in pairwise(header_numbers)}
    ascends = min(steps, default=0) > 0
    in_digits = all(first[column].isdigit() for column in numbered)
    below = [
        cell for column in numbered for cell in _present_cells(rest[:20], column) if is_plain_number(cell)
    ]
    values = [float(cell) for cell in below]
    outside = not any(
        min(values, default=inf) <= value <= max(values, default=inf) for value in header_numbers
    )
    if len(numbered) < len(_present_cells([first[column : column + 1] for column in numeric], 0)):
        # A word above numbers is a name, unless it is one slip in a row like the others.
        return in_digits and (ascends or outside or 2 * len(numbered) <= len(numeric) - 1)
    if len(steps) != 1 or not ascends or len(header_numbers) < len(numbered):
        return False
    if (steps == {1} or len(header_numbers) > 2) and _heads_labels(first, rest, numeric):
        return True
    # Years, wavelengths and pandas' 0, 1, 2 are whole numbers in even steps.
    whole = [value for cell, value in zip(below, values, strict=True) if cell.lstrip("-").isdigit()]
    counts = steps == {1} and header_numbers[0] == 0
    years = (
        steps == {1} and 1900 <= header_numbers[0] < 2100 and not any(1900 <= value < 2100 for value in whole)
    )
    fractions_below = 2 * len(whole) < len(below)
    return in_digits and (
        years
        or (counts and len(header_numbers) > 3)
        or (fractions_below and (counts or len(header_numbers) > 2))
    )


def _heads_labels(first: list[str], rest: list[list[str]], numeric: list[int]) -> bool:
    """Whether the first row has a word of its own above a few labels that repeat."""
    words = [column for column, cell in enumerate(first[:_SAMPLE_COLUMNS]) if cell and column not in numeric]
    return any(
        0 < 3 * len(set(cells)) <= len(cells) for cells in (_present_cells(rest, column) for column in words)
    )


def _has_row_names(names: list[str], rows: list[list[str]], width: int) -> bool:
    """Whether the rows begin with a name that the header lacks, as R writes them."""
    firsts = [cells[0] for cells in rows]
    return (
        len(names) == width - 1
        and any(filled_width(cells) == width for cells in rows)
        and len(set(firsts)) == len(firsts)
        and all(cell.isdigit() or not is_number(cell) for cell in firsts)
    )
