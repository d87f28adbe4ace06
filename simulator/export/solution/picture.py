"""Where the units and weights of a small network go in its picture."""

import math
from itertools import pairwise, product

from simulator.export.solution.document import NetworkPicture
from simulator.export.solution.symbols import unit_symbol
from simulator.model.model import Model

MOST_UNITS = 6  # in a column
MOST_COLUMNS = 5
COLUMN_PITCH, UNIT_PITCH, RADIUS = 120, 42, 16  # in the layout's pixels


def network_picture(model: Model) -> list[NetworkPicture]:
    """The picture, or none for a network that is large or is more than one dense layer after another."""
    network = model.architecture
    if network is None:
        return []
    groups = network.wiring.groups
    tallest = max(group.size for group in groups)
    joined = [(each.source, each.target) for each in network.wiring.connections]
    is_plain = joined == list(pairwise(groups)) and not network.wiring.skips
    if tallest > MOST_UNITS or len(groups) > MOST_COLUMNS or not is_plain:
        return []
    columns = [
        [
            (RADIUS + column * COLUMN_PITCH, RADIUS + (unit + (tallest - group.size) / 2) * UNIT_PITCH)
            for unit in range(group.size)
        ]
        for column, group in enumerate(groups)
    ]
    units = tuple(
        (x, y, unit_symbol(network, group, unit))
        for group, centres in zip(groups, columns, strict=True)
        for unit, (x, y) in enumerate(centres)
    )
    edges = []
    for sources, targets in pairwise(columns):
        for (left, start), (right, end) in product(sources, targets):
            share = RADIUS / math.hypot(right - left, end - start)  # of the way, which is inside a unit
            across, down = share * (right - left), share * (end - start)
            edges.append((left + across, start + down, right - across, end - down))
    width = 2 * RADIUS + (len(groups) - 1) * COLUMN_PITCH
    height = 2 * RADIUS + (tallest - 1) * UNIT_PITCH
    return [NetworkPicture(width, height, RADIUS, units, tuple(edges))]
