"""Moving the selection of a tensor diagram with the keys."""

import numpy as np

from simulator.layers.wiring import UnitGroup
from simulator.model.architecture import Architecture
from widgets.features.network.tensors.parts import Pick


def _cell_of(network: Architecture, pick: Pick) -> tuple[UnitGroup, int] | None:
    """The group and the cell that are selected. A parameter stands for the first cell of its unit."""
    if pick.unit:
        return network.wiring.group(pick.unit[0], pick.stop), pick.unit[1]
    if pick.parameter is None or pick.parameter >= network.parameter_count:
        return None
    found = network.parameter(pick.parameter)
    group = network.target_group(found.block) or network.wiring.group(found.layer)
    cells = (
        each for each in range(group.size) if group.outputs.unit_of(each) == found.unit % group.outputs.units
    )
    return group, next(cells)


def _pick(group: UnitGroup, cell: int) -> Pick:
    return Pick.of_cell(group, cell)


def walked_along(network: Architecture, pick: Pick, axis: int, direction: int) -> Pick:
    """The next or the previous cell along an axis, counted from the last. With none selected, the first."""
    if (found := _cell_of(network, pick)) is None:
        return _pick(network.wiring.groups[1], 0)
    group, cell = found
    shape = group.outputs.shape
    moved = cell + direction * int(np.prod(shape[len(shape) - min(axis, len(shape) - 1) :]))
    return _pick(group, moved if moved in range(group.size) else cell)


def walked_across(network: Architecture, pick: Pick, direction: int) -> Pick:
    """The cell of the next or the previous group that is as far along each axis as the selected one."""
    groups = network.wiring.groups
    if (found := _cell_of(network, pick)) is None:
        return _pick(groups[1], 0)
    group, cell = found
    other = groups[min(len(groups) - 1, max(0, groups.index(group) + direction))]
    old, new = group.outputs, other.outputs
    if old.axes != new.axes:
        return _pick(other, 0)
    place = np.array(np.unravel_index(cell, old.shape)) * new.shape // old.shape
    return _pick(other, int(np.ravel_multi_index(tuple(place), new.shape)))


def walked_weights(network: Architecture, pick: Pick, direction: int) -> Pick:
    """The next or the previous of the parameters of the selected unit or filter."""
    group, cell = _cell_of(network, pick) or (network.wiring.groups[1], 0)
    if group.layer < 0:
        return pick
    tensor = group.outputs
    unit = tensor.unit_of(cell)
    if tensor.step is not None or tensor.head is not None:  # their weights are the whole layer's
        group = network.wiring.group(group.layer)
        unit = (unit + (tensor.head or 0) * tensor.units) % group.outputs.units
    indices = network.updated_with(group, unit).tolist()
    if group.biases:
        indices.append(group.biases.start + unit)
    if not indices:
        return pick
    place = indices.index(pick.parameter) + direction if pick.parameter in indices else min(0, direction)
    return Pick(indices[place % len(indices)])
