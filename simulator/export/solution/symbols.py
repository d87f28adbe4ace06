"""Says which unit a symbol belongs to. The inspector shows one unit at a time, and needs no such marks."""

import re

from simulator.export.solution.document import Item, Symbols
from simulator.layers.tape import INPUTS
from simulator.layers.wiring import UnitGroup
from simulator.model.architecture import Architecture
from simulator.model.model import Model

_SOURCES = {"biases": r"\mathrm{bias}", "scale": r"\gamma", "shift": r"\beta"}


def marked(symbol: str, below: str, above: str = "") -> str:
    """A symbol with a subscript and a superscript. Those of a slope, f′(z), go on its argument."""
    if slope := re.fullmatch(r"(f'\()(.*)\)", symbol):
        return f"{slope[1]}{marked(slope[2], below, above)})"
    if below and (own := re.fullmatch(r"([^_]*)_\{([^_]*)\}", symbol)):
        symbol, below = own[1], f"{own[2]},{below}"
    if (below and "_" in symbol) or (above and re.search(r"['^]", symbol)):
        symbol = f"{{{symbol}}}"
    return symbol + (f"_{{{below}}}" if below else "") + (f"^{{{above}}}" if above else "")


def has_layer_marks(network: Architecture) -> bool:
    """Whether a unit's number alone would not tell the layers apart."""
    groups = network.wiring.groups[1:]
    return len(groups) > 2 or (len(groups) == 2 and groups[-1].size > 1)


def of_unit(symbol: str, network: Architecture, group: UnitGroup, unit: int) -> str:
    """A symbol such as z, marked as one unit's. A lone output's needs no number."""
    groups = network.wiring.groups
    is_lone = group is groups[-1] and group.size == 1
    needs_layer = has_layer_marks(network) and group.layer != INPUTS and symbol != r"\hat{y}"
    return marked(symbol, "" if is_lone else str(unit + 1), f"({groups.index(group)})" if needs_layer else "")


def unit_symbol(network: Architecture, group: UnitGroup, unit: int) -> str:
    """A unit as a diagram labels it: x₁, h₂ or ŷ."""
    groups = network.wiring.groups
    if group is groups[0] or group is groups[-1]:
        return of_unit("x" if group is groups[0] else r"\hat{y}", network, group, unit)
    return marked("h", str(unit + 1), f"({groups.index(group)})" if len(groups) > 3 else "")


def weight_label(model: Model, index: int) -> Item:
    """One of the values: in symbols or, in a network on maps or sequences, by its name."""
    if index < model.unit_slice.start and not model.network.is_flat:
        return model.network.parameter_name(index)
    return Symbols(_weight_symbol(model, index))


def _weight_symbol(model: Model, index: int) -> str:
    """One of the values, by what it joins: x₁ → h₂."""
    if index >= model.unit_slice.start:
        unit, source = divmod(index - model.unit_slice.start, model.units_shape[1])
        return rf"x_{{{source + 1}}} \to \mathrm{{unit}}_{{{unit + 1}}}"
    network = model.network
    parameter = network.parameter(index)
    target = network.updating_group(parameter.block)
    if parameter.source is None:
        start = _SOURCES[parameter.kind]
    else:
        sources = (each.source for each in network.wiring.connections if each.weights is parameter.block)
        start = unit_symbol(network, next(sources, network.wiring.group(target.layer - 1)), parameter.source)
    return rf"{start} \to {unit_symbol(network, target, parameter.unit)}"
