"""A table once each column has its role: what the preview shows, and where its data set comes from."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from simulator.base.arrays import Floats, Integers
from simulator.base.errors import StudioError
from simulator.base.wording import counted
from simulator.data.dataset import Dataset, RowNames
from simulator.data.sequences.windows import Length
from simulator.data.tables.meaning.coding import typed_no
from simulator.data.tables.meaning.leaks import CodedColumn, Leak
from simulator.data.tables.names import listed
from simulator.data.tables.reading.columns import Kind, TypedColumn
from simulator.data.tables.reading.parsing import ParsedTable
from simulator.layers.input_spec import ImageShape
from simulator.settings.sources import Task

Role = Literal["input", "target", "ignored"]

_BARS = 16  # the most in a histogram
_HISTOGRAM_ROWS = 20_000  # a longer column is sampled
_NOTES_IN_ERROR = 8


@dataclass(frozen=True, slots=True)
class Column:
    """What became of one of the table's columns."""

    name: str
    kind: Kind
    role: Role
    missing: int
    reason: str | None = None  # why it is left out, such as "it is an id"
    filled: int = 0  # an input's missing cells, in the rows that are kept
    codes: tuple[float, ...] = ()  # numbers that stand for a missing cell, such as -999


@dataclass(frozen=True, slots=True, eq=False)
class Distribution:
    """A column's values at a glance, without its gaps and missing codes."""

    counts: Integers  # of each bar: equal steps from the lowest number to the highest, or the categories
    span: tuple[float, float] | None  # the lowest and highest number


@dataclass(frozen=True, slots=True, eq=False)
class Table:
    """A parsed table with its targets, inputs and task decided."""

    parsed: ParsedTable  # how the file was read, and its first cells
    columns: tuple[Column, ...]
    task: Task
    dropped: int  # rows that lack a target
    notes: tuple[str, ...]  # sentences for the user: warnings, and all that was left out or changed
    remarks: tuple[str, ...]  # the notes, without those that only repeat `columns` and `dropped`
    leak: Leak | None  # inputs that give the target away
    exercise: bool  # a textbook exercise, not a sample: a truth table or a handful of rows
    _typed: tuple[TypedColumn, ...]  # with gaps in place of missing codes
    _inputs: tuple[CodedColumn, ...]  # each is a pair: a Feature, and its values as numbers
    _targets: tuple[CodedColumn, ...]
    _kept: NDArray[np.bool_]  # (rows,) whether each has all its targets
    _row_names: tuple[TypedColumn, ...]  # the columns that identify a row to the user
    image_shape: ImageShape | None = field(
        default=None, kw_only=True
    )  # where the inputs are a picture's pixels

    @property
    def rows(self) -> int:
        return self.parsed.rows

    @property
    def sheets(self) -> tuple[str, ...]:
        return self.parsed.origin.sheets

    @property
    def targets(self) -> tuple[str, ...]:
        return tuple(feature.name for feature, _ in self._targets)

    @property
    def target(self) -> str | None:
        """The target, where there is exactly one."""
        return self.targets[0] if len(self._targets) == 1 else None

    @property
    def classes(self) -> tuple[str, ...]:
        """The classes, where each row has one."""
        return self._targets[0][0].categories if len(self._targets) == 1 else ()

    @property
    def two_classes(self) -> tuple[str, ...]:
        """The no and the yes, where every target has the same two."""
        classes, *others = {feature.categories for feature, _ in self._targets} or {()}
        return classes if len(classes) == 2 and not others else ()

    @property
    def summary(self) -> str:
        """What will be learnt, and what happens to gaps."""
        inputs = counted(len(self._inputs), "column")
        coded = sum(len(feature.categories) or 1 for feature, _ in self._inputs)
        if coded != len(self._inputs):
            inputs += f" ({coded:,} inputs, with one for each category)"
        rows = counted(self.rows - self.dropped, "row")
        targets = listed(self.targets, most=4)
        if self.classes:
            targets += f" ({len(self.classes):,} classes)"
        elif self.task == "classification":
            targets += " (two classes each)"
        if self.targets:
            sentences = [f"Predict {targets} for {rows} from {inputs}."]
        elif self.task == "autoencoder":
            sentences = [f"Reconstruct {inputs} for {rows}."]
        else:
            sentences = [f"Cluster {rows} by {inputs}."]
        if left_out := sum(column.role == "ignored" for column in self.columns):
            sentences.append(f"Left out: {counted(left_out, 'column')}.")
        if filled := sum(column.filled for column in self.columns):
            sentences.append(f"Filled from the training rows: {counted(filled, 'missing cell')}.")
        if self.dropped:
            lacking = "no target" if self.target else "a missing target"
            sentences.append(f"Dropped: {counted(self.dropped, 'row')} with {lacking}.")
        return " ".join(sentences)

    def distinct(self, index: int) -> int:
        """How many different values a column has, missing codes aside."""
        return self._typed[index].distinct

    def distribution(self, index: int) -> Distribution | None:
        """A column's histogram and exact range, or None for text. A long column's bars are sampled."""
        column = self._typed[index]
        if column.values is None or column.kind == "text" or column.missing == self.rows:
            return None
        sample = column.sample(_HISTOGRAM_ROWS)
        if column.labels:
            counts = np.bincount(sample.astype(np.int64), minlength=len(column.labels))
            return Distribution(counts if len(counts) <= _BARS else np.sort(counts)[::-1][:_BARS], None)
        low, high = float(np.nanmin(column.values)), float(np.nanmax(column.values))
        bars = int(min(_BARS, high - low + 1)) if column.whole else _BARS
        places = (sample / 2 - low / 2) / ((high / 2 - low / 2) or 1)  # halved, so as not to overflow
        return Distribution(np.histogram(places, bars, (0, 1))[0], (low, high))

    def dataset(self, length: Length = "auto") -> Dataset:
        """The rows that lack no target. Having no input is an error only here, so a preview can show why.

        `length` is for a table that is a series.
        """
        if not self._inputs:
            why = "".join(f" {note}" for note in self.notes[:_NOTES_IN_ERROR])
            raise StudioError(f"The table has no column to use as an input.{why}")
        kept = self._kept
        targets = tuple(feature for feature, _ in self._targets)
        columns = [values[kept] for _, values in self._targets] or [np.zeros(self.rows)]
        as_bytes = self.image_shape and all(_are_bytes(values) for _, values in self._inputs)
        x = np.empty((self.rows - self.dropped, len(self._inputs)), np.uint8 if as_bytes else np.float64)
        for index, (_, values) in enumerate(self._inputs):
            x[:, index] = values[kept] if self.dropped else values
        return Dataset(
            x,
            np.column_stack(columns) if len(columns) > 1 else columns[0],
            tuple(feature for feature, _ in self._inputs),
            targets,
            image_shape=self.image_shape,
            notes=self.notes,
            row_names=tuple(
                RowNames(column.name, tuple(column.cells.filter(kept).to_numpy()))
                for column in self._row_names
            ),
            conventions=self.parsed.conventions,
            exercise=self.exercise,
            typed_no=typed_no(targets) if self.exercise else None,
            autoencoder=self.task == "autoencoder",
        )


def _are_bytes(values: Floats) -> bool:
    """Whether all are whole numbers from 0 to 255, which pictures keep in an eighth of the memory."""
    return bool(values.min() >= 0 and values.max() <= 255 and (values.astype(np.uint8) == values).all())
