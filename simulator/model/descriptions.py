"""A model in words: its outputs, its data and its loss."""

import numpy as np

from simulator.model.model import Model
from simulator.settings.data_section import kind_of
from simulator.settings.display_names import PART_NAMES

MOST_NOTES = 3


def output_names(model: Model) -> tuple[str, ...]:
    """What each output unit stands for; nothing for a lone output of made-up data, where ŷ says it all."""
    target = model.dataset.target
    if model.network.layers[-1].units > 1:
        return model.dataset.classes
    if target is None or kind_of(model.settings.data) != "real":
        return ()
    return (f"{target.name}: {target.categories[1]}" if target.categories else target.name,)


def data_summary(model: Model) -> str:
    """The parts' sizes, and everything that was done to the rows on the way in."""
    sizes = ", ".join(f"{len(part):,} {PART_NAMES[name]}" for name, part in model.parts.items())
    target = model.dataset.target
    left_out = model.dataset.notes
    notes = [f'Predicts "{target.name}".'] if target and kind_of(model.settings.data) == "real" else []
    notes += [f"Rows: {sizes}.", *left_out[:MOST_NOTES]]
    if len(left_out) > MOST_NOTES:
        notes.append(f"Columns… has {len(left_out) - MOST_NOTES} more notes.")
    if gaps := int(np.isnan(model.dataset.x).sum()):
        notes.append(f"{gaps:,} missing inputs are filled with the training rows' median or commonest value.")
    if model.dataset.classes and len(np.unique(model.train.y)) == 1:
        notes.append("Every training row has the same class.")
    return " ".join(notes).replace("`", "")  # notes mark the names of settings


def unit_error_formula(model: Model) -> str:
    """One row's share of the quantization error."""
    return "squared distance to the " + ("nearest unit" if model.competes else "line along w")


def loss_formula(model: Model) -> str:
    """One row's loss, as the engine computes it."""
    output = model.network.layers[-1]
    loss = model.settings.training.loss
    if loss == "cross_entropy":
        return "−Σ t ln ŷ" if output.activation == "softmax" else "−t ln ŷ − (1−t) ln(1−ŷ)"
    of_one = {"squared_error": "(ŷ − t)²", "half_squared_error": "½(ŷ − t)²", "perceptron": "(ŷ − t)·z"}
    if output.units == 1:
        return of_one[loss]
    return ("Σ " if loss == "perceptron" else "mean of ") + of_one[loss]
