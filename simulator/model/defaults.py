"""What "auto" means once the data is known, and the settings that cannot go together."""

import math

from simulator.base.errors import StudioError
from simulator.base.round_numbers import rounded
from simulator.base.schema import with_automatic
from simulator.data.dataset import Dataset
from simulator.layers.objective import LossSpec
from simulator.settings.data_section import DataSettings
from simulator.settings.experiment import (
    OUTPUTS_OF_LOSS,
    CompetitiveSettings,
    Experiment,
    NetworkSettings,
    TrainingSettings,
)

FULL_BATCH_ROWS = 2_000
MINI_BATCH = 128
ROWS_TO_TRAIN = 10_000_000  # bounds the default number of epochs

_WHAT_A_LOSS_NEEDS = {
    "cross_entropy": "this loss compares the probabilities of the classes, which must add up to 1",
    "squared_error": "this loss needs each output to have a slope of its own",
    "half_squared_error": "this loss needs each output to have a slope of its own",
    "perceptron": "this rule learns from a yes or a no",
}


def data_seed(experiment: Experiment) -> int:
    """The seed of the rows and the split."""
    return experiment.seed if experiment.data.seed == "auto" else experiment.data.seed


def learners(
    experiment: Experiment, dataset: Dataset
) -> tuple[NetworkSettings | None, CompetitiveSettings | None]:
    """The network and the competitive layer that will train. Data with no target is only clustered."""
    if dataset.target is None:
        return None, experiment.competitive or CompetitiveSettings()
    return experiment.network, experiment.competitive


def for_network(
    network: NetworkSettings, training: TrainingSettings, dataset: Dataset
) -> tuple[NetworkSettings, TrainingSettings]:
    """Settle the shape, the output and the loss."""
    classes = len(dataset.classes)
    if classes == 1:
        raise StudioError(f'Every row has the class "{dataset.classes[0]}". Classifying needs two or more.')
    one_sigmoid_for_each_class = network.output == "sigmoid" and classes > 2
    natural = "cross_entropy" if classes and not one_sigmoid_for_each_class else "squared_error"
    training = with_automatic(
        training, loss={"linear": "squared_error", "step": "perceptron"}.get(network.output, natural)
    )
    outputs = OUTPUTS_OF_LOSS[training.loss]
    if training.loss == "cross_entropy" and classes > 2:
        outputs = ("softmax",)
    if training.loss in ("cross_entropy", "perceptron") and not classes:
        raise StudioError(
            f'training.loss "{training.loss}" needs classes, and this target is a number. '
            'It must be "squared_error" or "half_squared_error", on a linear or a sigmoid output.'
        )
    network = with_automatic(
        network,
        output="sigmoid" if classes and "sigmoid" in outputs else outputs[0],
        hidden=(32, 16) if len(dataset.features) > 8 or classes > 4 else (5, 3),
    )
    if network.output not in outputs:
        raise StudioError(
            f'network.output cannot be "{network.output}" with the {training.loss} loss on this data. '
            f"It must be {' or '.join(outputs)}: {_WHAT_A_LOSS_NEEDS[training.loss]}."
        )
    if not isinstance(network.activation, str) and len(network.activation) != len(network.hidden):
        raise StudioError(
            f"network.activation names {len(network.activation)} layers, but network.hidden has "
            f"{len(network.hidden)}. Give one activation for all layers, or one for each."
        )
    return network, training


def loss_spec(network: NetworkSettings, training: TrainingSettings, dataset: Dataset) -> LossSpec:
    """What the outputs are compared with. The output and the loss have been settled."""
    classes = len(dataset.classes)
    one_of_many = classes > 2 or network.output == "softmax"
    return LossSpec(
        name=training.loss,
        outputs=classes if one_of_many else 1,
        one_of_many=one_of_many,
        sums_outputs=training.loss in ("cross_entropy", "perceptron"),
    )


def for_training(training: TrainingSettings, data: DataSettings, rows: int) -> TrainingSettings:
    """Settle every "auto" of training but the rate and the loss, for this many training rows."""
    ordered = data.source == "conditioning"
    usual_batch = "full" if rows <= FULL_BATCH_ROWS else MINI_BATCH
    return with_automatic(
        training,
        batch_size=1 if ordered else usual_batch,
        epochs=1 if ordered else max(1, min(1000, ROWS_TO_TRAIN // rows)),
        momentum=0.9 if training.optimizer == "momentum" else 0.0,
        beta2=0.99 if training.optimizer == "rmsprop" else 0.999,
        shuffle=not ordered,
    )


def map_columns(competitive: CompetitiveSettings) -> int:
    """The length of a row of the map; a grid is as square as its units allow."""
    units = int(competitive.units)
    return math.ceil(math.sqrt(units)) if competitive.map == "grid" else units


def for_competitive(
    competitive: CompetitiveSettings, alone: bool, rows: int, inputs: int
) -> CompetitiveSettings:
    """Settle a competitive layer's units, rate and radius. It is `alone` where there is no network."""
    winner = competitive.rule == "winner"
    if winner:
        units = 4 if competitive.map == "none" else 16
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
    return with_automatic(competitive, radius=map_columns(competitive) / 2)
