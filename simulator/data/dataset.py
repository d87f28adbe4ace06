"""Rows as their source gave them: not split, filled or scaled."""

from dataclasses import dataclass
from typing import Literal

from simulator.arrays import Floats

Task = Literal["classification", "regression", "clustering"]


@dataclass(frozen=True, slots=True)
class Feature:
    """One column. With categories, its values are indices into them."""

    name: str
    categories: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True, eq=False)
class Dataset:
    x: Floats  # (rows, features); NaN where a value is missing
    y: Floats  # (rows,); never NaN, and all zero where there is no target
    features: tuple[Feature, ...]
    target: Feature | None  # its categories are the classes
    image_shape: tuple[int, int] | None = None  # where a row is a picture
    notes: tuple[str, ...] = ()  # what was left out, in words for the user

    @property
    def classes(self) -> tuple[str, ...]:
        return self.target.categories if self.target else ()

    @property
    def task(self) -> Task:
        if self.target is None:
            return "clustering"
        return "classification" if self.classes else "regression"
