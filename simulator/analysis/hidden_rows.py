"""What a network's units do for many rows, with dropout off, and what those rows are called."""

from collections.abc import Sequence

import numpy as np

from simulator.base.arrays import Floats
from simulator.base.wording import short_number
from simulator.layers.tape import INPUTS
from simulator.layers.wiring import UnitGroup
from simulator.model.evaluation import BLOCK
from simulator.model.model import Model
from simulator.model.workspace import PassWorkspace

MOST_PATTERNS = 32  # rows; a larger set is not named by its inputs
_MOST_BITS = 16  # inputs in a name such as "0110"
_MOST_NUMBERS = 4  # inputs in a name such as "(0.5, −1)"


def vector_groups(model: Model) -> list[UnitGroup]:
    """The inputs, then each stepping stop that is a vector. The output layer's is the last."""
    return [each for each in model.network.wiring.groups if each.is_vector]


def group_named(model: Model, name: str | None) -> UnitGroup:
    """The group of this name or, if there is none, the one that feeds the output layer."""
    groups = vector_groups(model)
    return next((each for each in groups if each.name == name), groups[-2:][0])


def unit_label(model: Model, group: UnitGroup, unit: int) -> str:
    """A unit's name within its group: an input's own name, or else its number."""
    if group.layer != INPUTS:
        return f"unit {unit + 1}"
    scaling = model.preprocessing
    scaled = model.settings.data.standardize and unit < scaling.base_inputs
    if scaled and np.isnan(scaling.category[unit]):
        return f"{scaling.names[unit]} (standardized)"
    return scaling.names[unit]


def group_activities(model: Model, values: Floats, x: Floats, groups: Sequence[UnitGroup]) -> list[Floats]:
    """Each group's (rows, units) for (rows, inputs)."""
    workspace = PassWorkspace(model.network, min(len(x), BLOCK))
    found = [np.empty((len(x), group.size)) for group in groups]
    for start in range(0, len(x), BLOCK):
        block = slice(start, start + BLOCK)
        workspace.forward(values, x[block])
        for group, activities in zip(groups, found, strict=True):
            activities[block] = workspace.value(group.outputs)
    return found


def patterns(model: Model) -> list[str]:
    """Each row of a small data set as its inputs, such as "01". A larger or wider set has no patterns."""
    dataset = model.dataset
    x = dataset.x
    if len(x) > MOST_PATTERNS or np.isnan(x).any() or any(each.categories for each in dataset.features):
        return []
    if x.shape[1] <= _MOST_BITS and np.isin(x, (0, 1)).all():
        return ["".join(map(str, row)) for row in x.astype(np.int64).tolist()]
    if x.shape[1] <= _MOST_NUMBERS:
        return [f"({', '.join(map(short_number, row))})" for row in x.tolist()]
    return []


def row_names(model: Model, rows: Sequence[int]) -> list[str]:
    """What each of some rows of the data set is called: its ids and names, or its pattern, or nothing."""
    dataset = model.dataset
    if dataset.row_names:
        return [" ".join(cell for _, cell in dataset.names_of(row)) for row in rows]
    known = patterns(model)
    return [known[row] if row < len(known) else "" for row in rows]
