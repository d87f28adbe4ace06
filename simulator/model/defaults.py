"""What "auto" means once the data is known, and the settings that cannot go together."""

import math
from typing import TypeVar

from simulator.base.errors import StudioError, UnsuitedToData
from simulator.base.round_numbers import rounded
from simulator.base.schema import with_automatic
from simulator.data.dataset import Dataset
from simulator.model.picture_recipes import picture_recipe
from simulator.model.recipes import Recipe
from simulator.model.sequence_recipes import sequence_recipe
from simulator.settings.competitive_section import MOST_UNITS, CompetitiveSettings
from simulator.settings.data_section import DataSettings
from simulator.settings.experiment import Experiment
from simulator.settings.hidden_layers import in_full, with_layers_read
from simulator.settings.network_section import NetworkSettings
from simulator.settings.training_section import TrainingSettings

FULL_BATCH_ROWS = 2_000
MINI_BATCH = 128
ROWS_TO_TRAIN = 10_000_000  # bounds the default number of epochs
Scheduled = TypeVar("Scheduled", TrainingSettings, CompetitiveSettings)


def data_seed(experiment: Experiment) -> int:
    """The seed of the rows and the split."""
    return experiment.seed if experiment.data.seed == "auto" else experiment.data.seed


def learners(
    experiment: Experiment, dataset: Dataset
) -> tuple[NetworkSettings | None, CompetitiveSettings | None]:
    """The network and the competitive layer that will train. Data with no target is only clustered."""
    if experiment.competitive and dataset.symbols:
        raise UnsuitedToData(
            "A competitive layer measures distances between rows of numbers, and these rows are symbols.",
            "competitive",
        )
    if not dataset.supervised:
        return None, experiment.competitive or CompetitiveSettings()
    return experiment.network, experiment.competitive


def recipe_for(network: NetworkSettings, data: DataSettings, dataset: Dataset) -> Recipe | None:
    """What "auto" means for sequences and pictures.

    Tables have none, nor has a dense reader of `digits`.
    """
    if dataset.sequence:
        return sequence_recipe(dataset)
    convolutional = network.hidden != "auto" and any(in_full(each).takes == "maps" for each in network.hidden)
    if dataset.image_shape is None or (
        data.source == "digits" and not (convolutional or dataset.autoencoder)
    ):
        return None
    return picture_recipe(dataset, data.source)


def for_network(
    network: NetworkSettings, data: DataSettings, dataset: Dataset, recipe: Recipe | None
) -> NetworkSettings:
    """Settle the hidden layers and their activation."""
    if recipe:
        network = with_automatic(
            network, hidden=tuple(with_layers_read(recipe.hidden)), activation=recipe.activation
        )
    else:
        network = with_automatic(network, hidden=_dense_widths(dataset, data.source), activation="tanh")
    if not isinstance(network.activation, str) and len(network.activation) != len(network.hidden):
        raise StudioError(
            f"network.activation names {len(network.activation)} layers, but network.hidden has "
            f"{len(network.hidden)}. Give one activation for all layers, or one for each."
        )
    return network


def _dense_widths(dataset: Dataset, source: str) -> tuple[int, ...]:
    """The hidden layers for a table."""
    inputs = len(dataset.features)
    if source == "encoder":
        return (3,)
    if dataset.autoencoder:
        wide = 32 if inputs > 8 else 8
        return wide, max(1, min(8, inputs // 2)), wide
    outputs = max(len(dataset.classes), len(dataset.targets))
    return (32, 16) if inputs > 8 or outputs > 4 else (5, 3)


def with_schedule_epochs(section: Scheduled, epochs: int) -> Scheduled:
    """Settle the length of a rate's schedule, in a run of so many epochs."""
    if section.schedule == "constant":
        return with_automatic(section, schedule_epochs=1)
    reaches_zero = section.schedule in ("linear", "cosine")
    return with_automatic(section, schedule_epochs=max(1, epochs if reaches_zero else epochs // 5))


def for_training(
    training: TrainingSettings, data: DataSettings, rows: int, recipe: Recipe | None
) -> TrainingSettings:
    """Settle the optimizer, the batches and the epochs, for this many training rows."""
    if recipe:
        training = with_automatic(
            training, optimizer=recipe.optimizer, batch_size=recipe.batch_size, epochs=recipe.epochs
        )
    training = with_automatic(training, optimizer="sgd")
    ordered = data.source == "conditioning"
    most_epochs = 5000 if data.source == "encoder" else 1000  # its code takes long to settle
    usual_batch = "full" if rows <= FULL_BATCH_ROWS else MINI_BATCH
    has_velocity = training.optimizer == "momentum" or (training.optimizer == "sgd" and training.nesterov)
    return with_automatic(
        training,
        batch_size=1 if ordered else usual_batch,
        epochs=1 if ordered else max(1, min(most_epochs, ROWS_TO_TRAIN // rows)),
        momentum=0.9 if has_velocity else 0.0,
        beta2=0.99 if training.optimizer == "rmsprop" else 0.999,
        shuffle=not ordered,
    )


def map_columns(competitive: CompetitiveSettings) -> int:
    """The length of a row of the map."""
    return int(competitive.columns if competitive.map == "grid" else competitive.units)


def map_rows(competitive: CompetitiveSettings) -> int:
    return math.ceil(int(competitive.units) / map_columns(competitive))


def _units_of_grid(competitive: CompetitiveSettings) -> int | None:
    """The units that a grid's given sides make, if any is given. One side alone makes a square."""
    sides = [each for each in (competitive.rows, competitive.columns) if each != "auto"]
    if competitive.map != "grid" or not sides:
        return None
    if sides[0] * sides[-1] > MOST_UNITS and competitive.units == "auto":
        raise StudioError(
            f"A grid of {sides[0]:,} × {sides[-1]:,} has more than {MOST_UNITS:,} units. "
            "Lower competitive.rows or competitive.columns."
        )
    return sides[0] * sides[-1]


def _with_sides(competitive: CompetitiveSettings) -> CompetitiveSettings:
    """Settle a map's rows and columns, once its units are known."""
    units = int(competitive.units)
    if competitive.map != "grid":
        return with_automatic(competitive, rows=1, columns=units)
    rows = competitive.rows
    if rows == "auto":
        rows = max(each for each in range(1, math.isqrt(units) + 1) if units % each == 0)
        if rows == 1:  # a prime makes no rectangle but a chain, so its last row is short
            rows = round(math.sqrt(units))
    competitive = with_automatic(competitive, columns=math.ceil(units / rows))
    competitive = with_automatic(competitive, rows=map_rows(competitive))
    if competitive.rows != map_rows(competitive) or map_columns(competitive) > units:
        raise StudioError(
            f"{units:,} units do not make a grid of {competitive.rows} × {competitive.columns}. "
            "Give competitive.rows and competitive.columns, and leave competitive.units at auto."
        )
    return competitive


def for_competitive(
    competitive: CompetitiveSettings, alone: bool, rows: int, inputs: int
) -> CompetitiveSettings:
    """Settle a competitive layer's units, rate and radius. It is `alone` where there is no network."""
    winner = competitive.rule == "winner"
    if winner:
        units = 4 if competitive.map == "none" else _units_of_grid(competitive) or 16
        rate = 0.05
    else:
        units = 1
        rate = min(0.01, 0.05 / inputs)
    if not alone:  # a network's update may take every row, and the units should move slowly enough to watch
        rate = min(rate, 0.06 / rows)
    competitive = with_automatic(
        competitive,
        units=units if isinstance(competitive.start, str) else len(competitive.start),
        learning_rate=rounded(rate, 1),
    )
    start = competitive.start
    units = int(competitive.units)
    if not isinstance(start, str) and (not start or [len(row) for row in start] != [inputs] * units):
        raise StudioError(f"competitive.start must have {units or 'one or more'} rows of {inputs} numbers.")
    if start == "data" and units > rows:
        raise StudioError(
            f"competitive.units is {units}, but there are only {rows} training rows to start on. "
            'Use fewer units, or set competitive.start to "random".'
        )
    competitive = _with_sides(competitive)
    return with_automatic(competitive, radius=max(map_rows(competitive), map_columns(competitive)) / 2)
