"""The values to try for a setting, in a grid, a sweep or a race: which to offer, and how they are typed."""

import math
import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from simulator.base.errors import StudioError
from simulator.base.round_numbers import rounded
from simulator.base.schema import Setting, settings_of
from simulator.layers.layer import LayerKind
from simulator.model.model import Model
from simulator.model.relevance import is_relevant
from simulator.settings.experiment import Experiment
from simulator.settings.hidden_layers import in_full, with_setting
from simulator.settings.typed import as_text, from_text, split_outside_brackets, unbracketed
from simulator.settings.typed_layers import holds_layers, layers_text, names_a_kind, typed_layers

RANGE_STEPS = 5
# Tables of numbers, and the ways to read a file, are not typed as a row of values.
_NOT_TYPED = re.compile(
    r"(cross_validation|notation)\..*|network\.(start|frozen|silenced|.*\..*)"
    r"|data\.(x|y|added.*|erased|held_out_rows|validation_rows)"
    r"|data\.(roles|missing|positive|header|decimal|encoding|sheet|task|keep_weights|shape|text)"
)
# One value of these may hold commas.
_WITH_COMMAS = ("network.hidden", "data.derived", "data.trials", "training.saliences")
# Where multiples of the present value would teach little.
_WORTH_TRYING: dict[str, list[Any]] = {
    "training.weight_decay": [0, 0.001, 0.01, 0.1],
    "training.clip": [0.1, 1, "none"],
    "training.schedule_factor": [0.1, 0.5, 0.9],
    "competitive.schedule_factor": [0.1, 0.5, 0.9],
    "network.step_at_zero": [0, 1],
    "training.discount": [0.5, 0.9, 1],
    "training.saliences": [[1, 1], [0.3, 0.1]],
    "data.delay": [2, 5, 10],
    "training.l1": [0, 0.001, 0.01],
    "training.momentum": [0, 0.5, 0.9],
    "training.beta1": [0, 0.5, 0.9],
    "training.beta2": [0.9, 0.99, 0.999],
    "training.input_noise": [0, 0.1, 0.3],
    "training.shift": [0, 1, 2],
    "training.min_gain": [0, 0.001, 0.01],
    "training.batch_size": [8, 32, "full"],
    "training.loss": ["auto", "half_squared_error"],
    "network.output": ["auto", "linear"],
    "network.dropout": [0, 0.2, 0.5],
    "network.activation": ["tanh", "sigmoid", "relu"],
    "data.noise": [0.05, 0.2, 0.4],
    "data.validation": [0.1, 0.2, 0.4],
    "data.held_out": [0.1, 0.25, 0.5],
    "data.classes": [2, 3, 5],
    "competitive.leak": [0, 0.01, 0.1],
    "competitive.half_life": [100, 1000, "never"],
    "data.derived": [[], ["squares"], ["product"]],
}


def typeable_keys(model: Model) -> list[str]:
    """The settings that make a difference to this experiment, and whose values can be typed."""
    return [
        key for key in settings_of(Experiment) if not _NOT_TYPED.fullmatch(key) and is_relevant(key, model)
    ]


def title_of(key: str) -> str:
    return settings_of(Experiment)[key].title if key in settings_of(Experiment) else key


def value_text(value: Any) -> str:
    """One value as it is shown and typed, with a list in brackets."""
    if isinstance(value, list | tuple) and holds_layers(value):
        return f"({layers_text(value)})"
    if isinstance(value, list | tuple):
        return (
            "given"
            if value and isinstance(value[0], Mapping) and "weights" in value[0]
            else f"({as_text(value)})"
        )
    return "default" if value is None else as_text(value)


def describe(changes: Mapping[str, Any]) -> str:
    """Changed settings in words. Starting weights go unsaid where they accompany another change."""
    shown = {key: value for key, value in changes.items() if key != "network.start"} or changes
    words = (f"{_uncapitalized(title_of(key))} {value_text(value)}" for key, value in shown.items())
    return ", ".join(words) or "the present settings"


def _uncapitalized(title: str) -> str:
    return title[0].lower() + title[1:] if title[1:2].islower() else title


def values_text(values: Iterable[Any]) -> str:
    return ", ".join(map(value_text, values))


def typed_values(key: str, text: str, *, commas_part_lists: bool = True) -> list[Any]:
    """Read a setting's values from "0, 0.01", "(8), (64, 64)", "0.001 to 1" or "2 to 10 in 9".

    Without `commas_part_lists`, a bare "8, 8" is one network rather than two.
    """
    setting = settings_of(Experiment)[key]
    if span := re.fullmatch(r"\s*([(\d.]\S*)\s+to\s+(\S+)(?:\s+in\s+(\d{1,3}))?\s*", text):
        return _range_values(setting, span[1], span[2], int(span[3] or RANGE_STEPS))
    if ";" in text or (key in _WITH_COMMAS and not (commas_part_lists or re.search(r"[(\[]", text))):
        separator = ";"
    elif key == "network.activation":  # a formula may hold spaces
        separator = ","
    elif "," in text or key in _WITH_COMMAS:
        separator = r"(?:,\s|,$)" if re.search(r",\s", text) else ","
    else:
        separator = r"(?<=[\d%])\s+(?!%)"
    pieces = split_outside_brackets(text, separator)
    return [
        typed_layers(piece)
        if key == "network.hidden" and names_a_kind(piece)
        else from_text(setting, piece or "none")
        for piece in map(unbracketed, pieces)
    ]


def _range_values(setting: Setting, first: str, last: str, count: int) -> list[Any]:
    """The values of a typed range: at equal steps or, across a factor of 16 or more, equal ratios."""
    ends = [from_text(setting, text) for text in (first, last)]
    layered = all(isinstance(end, list) and len(end) == 1 for end in ends)
    low, high = (end[0] if layered else end for end in ends)
    if not all(type(end) in (int, float) for end in (low, high)):
        raise StudioError(f"A range of {setting.key} must run from one number to another.")
    if not math.isfinite(float(high) - float(low)):
        raise StudioError(f"This range of {setting.key} is too wide.")
    spaced = np.geomspace if 0 < 16 * min(low, high) <= max(low, high) else np.linspace
    whole = isinstance(low, int) and isinstance(high, int)
    places = spaced(float(low), float(high), max(2, count))[1:-1]  # NumPy's whole numbers end at 2⁶³
    inner = [round(at) if whole else rounded(at, 3) for at in places]
    return [[value] if layered else value for value in dict.fromkeys([low, *inner, high])]


def _widened(entry: int | LayerKind, factor: float) -> dict[str, Any]:
    """A layer's settings, with its units or filters multiplied."""
    layer = in_full(entry)
    if layer.width_key is None:
        return with_setting(layer, "kind", layer.kind)
    return with_setting(layer, layer.width_key, max(1, round(factor * getattr(layer, layer.width_key))))


def suggested_values(key: str, model: Model) -> list[Any]:
    """Something to start from, for a setting that was just picked."""
    value = model.settings.value(key)
    if key in _WORTH_TRYING:
        return _WORTH_TRYING[key]
    if key == "network.hidden" and not model.network.is_flat:
        return [[_widened(entry, factor) for entry in value] for factor in (0.5, 1, 2)]
    if key == "network.hidden":
        return [[width] * max(1, len(value)) for width in (2, 8, 32)]
    if key == "data.train_rows":
        return [max(4, len(model.train) // share) for share in (8, 4, 2)]
    if isinstance(value, bool):
        return [False, True]
    if isinstance(value, int):
        return sorted({max(1, value // 10), max(1, value // 3), value})
    if isinstance(value, float):
        return [rounded(value * factor, 3) for factor in (0.1, 1, 10)]
    return [word for word in settings_of(Experiment)[key].choices if word != "auto"] or [value]
