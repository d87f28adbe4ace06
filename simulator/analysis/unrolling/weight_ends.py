"""The cells at the two ends of every use of one parameter."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from simulator.layers.tape import Operation, Tensor
from simulator.layers.wiring import UnitGroup
from simulator.model.architecture import Architecture

Mask = NDArray[np.bool_]  # in a tensor's shape


@dataclass(frozen=True, eq=False)
class WeightEnds:
    """For each group that has any, the cells that a parameter multiplies and the cells that it feeds."""

    sources: dict[UnitGroup, Mask]
    targets: dict[UnitGroup, Mask]


@lru_cache(maxsize=8)
def weight_ends(network: Architecture, index: int) -> WeightEnds:
    """The ends of the parameter at `index`. An embedding's column counts as fed at every step."""
    parameter = network.parameter(index)
    operations = network.layers[parameter.layer].operations
    read: dict[Tensor, Mask] = {}
    fed: dict[Tensor, Mask] = {}
    for operation, role in network.tape.uses_of(parameter.block):
        _mask_of(fed, operation.out)[..., parameter.unit] = True
        if role == "weights" and "x" in operation.inputs:
            _mask_of(read, operation.inputs["x"])[..., parameter.source] = True

    drawn = {tensor: each for each in network.wiring.groups for tensor in (each.sums, each.outputs)}
    for operation in operations:
        for x in operation.inputs.values():
            if x in fed and x not in drawn and not operation.blocks:
                _mask_of(fed, operation.out)[:] |= _copied(operation, fed[x])
    for operation in reversed(operations):
        if operation.out in read and operation.out not in drawn:
            _copy_back(operation, read)

    def by_group(masks: dict[Tensor, Mask]) -> dict[UnitGroup, Mask]:
        return {drawn[tensor]: mask for tensor, mask in masks.items() if tensor in drawn and mask.any()}

    return WeightEnds(by_group(read), by_group(fed))


def _mask_of(masks: dict[Tensor, Mask], tensor: Tensor) -> Mask:
    return masks.setdefault(tensor, np.zeros(tensor.shape, np.bool_))


def _copied(operation: Operation, mask: Mask) -> Mask:
    """An input's cells as those of the result, for a part or for an operation that goes cell by cell."""
    if operation.kind != "part":
        return mask
    first, out = int(operation.settings["from_column"]), operation.out
    return mask.reshape(*out.shape[:-1], -1)[..., first : first + out.units]


def _copy_back(operation: Operation, masks: dict[Tensor, Mask]) -> None:
    """Mark the cells that a part or a join has copied its marked ones from."""
    inputs, mask = operation.inputs.values(), masks[operation.out]
    if operation.kind == "part":
        _copied(operation, _mask_of(masks, operation.inputs["x"]))[:] = mask
    elif operation.kind == "join":
        for x, share in zip(inputs, np.split(mask, len(inputs), axis=-1), strict=True):
            _mask_of(masks, x)[:] = share
