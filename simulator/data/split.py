"""Training, validation and held-out rows, as the network sees them."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.random import Generator

from simulator.base.arrays import Floats, Integers
from simulator.base.errors import StudioError
from simulator.data.dataset import Dataset
from simulator.data.preprocessing import Preprocessing
from simulator.data.sequences.windows import apart_from
from simulator.engine.randomness import Purpose, generator
from simulator.settings.data_section import DataSettings

PartName = Literal["train", "validation", "held_out"]
LARGEST_VALUE = 1e30  # products of larger inputs can overflow


@dataclass(frozen=True, eq=False)
class Part:
    """The training, validation or held-out rows, preprocessed for the network."""

    rows: Integers  # (rows,) places in the data set; drawn points count on from its end
    x: Floats  # (rows, inputs)
    y: Floats  # (rows,) class indices or scaled numbers; (rows, outputs) for several targets
    next_x: Floats | None = None  # of the next time step, where rows are such steps. `y` is then the reward

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def targets(self) -> Floats:
        """`y` as (rows, targets), which is how the kernels take it."""
        return self.y.reshape(len(self), -1)

    @cached_property
    def target_variances(self) -> Floats:
        """Each target's variance over the rows; NaN for one that never changes, or is only a reward."""
        if self.next_x is not None:
            return np.full(1, np.nan)
        return np.where(np.ptp(self.targets, axis=0) > 0, self.targets.var(axis=0), np.nan)

    def take(self, places: Integers) -> "Part":
        next_x = None if self.next_x is None else self.next_x[places]
        return Part(self.rows[places], self.x[places], self.y[places], next_x)

    def sample(self, most: int) -> "Part":
        """All of the rows, or `most` of them, always the same ones."""
        if len(self) <= most:
            return self
        return self.take(np.sort(generator(0, Purpose.SAMPLE).choice(len(self), most, replace=False)))


def split_rows(dataset: Dataset, data: DataSettings) -> dict[PartName, Integers]:
    """Each part's rows, in the data set's order. `data` has no "auto" left in it.

    Windows on a text or a series are split by position, with the latest set aside. Those that share a step
    with a window that is set aside are in no part.
    """
    seed = int(data.seed)
    everything = np.arange(len(dataset.y))
    if data.held_out_rows is not None:
        rest, held_out = _set_aside_named("held_out_rows", data.held_out_rows, everything)
    elif data.held_out == dataset.own_held_out_share:
        rest, held_out = np.split(everything, [-dataset.own_held_out])
    else:
        rest, held_out = _set_aside(dataset, everything, float(data.held_out), generator(seed, Purpose.SPLIT))
    rest = apart_from(rest, held_out, dataset.overlap)
    random = generator(seed, Purpose.VALIDATION)
    if data.train_rows != "all":
        order = _stratified_order(dataset, rest, random) if dataset.overlap is None else rest[::-1]
        rest = np.sort(order[: data.train_rows])
    if data.validation_rows is None:
        train, validation = _set_aside(dataset, rest, float(data.validation), random)
    else:
        train, validation = _set_aside_named("validation_rows", data.validation_rows, rest)
    train = apart_from(train, validation, dataset.overlap)
    if not len(train) and dataset.overlap is not None:
        raise StudioError(
            "The split leaves no window to train on, since none may share a step with one that is set aside. "
            "Use a shorter data.length or more data, or set fewer rows aside."
        )
    if not len(train):
        raise StudioError("The split leaves no row to train on. Hold fewer rows out.")
    return {"train": train, "validation": validation, "held_out": held_out}


def _stratified_order(dataset: Dataset, rows: Integers, random: Generator) -> Integers:
    """A shuffle whose every beginning has the classes in proportion, and that starts with one of each."""
    rows = random.permutation(rows)
    strata = dataset.y[rows] if dataset.classes and not dataset.each_step else np.zeros(len(rows))
    place = np.zeros(len(rows))
    for stratum in np.unique(strata):
        members = np.flatnonzero(strata == stratum)
        place[members[1:]] = (np.arange(1, len(members)) + 0.5) / len(members)
    return rows[np.argsort(place, kind="stable")]


def _set_aside(
    dataset: Dataset, rows: Integers, share: float, random: Generator
) -> tuple[Integers, Integers]:
    """The rows that remain, and a `share` of them that is set aside: stratified, or the last windows."""
    if share == 0:
        return rows, rows[:0]
    kept = max(1, len(rows) - max(1, round(share * len(rows))))
    order = _stratified_order(dataset, rows, random) if dataset.overlap is None else rows
    return np.sort(order[:kept]), np.sort(order[kept:])


def _set_aside_named(key: str, named: tuple[int, ...], rows: Integers) -> tuple[Integers, Integers]:
    """The rows that remain, and those that the setting `key` names."""
    if unknown := set(named).difference(rows.tolist()):
        raise StudioError(f"data.{key} names row {min(unknown)}, which is not one of the rows to split.")
    chosen = np.isin(rows, named)
    return rows[~chosen], rows[chosen]


def prepare(
    dataset: Dataset, data: DataSettings, rows: Mapping[PartName, Integers], preprocessing: Preprocessing
) -> dict[PartName, Part]:
    """The parts that have rows, with the user's drawing applied."""
    if data.added and (dataset.sequence or data.is_timed):
        raise StudioError("data.added: points cannot be drawn on sequences.")
    if data.added and len(dataset.targets) > 1:
        raise StudioError("data.added: a drawn point has one target, and this data has several.")
    for point in data.added:
        if len(point.x) != len(dataset.features):
            raise StudioError(f"data.added: each x must have {len(dataset.features)} values.")
        if dataset.classes and point.y not in range(len(dataset.classes)):
            raise StudioError(f"data.added: each y must be a class from 0 to {len(dataset.classes) - 1}.")
    parts: dict[PartName, Part] = {}
    for name, kept in rows.items():
        kept = kept[~np.isin(kept, data.erased)]
        x, y = dataset.x[kept], dataset.y[kept]
        drawn = {i: point for i, point in enumerate(data.added) if point.part == name}
        if drawn:
            kept = np.append(kept, [len(dataset.y) + i for i in drawn])
            x = np.vstack([x, [point.x for point in drawn.values()]])
            y = np.append(y, [point.y for point in drawn.values()])
        if len(kept):
            with np.errstate(over="ignore", invalid="ignore"):
                inputs = preprocessing.inputs(x)
                targets = (
                    inputs[:, : preprocessing.base_inputs]
                    if dataset.autoencoder
                    else preprocessing.targets(y)
                )
                next_x = None
                if data.is_timed and dataset.targets:  # after the last step, the schedule starts again
                    next_x = preprocessing.inputs(dataset.x[(kept + 1) % len(dataset.y)])
                parts[name] = _checked(Part(kept, inputs, np.ascontiguousarray(targets), next_x))
    if "train" not in parts:
        raise StudioError("That would erase the last training row.")
    return parts


def _checked(part: Part) -> Part:
    """The part itself, unless its values are large enough to overflow."""
    if not all(
        values.min() >= -LARGEST_VALUE and values.max() <= LARGEST_VALUE for values in (part.x, part.y)
    ):
        raise StudioError(
            f"The data has values beyond ±{LARGEST_VALUE:g}, which would overflow. "
            "Turn data.standardize on, or remove those rows."
        )
    return part
