"""What a column holds: numbers, categories, dates or text."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from simulator.base.arrays import Floats
from simulator.base.arrow_tables import as_text
from simulator.base.errors import StudioError
from simulator.base.table_limits import MAX_CATEGORIES
from simulator.base.wording import counted, quoted
from simulator.data.tables.names import folded, tidied
from simulator.data.tables.reading.dates import MONTHS, read_dates
from simulator.data.tables.reading.grid import Grid
from simulator.data.tables.reading.numbers import GAPS, is_in, is_plain_number, number_label, without_gaps

Kind = Literal["number", "category", "text"]

_USUAL_CATEGORIES = 100  # a column with more is text, unless the user says otherwise
NUMBER_WITH_UNIT = r"^[-+]?\d[\d.,]* ?[\pL°/²³]{1,6}$"
_SAMPLE_LABELS = 200  # that are looked at for dates and units
_FEW_MEASURES = 12  # up to this many, such as 1st, 2nd and 3rd, are categories
_FULL_WIDTH_TO_ASCII = {0: None} | {0xFEE0 + code: code for code in range(0x21, 0x7F)}  # and NUL is dropped
_MONTH = f"({'|'.join(MONTHS)})[a-z]*"
_DATE = (
    rf"(?i)^([a-z]+,? )?(\d{{1,4}}[-/.] ?\d{{1,2}}[-/.] ?\d{{1,4}}|\d{{4}}-\d\d"
    rf"|\d{{1,2}}:\d\d(:\d\d(\.\d+)?)?"
    rf"|\d{{1,2}}(st|nd|rd|th|\.)?[- ]{_MONTH}(,?[- ]\d{{2,4}})?|{_MONTH}\.?[- ]\d{{1,4}}(st|nd|rd|th)?)"
    r"($|[T ,].*)"
)


@dataclass(frozen=True, slots=True, eq=False)
class TypedColumn:
    """One column, read as numbers or as labels."""

    name: str
    stored: pa.ChunkedArray  # as the grid holds it
    kind: Kind
    values: Floats | None  # (rows,) numbers, or indices into `labels`; NaN in gaps. None if too varied
    labels: tuple[str, ...]
    missing: int
    distinct: int  # exact up to MAX_CATEGORIES
    whole: bool = False  # it holds only whole numbers
    note: str | None = None  # what was done to its cells
    dates: pa.ChunkedArray | None = None  # its cells, if they are dates or times; read only when wanted
    is_index: bool = False  # of a data frame

    @property
    def cells(self) -> pa.ChunkedArray:
        """As text, with "" in the gaps."""
        return as_text(self.stored)

    def sample(self, about: int) -> Floats:
        """The values of `about` so many evenly spaced rows, without the gaps."""
        assert self.values is not None
        step = max(1, len(self.values) // about) | 1  # odd, so that alternating rows are both seen
        return without_gaps(self.values[::step])

    def as_numbers(self) -> "TypedColumn":
        """A column of dates, counted in days or hours. Any other stays as it is."""
        if self.dates is None:
            return self
        if (dates := read_dates(self.dates)) is None:
            raise StudioError(
                f"{quoted(self.name)} holds dates whose form is mixed or in doubt. Write them as 2024-01-31 "
                "to use them as numbers, or take the column as categories."
            )
        note = f"{quoted(self.name)} is counted in {dates.unit}."
        missing = int(np.isnan(dates.values).sum())
        return replace(
            self, kind="number", values=dates.values, labels=(), missing=missing, note=note, dates=None
        )

    def as_categories(self) -> "TypedColumn":
        """A number column with one category for each value. The caller checks that they are few."""
        if self.kind != "number" or self.values is None:
            return self
        levels = np.sort(pc.unique(pa.array(self.values, from_pandas=True).drop_null()))
        codes = np.where(np.isnan(self.values), np.nan, np.searchsorted(levels, self.values))
        labels = tuple(map(number_label, levels))
        return replace(self, kind="category", values=codes, labels=labels, distinct=len(labels), whole=False)


def varied_columns(columns: Sequence[TypedColumn]) -> list[int]:
    """The indices of the columns that are not constant."""
    return [index for index, column in enumerate(columns) if column.distinct > 1]


def holds_numbers(values: Floats, gaps: int) -> bool:
    """Whether a column is one of numbers, given its values (NaN for words) and its count of gaps.

    A few words among many numbers are gaps, but "2, 3, 4, 5 or more" are categories.
    """
    numbers = without_gaps(values)
    non_numbers = len(values) - len(numbers) - gaps
    if not non_numbers:
        return len(numbers) > 0
    sample = numbers[:10_000]
    varied = len(np.unique(sample)) > min(10, len(sample) / 2) or bool((sample % 1).any())
    return len(numbers) >= (4 if varied else 50) * non_numbers


def number_column(grid: Grid, index: int, values: Floats, gaps: np.ndarray) -> TypedColumn:
    """The grid's column at `index`, whose cells have been read as these values."""
    name = grid.names[index]
    absent = np.isnan(values)
    present = values[~absent] + 0.0  # adding zero turns −0 into 0
    distinct = len(np.unique(present[: 10 * MAX_CATEGORIES]))
    if distinct <= MAX_CATEGORIES:
        distinct = len(pc.unique(present))
    note = None
    non_numbers = np.flatnonzero(absent & ~gaps)
    if len(non_numbers):
        first = int(non_numbers[0])
        note = (
            f"{quoted(name)} has {counted(len(non_numbers), 'cell')} with no number, counted as missing; "
            f"the first is {quoted(grid.written(index)[first].as_py())} on {grid.place(first)}."
        )
    return TypedColumn(
        name,
        grid.columns[index],
        "number",
        values,
        labels=(),
        missing=int(absent.sum()),
        distinct=distinct,
        whole=bool((present == np.rint(present)).all()),
        note=note,
        is_index=index < grid.index_columns,
    )


def label_column(grid: Grid, index: int) -> TypedColumn:
    """The grid's column at `index`, as categories or as text, with a label's spellings merged."""
    name = grid.names[index]
    cells = as_text(grid.columns[index])
    missing = int(is_in(cells, GAPS).sum())
    present = len(cells) - missing
    counts = pc.value_counts(cells)
    spellings: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for entry in counts[: 4 * MAX_CATEGORIES].to_pylist():
        if entry["values"] not in GAPS:
            spellings[_label_key(entry["values"])][tidied(entry["values"])] += entry["counts"]
    distinct = len(spellings) if len(counts) <= 4 * MAX_CATEGORIES else len(counts)
    labels: tuple[str, ...] = ()
    values = note = None
    if distinct <= MAX_CATEGORIES:
        labels = tuple(spellings[key].most_common(1)[0][0] for key in _sorted_labels(list(spellings)))
        values = label_codes(cells, labels)
        if varied := next((list(found) for found in spellings.values() if len(found) > 1), None):
            note = (
                f"In {quoted(name)}, spellings such as {quoted(varied[0])} and {quoted(varied[1])} are one."
            )

    declared = pa.types.is_dictionary(grid.columns[index].type)
    sample = counts.field("values")[:_SAMPLE_LABELS]
    dates, measures = (
        pc.sum(pc.match_substring_regex(sample, form)).as_py() for form in (_DATE, NUMBER_WITH_UNIT)
    )
    holds_dates = not declared and 2 * dates > min(distinct, _SAMPLE_LABELS)
    # Categories repeat: twice each on average, or at all in a tiny table.
    repeats = 2 * distinct <= present or distinct < present <= 12 or distinct <= 2
    holds_measures = measures > max(_FEW_MEASURES, len(sample) / 2)
    is_category = (
        (declared or (repeats and not holds_measures))
        and 0 < distinct <= _USUAL_CATEGORIES
        and not holds_dates
    )
    return TypedColumn(
        name,
        cells,
        "category" if is_category else "text",
        values,
        labels,
        missing,
        distinct,
        note=note,
        dates=cells if holds_dates else None,
        is_index=index < grid.index_columns,
    )


def _label_key(label: str) -> str:
    """The same for spellings that differ in case, spacing, width, NUL padding or a closing full stop."""
    key = folded(label.translate(_FULL_WIDTH_TO_ASCII))
    return key[:-1] if key.endswith(".") and key[-2:-1].isalpha() else key


def _sorted_labels(labels: list[str]) -> list[str]:
    """Alphabetical, or by value where all are numbers, so that declared categories sort as a file's do."""
    return sorted(labels, key=float) if all(map(is_plain_number, labels)) else sorted(labels)


def label_codes(cells: pa.ChunkedArray, labels: tuple[str, ...]) -> Floats:
    """Each cell's index among the labels, or NaN."""
    # A run saved in format 1 may have two labels with one key, such as "no" and "no.".
    codes = {key(label): float(code) for key in (_label_key, folded) for code, label in enumerate(labels)}
    found = pc.unique(cells)
    by_spelling = [
        np.nan if cell in GAPS else codes.get(folded(cell), codes.get(_label_key(cell), np.nan))
        for cell in found.to_pylist()
    ]
    return np.asarray(pc.take(pa.array(by_spelling, pa.float64()), pc.index_in(cells, found)))
