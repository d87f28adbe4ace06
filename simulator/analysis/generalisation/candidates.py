"""The settings that a search tries: a grid or a list, each joined to the same rows."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from simulator.analysis.variants import describe, typeable_keys
from simulator.base.errors import StudioError
from simulator.base.schema import dotted, plain, settings_of
from simulator.model.defaults import data_seed
from simulator.model.model import Model
from simulator.settings.experiment import Experiment

Changes = Mapping[str, Any]  # by dotted key
Grid = Mapping[str, Iterable[Any]]  # the values to try for each dotted key
MOST_FITS = 10_000

# These keys of [data] decide which rows there are and which are held out, so candidates must share them.
_FIXED_DATA_KEYS = (
    "source rows length classes trials target task seed x y text added erased held_out held_out_rows"
)


@dataclass(frozen=True, slots=True, eq=False)
class Candidate:
    """One combination of settings that a search tries, and the model that it gives."""

    changes: Changes  # from the experiment that is searched
    model: Model

    @property
    def label(self) -> str:
        return describe(self.changes)


def can_vary(key: str) -> bool:
    """Whether candidates may differ in a setting and still be scored on the same rows."""
    section, _, name = key.rpartition(".")
    if section == "data":
        return name not in (*_FIXED_DATA_KEYS.split(), "validation_rows")
    return section not in ("competitive", "cross_validation")


def variable_keys(model: Model) -> list[str]:
    """The settings that can be varied, can be typed, and make a difference to this model."""
    keys = [key for key in typeable_keys(model) if can_vary(key) and key != "seed"]
    keys = [key for key in keys if key != "data.validation" or model.stops_early]  # else the folds set it
    return sorted(keys, key=lambda key: not key.startswith(("network.", "training.")))


def check_count(fits: int) -> None:
    """Refuse a search with too many fits."""
    if fits > MOST_FITS:
        raise StudioError(f"That is {fits:,} fits, and the limit is {MOST_FITS:,}. Try fewer values.")


def listed(grid: Grid) -> dict[str, list[Any]]:
    """A grid with its values as plain lists. Refuses one that is empty or malformed."""
    if not grid:
        raise StudioError("The grid is empty. Give at least one setting, with the values to try.")
    lists = {}
    for key, values in grid.items():
        if isinstance(values, str | Mapping) or not isinstance(values, Iterable):
            raise StudioError(f"The grid must give a list of values for {key}, not {values!r:.40}.")
        lists[key] = [plain(value) for value in values]
        if not lists[key]:
            raise StudioError(f"The grid is empty: it has no values for {key}.")
    return lists


def combinations(grid: Mapping[str, Sequence[Any]]) -> list[Changes]:
    """Every combination of a grid's values. The last key varies fastest."""
    check_count(math.prod(map(len, grid.values())))
    return [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]


def side_by_side(grid: Mapping[str, Sequence[Any]]) -> list[Changes]:
    """One candidate from every key's first value, one from the second values, and so on."""
    if len({len(values) for values in grid.values()}) > 1:
        raise StudioError("For a list, give each setting the same number of values: one for each candidate.")
    return [dict(zip(grid, values, strict=True)) for values in zip(*grid.values(), strict=True)]


def implied_grid(candidates: Sequence[Candidate]) -> dict[str, list[Any]]:
    """The grid that a list spells out in order, perhaps to give each shape its starting weights; or none."""
    keys = dict.fromkeys(key for each in candidates for key in each.changes if key != "network.start")
    rows = [tuple(plain(each.model.experiment.value(key)) for key in keys) for each in candidates]
    axes = [list({repr(value): value for value in values}.values()) for values in zip(*rows, strict=True)]
    whole = math.prod(map(len, axes)) == len(rows) and list(product(*axes)) == rows
    return dict(zip(keys, axes, strict=True)) if whole else {}


def candidate(base: Model, given: Changes | Experiment) -> Candidate:
    """Build a candidate from changed keys or a whole experiment. Refuses one that changes the rows."""
    ours = base.experiment
    if isinstance(given, Experiment):
        keys = (key for key in settings_of(Experiment) if not key.startswith(("compet", "cross_validation")))
        changes = {key: plain(given.value(key)) for key in keys if given.value(key) != ours.value(key)}
    elif isinstance(given, Mapping):
        changes = dotted(given)
    else:
        raise StudioError(f"A candidate must be an experiment or a table of keys, not {given!r:.40}.")
    for key, value in changes.items():
        if not can_vary(key) and plain(value) != plain(ours.value(key)):
            raise StudioError(
                f"{key} cannot be varied here: every candidate must be a network that is scored on the same "
                "rows. To try more or fewer rows, vary data.train_rows."
            )
    experiment = given if isinstance(given, Experiment) else ours.changed(changes)
    if data_seed(experiment) != data_seed(ours):  # another seed draws other weights, never another split
        experiment = experiment.changed({"data.seed": data_seed(ours)})
    try:
        model = base.rebuilt(experiment)
    except StudioError as error:
        raise StudioError(f"With {describe(changes)}: {error}") from error
    if model.architecture is None:
        raise StudioError("Every candidate must have a network.")
    if len(model.dataset.y) != len(base.dataset.y) or not np.array_equal(
        model.split["held_out"], base.split["held_out"]
    ):
        raise StudioError(f"With {describe(changes)}, other rows would be held out, so it cannot be tried.")
    return Candidate(changes, model)
