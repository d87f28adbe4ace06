"""What to compare: ready sets of variants that suit an experiment, and variants from typed values."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from simulator.analysis.rivals.race import Variant
from simulator.analysis.surface.bowl import critical_rate
from simulator.defaults import data_seed, for_training
from simulator.errors import StudioError
from simulator.experiment import Experiment
from simulator.model import Model
from simulator.relevance import matters
from simulator.round_numbers import rounded
from simulator.schema import Setting, settings_of
from simulator.typed import as_text, from_text

_RATE = "training.learning_rate"
# Tables of numbers, and the ways to read a file, are not typed as a row of values.
_NOT_TYPED = re.compile(
    r"cross_validation\..*|network\.(start|frozen|silenced|.*\..*)"
    r"|data\.(x|y|added.*|erased|held_out_rows|validation_rows|roles|header|decimal|encoding|sheet|task)"
)


@dataclass(frozen=True, slots=True)
class Preset:
    title: str
    variants: tuple[Variant, ...]


def _over(title: str, key: str, values: Iterable[Any], shared: Variant | None = None) -> Preset:
    return Preset(title, tuple({key: value, **(shared or {})} for value in dict.fromkeys(values)))


def _times(rate: float, *factors: float) -> list[float]:
    return [rounded(rate * factor, 2) for factor in factors]


def presets(model: Model) -> list[Preset]:
    found = _of_a_network(model) if model.architecture else _of_competition(model)
    seed, fresh = model.experiment.seed, {"data.seed": data_seed(model.experiment)}
    given = "network.start" if model.architecture else "competitive.start"
    afresh = {} if isinstance(model.experiment.value(given), str) else {given: None}
    found.append(_over("Three random starts", "seed", [(seed + i) % 2**63 for i in range(3)], fresh | afresh))
    return [preset for preset in found if len(preset.variants) > 1]


def _of_a_network(model: Model) -> list[Preset]:
    settings, rows, hidden = model.settings, len(model.train), model.network.layers[:-1]
    if critical := critical_rate(model):
        # Two digits of 0.95 × the critical rate can round up to it, so this one has three.
        rates = [*_times(critical, 0.05, 0.5), rounded(0.958 * critical, 3)]
        paces: list[float | str] = [rates[0], rates[0], 0.1]
    else:
        automatic = settings.training.model_copy(update={"learning_rate": "auto"})
        usual = for_training(automatic, settings.network, settings.data, rows, model.train.x.shape[1])
        adaptive = settings.training.optimizer not in ("sgd", "momentum")
        rates, paces = _times(float(usual.learning_rate), 0.05, 1, 50 if adaptive else 10), ["auto"] * 3
    optimizers = tuple(
        {"training.optimizer": name, _RATE: pace, "training.momentum": None}
        for name, pace in zip(("sgd", "momentum", "adam"), paces, strict=True)
    )
    sizes = [size for size in (2 if any(each.normalized for each in hidden) else 1, 16) if size < rows]
    found = [
        _over("Three learning rates", _RATE, rates),
        Preset("SGD, momentum and Adam", optimizers),
        _over("Batch sizes", "training.batch_size", [*sizes, "full"]),
        _over("Weight decay", "training.weight_decay", [0.0, 0.003, 0.03]),
    ]
    if hidden:
        widths = [(width,) * len(hidden) for width in (2, 8, 32)]
        found += [
            _over("Activations", "network.activation", ["sigmoid", "tanh", "relu"]),
            _over("Narrow to wide", "network.hidden", widths),
            _over("Starting weights", "network.init", ["zeros", "xavier", "he"], {"network.start": None}),
        ]
    return found


def _of_competition(model: Model) -> list[Preset]:
    rate = "competitive.learning_rate"
    found = [_over("Three learning rates", rate, _times(model.settings.value(rate), 0.1, 1, 10))]
    if not model.competes:
        return [*found, _over("Hebb and Oja", "competitive.rule", ["hebb", "oja"])]
    plain = {"competitive.frequency_sensitive": None, "competitive.leak": None}
    remedies: tuple[dict[str, Any], ...] = (
        {},
        {"competitive.frequency_sensitive": True},
        {"competitive.leak": 0.02},
    )
    return [
        *found,
        Preset("Remedies for starved units", tuple(plain | each for each in remedies)),
        _over("Few units to many", "competitive.units", [2, 4, 8]),
    ]


def comparable(model: Model) -> list[Setting]:
    """The settings that make a difference to this experiment, and whose values can be typed."""
    return [
        setting
        for key, setting in settings_of(Experiment).items()
        if not _NOT_TYPED.fullmatch(key) and matters(key, model)
    ]


def _takes_lists(setting: Setting) -> bool:
    return setting.key in ("network.hidden", "data.derived", "data.trials")


def suggested_text(setting: Setting, model: Model) -> str:
    """Values to start typing from."""
    value = model.settings.value(setting.key)
    words = [word for word in setting.choices if word != "auto"]
    values: list[Any] = [value]
    if isinstance(value, bool):
        values = [False, True]
    elif len(words) > 1:
        values = words
    elif isinstance(value, float) and value:
        values = [*_times(value, 0.1, 0.3), value]
    return ("; " if _takes_lists(setting) else ", ").join(map(as_text, values))


def typed_variants(setting: Setting, text: str) -> list[Variant]:
    """One variant for each value. Semicolons part values that have commas of their own."""
    if ";" in text or _takes_lists(setting):
        separator = ";"
    elif "," in text:
        separator = r",\s|,$" if re.search(r",\s", text) else ","
    else:
        separator = r"(?<=[\d%])\s+(?!%)"
    values = [from_text(setting, each) for each in re.split(separator, text) if each.strip()]
    if not values:
        raise StudioError(f"Type the values of {setting.title.lower()} to compare.")
    return [{setting.key: value} for at, value in enumerate(values) if value not in values[:at]]
