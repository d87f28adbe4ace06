"""Numbers such as -999 that stand for a missing value."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from simulator.base.arrays import Floats
from simulator.base.wording import counted, quoted
from simulator.data.tables.reading.columns import TypedColumn
from simulator.data.tables.reading.numbers import number_label, without_gaps

_NEGATIVE_NINES = re.compile(r"-99+(\.9+)?")  # hardly ever a measurement
_CODE = re.compile(r"-?99+(\.9+)?|-9|-(\d)\2{2,}|-[1-9]00+|-32768")


@dataclass(frozen=True, slots=True, eq=False)
class CleanedColumn:
    """A column whose missing codes have become gaps, with a note if it had any."""

    column: TypedColumn  # with NaN where it had a code
    codes: tuple[float, ...] = ()  # also those that it lacks, and that new rows may have
    note: str | None = None


def without_codes(columns: Sequence[TypedColumn], declared: Sequence[float] | None) -> list[CleanedColumn]:
    """Each column with the `declared` codes as gaps or, given None, with the codes that the table shows."""
    if declared is not None:
        return [_cleaned(column, tuple(map(float, declared)), "") for column in columns]
    numbers = {i: c.values for i, c in enumerate(columns) if c.kind == "number" and c.values is not None}
    occurrences: Counter[float] = Counter()
    for values in numbers.values():
        occurrences.update(_outlying_codes(values))
    repeated = sorted(code for code, count in occurrences.items() if count > 1)
    advice = " If it is a real value, set `missing` to []."
    return [
        _cleaned(column, _codes_that_apply(numbers[index], repeated) if index in numbers else (), advice)
        for index, column in enumerate(columns)
    ]


def _outlying_codes(values: Floats) -> dict[float, int]:
    """The values that are written like codes, and lie far outside all the others, with their counts."""
    ends = (np.fmin.reduce(values), np.fmax.reduce(values))
    if not any(_CODE.fullmatch(number_label(end)) for end in ends if not np.isnan(end)):
        return {}
    levels, counts = np.unique(without_gaps(values), return_counts=True)
    # The ordinary values are levels[low:high]. First every code at either end is set aside.
    low, high = 0, len(levels)
    while low < high and levels[low] < 0 and _CODE.fullmatch(number_label(levels[low])):
        low += 1
    while low < high and levels[high - 1] > 0 and _CODE.fullmatch(number_label(levels[high - 1])):
        high -= 1
    if high - low < 2:
        return {}
    # Among mostly blank pixels, the few others say little of what is ordinary.
    sparse = counts[low:high].max() > 0.9 * counts[low:high].sum()
    while True:  # then those that are not far from the ordinary values are taken back
        if low > 0 and not _is_far(levels[low - 1], levels[low], levels[high - 1]):
            low -= 1
        elif high < len(levels) and (sparse or not _is_far(levels[high], levels[low], levels[high - 1])):
            high += 1
        else:
            return {float(levels[i]): int(counts[i]) for i in (*range(low), *range(high, len(levels)))}


def _is_far(code: float, lowest: float, highest: float) -> bool:
    """Whether a code lies too far outside the range of the other values to be one of them."""
    distance = max(lowest - code, code - highest)
    if _NEGATIVE_NINES.fullmatch(number_label(code)):
        return bool(lowest >= 0 or distance > (highest - lowest) / 2)
    return bool(distance > 2 * (highest - lowest))


def _codes_that_apply(values: Floats, codes: list[float]) -> tuple[float, ...]:
    """Those of the table's codes that could not be measurements among this column's values."""
    if not codes:
        return ()
    others = values[~np.isin(values, codes) & ~np.isnan(values)]
    if not len(others):
        return tuple(code for code in codes if code < 0)
    lowest, highest = others.min(), others.max()
    if lowest >= 0 and np.mean(others == 0) > 0.9:
        codes = [code for code in codes if code < 0]
    return tuple(code for code in codes if code < 0 <= lowest or _is_far(code, lowest, highest))


def _cleaned(column: TypedColumn, codes: tuple[float, ...], advice: str) -> CleanedColumn:
    """The column with gaps in place of these codes. `advice` ends its note."""
    if not codes or column.values is None:
        return CleanedColumn(column)
    if column.kind == "number":
        stored_as = {code: code for code in codes}
    else:
        stored_as = {
            c: column.labels.index(number_label(c)) for c in codes if number_label(c) in column.labels
        }
    found = {code: value for code, value in stored_as.items() if (column.values == value).any()}
    if not found:
        return CleanedColumn(column, codes)
    is_code = np.isin(column.values, list(found.values()))
    values = np.where(is_code, np.nan, column.values)
    if column.labels:
        for removed in sorted(found.values(), reverse=True):
            values[values > removed] -= 1  # the later labels move up
    cleaned = replace(
        column,
        values=values,
        labels=tuple(label for index, label in enumerate(column.labels) if index not in found.values()),
        missing=column.missing + int(is_code.sum()),
        distinct=column.distinct - len(found),
        whole=column.kind == "number" and not (values > np.floor(values)).any(),
    )
    written = " or ".join(number_label(code).replace("-", "−") for code in found)
    note = f"{quoted(column.name)} has {written} in {counted(int(is_code.sum()), 'row')}, counted as missing."
    return CleanedColumn(cleaned, codes, note + advice)
