"""A series, with a network's forecast of each value from those before it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from simulator.base.arrays import Floats, Integers
from simulator.base.errors import Progress, ignore_progress
from simulator.data.split import PartName
from simulator.model import evaluation
from simulator.training.snapshot import Snapshot

_BLOCK = 2_048  # rows between reports of progress


@dataclass(frozen=True, slots=True, eq=False)
class Stretch:
    """One part of a series, in the data's own units."""

    rows: Integers  # rising
    values: Floats
    forecasts: Floats  # the network's, each one step ahead
    last_values: Floats  # the forecast that nothing changes

    @property
    def error(self) -> float:
        """The RMS error of the network."""
        return _root_mean_square(self.forecasts - self.values)

    @property
    def last_value_error(self) -> float:
        return _root_mean_square(self.last_values - self.values)


@dataclass(frozen=True, slots=True, eq=False)
class Forecasts:
    """The series and its parts. A value's place in time is the row whose target it is."""

    update: int  # of the weights that made the forecasts
    places: Integers  # those of the first window, which are no row's target, are below 0
    values: Floats
    stretches: dict[PartName, Stretch]

    @classmethod
    def of(cls, snapshot: Snapshot, progress: Progress = ignore_progress) -> Self:
        """The series ends with the snapshot's last row, so nothing that is sealed is in it."""
        model, dataset = snapshot.model, snapshot.model.dataset
        stretches = {}
        for name, part in model.parts.items():
            outputs = []
            for start in range(0, len(part), _BLOCK):
                progress(part.rows[start] / len(dataset.y))
                outputs.append(evaluation.predict(model, snapshot.values, part.x[start : start + _BLOCK]))
            forecasts = model.preprocessing.targets_in_data_units(np.concatenate(outputs))[:, 0]
            stretches[name] = Stretch(part.rows, dataset.y[part.rows], forecasts, dataset.x[part.rows, -1])
        end = max(int(each.rows[-1]) for each in stretches.values()) + 1
        first_window = dataset.x[0]
        places = np.arange(-len(first_window), end)
        return cls(snapshot.update, places, np.append(first_window, dataset.y[:end]), stretches)


def _root_mean_square(errors: Floats) -> float:
    return float(np.hypot.reduce(np.abs(errors)) / np.sqrt(len(errors)))  # squares could overflow
