"""Rows as their source gave them: not split, filled or scaled."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from simulator.base.arrays import Floats
from simulator.base.errors import StudioError
from simulator.settings.conventions import Conventions
from simulator.settings.sources import Task


@dataclass(frozen=True, slots=True)
class Feature:
    """One column. With categories, its values are indices into them."""

    name: str
    categories: tuple[str, ...] = ()
    missing: tuple[float, ...] = ()  # numbers that stand for a missing value in this column

    def with_positive(self, label: str | None, values: Floats) -> tuple[Self, Floats]:
        """This target and its values, with `label` as class 1 of its two. None changes nothing."""
        if label is None:
            return self, values
        if len(self.categories) != 2:
            held = f"has {len(self.categories):,}" if self.categories else "is a quantity"
            raise StudioError(f'data.positive needs a target of two classes, and "{self.name}" {held}.')
        first, second = self.categories
        wanted, first_key, second_key = ("".join(text.casefold().split()) for text in (label, first, second))
        if wanted == second_key:
            return self, values
        if wanted != first_key:
            raise StudioError(f'data.positive cannot be "{label}". It must be "{first}" or "{second}".')
        return replace(self, categories=(second, first)), 1 - values


@dataclass(frozen=True, slots=True, eq=False)
class RowNames:
    """A column that is no input but tells the rows apart, such as ids or names."""

    column: str
    cells: Sequence[str]  # as written, one for each row of the data set


@dataclass(frozen=True, slots=True, eq=False)
class Dataset:
    """The rows to learn from, in their own units, with the names of their columns and classes."""

    x: Floats  # (rows, features); NaN where a value is missing
    y: Floats  # (rows,); never NaN, and all zero where there is no target
    features: tuple[Feature, ...]
    target: Feature | None  # its categories are the classes
    image_shape: tuple[int, int] | None = None  # where a row is a picture
    notes: tuple[str, ...] = ()  # what was chosen and left out, in words for the user
    row_names: tuple[RowNames, ...] = ()
    conventions: Conventions | None = None  # None for built-in data, and for a run saved in format 1
    exercise: bool = False  # a truth table or a handful of rows: by default none is held out or scaled

    @property
    def classes(self) -> tuple[str, ...]:
        return self.target.categories if self.target else ()

    @property
    def task(self) -> Task:
        if self.target is None:
            return "clustering"
        return "classification" if self.classes else "regression"

    def with_positive(self, label: str | None) -> Self:
        """The same rows with `label` as class 1 of two. None changes nothing."""
        if label is None or self.target is None:
            return self
        target, y = self.target.with_positive(label, self.y)
        return replace(self, target=target, y=y)

    def names_of(self, row: int) -> list[tuple[str, str]]:
        """A row's ids and names, each after its column's name. A drawn point has none."""
        if row >= len(self.y):
            return []
        return [(names.column, names.cells[row]) for names in self.row_names if names.cells[row]]
