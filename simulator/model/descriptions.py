"""A model in words: its outputs, its data and its loss."""

import numpy as np

from simulator.base.wording import joined_with_and, quoted, short_number
from simulator.model.model import Model
from simulator.settings.data_section import kind_of
from simulator.settings.display_names import PART_NAMES
from simulator.settings.sources import BUILT_IN

MOST_NOTES = 3
_MOST_TARGETS_NAMED = 6
_LOSS_OF_ONE_OUTPUT = {
    "cross_entropy": "−t ln ŷ − (1−t) ln(1−ŷ)",
    "squared_error": "(ŷ − t)²",
    "half_squared_error": "½(ŷ − t)²",
    "perceptron": "(ŷ − t)·z",
    "hinge": "max(0, 1 − t·z)",
}


def output_names(model: Model) -> tuple[str, ...]:
    """What each output unit stands for; nothing for a lone output of made-up data, where ŷ says it all."""
    target = model.dataset.target
    if model.dataset.several_outputs:
        return model.target_names
    if model.network.layers[-1].units > 1:
        return model.dataset.classes
    if target is None or kind_of(model.settings.data) != "real":
        return ()
    return (f"{target.name}: {target.categories[1]}" if target.categories else target.name,)


def comes_from_table(model: Model) -> bool:
    """Whether the rows were read from a table's file, whose columns the user can look over."""
    from_picture_files = model.dataset.image_shape and model.dataset.conventions is None
    return model.experiment.data.source not in BUILT_IN and not (from_picture_files or model.dataset.is_text)


def data_summary(model: Model) -> str:
    """The parts' sizes, and everything that was done to the rows on the way in."""
    sizes = ", ".join(f"{len(part):,} {PART_NAMES[name]}" for name, part in model.parts.items())
    if model.dataset.overlap is not None and len(model.parts) > 1:
        sizes += ", split by position, less any that would share a step"
    left_out = model.dataset.notes
    shown = len(left_out) if model.dataset.image_shape and not comes_from_table(model) else MOST_NOTES
    notes = [*_what_is_learnt(model), *_class_coding(model), f"Rows: {sizes}.", *left_out[:shown]]
    if len(left_out) > shown:
        notes.append(f"Columns… has {len(left_out) - MOST_NOTES} more notes.")
    if gaps := model.dataset.gaps:
        notes.append(f"{gaps:,} missing inputs are filled with the training rows' median or commonest value.")
    if model.dataset.classes and len(np.unique(model.train.y)) == 1:
        notes.append("Every training row has the same class.")
    return " ".join(notes).replace("`", "")  # notes mark the names of settings


def _what_is_learnt(model: Model) -> list[str]:
    """A sentence that names the targets, unless there is only one, of made-up rows of numbers."""
    dataset = model.dataset
    if dataset.autoencoder:
        return ["Reconstructs its inputs."]
    if dataset.is_text:
        return ["Predicts the next character."]
    if dataset.is_series:
        return [f"Forecasts {quoted(dataset.targets[0].name)} one step ahead."]
    if dataset.sequence and model.settings.data.source in BUILT_IN:
        return [f"Predicts the {dataset.targets[0].name}."]
    if not dataset.targets or (dataset.target and kind_of(model.settings.data) != "real"):
        return []
    return [f"Predicts {_in_a_sentence([each.name for each in dataset.targets])}."]


def _class_coding(model: Model) -> list[str]:
    """Sentences that give the number which each class is aimed at, where that is not its label."""
    if model.architecture is None or model.dataset.task != "classification":
        return []
    loss = model.network.loss
    no = short_number(loss.no)
    if loss.one_of_many:
        if loss.output == "softmax" and loss.outputs > 2:  # the usual coding goes without saying
            return []
        return [f"Each class has an output, with the target 1 for it and {no} for any other."]
    pairs = dict.fromkeys(each.categories for each in model.dataset.targets)
    recoded = [
        pair for pair in pairs if [label.replace("-", "−").removeprefix("+") for label in pair] != [no, "1"]
    ]
    codings = [f"{quoted(first)} → {no} and {quoted(second)} → 1" for first, second in recoded]
    if len(codings) > MOST_NOTES:
        codings[MOST_NOTES:] = ["and so on"]
    return [f"Classes as targets: {'; '.join(codings)}."] if codings else []


def _in_a_sentence(names: list[str]) -> str:
    """Such as "a", "b" and "c", with a count in place of the last of many."""
    words = [f'"{name}"' for name in names]
    if len(words) > _MOST_TARGETS_NAMED:
        words[_MOST_TARGETS_NAMED - 1 :] = [f"{len(words) - _MOST_TARGETS_NAMED + 1:,} more"]
    return joined_with_and(words)


def unit_error_formula(model: Model) -> str:
    """One row's share of the quantization error."""
    return "squared distance to the " + ("nearest unit" if model.competes else "line along w")


def loss_formula(model: Model) -> str:
    """One row's loss, as the engine computes it."""
    loss = model.network.loss
    if loss.output == "softmax":
        return "−Σ t ln ŷ"
    if loss.outputs == 1:
        return _LOSS_OF_ONE_OUTPUT[loss.name]
    term = _LOSS_OF_ONE_OUTPUT[loss.name]
    if loss.name == "cross_entropy":
        term = f"({term})"
    return ("Σ " if loss.sums_outputs else "mean of ") + term
