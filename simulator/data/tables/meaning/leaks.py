"""Inputs that determine the target exactly, so that a high score says nothing of learning."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from simulator.base.arrays import Floats, Integers
from simulator.base.wording import counted, quoted, short_number
from simulator.data.dataset import Feature
from simulator.data.tables.names import listed

CodedColumn = tuple[Feature, Floats]  # a column and its values

_SPARE_ROWS = 10  # beyond those that any rule of the kind would fit
_SAMPLE_ROWS = 700
_MOST_TERMS = 300  # inputs that a formula is sought among
_MOST_TERMS_SHOWN = 6
_MOST_LEAKS_SHOWN = 2
_TOLERANCE = 1e-8  # as a share of the target's range


@dataclass(frozen=True, slots=True)
class Leak:
    """The inputs that give the target away, and a note that says how."""

    inputs: tuple[str, ...]
    note: str


def find_leaks(inputs: Sequence[CodedColumn], targets: Sequence[CodedColumn]) -> Leak | None:
    """All the inputs that give any of the targets away, with one note."""
    leaks = [leak for target in targets if (leak := _find_leak(inputs, target))]
    if not leaks:
        return None
    notes = [leak.note for leak in leaks[:_MOST_LEAKS_SHOWN]]
    if len(leaks) > len(notes):
        notes.append(f"Likewise {counted(len(leaks) - len(notes), 'more target')}.")
    return Leak(tuple(dict.fromkeys(name for leak in leaks for name in leak.inputs)), " ".join(notes))


def _find_leak(inputs: Sequence[CodedColumn], target: CodedColumn) -> Leak | None:
    """One input that gives the target away, or several in a linear formula.

    A rule is sought in a sample of the rows, and then checked on all of them.
    """
    feature, y = target
    rows = np.flatnonzero(~np.isnan(y))
    sample = np.random.default_rng(0).choice(rows, min(len(rows), _SAMPLE_ROWS), replace=False)
    if len(sample) < _SPARE_ROWS or np.ptp(y[sample]) == 0:
        return None
    consequence = "so a high score says little."
    numbers = [each for each in inputs if not each[0].categories]
    if 0 < len(numbers) <= _MOST_TERMS and (formula := _linear_formula(numbers, y, sample)):
        terms, constant = formula
        if feature.categories or len(terms) > _MOST_TERMS_SHOWN:
            rule = f"follows exactly from {listed(list(terms))}"
        else:
            rule = f"is exactly {_formula_text(terms, constant)}"
        return Leak(tuple(terms), f"{quoted(feature.name)} {rule}, {consequence}")
    for source, x in inputs:
        by_thresholds = bool(feature.categories) and not source.categories
        if _determines(x[sample], y[sample], by_thresholds) and _determines(x[rows], y[rows], by_thresholds):
            rule = f"follows exactly from {quoted(source.name)}"
            return Leak((source.name,), f"{quoted(feature.name)} {rule}, {consequence}")
    return None


def _determines(x: Floats, y: Floats, by_thresholds: bool) -> bool:
    """Whether x gives y: each of its few values has one y or, `by_thresholds`, each class one stretch."""
    known = np.flatnonzero(~np.isnan(x))
    order = known[np.argsort(x[known])]
    if len(order) < max(2 * _SPARE_ROWS, len(x) / 2):
        return False
    x_changes, y_changes = np.diff(x[order]) != 0, np.diff(y[order]) != 0
    if (y_changes & ~x_changes).any() or not y_changes.any():
        return False
    # Rows outside the largest class must be enough to rule chance out.
    sizes = np.unique(y[order], return_counts=True)[1]
    if len(order) - sizes.max() < _SPARE_ROWS or len(sizes) > len(order) / 4:
        return False
    return bool(x_changes.sum() < len(order) / 4 or (by_thresholds and y_changes.sum() == len(sizes) - 1))


def _linear_formula(
    inputs: Sequence[CodedColumn], y: Floats, sample: Integers
) -> tuple[dict[str, float], float] | None:
    """The inputs' weights and the constant with which y = Σ w·x + c in every row that has them all."""
    x = np.column_stack([values[sample] for _, values in inputs])
    places = np.flatnonzero(np.isnan(x).mean(axis=0) <= 0.2)  # the inputs with few gaps
    complete = ~np.isnan(x[:, places]).any(axis=1)
    enough = np.flatnonzero(complete)[: 2 * len(places) + 10 * _SPARE_ROWS]
    x = x[enough][:, places]
    sampled_y = y[sample][enough]
    if len(np.unique(x, axis=0)) < len(places) + _SPARE_ROWS or not len(places) or np.ptp(sampled_y) == 0:
        return None
    with np.errstate(all="ignore"):
        ranges = np.where(np.ptp(x, axis=0) > 0, np.ptp(x, axis=0), 1)
        scaled = (x - x.mean(axis=0)) / ranges
        scaled_y = (sampled_y - sampled_y.mean()) / np.ptp(sampled_y)
    if not (np.isfinite(scaled).all() and np.isfinite(scaled_y).all()):
        return None
    # An input that follows from earlier ones would spread the weights over both.
    independent = np.abs(np.diag(np.linalg.qr(scaled, mode="r"))) > _TOLERANCE
    scaled_weights = np.zeros(len(places))
    scaled_weights[independent] = np.linalg.lstsq(scaled[:, independent], scaled_y, rcond=None)[0]
    if np.abs(scaled @ scaled_weights - scaled_y).max() > _TOLERANCE:
        return None
    used = np.abs(scaled_weights) > _TOLERANCE
    weights = (scaled_weights * np.ptp(sampled_y) / ranges)[used]
    constant = float(sampled_y.mean() - x[:, used].mean(axis=0) @ weights)
    terms = [(inputs[place], float(weight)) for place, weight in zip(places[used], weights, strict=True)]
    errors = y - constant - sum(weight * values for (_, values), weight in terms)
    slack = 100 * _TOLERANCE * np.ptp(sampled_y)
    if np.nanmax(np.abs(errors)) > slack:
        return None
    if not abs(constant) > slack:
        constant = 0.0
    return {feature.name: weight for (feature, _), weight in terms}, constant


def _formula_text(terms: dict[str, float], constant: float) -> str:
    """A linear formula in words, such as "a" − 2 × "b" + 5."""
    pieces = []
    for name, weight in terms.items():
        size = short_number(abs(weight), digits=6)
        pieces += ["−" if weight < 0 else "+", quoted(name) if size == "1" else f"{size} × {quoted(name)}"]
    if constant:
        pieces += ["−" if constant < 0 else "+", short_number(abs(constant), digits=6)]
    return " ".join(pieces).removeprefix("+ ")
