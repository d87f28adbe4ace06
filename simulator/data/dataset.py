"""Rows as their source gave them: not split, filled or scaled."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from simulator.arrays import Floats
from simulator.data.conventions import Conventions

Task = Literal["classification", "regression", "clustering"]


@dataclass(frozen=True, slots=True)
class Feature:
    """One column. With categories, its values are indices into them."""

    name: str
    categories: tuple[str, ...] = ()
    missing: tuple[float, ...] = ()  # numbers that stand for a missing value in this column


@dataclass(frozen=True, slots=True, eq=False)
class RowNames:
    """A column that is no input but tells the rows apart, such as ids or names."""

    column: str
    cells: Sequence[str]  # as written, one for each row of the data set


@dataclass(frozen=True, slots=True, eq=False)
class Dataset:
    x: Floats  # (rows, features); NaN where a value is missing
    y: Floats  # (rows,); never NaN, and all zero where there is no target
    features: tuple[Feature, ...]
    target: Feature | None  # its categories are the classes
    image_shape: tuple[int, int] | None = None  # where a row is a picture
    notes: tuple[str, ...] = ()  # what was left out, in words for the user
    row_names: tuple[RowNames, ...] = ()
    conventions: Conventions | None = None  # None for built-in data, and for a run saved in format 1

    @property
    def classes(self) -> tuple[str, ...]:
        return self.target.categories if self.target else ()

    @property
    def task(self) -> Task:
        if self.target is None:
            return "clustering"
        return "classification" if self.classes else "regression"
