"""The curves of a run so far, and the values that it passed through."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from simulator.base.arrays import Floats, Integers
from simulator.model.evaluation import measure
from simulator.model.model import Model
from simulator.model.transfer import earlier_metrics
from simulator.training.landmarks import thinned

PATH_BYTES = 24 * 2**20
MOST_POINTS = 8_192  # the schedule alone never reaches this, but each edit adds a point


@dataclass(frozen=True, slots=True, eq=False)
class WeightPath:
    """Some entries of the values, at points along the run."""

    updates: Integers  # (points,)
    epochs: Floats  # (points,)
    values: Floats  # (points, entries)


@dataclass(frozen=True, slots=True, eq=False)
class History:
    """The curves' points. Iterating gives a dict for each, so `pandas.DataFrame(history)` works."""

    updates: Integers = field(default_factory=lambda: np.zeros(0, np.int64))
    epochs: Floats = field(default_factory=lambda: np.zeros(0))
    # Each like `updates`. Drawing can add or empty a part: its curve is NaN wherever it had no rows.
    metrics: Mapping[str, Floats] = field(default_factory=dict)
    # Rows (update, epoch, *values), at the curves' points or, for a large network, at some of them.
    samples: tuple[Floats, ...] = ()

    def __iter__(self) -> Iterator[dict[str, float]]:
        columns = {"update": self.updates, "epoch": self.epochs, **self.metrics}
        for point in zip(*(column.tolist() for column in columns.values()), strict=True):
            yield dict(zip(columns, point, strict=True))

    def extended(self, model: Model, samples: Floats) -> Self:
        """With a later point for each row (update, epoch, *values) of `samples`, measured now."""
        if not len(samples):
            return self
        values = np.ascontiguousarray(samples[:, 2:])
        new = measure(model, values, model.curve_parts)
        new |= earlier_metrics(model, values, sampled=True)
        del values  # as large as the samples, which are copied next
        earlier_gap = np.full(len(self.updates), np.nan)
        later_gap = np.full(len(samples), np.nan)
        metrics = {
            key: np.append(self.metrics.get(key, earlier_gap), new.get(key, later_gap))
            for key in {**self.metrics, **new}
        }
        kept = (*self.samples, *(sample.copy() for sample in samples))
        while len(kept) > 2 and (len(kept) * kept[0].nbytes > PATH_BYTES or len(kept) > MOST_POINTS):
            kept = thinned(kept, PATH_BYTES)
        updates = np.append(self.updates, samples[:, 0].astype(np.int64))
        longer = type(self)(updates, np.append(self.epochs, samples[:, 1]), metrics, kept)
        return longer._points(slice(None, None, 2)) if len(updates) > MOST_POINTS else longer

    def before(self, update: int) -> Self:
        """Without the points from an update on."""
        earlier = self._points(slice(int(np.searchsorted(self.updates, update))))
        return replace(earlier, samples=tuple(sample for sample in self.samples if sample[0] < update))

    def _points(self, chosen: slice) -> Self:
        """With only some of the curves' points. A curve that is left with nothing but gaps is dropped."""
        metrics = {key: curve[chosen] for key, curve in self.metrics.items()}
        metrics = {key: curve for key, curve in metrics.items() if not np.isnan(curve).all()}
        return replace(self, updates=self.updates[chosen], epochs=self.epochs[chosen], metrics=metrics)

    def curves_only(self) -> Self:
        """Without the weight path, which takes most of the memory."""
        return replace(self, samples=self.samples[:1])

    def without_held_out(self) -> Self:
        return replace(self, metrics={k: v for k, v in self.metrics.items() if not k.startswith("held_out")})

    def path(self, entries: slice | list[int], before: float = np.inf) -> WeightPath:
        """The chosen entries of the values, at each kept point before an update."""
        samples = [sample for sample in self.samples if sample[0] < before]
        stamps = np.array([sample[:2] for sample in samples]).reshape(-1, 2)
        width = len(self.samples[0][2:][entries])
        values = np.array([sample[2:][entries] for sample in samples]).reshape(len(samples), width)
        return WeightPath(stamps[:, 0].astype(np.int64), stamps[:, 1], values)

    def lowest(self, metric: str, first_epoch: int = 0) -> int:
        """The place of a curve's lowest point from an epoch on."""
        return int(np.nanargmin(np.where(self.epochs < first_epoch, np.nan, self.metrics[metric])))
