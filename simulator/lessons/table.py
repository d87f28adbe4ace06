"""A user's table as it was read, carried inside a lesson so that the lesson is one file."""

from typing import Self

import numpy as np
from pydantic import Field

from simulator.base.errors import StudioError
from simulator.base.schema import Count
from simulator.data.dataset import Dataset
from simulator.storage.dataset import StoredDataset, StoredFeature


class LessonColumn(StoredFeature):
    """A column with its cells. A target at each step has the first row's steps, then the second's."""

    values: tuple[float, ...]  # indices into any categories; nan where an input is missing


class LessonTable(StoredDataset):
    """The `[table]` of a lesson's file."""

    inputs: tuple[LessonColumn, ...]
    target: LessonColumn | None = None
    targets: tuple[LessonColumn, ...] = ()  # in place of `target`, where there are several
    row_names: dict[str, tuple[str, ...]] = Field(default_factory=dict)  # by their column's name
    image_shape: tuple[Count, Count, Count] | None = None  # channels, height and width

    @classmethod
    def of(cls, dataset: Dataset) -> Self:
        inputs = zip(dataset.features, dataset.x.T, strict=True)
        y = dataset.y.ravel() if dataset.each_step else dataset.y
        cells = zip(dataset.targets, np.atleast_2d(y.T), strict=False)
        targets = [LessonColumn.of(feature, values=values.tolist()) for feature, values in cells]
        return cls.describing(
            dataset,
            inputs=[LessonColumn.of(feature, values=values.tolist()) for feature, values in inputs],
            target=targets[0] if dataset.target else None,
            targets=() if dataset.target else targets,
            row_names={each.column: tuple(each.cells) for each in dataset.row_names},
            image_shape=dataset.image_shape,
        )

    def dataset(self) -> Dataset:
        """The data set, or an error that names the column at fault."""
        if not (self.inputs and self.inputs[0].values):
            raise StudioError("it needs at least one input and one row.")
        rows = len(self.inputs[0].values)
        features = tuple(column.restore(np.array(column.values), rows, gaps=True) for column in self.inputs)
        x = np.column_stack([column.values for column in self.inputs])
        columns = (self.target,) if self.target else self.targets
        steps = self.sequence.length if self.sequence and self.sequence.each_step else 1
        if steps > 1 and len(columns) != 1:
            raise StudioError("with a target at each step, it needs exactly one target.")
        targets = tuple(
            column.restore(np.array(column.values), rows * steps, gaps=False) for column in columns
        )
        y = np.column_stack([np.array(column.values) for column in columns] or [np.zeros(rows)])
        y = y.reshape(rows, -1) if len(targets) > 1 or steps > 1 else y[:, 0]
        return self.restore(x, y, features, targets, self.row_names.items(), self.image_shape)
