"""The settings that a search tries: a grid or a list, each joined to the same rows."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from simulator.defaults import data_seed
from simulator.errors import StudioError
from simulator.experiment import Experiment
from simulator.model import Model
from simulator.schema import Setting, plain, settings_of
from simulator.typed import as_text, from_text

Changes = Mapping[str, Any]
Grid = Mapping[str, Iterable[Any]]
MOST_FITS = 10_000
RANGE_STEPS = 5

# These decide the question: which rows there are, and which are held out. A search only varies the answer.
_OF_THE_QUESTION = "source rows classes trials target task seed x y added erased held_out held_out_rows"


@dataclass(frozen=True, slots=True, eq=False)
class Candidate:
    changes: Changes  # from the experiment that is searched
    model: Model

    @property
    def label(self) -> str:
        return describe(self.changes)


def can_vary(key: str) -> bool:
    section, _, name = key.rpartition(".")
    if section == "data":
        return name not in (*_OF_THE_QUESTION.split(), "validation_rows")
    return section not in ("competitive", "cross_validation")


def check_count(fits: int) -> None:
    if fits > MOST_FITS:
        raise StudioError(f"That is {fits:,} fits, and the limit is {MOST_FITS:,}. Try fewer values.")


def listed(grid: Grid) -> dict[str, list[Any]]:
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
    """The last key varies fastest."""
    check_count(math.prod(map(len, grid.values())))
    return [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]


def candidate(base: Model, given: Changes | Experiment) -> Candidate:
    ours = base.experiment
    if isinstance(given, Experiment):
        keys = (key for key in settings_of(Experiment) if not key.startswith(("compet", "cross_validation")))
        changes = {key: plain(given.value(key)) for key in keys if given.value(key) != ours.value(key)}
    else:
        changes = _dotted(given)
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
    held_out = [each.parts["held_out"].rows if "held_out" in each.parts else () for each in (base, model)]
    if len(model.dataset.y) != len(base.dataset.y) or not np.array_equal(*held_out):
        raise StudioError(f"With {describe(changes)}, other rows would be held out, so it cannot be tried.")
    return Candidate(changes, model)


def _dotted(changes: Changes) -> dict[str, Any]:
    """TOML reads an unquoted `network.hidden` as a table in a table."""
    if not isinstance(changes, Mapping):
        raise StudioError(f"A candidate must be an experiment or a table of keys, not {changes!r:.40}.")
    flat = {}
    for key, value in changes.items():
        is_section = isinstance(value, Mapping) and "." not in key
        flat.update({f"{key}.{name}": inner for name, inner in value.items()} if is_section else {key: value})
    return flat


# As text


def title_of(key: str) -> str:
    return settings_of(Experiment)[key].title if key in settings_of(Experiment) else key


def value_text(value: Any) -> str:
    if isinstance(value, list | tuple):
        return "given" if value and isinstance(value[0], Mapping) else f"({as_text(value)})"
    return "default" if value is None else as_text(value)


def describe(changes: Changes) -> str:
    """Starting weights go unsaid where they only accompany another change."""
    shown = {key: value for key, value in changes.items() if key != "network.start"} or changes
    words = (f"{_uncapitalized(title_of(key))} {value_text(value)}" for key, value in shown.items())
    return ", ".join(words) or "the present settings"


def _uncapitalized(title: str) -> str:
    return title[0].lower() + title[1:] if title[1:2].islower() else title


def values_text(values: Iterable[Any]) -> str:
    return ", ".join(map(value_text, values))


def typed_values(key: str, text: str) -> list[Any]:
    """From "0, 0.01", from "(8), (64, 64)", or from a range: "0.001 to 1", or "2 to 10 in 9"."""
    setting = settings_of(Experiment)[key]
    if span := re.fullmatch(r"\s*(\S+)\s+to\s+(\S+)(?:\s+in\s+(\d{1,3}))?\s*", text):
        return _spanned(setting, span[1], span[2], int(span[3] or RANGE_STEPS))
    separator = ";" if ";" in text else r",\s" if re.search(r",\s", text) else ","
    # A separator inside brackets has a closing one ahead of it before any opening one.
    pieces = (piece.strip() for piece in re.split(rf"{separator}(?![^()\[\]]*[)\]])", text))
    values = [from_text(setting, piece.strip("()[]") or "none") for piece in pieces if piece]
    if key == "network.activation":  # one name stands for all layers
        values = [value[0] if isinstance(value, list) and len(value) == 1 else value for value in values]
    return values


def _spanned(setting: Setting, first: str, last: str, count: int) -> list[Any]:
    """Equal steps or, across a factor of 16 or more, equal ratios."""
    ends = [from_text(setting, text) for text in (first, last)]
    layered = all(isinstance(end, list) and len(end) == 1 for end in ends)
    low, high = (end[0] if layered else end for end in ends)
    if not all(type(end) in (int, float) for end in (low, high)):
        raise StudioError(f"A range of {setting.key} must run from one number to another.")
    spaced = np.geomspace if 0 < 16 * min(low, high) <= max(low, high) else np.linspace
    whole = isinstance(low, int) and isinstance(high, int)
    inner = [round(at) if whole else float(f"{at:.3g}") for at in spaced(low, high, max(2, count))[1:-1]]
    return [[value] if layered else value for value in dict.fromkeys([low, *inner, high])]
