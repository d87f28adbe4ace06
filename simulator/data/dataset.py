"""Rows as their source gave them: not split, filled or scaled."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np

from simulator.base.arrays import Cells, Floats, Integers
from simulator.base.errors import StudioError
from simulator.base.wording import dimensions
from simulator.layers.input_spec import ImageShape, SequenceSpec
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


@dataclass(frozen=True, eq=False)
class Dataset:
    """The rows to learn from, in their own units, with the names of their columns and classes."""

    x: Cells  # (rows, features); NaN where a value is missing
    y: Floats  # (rows,), or (rows, targets) for several; never NaN, and all zero where there is none
    features: tuple[Feature, ...]
    targets: tuple[Feature, ...]  # one's categories are the classes; several are all numbers, or all yes/no
    image_shape: ImageShape | None = None  # where a row is a picture
    notes: tuple[str, ...] = ()  # what was chosen and left out, in words for the user
    row_names: tuple[RowNames, ...] = ()
    conventions: Conventions | None = None  # None for built-in data, and for a run saved in format 1
    exercise: bool = False  # a truth table or a handful of rows: by default none is held out or scaled
    typed_no: Literal[0, -1] | None = None  # where two classes were typed as numbers: the one that is not 1
    autoencoder: bool = False  # it has no `targets`: a network learns to give back its inputs
    sequence: SequenceSpec | None = None  # where a row is one; with a target at each step, y is (rows, steps)
    own_held_out: int = 0  # how many rows, at the end, the source itself sets aside for testing

    @cached_property
    def gaps(self) -> int:
        """How many inputs are missing."""
        return int(np.count_nonzero(np.isnan(self.x)))

    @property
    def own_held_out_share(self) -> float | None:
        """The `data.held_out` that stands for the source's own test rows, if it has any."""
        share = round(self.own_held_out / len(self.x), 3)
        return min(max(share, 0.001), 0.999) if self.own_held_out else None

    @property
    def symbols(self) -> tuple[str, ...]:
        """What the inputs are indices into, where rows are sequences of symbols."""
        return self.sequence.symbols if self.sequence else ()

    @property
    def each_step(self) -> bool:
        """Whether rows are sequences with a target at each step."""
        return self.sequence is not None and self.sequence.each_step

    @property
    def is_text(self) -> bool:
        """Whether rows are windows on one text."""
        return self.overlap is not None and bool(self.symbols)

    @property
    def is_series(self) -> bool:
        """Whether rows are windows on one series of numbers, whose next value is the target."""
        return self.overlap is not None and not self.symbols

    @property
    def overlap(self) -> int | None:
        """Where rows are windows on one text or series: how many on either side share a step with one."""
        return self.sequence.overlap if self.sequence else None

    @property
    def target(self) -> Feature | None:
        """The target, where there is exactly one."""
        return self.targets[0] if len(self.targets) == 1 else None

    @property
    def classes(self) -> tuple[str, ...]:
        """The classes, where each row has one."""
        return self.target.categories if self.target else ()

    @property
    def supervised(self) -> bool:
        """Whether there is anything for a network to learn."""
        return self.task != "clustering"

    @property
    def several_outputs(self) -> bool:
        """Whether a row has a target for each of several outputs, and not one number or one class."""
        return len(self.targets) > 1 or self.autoencoder

    @property
    def task(self) -> Task:
        """What is learnt. Several yes/no targets are classification too, though they have no `classes`."""
        if not self.targets:
            return "autoencoder" if self.autoencoder else "clustering"
        return "classification" if self.targets[0].categories else "regression"

    @property
    def chosen_task(self) -> Task:
        """The task as `data.task` names it. To a network, a text is classes and a forecast is a number."""
        if self.overlap is None:
            return self.task
        return "text" if self.symbols else "forecast"

    def with_positive(self, label: str | None) -> Self:
        """The same rows with `label` as class 1 of two. None changes nothing."""
        if label is not None and len(self.targets) > 1:
            raise StudioError("data.positive needs one target of two classes, and this data has several.")
        if label is None or self.target is None:
            return self
        if self.each_step:
            raise StudioError("data.positive needs one class for each row, and here each step has its own.")
        target, y = self.target.with_positive(label, self.y)
        return replace(self, targets=(target,), y=y)

    def channel_ranges(self, rows: Integers) -> tuple[Floats, Floats]:
        """The lowest and the highest value of each channel, in these rows of pictures."""
        assert self.image_shape
        channels = self.x.reshape(len(self.x), self.image_shape[0], -1)
        # Each picture's extremes come first, so that the rows are never copied. These pass over NaN.
        lowest, highest = (pick.reduce(pick.reduce(channels, axis=2)[rows]) for pick in (np.fmin, np.fmax))
        return np.nan_to_num(lowest.astype(np.float64)), np.nan_to_num(highest.astype(np.float64))

    def as_pictures(self, shape: tuple[int, ...] | None) -> Self:
        """The same rows as pictures of (height, width) or (channels, height, width). None changes nothing."""
        if shape is None:
            return self
        if math.prod(shape) != len(self.features):
            raise StudioError(
                f"data.shape {dimensions(shape)} makes {math.prod(shape):,} pixels, but a row has "
                f"{len(self.features):,} inputs."
            )
        if self.sequence or any(each.categories for each in self.features):
            raise StudioError("data.shape needs every input to be a number, and no sequence.")
        return replace(self, image_shape=(math.prod(shape[:-2]), shape[-2], shape[-1]))

    def as_autoencoder(self) -> Self:
        """The same inputs as their own targets. Any classes only name the rows."""
        if self.sequence:
            raise StudioError(
                'data.task cannot be "autoencoder" on sequences, which have targets of their own.'
            )
        names = self.row_names
        if self.target and self.classes:
            names = (*names, RowNames(self.target.name, [self.classes[int(each)] for each in self.y]))
        return replace(
            self, y=np.zeros(len(self.x)), targets=(), row_names=names, typed_no=None, autoencoder=True
        )

    def names_of(self, row: int) -> list[tuple[str, str]]:
        """A row's ids and names, each after its column's name. A drawn point has none."""
        if row >= len(self.y):
            return []
        return [(names.column, names.cells[row]) for names in self.row_names if names.cells[row]]
