"""A user's table as it was read, carried inside a lesson so that the lesson is one file."""

from typing import Self

import numpy as np
from pydantic import Field

from simulator.base.errors import StudioError
from simulator.data.dataset import Dataset
from simulator.storage.dataset import StoredDataset, StoredFeature


class LessonColumn(StoredFeature):
    """A column with its cells."""

    values: tuple[float, ...]  # indices into any categories; nan where an input is missing


class LessonTable(StoredDataset):
    """The `[table]` of a lesson's file."""

    inputs: tuple[LessonColumn, ...]
    target: LessonColumn | None = None
    row_names: dict[str, tuple[str, ...]] = Field(default_factory=dict)  # by their column's name

    @classmethod
    def of(cls, dataset: Dataset) -> Self:
        inputs = zip(dataset.features, dataset.x.T, strict=True)
        return cls.describing(
            dataset,
            inputs=[LessonColumn.of(feature, values=values.tolist()) for feature, values in inputs],
            target=LessonColumn.of(dataset.target, values=dataset.y.tolist()) if dataset.target else None,
            row_names={each.column: tuple(each.cells) for each in dataset.row_names},
        )

    def dataset(self) -> Dataset:
        """The data set, or an error that names the column at fault."""
        if not (self.inputs and self.inputs[0].values):
            raise StudioError("it needs at least one input and one row.")
        rows = len(self.inputs[0].values)
        features = tuple(column.restore(np.array(column.values), rows, gaps=True) for column in self.inputs)
        x = np.column_stack([column.values for column in self.inputs])
        y = np.array(self.target.values) if self.target else np.zeros(rows)
        target = self.target.restore(y, rows, gaps=False) if self.target else None
        return self.restore(x, y, features, target, self.row_names.items())
