"""Which settings make a difference to an experiment. The form hides the others."""

from collections.abc import Callable

from simulator.model.model import Model
from simulator.model.saliences import has_cues
from simulator.settings.data_section import keys_of, kind_of
from simulator.settings.hidden_layers import inherits
from simulator.settings.sources import BUILT_IN

_FEW_ROWS = 50  # exact data this small, such as a truth table, is only worth training on whole
_FEW_PIXELS = 16
_SCHEDULED = ("training", "competitive")  # the sections with a learning rate
_FALLING = ("step", "exponential", "inverse")  # the schedules that fall by a factor


def _is_one_of(key: str, *values: object) -> Callable[[Model], bool]:
    return lambda model: model.settings.value(key) in values


def _read_by_source(name: str) -> Callable[[Model], bool]:
    return lambda model: name in keys_of(model.settings.data)


def _has_network(model: Model) -> bool:
    return model.architecture is not None


def _reaches_a_layer(name: str) -> Callable[[Model], bool]:
    """Whether some hidden layer leaves this setting to the network."""
    return lambda model: any(inherits(each, name) for each in model.settings.value("network.hidden"))


def _has_rows_to_spare(model: Model) -> bool:
    return kind_of(model.settings.data) != "exact" or len(model.dataset.y) > _FEW_ROWS


def _draws_normal_weights(model: Model) -> bool:
    """Whether the first weights come from a normal distribution. Any in `network.start` replace them."""
    is_given = bool(model.settings.value("network.start"))
    return not is_given and any(layer.init == "normal" for layer in model.network.layers)


def _may_be_pictures(model: Model) -> bool:
    """Whether a shape is given, or the user's own file holds pictures or a wide table of numbers."""
    dataset = model.dataset
    is_wide = len(dataset.features) >= _FEW_PIXELS and not any(each.categories for each in dataset.features)
    could_be = dataset.image_shape is not None or (is_wide and not dataset.sequence)
    return model.experiment.data.shape is not None or (
        could_be and model.settings.data.source not in BUILT_IN
    )


def _has_map(model: Model) -> bool:
    """Whether the competitive units form a self-organizing map."""
    return model.competes and model.settings.value("competitive.map") != "none"


# When each of these keys matters. Any other does whenever its section is in use.
_CONDITIONS: dict[str, Callable[[Model], bool]] = {
    **{
        f"data.{name}": _read_by_source(name)
        for name in ("rows", "noise", "classes", "trials", "delay", "target")
    },
    "data.text": _read_by_source("text"),
    "data.length": lambda model: model.dataset.sequence is not None,
    "data.shape": _may_be_pictures,
    **dict.fromkeys(("training.shift", "training.flip"), lambda model: model.dataset.image_shape is not None),
    **dict.fromkeys(("training.input_noise", "data.standardize"), lambda model: not model.dataset.symbols),
    **{
        f"network.{name}": _reaches_a_layer(name)
        for name in ("activation", "dropout", "batch_norm", "residual")
    },
    **{
        f"competitive.{name}": lambda model: model.competes for name in ("frequency_sensitive", "leak", "map")
    },
    # The encoder's targets are its inputs already, and sequences of symbols have only one task.
    "data.task": lambda model: model.settings.data.source != "encoder" and not model.dataset.symbols,
    "data.held_out": _has_network,
    "data.validation": _has_network,
    "data.train_rows": _has_rows_to_spare,
    # The derived inputs (squares, product and sines) are made from a pair of inputs.
    "data.derived": lambda model: (
        _has_network(model) and model.preprocessing.base_inputs == 2 and not model.dataset.sequence
    ),
    "network.init_deviation": _draws_normal_weights,
    "network.one_per_class": lambda model: (
        len(model.dataset.classes) == 2 and model.network.loss.output != "softmax"
    ),
    "network.step_at_zero": _is_one_of("network.output", "step", "sign"),
    "training.decay_biases": lambda model: model.settings.training.weight_decay > 0,
    "training.learn_biases": lambda model: any(each.kind == "biases" for each in model.network.blocks),
    "training.nesterov": _is_one_of("training.optimizer", "sgd", "momentum"),
    **{
        f"{section}.schedule_epochs": _is_one_of(f"{section}.schedule", *_FALLING, "linear", "cosine")
        for section in _SCHEDULED
    },
    **{f"{section}.schedule_factor": _is_one_of(f"{section}.schedule", *_FALLING) for section in _SCHEDULED},
    "training.momentum": _is_one_of("training.optimizer", "sgd", "momentum", "rmsprop"),
    "training.beta1": _is_one_of("training.optimizer", "adam", "adamw"),
    "training.beta2": _is_one_of("training.optimizer", "adam", "adamw", "rmsprop"),
    "training.epsilon": _is_one_of("training.optimizer", "adam", "adamw", "rmsprop"),
    "training.patience": lambda model: model.stops_early,
    "training.min_gain": lambda model: model.stops_early,
    "training.saliences": has_cues,
    "training.discount": lambda model: model.learns_by_td,
    **dict.fromkeys(
        ("competitive.rows", "competitive.columns"),
        lambda model: model.competes and model.settings.value("competitive.map") == "grid",
    ),
    "competitive.radius": _has_map,
    "competitive.radius_half_life": _has_map,
}


def is_relevant(key: str, model: Model) -> bool:
    """Whether the setting with this dotted key makes any difference to the model."""
    section = key.partition(".")[0]
    if model.settings.value(section) is None:
        return False
    needs_network = section == "training" and key not in ("training.epochs", "training.shuffle")
    if needs_network and not _has_network(model):
        return False
    return key not in _CONDITIONS or _CONDITIONS[key](model)
