"""A user's table as it was read, carried inside a lesson so that the lesson is one file."""

from typing import Self

import numpy as np

from simulator.data.dataset import Dataset, Feature
from simulator.errors import StudioError
from simulator.schema import Section


class Column(Section):
    name: str
    categories: tuple[str, ...] = ()
    values: tuple[float, ...]  # indices into any categories; nan where an input is missing


class Table(Section):
    inputs: tuple[Column, ...]
    target: Column | None = None
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, dataset: Dataset) -> Self:
        pairs = [*zip(dataset.features, dataset.x.T, strict=True), (dataset.target, dataset.y)]
        columns = [
            feature and Column(name=feature.name, categories=feature.categories, values=values.tolist())
            for feature, values in pairs
        ]
        return cls.model_validate({"inputs": columns[:-1], "target": columns[-1], "notes": dataset.notes})

    def dataset(self) -> Dataset:
        if not (self.inputs and self.inputs[0].values):
            raise StudioError("it needs at least one input and one row.")
        rows = len(self.inputs[0].values)
        for column in filter(None, (*self.inputs, self.target)):
            values = np.array(column.values)
            given = values if column is self.target else values[~np.isnan(values)]
            sound = np.isin(given, range(len(column.categories))) if column.categories else np.isfinite(given)
            if len(values) != rows or not sound.all():
                what = "indices into its categories" if column.categories else "finite numbers"
                raise StudioError(f'the column "{column.name}" must have {rows} values that are {what}.')
        return Dataset(
            x=np.column_stack([column.values for column in self.inputs]),
            y=np.array(self.target.values) if self.target else np.zeros(rows),
            features=tuple(Feature(column.name, column.categories) for column in self.inputs),
            target=Feature(self.target.name, self.target.categories) if self.target else None,
            notes=self.notes,
        )
