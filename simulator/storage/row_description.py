"""What a .bprun file's JSON says of its rows. These names are the format, and stay as they are."""

from typing import Literal

from pydantic import Field

from simulator.base.schema import Count, Number, Section
from simulator.settings.conventions import Conventions


class StoredFeature(Section):
    name: str
    categories: tuple[str, ...]
    missing: tuple[Number, ...] = ()


class StoredRows(Section):
    """The data set, and how its rows became inputs."""

    features: tuple[StoredFeature, ...] = Field(min_length=1)
    target: StoredFeature | None
    image_shape: tuple[Count, Count] | None
    notes: tuple[str, ...]
    inputs: tuple[str, ...]
    derived: tuple[Literal["squares", "product", "sines"], ...]
    target_mean: Number
    target_deviation: Number = Field(gt=0)
    conventions: Conventions | None = None
    row_names: tuple[str, ...] = ()  # the columns whose cells are in the arrays row_names/0, row_names/1, …
    exercise: bool = False
