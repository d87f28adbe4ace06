"""What to compare: ready sets of variants that suit an experiment, and variants from typed values."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from simulator.analysis.rivals.race import MOST_RIVALS, Variant
from simulator.analysis.surface.bowl import critical_rate
from simulator.analysis.variants import suggested_values, typeable_keys, typed_values, values_text
from simulator.base.errors import StudioError
from simulator.base.round_numbers import rounded
from simulator.base.schema import Setting, plain, settings_of
from simulator.layers.layer import KINDS
from simulator.layers.recurrence import RecurrentKind
from simulator.model.defaults import FULL_BATCH_ROWS, data_seed
from simulator.model.model import Model
from simulator.settings.experiment import Experiment
from simulator.settings.hidden_layers import in_full, takes_activation, with_setting

_RATE = "training.learning_rate"


@dataclass(frozen=True, slots=True)
class Preset:
    """A ready set of variants, under the title of the button that starts it."""

    title: str
    variants: tuple[Variant, ...]


def _varying(title: str, key: str, values: Iterable[Any], shared: Variant | None = None) -> Preset:
    """A preset with one variant for each different value of a key, all with the `shared` changes."""
    return Preset(title, tuple({key: value, **(shared or {})} for value in dict.fromkeys(values)))


def _multiples(rate: float, *factors: float) -> list[float]:
    return [rounded(rate * factor, 2) for factor in factors]


def presets(model: Model) -> list[Preset]:
    """The ready comparisons that make sense for a model."""
    found = _of_a_network(model) if model.architecture else _of_competition(model)
    seed = model.experiment.seed
    same_data = {"data.seed": data_seed(model.experiment)}
    given = "network.start" if model.architecture else "competitive.start"
    # Starting values that were given would make every seed the same.
    afresh = {} if isinstance(model.experiment.value(given), str) else {given: None}
    found.append(
        _varying("Three random starts", "seed", [(seed + i) % 2**63 for i in range(3)], same_data | afresh)
    )
    return [preset for preset in found if len(preset.variants) > 1]


def _of_a_network(model: Model) -> list[Preset]:
    settings = model.settings
    rows = len(model.train)
    hidden = model.network.layers[:-1]
    if critical := critical_rate(model):
        # Two digits of 0.95 × the critical rate can round up to it, so this one has three.
        rates = [*_multiples(critical, 0.05, 0.5), rounded(0.958 * critical, 3)]
        optimizer_rates: list[float | str] = [rates[0], rates[0], 0.1]
    else:
        usual = model.rebuilt(model.experiment.changed({_RATE: "auto"})).settings.training
        adaptive = settings.training.optimizer not in ("sgd", "momentum")
        rates = _multiples(float(usual.learning_rate), 0.05, 1, 50 if adaptive else 10)
        optimizer_rates = ["auto"] * 3
    unchanged = {"training.nesterov": None} if settings.training.nesterov else {}
    optimizers = tuple(
        {"training.optimizer": name, _RATE: rate, "training.momentum": None, **unchanged}
        for name, rate in zip(("sgd", "momentum", "adam"), optimizer_rates, strict=True)
    )
    smallest = 2 if any(each.normalized for each in hidden) else 1  # batch normalization needs two rows
    sizes = [size for size in (smallest, 16) if size < rows]
    # An automatic rate differs from rival to rival. Naming it puts each one's in its label.
    own_rate = {_RATE: "auto"} if model.experiment.value(_RATE) == "auto" else {}
    found = [
        _varying("Three learning rates", _RATE, rates),
        Preset("SGD, momentum and Adam", optimizers),
        _varying(
            "Batch sizes",
            "training.batch_size",
            [*sizes, "full" if rows <= _most_at_once(model) else 128],
            own_rate,
        ),
        _varying("Weight decay", "training.weight_decay", [0.0, 0.003, 0.03]),
    ]
    if settings.training.schedule != "constant":
        schedules = ["constant", settings.training.schedule, "step", "cosine"]
        found.append(_varying("Schedules", "training.schedule", schedules))
    if hidden:
        widths = [{"network.hidden": _of_width(model, width), **own_rate} for width in (2, 8, 32)]
        redrawn = {"network.start": None, _RATE: settings.training.learning_rate}  # one rate for all three
        if any(map(takes_activation, settings.value("network.hidden"))):
            found.append(_varying("Activations", "network.activation", ["sigmoid", "tanh", "relu"], own_rate))
        if widths[0] != widths[1]:
            found.append(Preset("Narrow to wide", tuple(widths)))
        found.append(_varying("Starting weights", "network.init", ["zeros", "xavier", "he"], redrawn))
    return [*_of_kinds(model), *found]


def _most_at_once(model: Model) -> float:
    """The most rows for a full batch. Maps and sequences take too much room for many."""
    return math.inf if model.network.is_flat else min(FULL_BATCH_ROWS, model.most_rows)


def _of_width(model: Model, width: int) -> tuple[Any, ...]:
    """The hidden layers with this many units or filters each. Those whose width heads share keep theirs."""
    hidden = model.settings.value("network.hidden")
    if model.network.is_flat:
        return (width,) * len(hidden)
    layers = [in_full(each) for each in hidden]
    last_with_heads = max((at for at, each in enumerate(layers) if getattr(each, "heads", 1) > 1), default=0)
    return tuple(
        with_setting(each, each.width_key, width) if each.width_key and at >= last_with_heads else plain(each)
        for at, each in enumerate(layers)
    )


def _of_kinds(model: Model) -> list[Preset]:
    """Other kinds of network for pictures or sequences, trained in the same way."""
    dataset, settings = model.dataset, model.settings
    alike = {
        f"training.{key}": settings.value(f"training.{key}") for key in ("optimizer", "batch_size", "epochs")
    }
    alike["network.activation"] = None
    if dataset.sequence:
        title = "Recurrent layers"
        recurrent = (kind.name for kind in KINDS.values() if issubclass(kind, RecurrentKind))
        networks: list[Any] = [[{"kind": name, "units": 16}] for name in recurrent]
    elif dataset.image_shape and not model.network.is_flat:
        title = "Dense and convolutional"
        networks = [[64], plain(settings.value("network.hidden"))]
    else:
        return []
    return [Preset(title, tuple({"network.hidden": each, **alike} for each in networks))]


def _of_competition(model: Model) -> list[Preset]:
    rate = "competitive.learning_rate"
    found = [_varying("Three learning rates", rate, _multiples(model.settings.value(rate), 0.1, 1, 10))]
    if not model.competes:
        return [*found, _varying("Hebb and Oja", "competitive.rule", ["hebb", "oja"])]
    unchanged = {"competitive.frequency_sensitive": None, "competitive.leak": None}
    remedies: tuple[dict[str, Any], ...] = (
        {},
        {"competitive.frequency_sensitive": True},
        {"competitive.leak": 0.02},
    )
    return [
        *found,
        Preset("Remedies for starved units", tuple(unchanged | each for each in remedies)),
        _varying("Few units to many", "competitive.units", [2, 4, 8]),
    ]


def comparable(model: Model) -> list[Setting]:
    """The settings whose values can be typed and compared for a model."""
    return [settings_of(Experiment)[key] for key in typeable_keys(model)]


def suggested_text(setting: Setting, model: Model) -> str:
    """Values to start typing from."""
    return values_text(suggested_values(setting.key, model)[:MOST_RIVALS])


def typed_variants(setting: Setting, text: str) -> list[Variant]:
    """One variant for each different value."""
    values = typed_values(setting.key, text, commas_part_lists=False)
    if not values:
        raise StudioError(f"Type the values of {setting.title.lower()} to compare.")
    return [{setting.key: value} for at, value in enumerate(values) if value not in values[:at]]
