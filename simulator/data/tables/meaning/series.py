"""A table as one series to forecast: which column that is, and the order of its rows in time."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow.compute as pc

from simulator.base.arrays import Floats, Integers
from simulator.base.errors import StudioError
from simulator.base.wording import counted, quoted
from simulator.data.dataset import Dataset, Feature, RowNames
from simulator.data.sequences.series import check_series_size, numbered_steps, series_windows
from simulator.data.sequences.windows import Length
from simulator.data.tables.meaning import coding, unusable
from simulator.data.tables.meaning.missing_codes import without_codes
from simulator.data.tables.meaning.remarks import merge_similar_notes
from simulator.data.tables.meaning.table import Column, Table
from simulator.data.tables.names import listed, name_key, position
from simulator.data.tables.reading.columns import TypedColumn
from simulator.data.tables.reading.dates import read_dates, read_periods
from simulator.data.tables.reading.numbers import without_gaps
from simulator.data.tables.reading.parsing import ParsedTable

_TIME_NAMES = ("t", "time", "timestamp", "date", "year", "quarter", "month", "week", "day", "hour", "step")
_SKIP = 1.5  # an interval this many times the usual one has skipped a step
_FEWEST_GUESSED = 17  # rows; a smaller table is an exercise
_ORDERS = "it puts the rows in order"


@dataclass(frozen=True, slots=True, eq=False)
class SeriesTable(Table):
    """A table whose one target is predicted from its own earlier values."""

    _order: Integers  # the rows that are kept, earliest first

    @property
    def summary(self) -> str:
        sentences = [
            f"Forecast {listed(self.targets)} from its earlier values, over {len(self._order):,} steps."
        ]
        if left_out := sum(each.role == "ignored" and each.reason != _ORDERS for each in self.columns):
            sentences.append(f"Left out: {counted(left_out, 'column')}.")
        if self.dropped:
            sentences.append(f"Dropped: {counted(self.dropped, 'row')} with no time.")
        return " ".join(sentences)

    def in_order(self) -> tuple[Floats, RowNames]:
        """The values, earliest first, and the time of each."""
        values = self._targets[0][1][self._order]
        names = (RowNames(each.name, each.cells.take(self._order).to_pylist()) for each in self._row_names)
        return values, next(names, None) or numbered_steps(len(values))

    def dataset(self, length: Length = "auto") -> Dataset:
        values, times = self.in_order()
        windows = series_windows(values, self._targets[0][0], length, times, self.notes)
        return replace(windows, conventions=self.parsed.conventions)


def is_series(parsed: ParsedTable) -> bool:
    """Whether a table is only dates that all differ, and one column of numbers."""
    rest = [parsed.columns[index] for index in _usable(parsed)]
    if len(rest) != 1 or parsed.rows < _FEWEST_GUESSED:
        return False
    dates = [parsed.columns[index] for index in _dated(parsed)]
    if len(dates) != 1:
        return False
    all_differ = len(pc.unique(dates[0].cells)) >= parsed.rows - dates[0].missing
    return rest[0].kind == "number" and all_differ


def as_series(
    parsed: ParsedTable,
    target: str | Sequence[str] | None,
    ignored: Sequence[str],
    missing: tuple[float, ...] | None,
    *,
    varied: bool = True,
) -> SeriesTable:
    """The table as a series, which must be `varied` to be learnt from.

    An `ignored` column is neither guessed to be the series nor puts the rows in order.
    """
    names = [column.name for column in parsed.columns]
    unwanted = {position(name, names) for name in ignored}
    free = [index for index in range(len(names)) if index not in unwanted]
    place, guess_notes = _series_column(parsed, target, free)
    cleaned = without_codes(parsed.columns, missing)[place]
    series = cleaned.column
    _, values = coding.coded_target(series, "regression", exercise=not varied)

    time = _time_column(parsed, [index for index in free if index != place])
    check_series_size(series.name, parsed.rows - (time.missing if time else 0))
    order, time_notes = _time_order(time) if time else (np.arange(parsed.rows), [])
    if not time and len(free) > 1:
        time_notes = ["The rows are taken in the table's order, since no column is read as their times."]
    columns = []
    for index, column in enumerate(parsed.columns):
        if index == place:
            columns.append(Column(column.name, column.kind, "target", series.missing, codes=cleaned.codes))
        else:
            reason = _ORDERS if column is time else "a forecast sees only its own series"
            columns.append(Column(column.name, column.kind, "ignored", column.missing, reason))
    remarks = merge_similar_notes(
        [*guess_notes, *time_notes, *parsed.notes, *filter(None, [cleaned.note, series.note])]
    )
    left_out = [each.name for each in columns if each.role == "ignored" and each.reason != _ORDERS]
    notes = list(remarks)
    if left_out:
        notes.append(f"Left out, since a forecast sees only its own series: {listed(left_out)}.")
    if dropped := parsed.rows - len(order):
        notes.append(f"Dropped {counted(dropped, 'row')} with no time.")
    return SeriesTable(
        parsed=parsed,
        columns=tuple(columns),
        task="forecast",
        dropped=dropped,
        notes=tuple(notes),
        remarks=remarks,
        leak=None,
        exercise=False,
        _typed=(*parsed.columns[:place], series, *parsed.columns[place + 1 :]),
        _inputs=(),
        _targets=((Feature(series.name, missing=cleaned.codes), values),),
        _kept=np.isin(np.arange(parsed.rows), order),
        _row_names=(time,) if time else (),
        _order=order,
    )


def _dated(parsed: ParsedTable) -> list[int]:
    """The columns of dates, be they written out, a spreadsheet's serial numbers, or such as 2024 Q1."""
    return [
        index
        for index, column in enumerate(parsed.columns)
        if column.dates is not None
        or unusable.reason_to_leave_out(parsed, index, as_typed=False) == unusable.DATES
        or (column.kind != "number" and read_periods(column.cells) is not None)
    ]


def _usable(parsed: ParsedTable) -> list[int]:
    """The columns that are no dates, ids or the like."""
    indices = range(len(parsed.columns))
    return [index for index in indices if not unusable.reason_to_leave_out(parsed, index, as_typed=False)]


def _series_column(
    parsed: ParsedTable, target: str | Sequence[str] | None, free: Sequence[int]
) -> tuple[int, list[str]]:
    """The column that was named, or else the last `free` one of numbers, with a note if that is a guess."""
    names = [column.name for column in parsed.columns]
    if target is not None:
        targets = [target] if isinstance(target, str) else target
        if len(targets) != 1:
            raise StudioError("A forecast is of one series, so `target` must name one column.")
        found = position(targets[0], names)
        if parsed.columns[found].kind != "number":
            raise StudioError(f"A forecast needs a series of numbers, and {quoted(names[found])} is none.")
        return found, []
    numbers = [index for index in free if parsed.columns[index].kind == "number"]
    measured = [index for index in _usable(parsed) if index in numbers]
    likely = [index for index in measured if name_key(names[index]) not in _TIME_NAMES] or numbers
    if not likely:
        raise StudioError("A forecast needs a series of numbers, and the table has no such column.")
    note = f"The series {quoted(names[likely[-1]])} is a guess: it comes last. Set `target` to choose."
    return likely[-1], [note] if len(likely) > 1 else []


def _time_column(parsed: ParsedTable, free: Sequence[int]) -> TypedColumn | None:
    """The first column of dates or, failing that, of numbers such as years that tell the rows apart."""
    columns = [parsed.columns[index] for index in free]
    dates = [parsed.columns[index] for index in _dated(parsed) if index in free]
    counts = [
        each
        for each in columns
        if each.kind == "number" and name_key(each.name) in _TIME_NAMES and each.values is not None
        if len(np.unique(each.values, equal_nan=False)) == len(each.values)
    ]
    return next(iter([*dates, *counts]), None)


def _time_order(time: TypedColumn) -> tuple[Integers, list[str]]:
    """The rows that have a time, earliest first, and notes on what was out of order or skipped."""
    name = quoted(time.name)
    times = _times(time)
    if times is None:
        note = f"The rows are taken in the table's order, since {name} does not settle their dates."
        return np.arange(len(time.stored)), [note]
    dated = np.flatnonzero(~np.isnan(times))
    order = dated[np.argsort(times[dated], kind="stable")]
    intervals = np.diff(times[order])

    def first_before(chosen: np.ndarray) -> str:
        return quoted(time.cells[int(order[chosen.argmax()])].as_py())

    if (intervals == 0).any():
        raise StudioError(
            f"{name} has {first_before(intervals == 0)} more than once, and a series has one value at each "
            "time. Keep one series in the table, or leave that column out to take the rows as they come."
        )
    notes = [] if np.array_equal(order, dated) else [f"The rows were put in order of {name}."]
    if len(intervals) and (skips := intervals > _SKIP * np.median(intervals)).any():
        notes.append(
            f"{name} skips ahead in {counted(int(skips.sum()), 'place')}, first after {first_before(skips)}. "
            "Each row still counts as one step."
        )
    return order, notes


def _times(time: TypedColumn) -> Floats | None:
    """A column's dates as numbers. None if their order is in doubt, or they are only times of day."""
    if (periods := read_periods(time.cells)) is not None:
        return periods
    if time.dates is None:
        apart = pc.replace_substring_regex(time.cells, r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3")  # 20240131
        return dates.values if (dates := read_dates(apart)) else time.values
    if dates := read_dates(time.dates):
        return None if dates.unit.startswith("hours") else dates.values
    # 01/02/2024, 01/03/2024, … come in the same order whether they are days or months.
    first, second = (read_dates(time.dates, day_first) for day_first in (True, False))
    if not (first and second):
        return None
    if not np.array_equal(np.argsort(first.values, kind="stable"), np.argsort(second.values, kind="stable")):
        return None
    return min(first.values, second.values, key=_unevenness)


def _unevenness(times: Floats) -> float:
    intervals = np.diff(np.sort(without_gaps(times)))
    return float(np.ptp(intervals)) if len(intervals) else 0.0
