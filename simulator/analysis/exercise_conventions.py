"""What books differ on, each as a few choices in a book's words, and the settings that each stands for."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from simulator.analysis.exercise import change_exercise, examples_of, typed_no
from simulator.base.wording import sentences, short_number
from simulator.layers.activation import NAMED_ACTIVATIONS
from simulator.run import Run
from simulator.settings.display_names import name_of
from simulator.settings.training_section import OUTPUTS_OF_LOSS
from simulator.settings.typed import as_text
from simulator.training.snapshot import Snapshot


@dataclass(frozen=True)
class BookConvention:
    """One thing that books differ on."""

    title: str
    tip: str
    choices: Mapping[str, Mapping[str, Any]]  # the dotted keys that each sets, by its words

    def chosen(self, snapshot: Snapshot) -> str:
        """The words of the present choice or, if it was made in the full settings, a description of it."""
        settings = snapshot.model.settings.model_copy(update={"notation": snapshot.notation})
        for words, changes in self.choices.items():
            if all(settings.value(key) == value for key, value in changes.items()):
                return words
        keys = next(iter(self.choices.values()))
        return ", ".join(
            f"{name_of(key.partition('.')[2])} {as_text(settings.value(key))}"
            if len(keys) > 1
            else as_text(settings.value(key))
            for key in keys
        )


def _reduced(reduction: str, batch_size: str | int) -> dict[str, Any]:
    return {"training.reduction": reduction, "training.batch_size": batch_size}


_OUTPUTS = ("sigmoid", "tanh", "linear", "softmax", "step", "sign")
_LOSSES = {
    "half_squared_error": "½ (t − ŷ)²",
    "squared_error": "(t − ŷ)²",
    "cross_entropy": "cross-entropy",
    "perceptron": "perceptron rule",
    "hinge": "hinge",
}
CONVENTIONS = {
    "activation": BookConvention(
        "Activation",
        "The hidden units' activation. All settings also takes a formula, or one for each layer.",
        {name_of(each): {"network.activation": each} for each in NAMED_ACTIVATIONS},
    ),
    "output": BookConvention(
        "Output", "The output units' activation.", {each: {"network.output": each} for each in _OUTPUTS}
    ),
    "loss": BookConvention(
        "Loss",
        "The loss of one output for one example. Without the ½, every δ is twice as large.",
        {words: {"training.loss": loss} for loss, words in _LOSSES.items()},
    ),
    "reduction": BookConvention(
        "Several examples",
        "Whether each example has an update of its own, or their losses are added or averaged. "
        "It also says how the losses of several outputs are joined.",
        {
            "sum": _reduced("sum", "full"),
            "mean over examples": _reduced("row_mean", "full"),
            "mean over examples and outputs": _reduced("mean", "full"),
            "one example at a time": {**_reduced("sum", 1), "training.shuffle": False},
            "one at a time, mean over outputs": {**_reduced("mean", 1), "training.shuffle": False},
        },
    ),
    "biases": BookConvention(
        "Biases",
        "Whether units have biases, and whether an update changes them.",
        {
            "learn": {"network.bias": True, "training.learn_biases": True},
            "fixed": {"network.bias": True, "training.learn_biases": False},
            "none": {"network.bias": False},
        },
    ),
    "delta": BookConvention(
        "Error δ",
        "The sign of δ, in every panel and export. It changes no weight.",
        {
            "∂ℓ/∂z, as in ŷ − t": {"notation.delta": "gradient"},
            "−∂ℓ/∂z, as in t − ŷ": {"notation.delta": "negative_gradient"},
        },
    ),
    "weights": BookConvention(
        "Weight matrix",
        "How a matrix of weights is written and pasted, in every panel and export. It changes no weight.",
        {
            "inputs × units, as in x W": {"notation.weights": "inputs_by_units"},
            "units × inputs, as in W x": {"notation.weights": "units_by_inputs"},
        },
    ),
}


def follow_book(run: Run, changes: Mapping[str, Any]) -> str:
    """Make a choice for an exercise, with whatever must change to suit it. Returns what else changed."""
    _, targets = examples_of(run.model)
    settings = run.model.settings
    old_output, old_loss = settings.value("network.output"), settings.training.loss
    output, loss = changes.get("network.output", old_output), changes.get("training.loss", old_loss)
    if (output, loss) == (old_output, old_loss):
        return change_exercise(run, changes)
    remarks = []
    if output not in OUTPUTS_OF_LOSS[loss]:
        if "training.loss" in changes:
            output = OUTPUTS_OF_LOSS[loss][0]
            remarks.append(f"The output is now {output}, to go with this loss.")
        else:
            loss = next(each for each in _LOSSES if output in OUTPUTS_OF_LOSS[each])
            remarks.append(f"The loss is now {_LOSSES[loss]}, to go with a {output} output.")
    changes = {**changes, "network.output": output, "training.loss": loss}
    if output != old_output and settings.value("network.step_at_zero") == typed_no(old_output, old_loss):
        changes["network.step_at_zero"] = "auto"  # it gave no at 0, and still does
    no = 0.0 if loss == "cross_entropy" else typed_no(output, loss)
    if no is not None:
        other_no = -1 - no  # of 0 and −1
        if other_no in targets and np.isin(targets, (other_no, 1)).all():
            changes["data.y"] = np.where(targets == 1, 1, no).tolist()
            remarks.append(
                f"The targets that were {short_number(other_no)} are now {short_number(no)}, for no."
            )
    return sentences(*remarks, change_exercise(run, changes))
