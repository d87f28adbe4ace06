"""A user's table as it was read, carried inside a lesson so that the lesson is one file."""

from dataclasses import asdict
from typing import Self

import numpy as np
from pydantic import Field

from simulator.base.errors import StudioError
from simulator.base.schema import Section
from simulator.data.dataset import Dataset, Feature, RowNames
from simulator.settings.conventions import Conventions


class LessonColumn(Section):
    name: str
    categories: tuple[str, ...] = ()
    values: tuple[float, ...]  # indices into any categories; nan where an input is missing
    missing: tuple[float, ...] = ()  # numbers that stood for a missing value in the file

    def feature(self) -> Feature:
        return Feature(self.name, self.categories, self.missing)


class LessonTable(Section):
    inputs: tuple[LessonColumn, ...]
    target: LessonColumn | None = None
    notes: tuple[str, ...] = ()
    row_names: dict[str, tuple[str, ...]] = Field(default_factory=dict)  # by their column's name
    exercise: bool = False
    conventions: Conventions | None = None

    @classmethod
    def of(cls, dataset: Dataset) -> Self:
        pairs = [*zip(dataset.features, dataset.x.T, strict=True), (dataset.target, dataset.y)]
        columns = [
            feature and LessonColumn(**asdict(feature), values=values.tolist()) for feature, values in pairs
        ]
        return cls.model_validate(
            {
                "inputs": columns[:-1],
                "target": columns[-1],
                "notes": dataset.notes,
                "row_names": {each.column: tuple(each.cells) for each in dataset.row_names},
                "exercise": dataset.exercise,
                "conventions": dataset.conventions,
            }
        )

    def dataset(self) -> Dataset:
        if not (self.inputs and self.inputs[0].values):
            raise StudioError("it needs at least one input and one row.")
        rows = len(self.inputs[0].values)
        for column in filter(None, (*self.inputs, self.target)):
            values = np.array(column.values)
            given = values if column is self.target else values[~np.isnan(values)]
            finite = (
                np.isin(given, range(len(column.categories))) if column.categories else np.isfinite(given)
            )
            if len(values) != rows or not finite.all():
                what = "indices into its categories" if column.categories else "finite numbers"
                raise StudioError(f'the column "{column.name}" must have {rows} values that are {what}.')
        for name, cells in self.row_names.items():
            if len(cells) != rows:
                raise StudioError(f'the row names "{name}" must have {rows} values.')
        return Dataset(
            x=np.column_stack([column.values for column in self.inputs]),
            y=np.array(self.target.values) if self.target else np.zeros(rows),
            features=tuple(column.feature() for column in self.inputs),
            target=self.target.feature() if self.target else None,
            notes=self.notes,
            row_names=tuple(RowNames(name, cells) for name, cells in self.row_names.items()),
            exercise=self.exercise,
            conventions=self.conventions,
        )
