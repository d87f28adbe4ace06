"""Which column is the target, where the user has not said.

It is the column with a usual name. Failing that, it is the end column that is unlike the rest, and otherwise
the last. A nearly constant column is passed over, since it would give a perfect score for nothing.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from string import digits

import numpy as np

from simulator.base.arrays import Floats, Integers
from simulator.base.table_limits import MAX_CATEGORIES
from simulator.base.wording import quoted
from simulator.data.tables.columns import TypedColumn
from simulator.data.tables.names import name_key
from simulator.settings.sources import Task

NEARLY_CONSTANT = 0.98  # the share of rows with the commonest value

_CLASS_NAMES = ("label", "labels", "class", "species", "diagnosis", "variety", "survived", "cluster", "digit")
_TARGET_NAMES = (
    "target",
    *_CLASS_NAMES,
    "outcome",
    "output",
    "churn",
    "quality",
    "price",
    "saleprice",
    "mpg",
)
_OUTPUT_STEMS = ("y", "target", "output", "label")
_FEW_CLASSES = 12  # whole numbers with more values than this are a quantity
_MANY_CLASSES = 100
_MANY_COLUMNS = 10
_SAMPLE_ROWS = 2_000
_QUANTITIES = ("whole numbers", "fractions")


@dataclass(frozen=True, slots=True, eq=False)
class TargetCandidate:
    """A column, or a block of one-hot columns as one, that could be the target."""

    places: tuple[int, ...]  # in the table
    column: TypedColumn


@dataclass(frozen=True, slots=True, eq=False)
class Guess:
    target: TargetCandidate | None
    note: str | None = None  # the doubt, and the other candidate
    numbers_classes: bool = False  # it holds class numbers, however many


def holds_classes(column: TypedColumn) -> bool:
    if column.kind != "number":
        return True
    if column.values is None or not column.whole:
        return False
    if column.distinct == 1:
        return np.nanmax(column.values) in (0, 1) or name_key(column.name) in _CLASS_NAMES
    if name_key(column.name) in _CLASS_NAMES:
        return column.distinct <= MAX_CATEGORIES
    present = len(column.values) - column.missing
    return column.distinct == 2 or column.distinct <= min(_FEW_CLASSES, present / 2)


def usually_named(candidates: Sequence[TargetCandidate], names: Sequence[str]) -> TargetCandidate | None:
    """The candidate with a name that targets have. Beside a column named x, y may be a coordinate."""
    by_key = {name_key(candidate.column.name): candidate for candidate in candidates}
    usual = _TARGET_NAMES if "x" in map(name_key, names) else (*_TARGET_NAMES, "y")
    named = [by_key[name] for name in usual if name in by_key]
    # Beside "survived", the one-hot class_first and class_second are inputs.
    return min(named, key=lambda candidate: len(candidate.places) > 1, default=None)


def guess_labels(
    free: Sequence[TargetCandidate], usable: Sequence[TargetCandidate]
) -> TargetCandidate | None:
    """The column of labels that clustering must not see. `free` are the candidates that hold classes."""
    if len(usable) <= 2 or not free:
        return None
    if usable[0] in free and _first_stands_out(_sorts(usable)):
        return usable[0]
    return usable[-1] if usable[-1] in free else None


def guess_target(
    free: Sequence[TargetCandidate],
    usable: Sequence[TargetCandidate],
    task: Task | None,
    *,
    as_typed: bool,
    names_come_last: bool,
) -> Guess:
    """One of the `free` candidates, judged against all the `usable` ones; or none, for clustering."""
    sorts = _sorts(usable, as_typed)
    varied = [candidate for candidate in free if candidate in sorts]
    if not varied:
        return Guess(free[-1] if free and as_typed else None)
    first, last = varied[0], varied[-1]
    if task is None and not holds_classes(last.column) and name_key(last.column.name) != "y":
        if len(usable) <= 2 and all(candidate.column.kind == "number" for candidate in usable):
            return Guess(None)  # points in a plane
        if names_come_last and all(sort in _QUANTITIES for sort in sorts.values()):
            why = "The rows are clustered, which is a guess: the last column names them."
            return Guess(None, f"{why} To predict {quoted(last.column.name)} or another, set `target`.")
    if first is next(iter(sorts)) and _first_stands_out(sorts):
        target, other, why = first, last, "it is unlike the other columns"
    elif last is not free[-1] and not as_typed:
        target, other, why = last, free[-1], "the columns after it are nearly constant"
    else:
        target, other, why = last, first, "it comes last"
    if other is target or (as_typed and target is last):
        return Guess(target)
    note = (
        f"The target {quoted(target.column.name)} is a guess: {why}. "
        f"The other candidate is {quoted(other.column.name)}; set `target` to choose."
    )
    return Guess(target, note, target is first and sorts[first] == "class numbers")


def other_targets(names: Sequence[str], target: int) -> list[int]:
    """Beside Y2, Y1 is another answer and would give this one away; but x1, y1, x2, y2 are coordinates."""
    stems = [name_key(name).rstrip(digits) for name in names]
    alike = [index for index, stem in enumerate(stems) if stem == stems[target] and stem in _OUTPUT_STEMS]
    return [] if len(alike) in (len(stems), stems.count("x")) else [each for each in alike if each != target]


def _sorts(candidates: Sequence[TargetCandidate], as_typed: bool = False) -> dict[TargetCandidate, str]:
    """What sort of values each candidate holds, for all but the nearly constant."""
    vocabularies = Counter(candidate.column.labels for candidate in candidates)
    sorts = {}
    for candidate in candidates:
        column = candidate.column
        if column.values is None or column.distinct < 2:
            continue
        sample = column.values[:: max(1, len(column.values) // _SAMPLE_ROWS) | 1]
        levels, counts = np.unique(sample[~np.isnan(sample)], return_counts=True)
        if len(levels) < 2 or counts.max() > 0.9 * counts.sum():  # too close to call from a sample
            levels, counts = np.unique(column.values[~np.isnan(column.values)], return_counts=True)
        if not as_typed and counts.max() >= min(NEARLY_CONSTANT * counts.sum(), counts.sum() - 1):
            continue
        if len(candidate.places) > 1:
            sorts[candidate] = "one-hot"
        elif column.labels:
            sorts[candidate] = "shared words" if vocabularies[column.labels] > 2 else "words"
        elif not column.whole:
            sorts[candidate] = "fractions"
        elif column.distinct == 2:
            sorts[candidate] = "two values"
        else:
            wide = len(candidates) > _MANY_COLUMNS
            sorts[candidate] = "class numbers" if _number_classes(levels, counts, wide) else "whole numbers"
    return sorts


def _number_classes(levels: Floats, counts: Integers, wide: bool) -> bool:
    """Whether whole numbers repeat and count from 0 or 1. Only a wide table has many, used about evenly."""
    if abs(levels[0]) > 1 or levels[-1] >= 1.5 * len(levels) or 2 * len(levels) > counts.sum():
        return False
    even = bool(counts.max() <= 3 * counts.mean())
    return len(levels) <= _FEW_CLASSES or (wide and even and len(levels) <= _MANY_CLASSES)


def _first_stands_out(sorts: Mapping[TargetCandidate, str]) -> bool:
    """Whether the first column is unlike the rest, while the last is not."""
    if len(sorts) < 3:
        return False
    first, *rest = sorts.values()
    if rest.count(first) > len(rest) / 10 or rest[:-1].count(rest[-1]) <= len(rest) // 20:
        return False
    if first not in _QUANTITIES:
        return True
    # A measurement in front is most often an input, unless the others are many and all alike.
    return len(set(rest)) == 1 and len(rest) >= _MANY_COLUMNS
