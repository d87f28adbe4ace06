"""The validated, frozen description of an experiment.

The TOML file, the settings form, the error messages and the reference page all derive from these classes.
"""

import os
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, StrictBool, field_validator, model_validator

from simulator.base.errors import StudioError
from simulator.base.schema import (
    Auto,
    Count,
    Index,
    Matrix,
    Number,
    Section,
    Seed,
    Share,
    Size,
    dotted,
    plain,
    setting,
    validated,
)
from simulator.layers.activation import ActivationSetting
from simulator.layers.layer import Initialisation
from simulator.settings.data_section import DataSettings, DrawnPoint
from simulator.settings.frame import with_frames
from simulator.settings.hidden_layers import HiddenLayers, with_layers_read
from simulator.settings.notation import Notation
from simulator.settings.sources import BUILT_IN, TABLE_KEYS

Output = Literal["sigmoid", "softmax", "linear", "tanh", "step", "sign"]
Loss = Literal["cross_entropy", "squared_error", "half_squared_error", "perceptron", "hinge"]
Optimizer = Literal["sgd", "momentum", "rmsprop", "adam", "adamw"]
Schedule = Literal["constant", "step", "exponential", "inverse", "linear", "cosine"]
Rule = Literal["winner", "hebb", "oja"]

OUTPUTS_OF_LOSS = {  # the first is the usual one
    "cross_entropy": ("sigmoid", "softmax"),
    "squared_error": ("linear", "sigmoid", "tanh"),
    "half_squared_error": ("linear", "sigmoid", "tanh"),
    "perceptron": ("step", "sign"),
    "hinge": ("linear", "sign"),
}


class LayerWeights(Section):
    """The given starting weights of one layer."""

    weights: Matrix  # (inputs, units)
    biases: tuple[Number, ...] = ()


class NetworkSettings(Section):
    """The `[network]` section: the layers, and how their weights start."""

    hidden: Auto | HiddenLayers = setting(
        "auto",
        "Hidden units",
        "The width of each hidden layer. A layer with settings of its own is a table, such as "
        '{ units = 8, activation = "relu", dropout = 0.2 }, which may also set init, bias, batch_norm and '
        "residual. Auto: 5, 3, or 32, 16 for more than 8 inputs or 4 outputs; "
        "a bottleneck for an autoencoder.",
    )
    activation: ActivationSetting | tuple[ActivationSetting, ...] = setting(
        "tanh",
        "Activation",
        "The function of the hidden units, by name or as a formula such as x * sigmoid(x): one for all "
        "layers, or one for each.",
    )
    output: Auto | Output = setting(
        "auto",
        "Output",
        "The function of the output units. Auto: sigmoid for two classes, softmax for more, tanh for "
        "targets of ±1, linear for numbers or the hinge loss, and step or sign with the perceptron loss.",
    )
    one_per_class: StrictBool = setting(
        False,
        "Output per class",
        "Give each of two classes an output of its own, as more classes always have.",
    )
    step_at_zero: Auto | Annotated[Number, Field(ge=-1, le=1)] = setting(
        "auto",
        "Step at 0",
        "What a step or a sign output gives at exactly 0. Auto: its no, which is 0 or −1.",
    )
    init: Initialisation = setting(
        "xavier",
        "Initialisation",
        "How starting weights are drawn: normal with variance 2 / (inputs + units) for Xavier, "
        "2 / inputs for He, all zero, or uniform within 1 / √inputs as PyTorch does.",
    )
    init_deviation: Annotated[Size, Field(le=1000)] = setting(
        1.0, "Deviation", "The standard deviation of normal starting weights."
    )
    bias: StrictBool = setting(True, "Biases", "Whether units have a bias.")
    dropout: Share = setting(
        0.0, "Dropout", "The chance that a hidden unit is silenced for one row of one update.", live=True
    )
    batch_norm: StrictBool = setting(
        False,
        "Batch norm",
        "Normalize each hidden unit's weighted sum over the batch, before its activation.",
    )
    residual: StrictBool = setting(
        False, "Residual", "Add a hidden layer's input to its output, where it follows a layer of its width."
    )
    start: tuple[LayerWeights, ...] = setting(
        (), "Starting weights", "Given weights (inputs × units) and biases for each layer, in place of init."
    )
    frozen: tuple[Index, ...] = setting(
        (), "Frozen", "Parameters that training leaves alone, by place in the flat vector.", live=True
    )
    silenced: tuple[tuple[Index, Index], ...] = setting(
        (), "Silenced", "Hidden units whose activation is 0, each as [layer, unit] from 0.", live=True
    )

    @field_validator("hidden", mode="before")
    @classmethod
    def _tables_are_layers(cls, hidden: Any) -> Any:
        return with_layers_read(hidden)


def _schedule() -> Any:
    return setting(
        "constant",
        "Schedule",
        "How the learning rate falls, after each whole epoch. Step, exponential and inverse reach the "
        "schedule's factor after its epochs, and go on falling. Linear and cosine reach 0.",
        live=True,
    )


def _schedule_epochs() -> Any:
    return setting(
        "auto",
        "Over epochs",
        "The schedule's length. Auto: all the epochs for linear and cosine, and otherwise a fifth of them.",
        live=True,
    )


def _schedule_factor() -> Any:
    return setting(
        0.5, "Rate factor", "What the rate is multiplied by, over the schedule's epochs.", live=True
    )


class TrainingSettings(Section):
    """The `[training]` section: the loss, the optimizer and when to stop."""

    optimizer: Optimizer = setting("sgd", "Optimizer", "How a gradient becomes a change.", live=True)
    learning_rate: Auto | Size = setting(
        "auto",
        "Learning rate",
        "η, the size of a step. Auto: for SGD, one over the curvature of a batch's loss, estimated from the "
        "training rows and the network's shape; for Adam 0.01, or less for a large network or a small batch.",
        live=True,
    )
    schedule: Schedule = _schedule()
    schedule_epochs: Auto | Annotated[Count, Field(le=10**12)] = _schedule_epochs()
    schedule_factor: Annotated[Number, Field(gt=0, le=1)] = _schedule_factor()
    batch_size: Literal["auto", "full"] | Count = setting(
        "auto",
        "Batch size",
        "The rows taken in one update. Auto: full up to 2,000 training rows, and 128 above.",
        live=True,
    )
    weight_decay: Size = setting(
        0.0, "Weight decay", "λ: adds λ·p to each parameter's gradient. AdamW shrinks p directly.", live=True
    )
    decay_biases: StrictBool = setting(
        True,
        "Decay biases",
        "Whether weight decay shrinks the biases too, and batch norm's γ and β.",
        live=True,
    )
    learn_biases: StrictBool = setting(
        True, "Biases learn", "When this is off, the biases keep the values that they have.", live=True
    )
    epochs: Auto | Index = setting(
        "auto",
        "Epochs",
        "Training pauses after this many passes over the rows. Auto: 1,000; fewer for large data, and "
        "5,000 for the encoder.",
        live=True,
    )
    loss: Auto | Loss = setting(
        "auto",
        "Loss",
        "What training minimizes. Auto: cross-entropy for classes, the perceptron loss with a step or a sign "
        "output, and squared error for numbers, a linear or a tanh output, or more than two sigmoid classes.",
    )
    reduction: Literal["mean", "row_mean", "sum"] = setting(
        "mean",
        "Mean or sum",
        "How the losses of a batch's rows and outputs are joined: the mean over both, the mean over the rows "
        "of each row's sum, or the sum over both. Softmax and the perceptron loss always sum the outputs.",
    )
    momentum: Auto | Share = setting(
        "auto",
        "Momentum",
        "μ, the share of its velocity that a step keeps. Auto: 0.9 for momentum and Nesterov, else 0.",
        live=True,
    )
    nesterov: StrictBool = setting(
        False, "Nesterov", "With SGD or momentum, look ahead: step along g + μ·v, in place of v.", live=True
    )
    clip: Literal["none"] | Annotated[Number, Field(gt=0)] = setting(
        "none", "Clip gradient", "Shorten the whole gradient to this norm whenever it is longer.", live=True
    )
    beta1: Share = setting(0.9, "β₁", "How slowly Adam's mean of the gradient forgets.", live=True)
    beta2: Auto | Share = setting(
        "auto",
        "β₂",
        "How slowly the mean of the squared gradient forgets. Auto: 0.999, or 0.99 for RMSprop.",
        live=True,
    )
    epsilon: Annotated[Number, Field(gt=0)] = setting(
        1e-8, "ε", "Keeps Adam and RMSprop from dividing by zero.", live=True
    )
    l1: Size = setting(
        0.0, "L1", "Pulls every weight towards zero by a constant amount, and stops it there.", live=True
    )
    input_noise: Annotated[Size, Field(le=100)] = setting(
        0.0,
        "Input noise",
        "Augmentation: the deviation of fresh noise added to each batch's inputs.",
        live=True,
    )
    shuffle: Auto | StrictBool = setting(
        "auto", "Shuffle", "Take the rows in a new order each epoch. Auto: on, except for trials.", live=True
    )
    early_stopping: StrictBool = setting(
        False,
        "Early stopping",
        "Stop when the validation loss no longer falls, and restore the best weights.",
    )
    patience: Count = setting(50, "Patience", "The epochs to wait for a new best validation loss.", live=True)
    min_gain: Size = setting(0.0, "Minimum gain", "The least fall that counts as a new best.", live=True)


class CompetitiveSettings(Section):
    """The `[competitive]` section: a layer that learns without targets."""

    rule: Rule = setting(
        "winner",
        "Rule",
        "Winner: the nearest unit moves by η(x − w). Hebb: Δw = η·y·x with y = w·x. Oja: Δw = η·y·(x − y·w).",
    )
    units: Auto | Annotated[Count, Field(le=1024)] = setting(
        "auto", "Units", "How many units compete. Auto: 4, or 16 on a map, or 1 for Hebb and Oja."
    )
    learning_rate: Auto | Size = setting(
        "auto",
        "Learning rate",
        "η for each row. Auto: 0.05 for winner and 0.01 for Hebb and Oja; beside a network, slow enough to "
        "watch.",
        live=True,
    )
    schedule: Schedule = _schedule()
    schedule_epochs: Auto | Annotated[Count, Field(le=10**12)] = _schedule_epochs()
    schedule_factor: Annotated[Number, Field(gt=0, le=1)] = _schedule_factor()
    half_life: Literal["never"] | Count = setting(
        "never",
        "Rate halves after",
        "Rows after which the rate has halved: η / (1 + rows / this).",
        live=True,
    )
    start: Literal["random", "data"] | Matrix = setting(
        "random", "Start", "Where units begin: normal with deviation 0.5, on training rows, or as given."
    )
    frequency_sensitive: StrictBool = setting(
        False, "Frequency-sensitive", "Multiply each unit's squared distance by its wins so far.", live=True
    )
    leak: Share = setting(0.0, "Leak", "The losers move too, at this share of the winner's rate.", live=True)
    map: Literal["none", "chain", "grid"] = setting(
        "none", "Map", "A self-organizing map: the winner's neighbours on a chain or grid move with it."
    )
    radius: Auto | Size = setting(
        "auto",
        "Radius",
        "The neighbourhood's deviation at the start, in units along the map. Auto: half the map's length.",
        live=True,
    )
    radius_half_life: Count = setting(
        500, "Radius halves after", "Rows after which the radius has halved, as the rate does.", live=True
    )


class CrossValidationSettings(Section):
    """The `[cross_validation]` section: the folds, and the settings to compare on them."""

    folds: Annotated[Count, Field(ge=2)] | Literal["leave_one_out"] | tuple[tuple[Index, ...], ...] = setting(
        5, "Folds", "How many folds, or each fold's validation rows, counted from 0.", live=True
    )
    grid: dict[str, tuple[Any, ...]] = setting(
        {}, "Grid", 'Values to try for each key, such as "training.weight_decay" = [0, 0.01].', live=True
    )
    candidates: tuple[dict[str, Any], ...] = setting(
        (), "Candidates", "Sets of changed keys to try, in place of a grid.", live=True
    )

    @field_validator("grid", mode="before")
    @classmethod
    def _keys_need_no_quotes(cls, grid: Any) -> Any:
        return dotted(grid) if isinstance(grid, dict) else grid


OBJECTIVE = ("network.output", "training.loss")
# Keys whose values make sense only for one network shape, set of rows, task or source.
OF_THE_SHAPE = ("network.start", "network.frozen", "network.silenced")
_OF_THE_ROWS = ("data.held_out_rows", "data.validation_rows", "data.erased")
_OF_THE_TASK = (*OF_THE_SHAPE, *_OF_THE_ROWS, "data.added", *OBJECTIVE)
_OF_A_SOURCE = (*TABLE_KEYS, "x", "y", "derived", "train_rows")

# Changing a key on the left returns those on the right to their defaults: they described the old value.
OUTDATES: dict[str, tuple[str, ...]] = {
    "data.source": (*_OF_THE_TASK, *(f"data.{key}" for key in _OF_A_SOURCE), "competitive.start", "exercise"),
    "data.target": (*_OF_THE_TASK, "data.positive"),
    "data.task": (*_OF_THE_TASK, "data.positive"),
    "data.positive": ("data.added",),
    "data.missing": _OF_THE_TASK,
    "data.roles": _OF_THE_TASK,
    "data.sheet": _OF_THE_TASK,
    "data.header": _OF_THE_TASK,
    "data.classes": _OF_THE_TASK,
    "data.trials": (*OF_THE_SHAPE, *_OF_THE_ROWS),
    "data.rows": _OF_THE_ROWS,
    "data.held_out": ("data.held_out_rows", "data.validation_rows"),
    "data.validation": ("data.validation_rows",),
    "data.derived": OF_THE_SHAPE,
    "network.hidden": OF_THE_SHAPE,
    "network.bias": OF_THE_SHAPE,
    "network.one_per_class": OF_THE_SHAPE,
    "network.batch_norm": ("network.frozen",),
    "network.init": ("network.start",),
    "competitive.units": ("competitive.start",),
}


class Experiment(Section):
    """Every setting of a run, by section. It is frozen: `changed` makes a copy that differs."""

    seed: Seed = setting(0, "Seed", "Seeds everything random: starting weights, order, dropout and noise.")
    exercise: StrictBool = setting(
        False,
        "Exercise",
        "Show inline rows as an exercise, whose numbers are typed on the diagram. A target may then be a "
        "number that the output cannot reach.",
    )
    data: DataSettings = DataSettings()
    network: NetworkSettings | None = None
    training: TrainingSettings = TrainingSettings()
    competitive: CompetitiveSettings | None = None
    cross_validation: CrossValidationSettings = CrossValidationSettings()
    notation: Notation = Notation()

    @model_validator(mode="before")
    @classmethod
    def _something_learns(cls, keys: Any) -> Any:
        if isinstance(keys, dict) and keys.get("network") is None and keys.get("competitive") is None:
            return {**keys, "network": {}}
        return keys

    @classmethod
    def from_dict(cls, keys: Mapping[str, Any], folder: Path | None = None) -> Self:
        """Validate nested keys. A table's path is relative to `folder`, or else to the working folder."""
        experiment = cls.as_written(keys)
        source = experiment.data.source
        if source in (*BUILT_IN, "") or (folder is None and not _is_relative_file(source)):
            return experiment
        source = str(((folder or Path.cwd()) / Path(source).expanduser()).resolve())
        return experiment.model_copy(update={"data": experiment.data.model_copy(update={"source": source})})

    @classmethod
    def as_written(cls, keys: Mapping[str, Any]) -> Self:
        """`from_dict`, but leaving a table's path as it is, for a lesson that carries its own rows."""
        return validated(cls, plain(with_frames(keys)))

    @classmethod
    def open(cls, path: str | Path) -> Self:
        """Read an experiment's TOML file."""
        return cls.from_dict(read_toml(Path(path)), Path(path).parent)

    def to_dict(self) -> dict[str, Any]:
        """The keys that differ from their defaults."""
        return self.model_dump(mode="json", exclude_defaults=True)

    def value(self, key: str) -> Any:
        """The value of a dotted key such as "training.epochs"; None in a section that is absent."""
        found: Any = self
        for name in key.split("."):
            found = getattr(found, name) if found is not None else None
        return found

    def with_drawing(self, added: Iterable[DrawnPoint] = (), erased: Iterable[int] = ()) -> Self:
        """A copy with these drawn points and erased rows.

        It is not validated again, so that every edit on a timeline shares the earlier points.
        """
        data = self.data.model_copy(update={"added": tuple(added), "erased": tuple(erased)})
        return self.model_copy(update={"data": data})

    def changed(self, changes: Mapping[str, Any]) -> Self:
        """A copy with dotted keys set. None returns a key to its default, or removes a section.

        Settings that no longer fit return to their defaults. `model/changing.py` keeps them where it can.
        """
        changes = plain(with_frames(changes))
        keys = self.to_dict()
        for key, value in {**self._outdated_by(changes), **changes}.items():
            section, _, name = key.rpartition(".")
            if value is None:
                table = keys.get(section, {}) if section else keys
                table.pop(name, None)
            else:
                table = keys.setdefault(section, {}) if section else keys
                table[name] = value
        return self.from_dict(keys)

    def _outdated_by(self, changes: Mapping[str, Any]) -> dict[str, None]:
        """The further changes that return outdated keys to their defaults."""
        outdated = {
            other: None
            for key, value in changes.items()
            if key in OUTDATES and (value != plain(self.value(key)) or key == "network.init")
            for other in OUTDATES[key]
        }
        for key in changes.keys() & {"data.x", "data.y"}:
            if self.value(key) and _columns_of(changes[key]) != _columns_of(plain(self.value(key))):
                outdated |= dict.fromkeys(OF_THE_SHAPE)
        if isinstance(self.value("competitive.start"), str):  # only given positions go out of date
            outdated.pop("competitive.start", None)
        output, loss = (changes.get(key, self.value(key)) for key in OBJECTIVE)
        if changes.keys() & set(OBJECTIVE) and not _go_together(output, loss):
            outdated |= dict.fromkeys(OBJECTIVE)
        return outdated


def _columns_of(rows: Any) -> int:
    """How many columns inline rows have. A flat list is one."""
    return len(rows[0]) if isinstance(rows, list) and rows and isinstance(rows[0], list) else 1


def _is_relative_file(source: str) -> bool:
    return not Path(source).is_absolute() and os.path.isfile(source)  # noqa: PTH113 (never raises)


def _go_together(output: object, loss: object) -> bool:
    """Whether an output and a loss can go together."""
    if output in (None, "auto") or loss in (None, "auto"):
        return True
    return output in OUTPUTS_OF_LOSS.get(str(loss), ())


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise StudioError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise StudioError(f"{path.name} is not in UTF-8, as TOML must be. Save it as UTF-8.") from error
    except tomllib.TOMLDecodeError as error:
        raise StudioError(f"{path.name} is not valid TOML: {error}.") from error
