"""Notes on a table's values, and the merging of many similar notes into one."""

import difflib
import re
from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from simulator.base.arrays import Floats
from simulator.base.wording import counted, quoted
from simulator.data.dataset import Feature
from simulator.data.tables.meaning.leaks import CodedColumn
from simulator.data.tables.meaning.target import NEARLY_CONSTANT
from simulator.data.tables.names import folded, listed
from simulator.data.tables.reading.numbers import without_gaps

_MOST_ALIKE = 3  # notes; more are merged
_USUAL_TO_RARE = 20  # a rare label has at most this fraction of the rows of a usual one
_MOST_RARE_ROWS = 3
_LARGEST_UNSCALED = 20
_QUOTED = re.compile(r'"([^"]*)"')


def rare_label_notes(feature: Feature, values: Floats, *, is_target: bool) -> list[str]:
    """Labels so rare that they may be mistyped. An input's are told only where they resemble another."""
    if not feature.categories:
        return []
    counts = np.bincount(without_gaps(values).astype(np.int64), minlength=len(feature.categories))
    usual = np.median(np.repeat(counts, counts)) if counts.any() else 0
    is_rare = (counts > 0) & (counts <= min(_MOST_RARE_ROWS, usual / _USUAL_TO_RARE))
    common = {
        folded(label): label for label, rare in zip(feature.categories, is_rare, strict=True) if not rare
    }
    notes = []
    for code in np.flatnonzero(is_rare)[:50]:
        label = feature.categories[code]
        meant = difflib.get_close_matches(folded(label), common, n=1, cutoff=0.6 if is_target else 0.8)
        if meant or is_target:
            first = f"row {np.argmax(values == code) + 1:,}"
            where = first if counts[code] == 1 else f"{counted(int(counts[code]), 'row')}, from {first}"
            doubt = f"Is it {quoted(common[meant[0]])}, mistyped?" if meant else "Is it mistyped?"
            notes.append(f"The label {quoted(label)} of {quoted(feature.name)} is only in {where}. {doubt}")
    return notes


def imbalance_notes(target: Feature, values: Floats) -> list[str]:
    """A note if one answer is nearly always right, so that guessing would score well."""
    levels, counts = np.unique(without_gaps(values), return_counts=True)
    if len(levels) < 2 or counts.max() < NEARLY_CONSTANT * counts.sum():
        return []
    return [
        f"{quoted(target.name)} has the same value in {counts.max():,} of {counts.sum():,} rows, "
        "so always giving that answer is nearly always right."
    ]


def exercise_note(columns: Iterable[CodedColumn]) -> str:
    """The note that a table trains as it was typed, with advice if its numbers are large."""
    note = "A truth table or a handful of rows trains as typed: by default, none is held out or scaled."
    if any(
        (np.abs(values) > _LARGEST_UNSCALED).any() for feature, values in columns if not feature.categories
    ):
        note += " Numbers as large as these are hard to learn from: turn `standardize` on."
    return note


def merge_similar_notes(notes: Iterable[str]) -> tuple[str, ...]:
    """Shorten many notes that differ only in names and numbers to the first, and a list."""
    groups: defaultdict[str, list[str]] = defaultdict(list)
    for note in notes:
        groups[re.sub(r"−?\d[\d,.]*( row| cell)?s?", "", _QUOTED.sub("", note))].append(note)
    lines = []
    for first, *rest in groups.values():
        if len(rest) < _MOST_ALIKE:
            lines += [first, *rest]
            continue
        subjects = [match[1] for note in rest if (match := _QUOTED.search(note))]
        lines.append(f"{first} Likewise {listed(subjects, most=4) or f'{len(rest):,} more'}.")
    return tuple(lines)
