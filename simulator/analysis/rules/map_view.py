"""A self-organizing map seen on its own grid: how far apart neighbours are, and which rows each unit wins."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from simulator.analysis.rules.clusters import map_links
from simulator.base.arrays import Floats, Integers
from simulator.base.wording import counted, number
from simulator.model.defaults import map_columns
from simulator.model.evaluation import nearest_units
from simulator.model.model import Model
from simulator.training.snapshot import Snapshot

MOST_NAMES_LISTED = 12


@dataclass(frozen=True, slots=True, eq=False)
class MapView:
    """The U-matrix of a map, and its hits. Distances are between weights, on the inputs' scale."""

    places: Integers  # (units, 2) each unit's row and column
    links: Integers  # (links, 2) the pairs of neighbours
    distances: Floats  # (links,)
    mean_distances: Floats  # (units,) to each unit's neighbours
    hits: Integers  # (units,) how many training rows are nearest to it
    names: list[Counter[str]]  # of those rows; empty where rows have neither names nor classes

    def labels(self, unit: int) -> list[str]:
        """The names of a unit's rows, the commonest first."""
        return [
            name if count == 1 else f"{name} ×{count:,}" for name, count in self.names[unit].most_common()
        ]

    def describe(self, unit: int) -> str:
        """All that is known of one unit."""
        labels = self.labels(unit)
        if len(labels) > MOST_NAMES_LISTED:
            labels[MOST_NAMES_LISTED:] = [f"and {len(labels) - MOST_NAMES_LISTED:,} more"]
        listed = f": {', '.join(labels)}" if labels else ""
        return (
            f"Unit {unit + 1} is {number(self.mean_distances[unit])} from its neighbours, on average. "
            f"It is nearest to {counted(int(self.hits[unit]), 'row')}{listed}."
        )


def map_view(snapshot: Snapshot) -> MapView:
    model, units = snapshot.model, snapshot.units
    links = map_links(model)
    distances = np.linalg.norm(units[links[:, 0]] - units[links[:, 1]], axis=1)
    totals = np.bincount(links.ravel(), np.repeat(distances, 2), len(units))
    neighbours = np.bincount(links.ravel(), minlength=len(units))
    rows = model.curve_parts["train"]
    nearest = nearest_units(model, units, rows.x)[0]
    names: list[Counter[str]] = [Counter() for _ in units]
    for unit, row, target in zip(nearest.tolist(), rows.rows.tolist(), rows.y, strict=True):
        if name := _name(model, row, target):
            names[unit][name] += 1
    places = np.column_stack(
        np.divmod(np.arange(len(units)), map_columns(model.settings.value("competitive")))
    )
    hits = np.bincount(nearest, minlength=len(units))
    return MapView(places, links, distances, totals / np.maximum(neighbours, 1), hits, names)


def _name(model: Model, row: int, target: float) -> str:
    """A row's own name, or else its class, or else nothing."""
    dataset = model.dataset
    if own := dataset.names_of(row):
        return own[0][1]
    if dataset.target is None or not dataset.classes:
        return ""
    name = dataset.classes[int(target)]
    return f"class {name}" if dataset.target.name == "class" and name.isdigit() else name
