"""How a network's groups of units lie along the steps of a sequence. Nothing here holds a number of a run."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby

from simulator.layers.layer import Layer
from simulator.layers.tape import STEP_PAIRS, Block
from simulator.layers.wiring import UnitGroup
from simulator.model.architecture import Architecture


@dataclass(frozen=True, eq=False)
class Unrolled:
    """A layer that has its own groups of units at each step: any gates first, and its state last."""

    layer: Layer
    steps: tuple[tuple[UnitGroup, ...], ...]
    carried: tuple[int, ...]  # which of a step's groups the next step reads
    input_weights: Block
    recurrent_weights: Block


@lru_cache(maxsize=8)
def unrolled_layers(network: Architecture) -> dict[int, Unrolled]:
    """The recurrent layers, by their index."""
    found = {}
    for layer in network.layers:
        groups = [each for each in network.wiring.groups_of(layer.index) if each.outputs.step is not None]
        steps = tuple(tuple(its) for _, its in groupby(groups, lambda each: each.outputs.step))
        if not steps:
            continue
        carried = tuple(
            place
            for place, group in enumerate(steps[0])
            if group is steps[0][-1] or any(op.out.step == 1 for op, _ in network.tape.uses_of(group.outputs))
        )
        weights = {op.out.step: op.blocks["weights"] for op in layer.operations if op.kind == "affine"}
        found[layer.index] = Unrolled(layer, steps, carried, weights[None], weights[0])
    return found


def is_attention(group: UnitGroup) -> bool:
    """Whether a group holds the shares that each step gives to the steps."""
    return group.outputs.axes == STEP_PAIRS and group.operations[-1].kind == "softmax"


def attention_of(network: Architecture, layer: int) -> list[UnitGroup]:
    """A layer's attention weights, for each of its heads."""
    return [each for each in network.wiring.groups_of(layer) if is_attention(each)]


def main_group(network: Architecture, layer: int) -> UnitGroup:
    """The group that stands for a whole layer: its first attention weights or state, or else its outputs."""
    if unrolled := unrolled_layers(network).get(layer):
        return unrolled.steps[0][-1]
    return next(iter(attention_of(network, layer)), network.wiring.group(layer))


def first_to_show(network: Architecture) -> UnitGroup:
    """The main group of the first layer that joins the steps, or else of the first layer."""
    joining = (each.index for each in network.layers if each.settings.takes == "sequence")
    return main_group(network, next(joining, 0))


def step_of(group: UnitGroup, cell: int | None) -> int | None:
    """The step that a group, or one of its cells, belongs to."""
    tensor = group.outputs
    if group.is_vector or cell is None:
        return tensor.step
    return cell // (tensor.size // tensor.shape[0])


def first_cell_at(group: UnitGroup, step: int) -> int:
    """A group's first cell at a step. A vector has no steps, and gives its very first."""
    return 0 if group.is_vector else step * (group.size // group.outputs.shape[0])


def sources_of(network: Architecture, group: UnitGroup) -> list[UnitGroup]:
    """The earlier groups that a group is computed from."""
    read = (network.wiring.group_giving(x) for op in group.operations for x in op.inputs.values())
    return [each for each in dict.fromkeys(read) if each and each is not group]
