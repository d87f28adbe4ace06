"""Which output and loss suit the targets, what stands for a no, and what an output can reach."""

import numpy as np

from simulator.base.arrays import Floats
from simulator.base.errors import StudioError
from simulator.base.schema import with_automatic
from simulator.base.wording import short_number
from simulator.data.dataset import Dataset
from simulator.engine.functions import FUNCTIONS
from simulator.layers.loss_spec import LossSpec
from simulator.settings.network_section import NetworkSettings
from simulator.settings.training_section import OUTPUTS_OF_LOSS, TrainingSettings

_WHAT_A_LOSS_NEEDS = {
    "cross_entropy": "this loss compares probabilities",
    "squared_error": "this loss needs each output to have a slope of its own",
    "half_squared_error": "this loss needs each output to have a slope of its own",
    "perceptron": "this rule learns from a yes or a no",
    "hinge": "this loss measures how far the weighted sum is from a margin",
}
_LOSS_OF_OUTPUT = {
    "linear": "squared_error",
    "tanh": "squared_error",
    "step": "perceptron",
    "sign": "perceptron",
}


def with_objective(
    network: NetworkSettings, training: TrainingSettings, dataset: Dataset
) -> tuple[NetworkSettings, TrainingSettings]:
    """Settle the output and the loss."""
    if len(dataset.classes) == 1:
        raise StudioError(f'Every row has the class "{dataset.classes[0]}". Classifying needs two or more.')
    training = with_automatic(training, loss=_natural_loss(network.output, dataset))
    _check_loss(training.loss, dataset)
    network = with_automatic(network, output=_natural_output(training.loss, dataset))
    outputs = OUTPUTS_OF_LOSS[training.loss]
    if network.output not in outputs:
        raise StudioError(
            f'network.output cannot be "{network.output}" with the {training.loss} loss on this data. '
            f"It must be {' or '.join(outputs)}: {_WHAT_A_LOSS_NEEDS[training.loss]}."
        )
    is_one_hot = (
        dataset.task == "classification" and dataset.y.ndim == 2 and (dataset.y.sum(axis=1) == 1).all()
    )
    if network.output == "softmax" and not (dataset.classes or is_one_hot):
        raise StudioError(
            'network.output cannot be "softmax" on this data. Its outputs add up to 1, so it needs exactly '
            "one yes in each row. Sigmoid outputs are independent."
        )
    return with_automatic(network, step_at_zero=-1.0 if network.output == "sign" else 0.0), training


def _natural_loss(output: str, dataset: Dataset) -> str:
    if output in _LOSS_OF_OUTPUT:
        return _LOSS_OF_OUTPUT[output]
    one_sigmoid_for_each_class = output == "sigmoid" and len(dataset.classes) > 2
    signed = output == "auto" and dataset.typed_no == -1
    is_probability = dataset.task == "classification" and not one_sigmoid_for_each_class and not signed
    return "cross_entropy" if is_probability else "squared_error"


def _natural_output(loss: str, dataset: Dataset) -> str:
    outputs = OUTPUTS_OF_LOSS[loss]
    if loss == "cross_entropy":
        return "softmax" if len(dataset.classes) > 2 or dataset.is_text else "sigmoid"
    if dataset.task != "classification" or loss == "hinge":
        return outputs[0]
    for_zero_and_one, for_signed = ("step", "sign") if loss == "perceptron" else ("sigmoid", "tanh")
    return for_signed if dataset.typed_no == -1 else for_zero_and_one


def _check_loss(loss: str, dataset: Dataset) -> None:
    """Refuse a loss for classes on numbers. Cross-entropy also takes numbers from 0 to 1."""
    if dataset.task == "classification" or "squared" in loss:
        return
    if loss != "cross_entropy" or dataset.y.min() < 0 or dataset.y.max() > 1:
        raise StudioError(
            f'training.loss "{loss}" needs classes, and this target is a number. '
            'It must be "squared_error" or "half_squared_error", on a linear, a sigmoid or a tanh output.'
        )


def loss_spec(
    network: NetworkSettings, training: TrainingSettings, dataset: Dataset, inputs: int
) -> LossSpec:
    """What the outputs are compared with, once the settings are decided. `inputs` is for an autoencoder."""
    classes = len(dataset.classes)
    one_of_many = classes > 2 or (classes == 2 and (network.output == "softmax" or network.one_per_class))
    no = _no(network.output, training.loss, dataset)
    at_zero = float(network.step_at_zero)
    return LossSpec(
        name=training.loss,
        output=network.output,
        outputs=classes if one_of_many else len(dataset.targets) or inputs,
        one_of_many=one_of_many,
        no=no,
        at_zero=at_zero if network.output in ("step", "sign") and at_zero != no else None,
        sums_outputs=training.reduction != "mean"
        or network.output == "softmax"
        or training.loss == "perceptron",
        sums_rows=training.reduction == "sum",
        steps=dataset.y.shape[1] if dataset.each_step else 0,
    )


def _no(output: str, loss: str, dataset: Dataset) -> float:
    """The target that stands for a no. One that was typed stays as it is, wherever it can mean anything."""
    if dataset.task != "classification":
        return 0.0
    if output == "sign" or loss == "hinge":
        return -1.0
    if dataset.exercise and output != "tanh":  # a table's −1 is also a label, which these outputs code as 0
        return 0.0
    if dataset.typed_no is not None:
        return float(dataset.typed_no)
    return -1.0 if output == "tanh" else 0.0


def check_reach(loss: LossSpec, dataset: Dataset, y: Floats) -> None:
    """Refuse targets that lie outside all that the output can give. `y` has the training rows' own."""
    low, high = (0.0, 1.0) if loss.output == "softmax" else FUNCTIONS[loss.output].bounds
    if loss.at_zero is not None and loss.at_zero < low:
        raise StudioError(f"network.step_at_zero cannot be {loss.at_zero:g}: a step gives from 0 to 1.")
    targets = np.array([loss.no, 1.0]) if dataset.task == "classification" else y
    if targets.min() >= low and targets.max() <= high:
        return
    if dataset.task == "classification":
        remedy = "Use a tanh or a sign output, or write that class as 0."
    elif dataset.autoencoder:
        remedy = "Use a linear output, or inputs within that range that are not standardized."
    else:
        remedy = "Use a linear output."
    furthest = targets.min() if low - targets.min() > targets.max() - high else targets.max()
    raise StudioError(
        f"A {loss.output} output stays between {short_number(low)} and {short_number(high)}, so it cannot "
        f"reach the target {short_number(furthest)}. {remedy}"
    )
