"""What a column holds: numbers, categories or text, and whether it is any use as an input."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from simulator.arrays import Floats, Integers
from simulator.data.tables.dates import read_dates
from simulator.data.tables.limits import MAX_CATEGORIES
from simulator.data.tables.names import folded, quoted, tidied, words
from simulator.data.tables.numbers import GAPS, among, number_label
from simulator.errors import StudioError
from simulator.wording import counted

Kind = Literal["number", "category", "text"]

DATES = "it holds dates or times"
EMPTY = "it is empty"
ROW_NUMBERS = "it numbers the rows"

_USUAL_CATEGORIES = 100  # a column with more is text, unless the user says otherwise
_ID_NAMES = {"index", "idx", "row", "rowname", "rownames", "rownumber", "no", "nr", "unnamed0"}
_MEASURE = r"^[-+]?\d[\d.,]* ?[\pL°/²³]{1,6}$"
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE = (
    rf"(?i)^([a-z]+,? )?(\d{{1,4}}[-/.] ?\d{{1,2}}[-/.] ?\d{{1,4}}|\d{{4}}-\d\d|\d{{1,2}}:\d\d(:\d\d)?"
    rf"|\d{{1,2}}(st|nd|rd|th|\.)?[- ]{_MONTH}(,?[- ]\d{{2,4}})?|{_MONTH}\.?[- ]\d{{1,4}}(st|nd|rd|th)?)"
    r"($|[T ,].*)"
)


@dataclass(frozen=True, slots=True, eq=False)
class TypedColumn:
    name: str
    cells: pa.ChunkedArray  # as written
    kind: Kind
    values: Floats | None  # (rows,) numbers, or indices into `labels`; NaN in gaps. None if too varied
    labels: tuple[str, ...]
    missing: int
    distinct: int  # exact up to MAX_CATEGORIES
    whole: bool = False  # it holds only whole numbers
    objection: str | None = None  # why it is no input by default
    note: str | None = None  # what was done to its cells
    dates: pa.ChunkedArray | None = None  # its cells, if they are dates or times; read only when wanted

    def as_numbers(self) -> "TypedColumn":
        """A column of dates, counted in days or hours. Any other stays as it is."""
        if self.dates is None:
            return self
        if (dates := read_dates(self.dates)) is None:
            raise StudioError(
                f"{quoted(self.name)} holds dates whose form is mixed or in doubt. Write them as 2024-01-31 "
                "to use them as numbers, or take the column as categories."
            )
        values, note = dates.values, f"{quoted(self.name)} is counted in {dates.unit}."
        missing = int(np.isnan(values).sum())
        return TypedColumn(self.name, self.cells, "number", values, (), missing, self.distinct, note=note)

    def as_categories(self) -> "TypedColumn":
        """A number column with one category for each value. Only for those with few enough."""
        if self.kind != "number" or self.values is None:
            return self
        levels = np.sort(pc.unique(pa.array(self.values, from_pandas=True).drop_null()))
        codes = np.where(np.isnan(self.values), np.nan, np.searchsorted(levels, self.values))
        labels = tuple(map(number_label, levels))
        return TypedColumn(
            self.name, self.cells, "category", codes, labels, self.missing, len(labels), note=self.note
        )


def holds_numbers(values: Floats, gaps: int) -> bool:
    """A few words among many numbers are gaps, but "2, 3, 4, 5 or more" are categories."""
    numbers = values[~np.isnan(values)]
    strays = len(values) - len(numbers) - gaps
    if not strays:
        return len(numbers) > 0
    sample = numbers[:10_000]
    varied = len(np.unique(sample)) > min(10, len(sample) / 2) or bool((sample % 1).any())
    return len(numbers) >= (4 if varied else 50) * strays


def number_column(
    name: str, cells: pa.ChunkedArray, values: Floats, gaps: np.ndarray, lines: Integers
) -> TypedColumn:
    absent = np.isnan(values)
    present = values[~absent] + 0.0
    distinct = len(np.unique(present[: 10 * MAX_CATEGORIES]))
    if distinct <= MAX_CATEGORIES:
        distinct = len(pc.unique(present))
    whole = bool((present == np.rint(present)).all())
    note = None
    if len(strays := np.flatnonzero(absent & ~gaps)):
        note = (
            f"{quoted(name)} has {counted(len(strays), 'cell')} with no number, counted as missing; "
            f"the first is {quoted(cells[int(strays[0])].as_py())} on line {lines[strays[0]]:,}."
        )
    objection = _objection(name, distinct, len(present)) if whole or distinct == 1 else None
    if whole and objection is None:
        objection = _counting_objection(name, cells, present, distinct)
    return TypedColumn(name, cells, "number", values, (), int(absent.sum()), distinct, whole, objection, note)


def label_column(name: str, cells: pa.ChunkedArray) -> TypedColumn:
    missing = int(among(cells, GAPS).sum())
    present = len(cells) - missing
    counts = pc.value_counts(cells)
    spellings: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for entry in counts[: 4 * MAX_CATEGORIES].to_pylist():
        if entry["values"] not in GAPS:
            spellings[folded(entry["values"])][tidied(entry["values"])] += entry["counts"]
    distinct = len(spellings) if len(counts) <= 4 * MAX_CATEGORIES else len(counts)
    labels: tuple[str, ...] = ()
    values = note = None
    if distinct <= MAX_CATEGORIES:
        labels = tuple(spellings[key].most_common(1)[0][0] for key in sorted(spellings))
        values = label_codes(cells, labels)
        if varied := next((list(found) for found in spellings.values() if len(found) > 1), None):
            note = (
                f"In {quoted(name)}, spellings such as {quoted(varied[0])} and {quoted(varied[1])} are one."
            )

    sample = counts.field("values")[:200]
    dates, measures = (sample.filter(pc.match_substring_regex(sample, form)) for form in (_DATE, _MEASURE))
    repeats = 2 * distinct <= present or distinct < present <= 12 or distinct <= 2
    objection = _objection(name, distinct, present)
    kind: Kind = "text"
    if 2 * len(dates) > min(distinct, 200):
        objection = DATES
    elif present and repeats and distinct <= _USUAL_CATEGORIES:
        kind = "category"
    elif objection is None and 2 * len(measures) > len(sample):
        objection = f"its cells, such as {quoted(measures[0].as_py())}, need their units taken out"
    elif objection is None:
        objection = f"it is free text or names, with {distinct:,} different values"
    written = cells if objection == DATES else None
    return TypedColumn(name, cells, kind, values, labels, missing, distinct, False, objection, note, written)


def label_codes(cells: pa.ChunkedArray, labels: tuple[str, ...]) -> Floats:
    """Each cell's index among the labels, or NaN."""
    codes = {folded(label): float(code) for code, label in enumerate(labels)}
    found = pc.unique(cells)
    by_spelling = [np.nan if cell in GAPS else codes.get(folded(cell), np.nan) for cell in found.to_pylist()]
    return np.asarray(pc.take(pa.array(by_spelling, pa.float64()), pc.index_in(cells, found)))


def _objection(name: str, distinct: int, present: int) -> str | None:
    if not present:
        return EMPTY
    if distinct == 1:
        return "it has one value throughout"
    # A store_id with a handful of values is a property of the row, not its name.
    parts = words(name)
    named = bool({"id", "uuid", "guid"} & {*parts[:1], *parts[-1:]})
    return "it is an id" if named and (distinct > 20 or distinct == present) else None


def _counting_objection(name: str, cells: pa.ChunkedArray, present: Floats, distinct: int) -> str | None:
    key = "".join(words(name))
    steps = np.diff(present)
    unique = distinct > MAX_CATEGORIES or distinct == len(present)
    if {"date", "datum", "timestamp"} & set(words(name)) and present.min() > 10_000:  # serial or 20240131
        return DATES
    if len(present) >= 5 and (steps == 1).all() and (present[0] in (0, 1) or len(present) >= 150):
        return ROW_NUMBERS
    if key in _ID_NAMES and (steps > 0).all():
        return ROW_NUMBERS
    padded = pc.any(pc.match_substring_regex(cells[:1000], r"^0\d+$")).as_py()
    if unique and (padded or (key.endswith("id") and (steps > 0).all())):
        return "it is an id"
    return None
