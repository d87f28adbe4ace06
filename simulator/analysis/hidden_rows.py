"""What a network's units do for many rows, with dropout off, and what those rows are called."""

from collections.abc import Sequence

import numpy as np

from simulator.base.arrays import Floats
from simulator.base.wording import short_number
from simulator.layers.tape import INPUTS, MAPS, SYMBOLS
from simulator.layers.wiring import UnitGroup
from simulator.model.evaluation import BLOCK, block_rows
from simulator.model.model import Model
from simulator.model.workspace import PassWorkspace

MOST_PATTERNS = 32  # rows; a larger set is not named by its inputs
_MOST_BITS = 16  # inputs in a name such as "0110"
_MOST_NUMBERS = 4  # inputs in a name such as "(0.5, −1)"


def shown_groups(model: Model) -> list[UnitGroup]:
    """The inputs, what each layer passes on, and any vectors inside a layer. The outputs come last."""
    return [
        each
        for each in model.network.wiring.groups
        if each.outputs.axes != SYMBOLS and (each.is_last or (each.is_vector and each.outputs.step is None))
    ]


def group_named(model: Model, name: str | None) -> UnitGroup:
    """The group of this name or, if there is none, the one that feeds the output layer."""
    groups = shown_groups(model)
    return next((each for each in groups if each.name == name), groups[-2:][0])


def unit_label(model: Model, group: UnitGroup, unit: int) -> str:
    """A unit's name within its group: an input's own name, or else its number."""
    if group.layer != INPUTS and group.outputs.axes == MAPS:
        return model.network.unit_name(group.layer, unit, group.stop).removeprefix(f"{group.name.lower()} ")
    if group.layer != INPUTS or (model.dataset.sequence and not group.is_vector):
        return f"unit {unit + 1}"
    return model.input_label(unit)


def group_activities(model: Model, values: Floats, x: Floats, groups: Sequence[UnitGroup]) -> list[Floats]:
    """Each group's (rows, units) for (rows, inputs)."""
    rows = block_rows(model, BLOCK)
    workspace = PassWorkspace(model.network, min(len(x), rows))
    found = [np.empty((len(x), group.size)) for group in groups]
    for start in range(0, len(x), rows):
        block = slice(start, start + rows)
        workspace.forward(values, x[block])
        for group, activities in zip(groups, found, strict=True):
            activities[block] = workspace.value(group.outputs).reshape(-1, group.size)
    return found


def patterns(model: Model) -> list[str]:
    """Each row of a small data set as its inputs, such as "01". A larger or wider set has no patterns."""
    dataset = model.dataset
    x = dataset.x
    if (
        dataset.sequence
        or len(x) > MOST_PATTERNS
        or np.isnan(x).any()
        or any(each.categories for each in dataset.features)
    ):
        return []
    if x.shape[1] <= _MOST_BITS and np.isin(x, (0, 1)).all():
        return ["".join(map(str, row)) for row in x.astype(np.int64).tolist()]
    if x.shape[1] <= _MOST_NUMBERS:
        return [f"({', '.join(map(short_number, row))})" for row in x.tolist()]
    return []


def spelled(symbols: Sequence[str], indices: Floats) -> str:
    """A sequence of symbols as text. Words have spaces between them."""
    return ("" if max(map(len, symbols)) == 1 else " ").join(symbols[int(each)] for each in indices)


def row_names(model: Model, rows: Sequence[int]) -> list[str]:
    """What each of some rows of the data set is called: its ids and names, or its pattern, or nothing."""
    dataset = model.dataset
    if dataset.row_names:
        return [" ".join(cell for _, cell in dataset.names_of(row)) for row in rows]
    if dataset.sequence and dataset.symbols:
        return [spelled(dataset.sequence.labels, dataset.x[row]) for row in rows]
    known = patterns(model)
    return [known[row] if row < len(known) else "" for row in rows]
