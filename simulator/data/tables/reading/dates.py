"""Dates and times as numbers, for a column of them that the user wants as an input."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from simulator.base.arrays import Floats, Integers
from simulator.data.tables.reading.numbers import NUMBER_GAPS, is_in

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")

_YEAR, _MONTH, _DAY = r"(?P<year>\d{4})", r"(?P<month>\d\d?)", r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_MONTH_NAME = f"(?P<month>{'|'.join(MONTHS)})[a-z]*"
_CLOCK = (
    r"(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:\.\d+)?))? ?(?P<half>[ap]m)?"
    r" ?(?:z|utc|(?P<zone_sign>[-+])(?P<zone_hour>\d\d):?(?P<zone_minute>\d\d)?)?"
)
_DAY_FIRST, _MONTH_FIRST = (_DAY, _MONTH, _YEAR), (_MONTH, _DAY, _YEAR)
_ORDERS = (
    (_YEAR, _MONTH, _DAY),
    _DAY_FIRST,
    _MONTH_FIRST,
    (_DAY, _MONTH_NAME, _YEAR),
    (_MONTH_NAME, _DAY, _YEAR),
    (_YEAR, _MONTH),
    (_MONTH_NAME, _YEAR),
)
_QUARTER = r"q(?P<quarter>[1-4])"
_PERIODS = (  # as statistical offices write them
    _YEAR + r"(?:[-/m]|-m)(?P<month>0?[1-9]|1[0-2])",
    r"(?P<year>[12]\d{3})(?P<month>0[1-9]|1[0-2])",
    r"(?P<month>0?[1-9]|1[0-2])[-/]" + _YEAR,
    _YEAR + "[- ]" + _MONTH_NAME,
    _YEAR + "[-/ ]?" + _QUARTER,
    _QUARTER + "[-/ ]?" + _YEAR,
    _YEAR + r"[- ]?w(?P<week>\d\d?)",
)


@dataclass(frozen=True, slots=True, eq=False)
class Dates:
    """A column of dates or times as numbers, and their unit in words."""

    values: Floats  # NaN in gaps
    unit: str


def read_dates(cells: pa.ChunkedArray, day_first: bool | None = None) -> Dates | None:
    """The cells as days or hours, or None unless one order of day, month and year fits them all.

    A date with no time is at midnight. 03/04/2020 could be in March or in April: other cells must settle
    that, or else `day_first`.
    """
    found = pc.unique(cells)
    written = found.filter(~is_in(found, NUMBER_GAPS))
    if not len(written):
        return None
    text = pc.utf8_lower(written)
    places = pc.index_in(cells, written)  # each different cell is read once
    if (hours := _hours(_fields(text, _CLOCK))) is not None:
        return Dates(np.asarray(pc.take(hours % 24, places)), "hours since midnight")
    readings = {order: days for order in _ORDERS if (days := _days(text, order)) is not None}
    if day_first is not None and _DAY_FIRST in readings and _MONTH_FIRST in readings:
        del readings[_MONTH_FIRST if day_first else _DAY_FIRST]
    first = next(iter(readings.values()), None)
    if first is None or not all(np.array_equal(first, other) for other in readings.values()):
        return None
    return Dates(np.asarray(pc.take(first, places)), "days since 1 January 1970")


def read_periods(cells: pa.ChunkedArray) -> Floats | None:
    """Cells such as 2024/01, 2024 Q1 or 2024-W05, counted in months, quarters or weeks. Or else None."""
    written = cells.filter(~is_in(cells, NUMBER_GAPS))
    text = pc.utf8_lower(written).combine_chunks()
    fields = next(filter(None, (_fields(text, form) for form in _PERIODS)), None) if len(text) else None
    if fields is None:
        return None
    year = _numbers(fields["year"])
    if "week" in fields:  # week 1 holds 4 January, and day 0 was a Thursday
        new_year = (year.astype(np.int64) - 1970).astype("M8[Y]").astype("M8[D]").astype(np.int64)
        counts = (new_year + 6) // 7 + _numbers(fields["week"])
    elif "quarter" in fields:
        counts = 4 * year + _numbers(fields["quarter"])
    else:
        counts = 12 * year + _months(fields["month"])
    return np.asarray(pc.take(counts, pc.index_in(cells, written)))


def shows_day_first(cells: pa.ChunkedArray) -> bool | None:
    """Whether a date such as 31/01/2020 or 01/31/2020 shows the order. None if none does."""
    over_twelve, any_part = r"(1[3-9]|[23]\d)[-/. ]+", r"\d\d?[-/. ]+"
    for day_first, start in ((True, over_twelve + any_part), (False, any_part + over_twelve)):
        if pc.any(pc.match_substring_regex(cells, rf"^{start}\d{{4}}")).as_py():
            return day_first
    return None


def _fields(text: pa.Array, pattern: str) -> dict[str, pa.Array] | None:
    """The pattern's named groups, if it fits every cell."""
    for cells in (text[:1], text):  # most patterns fail at once
        groups = pc.extract_regex(cells, f"^{pattern}$")
        if groups.null_count:
            return None
    return {field.name: groups.field(field.name) for field in groups.type}


def _numbers(digits: pa.Array) -> Floats:
    """A pattern group's digits as numbers, with 0 where the group is absent."""
    return np.asarray(pc.cast(pc.utf8_lpad(digits, 1, "0"), pa.float64()))


def _months(written: pa.Array) -> Integers:
    """From 1 for January, for a pattern group of all names or all digits."""
    places = pc.index_in(written, pa.array(MONTHS))
    return (_numbers(written) if places.null_count else np.asarray(places) + 1).astype(np.int64)


def _hours(fields: dict[str, pa.Array] | None) -> Floats | None:
    """Hours since midnight, in UTC where a cell names its zone. None if any is no valid time."""
    if fields is None:
        return None
    hour, minute, second = (_numbers(fields[name]) for name in ("hour", "minute", "second"))
    if (hour > 24).any() or (minute > 59).any() or (second >= 61).any():
        return None
    hour = np.where(is_in(fields["half"], ["am", "pm"]), hour % 12 + 12 * is_in(fields["half"], ["pm"]), hour)
    zone = _numbers(fields["zone_hour"]) + _numbers(fields["zone_minute"]) / 60
    return hour + minute / 60 + second / 3600 - np.where(is_in(fields["zone_sign"], ["-"]), -zone, zone)


def _days(text: pa.Array, order: tuple[str, ...]) -> Floats | None:
    """Days since 1970, with the parts of a date in this order. None if any cell is no valid date so."""
    fields = _fields(text, "[-/., ]+".join(order) + f"(?:[t, ]+{_CLOCK})?")
    hours = _hours(fields)
    if fields is None or hours is None:
        return None
    month = _months(fields["month"])
    day = _numbers(fields["day"]) if "day" in fields else np.ones(len(month))
    months = 12 * (_numbers(fields["year"]).astype(np.int64) - 1970) + month - 1
    start, end = (each.astype("M8[M]").astype("M8[D]").astype(np.float64) for each in (months, months + 1))
    if ((month < 1) | (month > 12) | (day < 1) | (day > end - start)).any():
        return None
    days: Floats = start + day - 1 + hours / 24
    return days
