"""Which columns are no use as inputs, and which of those name the rows."""

import numpy as np
import pyarrow.compute as pc

from simulator.base.table_limits import MAX_CATEGORIES
from simulator.base.wording import quoted
from simulator.data.tables.names import is_unnamed, name_key, words
from simulator.data.tables.reading.columns import NUMBER_WITH_UNIT, TypedColumn
from simulator.data.tables.reading.numbers import without_gaps
from simulator.data.tables.reading.parsing import ParsedTable

EMPTY = "it is empty"
CONSTANT = "it has one value throughout"
DATES = "it holds dates or times"
ID = "it is an id"
INDEX = "it is the index"
ROW_NUMBERS = "it numbers the rows"
_FREE_TEXT = "it is free text or names"

_COUNTER_NAMES = {"index", "idx", "row", "rowname", "rownames", "rownumber", "no", "nr", "unnamed0"}
_ID_WORDS = {"id", "uuid", "guid"}
_NUMBERING_WORDS = {"code", "number", "no", "nr", "key", "serial"}
_LONGEST_NAME = 80  # bytes, on average; longer cells are prose


def reason_to_leave_out(parsed: ParsedTable, index: int, *, as_typed: bool) -> str | None:
    """Why a column is no input by default. A table taken `as_typed` keeps constant numbers and counts."""
    column = parsed.columns[index]
    present = parsed.rows - column.missing
    parts = words(column.name)
    if not present:
        return EMPTY
    if column.is_index:
        return INDEX
    if column.dates is not None:
        return DATES
    # A typed column of ones is an input, but a word that repeats is only a remark.
    if column.distinct == 1 and not (as_typed and (column.kind == "number" or parsed.rows == 1)):
        return CONSTANT
    # A store_id with a handful of values is a property of the row, not its name.
    named_id = _ID_WORDS & {*parts[:1], *parts[-1:]} and (column.distinct > 20 or column.distinct == present)
    if named_id and (column.whole or column.kind != "number"):
        return ID
    if column.kind == "text":
        return _reason_for_text(column)
    return _reason_for_whole_numbers(parsed, index, as_typed) if column.whole else None


def names_rows(column: TypedColumn, reason: str | None) -> bool:
    """Whether a column that is left out for this reason tells the rows apart."""
    if reason in (ID, INDEX, ROW_NUMBERS):
        return True
    if not (reason or "").startswith(_FREE_TEXT):
        return False
    sample = column.cells[:1000]
    is_brief: bool = pc.mean(pc.binary_length(sample)).as_py() <= _LONGEST_NAME
    return is_brief and 2 * len(pc.unique(sample)) > len(sample)


def _reason_for_text(column: TypedColumn) -> str:
    """Why a column of text is left out: its numbers have units, or it is free text."""
    sample = pc.unique(column.cells[:1000])
    measures = sample.filter(pc.match_substring_regex(sample, NUMBER_WITH_UNIT))
    if 2 * len(measures) > len(sample):
        return f"its cells, such as {quoted(measures[0].as_py())}, need their units taken out"
    return f"{_FREE_TEXT}, with {column.distinct:,} different values"


def _reason_for_whole_numbers(parsed: ParsedTable, index: int, as_typed: bool) -> str | None:
    """Why whole numbers are left out, if they are dates, row numbers or ids."""
    column = parsed.columns[index]
    assert column.values is not None
    parts = set(words(column.name))
    if {"date", "datum", "timestamp"} & parts and np.nanmin(column.values) > 10_000:  # serial or 20240131
        return DATES
    present = parsed.rows - column.missing
    if column.distinct < min(0.9 * present, MAX_CATEGORIES + 1):
        return None  # values that repeat do not tell the rows apart
    values = without_gaps(column.values)
    steps = np.diff(values)
    ascends = bool((steps > 0).all())
    unnamed = is_unnamed(column.name)
    counts = present >= 5 and (steps == 1).all() and (values[0] in (0, 1) or present >= 150)
    if counts and (not as_typed or (unnamed and parsed.header)):
        return ROW_NUMBERS
    if name_key(column.name) in _COUNTER_NAMES and ascends:
        return ROW_NUMBERS
    zero_padded = pc.any(pc.match_substring_regex(column.cells[:1000], r"^0\d+$")).as_py()
    if zero_padded or (name_key(column.name).endswith("id") and ascends):
        return ID
    # Ids are handed out in order, so they mostly ascend, where measurements ascend half of the time.
    may_be_id = index == 0 and len(parsed.columns) > 2 and (unnamed or parts & _NUMBERING_WORDS)
    if may_be_id and not as_typed and np.median(values) >= 10_000 and np.mean(steps > 0) >= 2 / 3:
        return ID
    return None
