"""From an experiment and its data to decided settings, prepared rows and an architecture.

Each step needs the one before: the output decides how targets are scaled, the rows decide the batch size,
and the architecture decides the learning rate.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from simulator.base.arrays import Integers
from simulator.base.schema import with_automatic
from simulator.data.dataset import Dataset
from simulator.data.defaults import resolve_data_settings
from simulator.data.preprocessing import Preprocessing
from simulator.data.split import Part, PartName, prepare, split_rows
from simulator.layers.input_spec import InputSpec
from simulator.model import defaults, outputs
from simulator.model.architecture import Architecture
from simulator.model.learning_rate import automatic_rate
from simulator.settings.data_section import DataSettings
from simulator.settings.experiment import Experiment


@dataclass(frozen=True, slots=True, eq=False)
class Decided:
    """The fields of a `Model` that follow from its experiment and its data."""

    settings: Experiment
    split: Mapping[PartName, Integers]
    preprocessing: Preprocessing
    parts: Mapping[PartName, Part]
    architecture: Architecture | None


def decide(
    experiment: Experiment,
    dataset: Dataset,
    *,
    reusable: Decided | None,
    scaled_like: Decided | None,
    first_epoch: int,
) -> Decided:
    """Decide every "auto", and split and scale the rows, unless those of `reusable` are the same.

    Weights that are kept from earlier data need rows `scaled_like` it, and go on from `first_epoch`.
    """
    network, competitive = defaults.learners(experiment, dataset)
    training = experiment.training
    data = resolve_data_settings(
        experiment.data,
        dataset,
        defaults.data_seed(experiment),
        supervised=network is not None,
        stops_early=training.early_stopping,
    )
    if scaled_like:
        data = data.model_copy(update={"standardize": scaled_like.settings.data.standardize})
    recipe = None
    if network:
        recipe = defaults.recipe_for(network, data, dataset)
        network, training = outputs.with_objective(network, training, dataset)
        network = defaults.for_network(network, data, dataset, recipe)

    output = network.output if network else None
    if reusable and _splits_alike(reusable.settings, data, output):
        split, preprocessing = reusable.split, reusable.preprocessing
        same_drawing = reusable.settings.data == data
        parts = reusable.parts if same_drawing else prepare(dataset, data, split, preprocessing)
    else:
        split = split_rows(dataset, data)
        preprocessing = Preprocessing.fit(
            dataset,
            split["train"],
            inputs=bool(data.standardize),
            target=bool(data.standardize) and dataset.task == "regression" and output == "linear",
            derived=data.derived,
        )
        if scaled_like:
            preprocessing = preprocessing.scaled_like(scaled_like.preprocessing)
        parts = prepare(dataset, data, split, preprocessing)

    rows = len(parts["train"])
    training = defaults.for_training(training, data, rows, recipe)
    last_epoch = first_epoch + int(training.epochs)  # a schedule spans the earlier data's epochs too
    training = defaults.with_schedule_epochs(training, last_epoch)
    architecture = None
    if network:
        loss = outputs.loss_spec(network, training, dataset, preprocessing.base_inputs)
        inputs = InputSpec(preprocessing.names, dataset.image_shape, dataset.sequence)
        architecture = Architecture.of(network, inputs, loss, dataset.classes)
    if competitive:
        competitive = defaults.for_competitive(competitive, not network, rows, preprocessing.base_inputs)
        competitive = defaults.with_schedule_epochs(competitive, last_epoch)
    if training.learning_rate == "auto":
        rate = automatic_rate(training, network, architecture, parts["train"], recipe)
        training = with_automatic(training, learning_rate=rate)
    sections = {"data": data, "network": network, "training": training, "competitive": competitive}
    return Decided(experiment.model_copy(update=sections), split, preprocessing, parts, architecture)


def _splits_alike(settings: Experiment, data: DataSettings, output: str | None) -> bool:
    """Whether `data` and `output` give the split and scaling of `settings`. Drawing changes neither."""
    undrawn = {"added": (), "erased": (), "keep_weights": False}
    same_data = settings.data.model_copy(update=undrawn) == data.model_copy(update=undrawn)
    return same_data and output == settings.value("network.output")
