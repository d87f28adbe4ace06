"""A data set as files hold it. The field names are part of both the .bprun and the lesson format.

The two differ only in where the cells go: a saved run has arrays, and a lesson has a list in each column.
"""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any, Literal, Self

import numpy as np

from simulator.base.arrays import Floats
from simulator.base.errors import StudioError
from simulator.base.schema import Count, Index, Number, Section
from simulator.data.dataset import Dataset, Feature, RowNames
from simulator.layers.input_spec import SequenceSpec
from simulator.settings.conventions import Conventions


class StoredFeature(Section):
    """What a file says of one column, apart from its cells."""

    name: str
    categories: tuple[str, ...] = ()
    missing: tuple[Number, ...] = ()  # numbers that stood for a missing value in the user's table

    @classmethod
    def of(cls, feature: Feature, **more: Any) -> Self:
        """Describe a column. `more` gives a subclass's own fields."""
        return cls(**asdict(feature), **more)

    def restore(self, values: Floats, rows: int, *, gaps: bool) -> Feature:
        """The column, once its cells are known to suit it. With `gaps`, a cell may be NaN."""
        given = values[~np.isnan(values)] if gaps else values
        valid = np.isin(given, range(len(self.categories))) if self.categories else np.isfinite(given)
        if len(values) != rows or not valid.all():
            what = "indices into its categories" if self.categories else "finite numbers"
            raise StudioError(f'the column "{self.name}" must have {rows} values that are {what}.')
        return Feature(self.name, self.categories, self.missing)


class StoredSequence(Section):
    """What a file says of rows that are sequences."""

    length: Count
    symbols: tuple[str, ...] = ()
    each_step: bool = False
    causal: bool = False
    overlap: Index | None = None
    symbol_classes: tuple[str, ...] = ()

    def restore(self, x: Floats) -> SequenceSpec:
        """The description, once the rows are known to suit it."""
        if self.symbols and not (x.shape[1] == self.length and np.isin(x, range(len(self.symbols))).all()):
            raise StudioError(f"each row must have {self.length} indices into its symbols.")
        if x.shape[1] % self.length:
            raise StudioError(f"each row must have the same inputs at each of its {self.length} steps.")
        if len(self.symbol_classes) not in (0, len(self.symbols)) or not all(self.symbols):
            raise StudioError("each symbol must have a spelling, and all or none must have a class.")
        if len(set(self.symbols)) < len(self.symbols):
            raise StudioError("no symbol may be listed twice.")
        return SequenceSpec(**dict(self))


class StoredDataset(Section):
    """What a file says of a data set as a whole. Each format adds its columns in a subclass."""

    notes: tuple[str, ...] = ()
    conventions: Conventions | None = None
    exercise: bool = False
    typed_no: Literal[0, -1] | None = None
    autoencoder: bool = False
    sequence: StoredSequence | None = None
    own_held_out: Index = 0

    @classmethod
    def describing(cls, dataset: Dataset, **more: Any) -> Self:
        """Describe a data set. `more` gives the subclass's own fields."""
        return cls(
            notes=dataset.notes,
            conventions=dataset.conventions,
            exercise=dataset.exercise,
            typed_no=dataset.typed_no,
            autoencoder=dataset.autoencoder,
            sequence=StoredSequence(**asdict(dataset.sequence)) if dataset.sequence else None,
            own_held_out=dataset.own_held_out,
            **more,
        )

    def restore(
        self,
        x: Floats,
        y: Floats,
        features: tuple[Feature, ...],
        targets: tuple[Feature, ...],
        row_names: Iterable[tuple[str, tuple[str, ...]]],
        image_shape: tuple[int, ...] | None = None,
    ) -> Dataset:
        """The data set with these restored columns. `row_names` pairs a column's name with its cells."""
        if len(targets) > 1 and {len(each.categories) for each in targets} not in ({0}, {2}):
            raise StudioError("several targets must all be numbers, or all have two categories.")
        if targets and self.autoencoder:
            raise StudioError("an autoencoder has no targets but its inputs.")
        if self.own_held_out >= len(y):
            raise StudioError("its own test rows leave none to train on.")
        names = tuple(RowNames(column, cells) for column, cells in row_names)
        for each in names:
            if len(each.cells) != len(y):
                raise StudioError(f'the row names "{each.column}" must have {len(y)} values.')
        return Dataset(
            x,
            y,
            features,
            targets,
            notes=self.notes,
            row_names=names,
            conventions=self.conventions,
            exercise=self.exercise,
            typed_no=self.typed_no,
            autoencoder=self.autoencoder,
            sequence=self.sequence.restore(x) if self.sequence else None,
            own_held_out=self.own_held_out,
        ).as_pictures(image_shape)
