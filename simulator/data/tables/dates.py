"""Dates and times as numbers, for a column of them that the user wants as an input."""

from dataclasses import dataclass
from itertools import product

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from simulator.arrays import Floats
from simulator.data.tables.numbers import NUMBER_GAPS, among

_SECONDS_A_DAY = 86_400
_SAMPLE = 2_000
# As written once every run of separators has become one space.
_DAYS = ("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %b %Y", "%b %d %Y", "%Y %m", "%b %Y")
_CLOCKS = ("%H:%M", "%H:%M:%S")
_FORMS = (*_DAYS, *_CLOCKS, *(f"{day} {clock}" for day, clock in product(_DAYS[:5], _CLOCKS)))


@dataclass(frozen=True, slots=True, eq=False)
class Dates:
    values: Floats  # NaN in gaps
    unit: str


def read_dates(cells: pa.ChunkedArray) -> Dates | None:
    """None unless one form fits every cell: 03/04/2020 alone could be in March or in April."""
    found = pc.unique(cells)
    written = found.filter(~among(found, NUMBER_GAPS))
    text = pc.replace_substring_regex(written, r"(:\d\d)(\.\d+)?Z?$", r"\1")
    text = pc.replace_substring_regex(
        pc.replace_substring_regex(text, r"(\d)T(\d)", r"\1 \2"), "[-/., ]+", " "
    )
    full_years = pc.all(pc.match_substring_regex(text, r"\d{4}")).as_py()
    readings: list[tuple[str, pa.Array]] = []
    for form in _FORMS if full_years else _CLOCKS:
        if not _seconds(text[:_SAMPLE], form).null_count and not (seconds := _seconds(text, form)).null_count:
            readings.append((form, seconds))
    if not len(text) or not readings or not all(seconds.equals(readings[0][1]) for _, seconds in readings):
        return None
    form, seconds = readings[0]
    values = np.asarray(pc.take(seconds, pc.index_in(cells, written)), dtype=np.float64)
    if form in _CLOCKS:
        return Dates(values % _SECONDS_A_DAY / 3600, "hours since midnight")
    return Dates(values / _SECONDS_A_DAY, "days since 1 January 1970")


def _seconds(text: pa.Array, form: str) -> pa.Array:
    return pc.cast(pc.strptime(text, form, "s", error_is_null=True), pa.int64())
