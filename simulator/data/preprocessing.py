"""From a data set's rows to a network's inputs. Everything here is fitted on training rows alone."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from simulator.base.arrays import Floats, Integers
from simulator.base.errors import StudioError
from simulator.data.dataset import Dataset

MOST_CELLS = 100_000_000
_PICTURES_FOR_MEDIANS = 2_000  # of more, an evenly spaced sample says what fills a missing pixel

# name: (the new inputs' names, their values from the two base inputs)
DERIVED: dict[str, tuple[tuple[str, ...], Callable[[Floats], Floats]]] = {
    "squares": (("{0}²", "{1}²"), np.square),
    "product": (("{0}·{1}",), lambda x: x[:, :1] * x[:, 1:]),
    "sines": (("sin {0}", "sin {1}"), np.sin),
}


@dataclass(frozen=True, eq=False)
class Preprocessing:
    """How rows become a network's inputs and targets: gaps filled, one-hot coded and scaled.

    A base input is a scaled number, or one category of a feature as 0 or 1. Derived inputs follow.
    """

    names: tuple[str, ...]  # of every input
    feature: Integers  # (base inputs,) the feature that each comes from
    category: Floats  # (base inputs,) NaN for a number
    fill: Floats  # (features,) what stands in for a missing value
    mean: Floats  # (base inputs,) what is subtracted; of a picture, its channel's lowest value
    deviation: Floats  # what divides it then; of a picture, its channel's range
    derived: tuple[str, ...]
    target_mean: Floats | float  # (outputs,) for several
    target_deviation: Floats | float

    @classmethod
    def fit(
        cls,
        dataset: Dataset,
        rows: Integers,
        *,
        inputs: bool,
        target: bool,
        derived: tuple[str, ...],
    ) -> Self:
        """Fit on these training `rows`. `inputs` and `target` say what to scale.

        Pictures are scaled from 0 to 1, a channel as a whole, so that a pixel means the same at every place.
        """
        pictures = dataset.image_shape is not None
        each_apart = inputs and not pictures and not dataset.symbols
        sample = rows[:: math.ceil(len(rows) / _PICTURES_FOR_MEDIANS)] if pictures else rows
        columns: list[tuple[str, int, float, float, float]] = []  # name, feature, category, mean, deviation
        fill = np.zeros(len(dataset.features))
        for index, feature in enumerate(dataset.features):
            values = dataset.x[sample, index]
            known = values[~np.isnan(values)]
            if feature.categories and len(known):
                codes, counts = np.unique(known, return_counts=True)
                fill[index] = codes[counts.argmax()]
                columns += [(f"{feature.name}: {feature.categories[int(c)]}", index, c, 0, 1) for c in codes]
            elif not feature.categories:
                fill[index] = np.median(known) if len(known) else 0.0
                moments = (
                    _mean_and_deviation(np.nan_to_num(values, nan=fill[index])) if each_apart else (0.0, 1.0)
                )
                columns.append((feature.name, index, np.nan, *moments))
        if not columns:
            raise StudioError("The training rows have no input values.")
        if len(columns) * len(dataset.x) > MOST_CELLS:
            raise StudioError(
                f"{len(dataset.x):,} rows of {len(columns):,} inputs pass the limit of {MOST_CELLS:,} cells. "
                "Each category is an input: leave out a column that has many."
            )
        names, feature_of, category, mean, deviation = zip(*columns, strict=True)
        if inputs and pictures:
            lowest, highest = dataset.channel_ranges(rows)
            span = np.where(highest > lowest, highest - lowest, 1.0)  # a constant channel is only shifted
            mean, deviation = np.repeat([lowest, span], len(names) // len(span), axis=1)
        if inputs and dataset.sequence and not dataset.symbols:  # each step of a series is a target once
            mean, deviation = np.repeat([_mean_and_deviation(dataset.y[rows])], len(names), axis=0).T
        if derived and dataset.sequence:
            raise StudioError("data.derived needs data with two inputs, and these rows are sequences.")
        if derived and len(names) != 2:
            raise StudioError(f"data.derived needs data with two inputs, and this has {len(names)}.")
        derived = tuple(name for name in DERIVED if name in derived)
        of_targets: tuple[Floats | float, Floats | float] = (0.0, 1.0)
        if dataset.autoencoder:
            of_targets = np.array(mean, dtype=np.float64), np.array(deviation, dtype=np.float64)
        elif target and dataset.several_outputs:
            means, deviations = np.array([_mean_and_deviation(column) for column in dataset.y[rows].T]).T
            of_targets = means, deviations
        elif target:
            of_targets = _mean_and_deviation(dataset.y[rows])
        return cls(
            (*names, *(pattern.format(*names) for name in derived for pattern in DERIVED[name][0])),
            np.array(feature_of),
            np.array(category, dtype=np.float64),
            fill,
            np.array(mean, dtype=np.float64),
            np.array(deviation, dtype=np.float64),
            derived,
            *of_targets,
        )

    def codes_like(self, other: "Preprocessing") -> bool:
        """Whether each input can stand for the other's: the same category, or a number that has not moved."""
        one_hot = ~np.isnan(self.category)
        if self.derived != other.derived or not np.array_equal(one_hot, ~np.isnan(other.category)):
            return False
        renamed = [i for i in range(self.base_inputs) if self.names[i] != other.names[i]]
        moved = {self.names[i] for i in renamed} & {other.names[i] for i in renamed}
        return np.array_equal(self.feature, other.feature) and not one_hot[renamed].any() and not moved

    def scaled_like(self, other: Self) -> Self:
        """With the numbers that were fitted for `other`, which it `codes_like`, and its own names."""
        fill = self.fill.copy()
        numeric = self.feature[np.isnan(self.category)]
        fill[numeric] = other.fill[numeric]
        return replace(other, names=self.names, category=self.category, fill=fill)

    @property
    def base_inputs(self) -> int:
        return len(self.feature)

    @cached_property
    def scales_targets(self) -> bool:
        """Whether the network learns its targets in other units than the data's own."""
        return bool(np.any(self.target_deviation != 1) or np.any(self.target_mean != 0))

    def inputs(self, x: Floats) -> Floats:
        """(rows, features) in the data's own units to (rows, inputs)."""
        base = np.take(x, self.feature, axis=1).astype(np.float64, copy=False)
        np.copyto(base, self.fill[self.feature], where=np.isnan(base))
        one_hot = ~np.isnan(self.category)
        base[:, one_hot] = base[:, one_hot] == self.category[one_hot]
        base -= self.mean
        base /= self.deviation
        return self.with_derived(base)

    def with_derived(self, base: Floats) -> Floats:
        """(rows, base inputs) to (rows, inputs), by appending the derived ones."""
        if self.derived:
            base = np.hstack([base, *(DERIVED[name][1](base) for name in self.derived)])
        return np.ascontiguousarray(base)

    def inputs_in_data_units(self, base: Floats) -> Floats:
        """Base inputs back in the data's own units."""
        return base * self.deviation + self.mean

    def targets(self, y: Floats) -> Floats:
        """Targets in the data's own units, scaled as the network learns them."""
        return (y - self.target_mean) / self.target_deviation

    def targets_in_data_units(self, y: Floats) -> Floats:
        """A regression target or prediction back in the data's own units."""
        return y * self.target_deviation + self.target_mean


def _mean_and_deviation(values: Floats) -> tuple[float, float]:
    """The mean and deviation. A constant is only shifted."""
    if values.min() == values.max():
        return float(values[0]), 1.0
    unit = 2.0 ** (np.frexp(np.abs(values).max())[1] - 1)  # exact, and keeps squares from overflowing
    return float(np.mean(values / unit) * unit), float(np.std(values / unit) * unit)
