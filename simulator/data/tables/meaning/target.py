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
from simulator.data.tables.names import name_key
from simulator.data.tables.reading.columns import TypedColumn
from simulator.data.tables.reading.numbers import without_gaps
from simulator.settings.sources import Task

NEARLY_CONSTANT = 0.98  # the share of rows with the commonest value
MANY_CLASSES = 100  # the most that a column of numbers is guessed to hold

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
_MANY_COLUMNS = 10
_SAMPLE_ROWS = 2_000
_QUANTITIES = ("whole numbers", "fractions")


@dataclass(frozen=True, slots=True, eq=False)
class TargetCandidate:
    """A column, or a block of one-hot columns as one, that could be the target."""

    places: tuple[int, ...]  # the indices of its columns in the table
    column: TypedColumn


@dataclass(frozen=True, slots=True, eq=False)
class TargetGuess:
    """The target that was guessed. None means that the rows are clustered."""

    target: TargetCandidate | None
    note: str | None = None  # the doubt, and the other candidate
    holds_class_numbers: bool = False  # so it is classified, however many they are


def holds_classes(column: TypedColumn) -> bool:
    """Whether a column, taken as the target, is classified by default."""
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


def by_usual_name(candidates: Sequence[TargetCandidate], names: Sequence[str]) -> TargetCandidate | None:
    """The candidate with a name that targets have. Beside a column named x, y may be a coordinate."""
    by_key = {name_key(candidate.column.name): candidate for candidate in candidates}
    usual = _TARGET_NAMES if "x" in map(name_key, names) else (*_TARGET_NAMES, "y")
    named = [by_key[name] for name in usual if name in by_key]
    # Beside "survived", the one-hot class_first and class_second are inputs.
    return min(named, key=lambda candidate: len(candidate.places) > 1, default=None)


def guess_labels(
    eligible: Sequence[TargetCandidate], usable: Sequence[TargetCandidate]
) -> TargetCandidate | None:
    """The column of labels that clustering must not see. `eligible` are the candidates that hold classes."""
    if len(usable) <= 2 or not eligible:
        return None
    if usable[0] in eligible and _first_stands_out(_value_kinds(usable)):
        return usable[0]
    return usable[-1] if usable[-1] in eligible else None


def guess_class_column(
    eligible: Sequence[TargetCandidate], usable: Sequence[TargetCandidate]
) -> TargetCandidate | None:
    """The end column of classes that an autoencoder does not give back: one that is unlike the others.

    Coming last is not enough, since all the inputs may be bits or pixels.
    """
    kinds = _value_kinds(usable)
    for inwards in (dict(reversed(kinds.items())), kinds):
        end = next(iter(inwards), None)
        if end in eligible and end in (usable[0], usable[-1]) and _first_stands_out(inwards):
            return end
    return None


def guess_target(
    eligible: Sequence[TargetCandidate],
    usable: Sequence[TargetCandidate],
    task: Task | None,
    *,
    as_typed: bool,
    names_come_last: bool,
) -> TargetGuess:
    """Guess among the `eligible` candidates, by comparing them with all the `usable` ones.

    `as_typed` says that the table is an exercise, and `names_come_last` that its last column names the rows.
    """
    kinds = _value_kinds(usable, as_typed)
    varied = [candidate for candidate in eligible if candidate in kinds]
    if not varied:
        return TargetGuess(eligible[-1] if eligible and as_typed else None)
    first, last = varied[0], varied[-1]
    if task is None and not holds_classes(last.column) and name_key(last.column.name) != "y":
        if len(usable) <= 2 and all(candidate.column.kind == "number" for candidate in usable):
            return TargetGuess(None)  # points in a plane
        if names_come_last and all(kind in _QUANTITIES for kind in kinds.values()):
            why = "The rows are clustered, which is a guess: the last column names them."
            return TargetGuess(None, f"{why} To predict {quoted(last.column.name)} or another, set `target`.")
    if first is next(iter(kinds)) and _first_stands_out(kinds):
        target, other, why = first, last, "it is unlike the other columns"
    elif last is not eligible[-1] and not as_typed:
        target, other, why = last, eligible[-1], "the columns after it are nearly constant"
    else:
        target, other, why = last, first, "it comes last"
    if other is target or (as_typed and target is last):
        return TargetGuess(target)
    note = (
        f"The target {quoted(target.column.name)} is a guess: {why}. "
        f"The other candidate is {quoted(other.column.name)}; set `target` to choose."
    )
    return TargetGuess(target, note, target is first and kinds[first] == "class numbers")


def other_targets(names: Sequence[str], targets: Sequence[int]) -> list[int]:
    """The columns whose names mark them as further targets.

    Beside Y2, Y1 is another answer and would give this one away; but x1, y1, x2, y2 are coordinates.
    """
    stems = [name_key(name).rstrip(digits) for name in names]
    counts = Counter(stems)
    shared = {stems[target] for target in targets}.intersection(_OUTPUT_STEMS)
    marking = {stem for stem in shared if counts[stem] not in (len(stems), counts["x"])}
    return [index for index, stem in enumerate(stems) if stem in marking and index not in targets]


def _value_kinds(candidates: Sequence[TargetCandidate], as_typed: bool = False) -> dict[TargetCandidate, str]:
    """What kind of values each candidate holds, for all but the nearly constant."""
    vocabularies = Counter(candidate.column.labels for candidate in candidates)
    kinds = {}
    for candidate in candidates:
        column = candidate.column
        if column.values is None or column.distinct < 2:
            continue
        levels, counts = np.unique(column.sample(_SAMPLE_ROWS), return_counts=True)
        if len(levels) < 2 or counts.max() > 0.9 * counts.sum():  # too close to call from a sample
            levels, counts = np.unique(without_gaps(column.values), return_counts=True)
        if not as_typed and counts.max() >= min(NEARLY_CONSTANT * counts.sum(), counts.sum() - 1):
            continue
        if len(candidate.places) > 1:
            kinds[candidate] = "one-hot"
        elif column.labels:
            kinds[candidate] = "shared words" if vocabularies[column.labels] > 2 else "words"
        elif not column.whole:
            kinds[candidate] = "fractions"
        elif column.distinct == 2:
            kinds[candidate] = "two values"
        else:
            wide = len(candidates) > _MANY_COLUMNS
            kinds[candidate] = (
                "class numbers" if _are_class_numbers(levels, counts, wide) else "whole numbers"
            )
    return kinds


def _are_class_numbers(levels: Floats, counts: Integers, wide: bool) -> bool:
    """Whether whole numbers repeat and count from 0 or 1. Only a wide table has many, used about evenly."""
    if abs(levels[0]) > 1 or levels[-1] >= 1.5 * len(levels) or 2 * len(levels) > counts.sum():
        return False
    even = bool(counts.max() <= 3 * counts.mean())
    return len(levels) <= _FEW_CLASSES or (wide and even and len(levels) <= MANY_CLASSES)


def _first_stands_out(kinds: Mapping[TargetCandidate, str]) -> bool:
    """Whether the first column is unlike the rest, while the last is not."""
    if len(kinds) < 3:
        return False
    first, *rest = kinds.values()
    if rest.count(first) > len(rest) / 10 or rest[:-1].count(rest[-1]) <= len(rest) // 20:
        return False
    if first not in _QUANTITIES:
        return True
    # A measurement in front is most often an input, unless the others are many and all alike.
    return len(set(rest)) == 1 and len(rest) >= _MANY_COLUMNS
