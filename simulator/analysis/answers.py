"""A network's answers beside their targets, for a few rows and every output."""

from dataclasses import dataclass

import numpy as np

from simulator.base.arrays import Floats, Integers
from simulator.data.split import Part
from simulator.model.evaluation import aimed_at, predict, with_targets
from simulator.model.model import Model


@dataclass(frozen=True, slots=True, eq=False)
class Answers:
    """Each array is (2, rows, outputs): the targets, then the network's answers."""

    rows: Integers  # (rows,) places in the data set
    scaled: Floats  # as the network has them
    own: Floats  # in the data's own units


def answers(model: Model, values: Floats, part: Part, most: int) -> Answers:
    """The targets and the answers of up to `most` rows, spread evenly through a part."""
    rows = part.take(np.linspace(0, len(part) - 1, min(most, len(part))).round().astype(np.int64))
    scaled = np.stack([aimed_at(model, with_targets(model, values, rows)), predict(model, values, rows.x)])
    own = model.preprocessing.targets_in_data_units(scaled)
    own[np.abs(own) < 1e-12 * np.abs(model.preprocessing.target_mean)] = 0.0  # a 0 that scaling has rounded
    return Answers(rows.rows, scaled, own)
