"""Which of the training rows each fold validates on."""

import math
import re
from collections.abc import Sequence
from typing import Literal

import numpy as np

from simulator.base.arrays import Floats, Integers
from simulator.base.errors import StudioError
from simulator.base.libraries import scikit_learn
from simulator.data.sequences.windows import apart_from
from simulator.model.model import Model

Folds = int | Literal["leave_one_out"] | Sequence[Sequence[int]]
UNUSED = 0.5  # in `fold_membership`, a window that shares a step with one of the fold's


def spreads_classes(model: Model) -> bool:
    """Whether each row has one class, of which each fold takes its share."""
    return bool(model.dataset.classes) and not model.dataset.each_step


def training_rows(model: Model) -> tuple[Integers, Floats]:
    """The rows that are not held out, in order, and their targets. Validation rows are among them."""
    parts = [part for name, part in model.parts.items() if name != "held_out"]
    rows, y = np.concatenate([part.rows for part in parts]), np.concatenate([part.y for part in parts])
    order = rows.argsort()
    return rows[order], y[order]


def fold_count(model: Model, folds: Folds) -> int:
    if isinstance(folds, str):
        return len(training_rows(model)[0])
    return len(folds) if isinstance(folds, Sequence) else folds


def typed_folds(text: str) -> Folds:
    """Read folds from a count, "leave one out", or rows counted from 1: "1-20; 21-30, 35"."""
    if re.sub(r"[\s_-]", "", text).casefold() == "leaveoneout":
        return "leave_one_out"
    if re.fullmatch(r"\s*\d{1,9}\s*", text) and int(text) >= 2:
        return int(text)
    span = r"([1-9]\d{0,5})(?:\s*[-–]\s*(\d{1,6}))?"
    if ";" not in text or re.sub(rf"{span}|[\s,;]", "", text):
        raise StudioError(
            'Folds must be a whole number that is at least 2, "leave one out", or the rows of each fold, '
            'such as "1-20; 21-40".'
        )
    return [
        [
            row - 1
            for first, last in re.findall(span, fold)
            for row in range(int(first), int(last or first) + 1)
        ]
        for fold in text.strip("; ").split(";")
    ]


def make_folds(model: Model, folds: Folds) -> list[Integers]:
    """Each fold's validation rows. Classes are spread evenly, unless each fold is one row.

    A fold of a text or a series is one stretch of it.
    """
    made = _make_folds(model, folds)
    overlap = model.dataset.overlap
    if overlap is not None:
        rows = training_rows(model)[0]
        for number, fold in enumerate(made, 1):
            if not len(apart_from(rows, fold, overlap)):
                raise StudioError(
                    f"Fold {number} leaves no window to train on, since each shares a step with one of its "
                    "own. Use more folds, a shorter data.length or more data."
                )
    return made


def _make_folds(model: Model, folds: Folds) -> list[Integers]:
    rows, y = training_rows(model)
    if len(rows) < 2:
        raise StudioError("Cross-validation needs at least 2 training rows.")
    if isinstance(folds, Sequence) and not isinstance(folds, str):
        return _checked(folds, rows)
    count = fold_count(model, folds)
    if count > len(rows):
        raise StudioError(
            f"There are more folds ({count:,}) than training rows ({len(rows):,}). "
            f"Use at most {len(rows):,}, which leaves one row out at a time."
        )
    if count == len(rows):
        return list(rows[:, None])
    if model.dataset.overlap is not None:
        return np.array_split(rows, count)
    seed = int(model.settings.data.seed) % 2**32
    if spreads_classes(model) and np.unique(y, return_counts=True)[1].min() < count:
        # scikit-learn wants a row of each class in each fold, so a rare class is dealt out here.
        shuffled = np.random.default_rng(seed).permutation(len(rows))
        by_class = rows[shuffled[np.argsort(y[shuffled], kind="stable")]]
        return [np.sort(by_class[first::count]) for first in range(count)]
    model_selection = scikit_learn("model_selection")
    kind = model_selection.StratifiedKFold if spreads_classes(model) else model_selection.KFold
    maker = kind(count, shuffle=True, random_state=seed)
    return [rows[places] for _, places in maker.split(rows, y)]


def fold_membership(model: Model, folds: Sequence[Integers], most: int = 200) -> tuple[Floats, int]:
    """Which fold validates on which training row, as (folds, rows) of 0, 1 and `UNUSED`; and the row count.

    Both axes are thinned to about `most`. Rows are in order of class, which shows that each fold takes its
    share of each.
    """
    rows, y = training_rows(model)
    ordered = rows[np.argsort(y, kind="stable")] if spreads_classes(model) else rows

    def membership(shown: Integers, fold: Integers) -> Floats:
        trains = np.isin(shown, apart_from(shown, np.sort(fold), model.dataset.overlap))
        return np.where(np.isin(shown, fold), 1.0, np.where(trains, 0.0, UNUSED))

    if len(folds) > most:  # thinning both ways would lose the few rows that each fold has
        groups = np.array_split(np.arange(len(folds)), most)
        lines = np.array([membership(ordered, np.concatenate([folds[i] for i in group])) for group in groups])
        starts = np.arange(0, len(rows), max(1, len(rows) // most))
        return np.maximum.reduceat(lines, starts, axis=1), len(rows)
    sample = ordered[:: math.ceil(len(rows) / most)]
    return np.array([membership(sample, fold) for fold in folds]), len(rows)


def _checked(folds: Sequence[Sequence[int]], rows: Integers) -> list[Integers]:
    """Folds given by their rows, as arrays. Refuses rows that are not training rows."""
    if not folds:
        raise StudioError("The list of folds is empty. Give each fold's validation rows.")
    known = set(rows.tolist())
    for number, fold in enumerate(folds, 1):
        if unknown := set(fold) - known:
            raise StudioError(
                f"Fold {number} names row {min(unknown)}, which is not a training row "
                f"(the window, counting from 1, calls it row {min(unknown) + 1}). "
                "Held-out rows never choose a model."
            )
        if not 0 < len(set(fold)) < len(known):
            raise StudioError(f"Fold {number} must validate on some of the training rows, and not on all.")
    return [np.unique(fold) for fold in folds]
